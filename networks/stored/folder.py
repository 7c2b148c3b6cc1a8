"""A whole network: a folder, a zip of one, a workbook, a GeoPackage or an exported GeoJSON file."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from networks.errors import InputError, listed, refusal
from networks.formats.archive import opened_folder, visible
from networks.formats.delimited import read_text
from networks.formats.geojson import embedded_files
from networks.formats.sources import BOOKS, GIS, NAMES, TEXT, UNREAD, WORKBOOK, named, parts_of, read_source
from networks.log import Log
from networks.staging import scratch_folder, staged_folder
from networks.stored import format1
from networks.stored.doubts import NOTES_FILE, notes_table, read_notes
from networks.stored.exported import OWN_PARTS, TOTALS, check_result_tables, is_export
from networks.stored.settings_files import (
    SETTINGS_FILE,
    read_settings,
    read_settings_table,
    settings_file,
    write_settings,
)
from networks.tables import KINDS, Tables, write_csv
from networks.tidy.columns import SCHEMAS
from networks.tidy.matrix import joined
from networks.tidy.unused import report_unused_parts

FILES = (*(f"{kind}.csv" for kind in KINDS), SETTINGS_FILE)  # those that every saved network has
ENDINGS = (*TEXT, *WORKBOOK, *GIS, ".omx", ".toml", *UNREAD)  # of the files that may be input


def read_network(path: str | PathLike[str], encoding: str | None = None) -> Tables:
    """`encoding` overrules the network's own setting."""
    path, log = Path(path).expanduser(), Log(encoding=encoding)
    suffix = path.suffix.lower()
    if not path.exists():
        raise refusal(str(path), "does not exist", "Check the path.")
    if path.is_dir() or suffix == ".zip":
        with opened_folder(path) as folder:
            return _read_folder(folder, path.name, log)
    if suffix in BOOKS:
        return _read_parts(path.name, parts_of(path), {}, log)
    if suffix == ".geojson":
        return _read_geojson(path)
    raise refusal(
        path.name, "is not a network", "Give a folder, a zip of one, an .xlsx workbook or a GeoPackage."
    )


def read_named_parts(
    folder: Path, parts: Mapping[str, Path], headers: Mapping[str, Mapping[str, str]], encoding: str | None
) -> Tables:
    """As if the folder's tables had these names, such as stations, and by file these other headers."""
    return _read_folder(folder, "The files", Log(encoding=encoding, headers=headers), parts)


def _read_folder(folder: Path, name: str, log: Log, parts: Mapping[str, Path] | None = None) -> Tables:
    if (folder / "summary.json").is_file() and (folder / "inputs" / SETTINGS_FILE).is_file():
        raise refusal(name, "is a result, not a network", f"Its network is the folder {name}/inputs.")
    toml, settings = settings_file(folder), read_settings(folder, log)
    log = replace(log, encoding=log.encoding or settings.get("encoding"))
    if parts is None:
        name, parts = _parts_by_name(folder, name)
    tables = _read_parts(name, parts, settings, log)
    if toml and toml.name != SETTINGS_FILE:
        places = tables.setting_places | dict.fromkeys(settings, (toml.name, ()))
        tables = replace(tables, setting_places=places)
    if toml is None or Path(NOTES_FILE).stem in parts:
        return tables
    if folder.name == "inputs" and (folder.parent / "solution.npz").is_file():
        return format1.with_all_links_as_roads(tables)
    return format1.from_commented_settings(tables, read_text(toml, Log(toml.name, encoding=log.encoding)))


def _parts_by_name(folder: Path, name: str) -> tuple[str, dict[str, Path]]:
    """The folder's tables or, under its name, those of a workbook that stands alone in it."""
    files: dict[str, list[Path]] = {}
    toml = settings_file(folder)
    for file in visible(folder):
        if (suffix := file.suffix.lower()) in ENDINGS and file != toml:
            files.setdefault(file.name if suffix == ".toml" else file.stem.lower(), []).append(file)
    parts, in_use = {}, [named(list(files), NAMES[kind]) for kind in (*KINDS, "settings")]
    for stem, alike in files.items():
        if len(alike) > 1 and (stem in in_use or SCHEMAS["markets"].is_number(stem)):
            raise refusal(name, f"holds {' and '.join(each.name for each in alike)}", "Keep one of them.")
        parts[stem] = alike[0]
    books = [file for file in parts.values() if file.suffix.lower() in BOOKS]
    if len(parts) == len(books) == 1 and not named(list(parts), KINDS):
        return books[0].name, parts_of(books[0])
    return name, parts


