"""The default search and BLOCC on networks: against closed forms and brute force, and under every limit."""

import threading
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import minimize_scalar
from scipy.special import expit

from solvers.control import Control, Options
from solvers.transit.bounds import markets_alone as bound
from solvers.transit.bounds.markets_alone import upper_bound
from solvers.transit.penalty.blocc import solve_blocc
from solvers.transit.penalty.saddle import NetworkSaddle
from solvers.transit.problem import DesignProblem
from solvers.transit.search.iterated import search
from solvers.transit.search.kicks import Kicks
from solvers.transit.search.settings import SearchSettings
from solvers.transit.travel import Travel
from tests.solvers.networks import free_space, opposites, town, with_limits


def test_a_link_is_rationed_where_a_losing_market_shares_it_with_a_paying_one():
    tail, head = np.array([0, 1]), np.array([1, 2])
    travel = Travel(
        3, tail, head, np.ones(2), np.array([0, 0]), head, np.array([100.0, 100.0]), np.array([1.0, 5.0])
    )
    problem = DesignProblem(travel, free_space(tail, head, 3, np.array([2.0, 0.0])), np.array([0.0, 3.0]))
    best = minimize_scalar(lambda price: 200 * expit(-price) - 100 * expit(3 - price), bounds=(0, 9))
    found = search(problem, Control())
    assert found.objective == approx(-best.fun, rel=1e-7)
    assert found.equilibrium.price[0] == approx(best.x, abs=1e-2)


@pytest.mark.parametrize("is_limited", [False, True])
@pytest.mark.parametrize("shares_origins", [False, True])
def test_a_seed_gives_the_same_design_on_any_number_of_threads(is_limited, shares_origins):
    settings = SearchSettings(large_work=0) if shares_origins else SearchSettings()
    problem = town(20, seed=4)
    if is_limited:
        problem = with_limits(
            problem, twin=opposites(problem), budget=3000.0, fixed_cost=problem.space.unit_cost * 20
        )
    one, three = (search(problem, Control(), Options(7, threads), settings).capacity for threads in (1, 3))
    assert one.any()
    assert np.array_equal(one, three)


@pytest.mark.parametrize("budget", [np.inf, 800.0])
@pytest.mark.parametrize(("people", "money"), [(1000, 1), (1, 100), (1e-4, 1e-3)])
def test_units_do_not_matter(budget, people, money):
    problem = with_limits(town(10, seed=5), budget=budget)
    scaled = DesignProblem(
        replace(problem.travel, demand=problem.travel.demand * people),
        replace(problem.space, unit_cost=problem.space.unit_cost * money, budget=budget * people * money),
        problem.reward * money,
    )
    expected = search(problem, Control()).objective * people * money
    assert search(scaled, Control()).objective == approx(expected, rel=2e-3)


def test_a_budget_leaves_no_tiny_links():
    capacity = search(with_limits(town(14, seed=6), budget=300.0), Control()).capacity
    assert 0 < np.count_nonzero(capacity) < len(capacity)
    assert capacity[capacity > 0].min() > 1e-5 * capacity.max()


@pytest.mark.parametrize("limits", [{}, {"budget": 2000.0}, {"step": 40.0}])
def test_a_cancelled_search_returns_a_verified_design_and_says_so(limits):
    problem, cancel = with_limits(town(15, seed=7), **limits), threading.Event()
    found = search(problem, Control(progress=lambda *_: cancel.set(), cancel=cancel))
    assert (found.stop, found.iterations) == ("interrupted", 4)
    assert found.equilibrium.converged
    assert problem.space.allows(found.capacity)
    assert found.objective > 0


def test_a_time_limit_buys_more_search_or_cuts_it_short():
    problem = town(15, seed=8)
    default, short = search(problem, Control()), search(problem, Control(time_limit=1e-9))
    cancel, seen = threading.Event(), []

    def stop_later(*_):
        seen.append(1)
        if len(seen) > default.iterations:
            cancel.set()

    longer = search(problem, Control(time_limit=600, progress=stop_later, cancel=cancel))
    assert short.stop == "time limit"
    assert short.equilibrium.converged
    assert short.iterations < default.iterations < longer.iterations
    assert 0 <= short.objective <= default.objective <= longer.objective * (1 + 1e-9)


def test_the_bound_is_exact_where_markets_share_nothing():
    tail, head = np.array([0, 0, 2]), np.array([1, 1, 3])
    travel = Travel(
        4, tail, head, np.ones(3), tail[1:], head[1:], np.array([100.0, 50.0]), np.array([3.0, 3.0])
    )
    problem = DesignProblem(
        travel, free_space(tail, head, 4, np.array([1.0, 2.0, 9.0])), np.array([4.0, 4.0])
    )
    assert upper_bound(problem) == approx(100 * expit(2) * 3, rel=1e-6)


def test_a_budget_price_from_a_sample_of_origins_bounds_nearly_as_well_as_one_from_all(monkeypatch):
    problem = town(30, seed=2)
    problem = with_limits(problem, budget=problem.space.cost(search(problem, Control()).capacity) / 3)
    from_all = upper_bound(problem)
    monkeypatch.setattr(bound, "_SAMPLED_ORIGINS", 8)
    assert search(problem, Control()).objective <= from_all <= upper_bound(problem) <= 1.1 * from_all


def test_bloccs_direction_is_the_gradient_of_its_penalised_objective():
    problem, gamma = town(5, seed=9), 4.0
    saddle = NetworkSaddle(problem, rounds=500, error_per_step=0.0)
    x = np.random.default_rng(0).uniform(20, 80, len(problem.travel.tail))

    def penalised(x):
        true, biased = saddle.max_min(x, np.inf, None), saddle.max_min(x, gamma, None)
        gap = (saddle.lower(x, biased) - saddle.lower(x, true)) * problem.travel.demand.sum()
        direction = gamma * (saddle.gradient(x, gamma, biased) - saddle.gradient(x, np.inf, true))
        return saddle.upper(x, biased) + gamma * gap, direction

    slopes = [(penalised(x + nudge)[0] - penalised(x - nudge)[0]) / 0.4 for nudge in 0.2 * np.eye(len(x))]
    assert penalised(x)[1] == approx(slopes, abs=0.02)


@pytest.mark.parametrize("limits", [{}, {"budget": 500.0}])
def test_blocc_promises_more_than_it_earns_and_less_so_at_a_higher_gamma(limits):
    problem = with_limits(town(8, seed=10), **limits)
    low, high = (solve_blocc(problem, Control(), Options(gamma=gamma)) for gamma in (1.0, 10.0))
    assert low.stop == high.stop == "converged"
    assert 0 < low.objective < high.objective <= upper_bound(problem)
    assert low.penalised_objective - low.objective > high.penalised_objective - high.objective > 0
    assert low.follower_gap > high.follower_gap > 0


def test_a_cut_closes_every_way_into_the_stations_behind_a_dear_link():
    tail, head = (
        np.array([0, 1, 2, 3, 0, 1]),
        np.array([2, 3, 3, 2, 1, 0]),
    )  # a river parts 0 and 1 from 2 and 3
    space = free_space(tail, head, 4, np.ones(6))
    for seed in range(5):
        price = np.array([2.0, 2.0, 0.0, 0.0, 0.0, 0.0])
        Kicks(space, 1.0, SearchSettings(), (), np.random.default_rng(seed)).cut_off(price, np.ones(6))
        assert price.tolist() == [np.inf, np.inf, 0, 0, 0, 0]
