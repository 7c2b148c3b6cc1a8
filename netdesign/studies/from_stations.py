"""Start a study from a list of stations: existing links, and candidates to choose from."""

import math
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from netdesign.api.network import Network
from netdesign.inputs.places import coordinate_columns
from netdesign.inputs.settings import is_unset
from netdesign.inputs.validation import ValidInput, validate
from netdesign.studies.assumptions import is_line_study, with_starter_rules
from netdesign.studies.existing_lines import LineLists, as_source, with_departures, with_their_links
from netdesign.studies.line_limits import service_hours, starter_limits
from netdesign.studies.writing import without_markets, write_study
from networks.distance import local_km
from networks.errors import InputError, refusal
from networks.formats.sources import BOOKS, NAMES, named, parts_of
from networks.limits import check_limit
from networks.log import Log
from networks.notes import UNSET, Note, Rank
from networks.staging import check_target
from networks.stored.folder import lines_part
from networks.synthetic import candidates as pairing
from networks.synthetic.candidates import Pairs, Places
from networks.tables import Source, Tables, gather_tables
from networks.tidy.columns import SCHEMAS, plain
from networks.tidy.tidying import tidy_frame
from networks.tidy.unused import report_unused_parts

_EXISTING_CAPACITY = 10_000.0  # places per hour and direction: a metro train every five minutes
NEW_LINES = 2
_WIDEST_DIAGRAM = 500.0  # km


def new_study(
    stations: Source,
    out: str | PathLike[str],
    *,
    lines: LineLists | None = None,
    existing: Source | None = None,
    existing_capacity: float | None = None,
    demand: Source | None = None,
    trips: float | None = None,
    candidates: str = "nearest",
    neighbours: int = 3,
    max_time: float | None = None,
    **settings: Any,
) -> Network:
    """Write a study folder and return its network. Tables are files or (Geo)DataFrames.

    `lines` are today's, as a table or as {id: stations}. They, or `new_lines`, make it a line study.
    `existing` lists the links that exist; `existing_capacity` serves those with none of their own. Without a
    `demand` table, a gravity model shares out `trips`. Candidates join each station to its nearest
    `neighbours`, or follow the "delaunay" triangles, and take at most `max_time` minutes.
    """
    check_target(out)
    _check_options(
        candidates, neighbours=neighbours, max_time=max_time, trips=trips, existing_capacity=existing_capacity
    )
    others, unused = _with_own_sheets(stations, existing=existing, markets=demand, lines=as_source(lines))
    existing, demand = others["existing"], others["markets"]
    if demand is not None and trips:
        raise InputError("trips is the total of the gravity model. Leave it out, or the demand table.")
    if existing is None and existing_capacity:
        raise InputError("existing_capacity is given without existing links. Name their file too.")
    settings = {key: value for key, value in settings.items() if not is_unset(value)}
    settings = {"name": Path(out).resolve().name} | settings
    given = gather_tables(stations, existing, demand, settings, others["lines"])
    if demand is not None and given.markets.empty and not given.faults:
        raise refusal(given.sources["markets"], "has no trips", "Leave it out to get gravity demand.")
    given = replace(given, notes=(*given.notes, *unused))
    return study_from_tables(given, out, existing_capacity, trips, candidates, neighbours, max_time)


def study_from_tables(
    given: Tables,
    out: str | PathLike[str],
    existing_capacity: float | None = None,
    trips: float | None = None,
    candidates: str = "nearest",
    neighbours: int = 3,
    max_time: float | None = None,
) -> Network:
    """The same, from tables that have been read. Their links are those that exist."""
    given, guesses = with_departures(given)
    given, of_capacity = _with_existing_capacity(given, existing_capacity)
    if given.lines is not None:
        given = with_their_links(given, _validate_before_lengths(given))
    valid = _validate_before_lengths(given)
    places = _plane(valid)
    pairs, how = _candidate_pairs(places, np.column_stack(valid.link_ends), candidates, neighbours)
    tables = _with_candidates(given, valid, places, pairs)
    assumed: dict[str, Any] = {"two_way": True}
    if is_line_study(tables):
        assumed |= {"new_lines": NEW_LINES} | starter_limits(tables)
    if given.lines is None:
        guesses += of_capacity
    else:
        tables = _with_places_of_lines(tables, assumed)
    if max_time is not None:
        tables = _within(tables, len(given.links), max_time, assumed)
        how += f" Those that take over {max_time:g} minutes are left out."
    if valid.degrees is None:
        guesses.append(Note("ASSUMED: x and y are km, since no crs is set.", Rank.ASSUMPTION, "crs", UNSET))
    if "capital_cost_per_km" not in given.settings:
        free = "ASSUMED: track costs nothing to build, until you set capital_cost_per_km."
        guesses.append(Note(free, Rank.ASSUMPTION, "capital_cost_per_km", UNSET))
    tables = replace(tables, notes=(*tables.notes, *guesses))
    return write_study(tables, out, about=[how, *guesses], trips=trips, assumed=assumed)


def _with_own_sheets(
    stations: Source, **others: Source | None
) -> tuple[dict[str, Source | None], list[Note]]:
    """The other tables, from the stations' workbook unless given; and its unread sheets."""
    path = None if isinstance(stations, pd.DataFrame) else Path(stations).expanduser()
    if path is None or path.suffix.lower() not in BOOKS or len(parts := parts_of(path)) == 1:
        return others, []
    own = {
        kind: parts.get(named(list(parts), NAMES[kind]) or "") for kind in ("stations", "existing", "markets")
    }
    own["lines"] = parts.get(lines_part(parts, is_result=False) or "")
    others = {kind: own[kind] if source is None else source for kind, source in others.items()}
    used = {
        Path(each).name for each in (own["stations"], *others.values()) if isinstance(each, str | PathLike)
    }
    log = Log(path.name)
    if own["stations"]:  # otherwise the reader says which sheet it takes
        report_unused_parts((name for name, part in parts.items() if part.name not in used), log)
    return others, log.notes


