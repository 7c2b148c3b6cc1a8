"""Scoring by what a move changes, where captive riders never wait and lines never fill.

This is the route design problem of the literature. A trip is then a shortest path over the direct rides,
and a move changes the rides of few stations. Their own rows of trips are solved again. That gives the
move's gains exactly, and a part of its losses, which is enough to reject most moves.
"""

import numpy as np

from solvers.arrays import Ints
from solvers.compiled import inline_part, int64
from solvers.lanes import LANES, fill, lesser, read, total, where, write
from solvers.lines.search.figures import REJECTED, PlanFigures, Scoring, score
from solvers.lines.search.packing import PackedPlan
from solvers.lines.search.ride_tables import (
    CHANGED,
    GAINS,
    LOGGED,
    LOSES,
    LOWERED,
    MINUTES,
    MINUTES_BEFORE,
    SOLVED,
    TRIED,
    UNSERVED,
    UNSERVED_BEFORE,
    RideWork,
    enter,
    find_rides,
    leave,
    lowest_bit,
    solve_trips,
    start_rides,
)
from solvers.lines.search.tracks import TrackTables

_HOPE = 1.3  # times a move's gains on direct trips; a greater hope lets hardly any more good moves through
_UNSCREENED = 64  # one move in so many is solved whatever its direct trips lose, since it may gain on others


@inline_part
def try_rides(
    tracks: TrackTables,
    work: RideWork,
    current: PackedPlan,
    lines: PackedPlan,
    changed: Ints,
    scoring: Scoring,
    needed: float,
) -> PlanFigures:
    """Change the tables from `current` to `lines`, but stop once the score must fall short of `needed`."""
    sets, sums, blocks = work.sets, work.sums, work.sets.shape[1]
    sums[LOGGED], sums[MINUTES_BEFORE], sums[UNSERVED_BEFORE] = 0, sums[MINUTES], sums[UNSERVED]
    for block in range(blocks):
        sets[CHANGED, block] = sets[GAINS, block] = sets[LOSES, block] = sets[SOLVED, block] = 0
    for slot in changed:
        if slot < 0:
            break
        _change_line(tracks, work, current, lines, slot)
    sums[TRIED] += 1
    if (
        int(sums[TRIED]) % _UNSCREENED
        and score(_figures(work), scoring) + _hoped_gain(work) * work.tick < needed
    ):
        return REJECTED
    for block in range(blocks):
        bits = sets[CHANGED, block]
        while bits:
            _change_rides(work, block * LANES + lowest_bit(bits))
            bits &= bits - 1
    for turn in range(3):  # the gains; the changed stations' losses, which are the largest; the rest
        for block in range(blocks):
            bits = sets[LOSES if turn else GAINS, block] & ~sets[SOLVED, block]
            bits &= sets[CHANGED, block] if turn < 2 else -1
            sets[SOLVED, block] |= bits
            while bits:
                if turn and score(_figures(work), scoring) < needed:
                    return _figures(work)
                _change_trips(work, block * LANES + lowest_bit(bits))
                bits &= bits - 1
    return _figures(work)


@inline_part
def undo_rides(
    tracks: TrackTables, work: RideWork, current: PackedPlan, lines: PackedPlan, changed: Ints
) -> None:
    if work.sums[LOGGED] > len(work.log):
        start_rides(tracks, work, current)
        return
    for entry in range(int(work.sums[LOGGED]) - 1, -1, -1):
        first, one, other = work.log[entry, 0], work.log[entry, 1], work.log[entry, 2]
        ticks = work.log[entry, 3]
        work.times[first + one, other] = work.times[first + other, one] = ticks if ticks >= 0 else np.inf
    work.sums[MINUTES], work.sums[UNSERVED] = work.sums[MINUTES_BEFORE], work.sums[UNSERVED_BEFORE]
    for slot in changed:
        if slot < 0:
            break
        leave(work, lines.route[slot], lines.length[slot], slot)
        enter(tracks, work, current.route[slot], current.length[slot], slot)


@inline_part
def _figures(work: RideWork) -> PlanFigures:
    return PlanFigures(
        (work.penalty - work.sums[MINUTES]) * work.tick, 0.0, 0.0, 0.0, 0.0, work.sums[UNSERVED]
    )


