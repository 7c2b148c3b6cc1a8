"""Follow a penalty method on the network, and score its design as every other is scored."""

import math
from dataclasses import replace

from solvers.bilevel.loop import Iterate, Result
from solvers.control import Control, Step, Stop
from solvers.transit.penalty.saddle import MOST_ERROR, NetworkSaddle
from solvers.transit.solution import Equilibrium, Solution
from solvers.transit.verify import verified


class Watch:
    """A callback that keeps the history and the best iterate, and stops when the control says so."""

    best: Iterate[Equilibrium]

    def __init__(self, control: Control, reports: bool = True, typical_steps: int = 300) -> None:
        """`typical_steps` is for the progress bar, since no method knows how many it will take."""
        self.control, self._reports, self._typical_steps = control, reports, typical_steps
        self._history: list[Step] = []
        self._steps = 0

    def __call__(self, now: Iterate[Equilibrium]) -> Stop | None:
        control, history = self.control, self._history
        # An inner solve that is far from done can flatter its capacities.
        is_sound = max(now.y.residuals.share, now.y.residuals.route) <= MOST_ERROR
        if not history or (is_sound and now.objective < self.best.objective):
            self.best = now
        history.append(Step(control.seconds, -now.objective, -now.penalised_objective, now.follower_gap))
        self.count_step()
        return control.stop

    def count_step(self) -> None:
        """Also for a step whose design is not scored."""
        self._steps += 1
        if self._reports and self._history:
            self.control.report(1 - math.exp(-self._steps / self._typical_steps), -self.best.objective)

    def solution(self, saddle: NetworkSaddle, result: Result[Equilibrium]) -> Solution:
        """The last iterate, verified; or the best one, if the run was cut short."""
        cut_short = None if result.converged else self.control.stop
        last = self.best if cut_short else result
        stop: Stop = "converged" if result.converged else cut_short or "iteration limit"
        return replace(
            verified(saddle.problem, saddle.built(last.x), stop, last.y),
            iterations=self._steps,
            history=tuple(self._history),
            penalised_objective=-last.penalised_objective,
            follower_gap=last.follower_gap,
        )
