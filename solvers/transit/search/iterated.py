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
from statistics import median

import numpy as np

from solvers.control import DEFAULTS, Control, Options, Step
from solvers.transit.bounds.relaxation import WORK_PER_SECOND, Relaxed, relax
from solvers.transit.problem import DesignProblem
from solvers.transit.search.allowance import allowance, is_large
from solvers.transit.search.annealing import Annealer
from solvers.transit.search.candidate import Candidate
from solvers.transit.search.chain import Chain
from solvers.transit.search.free_chain import FreeChain
from solvers.transit.search.limited.chain import LimitedChain
from solvers.transit.search.limited.lumpy_chain import LumpyChain
from solvers.transit.search.settings import Mix, SearchSettings
from solvers.transit.search.units import OwnUnits, in_own_units
from solvers.transit.solution import Solution
from solvers.transit.verify import verified

SETTINGS = SearchSettings()
_BLOCKS = 16  # of a large network's origins, for threads to take in turn
_RUNS_PER_START = 5  # at least, as a fresh run is several times longer than the others
_SPARE_ROUNDS = 5  # of runs between two polishes, in spare time


def _relaxed(problem: DesignProblem, least: float, control: Control, settings: SearchSettings) -> Relaxed:
    """Only lumps make the relaxation tighter than the bound of the markets alone."""
    if not problem.space.is_lumpy:
        return Relaxed(np.inf, None)
    if control.time_limit is None:
        per_work, fewest, most = settings.bound_work
        return relax(problem, least, min(max(per_work * problem.travel.graph.work, fewest), most), control)
    seconds = settings.bound_share * control.time_limit
    return relax(problem, least, seconds * WORK_PER_SECOND, replace(control, time_limit=seconds))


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


def _admitted(elite: list[Candidate], new: Candidate, mix: Mix) -> list[Candidate]:
    """The best designs first, with this one in place of all like it, if it beats them."""
    if len(elite) == mix.elite and new.objective <= elite[-1].objective:
        return elite
    others = []
    for each in elite:
        if new.differs_from(each, mix.distinct):
            others.append(each)
        elif each.objective >= new.objective:
            return elite
    return sorted([*others, new], key=lambda each: -each.objective)[: mix.elite]


