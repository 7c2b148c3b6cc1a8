"""Dial loading: riders spread over nearly equal routes, which gives a gradient.

The best route becomes a soft minimum over the links that lead away from the origin. This only steers a
solver, so it runs on a group of origins at once and in single precision. Designs are built by loading.py.
"""

from typing import NamedTuple

import numpy as np

from solvers.compiled import inline_part, kernel, kernel_part
from solvers.lanes import Lanes, Rows, fill, lesser, new_rows, read, total, where, write
from solvers.transit.routing.graph import Graph
from solvers.transit.routing.groups import Groups
from solvers.transit.routing.loading import Loading
from solvers.transit.routing.near_links import (
    Bushes,
    NearLinks,
    extend,
    find_near_links,
    follow_bush,
    forget,
    new_near_links,
    set_cost,
    store_bush,
)
from solvers.transit.routing.value import market_slope

_WINDOW = 6.0  # temperatures: a link that much worse than the best would get a four-hundredth of the flow
_MOST_ROUTES = 1e25  # to a node: a large grid has more than single precision can count
_FADED = 30.0  # utility: advantages count up to this, so that no product with a share underflows


class SoftScratch(NamedTuple):
    """One thread's working space."""

    near: NearLinks
    routes: Rows  # per node: the routes to it, each counted by exp(-excess cost / temperature)
    outlay: Rows  # per node: their sums of weights, added up likewise
    riders: Rows  # per node: who ends there or passes through
    slope: Rows  # per node: the derivative of earnings in its soft distance
    routes_over: Rows  # per link: the routes to its head that end with it
    flow: Rows  # per link
    gradient: Rows
    bushes: Bushes  # threads share them


def new_soft_scratch(graph: Graph, bushes: Bushes) -> SoftScratch:
    by_node = new_rows((4, len(graph.in_start) - 1), np.float32)
    return SoftScratch._make(
        [new_near_links(graph), *by_node, *new_rows((3, len(graph.tail)), np.float32), bushes]
    )


@kernel
def load_softly(
    graph: Graph,
    groups: Groups,
    loading: Loading,
    scratch: SoftScratch,
    temperature: float,
    is_anew: bool,
    first: int,
    last: int,
) -> None:
    """Overwrite the flow and gradient of the blocks first:last. The temperature is above zero.

    Unless `is_anew`, costs and temperature are those of the last call, and only the weights have changed.
    """
    count, blocks = len(groups.row_start) - 1, len(loading.rewards)
    for link in range(len(loading.cost)):
        set_cost(scratch.near, link, loading.cost[link])
    for block in range(first, last):
        for group in range(block * count // blocks, (block + 1) * count // blocks):
            if is_anew or not scratch.bushes.entries[group]:
                ranked, entries = find_near_links(graph, groups, group, scratch.near, _WINDOW * temperature)
                store_bush(scratch.bushes, group, scratch.near, entries)
            else:
                ranked, entries = follow_bush(graph, groups, group, scratch.near, scratch.bushes)
            _count_routes(graph, loading, scratch, ranked, entries, 1 / temperature)
            _choose_modes(groups, group, scratch, loading.surplus_value)
            _pass_back(graph, loading, scratch, entries, 1 / temperature)
            forget(scratch.near, ranked)
        for link in range(len(loading.cost)):
            loading.flow[block, link] = total(read(scratch.flow, link))
            loading.gradient[block, link] = total(read(scratch.gradient, link))
            write(scratch.flow, link, 0.0)
            write(scratch.gradient, link, 0.0)


@inline_part
def _exp_of_minus(x: Lanes) -> Lanes:
    """For x from 0 to _FADED, to within 1e-5: a cubic in x / 32, squared five times."""
    power = 1 + x * (-1 / 32 + x * (1 / 2 / 32**2 - x * (1 / 6 / 32**3)))
    for _ in range(5):
        power = power * power
    return power


@kernel_part
def _count_routes(
    graph: Graph, loading: Loading, scratch: SoftScratch, ranked: int, entries: int, coldness: float
) -> None:
    near, routes, outlay = scratch.near, scratch.routes, scratch.outlay
    for node in near.order[:ranked]:
        write(routes, node, where(read(near.distance, node) == 0, 1.0, fill(routes, 0.0)))
        write(outlay, node, 0.0)
        write(scratch.riders, node, 0.0)
        write(scratch.slope, node, 0.0)
    for entry in range(entries):
        link, lanes = near.links[entry], near.lanes[entry]
        tail, head = graph.tail[link], graph.head[link]
        excess = extend(read(near.distance, tail), near.cost[link]) - read(near.distance, head)
        before = read(routes, tail)
        more = where(
            lanes, lesser(before, _MOST_ROUTES) * _exp_of_minus(lesser(excess * coldness, _FADED)), 0.0
        )
        its_outlay = where(lanes, read(outlay, tail) / before + loading.weight[link], 0.0)
        write(routes, head, read(routes, head) + more)
        write(outlay, head, read(outlay, head) + more * its_outlay)
        write(scratch.routes_over, link, where(lanes, more, read(scratch.routes_over, link)))


@kernel_part
def _choose_modes(groups: Groups, group: int, scratch: SoftScratch, surplus_value: float) -> None:
    for row in range(groups.row_start[group], groups.row_start[group + 1]):
        node, demand = groups.destination[row], read(groups.demand, row)
        distance = read(scratch.near.distance, node)
        counts, advantage = (distance < np.inf) & (demand > 0), read(groups.utility, row) - distance
        odds = _exp_of_minus(lesser(where(advantage > 0, advantage, 0 - advantage), _FADED))
        share = where(advantage > 0, 1.0, odds) / (1 + odds)
        left = where(advantage > 0, odds, 1.0) / (1 + odds)
        margin = read(groups.reward, row) - read(scratch.outlay, node) / read(scratch.routes, node)
        slope = demand * market_slope(margin, share, left, surplus_value)
        write(scratch.riders, node, read(scratch.riders, node) + where(counts, demand * share, 0.0))
        write(scratch.slope, node, read(scratch.slope, node) + where(counts, slope, 0.0))


@kernel_part
def _pass_back(graph: Graph, loading: Loading, scratch: SoftScratch, entries: int, coldness: float) -> None:
    """From the leaves to the origins, pass riders and derivatives on to the links and their tails."""
    near, routes, outlay, riders, slope = scratch[:5]
    for back in range(entries):
        entry = np.uint64(entries - 1 - back)
        link, lanes = near.links[entry], near.lanes[entry]
        tail, head = graph.tail[link], graph.head[link]
        per_route = 1 / read(routes, head)
        split = read(scratch.routes_over, link) * per_route
        dearer = (
            read(outlay, tail) / read(routes, tail) + loading.weight[link] - read(outlay, head) * per_route
        )
        dearer = where(split < 0.99999, dearer, 0.0)  # on a node's only link it is rounding, and nothing else
        its_riders = where(lanes, split * read(riders, head), 0.0)
        its_slope = where(lanes, split * read(slope, head) + its_riders * dearer * coldness, 0.0)
        write(scratch.flow, link, read(scratch.flow, link) + its_riders)
        write(scratch.gradient, link, read(scratch.gradient, link) + its_slope)
        write(riders, tail, read(riders, tail) + its_riders)
        write(slope, tail, read(slope, tail) + its_slope)
