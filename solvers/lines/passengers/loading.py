"""Following the strategies of a block of destinations: riders forwards, and what they meet backwards."""

import numpy as np

from solvers.arrays import Floats, Ints
from solvers.compiled import kernel, kernel_part
from solvers.lanes import LANES, Lanes, Rows, fill, read, total, where, write
from solvers.lines.passengers.labels import ONE, is_loop
from solvers.lines.passengers.service import (
    BOARDS,
    DEPARTURES,
    FIRST_WALK,
    ONWARD_WALK,
    PER_DEPARTURE,
    RIDERS,
    SCRATCH,
    STAYS,
    Choices,
    Loads,
    Service,
)


@kernel
def load(service: Service, goals: Ints, rows: Rows, choices: Choices, loads: Loads) -> None:
    """After `choose`: add the layer RIDERS to `loads`. Riders without a way are left out.

    Each round moves everyone by one ride. Segments are loaded once, from all who ever wait at a station.
    """
    present, boarding, changing = rows[SCRATCH], rows[SCRATCH + 1], rows[SCRATCH + 2]
    ever_boarding = rows[PER_DEPARTURE]
    for station in range(len(present)):
        write(present, station, read(rows[RIDERS], station))
        write(ever_boarding, station, 0)
        write(changing, station, 0)
    _walk_on(service, present, rows[FIRST_WALK], loads.walk_flow)
    negligible = 0.0
    for rides in range(len(present)):  # nobody waits twice at one station
        counts = fill(rows, 0)
        for station in range(len(present)):
            departures = read(rows[DEPARTURES], station)
            waiting = where(departures > 0, read(present, station), 0)
            each = where(departures > 0, waiting / departures, 0)  # riders per departure
            write(boarding, station, each)
            write(ever_boarding, station, read(ever_boarding, station) + each)
            write(present, station, 0)
            counts = counts + waiting
            if rides:
                write(changing, station, read(changing, station) + waiting)
        count = total(counts)
        if rides <= 2:
            loads.by_changes[rides] += count
            loads.by_changes[rides - 1] -= count if rides else 0.0
        negligible = max(negligible, count * service.tie / 100)
        if count <= negligible:
            break
        _carry(service, boarding, choices, present)
        _walk_on(service, present, rows[ONWARD_WALK], loads.walk_flow)
    for station in range(len(present)):
        loads.transfers[station] += total(read(changing, station))
    _count_riders(service, ever_boarding, choices, loads)


@kernel_part
def _carry(service: Service, boarding: Rows, choices: Choices, arrived: Rows) -> None:
    for way in range(len(service.first)):
        aboard, count = _from_last_lap(service, way, boarding, choices), service.departures[way]
        for segment in range(service.first[way], service.last[way]):
            aboard = aboard + _joining(service, segment, boarding, choices)
            head, stays = service.head[segment], choices[STAYS, segment]
            before = read(arrived, head)
            write(arrived, head, where(stays, before, before + count * aboard))
            aboard = where(stays, aboard, 0)


@kernel_part
def _count_riders(service: Service, boarding: Rows, choices: Choices, loads: Loads) -> None:
    for way in range(len(service.first)):
        aboard, count = _from_last_lap(service, way, boarding, choices), service.departures[way]
        for segment in range(service.first[way], service.last[way]):
            joining, stays = _joining(service, segment, boarding, choices), choices[STAYS, segment]
            aboard = aboard + joining
            loads.flow[segment] += count * total(aboard)
            loads.boardings[segment] += count * total(joining)
            loads.alightings[segment] += count * total(where(stays, 0, aboard))
            aboard = where(stays, aboard, 0)


@kernel_part
def _joining(service: Service, segment: int, boarding: Rows, choices: Choices) -> Lanes:
    return where(choices[BOARDS, segment], read(boarding, service.tail[segment]), 0)


@kernel_part
def _from_last_lap(service: Service, way: int, boarding: Rows, choices: Choices) -> Lanes:
    """The riders per departure who are aboard already where a way begins."""
    aboard = fill(boarding, 0)
    if is_loop(service, way):
        for segment in range(service.first[way], service.last[way]):
            aboard = where(choices[STAYS, segment], aboard + _joining(service, segment, boarding, choices), 0)
    return aboard


@kernel_part
def _walk_on(service: Service, present: Rows, chosen: Rows, walk_flow: Floats) -> None:
    """Move everyone to where their walking ends."""
    for _ in range(len(present)):
        moved = False
        for walk in range(len(walk_flow)):
            tail, head = service.walk_tail[walk], service.walk_head[walk]
            walkers = where(read(chosen, tail) == walk, read(present, tail), 0)
            if walkers > 0:
                write(present, tail, read(present, tail) - walkers)
                write(present, head, read(present, head) + walkers)
                walk_flow[walk] += total(walkers)
                moved = True
        if not moved:
            return


@kernel
def expect(service: Service, rows: Rows, choices: Choices, per_walk: Floats) -> None:
    """After `choose`: a rider's mean sum, from each origin, of some amount at each wait and on each walk.

    The layer SCRATCH holds the amount of a wait, times DEPARTURES; the sums replace it.
    """
    per_wait, waiting, onward, pooled = rows[SCRATCH], rows[SCRATCH + 1], rows[SCRATCH + 2], rows[SCRATCH + 3]
    for station in range(len(onward)):
        write(waiting, station, 0)
        write(pooled, station, read(per_wait, station))
    for rides in range(len(onward) + 1):
        moved = 0
        for station in range(len(onward)):
            departures = read(rows[DEPARTURES], station)
            mean = where(departures > 0, read(pooled, station) / departures, 0)
            moved |= mean > read(waiting, station) * (1 + service.tie / 100)
            write(waiting, station, mean)
            write(pooled, station, read(per_wait, station))
        if rides and not moved:
            break
        _add_walks(service, waiting, rows[ONWARD_WALK], per_walk, onward)
        _pool_rides(service, onward, choices, pooled)
    _add_walks(service, waiting, rows[FIRST_WALK], per_walk, rows[SCRATCH])


@kernel_part
def _pool_rides(service: Service, onward: Rows, choices: Choices, pooled: Rows) -> None:
    for way in range(len(service.first)):
        ahead, count = fill(onward, 0), service.departures[way]
        for laps_left in range(np.int64(is_loop(service, way)), -1, -1):
            segment, first = service.last[way], service.first[way]
            while segment > first:
                segment -= ONE
                ahead = where(choices[STAYS, segment], ahead, read(onward, service.head[segment]))
                if not laps_left:
                    before = read(pooled, service.tail[segment])
                    after = where(choices[BOARDS, segment], before + count * ahead, before)
                    write(pooled, service.tail[segment], after)


@kernel_part
def _add_walks(service: Service, waiting: Rows, chosen: Rows, per_walk: Floats, result: Rows) -> None:
    """Each station's amount: that of its walks, and of the station where they end."""
    for station in range(len(result)):
        write(result, station, read(waiting, station))
        if read(chosen, station) > -1:
            for lane in range(LANES):
                end, amount = np.int64(station), 0.0
                while chosen[end, lane] >= 0:
                    walk = np.int64(chosen[end, lane])
                    end, amount = np.int64(service.walk_head[walk]), amount + per_walk[walk]
                result[station, lane] = amount + waiting[end, lane]
