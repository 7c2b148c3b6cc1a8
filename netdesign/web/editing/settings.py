"""The settings as fields, and a change to one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from netdesign.api.network import Network
from netdesign.inputs.settings import FARE_RULES, LINE_COSTS, LINES, SPECS, Spec, is_unset, parse_settings
from netdesign.model.scenarios import changed_fare
from netdesign.studies.assumptions import assumed_settings, is_line_study
from netdesign.studies.from_stations import NEW_LINES
from netdesign.studies.line_limits import starter_limits
from netdesign.web.editing.typed import optional_number, shown_number
from netdesign.web.words import without_place
from networks.errors import InputError
from networks.notes import Rank
from networks.tables import Tables

_FIRST = ("name", "objective", "budget", "capital_budget", "fare_flat", "value_of_time", "vehicle_capacity")
_FIRST_OF_KIND = {True: ("new_lines", "fleet"), False: ("two_way", "currency")}
_EXACT = 15  # digits


@dataclass(frozen=True)
class Field:
    key: str
    spec: Spec
    text: str
    default: str
    is_assumed: bool


def fields(tables: Tables) -> dict[str, Field]:
    assumed = _assumed(tables)
    return {
        key: Field(
            key, spec, _text(tables.settings.get(key), spec), _text(spec.default, spec), key in assumed
        )
        for key, spec in SPECS.items()
    }


def first_keys(tables: Tables) -> tuple[str, ...]:
    """The few that shape a design most."""
    return (*_FIRST, *_FIRST_OF_KIND[is_line_study(tables)])


def with_setting(tables: Tables, key: str, text: str) -> Tables:
    """A value that is wrong in itself is refused. One that conflicts with another is a fault of the study."""
    value: Any = text.strip()
    if key in SPECS and SPECS[key].kind == "number":
        if "%" in text:
            raise InputError(f"{key} is {value!r}. Give {SPECS[key].range.words}.")
        value = optional_number(text, key)
    if is_unset(value):
        return replace(tables, settings={own: each for own, each in tables.settings.items() if own != key})
    valid, faults = parse_settings({key: value})
    if key not in valid:
        raise without_place(faults[:1])
    changed = replace(tables, settings=tables.settings | valid)
    if key in FARE_RULES and not _assumed(tables) & set(FARE_RULES):  # a starter value may be replaced
        _require_fares_matter(tables, changed)
    return changed


def with_stages(tables: Tables, years: Sequence[str], capitals: Sequence[str]) -> Tables:
    pairs = [
        (optional_number(year, "year"), optional_number(money, "capital"))
        for year, money in zip(years, capitals, strict=True)
    ]
    if any((year is None) != (money is None) for year, money in pairs):
        raise InputError("A stage needs both its year and its capital. To drop it, empty both.")
    return with_setting(
        tables, "stages", ", ".join(f"{year}: {money}" for year, money in pairs if year is not None)
    )


def as_line_study(tables: Tables) -> Tables:
    """With the starter limits of a new study, marked as assumed."""
    starters = {
        key: value
        for key, value in ({"new_lines": NEW_LINES} | starter_limits(tables)).items()
        if key not in tables.settings
    }
    notes = (*tables.notes, *assumed_settings(starters, starters))
    return replace(tables, settings=tables.settings | starters, notes=notes)


def as_capacity_study(tables: Tables) -> Tables:
    """Without the settings that only lines have, nor a vehicle size that was assumed for them."""
    dropped = {*LINE_COSTS, *(key for key, spec in SPECS.items() if spec.group == LINES)}
    dropped |= _assumed(tables) & {"vehicle_capacity"}
    return replace(tables, settings={key: own for key, own in tables.settings.items() if key not in dropped})


def _require_fares_matter(before: Tables, after: Tables) -> None:
    try:
        network = Network.from_tables(after)
    except InputError:  # which the study will show
        return
    changed_fare(before.settings, network)


def _assumed(tables: Tables) -> set[str]:
    return {note.about for note in tables.notes if note.rank == Rank.ASSUMPTION}


def _text(value: Any, spec: Spec) -> str:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return shown_number(value, digits=_EXACT)
    text = "" if value is None else str(value)
    return text.lower() if spec.kind in ("flag", "choice") else text
