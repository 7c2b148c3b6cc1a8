"""All that a user can call, through Python, the command line and the web app. Run it on a quiet machine.

python -m benchmarks.interfaces [--write] [--through python,command,app] [--stations 25,250,1000]
                                [--only PATTERN]

It prints a Markdown table of seconds. --write puts those that it measured into docs/benchmarks.md, and
leaves the others there as they are.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, chdir
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

import netdesign
from benchmarks.city_files import CityFiles
from benchmarks.common import PAGE, markdown, timed, write_table

if TYPE_CHECKING:
    from benchmarks.app_user import AppUser

SEED = 2027  # of the cities, on which nothing was tuned
INTERFACES = ("python", "command", "app")
SIZES = (25, 250, 1000)
HEADING = "Seconds: Python / command / app"

Cells = dict[tuple[str, int, str], str]  # by task, stations and interface


class Task(NamedTuple):
    """One job, from files to files. Its command names the files that it needs."""

    name: str
    in_python: Callable[[Path], object]  # given a new path to write to
    command: tuple[str, ...]  # with OUT for that path
    in_app: Callable[["AppUser"], float | None] | None = None  # returns its seconds
    most_stations: int = max(SIZES)  # less for a task that only repeats the long searches of others


def reading_tasks() -> Iterator[Task]:
    stations = "matrix/stations.csv"
    yield Task(
        "new",
        partial(netdesign.new_study, stations),
        ("new", stations, "--out", "OUT"),
        lambda user: user.open_files(stations),
    )
    for name in ("gmns", "tntp", "gtfs", "matrix"):
        source, options = ("matrix/demand.csv", {"stations": stations}) if name == "matrix" else (name, {})
        yield Task(
            f"import {name}" + ", with its lines" * (name == "gtfs"),
            partial(netdesign.import_network, name, source, **options),
            ("import", name, source, "--out", "OUT", *(f"--{key}={value}" for key, value in options.items())),
            lambda user, name=name: user.open_files(name),
        )
    checks = {"check": "city", "check a workbook": "city.xlsx", "check, estimating demand": "new-stations"}
    for name, study in checks.items():
        yield Task(
            name,
            lambda _, study=study: netdesign.check(study),
            ("check", study),
            lambda user, study=study: user.open_files(study),
        )


def design_task(name: str, study: str, gamma: float | None = None, most_stations: int = max(SIZES)) -> Task:
    return Task(
        name,
        lambda out: netdesign.design(study, gamma=gamma).save(out),
        ("design", study, "--out", "OUT", *([f"--gamma={gamma}"] if gamma else [])),
        lambda user: user.time_design(study, gamma),
        most_stations,
    )


def evaluation_task(name: str, study: str, kind: str, table: str) -> Task:
    return Task(
        name,
        lambda out: netdesign.evaluate(study, **{kind: table}).save(out),
        ("evaluate", study, f"--{kind}", table, "--out", "OUT"),
        lambda user: user.time_evaluation(study, table),
    )


def export_task(result: str, ending: str) -> Task:
    return Task(
        f"export {ending.split('.')[1]}",
        lambda out: netdesign.export(result, f"{out}{ending}"),
        ("export", result, f"OUT{ending}"),
        lambda user: user.time_download(result, ending),
    )


def map_task(name: str, result: str) -> Task:
    return Task(
        name,
        lambda out: netdesign.open_result(result).map().save(out),
        ("map", result, "--out", "OUT"),
        lambda user: user.time_download(result, "map"),
    )


def comparison_task(name: str, study: str) -> Task:
    return Task(
        name,
        lambda out: netdesign.compare(study, vary={"cost_factor": [0.9, 1.1]}, out=out),
        ("compare", study, "--vary", "cost_factor=0.9,1.1", "--out", "OUT"),
        lambda user: user.time_comparison(study, "cost_factor", [0.9, 1.1]),
        most_stations=250,
    )


TASKS = (
    *reading_tasks(),
    design_task("design", "city"),
    design_task("design, gamma 3", "city", gamma=3),
    design_task("design, welfare", "welfare", most_stations=250),
    design_task("design, two-way on a budget", "budget"),
    design_task("design, fixed costs and whole trains too", "lumps"),
    design_task("design, projects in stages", "stages", most_stations=250),
    design_task("design lines", "lines"),
    evaluation_task("evaluate capacities", "city", "capacities", "capacities.csv"),
    evaluation_task("evaluate lines", "lines", "lines", "plan.csv"),
    evaluation_task("evaluate crowded lines", "crowded", "lines", "plan.csv"),
    Task(
        "open a result of lines",
        lambda _: str(netdesign.open_result("line-result")),
        ("explain", "line-result"),
    ),
    map_task("map of capacities", "result"),
    map_task("transit map", "line-result"),
    Task(
        "report with the business case",
        lambda out: netdesign.open_result("line-result").report().save(out),
        ("line-result",),  # no command writes it alone
        lambda user: user.time_download("line-result", "report"),
    ),
    *(export_task("result", ending) for ending in (".xlsx", ".gpkg", ".omx")),
    export_task("line-result", ".gtfs.zip"),
    comparison_task("compare two scenarios", "city"),
    comparison_task("compare two scenarios of lines", "lines"),
)


def seconds(task: Task, interface: str, user: "AppUser | None") -> float | None:
    """None where the task has no such form. A command is timed as a whole process."""
    with tempfile.TemporaryDirectory() as scratch:
        if interface == "python":
            return timed(partial(task.in_python, Path(scratch, "out")))[0]
        if interface == "app":
            return task.in_app and task.in_app(user)
        words = [word.replace("OUT", f"{scratch}/out") for word in task.command]
        run = partial(subprocess.check_output, [sys.executable, "-m", "netdesign", *words])
        return timed(run)[0] if len(words) > 1 else None


def measured(tasks: list[Task], sizes: list[int], interfaces: list[str]) -> Cells:
    """A small city goes first and is not reported, so that kernels and libraries are loaded."""
    cells: Cells = {}
    for place, stations in enumerate([min(SIZES), *sizes]):
        with tempfile.TemporaryDirectory() as folder, chdir(folder), ExitStack() as stack:
            files, user = CityFiles(stations, SEED), None
            if "app" in interfaces and place:
                from benchmarks.app_user import app_user

                user = stack.enter_context(app_user())
            for task in (each for each in tasks if stations <= each.most_stations):
                files.write(task.command)
                for interface in interfaces if place else ["python"]:
                    taken = seconds(task, interface, user)
                    if place:
                        cells[task.name, stations, interface] = text = f"{taken:.2f}" if taken else "-"
                        print(f"{task.name}, {stations} stations, {interface}: {text}", file=sys.stderr)
    return cells


def written() -> Cells:
    """Those on the page."""
    lines = PAGE.read_text(encoding="utf-8").partition("<!-- interfaces -->\n")[2].partition("\n\n")[0]
    heading, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines.splitlines())
    sizes = [int(re.sub(r"\D", "", column)) for column in heading[1:]]
    return {
        (name, stations, interface): text
        for name, *row in rows
        for stations, cell in zip(sizes, row, strict=True)
        for interface, text in zip(INTERFACES, cell.split(" / "), strict=False)
        if cell
    }


def table_of(cells: Cells) -> str:
    rows: dict[str, dict[str, str]] = {}
    for stations in sorted({stations for _, stations, _ in cells}):
        for task in TASKS:
            texts = [cells.get((task.name, stations, interface)) for interface in INTERFACES]
            if any(texts):
                rows.setdefault(task.name, {})[f"{stations:,} stations"] = " / ".join(x or "-" for x in texts)
    return markdown(
        pd.DataFrame({HEADING: task.name} | rows[task.name] for task in TASKS if task.name in rows)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--through", default=",".join(INTERFACES))
    parser.add_argument("--stations", default=",".join(map(str, SIZES)))
    parser.add_argument("--only", default="", metavar="PATTERN", help="the tasks whose names match it")
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    interfaces = options.through.split(",")
    if unknown := set(interfaces) - set(INTERFACES):
        parser.error(f"there is no interface {', '.join(unknown)}")
    tasks = [task for task in TASKS if re.search(options.only, task.name)]
    cells = measured(tasks, [int(each) for each in options.stations.split(",")], interfaces)
    print(table_of(cells))
    if options.write:
        write_table("interfaces", table_of(written() | cells))


if __name__ == "__main__":
    main()
