"""The best price for one link at a time, with the others held and exactly the flow built.

Each market has a threshold: the price at which it leaves the link. Earnings jump there and are smooth
between, so the best price lies beside a threshold or at a smooth maximum.
"""

import math
from typing import NamedTuple

import numpy as np

from solvers.arrays import Floats, Indices
from solvers.compiled import int64, kernel, kernel_part
from solvers.transit.routing.graph import Graph
from solvers.transit.routing.loading import Loading
from solvers.transit.routing.trees import NO_LINK, Heap, Tree, extend, grow, new_tree, pop, push, settle
from solvers.transit.routing.value import expit, market_value

_MARGIN = 1e-7  # utility: how far a price keeps from a threshold, so that rounding cannot cross it
_SPAN = 0.5  # utility: the range of prices over which one cubic stands for the earnings, to 2e-5 of them
_FADED = 8.0  # utility: a market this far past indifference has three riders in ten thousand left
_MOST_SPANS = 200  # wider ranges get wider spans, which may miss the best price but never pick a worse one


class Forest(NamedTuple):
    """Every origin's tree, as (origins, nodes) arrays, and what is known of each link."""

    distance: Floats
    outlay: Floats  # the sum of weights on the way
    parent: Indices
    time: Floats  # per link: its cost at price zero
    worth: Floats  # what it earns at its best price, against closing it
    gain: Floats  # and against its present price


class Users(NamedTuple):
    """The markets that would take a link at price zero."""

    threshold: Floats
    advantage: Floats  # of riding over the link at price zero, in utility
    demand: Floats
    margin: Floats  # the reward less the weights, per rider over the link
    fallback: Floats  # earnings without the link
    heap: Heap
    riding: Indices
    surplus_value: float


class LinkScratch(NamedTuple):
    """One thread's working space."""

    cost: Floats  # a copy of the link costs, to close a link in
    without: Tree  # an origin's tree without the link
    without_outlay: Floats
    beyond: Tree  # the tree from the link's head
    beyond_outlay: Floats
    cut_off: Indices
    users: Users


def new_forest(shape: tuple[int, ...], time: Floats) -> Forest:
    (distance, outlay), (worth, gain) = np.empty((2, *shape)), np.zeros((2, len(time)))
    return Forest(distance, outlay, np.empty(shape, np.uint32), time, worth, gain)


def new_link_scratch(graph: Graph, orders: Indices, surplus_value: float) -> LinkScratch:
    nodes, markets = len(graph.in_start) - 1, len(graph.markets)
    heap = Heap(np.empty(markets + 1), np.empty(markets + 1, np.uint32))
    users = Users._make([*np.empty((5, markets)), heap, np.empty(markets, np.uint32), surplus_value])
    without, beyond = new_tree(graph, orders), new_tree(graph, np.arange(nodes, dtype=np.uint32)[None])
    cost, outlay, cut_off = np.empty(len(graph.tail)), np.empty((2, nodes)), np.empty(nodes, np.uint32)
    return LinkScratch(cost, without, outlay[0], beyond, outlay[1], cut_off, users)


@kernel_part
def _store_tree(graph: Graph, loading: Loading, forest: Forest, tree: Tree, source: int) -> None:
    """Store one origin's tree at the loading's costs."""
    own = Tree(forest.distance[source], forest.parent[source], tree.heap, tree.orders, tree.order)
    _grow_with_outlay(graph, loading, graph.origins[source], source, own, forest.outlay[source])


@kernel
def store_trees(graph: Graph, loading: Loading, forest: Forest, tree: Tree) -> None:
    for source in range(len(graph.origins)):
        _store_tree(graph, loading, forest, tree, source)


@kernel_part
def _grow_with_outlay(
    graph: Graph, loading: Loading, root: int, row: int, tree: Tree, outlay: Floats
) -> None:
    order = tree.orders[row]
    reached = grow(graph, loading.cost, root, order, tree)
    outlay[root] = 0.0
    for node in order[1:reached]:
        outlay[node] = outlay[graph.tail[tree.parent[node]]] + loading.weight[tree.parent[node]]


