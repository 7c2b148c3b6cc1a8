"""The search for lines: against the published records, against longer searches, and as cities grow.

python -m benchmarks.lines [TABLE ...] [--write] [--seconds 300] [--only NETWORK]

It prints Markdown. --write puts all tables but `records` into docs/benchmarks.md. `records` keeps each plan
that beats the one in benchmarks/plans. No plan starts a search.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import netdesign
from benchmarks.common import DATA, figure, markdown, write_table
from benchmarks.designs import whole_process
from benchmarks.line_studies import line_study, varied_study
from solvers.control import Control, Options
from solvers.lines.runs import search

STUDIES = DATA / "lines"
CHECKER = DATA.parent / "tools" / "check_lines.py"
PLANS = Path(__file__).parent / "plans"
SEEDS, FEWER_SEEDS = 5, 3
GROWTH = (125, 250, 500, 1000)  # stations, with a tenth as many lines
GENERATED = (105, 106, 103, 100, 108, 115)  # the seeds of studies that nothing was tuned on
LONGER = 10  # times the default's work
LADDERS = {"seville-lines": (5000, 20_000), "102": (3000, 12_000)}  # the least and the most of ten budgets
Rows = Iterator[dict[str, object]]


def best_known(service: bool, only: str | None) -> pd.DataFrame:
    table = pd.read_csv(STUDIES / "best_known.csv")
    table = table[table["network"].str.endswith("-service") == service]
    return table if only is None else table[table["network"] == only]


def verdict(name: str, result: "netdesign.Result") -> str:
    """That of the independent checker, where it lies beside the data."""
    if not CHECKER.is_file():
        return "not checked"
    with tempfile.TemporaryDirectory() as folder:
        result.save(Path(folder) / "result")
        command = [sys.executable, CHECKER, STUDIES / name, Path(folder) / "result"]
        return "FAILS" if subprocess.run(command, capture_output=True).returncode else "holds"


def default_runs(network: "netdesign.Network", seeds: int) -> tuple[list["netdesign.Result"], str]:
    """Each seed's result on one thread, and the median CPU seconds, which leaves out loading the kernels."""
    seconds, results = [], []
    for seed in range(seeds):
        began = time.process_time()
        results.append(netdesign.design(network, seed=seed, threads=1))
        seconds.append(time.process_time() - began)
    return results, f"{np.median(seconds):.1f}"


def checked_runs(name: str, seeds: int) -> tuple[list[float], str]:
    results, seconds = default_runs(netdesign.load(STUDIES / name), seeds)
    best = max(results, key=lambda result: result.score)
    assert verdict(name, best) != "FAILS", f"the independent check rejects the plan for {name}"
    return [result.objective for result in results], seconds


def default(options: argparse.Namespace) -> Rows:
    for study in best_known(False, options.only).itertuples():
        minutes, seconds = checked_runs(study.network, SEEDS)
        own = {"Worst seed": f"{max(minutes):.4f}", "Best seed": f"{min(minutes):.4f}", "Seconds": seconds}
        yield {"Network": study.network, "Best in a journal": f"{study.journal:.2f}"} | own


def service(options: argparse.Namespace) -> Rows:
    for study in best_known(True, options.only).itertuples():
        objectives, seconds = checked_runs(study.network, FEWER_SEEDS)
        yield {
            "Study": study.network,
            "Earlier best": f"{study.objective:,.0f}",
            "Worst seed": f"{min(objectives) / study.objective:.1%}",
            "Best seed": f"{max(objectives) / study.objective:.1%}",
            "Seconds": seconds,
        }


def named_study(name: str) -> tuple[str, "netdesign.Network"]:
    if not name.isdigit():
        return name, netdesign.load(name)
    kind, network = varied_study(int(name))
    return f"{name}: {kind}", network


def seeds(_: argparse.Namespace) -> Rows:
    for name, network in map(named_study, ["seville-lines", *map(str, GENERATED)]):
        results, seconds = default_runs(network, FEWER_SEEDS)
        first, gains = results[0], [result.gain for result in results]
        longer = search(first.program.problem, Control(), Options(SEEDS, effort=LONGER))
        best = max(longer.objective - first.no_build.score, *gains)
        yield {
            "Study": name,
            "Best known gain": f"{best:,.0f}",
            "Worst seed": f"{min(gains) / best:.1%}",
            "Mean": f"{np.mean(gains) / best:.1%}",
            "Bound": f"{(first.upper_bound - first.no_build.score) / best:.0%}",
            "Seconds": seconds,
        }


