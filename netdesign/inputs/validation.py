"""Find every fault of the input tables at once."""

from collections.abc import Callable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from netdesign.inputs.pairing import opposite_rows
from netdesign.inputs.places import coordinate_columns, locate, shape_lengths
from netdesign.inputs.records import Texts
from netdesign.inputs.settings import (
    FARE_RULES,
    LARGEST,
    SET_PERIODS,
    VEHICLE_COSTS,
    is_unset,
    parse_settings,
    setting_fault,
)
from netdesign.inputs.sheet import Sheet
from networks.errors import Fault, InputError
from networks.tables import Tables
from solvers.arrays import Flags, Floats, Ints

# A column may be absent, or a cell empty, where one of these settings derives it.
RULES = {
    "time": ("line_speed",),
    "capacity_cost": ("operating_cost_per_place_km",),
    "fare": FARE_RULES,
    "alt_time": ("alt_speed", "alt_time_factor"),
}
_LINK_NUMBERS = (
    "time",
    "length",
    "capacity_cost",
    "existing_capacity",
    "min_capacity",
    "fixed_cost",
    "capital_cost",
)
_MARKET_NUMBERS = ("demand", "fare", "alt_time", "alt_cost", "access_time")


@dataclass(frozen=True)
class ValidInput:
    """Tables without a fault, and what was worked out on the way."""

    stations: Sheet
    links: Sheet
    markets: Sheet
    given: dict[str, Any]  # the settings that were set, in their own types
    station_ids: Texts
    degrees: Floats | None  # (2, stations): longitude and latitude
    link_ends: tuple[Ints, Ints]
    market_ends: tuple[Ints, Ints]
    shape_km: Floats
    opposite: Ints | None  # under two_way, each row's other direction or -1
    lines: Sheet | None  # today's, not yet matched to the links; None unless this is a line study
    is_walk: Flags


def validate(tables: Tables) -> ValidInput:
    """Raise one InputError that holds all the faults, if there are any."""
    given, faults = parse_settings(tables.settings)
    faults[:0] = tables.faults
    stations, links, markets = (
        Sheet(getattr(tables, kind), tables.sources.get(kind, kind), faults)
        for kind in ("stations", "links", "markets")
    )
    ids = _check_stations(stations)
    degrees = locate(stations, given.get("crs"))
    link_ends = _check_ends(links, ("from", "to"), ids, stations)
    _check_links(links, *link_ends)
    shape_km = shape_lengths(links)
    opposite = opposite_rows(*link_ends, links.texts("id")) if given.get("two_way") else None
    _check_limits(links, opposite)
    market_ends = _check_ends(markets, ("origin", "destination"), ids, stations)
    _check_markets(markets, *market_ends, len(ids))
    rules = {key for key, value in tables.settings.items() if not is_unset(value)}
    lines = _lines_sheet(tables, rules, faults)
    is_walk = _walks(stations, links, link_ends, lines is not None)
    _check_filled(links, markets, rules, _optional(given, rules, lines is not None), is_walk)
    _check_line_study(stations, links, ids, given, lines)
    _check_alt_cost(markets, rules)
    for sheet in (stations, links):
        if sheet.numbers("capital_cost", 0.0).any() and "periods_per_year" not in rules:
            sheet.reject_file("capital_cost cannot be turned into a cost per period", SET_PERIODS)
    if degrees is None:
        _check_lengths(links, markets, shape_km, rules, coordinate_columns(stations) is not None)
    if faults:
        raise InputError(faults)
    return ValidInput(
        stations,
        links,
        markets,
        given,
        ids,
        degrees,
        link_ends,
        market_ends,
        shape_km,
        opposite,
        lines,
        is_walk,
    )


def named_modes(markets: Sheet) -> list[str]:
    """The endings of the alt_time_<mode> columns, such as "_bus"."""
    names = map(str, markets.frame.columns)
    return [name.removeprefix("alt_time") for name in names if name.startswith("alt_time_")]


def _require(sheet: Sheet, column: str, rules: tuple[str, ...] = ()) -> bool:
    if column not in sheet and len(sheet):
        columns = ", ".join(map(str, sheet.frame.columns[:12]))
        sheet.reject_file(f"has no column {column} (its columns: {columns})", f"Add it{_or_rule(rules)}.")
    return column in sheet


def _or_rule(rules: tuple[str, ...]) -> str:
    return f", or set {' or '.join(rules)} in network.toml" if rules else ""


def _check_amounts(sheet: Sheet, columns: tuple[str, ...]) -> None:
    for column in filter(sheet.__contains__, columns):
        values = sheet.frame[column].to_numpy(dtype=float)
        quote = sheet.quote(column)
        sheet.reject(values < 0, f"{column} is negative", "Give 0 or more.", quote)
        if column != "max_capacity":
            sheet.reject(
                values > LARGEST, f"{column} is infinite or too large", "Give the real figure.", quote
            )


