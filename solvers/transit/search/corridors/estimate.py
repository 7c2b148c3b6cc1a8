"""The objective that a design reaches, judged from its flows while its prices settle.

Where the flows fit the capacities, and only full links have a price, those prices are the passengers' own and
the estimate is exact. Until then, each rider too many or too few is valued by a rule of thumb. Most designs
are plainly worse after one loading, so only the few that a walk might take are loaded again.
"""

import math
from typing import NamedTuple

from solvers.compiled import kernel, kernel_part
from solvers.draws import uniform
from solvers.transit.search.corridors.draft import Draft
from solvers.transit.search.corridors.flows import Sweep, load_open, open_links
from solvers.transit.search.corridors.layout import Layout
from solvers.transit.search.corridors.market_rows import MarketRows
from solvers.transit.search.corridors.service import RESPONSE, Service, choose_trains, move_price, needed

_LOADINGS, _FIRST_LOADINGS = 20, 40  # of a design, at most; the first has no settled prices to start from
_CAUTION = 0.25  # of the doubt is taken off, or a walk would seek out unsettled designs
_HOPE = 0.7  # of the doubt that a move adds may yet turn to gain
_SETTLED = 0.8  # of the doubt before the move, so that it cannot creep up
_TREE_PACE, _LOOP_DRAG = 0.6, 40.0  # a price's first pace; it falls with the loops per station, as routes tie
_CHANGE = 0.03, 0.6  # trains: each move draws the change in a flow at which its trains are chosen anew
_STAKE_SPREAD = 2.0  # each move chooses trains by a stake up to this factor off, so that a second try differs
_BUDGET_PRICE = 0.7  # of the value gained per unit spent: what the last unit of a spent budget gains
_OVERSPENT = 1.5  # times that, at most, beyond the budget
# A train must be dropped before another can be paid for, so a walk is rewarded for a little unspent budget.
_THRIFT, _SAVINGS = 0.6, 0.07  # of the budget's mean net return; on about this share of it at most
_WORK_OF_A_LINK = 10  # rows read in the time that it takes to judge one


class Beliefs(NamedTuple):
    """The rules of thumb. No figures suit every study, so each run draws its own."""

    base: float  # the markets' value in the least design
    floor: float  # a set that gains less value is penalised, since a walk that ends up empty stays so
    stake: float  # what a rider held back loses, in the mean value of riding one link
    elasticity: float  # of the value gained, in the share of the wanted capacity that the budget pays for
    lumps: float = 1.0  # what fixed costs count for in the objective
    overdraft: float = 1.0  # the elasticity of the gain beyond a budget, where a walk may pass through
    tie: float = 0.01  # utility: see `load_open`
    tolerance: float = 0.0  # money: a doubt that is not worth another loading


class Estimate(NamedTuple):
    guide: float  # the gain that guides a walk
    gain: float  # over the least design; -inf if a budget rules it out
    doubt: float  # the part of both that rests on the rule of thumb
    gained: float  # of the markets' value
    cost: float
    cost_price: float  # what a unit of cost counts for, the budget included
    margin: float  # the mean value of riding one link, beyond its cost


@kernel
def settle(
    layout: Layout,
    markets: MarketRows,
    sweep: Sweep,
    draft: Draft,
    beliefs: Beliefs,
    before: Estimate,
    least: float,
) -> tuple[Estimate, int]:
    """Load and move prices until the estimate is sure enough, or cannot reach `least`. Also returns the work.

    The draft is left with its flows and the capacities that they need.
    """
    service, work, loadings = draft.service, len(draft.is_open), 0
    open_links(layout, markets, sweep, draft.is_open)
    order = sweep.order
    links, loops = order.links[: order.counts[2]], order.counts[2] / 2 / max(order.counts[3], 1) - 1
    pace = _TREE_PACE / (1 + _LOOP_DRAG * max(loops, 0.0))
    stake = beliefs.stake * _STAKE_SPREAD ** (2 * uniform(draft.stream) - 1)
    change = layout.step * _CHANGE[0] * (_CHANGE[1] / _CHANGE[0]) ** uniform(draft.stream)
    while True:
        value, rows = load_open(layout, markets, sweep, service.price, beliefs.tie)
        for link in links[: len(links) if layout.step and loadings < 2 else 0]:
            has_changed = service.capacity[link] == 0 or abs(sweep.flow[link] - service.flow[link]) > change
            if has_changed and layout.twin[link] >= link:
                cost, worth = _place(layout, stake, before, link)
                choose_trains(layout, service, sweep.flow, link, cost / (worth + 1e-300))
        found = _estimate(layout, beliefs, sweep, service, value, before)
        work, loadings = work + rows + _WORK_OF_A_LINK * len(links), loadings + 1
        is_sure = found.doubt <= _SETTLED * before.doubt + beliefs.tolerance
        is_lost = found.guide + _HOPE * max(found.doubt - before.doubt, 0.0) < least
        if is_sure or is_lost or loadings >= (_LOADINGS if least > -math.inf else _FIRST_LOADINGS):
            _keep_needed(layout, sweep, draft)
            return found, work
        for link in links:
            if service.pace[link] == 0 or service.price[link] == 0:
                service.pace[link] = min(service.pace[link], pace) if service.pace[link] else pace
            move_price(service, link, sweep.flow[link], needed(layout, service, sweep.flow, link))


