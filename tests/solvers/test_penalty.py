"""BLOCC on capacities: what it solves at a given gamma, how well it designs, and how it stops."""

import threading
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy.special import expit

from solvers.control import Control, Options
from solvers.transit.passengers.equilibrium import solve_equilibrium
from solvers.transit.penalty import blocc
from solvers.transit.penalty.blocc import solve_blocc
from solvers.transit.penalty.saddle import NetworkSaddle
from solvers.transit.problem import DesignProblem
from solvers.transit.search.iterated import search
from solvers.transit.travel import Travel
from tests.solvers.networks import free_space, opposites, town, with_limits


@pytest.mark.parametrize("gamma", [0.5, 3.0, 30.0])
def test_one_link_is_built_for_the_riders_that_gamma_promises(gamma):
    """Fare 3 and cost 1 add 2 / gamma to the utility of the planned riders, and none to that of the true."""
    start, end, one = np.array([0]), np.array([1]), np.ones(1)
    travel = Travel(2, start, end, one, start, end, 100 * one, one)
    problem = DesignProblem(travel, free_space(start, end, 2, one), 3 * one)
    found, planned = solve_blocc(problem, Control(), Options(gamma=gamma)), 100 * expit(2 / gamma)
    assert found.stop == "converged"
    assert found.capacity == approx([planned], rel=1e-3)
    assert (found.objective, found.penalised_objective) == approx((150 - planned, 2 * planned), rel=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_exact_convex_steps_gain_next_to_nothing_on_a_converged_design(seed):
    problem, gamma = town(10, seed), 3.0
    saddle = NetworkSaddle(problem)
    penalised = replace(problem.travel, utility=saddle.utility(gamma))

    def value_and_step(x):
        response, planned = solve_equilibrium(problem.travel, x), solve_equilibrium(penalised, x)
        following = saddle.project(saddle.convex_step(response.price, gamma))
        return saddle.descended(x, gamma, response, planned), following

    first, x = value_and_step(saddle.project(solve_blocc(problem, Control(), Options(gamma=gamma)).capacity))
    for _ in range(10):
        last, x = value_and_step(x)
    assert last == approx(first, rel=5e-4)


def limited(kind):
    problem = town(10, seed=4)
    existing = np.where(np.arange(len(problem.travel.tail)) % 5, 0.0, 60.0)
    return {
        "free": problem,
        "two-way, a budget": with_limits(problem, twin=opposites(problem), budget=800.0),
        "bounds": with_limits(problem, existing=existing, lower=existing, upper=existing + 80),
        "welfare": replace(problem, surplus_value=2.0),
    }[kind]


@pytest.mark.parametrize("kind", ["free", "two-way, a budget", "bounds", "welfare"])
def test_a_rising_gamma_comes_close_to_the_search(kind):
    problem = limited(kind)
    found = solve_blocc(problem, Control())
    assert found.stop == "converged" and found.equilibrium.converged and problem.space.allows(found.capacity)
    assert found.objective >= 0.99 * search(problem, Control()).objective


def test_under_a_steep_logit_the_exact_steps_keep_what_the_single_loop_found():
    problem = town(7, seed=4)
    travel = replace(
        problem.travel, link_cost=50 * problem.travel.link_cost, utility=50 * problem.travel.utility
    )
    problem = replace(problem, travel=travel)
    found = solve_blocc(problem, Control(), Options(gamma=3.0))
    single_loops_last = found.history[blocc._SCORES[1] - 1]
    assert found.objective >= 0.99 * single_loops_last.objective > 0


@pytest.mark.parametrize("limit", ["budget", "upper"])
def test_nothing_is_built_where_nothing_may_be(limit):
    problem = town(6, seed=0)
    problem = with_limits(problem, **{limit: 0.0 if limit == "budget" else problem.space.lower})
    found = solve_blocc(problem, Control(), Options(gamma=3.0))
    assert (found.stop, found.objective, found.capacity.sum()) == ("converged", 0, 0)


@pytest.mark.parametrize("stop", ["time limit", "interrupted", "iteration limit"])
def test_a_run_that_is_cut_short_says_so_and_has_a_verified_design(stop, monkeypatch):
    problem, cancel = limited("two-way, a budget"), threading.Event()
    if stop == "interrupted":
        cancel.set()
    if stop == "iteration limit":
        monkeypatch.setattr(blocc, "_MOST_STEPS", 3)
    control = Control(1e-9 if stop == "time limit" else None, cancel=cancel)
    found = solve_blocc(problem, control, Options(gamma=3.0))
    assert found.stop == stop
    assert found.equilibrium.converged and problem.space.allows(found.capacity)
