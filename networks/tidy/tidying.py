"""Cells under headers to a tidy table: our column names, ids as text, numbers as floats."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from networks.errors import listed, refusal
from networks.limits import check_limit
from networks.log import Log
from networks.notes import Rank
from networks.tidy.cells import as_text
from networks.tidy.columns import MINUTES_IN, SCHEMAS, Schema, known_name, name_columns, units_of
from networks.tidy.durations import without_durations
from networks.tidy.grid import Grid, find_header
from networks.tidy.numbers import parse_numbers
from networks.tidy.unused import report_unused_columns

TOTAL = re.compile(r"(grand |overall |row |column )?(totals?|sum|summe|gesamt|totale|totaal|suma)\W?", re.I)
_NO_PATH_MARKS = [10.0**digits - 1 for digits in range(4, 11)]


def tidy_grid(grid: Grid, schema: Schema, log: Log) -> pd.DataFrame:
    head = grid.head()
    position = find_header(head, schema)
    if position is None:
        first = next((row for row in head if any(row)), [])
        needed = [*schema.keys, *schema.texts.keys() & {"stations"}, *schema.numbers]
        remedy = f"Name the columns in the first row: {', '.join(needed[:5])}, ..."
        raise refusal(log.file, f"has no header that is known (it begins {listed(first, 5)})", remedy)
    if titles := [grid.cells.index[above] for above in range(position) if any(head[above])]:
        log.note("set aside as a title above the header.", titles)
    header, *below = head[position : position + 2]
    body = _data_rows(grid.cells.iloc[position + 1 :], header, log)
    if below and _are_units(below[0], header, schema):
        log.note("read as the units of the header.", body.index[:1])
        units = (unit.strip("()[]") for unit in below[0])
        pairs = zip(header, units, strict=True)
        header, body = [f"{name} ({unit})" if name and unit else name for name, unit in pairs], body[1:]
    body = _under_headers(body, header, log)
    return _without_foot(
        tidy_frame(_without_remarks(body, log), schema, log, grid.point_is_usual), schema, log
    )


def _are_units(row: list[str], header: list[str], schema: Schema) -> bool:
    """A second line of the header: words under the number columns, and no id."""
    under = {known_name(name, schema) or "": cell for name, cell in zip(header, row, strict=True)}
    figures = [cell for column, cell in under.items() if schema.is_number(column) and cell]
    has_id = any(under.get(key, "").strip("-")[:1] not in ("", "(", "[") for key in (*schema.keys, "name"))
    return bool(figures) and not has_id and not any(re.search(r"\d", cell) for cell in figures)


def _filled_cells(body: pd.DataFrame) -> np.ndarray:
    """How many each row has."""
    return np.add.reduce([column.notna().to_numpy() for _, column in body.items()], dtype=np.int16)


def _data_rows(body: pd.DataFrame, header: list[str], log: Log) -> pd.DataFrame:
    """Without empty rows, and without the header again, as in files that were joined."""
    is_filled = _filled_cells(body) > 0
    named = [position for position, name in enumerate(header) if name]
    repeats = body[(body.iloc[:, named[0]] == header[named[0]]).to_numpy()]
    if len(repeats):
        cells, names = repeats.to_numpy(dtype=object), np.array(header, dtype=object)
        repeats = repeats[(cells == names)[:, named].all(axis=1)]
    if len(repeats) and len(named) > 1:
        log.note("set aside as a repeat of the header.", repeats.index)
        is_filled = is_filled & ~body.index.isin(repeats.index)
    return body if is_filled.all() else body[is_filled]


def _without_remarks(body: pd.DataFrame, log: Log) -> pd.DataFrame:
    """A sentence alone on its row: a `# comment` or code fence anywhere, or a footnote at the end."""
    counts = _filled_cells(body)
    if not ((counts == 1).any() and (counts > 1).any()):
        return body
    lone = as_text(body.iloc[counts == 1, 0]).dropna()
    last = body.index[counts > 1][-1]
    is_apart = last + 1 not in body.index  # an empty row stands between
    is_foot = (lone.index > last) & (lone.str.contains(": ") | (is_apart & lone.str.contains(" ")))
    if len(remarks := lone[is_foot | lone.str.startswith(("#", "```"))]):
        log.note(f"set aside as a remark ({listed(remarks, 2)}).", remarks.index)
    return body.drop(index=remarks.index)


def _under_headers(body: pd.DataFrame, header: list[str], log: Log) -> pd.DataFrame:
    named = [position for position, name in enumerate(header) if name]
    strays = _filled_cells(body.iloc[:, named[-1] + 1 :]) > 0
    if strays.any():
        remedy = "Name the column, or put quotes round a cell that holds a comma."
        log.fault("has more cells than the header has names", remedy, body.index[strays])
    for position in range(named[-1]):
        if not header[position] and body.iloc[:, position].notna().any():
            rank = Rank.DOUBT if position else Rank.NOTE  # the first is mostly a count of rows
            log.note(f"column {position + 1} has no name and is set aside.", rank=rank)
    return body.iloc[:, named].set_axis([header[position] for position in named], axis=1)


def _without_foot(table: pd.DataFrame, schema: Schema, log: Log) -> pd.DataFrame:
    """Without a last row of totals. A station or a pair that is really called Total stays."""
    keys = [key for key in schema.keys if key in table]
    if not keys or len(table) < 2:
        return table
    last = table.iloc[-1]
    labels = last[keys].dropna().tolist()
    if not (labels and all(TOTAL.fullmatch(label) for label in labels)):
        return table
    figures = [column for column in table if schema.is_number(column) and pd.notna(last[column])]
    if len(keys) == 1 and not any(np.isclose(table[each].iloc[:-1].sum(), last[each]) for each in figures):
        return table
    if "demand" in figures and not np.isclose(found := table["demand"].iloc[:-1].sum(), last["demand"], 1e-3):
        problem = f"the total of demand is {last['demand']:.10g}, but the rows add up to {found:.10g}"
        log.fault(problem, "Restore the missing rows, or delete the total.", table.index[-1:])
    log.note("set aside as a total.", table.index[-1:])
    return table.iloc[:-1]


def tidy_frame(frame: pd.DataFrame, schema: Schema, log: Log, point_is_usual: bool = True) -> pd.DataFrame:
    """Unknown columns are carried along as text. The index is kept."""
    check_limit(log.file, len(frame), schema.limit)
    named = name_columns((str(header).strip() for header in frame.columns), schema, log)
    seen: Counter[str] = Counter()
    columns, factors = {}, {}
    for position, (name, factor) in enumerate(named):
        seen[name] += 1
        unique = name if seen[name] == 1 else f"{name} {seen[name]}"
        columns[unique], factors[unique] = frame.iloc[:, position], factor
        if schema.is_number(unique) and units_of(unique) is MINUTES_IN:
            columns[unique] = without_durations(columns[unique], unique, log, factor)
    numbers = parse_numbers(
        {name: column for name, column in columns.items() if schema.is_number(name)}, log, point_is_usual
    )
    tidied = {
        name: numbers[name] * factors[name] if name in numbers else as_text(column).array
        for name, column in columns.items()
    }
    if schema.keys == ("id",) and "id" not in tidied and "name" in tidied:
        log.note("has no id column, so the names serve as ids.")
        tidied = {"id": tidied["name"], **tidied}
    table = pd.DataFrame(tidied, index=frame.index, copy=False)
    kind = next((kind for kind, own in SCHEMAS.items() if own is schema), "")
    if kind in ("stations", "links", "markets"):
        _check_times(table, log)
    is_result = kind == "lines" and "peak_flow" in table  # a result's table has many more columns
    if kind in ("stations", "links", "markets", "lines", "projects") and not is_result:
        unused = [name for name in table if name not in numbers and name not in schema.texts]
        report_unused_columns(unused, schema.numbers, kind, log)
    return table


def _check_times(table: pd.DataFrame, log: Log) -> None:
    for name, minutes in table.filter(regex="^(time$|alt_time)").select_dtypes(float).items():
        if len(marks := minutes[np.isin(minutes, _NO_PATH_MARKS)]):
            problem = f"{name} is {marks.iloc[0]:.0f}, a mark for no path and not a time"
            log.fault(problem, "Give the real time, leave it to a rule, or delete the row.", marks.index)
