"""BLOCC on the network: a whole run, and a short one that refines a good design.

A run takes most of its steps in the single-loop form, which is cheap. It ends with steps that solve both
inner problems on exact routes, and only those can show that it has converged.
"""

from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from solvers.arrays import Floats
from solvers.bilevel.blocc import blocc
from solvers.bilevel.loop import Iterate, Result
from solvers.control import DEFAULTS, Control, Options
from solvers.transit.penalty.saddle import NetworkSaddle
from solvers.transit.penalty.single_loop import Schedule, SingleLoop
from solvers.transit.penalty.steps import MomentumStep, SettlingStep
from solvers.transit.penalty.watch import Watch
from solvers.transit.problem import DesignProblem
from solvers.transit.solution import Equilibrium, Solution

# The single loop. The first start takes the middle of each range, and the others draw from it.
_STEPS, _LIMITED_STEPS = 150, 350  # under limits, their multipliers must settle as well
_FIRST_GAMMA, _LAST_GAMMA = (0.7, 6.0), 200.0  # mean rewards, where gamma rises
_FIRST_TEMPERATURE, _LAST_TEMPERATURE = (0.15, 0.6), 0.002
_FIRST_STRIDE, _LAST_STRIDE = (0.1, 1.0), 4e-4
_STARTS_WORK, _MOST_STARTS = 3e5, 24  # over a loading's work: on a small network one link matters more
_SCORES_WORK, _SCORES = 1e6, (2, 20)  # likewise, of designs on the way that are scored for the history
_SHARE_OF_TIME = 0.6  # of a time limit: a single loop that would take longer cools faster

# The steps on exact routes.
_MOST_STEPS = 3000
_ROUNDS, _SPARE_ROUNDS = 2, 30  # of an inner solve; it needs the spare ones where the logit is steep
_REFINING_GAMMAS = 100.0, 300.0  # mean rewards: so high that the planned flows are nearly the true ones
_WORTH_A_THREAD = 2e4  # work of a loading; below it, handing an inner solve over takes as long as doing it


class _End(NamedTuple):
    """Where a single loop ended."""

    scored: Iterate[Equilibrium]
    gamma: float
    is_hurried: bool  # by the time limit


def solve_blocc(problem: DesignProblem, control: Control, options: Options = DEFAULTS) -> Solution:
    """BLOCC from a seeded start until it settles, with no further polish.

    Without a gamma it rises, and a small network gets several starts.
    """
    work, random = problem.travel.graph.work, np.random.default_rng(options.seed)
    count = 1 if options.gamma else int(np.clip(_STARTS_WORK / work, 1, _MOST_STARTS))
    scores = int(np.clip(_SCORES_WORK / work, *_SCORES)) if count == 1 else 1
    steps = _LIMITED_STEPS if problem.space.limits else _STEPS
    saddle = NetworkSaddle(problem, _ROUNDS, spare_rounds=_SPARE_ROUNDS)
    watch = Watch(control, typical_steps=count * steps)
    with ThreadPoolExecutor(1) as threads:
        pool = threads if options.threads > 1 and work >= _WORTH_A_THREAD else None
        ends: list[_End] = []
        while len(ends) < count and not (ends and ends[-1].is_hurried):
            schedule = _schedule(problem, options.gamma, random if ends else None)
            ends.append(_follow(SingleLoop(saddle, schedule, random, pool), steps, scores, watch))
        result = _settle(saddle, min(ends, key=lambda end: end.scored.objective), watch, pool)
    solution = watch.solution(saddle, result)
    return replace(solution, stop=control.stop or "time limit") if ends[-1].is_hurried else solution


def _schedule(problem: DesignProblem, gamma: float | None, random: np.random.Generator | None) -> Schedule:
    def draw(between: tuple[float, float]) -> float:
        return between[0] * (between[1] / between[0]) ** (random.random() if random else 0.5)

    rising = problem.mean_reward * draw(_FIRST_GAMMA), problem.mean_reward * _LAST_GAMMA
    return Schedule(
        (gamma, gamma) if gamma else rising,
        (draw(_FIRST_TEMPERATURE), _LAST_TEMPERATURE),
        (draw(_FIRST_STRIDE), _LAST_STRIDE),
    )


def _follow(loop: SingleLoop, steps: int, scores: int, watch: Watch) -> _End:
    """Run a single loop to its end, and score so many designs on the way, the last among them."""
    control, began = watch.control, watch.control.seconds
    allowed = max(_SHARE_OF_TIME * (control.time_limit or np.inf) - began, 1e-9)
    step, done = 0, 0.0
    while True:
        step, before = step + 1, done
        by_clock = 1.0 if control.stop else (control.seconds - began) / allowed
        loop.step(done := min(max(step / steps, by_clock), 1.0))
        if int(done * scores) == int(before * scores):
            watch.count_step()
            continue
        watch(scored := loop.scored())
        if done == 1:
            return _End(scored, loop.gamma, is_hurried=step < steps)


def _settle(saddle: NetworkSaddle, end: _End, watch: Watch, pool: Executor | None) -> Result[Equilibrium]:
    step = SettlingStep(saddle)
    saddle.start_from(end.scored.y, end.scored.y_penalised)
    run = partial(blocc, step=step, tolerance=-1.0, max_steps=_MOST_STEPS, pool=pool)  # `step` decides
    result = run(saddle, end.scored.x, end.gamma, callback=lambda now: watch(now) or step.is_settled)
    return replace(result, stop="converged") if step.is_settled else result


def refine(
    problem: DesignProblem, capacity: Floats, price: Floats, steps: int, control: Control
) -> tuple[Floats, Floats]:
    """The best capacities, with their prices, on a few short steps of BLOCC at a high gamma.

    Capacities can move along a ridge, such as two full directions, that steps in prices keep falling off.
    """
    saddle = NetworkSaddle(problem, rounds=4)
    saddle.start_from(price)
    watch = Watch(control, reports=False)
    gammas, step = [problem.mean_reward * gamma for gamma in _REFINING_GAMMAS], MomentumStep(saddle)
    blocc(saddle, capacity, gammas, step=step, stage_steps=steps * 2 // 3, max_steps=steps, callback=watch)
    return saddle.built(watch.best.x), watch.best.y.price
