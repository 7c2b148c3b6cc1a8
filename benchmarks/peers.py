"""Designs and evaluations beside general solvers: one thread each, CPU time, the best of some runs."""

import os
import shutil
from functools import partial
from threading import Event
from unittest import mock

import pandas as pd

import netdesign
from benchmarks.common import NETWORKS, dijkstra_seconds, figure, least_cpu, public, span
from benchmarks.conic import solve_conic

SEEDS = range(5)
PEERED = ["seville", "sioux-falls", "mumford0", "seville-two-way", "seville-budget", "seville-bounds"]
REPEATS = 3  # of each side's run; neither is random, so the runs differ only by the computer's noise
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

Rows = list[dict[str, str]]


def ipopt_run(name: str) -> tuple[float, float]:
    """The CPU seconds of Ipopt's processes, up to the stage that gave its best design, and that profit."""
    stages: list[tuple[float, float]] = []

    def spent() -> float:
        times = os.times()
        return times.children_user + times.children_system

    before = spent()
    netdesign.design(
        public(name), solver="kkt", progress=lambda _, best: stages.append((spent() - before, best))
    )
    return max(stages, key=lambda stage: stage[1])


def design_until(network: "netdesign.Network", seed: int, profit: float) -> "netdesign.Result":
    """The default search, cancelled once it has this profit."""
    cancel = Event()

    def watch(_: float, best: float) -> None:
        if best >= profit:
            cancel.set()

    return netdesign.design(network, seed=seed, threads=1, progress=watch, cancel=cancel)


def ipopt() -> Rows:
    if shutil.which("ipopt") is None:
        raise SystemExit("Put Ipopt on PATH; conda-forge's package ipopt has it.")
    rows = []
    for name in PEERED:
        with mock.patch.dict(os.environ, ONE_THREAD):
            its_seconds, its_profit = min(ipopt_run(name) for _ in range(REPEATS))
        whole, equal = (
            [least_cpu(partial(design_until, public(name), seed, aim), REPEATS) for seed in SEEDS]
            for aim in (float("inf"), its_profit)
        )
        matched = [its_seconds / seconds for seconds, result in equal if result.profit >= its_profit]
        note = "" if len(matched) == len(equal) else f" ({len(matched)} seeds reach it)"
        rows.append(
            {
                "Network": name,
                "Ipopt's profit": f"{its_profit:,.6g}",
                "Ipopt's seconds": figure(its_seconds),
                "Worst seed's profit": f"{min(result.profit for _, result in whole):,.6g}",
                "Seconds": span([seconds for seconds, _ in whole]),
                "Times faster: whole search": span([its_seconds / seconds for seconds, _ in whole]),
                "Times faster: to Ipopt's profit": (span(matched) if matched else "") + note,
            }
        )
    return rows


def evaluation() -> Rows:
    rows = []
    for name in ("seville", "mumford1", "mumford3"):
        network, capacities = public(name), pd.read_csv(NETWORKS / name / "capacities.csv")
        seconds, result = least_cpu(partial(netdesign.evaluate, network, capacities), REPEATS)
        row = {"Network": name, "Profit": f"{result.profit:,.7g}", "Seconds": figure(seconds)}
        rows.append(row | {"Dijkstra-times": figure(seconds / dijkstra_seconds(network))})
        if name != "mumford3":
            problem, capacity = result.program.problem, result.outcome.capacity
            answers = (solve_conic(problem.travel, capacity) for _ in range(REPEATS))
            peer = min(answers, key=lambda answer: answer.seconds)
            rows[-1] |= {
                "Clarabel's profit": f"{problem.objective(capacity, peer.riders):,.7g}",
                "Clarabel's seconds": figure(peer.seconds),
                "Times faster": figure(peer.seconds / seconds),
            }
    return rows
