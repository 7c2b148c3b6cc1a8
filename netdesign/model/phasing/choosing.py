"""Choose the projects, and the stage of all new track."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from netdesign.inputs.network_data import NetworkData
from netdesign.inputs.projects import is_candidate
from netdesign.inputs.setting_faults import faults_placed_in
from netdesign.inputs.settings import setting_fault
from netdesign.model.outcome import Outcome, Response
from netdesign.model.phasing.services import Services, Solved, Solving
from netdesign.model.phasing.track import horizon_of, least_places, restricted, with_capital, works_of
from netdesign.model.programs import build_program
from networks.errors import InputError
from solvers.arrays import Flags
from solvers.control import Stop
from solvers.phasing.annealing import Scheduler
from solvers.phasing.sequences import Horizon, best_sequence
from solvers.phasing.works import Works
from solvers.registry import Solver

_ROUNDS = 3  # of estimating and then solving: each goes on from the best that has been solved
_FEW_WORKS = 64  # up to so many are all considered; of more, those that some unphased design builds
# And per stage and round: enough to meet the best sequence of a small case several times.
_ESTIMATES_PER_WORK = 10


class Choice(NamedTuple):
    stages: tuple[Response, ...]
    last: Solved
    method: Literal["exact", "heuristic"]
    stop: Stop
    upper_bound: float


@dataclass(frozen=True)
class _Workload:
    """Set by the size of the study alone, so that a seed gives one answer."""

    searches: int
    effort: float  # of each, but for the first and those of the chosen sequence
    estimates: int

    @classmethod
    def of(cls, network: NetworkData) -> "_Workload":
        markets = max(len(network.markets), 1)  # a search and an estimate both grow with them
        searches = int(np.clip(64 * (1000 / markets) ** 0.25, 8, 64))
        return cls(searches, float(np.clip(200 / markets, 0.05, 1.0)), int(np.clip(2e7 / markets, 60, 2400)))


def load_kernels_for_works(network: NetworkData, solver: Solver) -> None:
    """Committing links may need other kernels than the study itself, and no clock should count them."""
    is_new = is_candidate(network.links)
    program = build_program(restricted(network, np.ones_like(is_new), is_new))
    program.check(solver)
    program.load(solver)


def choose(network: NetworkData, solving: Solving) -> Choice:
    """`solving.options.start` is a design, as the program reads it."""
    horizon, workload = horizon_of(network.settings), _Workload.of(network)
    is_phased = bool(network.settings.stages)
    network = with_capital(network, None) if is_phased else network
    works = works_of(network, np.full(len(network.links), is_phased))
    with faults_placed_in(network.tables):
        _require_affordable(works, horizon, "stages" if is_phased else "capital_budget")
    every = works.allowed_sets(horizon.caps[-1], workload.searches)
    unphased = [] if every else _unphased(network, horizon, solving, workload)
    if is_phased and not every and len(works) > _FEW_WORKS:
        is_built = [network.links.min_capacity > 0, *(each.outcome.capacity > 0 for each in unphased)]
        works = works_of(network, np.any(is_built, axis=0))
    services = Services(network, works, solving, [each.outcome for each in unphased])
    _offer_known(services, horizon, workload, unphased)
    if every:
        for place, chosen in enumerate(every):
            if place == 0 or not solving.control.stop:
                services.solve(chosen, workload.effort, 1 / (len(every) - place))
                _report(services, (place + 1) / len(every))
    else:
        _search(services, horizon, workload, unphased)
    sets = _best(services, horizon)
    if workload.effort < 1 and not solving.control.stop:
        distinct = list({chosen.tobytes(): chosen for chosen in sets}.values())
        for place, chosen in enumerate(distinct):
            services.solve(chosen, 1 / len(distinct), 1 / (len(distinct) - place))
        sets = _best(services, horizon)
    is_exact = every is not None and all(chosen.tobytes() in services.solved for chosen in every)
    choice = _choice(services, sets, is_exact)
    return choice._replace(upper_bound=unphased[0].solution.upper_bound) if unphased else choice


def _require_affordable(works: Works, horizon: Horizon, setting: str) -> None:
    if not works.fits(works.least, horizon.caps[0]):
        problem = (
            f"the links that min_capacity commits, with their projects, need capital of "
            f"{works.capital(works.least):,.7g} from the start, and {setting} gives {horizon.caps[0]:,.7g}"
        )
        raise InputError(setting_fault(problem, "Give more, or empty their min_capacity."))


def _unphased(network: NetworkData, horizon: Horizon, solving: Solving, workload: _Workload) -> list[Solved]:
    """Designs that know nothing of projects, for all the capital and then for that of each earlier stage."""
    found: list[Solved] = []
    for cap in horizon.caps[::-1].tolist():
        if found and (found[-1].outcome.known_capital <= cap or solving.control.stop):
            continue
        effort = max(workload.effort, 0.5 / len(horizon.caps)) if found else max(workload.effort, 0.5)
        capped = with_capital(network, cap if np.isfinite(cap) else None)
        solved = solving.run(capped, solving.options.start, effort, 0.3 / len(horizon.caps))
        if solved is None:
            break
        found.append(solved)
        solving.control.report(0.1 * len(found) / len(horizon.caps), -np.inf)
        if solved.outcome.known_capital > cap * (1 + 1e-9):  # this solver knows no cap on capital
            break
    return found


def _offer_known(services: Services, horizon: Horizon, workload: _Workload, found: list[Solved]) -> None:
    """The unphased designs and the planner's start, where they keep the rules."""
    network, works = services.network, services.works

    def keeps_rules(outcome: Outcome) -> bool:
        chosen = services.works_in(outcome)
        return works.allows(chosen, horizon.caps[-1]) and bool(outcome.capacity[works.links_of(chosen)].all())

    for each in found:
        if keeps_rules(each.outcome):
            services.keep(services.works_in(each.outcome), each)
    if (start := services.solving.options.start) is not None:
        program = build_program(network)
        if keeps_rules(outcome := program.outcome(network, program.respond(start))):
            services.solve(services.works_in(outcome), workload.effort, 0.1, start)