@kernel
def reprice(
    graph: Graph,
    loading: Loading,
    forest: Forest,
    scratch: LinkScratch,
    price: Floats,
    links: Indices,
    least_gain: float,
) -> None:
    """Find the best price for each of `links`, and take it where it gains enough.

    `loading.cost` is time + price, and the forest is kept in step. Links into one node should come together.
    """
    time, worth, gains = forest.time, forest.worth, forest.gain
    for link in range(len(time)):
        scratch.cost[link] = loading.cost[link]
    root = NO_LINK
    for link in links:
        tail, head = graph.tail[link], graph.head[link]
        if head != root:  # no link into the root is on this tree, so repricing those leaves it valid
            root = head
            _grow_with_outlay(graph, loading, head, int64(0), scratch.beyond, scratch.beyond_outlay)
        count = _find_users(graph, loading, forest, scratch, link)
        best = _best_price(scratch.users, count, price[link])
        worth[link] = _earnings(scratch.users, count, best)
        gains[link] = worth[link] - _earnings(scratch.users, count, price[link])
        if gains[link] > least_gain:
            price[link] = best
            loading.cost[link] = scratch.cost[link] = time[link] + best
            for source in range(len(graph.origins)):
                distance = forest.distance[source]
                is_shortcut = distance[tail] + loading.cost[link] < distance[head]
                if is_shortcut or forest.parent[source, head] == link:
                    _store_tree(graph, loading, forest, scratch.without, source)


@kernel_part
def _find_users(graph: Graph, loading: Loading, forest: Forest, scratch: LinkScratch, link: int) -> int:
    tail, head, users, count = graph.tail[link], graph.head[link], scratch.users, int64(0)
    for source in range(len(graph.origins)):
        distance, outlay = forest.distance[source], forest.outlay[source]
        arrival, arrival_outlay = distance[tail] + forest.time[link], outlay[tail] + loading.weight[link]
        if forest.parent[source, head] == link:
            _remove_link(graph, loading, forest, scratch, source, link)
            distance, outlay = scratch.without.distance, scratch.without_outlay
        elif not arrival < distance[head]:
            continue
        for market in graph.markets[graph.market_start[source] : graph.market_start[source + 1]]:
            node = graph.destination[market]
            over = arrival + scratch.beyond.distance[node]
            if over < distance[node]:
                demand, reward = graph.demand[market], loading.reward[market]
                utility = loading.utility[market]
                users.threshold[count] = distance[node] - over
                users.advantage[count] = utility - over
                users.demand[count] = demand
                users.margin[count] = reward - arrival_outlay - scratch.beyond_outlay[node]
                users.fallback[count] = 0.0
                if distance[node] < np.inf:
                    margin, advantage = reward - outlay[node], utility - distance[node]
                    value, _ = market_value(margin, expit(advantage), users.surplus_value, advantage)
                    users.fallback[count] = demand * value
                count += 1
    return count


