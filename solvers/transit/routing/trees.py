"""Shortest-path trees. Each is repaired from its last order, since costs change little between calls.

Where markets are too sparse to justify an order for every origin, a tree grows anew as far as its markets.
"""

from typing import NamedTuple

import numpy as np

from solvers.arrays import Floats, Indices
from solvers.compiled import int64, kernel, kernel_part
from solvers.transit.routing.graph import Graph, kept_origins

NO_LINK = np.uint32(2**32 - 1)
# Each link adds at least this much, absolutely and relatively, so that even over links of zero time a
# node lies strictly beyond its parent, and sorting by distance puts parents first.
_STRETCH, _LEAST_STEP = 1 + 1e-15, 1e-30


class Heap(NamedTuple):
    keys: Floats
    items: Indices


class Tree(NamedTuple):
    """One tree at a time, and the space to grow it."""

    distance: Floats  # per node; inf where unreached
    parent: Indices  # per node: the link into it
    heap: Heap
    orders: Indices  # per origin whose tree is kept, the nodes by their last distance; threads share it
    order: Indices  # where none is kept: how many nodes are reached, and then those by distance


def new_tree(graph: Graph, orders: Indices | None = None) -> Tree:
    nodes, links = len(graph.in_start) - 1, len(graph.tail)
    if orders is None:
        rows = kept_origins(len(graph.origins), nodes, len(graph.markets))
        orders = np.tile(np.arange(nodes, dtype=np.uint32), (rows, 1))
    parent, order = np.zeros(nodes, np.uint32), np.zeros(nodes + 1, np.uint32)
    heap = Heap(np.empty(nodes + 2 * links + 1), np.empty(nodes + 2 * links + 1, np.uint32))
    return Tree(np.full(nodes, np.inf), parent, heap, orders, order)


@kernel_part
def extend(distance: float, cost: float) -> float:
    return distance * _STRETCH + (cost + _LEAST_STEP)


@kernel_part
def push(heap: Heap, size: int, key: float, item: int) -> int:
    """Add an item to a heap of this size, and return the new size."""
    keys, items = heap.keys, heap.items
    place = size
    while place > 0 and keys[(place - 1) >> 1] > key:
        above = (place - 1) >> 1
        keys[place], items[place] = keys[above], items[above]
        place = above
    keys[place], items[place] = key, item
    return size + 1


@kernel_part
def pop(heap: Heap, size: int) -> tuple[float, int]:
    """Take the least key and its item off a heap of this size."""
    keys, items = heap.keys, heap.items
    least, least_item = keys[0], items[0]
    size -= 1
    key, place = keys[size], 0
    while 2 * place + 1 < size:
        below = 2 * place + 1
        below += keys[below + 1] < keys[below]
        if keys[below] >= key:
            break
        keys[place], items[place] = keys[below], items[below]
        place = below
    keys[place], items[place] = key, items[size]
    return least, least_item


@kernel_part
def settle(graph: Graph, cost: Floats, tree: Tree, size: int) -> None:
    """Dijkstra's method, from the nodes on the heap."""
    distance = tree.distance
    while size > 0:
        key, node = pop(tree.heap, size)
        size -= 1
        if key <= distance[node]:
            size = _relax(graph, cost, tree, size, node)


@kernel_part
def _relax(graph: Graph, cost: Floats, tree: Tree, size: int, node: int) -> int:
    for entry in range(graph.out_start[node], graph.out_start[node + 1]):
        link = graph.out_link[entry]
        head, reach = graph.head[link], extend(tree.distance[node], cost[link])
        if reach < tree.distance[head]:
            tree.distance[head], tree.parent[head] = reach, link
            size = push(tree.heap, size, reach, head)
    return size


@kernel_part
def reach_markets(graph: Graph, cost: Floats, source: int, tree: Tree) -> int:
    """Like `grow` from graph.origins[source], but nodes beyond its last destination may stay unreached."""
    distance, root = tree.distance, graph.origins[source]
    if len(tree.orders):
        if tree.orders[source, 0] != root or _has_way_out(graph, cost, root):
            return grow(graph, cost, root, tree.orders[source], tree)
        for node in range(len(distance)):  # a design with fixed costs leaves most stations unserved
            distance[node] = np.inf
        distance[root] = 0.0
        return 1
    for node in tree.order[1 : 1 + tree.order[0]]:
        distance[node] = np.inf
    distance[root], tree.parent[root] = 0.0, NO_LINK
    size, reached = push(tree.heap, int64(0), np.float64(0), root), 0
    place, last = int64(graph.market_start[source]), graph.market_start[source + 1]
    while size > 0:
        while place < last and distance[graph.destination[graph.markets[place]]] < tree.heap.keys[0]:
            place += 1
        if place == last:
            break
        key, node = pop(tree.heap, size)
        size -= 1
        if key <= distance[node]:
            tree.order[1 + reached], reached = node, reached + 1
            size = _relax(graph, cost, tree, size, node)
    for node in tree.heap.items[:size]:
        if distance[node] >= tree.heap.keys[0]:  # seen, but not settled
            distance[node] = np.inf
    tree.order[0] = reached
    return reached


@kernel_part
def _has_way_out(graph: Graph, cost: Floats, node: int) -> bool:
    is_open = False
    for link in graph.out_link[graph.out_start[node] : graph.out_start[node + 1]]:
        is_open |= cost[link] < np.inf
    return is_open


@kernel
def grow(graph: Graph, cost: Floats, root: int, order: Indices, tree: Tree) -> int:
    """Find the shortest paths from `root`, and sort `order` by distance. A link of infinite cost is closed.

    Returns the number of nodes reached.
    """
    distance, parent = tree.distance, tree.parent
    for node in range(len(distance)):
        distance[node] = np.inf
    for node in order:
        best, best_link = 0.0 if node == root else np.inf, NO_LINK
        for entry in range(graph.in_start[node], graph.in_start[node + 1]):
            link = graph.in_link[entry]
            reach = extend(distance[graph.in_tail[entry]], cost[link])
            best_link = link if reach < best else best_link
            best = min(best, reach)
        distance[node], parent[node] = best, best_link

    size = int64(0)
    for link in range(np.uint32(len(cost))):
        head, reach = graph.head[link], extend(distance[graph.tail[link]], cost[link])
        if reach < distance[head]:  # the old order had these two nodes the wrong way round
            distance[head], parent[head] = reach, link
            size = push(tree.heap, size, reach, head)
    settle(graph, cost, tree, size)

    _sort(order, tree)
    reached = len(order)
    while distance[order[reached - 1]] == np.inf:
        reached -= 1
    return reached


@kernel_part
def _sort(order: Indices, tree: Tree) -> None:
    """Insertion sort, which is linear on a nearly right order; heapsort once that proves a poor guess."""
    distance, nodes = tree.distance, len(order)
    moves, farthest = 0, distance[order[0]]
    for rank in range(1, nodes):
        node = order[rank]
        key = distance[node]
        if key >= farthest:
            farthest = key
            continue
        place = rank
        while place > 0 and distance[order[np.uint64(place - 1)]] > key:
            order[np.uint64(place)] = order[np.uint64(place - 1)]
            place -= 1
        order[place] = node
        moves += rank - place
        if moves > 40 * nodes:
            break
    else:
        return
    for rank in range(nodes):
        push(tree.heap, rank, distance[order[rank]], order[rank])
    for rank in range(nodes):
        order[rank] = pop(tree.heap, nodes - rank)[1]
