"""The runs of the search where opening a link costs a lump: choose the links, then price and score them."""

from collections import Counter
from dataclasses import replace

import numpy as np

from solvers.arrays import Flags, Floats, dot
from solvers.transit.search.annealing import Annealer, Cooling
from solvers.transit.search.candidate import Candidate, best_of
from solvers.transit.search.corridors.proposing import Proposer, can_propose
from solvers.transit.search.corridors.walk import Opening
from solvers.transit.search.limited.chain import LimitedChain
from solvers.transit.search.limited.trains import in_whole_trains
from solvers.transit.search.settings import SearchSettings
from solvers.transit.search.supply import Operator, Supply, corridors_of

_LEAST_POLISH = 4  # of whole trains, which gain from it on any network
_STEP_ROWS, _SCORE_ROWS = 0.35, 1.3  # rows that a walk reads while annealing, or scoring, does a unit of work


class LumpyChain(LimitedChain):
    """Most runs take their links from a walk over sets of them. The rest anneal with the lumps blurred."""

    def __init__(
        self,
        annealer: Annealer,
        settings: SearchSettings,
        random: np.random.Generator,
        openness: Floats | None,
    ) -> None:
        """`openness` is that of each link in the relaxation, if that was solved."""
        super().__init__(annealer, settings, random)
        space = self.space
        empty_train = settings.empty_train * space.unit_cost * space.step * (space.lower == 0)
        self._lumps = corridors_of(self.problem, replace(space, fixed_cost=space.fixed_cost + empty_train))
        self._least = self._scored(space.lower, np.where(space.lower > 0, 0.0, np.inf), None)
        # On a large network a walk gains less than annealing in the same time; but blurring ignores capital.
        may_walk = can_propose(self.problem) and (not annealer.is_large or space.capital is not None)
        self._proposer = Proposer(self, self._least, openness) if may_walk else None
        if self._proposer:
            fewer = min(settings.lumpy_fresh_links / len(space.twin), 1.0)
            self.mix = self.mix._replace(fresh=fewer * self.mix.fresh)
        self._last: Candidate | None = None  # other chains may have overtaken it, with gains elsewhere
        self._tried: Counter[int | bytes] = Counter()  # sets of links, or designs in whole trains

    @property
    def work(self) -> float:
        walks = self._proposer.work if self._proposer else 0.0
        return walks + _STEP_ROWS * self.annealer.work + _SCORE_ROWS * self._scorer.passengers.work

    def fresh(self, best: Candidate | None, effort: float) -> Candidate:
        """A walk needs a design to go by, or it may chase more riders than any design can afford."""
        if not (proposer := self._proposer):
            return super().fresh(best, effort)
        best = best or self._last  # after a restart, its own last design saves sketching one
        if self.annealer.is_large or self._blurs(best, is_fresh=True):
            known = super().fresh(best, effort)
            openings = proposer.after(known, 1.0) if self.space.step else []
        else:
            known = self._least if best else super().fresh(best, effort)
            openings = proposer.anew(best or known, effort)
        self._last = best_of(known, self._best_of(proposer, openings))
        return self._last

    def kicked(self, parent: Candidate, best: Candidate, effort: float) -> Candidate:
        if not self._proposer or self._blurs(best, is_fresh=False):
            self._last = super().kicked(parent, best, effort)
        else:
            gives = parent is not best and self.random.random() < self.settings.donor_share
            parent, donor = (best, parent) if gives else (parent, self._last or best)
            self._last = self._best_of(self._proposer, self._proposer.near(parent, donor, effort))
        return self._last

    def crossed(self, parent: Candidate, mate: Candidate, effort: float) -> Candidate:
        """Blurring would forget what either had chosen, so without walks this is a kick."""
        if not self._proposer or self._blurs(parent, is_fresh=False):
            self._last = super().kicked(parent, parent, effort)
        else:
            district = self.district(parent.capacity, mate.capacity)
            openings = self._proposer.between(parent, mate, district | district[self.space.twin], effort)
            self._last = self._best_of(self._proposer, openings)
        return self._last

    def polished(self, design: Candidate, effort: float) -> Candidate:
        if not self.space.step:
            return super().polished(design, effort)
        if self._proposer and not self._proposer.is_meshed(design):
            effort *= self.settings.unmeshed_trials
        trials = int(effort * self.settings.train_trials * max(self._polish, _LEAST_POLISH))
        return self._in_trains(design.capacity, design.price, self._supply_of(design), trials)

    def _blurs(self, best: Candidate | None, is_fresh: bool) -> bool:
        """More often where prices matter more than links: on a mesh, or where lumps cost little."""
        space, settings, prices_lead = self.space, self.settings, False
        if space.step and self._proposer:
            if not is_fresh:  # it would undo the fit of all trains, and seldom finds a better one
                return False
            prices_lead = self._proposer.is_meshed(best)
        elif best:
            opened = np.where(best.capacity > 0, np.maximum(space.least_open, 1e-300), 0.0)
            lumps, spent = (space.cost(each) - space.cost(space.lower) for each in (opened, best.capacity))
            prices_lead = lumps < settings.small_lumps * spent
        is_usual = prices_lead and space.capital is None
        return self.random.random() < (settings.most_blurred_share if is_usual else settings.blurred_share)

    def _best_of(self, proposer: Proposer, openings: list[Opening]) -> Candidate:
        """Of the most promising among those that this chain has tried least."""

        def key(opening: Opening) -> int | bytes:
            return opening.capacity.tobytes() if self.space.step else opening.key

        is_brief = self.space.step or self.annealer.is_large or self.control.stop
        chosen = sorted(openings, key=lambda opening: self._tried[key(opening)])
        chosen = chosen[: 1 if is_brief else self.settings.sets_tried]
        self._tried.update(map(key, chosen))
        found = [self._built(opening) for opening in chosen]
        for opening, built in zip(chosen, found, strict=True):
            proposer.learn(opening, built)
        return best_of(*found) if found else self._least

    def _built(self, opening: Opening) -> Candidate:
        price = np.where(opening.is_open, opening.price, np.inf)
        supply = self._first_supply(price)
        if self.space.step:
            return self._in_trains(opening.capacity, price, supply, 0)
        return self._settled(opening.is_open, price, supply, self.cooling(self.settings.limited_opened, 1.0))

    def _explored(self, price: Floats, supply: Supply, cooling: Cooling) -> Candidate:
        """First let blurred lumps choose which links to open."""
        settings = self.settings
        price[np.isinf(price) & np.isfinite(price[self.space.twin])] = 0.0
        typical = dot(supply.capacity, supply.capacity) / (supply.capacity.sum() or 1.0)
        last_blur = float(np.clip(self._break_even(supply).mean() / (typical or 1.0), *settings.last_blur))
        blurred = cooling._replace(
            blur=(last_blur * self.draw(settings.first_blur), last_blur),
            spread=settings.spread * (1.0 if self.annealer.is_large else float(self.random.integers(2))),
            temperature=(cooling.temperature[0], settings.blurred_temperature),
        )
        self.annealer.anneal(price, blurred, Operator(self._lumps, supply))
        is_open = supply.capacity > np.minimum(
            self.draw(settings.opens_at) * self._break_even(supply),
            self.draw(settings.opens_anyway) * supply.capacity.max(),
        )
        effort = cooling.steps / settings.limited_fresh.steps
        if not self.space.step:
            return self._settled(is_open, price, supply, self.cooling(settings.limited_opened, effort))
        wanted, price = self._dived(is_open, price, supply, effort)
        return self._in_trains(wanted, price, supply, 0 if self._proposer else settings.unwalked_trials)

    def _dived(self, is_open: Flags, price: Floats, supply: Supply, effort: float) -> tuple[Floats, Floats]:
        """Capacities and prices: round links to trains, the thinnest first, while the rest adapt."""
        settings, space = self.settings, self._affordable(is_open, supply.capacity)
        price = np.where(space.upper > 0, np.where(np.isfinite(price), price, 0.0), np.inf)
        cooling = self.cooling(settings.limited_opened, effort / 2)
        for left in range(settings.dives, 0, -1):
            self.annealer.anneal(price, cooling, Operator(corridors_of(self.problem, space), supply))
            wanted, is_free = space.project(supply.capacity), space.upper > space.lower
            if left == 1 or not is_free.any() or self.control.stop:
                break
            is_fixed = is_free & (wanted <= np.quantile(wanted[is_free], 1 / left))
            lower, upper = np.where(
                is_fixed, self.space.in_whole_steps(wanted, 0.5), [space.lower, space.upper]
            )
            if space.cost(lower) >= space.budget:
                break
            space, cooling = replace(space, lower=lower, upper=upper), self.cooling(settings.diving, 1.0)
        return wanted, price

    def _in_trains(self, wanted: Floats, price: Floats, supply: Supply, trials: int) -> Candidate:
        self._scorer.passengers.start_from_prices(price)
        score = in_whole_trains(self._scorer, wanted, self._cost_price(supply), trials, self.random)
        price = np.where(score.capacity > 0, score.price, np.inf)
        return Candidate(score.objective, score.capacity, price, supply)

    def _break_even(self, supply: Supply) -> Floats:
        """Per link, the riders whose rewards would pay for its lump, and for its share of its stations."""
        lumps, space = self._lumps, self.space
        links_there = np.bincount(space.ends.ravel(), minlength=len(lumps.station_cost))
        per_link = lumps.station_cost / links_there.clip(1)
        corridor = lumps.fixed_cost / np.where(space.twin == np.arange(len(space.twin)), 1, 2)
        return self._cost_price(supply) * (corridor + per_link[space.ends].sum(axis=1)) / lumps.money
