"""A plan of lines as a GTFS feed, for routers and other planning tools."""

import zoneinfo
from collections.abc import Iterator
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

from netdesign.inputs.lines import Lines
from netdesign.inputs.network_data import NetworkData
from netdesign.inputs.sheet import Sheet
from netdesign.model.outcome import finite
from netdesign.results.colours import line_colours
from netdesign.results.reporting import cautions
from netdesign.results.result import ResultData
from netdesign.results.timetable import SERVICE, timetable
from networks.errors import InputError, refusal
from networks.formats.gtfs import DOUBTS_FILE, MODES, PUBLISHER, write_feed
from networks.importers.gtfs.calendar import WEEKDAYS, parse_day
from networks.importers.gtfs.service import parse_period
from networks.notes import Note, Rank, ranked
from networks.stored.doubts import notes_table

_URL = "https://example.com"  # the format demands one, and this domain is reserved for examples
_LONGEST_SHORT_NAME = 12  # characters, by the format's best practices
_SIZED_MODES = ("bus", "tram", "metro")  # those that a vehicle's size can suggest
_LIGHT = 140  # of 255: on a colour with more luma, black text reads better than white


def write_gtfs(
    network: NetworkData,
    result: ResultData | None,
    path: Path,
    *,
    hours: str | None = None,
    date: str | None = None,
    timezone: str | None = None,
) -> None:
    """The lines of the result, or today's of the network. They run daily for a year from the `date`."""
    lines = _lines(network, result, path.name)
    if timezone is not None and timezone not in zoneinfo.available_timezones():
        raise InputError(f"The timezone is {timezone!r}. Give one such as Europe/Madrid.")
    # The departures of a study per day are spread over all of it, as its waits are.
    hours = hours or ("00:00-24:00" if network.settings.period_minutes > 19 * 60 else "05:00-24:00")
    first = pd.Timestamp.today() if date is None else parse_day(date)
    days = {"start_date": f"{first:%Y%m%d}", "end_date": f"{first + pd.DateOffset(years=1):%Y%m%d}"}
    notes = _notes(network, result, hours, timezone)
    served = np.union1d(network.links.tail[lines.links], network.links.head[lines.links])
    agency = {"agency_id": "plan", "agency_name": network.name, "agency_url": _URL}
    info = {
        "feed_publisher_name": PUBLISHER,
        "feed_publisher_url": _URL,
        "feed_lang": "mul",
        "default_lang": "en",
    }
    info |= {f"feed_{end}": day for end, day in days.items()}
    tables = {
        "agency.txt": pd.DataFrame([agency | {"agency_timezone": timezone or "Etc/UTC"}]),
        "feed_info.txt": pd.DataFrame(
            [info | {"feed_version": network.fingerprint[:12], "feed_contact_url": _URL}]
        ),
        "calendar.txt": pd.DataFrame([{"service_id": SERVICE} | dict.fromkeys(WEEKDAYS, 1) | days]),
        "stops.txt": _stops(network, served),
        "routes.txt": _routes(network, lines, sum(note.rank == Rank.DOUBT for note in notes)),
        **timetable(network, lines, parse_period(hours)),
        "transfers.txt": pd.DataFrame(
            _walks(network, set(served.tolist())),
            columns=["from_stop_id", "to_stop_id", "transfer_type", "min_transfer_time"],
        ),
        DOUBTS_FILE: notes_table(notes)[["rank", "text"]],
    }
    write_feed(tables, path)


def _lines(network: NetworkData, result: ResultData | None, file: str) -> Lines:
    if network.lines is None:
        remedy = "Design lines with --set new_lines=N, or list them in lines.csv, and export that."
        raise refusal(file, "a GTFS feed needs lines, and this is a study of link capacities", remedy)
    if network.stations.lon is None:
        remedy = "Give the stations lat and lon, or set the crs of their x and y."
        raise refusal(file, "a GTFS feed needs real coordinates, and this is a plain diagram", remedy)
    lines: Lines = network.lines if result is None else result.response.design
    if not len(lines):
        raise refusal(file, "a GTFS feed needs lines, and none runs here", "Export a design that has some.")
    return lines


