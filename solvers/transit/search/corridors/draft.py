"""The design that a move changes, and the steps that moves are made of: open a path, close a chain."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from solvers.arrays import Flags, Floats, Indices
from solvers.compiled import int64, kernel, kernel_part
from solvers.draws import Stream, below, few, uniform
from solvers.transit.routing.trees import Heap, pop, push
from solvers.transit.search.corridors.layout import Layout, across
from solvers.transit.search.corridors.service import Service

NONE = -1
_DRAWS = 30  # of a random link, before the rest are looked at in turn


class Draft(NamedTuple):
    """The design that a move changes in place, and its working space."""

    is_open: Flags
    was_open: Flags  # before the move, which never reopens what it has closed
    service: Service
    donor: Service  # of another good design, from which a move may copy a part
    effort: Floats  # per link: what it costs to run a typical flow over it
    lump: Floats  # per link: what it costs to open
    district: Indices  # the links at which moves start; 0 of them is not allowed
    stream: Stream
    distance: Floats  # per station, like the next two
    parent: NDArray[np.int64]
    stations: Indices
    heap: Heap


def new_draft(layout: Layout, stream: Stream) -> Draft:
    links, stations = len(layout.tail), len(layout.station_cost)
    services = map(Service._make, np.zeros((2, len(Service._fields), links)))
    per_link = *np.zeros((2, links), bool), *services, *np.zeros((2, links))
    per_station = np.zeros(stations), np.zeros(stations, np.int64), np.zeros(stations, np.uint32)
    heap = Heap(np.zeros(2 * links + 2), np.zeros(2 * links + 2, np.uint32))
    return Draft._make([*per_link, layout.twin, stream, *per_station, heap])


@kernel_part
def any_link(layout: Layout, draft: Draft, is_open: bool) -> int:
    """A link of the district that is open, or one that is closed."""
    count, place = len(draft.district), 0
    for attempt in range(count + _DRAWS):
        place = below(draft.stream, count) if attempt < _DRAWS else place + 1 - count * (place + 1 == count)
        if draft.is_open[draft.district[place]] == is_open:
            return int64(draft.district[place])
    return NONE


@kernel_part
def set_open(layout: Layout, draft: Draft, link: int, is_open: bool) -> None:
    for side in (link, int64(layout.opposite[link])):
        if layout.is_optional[side]:
            draft.is_open[side] = draft.is_open[layout.twin[side]] = is_open


@kernel_part
def has_links(layout: Layout, draft: Draft, station: int) -> bool:
    is_served = False
    for link in layout.at_link[layout.at_start[station] : layout.at_start[station + 1]]:
        is_served |= draft.is_open[link]
    return is_served


@kernel
def close_chain(layout: Layout, draft: Draft, link: int) -> tuple[int, int]:
    """Close a link, and some way on in each direction while there is no junction. Returns the two ends."""
    set_open(layout, draft, link, False)
    one = _close_onward(layout, draft, int64(layout.start[link]))
    return one, _close_onward(layout, draft, int64(layout.end[link]))


@kernel_part
def _close_onward(layout: Layout, draft: Draft, station: int) -> int:
    for _ in range(few(draft.stream) if below(draft.stream, 4) else len(draft.is_open)):
        onward = NONE
        for link in layout.at_link[layout.at_start[station] : layout.at_start[station + 1]]:
            if draft.is_open[link]:
                if not layout.is_optional[link] or (onward != NONE and layout.opposite[link] != onward):
                    return station
                onward = int64(link)
        if onward == NONE:
            break
        set_open(layout, draft, onward, False)
        station = across(layout, onward, station)
    return station


@kernel
def drop_severed(layout: Layout, draft: Draft) -> None:
    """Most times, close all but the largest part of the network, unless a part has committed links."""
    if not below(draft.stream, 5):
        return
    part, queue = draft.parent, draft.stations
    for station in range(len(part)):
        part[station] = NONE
    largest = most = parts = 0
    for first in range(len(draft.is_open)):
        root = int64(layout.start[first])
        if not draft.is_open[first] or part[root] != NONE:
            continue
        part[root], queue[0], size, done, is_committed = root, root, 1, 0, False
        while done < size:
            station, done = int64(queue[done]), done + 1
            for each in layout.at_link[layout.at_start[station] : layout.at_start[station + 1]]:
                other = across(layout, each, station)
                is_committed |= not layout.is_optional[each]
                if draft.is_open[each] & (part[other] == NONE):
                    part[other], queue[size], size = root, other, size + 1
        draft.distance[root], parts = is_committed, parts + 1
        if size > most:
            largest, most = root, size
    for each in range(len(draft.is_open) if parts > 1 else 0):
        if draft.is_open[each]:
            root = part[layout.start[each]]
            draft.is_open[each] = root == largest or draft.distance[root] > 0


@kernel
def connect(layout: Layout, draft: Draft, source: int, target: int) -> None:
    """Open the cheapest path by noisy costs: to the target, or else over new links to any served station."""
    distance, parent, stream = draft.distance, draft.parent, draft.stream
    for station in range(len(distance)):
        distance[station] = np.inf
    distance[source], reuse = 0.0, uniform(stream) ** 2
    size, end, cheapest = push(draft.heap, int64(0), np.float64(0), source), source, np.inf
    while size > 0 and source != target:
        key, item = pop(draft.heap, size)
        station, size = int64(item), size - 1
        if key >= cheapest:
            break
        if key > distance[station]:
            continue
        for link in layout.way_link[layout.way_start[station] : layout.way_start[station + 1]]:
            is_open, other = draft.is_open[link], across(layout, link, station)
            cost = reuse * draft.effort[link] if is_open else draft.effort[link] + draft.lump[link]
            reach = key + cost * (0.2 + uniform(stream))
            is_barred = (target == NONE) if is_open else draft.was_open[link]
            if is_barred | (reach >= min(distance[other], cheapest)):
                continue
            distance[other], parent[other] = reach, link
            if other == target or (target == NONE and has_links(layout, draft, other)):
                end, cheapest = other, reach
            else:
                size = push(draft.heap, size, reach, other)
    while end != source:
        set_open(layout, draft, parent[end], True)
        end = across(layout, parent[end], end)
