"""The one description of the allowed plans and their cost."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, IntEnum
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from solvers.arrays import Flags, Floats, Ints, dot
from solvers.lines.plan import NEW, Line, Plan, places_on_links, segments_of
from solvers.lines.travel import Track

ROUNDING = 1e-9  # of a limit: a sum that passes it by less still holds


class Change(IntEnum):
    """What a design may change of one of today's lines. Each includes those before it."""

    NOTHING = 0
    DEPARTURES = 1
    ENDS = 2  # it may be extended at either end, and keeps all that it has
    ALL = 3  # it may be rerouted, cut back or dropped


class PlanLimit(Enum):
    """Each value says what the limit asks."""

    NEW_LINES = "no more lines are added than new_lines"
    KEPT = "each of today's lines runs once, unless it may be dropped"
    CHANGE = "today's lines change no more than each allows"
    VEHICLE = "a line keeps its vehicle and its ways; a new one is two-way, with the usual vehicle"
    TRACK = "a line runs without a gap, between stops, on links that are open to it"
    REPEAT = "a line calls at no station twice"
    DUPLICATE = "no two lines have the same stations"
    MIN_STATIONS = "a line has no fewer stations than min_line_stations"
    MAX_STATIONS = "a line has no more stations than max_line_stations"
    WHOLE_DEPARTURES = "departures are whole"
    MIN_DEPARTURES = "a line has no fewer departures than min_departures"
    MAX_DEPARTURES = "a line has no more departures than max_departures"
    TURN = "no turn is sharper than max_turn"
    END = "lines end only where they may"
    LOWER = "each link has its least capacity"
    UPPER = "no link has more than its most capacity"
    FLEET = "the lines need no more vehicles than the fleet"
    BUDGET = "the cost is within the budget"
    CAPITAL_BUDGET = "the capital is within capital_budget"


class Breach(NamedTuple):
    """A limit that a plan breaks. A position is -1, and a figure nan, where it does not apply."""

    limit: PlanLimit
    value: float = np.nan  # under CHANGE, this and the next are a `Change`
    allowed: float = np.nan
    line: int = -1  # in the plan; under KEPT, among today's
    link: int = -1
    station: int = -1


