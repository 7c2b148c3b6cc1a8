"""What the search knows of a plan, and the one number that it makes of it."""

from typing import NamedTuple

import numpy as np

from solvers.compiled import inline_part
from solvers.lines.space import ROUNDING


class PlanFigures(NamedTuple):
    earned: float  # from riders who meet no crowding; for captive ones, minus their mean minutes
    crowding: float  # an estimate of how much of that is lost on overfull segments
    cost: float
    capital: float
    vehicles: float
    missing: float  # links' shortfalls from their least capacity, as shares; and markets of stranded captives


REJECTED = PlanFigures(0.0, 0.0, 0.0, 0.0, 0.0, np.inf)


class Scoring(NamedTuple):
    """A chain may pass the limits on the whole plan, for a fine. Only a plan within them is kept."""

    cost_weight: float
    budget: float
    capital_budget: float
    fleet: float
    paid: float = 1.0  # the share of the cost that counts against the earnings
    fines: tuple[float, ...] = (0.0, 0.0, 0.0, 0.0)  # per unit of each of `excesses`


@inline_part
def earning(spending: PlanFigures, earned: float, crowding: float, stranded: float) -> PlanFigures:
    """The operator's side of a plan, with that of its passengers."""
    cost, capital, vehicles = spending.cost, spending.capital, spending.vehicles
    return PlanFigures(earned, crowding, cost, capital, vehicles, spending.missing + stranded)


@inline_part
def excesses(figures: PlanFigures, scoring: Scoring) -> tuple[float, ...]:
    """By how much a plan passes the budgets and the fleet, and what it misses."""
    over_budget = figures.cost - scoring.budget * (1 + ROUNDING / 2)
    over_capital = figures.capital - scoring.capital_budget * (1 + ROUNDING / 2)
    return (
        max(over_budget, 0.0),
        max(over_capital, 0.0),
        max(figures.vehicles - scoring.fleet, 0.0),
        figures.missing,
    )


@inline_part
def score(figures: PlanFigures, scoring: Scoring) -> float:
    """What a chain climbs."""
    value = figures.earned - figures.crowding - scoring.paid * scoring.cost_weight * figures.cost
    for limit, excess in enumerate(excesses(figures, scoring)):
        value -= scoring.fines[limit] * excess
    return value


@inline_part
def worth(figures: PlanFigures, scoring: Scoring) -> float:
    """The objective; -inf where the plan is not allowed."""
    if max(excesses(figures, scoring)) > 0:
        return -np.inf
    return figures.earned - figures.crowding - scoring.cost_weight * figures.cost