def _check_stations(stations: Sheet) -> Texts:
    ids = stations.texts("id")
    if not len(stations):
        stations.reject_file("has no stations", "Add a row for each station.")
    if _require(stations, "id"):
        stations.reject_unless_ids("Give each station an id.", "Give each station its own id.")
    _check_amounts(stations, ("fixed_cost", "capital_cost", "access_time", "population", "jobs"))
    stations.reject_unless_flag("through", "routes may pass through the station")
    stations.reject_unless_flag("may_end", "a line may end")
    return ids


def _check_ends(sheet: Sheet, columns: tuple[str, str], ids: Texts, stations: Sheet) -> tuple[Ints, Ints]:
    start, end = (sheet.positions(column, ids) for column in columns)
    for column, positions in zip(columns, (start, end), strict=True):
        if _require(sheet, column) and (ids != "").any() and (positions < 0).any():
            cells = sheet.texts(column)
            sheet.reject(cells == "", f"{column} is empty", "Give a station's id, or delete the row.")
            sheet.reject(
                (positions < 0) & (cells != ""),
                f"unknown station in {column}",
                f"Add it to {stations.file}, or correct the id.",
                with_hint(cells, ids, stations),
            )
    return start, end


def with_hint(cells: Texts, ids: Texts, stations: Sheet) -> Callable[[int], str]:
    """Quotes an unknown id with the likely one: the station of that name, or a near spelling."""

    def plain(text: str) -> str:
        return text.casefold().removesuffix(".0").lstrip("0")

    alike = {
        plain(text): id_
        for texts in (stations.texts("name"), ids)
        for text, id_ in zip(texts, ids, strict=True)
        if text
    }

    def quote(row: int) -> str:
        cell = cells[row][:60]
        near = [plain(cell)] if plain(cell) in alike else get_close_matches(plain(cell), alike, 1, 0.82)
        return f"{cell!r}, perhaps {alike[near[0]]!r}" if near else repr(cell)

    return quote


def _check_links(links: Sheet, tail: Ints, head: Ints) -> None:
    _check_amounts(links, (*_LINK_NUMBERS, "max_capacity"))
    links.reject_unless_flag("is_road", "the other mode goes that way too")
    links.reject_unless_flag("is_idle", "the track is there but has no service in the period")
    links.reject_unless_flag("is_walk", "passengers go on foot")
    is_known = (tail >= 0) & (head >= 0)
    if not is_known.any():
        return
    ends = links.quote("from", "to")
    links.reject(is_known & (tail == head), "from and to are the same station", "Delete the row.", ends)
    ids = links.texts("id")
    is_named = is_known & (ids != "")
    keys = pd.DataFrame(
        {"id": ids, "tail": tail, "low": np.minimum(tail, head), "high": np.maximum(tail, head)}
    )
    is_copy = is_known & ~is_named & links.frame.duplicated(keep=False).to_numpy()
    links.reject(is_copy, "duplicate link", "Delete the copy, or give parallel links an id each.", ends)
    clashes = keys.duplicated(["id", "tail"]) | (
        keys.duplicated("id") & ~keys.duplicated(["id", "low", "high"])
    )
    remedy = "Give each link its own id; only the two directions of a pair may share one."
    links.reject(
        keys["id"].isin(ids[is_named & clashes]).to_numpy(), "duplicate id", remedy, links.quote("id")
    )


def _check_limits(links: Sheet, opposite: Ints | None) -> None:
    highest = links.numbers("max_capacity", np.inf)
    for column in ("existing_capacity", "min_capacity"):
        lowest = links.numbers(column, 0.0)
        is_above = (lowest > highest) & (highest >= 0)
        remedy = "Raise max_capacity, or empty it for no limit."
        links.reject(is_above, f"{column} is above max_capacity", remedy, links.quote(column, "max_capacity"))
        if opposite is not None:
            links.reject(
                (opposite >= 0) & ~is_above & (lowest > highest[opposite]) & (highest[opposite] >= 0),
                f"{column} is above the max_capacity of the opposite direction",
                "Under two_way both directions get one capacity: make their limits agree.",
                links.quote("from", "to"),
            )
    if opposite is None:
        return
    for column in ("fixed_cost", "capital_cost"):
        cost = links.numbers(column, 0.0)
        links.reject(
            (opposite >= 0) & (cost > 0) & (cost[opposite] > 0) & ~np.isclose(cost, cost[opposite], atol=0),
            f"the two directions differ in {column}",
            "Under two_way it is paid once per pair: give the pair's cost on both rows, or on one.",
            links.quote("from", "to", column),
        )


