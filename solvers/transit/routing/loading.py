"""A loading, the unit of work: per origin a tree, the logit for its markets, and their riders on links."""

from typing import NamedTuple

import numpy as np

from solvers.arrays import Floats, Indices
from solvers.compiled import kernel, kernel_part
from solvers.transit.routing.graph import Graph
from solvers.transit.routing.trees import Tree, new_tree, reach_markets
from solvers.transit.routing.value import expit, market_value


class Loading(NamedTuple):
    """What a loading reads and writes. Blocks of origins write apart, so threads may share them out."""

    utility: Floats  # per market
    reward: Floats  # per market
    cost: Floats  # per link: what a passenger pays, in utility; inf where closed
    weight: Floats  # per link: what a passenger costs the operator
    flow: Floats  # (blocks, links)
    gradient: Floats  # (blocks, links): of rewards less weights, in `cost`; only soft loadings have one
    rewards: Floats  # per block; only exact loadings have them
    surplus_value: float


class Scratch(NamedTuple):
    """One thread's working space."""

    tree: Tree
    riders: Floats  # per node: who ends there or passes through


def new_loading(
    graph: Graph, utility: Floats, reward: Floats, blocks: int = 1, surplus_value: float = 0.0
) -> Loading:
    by_link, by_block = np.zeros((2, len(graph.tail))), np.zeros((2, blocks, len(graph.tail)))
    return Loading._make(
        [utility + 0.0, reward + 0.0, *by_link, *by_block, np.zeros(blocks), float(surplus_value)]
    )


def new_scratch(graph: Graph, orders: Indices | None = None) -> Scratch:
    return Scratch(new_tree(graph, orders), np.zeros(len(graph.in_start) - 1))


@kernel
def load_blocks(graph: Graph, loading: Loading, scratch: Scratch, first: int, last: int) -> None:
    """Overwrite the flow and rewards of the blocks first:last, with everyone on a shortest route."""
    (tree, riders), count, blocks = scratch, len(graph.origins), len(loading.rewards)
    for block in range(first, last):
        flow, rewards = loading.flow[block], 0.0
        for link in range(len(flow)):
            flow[link] = 0.0
        for source in range(block * count // blocks, (block + 1) * count // blocks):
            reached = reach_markets(graph, loading.cost, source, tree)
            order = tree.orders[source] if len(tree.orders) else tree.order[1:]
            rewards += _choose_modes(graph, loading, scratch, source)
            for rank in range(reached - 1, 0, -1):
                node = order[np.uint64(rank)]
                flow[tree.parent[node]] += riders[node]
                riders[graph.tail[tree.parent[node]]] += riders[node]
                riders[node] = 0.0
            riders[order[0]] = 0.0
        loading.rewards[block] = rewards


@kernel_part
def _choose_modes(graph: Graph, loading: Loading, scratch: Scratch, source: int) -> float:
    rewards = 0.0
    for market in graph.markets[graph.market_start[source] : graph.market_start[source + 1]]:
        node = graph.destination[market]
        if scratch.tree.distance[node] < np.inf:
            advantage = loading.utility[market] - scratch.tree.distance[node]
            demand, share = graph.demand[market], expit(advantage)
            rewards += (
                demand * market_value(loading.reward[market], share, loading.surplus_value, advantage)[0]
            )
            scratch.riders[node] += demand * share
    return rewards