def _is_notable(new: Candidate, old: Candidate, settings: SearchSettings) -> bool:
    return new.objective > old.objective + settings.notable * abs(old.objective)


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
        self._allowance = allowance(problem, settings, options.effort)
        count, blocks = (1, _BLOCKS) if is_large(problem, settings) else (settings.chains, 1)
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
        self.runs = 0
        self._objectives: list[float] = []  # of the runs
        self.history: list[Step] = []
        self._last_gain, self._bound = 0, relaxed.bound
        self._work, self._work_at_gain = [0.0] * count, 0.0  # of each chain, as of its last merged run

    def search(self, starts: list[Candidate], unbuilt: float) -> Candidate:
        """`unbuilt` is the objective of the least design."""
        runs, effort, settings = self._allowance.runs, self._allowance.effort, self._settings
        self._starts = starts
        enough = (1 - settings.close_enough) * self._bound + settings.close_enough * unbuilt

        def is_done() -> bool:
            is_idle = bool(self._elite) and self.runs - self._last_gain >= self._patience()
            return self._best.objective >= enough or is_idle or self._has_worked_enough(unbuilt)

        if len(self._chains) == 1:  # it makes the fresh starts that several chains would
            self._perform(
                lambda *_: self._chains[0].fresh(None, effort), min(settings.chains, runs // _RUNS_PER_START)
            )
        if self._allowance.work < np.inf:
            self._explore_apart(is_done)
        self._perform(partial(self._explored, effort), runs - self.runs, is_done)
        self._perform(partial(self._polished, min(effort, 1.0)), self._polishes)
        while self._control.time_limit is not None and not self._control.stop:
            if self.runs - self._last_gain >= settings.restart_after:
                self._elite, self._last_gain = [], self.runs
            greater = effort * self._chains[0].draw(settings.spare_effort)
            self._perform(partial(self._explored, greater), _SPARE_ROUNDS * len(self._chains))
            self._perform(partial(self._polished, greater), len(self._chains))
        return self._best

    def _explore_apart(self, is_done: Callable[[], bool]) -> None:
        """Start over whenever the search goes stale, and then pool the best designs of all starts."""
        allowed, settings, aside = self._allowance, self._settings, list[Candidate]()

        def is_over() -> bool:
            is_late = self._progress(allowed.runs) >= settings.last_pooling
            return is_late or self.runs - self._last_gain >= settings.stale_after or is_done()

        while True:
            self._perform(partial(self._explored, allowed.effort), allowed.runs - self.runs, is_over)
            if self._progress(allowed.runs) >= settings.last_restart or self._control.stop or is_done():
                break
            aside += self._elite[: settings.pooled]
            self._elite, self._last_gain = [], self.runs
        for each in aside:
            self._elite = _admitted(self._elite, each, self._chains[0].mix)

    def _progress(self, runs: int) -> float:
        """The share of these runs that is done, or of the work if that is more."""
        return max(self.runs / runs, min(sum(self._work) / self._allowance.work, 1.0))

    def _patience(self) -> float:
        """Longer where runs end far apart, or many distinct designs rival the best and may combine."""
        (least, most), best, settings = self._allowance.patience, self._elite[0].objective, self._settings
        rivals = sum(best - each.objective < settings.rival * abs(best) for each in self._elite[1:])
        patience = least * (most / least) ** min(rivals / settings.many_rivals, 1) if most > least else least
        shortfall = (best - median(self._objectives)) / (abs(best) or 1.0)
        return patience * min(max(shortfall / settings.usual_shortfall, 1.0), settings.most_stretch)

    def _has_worked_enough(self, unbuilt: float) -> bool:
        """It gives up sooner where the bound leaves little to gain."""
        best, allowed, settings = self._best.objective, self._allowance.work, self._settings
        doubt = (self._bound - best) / (abs(best - unbuilt) or 1e-30) / settings.usual_gap
        patience = float(np.interp(doubt, (0, 1), settings.lumpy_patience))
        return sum(self._work) >= min(self._work_at_gain + patience * allowed, allowed)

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
        is_done: Callable[[], bool] = lambda: False,
    ) -> None:
        waiting: deque[tuple[Callable[[], Candidate], int]] = deque()
        for run in range(runs):
            if len(waiting) == len(self._chains):
                self._merge(*waiting.popleft())
            if self.runs and (self._control.stop or is_done()):
                break
            job = partial(make, self._elite, place := run % len(self._chains))
            waiting.append((self._pool.submit(job).result if self._pool else job, place))
        while waiting:
            self._merge(*waiting.popleft())

    def _merge(self, outcome: Callable[[], Candidate], place: int) -> None:
        control, settings, mix, candidate = self._control, self._settings, self._chains[0].mix, outcome()
        self._work[place] = self._chains[place].work
        self.runs += 1
        self._objectives.append(candidate.objective)
        if not self._elite or _is_notable(candidate, self._elite[0], settings):
            self._last_gain = self.runs
        if self.runs == 1 or _is_notable(candidate, self._best, settings):
            self._work_at_gain = sum(self._work)
        for each in (*self._starts, candidate):
            self._elite = _admitted(self._elite, each, mix)
        self._starts = []
        if self.runs == 1 or candidate.objective > self._best.objective:
            self._best = candidate
            self.history.append(Step(control.seconds, candidate.objective * self._unit))
        done = self._progress(self._allowance.runs + len(self._chains))
        done = control.seconds / control.time_limit if control.time_limit else done
        control.report(done, self._best.objective * self._unit)
