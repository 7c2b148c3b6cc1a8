"""BLOCC on capacities, side by side with the default search, in CPU time on one thread.

python -m benchmarks.blocc [--write] [--stations 250,500,1000] [SECTION ...]

Each section prints a Markdown table. With --write, it also replaces that table in docs/benchmarks.md.
"""

import argparse
import time
from typing import Any

import numpy as np
import pandas as pd

import netdesign
from benchmarks.common import NETWORKS, figure, markdown, write_table

CITY_SEED = 4177  # nothing was fitted to these cities
SEEDS = range(100, 105)  # nor to these starts
GAMMA = 3
SECTIONS = ("speed", "records")

Rows = list[dict[str, str]]


def designed(network: "netdesign.Network", **options: Any) -> tuple[float, "netdesign.Result"]:
    """The CPU seconds of a whole `design` call, and its result."""
    began = time.process_time()
    result = netdesign.design(network, threads=1, **options)
    if result.status not in ("converged", "optimal"):
        raise SystemExit(f"{network.settings.name} with {options} ended as {result.status}.")
    return time.process_time() - began, result


def speed(sizes: list[int]) -> Rows:
    rows = []
    for stations in sizes:
        network = netdesign.generate_city(stations, CITY_SEED)
        for budget in ("none", "half"):
            usual, search = designed(network)
            seconds, result = designed(network, gamma=GAMMA)
            rows.append(
                {
                    "Stations": f"{stations:,}",
                    "Budget": budget,
                    "Search's seconds": figure(usual),
                    f"Gamma {GAMMA}: seconds": figure(seconds),
                    "Times as long": f"{seconds / usual:.1f}",
                    "Profit": figure(result.profit),
                    "Of the search's": f"{result.profit / search.profit:.2%}",
                }
            )
            network = network.with_settings(budget=search.cost / 2)
    return rows


def records() -> Rows:
    rows = []
    for name, best in pd.read_csv(NETWORKS / "best_known.csv", index_col="network")["profit"].items():
        network = netdesign.load(NETWORKS / str(name))
        runs = [designed(network, solver="blocc", seed=seed) for seed in SEEDS]
        shares = [result.profit / best for _, result in runs]
        rows.append(
            {
                "Network": str(name),
                "Worst seed": f"{min(shares):.2%}",
                "Best seed": f"{max(shares):.2%}",
                "Seconds": figure(float(np.median([seconds for seconds, _ in runs]))),
                "Search's seconds": figure(designed(network, seed=SEEDS[0])[0]),
            }
        )
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help="speed or records; by default both")
    parser.add_argument("--stations", default="250,500,1000")
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    sections = options.sections or SECTIONS
    if unknown := set(sections) - set(SECTIONS):
        parser.error(f"there is no section {', '.join(unknown)}")
    if "records" in sections and not NETWORKS.is_dir():
        raise SystemExit("The public data sets are absent; set NETDESIGN_DATA to their folder.")
    for gamma in (None, GAMMA):  # loads the kernels
        netdesign.design(netdesign.load("three-stations", budget=50), gamma=gamma)
    for name in sections:
        rows = records() if name == "records" else speed(list(map(int, options.stations.split(","))))
        table = markdown(pd.DataFrame(rows))
        print(f"{name}\n\n{table}\n", flush=True)
        if options.write:
            write_table(f"blocc {name}", table)


if __name__ == "__main__":
    main()