@dataclass(frozen=True)
class PlanSpace:
    """Arrays are per link unless noted.

    A line of today may stay as it is, even where it breaks a limit on lines, and a link may keep today's
    places. The fleet, the budgets and `lower` hold for every plan, with today's lines counted in.
    """

    track: Track
    today: Plan
    changes: tuple[Change, ...]  # per line of today
    new_lines: int
    places: float  # of a new line's vehicle; inf where nobody is ever left behind
    place_cost: Floats  # per place that runs over the link; vehicles of unlimited size pay none
    run_cost: Floats  # per departure that runs over the link: its vehicle-hours and vehicle-km
    fixed_cost: Floats  # paid where any line runs; zero for a link that exists; a pair's is split in two
    station_cost: Floats  # per station: paid where any line calls; zero for one that exists
    lower: Floats  # the least places of all its lines together
    upper: Floats  # the most; 0 forbids the link, and inf is no limit
    may_end: Flags  # per station: whether a new end of a line may be there
    heading: Floats  # radians from the link's tail to its head; nan where unknown
    period: float = 60.0  # minutes
    layover: float = 0.0  # minutes at the end of each run: twice a round trip, or once for a one-way line
    layover_cost: float = 0.0  # per minute that a vehicle lays over
    line_cost: float = 0.0  # per line that runs
    min_stations: int = 2  # of a new or changed line
    max_stations: float = np.inf
    min_departures: int = 1  # of a new or retimed line
    max_departures: float = np.inf
    max_turn: float = np.inf  # radians between two links of a line, unless today's lines make that turn
    max_load: float = 1.0  # a design runs enough departures to keep flow within this share of the places
    fleet: float = np.inf  # vehicles; each line needs a whole number
    budget: float = np.inf
    link_capital: Floats | float = 0.0  # paid once, where `fixed_cost` is paid in each period
    station_capital: Floats | float = 0.0  # per station, likewise
    capital_budget: float = np.inf

    def layover_minutes(self, plan: Plan) -> Floats:
        """Per line and departure."""
        return self.layover * np.array([1 if line.one_way else 2 for line in plan], dtype=float)

    def round_trip(self, plan: Plan) -> Floats:
        """Per line, in minutes, with its layovers."""
        segments = segments_of(plan, self.track.opposite)
        running = np.bincount(segments.line, self.track.minutes[segments.link], len(plan))
        return running + self.layover_minutes(plan)

    def vehicles(self, plan: Plan) -> Floats:
        """Per line."""
        departures = np.array([line.departures for line in plan], dtype=float)
        return np.ceil(np.round(self.round_trip(plan) * departures / self.period, 9))

    def operating_cost(self, plan: Plan) -> Floats:
        """Per line. Today's lines pay like any other."""
        segments = segments_of(plan, self.track.opposite)
        paid_places = np.where(np.isfinite(segments.places), segments.places, 0.0)
        running = (
            self.place_cost[segments.link] * paid_places + self.run_cost[segments.link] * segments.departures
        )
        departures = np.array([line.departures for line in plan], dtype=float)
        standing = self.layover_cost * self.layover_minutes(plan) * departures
        return np.bincount(segments.line, running, len(plan)) + standing + self.line_cost

    def capacity(self, plan: Plan) -> Floats:
        return places_on_links(plan, self.track.opposite)

    def open_stations(self, capacity: Floats) -> Flags:
        ends = np.concatenate([self.track.tail[capacity > 0], self.track.head[capacity > 0]])
        return np.bincount(ends, minlength=self.track.stations) > 0

    def opening_cost(self, plan: Plan) -> float:
        """The fixed costs of the links and stations that this plan opens."""
        capacity = self.capacity(plan)
        return dot(self.fixed_cost, capacity > 0) + dot(self.station_cost, self.open_stations(capacity))

    def capital(self, plan: Plan) -> float:
        """Of the links and stations that this plan opens."""
        capacity = self.capacity(plan)
        links, stations = (
            self.link_capital * (capacity > 0),
            self.station_capital * self.open_stations(capacity),
        )
        return float(np.sum(links) + np.sum(stations))

    def cost(self, plan: Plan) -> float:
        return float(self.operating_cost(plan).sum()) + self.opening_cost(plan)

    def stations(self, line: Line) -> list[int]:
        """In order. A loop's first is also its last."""
        return [*self.track.tail[list(line.links[:1])].tolist(), *self.track.head[list(line.links)].tolist()]

    @cached_property
    def most_places(self) -> Floats:
        """Per link: `upper`, or today's places where those are more."""
        return np.maximum(self.upper, self.capacity(self.today))

    @cached_property
    def is_open(self) -> Flags:
        """Per link: whether a line may take it up."""
        track = self.track
        return ~track.is_walk & track.is_stop[track.tail] & track.is_stop[track.head] & (self.upper > 0)

    @cached_property
    def turns_today(self) -> frozenset[tuple[int, ...]]:
        """The sets of three stations at which today's lines call in a row, in either direction."""
        turns = {self._stations_of(*turn) for line in self.today for turn in self._turns(line)}
        return frozenset(turns | {turn[::-1] for turn in turns})

    def turn(self, first: int | Ints, second: int | Ints) -> Floats:
        """Radians between two links, from 0 for straight on to pi; nan where unknown."""
        return np.abs((self.heading[second] - self.heading[first] + np.pi) % (2 * np.pi) - np.pi)

    def change(self, line: Line) -> Change:
        """How far one of today's lines has been changed."""
        was = self.today[line.today]
        if line.links == was.links:
            return Change.NOTHING if line.departures == was.departures else Change.DEPARTURES
        kept = len(was.links)
        is_extended = any(line.links[at : at + kept] == was.links for at in range(len(line.links)))
        return Change.ENDS if is_extended and not self._is_loop(was) else Change.ALL

    def allows(self, plan: Plan) -> bool:
        return not self.breaches(plan)

    def breaches(self, plan: Plan) -> list[Breach]:
        """Every limit that the plan breaks, but for `max_load`, which depends on the riders."""
        found = list(self._count_breaches(plan))
        for place, line in enumerate(plan):
            found += [breach._replace(line=place) for breach in self._line_breaches(line, plan[:place])]
        if all(breach.limit != PlanLimit.TRACK for breach in found):  # or else its sums mean nothing
            found += self._sum_breaches(plan)
        return found

    def _count_breaches(self, plan: Plan) -> Iterator[Breach]:
        runs = Counter(line.today for line in plan)
        if runs[NEW] > self.new_lines:
            yield Breach(PlanLimit.NEW_LINES, runs[NEW], self.new_lines)
        for today, change in enumerate(self.changes):
            if runs[today] > 1 or (runs[today] == 0 and change < Change.ALL):
                yield Breach(PlanLimit.KEPT, runs[today], 1, line=today)

    def _line_breaches(self, line: Line, earlier: Plan) -> Iterator[Breach]:
        was = Line((), np.nan, self.places) if line.today == NEW else self.today[line.today]
        if line.today != NEW and self.change(line) > self.changes[line.today]:
            yield Breach(PlanLimit.CHANGE, self.change(line), self.changes[line.today])
        if (line.places, line.one_way) != (was.places, was.one_way):
            yield Breach(PlanLimit.VEHICLE, line.places, was.places)
        if line.departures != was.departures:
            if line.departures % 1:
                yield Breach(PlanLimit.WHOLE_DEPARTURES, line.departures)
            if line.departures < self.min_departures:
                yield Breach(PlanLimit.MIN_DEPARTURES, line.departures, self.min_departures)
            if line.departures > self.max_departures:
                yield Breach(PlanLimit.MAX_DEPARTURES, line.departures, self.max_departures)
        if line.today == NEW or line.links != was.links:
            yield from self._track_breaches(line, was)
            yield from self._station_breaches(line, was)
        if any(self._is_duplicate(line, other) for other in earlier):
            yield Breach(PlanLimit.DUPLICATE)

    def _track_breaches(self, line: Line, was: Line) -> Iterator[Breach]:
        track = self.track
        for link in line.links:
            ways = [link] if line.one_way else [link, track.opposite[link]]
            if min(ways) < 0 or not (self.is_open[ways].all() or any(way in was.links for way in ways)):
                yield Breach(PlanLimit.TRACK, link=link)
        for first, second in self._turns(line):
            station = int(track.head[first])
            if station != track.tail[second]:
                yield Breach(PlanLimit.TRACK, link=second, station=station)
            elif (
                self.turn(first, second) > self.max_turn
                and self._stations_of(first, second) not in self.turns_today
            ):
                yield Breach(PlanLimit.TURN, float(self.turn(first, second)), self.max_turn, station=station)

    def _station_breaches(self, line: Line, was: Line) -> Iterator[Breach]:
        stations, before = self.stations(line), self.stations(was)
        was_loop = self._is_loop(was)
        is_loop = was_loop and self._is_loop(line)
        calls, calls_before = Counter(stations[is_loop:]), Counter(before[was_loop:])
        for station, count in calls.items():
            if count > (most := max(calls_before[station], 1)):
                yield Breach(PlanLimit.REPEAT, count, most, station=station)
        if calls.total() < max(self.min_stations, 2):
            yield Breach(PlanLimit.MIN_STATIONS, calls.total(), max(self.min_stations, 2))
        if calls.total() > self.max_stations:
            yield Breach(PlanLimit.MAX_STATIONS, calls.total(), self.max_stations)
        for end in [] if is_loop else stations[:1] + stations[-1:]:
            if not self.may_end[end] and end not in before[:1] + before[-1:]:
                yield Breach(PlanLimit.END, station=end)

    def _sum_breaches(self, plan: Plan) -> Iterator[Breach]:
        capacity = self.capacity(plan)
        for link in np.flatnonzero(capacity < self.lower * (1 - ROUNDING)).tolist():
            yield Breach(PlanLimit.LOWER, capacity[link], self.lower[link], link=link)
        for link in np.flatnonzero(capacity > self.most_places * (1 + ROUNDING)).tolist():
            yield Breach(PlanLimit.UPPER, capacity[link], self.upper[link], link=link)
        if (vehicles := float(self.vehicles(plan).sum())) > self.fleet:
            yield Breach(PlanLimit.FLEET, vehicles, self.fleet)
        if (cost := self.cost(plan)) > self.budget * (1 + ROUNDING):
            yield Breach(PlanLimit.BUDGET, cost, self.budget)
        if (capital := self.capital(plan)) > self.capital_budget * (1 + ROUNDING):
            yield Breach(PlanLimit.CAPITAL_BUDGET, capital, self.capital_budget)

    def _is_loop(self, line: Line) -> bool:
        return len(line.links) > 1 and bool(self.track.tail[line.links[0]] == self.track.head[line.links[-1]])

    def _stations_of(self, first: int, second: int) -> tuple[int, ...]:
        return int(self.track.tail[first]), int(self.track.head[first]), int(self.track.head[second])

    def _turns(self, line: Line) -> Iterator[tuple[int, int]]:
        return pairwise(line.links + line.links[:1] if self._is_loop(line) else line.links)

    def _is_duplicate(self, line: Line, other: Line) -> bool:
        """Today's lines may share a route that both have today."""
        if len(line.links) != len(other.links) or line.one_way != other.one_way:
            return False
        back = () if line.one_way else tuple(self.track.opposite[list(line.links[::-1])].tolist())
        return other.links in (line.links, back) and any(
            each.today == NEW or each.links != self.today[each.today].links for each in (line, other)
        )
