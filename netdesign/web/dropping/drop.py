"""Dropped files, with what the user has said of them, until they are opened."""

import shutil
import time
import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import IO, Any

from netdesign.web.dropping.recognising import (
    Part,
    format_in,
    format_of,
    guessed_columns,
    guessed_roles,
    parts_in,
)
from netdesign.web.kept.records import read_record, write_record
from networks.errors import InputError
from networks.formats.archive import opened_folder, visible
from networks.staging import staged_folder
from networks.stored.settings_files import SETTINGS_FILE

DROPS = ".drops"
_RECORD = "choices.json"
_KEPT_SECONDS = 7 * 24 * 3600  # for files that were dropped and never opened; they are copies

FORMATS = {
    "tables": "Tables of your own",
    "gtfs": "A GTFS feed",
    "gmns": "A GMNS network",
    "lintim": "A LinTim data set",
    "tntp": "A TNTP network",
    "three-tables": "A transit design benchmark",
    "saved": "A network or result that netdesign exported",
    "result": "A result folder",
}
# Of a format's own files, where its reader would pass over any others.
_ENDINGS_OF = {
    "tables": (),
    "gtfs": (".txt",),
    "three-tables": (".txt",),
    "tntp": (".tntp", ".txt", ".geojson"),
}
OF_DEMAND = {"markets": "demand", "zones": "zones", "alt_time": "times"}  # by role: the option of an import
ROLES = {
    "": "Not used",
    "stations": "Stations",
    "links": "Links: all that exist or may be built",
    "existing": "Links that exist, with candidates to be proposed",
    "markets": "Markets: trips between stations",
    "lines": "Today's lines",
    "projects": "Projects",
    "zones": "Zones that the trips are between",
    "alt_time": "Minutes by the other mode",
    "alt_cost": "Costs by the other mode",
    "fare": "Fares",
    "settings": "Settings",
    "doubts": "Doubts and assumptions",
}
# The kind of table of each role whose columns can be chosen.
KIND_OF_ROLE = {role: role for role in ("stations", "links", "markets", "lines", "projects", "zones")} | {
    "existing": "links"
}


@dataclass(frozen=True)
class Drop:
    folder: Path

    @classmethod
    def receive(
        cls, home: Path, files: Iterable[tuple[str, IO[bytes]]], study: str = "", role: str = ""
    ) -> "Drop":
        """With `study`, the files are to replace tables of that one; with `role`, that table."""
        for old in (home / DROPS).glob("*/"):
            if time.time() - old.stat().st_mtime > _KEPT_SECONDS:
                shutil.rmtree(old, ignore_errors=True)
        with staged_folder(folder := home / DROPS / uuid.uuid4().hex) as draft:
            names = _unload(files, draft / "files")
            name = Path(names[0]).stem if len(names) == 1 else "Your study"
            write_record(draft / _RECORD, {"study": study, "role": role, "name": name, "choices": {}})
        return cls(folder)

    @property
    def files(self) -> Path:
        return self.folder / "files"

    @cached_property
    def record(self) -> dict[str, Any]:
        return read_record(self.folder / _RECORD)

    def chosen(self, what: str, otherwise: str = "") -> str:
        return self.record["choices"].get(what, otherwise)

    def choose(self, what: str, value: str) -> None:
        write_record(self.folder / _RECORD, self.record | {"choices": self.record["choices"] | {what: value}})

    @cached_property
    def format(self) -> str:
        return "tables" if self.record["study"] else self.chosen("format") or format_of(self.files)[0]

    @property
    def source(self) -> Path:
        """What the format's reader is given."""
        guess, source = format_of(self.files)
        files = visible(self.files)
        return source if guess == self.format else files[0] if len(files) == 1 else self.files

    @cached_property
    def parts(self) -> tuple[Part, ...]:
        """Beside another program's files, those that may be its demand."""
        own = _ENDINGS_OF.get(self.format) if self.source == self.files else ()
        if self.format in ("saved", "result") or own is None:
            return ()
        parts = parts_in(self.files, self.chosen("encoding") or None)
        return tuple(
            part
            for part in parts
            if part.path.suffix.lower() not in own and (self.format == "tables" or part.path != self.source)
        )

    @cached_property
    def roles(self) -> dict[str, str]:
        guesses = guessed_roles(self.parts)
        if self.format != "tables":
            guesses = {name: role if role in OF_DEMAND else "" for name, role in guesses.items()}
        if self.record["role"] and len(self.parts) == 1:
            guesses = dict.fromkeys(guesses, self.record["role"])
        return {name: self.chosen(f"role|{name}", guess) for name, guess in guesses.items()}

    def columns(self, part: Part) -> dict[str, str]:
        """By header. Empty where there are none to choose."""
        if (kind := KIND_OF_ROLE.get(self.roles[part.name])) is None or self.format != "tables":
            return {}
        guesses = guessed_columns(part.outline, kind)
        return {header: self.chosen(f"{kind}|{part.name}|{header}", own) for header, own in guesses.items()}

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


def _unload(files: Iterable[tuple[str, IO[bytes]]], folder: Path) -> list[str]:
    """A zip of tables is unpacked. Gives the names of the files."""
    folder.mkdir()
    names = []
    for sent, content in files:
        name = (
            PureWindowsPath(sent).name.lstrip(".").replace("#", " ")
        )  # no folders, with either kind of slash
        if not name or (folder / name).exists():
            raise InputError(
                f"Two files are named {sent!r}. Leave one of them out." if name else "A file has no name."
            )
        with (folder / name).open("wb") as copy:
            shutil.copyfileobj(content, copy)
        names.append(name)
    if not names:
        raise InputError("No file was chosen.")
    for file in (folder / name for name in names):
        if file.suffix.lower() == ".zip" and not format_in(file):
            with opened_folder(file) as inner:
                if twice := [each.name for each in visible(inner) if (folder / each.name).exists()]:
                    raise InputError(
                        f"{twice[0]} is both in {file.name} and beside it. Leave one of them out."
                    )
                shutil.copytree(inner, folder, dirs_exist_ok=True)
            file.unlink()
    if len(settings := [file for file in visible(folder) if ".toml" in map(str.lower, file.suffixes)]) == 1:
        settings[0].rename(folder / SETTINGS_FILE)
    return names
