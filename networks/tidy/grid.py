"""A sheet of cells before anything is known of its header."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import pandas as pd

from networks.tidy.cells import as_text
from networks.tidy.columns import Schema, match

HEAD_ROWS = 50  # a header is looked for this far down


@dataclass(frozen=True)
class Grid:
    cells: pd.DataFrame  # indexed by row number in the file; an empty cell is missing
    point_is_usual: bool = True

    def head(self) -> list[list[str]]:
        """The first rows as text."""
        top = self.cells.iloc[:HEAD_ROWS].to_numpy(dtype=object)
        texts = as_text(pd.Series(top.ravel(), dtype=object)).to_numpy(dtype=object, na_value="")
        return texts.reshape(top.shape).tolist()

    def renamed(self, headers: Mapping[str, str]) -> "Grid":
        """With other words in the first row that has all of these headers."""
        for position, row in enumerate(self.head() if headers else ()):
            if headers.keys() <= set(row):
                cells = self.cells.copy()
                for column, header in enumerate(row):
                    if header in headers:
                        cells.iloc[position, column] = headers[header]
                return replace(self, cells=cells)
        return self


def known_columns(row: list[str], schema: Schema) -> set[str]:
    """The columns that this row would name if it were the header."""
    words = (cell for cell in row if cell[:1] and not cell[0].isdigit() and len(cell) < 100)
    return {found.column for cell in words if (found := match(cell, schema))}


def find_header(head: list[list[str]], schema: Schema) -> int | None:
    """The position of the first row that names the most columns."""
    counts = [len(known_columns(row, schema)) for row in head]
    return counts.index(max(counts)) if any(counts) else None
