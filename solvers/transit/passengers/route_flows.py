"""Kernels of the passengers' problem: an augmented Lagrangian on sparse route flows.

Each market keeps a few routes, so flow conservation holds by construction, and projecting is clipping on
a small simplex whose last member is the other mode. A link costs its time plus max(0, pressure), where
pressure = price + stiffness * (flow - capacity).
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from solvers.arrays import Floats, Indices, Ints
from solvers.compiled import int64, kernel, kernel_part
from solvers.transit.routing.graph import Graph
from solvers.transit.routing.trees import Tree, reach_markets
from solvers.transit.routing.value import expit

_OVERSHOOT = 1.5  # of a price's step; up to the golden ratio is the usual range for such methods
_ONE = np.uint32(1)  # keeps a position unsigned


class Pool(NamedTuple):
    """Routes, with room to spare. The market graph.markets[p] has the routes first[p]:first[p + 1].

    The first of them is its main route, the one with the most riders.
    """

    first: Indices
    riders: Floats
    start: Indices  # route r runs over links[start[r]:start[r + 1]]
    links: Indices
    best_cost: Floats  # per market; inf where it has no route


class LinkState(NamedTuple):
    time: Floats  # in utility; inf where there is no capacity
    capacity: Floats
    price: Floats
    flow: Floats
    stiffness: Floats
    pressure: Floats
    cost: Floats  # time + price
    mark: Ints  # all zero between uses


class Moves(NamedTuple):
    """A move per route: onto a market's main route from the other mode, or onto another from the main one."""

    time: Floats
    slope: Floats  # of the move's cost, per rider moved
    start: Indices
    links: Indices  # those that gain or lose riders
    sign: NDArray[np.int8]


@kernel
def renew_routes(
    graph: Graph, utility: Floats, links: LinkState, old: Pool, new: Pool, tree: Tree, load_empty: bool
) -> tuple[float, float, float, float]:
    """Copy the routes in use to `new`, add each market's best, and fill in flows and the best costs.

    With `load_empty`, a market without riders gets those of the logit at once.
    Returns the three residuals and the misfit of all links together, or -1 for each if `new` is too small.
    """
    for link in range(len(links.cost)):
        links.cost[link] = links.time[link] + links.price[link]
        links.flow[link] = 0.0
    routes = end = 0
    total = off_logit = off_route = 0.0
    for source, root in enumerate(graph.origins):
        reach_markets(graph, links.cost, source, tree)
        for place in range(graph.market_start[source], graph.market_start[source + 1]):
            first, last = old.first[place], old.first[place + 1]
            needed = old.start[last] - old.start[first] + len(tree.distance)
            if routes + (last - first) + 1 > len(new.riders) or end + int64(needed) > len(new.links):
                return -1.0, -1.0, -1.0, -1.0
            market = graph.markets[place]
            node = graph.destination[market]
            best, best_kept, riders = tree.distance[node], np.inf, 0.0
            main = first
            for route in range(first + _ONE, last):
                main = np.uint32(route) if old.riders[route] > old.riders[main] else main
            for turn in range(first, last):
                route = main if turn == first else first if turn == main else turn
                load, cost, stop = old.riders[route], 0.0, np.uint64(end)
                if load <= 0:
                    continue
                for link in old.links[old.start[route] : old.start[route + 1]]:
                    cost += links.cost[link]
                    new.links[stop] = link
                    stop += np.uint64(1)
                if cost == np.inf:
                    continue
                for link in new.links[end:stop]:
                    links.flow[link] += load
                best_kept, riders = min(best_kept, cost), riders + load
                off_route += load * max(cost - best, 0.0)
                new.riders[routes] = load
                routes, end = routes + 1, int64(stop)
                new.start[routes] = end
            wanted = graph.demand[market] * expit(utility[market] - best)
            if best_kept > best * (1 + 1e-12):
                load = wanted if load_empty and riders == 0 else 0.0
                while node != root:
                    new.links[end] = tree.parent[node]
                    links.flow[tree.parent[node]] += load
                    node, end = graph.tail[tree.parent[node]], end + 1
                new.riders[routes] = load
                routes, riders = routes + 1, riders + load
                new.start[routes] = end
            new.first[place + 1] = routes
            new.best_cost[market] = best
            total += max(riders, wanted)
            off_logit += abs(riders - wanted)
    total = max(total, 1e-300)
    worst, misfit = _capacity_residuals(links)
    return off_logit / total, off_route / total, worst, misfit


