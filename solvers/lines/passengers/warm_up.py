"""Load or compile these kernels on a tiny problem, so that doing so counts against no time limit."""

from functools import cache

import numpy as np

from solvers.lines.passengers.assignment import mix_of
from solvers.lines.passengers.equilibrium import assign
from solvers.lines.passengers.strategies import Strategies
from solvers.lines.plan import Line
from solvers.lines.travel import LineTravel, Track


def one_trip() -> LineTravel:
    ends, one = np.array([0, 1]), np.ones(1)
    track = Track(2, ends, 1 - ends, np.ones(2), 1 - ends, np.zeros(2, bool), np.ones(2, bool))
    return LineTravel(track, ends[:1], ends[1:], one, one, 1.0, 1.0, 1.0, 0.0)


@cache
def warm_up(may_fill: bool = True) -> None:
    """Without `may_fill`, the kernels for crowding, tracing and BLOCC are loaded when first needed."""
    travel, plan = one_trip(), (Line((0,), 1.0, 0.2 if may_fill else np.inf),)
    answer = assign(travel, plan)
    if may_fill:
        Strategies(travel, plan).savings(mix_of(answer), answer.riders, answer.delay)
