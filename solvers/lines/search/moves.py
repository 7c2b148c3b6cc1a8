"""The kinds of random change that the search tries, and the plan under trial."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from solvers.arrays import Flags, Ints
from solvers.compiled import inline_part
from solvers.draws import Stream, toss
from solvers.lines.search.packing import PackedPlan, copy_slot
from solvers.lines.search.routes import flip


class Move(IntEnum):
    """Those before CROSS change one route, and those from RETIME on change none."""

    GROW = 0  # extend an end by a few stations
    TRIM = 1
    REGROW = 2  # trim an end, and grow it another way
    SLIDE = 3  # trim one end, and grow the other
    AIM = 4  # cut anywhere, and head for a busy station
    DETOUR = 5  # replace a stretch by a few stations, or by none
    REORDER = 6  # run a stretch the other way round
    VIA = 7  # replace a stretch by good ways through a station off the line
    ADD = 8  # a new line for a busy trip
    REPLACE = 9  # the same, in place of a line
    DROP = 10
    RESTORE = 11  # run one of today's lines as it is today
    CROSS = 12  # two lines swap their tails where they meet
    SWAP = 13  # two lines swap their stretches between two meetings
    FOLLOW = 14  # a line goes on along another
    TAKE_OVER = 15  # the same, and the other ends there; this also joins two lines
    SPLIT = 16  # a new line takes over another's tail, or runs beside a part of it
    CORRIDOR = 17  # a detour of all the lines on a stretch, which alone saves its fixed cost
    RETIME = 18
    SHIFT = 19  # a departure goes from one line to another


class PlanDraft(NamedTuple):
    """A plan under trial. Between moves it equals the current one."""

    lines: PackedPlan
    changed: Ints  # the slots that differ from the current plan, ended by -1
    is_flipped: Flags  # per slot, during a move
    spare: Ints  # a route
    tally: Ints  # per station; zero between uses
    stream: Stream


def new_draft(lines: PackedPlan, stations: int, stream: Stream) -> PlanDraft:
    slots, width = lines.route.shape
    spare, tally = np.zeros(width, np.int64), np.zeros(stations, np.int64)
    return PlanDraft(lines.copy(), np.full(slots + 1, -1), np.zeros(slots, bool), spare, tally, stream)


@inline_part
def mark(changed: Ints, slot: int) -> None:
    place = 0
    while changed[place] >= 0 and changed[place] != slot:
        place += 1
    if changed[place] < 0:
        changed[place], changed[place + 1] = slot, -1


@inline_part
def take(draft: PlanDraft, slot: int) -> None:
    """Begin to change a route: mark it, and perhaps flip it."""
    mark(draft.changed, slot)
    draft.is_flipped[slot] = toss(draft.stream)
    if draft.is_flipped[slot]:
        flip(draft.lines.route[slot], draft.lines.length[slot])


@inline_part
def differs(current: PackedPlan, lines: PackedPlan, changed: Ints) -> bool:
    is_other = False
    for slot in changed:
        if slot < 0:
            break
        is_other |= lines.length[slot] != current.length[slot]
        is_other |= lines.length[slot] > 0 and lines.departures[slot] != current.departures[slot]
        for place in range(lines.length[slot]):
            is_other |= lines.route[slot, place] != current.route[slot, place]
    return is_other


@inline_part
def settle(source: PackedPlan, target: PackedPlan, changed: Ints) -> None:
    """End a trial: copy the changed slots from the draft to accept it, or to the draft to reject it."""
    for slot in changed:
        if slot < 0:
            break
        copy_slot(source, target, slot)
    changed[0] = -1
