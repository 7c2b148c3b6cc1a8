"""Open Matrix files."""

import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import openmatrix
import pandas as pd

from networks.errors import InputError, listed, refusal
from networks.limits import check_limit
from networks.log import Log
from networks.tidy.columns import SCHEMAS, known_name
from networks.tidy.matrix import long_table, without_no_path


def read_omx(
    path: Path,
    choose: Callable[[list[str]], str],
    is_chosen: bool,
    origins: str | None,
    expected: set[str],
    log: Log,
) -> pd.DataFrame:
    """One matrix as demand; or, if one is called demand, all that are called like a column of the markets.

    Of several lookups, the one with most of the `expected` ids is read.
    """
    with _opened(path) as file:
        names = file.list_matrices()
        columns = {name: name for name in names if known_name(name, SCHEMAS["markets"]) == name}
        if is_chosen or "demand" not in columns:
            columns = {"demand": choose(names)}
        values = {column: _matrix(_own(file, file[name], log), log) for column, name in columns.items()}
        if len({each.shape for each in values.values()}) > 1:
            raise refusal(log.file, "holds matrices of different shapes", "Save each in a file of its own.")
        down, across = (_ids(file, values["demand"].shape, axis, expected, log) for axis in (0, 1))
    log.note(f"read {listed(columns.values())}, with the {origins or 'rows'} as origins.")
    if others := [name for name in names if name not in columns.values()]:
        log.note(f"its other matrices are set aside: {listed(others)}.")
    table = long_table(down, across, values, origins)
    times = {name: without_no_path(table[name], log) for name in table if name.startswith("alt_time")}
    return table.assign(**times).set_axis(table.index // len(across) + 1)


def matrix_names(path: Path) -> list[str]:
    with _opened(path) as file:
        return list(file.list_matrices())


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with openmatrix.open_file(str(path)) as file:
            yield file
    except InputError:
        raise
    except (OSError, LookupError, ValueError, TypeError, AttributeError, RuntimeError) as error:
        raise refusal(path.name, f"is no readable OMX file ({error})", "Save it again, with zlib.") from error


def _own(file: Any, stored: Any, log: Log) -> Any:
    """HDF5 lets a file draw its data from any other on the machine, which an upload must not do."""
    if stored.file.filename != file.filename or stored.external or stored.is_virtual:
        raise refusal(log.file, "keeps its data in another file", "Save it as one file.")
    return stored


def _matrix(stored: Any, log: Log) -> np.ndarray:
    if stored.ndim != 2 or not stored.size:
        raise refusal(log.file, f"holds a matrix of shape {stored.shape}", "Give one with rows and columns.")
    check_limit(log.file, stored.size, "markets")
    values = np.array(stored, dtype=float)
    if "NA" in stored.attrs:
        values[values == float(np.ravel(stored.attrs["NA"])[0])] = np.nan
    return values


def _ids(file: Any, shape: tuple[int, ...], axis: int, expected: set[str], log: Log) -> list[str]:
    """Of the rows (axis 0) or the columns. A lookup's DIM, or else its length, says which it is for."""
    count, side = shape[axis], ("rows", "columns")[axis]
    lookups = {name: _own(file, file.lookup[name], log) for name in file.list_mappings()}
    fitting = {name: each for name, each in lookups.items() if each.shape == (count,)}
    own = {name: each for name, each in fitting.items() if np.ravel(each.attrs.get("DIM", axis))[0] == axis}
    if not lookups:
        log.assume(f"has no lookup of ids. ASSUMED: its {side} are 1 to {count}.", about="markets")
        return [str(number + 1) for number in range(count)]
    if fitting and not own:
        log.assume(f"has no lookup for its {side}. ASSUMED: the other side's serves.", about="markets")
    texts = {name: tuple(map(_id, each[:].tolist())) for name, each in (own or fitting).items()}
    usable = {ids: name for name, ids in texts.items() if len(set(ids)) == count}  # others are districts
    most = max((len(expected.intersection(ids)) for ids in usable), default=0)
    best = [ids for ids in usable if len(expected.intersection(ids)) == most]
    if len(best) != 1:
        problem = f"has no single lookup of ids for its {side} among {listed(lookups)}"
        raise refusal(log.file, problem, "Keep only the one that holds your ids.")
    if len(usable) > 1:
        log.note(f"the ids of its {side} are the lookup {usable[best[0]]!r}, which fits your ids best.")
    return list(best[0])


def _id(value: object) -> str:
    return value.decode().strip() if isinstance(value, bytes) else str(value).removesuffix(".0")


def write_omx(ids: Sequence[str], markets: pd.DataFrame, notes: Sequence[str], path: Path) -> None:
    """A matrix for each number column, origins in rows, nan where there is no market."""
    check_limit(path.name, len(ids) ** 2, "cells")
    rows, columns = (pd.Index(ids).get_indexer(markets[end]) for end in ("origin", "destination"))
    are_numbers = all(each.isdecimal() and len(each) < 10 and str(int(each)) == each for each in ids)
    image = io.BytesIO()  # HDF5 itself takes a full disk badly
    with openmatrix.open_file(image, "w") as file:
        for name, values in markets.select_dtypes("number").items():
            matrix = np.full((len(ids), len(ids)), np.nan)
            matrix[rows, columns] = values
            file[name] = matrix
        lookup = np.array([int(each) if are_numbers else each.encode() for each in ids])
        file.lookup.create_dataset("station", data=lookup)
        file.attrs["NOTES"] = "\n".join(notes)
    path.write_bytes(image.getbuffer())
