"""The capacity design problem, as arrays. Passengers' costs are in utility; the operator's are in money."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from solvers.arrays import Floats, Ints, dot
from solvers.transit.graph import Graph, build_graph
from solvers.transit.space import DesignSpace


@dataclass(frozen=True)
class Travel:
    """What passengers choose from. A market whose best route costs d rides with share expit(utility - d)."""

    nodes: int
    tail: Ints  # per link
    head: Ints
    link_cost: Floats  # >= 0
    origin: Ints  # per market, in any order; never equal to the destination
    destination: Ints
    demand: Floats  # >= 0
    utility: Floats

    @cached_property
    def graph(self) -> Graph:
        return build_graph(self.nodes, self.tail, self.head, self.origin, self.destination, self.demand)

    def has_layout_of(self, other: "Travel") -> bool:
        """Whether routes of the one are routes of the other."""
        ends = ("tail", "head", "origin", "destination")
        return all(np.array_equal(getattr(self, end), getattr(other, end)) for end in ends)


@dataclass(frozen=True)
class DesignProblem:
    """Maximise reward @ riders - cost_weight * space.cost(capacity) over the allowed capacities."""

    travel: Travel
    space: DesignSpace
    reward: Floats  # per rider of each market: the fare, and any public benefit
    cost_weight: float = 1.0  # 0 where only the budget limits spending

    def objective(self, capacity: Floats, riders: Floats) -> float:
        return dot(self.reward, riders) - self.cost_weight * self.space.cost(capacity)

    @cached_property
    def mean_reward(self) -> float:
        """The problem's scale of money per rider; never zero."""
        demand = self.travel.demand
        return float(dot(np.abs(self.reward), demand) / (demand.sum() or 1.0)) or 1.0