@inline_part
def _add(sets: Ints, which: int, station: int) -> None:
    sets[which, station // LANES] |= 1 << (station % LANES)


@inline_part
def _change_line(
    tracks: TrackTables, work: RideWork, current: PackedPlan, lines: PackedPlan, slot: int
) -> None:
    """Mark its stations as changed, but for those that keep their times to its longest unchanged stretch."""
    route, count = lines.route[slot], lines.length[slot]
    was, was_count = current.route[slot], current.length[slot]
    clock, before, blocks = work.clock[slot], work.times[-1], work.sets.shape[1]
    for block in range(blocks):
        write(work.times, (len(work.times) - 1) * blocks + block, read(work.clock, slot * blocks + block))
    leave(work, was, was_count, slot)
    enter(tracks, work, route, count, slot)
    longest, run, sign, offset = 0, 0, np.float32(1), np.float32(np.nan)
    for place in range(1, count):
        station, previous = route[place], route[place - 1]
        step = before[station] - before[previous]
        run = run + 1 if abs(step) == clock[station] - clock[previous] else 0
        if run > longest:
            longest, sign = run, np.float32(1 if step >= 0 else -1)
            offset = clock[station] - sign * before[station]
    for place in range(count):
        if clock[route[place]] != sign * before[route[place]] + offset:
            _add(work.sets, int64(CHANGED), route[place])
    for place in range(was_count):
        if clock[was[place]] == np.inf:
            _add(work.sets, int64(CHANGED), was[place])


@inline_part
def _hoped_gain(work: RideWork) -> float:
    """In ticks, from the direct rides alone: a generous guess at the gains, less the least of the losses."""
    times, stations, blocks = work.times, len(work.weight), work.sets.shape[1]
    gains, losses = fill(times, 0), fill(times, 0)
    for word in range(blocks):
        bits = work.sets[CHANGED, word]
        while bits:
            station = word * LANES + lowest_bit(bits)
            find_rides(work, station)
            for block in range(blocks):
                first, second = station * blocks + block, (stations + station) * blocks + block
                ride, trip = read(times, 2 * stations * blocks + block), read(times, second)
                weight = read(work.guesses, first)
                weight = where(work.sets[CHANGED, block], weight * 0.5, weight)  # met from both ends
                worse = lesser(ride, read(work.guesses, second)) - trip
                gains = where(ride < trip, gains + weight * (trip - ride), gains)
                losses = where((read(times, first) == trip) & (worse > 0), losses + weight * worse, losses)
            bits &= bits - 1
    return _HOPE * total(gains) - total(losses)


@inline_part
def _change_rides(work: RideWork, station: int) -> None:
    """Mark it if a new ride beats a trip. Mark every station from which a lost ride was on a best way."""
    times, stations, blocks = work.times, len(work.weight), work.sets.shape[1]
    find_rides(work, station)
    for block in range(blocks):
        same = read(times, 2 * stations * blocks + block) == read(times, station * blocks + block)
        bits = int64(same) ^ 0xFFFF
        while bits:
            other = block * LANES + lowest_bit(bits)
            before, ride = times[station, other], times[2 * stations, other]
            trip = times[stations + station, other]
            if ride < trip:
                _add(work.sets, int64(GAINS), station)
            elif before == trip:
                for part in range(blocks):
                    boarding = read(times, (stations + station) * blocks + part)
                    work.sets[LOSES, part] |= boarding + before == read(
                        times, (stations + other) * blocks + part
                    )
            _set(work, int64(0), station, other, ride)
            bits &= bits - 1
    for block in range(blocks):  # no way is inf at both ends of any ride
        work.sets[LOSES, block] &= (1 << min(max(stations - block * LANES, 0), LANES)) - 1


@inline_part
def _change_trips(work: RideWork, station: int) -> None:
    """Solve its own trips, and shorten those that now change there: one of their halves has just fallen."""
    times, stations, blocks = work.times, len(work.weight), work.sets.shape[1]
    solve_trips(times, work.frontier, station)
    row, solved = 2 * stations * blocks, times[2 * stations]
    for block in range(blocks):
        new, old = read(times, row + block), read(times, (stations + station) * blocks + block)
        work.sets[LOWERED, block], bits = new < old, int64(new == old) ^ 0xFFFF
        while bits:
            other = block * LANES + lowest_bit(bits)
            _set(work, stations, station, other, solved[other])
            bits &= bits - 1
    for block in range(blocks):
        lowered = work.sets[LOWERED, block]
        while lowered:
            origin = block * LANES + lowest_bit(lowered)
            for part in range(blocks):
                bits = int64(
                    solved[origin] + read(times, row + part)
                    < read(times, (stations + origin) * blocks + part)
                )
                while bits:
                    other = part * LANES + lowest_bit(bits)
                    _set(work, stations, origin, other, solved[origin] + solved[other])
                    bits &= bits - 1
            lowered &= lowered - 1


@inline_part
def _set(work: RideWork, first: int, one: int, other: int, ticks: float) -> None:
    """Change a ride, or a trip if `first` is the first row of those."""
    before, entry, sums = work.times[first + one, other], int(work.sums[LOGGED]), work.sums
    work.times[first + one, other] = work.times[first + other, one] = ticks
    sums[LOGGED] += 1
    if entry < len(work.log):
        work.log[entry, 0], work.log[entry, 1], work.log[entry, 2] = first, one, other
        work.log[entry, 3] = int(before) if before < np.inf else -1
    if first and work.weight[one, other] > 0:
        change = (ticks if ticks < np.inf else work.unserved) - (before if before < np.inf else work.unserved)
        sums[MINUTES] += work.weight[one, other] * change
        sums[UNSERVED] += int(ticks == np.inf) - int(before == np.inf)
