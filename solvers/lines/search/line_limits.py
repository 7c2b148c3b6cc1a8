"""The limits on one line, as tables that a kernel checks quickly. `PlanSpace.breaches` has the last word."""

from typing import NamedTuple

import numpy as np

from solvers.arrays import Flags, Ints
from solvers.compiled import inline_part
from solvers.lines.search.packing import PackedPlan, longest_route, pack
from solvers.lines.search.routes import is_gentle
from solvers.lines.search.tracks import TrackTables, first_parallel
from solvers.lines.space import Change, PlanSpace

DEPARTURES, ENDS, ALL = int(Change.DEPARTURES), int(Change.ENDS), int(Change.ALL)


class LineLimits(NamedTuple):
    """Arrays have one row per slot."""

    today: PackedPlan
    change: Ints  # a `Change`
    one_way: Flags
    link: Ints  # per link: the one that it takes among that and its parallels; -1 where it may take none
    may_end: Flags  # per station
    calls: Ints  # per station: how often it may call there
    min_stations: int
    max_stations: int
    min_departures: float
    max_departures: float


def new_line_limits(space: PlanSpace) -> LineLimits:
    track, back = space.track, space.track.opposite
    today = pack(space, tuple(line._replace(today=slot) for slot, line in enumerate(space.today)))
    slots = len(today.length)
    change = np.array([*space.changes, *[ALL] * space.new_lines], np.int64)
    one_way = np.array([line.one_way for line in space.today] + [False] * space.new_lines, bool)
    pair = first_parallel(track)
    two_way = space.is_open & space.is_open[back] & (back >= 0)
    link = np.where(
        one_way[:, None], _preferred(space, pair, space.is_open), _preferred(space, pair, two_way)
    )
    may_end, calls = np.tile(space.may_end, (slots, 1)), np.ones((slots, track.stations), np.int64)
    for slot, line in enumerate(space.today):
        links, stations = list(line.links), space.stations(line)
        is_loop = stations[0] == stations[-1]
        for way in (links if line.one_way else back[links], links):
            link[slot, pair[way]] = way
        may_end[slot, [stations[0], stations[-1]]] = True
        calls[slot] = np.maximum(np.bincount(stations[is_loop:], minlength=track.stations), 1)
        if is_loop and change[slot] == ENDS:  # it has none
            change[slot] = DEPARTURES
    stations_limits = max(int(space.min_stations), 2), int(min(space.max_stations, longest_route(space)))
    departures_limits = float(max(space.min_departures, 1)), float(np.floor(space.max_departures))
    return LineLimits(
        today, change, one_way, link.take(pair, axis=1), may_end, calls, *stations_limits, *departures_limits
    )


def _preferred(space: PlanSpace, pair: Ints, may_use: Flags) -> Ints:
    """At the first of parallel links: one that must be run, else one that exists, else the quickest."""
    own = np.arange(len(pair))
    back = np.where(space.track.opposite < 0, own, space.track.opposite)
    minutes, fixed_cost, lower = (
        each + each[back] for each in (space.track.minutes, space.fixed_cost, space.lower)
    )
    order = np.lexsort((own + back, minutes, fixed_cost > 0, lower == 0))
    order = order[may_use[order]]
    pairs, first = np.unique(pair[order], return_index=True)
    preferred = np.full(len(pair), -1)
    preferred[pairs] = order[first]
    return preferred


@inline_part
def is_allowed(tracks: TrackTables, limits: LineLimits, lines: PackedPlan, slot: int, tally: Ints) -> bool:
    """`tally` is zero for each station, and is left so."""
    route, count, change = lines.route[slot], lines.length[slot], limits.change[slot]
    was, was_count, one_way = limits.today.route[slot], limits.today.length[slot], limits.one_way[slot]
    if count == 0:
        return change == ALL
    departures = lines.departures[slot]
    is_retimed = departures != limits.today.departures[slot] or was_count == 0
    if is_retimed and (
        change < DEPARTURES or not limits.min_departures <= departures <= limits.max_departures
    ):
        return False
    keeps_all = was_count > 0 and holds(route, count, was, was_count, one_way)
    is_rerouted = not (keeps_all and count == was_count)
    if is_rerouted and change < (ENDS if keeps_all else ALL):
        return False
    if is_rerouted and not _is_route(tracks, limits, route, count, slot, tally):
        return False
    for other in range(len(lines.length)):
        is_alike = other != slot and lines.length[other] == count and limits.one_way[other] == one_way
        if is_alike and holds(route, count, lines.route[other], count, one_way):
            others_was = limits.today.route[other]
            is_shared_today = keeps_all and was_count == limits.today.length[other] == count
            if not (is_shared_today and holds(route, count, others_was, count, one_way)):
                return False
    return True


@inline_part
def holds(route: Ints, count: int, part: Ints, length: int, one_way: bool) -> bool:
    """Whether a route runs through all of `part` in a row."""
    for first in range(count - length + 1):
        same = 0
        while same < length and route[first + same] == part[same]:
            same += 1
        back = 0
        while not one_way and back < length and route[first + back] == part[length - 1 - back]:
            back += 1
        if length in (same, back):
            return True
    return False


@inline_part
def _is_route(
    tracks: TrackTables, limits: LineLimits, route: Ints, count: int, slot: int, tally: Ints
) -> bool:
    first, last, was_count = route[0], route[count - 1], limits.today.length[slot]
    was_loop = was_count > 0 and limits.today.route[slot, 0] == limits.today.route[slot, was_count - 1]
    calls = count - 1 if was_loop and first == last else count
    if not limits.min_stations <= calls <= limits.max_stations:
        return False
    if calls == count and not (limits.may_end[slot, first] and limits.may_end[slot, last]):
        return False
    for place in range(count - 1):
        link = tracks.link[route[place], route[place + 1]]
        if link < 0 or limits.link[slot, link] < 0:
            return False
    if len(tracks.may_turn):
        for place in range(1, count - 1 if calls == count else count):
            if not is_gentle(tracks, route[place - 1], route[place], route[place % (count - 1) + 1]):
                return False
    repeats = False
    for place in range(calls):
        tally[route[place]] += 1
        repeats |= tally[route[place]] > limits.calls[slot, route[place]]
    for place in range(calls):
        tally[route[place]] = 0
    return not repeats
