"""From an edit on the app's map until the new figures are painted. Run it on a quiet machine.

python -m benchmarks.sketching [--write] [--stations 100,1000]
"""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import netdesign
from benchmarks.app_user import AppUser, app_user
from benchmarks.city_files import placed_city
from benchmarks.common import figure, markdown, timed, write_table
from benchmarks.line_studies import line_study

SEED = 2028  # of the cities, on which nothing was tuned
EDITS = 5  # of each kind
_SEARCH_SECONDS = 10  # for the design that the sketch starts from
# The browser's own clock, from the last key or button until the frame after the page has all its answers.
_STOPWATCH = """() => {
  const start = () => (window.began = performance.now());
  for (const own of [window, document.querySelector("iframe").contentWindow])
    for (const type of ["keydown", "pointerup"]) own.addEventListener(type, start, true);
  const painted = () => setTimeout(() => (window.taken = performance.now() - window.began));
  new MutationObserver(() => {
    window.taken = null;
    if (document.body.ariaBusy == "false") requestAnimationFrame(painted);
  }).observe(document.body, { attributeFilter: ["aria-busy"] });
}"""

Edit = Callable[[AppUser, netdesign.Result, int], None]


def _enter(user: AppUser, gesture: str, value: float) -> None:
    user.page.locator(f"[data-gesture={gesture}]").first.fill(f"{value:.0f}")
    user.page.keyboard.press("Enter")


def _select(user: AppUser, subject: str) -> None:
    """As the map's own search does, since among a thousand stations a click may hit a neighbour."""
    user.page.frame("editor").evaluate(
        f"() => void shown.map.fire('pick', {{ subject: shown.model.{subject} }})"
    )
    user.idle()


def set_headway(user: AppUser, base: netdesign.Result, turn: int) -> None:
    line = turn % len(base.lines)
    _select(user, f"designs[0].lines[{line}]")
    _enter(user, "set-headway", base.lines["headway"][line] + 1 + turn)


def shorten_line(user: AppUser, base: netdesign.Result, turn: int) -> None:
    _select(user, f"designs[0].lines[{turn % len(base.lines)}]")
    user.page.locator("[data-gesture=trim-line]").first.click()


def halve_capacity(user: AppUser, base: netdesign.Result, turn: int) -> None:
    link = base.links["flow"].nlargest(EDITS).index[turn]
    _select(user, f"links[{link}]")
    _enter(user, "set-capacity", base.links["capacity"][link] / 2)


def move_station(user: AppUser, base: netdesign.Result, turn: int) -> None:
    station = base.stations["boardings"].nlargest(EDITS).index[turn]
    _select(user, f"stations[{station}]")
    x, y = user.place(base.network.stations.name[station])
    user.page.mouse.move(x, y)
    user.page.mouse.down()
    user.page.mouse.move(x + 5, y + 4, steps=2)
    user.page.mouse.up()


KINDS: dict[str, tuple[Edit, ...]] = {
    "lines": (set_headway, shorten_line, move_station),
    "capacities": (halve_capacity, move_station),
}


def rows(user: AppUser, stations: int, kind: str) -> Iterator[dict[str, str]]:
    """After each edit, `evaluate` is timed on the study and the sketch that the app has saved."""
    city = placed_city(stations, SEED)
    study = line_study(city, max(4, stations // 50)) if kind == "lines" else city
    base = netdesign.design(study, time_limit=_SEARCH_SECONDS if stations > 250 else None)
    with tempfile.TemporaryDirectory() as scratch:
        user.open_files(base.save(Path(scratch, "base"), map=False))
    user.go("Design")
    user.press("Draw from it")
    user.page.evaluate(_STOPWATCH)
    for edit in KINDS[kind]:
        ours, bare = [], []
        for turn in range(EDITS):
            before = (
                user.page.inner_text("#sketch-figures"),
                user.page.get_attribute("#undoing button", "title"),
            )
            edit(user, base, turn)
            user.idle()
            ours.append(user.page.wait_for_function("() => window.taken").json_value() / 1000)
            assert before != (
                user.page.inner_text("#sketch-figures"),
                user.page.get_attribute("#undoing button", "title"),
            )
            plan = {kind: user.folder / "sketch" / f"{kind}.csv"}
            bare.append(timed(partial(netdesign.evaluate, netdesign.load(user.folder), **plan))[0])
        yield {
            "Stations": f"{stations:,}",
            "Sketch": f"{len(base.lines)} lines" if kind == "lines" else kind,
            "Edit": edit.__name__.replace("_", " "),
            "Seconds": figure(np.median(ours)),
            "Slowest": figure(max(ours)),
            "`evaluate`": figure(np.median(bare)),
            "Ratio": f"{np.median(np.divide(ours, bare)):.1f}",
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--stations", default="100,1000")
    parser.add_argument("--write", action="store_true", help="replace the table in docs/benchmarks.md")
    options, found = parser.parse_args(), []
    with app_user() as user:
        for stations in map(int, options.stations.split(",")):
            for row in (row for kind in KINDS for row in rows(user, stations, kind)):
                found.append(row)
                print(*row.values(), file=sys.stderr)
    print(table := markdown(pd.DataFrame(found)))
    if options.write:
        write_table("sketching", table)


if __name__ == "__main__":
    main()
