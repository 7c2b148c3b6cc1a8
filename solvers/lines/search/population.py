"""A population of plans. Each begins as one run of annealing; then pairs are crossed and annealed again.

Each run has its own random numbers, and runs meet only between batches, in a fixed order. So a seed gives
the same plan on any number of threads.
"""

from collections.abc import Sequence
from concurrent.futures import Executor, wait
from typing import NamedTuple

import numpy as np

from solvers.control import Control, Step
from solvers.lines.search.chain import PlanChain, ScoredPlan
from solvers.lines.search.crossing import calls_of, crossed, likeness
from solvers.lines.search.figures import worth
from solvers.lines.search.packing import PackedPlan
from solvers.lines.search.prepared import PreparedProblem
from solvers.lines.search.settings import PlanSearchSettings

_SHARE_OF_TIME = 0.98  # of a time limit: the rest is for tidying and verifying
_WORTH_STARTING_OVER = 2.0  # times the default's time; with less left, it is better spent on the best plan
_REPORT_SECONDS = 0.2


class _Division(NamedTuple):
    """Of a budget of moves among runs."""

    plans: int
    batch: int  # runs from crossed plans, at a time
    batches: int


class Population:
    def __init__(
        self,
        prepared: PreparedProblem,
        settings: PlanSearchSettings,
        seed: int,
        control: Control,
        pool: Executor,
        threads: int,
    ) -> None:
        self._prepared, self._settings, self._random = prepared, settings, np.random.default_rng(seed)
        self._control, self._pool, self._threads = control, pool, threads
        self.finalists: list[ScoredPlan] = []  # the best few so far, best first
        self.history: list[Step] = []
        self.moves = 0

    def search(self, starts: list[PackedPlan]) -> None:
        """Spend the default budget of moves, and then all that is left of a time limit."""
        prepared, settings, control = self._prepared, self._settings, self._control
        given = [ScoredPlan(worth(prepared.evaluate(lines), prepared.scoring), lines) for lines in starts]
        for found in given:
            self._note(found)
        calls, began = prepared.expected_calls, control.seconds
        most_work = settings.most_route_work if prepared.has_only_rides else settings.most_work
        moves = min(settings.moves * calls**1.5, most_work / prepared.work_of_move)
        moves = settings.effort * max(moves, settings.least_moves_per_call * calls)
        moves = min(moves, max(self._seconds_left() * self._threads / prepared.seconds_of_move, 1))
        if moves >= 2 * settings.moves_to_cool * calls:
            self._evolve(given, self._divide(moves, 2), moves)
        else:  # too few to divide, but threads that a time limit lets in may each take as many
            runs = 1 if control.time_limit is None else self._threads
            self._evolve(given, _Division(runs, 0, 0), runs * moves)
        if control.time_limit is not None and not control.stop:
            self._use_time(given, moves, control.seconds - began)

    def _use_time(self, given: list[ScoredPlan], moves: float, seconds: float) -> None:
        """The default budget had so many moves, and took so long."""
        times = self._seconds_left() / seconds
        if times >= _WORTH_STARTING_OVER:
            self._evolve(given, self._divide(times * moves, self._threads), np.inf)
        elif times > 0:
            self._run([(self.finalists[0].lines,)] * self._threads, False, np.inf, (0.0, 1.0))

    def _seconds_left(self) -> float:
        limit = self._control.time_limit
        return np.inf if limit is None else _SHARE_OF_TIME * limit - self._control.seconds

    def _divide(self, moves: float, together: int) -> _Division:
        """A larger budget buys both more plans and longer runs. Runs come in multiples of `together`."""
        settings, space = self._settings, self._prepared.problem.space
        is_rugged = (
            space.fixed_cost.any() or space.station_cost.any() or min(space.budget, space.fleet) < np.inf
        )
        lines = len(space.today) + space.new_lines
        shortest = settings.shortest_rugged_run if is_rugged else settings.shortest_run * lines**2
        runs = moves / (max(shortest, settings.shortest_rugged_run) * self._prepared.expected_calls)
        most = runs / (settings.first_runs + settings.crossings)
        plans = min(most, settings.population * np.sqrt(most))
        if plans < settings.least_population:
            return _Division(together, 0, 0)
        batch = together * int(np.ceil(plans / 4 / together))
        crossings = max(settings.crossings * plans, runs / settings.longest_run - settings.first_runs * plans)
        return _Division(together * int(np.ceil(plans / together)), batch, round(crossings / batch))

    def _evolve(self, given: list[ScoredPlan], division: _Division, moves: float) -> None:
        """Without a budget of moves, the runs share the time that is left."""
        first_runs, (plans, batch, batches) = self._settings.first_runs, division
        whole = first_runs * plans + batch * batches
        starts = [(given[place % len(given)].lines,) for place in range(plans)]
        members = self._run(starts, True, moves, (0.0, first_runs * plans / whole))
        members += [found for found in given if found.lines.length.any()]
        for left in range(batches, 0, -1):
            if self._control.stop:
                break
            pairs = [self._random.choice(len(members), 2, replace=False) for _ in range(batch)]
            parents = [(members[one].lines, members[other].lines) for one, other in pairs]
            span = 1 - left * batch / whole, 1 - (left - 1) * batch / whole
            for child in self._run(parents, False, moves, span):
                self._admit(members, child)

    def _run(
        self,
        starts: Sequence[tuple[PackedPlan, ...]],
        is_first: bool,
        moves: float,
        span: tuple[float, float],
    ) -> list[ScoredPlan]:
        """One run from each plan or pair of parents. Together they take this span of the whole budget."""
        control, (first, last) = self._control, span
        turns = -(-len(starts) // self._threads)
        seconds = max(self._seconds_left(), 1e-9) * (last - first) / (1 - first) / turns

        def run(chain: PlanChain, start: tuple[PackedPlan, ...]) -> ScoredPlan:
            lines = crossed(self._prepared, start, chain.random, control) if len(start) > 1 else start[0]
            return chain.run(lines, moves * (last - first) / len(starts), seconds, control)

        chains = [
            PlanChain(self._prepared, self._settings, is_first, each)
            for each in self._random.spawn(len(starts))
        ]
        jobs = [self._pool.submit(run, *each) for each in zip(chains, starts, strict=True)]
        is_running = True
        while is_running:
            is_running = bool(wait(jobs, _REPORT_SECONDS).not_done)
            done = first + (last - first) * sum(min(chain.done, 1) for chain in chains) / len(chains)
            best = max(self.finalists[0].worth, *(chain.best for chain in chains))
            control.report(control.seconds / control.time_limit if control.time_limit else done, best)
            self._record(best)
        self.moves += sum(chain.moves for chain in chains)
        results = [job.result() for job in jobs]
        for found in results:
            self._note(found)
        return results

    def _admit(self, members: list[ScoredPlan], child: ScoredPlan) -> None:
        """It takes the place of a worse plan: one like it, if any, so that the plans stay different."""
        stations = len(self._prepared.tracks.degree)
        calls = calls_of(child.lines, stations)
        alike = [likeness(calls, calls_of(member.lines, stations)) for member in members]
        is_like = max(alike) >= self._settings.alike
        rival = int(np.argmax(alike) if is_like else np.argmin([member.worth for member in members]))
        if child.worth >= members[rival].worth:
            members[rival] = child

    def _note(self, found: ScoredPlan) -> None:
        """Of plans that are worth the same, the last is kept: where none is allowed, it is the nearest."""
        others = [each for each in self.finalists if each.worth != found.worth]
        self.finalists = sorted([*others, found], key=lambda each: -each.worth)[: self._settings.finalists]
        self._record(found.worth)

    def _record(self, best: float) -> None:
        if best > (self.history[-1].objective if self.history else -np.inf):
            self.history.append(Step(self._control.seconds, best))
