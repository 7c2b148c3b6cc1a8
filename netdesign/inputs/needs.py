"""What a study's settings need of its tables: each required figure has a cell or a rule."""

from typing import Any

import numpy as np

from netdesign.inputs.places import coordinate_columns
from netdesign.inputs.records import Texts
from netdesign.inputs.row_checks import named_modes
from netdesign.inputs.settings import (
    FARE_RULES,
    FILE,
    SET_PERIODS,
    VEHICLE_COSTS,
    setting_fault,
)
from netdesign.inputs.sheet import Sheet
from solvers.arrays import Flags, Floats

# A column may be absent, or a cell empty, where one of these settings derives it.
RULES = {
    "time": ("line_speed",),
    "capacity_cost": ("operating_cost_per_place_km",),
    "fare": FARE_RULES,
    "alt_time": ("alt_speed", "alt_time_factor"),
}


def _or_rule(rules: tuple[str, ...]) -> str:
    return f", or set {' or '.join(rules)} in {FILE}" if rules else ""


def check_line_study(
    stations: Sheet, links: Sheet, ids: Texts, given: dict[str, Any], lines: Sheet | None
) -> None:
    if lines is None:
        if "fleet" in given or given.get("objective") == "travel_time":
            problem = f"{'fleet' if 'fleet' in given else 'the objective travel_time'} is for line studies"
            links.faults.append(setting_fault(problem, "Set new_lines, or add lines.csv."))
        return
    has_join = np.array([">" in id_ for id_ in ids], dtype=bool)
    stations.reject(
        has_join, "id holds >, which joins the stations of a line", "Change the id.", stations.quote("id")
    )
    if "max_turn" in given and coordinate_columns(stations) is None:
        links.faults.append(
            setting_fault("max_turn needs coordinates", "Give the stations lat and lon, or x and y.")
        )


def optional_columns(given: dict[str, Any], rules: set[str], has_lines: bool) -> set[str]:
    """The required columns that this study can do without."""
    if given.get("objective") == "travel_time":
        return {"capacity_cost", "fare", "alt_time"}
    return {"capacity_cost"} if has_lines and rules.intersection(VEHICLE_COSTS) else set()


def check_filled(links: Sheet, markets: Sheet, rules: set[str], optional: set[str], is_walk: Flags) -> None:
    """Each required number has a cell or a rule."""
    if rules.intersection(RULES["time"]):
        links.reject(is_walk & _is_empty(links, "time"), "a walk has no time", "Give its minutes.")
    needed = [(links, "time"), (links, "capacity_cost"), (markets, "demand"), (markets, "fare")]
    for sheet, column in [*needed, (markets, "alt_time")]:
        ways = RULES.get(column, ())
        if rules.intersection(ways) or column in optional:
            continue
        columns = [column + mode for mode in ["", *(named_modes(sheet) if column == "alt_time" else [])]]
        if len(columns) > 1 or sheet.require(column, _or_rule(ways)):
            is_empty = np.logical_and.reduce([_is_empty(sheet, each) for each in columns])
            is_empty &= ~is_walk if column == "capacity_cost" else True
            sheet.reject(
                is_empty & ~sheet.unread(*columns), f"{column} is empty", f"Give a number{_or_rule(ways)}."
            )


def check_capital(stations: Sheet, links: Sheet, rules: set[str]) -> None:
    for sheet in (stations, links):
        if sheet.numbers("capital_cost", 0.0).any() and "periods_per_year" not in rules:
            sheet.reject_file("capital_cost cannot be turned into a cost per period", SET_PERIODS)


def check_alt_cost(markets: Sheet, rules: set[str]) -> None:
    has_time = markets.has_values("alt_time") or rules.intersection(RULES["alt_time"])
    if (modes := named_modes(markets)) and not has_time and markets.numbers("alt_cost", 0.0).any():
        markets.reject_file("has alt_cost but no alt_time", f"Name its mode, as in alt_cost{modes[0]}.")


def _is_empty(sheet: Sheet, column: str) -> Flags:
    return sheet.frame[column].isna().to_numpy() if column in sheet else np.ones(len(sheet), dtype=bool)


def check_lengths(links: Sheet, markets: Sheet, shape_km: Floats, rules: set[str], has_places: bool) -> None:
    """Without real coordinates, the rules that work per km need the links' lengths."""
    lacks_length = _is_empty(links, "length") & np.isnan(shape_km)
    if "line_speed" in rules:
        lacks_length &= _is_empty(links, "time")
    is_measured = links.numbers("is_road", 0.0) > 0  # markets' distances are measured along these
    if not (is_measured.any() or has_places):
        is_measured = links.numbers("existing_capacity", 0.0) > 0
    uses = {
        "line_speed": _is_empty(links, "time"),
        "operating_cost_per_place_km": _is_empty(links, "capacity_cost"),
        "operating_cost_per_vehicle_km": np.ones(len(links), dtype=bool),
        "capital_cost_per_km": _is_empty(links, "fixed_cost") & _is_empty(links, "capital_cost"),
        "fare_per_km": is_measured & _is_empty(markets, "fare").any(),
        "alt_speed": is_measured & _is_empty(markets, "alt_time").any(),
        "alt_cost_per_km": is_measured & _is_empty(markets, "alt_cost").any(),
    }
    stuck = {rule: lacks_length & rows for rule, rows in uses.items() if rule in rules}
    if names := [rule for rule, rows in stuck.items() if rows.any()]:
        links.reject(
            np.logical_or.reduce(list(stuck.values())),
            f"length is unknown, and needed by {', '.join(names)}",
            "Give a length, or a time and line_speed, or give the stations lat and lon (or x, y and a crs).",
        )
