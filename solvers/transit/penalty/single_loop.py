"""BLOCC's single-loop form: one step in each inner problem's prices for each step in the capacities.

At given prices, riders' answer to either inner problem is one loading, so a step costs two. The form needs
that answer to be unique, and it is not where routes tie. So riders spread over nearly equal routes, at a
temperature that falls as the steps shorten. The heat also carries capacities past poor local optima.
"""

import math
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np

from solvers.arrays import Floats, dot
from solvers.bilevel.loop import Iterate
from solvers.transit.penalty.saddle import NetworkSaddle, Sweep
from solvers.transit.solution import Equilibrium

_TOLLS = 0.3, 1.7  # first prices, per operator's cost in mean rewards: they steer riders well at once
# A price follows the sign of its link's excess flow more than the size, which falls with 1 / gamma.
_MOMENTUM, _MEMORY = 0.75, 0.65  # of a price's step; of the excess flow's size
_SPEED_UP, _SLOW_DOWN = 1.15, 0.75  # of a link's stride, while its direction holds and where it turns back
_LONGEST_STRIDE = 0.8  # typical link costs: more would leap over every route
_DELAY = 1.5  # above 1, more of the steps are taken while hot
_STIFFNESS = 0.4  # mean rewards per place, when a link's planned flow is off by its own size
_SMALL_FLOW = 0.06  # of the typical flow: links with less are no stiffer
_BUDGET_STIFFNESS, _BUDGET_RATE = 0.4, 0.22  # see `_follow_budget`
_VALUING_STEPS = 5  # between updates of the rewards, where the travellers' surplus counts
_TINY = 1e-100


class Schedule(NamedTuple):
    """Each pair goes geometrically from its first value to its last."""

    gamma: tuple[float, float]
    temperature: tuple[float, float]  # in typical link costs
    stride: tuple[float, float]  # how far a step moves a price, likewise


class SingleLoop:
    """One run, from random prices."""

    def __init__(
        self, saddle: NetworkSaddle, schedule: Schedule, random: np.random.Generator, pool: Executor | None
    ) -> None:
        problem = saddle.problem
        self._saddle, self._schedule, self._pool = saddle, schedule, pool
        self._problem, self._space, self._sweep = problem, problem.space, Sweep(problem)
        self._scale = _typical_cost(problem.travel.link_cost)
        self._capacity, rewards = self._sweep(0.0, problem.travel.utility)
        unit_cost, links = problem.space.unit_cost, len(self._capacity)
        # What a unit of cost counts for, with the budget's multiplier: now, and on a moving average.
        self._cost_price = problem.cost_weight or (rewards or 1.0) / (dot(unit_cost, self._capacity) or 1.0)
        self._mean_cost_price = self._cost_price
        cost = self._cost_price * unit_cost
        self._price = self._penalised_price = cost / problem.mean_reward * random.uniform(*_TOLLS, links)
        # Money per place: what the bounds and the opposite link add to the cost, or take off it.
        self._premium = np.where(problem.space.lower > 0, -cost, 0.0)
        self._velocity, self._size, self._boost = np.zeros(links), np.zeros(links), np.ones(links)
        self.gamma, self._steps = schedule.gamma[0], 0

    def step(self, done: float) -> None:
        """With this share of the schedule behind it."""
        self.gamma, temperature, stride = (a * (b / a) ** done**_DELAY for a, b in self._schedule)
        temperature *= self._scale
        if self._steps % _VALUING_STEPS == 0:
            self._saddle.value_riders_at(self._price)
        self._steps += 1
        # BLOCC's direction, cost + gamma * (price - penalised price), is then zero but for the limits.
        margin = self._cost_price * self._space.unit_cost + self._premium
        self._penalised_price = np.maximum(self._price + margin / self.gamma, 0.0)
        flow, planned = self._flows(temperature)
        self._capacity = self._within_limits(planned, temperature) if self._space.limits else planned
        self._move_prices(flow - self._capacity, stride)

    def scored(self) -> Iterate[Equilibrium]:
        """The present design, with both inner problems solved on exact routes."""
        saddle = self._saddle
        x = saddle.project(self._capacity)
        saddle.start_from(self._price, self._penalised_price)
        response, planned = (saddle.max_min(x, gamma, None) for gamma in (np.inf, self.gamma))
        return saddle.iterate(x, response, planned, np.inf)

    def _flows(self, temperature: float) -> tuple[Floats, Floats]:
        """Of the passengers' own problem, and of the penalised one."""
        true = self._price, self._problem.travel.utility, temperature
        penalised = self._penalised_price, self._saddle.utility(self.gamma), temperature
        if self._pool is None:
            return self._sweep(*true)[0], self._saddle.sweep(*penalised)[0]
        beside = self._pool.submit(self._saddle.sweep, *penalised)
        return self._sweep(*true)[0], beside.result()[0]

    def _within_limits(self, planned: Floats, temperature: float) -> Floats:
        """The best capacities in an augmented Lagrangian of planned <= x, whose multipliers then move."""
        space, twin = self._space, self._space.twin
        typical = dot(planned, planned) / (planned.sum() + _TINY)
        size = np.maximum(np.maximum(planned, planned[twin]), space.lower) + _SMALL_FLOW * typical + _TINY
        # Tied routes swap over a premium of gamma times the temperature, so a longer step would swing.
        stiffness = min(self.gamma * temperature, _STIFFNESS * self._problem.mean_reward) / size
        # A link's next premium is max(least, pull - stiffness * x). At the best x, twins' premiums cancel.
        least = -self.gamma * self._price - self._cost_price * space.unit_cost
        pull = np.maximum(self._premium, least) + stiffness * planned
        best = np.maximum((pull + pull[twin]) / 2, np.maximum(pull + least[twin], pull[twin] + least))
        capacity = (best / stiffness).clip(space.lower, space.upper)
        self._premium = np.maximum(least, pull - stiffness * capacity)
        if space.budget < np.inf:
            self._follow_budget(capacity)
        return capacity

    def _follow_budget(self, capacity: Floats) -> None:
        """Costs count more by a power of the overspending, and their mean price trails that."""
        space = self._space
        spent, spare = dot(space.unit_cost, capacity - space.lower), space.budget - space.cost(space.lower)
        excess = min(max((spent + _TINY) / (max(spare, 0.0) + _TINY), 1 / math.e), math.e)
        self._cost_price = max(self._mean_cost_price * excess**_BUDGET_STIFFNESS, self._problem.cost_weight)
        self._mean_cost_price *= (self._cost_price / self._mean_cost_price) ** _BUDGET_RATE

    def _move_prices(self, excess: Floats, stride: float) -> None:
        """Dual ascent in the passengers' own problem, with momentum and a stride for each link."""
        self._size = np.where(self._size > 0, _MEMORY * self._size + (1 - _MEMORY) * abs(excess), abs(excess))
        push = excess / (self._size + _TINY)
        boost = self._boost * np.where(push * self._velocity > 0, _SPEED_UP, _SLOW_DOWN)
        self._boost = np.maximum(np.minimum(boost, _LONGEST_STRIDE / stride), 1.0)
        velocity = _MOMENTUM * self._velocity + (1 - _MOMENTUM) * push
        self._price = np.maximum(self._price + self._scale * stride * self._boost * velocity, 0.0)
        self._velocity = velocity * (self._price > 0)


def _typical_cost(link_cost: Floats) -> float:
    """Routes differ by about a link's cost, but the logit changes over about 1 whatever the links are."""
    positive = link_cost[link_cost > 0]
    return float(np.clip(np.median(positive) if len(positive) else 0.0, 0.2, 2.0))
