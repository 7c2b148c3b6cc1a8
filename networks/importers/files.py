"""Finding and reading the files of a source."""

from pathlib import Path

import pandas as pd

from networks.errors import refusal
from networks.formats.archive import find_file, visible
from networks.formats.sources import read_source
from networks.importers.account import require
from networks.log import Log
from networks.tidy.columns import Schema


def needed_file(folder: Path, *patterns: str) -> Path:
    found = find_file(folder, *patterns)
    if found is None:
        raise refusal("The source", f"has no file {patterns[0]}", "Give the folder or zip that holds it.")
    return found


def read_columns(path: Path, log: Log, keys: str, texts: str = "", numbers: str = "") -> pd.DataFrame:
    """A table of a published format. The `keys` must be there; the other columns are empty where absent."""
    required, optional = keys.split(), texts.split()
    schema = Schema(
        dict.fromkeys(required + optional, ""), dict.fromkeys(numbers.split(), ""), tuple(required)
    )
    table = require(read_source(path, "stations", log.about(path.name), schema=schema), path.name, *required)
    absent = dict.fromkeys(optional, "str") | dict.fromkeys(schema.numbers, "float")
    return table.assign(**{name: pd.Series(dtype=kind) for name, kind in absent.items() if name not in table})


def optional_columns(
    folder: Path, name: str, log: Log, keys: str, texts: str = "", numbers: str = ""
) -> pd.DataFrame:
    """The same, with no rows where the file is absent or empty."""
    file = find_file(folder, name)
    if file and file.stat().st_size:
        return read_columns(file, log, keys, texts, numbers)
    kinds = dict.fromkeys(f"{keys} {texts}".split(), "str") | dict.fromkeys(numbers.split(), "float")
    return pd.DataFrame({column: pd.Series(dtype=kind) for column, kind in kinds.items()})


def present(folder: Path, *patterns: str) -> list[str]:
    """The names of the files that fit any of these."""
    return [file.name for file in visible(folder) if any(map(Path(file.name.lower()).match, patterns))]


def whole_ids(table: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """Programs write 7 as 7.0 in a column with gaps, and GMNS lets them write a gap as NaN."""
    ids = {name: table[name].str.replace(r"^(-?\d+)\.0+$", r"\1", regex=True) for name in columns}
    return table.assign(**{name: each.mask(each.str.lower() == "nan") for name, each in ids.items()})