@kernel_part
def _place(layout: Layout, stake: float, rates: Estimate, link: int) -> tuple[float, float]:
    """What a place costs, and what it is worth on a full link."""
    cost = rates.cost_price * (layout.unit_cost[link] + layout.unit_cost[layout.twin[link]]) / 2
    return cost, min(stake * (cost + rates.margin), layout.reward)


@kernel_part
def _estimate(
    layout: Layout, beliefs: Beliefs, sweep: Sweep, service: Service, value: float, before: Estimate
) -> Estimate:
    gained, fixed, running, capital = value - beliefs.base, 0.0, 0.0, 0.0
    doubt, carried, outlay = 0.0, 1e-300, 0.0
    for link in sweep.order.links[: sweep.order.counts[2]]:
        flow, capacity = sweep.flow[link], needed(layout, service, sweep.flow, link)
        if capacity > 0:
            excess = max(flow - capacity, -RESPONSE * capacity * service.price[link])
            lost = excess * _place(layout, beliefs.stake, before, link)[1]
            gained, doubt = gained - lost - _CAUTION * abs(lost), doubt + abs(lost)
            fixed += layout.fixed_cost[link]
            fixed += layout.unit_cost[link] * (layout.least[link] - layout.lower[link])
            running += layout.unit_cost[link] * (capacity - layout.least[link])
            capital += layout.capital[link]
            carried, outlay = carried + flow, outlay + layout.unit_cost[link] * flow
    for station in sweep.order.stations[: sweep.order.counts[3]]:
        fixed, capital = fixed + layout.station_cost[station], capital + layout.station_capital[station]
    guide, gain = _within_budgets(layout, beliefs, gained, fixed, running, capital)
    cost = fixed + running + 1e-300
    scarcity = min((cost / layout.spare) ** 2, _OVERSPENT)
    cost_price = max(layout.cost_weight, _BUDGET_PRICE * scarcity * gained / cost)
    margin = max(value - cost_price * outlay, 0.0) / carried
    return Estimate(guide - max(beliefs.floor - gained, 0.0), gain, doubt, gained, cost, cost_price, margin)


@kernel_part
def _within_budgets(
    layout: Layout, beliefs: Beliefs, gained: float, fixed: float, running: float, capital: float
) -> tuple[float, float]:
    cost, left = fixed + running, layout.spare - fixed
    discount = layout.cost_weight * (1 - beliefs.lumps) * min(fixed, layout.spare)
    gain = guide = gained - layout.cost_weight * min(cost, layout.spare)
    if cost > layout.spare:
        may_ration = left >= 0 and not layout.step
        gain -= abs(gained) * (1 - (left / running) ** beliefs.elasticity) if may_ration else math.inf
        guide = max(gain, guide - abs(gained) * (1 - (layout.spare / cost) ** beliefs.overdraft))
    elif layout.step and 0 < layout.spare < math.inf:
        reach = _SAVINGS * layout.spare
        saved = reach * (1 - math.exp((cost - layout.spare) / reach))
        guide += _THRIFT * max(gained / layout.spare - layout.cost_weight, 0.0) * saved
    if capital > layout.spare_capital:
        gain = -math.inf
        guide -= abs(guide) * (1 - (layout.spare_capital / capital) ** beliefs.overdraft)
    return guide + discount, gain


@kernel_part
def _keep_needed(layout: Layout, sweep: Sweep, draft: Draft) -> None:
    """Without trains, a closed link keeps the price at which it would open."""
    service = draft.service
    for link in sweep.order.links[: sweep.order.counts[2]]:
        service.capacity[link], service.flow[link] = (
            needed(layout, service, sweep.flow, link),
            sweep.flow[link],
        )
        draft.is_open[link] = service.capacity[link] > 0
    for link in range(len(draft.is_open)):
        if not draft.is_open[link]:
            service.capacity[link] = service.pace[link] = service.excess[link] = 0.0
            service.price[link] *= not layout.step
