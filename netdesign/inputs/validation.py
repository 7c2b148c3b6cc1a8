"""Find every fault of the input tables at once."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from netdesign.inputs import needs, row_checks
from netdesign.inputs.pairing import opposite_rows
from netdesign.inputs.places import coordinate_columns, locate, shape_lengths
from netdesign.inputs.records import Texts
from netdesign.inputs.settings import (
    is_unset,
    parse_settings,
)
from netdesign.inputs.sheet import Sheet
from networks.errors import Fault, InputError
from networks.tables import Tables
from solvers.arrays import Flags, Floats, Ints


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
    ids = row_checks.check_stations(stations)
    degrees = locate(stations, given.get("crs"))
    link_ends = row_checks.check_ends(links, ("from", "to"), ids, stations)
    row_checks.check_links(links, *link_ends)
    shape_km = shape_lengths(links)
    opposite = opposite_rows(*link_ends, links.texts("id")) if given.get("two_way") else None
    row_checks.check_limits(links, opposite)
    market_ends = row_checks.check_ends(markets, ("origin", "destination"), ids, stations)
    row_checks.check_markets(markets, *market_ends, len(ids))
    rules = {key for key, value in tables.settings.items() if not is_unset(value)}
    lines = _lines_sheet(tables, rules, faults)
    is_walk = _walks(stations, links, link_ends, lines is not None)
    needs.check_filled(
        links, markets, rules, needs.optional_columns(given, rules, lines is not None), is_walk
    )
    needs.check_line_study(stations, links, ids, given, lines)
    needs.check_alt_cost(markets, rules)
    needs.check_capital(stations, links, rules)
    if degrees is None:
        needs.check_lengths(links, markets, shape_km, rules, coordinate_columns(stations) is not None)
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


def _lines_sheet(tables: Tables, rules: set[str], faults: list[Fault]) -> Sheet | None:
    if tables.lines is None and "new_lines" not in rules:
        return None
    lines = Sheet(
        pd.DataFrame() if tables.lines is None else tables.lines, tables.sources.get("lines", "lines"), faults
    )
    for column in ("id", "stations"):
        lines.require(column)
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
