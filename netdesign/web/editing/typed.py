"""Numbers in the app's fields. They are read as the cells of a file are, and shown so as to be read back."""

import math
import re

import pandas as pd

from netdesign.web.words import without_place
from networks.errors import InputError
from networks.log import Log
from networks.tidy.columns import Schema
from networks.tidy.tidying import tidy_frame

_DIGITS = 5
_DEGREES = 6  # decimals: about 10 cm


def typed_number(text: str, name: str) -> float:
    """nan for an empty field. A lone cell cannot show which decimal mark is meant, so 15.000 is refused."""
    if not (text := text.strip()):
        return math.nan
    log, cell = Log(), pd.DataFrame({name: pd.array([text], dtype="str")})
    number = float(tidy_frame(cell, Schema({}, {name: ""}, keys=()), log, point_is_usual=False)[name].iloc[0])
    if log.faults:
        raise without_place(log.faults)
    if math.isnan(number):
        raise InputError(f"{name} is not a number ({text[:60]!r}). Give a number, or leave the field empty.")
    return number


def optional_number(text: str, name: str) -> float | None:
    """Whole where it can be, as counts and seeds must."""
    number = typed_number(text, name)
    return None if math.isnan(number) else int(number) if number.is_integer() else number


def shown_number(value: float, name: str = "", digits: int = _DIGITS) -> str:
    if not math.isfinite(value):
        return "" if math.isnan(value) else str(value)
    if name in ("lat", "lon"):
        return f"{value:.{_DEGREES}f}".rstrip("0").rstrip(".")
    if abs(value) >= 10_000:
        whole = max(digits, len(f"{abs(value):.0f}"))
        return f"{value:,.{whole}g}".replace(",", " ")
    text = f"{value:.{digits}g}"
    return text + "0" * bool(re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text))
