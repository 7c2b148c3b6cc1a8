"""Guesses at what files are, which the user sees and may correct."""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path, PurePath

import pandas as pd

from netdesign.results.guarding import is_result
from networks.errors import InputError
from networks.formats.archive import checked_zip, visible
from networks.formats.outline import Outline, outline
from networks.formats.sources import GIS, NAMES, TEXT, WORKBOOK, named, parts_of
from networks.tidy.columns import SCHEMAS, known_name, plain

# Formats that prescribe the names of their files.
_FILES_OF = {
    "gtfs": ("stop_times.txt", "trips.txt"),
    "gmns": ("node.csv", "link.csv"),
    "lintim": ("*.giv",),
    "tntp": ("*.tntp",),
    "three-tables": ("*nodes.txt", "*links.txt", "*demand.txt"),
}
_SIDECARS = (".shx", ".dbf", ".prj", ".cpg", ".qmd", ".qix", ".sbn", ".sbx", ".toml")
_NEAR_WORD = 0.75  # of difflib's ratio: latitud is latitude, and origen origin
_DESIGNS = ("plan", "capacities")  # which users keep beside a network, and which are no part of it
_FIGURE = re.compile(r"[-+]?\d[\d.,]*")
_TABLES = ("stations", "links", "markets", "lines", "projects", "zones", "settings", "doubts")


@dataclass(frozen=True)
class Part:
    """A file, or one sheet, layer or matrix of it."""

    path: Path
    outline: Outline
    refusal: str = ""  # why it cannot be read

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def stem(self) -> str:
        file, _, inner = self.name.partition("#")
        return plain(inner or PurePath(file).stem)


def format_in(source: Path) -> str | None:
    """Of a folder or a zip file, if it is another program's."""
    if source.is_dir():
        names = [PurePath(each.name.lower()) for each in source.rglob("*")]
    elif source.suffix.lower() == ".zip":
        with checked_zip(source) as archive:
            names = [PurePath(name.lower()) for name in archive.namelist()]
    else:
        return None
    has_all = (
        format
        for format, own in _FILES_OF.items()
        if all(any(name.match(each) for name in names) for each in own)
    )
    return next(has_all, None)


def format_of(folder: Path) -> tuple[str, Path]:
    """With the file or folder to give to its reader."""
    files = visible(folder)
    if is_result(folder):
        return "result", folder
    for source in (*(file for file in files if file.is_file()), folder):
        if format := format_in(source):
            return format, source
    if len(files) == 1 and _is_export(files[0]):
        return "saved", files[0]
    return "tables", folder


def _is_export(file: Path) -> bool:
    if file.suffix.lower() == ".geojson":
        return b'"netdesign": {' in file.read_bytes()
    return "units" in {part.stem for part in parts_in(file.parent)}


@lru_cache(maxsize=4)  # dropped files do not change
def parts_in(folder: Path, encoding: str | None = None) -> tuple[Part, ...]:
    files = [file for file in visible(folder) if file.is_file() and file.suffix.lower() not in _SIDECARS]
    return tuple(part for file in files for part in _parts(file, encoding))


def _parts(file: Path, encoding: str | None) -> list[Part]:
    suffix = file.suffix.lower()
    try:
        inner = list(parts_of(file).values()) if suffix in (*WORKBOOK, *GIS, ".omx") else []
        is_whole = suffix not in WORKBOOK and (
            len(inner) < 2 or file.with_name(f"{file.name}#demand") in inner
        )
        if suffix not in (*TEXT, *WORKBOOK, *GIS, ".omx"):
            outline(file, encoding)  # which may have a better remedy
            raise InputError("It is not a CSV, Excel, GIS or OMX file.")
        return [Part(path, outline(path, encoding)) for path in ([file] if is_whole else inner)]
    except InputError as error:
        return [Part(file, Outline({}), str(error))]


def guessed_roles(parts: tuple[Part, ...]) -> dict[str, str]:
    """Each role goes to one part, and first to one that is named for it."""
    roles = dict.fromkeys((part.name for part in parts), "")
    for guess in (_role_by_name, _role_by_content):
        for part in (each for each in parts if each.stem not in _DESIGNS):
            if not (roles[part.name] or part.refusal) and (role := guess(part)) not in roles.values():
                roles[part.name] = role
    return roles


def _role_by_name(part: Part) -> str:
    if part.stem != "demand" and SCHEMAS["markets"].is_number(part.stem):
        return part.stem
    if part.stem == "lines":  # which a GIS may call its links
        return ""
    return next((role for role in (*_TABLES, "existing") if named([part.stem], NAMES[role])), "")


def _role_by_content(part: Part) -> str:
    def has(kind: str) -> set[str]:
        return set(guessed_columns(part.outline, kind).values()) - {""}

    shape = part.outline.shape
    if shape == "matrix":
        return "alt_time" if "time" in part.stem else "markets"
    if "stations" in has("lines") and "lat" not in has("stations"):
        return "lines"
    if {"origin", "destination", "demand"} <= has("markets") and "time" not in has("links"):
        return "markets"
    if shape == "lines" or {"from", "to"} <= has("links"):
        return "existing" if "exist" in part.stem else "links"
    if shape == "points" or has("stations") & {"lat", "x"}:
        return "zones" if "zone" in part.stem else "stations"
    if has("projects") & {"requires", "excludes"}:
        return "projects"
    return "settings" if has("settings") == {"setting", "value"} else ""


def guessed_columns(table: Outline, kind: str) -> dict[str, str]:
    """By header: the column that the readers take it for, or else one that it looks like, or nothing."""
    schema = SCHEMAS[kind]
    columns = {header: known_name(header, schema) or "" for header in table.columns}
    figures = {header for header, cells in table.columns.items() if any(map(_FIGURE.fullmatch, cells))}
    # Only what a table cannot do without is guessed at.
    for wanted in (each for each in (*schema.keys, "lat", "lon", "demand") if each in schema.aliases):
        words = [
            alias for alias, (column, _) in schema.aliases.items() if column == wanted and len(alias) > 3
        ]
        free = (
            each for each, own in columns.items() if not own and (each in figures or wanted in schema.texts)
        )
        near = (each for each in free if get_close_matches(plain(each), words, 1, _NEAR_WORD))
        if wanted not in columns.values() and (header := next(near, None)):
            columns[header] = wanted
    if kind == "stations":
        _guess_labels(table, columns)
    return columns


def _guess_labels(table: Outline, columns: dict[str, str]) -> None:
    """Of the columns whose cells all differ, the first may be the ids, and the first of words the names."""
    distinct = [
        header for header, cells in table.columns.items() if all(cells) and len(set(cells)) == len(cells)
    ]
    words = [
        each
        for each in distinct
        if pd.Series(table.columns[each], dtype="str").str.contains(r"\D{4}").mean() > 0.8
    ]
    for wanted, headers in (("name", words), ("id", distinct[:1])):
        free = [header for header in headers if not columns[header]]
        if free and wanted not in columns.values():
            columns[free[0]] = wanted
