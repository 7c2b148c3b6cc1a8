"""A GTFS feed as an existing network: stations, run times, and the places offered in one period."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from networks.archive import find_file, opened_folder
from networks.distance import great_circle_km
from networks.errors import InputError, listed, refusal
from networks.importers.account import Ledger
from networks.importers.files import needed_file, read_columns
from networks.importers.gtfs_service import Calendar, departures, minutes, parse_period
from networks.importers.gtfs_stations import merge_stops
from networks.log import Log
from networks.tables import Tables

# Each mode's route types, basic and extended, and round figures for the places in one of its vehicles.
_MODES: dict[str, tuple[Sequence[int], int]] = {
    "tram": ((0, 5, *range(900, 1000)), 250),
    "metro": ((1, 12, *range(400, 700)), 1000),
    "rail": ((2, *range(100, 200), *range(300, 400)), 800),
    "bus": ((3, 11, *range(200, 300), *range(700, 900)), 80),
    "ferry": ((4, *range(1000, 1100), 1200), 300),
    "other": ((), 80),
}
_ON_RAILS = ("tram", "metro", "rail")
_SHORTEST_HOP = 0.5  # minutes; timetables to the minute give 0 between close stops
_WALK_MINUTES = 3.0


def read(
    source: Path,
    ledger: Ledger,
    *,
    date: str | None = None,
    period: str = "07:00-08:00",
    modes: str | None = None,
    vehicle_capacity: float | None = None,
    merge_distance: float | None = None,
) -> Tables:
    log, window = ledger.log, parse_period(period)
    with opened_folder(source) as folder:
        trips = _running_trips(folder, modes, date, ledger)
        stops = _file(folder, "stops", log, "stop_id", "stop_name parent_station", "stop_lat stop_lon")
        calls = _file(
            folder,
            "stop_times",
            log,
            "trip_id stop_id",
            "arrival_time departure_time",
            "stop_sequence shape_dist_traveled",
        )
        frequencies = _optional(folder, "frequencies", log, "trip_id start_time end_time", "", "headway_secs")
        transfers = _optional(
            folder, "transfers", log, "", "from_stop_id to_stop_id", "transfer_type min_transfer_time"
        )
    ledger.read("stops", len(stops))
    stops = ledger.keep(
        "stops", stops, ~stops.duplicated(["stop_id", "stop_lat", "stop_lon"]), "listed twice"
    )
    if (is_clash := stops["stop_id"].duplicated(keep=False)).any():
        raise refusal("stops.txt", "duplicate stop_id", "Give each stop its own.", *stops.index[is_clash])
    hops = _hops(_timed_calls(calls, trips, stops, ledger))
    hops["departures"] = departures(hops, frequencies, window, log.about("frequencies.txt"))
    log.raise_faults()
    hops = hops.join(trips.set_index("trip_id")[["mode", "line"]], on="trip_id")
    ledger.keep(
        "trips of vehicles",
        trips,
        trips["trip_id"].isin(hops["trip_id"].unique()),
        "fewer than two timed stops",
    )
    in_period = hops["trip_id"][hops["departures"] > 0].nunique()
    log.note(f"All the day's trips give links; the {in_period:,} in {period} give capacity (see --period).")
    if not in_period:
        raise refusal(
            "The feed", f"has no departure in {period} on that day", "Give another --period or --date."
        )
    metres = merge_distance or (500 if hops["mode"].isin(("metro", "rail")).all() else 100)
    stations, station_of = merge_stops(stops, pd.concat([hops["from"], hops["to"]]), metres / 1000)
    ledger.keep("stops", stops, stops["stop_id"].isin([*station_of.index, *stations["id"]]), "not served")
    log.note(
        f"{len(station_of):,} stops make {len(stations):,} stations: "
        f"by parent station, else by name within {metres:g} m."
    )
    links = _links(
        hops.assign(**{end: hops[end].map(station_of) for end in ("from", "to")}), vehicle_capacity, log
    )
    if transfers is not None:
        links = _with_walks(links, transfers, station_of, log)
    files = ("stops.txt", "stop_times.txt")
    return ledger.tables((stations, links, None), files, period_minutes=window[1] - window[0])


def _file(folder: Path, name: str, log: Log, *columns: str) -> pd.DataFrame:
    return read_columns(needed_file(folder, f"{name}.txt"), log, *columns)


def _optional(folder: Path, name: str, log: Log, *columns: str) -> pd.DataFrame | None:
    file = find_file(folder, f"{name}.txt")
    return read_columns(file, log, *columns) if file and file.stat().st_size else None


def _running_trips(folder: Path, modes: str | None, date: str | None, ledger: Ledger) -> pd.DataFrame:
    log = ledger.log
    routes = _file(folder, "routes", log, "route_id", "route_short_name", "route_type").drop_duplicates(
        "route_id"
    )
    mode_of = {code: mode for mode, (codes, _) in _MODES.items() for code in codes}
    routes["mode"] = [mode_of.get(code, "other") for code in routes["route_type"]]
    routes["line"] = routes["route_short_name"].fillna(routes["route_id"])
    trips = _file(folder, "trips", log, "route_id service_id trip_id")[["route_id", "service_id", "trip_id"]]
    ledger.read(what := "trips of vehicles", len(trips))
    trips = ledger.keep(what, trips, ~trips["trip_id"].duplicated(), "listed twice")
    trips = ledger.keep(what, trips, trips["route_id"].isin(routes["route_id"]), "unknown route")
    trips = trips.merge(routes[["route_id", "mode", "line"]])
    wanted = _wanted_modes(modes, list(trips["mode"].unique()))
    trips = ledger.keep(what, trips, trips["mode"].isin(wanted), f"not {' or '.join(wanted)} (see --modes)")
    calendar = Calendar(folder, log)
    day = calendar.usual_day(trips["service_id"].value_counts()) if date is None else _day(date)
    trips = ledger.keep(
        what, trips, trips["service_id"].isin(calendar.services(day)), f"not on {day:%Y-%m-%d}"
    )
    if trips.empty:
        raise refusal(
            "The feed", f"has no service on {day:%Y-%m-%d}", f"Give a day of service from {calendar.span()}."
        )
    log.note(f"The day is {day:%A %Y-%m-%d}; the feed covers {calendar.span()} (see --date).")
    return trips


def _wanted_modes(modes: str | None, present: list[str]) -> list[str]:
    if modes is None:
        return [mode for mode in present if mode in _ON_RAILS] or present
    wanted = modes.lower().replace(",", " ").split()
    if wanted != ["all"] and not (set(wanted) <= set(_MODES) and set(wanted) & set(present)):
        raise InputError(
            f"modes is {modes!r}, but the feed has {listed(present)}. Give some of these, or all."
        )
    return present if wanted == ["all"] else wanted


def _day(date: str) -> pd.Timestamp:
    day = pd.to_datetime(str(date).replace("-", ""), format="%Y%m%d", errors="coerce")
    if pd.isna(day):
        raise InputError(f"The date is {date!r}. Write it as YYYY-MM-DD.")
    return day


def _timed_calls(
    calls: pd.DataFrame, trips: pd.DataFrame, stops: pd.DataFrame, ledger: Ledger
) -> pd.DataFrame:
    """The calls in order, each with the minute it leaves. Blank times are shared out by distance."""
    log, what = ledger.log.about("stop_times.txt"), "stop times"
    ledger.read(what, len(calls))
    calls = ledger.keep(what, calls, calls["trip_id"].isin(trips["trip_id"]), "of trips set aside")
    for column, is_wrong in (
        ("stop_id", ~calls["stop_id"].isin(stops["stop_id"].dropna())),
        ("stop_sequence", calls["stop_sequence"].isna()),
    ):
        if is_wrong.any():
            raise refusal(log.file, f"{column} is empty or unknown", "Correct it.", *calls.index[is_wrong])
    calls = ledger.keep(what, calls, ~calls.duplicated(["trip_id", "stop_sequence"]), "listed twice")
    calls = calls.sort_values(["trip_id", "stop_sequence"])
    trip = pd.factorize(calls["trip_id"])[0]
    arrives, leaves = (
        pd.Series(minutes(calls, name, log), calls.index) for name in ("arrival_time", "departure_time")
    )
    is_last = np.diff(trip, append=-1) != 0
    given = leaves.fillna(arrives).mask(
        is_last, arrives.fillna(leaves)
    )  # a layover at the end is no run time
    if given.isna().any():
        along = _distance_along(calls, trip, stops)
        timed = pd.DataFrame({"minute": given, "km": along.where(given.notna())}).groupby(trip)
        before, after = timed.ffill(), timed.bfill()
        share = ((along - before["km"]) / (after["km"] - before["km"])).fillna(0.5)
        filled = given.fillna(before["minute"] + share * (after["minute"] - before["minute"]))
        log.note(f"{filled.count() - given.count():,} blank times are interpolated by distance.")
        given = filled
    calls = calls[["trip_id", "stop_id"]].assign(leaves=given)
    return ledger.keep(what, calls, given.notna(), "blank, before a trip's first time or after its last")


def _distance_along(calls: pd.DataFrame, trip: np.ndarray, stops: pd.DataFrame) -> pd.Series:
    places = stops.set_index("stop_id").loc[calls["stop_id"], ["stop_lon", "stop_lat"]].to_numpy()
    with np.errstate(invalid="ignore"):  # stops that are nowhere are reported with the stations
        steps = np.nan_to_num(great_circle_km(*np.roll(places, 1, axis=0).T, *places.T))
    stated = calls["shape_dist_traveled"]
    return stated.mask(stated.isna().groupby(trip).transform("any"), pd.Series(steps.cumsum(), calls.index))


def _hops(calls: pd.DataFrame) -> pd.DataFrame:
    """Times run from departure to departure, so that each dwell counts once."""
    following = calls.shift(-1)
    hops = calls.rename(columns={"stop_id": "from"}).assign(
        to=following["stop_id"],
        time=following["leaves"] - calls["leaves"],
        offset=calls["leaves"] - calls.groupby("trip_id")["leaves"].transform("first"),
    )
    return hops[calls["trip_id"] == following["trip_id"]]


def _links(hops: pd.DataFrame, vehicle_capacity: float | None, log: Log) -> pd.DataFrame:
    places = {mode: vehicle_capacity or _MODES[mode][1] for mode in hops["mode"].unique()}
    if vehicle_capacity is None:
        sizes = ", ".join(f"{size} in a {mode} vehicle" for mode, size in places.items())
        log.note(f"ASSUMED: places are {sizes} (see --vehicle-capacity).")
    hops = hops[hops["from"] != hops["to"]].assign(places=hops["departures"] * hops["mode"].map(places))
    hops["period_time"] = hops["time"].where(hops["departures"] > 0)
    links = hops.groupby(["from", "to"], sort=False).agg(
        name=("line", lambda lines: ", ".join(sorted(lines.dropna().unique()))),
        time=("time", "median"),
        period_time=("period_time", "median"),
        existing_capacity=("places", "sum"),
    )
    links["time"] = links.pop("period_time").fillna(links["time"])
    if short := int((links["time"] < _SHORTEST_HOP).sum()):
        log.note(f"{short:,} run times below {_SHORTEST_HOP} minutes are raised to that.")
    links = links.assign(time=links["time"].clip(lower=_SHORTEST_HOP)).round(3).reset_index()
    if (is_express := _skips_stations(links, hops)).any():
        log.note(f"{is_express.sum():,} links skip stations that other trips serve, and are named (express).")
        links["name"] = links["name"].mask(is_express, links["name"] + " (express)")
    return links


def _skips_stations(links: pd.DataFrame, hops: pd.DataFrame) -> np.ndarray:
    """Whether some trip calls at a link's start and, a few stations later, at its end."""
    ends, trips = pd.MultiIndex.from_frame(links[["from", "to"]]), hops.groupby("trip_id")["to"]
    later = pd.concat(
        [hops[["from"]].assign(to=trips.shift(-calls)).dropna().drop_duplicates() for calls in range(1, 9)]
    )
    return ends.isin(pd.MultiIndex.from_frame(later))


def _with_walks(
    links: pd.DataFrame, transfers: pd.DataFrame, station_of: pd.Series, log: Log
) -> pd.DataFrame:
    """A transfer between two stations is a walk, with room for everyone at no cost."""
    station = {each: each for each in station_of} | station_of.to_dict()
    allowed = transfers[~(transfers["transfer_type"] > 2)]
    walks = pd.DataFrame({end: allowed[f"{end}_stop_id"].map(station) for end in ("from", "to")}, dtype="str")
    walks = walks.assign(time=(allowed["min_transfer_time"] / 60).fillna(_WALK_MINUTES)).dropna()
    walks = walks[walks["from"] != walks["to"]].drop_duplicates(["from", "to"])
    if walks.empty:
        return links
    log.note(f"{len(walks):,} transfers between stations are links named walk, whose capacity is free.")
    return pd.concat([links, walks.assign(name="walk", capacity_cost=0.0)], ignore_index=True)
