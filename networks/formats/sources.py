"""One table from one file, by the file's ending. The libraries for a format load only when it is met."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from networks.errors import listed, refusal
from networks.formats.delimited import read_grid
from networks.limits import check_file
from networks.log import Log
from networks.tidy.columns import SCHEMAS, Schema, plain
from networks.tidy.grid import Grid, known_columns
from networks.tidy.matrix import matrix_corner, read_matrix
from networks.tidy.tidying import tidy_grid

TEXT = (".csv", ".tsv", ".txt")
WORKBOOK = (".xlsx", ".xlsm")
GIS = (".gpkg", ".geojson", ".json", ".shp", ".zip")
BOOKS = (*WORKBOOK, ".gpkg")  # files that can hold several tables
UNREAD = (".xls", ".ods", ".numbers", ".xlsb")

# What a file, sheet or layer may be called. An exported result keeps its network under input_.
NAMES = {
    "stations": ("input_stations", "stations", "stops", "nodes"),
    "links": ("input_links", "links", "edges", "lines"),
    "markets": ("input_markets", "markets", "demand", "od"),
    "capacities": ("capacities", "links"),
    "lines": ("lines", "plan"),
    "projects": ("projects",),
    "zones": ("zones",),
    "settings": ("settings",),
    "units": ("units",),
    "doubts": ("doubts",),
    "existing": ("existing", "existing_links"),
}


def read_source(
    path: Path,
    kind: str,
    log: Log,
    stations: pd.DataFrame | None = None,
    *,
    origins: str | None = None,
    schema: Schema | None = None,
) -> pd.DataFrame:
    """`origins` says whether a matrix has them in its "rows" or "columns"."""
    schema, headers = schema or SCHEMAS[kind], log.headers.get(log.file, {})
    path, part = file_and_part(path)
    suffix = path.suffix.lower()
    if suffix in GIS:
        from networks.formats.gis import layer_names, read_layer, tidy_features

        layer = _choose(path, layer_names(path), part, kind)
        features = read_layer(path, layer, log.encoding).rename(columns=headers)
        return tidy_features(features, kind, log, stations)
    if suffix == ".omx":
        from networks.formats.omx import read_omx

        ids = set() if stations is None else set(stations.get("id", ()))
        return read_omx(path, lambda names: _choose(path, names, part, kind), bool(part), origins, ids, log)
    grid = _sheet(path, part, kind, log) if suffix in WORKBOOK else read_grid(path, schema, log)
    if kind == "markets" and (corner := matrix_corner(grid)):
        return read_matrix(grid, corner, origins, log)
    return tidy_grid(grid.renamed(headers), schema, log)


def file_and_part(path: Path) -> tuple[Path, str | None]:
    """A file that may be read, and the sheet, layer or matrix that follows its name after a #."""
    part = None
    if "#" in path.name and not path.exists():
        name, _, part = path.name.rpartition("#")
        path = path.with_name(name or path.name)
    path = path.expanduser()
    check_file(path)
    if (suffix := path.suffix.lower()) in UNREAD:
        raise refusal(path.name, f"{suffix} files are not read", "Save it as .xlsx or CSV.")
    return path, part


def _sheet(path: Path, wanted: str | None, kind: str, log: Log) -> Grid:
    """The sheet that is asked for, or is called after the table, or is the only one that looks like it."""
    from networks.formats.workbook import read_sheet, sheet_names

    names = sheet_names(path)
    if wanted is None and len(names) > 1 and not named(names, NAMES[kind]):
        likely = [name for name in names if _looks_like(read_sheet(path, name, Log()), kind)]
        if len(likely) == 1:
            others = listed(name for name in names if name not in likely)
            log.note(f"of its sheets, only {likely[0]!r} holds {kind}, and not {others}.")
            names = likely
    grid = read_sheet(path, _choose(path, names, wanted, kind), log)
    if grid.cells.empty:
        raise refusal(log.file, "is empty", "Give it a header and rows.")
    return grid


def _looks_like(grid: Grid, kind: str) -> bool:
    has_header = any(len(known_columns(row, SCHEMAS[kind])) > 1 for row in grid.head())
    return has_header or (kind == "markets" and matrix_corner(grid) is not None)


def parts_of(book: Path) -> dict[str, Path]:
    """Each sheet, layer or matrix, as `read_source` takes it."""
    if book.suffix.lower() in GIS:
        from networks.formats.gis import layer_names as part_names
    elif book.suffix.lower() == ".omx":
        from networks.formats.omx import matrix_names as part_names
    else:
        from networks.formats.workbook import sheet_names as part_names

    check_file(book)
    return {name: book.with_name(f"{book.name}#{name}") for name in part_names(book)}


def named(parts: Sequence[str], names: Sequence[str]) -> str | None:
    return next((part for name in names for part in parts if plain(part) == plain(name)), None)


def _choose(path: Path, parts: Sequence[str], wanted: str | None, kind: str) -> str:
    found = wanted if wanted in parts else named(parts, NAMES[kind] if wanted is None else [wanted])
    if found is None and (wanted is not None or len(parts) != 1):
        remedy = f"Say which holds the {kind}, as in '{path.name}#{parts[0] if parts else 'name'}'."
        raise refusal(path.name, f"holds {listed(parts, 20) or 'nothing'}", remedy)
    return found or parts[0]
