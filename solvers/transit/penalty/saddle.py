"""The network as a bilevel problem, whose max-min solver is the passengers' problem on sparse route flows.

With f = -objective, the penalised problem divided by gamma is the passengers' problem with each market's
utility raised by reward / gamma, so one solver serves for both of BLOCC's inner problems. Where the
travellers' surplus counts, the reward is the slope of a market's value at the last true response.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.special import xlogy

from solvers.arrays import Floats, dot
from solvers.bilevel.loop import Iterate
from solvers.transit.passengers.equilibrium import Passengers
from solvers.transit.problem import DesignProblem
from solvers.transit.routing.groups import in_rows
from solvers.transit.routing.loading import load_blocks, new_loading, new_scratch
from solvers.transit.routing.near_links import new_bushes
from solvers.transit.routing.soft_loading import SoftScratch, load_softly, new_soft_scratch
from solvers.transit.routing.value import marginal_reward
from solvers.transit.solution import Equilibrium

# Of the typical capacity. A link without capacity has no price, so BLOCC could not tell whether to open it.
_FLOOR = 1e-4
_LEAST_ERROR, MOST_ERROR = 1e-8, 1e-3  # of an inner solve


class Sweep:
    """Loadings at prices that change little between calls, so that each repairs the trees of the last."""

    def __init__(self, problem: DesignProblem) -> None:
        travel = problem.travel
        self._problem, self._graph, self._scratch = problem, travel.graph, new_scratch(travel.graph)
        self._loading = new_loading(travel.graph, travel.utility, problem.reward + problem.surplus_value)
        self._time = np.where(problem.space.upper > 0, travel.link_cost, np.inf)

    def __call__(
        self, price: Floats | float, utility: Floats, temperature: float = 0.0
    ) -> tuple[Floats, float]:
        """The flows and, at temperature 0, their riders' rewards."""
        self._loading.cost[:], self._loading.utility[:] = self._time + price, utility
        if temperature:
            groups = self._problem.groups
            groups = groups._replace(utility=in_rows(utility, groups.slot, len(groups.utility)))
            load_softly(self._graph, groups, self._loading, self._soft, temperature, True, 0, 1)
        else:
            load_blocks(self._graph, self._loading, self._scratch, 0, 1)
        return self._loading.flow[0].copy(), float(self._loading.rewards[0])

    @cached_property
    def _soft(self) -> SoftScratch:
        return new_soft_scratch(self._graph, new_bushes(self._graph, self._problem.groups))