@kernel_part
def _capacity_residuals(links: LinkState) -> tuple[float, float]:
    """The worst link's, and the mean with each link counted by its size."""
    worst = misfit = flow = 0.0
    for link in range(len(links.cost)):
        if links.capacity[link] > 0:
            excess = links.flow[link] / links.capacity[link] - 1
            off = max(excess, min(-excess, links.price[link]))
            worst, flow = max(worst, off), flow + links.flow[link]
            misfit += off * links.capacity[link]
    return worst, misfit / (flow or 1.0)


@kernel
def balance(graph: Graph, utility: Floats, links: LinkState, pool: Pool, moves: Moves, passes: int) -> bool:
    """Visit every market `passes` times, with a Newton step on each move; after each pass, move prices.

    Returns False, with nothing changed, if `moves` is too small.
    """
    if not _list_moves(links, pool, moves):
        return False
    for link in range(len(links.cost)):
        excess = links.flow[link] - links.capacity[link]
        links.pressure[link] = links.price[link] + links.stiffness[link] * excess
    riders = pool.riders
    for _ in range(passes):
        for place in range(np.uint32(len(graph.markets))):
            main, last = pool.first[place], pool.first[place + _ONE]
            if main == last:
                continue
            others = 0.0
            for route in range(main + _ONE, last):
                wanted = -_move_cost(links, moves, route) / moves.slope[route]
                moved = min(max(wanted, -riders[route]), riders[main])
                if moved != 0:
                    _make_move(links, moves, route, moved)
                    riders[route] += moved
                    riders[main] -= moved
                others += riders[route]
            market = graph.markets[place]
            advantage = utility[market] - _move_cost(links, moves, main)
            wanted = _mode_shift(graph.demand[market], others + riders[main], advantage, moves.slope[main])
            moved = max(wanted, -riders[main])
            _make_move(links, moves, main, moved)
            riders[main] += moved
        for link in range(len(links.cost)):
            price, pull = links.price[link], links.pressure[link] - links.price[link]
            # A link that just lost most of its capacity pulls far beyond its right price, hence the cap.
            links.price[link] = max(price + min(_OVERSHOOT * pull, 1 + price / 2), 0.0)
            links.pressure[link] = links.price[link] + pull
    return True


@kernel_part
def _mode_shift(demand: float, riders: float, advantage: float, slope: float) -> float:
    """The riders to take from the other mode, given that each one adds `slope` to the route's cost."""
    share = expit(advantage)
    shortfall = demand * share - riders
    response = max(demand * share * (1 - share), riders * (1 - riders / max(demand, 1e-300)))
    if 0 < riders < demand and (-shortfall > 0.9 * riders or shortfall > 0.9 * (demand - riders)):
        # Far out on the logit's tail a tangent would take thousands of steps, so take the chord.
        gap = advantage - math.log(riders / (demand - riders))
        if gap * shortfall > 0:
            response = shortfall / gap
    return shortfall / (1 + response * slope)


@kernel_part
def _move_cost(links: LinkState, moves: Moves, move: int) -> float:
    cost = moves.time[move]
    for entry in range(moves.start[move], moves.start[move + _ONE]):
        cost += moves.sign[entry] * max(links.pressure[moves.links[entry]], 0.0)
    return cost


@kernel_part
def _make_move(links: LinkState, moves: Moves, move: int, riders: float) -> None:
    for entry in range(moves.start[move], moves.start[move + _ONE]):
        link = moves.links[entry]
        links.pressure[link] += links.stiffness[link] * moves.sign[entry] * riders


@kernel_part
def _list_moves(links: LinkState, pool: Pool, moves: Moves) -> bool:
    if pool.first[-1] > len(moves.time):
        return False
    end = np.uint64(0)
    for place in range(len(pool.first) - 1):
        main, last = pool.first[place], pool.first[place + 1]
        for route in range(main, last):
            own = pool.links[pool.start[route] : pool.start[route + _ONE]]
            left = pool.links[pool.start[main] : pool.start[main + _ONE * (route != main)]]
            if int64(end) + len(own) + len(left) >= len(moves.links):
                return False
            for link in left:
                links.mark[link] -= 1
            for link in own:
                links.mark[link] += 1
            time = slope = 0.0
            for side in (own, left):
                for link in side:
                    sign, links.mark[link] = links.mark[link], 0
                    time += sign * links.time[link]
                    slope += abs(sign) * links.stiffness[link]
                    moves.links[end], moves.sign[end] = link, sign
                    end += np.uint64(sign != 0)
            moves.time[route], moves.slope[route], moves.start[route + _ONE] = time, max(slope, 1e-300), end
    return True
