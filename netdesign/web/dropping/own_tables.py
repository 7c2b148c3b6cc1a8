"""A planner's own files, read in the roles and with the columns that were chosen for them."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from netdesign.web.dropping.drop import KIND_OF_ROLE, Drop
from netdesign.web.kept.versions import Version
from networks.importers.account import Ledger
from networks.importers.demand import Demand
from networks.log import Log
from networks.stored.folder import read_named_parts
from networks.tables import KINDS, Tables
from networks.tidy.columns import SCHEMAS, known_name, units_of

_UNIT = re.compile(r"\s*[(\[][^()\[\]]*[)\]]$")


def own_tables(
    drop: Drop, paths: dict[str, Path], options: dict[str, Any], into: Version | None, ledger: Ledger
) -> Tables:
    """What the files lack is that of the study which they go `into`, or else empty."""
    parts = {"links" if role == "existing" else role: path for role, path in paths.items()}
    dropped, headers, demand = set(parts), _headers(drop), _demand(parts, options)
    if into:
        parts = {
            kind: into.folder / f"{kind}.csv" for kind in into.as_read.frames if kind not in dropped
        } | parts
    for kind in (kind for kind in KINDS if kind not in parts):
        parts[kind] = drop.folder / f"{kind}.csv"
        parts[kind].write_text(",".join(SCHEMAS[kind].keys) + "\n")
    tables = read_named_parts(drop.files, parts, headers, options.get("encoding"))
    if demand:
        log = ledger.log = Log(
            "", [*tables.notes], [*tables.faults], options.get("encoding"), headers=headers
        )
        markets, sources = demand.markets(tables.stations, ledger), tables.sources | {"markets": demand.name}
        tables = replace(tables, markets=markets, sources=sources, demand_minutes=log.demand_period)
        tables = replace(tables, notes=tuple(log.notes), faults=tuple(log.faults))
    if into:
        notes = (
            *(note for note in into.tables.notes if note.about.partition(".")[0] not in dropped),
            *tables.notes,
        )
        tables = replace(tables, notes=notes, settings=into.tables.settings | tables.settings)
    return replace(tables, settings=tables.settings | ({"crs": options["crs"]} if "crs" in options else {}))


def _demand(parts: dict[str, Path], options: dict[str, Any]) -> Demand | None:
    """Taken out of the parts, where it needs what only an import does."""
    if "markets" not in parts or not ("zones" in parts or "origins" in options):
        return None
    own = {name: options[name] for name in ("origins", "catchment", "crs") if name in options}
    return Demand(parts.pop("markets"), parts.pop("alt_time", None), zones=parts.pop("zones", None), **own)


def _headers(drop: Drop) -> dict[str, dict[str, str]]:
    """By file, the headers that the readers would take for something else than was chosen."""
    return {
        part.name: {
            header: _header_for(column, header)
            for header, column in drop.columns(part).items()
            if column != (known_name(header, SCHEMAS[KIND_OF_ROLE[drop.roles[part.name]]]) or "")
        }
        for part in drop.parts
    }


def _header_for(column: str, header: str) -> str:
    """A unit in brackets still holds."""
    unit = _UNIT.search(header) if units_of(column) or column == "demand" else None
    return column + (unit[0] if unit else "") if column else f"unused {header}"
