"""A chain of the search: one stream of random numbers, its working space, and the runs that it can make."""

import math
from abc import ABC, abstractmethod

import numpy as np
from numpy.random import Generator

from solvers.arrays import Flags, Floats
from solvers.transit.search.annealing import Annealer, Cooling
from solvers.transit.search.candidate import Candidate
from solvers.transit.search.kicks import Kicks
from solvers.transit.search.settings import Between, Schedule, SearchSettings

_LEAST_LAST_GAMMA = 1.6  # mean rewards; below it, a run ends with prices on links that have room


class Chain(ABC):
    """Each run returns an allowed design. `effort` scales its steps."""

    def __init__(self, annealer: Annealer, settings: SearchSettings, random: Generator) -> None:
        self.problem, self.space, self.annealer = annealer.problem, annealer.problem.space, annealer
        self.control, self.settings, self.random = annealer.control, settings, random
        self.mix = settings.limited_mix if self.space.limits else settings.free_mix
        self.mix = settings.lumpy_mix if self.space.is_lumpy else self.mix
        self.kicks = Kicks(self.space, annealer.scale, settings, self.mix.kicks, random)

    @property
    def work(self) -> float:
        """Of its runs so far, where they differ too much in length to be counted."""
        return 0.0

    @abstractmethod
    def fresh(self, best: Candidate | None, effort: float) -> Candidate:
        """A run from new prices. `best` is the best design so far, if there is one."""

    @abstractmethod
    def kicked(self, parent: Candidate, best: Candidate, effort: float) -> Candidate:
        """A run from the parent, changed in one part of the network."""

    @abstractmethod
    def crossed(self, parent: Candidate, mate: Candidate, effort: float) -> Candidate:
        """A run from the parent, with the mate's prices in a district where the two differ."""

    @abstractmethod
    def polished(self, design: Candidate, effort: float) -> Candidate:
        """A slow, cool run that stays close to this design."""

    def district(self, one: Floats, other: Floats) -> Flags:
        """The links at a station where two designs differ much, and at more and more of its neighbours."""
        random, ends, share = self.random, self.space.ends, self.draw(self.settings.district)
        difference = np.abs(one - other) / (one + other + one.mean() + 1e-300)
        is_inside = np.zeros(len(self.space.station_cost), bool)
        is_inside[ends[np.argmax(difference * random.random(len(one)) ** 2), random.integers(2)]] = True
        while True:
            has_tail, has_head = is_inside[ends.T]
            border = np.flatnonzero(has_tail != has_head)
            if np.count_nonzero(has_tail | has_head) >= share * len(one) or not len(border):
                return has_tail | has_head
            is_inside[ends[random.permutation(border)[: len(border) // 3 + 1]]] = True

    def draw(self, between: Between) -> float:
        """A large network gets so few runs that each takes the middle."""
        low, high = between
        return low * math.pow(high / low, 0.5 if self.annealer.is_large else self.random.random())

    def cooling(self, schedule: Schedule, effort: float) -> Cooling:
        settings, gamma = self.settings, self.draw(schedule.gamma)
        heat = self.draw(schedule.temperature), schedule.last_temperature
        stride = self.draw(schedule.stride), schedule.last_stride
        stepping = settings.limited_stepping if self.space.limits else settings.free_stepping
        gammas = gamma, max(_LEAST_LAST_GAMMA, 2 * gamma)
        return Cooling(int(schedule.steps * effort), heat, stride, schedule.delay, stepping, gammas)

    def first_prices(self) -> Floats:
        """The operator's cost in mean rewards, up to one, and noise of up to half a typical link's cost."""
        space, problem = self.space, self.problem
        cost = (problem.cost_weight * space.unit_cost / problem.mean_reward).clip(max=1) * (space.lower == 0)
        noise = self.annealer.scale / 2 * self.random.random(len(cost))
        return np.where(space.upper > 0, self.draw(self.settings.toll) * cost + noise, np.inf)
