"""The columns of each table: their names, the other names that people give them, and their units."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import lru_cache

from networks.errors import listed
from networks.log import Log
from networks.notes import UNSET, Note, Rank

MINUTES_IN = {
    **dict.fromkeys(("min", "mins", "minute", "minutes"), 1.0),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1 / 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 60.0),
}
KM_IN = {
    **dict.fromkeys(("km", "kilometre", "kilometres", "kilometer", "kilometers"), 1.0),
    **dict.fromkeys(("m", "metre", "metres", "meter", "meters"), 0.001),
    **dict.fromkeys(("mi", "mile", "miles"), 1.609344),
    **dict.fromkeys(("ft", "foot", "feet"), 0.0003048),
}
_PERIOD_MINUTES = {
    **dict.fromkeys(("h", "hr", "hour", "hourly"), 60.0),
    **dict.fromkeys(("day", "daily", "weekday", "24h"), 1440.0),
    **dict.fromkeys(("week", "weekly"), 7 * 1440.0),
    **dict.fromkeys(("month", "monthly"), 365 * 1440.0 / 12),
    **dict.fromkeys(("year", "yearly", "annual", "annum"), 365 * 1440.0),
}
_COUNTED = re.compile(r"riders|boardings|passengers|pax|(^|_)counts?(_|$)|gate")
_MULTIPLES = re.compile(r"(^|_)(k|000s?|1000s?|thousands?|millions?)(_|$)")
_BRACKETS = re.compile(r"[(\[]([^()\[\]]{0,60})[)\]]\s*$")
_SHAPEFILE_NAME_LENGTH = 10


@dataclass(frozen=True)
class Schema:
    """Each column's name, with its other names in order of preference."""

    texts: Mapping[str, str]
    numbers: Mapping[str, str]
    keys: tuple[str, ...]  # the columns that say what a row is about
    limit: str = "rows"
    families: tuple[str, ...] = ()  # beginnings of further number columns
    aliases: dict[str, tuple[str, int]] = field(init=False, default_factory=dict)

    def __post_init__(self) -> None:
        for name, others in {**self.texts, **self.numbers}.items():
            for rank, alias in enumerate([name, *others.split()]):
                self.aliases.setdefault(alias.replace("_", ""), (name, rank))

    def is_number(self, column: str) -> bool:
        return column in self.numbers or column.startswith(self.families)


def _ends(*words: str) -> str:
    endings = (
        "",
        "_id",
        "_station",
        "_station_id",
        "_stop",
        "_stop_id",
        "_node",
        "_node_id",
        "_zone",
        "_zone_id",
    )
    return " ".join(word + ending for word in words for ending in (*endings, "_taz", "_code"))


_FROM = _ends("from", "origin", "orig", "source", "start", "o") + " tail a_node init_node u entry"
_TO = _ends("to", "destination", "dest", "target", "end", "d") + " head b_node term_node v exit"
_LINK_TEXTS = {"from": _FROM, "to": _TO, "id": "link_id edge_id segment_id"}
_PLACE = {
    "lat": "latitude stop_lat station_lat",
    "lon": "longitude lng long stop_lon station_lon",
    "x": "x_coord easting",
    "y": "y_coord northing",
}
_CODES = "station_id stop_id node_id code station_code stop_code station stop node"

SCHEMAS = {
    "stations": Schema(
        {"id": _CODES, "name": "station_name stop_name node_name label", "similar_to": "similar_station"},
        {
            **_PLACE,
            "fixed_cost": "",
            "capital_cost": "",
            "through": "",
            "may_end": "",
            "access_time": "",
            "population": "pop residents inhabitants",
            "jobs": "employment",
        },
        keys=("id",),
        limit="stations",
    ),
    "links": Schema(
        {**_LINK_TEXTS, "name": "link_name", "project": "", "geometry": "wkt geom"},
        {
            "time": "travel_time run_time running_time minutes duration",
            "length": "distance dist km",
            "capacity_cost": "cost_per_place unit_cost cost",
            "existing_capacity": "current_capacity",
            "min_capacity": "minimum_capacity committed_capacity",
            "max_capacity": "maximum_capacity capacity_limit",
            "fixed_cost": "",
            "capital_cost": "",
            "is_road": "",
            "is_walk": "",
            "is_idle": "",
        },
        keys=("from", "to"),
        limit="links",
    ),
    "markets": Schema(
        {"origin": _FROM, "destination": _TO},
        {
            "demand": "trips volume passengers pax flow total count ridership",
            "fare": "price ticket_price",
            "alt_time": "alternative_time incumbent_time car_time",
            "alt_cost": "alternative_cost incumbent_cost car_cost",
            "access_time": "",
            "mode_constant": "",
        },
        keys=("origin", "destination"),
        limit="markets",
        families=("alt_time_", "alt_cost_"),
    ),
    "lines": Schema(
        {
            "id": "line_id line route_id route",
            "stations": "stops station_list stop_list",
            "name": "line_name route_name",
            "colour": "color route_color",
            "mode": "",
            "may_change": "",
            "links": "",
        },
        {
            "departures": "frequency",
            "headway": "",
            "vehicle_capacity": "vehicle_size",
            "one_way": "",
            "vehicle_hours": "",
            "round_trip_time": "",
        },
        keys=("id",),
        limit="lines",
    ),
    "projects": Schema(
        {
            "id": "project project_id",
            "name": "project_name",
            "requires": "require needs depends_on prerequisites",
            "excludes": "exclude conflicts_with",
        },
        {},
        keys=("id",),
        limit="projects",
    ),
    "capacities": Schema(
        _LINK_TEXTS, {"capacity": "places cap", "delay": ""}, keys=("from", "to"), limit="links"
    ),
    "zones": Schema({"id": "zone_id zone taz code"}, _PLACE, keys=("id",), limit="stations"),
    "skim": Schema(
        {"origin": _FROM, "destination": _TO},
        {"time": "alt_time travel_time car_time minutes", "value": "fare alt_cost cost access_time"},
        keys=("origin", "destination"),
        families=("alt_time_", "alt_cost_"),
    ),
    "settings": Schema({"setting": "key name", "value": ""}, {}, keys=("setting",)),
    "units": Schema({"columns": "", "unit": ""}, {}, keys=("columns",)),
    "doubts": Schema(dict.fromkeys(("text", "rank", "about", "value"), ""), {}, keys=("text",)),
}


