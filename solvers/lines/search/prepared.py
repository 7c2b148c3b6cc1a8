"""All that the kernels need of one problem, and the one call into them."""

import threading

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from solvers.arrays import Flags, Floats, dot
from solvers.compiled import kernel
from solvers.lines.plan import Plan
from solvers.lines.problem import LineProblem
from solvers.lines.search import line_limits
from solvers.lines.search.annealing import Stage, anneal, new_tally
from solvers.lines.search.by_strategies import new_strategy_work
from solvers.lines.search.earnings import new_market_rows
from solvers.lines.search.figures import PlanFigures, Scoring
from solvers.lines.search.moves import PlanDraft, new_draft
from solvers.lines.search.packing import PackedPlan, unpack
from solvers.lines.search.ride_tables import has_only_rides, new_ride_work
from solvers.lines.search.screening import new_pairs
from solvers.lines.search.tracks import departure_cost, new_track_tables

_SECONDS_OF_WORK = 7e-9  # on a usual core
_is_allowed = kernel(line_limits.is_allowed)


class PreparedProblem:
    """Threads share it. Each gets its own working space."""

    def __init__(self, problem: LineProblem) -> None:
        self.problem, space, travel = problem, problem.space, problem.travel
        self.limits = line_limits.new_line_limits(space)
        usable = np.isin(np.arange(len(space.upper)), self.limits.link)
        self.tracks = new_track_tables(problem, usable)
        self.stops = max(int(np.count_nonzero(self.tracks.degree)), 1)
        weight = 0.0 if travel.captive else float(problem.cost_weight)
        self.scoring = Scoring(weight, float(space.budget), float(space.capital_budget), float(space.fleet))
        minutes = self._least_minutes(usable | travel.track.is_walk)
        has_way = np.isfinite(minutes)
        boarding = travel.access_weight * travel.wait / max(space.min_departures, 1) + travel.transfer_penalty
        self._unserved = float(3 * (minutes[has_way].max(initial=1.0) + boarding))  # worse than any real trip
        if travel.captive:
            self.potential = (
                dot(travel.demand[has_way], minutes[has_way]) / (travel.demand.sum() or 1.0) or 1.0
            )
        else:
            self.potential = (
                dot(np.abs(problem.reward), travel.riders(minutes)) + float(problem.surplus(minutes).sum())
                or 1.0
            )
        link_cost = space.fixed_cost + max(space.min_departures, 1) * departure_cost(space, space.places)
        typical_cost = (2 * link_cost[usable].sum() + space.station_cost.sum()) / max(usable.sum(), 1)
        capital = 2 * (space.link_capital * usable).sum() + np.sum(space.station_capital)
        typical_capital = capital / max(usable.sum(), 1)
        self.small_excesses = np.array(
            [typical_cost or space.line_cost or 1.0, typical_capital or 1.0, 1.0, 1.0]
        )
        self.has_only_rides = has_only_rides(problem)
        self._markets = None if self.has_only_rides else new_market_rows(problem, self._unserved)
        self._pairs = None if self._markets is None else new_pairs(problem, self._markets)
        self._local = threading.local()
        self.today = self.evaluate(self.limits.today.copy())

    @property
    def expected_calls(self) -> float:
        """Of all lines at all their stations. A line across a city calls at about 3 sqrt(stops)."""
        longest = min(self.limits.max_stations, max(3 * np.sqrt(self.stops), self.limits.min_stations))
        return float(self.limits.today.length.sum() + self.problem.space.new_lines * longest)

    @property
    def work_of_move(self) -> float:
        """Fitted to measured times."""
        track = self.problem.space.track
        if self._markets is None:
            return 70 + 3 * track.stations + track.stations**2 / 200
        rows = self.expected_calls + track.stations + int(track.is_walk.sum())
        blocks = len(self._markets.goals)
        return 200 + 2 * rows * (min(1.5 + blocks / 5, blocks) if self._pairs.size else blocks)

    @property
    def seconds_of_move(self) -> float:
        return _SECONDS_OF_WORK * self.work_of_move

    def anneal(
        self, current: PackedPlan, best: PackedPlan, draft: PlanDraft, stage: Stage
    ) -> tuple[PlanFigures, float]:
        if not hasattr(self._local, "work"):
            if self._markets is None:
                self._local.work = None, new_ride_work(self.problem, self._unserved)
            else:
                self._local.work = new_strategy_work(self.problem, self._markets, self._pairs), None
        strategies, rides = self._local.work
        return anneal(self.tracks, self.limits, strategies, rides, current, best, draft, stage)

    def evaluate(self, lines: PackedPlan) -> PlanFigures:
        """This also gives the lines the departures that their riders need."""
        draft = new_draft(lines, len(self.tracks.degree), np.zeros(1, np.uint64))
        stage = Stage(0.0, 0, np.zeros(1, np.int64), self.scoring, np.inf, new_tally())
        return self.anneal(lines, lines, draft, stage)[0]

    def may_run(self, lines: PackedPlan, slot: int) -> bool:
        return _is_allowed(self.tracks, self.limits, lines, slot, np.zeros(len(self.tracks.degree), np.int64))

    def plan(self, lines: PackedPlan) -> Plan:
        return unpack(self.problem.space, lines, self.tracks.link, self.limits.link)

    def _least_minutes(self, links: Flags) -> Floats:
        """Per market, if a line ran on every link and nobody waited."""
        travel, track = self.problem.travel, self.problem.travel.track
        minutes = np.where(track.is_walk, travel.access_weight, 1.0) * track.minutes + 1e-9
        ends, shape = (track.tail[links], track.head[links]), (track.stations,) * 2
        origins, row = np.unique(travel.origin, return_inverse=True)
        return dijkstra(csr_array((minutes[links], ends), shape=shape), indices=origins)[
            row, travel.destination
        ]
