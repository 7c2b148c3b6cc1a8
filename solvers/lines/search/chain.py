"""One annealing chain: its temperature, its fines, the share of costs that it pays, and its mix of moves."""

from typing import NamedTuple

import numpy as np

from solvers.arrays import Ints
from solvers.control import Control
from solvers.draws import new_stream
from solvers.lines.search.annealing import BEYOND, CHANGES, SCORED, Stage, new_tally
from solvers.lines.search.figures import Scoring, score
from solvers.lines.search.moves import Move, new_draft
from solvers.lines.search.packing import PackedPlan
from solvers.lines.search.prepared import PreparedProblem
from solvers.lines.search.settings import PlanSearchSettings

_WORK_PER_STAGE = 4e6  # about 25 ms between looks at the clock
_WORTH_GUESSING = 2.0  # rough moves in the time of one that is scored in full
_FEWEST_MOVES, _AMPLE_MOVES = 12, 40  # per stage, which begins by scoring the current plan in full
_FEWEST_STAGES = 24  # per run: fines and temperatures change only between stages
_LARGE_CHANGE = 3.0  # usual temperatures: no success counts for more, so that luck sways nothing
_MENU = 512  # entries, so that the rarest move keeps a small share
_MEMORY = 3e4  # moves, over which the success of each kind is judged
_FINES = (0.01, 1e6)  # from one that hardly counts to one that outweighs any earnings
_LEAST_HEAT = 0.05  # of the usual temperatures: colder still, and a run sticks at its first lines
_PAID_STEPS = (0.8, 1.08)  # per stage: quickly down to save a plan, slowly up


class ScoredPlan(NamedTuple):
    worth: float  # the search's estimate of the objective; -inf where the plan is not allowed
    lines: PackedPlan


class PlanChain:
    """One run. A first one starts hot and at a part of its costs; any other starts warm and pays in full."""

    def __init__(
        self,
        prepared: PreparedProblem,
        settings: PlanSearchSettings,
        is_first: bool,
        random: np.random.Generator,
    ) -> None:
        self._prepared, self._settings, self.random = prepared, settings, random
        self._start = settings.hot if is_first else settings.warm
        self._first_paid = self._paid = settings.first_paid if is_first else 1.0
        self._is_first, self._heat, self._rough_until = is_first, 1.0, 0.0
        self._fines = np.full(len(prepared.small_excesses), settings.first_fine)
        self._tally = new_tally()
        shares = settings.route_shares if prepared.has_only_rides else settings.move_shares
        self._shares = np.array([shares[move] for move in Move])
        self.best, self.done, self.moves = -np.inf, 0.0, 0  # other threads may read these

    def run(self, lines: PackedPlan, moves: float, seconds: float, control: Control) -> ScoredPlan:
        """Cool in so many moves or seconds, whichever end sooner. Return the best plan, or else the last."""
        prepared, began = self._prepared, control.seconds
        longest = max(_WORK_PER_STAGE / prepared.work_of_move, _AMPLE_MOVES)
        per_stage = int(max(min(moves / _FEWEST_STAGES, longest), _FEWEST_MOVES))
        self._suit(min(moves, seconds / prepared.seconds_of_move))
        lines, best, stages = lines.copy(), lines.copy(), 0
        draft = new_draft(lines, len(prepared.tracks.degree), new_stream(self.random))
        while self.done < 1 and not control.stop:
            stage = self._stage(lines, per_stage, stages % 2 == 0 and self.done < self._rough_until)
            figures, self.best = prepared.anneal(lines, best, draft, stage)
            self._learn(stage, score(figures, stage.scoring) - score(prepared.today, stage.scoring))
            stages += 1
            self.done = max(stages * per_stage / moves, (control.seconds - began) / seconds)
        return ScoredPlan(self.best, best if self.best > -np.inf else lines)

    def _suit(self, moves: float) -> None:
        """A run of few moves has no time to undo what it does while hot, or while its costs are low."""
        settings, per_call = self._settings, moves / self._prepared.expected_calls
        bearable = settings.hot * per_call / settings.moves_to_cool
        self._heat = float(np.clip(bearable / self._start, _LEAST_HEAT, 1.0))
        self._first_paid = self._paid = 1 - (1 - self._first_paid) * self._heat
        if self._is_first and per_call < settings.rough_below and self._prepared.rough_pace > _WORTH_GUESSING:
            self._rough_until = settings.rough_until

    def _stage(self, lines: PackedPlan, moves: int, is_rough: bool) -> Stage:
        """A rough one has as many moves as take the same time."""
        return Stage(
            self._temperature(lines),
            int(moves * self._prepared.rough_pace) if is_rough else moves,
            self._menu(is_rough),
            self._scoring(),
            self.best,
            new_tally(),
            _LARGE_CHANGE / self._heat,
            is_rough,
        )

    def _temperature(self, lines: PackedPlan) -> float:
        settings, prepared = self._settings, self._prepared
        course = np.log([self._start, settings.cool, settings.cold])
        per_call = self._heat * prepared.potential / max(int(lines.length.sum()), prepared.stops)
        return float(per_call * np.exp(np.interp(self.done, [0, 1 - settings.quench, 1], course)))

    def _scoring(self) -> Scoring:
        settings, prepared = self._settings, self._prepared
        most = min(self._first_paid + (1 - self._first_paid) * self.done / settings.paid_by, 1.0)
        least = (self.done - settings.paid_by) / (settings.surely_paid_by - settings.paid_by)
        self._paid = min(max(self._paid, least, 0.01), most)
        fines = self._fines * prepared.potential / prepared.stops / prepared.small_excesses
        return prepared.scoring._replace(paid=float(self._paid), fines=tuple(fines.tolist()))

    def _learn(self, stage: Stage, gain_on_today: float) -> None:
        settings, scored = self._settings, int(stage.tally[SCORED].sum())
        is_within = 1 - stage.tally[BEYOND, : len(self._fines)] / (scored + 1) >= settings.within_limits
        self._fines = np.clip(self._fines * settings.fine_step ** np.where(is_within, -1, 1), *_FINES)
        self._paid *= _PAID_STEPS[int(gain_on_today > settings.worth_having * stage.temperature)]
        self._tally = self._tally * np.exp(-stage.moves / _MEMORY - 1 / _FEWEST_STAGES) + stage.tally
        self.moves += scored

    def _menu(self, is_rough: bool) -> Ints:
        """Moves that have lately changed the score are tried more often. One seldom tried counts as usual."""
        changes, scored = self._tally[CHANGES], self._tally[SCORED]
        usual = (changes.sum() + 1) / (scored.sum() + 1)
        shares = self._shares * ((changes + 1) / (scored + 1 / usual)) ** self._settings.adaptation
        shares *= np.isin(list(Move), self._settings.rough_moves) if is_rough else 1
        return np.repeat(np.arange(len(Move)), np.ceil(shares / shares.sum() * _MENU).astype(np.int64))
