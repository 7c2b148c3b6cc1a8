"""Optimal strategies (Spiess and Florian 1989) to a block of destinations, with no heap and no sorting.

A round runs each way backwards, for the minutes of a rider aboard. A station then pools the departures
that beat its present minutes. Minutes only fall, and a few rounds more than a trip has rides settle them.
"""

import numpy as np

from solvers.arrays import Floats, Indices, Ints
from solvers.compiled import kernel, kernel_part
from solvers.lanes import LANES, Lanes, Rows, fill, lesser, read, total, where, write
from solvers.lines.passengers.service import (
    BOARDS,
    DEPARTURES,
    FIRST_WALK,
    MINUTES,
    ONWARD,
    ONWARD_WALK,
    SCRATCH,
    STAYS,
    WAITING,
    Choices,
    Service,
)

ONE = np.uint32(1)  # keeps a position unsigned


@kernel
def label(service: Service, goals: Ints, rows: Rows) -> None:
    """Fill in the layers MINUTES, WAITING and ONWARD. `goals` has each lane's destination, or -1."""
    waiting, onward, departures, weighted = rows[WAITING], rows[ONWARD], rows[DEPARTURES], rows[SCRATCH]
    for station in range(len(waiting)):
        write(waiting, station, np.inf)
        write(onward, station, np.inf)
        write(departures, station, 0)
        write(weighted, station, service.wait)
    for lane in range(LANES):
        if goals[lane] >= 0:  # nothing beats nan, so nobody boards at their destination
            waiting[goals[lane], lane], onward[goals[lane], lane] = np.nan, 0
    moved = True
    while moved:
        _walk_back(service, onward, service.walk_tail)
        moved = _pool_departures(service, rows) if service.wait > 0 else _take_quickest(service, rows)
    minutes = rows[MINUTES]
    for station in range(len(waiting)):
        write(minutes, station, read(waiting, station))
    _walk_back(service, minutes, service.walk_head)
    for lane in range(LANES):
        if goals[lane] >= 0:
            minutes[goals[lane], lane] = np.inf


@kernel_part
def _pool_departures(service: Service, rows: Rows) -> bool:
    """One round. Whether any minutes fell."""
    waiting, onward, departures, weighted = rows[WAITING], rows[ONWARD], rows[DEPARTURES], rows[SCRATCH]
    for way in range(len(service.first)):
        aboard, count = _past_the_end(service, way, onward), fill(rows, service.departures[way])
        segment, first = service.last[way], service.first[way]
        while segment > first:
            segment -= ONE
            aboard, tail = _ride(service, segment, aboard, onward), service.tail[segment]
            is_better = aboard < read(waiting, tail)
            before = read(departures, tail)
            write(departures, tail, where(is_better, before + count, before))
            before = read(weighted, tail)
            write(weighted, tail, where(is_better, before + count * aboard, before))
    moved = 0
    for station in range(len(waiting)):
        before, pooled = read(waiting, station), read(weighted, station) / read(departures, station)
        moved |= pooled + service.tie < before
        write(waiting, station, lesser(pooled, before))
        write(onward, station, lesser(pooled + service.penalty, read(onward, station)))
        write(departures, station, 0)
        write(weighted, station, service.wait)
    return moved != 0


@kernel_part
def _take_quickest(service: Service, rows: Rows) -> bool:
    """One round where nobody waits, so that a strategy is a shortest path. Whether any minutes fell."""
    waiting, onward = rows[WAITING], rows[ONWARD]
    moved = 0
    for way in range(len(service.first)):
        aboard = _past_the_end(service, way, onward)
        segment, first = service.last[way], service.first[way]
        while segment > first:
            segment -= ONE
            aboard, tail = _ride(service, segment, aboard, onward), service.tail[segment]
            moved |= aboard < read(waiting, tail)
            write(waiting, tail, lesser(aboard, read(waiting, tail)))
            write(onward, tail, lesser(aboard + service.penalty, read(onward, tail)))
    return moved != 0


