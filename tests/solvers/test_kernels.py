"""Trees, loadings and the single-link step, against SciPy, finite differences and a grid."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.special import expit

from solvers.control import Control
from solvers.transit.routing.trees import grow, new_tree, reach_markets
from solvers.transit.search.annealing import Annealer
from solvers.transit.search.repricing import LinkPricer
from tests.solvers.networks import soft_loading, town


def distances(travel, cost):
    is_open = np.isfinite(cost)
    entries = cost[is_open] + 1e-300, (travel.tail[is_open], travel.head[is_open])
    return dijkstra(csr_array(entries, shape=(travel.nodes,) * 2))


@pytest.mark.parametrize("stations", [5, 30, 300])
def test_a_tree_is_right_however_the_costs_changed_since_the_last(stations):
    travel = town(stations, seed=0).travel
    graph, random = travel.graph, np.random.default_rng(0)
    tree = new_tree(graph)
    order = tree.orders[0]
    for _ in range(10):
        cost = random.choice([0, 0.5, 1, 1.7, np.inf], len(travel.tail))
        reached = grow(graph, cost, graph.origins[0], order, tree)
        assert tree.distance == approx(distances(travel, cost)[0])
        rank, children = np.argsort(order), order[1:reached]
        assert (rank[travel.tail[tree.parent[children]]] < rank[children]).all()


def test_an_origin_that_is_cut_off_reaches_nothing_until_a_link_reopens():
    travel = town(30, seed=0).travel
    graph, tree = travel.graph, new_tree(travel.graph)
    cut_off = np.where(travel.tail == graph.origins[0], np.inf, travel.link_cost)
    for cost in (cut_off, travel.link_cost + 0.0, cut_off, travel.link_cost + 0.0):
        reached, expected = reach_markets(graph, cost, 0, tree), distances(travel, cost)[0]
        assert tree.distance == approx(expected)
        assert set(tree.orders[0, :reached]) == set(np.flatnonzero(np.isfinite(expected)))


def dial(problem, cost, temperature):
    """Flows and earnings, with each origin's routes summed by a matrix inverse."""
    travel, flow, value = problem.travel, 0.0, 0.0
    for origin, distance in enumerate(distances(travel, cost)):
        with np.errstate(invalid="ignore"):
            excess = (distance[travel.tail] + cost - distance[travel.head]) / temperature
        odds = np.where((distance[travel.tail] < distance[travel.head]) & (excess < 6), np.exp(-excess), 0)
        step = csr_array((odds, (travel.tail, travel.head)), shape=(travel.nodes,) * 2).toarray()
        routes = np.linalg.inv(np.eye(travel.nodes) - step)
        own = (travel.origin == origin) & np.isfinite(distance[travel.destination])
        ends, demand = travel.destination[own], travel.demand[own]
        advantage = travel.utility[own] - distance[ends]
        riders = demand * expit(advantage)
        flow += (
            routes[origin, travel.tail]
            * odds
            * (routes[travel.head][:, ends] @ (riders / routes[origin, ends]))
        )
        value += problem.reward[own] @ riders + problem.surplus_value * demand @ np.logaddexp(0, advantage)
    return flow, value - problem.space.unit_cost @ flow


@pytest.mark.parametrize(("stations", "temperature"), [(3, 0.5), (17, 0.01), (50, 0.1), (50, 2.0)])
def test_soft_flows_are_dials_with_closed_links_and_repeated_markets(stations, temperature):
    problem, random = town(stations, seed=2), np.random.default_rng(0)
    some = random.choice(len(problem.reward), len(problem.reward))
    fields = ("origin", "destination", "demand", "utility")
    travel = replace(problem.travel, **{field: getattr(problem.travel, field)[some] for field in fields})
    problem = replace(problem, travel=travel, reward=problem.reward[some])
    cost = np.where(random.random(len(travel.tail)) < 0.2, np.inf, random.random(len(travel.tail)))
    assert soft_loading(problem, cost, temperature)[0] == approx(
        dial(problem, cost, temperature)[0], rel=1e-3
    )


@pytest.mark.parametrize(("surplus_value", "has_ties"), [(0.0, True), (0.7, False)])
def test_the_gradient_at_a_low_temperature_matches_finite_differences(surplus_value, has_ties):
    problem = replace(town(8, seed=3), surplus_value=surplus_value)
    cost = problem.travel.link_cost
    if has_ties:  # so that the part of the gradient that swaps routes is tested
        cost = cost.round(0).clip(1) + np.random.default_rng(0).normal(0, 2e-4, len(cost))
    above, below = (
        [dial(problem, cost + nudge, 4e-4)[1] for nudge in step * np.eye(len(cost))] for step in (1e-9, -1e-9)
    )
    slopes = np.subtract(above, below) / 2e-9
    assert (np.abs(slopes).max() > 1e4) == has_ties
    assert soft_loading(problem, cost, 4e-4)[1] == approx(slopes, abs=1e-3 * np.abs(slopes).max())


@pytest.mark.parametrize("seed", range(3))
def test_no_price_on_a_grid_beats_the_single_link_step(seed):
    problem = town(6, seed)
    travel, links = problem.travel, len(problem.travel.tail)
    annealer = Annealer(problem, Control(), 1, None, 1)
    pricer = LinkPricer(annealer, annealer.time)

    def earnings(price):
        flow, rewards = annealer.load(price)
        shares = expit(
            travel.utility - distances(travel, travel.link_cost + price)[travel.origin, travel.destination]
        )
        assert rewards == approx(problem.reward @ (travel.demand * shares))
        return rewards - problem.space.unit_cost @ flow

    start = np.random.default_rng(seed).random(links)
    for is_link in np.eye(links, dtype=bool)[::3]:
        price = start.copy()
        pricer.improve(price, 0.0, 1, is_link)
        best_on_grid = max(
            earnings(np.where(is_link, each, start)) for each in [*np.linspace(0, 4, 81), np.inf]
        )
        assert earnings(price) >= best_on_grid - 1e-5 * abs(best_on_grid)
