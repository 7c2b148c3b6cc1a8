"""Design quality, time and memory, side by side with general solvers.

python -m benchmarks.designs [--write] [SECTION ...]

Each section prints a Markdown table. With --write, it also replaces that table in docs/benchmarks.md.
ipopt, quality, evaluation and growth take CPU time on one thread. The others need an idle computer.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import netdesign
from benchmarks.common import (
    NETWORKS,
    dijkstra_seconds,
    figure,
    least_cpu,
    markdown,
    public,
    span,
    timed,
    write_table,
)
from benchmarks.peers import SEEDS, Rows, evaluation, ipopt
from benchmarks.sweeps import paper_experiments
from solvers.transit.bounds.markets_alone import upper_bound

LONGER, SPARE_SECONDS = ["sioux-falls", "rivera", "mumford1", "mumford3", "chicago-sketch"], 10
HEAVY_IMPORTS = "import numpy, scipy.optimize, pandas, geopandas, numba, folium"


@cache
def best_known() -> pd.Series:
    return pd.read_csv(NETWORKS / "best_known.csv", index_col="network")["profit"]


def whole_process(*arguments: str | Path) -> tuple[float, float]:
    """The seconds and peak megabytes of a Python process, run in an empty folder."""

    def run() -> float:
        with tempfile.TemporaryDirectory() as folder:
            # A child's peak counts its parent's size at the fork, so a small process stands between.
            measure = (
                "import resource, subprocess, sys;"
                "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
                "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
            )
            command = [sys.executable, "-S", "-c", measure, sys.executable, *map(os.fspath, arguments)]
            return int(subprocess.check_output(command, cwd=folder)) / 1024

    return timed(run)


def city(stations: int) -> str:
    return f"city-{stations}-seed-91"


def quality() -> Rows:
    rows = []
    for name, best in best_known().items():
        network = public(str(name))
        runs = [least_cpu(partial(netdesign.design, network, seed=seed, threads=1)) for seed in SEEDS]
        profits = np.array([result.profit for _, result in runs])
        assert all(result.converged for _, result in runs)
        rows.append(
            {
                "Network": str(name),
                "Stations": str(len(network.stations)),
                "Best known": f"{best:,.7g}",
                "Worst seed": f"{profits.min() / best:.3%}",
                "Best seed": f"{profits.max() / best:.3%}",
                "Bound above": f"{runs[0][1].upper_bound / profits.max() - 1:.0%}",
                "CPU seconds": span([seconds for seconds, _ in runs]),
            }
        )
    return rows


def longer() -> Rows:
    profits = {name: netdesign.design(public(name), time_limit=SPARE_SECONDS).profit for name in LONGER}
    return [
        {"Network": name, "Profit": f"{profit:,.8g}", "Of best known": f"{profit / best_known()[name]:.3%}"}
        for name, profit in profits.items()
    ]


def experiments() -> Rows:
    return [{"Task": "The paper's three gamma experiments", "Seconds": figure(paper_experiments()[0])}]


def growth() -> Rows:
    return [growth_row(netdesign.load(city(stations))) for stations in (240, 480, 960, 2500)]


def growth_row(network: "netdesign.Network") -> dict[str, str]:
    reports: list[float] = []  # the last comes as the search ends
    began = time.process_time()
    result = netdesign.design(network, threads=1, progress=lambda *_: reports.append(time.process_time()))
    whole, search = time.process_time() - began, reports[-1] - began
    bound, unit = least_cpu(partial(upper_bound, result.program.problem))[0], dijkstra_seconds(network)
    parts = {
        "Dijkstra-times": whole,
        "Search": search,
        "Verification": whole - search - bound,
        "Bound": bound,
    }
    return {
        "Stations": f"{len(network.stations):,}",
        "Links": f"{len(network.links):,}",
        "Markets": f"{len(network.markets):,}",
        "Runs": str(result.run.iterations),
        "CPU seconds": figure(whole),
    } | {name: figure(seconds / unit) for name, seconds in parts.items()}


def scale() -> Rows:
    rows = []
    for source in [NETWORKS / "chicago-sketch", *map(city, (24, 60, 120, 240, 480, 960))]:
        loading, network = timed(partial(netdesign.load, source))
        repeats = 5 if len(network.stations) < 100 else 1
        alone, _ = timed(partial(netdesign.design, network, threads=1), repeats)
        seconds, result = timed(partial(netdesign.design, network, threads=2), repeats)
        with tempfile.TemporaryDirectory() as folder:
            saving, _ = timed(partial(result.save, Path(folder, "result")))
        rows.append(
            {
                "Network": Path(source).name.removesuffix("-seed-91"),
                "Seconds": figure(seconds),
                "Two threads against one": f"{alone / seconds:.2f}",
                "Load, save and draw": figure(loading + saving),
                "Peak MB": figure(whole_process("-m", "netdesign", "design", source)[1]),
            }
        )
    return rows


def lumps() -> Rows:
    """Two-way track with fixed costs and a budget, against cutting the unconstrained design to fit."""
    tables, free = public("mumford3").tables, netdesign.design(public("mumford3"))
    links = tables.links.assign(
        fixed_cost=tables.links["time"] * 0.2 * free.cost / tables.links["time"].sum()
    )
    settings = tables.settings | {"two_way": True, "budget": free.cost / 2}
    network = netdesign.Network.from_frames(tables.stations, links, tables.markets, **settings)
    seconds, result = timed(partial(netdesign.design, network))
    space = result.program.problem.space
    wanted = (free.outcome.capacity + free.outcome.capacity[space.twin]) / 2

    def cut_to_fit(least_share: float) -> float:
        kept = np.where(wanted > least_share * wanted.max(), wanted, 0.0)
        scaled = kept * min(1.0, (space.budget - space.opening_cost(kept)) / space.capacity_cost(kept))
        return netdesign.evaluate(network, result.links[["from", "to"]].assign(capacity=scaled)).profit

    return [
        {
            "Profit": figure(result.profit),
            "Best cut of the unconstrained design": figure(
                max(map(cut_to_fit, (0, 0.01, 0.03, 0.06, 0.1, 0.15, 0.2)))
            ),
            "Seconds": figure(seconds),
            "Dijkstra-times": figure(seconds / dijkstra_seconds(network)),
        }
    ]


def start() -> Rows:
    commands = {
        "Only importing numpy, scipy.optimize, pandas, geopandas, numba and folium": ("-c", HEAVY_IMPORTS),
        "`netdesign --help`": ("-m", "netdesign", "--help"),
        "`netdesign design seville`": ("-m", "netdesign", "design", "seville"),
    }
    seconds = {
        name: np.median([whole_process(*command)[0] for _ in range(5)]) for name, command in commands.items()
    }
    return [{"Whole process": name, "Seconds": figure(value)} for name, value in seconds.items()]


ON_ONE_THREAD = (ipopt, quality, evaluation, growth)
SECTIONS: dict[str, Callable[[], Rows]] = {
    section.__name__: section for section in (*ON_ONE_THREAD, longer, scale, lumps, experiments, start)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "sections", nargs="*", metavar="SECTION", help=f"of {', '.join(SECTIONS)}; by default all"
    )
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"there is no section {', '.join(unknown)}")
    if not NETWORKS.is_dir():
        raise SystemExit("The public data sets are absent; set NETDESIGN_DATA to their folder.")
    for name in ("three-stations", "seville-extension"):  # loads the kernels, and the maps' libraries
        netdesign.design(name, time_limit=0.1).map().html  # noqa: B018
    for name in options.sections or SECTIONS:
        with threadpool_limits(1 if SECTIONS[name] in ON_ONE_THREAD else None):
            table = markdown(pd.DataFrame(SECTIONS[name]()))
        print(f"{name}\n\n{table}\n", flush=True)
        if options.write:
            write_table(name, table)


if __name__ == "__main__":
    main()
