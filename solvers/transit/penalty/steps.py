"""BLOCC's outer steps, where both inner problems are solved on exact routes."""

import numpy as np

from solvers.arrays import Floats
from solvers.bilevel.blocc import Position
from solvers.transit.penalty.saddle import NetworkSaddle
from solvers.transit.solution import Equilibrium

_MOMENTUM, _FIRST_GAIN, _MOST_GAIN = 0.8, 0.3, 3.0
_SETTLING_GAIN = 0.03  # at first: a longer step would throw away what the single loop has reached
# These are shares of the size of what BLOCC descends.
_NOTABLE_PER_LINK, _NOTABLE = 2e-7, (2e-5, 3e-4)  # the more links, the more of them creep at any time
_SETBACK = 1e-4  # such a loss means that steps outrun the inner solves
_LOST = 3e-3  # from this one, under a steep logit, short steps would never find the way back
_LEAST_SIZE = 1e-3  # of all markets' rewards: that size, where next to nothing pays
_BRAKING = 0.6  # of their length is left to steps after a setback
_WINDOW, _DAMPING = 12, 0.35  # so many steps without a notable gain leave this share of their length


class MomentumStep:
    """Steps in proportion to each link's size, as a price moves with the logarithm of a link's capacity.

    A link's steps lengthen while its direction holds, and shorten while it keeps turning back.
    """

    def __init__(self, saddle: NetworkSaddle, gain: float = _FIRST_GAIN) -> None:
        problem, links = saddle.problem, len(saddle.problem.space.twin)
        self._saddle, self._velocity, self._gain = saddle, np.zeros(links), np.full(links, gain)
        self._damping = 1.0
        # Money per place. More is the price of a nearly shut link, which inner solves leave far from settled.
        self._most_pull = 3 * max(problem.mean_reward, problem.cost_weight * problem.space.unit_cost.mean())

    def __call__(self, at: Position[Equilibrium]) -> Floats:
        size = at.x + 0.1 * (at.x.mean() or 1.0)
        ease = self._damping * self._gain * size / max(at.gamma, self._saddle.problem.mean_reward)
        ahead = at.x + _MOMENTUM * self._velocity
        pull = -at.direction.clip(-self._most_pull, self._most_pull)
        following = self._saddle.project(ahead + ease * pull, ease)
        holds = np.sign((following - ahead) * self._velocity)
        self._gain = (self._gain * (1 + 0.1 * holds)).clip(1e-9, _MOST_GAIN)
        self._velocity = following - at.x
        return following


class SettlingStep(MomentumStep):
    """Steps until what BLOCC descends stands still.

    Where routes tie, momentum can swing capacities for ever, so steps that gain nothing shorten.
    """

    _best: Position[Equilibrium]

    def __init__(self, saddle: NetworkSaddle) -> None:
        super().__init__(saddle, _SETTLING_GAIN)
        self.is_settled = False
        self._values: list[float] = []
        self._best_value = self._low = np.inf  # the least of them; the least since the last setback
        self._notable = float(np.clip(_NOTABLE_PER_LINK * len(self._gain), *_NOTABLE))
        self._least_size = _LEAST_SIZE * saddle.problem.mean_reward * saddle.problem.travel.demand.sum()

    def __call__(self, at: Position[Equilibrium]) -> Floats:
        value = self._saddle.descended(at.x, at.gamma, at.response, at.penalised)
        self._values.append(value)
        size = max(abs(value), self._least_size)
        self._judge_windows(self._notable * size)
        self._low = min(self._low, value)
        if value > self._low + _SETBACK * size:
            self._low, self._gain = value, self._gain * _BRAKING
        if value < self._best_value:
            self._best, self._best_value = at, value
        return self._gone_back() if value > self._best_value + _LOST * size else super().__call__(at)

    def _judge_windows(self, notable: float) -> None:
        values = self._values
        self.is_settled = len(values) >= _WINDOW and bool(np.ptp(values[-_WINDOW:]) <= notable)
        if len(values) % _WINDOW == 0 and len(values) > _WINDOW:
            before, lately = np.reshape(values[-2 * _WINDOW :], (2, _WINDOW)).mean(axis=1)
            if lately > before - notable:
                self._damping *= _DAMPING

    def _gone_back(self) -> Floats:
        self._saddle.start_from(self._best.response, self._best.penalised)
        self._velocity[:], self._best_value = 0.0, np.inf  # it is valued anew, in case it was flattered
        self._damping *= _DAMPING
        return self._best.x
