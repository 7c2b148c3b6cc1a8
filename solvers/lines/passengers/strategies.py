"""The kernels as Python steers them: markets in blocks of destinations, and sums over the blocks."""

from collections.abc import Iterator
from copy import copy
from typing import NamedTuple

import numpy as np

from solvers.arrays import Floats, Ints
from solvers.lanes import LANES
from solvers.lines.passengers.labels import add_savings, choose, label
from solvers.lines.passengers.loading import expect, load
from solvers.lines.passengers.service import (
    DEPARTURES,
    MINUTES,
    PER_DEPARTURE,
    RIDERS,
    SCRATCH,
    Loads,
    new_loads,
    new_work,
    service_of,
)
from solvers.lines.plan import Plan, segments_of
from solvers.lines.travel import LineTravel


class Mix(NamedTuple):
    """How markets split over strategies. A strategy is known by the delays at which it is the best."""

    delay: Floats  # (strategies, segments)
    strategy: Ints  # per part of a market
    market: Ints
    share: Floats  # of the market's riders


class Block(NamedTuple):
    """Some markets, whose strategies are in the work arrays just now."""

    goals: Ints
    entries: Ints  # their positions among those that were asked for
    cells: Ints  # their positions in a flattened layer


class Strategies:
    """The optimal strategies on one plan. Memory is that of one block, however many destinations."""

    def __init__(self, travel: LineTravel, plan: Plan) -> None:
        self.travel, self.segments = travel, segments_of(plan, travel.track.opposite)
        self.service = service_of(travel, self.segments)
        self.rows, self.choices = new_work(self.service)
        self.running = travel.track.minutes[self.segments.link]
        is_goal = np.bincount(travel.destination, minlength=travel.track.stations) > 0
        goals = np.flatnonzero(is_goal)
        self._goals = np.append(goals, np.full(-len(goals) % LANES, -1)).reshape(-1, LANES)
        place = is_goal.cumsum() - 1
        # numpy sorts small integers in linear time
        self._block = (place // LANES).astype(np.min_scalar_type(len(goals)))[travel.destination]
        self._cell = travel.origin * LANES + (place % LANES)[travel.destination]

    def blocks(self, delay: Floats, markets: Ints | None = None) -> Iterator[Block]:
        """Find the strategies at these delays for each block that has any of these markets, in turn."""
        self.service.minutes[:] = self.running + delay
        block, cell = (self._block, self._cell) if markets is None else self._of(markets)
        order = np.argsort(block, kind="stable")
        bounds = np.searchsorted(block[order], np.arange(len(self._goals) + 1, dtype=block.dtype))
        for goals, start, end in zip(self._goals, bounds[:-1], bounds[1:], strict=True):
            if end > start:
                label(self.service, goals, self.rows)
                choose(self.service, goals, self.rows, self.choices)
                yield Block(goals, order[start:end], cell[order[start:end]])

    def mixed_blocks(self, mix: Mix) -> Iterator[Block]:
        """The same for each strategy of a mix. A block's entries are parts of the mix."""
        for strategy, delay in enumerate(mix.delay):
            parts = np.flatnonzero(mix.strategy == strategy)
            for block in self.blocks(delay, mix.market[parts]):
                yield block._replace(entries=parts[block.entries])

    def best_minutes(self, delay: Floats) -> Floats:
        """Per market."""
        minutes = np.empty(len(self._cell))
        for block in self.blocks(delay):
            minutes[block.entries] = self.minutes(block)
        return minutes

    def least_sums(self, toll: Floats) -> Floats:
        """Per market: the least sum of these tolls on segments that any trip pays."""
        bare, on_foot = copy(self), np.full(len(self.service.walk_tail), self.service.least)
        bare.service = self.service._replace(walk_minutes=on_foot, wait=0.0, penalty=0.0)
        bare.running = np.zeros(len(toll))
        surplus = 2 * self.travel.track.stations * self.service.least  # toll-free links still count a little
        return np.maximum(bare.best_minutes(toll) - surplus, 0.0)

    def minutes(self, block: Block) -> Floats:
        return self.rows[MINUTES].take(block.cells)

    def load(self, block: Block, riders: Floats, loads: Loads) -> None:
        self.rows[RIDERS] = np.bincount(block.cells, riders, self.rows[RIDERS].size).reshape(-1, LANES)
        load(self.service, block.goals, self.rows, self.choices, loads)

    def figures(self, block: Block) -> Floats:
        """Three rows: a rider's mean minutes of waiting and of walking, and the mean number of changes."""
        track = self.travel.track
        walks, nothing = track.minutes[track.is_walk], np.zeros(len(block.cells))
        wait = self._expect(block, self.travel.wait, 0 * walks) if self.travel.wait else nothing
        walk = self._expect(block, 0.0, walks) if len(walks) else nothing
        changes = np.maximum(self._expect(block, self.rows[DEPARTURES], 0 * walks) - 1, 0.0)
        return np.array([wait, walk, changes])

    def savings(self, mix: Mix, riders: Floats, delay: Floats) -> Floats:
        """Per segment: the minutes that one more departure would save these riders, at these delays."""
        service, loads = self.service._replace(minutes=self.running + delay), new_loads(self.service)
        rows, savings = new_work(service).rows, np.zeros(len(delay))
        for block in self.mixed_blocks(mix):
            self.load(block, mix.share[block.entries] * riders[mix.market[block.entries]], loads)
            label(service, block.goals, rows)
            add_savings(service, rows, self.rows[PER_DEPARTURE], savings)
        return savings

    def _expect(self, block: Block, per_wait: Floats | float, per_walk: Floats) -> Floats:
        self.rows[SCRATCH] = per_wait
        expect(self.service, self.rows, self.choices, per_walk)
        return self.rows[SCRATCH].take(block.cells)

    def _of(self, markets: Ints) -> tuple[Ints, Ints]:
        return self._block[markets], self._cell[markets]
