"""Iterated local search: anneal over link prices, improve the result, kick it and repeat; then verify.

Runs go round the chains and are merged in that order, and each starts from what was merged when its chain
fell free. So a seed gives the same design on any number of threads, and no thread waits for a round to end.
"""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from math import ceil

import numpy as np

from solvers.control import DEFAULTS, Control, Options, Step
from solvers.transit.bounds.relaxation import WORK_PER_SECOND, Relaxed, relax
from solvers.transit.problem import DesignProblem
from solvers.transit.routing.graph import kept_origins
from solvers.transit.search.annealing import Annealer
from solvers.transit.search.candidate import Candidate
from solvers.transit.search.chain import Chain
from solvers.transit.search.free_chain import FreeChain
from solvers.transit.search.limited.chain import LimitedChain
from solvers.transit.search.limited.lumpy_chain import LumpyChain
from solvers.transit.search.settings import SearchSettings
from solvers.transit.search.units import OwnUnits, in_own_units
from solvers.transit.solution import Solution
from solvers.transit.verify import verified

SETTINGS = SearchSettings()
_BLOCKS = 16  # of a large network's origins, for threads to take in turn
_SHORTEST = 0.3  # of a usual run, where the effort asked for is less than one: enough to rank sets of works
_SPARE_ROUNDS = 5  # of runs between two polishes, in spare time


def _is_large(problem: DesignProblem, settings: SearchSettings) -> bool:
    least = settings.large_lumpy_work if problem.space.is_lumpy else settings.large_work
    return problem.travel.graph.work >= least


def _relaxed(problem: DesignProblem, least: float, control: Control, settings: SearchSettings) -> Relaxed:
    """Only lumps make the relaxation tighter than the bound of the markets alone."""
    if not problem.space.is_lumpy:
        return Relaxed(np.inf, None)
    if control.time_limit is None:
        per_work, fewest, most = settings.bound_work
        return relax(problem, least, min(max(per_work * problem.travel.graph.work, fewest), most), control)
    seconds = settings.bound_share * control.time_limit
    return relax(problem, least, seconds * WORK_PER_SECOND, replace(control, time_limit=seconds))


def _allowance(problem: DesignProblem, settings: SearchSettings) -> tuple[int, float, float, float]:
    """The runs, the patience, the effort of a run, and the most by which runs and patience may stretch."""
    graph, work, space = problem.travel.graph, problem.travel.graph.work, problem.space
    size = (work / settings.usual_effort_work) ** 0.25
    effort = settings.limited_effort if space.limits else min(max(size, 1.0), settings.most_effort)
    effort = 1.0 if space.is_lumpy else effort
    if not kept_origins(len(graph.origins), problem.travel.nodes, len(graph.markets)):
        return 1, np.inf, settings.sparse_effort, 1.0
    if _is_large(problem, settings):
        return settings.large_lumpy_runs if space.is_lumpy else 1, np.inf, effort, 1.0
    power, most = settings.limited_runs if space.limits else settings.free_runs
    power = settings.lumpy_power if space.is_lumpy else power
    many = (settings.lumpy_runs if space.is_lumpy else settings.runs) * (work / settings.usual_work) ** power
    many *= settings.limited_factor if space.limits and not space.is_lumpy else 1
    runs, is_tiny = round(np.clip(many, settings.chains, most)), work < settings.tiny_work
    if space.is_lumpy:
        choices = int(np.count_nonzero(space.upper > space.lower))
        return (
            min(runs, settings.chains + settings.runs_per_link * choices),
            np.inf,
            effort,
            settings.lumpy_stretch,
        )
    wait = max(
        runs * (settings.tiny_patience if is_tiny or space.limits else settings.patience) // 1,
        2 * settings.chains,
    )
    stretch = settings.free_stretch if not space.limits else settings.tiny_stretch if is_tiny else 1.0
    return runs, wait, effort, stretch


def search(
    problem: DesignProblem, control: Control, options: Options = DEFAULTS, settings: SearchSettings = SETTINGS
) -> Solution:
    """The best design found. It is no worse than building nothing, nor than the start if that is allowed."""
    space, start = problem.space, options.start
    least = verified(problem, space.lower, "converged", problem.no_build)
    if not (space.upper > space.lower).any() or not problem.travel.demand.any():
        return least
    starts = [verified(problem, start, "converged")] if start is not None and space.allows(start) else []
    units = in_own_units(problem)
    unbuilt = least.objective / units.objective
    relaxed = _relaxed(units.problem, unbuilt, control, settings)
    with ThreadPoolExecutor(options.threads) as pool:
        loop = _SearchLoop(units, control, options, settings, pool if options.threads > 1 else None, relaxed)
        best = loop.search([_as_candidate(solution, units) for solution in starts], unbuilt)
    found = verified(problem, units.to_original(best.capacity), "converged", best.price)
    solution = max([least, *starts, found], key=lambda each: (each.equilibrium.converged, each.objective))
    history = (*loop.history, Step(control.seconds, solution.objective))
    stop, bound = control.stop or "converged", max(relaxed.bound * units.objective, solution.objective)
    return replace(solution, stop=stop, iterations=loop.runs, history=history, upper_bound=bound)


def _as_candidate(solution: Solution, units: OwnUnits) -> Candidate:
    price = np.where(solution.capacity > 0, solution.equilibrium.price, np.inf)
    return Candidate(solution.objective / units.objective, units.from_original(solution.capacity), price)