@kernel_part
def _remove_link(
    graph: Graph, loading: Loading, forest: Forest, scratch: LinkScratch, source: int, link: int
) -> None:
    """Put the origin's tree without this link of it into the scratch, regrowing only the branch below."""
    tree, outlay, cut_off = scratch.without, scratch.without_outlay, scratch.cut_off
    distance, parent = tree.distance, forest.parent[source]
    old_distance, old_outlay = forest.distance[source], forest.outlay[source]
    for node in range(np.uint32(len(distance))):
        distance[node], outlay[node] = old_distance[node], old_outlay[node]
    cut_off[0], count, done = graph.head[link], 1, 0
    while done < count:
        node, done = cut_off[done], done + 1
        distance[node], outlay[node] = np.inf, np.nan
        for branch in graph.out_link[graph.out_start[node] : graph.out_start[node + 1]]:
            if parent[graph.head[branch]] == branch:
                cut_off[count], count = graph.head[branch], count + 1

    scratch.cost[link], size = np.inf, int64(0)
    for node in cut_off[:count]:
        for entry in range(graph.in_start[node], graph.in_start[node + 1]):
            reach = extend(distance[graph.in_tail[entry]], scratch.cost[graph.in_link[entry]])
            if reach < distance[node]:
                distance[node], tree.parent[node] = reach, graph.in_link[entry]
        if distance[node] < np.inf:
            size = push(tree.heap, size, distance[node], node)
    settle(graph, scratch.cost, tree, size)
    scratch.cost[link] = loading.cost[link]

    for node in cut_off[:count]:
        if distance[node] < np.inf:
            above, total = node, 0.0
            while math.isnan(outlay[above]):
                total += loading.weight[tree.parent[above]]
                above = graph.tail[tree.parent[above]]
            outlay[node] = outlay[above] + total


@kernel_part
def _earnings(users: Users, count: int, price: float) -> float:
    """At this price, less those with the link closed."""
    total = 0.0
    for user in range(count):
        if users.threshold[user] > price:
            total += _gain(users, user, price)[0]
    return total


@kernel_part
def _gain(users: Users, user: int, price: float) -> tuple[float, float]:
    """What a market earns over the link at this price, less its fallback, and the slope in the price."""
    advantage = users.advantage[user] - price
    value, slope = market_value(users.margin[user], expit(advantage), users.surplus_value, advantage)
    return users.demand[user] * value - users.fallback[user], users.demand[user] * slope


@kernel_part
def _best_price(users: Users, count: int, present: float) -> float:
    """Steps down the thresholds. Over each span, the earnings are the cubic that fits both its ends."""
    waiting, top = int64(0), 0.0
    for user in range(np.uint32(count)):
        waiting = push(users.heap, waiting, -users.threshold[user], user)
        faded = users.advantage[user] + _FADED
        top = max(top, min(users.threshold[user] + 2 * _MARGIN, faded))
    span = max(_SPAN, top / _MOST_SPANS)
    offset = present % span if present < np.inf else 0.0  # so that one cubic is exact at the present price
    best, best_earnings, riding = np.inf, 0.0, 0
    counted, value, slope = 0, 0.0, 0.0  # at the span's lower end, of the first so many riding markets
    for index in range(math.ceil((top - offset) / span), -2, -1):
        anchor = offset + index * span
        high, low = anchor + span, max(anchor, 0.0)
        high_value, high_slope, known = value, slope, counted
        counted, value, slope = 0, 0.0, 0.0
        while high > low:
            while waiting > 0 and -users.heap.keys[0] >= high - _MARGIN:
                users.riding[riding] = pop(users.heap, waiting)[1]
                high = min(high, users.threshold[users.riding[riding]] - _MARGIN)
                waiting, riding = waiting - 1, riding + 1
            for rank in range(counted, riding):
                gain, change = _gain(users, users.riding[rank], anchor)
                value, slope = value + gain, slope + change
                if rank >= known:
                    gain, change = _gain(users, users.riding[rank], anchor + span)
                    high_value, high_slope = high_value + gain, high_slope + change
            counted, chord = riding, (high_value - value) / span
            square = (3 * chord - 2 * slope - high_slope) / span
            cube = (slope + high_slope - 2 * chord) / span**2
            floor = max(low, _MARGIN - users.heap.keys[0]) if waiting > 0 else low
            summit = anchor + span * slope / (slope - high_slope) if slope > high_slope else high
            for price in (high, min(max(summit, floor), high), floor):
                gap = price - anchor
                earnings = value + gap * (slope + gap * (square + gap * cube))
                if earnings > best_earnings and price >= 0:
                    best, best_earnings = price, earnings
            high = min(floor, high) if floor > low else low
            if floor > low:
                high -= _MARGIN / 2
    return best
