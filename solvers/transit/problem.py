"""The capacity design problem, as arrays. Passengers' costs are in utility; the operator's are in money."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from solvers.arrays import Floats, dot
from solvers.memory import Sizes
from solvers.transit.footprint import measure
from solvers.transit.passengers.equilibrium import solve_equilibrium
from solvers.transit.routing.groups import Groups, group_origins
from solvers.transit.routing.value import SURPLUS_PER_RIDER, market_value
from solvers.transit.solution import Equilibrium
from solvers.transit.space import DesignSpace
from solvers.transit.travel import Travel


@dataclass(frozen=True)
class DesignProblem:
    """Maximise the markets' value - cost_weight * space.cost(capacity) over the allowed capacities."""

    travel: Travel
    space: DesignSpace
    reward: Floats  # per rider of each market: the fare, and any public benefit
    cost_weight: float = 1.0  # 0 where only the budget limits spending
    surplus_value: float = 0.0  # money per unit of the travellers' utility, where their surplus counts

    def objective(self, capacity: Floats, riders: Floats, route_cost: Floats | None = None) -> float:
        """The markets' `route_cost` gives their surplus more closely than their riders do."""
        share, advantage = self.shares(riders), None
        if self.surplus_value:
            odds = share.clip(1e-300) / (1 - share).clip(1e-9)
            advantage = np.log(odds) if route_cost is None else self.travel.utility - route_cost
        value, _ = market_value(self.reward, share, self.surplus_value, advantage)
        return dot(self.travel.demand, value) - self.cost_weight * self.space.cost(capacity)

    def shares(self, riders: Floats) -> Floats:
        return riders / np.maximum(self.travel.demand, 1e-300)

    @cached_property
    def sizes(self) -> Sizes:
        travel, usable = self.travel, self.space.upper > 0
        links = travel.tail[usable], travel.head[usable]
        return measure(travel.nodes, *links, travel.origin, travel.destination, travel.demand)

    @cached_property
    def groups(self) -> Groups:
        travel = self.travel
        times = travel.quickest_links(np.flatnonzero(self.space.upper > 0))
        return group_origins(travel.graph, times, travel.utility, self.reward)

    @cached_property
    def no_build(self) -> Equilibrium:
        """The passengers' response to the existing capacities alone."""
        return solve_equilibrium(self.travel, self.space.existing)

    @cached_property
    def mean_reward(self) -> float:
        """The problem's scale of money per rider; never zero."""
        demand = self.travel.demand
        mean = float(dot(np.abs(self.reward), demand) / (demand.sum() or 1.0))
        return mean + SURPLUS_PER_RIDER * self.surplus_value or 1.0
