"""A planner at the app, in a browser, and a town small enough to solve by hand."""

import math
import re
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect

ROOT = Path(__file__).parents[3]
PATIENCE = 180_000  # ms: a first run compiles the solver
HOSTILE = "<img src=x onerror=alert(1)> **c** {{7*7}} O'g"
TOWN = {
    "stations.csv": "id;name;lat;lon\nA;Abbey;37,38;-5,99\nB;Gràcia;37,39;-5,97\nC;Cerro;37,41;-5,96\n",
    "links.csv": "from,to,time,capacity_cost\nA,B,4,1\nB,A,4,1\nB,C,6,4\nC,B,6,4\n",
    "markets.csv": "origin,destination,demand,fare,alt_time\nA,B,100,3,12\nB,A,100,3,12\nB,C,100,1.5,12\n",
    "network.toml": 'name = "Town"  # my own remark\ntime_coefficient = 0.25\n',
}
SHARE = 1 / (1 + math.exp(-2))  # of the trips between A and B, the only ones that pay
OPTIMUM = 400 * SHARE

expect.set_options(timeout=PATIENCE / 4)


def write_files(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    return folder


class App:
    """Started as the manual says."""

    def __init__(self, studies, *arguments):
        self.studies = studies
        command = [sys.executable, ROOT / "app.py", "--studies", studies, "--port", "0", "--no-browser"]
        self.process = subprocess.Popen([*command, *arguments], stdout=subprocess.PIPE, text=True)
        self.first_page = re.search(r"http://\S+", self.process.stdout.readline())[0]
        self.url = re.match(r"http://[^/]+", self.first_page)[0]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()


class Planner:
    """Requests to other computers are blocked, and listed with script errors and dialogs in `trouble`."""

    def __init__(self, context, app, trouble):
        self.context, self.app, self.trouble = context, app, trouble
        self.page = page = context.new_page()
        page.set_default_timeout(PATIENCE)
        page.route(
            re.compile(r"^https?://(?!127\.0\.0\.1:)"),
            lambda route: (trouble.append(route.request.url), route.abort()),
        )
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        self.refusal = page.locator("#refusal")

    @property
    def folder(self):
        return self.app.studies / self.page.get_attribute("body", "data-study")

    def another_tab(self):
        other = Planner(self.context, self.app, self.trouble)
        other.page.goto(self.page.url)
        return other

    def idle(self):
        self.page.wait_for_selector('body[aria-busy="false"]', state="attached")

    def go(self, *names):
        for name in names:
            link = self.page.locator("#top, .tabs").get_by_role("link", name=re.compile(f"^{name}")).first
            with self.page.expect_navigation():
                link.click()
            self.idle()

    def press(self, name):
        self.page.get_by_role("button", name=name).first.click()
        self.idle()

    def run(self, name):
        """A button that starts a job, up to the page of its outcome."""
        with self.page.expect_navigation():
            self.page.get_by_role("button", name=name).first.click()
        self.idle()

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def type(self, label, text):
        self.field(label).fill(text)
        self.field(label).blur()
        self.idle()

    def choose(self, label, option):
        self.page.get_by_label(label).first.select_option(label=option)
        self.idle()

    def drop(self, files):
        """Texts by their files' names, or paths."""
        if isinstance(files, dict):
            files = [
                {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
                for name, text in files.items()
            ]
        with self.page.expect_navigation():
            self.page.locator("input[type=file]").set_input_files(files)
        self.idle()

    def open(self, files):
        self.page.goto(self.app.url)
        self.drop(files)
        self.press("Open the study")

    def open_example(self, name):
        self.page.goto(self.app.url)
        self.page.get_by_role("button", name=f"Open {name}", exact=True).click()
        self.idle()

    def design(self):
        self.go("Design")
        self.run("Design the")

    def download(self, name, folder, role="link"):
        with self.page.expect_download() as started:
            self.page.locator("main").get_by_role(role, name=name, exact=True).click()
        started.value.save_as(path := folder / started.value.suggested_filename)
        return path

    def row(self, table, label):
        """The figures in a row, as numbers."""
        row = self.page.locator(f"#{table} tr").filter(has=self.page.get_by_text(label, exact=True))
        return [float(cell.replace(",", "")) for cell in row.locator("td:not(.text)").all_inner_texts()]

    def place(self, station):
        """On the screen."""
        corner = self.page.locator("iframe").bounding_box()
        point = self.page.frame("editor").evaluate(
            "name => shown.map.latLngToContainerPoint(shown.model.stations.find(s => s.name == name).at)",
            station,
        )
        return corner["x"] + point["x"], corner["y"] + point["y"]

    def pick(self, *stations):
        for station in stations:
            self.page.mouse.click(*self.place(station))
            self.idle()

    def pick_link(self, start, end):
        self.press("Select")
        self.pick(start)
        self.press(f"To {end}")
