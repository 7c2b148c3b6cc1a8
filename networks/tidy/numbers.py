"""Numbers as people type them: decimal commas, thousands marks, currency signs. Nothing is guessed."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from numbers import Real

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from networks.errors import listed
from networks.log import Log
from networks.notes import Rank
from networks.tidy.cells import arrow, as_text

_OTHER = {".": ",", ",": "."}
_DRESSING = r"^[\p{Sc}\s\x{a0}']+|[\p{Sc}\s\x{a0}]+$"
_SPACED = r"^[+-]?\d{1,3}([ '\x{a0}\x{202f}\x{2009}\x{2019}]\d{3})+([.,]\d*)?$"
_NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)$"
_NOTHING = r"(?i)^(na|n/a|nan|null|none|-|\x{2013}|\x{2014})$"
_SAMPLE = 200  # cells of each column that are looked at first
_FLAG_COLUMNS = ("through", "is_road", "is_walk", "may_end", "one_way")
_FLAGS = {"true": "1", "yes": "1", "y": "1", "false": "0", "no": "0", "n": "0"}


def _either(mark: str) -> str:
    """1,234 is a decimal to some and a thousand to others."""
    return rf"^[+-]?[1-9]\d{{0,2}}[{mark}]\d{{3}}$"


def _grouped(mark: str) -> str:
    return rf"^[+-]?[1-9]\d{{0,2}}([{mark}]\d{{2,3}})*[{mark}]\d{{3}}([{_OTHER[mark]}]\d*)?$"


def _decimal(mark: str) -> str:
    return rf"^[+-]?\d*[{mark}]\d*([eE][+-]?\d+)?$"


def _like(cells: pa.ChunkedArray, pattern: str) -> pa.ChunkedArray:
    return pc.match_substring_regex(cells, pattern).fill_null(False)


def _any(flags: pa.ChunkedArray) -> bool:
    return bool(pc.any(flags).as_py())


def parse_numbers(
    columns: Mapping[str, pd.Series], log: Log, point_is_usual: bool = True
) -> dict[str, np.ndarray]:
    """The number columns of one table as floats; nan where a cell is empty or at fault.

    They come together because one column can show which decimal mark the table uses. `point_is_usual` is
    false for a table between semicolons, where 1.234 is as likely a thousand.
    """
    values, texts = {}, {}
    for name, column in columns.items():
        values[name], text = _numbers_and_text(column)
        if text is not None:
            texts[name] = text
    with suppress(pa.ArrowInvalid):
        clean = {name: text.cast(pa.float64()) for name, text in _clean(texts, point_is_usual)}
        if not any(_any(pc.is_nan(column)) for column in clean.values()):
            return values | {name: _filled(values[name], column) for name, column in clean.items()}
    texts = {name: _undressed(text, name) for name, text in texts.items()}
    marks = set().union(*map(_decimal_marks, texts.values())) or ({"."} if point_is_usual else set())
    for name, text in texts.items():
        values[name] = _filled(values[name], _plain(text, name, marks, columns[name], log))
    return values


def _clean(texts: dict[str, pa.ChunkedArray], point_is_usual: bool) -> Iterator[tuple[str, pa.ChunkedArray]]:
    """The columns with decimal points, if they use one mark throughout, as most tables do."""
    sample = [chunk for text in texts.values() for chunk in text[:_SAMPLE].chunks]
    marks = _decimal_marks(pa.chunked_array(sample, pa.large_string()).combine_chunks())
    for name, text in texts.items():
        if marks == {"."} or (point_is_usual and not marks):
            yield name, text
        else:  # whatever is in doubt is made unreadable, which leaves it to the careful way
            text = pc.replace_substring(text, ".", "?")
            yield name, pc.replace_substring(text, ",", ".") if marks == {","} else text


def _numbers_and_text(column: pd.Series) -> tuple[np.ndarray, pa.ChunkedArray | None]:
    """The cells that are numbers already, and the others."""
    column = column.infer_objects()
    if pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_complex_dtype(column):
        return column.to_numpy(dtype=float, na_value=np.nan), None
    if column.dtype == "str":
        return np.empty(0), arrow(column)
    column = column.astype(object)
    is_number = np.array([isinstance(cell, Real) for cell in column], dtype=bool)
    return column.where(is_number, np.nan).to_numpy(dtype=float), arrow(as_text(column.mask(is_number)))


def _filled(numbers: np.ndarray, text: pa.ChunkedArray) -> np.ndarray:
    parsed = text.cast(pa.float64()).to_numpy()
    return np.where(np.isnan(numbers), parsed, numbers) if len(numbers) else parsed


def _undressed(cells: pa.ChunkedArray, name: str) -> pa.ChunkedArray:
    if name in _FLAG_COLUMNS:
        for word, digit in _FLAGS.items():
            cells = pc.replace_substring_regex(cells, f"(?i)^{word}$", digit)
    if not _any(_like(cells, r"[^0-9.,+\-eE]")):
        return cells
    bare = pc.replace_substring(pc.replace_substring_regex(cells, _DRESSING, ""), "\N{MINUS SIGN}", "-")
    return pc.if_else(_like(bare, _SPACED), pc.replace_substring_regex(bare, r"[^0-9.,+\-]", ""), bare)


def _decimal_marks(cells: pa.ChunkedArray) -> set[str]:
    """The marks that some cell uses as a decimal mark beyond doubt."""
    return {
        mark
        for mark, other in _OTHER.items()
        if _any(pc.and_not(_like(cells, _decimal(mark)), _like(cells, _either(mark))))
        or _groups(cells, other)
    }


def _groups(cells: pa.ChunkedArray, mark: str) -> bool:
    """Whether some cell uses this mark for thousands beyond doubt."""
    is_grouped = _like(cells, _grouped(mark))
    return _any(is_grouped) and _any(pc.and_not(is_grouped, _like(cells, _either(mark))))


def _plain(cells: pa.ChunkedArray, name: str, marks: set[str], given: pd.Series, log: Log) -> pa.ChunkedArray:
    """The cells with a decimal point and no other mark; missing where they are no numbers."""
    marks = _decimal_marks(cells) or marks
    is_unclear = pa.chunked_array([np.zeros(len(cells), dtype=bool)])
    written = cells
    for mark in _OTHER:
        if _groups(written, mark) and mark not in marks:
            cells = pc.if_else(_like(written, _grouped(mark)), pc.replace_substring(written, mark, ""), cells)
        elif marks != {mark} and name not in ("lat", "lon"):
            is_unclear = pc.or_(is_unclear, _like(written, _either(mark)))
    cells = pc.replace_substring(cells, ",", ".")
    is_number, is_nothing = _like(cells, _NUMBER), _like(cells, _NOTHING)
    is_wrong = pc.and_not(pc.is_valid(cells), pc.or_(is_number, is_nothing))
    if len(found := given[is_unclear.to_numpy()]):
        remedy = "Write thousands without a mark (1234), or give decimals a fourth digit (1.2340)."
        problem = f"{name} is ambiguous: a decimal or thousands ({listed(found[:99], 3)})"
        log.fault(problem, remedy, found.index, name, found)
    if len(found := given[is_wrong.to_numpy()]):
        remedy = "Give a plain number, without a unit."
        log.fault(f"{name} is not a number ({listed(found[:99], 3)})", remedy, found.index, name, found)
    if len(found := given[is_nothing.to_numpy()]):
        _report_nothing(found, name, log)
    return pc.if_else(pc.and_not(is_number, is_unclear), cells, None)


def _report_nothing(found: pd.Series, name: str, log: Log) -> None:
    """An unknown cost would pass for none. Of a further mode, n/a says just what an empty cell does."""
    cells, rows = listed(found[:99], 3), found.index
    if name.endswith("cost") or name == "fare":
        remedy = "Give the figure, or 0, or empty the cell if a rule is to fill it."
        log.fault(f"{name} is not known ({cells})", remedy, rows, name, found)
    else:
        rank = Rank.NOTE if name.startswith(("alt_time_", "alt_cost_")) else Rank.DOUBT
        log.note(f"{cells} in {name} is read as an empty cell.", rows, rank)
