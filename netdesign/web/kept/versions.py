"""One state of a study's input: a network folder that is written once, and read as the commands read it."""

import os
import shutil
from functools import cached_property, lru_cache
from pathlib import Path

import pandas as pd
import tomlkit

from netdesign.api.network import Network
from networks.errors import Fault, InputError
from networks.stored.doubts import NOTES_FILE, notes_table, with_current_notes
from networks.stored.folder import read_network
from networks.stored.settings_files import SETTINGS_FILE, plain_settings
from networks.tables import Tables, write_csv
from networks.tidy.columns import period_word

TABLES = ("stations", "links", "markets", "lines", "projects")
FILES = (*(f"{kind}.csv" for kind in TABLES), SETTINGS_FILE, NOTES_FILE)
_UNREAD = " ?"  # follows a cell that could not be read: alone, 15.000 would pass for 15 in our own files
_ASSUMED = "ASSUMED. "


class Version:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @cached_property
    def as_read(self) -> Tables:
        return read_network(self.folder)

    @cached_property
    def _checked(self) -> Network | InputError:
        try:
            return Network.from_tables(self.as_read)
        except InputError as error:
            return error

    @property
    def faults(self) -> tuple[Fault, ...]:
        return self._checked.faults if isinstance(self._checked, InputError) else ()

    @property
    def network(self) -> Network | None:
        return None if isinstance(self._checked, InputError) else self._checked

    @property
    def tables(self) -> Tables:
        """In our units, if they are valid."""
        return self.network.tables if self.network else self.as_read

    @property
    def name(self) -> str:
        try:
            return str(self.as_read.settings.get("name", ""))
        except InputError:
            return ""

    @property
    def settings_text(self) -> str:
        file = self.folder / SETTINGS_FILE
        return file.read_text(encoding="utf-8") if file.exists() else ""


# Enough for a few steps of undoing. Each holds all the markets.
version_at = lru_cache(maxsize=6)(Version)


def unmendable(tables: Tables) -> list[Fault]:
    """Faults of reading that lie in no cell of a table, and so would be gone once the tables are stored."""
    in_cells = {fault for kind in tables.frames for fault in cell_faults(tables, kind)}
    return [fault for fault in tables.faults if fault not in in_cells]


def cell_faults(tables: Tables, kind: str) -> list[Fault]:
    frame, file = tables.frames[kind], tables.sources.get(kind)
    return [fault for fault in tables.faults if fault.file == file and fault.cells and fault.column in frame]


def write_version(tables: Tables, folder: Path, settings_text: str, earlier: Version | None = None) -> None:
    """`settings_text` lends its comments. A table that is the earlier version's shares its file."""
    if faults := unmendable(tables):
        raise InputError(faults)
    folder.mkdir(parents=True)
    for kind, frame in tables.frames.items():
        file = folder / f"{kind}.csv"
        if earlier and frame is earlier.as_read.frames.get(kind):
            _share(earlier.folder / file.name, file)
        else:
            write_csv(_as_stored(tables, kind), file)
    (folder / SETTINGS_FILE).write_text(_settings_text(tables, settings_text), encoding="utf-8")
    write_csv(notes_table(with_current_notes(tables).notes), folder / NOTES_FILE)


def in_our_units(tables: Tables) -> Tables:
    """As they are, while they have faults."""
    try:
        return Network.from_tables(tables).tables
    except InputError:
        return tables


def _share(file: Path, twin: Path) -> None:
    try:
        os.link(file, twin)
    except OSError:  # memory sticks and some shares have no hard links
        shutil.copy2(file, twin)


def _as_stored(tables: Tables, kind: str) -> pd.DataFrame:
    """With all that is at fault, so that it is found again."""
    frame = tables.frames[kind]
    for fault in cell_faults(tables, kind):
        unread = pd.Series([cell.removesuffix(_UNREAD) + _UNREAD for cell in fault.cells], fault.rows)
        column = frame[fault.column].astype("str")
        frame = frame.assign(**{fault.column: column.fillna(unread.reindex(frame.index))})
    if kind == "markets" and tables.demand_minutes:
        return frame.rename(columns={"demand": f"demand (per {period_word(tables.demand_minutes)})"})
    return frame


def _settings_text(tables: Tables, earlier: str) -> str:
    document, settings = tomlkit.parse(earlier), plain_settings(tables.settings)
    for key in document.keys() - settings.keys():
        del document[key]
    for key, value in settings.items():
        if key not in document or document[key] != value:
            document[key] = (
                int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 1e15 else value
            )
            trivia = document.item(key).trivia  # type: ignore[union-attr]
            trivia.comment = trivia.comment.replace(_ASSUMED, "")
    return tomlkit.dumps(document)
