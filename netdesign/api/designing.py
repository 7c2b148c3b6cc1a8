"""The two verbs: choose capacities, and find how passengers answer given ones."""

import os
import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from netdesign.api.arguments import positive, solver_name, whole
from netdesign.api.network import Network, load
from netdesign.api.result import Result
from netdesign.model.outcome import Response
from netdesign.model.phasing.choosing import choose, load_kernels_for_works
from netdesign.model.phasing.services import Solving
from netdesign.model.program import Program
from netdesign.model.programs import build_program
from netdesign.model.runtime import announce_compiling, cores, ctrl_c_sets
from netdesign.results.result import Run
from networks.errors import InputError
from networks.log import Log
from networks.notes import Note, Rank, ranked
from networks.tables import Source
from solvers.control import Control, Options
from solvers.errors import UnsupportedProblemError
from solvers.registry import DEFAULT_SOLVER, GAMMA_SOLVER, SOLVERS, UNFIT_SOLVERS, Solver

_DESIGN = "the design"  # what a note is about
_REPORTED = ("stop", "iterations", "upper_bound", "penalised_objective", "follower_gap", "history")


def design(
    network: Network | str | os.PathLike[str],
    *,
    gamma: float | None = None,
    solver: str | None = None,
    seed: int = 0,
    time_limit: float | None = None,
    threads: int | None = None,
    start: Source | Result | None = None,
    progress: Callable[[float, float], None] | None = None,
    cancel: threading.Event | None = None,
) -> Result:
    """Choose every link's capacity or, in a line study, the lines and their departures.

    Projects are built whole or not at all. With the setting `stages`, the result is a sequence of designs.

    Without `time_limit` (seconds) a seed gives the same design on any number of threads. `gamma` alone means
    BLOCC at that penalty. The default search does at least as well as `start`, if that design is allowed.
    `progress` is called with the share of the work done and the best objective so far. Ctrl-C, or setting
    `cancel` from another thread, returns the best design so far with the status "interrupted".
    """
    chosen = _checked_solver(solver, gamma, start)
    gamma = None if gamma is None else positive("gamma", gamma)
    time_limit = None if time_limit is None else positive("time_limit", time_limit)
    seed = whole("seed", seed, 0)
    threads = cores() if threads is None else whole("threads", threads, 1)
    network = _with_doubts_of_design(load(network), Log())
    program = checked_program(network, chosen)
    first = None if start is None else program.read_design(network, design_table(start), False, Log())[0]
    solve, has_works = program.load(chosen), network.projects or network.settings.stages
    if has_works:
        load_kernels_for_works(network, chosen)
    if progress and network.settings.objective == "travel_time":
        progress = _in_minutes(progress)
    control = Control(time_limit, progress, cancel or threading.Event())
    with ctrl_c_sets(control.cancel):
        options, run = Options(seed, threads, gamma, first), Run(chosen.name, seed, gamma, time_limit)
        if has_works:
            return _with_works(network, program, Solving(chosen, options, control), run)
        try:
            options = options._replace(start=None if first is None else program.as_start(first))
            found = solve(program.problem, control, options)
        except UnsupportedProblemError as refusal:
            raise InputError(str(refusal)) from None
        return _result(network, program, program.response_of(found), _as_reported(run, found), control)


def evaluate(
    network: Network | str | os.PathLike[str],
    capacities: Source | Result | None = None,
    *,
    lines: Source | Result | None = None,
    start: Result | None = None,
    cancel: threading.Event | None = None,
) -> Result:
    """Find how passengers answer these capacities or this plan of lines; without either, today's network.

    Each is a table, a file or a result: of from, to and capacity, or of id, stations and departures.

    `start` is a result on the same links and markets with similar capacities, which saves time. Setting
    `cancel` from another thread ends the solve where it stands, with the status "not converged".
    """
    network = load(network)
    if isinstance(capacities, Result) and capacities.lines is not None and lines is None:
        capacities, lines = None, capacities
    if capacities is not None and (lines is not None or network.lines is not None):
        raise InputError("A line study takes a plan of lines, and no capacities. Give --lines, or neither.")
    if lines is not None and network.lines is None:
        network = network.with_settings(new_lines=0)
    program, own = checked_program(network, None), capacities if lines is None else lines
    given, near, log = program.existing, None, Log()
    if own is not None:
        given, near = program.read_design(network, design_table(own), True, log)
    network = _with_doubts_of_design(network, log)
    near = passengers_near(start or (own if isinstance(own, Result) else None), program) or near
    program.load(None)
    control = Control()
    return _result(network, program, program.respond(given, near, cancel), Run("evaluate"), control)


def passengers_near(start: Result | None, program: Program) -> Any:
    """Those of a similar design, if the passengers' problem of this program can start from them."""
    if start is None or type(start.program) is not type(program):
        return None
    fits = start.program.problem.travel.has_layout_of(program.problem.travel)
    return start.response.passengers if fits else None


def design_table(given: Source | Result) -> Source:
    if not isinstance(given, Result):
        return given
    return given.links[["id", "from", "to", "capacity"]] if given.lines is None else given.lines


def _with_doubts_of_design(network: Network, log: Log) -> Network:
    """Those about the table that is evaluated, in place of any that an earlier result's network holds."""
    notes = [note for note in network.notes if note.about != _DESIGN]
    notes += [Note(note, note.rank, _DESIGN) for note in log.notes if note.rank == Rank.DOUBT]
    return network if tuple(notes) == network.notes else replace(network, notes=ranked(notes))


def _as_reported(run: Run, solution: Any) -> Run:
    return replace(run, **{name: getattr(solution, name) for name in _REPORTED})


def _with_works(network: Network, program: Program, solving: Solving, run: Run) -> Result:
    choice = choose(network, solving)
    run = replace(_as_reported(run, choice.last.solution), history=())  # no one search has it all
    run = replace(run, stop=choice.stop, upper_bound=choice.upper_bound, selection=choice.method)
    result = _result(network, program, choice.stages[-1], run, solving.control)
    return replace(result, stage_responses=choice.stages if network.settings.stages else ())


def _in_minutes(progress: Callable[[float, float], None]) -> Callable[[float, float], None]:
    return lambda share_done, score: progress(share_done, -score)


def _result(network: Network, program: Program, response: Response, run: Run, control: Control) -> Result:
    bound, no_build = min(run.upper_bound, program.upper_bound()), program.no_build()
    run = replace(run, upper_bound=bound, solve_seconds=control.seconds)
    return Result(network, program, response, no_build, run)


def checked_program(network: Network, solver: Solver | None) -> Program:
    program = build_program(network)
    program.require_feasible(network)
    program.check(solver)
    announce_compiling()
    return program


def _checked_solver(name: str | None, gamma: float | None, start: Source | Result | None) -> Solver:
    name = solver_name(name or (DEFAULT_SOLVER if gamma is None else GAMMA_SOLVER))
    if name in UNFIT_SOLVERS:
        raise InputError(UNFIT_SOLVERS[name])
    solver = SOLVERS[name]
    if gamma is not None and not solver.takes_gamma:
        raise InputError(
            f"gamma is a setting of the solver {GAMMA_SOLVER}, not of {name}. Leave one of them out."
        )
    if start is not None and not solver.takes_start:
        raise InputError(f"The solver {name} takes no start. Leave it out, or use the default search.")
    return solver
