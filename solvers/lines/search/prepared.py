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
from solvers.lines.search.figures import REJECTED, PlanFigures, Scoring
from solvers.lines.search.moves import PlanDraft, new_draft
from solvers.lines.search.packing import PackedPlan, unpack
from solvers.lines.search.ride_tables import has_only_rides, new_ride_work
from solvers.lines.search.screening import new_pairs
from solvers.lines.search.tracks import departure_cost, new_track_tables
from solvers.lines.space import PlanSpace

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
        self.potential = _potential(problem, minutes) or 1.0
        self.small_excesses = _small_excesses(space, usable)
        self.has_only_rides, self._blocks, self.is_screened = has_only_rides(problem), 0, False
        if not self.has_only_rides:
            self._markets = new_market_rows(problem, self._unserved)
            self._pairs = new_pairs(problem, self._markets)
            self._blocks, self.is_screened = len(self._markets.goals), self._pairs.size > 0
        self._local = threading.local()
        self.today = self.evaluate(self.limits.today.copy())

    @property
    def expected_calls(self) -> float:
        """Of all lines at all their stations. A line across a city calls at about 3 sqrt(stops)."""
        longest = min(self.limits.max_stations, max(3 * np.sqrt(self.stops), self.limits.min_stations))
        return float(self.limits.today.length.sum() + self.problem.space.new_lines * longest)

    @property
    def work_of_move(self) -> float:
        """Fitted to measured times. A quarter of screened moves are scored in full, and some loaded."""
        if self.has_only_rides:
            stations = self.problem.space.track.stations
            return 70 + 3 * stations + stations**2 / 200
        blocks = self._blocks
        return self._work_of(min(1.5 + 0.4 * blocks, blocks) if self.is_screened else blocks)

    @property
    def rough_pace(self) -> float:
        """The moves that the screen alone can take in the time of one usual move."""
        return self.work_of_move / self._work_of(3.0) if self.is_screened else 0.0

    def _work_of(self, blocks: float) -> float:
        track = self.problem.space.track
        return 200 + 2 * blocks * (self.expected_calls + track.stations + int(track.is_walk.sum()))

    @property
    def seconds_of_move(self) -> float:
        return _SECONDS_OF_WORK * self.work_of_move

    def anneal(
        self, current: PackedPlan, best: PackedPlan, draft: PlanDraft, stage: Stage
    ) -> tuple[PlanFigures, float]:
        if not hasattr(self._local, "work"):
            if self.has_only_rides:
                self._local.work = None, new_ride_work(self.problem, self._unserved)
            else:
                self._local.work = new_strategy_work(self.problem, self._markets, self._pairs), None
        strategies, rides = self._local.work
        return anneal(self.tracks, self.limits, strategies, rides, current, best, draft, stage)

    def evaluate(self, lines: PackedPlan) -> PlanFigures:
        """This also gives the lines the departures that their riders need."""
        draft = new_draft(lines, len(self.tracks.degree), np.zeros(1, np.uint64))
        return self.attempt(lines, REJECTED, draft, -np.inf)

    def attempt(self, lines: PackedPlan, known: PlanFigures, draft: PlanDraft, needed: float) -> PlanFigures:
        """Change the lines to the draft if it scores so much, and return their figures.

        They must be the last that this thread evaluated or changed, with the `known` figures.
        """
        stage = Stage(
            0.0, 0, np.zeros(1, np.int64), self.scoring, np.inf, new_tally(), known=known, needed=needed
        )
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


def _potential(problem: LineProblem, minutes: Floats) -> float:
    """The earnings at these least minutes, or captives' mean minutes: the scale of temperatures and fines."""
    travel, has_way = problem.travel, np.isfinite(minutes)
    if travel.captive:
        return dot(travel.demand[has_way], minutes[has_way]) / (travel.demand.sum() or 1.0)
    return dot(np.abs(problem.reward), travel.riders(minutes)) + float(problem.surplus(minutes).sum())


def _small_excesses(space: PlanSpace, usable: Flags) -> Floats:
    """Over each limit on the whole plan: a usual link's cost and its capital, a vehicle, and a market."""
    link_cost = space.fixed_cost + max(space.min_departures, 1) * departure_cost(space, space.places)
    cost = (2 * link_cost[usable].sum() + space.station_cost.sum()) / max(usable.sum(), 1)
    capital = (2 * (space.link_capital * usable).sum() + np.sum(space.station_capital)) / max(usable.sum(), 1)
    return np.array([cost or space.line_cost or 1.0, capital or 1.0, 1.0, 1.0])
