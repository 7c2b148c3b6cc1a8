"""The flows on a set of open links at given prices, for LANES origins at a time and in single precision.

A design has few links more than a tree, so a few sweeps over them find all shortest routes, with no heap and
no branch. That is far quicker than a Dial loading, which is what lets a search try a hundred thousand sets.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from solvers.arrays import Flags, Floats, Indices
from solvers.compiled import inline_part, kernel, kernel_part
from solvers.lanes import LANES, Lanes, Rows, fill, lesser, new_rows, read, total, where, write
from solvers.transit.routing.value import market_value
from solvers.transit.search.corridors.layout import Layout
from solvers.transit.search.corridors.market_rows import GRID, SURE, MarketRows, gather_origins
from solvers.transit.search.corridors.ordering import Order, new_order, order_links

_LEAST_COST = 1e-4  # utility: single precision must tell a link's head from its tail


class Sweep(NamedTuple):
    """Working space, and the flows of the last call."""

    flow: Floats  # per link
    order: Order
    tail: Indices  # per open link, in that order, like the next five
    head: Indices
    cost: NDArray[np.float32]
    riders: Rows
    moved: Rows  # the riders of one block
    part: Rows  # of the riders who reach the link's head
    distance: Rows  # per node, like the next three
    value: Rows
    share: Rows
    parts: Rows  # their sum, before it is made 1
    is_served: Flags  # per node: whether an open link is at it. The rows of other nodes are out of date
    nodes: Indices  # those that are
    counts: NDArray[np.int64]  # of those nodes, and of the blocks of origins that hold any


def new_sweep(layout: Layout, markets: MarketRows) -> Sweep:
    nodes, links = len(markets.place), len(layout.tail)
    ends = np.zeros((2, links), np.uint32)
    rows = [new_rows((count,), np.float32) for count in [links] * 3 + [nodes] * 4]
    served = np.zeros(nodes, bool), np.zeros(nodes, np.uint32), np.zeros(2, np.int64)
    return Sweep._make(
        [np.zeros(links), new_order(layout), *ends, np.zeros(links, np.float32), *rows, *served]
    )


@kernel
def open_links(layout: Layout, markets: MarketRows, sweep: Sweep, is_open: Flags) -> None:
    """Choose the links of the next loadings."""
    order, nodes = sweep.order, 0
    for link in order.links[: order.counts[2]]:
        sweep.flow[link] = 0.0
    for node in sweep.nodes[: sweep.counts[0]]:
        sweep.is_served[node] = False
    order_links(layout, order, is_open)
    for place, link in enumerate(order.links[: order.counts[2]]):
        sweep.tail[place], sweep.head[place] = layout.tail[link], layout.head[link]
        for node in (layout.tail[link], layout.head[link]):
            if not sweep.is_served[node]:
                sweep.is_served[node], sweep.nodes[nodes], nodes = True, node, nodes + 1
    sweep.counts[0], sweep.counts[1] = nodes, gather_origins(markets, sweep.nodes[:nodes], sweep.is_served)


@kernel
def load_open(
    layout: Layout, markets: MarketRows, sweep: Sweep, price: Floats, tie: float
) -> tuple[float, int]:
    """Overwrite the sweep's flows. Returns the markets' value, and the work done in rows read.

    Routes within `tie` of the best share its riders, so that prices can fill two routes to the brim.
    """
    counts, value, work = sweep.order.counts, 0.0, 0
    first, last, count = np.uint32(counts[0]), np.uint32(counts[1]), np.uint32(counts[2])
    for place, link in enumerate(sweep.order.links[:count]):
        sweep.cost[place] = max(layout.time[link] + price[link], _LEAST_COST)
        write(sweep.riders, place, 0.0)
    for block in range(sweep.counts[1]):
        for node in sweep.nodes[: sweep.counts[0]]:
            write(sweep.distance, node, np.inf)
        for lane in range(LANES):
            sweep.distance[markets.origin[block * LANES + lane], lane] = 0.0
        _shorten(sweep, np.uint32(0), first)
        sweeps = 0
        while _shorten(sweep, first, last):
            sweeps += 1
        _shorten(sweep, last, count)
        value += _choose_modes(markets, block, sweep)
        _pass_back_branches(sweep, last, count)
        _pass_back_core(sweep, first, last, sweeps + _split_routes(sweep, first, last, tie))
        _pass_back_branches(sweep, np.uint32(0), first)
        work += (2 * sweeps + 4) * (counts[1] - counts[0]) + 2 * counts[2] + 3 * sweep.counts[0]
    for place, link in enumerate(sweep.order.links[:count]):
        sweep.flow[link] = max(total(read(sweep.riders, place)), 0.0)
    return value, work


@inline_part
def _shorten(sweep: Sweep, first: np.uint32, last: np.uint32) -> bool:
    """One sweep over these links. Returns whether it shortened a route."""
    distance, shorter = sweep.distance, 0
    for place in range(first, last):
        reach, known = (
            read(distance, sweep.tail[place]) + sweep.cost[place],
            read(distance, sweep.head[place]),
        )
        shorter |= reach < known
        write(distance, sweep.head[place], lesser(reach, known))
    return shorter != 0


@inline_part
def _choose_modes(markets: MarketRows, block: int, sweep: Sweep) -> float:
    """Returns the block's value, and leaves each market's riders in `share`."""
    demand, utility, reward = markets.demand[block], markets.utility[block], markets.reward[block]
    distance, share, value = sweep.distance, sweep.share, sweep.value
    nodes = sweep.nodes[: sweep.counts[0]]
    for node in nodes:
        write(share, node, _expit(read(distance, node) - read(utility, node)))
    for node in nodes:
        for lane in range(LANES):
            value[node, lane] = market_value(reward[node, lane], share[node, lane])[0]
    surplus = markets.surplus
    for node in nodes[: len(nodes) if len(surplus) else 0]:
        for lane in range(LANES):
            if share[node, lane] > 0:
                place = (utility[node, lane] - distance[node, lane] + SURE) * GRID
                left = min(max(int(place), 0), len(surplus) - 2)
                value[node, lane] += surplus[left] + (place - left) * (surplus[left + 1] - surplus[left])
    worth = fill(value, 0.0)
    for node in nodes:
        write(value, node, read(demand, node) * read(value, node))
        worth = worth + read(value, node)
        write(share, node, read(demand, node) * read(share, node))
    return total(worth)


@kernel_part
def _expit(disadvantage: Lanes) -> Lanes:
    """Lanes have no exponential, so this squares its series at a thirty-second of the argument five times."""
    small = lesser(where(disadvantage < -SURE, -SURE, disadvantage), SURE) * (1 / 32)
    odds = 1 + small * (1 + small * (1 / 2 + small * (1 / 6 + small * (1 / 24))))
    for _ in range(5):
        odds = odds * odds
    return where(disadvantage < SURE, 1 / (1 + odds), 0.0)


@inline_part
def _split_routes(sweep: Sweep, first: np.uint32, last: np.uint32, tie: float) -> bool:
    """Overwrite each link's part of the riders at its head. Returns whether any routes nearly tie."""
    distance, is_split = sweep.distance, 0
    for place in range(first, last):
        write(sweep.parts, sweep.head[place], 1e-30)
    for place in range(first, last):
        head, cost = sweep.head[place], sweep.cost[place]
        detour = read(distance, sweep.tail[place]) + cost - read(distance, head)
        within = min(np.float32(tie), cost / np.float32(2))  # so that no route runs in a circle
        is_near = detour < within
        is_split |= is_near & (detour > 0.0)
        write(sweep.part, place, where(is_near, within - detour, 0.0) * (np.float32(1) / within))
        write(sweep.parts, head, read(sweep.parts, head) + read(sweep.part, place))
    for place in range(first, last):
        write(sweep.part, place, read(sweep.part, place) / read(sweep.parts, sweep.head[place]))
        write(sweep.moved, place, 0.0)
    return is_split != 0


