"""A fault of a setting names the file and the row in which the planner gave it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from netdesign.inputs.settings import FILE
from networks.errors import Fault, InputError
from networks.tables import Tables


@contextmanager
def faults_placed_in(tables: Tables) -> Iterator[None]:
    """The checks know only network.toml."""
    try:
        yield
    except InputError as error:
        if not tables.setting_places:
            raise
        raise InputError(_placed(fault, tables) for fault in error.faults) from None


def _placed(fault: Fault, tables: Tables) -> Fault:
    places = tables.setting_places
    if fault.file != FILE:
        file = next((file for file, _ in places.values() if file), FILE)
        return replace(fault, remedy=fault.remedy.replace(FILE, file))
    if unknown := [key for key in places if fault.problem.startswith(f"{key!r} ")]:
        keys = unknown
    else:  # what is quoted is a value
        keys = [word for word in re.findall(r"\w+", fault.problem.partition("'")[0]) if word in places]
    if not keys:
        return fault
    file = places[keys[0]][0]
    rows = sorted({row for key in keys if places[key][0] == file for row in places[key][1]})
    return replace(fault, file=file, rows=tuple(rows))
