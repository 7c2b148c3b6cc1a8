"""One input table as arrays, with a way to say what is wrong in it."""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from netdesign.inputs.records import Texts
from networks.errors import Fault, InputError, refusal
from networks.log import Log
from networks.tables import Source, read_table, tidy
from solvers.arrays import Flags, Floats, Ints

_EXAMPLES = 3  # offending values quoted in a fault


@dataclass(frozen=True)
class Sheet:
    frame: pd.DataFrame
    file: str
    faults: list[Fault] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.frame)

    def __contains__(self, column: str) -> bool:
        return column in self.frame.columns

    def has_values(self, column: str) -> bool:
        return column in self and bool(self.frame[column].notna().any())

    def numbers(self, column: str, empty: float = np.nan) -> Floats:
        """A copy of the column, with `empty` for each empty cell, or throughout if it is absent."""
        if column not in self:
            return np.full(len(self), empty)
        return self.frame[column].to_numpy(dtype=float, na_value=empty, copy=True)

    def texts(self, column: str) -> Texts:
        """A copy of the column, with "" for each empty cell, or throughout if it is absent."""
        if column not in self:
            return np.full(len(self), "", dtype=object)
        return self.frame[column].astype("str").to_numpy(dtype=object, na_value="", copy=True)

    def labels(self, column: str) -> Texts:
        """The same for ids that other files must match, however their accents were typed."""
        return np.array([unicodedata.normalize("NFC", text) for text in self.texts(column)], dtype=object)

    def unread(self, *columns: str) -> Flags:
        """Rows with a cell that could not be read. It is empty in the table, which is no second fault."""
        faults = (fault for fault in self.faults if fault.file == self.file and fault.column in columns)
        return self.frame.index.isin([row for fault in faults for row in fault.rows])

    def positions(self, column: str, ids: Texts) -> Ints:
        """Where in `ids` each cell's station stands; -1 for an unknown station or an empty cell."""
        if column not in self:
            return np.full(len(self), -1)
        cells = pa.array(self.frame[column].astype("str"))
        found = pc.index_in(cells, pa.array(ids, cells.type))
        return np.array(pc.fill_null(found, -1), dtype=np.int64)

    def quote(self, *columns: str) -> Callable[[int], str]:
        """Shows the given cells of a row."""
        return lambda row: ", ".join(_shown(self.frame[column].iloc[row]) for column in columns)

    def reject(
        self, rows: Flags, problem: str, remedy: str, quote: Callable[[int], str] | None = None
    ) -> None:
        """Record one fault for all these rows, if there are any."""
        found = np.flatnonzero(rows)
        if not len(found):
            return
        if quote is not None:
            shown = list(dict.fromkeys(quote(row) for row in found[:50]))
            more = "; ..." if len(shown) > _EXAMPLES or len(found) > 50 else ""
            problem += f" ({'; '.join(shown[:_EXAMPLES])}{more})"
        self.faults.append(Fault(self.file, tuple(self.frame.index[found].tolist()), problem, remedy))

    def require(self, column: str, otherwise: str = "") -> bool:
        """Whether the column is there. A table with no rows may lack it."""
        if column not in self and len(self):
            columns = ", ".join(map(str, self.frame.columns[:12]))
            self.reject_file(f"has no column {column} (its columns: {columns})", f"Add it{otherwise}.")
        return column in self

    def reject_unless_flag(self, column: str, meaning: str) -> None:
        is_flag = np.isin(self.numbers(column, 1.0), (0, 1))
        remedy = f"Give 1 where {meaning}, and 0 elsewhere."
        self.reject(~is_flag, f"{column} is neither 0 nor 1", remedy, self.quote(column))

    def reject_unless_ids(self, if_empty: str, if_repeated: str) -> None:
        """Each row needs an id of its own. The arguments are the remedies."""
        ids = self.texts("id")
        self.reject(ids == "", "id is empty", if_empty)
        repeats = pd.Index(ids).duplicated(keep=False) & (ids != "")
        self.reject(repeats, "duplicate id", if_repeated, self.quote("id"))

    def raise_faults(self) -> None:
        if self.faults:
            raise InputError(self.faults)

    def reject_file(self, problem: str, remedy: str) -> None:
        self.faults.append(Fault(self.file, (), problem, remedy))


def _shown(cell: object) -> str:
    if isinstance(cell, str):
        return repr(cell[:60])
    return "empty" if pd.isna(cell) else f"{cell:.10g}"


def read_sheet(source: Source, kind: str, columns: tuple[str, ...], log: Log) -> Sheet:
    """A table that is no part of a network, and must have these columns."""
    if isinstance(source, pd.DataFrame):
        sheet = Sheet(tidy(source, kind, log), kind)
    else:
        sheet = Sheet(read_table(source, kind, log), Path(source).name)
    log.raise_faults()
    if missing := [column for column in columns if column not in sheet]:
        remedy = f"Give {', '.join(columns[:-1])} and {columns[-1]}."
        raise refusal(sheet.file, f"has no column {', '.join(missing)}", remedy)
    return sheet