class NetworkSaddle:
    """The design problem as BLOCC sees it. Capacities keep a small floor, which `built` takes off again."""

    def __init__(
        self, problem: DesignProblem, rounds: int = 8, error_per_step: float = 0.03, spare_rounds: int = 0
    ) -> None:
        """An inner solve need only be much closer than the outer step was long, and goes on at the next.

        It takes `spare_rounds` more only while it is too far off to show the way.
        """
        self.problem, self._error_per_step = problem, error_per_step
        self._rounds, self._spare_rounds = rounds, spare_rounds
        travel, space = problem.travel, problem.space
        self.sweep = Sweep(problem)
        flow, _ = self.sweep(0.0, travel.utility)
        self.typical_capacity = float(flow.sum() / max(len(flow), 1)) or 1.0
        spare = space.budget - space.capacity_cost(space.lower)
        affordable = spare / (space.unit_cost[space.upper > 0].sum() or 1.0)
        self._floor = np.clip(_FLOOR * min(self.typical_capacity, affordable), space.lower, space.upper)
        self._space = replace(space, lower=self._floor)
        self._passengers = {is_penalised: Passengers(travel) for is_penalised in (False, True)}
        self._last: dict[bool, Equilibrium] = {}
        self._reward = problem.reward + problem.surplus_value
        self._starts: dict[bool, Equilibrium | Floats | None] = {}
        self._fills_step = False  # whether the penalised start is a convex step's prices, and so the answer

    def start_from(self, response: Equilibrium | Floats, planned: Equilibrium | Floats | None = None) -> None:
        """Answers or prices for the next two inner solves, whatever `start` they are given."""
        self._starts, self._fills_step = {False: response, True: planned}, False

    def utility(self, gamma: float) -> Floats:
        """Of each market, in the inner problem at this gamma."""
        return self.problem.travel.utility + self._reward / gamma

    def max_min(self, x: Floats, gamma: float, start: Equilibrium | None) -> Equilibrium:
        is_penalised = gamma < np.inf
        passengers = self._passengers[is_penalised]
        rounds = self._rounds
        given = self._starts.pop(is_penalised, None)
        near = start if given is None else given
        if isinstance(near, np.ndarray):
            passengers.start_from_prices(near)
            rounds = 0 if is_penalised and self._fills_step else rounds
        elif near is not None and near is not self._last.get(is_penalised):
            passengers.start_from(near)
        passengers.utility[:] = self.utility(gamma)
        moved = np.abs(x - passengers.links.capacity).sum() / (x.sum() or 1.0)
        passengers.approach(x, min(max(self._error_per_step * moved, _LEAST_ERROR), MOST_ERROR), rounds)
        if self._spare_rounds and passengers.error > MOST_ERROR:
            passengers.approach(x, MOST_ERROR, self._spare_rounds)
        self._last[is_penalised] = passengers.equilibrium()
        return self._last[is_penalised]

    def gradient(self, x: Floats, gamma: float, saddle: Equilibrium) -> Floats:
        if gamma == np.inf and self.problem.surplus_value:  # no inner solve is under way now
            self._value_riders(saddle.riders)
        return self.problem.cost_weight * self.problem.space.unit_cost / gamma - saddle.price

    def value_riders_at(self, price: Floats) -> None:
        """Where the travellers' surplus counts, take the rewards from the shares at these prices."""
        if self.problem.surplus_value:
            passengers = self._passengers[False]
            passengers.start_from_prices(price)
            passengers.approach(self.problem.space.upper.clip(0, 1), np.inf, rounds=0)
            self._value_riders(passengers.riders())

    def _value_riders(self, riders: Floats) -> None:
        problem = self.problem
        self._reward = marginal_reward(problem.reward, problem.shares(riders), problem.surplus_value)

    def upper(self, x: Floats, saddle: Equilibrium) -> float:
        return -self.problem.objective(x, saddle.riders, saddle.route_cost)

    def lower(self, x: Floats, saddle: Equilibrium) -> float:
        """The passengers' disutility per traveller, up to a constant."""
        travel = self.problem.travel
        riders, others = saddle.riders, (travel.demand - saddle.riders).clip(0)
        entropy = (xlogy(riders, riders) + xlogy(others, others)).sum()
        total = entropy - dot(travel.utility, riders) + dot(travel.link_cost, saddle.flow)
        return float(total / (travel.demand.sum() or 1.0))

    def descended(self, x: Floats, gamma: float, response: Equilibrium, planned: Equilibrium) -> float:
        """What BLOCC descends. From the Lagrangians, on which an inexact inner solve has far less effect."""
        gap = (self.lower(x, planned) - self.lower(x, response)) * self.problem.travel.demand.sum()
        gap += dot(planned.price, planned.flow - x) - dot(response.price, response.flow - x)
        return self.upper(x, planned) + gamma * gap

    def iterate(self, x: Floats, response: Equilibrium, planned: Equilibrium, residual: float) -> Iterate:
        """Of a method that plans for flows other than the passengers' true response."""
        now = Iterate(x=x, y=response, objective=self.upper(x, response), residual=residual)
        gap = self.lower(x, planned) - self.lower(x, response)
        return replace(now, follower_gap=gap, y_penalised=planned, penalised_objective=self.upper(x, planned))

    def project(self, x: Floats, ease: Floats | float = 1.0) -> Floats:
        return self._space.project(x, ease)

    def built(self, x: Floats) -> Floats:
        """The design that x stands for."""
        return np.where(x <= self._floor * (1 + 1e-9), self.problem.space.lower, x)

    def random_start(self, seed: int) -> Floats:
        return self.typical_capacity * np.random.default_rng(seed).random(len(self._floor))

    def convex_step(self, prices: Floats, gamma: float) -> Floats:
        """The best capacities once the passengers' value function is linearised at these prices.

        This is the difference-of-convex step. Where any x >= 0 is allowed, it is the flow of one loading.
        """
        penalised = prices + self.problem.cost_weight * self.problem.space.unit_cost / gamma
        self._starts[True], self._fills_step = penalised, True
        return self.sweep(penalised, self.utility(gamma))[0]
