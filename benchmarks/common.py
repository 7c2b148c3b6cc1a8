"""What the benchmarks share: where the public data is, clocks, and Markdown."""

import os
import re
import time
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

import netdesign

DATA = Path(os.environ.get("NETDESIGN_DATA", Path(__file__).parents[2] / "shared" / "data"))
NETWORKS = DATA / "benchmarks"
PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"

Answer = TypeVar("Answer")


@cache
def public(name: str) -> "netdesign.Network":
    return netdesign.load(NETWORKS / name)


def timed(work: Callable[[], Answer], repeats: int = 1) -> tuple[float, Answer]:
    """The median seconds on the clock, and the last answer."""
    seconds = []
    for _ in range(repeats):
        began = time.perf_counter()
        answer = work()
        seconds.append(time.perf_counter() - began)
    return float(np.median(seconds)), answer


def least_cpu(work: Callable[[], Answer], repeats: int = 1) -> tuple[float, Answer]:
    """The least CPU seconds of all this process's threads, which other programs hardly change."""
    seconds = []
    for _ in range(repeats):
        began = time.process_time()
        answer = work()
        seconds.append(time.process_time() - began)
    return min(seconds), answer


def dijkstra_seconds(network: "netdesign.Network") -> float:
    """One Dijkstra-time: SciPy's Dijkstra from every origin with demand."""
    links, markets = network.links, network.markets
    shape = (len(network.stations),) * 2
    graph = csr_array((np.maximum(links.time, 1e-12), (links.tail, links.head)), shape=shape)
    origins = np.unique(markets.origin[markets.demand > 0])
    return least_cpu(lambda: dijkstra(graph, indices=origins), repeats=5)[0]


def markdown(table: pd.DataFrame) -> str:
    rows = [list(table.columns), ["---"] * table.shape[1], *table.fillna("").astype(str).to_numpy().tolist()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def write_table(name: str, table: str) -> None:
    """Replace the table that follows this name's mark on the benchmarks page."""
    before, mark, after = PAGE.read_text(encoding="utf-8").partition(f"<!-- {name} -->\n")
    PAGE.write_text(before + mark + table + "\n" + re.sub(r"\A(\|.*\n)*", "", after), encoding="utf-8")


def figure(value: float) -> str:
    """Three significant digits, without an exponent."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}".rstrip(".")


def span(values: Sequence[float]) -> str:
    """From the least to the most."""
    return " to ".join(dict.fromkeys(figure(value) for value in (min(values), max(values))))
