"""What the markets earn at given minutes, sixteen at a time and in single precision."""

from typing import NamedTuple

import numpy as np

from solvers.arrays import Floats, Ints
from solvers.compiled import inline_part
from solvers.lanes import LANES, Lanes, Rows, fill, lesser, new_rows, read, total, where, write
from solvers.lines.passengers.labels import label
from solvers.lines.passengers.service import MINUTES, RIDERS, Service
from solvers.lines.problem import LineProblem

DEMAND, UTILITY, REWARD = range(3)  # the layers of a table of markets


class Behaviour(NamedTuple):
    time_coefficient: float
    unserved: float  # the minutes that stand for a captive's trip without a way; 0 where nobody is captive
    surplus_value: float


class DemandRows(NamedTuple):
    """In rows of one origin and one block of destinations. A pair's second market is in a further row."""

    goals: Ints  # (blocks, LANES)
    first: Ints  # per block, and one more: its rows
    origin: Ints  # per row
    table: Rows
    behaviour: Behaviour


def market_layers(problem: LineProblem) -> Floats:
    """A reward is per rider or, for captives, per minute."""
    travel = problem.travel
    reward = 0 * travel.demand - 1 / (travel.demand.sum() or 1.0) if travel.captive else problem.reward
    return np.array([travel.demand, travel.utility, reward])


def new_market_rows(problem: LineProblem, unserved: float) -> DemandRows:
    travel = problem.travel
    kept = np.flatnonzero(travel.demand > 0)
    destinations, column = np.unique(travel.destination[kept], return_inverse=True)
    goals = np.pad(destinations.astype(np.int64), (0, -len(destinations) % LANES), constant_values=-1)
    pair = travel.origin[kept] * len(destinations) + column
    order = np.argsort(pair, kind="stable")
    repeat = np.empty_like(order)
    repeat[order] = np.arange(len(order)) - np.searchsorted(pair[order], pair[order])
    shape = len(goals) // LANES or 1, travel.track.stations, repeat.max(initial=0) + 1
    keys, row = np.unique(
        np.ravel_multi_index((column // LANES, travel.origin[kept], repeat), shape), return_inverse=True
    )
    block, origin, _ = np.unravel_index(keys, shape)
    table = new_rows((3, len(keys)), np.float32)
    table[:, row, column % LANES] = market_layers(problem)[:, kept]
    first = np.searchsorted(block, np.arange(shape[0] + 1))
    behaviour = Behaviour(
        *map(float, (travel.time_coefficient, unserved * travel.captive, problem.surplus_value))
    )
    return DemandRows(goals.reshape(-1, LANES), first, origin.copy(), table, behaviour)


@inline_part
def earnings(markets: DemandRows, service: Service, rows: Rows) -> tuple[float, float, float]:
    """What is earned, the riders, and the markets of captives without a way. It leaves RIDERS filled in."""
    earned, riders, unserved = 0.0, 0.0, 0.0
    for block in range(len(markets.goals)):
        label(service, markets.goals[block], rows[block])
        minutes, starting = rows[block, MINUTES], rows[block, RIDERS]
        for station in range(len(starting)):
            write(starting, station, 0)
        earning, riding, stranded = fill(rows, 0), fill(rows, 0), fill(rows, 0)
        for row in range(markets.first[block], markets.first[block + 1]):
            origin = markets.origin[row]
            trip = read(minutes, origin)
            money, count = row_earnings(markets.behaviour, markets.table, row, trip)
            if markets.behaviour.unserved:
                stranded = where(~(trip < np.inf) & (count > 0), stranded + 1, stranded)
            earning, riding = earning + money, riding + count
            write(starting, origin, read(starting, origin) + count)
        earned, riders, unserved = earned + total(earning), riders + total(riding), unserved + total(stranded)
    return earned, riders, unserved


@inline_part
def row_earnings(behaviour: Behaviour, table: Rows, row: int, trip: Lanes) -> tuple[Lanes, Lanes]:
    """What one row of markets earns if their trips take these minutes, and their riders."""
    demand, reward = read(table[DEMAND], row), read(table[REWARD], row)
    if behaviour.unserved:
        return demand * reward * where(trip < np.inf, trip, behaviour.unserved), demand
    handicap = behaviour.time_coefficient * trip - read(table[UTILITY], row)
    odds_against = _exp(handicap)
    riders = where(trip < np.inf, demand / (1 + odds_against), 0)
    if behaviour.surplus_value:
        return riders * reward + behaviour.surplus_value * demand * _logsum(handicap, odds_against), riders
    return riders * reward, riders


@inline_part
def _logsum(handicap: Lanes, odds_against: Lanes) -> Lanes:
    """ln(1 + exp(-handicap)) to about 1e-6, by the series of 2 atanh."""
    odds = lesser(odds_against, 1 / odds_against)
    ratio = odds / (2 + odds)
    square = ratio * ratio
    series = 1 + square * (1 / 3 + square * (1 / 5 + square * (1 / 7 + square * (1 / 9))))
    return 2 * ratio * series - lesser(handicap, 0)


@inline_part
def _exp(power: Lanes) -> Lanes:
    """To about 1e-6 near 0, where a logit is steep: the series of exp(power / 16), squared four times."""
    small = lesser(where(power > -20, power, -20), 30) * (1 / 16)
    value = 1 + small * (1 + small * (1 / 2 + small * (1 / 6 + small * (1 / 24 + small * (1 / 120)))))
    for _ in range(4):
        value = value * value
    return value