def _search(services: Services, horizon: Horizon, workload: _Workload, unphased: list[Solved]) -> None:
    """Anneal on estimates, solve the sets of the most promising sequences, and go on from the best."""
    works, solving = services.works, services.solving
    stages, random = len(horizon.caps), np.random.default_rng(solving.options.seed)
    estimates = min(workload.estimates, _ESTIMATES_PER_WORK * len(works) * stages * _ROUNDS) // _ROUNDS
    searches = max(workload.searches // 2 // _ROUNDS, stages)
    services.solve(works.least, workload.effort, 0.05)
    firsts = [services.works_in(each.outcome) for each in unphased] or [~works.is_barred]
    starts = [[chosen] * stages for chosen in firsts]
    scheduler = Scheduler(works, horizon, services.estimate, random)
    for done in range(_ROUNDS):
        ranked = scheduler.sequences(starts, estimates, solving.step(0.5 / (_ROUNDS - done)))
        unsolved = {
            chosen.tobytes(): chosen
            for sets in ranked
            for chosen in sets
            if chosen.tobytes() not in services.solved
        }
        for place, chosen in enumerate(list(unsolved.values())[:searches]):
            if place < stages or not solving.control.stop:  # once stopped, a solver only verifies its start
                services.solve(chosen, workload.effort, 0.5 / searches)
                _report(services, 0.1 + 0.8 * (done + (place + 1) / searches) / _ROUNDS)
        if solving.control.stop:
            return
        starts = [sets] if (sets := _sequence(services, horizon)) else starts


def _report(services: Services, share: float) -> None:
    scores = (each.outcome.score for each in services.solved.values() if each)
    services.solving.control.report(share, max(scores, default=-np.inf))


def _sequence(services: Services, horizon: Horizon) -> list[Flags] | None:
    """The best that the solved sets make; of those whose passengers converged, if they make one."""
    solved = {key: each.outcome for key, each in services.solved.items() if each}
    sets = [np.frombuffer(key, dtype=bool) for key in solved]
    scores = np.array([outcome.score for outcome in solved.values()])
    converged = [outcome.response.passengers.converged for outcome in solved.values()]
    for trusted in (np.where(converged, scores, -np.inf), scores):
        if sequence := best_sequence(services.works, horizon, sets, trusted):
            return [sets[place] for place in sequence]
    return None


def _best(services: Services, horizon: Horizon) -> list[Flags]:
    if sets := _sequence(services, horizon):
        return sets
    if services.solving.stop:
        raise InputError("The search was stopped before it found an allowed design. Give it more time.")
    remedy = (
        "Give the first stage more capital" if len(horizon.caps) > 1 else "Allow more capital or projects"
    )
    raise InputError(
        f"No choice of works was found that runs by itself within the limits. {remedy}, or ease the limits. "
        f"With the least that may be built: {services.solving.refusal}"
    )


def _choice(services: Services, sets: list[Flags], is_exact: bool) -> Choice:
    network, works = services.network, services.works
    solved = [each for chosen in sets if (each := services.solved[chosen.tobytes()])]
    responses, before = [], works.least
    for chosen, each in zip(sets, solved, strict=True):
        response, before = _without_idle(network, works, each.outcome, chosen, before)
        responses.append(response)
    found = [each.solution for each in services.solved.values() if each]
    is_bounded = is_exact and network.lines is None  # a line search may miss a set's only allowed plans
    is_proven = is_bounded and not network.settings.stages and all(each.stop == "optimal" for each in found)
    stop = services.solving.stop or solved[-1].solution.stop
    if stop == "optimal" and not is_proven:
        stop = "converged"
    bound = max(each.upper_bound for each in found) if is_bounded else np.inf
    return Choice(tuple(responses), solved[-1], "exact" if is_exact else "heuristic", stop, bound)


def _without_idle(
    network: NetworkData, works: Works, outcome: Outcome, chosen: Flags, before: Flags
) -> tuple[Response, Flags]:
    """A work that nobody would ride in its stage waits, unless a busy one or a line's limits need it."""
    is_ridden = outcome.flow > 2 * least_places(network, works.of_link >= 0)
    kept = chosen & works.with_required(before | (works.per_work(is_ridden) > 0))
    if np.array_equal(kept, chosen) or not works.allows(kept, np.inf):
        return outcome.response, chosen
    program, must_run = build_program(network), works.links_of(kept)
    is_open = ~works.links_of(chosen & ~kept)
    response = program.cut_back(network, outcome.response, is_open, least_places(network, must_run))
    is_no_worse = program.outcome(network, response).score >= outcome.score - 1e-6 * abs(outcome.score)
    return (response, kept) if is_no_worse and program.allows(response.design) else (outcome.response, chosen)
