"""What a comparison reads from each result, and which settings a planner decides."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from netdesign.api.network import Network
from netdesign.api.result import Result
from netdesign.inputs.projects import built_with
from netdesign.inputs.records import Links
from netdesign.wording import amount
from solvers.arrays import Flags, Ints


def tracks(links: Links) -> Ints:
    """Per link: the first of the two directions that make its track."""
    return np.minimum(np.arange(len(links)), built_with(links, has_lines=True))


def is_built(result: Result) -> Flags:
    """Per link: whether it gets new capacity or, in a line study, is new track."""
    outcome = result.outcome
    if result.network.lines is None:
        return outcome.added_capacity > 0
    return (outcome.capacity > 0) & ~result.network.links.exists


def _penalised_profit(result: Result) -> float:
    """Solvers know only the objective, from which the profit cannot be had where riders count too."""
    settings = result.network.settings
    is_profit = settings.objective == "profit" and not settings.rider_benefit
    return result.run.penalised_objective if is_profit else math.nan


def _indicator(name: str) -> Callable[[Result], float]:
    return lambda result: result.indicators["design"][name]


def _new_lines(result: Result) -> float:
    return 0 if result.lines is None else int((result.lines["status"] == "new").sum())


# The figures of a run, by their columns in compare.csv.
OF_ANY_STUDY: dict[str, Callable[[Result], float]] = {
    "profit": lambda result: result.profit,
    "penalised_profit": _penalised_profit,
    "follower_gap": lambda result: result.run.follower_gap,
    "iterations": lambda result: result.run.iterations,
    "seconds": lambda result: result.run.solve_seconds,
    "revenue": lambda result: result.revenue,
    "cost": lambda result: result.cost,
    "riders": lambda result: result.riders,
    "benefit": lambda result: result.benefit,
    "objective": lambda result: result.objective,
    "penalised_objective": lambda result: result.sense * result.run.penalised_objective,
    "upper_bound": lambda result: result.upper_bound,
    "links_built": lambda result: len(np.unique(tracks(result.network.links)[is_built(result)])),
}
OF_LINES = {
    name: _indicator(name)
    for name in ("lines", "vehicles", "mean_minutes", "waiting_hours", "transfers", "no_change_share")
}
OF_APPRAISAL = {name: attrgetter(f"appraisal.{name}") for name in ("capital_cost", "npv", "bcr")}
OF_STAGES: dict[str, Callable[[Result], float]] = {
    "discounted_objective": lambda result: result.sense * result.discounted_score
}
FIGURES = OF_ANY_STUDY | OF_LINES | OF_APPRAISAL | OF_STAGES
TITLES = {name: name.replace("_", " ").capitalize() for name in FIGURES} | {
    "follower_gap": "Followers' gap",
    "no_change_share": "Direct trips",
    "transfers": "Changes of line",
    "benefit": "Public benefit",
    "capital_cost": "Capital",
    "discounted_objective": "Over all stages",
    "npv": "NPV",
    "regret": "Regret",
    "bcr": "BCR",
}
COUNTS = ("iterations", "links_built", "lines", "vehicles")


def figures_of(network: Network) -> dict[str, Callable[[Result], float]]:
    """Those that this kind of study has."""
    is_appraised = network.settings.periods_per_year is not None
    figures = OF_ANY_STUDY | ({} if network.lines is None else OF_LINES)
    return figures | (OF_APPRAISAL if is_appraised else {}) | (OF_STAGES if network.settings.stages else {})


@dataclass(frozen=True)
class Allowance:
    """A limit on what a design may use, of which less is better if it does as well."""

    used: Callable[[Result], float]
    label: str  # of what is used
    more: str  # a higher limit, in words
    left_over: str  # the sentence for a design that uses only so much


ALLOWANCES = {
    "budget": Allowance(FIGURES["cost"], "Cost", "a larger budget", "Of that budget, only {} is needed."),
    "capital_budget": Allowance(
        lambda result: result.outcome.known_capital,
        "Capital",
        "more capital",
        "Of that capital, only {} is needed.",
    ),
    "fleet": Allowance(FIGURES["vehicles"], "Vehicles", "a larger fleet", "Of that fleet, it needs only {}."),
    "new_lines": Allowance(_new_lines, "New lines", "a further line", "Of those lines, it needs only {}."),
}
# The settings that an operator decides. All others are assumptions, of which nobody may pick the kindest.
DECISIONS = (
    *ALLOWANCES,
    *("fare_factor", "fare_flat", "fare_per_km", "two_way", "vehicle_capacity", "max_load"),
    *("min_line_stations", "max_line_stations", "min_departures", "max_departures", "max_turn"),
)


@dataclass(frozen=True)
class Goal:
    """The objective in a sentence. Scores are signed so that higher is better; readers see the objective."""

    name: str
    sense: int

    def figure(self, score: float) -> str:
        return amount(self.sense * score)

    def at(self, score: float) -> str:
        return f"{self.name} {'are' if self._is_plural else 'is'} {self.figure(score)}"

    def span(self, scores: list[float]) -> str:
        low, high = sorted((min(scores), max(scores)), key=lambda score: self.sense * score)
        if self.figure(low) == self.figure(high):
            return f"{self.at(low)} throughout"
        verb = "run" if self._is_plural else "runs"
        return f"{self.name} {verb} from {self.figure(low)} to {self.figure(high)}"

    @property
    def _is_plural(self) -> bool:
        return self.name.endswith("s")
