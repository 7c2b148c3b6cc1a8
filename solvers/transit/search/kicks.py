"""The ways in which the search changes a design's prices, in place, before it improves them again."""

import numpy as np
from numpy.random import Generator

from solvers.arrays import Flags, Floats
from solvers.transit.search.candidate import Candidate
from solvers.transit.search.settings import SearchSettings
from solvers.transit.space import DesignSpace

_TOLL = 0.1, 0.7  # typical link costs: about what parts a route from the next best
_RESCALING = 0.2, 1.5  # mostly down, since heat leaves prices too high
_DEAREST = 4.0  # typical link costs: higher prices count alike, or one nearly shut link would draw every cut


class Kicks:
    def __init__(
        self,
        space: DesignSpace,
        typical_price: float,
        settings: SearchSettings,
        names: tuple[str, ...],
        random: Generator,
    ) -> None:
        self._space, self._settings, self._random = space, settings, random
        self._typical_price, self._names = typical_price, names

    def kick(self, parent: Candidate) -> Floats:
        """The parent's prices, after one of the kicks named."""
        settings, random, price = self._settings, self._random, parent.price.copy()
        is_idle = parent.capacity <= settings.idle * parent.capacity.mean()
        if random.random() < settings.wake_share:
            woken = np.flatnonzero(is_idle & (random.random(len(price)) < 0.5))
            price[woken] = price[self._space.twin[woken]] = settings.opening_price * random.random(len(woken))
        getattr(self, self._names[random.integers(len(self._names))])(price, parent.capacity)
        return np.where(self._space.upper > 0, price, np.inf)

    def toll(self, price: Floats, capacity: Floats) -> None:
        """Raise the prices at a busy station or on a busy corridor, which sends through riders elsewhere."""
        random, ends = self._random, self._space.ends
        link = np.argmax(np.sqrt(capacity) / random.exponential(size=len(price)))
        if random.integers(3):  # two tolls in three
            is_tolled = (ends == ends[link, random.integers(2)]).any(axis=1)
        else:
            is_tolled = self._corridor(link)
        price[is_tolled] += self._typical_price * random.uniform(*_TOLL)

    def rescale(self, price: Floats, capacity: Floats) -> None:
        """All prices at once: those across a river, say, can only move together."""
        price *= self._random.uniform(*_RESCALING)

    def cut_off(self, price: Floats, capacity: Floats) -> None:
        """Close all ways into the stations that lie behind a dear link, and sometimes all ways out.

        Riders who do not pay can be priced down link by link, but only kept out by all links at once.
        """
        random, (tail, head) = self._random, self._space.ends.T
        dearness = np.where(capacity > 0, price, 0.0).clip(max=_DEAREST * self._typical_price) ** 2
        link = np.argmax(dearness / random.exponential(size=len(price)))
        is_cheap = price < random.uniform(0.2, 0.9) * min(price[link], _DEAREST * self._typical_price)
        is_behind = np.arange(len(self._space.station_cost)) == head[link]
        while (leads_in := is_cheap & is_behind[head] & ~is_behind[tail]).any():
            is_behind[tail[leads_in]] = True
        crosses = (is_behind[head] != is_behind[tail]) & (is_behind[head] | (random.random() < 0.3))
        price[crosses & (self._space.lower == 0)] = np.inf

    def serve_one_way(self, price: Floats, capacity: Floats) -> None:
        """Open the links out of a random station and close those into it, or the other way round."""
        station = self._space.ends[self._random.integers(len(price)), 0]
        one_side, other_side = self._space.ends.T[self._random.permutation(2)] == station
        price[one_side], price[other_side & (self._space.lower == 0)] = 0.0, np.inf

    def open_pair(self, price: Floats, capacity: Floats) -> None:
        """The links between the two stations of one that is idle or dear."""
        is_idle = capacity <= self._settings.idle * capacity.mean()
        link = np.argmax((is_idle | (price > self._typical_price)) * self._random.random(len(price)))
        price[self._corridor(link)] = 0.0

    def _corridor(self, link: np.intp) -> Flags:
        ends = self._space.ends
        return (ends == ends[link]).all(axis=1) | (ends == ends[link, ::-1]).all(axis=1)
