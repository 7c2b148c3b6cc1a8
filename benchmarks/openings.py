"""Fixed costs and whole trains: how near the default comes to the best known gain, and to its bound.

python -m benchmarks.openings [--earlier CHECKOUT] [--jobs N] [--keep FOLDER] [--write] [SECTION ...]

Times are CPU seconds on one thread. CHECKOUT is an earlier version of netdesign, to run side by side.
FOLDER keeps what has been measured, so that a run can be resumed. Empty it when the code changes.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import repeat
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

import netdesign
from benchmarks.common import DATA, figure, markdown, write_table
from netdesign.model.programs import build_program
from solvers.control import Control, Options
from solvers.transit.search.iterated import search

SIZES = (25, 40, 60, 100, 30, 50, 80, 150, 35, 70, 250)
REPORTED = range(420, 440)  # the seeds of the generated studies; the search was tuned on some below 420
SEEDS, LONGER = 5, 10
BUDGETS = np.linspace(5000, 20_000, 10).round(-1)
EARLIER = """
import json, sys, time, netdesign
network = netdesign.load(sys.argv[1])
netdesign.design(network, time_limit=0.01)
began = time.process_time()
found = netdesign.design(network, threads=1)
print(json.dumps([found.objective, found.upper_bound, time.process_time() - began]))
"""


def write_study(seed: int, folder: Path) -> str:
    """A generated city with lumps in its costs. Consecutive seeds go through the kinds. Returns its kind."""
    random = np.random.default_rng(seed)
    count, is_thin, lumps = SIZES[seed % len(SIZES)], seed % 2 == 0, ("fixed", "trains", "both")[seed % 3]
    has_budget, has_lines = seed // 2 % 2 == 1, seed // 4 % 2 == 1
    netdesign.generate_city(count, seed).save(folder)
    stations, links = (pd.read_csv(folder / f"{name}.csv") for name in ("stations", "links"))
    settings = {"time_coefficient": 0.2, "two_way": "false" if seed % 7 == 0 else "true"}
    dear = random.uniform(0.85, 1.0) * (1.0 if is_thin else 0.45) * (0.6 if lumps == "both" else 1.0)
    if lumps != "trains":
        stations["fixed_cost"] = round(170 * dear, 2)
        directions = 1 if settings["two_way"] == "true" else 2
        links["fixed_cost"] = (170 * dear * links["length"] / directions).round(2)
    if lumps != "fixed":
        settings["vehicle_capacity"] = round(900 * dear, -1)
        links["capacity_cost"] = (links["capacity_cost"] * (1 + 0.45 * dear)).round(4)
    if has_budget:
        settings["budget"] = round(count * random.uniform(100, 400), -1)
    if has_lines:
        links["existing_capacity"] = np.where(_on_lines(stations, links, random), 1500.0, 0.0)
    for name, table in ("stations", stations), ("links", links):
        table.to_csv(folder / f"{name}.csv", index=False)
    (folder / "network.toml").write_text("".join(f"{key} = {value}\n" for key, value in settings.items()))
    kind = ["thin" if is_thin else "wide", lumps, *["budget"] * has_budget, *["lines"] * has_lines]
    return ", ".join([str(count), *kind, *["one-way"] * (settings["two_way"] == "false")])


def _on_lines(stations: pd.DataFrame, links: pd.DataFrame, random: np.random.Generator) -> list[bool]:
    """Whether each link lies on one of today's lines, which run from the centre to a few stations."""
    graph = nx.from_pandas_edgelist(links, "from", "to", "time")
    ends = random.choice(stations["id"].to_numpy()[len(stations) // 3 :], 2 + len(stations) // 60)
    today = nx.Graph()
    for end in ends:
        nx.add_path(today, nx.shortest_path(graph, stations["id"][0], end, "time"))
    return [today.has_edge(*pair) for pair in zip(links["from"], links["to"], strict=True)]


def kept(folder: Path, name: object, find: Callable[..., Any], *arguments: Any) -> Any:
    """What `find` returns, from the folder if it has been found before."""
    file = folder / f"{str(name).partition(':')[0]}-{find.__name__}.json"
    if not file.exists():
        file.write_text(json.dumps(find(*arguments)))
    return json.loads(file.read_text())


def by_default(source: str) -> tuple[list[float], float, float, float]:
    """Each seed's gain, the objective of no build, the bound and the seconds."""
    network = netdesign.load(source)
    netdesign.design(network, time_limit=0.01)
    began = time.process_time()
    found = [netdesign.design(network, seed=seed, threads=1) for seed in range(SEEDS)]
    seconds = (time.process_time() - began) / SEEDS
    return [each.gain for each in found], found[0].no_build.score, found[0].upper_bound, seconds


def with_more_work(source: str) -> float:
    problem = build_program(netdesign.load(source)).problem
    return search(problem, Control(), Options(SEEDS, effort=LONGER)).objective


def with_earlier(checkout: Path, source: str) -> list[float]:
    """The objective, the bound and the seconds."""
    own = os.environ | {"PYTHONPATH": str(checkout), "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, "-c", EARLIER, source]
    return list(json.loads(subprocess.check_output(command, cwd=checkout, env=own)))


def measure(folder: Path, earlier: Path | None, name: str, source: str) -> dict[str, str]:
    """The best known gain is the best of all runs here, one of which has ten times the work."""
    gains, unbuilt, bound, seconds = kept(folder, name, by_default, source)
    longer = kept(folder, name, with_more_work, source)
    old = kept(folder, name, with_earlier, earlier, source) if earlier else [np.nan] * 3
    best = np.nanmax([*gains, longer - unbuilt, old[0] - unbuilt, _on_record(name) - unbuilt])

    def share(gain: float) -> str:
        return "" if np.isnan(gain) or best <= 0 else f"{gain / best:.1%}"

    return {
        "Study": name,
        "Best known gain": figure(best),
        "Worst seed": share(min(gains)),
        "Mean": share(sum(gains) / SEEDS),
        "Bound": share(bound - unbuilt),
        "Seconds": figure(seconds),
        "Earlier": share(old[0] - unbuilt),
        "Earlier: bound": share(old[1] - unbuilt),
        "Times as long": f"{seconds / old[2]:.1f}" if earlier else "",
    }


def _on_record(name: str) -> float:
    if not (file := DATA / "studies" / "best_known.csv").exists():
        return np.nan
    return float(pd.read_csv(file, index_col="network")["objective"].get(name, np.nan))


def rung(budget: float) -> dict[str, str]:
    network = netdesign.load("seville-extension", budget=budget)
    found = [netdesign.design(network, seed=seed, threads=1) for seed in range(SEEDS)]
    gains = [each.gain for each in found]
    return {
        "Budget": figure(budget),
        "Least gain": figure(min(gains)),
        "Most gain": figure(max(gains)),
        "Widest gap": f"{max(each.gap for each in found):.1%}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help="of hard, generated, ladder")
    parser.add_argument("--earlier", type=lambda text: Path(text).resolve())
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--keep", type=Path, metavar="FOLDER")
    parser.add_argument("--write", action="store_true", help="replace the tables in docs/benchmarks.md")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(options.jobs) as pool:
        hard = {path.parent.name: str(path.parent) for path in sorted(DATA.glob("studies/*/network.toml"))}
        folders = {seed: Path(scratch, str(seed)) for seed in REPORTED}
        generated = {f"{seed}: {write_study(seed, folder)}": str(folder) for seed, folder in folders.items()}
        (kept_in := options.keep or Path(scratch)).mkdir(parents=True, exist_ok=True)
        each_study = partial(pool.map, partial(measure, kept_in, options.earlier))
        sections = {
            "generated": partial(each_study, generated, generated.values()),
            "hard": partial(each_study, hard, hard.values()),
            "ladder": partial(pool.map, partial(kept, kept_in), BUDGETS, repeat(rung), BUDGETS),
        }
        if unknown := set(options.sections) - set(sections):
            parser.error(f"there is no section {', '.join(unknown)}")
        for name in options.sections or sections:
            rows = []
            for row in sections[name]():
                print(*row.values(), sep=" | ", flush=True)
                rows.append(row)
            if options.write:
                write_table(f"openings-{name}", markdown(pd.DataFrame(rows)))


if __name__ == "__main__":
    main()
