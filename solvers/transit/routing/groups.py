"""Origins in groups of neighbours, one to a lane. Their routes run alike, so one pass serves them all."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from solvers.arrays import Floats, Indices, Ints
from solvers.lanes import LANES, Rows, new_rows
from solvers.transit.routing.graph import Graph, kept_origins

_LANDMARKS = 12  # origins whose distances serve as coordinates, since a network need not have any


class Groups(NamedTuple):
    """Group g has origins[LANES * g:][:LANES], and the rows row_start[g]:row_start[g + 1] of markets.

    A row holds the group's markets to one destination. Lanes without one have no demand.
    """

    origins: Indices
    orders: Indices  # per group, the nodes from near to far; or no rows, where trees are not kept
    row_start: Indices
    destination: Indices  # per row
    slot: Ints  # per market: its row times LANES, plus its lane
    demand: Rows
    utility: Rows
    reward: Rows


def group_origins(graph: Graph, times: csr_array, utility: Floats, reward: Floats) -> Groups:
    """`times` are those of the links, nodes by nodes. They decide only how quick a loading is."""
    nodes, count = times.shape[0], -(-len(graph.origins) // LANES)

    def distances(sources: Indices) -> Floats:
        return dijkstra(times, directed=False, indices=sources).clip(max=2 * times.data.sum() + 1)

    landmarks = graph.origins[:: len(graph.origins) // _LANDMARKS + 1]
    sources = _by_neighbourhood(distances(landmarks).T[graph.origins], np.arange(len(graph.origins)))
    origins = graph.origins[sources]
    orders = np.empty(
        (count if kept_origins(len(origins), nodes, len(graph.markets)) else 0, nodes), np.uint32
    )
    for group, order in enumerate(orders):
        order[:] = np.argsort(distances(origins[LANES * group :][:LANES]).sum(axis=0), kind="stable")

    place = np.repeat(np.argsort(sources), np.diff(graph.market_start))  # of each market's origin
    key = place // LANES * nodes + graph.destination[graph.markets]
    repeat = _repeats(key * LANES + place % LANES)  # markets between the same stations need a row each
    most = repeat.max(initial=0) + 1
    keys, row = np.unique(key * most + repeat, return_inverse=True)
    group, destination = np.divmod(keys // most, nodes)
    slot = np.empty_like(row)
    slot[graph.markets] = row * LANES + place % LANES
    tables = (in_rows(values, slot, len(keys)) for values in (graph.demand, utility, reward))
    row_start = np.searchsorted(group, np.arange(count + 1))
    return Groups(origins, orders, row_start.astype(np.uint32), destination.astype(np.uint32), slot, *tables)


def in_rows(by_market: Floats, slot: Ints, rows: int) -> Rows:
    table = new_rows((rows,), np.float32)
    table.reshape(-1)[slot] = by_market
    return table


def _by_neighbourhood(points: Floats, members: Ints) -> Ints:
    """The members, halved again and again across their longest extent, at multiples of LANES."""
    if len(members) <= LANES:
        return members
    own = points[members]
    one = own[np.square(own - own.mean(axis=0)).sum(axis=1).argmax()]
    other = own[np.square(own - one).sum(axis=1).argmax()]
    members = members[np.argsort((own * (other - one)).sum(axis=1), kind="stable")]
    halves = np.split(members, [-(-len(members) // LANES) // 2 * LANES])
    return np.concatenate([_by_neighbourhood(points, half) for half in halves])


def _repeats(keys: Ints) -> Ints:
    """How many of the earlier keys equal each."""
    order, repeats = np.argsort(keys, kind="stable"), np.empty_like(keys)
    repeats[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return repeats
