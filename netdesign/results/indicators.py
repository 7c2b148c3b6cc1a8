"""What a design does for the operator and the public, each figure beside the no-build baseline."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from netdesign.model.lines.outcome import LineOutcome
from netdesign.model.outcome import Outcome


class Indicator(NamedTuple):
    label: str
    unit: str
    figure: Callable[[Any, Any], float]  # of a design, given no build; nan where it is not defined


def _passenger_km(own: Outcome, _: Outcome) -> float:
    length, used = own.network.links.length, own.flow > 0
    return np.nan if np.isnan(length).all() else float(own.flow[used] @ length[used])


def _surplus_money(own: Outcome, _: Outcome) -> float:
    return own.surplus_minutes.sum() / 60 * (own.network.settings.value_of_time or np.nan)


def _cost_recovery(own: Outcome, no_build: Outcome) -> float:
    """The fares that today's network earns anyway do not count towards the added cost."""
    return _quotient(own.revenue - no_build.revenue, own.cost - no_build.cost)


def _subsidy(own: Outcome, no_build: Outcome) -> float:
    uncovered = own.cost - no_build.cost - (own.revenue - no_build.revenue)
    return _quotient(max(uncovered, 0.0), own.total_riders - no_build.total_riders)


def _load_factor(own: Outcome, _: Outcome) -> float:
    """Passenger-km per place-km; by minutes where a length is unknown."""
    links, is_open = own.network.links, own.capacity > 0
    if np.isinf(own.capacity).any():
        return np.nan
    weight = (links.time if np.isnan(links.length[is_open]).any() else links.length)[is_open]
    return _quotient(float(own.flow[is_open] @ weight), float(own.capacity[is_open] @ weight))


def _quotient(part: float, whole: float) -> float:
    return part / whole if 0 < whole < np.inf else np.nan


# Amounts are per period, unless the unit says otherwise.
INDICATORS = {
    "profit": Indicator("Profit", "money", lambda own, _: own.revenue - own.cost),
    "revenue": Indicator("Fare revenue", "money", lambda own, _: own.revenue),
    "cost": Indicator("Cost", "money", lambda own, _: own.cost),
    "operating_cost": Indicator("Operating cost", "money", lambda own, _: own.operating_cost),
    "capital_cost": Indicator("Capital, paid once", "money, once", lambda own, _: own.capital_cost),
    "benefit": Indicator("Public benefit", "money", lambda own, _: own.benefit),
    "riders": Indicator("Riders", "trips", lambda own, _: own.total_riders),
    "estimated_riders": Indicator(
        "Riders in estimated markets", "trips", lambda own, _: own.riders @ own.network.markets.is_estimated
    ),
    "mode_share": Indicator(
        "Mode share", "share", lambda own, _: _quotient(own.total_riders, own.network.markets.demand.sum())
    ),
    "passenger_km": Indicator("Passenger-km", "km", _passenger_km),
    "hours_saved": Indicator("Time saved", "hours", lambda own, _: own.minutes_saved.sum() / 60),
    "surplus_hours": Indicator("Logsum surplus", "hours", lambda own, _: own.surplus_minutes.sum() / 60),
    "surplus_money": Indicator("Logsum surplus, valued", "money", _surplus_money),
    "cost_recovery": Indicator("Cost recovery", "share", _cost_recovery),
    "subsidy_per_trip": Indicator("Subsidy per added trip", "money per trip", _subsidy),
    "load_factor": Indicator("Load factor", "share", _load_factor),
    "turned_away": Indicator("Turned away by crowding", "trips", lambda own, _: own.turned_away.sum()),
    "links_open": Indicator("Links open", "directions", lambda own, _: (own.capacity > 0).sum()),
    "stations_open": Indicator("Stations open", "stations", lambda own, _: own.open_stations.sum()),
}


def _mean_minutes(own: LineOutcome, _: Outcome) -> float:
    return _quotient(float(own.riders[own.served] @ own.minutes[own.served]), own.total_riders)


def _share_with(changes: int) -> Callable[[LineOutcome, Outcome], float]:
    return lambda own, _: _quotient(own.assignment.riders_by_changes[changes], own.total_riders)


OF_LINES = {
    "mean_minutes": Indicator("Mean trip, as felt", "minutes", _mean_minutes),
    "waiting_hours": Indicator(
        "Waiting", "hours", lambda own, _: own.assignment.riders @ own.assignment.wait / 60
    ),
    "transfers": Indicator(
        "Changes of line", "trips", lambda own, _: own.assignment.riders @ own.assignment.changes
    ),
    "no_change_share": Indicator("Trips with no change", "share", _share_with(0)),
    "one_change_share": Indicator("Trips with one change", "share", _share_with(1)),
    "more_changes_share": Indicator("Trips with more changes", "share", _share_with(2)),
    "lines": Indicator("Lines", "lines", lambda own, _: len(own.plan)),
    "vehicles": Indicator("Vehicles", "vehicles", lambda own, _: own.problem.space.vehicles(own.plan).sum()),
}
# Where everyone rides, these say nothing.
_OF_MODE_CHOICE = ("mode_share", "hours_saved", "surplus_hours", "surplus_money", "turned_away")


def indicators_table(design: Outcome, no_build: Outcome) -> pd.DataFrame:
    indicators, rows = INDICATORS | (OF_LINES if isinstance(design, LineOutcome) else {}), {}
    for name, (label, unit, figure) in indicators.items():
        if name == "estimated_riders" and design.network.markets.estimate is None:
            continue
        after, before = float(figure(design, no_build)), float(figure(no_build, no_build))
        if name in _OF_MODE_CHOICE and design.network.settings.objective == "travel_time":
            after = before = np.nan
        rows[name] = (label, after, before, after - before, unit)
    columns = ["label", "design", "no_build", "change", "unit"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("indicator")
