"""Stations and links as they are drawn on the map. Each change also gives what it had to assume."""

from dataclasses import replace

import numpy as np
import pandas as pd

from netdesign.api.network import Network
from netdesign.inputs.places import coordinate_columns
from netdesign.inputs.sheet import Sheet
from netdesign.studies.assumptions import assumed_settings
from netdesign.web.editing.cells import with_rows, with_values, without_idle_estimate
from netdesign.web.kept.records import free_name
from netdesign.web.words import spaced
from networks.distance import great_circle_km
from networks.errors import InputError, some
from networks.notes import Note, Rank
from networks.tables import Tables
from solvers.arrays import Floats, Ints

# What grows with a link's length, and the setting by which a rule would give it.
_BY_LENGTH = {
    "time": "line_speed",
    "length": None,
    "capacity_cost": "operating_cost_per_place_km",
    "fixed_cost": "capital_cost_per_km",
    "capital_cost": "capital_cost_per_km",
}


def has_places(network: Network) -> bool:
    """Without coordinates of its own a map is only a layout, on which no distance means anything."""
    return coordinate_columns(Sheet(network.tables.stations, "")) is not None


def with_station(network: Network, east: float, north: float, has_trips: bool) -> tuple[Tables, list[str]]:
    """The last of the stations. With `has_trips`, it is like the nearest station that has any."""
    tables, stations = network.tables, network.stations
    name = free_name("New station", set(stations.name))
    row: dict[str, object] = {
        "id": free_name("new", set(stations.id), ""),
        "name": name,
        **_coordinates(network, east, north),
    }
    costs = {}
    if not network.settings.capital_cost_per_station:
        given = tables.stations.filter(["fixed_cost", "capital_cost"])
        costs = {column: _rough(own[own > 0].median()) for column, own in given.items() if (own > 0).any()}
    tables, said = _with_assumed(with_rows(tables, "stations", [row | costs]), "stations", name, costs)
    if not (has_trips and len(counted := counted_stations(network))):
        return tables, said
    other = counted[nearest(network, counted, np.array([east, north]))]
    like = f"{name} is given as many trips as {stations.name[other]}, the nearest station."
    return with_trips_like(network, tables, tables.stations.index[-1], stations.id[other]), [like, *said]


def counted_stations(network: Network) -> Ints:
    """Those whose trips are given."""
    markets = network.markets
    is_given = (markets.demand > 0) & ~markets.is_estimated
    return np.union1d(markets.origin[is_given], markets.destination[is_given])


def with_trips_like(network: Network, tables: Tables, row: int, other: str) -> Tables:
    """Refused where the setting that this needs would give trips to further stations."""
    tables = with_values(tables, "stations", [row], {"similar_to": other or np.nan})
    if not other or network.settings.estimate_demand:
        return without_idle_estimate(tables)
    rest = tables.stations.drop(index=[row, *tables.stations.index[counted_stations(network)]])
    if len(rest := rest[rest.filter(["similar_to", "population", "jobs"]).notna().any(axis=1)]):
        names = some(rest.get("name", rest["id"]).fillna(rest["id"]).tolist(), 3)
        raise InputError(f"An estimate would give trips to {names} too. If it should, set estimate_demand.")
    settings = {"estimate_demand": True}
    notes = (*tables.notes, *assumed_settings(settings, settings))
    return replace(tables, settings=tables.settings | settings, notes=notes)


def moved(network: Network, station: int, east: float, north: float) -> tuple[Tables, list[str]]:
    """Its links lose their shapes, and figures that they have of their own change with their length."""
    tables, links, before = network.tables, network.links, _places(network)
    after = before.copy()
    after[:, station] = east, north
    tables = with_values(
        tables, "stations", [tables.stations.index[station]], _coordinates(network, east, north)
    )
    tail, head = links.tail[: len(tables.links)], links.head[: len(tables.links)]
    was, now = (_apart(network, places[:, tail], places[:, head]) for places in (before, after))
    is_at = (tail == station) | (head == station)
    stretch = np.divide(now, was, out=np.ones(len(was)), where=was > 0)
    own = [
        column for column in _BY_LENGTH if column in tables.links and (tables.links[column][is_at] > 0).any()
    ]
    scaled = {
        column: tables.links[column].mask(is_at, (tables.links[column] * stretch).round(6)) for column in own
    }
    tables = with_values(
        replace(tables, links=tables.links.assign(**scaled)),
        "links",
        tables.links.index[is_at],
        {"geometry": np.nan},
    )
    return tables, [
        f"Its links' {', '.join(map(spaced, own))} changed in proportion to their length."
    ] * bool(own)


