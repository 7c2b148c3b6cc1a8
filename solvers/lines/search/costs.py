"""The operator's side of a plan under trial: its segments, costs, vehicles and places."""

from typing import NamedTuple

import numpy as np

from solvers.arrays import Flags, Floats, Ints
from solvers.compiled import inline_part
from solvers.lines.passengers.service import Service
from solvers.lines.search.figures import PlanFigures, Scoring
from solvers.lines.search.line_limits import DEPARTURES, LineLimits
from solvers.lines.search.packing import PackedPlan
from solvers.lines.search.tracks import TrackTables
from solvers.lines.space import ROUNDING, PlanSpace

# The rows of CostTables.links, which begin with the fields of `PlanSpace`, and those of CostTables.lines.
MINUTES, PLACE_COST, RUN_COST, FIXED_COST, CAPITAL, LOWER, MOST, CAPACITY = range(8)
PLACES, DEPARTURE_COST, ROUND_TRIP, NEEDED = range(4)  # the last: departures, when riders were last loaded


class CostTables(NamedTuple):
    links: Floats
    lines: Floats
    link_of: Ints  # per segment
    required: Ints  # the links with a least capacity
    station_cost: Floats
    station_capital: Floats
    is_served: Flags  # per station
    period: float
    layover: float
    layover_cost: float
    line_cost: float
    max_load: float


def new_cost_tables(space: PlanSpace, segments: int) -> CostTables:
    costs = space.place_cost, space.run_cost, space.fixed_cost, space.link_capital + 0 * space.lower
    links = np.array([space.track.minutes, *costs, space.lower, space.most_places, 0 * space.lower], float)
    lines = np.zeros((4, len(space.today) + space.new_lines))
    lines[PLACES] = [line.places for line in space.today] + [space.places] * space.new_lines
    zero = np.zeros(space.track.stations)
    stations = space.station_cost + zero, space.station_capital + zero, zero > 0
    numbers = map(float, (space.period, space.layover, space.layover_cost, space.line_cost, space.max_load))
    return CostTables(
        links, lines, np.zeros(segments, np.int64), np.flatnonzero(space.lower), *stations, *numbers
    )


@inline_part
def lay_out(
    tracks: TrackTables, limits: LineLimits, lines: PackedPlan, costs: CostTables, service: Service
) -> None:
    """Write the plan into `service`. A slot has two ways: out, and back."""
    segment = 0
    for way in range(2 * len(lines.length)):
        slot, is_back = way // 2, way % 2
        route, count = lines.route[slot], 0 if is_back and limits.one_way[slot] else lines.length[slot]
        service.first[way], service.departures[way] = segment, lines.departures[slot]
        for step in range(count - 1):
            place = count - 1 - step if is_back else step
            tail, head = route[place], route[place + 1 - 2 * is_back]
            link = costs.link_of[segment] = limits.link[slot, tracks.link[tail, head]]
            service.tail[segment], service.head[segment] = tail, head
            service.minutes[segment] = costs.links[MINUTES, link]
            segment += 1
        service.last[way] = segment


@inline_part
def count_costs(limits: LineLimits, lines: PackedPlan, costs: CostTables, service: Service) -> PlanFigures:
    """After `lay_out`. Nothing is earned yet, and `missing` is inf where a link has too many places."""
    links, running, opening, capital, vehicles, missing = costs.links, 0.0, 0.0, 0.0, 0.0, 0.0
    for link in range(links.shape[1]):
        links[CAPACITY, link] = 0.0
    for station in range(len(costs.is_served)):
        costs.is_served[station] = False
    for slot in range(len(lines.length)):
        if lines.length[slot] == 0:
            continue
        places, departures = costs.lines[PLACES, slot], lines.departures[slot]
        minutes = costs.layover * (1 if limits.one_way[slot] else 2)
        cost, paid_places = costs.layover_cost * minutes, places if places < np.inf else 0.0
        for segment in range(service.first[2 * slot], service.last[2 * slot + 1]):
            link = costs.link_of[segment]
            minutes += links[MINUTES, link]
            cost += links[RUN_COST, link] + paid_places * links[PLACE_COST, link]
            opening += links[FIXED_COST, link] * (links[CAPACITY, link] == 0)
            capital += links[CAPITAL, link] * (links[CAPACITY, link] == 0)
            links[CAPACITY, link] += departures * places
            if links[CAPACITY, link] > links[MOST, link] * (1 + ROUNDING / 2):
                missing = np.inf
        for place in range(lines.length[slot]):
            station = lines.route[slot, place]
            opening += costs.station_cost[station] * (not costs.is_served[station])
            capital += costs.station_capital[station] * (not costs.is_served[station])
            costs.is_served[station] = True
        costs.lines[DEPARTURE_COST, slot], costs.lines[ROUND_TRIP, slot] = cost, minutes
        running += departures * cost + costs.line_cost
        vehicles += _vehicles(costs, slot, departures)
    for link in costs.required:
        if links[CAPACITY, link] < links[LOWER, link] * (1 - ROUNDING / 2):
            missing += 1 - links[CAPACITY, link] / links[LOWER, link]
    return PlanFigures(0.0, 0.0, running + opening, capital, vehicles, missing)


@inline_part
def _vehicles(costs: CostTables, slot: int, departures: float) -> float:
    return np.ceil(costs.lines[ROUND_TRIP, slot] * departures / costs.period - ROUNDING / 2)


@inline_part
def most_departures(
    limits: LineLimits,
    lines: PackedPlan,
    costs: CostTables,
    service: Service,
    figures: PlanFigures,
    scoring: Scoring,
    slot: int,
) -> float:
    """After `count_costs`: the most that this line could have, with the others as they are."""
    links, now = costs.links, lines.departures[slot]
    more = (scoring.budget - figures.cost) / max(costs.lines[DEPARTURE_COST, slot], 1e-300)
    for segment in range(service.first[2 * slot], service.last[2 * slot + 1]):
        link = costs.link_of[segment]
        if links[MOST, link] < np.inf:
            more = min(more, (links[MOST, link] - links[CAPACITY, link]) / costs.lines[PLACES, slot])
    vehicles = np.floor(scoring.fleet) - figures.vehicles + _vehicles(costs, slot, now)
    by_fleet = vehicles * costs.period / max(costs.lines[ROUND_TRIP, slot], 1e-300)
    most = np.floor(min(now + more, by_fleet, limits.max_departures) + ROUNDING / 4)
    return most if limits.change[slot] >= DEPARTURES and most >= max(now, limits.min_departures) else now
