"""A page of a study's table as a planner reads it: names, few digits, and what is derived or assumed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from netdesign.api.network import Network
from netdesign.web.editing.cells import ENDS, frame_of, station_labels
from netdesign.web.editing.typed import shown_number
from netdesign.web.kept.versions import Version, cell_faults
from networks.notes import Note, Rank
from networks.tables import Tables
from networks.tidy.calls import JOIN, split_calls
from networks.tidy.columns import SCHEMAS, units_of

PAGE_ROWS = 50
# Shown even where the table lacks them.
_USUAL = {
    "stations": ("id", "name"),
    "links": (
        "from",
        "to",
        "time",
        "length",
        "capacity_cost",
        "existing_capacity",
        "min_capacity",
        "max_capacity",
        "capital_cost",
        "project",
    ),
    "markets": ("origin", "destination", "demand", "fare", "alt_time"),
    "lines": ("id", "name", "stations", "headway", "departures", "vehicle_capacity", "may_change", "colour"),
    "projects": ("id", "name", "requires", "excludes"),
}


class Cell(NamedTuple):
    text: str
    derived: str  # what holds while it is empty
    state: str  # wrong, assumed or nothing


class Column(NamedTuple):
    name: str
    unit: str
    sort: str  # number, station, calls or text


class View(NamedTuple):
    """What is asked for. Rows and columns that are named overrule the rest."""

    page: int
    search: str
    only_wrong: bool
    all_columns: bool
    rows: Sequence[int] = ()
    columns: Sequence[str] = ()


@dataclass(frozen=True)
class SheetPage:
    columns: list[Column]
    rows: dict[int, list[Cell]]
    wrong: set[int]
    found: int  # rows, on all pages
    page: int
    assumptions: list[Note]
    labels: list[str]  # of the stations

    @property
    def pages(self) -> int:
        return max(-(-self.found // PAGE_ROWS), 1)


def sheet_page(version: Version, kind: str, view: View) -> SheetPage:
    """A page past the last is the last."""
    tables = version.tables
    frame, labels = frame_of(tables, kind), station_labels(tables)
    wrong = {row for fault in version.faults if fault.file == f"{kind}.csv" for row in fault.rows}
    is_found = _matches(frame, kind, labels, view.search)
    if view.only_wrong and wrong:
        is_found &= frame.index.isin(wrong)
    page = int(np.clip(view.page, 1, max(-(-is_found.sum() // PAGE_ROWS), 1)))
    places = np.flatnonzero(is_found)[(page - 1) * PAGE_ROWS :][:PAGE_ROWS]
    if view.rows:
        places = np.flatnonzero(frame.index.isin(view.rows))
    columns = [
        _column(kind, name) for name in view.columns or _shown_columns(version, kind, view.all_columns)
    ]
    assumed = [note for note in tables.notes if note.rank == Rank.ASSUMPTION]
    assumed = [note for note in assumed if note.about.startswith(f"{kind}.")]
    cells = zip(*(_cells(version, kind, column, places, labels, assumed) for column in columns), strict=True)
    rows = dict(zip(frame.index[places].tolist(), map(list, cells), strict=True))
    return SheetPage(columns, rows, wrong, int(is_found.sum()), page, assumed, list(labels.values()))


def _shown_columns(version: Version, kind: str, all_columns: bool) -> list[str]:
    """The usual ones, the table's own, and any that a fault speaks of."""
    schema, own = SCHEMAS[kind], frame_of(version.tables, kind).columns
    faults = " ".join(str(fault) for fault in version.faults if fault.file == f"{kind}.csv")
    asked = [
        name for name in (*schema.texts, *schema.numbers) if all_columns or re.search(rf"\b{name}\b", faults)
    ]
    is_per_period = "fixed_cost" in own and "capital_cost" not in own
    hidden = {"geometry", *["capital_cost"] * is_per_period} - {*asked}
    return [name for name in dict.fromkeys([*_USUAL[kind], *own, *asked]) if name not in hidden]


def _matches(frame: pd.DataFrame, kind: str, labels: dict[str, str], search: str) -> np.ndarray:
    """Rows in which each word is part of some text, or of a station's name."""
    is_found, texts = (
        np.ones(len(frame), bool),
        frame.select_dtypes("str").drop(columns="geometry", errors="ignore"),
    )
    for word in search.casefold().split():
        named = [id_ for id_, label in labels.items() if word in label.casefold()]
        has_word = texts.filter(ENDS.get(kind, ())).isin(named).any(axis=1)
        for _, column in texts.items():
            has_word |= column.str.contains(word, case=False, regex=False)
        is_found &= has_word.to_numpy()
    return is_found


def _column(kind: str, name: str) -> Column:
    if SCHEMAS[kind].is_number(name):
        return Column(name, next(iter(units_of(name)), ""), "number")
    is_calls = (kind, name) == ("lines", "stations")
    return Column(name, "", "calls" if is_calls else "station" if name in ENDS.get(kind, ()) else "text")


def _cells(
    version: Version,
    kind: str,
    column: Column,
    places: np.ndarray,
    labels: dict[str, str],
    assumptions: list[Note],
) -> list[Cell]:
    tables, name = version.tables, column.name
    frame = frame_of(tables, kind).iloc[places]
    unread = _unread(tables, kind, name)
    derived = _derived(version.network, kind, name)
    assumed = {note.value for note in assumptions if note.about == f"{kind}.{name}"}
    cells = []
    for place, (row, value) in zip(places, frame.reindex(columns=[name])[name].items(), strict=True):
        by_rule = (
            ""
            if derived is None or not 0 < derived[place] < np.inf
            else shown_number(float(f"{derived[place]:.3g}"))
        )
        # One value stands in for those that were not given. Made-up demand marks its column instead.
        is_assumed = kind != "markets" and str(value) in assumed
        state = "wrong" if row in unread else "assumed" if is_assumed else ""
        cells.append(Cell(unread.get(row) or _text(value, column, labels), by_rule, state))
    return cells


def _unread(tables: Tables, kind: str, name: str) -> dict[int, str]:
    faults = cell_faults(tables, kind) if kind in tables.frames else ()
    return {
        row: cell
        for fault in faults
        if fault.column == name
        for row, cell in zip(fault.rows, fault.cells, strict=True)
    }


def _derived(network: Network | None, kind: str, name: str) -> np.ndarray | None:
    """The figure that the study works with, for each row."""
    if (
        network is None
        or name not in SCHEMAS[kind].numbers
        or name in ("lat", "lon", "x", "y", "through", "may_end")
    ):
        return None
    links, own = network.links, getattr(network, kind)
    if own is None:
        return None
    if name == "headway":
        return network.settings.period_minutes / own.departures
    if (values := getattr(own, name, None)) is None or values.dtype == bool:
        return None
    if name == "capital_cost":  # nothing that exists is paid for
        exists = links.existing_capacity > 0
        if kind == "stations":
            return np.where(links.reach(exists), np.nan, values)
        return np.where(exists, np.nan, values * np.where(links.twin == np.arange(len(links)), 1, 2))
    return None if name == "fixed_cost" else values


def _text(value: object, column: Column, labels: dict[str, str]) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return shown_number(value, column.name)
    if column.sort == "calls":
        return f" {JOIN} ".join(labels.get(call, call) for call in split_calls(str(value)))
    return labels.get(str(value), str(value)) if column.sort == "station" else str(value)
