"""The search from end to end: what is given, what is found, and what is delivered."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from solvers.control import Control, Step, Stop
from solvers.errors import UnsupportedProblemError
from solvers.lines.passengers.equilibrium import free_assignment
from solvers.lines.plan import Plan
from solvers.lines.problem import LineProblem
from solvers.lines.search.finishing import best_of, delivered, with_enough_departures
from solvers.lines.search.packing import pack
from solvers.lines.search.population import Population
from solvers.lines.search.prepared import PreparedProblem
from solvers.lines.search.settings import PlanSearchSettings
from solvers.lines.search.tracks import departure_cost
from solvers.lines.solution import PlanSolution
from solvers.memory import free_memory

_THREAD_BYTES = 100  # per pair of stations: twice a thread's working space, to leave room for the rest


def search(
    problem: LineProblem,
    seed: int,
    control: Control,
    threads: int = 1,
    start: Plan | None = None,
    settings: PlanSearchSettings | None = None,
) -> PlanSolution:
    """The best plan found.

    It is no worse than today's lines, nor than `start`, where those are allowed and once they have the
    departures that their riders need.
    """
    space = problem.space
    today = tuple(line._replace(today=place) for place, line in enumerate(space.today))
    given = [plan for plan in dict.fromkeys((start, today)) if plan is not None and space.allows(plan)]
    solutions = [with_enough_departures(problem, plan) for plan in given]
    history: list[Step] = []
    nearest, moves = today, 0
    if space.new_lines or any(space.changes):
        _refuse_endless_departures(problem)
        prepared = PreparedProblem(problem)
        threads = int(np.clip(free_memory() / (_THREAD_BYTES * space.track.stations**2), 1, threads))
        with ThreadPoolExecutor(threads) as pool:
            population = Population(prepared, settings or PlanSearchSettings(), seed, control, pool, threads)
            population.search([pack(space, plan) for plan in given or [today]])
        solutions += delivered(prepared, population.finalists, control)
        history, nearest, moves = (
            population.history,
            prepared.plan(population.finalists[0].lines),
            population.moves,
        )
    best = best_of(solutions) if solutions else None
    if best is None or not np.isfinite(best.objective) or _leaves_captives_behind(problem, best):
        raise UnsupportedProblemError(_why_none(problem, best, nearest, control))
    stop: Stop = control.stop or ("converged" if control.time_limit is None or not moves else "time limit")
    history.append(Step(control.seconds, best.objective))
    return replace(best, stop=stop, iterations=moves, history=tuple(history))


def _refuse_endless_departures(problem: LineProblem) -> None:
    space, travel = problem.space, problem.travel
    money_counts = np.isfinite(space.budget) or (problem.cost_weight > 0 and not travel.captive)
    sizes = {space.places, *(line.places for line in space.today)}
    have_cost = space.layover * space.layover_cost > 0 or any(
        departure_cost(space, size).any() for size in sizes
    )
    is_capped = min(space.max_departures, space.fleet, space.upper[space.is_open].max(initial=0)) < np.inf
    if travel.wait * travel.access_weight > 0 and not (is_capped or (money_counts and have_cost)):
        raise UnsupportedProblemError(
            "Nothing limits departures here, and more of them always help, so no plan is best. "
            "Set max_departures, a fleet, or a budget with an operating cost."
        )


def _leaves_captives_behind(problem: LineProblem, solution: PlanSolution) -> bool:
    assignment = solution.assignment
    return problem.travel.captive and not assignment.converged and not assignment.delay.any()


def _why_none(problem: LineProblem, best: PlanSolution | None, nearest: Plan, control: Control) -> str:
    if control.stop:
        return "The search was stopped before it had found a plan within all limits. Give it more time."
    if best is not None and np.isfinite(best.objective):
        return (
            "No plan was found that has places for every trip. "
            "Allow more lines, more departures or larger vehicles, or raise the limit that holds them back."
        )
    space, travel = problem.space, problem.travel
    if travel.captive and np.isinf(free_assignment(travel, nearest).minutes[travel.demand > 0]).any():
        in_force = {
            "new_lines": True,
            "max_line_stations": np.isfinite(space.max_stations),
            "max_turn": np.isfinite(space.max_turn),
            "may_end": not space.may_end[space.track.is_stop].all(),
            "fleet": np.isfinite(space.fleet),
            "budget": np.isfinite(space.budget),
            "capital_budget": np.isfinite(space.capital_budget),
        }
        names = ", ".join(name for name, is_set in in_force.items() if is_set)
        return f"No plan was found that serves every trip. Ease one of these limits: {names}."
    limits = dict.fromkeys(breach.limit.value for breach in space.breaches(nearest))
    return f"No plan was found within all limits. The nearest fails on this: {'; '.join(limits)}."
