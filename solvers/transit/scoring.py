"""Quick scores for the many designs that a search tries."""

import numpy as np

from solvers.arrays import Floats
from solvers.transit.equilibrium import Passengers
from solvers.transit.problem import DesignProblem
from solvers.transit.solution import Control

_DUST = 1e-6  # of the largest flow: a link with less is not worth building
_TOLERANCE, _ROUNDS, _ATTEMPTS = 1e-6, 15, 5
_TRUSTED = 3e-4  # error in the totals: beyond it a score could mislead, so the solve goes on
_SLOW_SOLVES = 8  # per chain; they take hundreds of times as long, so they must not become the rule
_MOST_REMEMBERED = 1e6  # capacities


class Scorer:
    """Scores capacities on the passengers' response, each solve starting from the last."""

    def __init__(self, problem: DesignProblem, control: Control) -> None:
        self.problem, self.control = problem, control
        self._passengers = Passengers(problem.travel)
        self._record, self._slow_solves_left = -np.inf, _SLOW_SOLVES
        self._known: dict[bytes, tuple[float, Floats]] = {}

    def start_from_prices(self, prices: Floats) -> None:
        self._passengers.start_from_prices(prices)

    def score(self, capacity: Floats) -> tuple[float, Floats]:
        """The objective and the capacities, less any that nobody uses, which only cost."""
        passengers, space = self._passengers, self.problem.space
        is_trusted = self._follow(capacity)
        flow, price = passengers.links.flow, passengers.links.price
        busier = np.maximum(flow, flow[space.twin])
        needed = np.where((price > 0) | (price[space.twin] > 0), capacity, busier) * (
            busier > _DUST * flow.max()
        )
        trimmed = np.minimum(capacity, space.in_whole_steps(np.maximum(needed, space.lower), 1 - 1e-6))
        objective = self.problem.objective(trimmed, passengers.riders())
        if is_trusted or self._record == -np.inf:
            self._record = max(self._record, objective)
        return objective if is_trusted else min(objective, self._record - 1e-6 * abs(self._record)), trimmed

    def _follow(self, capacity: Floats) -> bool:
        """Whether the score can be trusted. Only a design that may set a record is worth a slow solve."""
        passengers = self._passengers
        for attempt in range(_ATTEMPTS):
            passengers.approach(capacity, _TOLERANCE, _ROUNDS)
            if passengers.error <= _TRUSTED:
                return True
            objective = self.problem.objective(capacity, passengers.riders())
            if self.control.stop or (attempt and objective <= self._record):
                return False
        if not self._slow_solves_left:
            return False
        self._slow_solves_left -= 1
        passengers.solve(capacity, _TRUSTED, self.control.cancel)
        return passengers.error <= _TRUSTED

    def recall_or_score(self, capacity: Floats) -> tuple[float, Floats]:
        """A search over whole trains keeps meeting the same designs."""
        if len(self._known) * len(capacity) > _MOST_REMEMBERED:
            self._known.clear()
        if (key := capacity.tobytes()) not in self._known:
            self._known[key] = self.score(capacity)
        return self._known[key]

    def prices(self, capacity: Floats) -> Floats:
        self.score(capacity)
        return np.where(capacity > 0, self._passengers.links.price, np.inf)
