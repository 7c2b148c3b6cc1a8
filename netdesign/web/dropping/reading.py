"""Dropped files as a study's tables, through the readers of the commands."""

import json
import os
import re
import uuid
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from netdesign.results.guarding import INPUTS
from netdesign.studies.assumptions import assumed_settings, is_line_study, with_starter_rules
from netdesign.studies.from_stations import NEW_LINES, study_from_tables
from netdesign.studies.importing import import_network
from netdesign.studies.line_limits import starter_limits
from netdesign.studies.writing import write_study
from netdesign.web.dropping.drop import KINDS, OF_DEMAND, ROLES, Drop
from netdesign.web.dropping.options import given_options
from netdesign.web.kept.versions import Version, unmendable
from netdesign.web.words import in_app_words
from networks.errors import InputError, refusal
from networks.importers.account import Ledger
from networks.importers.demand import Demand
from networks.log import Log
from networks.notes import Note
from networks.stored.folder import read_named_parts, read_network
from networks.tables import Tables
from networks.tidy.columns import SCHEMAS, known_name, units_of

_NEEDED = ("stations", "links", "markets")


@dataclass(frozen=True)
class Reading:
    tables: Tables
    folder: Path | None = None  # whose settings lend their comments
    counts: list[Any] = field(default_factory=list)  # rows of what, read, used, and why the rest is set aside
    unfinished: dict[str, Any] | None = None  # the options of `completed`, if faults stood in its way


def reading(drop: Drop, into: Version | None) -> Reading:
    """`into` is the study whose tables are to be replaced. Raises for faults that it could not mend."""
    return _reading(drop, into, json.dumps(drop.record))


@lru_cache(maxsize=2)
def _reading(drop: Drop, into: Version | None, _choices: str) -> Reading:
    try:
        found = _read(drop, into, drop.folder / uuid.uuid4().hex)
        if faults := unmendable(found.tables):
            raise InputError(faults)
    except InputError as error:  # our copy of the files means nothing to the user
        raise InputError(
            replace(fault, file=_without(drop.files, fault.file), problem=_without(drop.files, fault.problem))
            for fault in error.faults
        ) from None
    notes = (_reworded(note, drop.files) for note in found.tables.notes)
    return replace(found, tables=replace(found.tables, notes=tuple(notes)))


def completed(tables: Tables, out: Path, proposes_links: bool, **options: Any) -> Tables:
    """With candidates, demand and starter rules, wherever they lack."""
    if proposes_links:
        study_from_tables(tables, out, **options)
    else:
        write_study(tables, out, assumed=starter_limits(tables) if is_line_study(tables) else {}, **options)
    return read_network(out)


def _read(drop: Drop, into: Version | None, out: Path) -> Reading:
    options, paths = given_options(drop), _paths(drop)
    if drop.format in ("saved", "result"):
        source = drop.files / INPUTS if drop.format == "result" else drop.source
        return Reading(read_network(source))
    if drop.format != "tables":
        return _imported(drop, paths, options, out)
    if not paths and not any(drop.files.glob("*.toml")):
        raise InputError("No file is used. Say what each holds.")
    if into is None and "stations" not in paths:
        raise InputError(
            "No file holds the stations. Say which does, or drop all the files in again with it."
        )
    found = _own_tables(drop, paths, options, into)
    if "markets" in paths and found.tables.markets.empty and not found.tables.faults:
        raise refusal(paths["markets"].name, "has no trips", "Choose another table, or leave it unused.")
    has_settings = found.tables.settings.keys() - {"name", "crs", "encoding"}
    if into or unmendable(found.tables) or (has_settings and paths.keys() >= set(_NEEDED)):
        return found
    settings = {"name": drop.record["name"]} | (
        {"new_lines": NEW_LINES} if options.get("design") == "lines" else {}
    )
    tables = replace(found.tables, settings=settings | found.tables.settings)
    how: dict[str, Any] = {
        name: options[name] for name in ("trips", "candidates", "existing_capacity") if name in options
    }
    how["proposes_links"] = "links" not in paths
    try:
        return replace(found, tables=completed(tables, out, **how), folder=out)
    except InputError:  # the rules now, so that only the faults of the files are left to mend
        ruled = with_starter_rules(tables)
        starters = assumed_settings(ruled.settings, ruled.settings.keys() - tables.settings.keys())
        ruled = replace(ruled, notes=(*ruled.notes, *starters))
        return replace(found, tables=ruled, unfinished=None if paths.keys() >= set(_NEEDED) else how)


