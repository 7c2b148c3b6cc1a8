"""The runs of the search where any capacity is allowed, so that a design is the flow at its prices."""

from functools import cached_property
from itertools import product

import numpy as np

from solvers.arrays import Flags, Floats, dot
from solvers.transit.search.candidate import Candidate, best_of
from solvers.transit.search.chain import Chain
from solvers.transit.search.repricing import LinkPricer
from solvers.transit.search.settings import Schedule

_TIE_BREAK = 1e-9  # utility per mean reward of cost: of routes that tie, the cheaper one is built
_NEGLIGIBLE = 1e-7  # of the largest flow: a link with less is not worth building
_LEAST_GAIN = 1e-8  # of the objective: below it, a link keeps its price
_NOTABLE_GAIN = 1e-5  # likewise where annealing follows, which makes small changes far sooner


class FreeChain(Chain):
    def fresh(self, best: Candidate | None, effort: float) -> Candidate:
        found = self._annealed(self.first_prices(), self.settings.free_fresh, effort)
        return self._built(self._repriced(found, _NOTABLE_GAIN))

    def kicked(self, parent: Candidate, best: Candidate, effort: float) -> Candidate:
        settings, draw = self.settings, self.random.random()
        if draw < settings.station_share:
            return self._annealed(
                self._with_stations_tried(parent).price.copy(), settings.free_repriced, effort
            )
        if draw < settings.station_share + settings.repricing_share:
            return self._annealed(self._repriced(parent, _NOTABLE_GAIN), settings.free_repriced, effort)
        return self._annealed(self.kicks.kick(parent), settings.free_kicked, effort)

    def crossed(self, parent: Candidate, mate: Candidate, effort: float) -> Candidate:
        price = np.where(self.district(parent.capacity, mate.capacity), mate.price, parent.price)
        return self._annealed(price, self.settings.free_crossed, effort)

    def polished(self, design: Candidate, effort: float) -> Candidate:
        """Closer to the ties than other runs come, and then onto them."""
        design = best_of(design, self._annealed(design.price.copy(), self.settings.free_final, effort))
        return self._built(self._repriced(design, _LEAST_GAIN))

    @cached_property
    def _tie_break(self) -> Floats:
        return _TIE_BREAK * self.annealer.loading.weight / self.problem.mean_reward

    @cached_property
    def _pricer(self) -> LinkPricer:
        return LinkPricer(self.annealer, self.annealer.time + self._tie_break)

    def _annealed(self, price: Floats, schedule: Schedule, effort: float) -> Candidate:
        self.annealer.anneal(price, self.cooling(schedule, effort))
        return self._built(price)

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
