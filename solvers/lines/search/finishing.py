"""From the search's best plans to the one that is delivered."""

from collections.abc import Iterator

import numpy as np

from solvers.control import Control
from solvers.lines.plan import Plan, segments_of
from solvers.lines.problem import LineProblem
from solvers.lines.search.chain import ScoredPlan
from solvers.lines.search.figures import worth
from solvers.lines.search.moves import mark, new_draft
from solvers.lines.search.packing import PackedPlan
from solvers.lines.search.prepared import PreparedProblem
from solvers.lines.solution import PlanSolution
from solvers.lines.verify import verified

_NOTHING = 1e-7  # of the potential earnings: the rounding of a score in single precision
_OVERFULL = 1 + 1e-6  # of its places: the passengers' problem is solved no closer
_TIDYINGS = 3  # passes over the lines; a later one seldom finds anything


def best_of(solutions: list[PlanSolution]) -> PlanSolution:
    """The first of equals. An objective counts only where all are served and their problem is solved."""
    return max(
        solutions, key=lambda each: (np.isfinite(each.objective), each.assignment.converged, each.objective)
    )


def delivered(prepared: PreparedProblem, finalists: list[ScoredPlan], control: Control) -> list[PlanSolution]:
    """The best finalist by its verified objective, tidied; nothing if none is allowed."""
    problem = prepared.problem
    finalists = [
        each for each in finalists if each.worth > -np.inf and problem.space.allows(prepared.plan(each.lines))
    ]
    if not finalists:
        return []
    if control.stop or not any(prepared.evaluate(each.lines.copy()).crowding for each in finalists):
        finalists = finalists[:1]
    solutions = [with_enough_departures(problem, prepared.plan(each.lines)) for each in finalists]
    best = best_of(solutions)
    found = next(each for each, solution in zip(finalists, solutions, strict=True) if solution is best)
    plan = prepared.plan(_tidied(prepared, found, control))
    if plan == prepared.plan(found.lines) or not problem.space.allows(plan):
        return [best]
    tidy = with_enough_departures(problem, plan)
    is_as_good = tidy.objective >= best.objective - 10 * _NOTHING * prepared.potential
    return [tidy if is_as_good and tidy.assignment.converged >= best.assignment.converged else best]


def _tidied(prepared: PreparedProblem, found: ScoredPlan, control: Control) -> PackedPlan:
    """Undo whatever gains nothing: lines, ends and departures that nobody needs, and changes to today's."""
    best, lines = found.worth, found.lines.copy()
    figures, stream = prepared.evaluate(lines), np.zeros(1, np.uint64)
    for _ in range(_TIDYINGS):
        before = lines
        for slot in range(len(lines.length)):
            options = _simpler(prepared, lines, slot)
            while (simpler := next(options, None)) is not None and not control.stop:
                draft, tried = new_draft(simpler, len(prepared.tracks.degree), stream), lines.copy()
                mark(draft.changed, slot)
                after = prepared.attempt(tried, figures, draft, best - _NOTHING * prepared.potential)
                if (value := worth(after, prepared.scoring)) > -np.inf and tried.equals(simpler):
                    best, lines, figures = max(best, value), simpler, after
                    options = _simpler(prepared, simpler, slot)
                elif not tried.equals(lines):  # it was taken, but beyond a limit or with more departures
                    prepared.evaluate(lines.copy())
        if lines is before:
            break
    return lines


def _simpler(prepared: PreparedProblem, lines: PackedPlan, slot: int) -> Iterator[PackedPlan]:
    """Each is a step nearer to today's line, or to none. The largest steps come first."""
    today = prepared.limits.today
    route, departures = lines.route[slot, : lines.length[slot]].tolist(), lines.departures[slot]
    was, was_departures = today.route[slot, : today.length[slot]].tolist(), today.departures[slot]
    options = []
    if route != was:
        options.append((was, departures if route else was_departures))
        options += [(rest, departures) for end, rest in _trimmed(route) if end not in was]
    if route and departures != was_departures:
        options.append((route, was_departures if was else prepared.limits.min_departures))
        options.append((route, departures + np.clip(was_departures - departures, -1, 1)))
    for stations, count in options:
        if (stations, count) != (route, departures):
            simpler = lines.copy()
            simpler.route[slot, : len(stations)] = stations
            simpler.length[slot], simpler.departures[slot] = len(stations), count
            if prepared.may_run(simpler, slot):
                yield simpler


def _trimmed(route: list[int]) -> list[tuple[int, list[int]]]:
    return [(route[0], route[1:]), (route[-1], route[:-1])] if len(route) > 2 else []


def with_enough_departures(problem: LineProblem, plan: Plan) -> PlanSolution:
    """Verify a plan, and add departures until no overfull line may have another."""
    solution = verified(problem, plan, "converged")
    while (more := _with_more_departures(problem, solution)) is not None:
        solution = verified(problem, more, "converged")
    return solution


def _with_more_departures(problem: LineProblem, solution: PlanSolution) -> Plan | None:
    space, plan, assignment = problem.space, solution.plan, solution.assignment
    segments = segments_of(plan, space.track.opposite)
    is_overfull = (assignment.flow > space.max_load * segments.places * _OVERFULL) | (assignment.delay > 1e-6)
    raised = plan
    for place in np.unique(segments.line[is_overfull]).tolist():
        departures = max(np.floor(plan[place].departures) + 1, space.min_departures)
        more = (*raised[:place], plan[place]._replace(departures=float(departures)), *raised[place + 1 :])
        raised = more if space.allows(more) else raised
    return None if raised is plan else raised
