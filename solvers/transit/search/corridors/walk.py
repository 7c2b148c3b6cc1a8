"""Simulated annealing over sets of open links, with their trains or prices."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from solvers.arrays import Flags, Floats, Indices
from solvers.compiled import int64, kernel, kernel_part
from solvers.control import Control
from solvers.draws import new_stream, uniform
from solvers.transit.problem import DesignProblem
from solvers.transit.search.corridors.draft import Draft, new_draft
from solvers.transit.search.corridors.estimate import Beliefs, Estimate, settle
from solvers.transit.search.corridors.flows import Sweep, load_open, new_sweep, open_links
from solvers.transit.search.corridors.layout import Layout, layout_of
from solvers.transit.search.corridors.market_rows import MarketRows, market_rows
from solvers.transit.search.corridors.moves import LOOP, draw_move, move
from solvers.transit.search.corridors.service import Service, copy_service
from solvers.transit.search.settings import Odds

_REMEMBERED = 2**16  # moves, since one that lost much is likely to do so again
_FORGETTING = 0.6  # of its loss is left each time that a move is passed over, as the design around it changes
# Nine moves in ten are known losers, and cost more to make than to judge. So links keep a record too.
_RECOVERY = 0.8  # of the loss in prospect at a link is left each time that the link is passed over
_SOURING = 3.0  # the most by which one bad move multiplies that loss, as the next from there may be good
_MOST_DRAWS = 100  # for one move
_SHORTLIST = 8
_WORK_OF_A_MOVE, _WORK_OF_A_DRAW = 1000, 100  # rows read in the same time


class Stage(NamedTuple):
    """A part of a walk at one temperature. The clock is read between stages."""

    work: float  # rows read, at most
    moves: float  # at most
    temperature: float  # in money
    beliefs: Beliefs
    district: Indices  # the links at which moves start
    odds: Odds
    smooth: float  # above 0, trains after the fewest may be fractions, at so many times their cost
    dearness: float  # times all costs


class Opening(NamedTuple):
    gain: float
    key: int  # of the set
    is_open: Flags
    price: Floats
    capacity: Floats


class Shortlist(NamedTuple):
    """The best sets of a walk that the budgets allow, each at its best: a table of Openings."""

    gain: Floats
    key: NDArray[np.int64]
    is_open: Flags  # [entry, link]
    price: Floats
    capacity: Floats


class Memory(NamedTuple):
    is_open: Flags  # where the walk stands
    service: Service
    link_key: NDArray[np.int64]  # random; a design's key is a sum over its links
    move_key: NDArray[np.int64]  # the change in that key
    move_gain: Floats
    prospect: Floats  # [kind of move, link]: about the most that such moves have lately gained


class Walker:
    """One chain's working space."""

    def __init__(self, problem: DesignProblem, random: Generator, control: Control) -> None:
        self.layout = layout = layout_of(problem)
        self._markets = market_rows(problem)
        self._sweep = new_sweep(layout, self._markets)
        self._draft, self._control, links = new_draft(layout, new_stream(random)), control, len(layout.tail)
        service = Service._make(np.zeros((len(Service._fields), links)))
        remembered = (
            np.zeros(_REMEMBERED, np.int64),
            np.zeros(_REMEMBERED),
            np.zeros((len(Odds._fields), links)),
        )
        self._memory = Memory(np.zeros(links, bool), service, random.integers(2**36, size=links), *remembered)
        self.work = 0.0  # of all walks so far, in rows read
        self.most_value, flow, _ = self.load(layout.upper > 0, np.zeros(links))  # with every link open
        stations = (layout.station_cost[layout.start] + layout.station_cost[layout.end]) / 4
        self.lump = self._draft.lump  # per link, with a share of its stations and half its trains empty
        self.lump[:] = layout.fixed_cost + stations + layout.unit_cost * layout.least / 2
        self._draft.effort[:] = layout.unit_cost * flow.mean() + 1e-300
        self.most_spent = float(self.lump.sum() + self._draft.effort.sum())

    def load(self, is_open: Flags, price: Floats, tie: float = 1e-9) -> tuple[float, Floats, int]:
        """The markets' value, the flows, and the work that it took."""
        open_links(self.layout, self._markets, self._sweep, is_open)
        value, work = load_open(self.layout, self._markets, self._sweep, price, tie)
        return value, self._sweep.flow.copy(), work + len(is_open)

    def walk(self, start: Opening, donor: Opening, stages: list[Stage]) -> list[Opening]:
        """The best sets that it meets, the best first."""
        memory, links, draft = self._memory, len(start.price), self._draft
        memory.is_open[:] = start.is_open
        memory.service.price[:], memory.service.capacity[:] = start.price, start.capacity
        memory.service.flow[:], memory.service.pace[:], memory.service.excess[:] = np.nan, 0.0, 0.0
        draft.donor.capacity[:], draft.donor.price[:] = donor.capacity, donor.price
        per_link = np.zeros((_SHORTLIST, links), bool), *np.zeros((2, _SHORTLIST, links))
        best = Shortlist._make([np.full(_SHORTLIST, -np.inf), np.full(_SHORTLIST, -1), *per_link])
        now, was_smooth = Estimate(0.0, 0.0, 0.0, 0.0, 0.0, self.layout.cost_weight, 0.0), False
        for stage in stages:
            if was_smooth and not stage.smooth:
                memory.service.capacity[:] = memory.service.price[:] = 0.0
            layout, odds, was_smooth = (
                self._layout_in(stage),
                np.cumsum(stage.odds, dtype=float),
                stage.smooth > 0,
            )
            state = layout, self._markets, self._sweep, draft._replace(district=stage.district), memory, best
            allowance = stage.work, stage.moves
            now, work = _walk(*state, stage.beliefs, odds / odds[-1], stage.temperature, allowance, now)
            self.work += work
            if layout is not self.layout:
                best.gain[:], best.key[:] = -np.inf, -1
            if self._control.stop:
                break
        ranked = np.argsort(-best.gain)[: np.isfinite(best.gain).sum()]
        return [Opening(*(column[entry] for column in best)) for entry in ranked]

    def _layout_in(self, stage: Stage) -> Layout:
        layout = self.layout
        if stage.smooth:
            layout = layout._replace(step=0.0, unit_cost=stage.smooth * layout.unit_cost)
        if (dearness := stage.dearness) != 1:
            layout = layout._replace(cost_weight=layout.cost_weight * dearness, spare=layout.spare / dearness)
        return layout