def _check_options(candidates: str, **amounts: float | None) -> None:
    if candidates not in ("nearest", "delaunay"):
        raise InputError(f"candidates is {candidates!r}. Give nearest or delaunay.")
    for name, value in amounts.items():
        if value is not None and not 0 < value < math.inf:
            raise InputError(f"{name} is {value}. Give a number above 0.")


def _with_existing_capacity(given: Tables, capacity: float | None) -> tuple[Tables, list[Note]]:
    """A capacity for each existing link, and a remark if some are a guess."""
    links, log = given.links, Log(given.sources["links"], list(given.notes), list(given.faults))
    header = next((column for column in links if plain(column) == "capacity"), None)
    if header and "existing_capacity" not in links:  # in a list of what exists, it can mean nothing else
        own = tidy_frame(links[[header]].set_axis(["existing_capacity"], axis=1), SCHEMAS["links"], log)
        links = links.drop(columns=header).join(own)
        log.notes[:] = [note for note in log.notes if repr(header) not in note]
    known = links.get("existing_capacity", pd.Series(np.nan, index=links.index))
    usual = _EXISTING_CAPACITY * service_hours(given)
    links = links.assign(existing_capacity=known.fillna(capacity or usual))
    text = f"ASSUMED: existing links have {usual:,.0f} places each way (see links.csv)."
    guess = Note(text, Rank.ASSUMPTION, "links.existing_capacity", repr(usual))
    tables = replace(given, links=links, notes=tuple(log.notes), faults=tuple(log.faults))
    return tables, [] if capacity or known.notna().all() else [guess]


def _validate_before_lengths(given: Tables) -> ValidInput:
    """The faults of the user's own files. The lengths that they lack will follow from the coordinates."""
    links = given.links.assign(length=given.links["length"].fillna(0.0) if "length" in given.links else 0.0)
    return validate(with_starter_rules(replace(given, links=links)))


def _plane(valid: ValidInput) -> Places:
    file = valid.stations.file
    if len(valid.stations) < 2:
        raise refusal(file, "has one station", "A study needs two or more.")
    if valid.degrees is not None:
        return local_km(*valid.degrees)
    if coordinate_columns(valid.stations) is None:
        raise refusal(
            file, "has no coordinates", "Add lat and lon, or x and y: candidate links follow from them."
        )
    places = np.column_stack([valid.stations.numbers("x"), valid.stations.numbers("y")])
    if np.ptp(places, axis=0).max() > _WIDEST_DIAGRAM:
        raise refusal(
            file, "x and y are too far apart to be km", "Set their crs, as in --set crs=EPSG:25830."
        )
    return places


def _candidate_pairs(places: Places, existing: Pairs, method: str, neighbours: int) -> tuple[Pairs, str]:
    if method == "delaunay":
        pairs, how = pairing.delaunay_pairs(places), "follow the Delaunay triangles of the stations"
    else:
        check_limit("The study", len(places) * min(neighbours, len(places) - 1), "links")
        pairs = pairing.connected(places, pairing.nearest_pairs(places, neighbours))
        how = f"join each station to its {neighbours} nearest, and each cluster to the next"
    beside = ", except alongside existing lines" if len(existing) else ""
    return pairing.unserved(places, pairs, existing), f"The candidates in links.csv {how}{beside}."


def _with_candidates(given: Tables, valid: ValidInput, places: Places, pairs: Pairs) -> Tables:
    """Each track is listed once, or in both directions where the study is not two-way."""
    links, old = given.links, np.column_stack(valid.link_ends)
    if not valid.given.get("two_way", True):
        pairs = np.stack([pairs, pairs[:, ::-1]], axis=1).reshape(-1, 2)
    new = pd.DataFrame(
        {"from": valid.station_ids[pairs[:, 0]], "to": valid.station_ids[pairs[:, 1]]}, dtype="str"
    )
    links = pd.concat([links, new.assign(existing_capacity=0.0)], ignore_index=True) if len(old) else new
    links.index += 2  # the rows of links.csv
    if valid.degrees is None:
        straight = pairing.lengths(places, np.concatenate([old, pairs])) * valid.given.get("line_detour", 1.0)
        km = pd.Series(straight.round(4), index=links.index)
        links["length"] = links["length"].fillna(km) if "length" in links else km
    return replace(given, links=links, sources=given.sources | {"links": "links.csv"})


def _with_places_of_lines(tables: Tables, assumed: dict[str, Any]) -> Tables:
    """The track of today's lines exists, and still does if a planner deletes one of them."""
    links = without_markets(replace(tables, settings=assumed | tables.settings)).links
    places = np.maximum(links.existing_capacity, links.existing_capacity[links.twin])
    return replace(tables, links=tables.links.assign(existing_capacity=places[: len(tables.links)]))


def _within(tables: Tables, existing: int, max_time: float, assumed: dict[str, Any]) -> Tables:
    minutes = without_markets(replace(tables, settings=assumed | tables.settings)).links.time
    minutes = minutes[: len(tables.links)]
    return replace(tables, links=tables.links[(minutes <= max_time) | (np.arange(len(minutes)) < existing)])
