"""A design space as the kernels of this folder read it."""

from typing import NamedTuple

import numpy as np

from solvers.arrays import Flags, Floats, Indices, Ints
from solvers.compiled import int64, kernel_part
from solvers.transit.problem import DesignProblem
from solvers.transit.space import Capital, DesignSpace


class Layout(NamedTuple):
    """Arrays are per link unless noted. The links at station s are at_link[at_start[s]:at_start[s + 1]]."""

    tail: Indices  # nodes, as passengers know them
    head: Indices
    start: Indices  # stations, as the operator knows them
    end: Indices
    twin: Indices
    opposite: Indices  # the twin, or else any link the other way, or else the link itself
    at_start: Indices
    at_link: Indices  # those that may have capacity, in either direction
    way_start: Indices  # likewise, but with one link of each two opposites
    way_link: Indices
    is_optional: Flags  # neither committed nor forbidden
    time: Floats
    unit_cost: Floats
    lower: Floats
    upper: Floats
    least: Floats  # the capacity of an open link, at least
    fixed_cost: Floats
    station_cost: Floats  # per station
    capital: Floats
    station_capital: Floats  # per station
    step: float
    spare: float  # the budget, less the cost of `lower`
    spare_capital: float
    cost_weight: float
    reward: float  # the mean per rider


def layout_of(problem: DesignProblem) -> Layout:
    """Costs are those beyond the least design."""
    travel, space = problem.travel, problem.space
    stations, links = len(space.station_cost), np.arange(len(space.twin))
    usable = np.flatnonzero(space.upper > 0)
    between = {
        (start, end): link for link, (start, end) in zip(usable, space.ends[usable].tolist(), strict=True)
    }
    opposite = np.array(
        [between.get((end, start), link) for link, (start, end) in enumerate(space.ends.tolist())]
    )
    is_new, is_new_station = space.lower == 0, ~space.open_stations(space.lower)
    capital = space.capital or Capital(np.zeros(len(links)), np.zeros(stations), np.inf)
    opposite = np.where(space.twin != links, space.twin, opposite)
    positions = (
        travel.tail,
        travel.head,
        *space.ends.T,
        space.twin,
        opposite,
        *_by_station(space, usable),
        *_by_station(space, usable[opposite[usable] >= usable]),
    )
    columns = (
        *(each.astype(np.uint32) for each in positions),
        is_new & (space.upper > 0),
        np.array(travel.link_cost, float),
        np.array(space.unit_cost, float),
        np.array(space.lower, float),
        np.array(space.upper, float),
        space.least_open,
        space.fixed_cost * is_new,
        space.station_cost * is_new_station,
        capital.links * is_new,
        capital.stations * is_new_station,
        float(space.step),
        float(space.budget - space.cost(space.lower)),
        float(space.spare_capital(space.lower)),
        float(problem.cost_weight),
        problem.mean_reward,
    )
    return Layout._make(columns)


def _by_station(space: DesignSpace, links: Ints) -> tuple[Ints, Ints]:
    ends = space.ends[links].ravel()
    start = np.append(0, np.bincount(ends, minlength=len(space.station_cost)).cumsum())
    return start, links.repeat(2)[np.argsort(ends, kind="stable")]


@kernel_part
def across(layout: Layout, link: int, station: int) -> int:
    """The link's other station."""
    return int64(layout.start[link]) + int64(layout.end[link]) - station