@kernel
def _walk(
    layout: Layout,
    markets: MarketRows,
    sweep: Sweep,
    draft: Draft,
    memory: Memory,
    best: Shortlist,
    beliefs: Beliefs,
    odds: Floats,
    temperature: float,
    allowance: tuple[float, float],
    now: Estimate,
) -> tuple[Estimate, float]:
    """One stage, and its work. It first judges the present design again, under its own beliefs."""
    (work, moves), now_key, least, is_stale = allowance, -1, -np.inf, True
    kind, start = int64(LOOP), int64(0)
    while work > 0 and moves > 0:
        if is_stale:
            copy_service(memory.service, draft.service)
        for link in range(len(draft.is_open)):
            draft.was_open[link] = draft.is_open[link] = memory.is_open[link]
        if now_key >= 0:
            for _ in range(_MOST_DRAWS):
                kind, start = draw_move(layout, draft, odds)
                least, work = (
                    now.guide + temperature * math.log(uniform(draft.stream)),
                    work - _WORK_OF_A_DRAW,
                )
                if kind >= LOOP or now.guide + memory.prospect[kind, start] >= least:
                    break
                memory.prospect[kind, start] *= _RECOVERY
            is_stale = move(layout, draft, kind, start)
        work, moves = work - _WORK_OF_A_MOVE - len(draft.is_open), moves - 1
        change = _keys(layout, memory, draft)[1] - now_key
        slot, soured = change % _REMEMBERED, _SOURING * (min(memory.prospect[kind, start], 0.0) - temperature)
        if change == 0 or (memory.move_key[slot] == change and now.guide + memory.move_gain[slot] < least):
            memory.prospect[kind, start] = max(memory.move_gain[slot], soured) if change else soured
            memory.move_gain[slot] *= _FORGETTING
            continue
        found, rows = settle(layout, markets, sweep, draft, beliefs, now, least)
        work, is_stale = work - rows, True
        # A move that only breaks the budget may fit after the next one.
        unbound = found.gained - now.gained - now.cost_price * (found.cost - now.cost)
        memory.move_key[slot], memory.move_gain[slot] = change, max(found.guide - now.guide, unbound)
        memory.prospect[kind, start] = max(memory.move_gain[slot], soured)
        set_key, key = _keys(layout, memory, draft)
        _note(best, draft, set_key, found.gain)
        if found.guide >= least:
            now, now_key = found, key
            copy_service(draft.service, memory.service)
            for link in range(len(draft.is_open)):
                memory.is_open[link] = draft.is_open[link]
    return now, allowance[0] - work


@kernel_part
def _keys(layout: Layout, memory: Memory, draft: Draft) -> tuple[int, int]:
    """Of the set alone, and of the set with its trains, or else its prices."""
    alone = served = 0
    chosen, scale = (draft.service.capacity, 2 / layout.step) if layout.step else (draft.service.price, 100.0)
    for link in range(len(chosen)):
        own = memory.link_key[link] * draft.is_open[link]
        alone, served = alone + own, served + own * (1 + int64(scale * chosen[link] + 0.5))
    return alone, served & (2**62 - 1)


@kernel_part
def _note(best: Shortlist, draft: Draft, key: int, gain: float) -> None:
    entry = 0
    for each in range(_SHORTLIST):
        if best.key[each] == key:
            entry = each
            break
        entry = each if best.gain[each] < best.gain[entry] else entry
    if gain > best.gain[entry]:
        best.gain[entry], best.key[entry] = gain, key
        for link in range(len(draft.is_open)):
            best.is_open[entry, link], best.price[entry, link] = (
                draft.is_open[link],
                draft.service.price[link],
            )
            best.capacity[entry, link] = draft.service.capacity[link]
