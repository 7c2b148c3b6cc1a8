"""The flows on a set of open links at given prices, for LANES origins at a time and in single precision.

A design has few links more than a tree. On a tree, one sweep towards the root and one away from it find all
shortest routes, so a few such sweeps do here, with no heap and no branch. That is some twenty times quicker
than a Dial loading, which is what lets a search try a hundred thousand sets.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee

from solvers.arrays import Flags, Floats, Indices
from solvers.compiled import int64, kernel, kernel_part
from solvers.lanes import LANES, Lanes, Rows, fill, lesser, new_rows, read, total, where, write
from solvers.transit.problem import DesignProblem
from solvers.transit.routing.value import market_value
from solvers.transit.search.corridors.layout import Layout, across

_LEAST_COST = 1e-4  # utility: single precision must tell a link's head from its tail
_SURE = 16.0  # utility: at this advantage everyone rides, and at its negative nobody
_GRID = 32  # points per unit of utility: interpolating the surplus is ten times quicker than a logarithm


class MarketRows(NamedTuple):
    """Each table is [block of origins, destination, lane]."""

    origin: Indices  # [block, lane]; spare lanes repeat an origin, without demand
    demand: Rows
    utility: Rows
    reward: Rows
    surplus: NDArray[np.float32]  # per traveller, on a grid of advantages; empty where it does not count


class Sweep(NamedTuple):
    """Working space, and the flows of the last call."""

    flow: Floats  # per link
    rank: NDArray[np.int64]  # per station: its place in `stations`, or -1 if no open link is at it
    stations: Indices
    links: Indices  # the open ones in the order of a sweep, like the next six
    tail: Indices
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
    counts: NDArray[np.int64]  # of the open links, of those nodes, and of the stations


def market_rows(problem: DesignProblem) -> MarketRows:
    """Neighbours share a block, since their routes settle in the same sweeps."""
    travel = problem.travel
    graph = csr_array((np.ones(len(travel.tail)), (travel.tail, travel.head)), shape=(travel.nodes,) * 2)
    nearby = reverse_cuthill_mckee(graph)
    origins = nearby[np.isin(nearby, travel.origin)]
    blocks, place = -(-len(origins) // LANES), np.zeros(travel.nodes, np.int64)
    place[origins] = np.arange(len(origins))
    cell = place[travel.origin] // LANES, travel.destination, place[travel.origin] % LANES
    demand, utility, reward = (new_rows((blocks, travel.nodes), np.float32) for _ in range(3))
    np.add.at(demand, cell, travel.demand)
    part = travel.demand / np.maximum(demand[cell], 1e-30)  # of markets that join the same two nodes
    np.add.at(utility, cell, part * travel.utility)
    np.add.at(reward, cell, part * problem.reward)
    padded = np.pad(origins, (0, blocks * LANES - len(origins)), "edge").astype(np.uint32)
    grid = np.arange(-_SURE, _SURE, 1 / _GRID) if problem.surplus_value else np.zeros(0)
    surplus = market_value(0.0, 0 * grid, problem.surplus_value, grid)[0].astype(np.float32)
    return MarketRows(padded.reshape(blocks, LANES), demand, utility, reward, surplus)


def new_sweep(layout: Layout, markets: MarketRows) -> Sweep:
    nodes, links, stations = markets.demand.shape[1], len(layout.tail), len(layout.station_cost)
    order, tail, head = np.zeros((3, links), np.uint32)
    ranks = np.zeros(stations, np.int64), np.zeros(stations, np.uint32)
    rows = [new_rows((count,), np.float32) for count in [links] * 3 + [nodes] * 4]
    served = np.zeros(nodes, bool), np.zeros(nodes, np.uint32), np.zeros(3, np.int64)
    return Sweep._make(
        [np.zeros(links), *ranks, order, tail, head, np.zeros(links, np.float32), *rows, *served]
    )


@kernel
def open_links(layout: Layout, sweep: Sweep, is_open: Flags) -> None:
    """Choose the links of the next loadings."""
    count = sweep.counts[0] = _order_links(layout, sweep, is_open)
    for link in range(len(is_open)):
        sweep.flow[link] = 0.0
    for node in sweep.nodes[: sweep.counts[1]]:
        sweep.is_served[node] = False
    sweep.counts[1] = 0
    for place in range(count):
        link = sweep.links[place]
        sweep.tail[place], sweep.head[place] = layout.tail[link], layout.head[link]
        for node in (sweep.tail[place], sweep.head[place]):
            if not sweep.is_served[node]:
                sweep.is_served[node], sweep.nodes[sweep.counts[1]] = True, node
                sweep.counts[1] += 1


@kernel
def load_open(
    layout: Layout, markets: MarketRows, sweep: Sweep, price: Floats, tie: float
) -> tuple[float, int]:
    """Overwrite the sweep's flows. Returns the markets' value, and the work done in rows read.

    Routes within `tie` of the best share its riders, so that prices can fill two routes to the brim.
    """
    count, value, work = sweep.counts[0], 0.0, 0
    for place in range(count):
        link = sweep.links[place]
        sweep.cost[place] = max(layout.time[link] + price[link], _LEAST_COST)
        write(sweep.riders, place, 0.0)
    for block in range(len(markets.origin)):
        sweeps = _find_distances(sweep, sweep.distance, markets.origin[block])
        if sweeps:
            value += _choose_modes(markets, block, sweep)
            _pass_back(sweep, sweeps + _split_routes(sweep, sweep.distance, tie))
            work += (2 * sweeps + 4) * count + 3 * sweep.counts[1]
    for place in range(count):
        sweep.flow[sweep.links[place]] = max(total(read(sweep.riders, place)), 0.0)
    return value, work


@kernel_part
def _order_links(layout: Layout, sweep: Sweep, is_open: Flags) -> int:
    """Breadth first from a root in each part: the links towards it, farthest first, then those away."""
    rank, stations = sweep.rank, sweep.stations
    for station in range(len(rank)):
        rank[station] = -1
    ranked = done = inward = outward = 0
    for first in range(len(is_open)):
        if not is_open[first] or rank[layout.start[first]] >= 0:
            continue
        rank[layout.start[first]], stations[ranked] = ranked, layout.start[first]
        ranked += 1
        while done < ranked:
            station = int64(stations[done])
            for link in layout.at_link[layout.at_start[station] : layout.at_start[station + 1]]:
                other = across(layout, link, station)
                if not is_open[link] or 0 <= rank[other] <= done:
                    continue
                if rank[other] < 0:
                    rank[other], stations[ranked] = ranked, other
                    ranked += 1
                if layout.start[link] == station:
                    sweep.head[outward], outward = link, outward + 1
                else:
                    sweep.tail[inward], inward = link, inward + 1
            done += 1
    for place in range(inward):
        sweep.links[place] = sweep.tail[inward - 1 - place]
    for place in range(outward):
        sweep.links[inward + place] = sweep.head[place]
    sweep.counts[2] = ranked
    return inward + outward


@kernel_part
def _find_distances(sweep: Sweep, distance: Rows, origins: Indices) -> int:
    """Returns the number of sweeps that shortened a route."""
    is_served = False
    for origin in origins:
        is_served |= sweep.is_served[origin]
    if not is_served:
        return 0
    for node in sweep.nodes[: sweep.counts[1]]:
        write(distance, node, np.inf)
    for lane in range(LANES):
        distance[origins[lane], lane] = 0.0
    sweeps = 0
    while True:
        shorter = 0
        for place in range(np.uint32(sweep.counts[0])):
            reach = read(distance, sweep.tail[place]) + sweep.cost[place]
            known = read(distance, sweep.head[place])
            shorter |= reach < known
            write(distance, sweep.head[place], lesser(reach, known))
        if not shorter:
            return sweeps
        sweeps += 1


@kernel_part
def _choose_modes(markets: MarketRows, block: int, sweep: Sweep) -> float:
    """Returns the block's value, and leaves each market's riders in `share`."""
    demand, utility, reward = markets.demand[block], markets.utility[block], markets.reward[block]
    distance, share, value = sweep.distance, sweep.share, sweep.value
    nodes = sweep.nodes[: sweep.counts[1]]
    for node in nodes:
        write(share, node, _expit(read(distance, node) - read(utility, node)))
    for node in nodes:
        for lane in range(LANES):
            value[node, lane] = market_value(reward[node, lane], share[node, lane])[0]
    surplus = markets.surplus
    for node in nodes[: len(nodes) if len(surplus) else 0]:
        for lane in range(LANES):
            if share[node, lane] > 0:
                place = (utility[node, lane] - distance[node, lane] + _SURE) * _GRID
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
    small = lesser(where(disadvantage < -_SURE, -_SURE, disadvantage), _SURE) * (1 / 32)
    odds = 1 + small * (1 + small * (1 / 2 + small * (1 / 6 + small * (1 / 24))))
    for _ in range(5):
        odds = odds * odds
    return where(disadvantage < _SURE, 1 / (1 + odds), 0.0)


@kernel_part
def _split_routes(sweep: Sweep, distance: Rows, tie: float) -> bool:
    """Overwrite each link's part of the riders at its head. Returns whether any routes nearly tie."""
    count, is_split = np.uint32(sweep.counts[0]), 0
    for node in sweep.nodes[: sweep.counts[1]]:
        write(sweep.parts, node, 1e-30)
    for place in range(count):
        head, cost = sweep.head[place], sweep.cost[place]
        detour = read(distance, sweep.tail[place]) + cost - read(distance, head)
        within = min(tie, cost / 2)  # so that no route runs in a circle
        is_near = detour < within
        is_split |= is_near & (detour > 0.0)
        write(sweep.part, place, where(is_near, 1 - detour * (1 / within), 0.0))
        write(sweep.parts, head, read(sweep.parts, head) + read(sweep.part, place))
    for place in range(count):
        write(sweep.part, place, read(sweep.part, place) / read(sweep.parts, sweep.head[place]))
        write(sweep.moved, place, 0.0)
    return is_split != 0


@kernel_part
def _pass_back(sweep: Sweep, sweeps: int) -> None:
    """Retrace the sweeps, moving riders from their destinations back along their routes."""
    through, count = sweep.share, sweep.counts[0]
    for _ in range(sweeps):
        for back in range(count):
            place = np.uint64(count - 1 - back)
            tail, moved = sweep.tail[place], read(through, sweep.head[place]) * read(sweep.part, place)
            write(through, tail, read(through, tail) + (moved - read(sweep.moved, place)))
            write(sweep.moved, place, moved)
    for each in range(np.uint32(count)):
        write(sweep.riders, each, read(sweep.riders, each) + read(sweep.moved, each))
