"""A guess at what a move earns, from one block of destinations, which is enough to reject most moves.

Nearly every trip that a move changes has an end on a changed line, and takes about as long as its way back.
So the guess finds the strategies to the stations that gain or lose a call, and to a sample of the other
stations on those lines. Each trip to them stands for its way back too. Captive passengers are not
screened, since the guess cannot count the markets that a move strands.
"""

from itertools import permutations
from typing import NamedTuple

import numpy as np

from solvers.arrays import Floats, Ints
from solvers.compiled import inline_part
from solvers.draws import uniform
from solvers.lanes import LANES, Rows, fill, new_rows, read, total, where, write
from solvers.lines.passengers.labels import label
from solvers.lines.passengers.service import LAYERS, MINUTES, Service
from solvers.lines.problem import LineProblem
from solvers.lines.search.earnings import DEMAND, Behaviour, DemandRows, market_layers, row_earnings
from solvers.lines.search.moves import PlanDraft
from solvers.lines.search.packing import PackedPlan

_FEWEST_BLOCKS = 3  # with fewer, a guess saves no time
_GUESSED = 0.95  # of all trips must begin at a station where some end, or their changes would go unseen
_MOVED_LANES = 10  # for the stations that gain or lose a call, where there are more than lanes for all
ELSEWHERE, ON_LINE, MOVED = range(3)  # a station's part in a move


class Screen(NamedTuple):
    """One thread's working space. A goal's rows have an entry for each station, and `pairs` is shared."""

    pairs: Rows  # a table of markets, each with its way back; empty where moves are not screened
    earned: Rows  # per goal, by its pairs in the current plan; then the same for the one under trial
    place: Ints  # per station: among the goals, or -1
    part: Rows  # per station
    chosen: Ints  # stations, for each part
    goals: Ints  # per lane
    weight: Floats  # per lane: the stations for which it stands
    rows: Rows


