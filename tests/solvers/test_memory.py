"""Memory grows with the job, and a job that would not fit is refused beforehand."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import psutil
import pytest
from pytest import approx
from scipy.special import expit

import netdesign
from solvers import memory
from solvers.transit import footprint
from solvers.transit.bounds.markets_alone import upper_bound
from solvers.transit.passengers.equilibrium import solve_equilibrium
from solvers.transit.routing import graph
from solvers.transit.routing.loading import load_blocks, new_loading, new_scratch
from tests.solvers.networks import soft_loading, town


def one_long_line(stations, span=1, **settings):
    """Each market goes `span` links ahead. Of its 10 travellers, expit(2) would ride, for a margin of 2."""
    ids = np.arange(stations).astype(str)
    links = {"from": ids[:-1], "to": ids[1:], "time": 1 / span, "capacity_cost": 1 / span}
    markets = {"origin": ids[:-span], "destination": ids[span:], "demand": 10, "fare": 3, "alt_time": 3}
    tables = map(pd.DataFrame, ({"id": ids}, links, markets))
    return netdesign.Network.from_frames(*tables, time_coefficient=1, **settings)


@pytest.mark.parametrize(
    ("settings", "options", "profit"),
    [
        ({}, {}, 19_999 * 20 * expit(2)),
        ({"budget": 5000}, {}, 2 * 5000),
        ({}, {"gamma": 1000}, None),
    ],
)
def test_many_stations_with_few_markets_take_little_memory(settings, options, profit):
    netdesign.design(one_long_line(3, **settings), **options)  # so that no compiling is traced
    network = one_long_line(20_000, **settings)
    tracemalloc.start()
    result = netdesign.design(network, **options, time_limit=None if profit else 0.2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    estimate = footprint.penalty if options else footprint.search
    assert peak < estimate(result.program.problem.sizes) < 20_000**2 / 4
    assert profit is None or result.profit == approx(profit, rel=1e-5)


def test_trees_that_stop_at_their_last_market_give_the_same_answers(monkeypatch):
    problem = town(40, seed=1)
    travel, random = problem.travel, np.random.default_rng(0)
    some = random.random(len(travel.origin)) < 0.05
    fields = ("origin", "destination", "demand", "utility")
    travel = replace(travel, **{field: getattr(travel, field)[some] for field in fields})
    problem = replace(problem, travel=travel, reward=problem.reward[some])
    capacity = random.choice([0.0, 5.0, 50.0], len(travel.tail))

    def answers():
        loading = new_loading(travel.graph, travel.utility, problem.reward)
        loading.cost[:] = np.where(capacity > 0, travel.link_cost, np.inf)
        load_blocks(travel.graph, loading, scratch := new_scratch(travel.graph), 0, 1)
        soft = soft_loading(replace(problem), loading.cost, 0.2).ravel()
        riders = solve_equilibrium(travel, capacity).riders
        return len(scratch.tree.orders), np.r_[loading.flow[0], soft, riders, upper_bound(problem)]

    kept, expected = answers()
    monkeypatch.setattr(graph, "_KEPT_ANYWAY", 0)
    monkeypatch.setattr(graph, "_KEPT_PER_MARKET", 0)
    assert kept > 0
    assert answers() == (0, approx(expected, rel=1e-4, abs=1e-4))


@pytest.mark.parametrize(
    "verb", [netdesign.check, netdesign.design, lambda network: netdesign.evaluate(network, pd.DataFrame())]
)
def test_routes_too_long_for_the_memory_are_refused_with_the_size_and_the_need(verb, monkeypatch):
    monkeypatch.setattr(memory, "free_memory", lambda: 2e9)
    wording = (
        r"20,000 stations.*10,000 markets.*10,000 links each.*needs about \d\d\.\d\d GB, and 2.00 GB is free"
    )
    with pytest.raises(netdesign.InputError, match=wording):
        verb(one_long_line(20_000, span=10_000))


@pytest.mark.parametrize(
    ("line", "file"),
    [("0::/jobs/mine", "jobs/memory.max"), ("4:memory:/mine", "memory/mine/memory.limit_in_bytes")],
)
def test_the_limit_of_a_cgroup_or_of_its_parent_counts(line, file, tmp_path, monkeypatch):
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text(f"{psutil.Process().memory_info().rss + 10**8}\n")
    (tmp_path / "memory.max").write_text("max\n")
    (tmp_path / "own").write_text(f"1:cpu:/other\n{line}\n")
    monkeypatch.setattr(memory, "_OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    assert memory.free_memory() == approx(1e8, rel=0.2)


@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="this system has no such limit")
def test_a_limit_on_the_address_space_counts():
    process = psutil.Process()
    usual = process.rlimit(psutil.RLIMIT_AS)
    process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + 10**8, usual[1]))
    try:
        free = memory.free_memory()
    finally:
        process.rlimit(psutil.RLIMIT_AS, usual)
    assert free == approx(1e8, rel=0.2)
