"""Load or compile the search's kernels on a tiny problem, so that doing so counts against no time limit."""

from dataclasses import replace
from functools import cache

import numpy as np

from solvers.lines.passengers.warm_up import one_trip
from solvers.lines.problem import LineProblem
from solvers.lines.search.prepared import PreparedProblem
from solvers.lines.search.ride_tables import has_only_rides
from solvers.lines.space import PlanSpace


def warm_up(problem: LineProblem) -> None:
    """Only those that this problem needs."""
    if problem.space.new_lines or any(problem.space.changes):
        _warm_up(has_only_rides(problem))


@cache
def _warm_up(only_rides: bool) -> None:
    travel = replace(one_trip(), wait=0.0, captive=only_rides)
    zero = np.zeros(2)  # per link, or per station
    space = PlanSpace(
        travel.track, (), (), 1, np.inf, zero, zero, zero, zero, zero, zero + np.inf, zero == 0, zero
    )
    prepared = PreparedProblem(LineProblem(travel, space, np.ones(1)))
    prepared.may_run(prepared.limits.today, 0)
