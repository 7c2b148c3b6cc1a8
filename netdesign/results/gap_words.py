"""How far a design may be from the best one, and whether more search is likely to get closer."""

import math

from netdesign.results.result import PROOF_TOLERANCE, ResultData
from netdesign.wording import amount, percent
from solvers.registry import DEFAULT_SOLVER

_CLOSE = 0.01  # of the gain: a smaller gap leaves little to search for
_LATE, _NOTABLE = 0.25, 0.005  # a search still improves if it found this share of the gain in that last part
_MANY_STATIONS = 120  # with whole trains, ten times the search then adds about 1% on most generated cities
_SETTLED = 400  # moves, times a plan's calls at stations to the power 1.5: more then gain 1% at most


def bound(result: ResultData, name: str) -> str:
    """`name` is the objective's."""
    limit, reached = result.upper_bound, result.objective
    room = result.sense * (limit - reached)
    if result.proven_optimal:
        slack = f" by more than {amount(room)}" if room > PROOF_TOLERANCE * abs(reached) else ""
        proof = "Proven optimal for the input as read" if result.network.doubts else "Proven optimal"
        passes = "exceeds" if result.sense > 0 else "beats"
        return f"{proof}: no allowed design {passes} this design's {name} of {amount(reached)}{slack}."
    if not math.isfinite(limit):
        return "No upper bound is known for this design."
    said = f"Upper bound: no allowed design exceeds {amount(limit)} in {name}"
    if result.sense < 0:
        said = f"Bound: no allowed plan takes fewer than {amount(limit)} {name}"
    if not 0 < room < math.inf or not result.is_allowed:
        return f"{said}."
    said += f", so the best one is at most {amount(room)} better than this one"
    if math.isfinite(result.gap):
        said += f", which is {percent(result.gap)} of its gain over no build"
    return f"{said}. {_advice(result)}"


def _advice(result: ResultData) -> str:
    run = result.run
    if result.gap <= _CLOSE:
        return "More search can add little."
    if run.stop == "evaluated" and result.lines is None:
        is_lumpy = result.program.problem.space.is_lumpy
        return "The bound may be out of reach" + ("; a design run finds a tighter one." if is_lumpy else ".")
    if run.solver != DEFAULT_SOLVER or not run.history:
        return "The bound may be out of reach."
    if result.lines is not None and run.stop != "interrupted":
        return _advice_on_lines(result)
    if run.stop == "interrupted" or _late_gain(result) > _NOTABLE * max(result.gain, 0.0):
        return "The search was still improving, so a longer time limit is likely to pay."
    space = result.program.problem.space
    if run.stop == "converged" and space.step and len(space.station_cost) >= _MANY_STATIONS:
        return f"With whole trains on so many stations, seeds often end a percent apart, so {_longer(result)}"
    return "The search had stopped improving, and the bound may be out of reach, so more search may not pay."


def _advice_on_lines(result: ResultData) -> str:
    """A run cools to a standstill however short it is, so its history cannot tell."""
    lines = result.response.design
    if result.run.iterations >= _SETTLED * max(len(lines.links) + len(lines), 1) ** 1.5:
        return "The bound is loose for lines, and the search was long for this plan, so more may not pay."
    return f"The search was short for this plan, so {_longer(result)}"


def _longer(result: ResultData) -> str:
    limit = amount(float(f"{max(10 * result.run.solve_seconds, 10):.1g}"))
    return f"a time limit of {limit} seconds is likely to pay."


def _late_gain(result: ResultData) -> float:
    """What the last part of the search added. Infinite if it had hardly begun."""
    first, *_, last = result.run.history[0], *result.run.history
    until = (1 - _LATE) * last.seconds
    if first.seconds > until and result.run.stop == "time limit":
        return math.inf
    early = [step.objective for step in result.run.history if step.seconds <= until] or [first.objective]
    return last.objective - max(early)
