"""From a group of origins at once: shortest distances, and the links that come near the best routes.

No one order of the nodes suits every origin. So sweeps go to and fro over the nodes reached so far and pass
on what changed in any lane, noting each link that carries news. A link's last note in each lane then follows
those of all links that lead to it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from solvers.arrays import Indices
from solvers.compiled import inline_part, int64, kernel_part
from solvers.lanes import LANES, Lanes, Rows, fill, lesser, new_rows, read, where, write
from solvers.transit.routing.graph import Graph
from solvers.transit.routing.groups import Groups

Masks = NDArray[np.uint16]  # a bit for each lane

_UNRANKED = np.uint32(2**32 - 1)
_RING = 16  # nodes by which the sweeps widen once all is settled within them
_ENTRIES_PER_LINK = 3  # of a bush; more are found only at the highest temperatures
# As in trees.py, a node lies strictly beyond its parent; but lanes have single precision.
_STRETCH, _LEAST_STEP = np.float32(1 + 2.0**-22), 1e-20


class NearLinks(NamedTuple):
    """One thread's working space. In `links` and `lanes`, a link comes after those that lead to it."""

    cost: Rows  # one number per link
    distance: Rows  # per node; inf where unreached
    links: Indices
    lanes: Masks  # in which that entry of `links` counts
    order: Indices  # the nodes that have a rank
    rank: Indices
    changed: Masks  # per node: lanes with news for the links out of it
    seen: Masks  # per link


class Bushes(NamedTuple):
    """Each group's near links as last found. Finding them is most of a loading's work."""

    links: Indices  # (groups, entries); no rows where trees are not kept
    lanes: Masks
    entries: Indices  # per group: 0 where they did not fit


def new_bushes(graph: Graph, groups: Groups) -> Bushes:
    shape = len(groups.orders), _ENTRIES_PER_LINK * len(graph.tail)
    return Bushes(
        np.empty(shape, np.uint32), np.empty(shape, np.uint16), np.zeros(len(groups.row_start), np.uint32)
    )


def new_near_links(graph: Graph) -> NearLinks:
    nodes, links = len(graph.in_start) - 1, len(graph.tail)
    notes = (LANES + 1) * links + 1  # one per link and lane is needed, and a sweep adds at most one per link
    distance = new_rows((nodes,), np.float32)
    distance[:] = np.inf
    return NearLinks(
        np.empty(links, np.float32),
        distance,
        np.empty(notes, np.uint32),
        np.empty(notes, np.uint16),
        np.empty(nodes, np.uint32),
        np.full(nodes, _UNRANKED),
        np.zeros(nodes, np.uint16),
        np.zeros(links, np.uint16),
    )


@inline_part
def extend(distance: Lanes, cost: float) -> Lanes:
    return distance * _STRETCH + cost


@inline_part
def set_cost(near: NearLinks, link: int, cost: float) -> None:
    near.cost[link] = cost + _LEAST_STEP


@kernel_part
def find_near_links(
    graph: Graph, groups: Groups, group: int, near: NearLinks, window: float
) -> tuple[int, int]:
    """Those that lead away from the origin, and come within `window` of the best way to their heads.

    Returns the number of ranked nodes, which `forget` must be given afterwards, and of entries in `links`.
    """
    ranked, end = _start(groups, group, near)
    first, notes, is_outward, row = int64(0), int64(0), False, int64(groups.row_start[group])
    while True:
        if notes > LANES * len(near.cost):
            notes = _keep_last_notes(graph, near, notes, window)
        first, ranked, notes = _sweep(graph, near, first, end, is_outward, ranked, notes, window)
        is_outward = first >= end or not is_outward
        if first >= end:
            if not len(groups.orders):
                row = _first_open_row(groups, group, near, row, end, ranked)
            if end == ranked or row == groups.row_start[group + 1]:
                return ranked, _keep_last_notes(graph, near, notes, window)
            first, end = end, min(end + _RING, ranked)


@inline_part
def store_bush(bushes: Bushes, group: int, near: NearLinks, entries: int) -> None:
    fits = len(bushes.links) > 0 and entries <= bushes.links.shape[1]
    bushes.entries[group] = entries * fits
    for entry in range(bushes.entries[group]):
        bushes.links[group, entry], bushes.lanes[group, entry] = near.links[entry], near.lanes[entry]


