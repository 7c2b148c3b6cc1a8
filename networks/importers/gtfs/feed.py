"""The steps from a feed to the tables of a study."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from networks.errors import listed, refusal
from networks.formats.archive import opened_folder
from networks.formats.gtfs import DOUBTS_FILE, PUBLISHER
from networks.importers.account import Ledger, rank_by_share
from networks.importers.demand import Demand
from networks.importers.files import optional_columns, present
from networks.importers.gtfs.calls import timed_calls
from networks.importers.gtfs.lines import departures_by_link, lines_of, note_fit
from networks.importers.gtfs.links import hops_of, ride_links, vehicle_sizes
from networks.importers.gtfs.patterns import regular_patterns, running_patterns
from networks.importers.gtfs.service import departures, parse_period, read_frequencies
from networks.importers.gtfs.stations import merge_stops, read_stops
from networks.importers.gtfs.transfers import nearby_pairs, transfer_links
from networks.importers.gtfs.trips import running_trips
from networks.log import Log
from networks.tables import Tables

_USUAL_WALK = 250.0  # metres, which is about four minutes


def read(
    source: Path,
    ledger: Ledger,
    demand: Demand | None,
    *,
    date: str | None = None,
    period: str = "07:00-08:00",
    modes: str | None = None,
    routes: str | Sequence[str] | None = None,
    vehicle_capacity: float | None = None,
    merge_distance: float | None = None,
    walk_distance: float | None = None,
    lines: bool = True,
) -> Tables:
    log, window = ledger.log, parse_period(period)
    with opened_folder(source) as folder:
        if is_ours := _is_ours(folder, log):  # its stops are stations already, and it lists every walk
            modes, merge_distance, walk_distance = modes or "all", merge_distance or 0, walk_distance or 0
        frequencies = read_frequencies(folder, log)
        trips, listed_trips = running_trips(folder, frequencies, date, modes, routes, ledger)
        about = "lines.vehicle_capacity" if lines else "links.existing_capacity"
        trips["vehicle_capacity"] = vehicle_sizes(trips, vehicle_capacity, about, log)
        stops = read_stops(folder, ledger)
        calls = timed_calls(folder, trips, listed_trips, stops, ledger)
        log.raise_faults()
        calls["mode"] = calls["trip_id"].map(trips["mode"])
        stations, station_of = merge_stops(stops, calls, merge_distance, ledger)
        # In their order, a trip's calls are now its stop pattern, with the minute at which it leaves each.
        calls["station"] = calls["stop_id"].map(station_of)
        hops = hops_of(calls).join(trips[["route_id", "line", "vehicle_capacity"]], on="trip_id")
        nearby = nearby_pairs(stations, walk_distance)
        if lines and walk_distance is None:
            nearby = _usual_walks(stations, hops, log)
        walks = transfer_links(folder, trips, calls, stations, station_of, nearby, ledger)
        _note_unread(folder, trips, log)
    hops["departures"] = departures(hops, frequencies, window)
    in_period = hops["trip_id"][(hops["departures"] > 0) & (hops["from"] != hops["to"])].nunique()
    patterns = running_patterns(hops, frequencies["trip_id"], window, is_ours) if lines else []
    if not (in_period or any(pattern.departures for pattern in patterns)):
        raise refusal(
            "The feed", f"has no departure in {period} on that day", "Give another --period or --date."
        )
    gives = "lines" if lines else "capacity"
    log.note(f"All the day's trips give links; the {in_period:,} in {period} give {gives} (see --period).")
    links, today, minutes = ride_links(hops, log), None, window[1] - window[0]
    if lines:
        patterns = regular_patterns(patterns, minutes, ledger)
        today = lines_of(patterns, trips.drop_duplicates("route_id"), stations)
        run = departures_by_link(today)
        note_fit(run, hops, log)
        links["existing_capacity"] *= [run[link] > 0 for link in zip(links["from"], links["to"], strict=True)]
    if (is_idle := links["existing_capacity"] == 0).any():  # served only at other times
        links["is_idle"] = is_idle.astype(float)
    links = _with_walks(links, walks, lines, log)
    _note_parts(stations, links, log)
    markets = None if demand is None else demand.markets(stations, ledger, station_of)
    files = ("stops.txt", "stop_times.txt")
    return ledger.tables((stations, links, markets), files, today, period_minutes=minutes)


def _is_ours(folder: Path, log: Log) -> bool:
    """Whether we wrote this feed. Its doubts then go to the log."""
    info = optional_columns(
        folder, "feed_info.txt", log, "", "feed_publisher_name feed_start_date feed_end_date"
    )
    if not (info["feed_publisher_name"] == PUBLISHER).any():
        return False
    notes = optional_columns(folder, DOUBTS_FILE, log, "", "rank text")
    for text in notes["text"][notes["rank"] == "doubt"].dropna():
        log.about("The study of this feed").doubt(text)
    return True


def _usual_walks(stations: pd.DataFrame, hops: pd.DataFrame, log: Log) -> pd.DataFrame:
    """Most feeds leave it to a router to find the way across the street. Along a line, people ride."""
    pairs, rides = nearby_pairs(stations, _USUAL_WALK), hops[["from", "to"]].drop_duplicates()
    rides = pd.MultiIndex.from_arrays(np.concatenate([rides, rides[["to", "from"]]]).T)
    pairs = pairs[~pd.MultiIndex.from_frame(pairs).isin(rides)]
    if len(pairs):
        text = f"ASSUMED: riders walk between stations within {_USUAL_WALK:g} m (see --walk-distance)."
        log.assume(text, "links.is_walk")
    return pairs


def _with_walks(links: pd.DataFrame, walks: pd.DataFrame, has_lines: bool, log: Log) -> pd.DataFrame:
    if walks.empty:
        return links
    kind = "walks" if has_lines else "links whose capacity is free"
    log.note(f"{len(walks):,} transfers between stations are {kind}.")
    marks = {"is_walk": 1.0} if has_lines else {"capacity_cost": 0.0, "fixed_cost": 0.0}
    return pd.concat([links, walks.assign(**marks)], ignore_index=True)


def _note_parts(stations: pd.DataFrame, links: pd.DataFrame, log: Log) -> None:
    ends = tuple(pd.Index(stations["id"]).get_indexer(links[end]) for end in ("from", "to"))
    _, part = connected_components(
        coo_array((np.ones(len(links)), ends), (len(stations),) * 2), connection="strong"
    )
    if apart := len(stations) - np.bincount(part).max():
        log.note(
            f"{apart:,} of the {len(stations):,} stations have no way both to and from the main network. "
            "If riders walk between nearby stops, give --walk-distance.",
            rank=rank_by_share(apart, len(stations)),
        )


def _note_unread(folder: Path, trips: pd.DataFrame, log: Log) -> None:
    if fares := present(folder, "fare_*.txt"):
        log.note(f"The feed's fares ({listed(fares, 3)}) are set aside.", about="fare_flat")
    if present(folder, "shapes.txt"):
        log.note("shapes.txt is set aside, so lengths follow from straight lines.", about="links.length")
    if trips["block_id"].notna().any():
        log.note("block_id is set aside: only transfers.txt joins trips that end and begin at two stations.")