def new_pairs(problem: LineProblem, markets: DemandRows) -> Rows:
    travel, place = problem.travel, _places(markets, problem.travel.track.stations)
    width = -(-len(place) // LANES)
    is_seen = travel.demand[place[travel.origin] >= 0].sum() >= _GUESSED * travel.demand.sum()
    goals = (
        markets.goals.size if is_seen and not travel.captive and len(markets.goals) >= _FEWEST_BLOCKS else 0
    )
    pairs, layers = new_rows((3, goals * width), np.float32), market_layers(problem)
    if not goals:
        return pairs
    sums = pairs.reshape(3, goals, width * LANES)
    for goal, other in permutations((travel.origin, travel.destination)):
        kept = place[goal] >= 0
        for layer, values in enumerate(layers[:, kept]):
            weighted = values if layer == DEMAND else values * travel.demand[kept]
            np.add.at(sums[layer], (place[goal[kept]], other[kept]), weighted.astype(np.float32))
    np.divide(sums[1:], sums[DEMAND], out=sums[1:], where=sums[DEMAND] > 0)
    return pairs


def new_screen(pairs: Rows, markets: DemandRows, stations: int) -> Screen:
    width = -(-stations // LANES)
    return Screen(
        pairs,
        new_rows((pairs.shape[1] // width + 1, width), np.float32).reshape(-1, width * LANES),
        _places(markets, stations),
        new_rows((width,), np.float32).reshape(1, -1),
        np.zeros((3, stations), np.int64),
        np.zeros(LANES, np.int64),
        np.zeros(LANES),
        new_rows((LAYERS, stations), np.float32),
    )


def _places(markets: DemandRows, stations: int) -> Ints:
    place, goals = np.full(stations, -1), markets.goals[markets.goals >= 0]
    place[goals] = np.arange(len(goals))
    return place


@inline_part
def remember(screen: Screen, behaviour: Behaviour, rows: Rows) -> None:
    """Take the plan whose strategies are in these rows as the current one."""
    for place in range(len(screen.earned) - 1):
        _earn(screen, behaviour, rows[place // LANES, MINUTES], place % LANES, place, place)


@inline_part
def recall(screen: Screen, behaviour: Behaviour, service: Service) -> None:
    """After `choose_goals`: take this service as the current plan's, for those goals alone."""
    label(service, screen.goals, screen.rows)
    for lane, goal in enumerate(screen.goals):
        if goal >= 0:
            _earn(screen, behaviour, screen.rows[MINUTES], lane, screen.place[goal], screen.place[goal])


@inline_part
def guess(screen: Screen, behaviour: Behaviour, service: Service) -> tuple[float, float]:
    """After `choose_goals`: the earnings that this service gains on the current plan, and those it loses."""
    label(service, screen.goals, screen.rows)
    earned, width, trial = screen.earned, screen.part.size // LANES, len(screen.earned) - 1
    gains, losses = fill(earned, 0), fill(earned, 0)
    for lane, goal in enumerate(screen.goals):
        if goal < 0:
            break
        place, own = screen.place[goal], screen.part[0, goal]
        _earn(screen, behaviour, screen.rows[MINUTES], lane, place, trial)
        for block in range(width):
            change = read(earned, trial * width + block) - read(earned, place * width + block)
            part = read(screen.part, block)  # a pair counts once, at the end with the larger part
            change = screen.weight[lane] * where(part < own, change, where(part == own, change * 0.5, 0))
            gains = where(change > 0, gains + change, gains)
            losses = where(change < 0, losses - change, losses)
    return total(gains), total(losses)


@inline_part
def _earn(screen: Screen, behaviour: Behaviour, minutes: Rows, lane: int, place: int, row: int) -> None:
    """Fill in a row of `earned`, for the goal in this lane and at this place."""
    earned, width = screen.earned, screen.part.size // LANES
    for station in range(len(minutes)):
        earned[row, station] = minutes[station, lane]
    for block in range(width):
        trip = read(earned, row * width + block)
        money, _ = row_earnings(behaviour, screen.pairs, place * width + block, trip)
        write(earned, row * width + block, money)


@inline_part
def _find_parts(part: Rows, service: Service, current: PackedPlan, draft: PlanDraft) -> None:
    """A station from which riders walk to a changed line has the part of the stop that they walk to."""
    calls = draft.tally  # gained or lost; then each stop's part
    for station in range(len(part)):
        part[station] = ELSEWHERE
    for slot in draft.changed:
        if slot < 0:
            break
        for station in current.route[slot, : current.length[slot]]:
            part[station], calls[station] = ON_LINE, calls[station] - 1
        for station in draft.lines.route[slot, : draft.lines.length[slot]]:
            part[station], calls[station] = ON_LINE, calls[station] + 1
    for station in range(len(calls)):
        part[station] += calls[station] != 0
        calls[station] = int(part[station])
    for walk, tail in enumerate(service.walk_tail):
        part[tail] = max(part[tail], calls[service.walk_head[walk]])
    for station in range(len(calls)):
        calls[station] = 0


@inline_part
def choose_goals(screen: Screen, service: Service, current: PackedPlan, draft: PlanDraft) -> None:
    """Where a part has more stations than lanes, they are taken at even steps from a random first one."""
    _find_parts(screen.part[0], service, current, draft)
    moved = on_line = lane = 0
    for station, place in enumerate(screen.place):
        if place >= 0 and screen.part[0, station] == MOVED:
            screen.chosen[MOVED, moved], moved = station, moved + 1
        elif place >= 0 and screen.part[0, station] == ON_LINE:
            screen.chosen[ON_LINE, on_line], on_line = station, on_line + 1
    for part in range(MOVED, ELSEWHERE, -1):
        count = moved if part == MOVED else on_line
        taken = min(count, max(LANES - on_line, _MOVED_LANES) if part == MOVED else LANES - lane)
        first = uniform(draft.stream)
        for step in range(taken):
            screen.goals[lane] = screen.chosen[part, int((first + step) * count / taken)]
            screen.weight[lane], lane = count / taken, lane + 1
    for rest in range(lane, LANES):
        screen.goals[rest] = -1
