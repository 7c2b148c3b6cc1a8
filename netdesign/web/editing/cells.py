"""Changes to the cells and rows of a study's tables. A row goes by its number in the stored file."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from netdesign.inputs.sheet import Sheet
from netdesign.web.editing.typed import typed_number
from netdesign.web.kept.versions import cell_faults
from networks.errors import InputError
from networks.notes import Rank
from networks.tables import Tables
from networks.tidy.calls import JOIN, folded, split_calls
from networks.tidy.columns import SCHEMAS

# The columns that hold a station's id.
ENDS = {"links": ("from", "to"), "markets": ("origin", "destination"), "stations": ("similar_to",)}
ENDS["capacities"] = ENDS["links"]


def frame_of(tables: Tables, kind: str) -> pd.DataFrame:
    return tables.frames.get(kind, pd.DataFrame(columns=list(SCHEMAS[kind].keys), dtype="str"))


def station_labels(tables: Tables) -> dict[str, str]:
    """By id: the name, with the id where the name alone would not tell which station it is."""
    stations = Sheet(tables.stations, "")
    ids, names = stations.texts("id"), stations.texts("name")
    is_clear = ~pd.Index([folded(name) for name in names]).duplicated(keep=False) & ~pd.Index(names).isin(ids)
    return {
        id_: id_ if name in ("", id_) or split_calls(name) != [name] else name if clear else f"{name} ({id_})"
        for id_, name, clear in zip(ids, names, is_clear, strict=True)
    }


def with_cell(tables: Tables, kind: str, row: int, column: str, text: str) -> Tables:
    frame = frame_of(tables, kind)
    value, was = _understood(tables, kind, column, text), frame.get(column, {}).get(row)
    changes = {column: value}
    if kind == "links" and column in ENDS[kind] and value != was and "geometry" in frame:
        changes["geometry"] = np.nan  # the shape of the way to the old station
    if kind == "lines" and column in ("departures", "headway") and pd.notna(value):  # either says it all
        changes = {each: np.nan for each in ("departures", "headway") if each in frame} | changes
    if kind == "stations" and column in ("id", "name") and tables.lines is not None:  # which may call by name
        tables = replace(tables, lines=_with_calls(tables.lines, _station_finder(tables, is_strict=False)))
    if (kind, column) == ("stations", "id") and (frame.get("id") == was).sum() == 1:
        if pd.isna(value) or (value != was and value in set(frame["id"])):
            raise InputError("Each station needs an id of its own.")
        tables = _renamed(tables, was, value)
    return with_values(tables, kind, [row], changes)


def with_values(tables: Tables, kind: str, rows: Collection[int], values: Mapping[str, Any]) -> Tables:
    frame = frame_of(tables, kind)
    is_chosen, schema = frame.index.isin(rows), SCHEMAS[kind]
    for column, value in values.items():
        old = frame.get(column, pd.Series(np.nan, frame.index)).astype(
            float if schema.is_number(column) else "str"
        )
        if column in frame or pd.notna(value):
            frame = frame.assign(**{column: old.mask(is_chosen, value)})
    return _replaced(tables, kind, frame, rows, values)


def with_typed_row(tables: Tables, kind: str, texts: Mapping[str, str]) -> Tables:
    row = {column: _understood(tables, kind, column, text) for column, text in texts.items() if text.strip()}
    if lacking := [key for key in SCHEMAS[kind].keys if key not in row]:
        raise InputError(f"A new row needs its {' and '.join(lacking)}.")
    return with_rows(tables, kind, [row])


def with_rows(tables: Tables, kind: str, rows: list[dict[str, Any]]) -> Tables:
    frame = frame_of(tables, kind)
    first = max(frame.index, default=1) + 1
    added = pd.DataFrame(rows, range(first, first + len(rows)))
    return _replaced(tables, kind, pd.concat([frame, added]), (), ())


def without_row(tables: Tables, kind: str, row: int) -> Tables:
    """A station takes its links and its trips along."""
    frame = frame_of(tables, kind)
    if kind == "stations" and "id" in frame and (frame["id"] == (id_ := frame["id"].get(row))).sum() == 1:
        for other in ("links", "markets"):
            own = frame_of(tables, other)
            tables = without_rows(tables, other, own.index[own.filter(ENDS[other]).eq(id_).any(axis=1)])
        return without_idle_estimate(without_rows(tables, kind, [row]))
    return without_rows(tables, kind, [row])


def without_idle_estimate(tables: Tables) -> Tables:
    """Demand that was estimated only for stations drawn on the map is so no longer once they are gone."""
    is_ours = any(note.about == "estimate_demand" and note.rank == Rank.ASSUMPTION for note in tables.notes)
    if not is_ours or Sheet(tables.stations, "").has_values("similar_to"):
        return tables
    return replace(
        tables, settings={key: own for key, own in tables.settings.items() if key != "estimate_demand"}
    )


def without_rows(tables: Tables, kind: str, rows: Collection[int]) -> Tables:
    frame = frame_of(tables, kind)
    return _replaced(tables, kind, frame.drop(index=rows, errors="ignore"), rows, frame.columns)


def _replaced(
    tables: Tables, kind: str, frame: pd.DataFrame, rows: Collection[int], columns: Collection[str]
) -> Tables:
    """Cells that could not be read stay at fault, but for these."""
    faults, mended = list(tables.faults), set(rows)
    for fault in cell_faults(tables, kind) if kind in tables.frames else ():
        if fault.column in columns:
            faults.remove(fault)
            if left := {
                row: cell for row, cell in zip(fault.rows, fault.cells, strict=True) if row not in mended
            }:
                faults.append(replace(fault, rows=tuple(left), cells=tuple(left.values())))
    table: dict[str, Any] = {kind: None if frame.empty and kind in ("lines", "projects") else frame}
    return replace(tables, faults=tuple(faults), **table)


def _understood(tables: Tables, kind: str, column: str, text: str) -> Any:
    if SCHEMAS[kind].is_number(column):
        return typed_number(text, column)
    if not (text := text.strip()):
        return np.nan
    if column in ENDS.get(kind, ()):
        return _station_finder(tables)(text)
    if (kind, column) == ("lines", "stations"):
        return JOIN.join(map(_station_finder(tables), split_calls(text)))
    return text


def _station_finder(tables: Tables, is_strict: bool = True) -> Callable[[str], str]:
    """From an id or a label, to the id."""
    labels = station_labels(tables)
    by_label = {folded(label): id_ for id_, label in labels.items()}

    def find(text: str) -> str:
        found = text if text in labels else by_label.get(folded(text))
        if found is None and is_strict:
            raise InputError(f"There is no station {text[:60]!r}. Pick one from the list, or add it first.")
        return found or text

    return find


def _with_calls(lines: pd.DataFrame, change: Callable[[str], str]) -> pd.DataFrame:
    if "stations" not in lines:
        return lines
    calls = lines["stations"].map(lambda cell: JOIN.join(map(change, split_calls(cell))), na_action="ignore")
    return lines.assign(stations=calls)


def with_station_id(frame: pd.DataFrame, kind: str, old: str, new: str) -> pd.DataFrame:
    """Wherever a table of this kind refers to the station."""
    if kind == "lines":
        return _with_calls(frame, lambda call: new if call == old else call)
    return frame.replace({end: {old: new} for end in ENDS.get(kind, ())})


def _renamed(tables: Tables, old: str, new: str) -> Tables:
    return replace(
        tables, **{kind: with_station_id(own, kind, old, new) for kind, own in tables.frames.items()}
    )