class _SearchLoop:
    _best: Candidate  # set by the first run, and kept when the search starts over

    def __init__(
        self,
        units: OwnUnits,
        control: Control,
        options: Options,
        settings: SearchSettings,
        pool: Executor | None,
        relaxed: Relaxed,
    ) -> None:
        problem, work, threads = units.problem, units.problem.travel.graph.work, options.threads
        self._unit, self._control, self._settings = units.objective, control, settings
        runs, patience, effort, stretch = _allowance(problem, settings)
        effort *= float(np.clip(runs * options.effort, _SHORTEST, 1.0))
        self._allowance = max(round(runs * options.effort), 1), patience * options.effort, effort, stretch
        count, blocks = (1, _BLOCKS) if _is_large(problem, settings) else (settings.chains, 1)
        self._pool = pool if work >= settings.tiny_work and blocks == 1 else None
        count = max(count, threads) if self._pool and control.time_limit else count
        kind: Callable[..., Chain] = LimitedChain if problem.space.limits else FreeChain
        if problem.space.is_lumpy:
            kind = partial(LumpyChain, openness=relaxed.openness)
        self._chains = [
            kind(Annealer(problem, control, blocks, pool if blocks > 1 else None, threads), settings, random)
            for random in np.random.default_rng(options.seed).spawn(count)
        ]
        self._polishes = ceil(min(options.effort, 1.0) * count)
        self._elite: list[Candidate] = []
        self._starts: list[Candidate] = []  # they join after the first run, so that the first runs start anew
        self._objectives: list[float] = []
        self.history: list[Step] = []
        self._last_gain, self._bound = 0, relaxed.bound

    @property
    def runs(self) -> int:
        return len(self._objectives)

    def search(self, starts: list[Candidate], unbuilt: float) -> Candidate:
        """`unbuilt` is the objective of the least design."""
        (runs, patience, effort, most_stretch), settings = self._allowance, self._settings
        self._starts = starts
        enough = (1 - settings.close_enough) * self._bound + settings.close_enough * unbuilt
        self._perform(partial(self._explored, effort), runs, patience, enough)
        best = self._best.objective
        doubt = (best - float(np.median(self._objectives))) / (abs(best) or 1.0) / settings.usual_shortfall
        if self._chains[0].space.is_lumpy:  # such runs always end far apart
            doubt = (self._bound - best) / (abs(best - unbuilt) or 1e-30) / settings.usual_gap
        stretch = float(np.clip(doubt, 1.0, most_stretch))
        self._perform(partial(self._explored, effort), int(runs * (stretch - 1)), patience * stretch, enough)
        self._perform(partial(self._polished, min(effort, 1.0)), self._polishes)
        while self._control.time_limit is not None and not self._control.stop:
            if self.runs - self._last_gain >= settings.restart_after:
                self._elite, self._last_gain = [], self.runs
            greater = effort * self._chains[0].draw(settings.spare_effort)
            self._perform(partial(self._explored, greater), _SPARE_ROUNDS * len(self._chains))
            self._perform(partial(self._polished, greater), len(self._chains))
        return self._best

    def _explored(self, effort: float, elite: list[Candidate], place: int) -> Candidate:
        chain = self._chains[place]
        if not elite or chain.random.random() < chain.mix.fresh:
            return chain.fresh(elite[0] if elite else None, effort)
        parent = elite[int(len(elite) * chain.random.random() ** chain.mix.greed)]
        if len(elite) > 1 and chain.mix.crossed and chain.random.random() < chain.mix.crossed:
            mates = [each for each in elite if each is not parent]
            return chain.crossed(parent, mates[chain.random.integers(len(mates))], effort)
        return chain.kicked(parent, elite[0], effort)

    def _polished(self, effort: float, elite: list[Candidate], place: int) -> Candidate:
        """Two chains for each of the best designs."""
        return self._chains[place].polished(elite[min(place // 2, len(elite) - 1)], effort)

    def _perform(
        self,
        make: Callable[[list[Candidate], int], Candidate],
        runs: int,
        patience: float = np.inf,
        enough: float = np.inf,
    ) -> None:
        waiting: deque[Callable[[], Candidate]] = deque()
        for run in range(runs):
            if len(waiting) == len(self._chains):
                self._merge(waiting.popleft()())
            is_done = self.runs - self._last_gain >= patience or (
                self.runs and self._best.objective >= enough
            )
            if self.runs and (self._control.stop or is_done):
                break
            job = partial(make, self._elite, run % len(self._chains))
            waiting.append(self._pool.submit(job).result if self._pool else job)
        while waiting:
            self._merge(waiting.popleft()())

    def _merge(self, candidate: Candidate) -> None:
        control, settings, mix = self._control, self._settings, self._chains[0].mix
        self._objectives.append(candidate.objective)
        leading = self._elite[0].objective if self._elite else None
        if leading is None or candidate.objective > leading + settings.notable * abs(leading):
            self._last_gain = self.runs
        elite: list[Candidate] = []
        for each in sorted([*self._starts, *self._elite, candidate], key=lambda each: -each.objective):
            if len(elite) == mix.elite:
                break
            if all(each.differs_from(kept, mix.distinct) for kept in elite):
                elite.append(each)
        self._elite, self._starts = elite, []
        if self.runs == 1 or candidate.objective > self._best.objective:
            self._best = candidate
            self.history.append(Step(control.seconds, candidate.objective * self._unit))
        planned = self._allowance[0] + len(self._chains)
        done = control.seconds / control.time_limit if control.time_limit else self.runs / planned
        control.report(done, self._best.objective * self._unit)
