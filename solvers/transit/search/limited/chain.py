"""The runs of the search under limits, where a design is scored by solving the passengers' problem."""

from bisect import bisect_left
from dataclasses import replace

import numpy as np

from solvers.arrays import Flags, Floats, dot
from solvers.transit.penalty.blocc import refine
from solvers.transit.search.annealing import Annealer, Cooling
from solvers.transit.search.candidate import Candidate, best_of
from solvers.transit.search.chain import Chain
from solvers.transit.search.limited.scoring import Scorer
from solvers.transit.search.repricing import LinkPricer
from solvers.transit.search.settings import SearchSettings
from solvers.transit.search.supply import Operator, Supply, corridors_of
from solvers.transit.space import DesignSpace

_NEGLIGIBLE = 1e-5  # of the largest flow: a link with less is not worth building
_FEWEST_TRIALS = 10  # of BLOCC in a polish, however large the network


class LimitedChain(Chain):
    def __init__(self, annealer: Annealer, settings: SearchSettings, random: np.random.Generator) -> None:
        super().__init__(annealer, settings, random)
        self._scorer = Scorer(self.problem, self.control)
        self._pricer = LinkPricer(annealer, annealer.time)
        self._polish = int(min(settings.polish_work / annealer.graph.work, settings.most_polish))

    def fresh(self, best: Candidate | None, effort: float) -> Candidate:
        price = self.first_prices()
        return self._explored(
            price, self._first_supply(price), self.cooling(self.settings.limited_fresh, effort)
        )

    def kicked(self, parent: Candidate, best: Candidate, effort: float) -> Candidate:
        cooling = self.cooling(self.settings.limited_kicked, effort)
        return self._explored(self.kicks.kick(parent), self._supply_of(parent), cooling)

    def crossed(self, parent: Candidate, mate: Candidate, effort: float) -> Candidate:
        district = self.district(parent.capacity, mate.capacity)
        district |= district[self.space.twin]
        supply, other = self._supply_of(parent), self._supply_of(mate)
        for part in ("capacity", "room", "multiplier"):
            getattr(supply, part)[district] = getattr(other, part)[district]
        cooling = self.cooling(self.settings.limited_crossed, effort)
        return self._explored(np.where(district, mate.price, parent.price), supply, cooling)

    def polished(self, design: Candidate, effort: float) -> Candidate:
        """A long, cool run and then BLOCC's steps in the capacities themselves."""
        space, settings, supply = self.space, self.settings, self._supply_of(design)
        final = settings.limited_final
        final = final._replace(steps=final.steps + settings.final_steps * self._polish)
        is_open = design.capacity > 0 if space.is_lumpy else space.upper > 0
        design = best_of(design, self._settled(is_open, design.price, supply, self.cooling(final, effort)))
        if not (steps := settings.blocc_steps * self._polish) or self.control.stop:
            return design
        problem = replace(self.problem, space=space.with_open(design.capacity > 0))
        steps = int(effort * (_FEWEST_TRIALS + steps))
        capacity, price = refine(problem, design.capacity, design.price, steps, self.control)
        return best_of(design, self._scored(capacity, price, design.supply))

    def _explored(self, price: Floats, supply: Supply, cooling: Cooling) -> Candidate:
        price[np.isinf(price) & np.isfinite(price[self.space.twin])] = 0.0
        return self._settled(np.isfinite(price), price, supply, cooling)

    def _settled(self, is_open: Flags, price: Floats, supply: Supply, cooling: Cooling) -> Candidate:
        """Anneal with just these links open, their fixed costs spent."""
        space = self._affordable(is_open, supply.capacity)
        price = np.where(space.upper > 0, np.where(np.isfinite(price), price, 0.0), np.inf)
        self.annealer.anneal(price, cooling, Operator(corridors_of(self.problem, space), supply))
        capacity = space.project(np.where(self._useless(space, price), 0.0, supply.capacity))
        return self._scored(capacity, price, supply)

    def _affordable(self, is_open: Flags, flow: Floats) -> DesignSpace:
        """The space with these links open, less the quietest, by a noisy measure, until the budgets hold."""
        space, is_open = self.space, is_open & (self.space.upper > 0)
        size = (flow + 0.1 * flow.mean() + 1e-300) * self.random.lognormal(0, 0.5, len(flow))
        size = np.minimum(size, size[space.twin])

        def fits(least: float) -> bool:
            kept = is_open & (size >= least)
            return space.affords(np.where(kept, np.maximum(space.least_open, 1e-300), space.lower))

        sizes = np.append(np.sort(size[is_open]), np.inf)
        closed = (
            0 if fits(0.0) else bisect_left(range(len(sizes) - 1), True, key=lambda rank: fits(sizes[rank]))
        )
        return space.with_open(is_open & (size >= sizes[closed]))

    def _cost_price(self, supply: Supply) -> float:
        return float(supply.budget_price[0]) if np.isfinite(self.space.budget) else self.problem.cost_weight

    def _useless(self, space: DesignSpace, price: Floats) -> Flags:
        """The links that annealing prices nearly shut, but never quite."""
        flow = self.annealer.loading.flow.sum(axis=0)
        flow = np.maximum(flow, flow[space.twin])
        is_thin = (flow <= self.settings.thin * flow.max()) & (space.lower == 0) & (space.upper > 0)
        worth = self._pricer.worth(price, is_thin & (flow > _NEGLIGIBLE * flow.max()))
        return is_thin & (worth + worth[space.twin] <= 0)

    def _scored(self, capacity: Floats, price: Floats, supply: Supply | None) -> Candidate:
        self._scorer.passengers.start_from_prices(price)
        score = self._scorer.score(capacity)
        return Candidate(score.objective, score.capacity, price, supply)

    def _supply_of(self, candidate: Candidate) -> Supply:
        if candidate.supply is None:
            return self._first_supply(candidate.price)
        return Supply(*(part.copy() for part in candidate.supply))

    def _first_supply(self, price: Floats) -> Supply:
        space = self.space
        flow, rewards = self.annealer.load(price)
        capacity = np.clip(np.maximum(flow, flow[space.twin]), space.lower, space.upper)
        outlay = dot(space.unit_cost, capacity) + space.opening_cost(capacity)
        budget_price = self.problem.cost_weight or (rewards or 1.0) / (outlay or 1.0)
        multiplier = budget_price * space.unit_cost * (space.lower == 0)
        stations = np.zeros(len(space.station_cost))
        return Supply(capacity, np.zeros(len(flow)), multiplier, stations, np.array([budget_price]))