@kernel_part
def _ride(service: Service, segment: int, staying: Lanes, onward: Rows) -> Lanes:
    """The minutes of a rider aboard at the segment's tail, from those of one who stays on at its head."""
    return max(service.minutes[segment], service.least) + lesser(staying, read(onward, service.head[segment]))


@kernel_part
def is_loop(service: Service, way: int) -> bool:
    first, last = service.first[way], service.last[way]
    return bool(first < last and service.tail[first] == service.head[last - ONE])


@kernel_part
def _past_the_end(service: Service, way: int, onward: Rows) -> Lanes:
    """The minutes of a rider who stays aboard at the end of a way. Nobody rides a whole lap."""
    aboard, segment = fill(onward, np.inf), service.last[way]
    if is_loop(service, way):
        while segment > service.first[way]:
            segment -= ONE
            aboard = _ride(service, segment, aboard, onward)
    return aboard


@kernel_part
def _walk_back(service: Service, minutes: Rows, passed: Indices) -> None:
    """Lower minutes by walking. `passed` is the end of each walk that lies within a trip: never a zone."""
    moved = 1
    while moved:
        moved = 0
        for walk in range(len(passed)):
            if service.is_stop[passed[walk]]:
                tail = service.walk_tail[walk]
                on_foot = service.walk_minutes[walk] + read(minutes, service.walk_head[walk])
                moved |= on_foot < read(minutes, tail)
                write(minutes, tail, lesser(on_foot, read(minutes, tail)))


@kernel
def choose(service: Service, goals: Ints, rows: Rows, choices: Choices) -> None:
    """After `label`: fill in `choices`, and the layers DEPARTURES, FIRST_WALK and ONWARD_WALK.

    At a tie, a line is worth taking, and a rider stays aboard.
    """
    waiting, onward, departures = rows[WAITING], rows[ONWARD], rows[DEPARTURES]
    for station in range(len(waiting)):
        write(departures, station, 0)
    for way in range(len(service.first)):
        aboard, count = _past_the_end(service, way, onward), fill(rows, service.departures[way])
        segment, first = service.last[way], service.first[way]
        while segment > first:
            segment -= ONE
            alighting = read(onward, service.head[segment])
            choices[STAYS, segment] = (aboard <= alighting + service.tie) & (aboard < np.inf)
            aboard, tail = _ride(service, segment, aboard, onward), service.tail[segment]
            boards = (aboard <= read(waiting, tail) + service.tie) & (aboard < np.inf)
            choices[BOARDS, segment] = boards
            before = read(departures, tail)
            write(departures, tail, where(boards, before + count, before))
    _choose_walks(service, rows[MINUTES], service.walk_head, rows[FIRST_WALK])
    _choose_walks(service, onward, service.walk_tail, rows[ONWARD_WALK])


@kernel_part
def _choose_walks(service: Service, minutes: Rows, passed: Indices, chosen: Rows) -> None:
    for station in range(len(chosen)):
        write(chosen, station, -1)
    for walk in range(len(passed)):
        if service.is_stop[passed[walk]]:
            tail, beyond = service.walk_tail[walk], read(minutes, service.walk_head[walk])
            on_foot = service.walk_minutes[walk] + beyond
            # A walk that rounding swallows, on a trip of ages, could lead in a circle.
            is_best = (on_foot <= read(minutes, tail)) & (beyond < on_foot)
            write(chosen, tail, where(is_best, walk, read(chosen, tail)))


@kernel
def add_savings(service: Service, rows: Rows, per_departure: Rows, savings: Floats) -> None:
    """After `label`: add, per segment, the minutes that one more departure saves the riders at its tail.

    `per_departure` has those riders, over the departures that they would take.
    """
    for way in range(len(service.first)):
        aboard, segment = _past_the_end(service, way, rows[ONWARD]), service.last[way]
        while segment > service.first[way]:
            segment -= ONE
            aboard, tail = _ride(service, segment, aboard, rows[ONWARD]), service.tail[segment]
            gain = read(rows[WAITING], tail) - aboard
            savings[segment] += total(where(gain > 0, gain * read(per_departure, tail), 0))
