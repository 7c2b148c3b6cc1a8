"""A first look at a table, before it is known what it holds."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from networks.formats.delimited import read_grid
from networks.formats.sources import GIS, WORKBOOK, file_and_part
from networks.log import Log
from networks.tidy.cells import as_text
from networks.tidy.columns import SCHEMAS, Schema
from networks.tidy.grid import Grid, known_columns
from networks.tidy.matrix import matrix_corner

_SAMPLE_ROWS = 20
_ANY = Schema(
    {
        f"{kind} {name}": f"{name} {others}"
        for kind, own in SCHEMAS.items()
        for name, others in own.texts.items()
    },
    {name: others for own in SCHEMAS.values() for name, others in own.numbers.items()},
    keys=("id",),
)


@dataclass(frozen=True)
class Outline:
    columns: dict[str, list[str]]  # the first cells under each header
    shape: str = "table"  # or matrix, points or lines


def outline(path: Path, encoding: str | None = None) -> Outline:
    """`path` names the sheet or layer too, if the file can hold several."""
    file, part = file_and_part(path)
    suffix, log = file.suffix.lower(), Log(path.name, encoding=encoding)
    if suffix == ".omx":
        return Outline({}, "matrix")
    if suffix in GIS:
        from networks.formats.gis import read_layer

        return _of_layer(read_layer(file, part, encoding)[:_SAMPLE_ROWS])
    if suffix in WORKBOOK:
        from networks.formats.workbook import read_sheet

        return _of_grid(read_sheet(file, part or "", log))
    return _of_grid(read_grid(file, _ANY, log))


def _of_layer(layer: pd.DataFrame) -> Outline:
    shapes = layer.select_dtypes("geometry")
    cells = {
        str(name): as_text(column).fillna("").tolist()
        for name, column in layer.drop(columns=shapes.columns).items()
    }
    if shapes.empty:
        return Outline(cells)
    return Outline(cells, "lines" if layer.geom_type.str.contains("Line").any() else "points")


def _has_ids_across(head: list[list[str]], top: int, left: int) -> bool:
    """A table of id, lat and lon is laid out like a matrix too, but has words over its figures."""
    down = {row[left] for row in head[top + 1 :]}
    return (
        all(label in down or any(map(str.isdigit, label)) for label in head[top][left + 1 : left + 3])
        or not head[top][left]
    )


def _of_grid(grid: Grid) -> Outline:
    if grid.cells.empty:
        return Outline({})
    head = grid.head()
    if (corner := matrix_corner(grid)) and _has_ids_across(head, *corner):
        return Outline({}, "matrix")
    known = [len(known_columns(row, _ANY)) for row in head]
    # One known word may be chance. Otherwise the header is the first row that is as full as any.
    counts = known if max(known) > 1 else [sum(map(bool, row)) for row in head]
    header, *below = head[counts.index(max(counts)) :][: _SAMPLE_ROWS + 1]
    return Outline({name: [row[at] for row in below] for at, name in enumerate(header) if name})
