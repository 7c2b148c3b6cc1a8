"""Seeded random design problems."""

from dataclasses import replace

import numpy as np

from solvers.transit.problem import DesignProblem
from solvers.transit.routing.loading import new_loading
from solvers.transit.routing.near_links import new_bushes
from solvers.transit.routing.soft_loading import load_softly, new_soft_scratch
from solvers.transit.space import DesignSpace
from solvers.transit.travel import Travel


def free_space(tail, head, stations, unit_cost):
    zeros = np.zeros(len(tail))
    ends = np.column_stack([tail, head])
    return DesignSpace(
        unit_cost, zeros, zeros, zeros + np.inf, np.arange(len(tail)), zeros, ends, np.zeros(stations)
    )


def all_pairs(stations):
    return tuple(ends.copy() for ends in np.nonzero(1 - np.eye(stations)))


def town(stations, seed):
    """A ring with chords, each in both directions: link a and link a + links / 2 are opposites."""
    random = np.random.default_rng(seed)
    one, other = np.triu_indices(stations, 1)
    is_ring = np.isin(other - one, (1, stations - 1))
    kept = is_ring | (random.random(len(one)) < 2 / stations)
    tail, head = np.r_[one[kept], other[kept]], np.r_[other[kept], one[kept]]
    time, cost = np.tile(random.uniform([0.3, 0.2], [1.5, 1.5], (kept.sum(), 2)).T, 2)
    origin, destination = all_pairs(stations)
    demand, utility, fare = random.uniform([10, 0.5, 0.5], [100, 3.5, 4], (len(origin), 3)).T.copy()
    travel = Travel(stations, tail, head, time, origin, destination, demand, utility)
    return DesignProblem(travel, free_space(tail, head, stations, cost), fare)


def opposites(problem):
    links = len(problem.travel.tail)
    return np.roll(np.arange(links), links // 2)


def with_limits(problem, **limits):
    return replace(problem, space=replace(problem.space, **limits))


def soft_loading(problem, cost, temperature):
    """The flows and the gradient, which a second loading on the same near links must repeat."""
    graph, answers = problem.travel.graph, []
    loading = new_loading(graph, problem.travel.utility, problem.reward, 1, problem.surplus_value)
    loading.cost[:], loading.weight[:] = cost, problem.space.unit_cost
    scratch = new_soft_scratch(graph, new_bushes(graph, problem.groups))
    for is_anew in (True, False):
        load_softly(graph, problem.groups, loading, scratch, temperature, is_anew, 0, 1)
        answers.append(np.r_[loading.flow, loading.gradient])
    np.testing.assert_array_equal(*answers)
    return answers[0]


def small_study(seed, step):
    """Three stations or four, with a mix of two-way track, an existing line, fixed costs and a budget."""
    random = np.random.default_rng(seed)
    is_two_way = seed % 3 > 0
    problem = town(4 if is_two_way and step else 3, seed)
    travel, links = problem.travel, len(problem.travel.tail)
    existing = np.tile(np.eye(links // 2)[0], 2) * 30 * (seed % 2)
    station_cost = random.uniform(0, 40, travel.nodes)
    station_cost[travel.tail[existing > 0]] = 0
    problem = with_limits(
        problem,
        existing=existing,
        lower=existing,
        upper=existing + (3 * step or np.inf),
        twin=opposites(problem) if is_two_way else problem.space.twin,
        fixed_cost=np.tile(random.uniform(0, 40, links // 2), 2) * (existing == 0),
        station_cost=station_cost,
        step=step,
        budget=[np.inf, 150.0, 250.0, np.inf][seed % 4],
    )
    most_riders = replace(problem, reward=np.ones(len(problem.reward)), cost_weight=0.0)
    return most_riders if seed % 4 == 2 else problem
