"""An exported result holds its network under input_. Edits to its other tables must not pass unnoticed."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from networks.errors import InputError
from networks.formats.sources import read_source
from networks.log import Log
from networks.tables import KINDS, Tables
from networks.tidy.columns import SCHEMAS

TOTALS = "totals"  # the sheet or layer; format 1 has none
OWN_PARTS = ("lines", "segments", "projects", "stages", "stage_service", "summary", "units", TOTALS)
# A result's columns that stand beside the demand in a GMNS or OMX export, with their names there.
MARKET_FIGURES = {"riders": "riders", "share": "share", "time": "ride_time"}
_SAME = 1e-9  # relative: a spreadsheet keeps 15 digits


def is_export(parts: Mapping[str, Path]) -> bool:
    try:
        return "units" in parts and list(read_source(parts["units"], "units", Log())) == ["columns", "unit"]
    except InputError:  # somebody's own sheet of that name
        return False


def totals_table(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The sum of each column that could be taken for input, and the number of rows."""
    totals = {
        f"{kind}.{name}": total
        for kind, table in tables.items()
        for name, total in _totals(table, kind).items()
    }
    return pd.DataFrame(
        {"setting": pd.Series(list(totals), dtype="str"), "value": list(map(repr, totals.values()))}
    )


def _totals(table: pd.DataFrame, kind: str) -> dict[str, float]:
    figures = [
        name for name in table if SCHEMAS[kind].is_number(name) and name not in ("lat", "lon", "x", "y")
    ]
    return {"rows": float(len(table))} | {name: float(table[name].sum()) for name in figures}


def check_result_tables(
    parts: Mapping[str, Path], totals: Mapping[str, str] | None, tables: Tables, log: Log
) -> None:
    for kind in (kind for kind in KINDS if kind in parts and f"input_{kind}" in parts):
        table = read_source(parts[kind], kind, Log(), tables.stations)
        if totals is None:
            edited = _unlike_input(table, getattr(tables, kind), kind)
        else:
            found = _totals(table, kind).items()
            edited = [
                name
                for name, total in found
                if not np.isclose(total, float(totals.get(f"{kind}.{name}", 0)), _SAME, 0)
            ]
        if edited:
            log.about(parts[kind].name).fault(
                f"{', '.join(edited)} changed since the export, but only input_{kind} is read as the network",
                f"Make the change in input_{kind}, and undo it in {kind} or delete {kind}.",
            )


def _unlike_input(table: pd.DataFrame, given: pd.DataFrame, kind: str) -> list[str]:
    """Without totals: the columns that differ from the input's own figures, or demand from the riders'."""
    if len(table) < len(given) or (kind != "links" and len(table) > len(given)):
        return ["rows"]
    expected = {name: given[name].to_numpy() for name in given if SCHEMAS[kind].is_number(name)}
    if {"riders", "share"} <= set(table):
        riders, share = (pd.to_numeric(table[name], errors="coerce") for name in ("riders", "share"))
        expected["demand"] = (riders / share).to_numpy()
    if any(name.startswith("alt_time_") for name in expected):
        expected.pop("alt_time", None)  # a result gives the mean of the other modes
    written = {"links": ("time", "length", "existing_capacity"), "markets": ("demand", "alt_time")}.get(
        kind, ()
    )
    added = [name for name in _totals(table, kind) if name not in ("rows", *written)]
    return added + [
        name
        for name in written
        if name in table
        and name in expected
        and (np.abs(table[name].to_numpy()[: len(given)] - expected[name]) > _SAME * expected[name]).any()
    ]
