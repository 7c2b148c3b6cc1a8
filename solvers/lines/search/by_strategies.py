"""Scoring any plan by the passengers' strategies, in single precision and without delays."""

from typing import NamedTuple

import numpy as np

from solvers.compiled import inline_part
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
    PLACES,
    CostTables,
    count_costs,
    lay_out,
    most_departures,
    new_cost_tables,
)
from solvers.lines.search.earnings import DemandRows, earnings
from solvers.lines.search.figures import REJECTED, PlanFigures, Scoring, score
from solvers.lines.search.line_limits import LineLimits
from solvers.lines.search.moves import PlanDraft, differs, mark
from solvers.lines.search.packing import PackedPlan, longest_route
from solvers.lines.search.screening import Screen, hoped_gain, new_screen
from solvers.lines.search.tracks import TrackTables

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
) -> PlanFigures:
    """Add the departures that its riders need. A plan that scores less than `needed` is left at once.

    `now` has the figures of the current plan.
    """
    costs, service, lines = work.costs, work.service, draft.lines
    for raises in range(_RAISES + 1):
        lay_out(tracks, limits, lines, costs, service)
        spending = count_costs(limits, lines, costs, service)
        if spending.missing == np.inf:
            return spending
        if now.missing == 0:
            hope = now.earned + hoped_gain(work.screen, work.markets.behaviour, service, current, draft)
            if hope + score(spending, scoring) < needed:
                return REJECTED
        earned, riders, unserved = earnings(work.markets, service, work.rows)
        figures = PlanFigures(
            earned, 0.0, spending.cost, spending.capital, spending.vehicles, spending.missing + unserved
        )
        if not work.may_crowd or score(figures, scoring) < needed:
            return figures
        _load_riders(work)
        excess, is_raised = 0.0, False
        for slot in range(len(lines.length)):
            wanted, too_many = _overload(work, slot, lines.departures[slot])
            excess += too_many
            if too_many > 0 and raises < _RAISES:
                most = most_departures(limits, lines, costs, service, spending, scoring, slot)
                if most > lines.departures[slot]:
                    mark(draft.changed, slot)
                    lines.departures[slot], is_raised = min(max(wanted, limits.min_departures), most), True
                    spending = count_costs(limits, lines, costs, service)
        if not is_raised:
            break
        if now.missing < np.inf and not differs(current, lines, draft.changed):
            return REJECTED
    lost = excess * (_CAPTIVE_CROWDING if work.markets.behaviour.unserved else _CROWDING)
    crowding = lost * abs(earned) / max(riders, 1e-300)
    return PlanFigures(earned, crowding, figures.cost, figures.capital, figures.vehicles, figures.missing)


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
