"""The runs of the search where any capacity is allowed, so that a design is the flow at its prices."""

from functools import cached_property
from itertools import product

import numpy as np

from solvers.arrays import Flags, Floats, dot
from solvers.transit.search.annealing import Annealer
from solvers.transit.search.candidate import Candidate, best_of
from solvers.transit.search.chain import Chain
from solvers.transit.search.repricing import LinkPricer
from solvers.transit.search.settings import Schedule, SearchSettings

_TIE_BREAK = 1e-9  # utility per mean reward of cost: of routes that tie, the cheaper one is built
_NEGLIGIBLE = 1e-7  # of the largest flow: a link with less is not worth building
_LEAST_GAIN = 1e-8  # of the objective: below it, a link keeps its price
_NOTABLE_GAIN = 1e-5  # likewise where annealing follows, which makes small changes far sooner


class FreeChain(Chain):
    def __init__(self, annealer: Annealer, settings: SearchSettings, random: np.random.Generator) -> None:
        super().__init__(annealer, settings, random)
        fresh = min(settings.fresh_links / len(annealer.time), settings.most_fresh)
        self.mix = self.mix._replace(fresh=max(fresh, self.mix.fresh))
        self._exact_gains = [0.0]  # shares of the objective that `_improved` has added

    def fresh(self, best: Candidate | None, effort: float) -> Candidate:
        schedule = self.settings.large_fresh if self.annealer.is_large else self.settings.free_fresh
        return self._improved(self._annealed(self.first_prices(), schedule, effort))

    def kicked(self, parent: Candidate, best: Candidate, effort: float) -> Candidate:
        settings, draw = self.settings, self.random.random()
        if draw < settings.repricing_share:
            return self._annealed(self._repriced(parent, _NOTABLE_GAIN), settings.free_repriced, effort)
        if draw < settings.repricing_share + settings.station_share:
            tried = self._with_cuts_tried(self._with_stations_tried(parent))
            return parent if tried is parent else self._annealed(tried.price, settings.free_repriced, effort)
        found = self._annealed(self.kicks.kick(parent), settings.free_kicked, effort)
        is_promising = best.objective - found.objective < settings.promising_shortfall * abs(best.objective)
        is_new = is_promising and found.differs_from(parent, settings.new)
        return self._improved(found) if is_new or self._is_rugged else found

    def crossed(self, parent: Candidate, mate: Candidate, effort: float) -> Candidate:
        price = np.where(self.district(parent.capacity, mate.capacity), mate.price, parent.price)
        # A large district's border breaks more routes than a cool run can mend.
        schedule = self.settings.free_kicked if self.annealer.is_large else self.settings.free_crossed
        found = self._annealed(price, schedule, effort)
        return self._improved(found) if self._is_rugged else found

    def polished(self, design: Candidate, effort: float) -> Candidate:
        """Closer to the ties than other runs come, and then onto them."""
        design = best_of(design, self._annealed(design.price, self.settings.free_final, effort))
        return self._built(self._repriced(design, _LEAST_GAIN))

    @property
    def _is_rugged(self) -> bool:
        """Where nearly everyone rides at any price, earnings have no slope for annealing to follow."""
        return not self.annealer.is_large and bool(np.mean(self._exact_gains) > self.settings.rugged_gain)

    @cached_property
    def _tie_break(self) -> Floats:
        return _TIE_BREAK * self.annealer.loading.weight / self.problem.mean_reward

    @cached_property
    def _pricer(self) -> LinkPricer:
        return LinkPricer(self.annealer, self.annealer.time + self._tie_break)

    def _annealed(self, price: Floats, schedule: Schedule, effort: float) -> Candidate:
        self.annealer.anneal(price := price.copy(), self.cooling(schedule, effort))
        return self._built(price)

    def _improved(self, design: Candidate) -> Candidate:
        """By the steps that annealing cannot take. Without them a new design could not compete."""
        better = self._built(self._repriced(self._with_cuts_tried(design), _NOTABLE_GAIN))
        self._exact_gains.append(
            min((better.objective - design.objective) / (abs(better.objective) or 1.0), 1.0)
        )
        return better

    def _repriced(self, design: Candidate, least_gain: float) -> Floats:
        price = design.price.copy()
        self._pricer.improve(price, least_gain * abs(design.objective), self.settings.repricings)
        return price

    def _with_stations_tried(self, best: Candidate) -> Candidate:
        """Serve some stations one way only, both ways or not at all."""
        space = self.space
        # The quieter a station's quieter side, the likelier that a change pays.
        sides = [np.bincount(ends, best.capacity, len(space.station_cost)) for ends in space.ends.T]
        traffic = (np.minimum(*sides) + 0.1 * sides[0].mean()) * self.random.exponential(size=len(sides[0]))
        for station, pattern in product(np.argsort(traffic)[: self.settings.stations_tried], range(3)):
            outward, inward = (space.ends == station).T
            is_served = best.capacity[inward].any() and best.capacity[outward].any()
            opened = (inward, outward, (inward | outward) & (not is_served))[pattern] & (space.upper > 0)
            price = np.where(opened, 0.0, np.where(inward | outward, np.inf, best.price))
            best = self._better(best, price, opened)
        return best

    def _with_cuts_tried(self, best: Candidate) -> Candidate:
        for _ in range(self.settings.cuts_tried):
            self.kicks.cut_off(price := best.price.copy(), best.capacity)
            best = best if self.control.stop else best_of(best, self._built(price))
        return best

    def _better(self, best: Candidate, price: Floats, changed: Flags) -> Candidate:
        if self.control.stop:
            return best
        self._pricer.improve(price, _LEAST_GAIN * abs(best.objective), 1, changed)
        return best_of(best, self._built(price))

    def _built(self, price: Floats) -> Candidate:
        """With the prices at which passengers take just the routes that are built."""
        price = price + self._tie_break
        flow, rewards = self.annealer.load(price)
        while (is_negligible := (flow > 0) & (flow < _NEGLIGIBLE * flow.max())).any():
            price[is_negligible | (flow == 0)] = np.inf
            flow, rewards = self.annealer.load(price)
        return Candidate(rewards - dot(self.annealer.loading.weight, flow), flow, price)
