"""Markets and their logit demand, from valid tables and the rules."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from netdesign.inputs.distances import Distances
from netdesign.inputs.needs import RULES
from netdesign.inputs.records import Columns, Links, Markets, Stations
from netdesign.inputs.row_checks import named_modes
from netdesign.inputs.rules import Rules
from netdesign.inputs.sheet import Sheet
from netdesign.inputs.validation import ValidInput
from solvers.arrays import Floats

_ALT_COST_RULES = ("alt_cost_flat", "alt_cost_per_km")


@dataclass(frozen=True, eq=False, repr=False)
class LogitDemand(Columns):
    """A market rides with share expit(utility - time_coefficient * (route time + delay))."""

    utility: Floats  # per market: all that is not the ride, relative to the other modes
    time_coefficient: float  # per minute
    money_coefficient: float | None  # per unit of money; None where money moves nobody
    mode_constant: Floats  # per market, given or fitted; part of `utility`

    def share(self, minutes: Floats) -> Floats:
        """The share of each market that rides if its trip takes so long; 0 for an infinite time."""
        return np.exp(-np.logaddexp(0.0, self.time_coefficient * minutes - self.utility))

    def raised(self, constant: Floats | float) -> "LogitDemand":
        return replace(self, utility=self.utility + constant, mode_constant=self.mode_constant + constant)

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"utility": self.utility, "mode_constant": self.mode_constant})

    def __repr__(self) -> str:
        return f"<LogitDemand: {len(self):,} markets, time_coefficient {self.time_coefficient:g}>"


def build_markets(
    valid: ValidInput, rules: Rules, stations: Stations, links: Links
) -> tuple[Markets, LogitDemand]:
    """Today's markets: before the scenario factors on demand and fares, and before any fit."""
    sheet = valid.markets
    origin, destination = valid.market_ends
    per_minute = rules["time_coefficient"]
    per_money = 60 * per_minute / rules["value_of_time"] if rules["value_of_time"] else None

    distances = Distances(valid, rules, links, stations.through)

    def km() -> Floats:
        return distances.km

    def derived(column: str, rule: Callable[[], Floats | float], *keys: str) -> Floats:
        values = rules.fill(sheet, column, rule, *keys)
        if rules.any_set(*keys):
            distances.require_known(column, values)
        return values

    def road_km() -> Floats:
        return rules["alt_detour"] * km()

    def alt_time_rule() -> Floats:
        if rules["alt_speed"]:
            return rules["alt_extra_time"] + 60 * road_km() / rules["alt_speed"]
        return rules["alt_extra_time"] + rules["alt_time_factor"] * distances.minutes

    def alt_cost_rule() -> Floats | float:
        return rules.amount("alt_cost_flat") + rules.per_km("alt_cost_per_km", road_km)

    fare = derived(
        "fare", lambda: rules.amount("fare_flat") + rules.per_km("fare_per_km", km), *RULES["fare"]
    )
    fare = np.nan_to_num(fare)  # under travel_time, fares and the other mode may be left out
    alt_time = derived("alt_time", alt_time_rule, *RULES["alt_time"])
    if np.isnan(alt_time).all():  # every other mode has a name, and a cost column of its own
        alt_cost = np.zeros(len(sheet))
    else:
        alt_cost = np.nan_to_num(derived("alt_cost", alt_cost_rule, *_ALT_COST_RULES))
    utility, alt_time, alt_cost = _merge_other_modes(sheet, alt_time, alt_cost, per_minute, per_money or 0.0)
    access_time = _access_times(valid, rules)
    if access_time.any():
        utility -= per_minute * rules["access_weight"] * access_time
    if per_money:
        utility -= per_money * fare
    elif alt_cost.any():
        rules.log.doubt("Without value_of_time, fares and the other mode's cost do not move passengers.")
    constant = sheet.numbers("mode_constant", rules.amount("mode_constant"))
    demand = sheet.numbers("demand") / (
        1.0 if rules.settings.objective == "travel_time" else rules["base_share"] or 1.0
    )
    markets = Markets(origin, destination, demand, fare, alt_time, alt_cost, access_time, stations.id)
    return markets, LogitDemand(np.nan_to_num(utility) + constant, per_minute, per_money, constant)


def _merge_other_modes(
    sheet: Sheet, time: Floats, cost: Floats, per_minute: float, per_money: float
) -> tuple[Floats, Floats, Floats]:
    """The other modes' joint disutility, and their mean time and cost.

    In a multinomial logit, modes that the design cannot change act exactly as one whose utility is their
    logsum. A mode with an empty time is not available in that market.
    """
    modes = named_modes(sheet)
    if not modes:
        return per_minute * time + per_money * cost, time, cost
    times = np.stack([time, *(sheet.numbers(f"alt_time{mode}") for mode in modes)])
    costs = np.stack([cost, *(sheet.numbers(f"alt_cost{mode}", 0.0) for mode in modes)])
    utilities = np.where(np.isnan(times), -np.inf, -per_minute * times - per_money * costs)
    logsum = np.logaddexp.reduce(utilities)
    shares = np.exp(utilities - logsum)
    return -logsum, np.nansum(shares * times, axis=0), (shares * costs).sum(0)


def _access_times(valid: ValidInput, rules: Rules) -> Floats:
    """The market's own access time, else that of its two stations; and the wait."""
    origin, destination = valid.market_ends
    at_station = valid.stations.numbers("access_time", rules["access_time"])
    minutes = at_station[origin] + at_station[destination] if at_station.any() else np.zeros(len(origin))
    if "access_time" in valid.markets:
        own = valid.markets.numbers("access_time")
        minutes = np.where(np.isnan(own), minutes, own)
    return minutes + (rules["wait_time"] if valid.lines is None else 0.0)  # lines bring their own waits