def _paths(drop: Drop) -> dict[str, Path]:
    paths: dict[str, Path] = {}
    for part in drop.parts:
        if (role := drop.roles[part.name]) in paths or {role, *paths} >= {"links", "existing"}:
            raise InputError(
                f"Two tables are chosen as {ROLES.get(role, role).split(':')[0].lower()}. Use only one."
            )
        if role:
            paths[role] = part.path
    return paths


def _imported(drop: Drop, paths: dict[str, Path], options: dict[str, Any], out: Path) -> Reading:
    if paths.keys() - OF_DEMAND.keys():
        raise InputError(
            "Beside this source only trips, their zones and their times can be read. Add the rest later."
        )
    if "design" in options:
        options["lines"] = options.pop("design") == "lines"
    files: dict[str, Any] = {OF_DEMAND[role]: path for role, path in paths.items()}
    name = drop.source.stem if drop.source.is_file() else drop.record["name"]
    account = import_network(drop.format, drop.source, out / name, **options, **files)
    return Reading(read_network(account.folder), account.folder, _counts(account.counts))


def _own_tables(drop: Drop, paths: dict[str, Path], options: dict[str, Any], into: Version | None) -> Reading:
    parts = {"links" if role == "existing" else role: path for role, path in paths.items()}
    dropped, headers = set(parts), _headers(drop)
    demand = None
    if "markets" in parts and ("zones" in parts or "origins" in options):
        of_demand = {name: options[name] for name in ("origins", "catchment", "crs") if name in options}
        demand = Demand(
            parts.pop("markets"), parts.pop("alt_time", None), zones=parts.pop("zones", None), **of_demand
        )
    if into:
        parts = {
            kind: into.folder / f"{kind}.csv" for kind in into.as_read.frames if kind not in dropped
        } | parts
    for kind in (kind for kind in _NEEDED if kind not in parts):
        parts[kind] = drop.folder / f"{kind}.csv"
        parts[kind].write_text(",".join(SCHEMAS[kind].keys) + "\n")
    tables = read_named_parts(drop.files, parts, headers, options.get("encoding"))
    ledger = Ledger(
        log=Log("", list(tables.notes), list(tables.faults), options.get("encoding"), headers=headers)
    )
    if demand:
        markets = demand.markets(tables.stations, ledger)
        tables = replace(tables, markets=markets, sources=tables.sources | {"markets": demand.name})
        tables = replace(
            tables,
            notes=tuple(ledger.log.notes),
            faults=tuple(ledger.log.faults),
            demand_minutes=ledger.log.demand_period,
        )
    if into:
        still = (note for note in into.tables.notes if note.about.partition(".")[0] not in dropped)
        settings = {key: into.tables.settings.get(key) for key in ["name"]} | tables.settings
        tables = replace(
            tables,
            notes=(*still, *tables.notes),
            settings=settings if tables.settings else into.tables.settings,
        )
    crs = {"crs": options["crs"]} if "crs" in options else {}
    return Reading(replace(tables, settings=tables.settings | crs), drop.files, _counts(ledger.counts))


def _headers(drop: Drop) -> dict[str, dict[str, str]]:
    """By file, the headers that the readers would take for something else than was chosen."""
    headers: dict[str, dict[str, str]] = {}
    for part in drop.parts:
        for header, column in drop.columns(part).items():
            if column != (known_name(header, SCHEMAS[KINDS[drop.roles[part.name]]]) or ""):
                unit = (
                    re.search(r"\s*[(\[][^()\[\]]*[)\]]$", header)
                    if units_of(column) or column == "demand"
                    else None
                )
                headers.setdefault(part.name, {})[header] = (
                    column + (unit[0] if unit else "") or f"unused {header}"
                )
    return headers


def _counts(counts: dict[str, Any]) -> list[Any]:
    return [
        [
            what,
            float(own.read),
            float(own.used),
            {why: float(amount) for why, amount in own.set_aside.items()},
        ]
        for what, own in counts.items()
    ]


def _reworded(note: Note, files: Path) -> Note:
    return Note(
        in_app_words(_without(files, note), keeps_files=True) if "--" in note else _without(files, note),
        note.rank,
        note.about,
        note.value,
    )


def _without(folder: Path, text: str) -> str:
    return text.replace(f"{folder}{os.sep}", "").replace(str(folder), "The files")
