"""Scoring any plan by the passengers' strategies, in single precision and without delays."""

from typing import NamedTuple

import numpy as np

from solvers.compiled import inline_part
from solvers.draws import uniform
from solvers.lanes import Rows, new_rows
from solvers.lines.passengers.labels import choose
from solvers.lines.passengers.loading import load
from solvers.lines.passengers.service import (
    LAYERS,
    Choices,
    Loads,
    Service,
    blank_service,
    new_loads,
)
from solvers.lines.problem import LineProblem
from solvers.lines.search.costs import (
    NEEDED,
    PLACES,
    CostTables,
    count_costs,
    lay_out,
    most_departures,
    new_cost_tables,
)
from solvers.lines.search.earnings import DemandRows, earnings
from solvers.lines.search.figures import REJECTED, PlanFigures, Scoring, earning, score
from solvers.lines.search.line_limits import LineLimits
from solvers.lines.search.moves import PlanDraft, differs, mark
from solvers.lines.search.packing import PackedPlan, longest_route
from solvers.lines.search.screening import Screen, choose_goals, guess, new_screen, recall
from solvers.lines.search.tracks import TrackTables

# A guess is stretched by this over a uniform number: mostly a little, but now and then so far that a move
# which gains on other trips gets through.
_HOPE = 0.025
_CAUTION = 1.5  # times a guess's losses, where it is all there is: it misses trips that change lines twice
_RAISES = 8  # rounds of more departures, each of which draws more riders; two nearly always suffice
_CROWDING = 1.5  # riders lost per rider too many: above 1, since a delay also deters some who would fit
_CAPTIVE_CROWDING = 20.0  # mean trips per captive too many: none leaves, and all aboard suffer the delay
_OVERFULL = 1 + 1e-5  # of its places: the rounding of a flow in single precision


class StrategyWork(NamedTuple):
    """One thread's working space."""

    markets: DemandRows
    costs: CostTables
    service: Service
    rows: Rows  # per block
    choices: Choices
    loads: Loads
    screen: Screen
    may_crowd: bool


def new_strategy_work(problem: LineProblem, markets: DemandRows, pairs: Rows) -> StrategyWork:
    space = problem.space
    ways = 2 * (len(space.today) + space.new_lines)
    segments = ways * longest_route(space)
    service = blank_service(problem.travel, ways, segments, np.float32)
    costs = new_cost_tables(space, segments)
    rows = new_rows((len(markets.goals), LAYERS, space.track.stations), np.float32)
    choices, may_crowd = np.zeros((2, segments), np.uint16), bool(np.isfinite(costs.lines[PLACES]).any())
    screen = new_screen(pairs, markets, space.track.stations)
    return StrategyWork(markets, costs, service, rows, choices, new_loads(service), screen, may_crowd)


@inline_part
def try_plan(
    tracks: TrackTables,
    limits: LineLimits,
    work: StrategyWork,
    current: PackedPlan,
    now: PlanFigures,
    draft: PlanDraft,
    scoring: Scoring,
    needed: float,
    is_rough: bool,
) -> PlanFigures:
    """The draft's figures, with the departures that its riders need. `now` has those of the current plan.

    A draft that scores less than `needed` is left at once. A rough score is the screen's guess itself.
    """
    costs, service, screen, behaviour = work.costs, work.service, work.screen, work.markets.behaviour
    is_screened = screen.pairs.size > 0 and now.missing < np.inf
    for raises in range(_RAISES + 1):
        if is_screened:
            choose_goals(screen, service, current, draft)
        if is_rough:
            if _loses_needed_departures(costs, current, draft):
                return REJECTED
            lay_out(tracks, limits, current, costs, service)
            recall(screen, behaviour, service)
        lay_out(tracks, limits, draft.lines, costs, service)
        spending = count_costs(limits, draft.lines, costs, service)
        if spending.missing == np.inf:
            return REJECTED
        if is_screened:
            gains, losses = guess(screen, behaviour, service)
            if is_rough:
                return earning(spending, now.earned + gains - _CAUTION * losses, now.crowding, 0.0)
            hope = 1 + _HOPE / uniform(draft.stream)
            if now.earned + hope * gains - losses / hope + score(spending, scoring) < needed:
                return REJECTED
        earned, riders, stranded = earnings(work.markets, service, work.rows)
        if not work.may_crowd or score(earning(spending, earned, 0.0, stranded), scoring) < needed:
            return earning(spending, earned, 0.0, stranded)
        _load_riders(work)
        excess, is_raised = _raise_departures(limits, work, draft, spending, scoring, raises < _RAISES)
        if not is_raised:
            break
        if now.missing < np.inf and not differs(current, draft.lines, draft.changed):
            return REJECTED
    lost = excess * (_CAPTIVE_CROWDING if behaviour.unserved else _CROWDING)
    return earning(spending, earned, lost * abs(earned) / max(riders, 1e-300), stranded)


@inline_part
def _loses_needed_departures(costs: CostTables, current: PackedPlan, draft: PlanDraft) -> bool:
    for slot in draft.changed:
        if slot < 0:
            break
        least = min(costs.lines[NEEDED, slot], current.departures[slot]) * (current.length[slot] > 0)
        if draft.lines.length[slot] > 0 and draft.lines.departures[slot] < least:
            return True
    return False


@inline_part
def _raise_departures(
    limits: LineLimits,
    work: StrategyWork,
    draft: PlanDraft,
    spending: PlanFigures,
    scoring: Scoring,
    may_raise: bool,
) -> tuple[float, bool]:
    """After `_load_riders`: the riders too many, and whether an overfull line got more departures."""
    lines, costs, excess, is_raised = draft.lines, work.costs, 0.0, False
    for slot in range(len(lines.length)):
        wanted, too_many = _overload(work, slot, lines.departures[slot])
        excess, costs.lines[NEEDED, slot] = excess + too_many, wanted
        if too_many > 0 and may_raise:
            most = most_departures(limits, lines, costs, work.service, spending, scoring, slot)
            if most > lines.departures[slot]:
                mark(draft.changed, slot)
                lines.departures[slot], is_raised = min(max(wanted, limits.min_departures), most), True
                spending = count_costs(limits, lines, costs, work.service)
    return excess, is_raised


@inline_part
def _load_riders(work: StrategyWork) -> None:
    for segment in range(work.service.last[-1]):
        work.loads.flow[segment] = 0.0
    for block in range(len(work.rows)):
        choose(work.service, work.markets.goals[block], work.rows[block], work.choices)
        load(work.service, work.markets.goals[block], work.rows[block], work.choices, work.loads)


@inline_part
def _overload(work: StrategyWork, slot: int, departures: float) -> tuple[float, float]:
    """The departures that a line's riders need, and the fewest riders who must leave it as it is."""
    room, peak, too_many = work.costs.max_load * work.costs.lines[PLACES, slot], 0.0, 0.0
    for way in range(2 * slot, 2 * slot + 2):
        before = 0.0
        for segment in range(work.service.first[way], work.service.last[way]):
            excess = max(work.loads.flow[segment] - room * departures * _OVERFULL, 0.0)
            peak = max(peak, work.loads.flow[segment])
            too_many, before = too_many + max(excess - before, 0.0), excess
    return np.ceil(peak / room), too_many
