"""A design's open links, in an order in which few sweeps find all routes.

Most links of a design lie on branches, where there is no choice of route. Every route runs in along
branches, through the core of loops that is left, and out along branches. So only the core is swept again.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from solvers.arrays import Flags, Indices
from solvers.compiled import int64, kernel_part
from solvers.transit.search.corridors.layout import Layout, across

_UNSERVED, _UNRANKED = -2, -1


class Order(NamedTuple):
    links: Indices  # inward on branches, farthest first; those of the core; outward on branches
    stations: Indices  # those at an open link
    counts: NDArray[np.int64]  # of the links before the core, up to its end and in all; of the stations
    # Working space.
    is_left: Flags  # per link: open, and not yet placed
    later: Indices  # links that will be placed after others that are yet to be found
    rank: NDArray[np.int64]  # per station, like the rest
    queue: Indices
    degree: NDArray[np.int64]  # [station, 2]: of the links left that leave it, and that reach it
    link_sum: NDArray[np.int64]  # of their positions, which names the link where one is left


def new_order(layout: Layout) -> Order:
    links, stations = len(layout.tail), len(layout.station_cost)
    (placed, later), (served, queue) = np.zeros((2, links), np.uint32), np.zeros((2, stations), np.uint32)
    sums = np.zeros((2, stations, 2), np.int64)
    return Order(
        placed,
        served,
        np.zeros(4, np.int64),
        np.zeros(links, bool),
        later,
        np.full(stations, _UNSERVED),
        queue,
        *sums,
    )


@kernel_part
def order_links(layout: Layout, order: Order, is_open: Flags) -> None:
    for station in order.stations[: order.counts[3]]:
        order.rank[station] = _UNSERVED
        order.degree[station, 0] = order.degree[station, 1] = 0
        order.link_sum[station, 0] = order.link_sum[station, 1] = 0
    count = stations = 0
    for link in range(np.uint32(len(is_open))):
        order.is_left[link], order.later[count] = is_open[link], link
        count += is_open[link]
    for link in order.later[:count]:
        _tally(layout, order, link, 1)
        for station in (layout.start[link], layout.end[link]):
            if order.rank[station] == _UNSERVED:
                order.rank[station], order.stations[stations] = _UNRANKED, station
                stations += 1
    order.counts[2], order.counts[3] = count, stations
    _place_branches(layout, order)
    _place_core(layout, order)


@kernel_part
def _tally(layout: Layout, order: Order, link: int, change: int) -> None:
    order.degree[layout.start[link], 0] += change
    order.degree[layout.end[link], 1] += change
    order.link_sum[layout.start[link], 0] += change * int64(link)
    order.link_sum[layout.end[link], 1] += change * int64(link)


@kernel_part
def _place_branches(layout: Layout, order: Order) -> None:
    """Take off each station that has one neighbour, and then that neighbour if it has one left."""
    first, last = 0, order.counts[2]
    for start in order.stations[: order.counts[3]]:
        station = int64(start)
        while True:
            leaving, reaching = order.degree[station, 0], order.degree[station, 1]
            inward, outward = order.link_sum[station, 0], order.link_sum[station, 1]
            if max(leaving, reaching) != 1 or (
                leaving == reaching and layout.end[inward] != layout.start[outward]
            ):
                break
            if leaving:
                order.links[first], order.is_left[inward], first = inward, False, first + 1
                _tally(layout, order, inward, -1)
            if reaching:
                order.links[last - 1], order.is_left[outward], last = outward, False, last - 1
                _tally(layout, order, outward, -1)
            station = across(layout, inward if leaving else outward, station)
    order.counts[0], order.counts[1] = first, last


@kernel_part
def _place_core(layout: Layout, order: Order) -> None:
    """Breadth first from a root in each part: the links towards it, farthest first, then those away."""
    rank, queue, first = order.rank, order.queue, order.counts[0]
    ranked = done = inward = outward = 0
    for root in order.stations[: order.counts[3]]:
        if rank[root] >= 0 or not (order.degree[root, 0] or order.degree[root, 1]):
            continue
        rank[root], queue[ranked], ranked = ranked, root, ranked + 1
        while done < ranked:
            station, done = int64(queue[done]), done + 1
            for link in layout.at_link[layout.at_start[station] : layout.at_start[station + 1]]:
                if not order.is_left[link]:
                    continue
                order.is_left[link], other = False, across(layout, link, station)
                if rank[other] < 0:
                    rank[other], queue[ranked], ranked = ranked, other, ranked + 1
                if layout.start[link] == station:
                    order.later[len(order.later) - 1 - outward], outward = link, outward + 1
                else:
                    order.later[inward], inward = link, inward + 1
    for place in range(inward):
        order.links[first + place] = order.later[inward - 1 - place]
    for place in range(outward):
        order.links[first + inward + place] = order.later[len(order.later) - 1 - place]
