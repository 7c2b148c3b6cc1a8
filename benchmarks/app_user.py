"""A planner at the web app, in headless Chromium. Each step returns once its outcome is on the screen."""

import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Locator, Page, TimeoutError, sync_playwright

_PATIENCE, _STILL = 300_000, 300  # ms
_IDLE = """() => !!document.querySelector('[role="alert"]') || (
  document.querySelector('[data-testid="stApp"]').dataset.testScriptState == "notRunning"
  && !document.querySelector('.st-key-job button, [data-stale="true"]')
  && [...document.querySelectorAll("iframe")].every(
    (frame) => frame.contentDocument?.querySelector(".panel h1, .advice")))"""
_WATCH = """() => {
  window.started = false;
  const app = document.querySelector('[data-testid="stApp"]');
  const observer = new MutationObserver(() => (window.started = true));
  observer.observe(app, { attributeFilter: ["data-test-script-state"] });
}"""


class AppUser:
    def __init__(self, page: Page) -> None:
        self.page = page
        self.finished = 0.0  # when the last step's outcome appeared

    def seconds(self, step: Callable[[], object]) -> float:
        began = time.perf_counter()
        step()
        return self.finished - began

    def go(self, name: str) -> None:
        link = self.page.get_by_test_id("stTopNavLink").filter(has_text=name).last
        if link.get_attribute("aria-current") != "page":
            self.click(link)

    def press(self, name: str) -> None:
        self.click(self.page.get_by_role("button", name=name))

    def choose(self, label: str, option: str) -> None:
        self.page.get_by_role("combobox", name=label).first.click()
        self.page.get_by_role("option", name=option, exact=True).click()
        self.pause()

    def set_gamma(self, gamma: float | None) -> None:
        page = self.page
        page.get_by_role("button", name="Options").click()
        page.get_by_role("spinbutton", name="Gamma").fill("" if gamma is None else str(gamma))
        page.keyboard.press("Enter")
        self.pause()
        page.locator(".nd-title").click()

    def set_first_capacity(self, places: float) -> None:
        page, grid = self.page, self.page.get_by_test_id("stDataFrame")
        self.pause()
        grid.click(position={"x": grid.bounding_box()["width"] - 30, "y": 52})
        self.pause()
        page.keyboard.press("Enter")
        page.locator("#portal input").fill(str(places))
        page.keyboard.press("Enter")
        self.pause()

    def choose_files(self, kind: str, files: list[Path]) -> None:
        page = self.page
        self.go("Network")
        if not page.get_by_text("What they are").is_visible():
            page.get_by_text("Open another network").click()
            self.pause()
        self.choose("What they are", kind)
        page.locator("input[type=file]").set_input_files(files)
        self.pause()

    def download(self, name: str) -> None:
        with self.page.expect_download() as started:
            self.page.get_by_test_id("stDownloadButton").get_by_text(name, exact=True).click()
        started.value.path()
        self.finished = time.perf_counter()

    def click(self, target: Locator) -> None:
        """The app is idle before a click as after its work, so first see it start."""
        self.page.evaluate(_WATCH)
        target.click()
        self.page.wait_for_function("window.started")
        self.settle()

    def pause(self) -> None:
        """After a step that is not timed, and that may or may not set the app to work."""
        self.page.wait_for_timeout(400)
        self.settle()

    def settle(self) -> None:
        """The app also looks idle for a moment as it hands over to a job, so it has to stay so."""
        page = self.page
        while True:
            page.wait_for_function(_IDLE)
            self.finished = time.perf_counter()
            try:
                page.wait_for_function(f"!({_IDLE})()", timeout=_STILL)
            except TimeoutError:
                break
        assert not page.get_by_role("alert").count(), page.get_by_role("alert").inner_text()


@contextmanager
def app_user() -> Iterator[AppUser]:
    """With an app of its own, on a free port of this computer."""
    command = [sys.executable, "-m", "netdesign", "app", "--port", "0", "--no-browser"]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
        sync_playwright() as playwright,
    ):
        try:
            url = re.findall(r"http://\S+", server.stdout.readline())[0]
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1366, "height": 900})
            page.set_default_timeout(_PATIENCE)
            page.goto(url)
            page.get_by_role("button", name="Open the example").wait_for()
            yield AppUser(page)
        finally:
            server.terminate()