def ladder(_: argparse.Namespace) -> Rows:
    """The loss is from the best seed at any smaller budget to the worst seed at this one."""
    for study, (least, most) in LADDERS.items():
        name, network = named_study(study)
        runs = (
            default_runs(network.with_settings(budget=budget), FEWER_SEEDS)[0]
            for budget in np.linspace(least, most, 10).round(-1).tolist()
        )
        gains = np.array([[result.gain for result in results] for results in runs])
        before = np.maximum.accumulate(gains.max(axis=1))[:-1]
        yield {
            "Study": name,
            "Budgets": f"{least:,} to {most:,}",
            "Gains": f"{gains[0].min():,.0f} to {gains[-1].max():,.0f}",
            "Largest loss": f"{max((1 - gains[1:].min(axis=1) / before).max(), 0):.1%}",
            "Widest spread of seeds": f"{(1 - gains.min(axis=1) / gains.max(axis=1)).max():.1%}",
        }


def records(options: argparse.Namespace) -> Rows:
    for study in best_known(False, options.only).itertuples():
        if "optimal" in study.source:
            continue
        network, kept = netdesign.load(STUDIES / study.network), PLANS / f"{study.network}.csv"
        result = netdesign.design(network, seed=options.seed, time_limit=options.seconds)
        if not kept.is_file() or result.objective < netdesign.evaluate(network, lines=kept).objective:
            result.lines[["id", "stations", "departures"]].to_csv(kept, index=False)
        yield {
            "Network": study.network,
            "Best published": f"{study.objective:.4f}",
            f"{options.seconds:g} s on {os.cpu_count()} cores": f"{result.objective:.4f}",
            "Check": verdict(study.network, result),
        }


def city(stations: int) -> "netdesign.Network":
    return line_study(netdesign.generate_city(stations, 1))


def growth(_: argparse.Namespace) -> Rows:
    """Each is a whole process, whose peak includes generating the city. The seconds are those of `design`."""
    netdesign.design(city(20), time_limit=1)  # compiles the kernels
    for stations in GROWTH:
        with tempfile.TemporaryDirectory() as folder:
            code = (
                f"import sys; sys.path.insert(0, {str(Path(__file__).parents[1])!r});"
                "import netdesign, time; from pathlib import Path; from benchmarks.lines import city;"
                f"network = city({stations}); began = time.process_time();"
                "result = netdesign.design(network, threads=1);"
                "figures = len(result.lines), result.gain, time.process_time() - began;"
                "Path(sys.argv[1]).write_text(' '.join(map(str, figures)))"
            )
            _, megabytes = whole_process("-c", code, Path(folder) / "figures")
            lines, gain, seconds = map(float, (Path(folder) / "figures").read_text().split())
        yield {
            "Stations": f"{stations:,}",
            "Lines": f"{lines:.0f} of {stations // 10}",
            "Gain": f"{gain:,.0f}",
            "Seconds": figure(seconds),
            "Peak MB": f"{megabytes:,.0f}",
        }


def main() -> None:
    tables = {table.__name__: table for table in (default, records, service, seeds, ladder, growth)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", nargs="*", default=list(tables), help=", ".join(tables))
    parser.add_argument("--seconds", type=float, default=300.0, help="the time limit of each record run")
    parser.add_argument("--seed", type=int, default=0, help="of the record runs")
    parser.add_argument("--write", action="store_true")
    parser.add_argument("--only", help="one network's name")
    options = parser.parse_args()
    for name in options.tables:
        if name in ("default", "records", "service") and not STUDIES.is_dir():
            print(f"Skipped {name}: the public data sets are absent; set NETDESIGN_DATA to their folder.")
            continue
        print(table := markdown(pd.DataFrame(tables[name](options))), end="\n\n", flush=True)
        if options.write and name != "records" and options.only is None:
            write_table(f"lines-{name}", table)


if __name__ == "__main__":
    main()
