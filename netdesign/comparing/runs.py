"""A comparison's runs and their figures, before anything is said of them."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from netdesign.api.network import Network
from netdesign.api.result import Result
from netdesign.comparing.archive import run_folder
from netdesign.comparing.figures import ALLOWANCES, COUNTS, Goal, figures_of
from netdesign.comparing.options import NO_BUILD, shortcomings
from netdesign.comparing.trials import ROUNDING, Attempt, Case, Trial
from netdesign.results.reporting import objective_name
from networks.notes import Note, Rank

MOST_SCENARIO_DOUBTS = 4  # a sweep may raise one doubt many times over, each with its own figure


@dataclass(frozen=True, eq=False, repr=False)
class Runs:
    network: Network
    trials: tuple[Trial, ...]
    attempts: tuple[Attempt, ...]
    interrupted: bool

    @property
    def results(self) -> list[Result | None]:
        return [attempt.result for attempt in self.attempts]

    @cached_property
    def runs(self) -> pd.DataFrame:
        """The content of compare.csv."""
        rows = [_row(trial, attempt) for trial, attempt in zip(self.trials, self.attempts, strict=True)]
        table = pd.DataFrame(rows).astype({name: "Int64" for name in COUNTS if name in rows[0]})
        if self.options:
            table.insert(len(self.varied), "option", [trial.case.option for trial in self.trials])
            regret = pd.Series([self.regrets.get(trial.case, math.nan) for trial in self.trials])
            after = list(table).index("objective") + 1
            table.insert(after, "regret", regret)
            table.insert(after + 1, "worst_regret", regret.groupby(table["option"]).transform("max"))
        return table

    @property
    def has_lines(self) -> bool:
        return self.network.lines is not None

    @cached_property
    def goal(self) -> Goal:
        """Named after a run with a public benefit, if only some have one."""
        results = [result for result in self.results if result is not None]
        if not results:
            return Goal("objective", 1)
        result = max(results, key=lambda result: result.network.settings.rider_benefit)
        return Goal(objective_name(result), result.sense)

    @property
    def over_stages(self) -> str:
        """Phased designs are ranked by the whole programme. Options have no stages, so they cannot be."""
        return " over all stages" if self.network.settings.stages and not self.options else ""

    @cached_property
    def has_money(self) -> bool:
        return any(result.revenue or result.cost for result in self.results if result is not None)

    @cached_property
    def is_valued(self) -> bool:
        """Whether benefits can be set against costs. Trips that no build leaves unserved have no value."""
        return self.has_money and all(math.isfinite(each.no_build.score) for each in self.designs.values())

    @cached_property
    def cases(self) -> dict[Case, list[Result]]:
        """The results of each scenario and method, one per start. Those not verified are left out."""
        cases: dict[Case, list[Result]] = {trial.case: [] for trial in self.trials}
        for trial, result in zip(self.trials, self.results, strict=True):
            if result is not None and result.converged:
                cases[trial.case].append(result)
        return cases

    @property
    def has_starts(self) -> bool:
        return any(len(results) > 1 for results in self.cases.values())

    @cached_property
    def designs(self) -> dict[str, Result]:
        """The best start of each scenario and method, under its name in the report."""
        return {self.label(case): best_of(results) for case, results in self.cases.items() if results}

    @cached_property
    def varied(self) -> tuple[str, ...]:
        return tuple(key for key, _ in self.trials[0].case.settings)

    @cached_property
    def methods(self) -> list[Case]:
        return list(dict.fromkeys(case.without(self.varied) for case in self.cases))

    @cached_property
    def solvers(self) -> list[Case]:
        """The methods that design."""
        return [method for method in self.methods if not method.option]

    @cached_property
    def options(self) -> list[str]:
        return [method.option for method in self.methods if method.option]

    @property
    def swept(self) -> str | None:
        """The allowance that the designs step through, if any."""
        return next((key for key in ALLOWANCES if key in self.varied and self.solvers), None)

    @property
    def sweeps_alone(self) -> bool:
        return self.swept is not None and ALLOWANCES.keys() >= set(self.varied)

    @cached_property
    def scenario_designs(self) -> list[Result]:
        """The best design of each scenario; with only one scenario, of each method, or else of each start.

        Where nothing is designed, the options. An allowance too small to build anything has no say.
        """
        groups: dict[Any, list[Result]] = {}
        for case, results in self.cases.items():
            if not case.option:
                groups.setdefault(case.settings if self.varied else case, []).extend(results)
            elif not self.solvers and case.option != NO_BUILD:
                groups.setdefault(case.option, []).extend(results)
        if len(groups) == 1 and self.solvers:
            return next(iter(groups.values()))
        designs = [best_of(results) for results in groups.values() if results]
        return [each for each in designs if not self.sweeps_alone or each.outcome.added_capacity.any()]

    def score(self, case: Case) -> float:
        """Of its best start, in the last stage if it is phased; minus infinity without a verified one."""
        return max((result.score for result in self.cases[case]), default=-math.inf)

    @cached_property
    def regrets(self) -> dict[Case, float]:
        """How far each option falls short of the best run of its scenario, where that has any."""
        best: dict[object, float] = {}
        for case in self.cases:
            best[case.settings] = max(best.get(case.settings, -math.inf), self.score(case))
        regrets = {}
        for case in self.cases:
            if case.option and math.isfinite(top := best[case.settings]):
                regret = top - self.score(case)
                regrets[case] = regret if regret > ROUNDING * abs(top) else 0.0
        return regrets

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        """The study's notes, but for those on a varied setting, and the doubts that only scenarios raise."""
        raised: dict[str, Note] = {}
        for trial in self.trials:
            for doubt in trial.network.doubts:
                if doubt not in self.network.notes or doubt.about in self.varied:
                    raised.setdefault(doubt, Note(f"With {trial.case.scenario}: {doubt}", Rank.DOUBT))
        doubts = list(raised.values())
        if (more := len(doubts) - MOST_SCENARIO_DOUBTS) > 1:
            doubts[-more:] = [Note(f"The runs' summaries have {more:,} more doubts.", Rank.DOUBT)]
        return (*(note for note in self.network.notes if note.about not in self.varied), *doubts)

    def changes(self, case: Case) -> int:
        """How many of its settings differ from the study's."""
        return sum(value != getattr(self.network.settings, key) for key, value in case.settings)

    def label(self, case: Case) -> str:
        """A case's name, with only what tells it from the others."""
        method = case.method if len(self.methods) > 1 or case.option or not case.settings else ""
        parts = [method, case.scenario] if case.option else [case.scenario, method]
        return ", ".join(filter(None, parts))


def best_of(results: list[Result]) -> Result:
    return max(results, key=lambda result: result.discounted_score)


def _row(trial: Trial, attempt: Attempt) -> dict[str, Any]:
    case, result = trial.case, attempt.result
    figures = figures_of(trial.network)
    return {
        **dict(case.settings),
        "solver": case.solver,
        "gamma": math.nan if case.gamma is None else case.gamma,
        "start": trial.start,
        **{name: math.nan if result is None else read(result) for name, read in figures.items()},
        "status": attempt.status,
        "seed": trial.seed,
        "note": shortcomings(result) if case.option and result else attempt.note or trial.note,
        "folder": "" if result is None else attempt.folder or run_folder(trial),
    }
