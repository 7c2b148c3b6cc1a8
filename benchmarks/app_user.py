"""A planner at the web app, in headless Chromium. Each job gives the seconds that it takes on screen."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.common import timed
from tests.netdesign.web.planner import App, Planner

_DOWNLOADS = {
    "map": "Map",
    "report": "Report",
    ".xlsx": "Excel",
    ".gpkg": "GeoPackage",
    ".gtfs.zip": "GTFS feed",
}


class AppUser(Planner):
    def open_files(self, path: str | Path) -> float:
        """A file, or all those of a folder: from dropping them in until the study and its map are shown."""
        path = Path(path)
        if (path / "summary.json").exists():
            path = Path(shutil.make_archive(str(path), "zip", path))
        self.page.goto(self.app.url)

        def steps() -> None:
            self.drop(sorted(path.iterdir()) if path.is_dir() else [path])
            self.press("Open the study")
            self.see(".panel h1")

        return timed(steps)[0]

    def time_design(self, study: str, gamma: float | None = None) -> float:
        self.open_files(study)
        self.go("Design")
        self.page.get_by_label("Gamma").fill(str(gamma or ""))
        return timed(lambda: (self.run("Design the"), self.see(".panel h1")))[0]

    def time_evaluation(self, study: str, table: str) -> float:
        self.open_files(study)
        self.go("Draw")
        return timed(lambda: (self.page.locator("input[type=file]").set_input_files(table), self.idle()))[0]

    def time_download(self, result: str, ending: str) -> float | None:
        if ending not in _DOWNLOADS:
            return None
        self.open_files(result)
        self.go("Design")
        self.see(".panel h1")
        role = "button" if ending == ".gtfs.zip" else "link"
        return timed(lambda: self.download(_DOWNLOADS[ending], self.app.studies, role))[0]

    def time_comparison(self, study: str, setting: str, values: list[float]) -> float:
        self.open_files(study)
        self.go("Compare")
        self.page.locator("#first").select_option(setting)
        for number, value in enumerate(values, 1):
            self.type(f"First value {number}", str(value))
        return timed(lambda: (self.run("Run the comparison"), self.see(".advice")))[0]

    def see(self, selector: str) -> None:
        """In the page's map or report."""
        self.page.frame_locator("iframe").locator(selector).wait_for()

    def idle(self) -> None:
        super().idle()
        assert self.refusal.is_hidden(), self.refusal.inner_text()


@contextmanager
def app_user() -> Iterator[AppUser]:
    """With an app of its own, on a free port of this computer."""
    with tempfile.TemporaryDirectory() as studies, App(Path(studies)) as app, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield AppUser(browser.new_context(viewport={"width": 1440, "height": 900}), app, [])
