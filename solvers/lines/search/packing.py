"""A plan as kernels hold it: one slot for each of today's lines, then one for each line that may be added."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from solvers.arrays import Floats, Ints
from solvers.compiled import inline_part
from solvers.lines.plan import NEW, Line, Plan
from solvers.lines.space import PlanSpace

Table = NDArray[np.int32]  # station by station, so half the usual size


class PackedPlan(NamedTuple):
    route: Ints  # (slots, width): the stations in order; a loop's first is also its last
    length: Ints  # in stations; 0 where no line runs
    departures: Floats

    def copy(self) -> "PackedPlan":
        return PackedPlan(self.route.copy(), self.length.copy(), self.departures.copy())

    def equals(self, other: "PackedPlan") -> bool:
        is_used = np.arange(self.route.shape[1]) < self.length[:, None]
        return (
            np.array_equal(self.length, other.length)
            and np.array_equal(self.departures, other.departures)
            and np.array_equal(self.route[is_used], other.route[is_used])
        )


def longest_route(space: PlanSpace) -> int:
    """The most stations in a slot. Today's lines may be longer than new ones, and may repeat stations."""
    routes = [space.stations(line) for line in space.today]
    repeats = max((len(route) - len(set(route)) for route in routes), default=0)
    return max([int(min(space.max_stations, space.track.is_stop.sum())) + repeats, *map(len, routes), 2])


def pack(space: PlanSpace, plan: Plan) -> PackedPlan:
    """The rows are twice as wide as a route, since a move may join two before it trims them."""
    slots = len(space.today) + space.new_lines
    lines = PackedPlan(
        np.zeros((slots, 2 * longest_route(space)), np.int64), np.zeros(slots, np.int64), np.zeros(slots)
    )
    free = iter(range(len(space.today), slots))
    for line in plan:
        slot, stations = next(free) if line.today == NEW else line.today, space.stations(line)
        lines.route[slot, : len(stations)] = stations
        lines.length[slot], lines.departures[slot] = len(stations), line.departures
    return lines


def unpack(space: PlanSpace, lines: PackedPlan, link: Table, taken: Ints) -> Plan:
    """`link` joins one station to another, and each slot has `taken` in its place."""
    plan = []
    for slot in np.flatnonzero(lines.length).tolist():
        route, departures = lines.route[slot, : lines.length[slot]], float(lines.departures[slot])
        ways = [tuple(taken[slot, link[way[:-1], way[1:]]].tolist()) for way in (route, route[::-1])]
        if slot >= len(space.today):
            plan.append(Line(ways[int(route[0] > route[-1])], departures, space.places))
            continue
        was = space.today[slot]
        options = [was._replace(links=way, departures=departures, today=slot) for way in ways]
        plan.append(options[0] if was.one_way else min(options, key=space.change))
    return tuple(plan)


@inline_part
def copy_slot(source: PackedPlan, target: PackedPlan, slot: int) -> None:
    for place in range(source.length[slot]):
        target.route[slot, place] = source.route[slot, place]
    target.length[slot], target.departures[slot] = source.length[slot], source.departures[slot]


@inline_part
def copy_plan(source: PackedPlan, target: PackedPlan) -> None:
    for slot in range(len(source.length)):
        copy_slot(source, target, slot)
