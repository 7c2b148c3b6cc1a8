"""Seeded random design problems."""

import numpy as np

from solvers.transit.problem import DesignProblem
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
