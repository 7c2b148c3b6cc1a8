"""The passengers' problem, against closed forms and a general convex solver."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.special import expit, logit

from benchmarks.conic import solve_conic
from solvers.control import Control
from solvers.transit.passengers import equilibrium
from solvers.transit.passengers.equilibrium import solve_equilibrium
from solvers.transit.search.iterated import search
from solvers.transit.travel import Travel
from tests.solvers.networks import town


def parallel_links(costs, demand, utility):
    zeros = np.zeros(len(costs), int)
    market = np.array([0]), np.array([1]), np.array([demand]), np.array([utility])
    return Travel(2, zeros, zeros + 1, np.array(costs, float), *market)


def test_a_link_with_room_carries_the_logit_share():
    answer = solve_equilibrium(parallel_links([1], 100.0, 3.0), np.array([500.0]))
    assert answer.riders == approx([100 * expit(2)])
    assert answer.price == approx([0])


@pytest.mark.parametrize("utility", [3.0, 800.0, 1e5])
def test_a_full_link_is_priced_until_just_enough_ride(utility):
    answer = solve_equilibrium(parallel_links([1], 100.0, utility), np.array([30.0]))
    assert answer.converged
    assert answer.flow == approx([30])
    assert answer.price == approx([utility - 1 - logit(0.3)], abs=1e-5)


def test_riders_spill_onto_a_slower_link_once_the_delay_makes_up_the_difference():
    answer = solve_equilibrium(parallel_links([0, 1, 0.5], 100.0, 3.0), np.array([30.0, 500.0, 0.0]))
    assert answer.flow == approx([30, 100 * expit(2) - 30, 0])
    assert answer.price == approx([1, 0, 0])


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@settings(max_examples=30)
@given(stations=st.integers(3, 7), seed=st.integers(0, 10_000), rounding=st.sampled_from([0, 1, 6]))
def test_agrees_with_a_general_convex_solver(stations, seed, rounding):
    """Times rounded to whole numbers give ties and links of zero time."""
    travel = town(stations, seed).travel
    travel = replace(travel, link_cost=travel.link_cost.round(rounding))
    random = np.random.default_rng(seed)
    capacity = random.uniform(5, 200, len(travel.tail))
    capacity[0] = 0
    answer = solve_equilibrium(travel, capacity)
    assert answer.converged
    assert answer.riders == approx(solve_conic(travel, capacity).riders, abs=0.03)


def test_routes_add_up_to_the_flows_and_join_their_markets_ends():
    travel = town(9, seed=1).travel
    answer = solve_equilibrium(travel, np.full(len(travel.tail), 60.0))
    routes, flow = answer.routes, np.zeros(len(travel.tail))
    assert len(routes.market) > len(set(routes.market))
    for market, riders, links in zip(
        routes.market, routes.riders, np.split(routes.links, routes.start[1:-1]), strict=True
    ):
        assert [*travel.head[links], travel.origin[market]] == [
            travel.destination[market],
            *travel.tail[links],
        ]
        flow[links] += riders
    assert flow == approx(answer.flow)


def test_a_warm_start_needs_fewer_passes_for_the_same_answer():
    travel = town(12, seed=2).travel
    capacity = np.full(len(travel.tail), 80.0)
    cold = solve_equilibrium(travel, capacity)
    warm = solve_equilibrium(travel, capacity, solve_equilibrium(travel, capacity * (1 + 1e-6)))
    assert warm.riders == approx(cold.riders, abs=1e-6)
    assert warm.passes < cold.passes


def test_memory_does_not_grow_with_the_number_of_starts():
    travel = town(12, seed=2).travel
    capacity = np.full(len(travel.tail), 80.0)
    start, passengers = solve_equilibrium(travel, capacity), equilibrium.Passengers(travel)
    tracemalloc.start()
    for _ in range(12):
        passengers.start_from(start)
        passengers.approach(capacity / 2, 0.0, rounds=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2000 * len(travel.origin)


@pytest.mark.parametrize("seed", range(3))
def test_a_best_design_with_every_link_exactly_full_is_solved_from_cold(seed):
    problem = town(9, seed)
    found = search(problem, Control())
    cold = solve_equilibrium(problem.travel, found.capacity)
    assert cold.converged
    assert problem.objective(found.capacity, cold.riders) == approx(found.objective, rel=1e-5)


def test_a_stall_that_cannot_be_cured_is_reported(monkeypatch):
    monkeypatch.setattr(equilibrium, "_MOST_DENSE_LINKS", 0)
    answer = solve_equilibrium(parallel_links([1], 100.0, 1e9), np.array([99.999]))
    assert not answer.converged
    assert answer.residuals.capacity > 1e-6
