"""iP-DCA on the network: a closed-form step, under a penalty that rises until passengers lose nothing.

The passengers' optimal value is convex in the capacities, with slope -price. With that tangent in its place,
and without the proximal term, which a unique minimiser does not need, each convex program is one loading.
"""

from collections.abc import Iterator

import numpy as np

from solvers.bilevel.loop import Iterate, run
from solvers.bilevel.steps import norm, raised_penalty
from solvers.control import DEFAULTS, Control, Options
from solvers.transit.penalty.saddle import NetworkSaddle
from solvers.transit.penalty.watch import Watch
from solvers.transit.problem import DesignProblem
from solvers.transit.solution import Equilibrium, Solution

TOLERANCE, MOST_STEPS = 1e-4, 2000


def solve_ipdca(problem: DesignProblem, control: Control, options: Options = DEFAULTS) -> Solution:
    saddle = NetworkSaddle(problem)
    watch = Watch(control)
    return watch.solution(saddle, run(_iterates(saddle, options.seed), TOLERANCE, MOST_STEPS, watch))


def _iterates(saddle: NetworkSaddle, seed: int) -> Iterator[Iterate[Equilibrium]]:
    travellers = saddle.problem.travel.demand.sum() or 1.0
    x, penalty = saddle.project(saddle.random_start(seed)), 1.0
    response = planned = saddle.max_min(x, np.inf, None)
    while True:
        gamma = penalty * saddle.problem.mean_reward
        following = saddle.project(saddle.convex_step(response.price, gamma))
        planned = saddle.max_min(following, gamma, planned)  # the step's own flows
        tangent = saddle.lower(x, response) - float(response.price @ (following - x) / travellers)
        excess = max(saddle.lower(following, planned) - tangent, 0.0)
        moved = norm(following - x) / (saddle.typical_capacity + norm(x))
        x, penalty = following, raised_penalty(penalty, moved, excess)
        response = saddle.max_min(x, np.inf, response)
        yield saddle.iterate(x, response, planned, max(moved, excess))