@inline_part
def _pass_back_core(sweep: Sweep, first: np.uint32, last: np.uint32, sweeps: int) -> None:
    """Retrace the sweeps, moving riders from their destinations back along their routes."""
    through = sweep.share
    for _ in range(sweeps):
        for back in range(first, last):
            place = np.uint32(first + last - back - np.uint32(1))
            tail, moved = sweep.tail[place], read(through, sweep.head[place]) * read(sweep.part, place)
            write(through, tail, read(through, tail) + (moved - read(sweep.moved, place)))
            write(sweep.moved, place, moved)
    for each in range(first, last):
        write(sweep.riders, each, read(sweep.riders, each) + read(sweep.moved, each))


@inline_part
def _pass_back_branches(sweep: Sweep, first: np.uint32, last: np.uint32) -> None:
    """Likewise, where a link takes all the riders at its head or none."""
    through, distance = sweep.share, sweep.distance
    for back in range(first, last):
        place = np.uint32(first + last - back - np.uint32(1))
        tail, head = sweep.tail[place], sweep.head[place]
        moved = where(
            read(distance, tail) + sweep.cost[place] <= read(distance, head), read(through, head), 0.0
        )
        write(through, tail, read(through, tail) + moved)
        write(sweep.riders, place, read(sweep.riders, place) + moved)
