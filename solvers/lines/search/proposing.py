"""Drafting one move: choosing its lines, changing them, and checking their limits."""

import numpy as np

from solvers.arrays import Flags, Ints
from solvers.compiled import inline_part
from solvers.draws import Stream, below, few, toss, uniform
from solvers.lines.search.line_limits import ALL, DEPARTURES, ENDS, LineLimits, is_allowed
from solvers.lines.search.moves import Move, PlanDraft, differs, mark, take
from solvers.lines.search.packing import PackedPlan, copy_slot
from solvers.lines.search.rerouting import meet, move_corridor, rerouted
from solvers.lines.search.routes import flip, grow, head_for, untangle
from solvers.lines.search.tracks import TrackTables


@inline_part
def propose(
    tracks: TrackTables, limits: LineLimits, current: PackedPlan, draft: PlanDraft, move: int
) -> bool:
    """Change the draft. True if it differs from the current plan, and each line is within its limits."""
    lines, stream = draft.lines, draft.stream
    needs = DEPARTURES if move >= Move.RETIME else ALL if move in (Move.DROP, Move.REPLACE) else ENDS
    slot = below(stream, len(lines.length))
    for _ in range(len(lines.length) if move in (Move.ADD, Move.SPLIT) else 0):
        if lines.length[slot] == 0:
            break
        slot = (slot + 1) % len(lines.length)
    is_empty = lines.length[slot] == 0
    if limits.change[slot] < needs or (move != Move.RESTORE and is_empty != (move in (Move.ADD, Move.SPLIT))):
        return False
    if move >= Move.RETIME:
        _retime(limits, draft, slot, move)
    elif move == Move.RESTORE:
        mark(draft.changed, slot)
        copy_slot(limits.today, lines, slot)
    else:
        take(draft, slot)
        if is_empty:
            others = np.floor(lines.departures[below(stream, len(lines.length))])
            lines.departures[slot] = min(
                max(others * toss(stream), limits.min_departures), limits.max_departures
            )
        if move < Move.CROSS:
            lines.length[slot] = rerouted(
                tracks, lines.route[slot], lines.length[slot], draft.spare, stream, move
            )
        elif move == Move.CORRIDOR:
            move_corridor(tracks, draft, slot)
        elif not meet(tracks, limits, draft, slot, move):
            return False
        for slot in draft.changed:
            if slot < 0:
                break
            _fit(tracks, limits, draft, slot, current.length[slot])
    for slot in draft.changed:
        if slot < 0:
            break
        if not is_allowed(tracks, limits, lines, slot, draft.tally):
            return False
    return differs(current, lines, draft.changed)


@inline_part
def _retime(limits: LineLimits, draft: PlanDraft, slot: int, move: int) -> None:
    departures, stream = draft.lines.departures, draft.stream
    step = 1 + few(stream) // 2 + int(0.15 * departures[slot] * uniform(stream))
    step = step if toss(stream) else -step
    for _ in range(2 if move == Move.SHIFT else 1):
        mark(draft.changed, slot)
        wanted = np.floor(departures[slot] + step) if step > 0 else np.ceil(departures[slot] + step)
        departures[slot] = min(max(wanted, limits.min_departures), limits.max_departures)
        slot, step = below(stream, len(departures)), -step


@inline_part
def _fit(tracks: TrackTables, limits: LineLimits, draft: PlanDraft, slot: int, count_before: int) -> None:
    """Mend a changed route where that is easy: its repeats, its length and its ends. Undo its flip."""
    route, count, stream = draft.lines.route[slot], draft.lines.length[slot], draft.stream
    is_closed = count > 2 and route[0] == route[count - 1] and limits.today.length[slot] > 0
    if not is_closed and (limits.change[slot] == ALL and (limits.today.length[slot] == 0 or toss(stream))):
        count = untangle(route, count, draft.tally)
    if count >= 2 and not is_closed:
        # A line at its longest would mostly be longer if it could, so what it loses is often grown elsewhere.
        least = count_before if count_before == limits.max_stations and toss(stream) else limits.min_stations
        is_flipped = toss(stream)
        if count > limits.max_stations or count < least:
            if is_flipped:
                flip(route, count)
            count = grow(tracks, route, min(count, limits.max_stations), least - count, stream)
            if is_flipped:
                flip(route, count)
        if not (limits.may_end[slot, route[0]] and limits.may_end[slot, route[count - 1]]):
            for _ in range(2):
                count = _to_an_end(tracks, route, count, limits.may_end[slot], stream)
                flip(route, count)
    if draft.is_flipped[slot]:
        flip(route, count)
    draft.lines.length[slot] = count if count >= 2 else 0


@inline_part
def _to_an_end(tracks: TrackTables, route: Ints, count: int, may_end: Flags, stream: Stream) -> int:
    """Go on, or back, to the first station at which a line may end."""
    end = count
    if not may_end[route[count - 1]] and toss(stream):
        goal = below(stream, len(may_end))
        for _ in range(len(may_end)):
            if may_end[goal]:
                break
            goal = (goal + 1) % len(may_end)
        reached = head_for(tracks, route, count, goal, stream)
        while end < reached and not may_end[route[end - 1]]:
            end += 1
    while end > 1 and not may_end[route[end - 1]]:
        end -= 1
    return end
