"""Starter rules for what a source lacks, and the commented network.toml that shows them."""

import textwrap
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import groupby
from typing import Any

import pandas as pd
import tomlkit

from netdesign.inputs.needs import RULES
from netdesign.inputs.settings import SCENARIO, SPECS, VEHICLE_COSTS, is_unset
from networks.notes import Note, Rank
from networks.tables import Tables

# Round figures for an urban railway against the car, in euros or dollars.
_STARTERS: dict[str, dict[str, float]] = {
    "time": {"line_speed": 45, "dwell_time": 0.5},
    "capacity_cost": {"operating_cost_per_place_km": 0.15},
    "fare": {"fare_flat": 1.0, "fare_per_km": 0.1},
    "alt_time": {"alt_speed": 22, "alt_detour": 1.3, "alt_extra_time": 8, "access_time": 3, "wait_time": 3},
}
# A driver, and the rest by the vehicle's size: about 120 an hour for a bus, and 1,200 for a metro train.
_LINE_COSTS = {"operating_cost_per_vehicle_hour": 60, "operating_cost_per_place_km": 0.04}

# Shown, commented out, for the settings that have no default.
_SAMPLES = {
    "crs": "EPSG:25830",
    "encoding": "windows-1250",
    "budget": 10_000,
    "capital_budget": 300_000_000,
    "stages": "2035: 2e8, 2040: 1e8",
    "currency": "EUR",
    "opening_year": 2035,
    "base_year": 2030,
    "appraisal_years": 30,
    "max_load": 0.85,
    "new_lines": 3,
    "max_line_stations": 25,
    "max_departures": 20,
    "fleet": 60,
    "max_turn": 75,
    "operating_cost_per_vehicle_hour": 150,
    "operating_cost_per_vehicle_km": 5,
    "cost_per_line": 500,
    "vehicle_capacity": 600,
    "periods_per_year": 3000,
    "value_of_time": 12,
    "mode_constant": 0,
    "observed_share": 0.2,
    "base_share": 0.2,
    "alt_time_factor": 1.5,
    "alt_cost_flat": 1,
    "alt_cost_per_km": 0.15,
    "capital_cost_per_km": 20_000_000,
    "capital_cost_per_station": 5_000_000,
} | {key: value for rules in _STARTERS.values() for key, value in rules.items()}

_LEGEND = (
    "Lines marked ASSUMED are starter values, not facts about your city: replace them with your own. "
    "A line that starts with # is not in force; it shows the default, or a sample where there is none. "
    "A figure in a table always overrules a rule. Times are minutes, lengths km, and money is per period."
)


def with_starter_rules(tables: Tables) -> Tables:
    """The tables with a rule for each required figure that they lack. Settings that are set stay."""
    given = {key: value for key, value in tables.settings.items() if not is_unset(value)}
    starters = {} if _has_captives(given) else {"time_coefficient": SPECS["time_coefficient"].default}
    will_add_markets = str(given.get("estimate_demand")).strip().lower() == "true"
    for column, rules in _starters(tables, given).items():
        frame = tables.markets if column in ("fare", "alt_time") else tables.links
        if _lacks(frame, column) or (frame is tables.markets and will_add_markets):
            own = given.keys() & set(RULES[column])
            if not own:
                starters |= rules
            elif own <= rules.keys():  # the user's speed, say, with the starter's dwell time
                starters |= {key: value for key, value in rules.items() if key not in RULES[column]}
    has_degrees = "lat" in tables.stations or "crs" in given
    needs_lengths = not _has_captives(given) or "budget" in given
    if (
        needs_lengths
        and not has_degrees
        and "geometry" not in tables.links
        and _lacks(tables.links, "length")
    ):
        starters["line_speed"] = _STARTERS["time"]["line_speed"]  # lengths then follow from the times
    return replace(tables, settings=starters | given)


def is_line_study(tables: Tables) -> bool:
    return tables.lines is not None or not is_unset(tables.settings.get("new_lines"))


def _has_captives(given: Mapping[str, Any]) -> bool:
    return str(given.get("objective")).strip().lower() == "travel_time"


def _starters(tables: Tables, given: Mapping[str, Any]) -> dict[str, dict[str, float]]:
    if not is_line_study(tables):
        return _STARTERS
    costs = {} if given.keys() & {*VEHICLE_COSTS, *_LINE_COSTS} else _LINE_COSTS
    if _has_captives(given):
        return {"time": _STARTERS["time"], "capacity_cost": costs if "budget" in given else {}}
    other_mode = {key: value for key, value in _STARTERS["alt_time"].items() if key != "wait_time"}
    return _STARTERS | {"capacity_cost": costs, "alt_time": other_mode}


def commented_settings(
    settings: Mapping[str, Any], assumed: Collection[str] = (), about: Collection[str] = ()
) -> str:
    """The text of a network.toml that lists every setting, after the paragraphs `about` the study."""
    lines = [line for paragraph in (*about, _LEGEND) for line in (*_comment(paragraph), "#")][:-1]
    for group, keys in groupby(SPECS, lambda key: SPECS[key].group):
        listed = [key for key in keys if group != SCENARIO or key in settings]
        if listed:
            lines += [
                "",
                f"# ---- {group}",
                *(_line(key, settings.get(key), key in assumed) for key in listed),
            ]
    return "\n".join(lines) + "\n"


def assumed_settings(settings: Mapping[str, Any], keys: Collection[str]) -> list[Note]:
    """A note for each, which holds until it is changed."""
    return [Note(f"{key} = {_value(settings[key])}", Rank.ASSUMPTION, key) for key in settings if key in keys]


def _lacks(frame: pd.DataFrame, column: str) -> bool:
    columns = frame.filter(regex=f"^{column}(_|$)" if column == "alt_time" else f"^{column}$")
    return bool(columns.isna().all(axis=1).any())


def _line(key: str, value: Any, is_assumed: bool) -> str:
    spec = SPECS[key]
    shown = value if value is not None else _SAMPLES.get(key, spec.default)
    assignment = f"{'# ' * (value is None)}{key} = {_value(shown)}"
    unit = f" ({spec.unit})" if spec.unit else ""
    return f"{assignment:<38} # {'ASSUMED. ' * is_assumed}{spec.meaning}{unit}"


def _value(value: Any) -> str:
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 1e15
    return tomlkit.item(int(value) if is_whole else value).as_string()


def _comment(paragraph: str) -> list[str]:
    printable = "".join(char if char.isprintable() else " " for char in paragraph)
    return textwrap.wrap(printable, 110, initial_indent="# ", subsequent_indent="# ")