@dataclass(frozen=True)
class Match:
    """The column that a header stands for."""

    column: str
    rank: int  # lower is a closer match
    unit: str = ""


@lru_cache(maxsize=4096)  # the search for a header asks of the same cells again and again
def plain(header: str) -> str:
    """`Travel Time` as `travel_time`."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", header).casefold()).strip("_")


def units_of(column: str) -> Mapping[str, float]:
    if column == "length":
        return KM_IN
    return MINUTES_IN if column.endswith(("time", "headway")) or column.startswith("alt_time_") else {}


def match(header: str, schema: Schema) -> Match | None:
    """Reads `Travel time (h)` and `length_m` too, and names that a Shapefile has cut."""
    brackets = _BRACKETS.search(header)
    name, unit = (plain(header[: brackets.start()]), plain(brackets[1])) if brackets else (plain(header), "")
    if found := schema.aliases.get(name.replace("_", "")):
        return Match(*found, unit)
    stem, _, last = name.rpartition("_")
    if (last in MINUTES_IN or last in KM_IN) and stem.count("_") < 4 and not unit:
        before = match(stem, schema)
        if before is not None and last in units_of(before.column):
            return Match(before.column, before.rank, last)
    words = name.split("_")
    if (periods := [word for word in words if word in _PERIOD_MINUTES]) and not unit:
        rest = "".join(word for word in words if word not in (*periods, "per", "peak", "average"))
        if schema.aliases.get(rest, ("",))[0] == "demand":
            return Match("demand", len(schema.aliases), periods[0])
    if name.startswith(schema.families):
        return Match(name, 0, unit)
    if len(header) == _SHAPEFILE_NAME_LENGTH:
        whole = [
            column
            for column, others in {**schema.texts, **schema.numbers}.items()
            if any(alias.startswith(header.lower()) for alias in (column, *others.split()))
        ]
        if len(whole) == 1:
            return Match(whole[0], len(schema.aliases))
    return None


def name_columns(headers: Iterable[str], schema: Schema, log: Log) -> list[tuple[str, float]]:
    """For each header, its column's name and the factor to our units. Unknown headers stay as they are."""
    headers = list(headers)
    matches = [match(header, schema) for header in headers]
    rivals: dict[str, list[tuple[int, int]]] = {}
    for position, found in enumerate(matches):
        if found is not None:
            rivals.setdefault(found.column, []).append((found.rank, position))
    named = [(header, 1.0) for header in headers]
    for column, ranked in rivals.items():
        (rank, chosen), *others = sorted(ranked)
        alike = [headers[position] for _, position in sorted(ranked)]
        if others and (others[0][0] == rank or (rank > 0 and schema.is_number(column))):
            log.fault(f"{len(alike)} columns could be {column} ({listed(alike)})", f"Name only one {column}.")
        elif rank > 0 and (others or schema.is_number(column)) and column not in _PLACE:
            log.note(f"{alike[0]!r} is read as {column}.")
        named[chosen] = (column, _factor(headers[chosen], matches[chosen], log))
    absent = [column for column in schema.numbers if column not in rivals and "_" in column]
    for header, found in zip(headers, matches, strict=True):
        if found is None and (near := get_close_matches(plain(header), absent, 1, 0.92)):
            log.fault(f"column {header!r} looks like {near[0]} misspelt", "Correct it, or rename it clearly.")
    return named


def _factor(header: str, found: Match | None, log: Log) -> float:
    if found is not None and found.column == "demand":
        _note_kind_of_demand(header, found.unit, log)
    if found is None or not found.unit:
        return 1.0
    units = units_of(found.column)
    if (units and found.unit not in units) or _MULTIPLES.search(found.unit):
        remedy = "Give times in minutes, lengths in km and other figures in full, and drop the brackets."
        log.fault(f"the unit of {header!r} is not understood", remedy)
    factor = units.get(found.unit, 1.0)
    if factor != 1:
        log.note(f"{header!r} is converted to {'km' if units is KM_IN else 'minutes'}.")
    return factor


def _note_kind_of_demand(header: str, unit: str, log: Log) -> None:
    log.demand_minutes.extend(_PERIOD_MINUTES[word] for word in unit.split("_") if word in _PERIOD_MINUTES)
    if _COUNTED.search(plain(f"{log.file} {header}")):
        remedy = "If these are today's riders, set base_share; otherwise the logit splits them a second time."
        text = f"{log.file}: {header!r} is read as trips by all modes. {remedy}"
        log.notes.append(Note(text, Rank.DOUBT, "base_share", UNSET))


def period_word(minutes: float) -> str:
    """The word by which a header names this period of the demand."""
    return next(word for word, own in _PERIOD_MINUTES.items() if own == minutes)


def known_name(header: object, schema: Schema) -> str | None:
    found = match(str(header).strip(), schema)
    return None if found is None else found.column
