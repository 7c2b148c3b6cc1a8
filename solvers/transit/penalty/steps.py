"""BLOCC's outer steps, where both inner problems are solved on exact routes."""

import numpy as np

from solvers.arrays import Floats
from solvers.bilevel.blocc import Position
from solvers.transit.penalty.saddle import NetworkSaddle
from solvers.transit.solution import Equilibrium

_MOMENTUM, _FIRST_GAIN, _MOST_GAIN = 0.8, 0.3, 3.0
_SETTLING_GAIN = 0.03  # at first: a longer step would throw away what the single loop has reached
_SETBACK, _BRAKING = (
    1e-4,
    0.6,
)  # a loss of this share means that steps outrun the inner solves, so they shorten
_LOST = 3e-3  # and after this one they go back, since a steep logit leaves no way back by short steps
_LEAST_VALUE = 1e-3  # of all markets' rewards: a scale for changes where next to nothing pays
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
        self._best_value = np.inf
        self._low = np.inf  # the least of them since the last setback
        # Of that value. The more links there are, the more of them are creeping at any time.
        self._notable = min(max(2e-7 * len(self._gain), 2e-5), 3e-4)
        self._least_value = _LEAST_VALUE * saddle.problem.mean_reward * saddle.problem.travel.demand.sum()

    def __call__(self, at: Position[Equilibrium]) -> Floats:
        values = self._values
        values.append(self._saddle.descended(at.x, at.gamma, at.response, at.penalised))
        size = max(abs(values[-1]), self._least_value)
        notable, self._low = self._notable * size, min(self._low, values[-1])
        if values[-1] > self._low + _SETBACK * size:
            self._low, self._gain = values[-1], self._gain * _BRAKING
        self.is_settled = len(values) >= _WINDOW and bool(np.ptp(values[-_WINDOW:]) <= notable)
        if len(values) % _WINDOW == 0 and len(values) > _WINDOW:
            before, lately = np.reshape(values[-2 * _WINDOW :], (2, _WINDOW)).mean(axis=1)
            if lately > before - notable:
                self._damping *= _DAMPING
        if values[-1] < self._best_value:
            self._best, self._best_value = at, values[-1]
        elif values[-1] > self._best_value + _LOST * size:
            return self._gone_back()
        return super().__call__(at)

    def _gone_back(self) -> Floats:
        self._saddle.start_from(self._best.response, self._best.penalised)
        self._velocity[:], self._best_value = 0.0, np.inf  # it is valued anew, in case it was flattered
        self._damping *= _DAMPING
        return self._best.x
