"""`compare`: plan the runs, resume or carry out each, and carry designs forward to larger budgets."""

import math
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from netdesign.comparing.archive import Archive
from netdesign.comparing.comparison import Comparison
from netdesign.comparing.pools import ClusterPool, LocalPool
from netdesign.comparing.trials import NOT_RUN, Attempt, Trial, failure, plan_trials, second_try
from netdesign.inputs.arguments import whole
from netdesign.network import Network, load
from netdesign.results.result import Result
from netdesign.runtime import cores, ctrl_c_sets


def compare(
    network: Network | str | PathLike[str],
    *,
    gamma: Iterable[float] | float | str | None = None,
    solver: Iterable[str] | str | None = None,
    vary: Mapping[str, Any] | None = None,
    starts: int = 1,
    seed: int = 0,
    time_limit: float | None = None,
    out: str | PathLike[str] | None = None,
    scheduler: str | None = None,
    workers: int | None = None,
    tiles: str = "streets",
    context: Any = None,
    progress: Callable[[float, float], None] | None = None,
    cancel: threading.Event | None = None,
) -> Comparison:
    """Design the network for every combination of the gammas, solvers and values of the `vary` settings.

    Each combination runs from `starts` seeds, counting up from `seed`; `time_limit` is per run, in seconds.
    Runs use `workers` cores (by default all), or the Dask cluster at `scheduler`, with the same results.
    With `out`, each run is saved as it ends, runs that are already there are not repeated, and compare.csv
    and report.html are written, with `tiles` and `context` as for any map.
    `progress(share_done, best_objective)` is called from the calling thread.
    Ctrl-C, or setting `cancel`, returns the runs that have finished.
    """
    workers = cores() if workers is None else whole("workers", workers, 1)
    network = load(network)
    trials = plan_trials(network, gamma, solver, vary or {}, starts, seed, time_limit)
    map_options = {} if out is None else _checked_map_options(network, tiles, context)
    runner = _Runner(
        open_pool=lambda: ClusterPool(scheduler) if scheduler else LocalPool(workers),
        archive=None if out is None else Archive(Path(out)),
        cancel=cancel or threading.Event(),
        progress=progress,
    )
    with ctrl_c_sets(runner.cancel):
        try:
            attempts = runner.run(trials)
            _carry_forward(trials, attempts, runner)
        finally:
            runner.close()
    comparison = Comparison(network, tuple(trials), tuple(attempts))
    if runner.archive:
        runner.archive.claim()
        comparison.write_summaries(runner.archive.folder, **map_options)
    return comparison


def _checked_map_options(network: Network, tiles: str, context: Any) -> dict[str, Any]:
    """Refuse before the runs whatever would stop the report after them."""
    from netdesign.results.drawing import checked_tiles, read_context

    return {"tiles": checked_tiles(tiles), "context": read_context(context, network)}


def _carry_forward(trials: list[Trial], attempts: list[Attempt], runner: "_Runner") -> None:
    """Give a second try, in place, to each run that scores below one that differs only by a smaller budget.

    All first tries run side by side, and the second tries depend only on their results, not on their order.
    """
    leaders: dict[Any, tuple[Trial, Result]] = {}
    for budget in sorted({trial.case.budget for trial in trials if trial.case.budget is not None}):
        chains = {
            place: (trial.case.without(["budget"]), trial.start)
            for place, trial in enumerate(trials)
            if trial.case.budget == budget
        }
        behind = []
        for place, chain in chains.items():
            result = attempts[place].result
            if result is not None and chain in leaders and result.objective < leaders[chain][1].objective:
                trials[place] = second_try(trials[place], result, *leaders[chain])
                behind.append(place)
        for place, attempt in zip(behind, runner.run([trials[place] for place in behind]), strict=True):
            attempts[place] = attempt
        for place, chain in chains.items():
            if (result := attempts[place].result) is not None and result.converged:
                leaders[chain] = (trials[place], result)


@dataclass
class _Runner:
    """Runs batches of trials. The pool is opened only once something has to be solved."""

    open_pool: Callable[[], LocalPool | ClusterPool]
    archive: Archive | None
    cancel: threading.Event
    progress: Callable[[float, float], None] | None
    _pool: LocalPool | ClusterPool | None = None
    _planned: int = 0
    _attempts: dict[str, Attempt] = field(default_factory=dict)
    _share_shown: float = 0.0
    _best: float = -math.inf

    def run(self, trials: Sequence[Trial]) -> list[Attempt]:
        self._planned += len(trials)
        for trial in trials:
            if self.archive and not self.cancel.is_set() and (saved := self.archive.find(trial)):
                self._record(trial, saved)
        missing = [trial for trial in trials if trial.key not in self._attempts]
        if missing and not self.cancel.is_set():
            self._solve(missing)
        return [self._attempts.get(trial.key, NOT_RUN) for trial in trials]

    def close(self) -> None:
        if self._pool is not None:
            self._pool.close()

    def _solve(self, trials: Sequence[Trial]) -> None:
        self._pool = self._pool or self.open_pool()
        if self.archive:
            self.archive.claim()
        running = dict(zip(self._pool.submit(trials), trials, strict=True))
        finished: SimpleQueue[Future[Attempt]] = SimpleQueue()
        for future in running:
            future.add_done_callback(finished.put)
        while running and not (self.cancel.is_set() and finished.empty()):
            try:
                future = finished.get(timeout=0.1)
            except Empty:
                self._report()
            else:
                self._receive(running.pop(future), future)

    def _receive(self, trial: Trial, future: Future[Attempt]) -> None:
        try:
            attempt = future.result()
        except Exception as error:
            attempt = failure(error)
        if attempt.result is not None:
            result = replace(attempt.result, network=trial.network)  # a process sends back a copy
            attempt = replace(attempt, result=result)
            if self.archive:
                self.archive.keep(trial, result)
        self._record(trial, attempt)

    def _record(self, trial: Trial, attempt: Attempt) -> None:
        self._attempts[trial.key] = attempt
        if attempt.result is not None:
            self._best = max(self._best, attempt.result.objective)
        self._report()

    def _report(self) -> None:
        if self.progress is not None:
            under_way = sum(self._pool.shares.copy().values()) if self._pool else 0.0
            share = (len(self._attempts) + under_way) / self._planned
            # Second tries add work, but a bar never goes back.
            self._share_shown = max(self._share_shown, share)
            self.progress(self._share_shown, self._best)