def _notes(
    network: NetworkData, result: ResultData | None, hours: str, timezone: str | None
) -> tuple[Note, ...]:
    assumed = [
        f"ASSUMED: the headways of the study's period hold every day in {hours}, with no timed changes."
    ]
    assumed += [] if timezone else ["ASSUMED: the time zone is UTC."]
    doubts = [Note(each, Rank.DOUBT) for each in (cautions(result) if result else ())]
    notes = ranked([*doubts, *network.notes, *(Note(each, Rank.ASSUMPTION) for each in assumed)])
    return tuple(note for note in notes if note.rank != Rank.NOTE)


def _stops(network: NetworkData, served: np.ndarray) -> pd.DataFrame:
    stops = network.stations.to_frame().iloc[served][["id", "name", "lat", "lon"]]
    return stops.round(7).add_prefix("stop_")


def _routes(network: NetworkData, lines: Lines, doubts: int) -> pd.DataFrame:
    """vehicle_capacity is our own column. Other programs pass over it."""
    links, name = network.links, network.stations.name
    first, last = links.tail[lines.links[lines.start[:-1]]], links.head[lines.links[lines.start[1:] - 1]]
    ends = np.where(first == last, "Loop from " + name[first], name[first] + " - " + name[last])
    is_short = np.array([len(each) <= _LONGEST_SHORT_NAME for each in lines.name])
    colours = [colour[1:].upper() for colour in line_colours(lines)]
    luma = np.array([list(bytes.fromhex(colour)) for colour in colours]) @ (0.299, 0.587, 0.114)
    warning = f" Doubts about its figures: {doubts}, in {DOUBTS_FILE}." if doubts else ""
    return pd.DataFrame(
        {
            "route_id": lines.id,
            "agency_id": "plan",
            "route_short_name": np.where(is_short, lines.name, ""),
            "route_long_name": np.where(is_short, ends, lines.name),
            "route_desc": f"A plan, not a timetable to travel by.{warning}",
            "route_type": [MODES[mode][0][0] for mode in _modes(network, lines)],
            "route_color": colours,
            "route_text_color": np.where(luma > _LIGHT, "000000", "FFFFFF"),
            "vehicle_capacity": finite(lines.vehicle_capacity),
        }
    )


def _modes(network: NetworkData, lines: Lines) -> Iterator[str]:
    """A line's own, or that of today's lines with its vehicle, or the one whose usual vehicle is nearest."""
    assert network.lines is not None
    today, table = network.lines, network.tables.lines
    stated = [] if table is None else [mode.lower() for mode in Sheet(table, "").texts("mode")]
    known = [place for place, mode in enumerate(stated) if mode in MODES and MODES[mode][0]]
    by_id = {today.id[place]: stated[place] for place in known}
    by_size = {today.vehicle_capacity[place]: stated[place] for place in known[::-1]}
    for id_, size in zip(lines.id, lines.vehicle_capacity, strict=True):
        nearest = min(_SIZED_MODES, key=lambda mode: abs(np.log(size / MODES[mode][1])))
        yield by_id.get(id_) or by_size.get(size) or nearest


def _walks(network: NetworkData, served: set[int]) -> Iterator[tuple[str, str, int, int]]:
    """From stop to stop in seconds, also by way of stations where no line calls."""
    links, stations, graph = network.links, network.stations, nx.MultiDiGraph()
    walks = np.flatnonzero(links.is_walk & links.is_allowed)
    graph.add_weighted_edges_from(
        zip(*(each[walks].tolist() for each in (links.tail, links.head, links.time)), strict=True)
    )
    for start in sorted(served.intersection(graph)):

        def goes_on(tail: int, head: int, key: int, start: int = start) -> bool:
            return tail == start or (tail not in served and bool(stations.through[tail]))

        minutes = nx.single_source_dijkstra_path_length(nx.subgraph_view(graph, filter_edge=goes_on), start)
        for end in sorted(served.intersection(minutes) - {start}):
            yield stations.id[start], stations.id[end], 2, round(60 * minutes[end])  # type 2 has a least time
