"""Where each walk starts and how it goes. Runs differ in all of it, so that their errors differ too."""

import math
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from solvers.arrays import Flags, Floats, Indices
from solvers.transit.problem import DesignProblem
from solvers.transit.routing.graph import kept_origins
from solvers.transit.search.candidate import Candidate
from solvers.transit.search.chain import Chain
from solvers.transit.search.corridors.estimate import Beliefs
from solvers.transit.search.corridors.walk import Opening, Stage, Walker
from solvers.transit.search.settings import Between, Odds

_STAGES = 16  # of a walk
_UNBUILT_CENTRE = 0.03  # the odds of a closed link, against an open one, to be the centre of a district
_RATIONED = 0.9  # of the wanted capacity: a set that gets less says something of the elasticity
_ELASTICITY_SPREAD = (0.92, 1.08)  # about what was learnt


def can_propose(problem: DesignProblem) -> bool:
    """A walk needs links to choose from, and holds a table of all origins and destinations."""
    travel, space = problem.travel, problem.space
    has_room = kept_origins(len(travel.graph.origins), travel.nodes, len(travel.origin)) > 0
    return has_room and bool(((space.lower == 0) & (space.upper > 0)).any())


class Proposer:
    def __init__(self, chain: Chain, least: Candidate, openness: Floats | None) -> None:
        space, settings = chain.space, chain.settings.walks
        self._chain, self._space, self._least, self._openness = chain, space, least, openness
        self._settings, self._random = settings, chain.random
        self._walker = Walker(chain.problem, chain.random, chain.control)
        self._optional = np.flatnonzero(self._walker.layout.is_optional)
        self._free = np.flatnonzero(space.upper > space.lower).astype(np.uint32)
        self._is_capped = space.budget < np.inf or space.capital is not None
        self._elasticity, self._learnt = 1.0, list[float]()
        self._base = least.objective + chain.problem.cost_weight * space.cost(space.lower)
        self._most_gained = max(self._walker.most_value - self._base, 0.0)

    @property
    def work(self) -> float:
        return self._walker.work

    def anew(self, best: Candidate, effort: float) -> list[Opening]:
        """From the relaxation's links, from all, or from the committed ones. `best` gives a scale."""
        space, settings, random, draw = self._space, self._settings, self._random, self._chain.draw
        is_far = not self.work or len(self._optional) > settings.most_unaided
        if self._openness is not None and (is_far or random.random() < settings.relaxed_share):
            is_open = (self._openness > draw(settings.open_above)) & (space.upper > 0) | (space.lower > 0)
            heat = settings.kicked_heat
        else:
            may_grow = self._is_capped or space.lower.any()
            is_open = (space.lower if may_grow and random.random() < 0.5 else space.upper) > 0
            heat = settings.fresh_heat
        gained = self._gained(best) or self._most_gained / (3 if self._is_capped else 1)
        beliefs = self._beliefs(draw(settings.floor) * gained)._replace(lumps=draw(settings.lumps))
        start = Opening(0.0, 0, is_open, np.zeros(len(is_open)), np.zeros(len(is_open)))
        first = self._first_stage(best, is_open, self._free, heat, effort, beliefs)
        return self._walker.walk(start, start, self._stages(first, is_smooth=True))

    def near(self, parent: Candidate, donor: Candidate, effort: float) -> list[Opening]:
        """From the parent, changing one district and trying parts of the donor."""
        if not (gained := self._gained(parent)):
            return self.anew(parent, effort)
        settings, random, start = self._settings, self._random, _opening(parent)
        if not self._space.step and random.random() > settings.priced_share:
            start.price[:] = 0.0
        is_smooth = (
            bool(self._space.step) and not self.is_meshed(parent) and random.random() < settings.smooth_kicks
        )
        district, beliefs = self._district(start.is_open), self._beliefs(gained / 2)
        first = self._first_stage(parent, start.is_open, district, settings.kicked_heat, effort / 2, beliefs)
        first = first._replace(odds=first.odds._replace(graft=settings.odds.graft))
        return self._walker.walk(
            start, _opening(parent if is_smooth else donor), self._stages(first, is_smooth)
        )

    def between(self, parent: Candidate, mate: Candidate, district: Flags, effort: float) -> list[Opening]:
        """From the parent with this district of the mate's, mending the seam and trying parts of either."""
        capacity, price = np.where(district, [mate.capacity, mate.price], [parent.capacity, parent.price])
        start, heat = _opening(replace(parent, capacity=capacity, price=price)), self._settings.crossed_heat
        beliefs = self._beliefs(self._gained(parent) / 2)
        first = self._first_stage(parent, start.is_open, self._free, heat, effort / 2, beliefs)
        first = first._replace(odds=first.odds._replace(graft=self._settings.odds.graft))
        donor = _opening(mate if self._random.random() < 0.5 else parent)
        return self._walker.walk(start, donor, self._stages(first, is_smooth=False))

    def after(self, design: Candidate, effort: float) -> list[Opening]:
        """From a design that was found another way, changing any part of it."""
        start, beliefs = _opening(design), self._beliefs(self._gained(design) / 2)
        first = self._first_stage(
            design, start.is_open, self._free, self._settings.kicked_heat, effort, beliefs
        )
        return self._walker.walk(start, start, self._stages(first, not self.is_meshed(design)))

    def is_meshed(self, design: Candidate | None) -> bool:
        """Whether it, or else the relaxation, has many loops. Routes tie there, which slows a walk."""
        space = self._space
        if design:
            is_open = design.capacity > 0
        elif self._openness is not None:
            is_open = (self._openness > 0.5) & (space.upper > 0)
        else:
            return True
        corridors, stations = is_open.sum() / 2, space.open_stations(is_open.astype(float)).sum()
        return bool(corridors - stations > self._settings.many_loops)

    def learn(self, opening: Opening, built: Candidate) -> None:
        """Note the elasticity at which the last walk would have judged a rationed set rightly."""
        space, spare = self._space, self._walker.layout.spare
        fixed = space.cost(np.where(opening.is_open, np.maximum(space.least_open, 1e-300), 0.0))
        share = (space.budget - fixed) / (space.cost(opening.capacity) - fixed or 1.0)
        if 0 < share < _RATIONED:
            judged, gained = opening.gain + self._chain.problem.cost_weight * spare, self._gained(built)
            if judged > 0 and gained > 0:
                self._learnt.append(min(max(self._elasticity + math.log(gained / judged, share), 0.1), 1.0))

    def _spent(self, design: Candidate) -> float:
        return self._space.cost(design.capacity) - self._space.cost(self._space.lower)

    def _gained(self, design: Candidate) -> float:
        """The markets' value that a design adds to that of the least one; 0 if it opens nothing."""
        if not design.capacity[self._optional].any():
            return 0.0
        cost = self._chain.problem.cost_weight * self._spent(design)
        return max(design.objective - self._least.objective + cost, 0.0)

    def _beliefs(self, floor: float) -> Beliefs:
        settings, draw = self._settings, self._chain.draw
        self._elasticity = draw(settings.elasticity)
        if self._learnt:
            self._elasticity = float(np.median(self._learnt)) * draw(_ELASTICITY_SPREAD)
        tie = draw(settings.train_tie) if self._space.step else settings.tie
        return Beliefs(self._base, floor, draw(settings.stake), self._elasticity, tie=tie)

    def _first_stage(
        self,
        like: Candidate,
        is_open: Flags,
        district: Indices,
        heat: Between,
        effort: float,
        beliefs: Beliefs,
    ) -> Stage:
        """A walk that can load only a few designs for each link keeps cool, and turns to the trains."""
        chain, settings, has_trains = self._chain, self._settings, self._space.step > 0
        effort *= settings.train_effort if has_trains else 1.0
        work = effort * (settings.work * chain.annealer.graph.work + settings.link_work * len(self._optional))
        loadings = work / self._walker.load(is_open, np.zeros(len(is_open)), beliefs.tie)[2]
        chill = min(loadings / max(int(is_open[district].sum()), 1) / settings.thorough, 1.0)
        lump, odds = self._typical_lump(like), settings.odds
        is_one_way = float((self._space.twin != self._walker.layout.opposite).any())
        may_ration = self._space.budget < np.inf
        odds = odds._replace(
            swap=odds.swap * (1.0 if self._is_capped else settings.uncapped_swaps),
            loop=odds.loop * is_one_way,
            one_way=odds.one_way * is_one_way,
            reprice=odds.reprice * (not has_trains) * (settings.capped_reprices if may_ration else 1.0),
            trains=odds.trains * has_trains / max(chill, 1 / settings.most_train_odds),
            shortcut=odds.shortcut * has_trains,
            graft=0.0,
        )
        overdraft = chain.draw(settings.overdraft) if chill == 1 else settings.last_overdraft / 2
        beliefs = beliefs._replace(overdraft=overdraft, tolerance=lump * settings.last_heat / 2)
        allowance = work / _STAGES, effort * settings.most_moves / _STAGES
        return Stage(*allowance, lump * chill * chain.draw(heat), beliefs, district, odds, 0.0, 1.0)

    def _stages(self, first: Stage, is_smooth: bool) -> list[Stage]:
        """A smooth start lets a branch open or close without a step in every train on its trunk.

        A start at other costs lets a whole network grow or shrink, where no one move would pay.
        """
        settings, beliefs, stages = self._settings, first.beliefs, []
        cool, dearer = 2 * beliefs.tolerance, self._chain.draw(settings.smooth_cost)
        dearness = self._chain.draw(settings.dearness) if self._random.random() < settings.dear_walks else 1.0
        ends = (
            (first.temperature, beliefs.overdraft),
            (min(cool, first.temperature / 2), settings.last_overdraft),
        )
        for count, (temperature, overdraft) in enumerate(np.geomspace(*ends, _STAGES).tolist()):
            done, warmth = count / _STAGES, max(temperature / cool, 1.0)
            smooth = dearer * (is_smooth and self._space.step > 0 and done < settings.smooth_share)
            held = beliefs._replace(
                lumps=1 + max(1 - 2 * done, 0.0) * (beliefs.lumps - 1),
                overdraft=overdraft,
                tie=beliefs.tie * warmth**settings.tie_power,
                tolerance=beliefs.tolerance * warmth,
            )
            odds: Odds = first.odds._replace(trains=0.0, shortcut=0.0, graft=0.0) if smooth else first.odds
            district = first.district if done < settings.district_share else self._free
            costs = smooth, dearness if done < settings.smooth_share else 1.0
            stages.append(Stage(first.work, first.moves, temperature, held, district, odds, *costs))
        return stages

    def _typical_lump(self, like: Candidate) -> float:
        """What a typical corridor's lump costs, or under a budget what it brings."""
        walker, worth = self._walker, self._chain.problem.cost_weight
        if self._is_capped and (gained := self._gained(like)):
            worth = gained / (self._spent(like) or 1.0)
        elif self._is_capped:
            worth = max(worth, self._most_gained / walker.most_spent)
        return max(
            2 * worth * float(np.median(walker.lump[self._optional])), 1e-5 * self._most_gained, 1e-100
        )

    def _district(self, is_open: Flags) -> Indices:
        """The links nearest to a station. Under a budget there are two, so that money can move."""
        ends, count, random = self._space.ends, len(self._space.station_cost), self._random
        graph = csr_array((random.uniform(0.5, 1.5, len(ends)), tuple(ends.T)), shape=(count, count))
        odds = np.where(is_open, 1.0, _UNBUILT_CENTRE)[self._optional]
        centres = ends[random.choice(self._optional, 1 + self._is_capped, p=odds / odds.sum()), 0]
        away = dijkstra(graph, directed=False, indices=centres, min_only=True)[ends[self._free]]
        nearest = np.argsort(away.sum(axis=1), kind="stable")
        return self._free[nearest[: int(self._chain.draw(self._settings.district))]]


def _opening(design: Candidate) -> Opening:
    is_open = design.capacity > 0
    return Opening(
        0.0, 0, is_open, np.where(is_open & np.isfinite(design.price), design.price, 0.0), design.capacity
    )