def with_link(network: Network, start: int, end: int) -> tuple[Tables, list[str]]:
    """A candidate in each direction that has none."""
    tables, links, stations = network.tables, network.links, network.stations
    if start == end:
        raise InputError("A link joins two stations. Pick another for its other end.")
    ways = {
        (one, other): np.flatnonzero((links.tail == one) & (links.head == other) & ~links.is_walk)
        for one, other in ((start, end), (end, start))
    }
    if not (lacking := [ends for ends, found in ways.items() if not len(found)]):
        raise InputError(f"There is a link between {stations.name[start]} and {stations.name[end]} already.")
    if len(lacking) == 1:
        opposite = tables.links.iloc[ways[lacking[0][::-1]][0]]
        figures = opposite.filter(list(_BY_LENGTH)).dropna().astype(float).to_dict()
    else:
        figures = _usual_figures(network, start, end)
    rows = [{"from": stations.id[one], "to": stations.id[other], **figures} for one, other in lacking]
    tables = with_rows(tables, "links", rows[: 1 if network.settings.two_way else 2])
    return _with_assumed(tables, "links", " to ".join(stations.name[list(lacking[0])]), figures)


def _usual_figures(network: Network, start: int, end: int) -> dict[str, float]:
    """Those that no rule gives a link, in the usual proportion to its length."""
    sheet, links, places = Sheet(network.tables.links, ""), network.links, _places(network)
    listed = slice(len(sheet))
    apart = _apart(network, places[:, links.tail[listed]], places[:, links.head[listed]])
    length, figures = _apart(network, places[:, [start]], places[:, [end]])[0], {}
    for column, rule in _BY_LENGTH.items():
        by_rule = network.stations.lon if rule is None else getattr(network.settings, rule)
        is_known = (sheet.numbers(column) > 0) & (apart > 0) & ~links.is_walk[listed]
        if by_rule is None and is_known.any():
            figures[column] = _rough(np.median(sheet.numbers(column)[is_known] / apart[is_known]) * length)
    return figures


def rows_of(network: Network, link: int) -> pd.DataFrame:
    """Those of both its directions."""
    listed = network.tables.links
    return listed.iloc[[way for way in (link, network.links.back[link]) if 0 <= way < len(listed)]]


def nearest(network: Network, stations: Ints, place: Floats) -> int:
    """Which of them lies nearest to a place on the map."""
    return int(_apart(network, map_places(network)[:, stations], place[:, None]).argmin())


def map_places(network: Network) -> Floats:
    """(2, stations)"""
    stations = network.stations
    return np.array([stations.x, stations.y] if stations.lon is None else [stations.lon, stations.lat])


def _with_assumed(
    tables: Tables, kind: str, title: str, figures: dict[str, float]
) -> tuple[Tables, list[str]]:
    notes = [
        Note(
            f"ASSUMED: {title} has a {spaced(column)} of {value:,.15g}, in line with the other {kind}.",
            Rank.ASSUMPTION,
            f"{kind}.{column}",
            repr(value),
        )
        for column, value in figures.items()
    ]
    return replace(tables, notes=(*tables.notes, *notes)), list(notes)


def _rough(value: float) -> float:
    return float(f"{value:.3g}")


def _places(network: Network) -> Floats:
    """Those that stand for real distances."""
    if not has_places(network):
        raise InputError(
            "The stations have no coordinates, so nothing can be placed. Give them some in Tables."
        )
    return map_places(network)


def _apart(network: Network, ones: Floats, others: Floats) -> Floats:
    return np.hypot(*(ones - others)) if network.stations.lon is None else great_circle_km(*ones, *others)


def _coordinates(network: Network, east: float, north: float) -> dict[str, float]:
    """A place on the map, in the columns and the system of the stations' table."""
    _places(network)
    columns, crs = coordinate_columns(Sheet(network.tables.stations, "")), network.settings.crs
    assert columns is not None
    if columns == ("x", "y") and crs:
        from pyproj import Transformer

        own = Transformer.from_crs(4326, f"EPSG:{crs}" if crs.isdecimal() else crs, always_xy=True)
        east, north = own.transform(east, north)
    return dict(zip(columns, (round(east, 6), round(north, 6)), strict=True))
