"""All that a user can call, through Python, the command line and the web app. Run it on a quiet machine.

python -m benchmarks.interfaces [--write] [--stations 25,250,1000] [--only PATTERN]

It prints a Markdown table of seconds. With --write, it also replaces that table in docs/benchmarks.md.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd

import netdesign
from benchmarks.app_user import AppUser, app_user
from benchmarks.city_files import placed_city, write_sources, write_studies
from benchmarks.common import markdown, timed, write_table
from netdesign.web.uploads import KINDS

SEED = 733  # of the cities; only BLOCC's damping under limits was chosen with them in view
MOST_FOR_LIMITED_BLOCC = 250  # stations; 1,000 take five minutes through each interface
FORMATS = ("gmns", "tntp", "gtfs", "three-tables", "matrix")
PAGES = ("Settings", "Links", "Design", "What if", "Compare", "Network")

Action = Callable[[], object]


class Task(NamedTuple):
    """One job, from files to files. `in_app` makes ready for it, and returns the step to time."""

    name: str
    in_python: Callable[[Path], object] | None = None  # given a new path to write to
    command: tuple[str, ...] = ()  # with OUT for that path
    in_app: Callable[[AppUser], Action] | None = None


def upload(kind: str, path: str, user: AppUser) -> Action:
    user.choose_files(KINDS[kind].name, sorted(Path(path).iterdir()) if Path(path).is_dir() else [Path(path)])
    return partial(user.press, "Open the files")


def reading_tasks() -> Iterator[Task]:
    stations = "matrix/stations.csv"
    yield Task(
        "new",
        partial(netdesign.new_study, stations),
        ("new", stations, "--out", "OUT"),
        partial(upload, "stations", stations),
    )
    for name in FORMATS:
        source, options = ("matrix/demand.csv", {"stations": stations}) if name == "matrix" else (name, {})
        yield Task(
            f"import {name}",
            partial(netdesign.import_network, name, source, **options),
            ("import", name, source, "--out", "OUT", *(f"--{key}={value}" for key, value in options.items())),
            partial(upload, name, name),
        )
    for name, study in {"check": "city", "check a workbook": "city.xlsx"}.items():
        yield Task(
            name,
            lambda _, study=study: netdesign.check(study),
            ("check", study),
            partial(upload, "network", study),
        )


def design_task(study: str, gamma: float | None = None) -> Task:
    def in_app(user: AppUser) -> Action:
        upload("network", study, user)()
        user.go("Design")
        user.set_gamma(gamma)
        return partial(user.press, "Design the network")

    return Task(
        "design" + (f", gamma {gamma}" if gamma else "") + ("" if study == "city" else f", {study}"),
        lambda out: netdesign.design(study, gamma=gamma).save(out),
        ("design", study, "--out", "OUT", *([f"--gamma={gamma}"] if gamma else [])),
        in_app,
    )


def result_tasks() -> Iterator[Task]:
    """In the app, these follow the design of the free city."""

    def download(label: str, user: AppUser) -> Action:
        user.go("Design")
        return partial(user.download, label)

    def turn(before: str, page: str, user: AppUser) -> Action:
        user.go(before)
        return partial(user.go, page)

    def what_if(user: AppUser) -> Action:
        user.go("What if")
        user.set_first_capacity(1)
        return partial(user.press, "Evaluate")

    def compare(user: AppUser) -> Action:
        user.go("Compare")
        user.choose("Setting", "cost_factor")
        user.page.get_by_label("Values", exact=True).fill("0.9, 1.1")
        return partial(user.press, "Run the comparison")

    yield Task(
        "map",
        lambda out: netdesign.open_result("result").map().save(out),
        ("map", "result", "--out", "OUT"),
        partial(download, "Map"),
    )
    for ending, label in {
        ".xlsx": "Excel",
        ".gpkg": "GeoPackage",
        ".geojson": "",
        ".omx": "",
        ".gmns": "",
    }.items():
        yield Task(
            f"export {ending[1:]}",
            lambda out, ending=ending: netdesign.export("result", f"{out}{ending}"),
            ("export", "result", f"OUT{ending}"),
            partial(download, label) if label else None,
        )
    yield Task(
        "evaluate",
        lambda out: netdesign.evaluate("city", "edited.csv").save(out),
        ("evaluate", "city", "--capacities", "edited.csv", "--out", "OUT"),
        what_if,
    )
    yield Task(
        "compare two scenarios",
        lambda out: netdesign.compare("city", vary={"cost_factor": [0.9, 1.1]}, out=out),
        ("compare", "city", "--vary", "cost_factor=0.9,1.1", "--out", "OUT"),
        compare,
    )
    for place, page in enumerate(PAGES):
        yield Task(f"open the page {page}", in_app=partial(turn, PAGES[place - 1], page))


def prepared_tasks(stations: int) -> list[Task]:
    """Writes their files to the working folder."""
    city = placed_city(stations, SEED)
    free = netdesign.design(city)
    city.save("city")
    netdesign.export(city, "city.xlsx")
    free.save("result")
    edited = free.links[["from", "to", "capacity", "delay"]].copy()
    edited.loc[free.links["flow"].idxmax(), "capacity"] = 1.0
    edited.to_csv("edited.csv", index=False)
    write_sources(city, Path())
    limited = [design_task(study) for study in write_studies(city, free, Path())]
    under_limits = [design_task("a budget", gamma=3)] if stations <= MOST_FOR_LIMITED_BLOCC else []
    gammas = [*under_limits, design_task("city", gamma=3)]
    return [*reading_tasks(), *limited, *gammas, design_task("city"), *result_tasks()]


def measured(task: Task, user: AppUser) -> list[float | None]:
    """Seconds in Python, as a whole command and in the app; None where the task has no such form."""
    with tempfile.TemporaryDirectory() as scratch:
        words = [word.replace("OUT", f"{scratch}/command") for word in task.command]
        command = [sys.executable, "-m", "netdesign", *words]
        return [
            timed(partial(task.in_python, Path(scratch, "python")))[0] if task.in_python else None,
            timed(partial(subprocess.check_output, command))[0] if words else None,
            user.seconds(task.in_app(user)) if task.in_app else None,
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--stations", default="25,250,1000")
    parser.add_argument("--only", default="", metavar="PATTERN", help="the tasks whose names match it")
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    cells: dict[str, dict[str, str]] = defaultdict(dict)
    for place, stations in enumerate(map(int, options.stations.split(","))):
        with tempfile.TemporaryDirectory() as folder, chdir(folder), app_user() as user:
            tasks = [task for task in prepared_tasks(stations) if re.search(options.only, task.name)]
            for task in tasks if place == 0 else []:  # loads the kernels and the formats' libraries
                measured(task._replace(command=()), user)
            for task in tasks:
                text = " / ".join("-" if each is None else f"{each:.2f}" for each in measured(task, user))
                cells[task.name][f"{stations:,} stations"] = text
                print(f"{stations} stations, {task.name}: {text}", file=sys.stderr)
    table = markdown(pd.DataFrame(cells).T.fillna("").reset_index(names="Seconds: Python / command / app"))
    print(table)
    if options.write:
        write_table("interfaces", table)


if __name__ == "__main__":
    main()
