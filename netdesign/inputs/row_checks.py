"""The faults that stations, links and markets have whatever the study asks of them."""

from collections.abc import Callable
from difflib import get_close_matches

import numpy as np
import pandas as pd

from netdesign.inputs.records import Texts
from netdesign.inputs.settings import (
    LARGEST,
)
from netdesign.inputs.sheet import Sheet
from solvers.arrays import Ints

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


def named_modes(markets: Sheet) -> list[str]:
    """The endings of the alt_time_<mode> columns, such as "_bus"."""
    names = map(str, markets.frame.columns)
    return [name.removeprefix("alt_time") for name in names if name.startswith("alt_time_")]


def _check_amounts(sheet: Sheet, columns: tuple[str, ...]) -> None:
    for column in filter(sheet.__contains__, columns):
        values = sheet.frame[column].to_numpy(dtype=float)
        quote = sheet.quote(column)
        sheet.reject(values < 0, f"{column} is negative", "Give 0 or more.", quote)
        if column != "max_capacity":
            sheet.reject(
                values > LARGEST, f"{column} is infinite or too large", "Give the real figure.", quote
            )


def check_stations(stations: Sheet) -> Texts:
    ids = stations.texts("id")
    if not len(stations):
        stations.reject_file("has no stations", "Add a row for each station.")
    if stations.require("id"):
        stations.reject_unless_ids("Give each station an id.", "Give each station its own id.")
    _check_amounts(stations, ("fixed_cost", "capital_cost", "access_time", "population", "jobs"))
    stations.reject_unless_flag("through", "routes may pass through the station")
    stations.reject_unless_flag("may_end", "a line may end")
    return ids


def check_ends(sheet: Sheet, columns: tuple[str, str], ids: Texts, stations: Sheet) -> tuple[Ints, Ints]:
    start, end = (sheet.positions(column, ids) for column in columns)
    for column, positions in zip(columns, (start, end), strict=True):
        if sheet.require(column) and (ids != "").any() and (positions < 0).any():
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


def check_links(links: Sheet, tail: Ints, head: Ints) -> None:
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


def check_limits(links: Sheet, opposite: Ints | None) -> None:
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


def check_markets(markets: Sheet, origin: Ints, destination: Ints, stations: int) -> None:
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