def _read_geojson(path: Path) -> Tables:
    contents = embedded_files(path, FILES, optional=[NOTES_FILE, "lines.csv", "projects.csv"])
    with scratch_folder() as scratch:
        for name, content in contents.items():
            Path(scratch, name).write_bytes(content)
        tables = _read_folder(scratch, path.name, Log())
    return tables if NOTES_FILE in contents else replace(format1.with_all_links_as_roads(tables), format=1)


def _read_parts(name: str, parts: Mapping[str, Path], settings: dict[str, Any], log: Log) -> Tables:
    """Whatever is left over, of the files, sheets or layers, is reported."""
    left = dict(parts)
    places: dict[str, tuple[str, tuple[int, ...]]] = {}

    def take(kind: str) -> Path | None:
        return left.pop(named(list(left), NAMES[kind]) or "", None)

    if part := take("settings"):
        own, rows = read_settings_table(part, log)
        places = {key: (part.name, (row,)) for key, row in rows.items() if key not in settings}
        if twice := [key for key in own if key in settings and "#" not in part.name]:
            log.about(part.name).fault(f"{listed(twice)} is set in {SETTINGS_FILE} too", "Keep one of them.")
        settings = own | settings
        log = replace(log, encoding=log.encoding or settings.get("encoding"))
    if part := take("doubts"):
        read_notes(part, log)
    files = {kind: take(kind) for kind in KINDS}
    if lines := lines_part(left, is_result="input_links" in parts):
        files["lines"] = left.pop(lines)
    if projects := named(list(left), ["input_projects" if "input_links" in parts else "projects"]):
        files["projects"] = left.pop(projects)
    frames = _read_tables(name, files, parts, log)
    for column in [
        part for part in left if part.lower() != "demand" and SCHEMAS["markets"].is_number(part.lower())
    ]:
        about = log.about(left[column].name)
        skim = read_skim(left.pop(column), about, stations=frames["stations"])
        frames["markets"] = joined(frames["markets"], skim, column.lower(), about)
    sources = {kind: file.name for kind, file in files.items() if file}
    tables = Tables(**frames, settings=settings, sources=sources, demand_minutes=log.demand_period)
    if is_export(left):
        totals = read_settings_table(left[TOTALS], Log())[0] if TOTALS in left else None
        check_result_tables(parts, totals, tables, log)
        if totals is None:
            tables = replace(format1.with_all_links_as_roads(tables), format=1 if "summary" in left else 2)
        left = {part: file for part, file in left.items() if part not in (*KINDS, *OWN_PARTS)}
    left.pop("capacities", None)  # a design to evaluate, which users keep beside its network
    report_unused_parts((file.name.rpartition("#")[2] for file in left.values()), log.about(name))
    return replace(tables, notes=tuple(log.notes), faults=tuple(log.faults), setting_places=places)


def lines_part(parts: Mapping[str, Path], is_result: bool) -> str | None:
    """Today's lines. A GIS layer of that name which lists no stations is only a drawing of them."""
    part = named(list(parts), ["input_lines" if is_result else "lines"])
    if part and Path(parts[part].name.partition("#")[0]).suffix.lower() in GIS:
        with suppress(InputError):
            return part if "stations" in read_source(parts[part], "lines", Log()) else None
        return None
    return part


def _read_tables(
    name: str, files: Mapping[str, Path | None], parts: Mapping[str, Path], log: Log
) -> dict[str, pd.DataFrame]:
    """Each table is read even if another fails, so that all faults come at once."""
    frames: dict[str, pd.DataFrame] = {}
    for kind, file in files.items():
        if file is None:
            remedy = f"Add {kind}.csv, or a sheet or layer called {kind}."
            log.about(name).fault(f"has no {kind} (it holds {listed(parts) or 'no tables'})", remedy)
            continue
        try:
            frames[kind] = read_source(file, kind, log.about(file.name), frames.get("stations"))
        except InputError as error:
            log.faults.extend(error.faults)
    if len(frames) < len(files):
        log.raise_faults()
    return frames


def read_skim(
    path: Path, log: Log, origins: str | None = None, stations: pd.DataFrame | None = None
) -> pd.DataFrame:
    """One figure for each pair, from a matrix or a table."""
    return read_source(path, "markets", log, stations, origins=origins, schema=SCHEMAS["skim"])


def write_tables(tables: Tables, folder: Path) -> None:
    """The files of a network, into a folder that is there."""
    for kind, frame in tables.frames.items():
        write_csv(frame, folder / f"{kind}.csv")
    write_settings(tables.settings, folder)
    if tables.notes:
        write_csv(notes_table(tables.notes), folder / NOTES_FILE)


def write_network(tables: Tables, folder: str | PathLike[str]) -> None:
    """Write a new folder, whole or not at all."""
    with staged_folder(folder) as draft:
        write_tables(tables, draft)
