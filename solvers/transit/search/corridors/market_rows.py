"""The markets in rows of LANES origins. Those that a design serves are moved into its first rows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee

from solvers.arrays import Flags, Indices
from solvers.compiled import int64, kernel_part
from solvers.lanes import LANES, Rows, new_rows
from solvers.transit.problem import DesignProblem
from solvers.transit.routing.value import market_value

SURE = 16.0  # utility: at this advantage everyone rides, and at its negative nobody
GRID = 32  # points per unit of utility: interpolating the surplus is ten times quicker than a logarithm


class MarketRows(NamedTuple):
    """Each table is [block of origins, destination, lane]. An origin's place is block * LANES + lane."""

    origin: Indices  # per place; spare ones at the end repeat an origin, without demand
    place: NDArray[np.int64]  # per node; -1 where no market starts
    demand: Rows
    utility: Rows
    reward: Rows
    surplus: NDArray[np.float32]  # per traveller, on a grid of advantages; empty where it does not count


def market_rows(problem: DesignProblem) -> MarketRows:
    """Neighbours share a block, since their routes settle in the same sweeps."""
    travel = problem.travel
    graph = csr_array((np.ones(len(travel.tail)), (travel.tail, travel.head)), shape=(travel.nodes,) * 2)
    nearby = reverse_cuthill_mckee(graph)
    origins = nearby[np.isin(nearby, travel.origin)]
    blocks, place = -(-len(origins) // LANES), np.full(travel.nodes, -1)
    place[origins] = np.arange(len(origins))
    cell = place[travel.origin] // LANES, travel.destination, place[travel.origin] % LANES
    demand, utility, reward = (new_rows((blocks, travel.nodes), np.float32) for _ in range(3))
    np.add.at(demand, cell, travel.demand)
    part = travel.demand / np.maximum(demand[cell], 1e-30)  # of markets that join the same two nodes
    np.add.at(utility, cell, part * travel.utility)
    np.add.at(reward, cell, part * problem.reward)
    padded = np.pad(origins, (0, blocks * LANES - len(origins)), "edge").astype(np.uint32)
    grid = np.arange(-SURE, SURE, 1 / GRID) if problem.surplus_value else np.zeros(0)
    surplus = market_value(0.0, 0 * grid, problem.surplus_value, grid)[0].astype(np.float32)
    return MarketRows(padded, place, demand, utility, reward, surplus)


@kernel_part
def gather_origins(markets: MarketRows, nodes: Indices, is_served: Flags) -> int:
    """Move the origins among these served nodes into the fewest blocks, and return that number."""
    served = vacant = 0
    for node in nodes:
        served += markets.place[node] >= 0
    blocks = -(-served // LANES)
    for node in nodes:
        if markets.place[node] >= blocks * LANES:
            while is_served[markets.origin[vacant]]:
                vacant += 1
            _swap(markets, markets.place[node], int64(vacant))
    return blocks


@kernel_part
def _swap(markets: MarketRows, one: int, other: int) -> None:
    origin, (block, lane), (other_block, other_lane) = (
        markets.origin,
        divmod(one, LANES),
        divmod(other, LANES),
    )
    origin[one], origin[other] = origin[other], origin[one]
    markets.place[origin[one]], markets.place[origin[other]] = one, other
    for table in (markets.demand, markets.utility, markets.reward):
        own, others = table[block, :, lane], table[other_block, :, other_lane]
        for node in range(len(own)):
            own[node], others[node] = others[node], own[node]