@kernel_part
def follow_bush(graph: Graph, groups: Groups, group: int, near: NearLinks, bushes: Bushes) -> tuple[int, int]:
    """Like `find_near_links`, at the costs and the window with which these were found."""
    ranked = _start(groups, group, near)[0]
    for entry in range(bushes.entries[group]):
        link, lanes = bushes.links[group, entry], bushes.lanes[group, entry]
        near.links[entry], near.lanes[entry] = link, lanes
        reach = where(lanes, extend(read(near.distance, graph.tail[link]), near.cost[link]), np.inf)
        write(near.distance, graph.head[link], lesser(reach, read(near.distance, graph.head[link])))
    return ranked, int64(bushes.entries[group])


@inline_part
def forget(near: NearLinks, ranked: int) -> None:
    for node in near.order[:ranked]:
        write(near.distance, node, np.inf)
        near.rank[node], near.changed[node] = _UNRANKED, 0


@inline_part
def _start(groups: Groups, group: int, near: NearLinks) -> tuple[int, int]:
    """How many nodes have a rank, and how many of them it takes to hold the origins."""
    origins = groups.origins[LANES * group : LANES * (group + 1)]
    known, end = groups.orders[group] if len(groups.orders) else origins, 0
    for rank, node in enumerate(known):
        near.order[rank], near.rank[node] = node, rank
    for lane, node in enumerate(origins):
        write(near.distance, node, where(1 << lane, 0.0, read(near.distance, node)))
        near.changed[node], end = 1 << lane, max(end, near.rank[node] + 1)
    return len(known), end


@inline_part
def _sweep(
    graph: Graph,
    near: NearLinks,
    first: int,
    end: int,
    is_outward: bool,
    ranked: int,
    notes: int,
    window: float,
) -> tuple[int, int, int]:
    """Over the ranks first:end. Returns the least rank that got news, and the new `ranked` and `notes`."""
    least, count = _UNRANKED, np.uint64(notes)
    for step in range(first, end):
        rank = step if is_outward else first + end - 1 - step
        node = near.order[np.uint64(rank)]
        changed = near.changed[node]
        if not changed:
            continue
        near.changed[node], here = 0, read(near.distance, node)
        for entry in range(graph.out_start[node], graph.out_start[node + np.uint32(1)]):
            link = graph.out_link[entry]
            head = graph.head[link]
            reach, there = extend(here, near.cost[link]), read(near.distance, head)
            news = changed & _is_near(here, reach, there, window)
            write(near.distance, head, lesser(reach, there))
            if near.rank[head] == _UNRANKED:
                near.order[ranked], near.rank[head], ranked = head, ranked, ranked + 1
            near.changed[head] |= news
            near.links[count], near.lanes[count] = link, news
            count += np.uint64(news != 0)  # a branch here would be mispredicted
    for link in near.links[notes:count]:
        least = min(least, near.rank[graph.head[link]])
    return int64(least), ranked, int64(count)


@inline_part
def _is_near(start: Lanes, reach: Lanes, end: Lanes, window: float) -> int:
    return (start < end) & (reach - end <= window)  # not where both are inf


@kernel_part
def _keep_last_notes(graph: Graph, near: NearLinks, notes: int, window: float) -> int:
    """Of each link in each lane, and only where it is still near. Returns how many are left."""
    kept = np.uint64(notes)
    for back in range(notes):
        note = np.uint64(notes - 1 - back)
        link = near.links[note]
        start, end = read(near.distance, graph.tail[link]), read(near.distance, graph.head[link])
        lanes = (
            near.lanes[note] & ~near.seen[link] & _is_near(start, extend(start, near.cost[link]), end, window)
        )
        near.seen[link] |= lanes
        near.links[kept - np.uint64(1)], near.lanes[kept - np.uint64(1)] = link, lanes
        kept -= np.uint64(lanes != 0)
    for entry in range(np.uint64(notes) - kept):
        near.links[entry], near.lanes[entry] = near.links[kept + entry], near.lanes[kept + entry]
        near.seen[near.links[entry]] = 0
    return notes - int64(kept)


@kernel_part
def _first_open_row(groups: Groups, group: int, near: NearLinks, row: int, end: int, ranked: int) -> int:
    """From this row on, the first with a market that nodes beyond the sweeps may yet bring closer."""
    frontier = fill(near.distance, np.inf)
    for node in near.order[end:ranked]:
        frontier = lesser(frontier, read(near.distance, node))
    while row < groups.row_start[group + 1]:
        if (read(groups.demand, row) > 0) & (frontier < read(near.distance, groups.destination[row])):
            break
        row += 1
    return row
