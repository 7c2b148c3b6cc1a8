"""Dropped files as a study's tables, through the readers of the commands."""

import json
import os
import uuid
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from netdesign.inputs.places import coordinate_columns
from netdesign.inputs.sheet import Sheet
from netdesign.results.guarding import INPUTS
from netdesign.studies.assumptions import assumed_settings, is_line_study, with_starter_rules
from netdesign.studies.from_stations import NEW_LINES, study_from_tables
from netdesign.studies.importing import import_network
from netdesign.studies.line_limits import starter_limits
from netdesign.studies.writing import write_study
from netdesign.web.dropping.drop import OF_DEMAND, ROLES, Drop
from netdesign.web.dropping.options import given_options
from netdesign.web.dropping.own_tables import own_tables
from netdesign.web.kept.versions import Version, unmendable
from netdesign.web.words import in_app_words
from networks.errors import InputError, refusal
from networks.importers.account import Ledger
from networks.notes import Note, Rank
from networks.stored.folder import read_network
from networks.tables import KINDS, Tables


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
    ledger = Ledger()
    found = Reading(own_tables(drop, paths, options, into, ledger), drop.files, _counts(ledger.counts))
    if "markets" in paths and found.tables.markets.empty and not found.tables.faults:
        raise refusal(paths["markets"].name, "has no trips", "Choose another table, or leave it unused.")
    has_settings = found.tables.settings.keys() - {"name", "crs", "encoding"}
    if into or unmendable(found.tables) or (has_settings and paths.keys() >= set(KINDS)):
        return found
    settings = {"name": drop.record["name"]} | (
        {"new_lines": NEW_LINES} if options.get("design") == "lines" else {}
    )
    tables = replace(found.tables, settings=settings | found.tables.settings)
    if "links" in paths and _has_nothing_to_measure_by(tables):
        note = Note("ASSUMED: the other mode goes along the links.", Rank.ASSUMPTION, "links.is_road")
        tables = replace(tables, links=tables.links.assign(is_road=1.0), notes=(*tables.notes, note))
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
        return replace(found, tables=ruled, unfinished=None if paths.keys() >= set(KINDS) else how)


def _has_nothing_to_measure_by(tables: Tables) -> bool:
    """Whether the starter rules for fares and the other mode would find no distances."""
    links, markets = Sheet(tables.links, ""), Sheet(tables.markets, "")
    has_ways = (
        links.has_values("is_road")
        or links.numbers("existing_capacity", 0.0).any()
        or tables.lines is not None
    )
    has_figures = markets.has_values("fare") and markets.has_values("alt_time")
    return not (coordinate_columns(Sheet(tables.stations, "")) or has_ways or has_figures)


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