def _check_markets(markets: Sheet, origin: Ints, destination: Ints, stations: int) -> None:
    modes = named_modes(markets)
    _check_amounts(
        markets, (*_MARKET_NUMBERS, *(f"alt_{of}{mode}" for mode in modes for of in ("time", "cost")))
    )
    for column in map(str, markets.frame.columns):
        if column.startswith("alt_cost_") and (mode := column.removeprefix("alt_cost")) not in modes:
            markets.reject_file(f"has {column} but no alt_time{mode}", "Add that column, or remove this one.")
    if "mode_constant" in markets:
        is_huge = np.abs(markets.numbers("mode_constant")) > LARGEST
        markets.reject(is_huge, "mode_constant is infinite or too large", "Give the real figure.")
    pair = (origin + 1) * (stations + 1) + destination + 1
    ordered = np.sort(pair)
    if (ordered[1:] == ordered[:-1]).any():
        markets.reject(
            pd.Index(pair).duplicated(keep=False) & (origin >= 0) & (destination >= 0),
            "duplicate market",
            "Keep one row for each origin and destination, with the sum of their demand.",
            markets.quote("origin", "destination"),
        )


def _lines_sheet(tables: Tables, rules: set[str], faults: list[Fault]) -> Sheet | None:
    if tables.lines is None and "new_lines" not in rules:
        return None
    lines = Sheet(
        pd.DataFrame() if tables.lines is None else tables.lines, tables.sources.get("lines", "lines"), faults
    )
    for column in ("id", "stations"):
        _require(lines, column)
    return lines


def _walks(stations: Sheet, links: Sheet, ends: tuple[Ints, Ints], has_lines: bool) -> Flags:
    """No line calls at a zone, so in a line study its links are walks too."""
    is_walk = links.numbers("is_walk", 0.0) > 0
    is_zone = np.append(stations.numbers("through", 1.0) == 0, False)
    if has_lines:
        return is_walk | is_zone[ends[0]] | is_zone[ends[1]]
    remedy = "Set new_lines or add lines.csv; or give the link an existing_capacity in place of is_walk."
    links.reject(is_walk, "walks are for line studies", remedy)
    return is_walk


def _check_line_study(
    stations: Sheet, links: Sheet, ids: Texts, given: dict[str, Any], lines: Sheet | None
) -> None:
    if lines is None:
        if "fleet" in given or given.get("objective") == "travel_time":
            problem = f"{'fleet' if 'fleet' in given else 'travel_time'} is for line studies"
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


def _optional(given: dict[str, Any], rules: set[str], has_lines: bool) -> set[str]:
    """The required columns that this study can do without."""
    if given.get("objective") == "travel_time":
        return {"capacity_cost", "fare", "alt_time"}
    return {"capacity_cost"} if has_lines and rules.intersection(VEHICLE_COSTS) else set()


def _check_filled(links: Sheet, markets: Sheet, rules: set[str], optional: set[str], is_walk: Flags) -> None:
    """Each required number has a cell or a rule."""
    if rules.intersection(RULES["time"]):
        links.reject(is_walk & _is_empty(links, "time"), "a walk has no time", "Give its minutes.")
    needed = [(links, "time"), (links, "capacity_cost"), (markets, "demand"), (markets, "fare")]
    for sheet, column in [*needed, (markets, "alt_time")]:
        ways = RULES.get(column, ())
        if rules.intersection(ways) or column in optional:
            continue
        columns = [column + mode for mode in ["", *(named_modes(sheet) if column == "alt_time" else [])]]
        if len(columns) > 1 or _require(sheet, column, ways):
            is_empty = np.logical_and.reduce([_is_empty(sheet, each) for each in columns])
            is_empty &= ~is_walk if column == "capacity_cost" else True
            sheet.reject(
                is_empty & ~sheet.unread(*columns), f"{column} is empty", f"Give a number{_or_rule(ways)}."
            )


def _check_alt_cost(markets: Sheet, rules: set[str]) -> None:
    has_time = markets.has_values("alt_time") or rules.intersection(RULES["alt_time"])
    if (modes := named_modes(markets)) and not has_time and markets.numbers("alt_cost", 0.0).any():
        markets.reject_file("has alt_cost but no alt_time", f"Name its mode, as in alt_cost{modes[0]}.")


def _is_empty(sheet: Sheet, column: str) -> Flags:
    return sheet.frame[column].isna().to_numpy() if column in sheet else np.ones(len(sheet), dtype=bool)


def _check_lengths(links: Sheet, markets: Sheet, shape_km: Floats, rules: set[str], has_places: bool) -> None:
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
