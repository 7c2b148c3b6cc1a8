"""The trips of a feed that a study is made from: those of some routes, on one day."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from networks.errors import InputError, listed, refusal
from networks.formats.gtfs import MODES
from networks.importers.account import Ledger
from networks.importers.files import needed_file, read_columns
from networks.importers.gtfs.calendar import Calendar, parse_day
from networks.notes import Rank

TRIPS = "trips of vehicles"
_ON_RAILS = ("tram", "metro", "rail")


def running_trips(
    folder: Path,
    frequencies: pd.DataFrame,
    date: str | None,
    modes: str | None,
    routes: str | Sequence[str] | None,
    ledger: Ledger,
) -> tuple[pd.DataFrame, pd.Series]:
    """The trips by their id, each with its route's columns; and the ids of all in the feed."""
    log, known = ledger.log, _routes(folder, ledger)
    trips = read_columns(needed_file(folder, "trips.txt"), log, "route_id service_id trip_id", "block_id")
    trips, listed_ids = trips[["route_id", "service_id", "trip_id", "block_id"]], trips["trip_id"]
    if len(strays := frequencies["trip_id"][~frequencies["trip_id"].isin(listed_ids)]):
        text = f"its headways are set aside, as trips.txt lacks the trips {listed(strays, 3)}."
        log.about("frequencies.txt").doubt(text, sorted(strays.index))
    ledger.read(TRIPS, len(trips))
    trips = ledger.keep(TRIPS, trips, ~trips["trip_id"].duplicated(), "listed twice")
    trips = ledger.keep(TRIPS, trips, trips["route_id"].isin(known["route_id"]), "unknown route")
    if trips.empty:
        raise refusal("trips.txt", "has no trip on a route of routes.txt", "Check route_id in both files.")
    trips = trips.merge(known)
    if routes is not None:
        is_named = trips["route_id"].isin(_named(routes, known))
        trips = ledger.keep(TRIPS, trips, is_named, "of other routes (see --routes)", Rank.NOTE)
    is_chosen = modes is not None or routes is not None
    wanted = _wanted_modes((modes or "all") if is_chosen else None, list(trips["mode"].unique()))
    why_not, rank = f"not {' or '.join(wanted)} (see --modes)", Rank.NOTE if is_chosen else Rank.DOUBT
    trips = ledger.keep(TRIPS, trips, trips["mode"].isin(wanted), why_not, rank)
    calendar = Calendar(folder, log)
    trips = ledger.keep(TRIPS, trips, trips["service_id"].isin(calendar.ids), "in no calendar")
    runs = trips["trip_id"].map(frequencies.groupby("trip_id")["runs"].sum()).astype(float).fillna(1)
    day = calendar.usual_day(runs.groupby(trips["service_id"]).sum()) if date is None else parse_day(date)
    is_running = trips["service_id"].isin(calendar.services(day))
    if not is_running.any():
        raise refusal(
            "The feed", f"has no service on {day:%Y-%m-%d}", f"Give a day of service from {calendar.span()}."
        )
    log.note(f"The day is {day:%A %Y-%m-%d}; the feed covers {calendar.span()} (see --date).")
    if idle := sorted(set(trips["line"]) - set(trips["line"][is_running])):
        rank = Rank.NOTE if routes is None else Rank.DOUBT
        log.note(f"These routes do not run on that day, and are set aside: {listed(idle)}.", rank=rank)
    trips = ledger.keep(TRIPS, trips, is_running, f"not on {day:%Y-%m-%d}", None)
    return trips.set_index("trip_id"), listed_ids


def _routes(folder: Path, ledger: Ledger) -> pd.DataFrame:
    texts = "route_short_name route_long_name route_color continuous_pickup continuous_drop_off"
    numbers = "route_type vehicle_capacity"  # the second is our own
    routes = read_columns(needed_file(folder, "routes.txt"), ledger.log, "route_id", texts, numbers)
    routes = routes.dropna(subset="route_id").drop_duplicates("route_id")
    mode_of = {code: mode for mode, (codes, _) in MODES.items() for code in codes}
    return routes[["route_id", "route_short_name", "route_long_name"]].assign(
        mode=[mode_of.get(code, "other") for code in routes["route_type"]],
        line=routes["route_short_name"].fillna(routes["route_id"]),
        name=routes["route_short_name"].fillna(routes["route_long_name"]).fillna(routes["route_id"]),
        colour="#" + routes["route_color"].str.lower().str.extract("^#?([0-9a-f]{6})$", expand=False),
        vehicle_capacity=routes["vehicle_capacity"].where(lambda size: (size > 0) & (size < float("inf"))),
        stops_anywhere=stops_anywhere(routes),
    )


def stops_anywhere(table: pd.DataFrame) -> pd.Series:
    """Whether a route, or a trip after one call, lets riders on or off between its stops."""
    return table["continuous_pickup"].isin(list("023")) | table["continuous_drop_off"].isin(list("023"))


def _named(routes: str | Sequence[str], known: pd.DataFrame) -> list[str]:
    """The name that riders know comes before an id, which is often another route's number."""
    found: list[str] = []
    for name in routes.split(",") if isinstance(routes, str) else routes:
        wanted = str(name).strip().casefold()
        columns = ("route_short_name", "route_id", "route_long_name")
        matches = (known["route_id"][known[column].str.casefold() == wanted] for column in columns)
        ids = next((each for each in matches if len(each)), None)
        if ids is None:
            raise InputError(f"The feed has no route {name!r}. It has {listed(known['line'], 20)}.")
        found.extend(ids)
    return found


def _wanted_modes(modes: str | None, present: list[str]) -> list[str]:
    if modes is None:
        return [mode for mode in present if mode in _ON_RAILS] or present
    wanted = modes.lower().replace(",", " ").split()
    if wanted != ["all"] and not (set(wanted) <= set(MODES) and set(wanted) & set(present)):
        raise InputError(
            f"modes is {modes!r}, but the routes are {listed(present)}. Give some of these, or all."
        )
    return present if wanted == ["all"] else wanted
