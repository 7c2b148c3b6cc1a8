"""Simulated annealing's inner loop: so many moves at one temperature."""

from typing import NamedTuple

import numpy as np

from solvers.arrays import Floats, Ints
from solvers.compiled import kernel
from solvers.draws import below, uniform
from solvers.lines.search.by_rides import try_rides, undo_rides
from solvers.lines.search.by_strategies import StrategyWork, try_plan
from solvers.lines.search.figures import REJECTED, PlanFigures, Scoring, excesses, score, worth
from solvers.lines.search.line_limits import LineLimits
from solvers.lines.search.moves import Move, PlanDraft, settle
from solvers.lines.search.packing import PackedPlan, copy_plan
from solvers.lines.search.proposing import propose
from solvers.lines.search.ride_tables import RideWork, start_rides
from solvers.lines.search.screening import remember
from solvers.lines.search.tracks import TrackTables

_PROPOSALS = 30  # per move scored, at most: where few moves are allowed, the rest must not take for ever

# The rows of a tally. Per kind of move: those scored, and the changes of score from those taken, in
# temperatures. Per limit: the moves that ended beyond it.
SCORED, CHANGES, BEYOND = range(3)


class Stage(NamedTuple):
    temperature: float
    moves: int  # to score
    menu: Ints  # each kind of move, as often as its share
    scoring: Scoring
    best: float  # the worth of the best plan so far
    tally: Floats  # is added to
    large_change: float = np.inf  # temperatures: no change of score counts for more in the tally
    is_rough: bool = False  # moves are taken on the screen's guess, and only the first plan may be the best
    known: PlanFigures = REJECTED  # the current plan's, if it is the last that this thread took
    needed: float = -np.inf  # the score at which the draft is taken


def new_tally() -> Floats:
    return np.zeros((3, len(Move)))


@kernel
def anneal(
    tracks: TrackTables,
    limits: LineLimits,
    strategies: StrategyWork | None,
    rides: RideWork | None,
    current: PackedPlan,
    best: PackedPlan,
    draft: PlanDraft,
    stage: Stage,
) -> tuple[PlanFigures, float]:
    """Change `current`, and `best` when it is beaten. Return the one's figures and the other's worth.

    Plans are scored with whichever working space is given. The draft is tried first, as it comes.
    """
    scoring, best_worth, tally = stage.scoring, stage.best, stage.tally
    figures, now, needed, move, scored = stage.known, -np.inf, stage.needed, 0, 0
    if rides is not None:
        start_rides(tracks, rides, current)
    for proposal in range(_PROPOSALS * stage.moves + 1):
        if proposal:
            move = stage.menu[below(draft.stream, len(stage.menu))]
            if not propose(tracks, limits, current, draft, move):
                settle(current, draft.lines, draft.changed)
                continue
            needed = now + stage.temperature * np.log(uniform(draft.stream))
            scored += 1
            tally[SCORED, move] += 1
        tried, is_rough = REJECTED, stage.is_rough and figures.missing < np.inf
        if strategies is not None:
            tried = try_plan(tracks, limits, strategies, current, figures, draft, scoring, needed, is_rough)
        if rides is not None:
            tried = try_rides(tracks, rides, current, draft.lines, draft.changed, scoring, needed)
        new = score(tried, scoring)
        if tried.missing < np.inf and new >= needed:
            settle(draft.lines, current, draft.changed)
            if proposal:
                tally[CHANGES, move] += min(abs(new - now) / stage.temperature, stage.large_change)
            figures, now = tried, new
            if strategies is not None and not is_rough:
                remember(strategies.screen, strategies.markets.behaviour, strategies.rows)
            if not is_rough and worth(figures, scoring) > best_worth:
                best_worth = worth(figures, scoring)
                copy_plan(current, best)
        else:
            if rides is not None:
                undo_rides(tracks, rides, current, draft.lines, draft.changed)
            settle(current, draft.lines, draft.changed)
        for limit, excess in enumerate(excesses(figures, scoring)):
            tally[BEYOND, limit] += excess > 0
        if scored == stage.moves:
            break
    return figures, best_worth
