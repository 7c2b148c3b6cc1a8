"""Stations and links as they are drawn on the map. Each change also gives what it had to assume."""

from dataclasses import replace

import numpy as np
import pandas as pd

from netdesign.api.network import Network
from netdesign.inputs.places import coordinate_columns
from netdesign.inputs.sheet import Sheet
from netdesign.web.editing.cells import with_rows, with_values
from netdesign.web.kept.records import free_name
from netdesign.web.words import spaced
from networks.distance import great_circle_km
from networks.errors import InputError
from networks.notes import Note, Rank
from networks.tables import Tables
from solvers.arrays import Floats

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
    markets = network.markets
    is_counted = (markets.demand > 0) & ~markets.is_estimated
    counted = np.union1d(markets.origin[is_counted], markets.destination[is_counted])
    if not (has_trips and len(counted)):
        return tables, said
    other = counted[_apart(network, _places(network)[:, counted], np.array([[east], [north]])).argmin()]
    like = f"{name} is given as many trips as {stations.name[other]}, the nearest station."
    return with_trips_like(tables, tables.stations.index[-1], stations.id[other]), [like, *said]


def with_trips_like(tables: Tables, row: int, other: str) -> Tables:
    tables = with_values(tables, "stations", [row], {"similar_to": other or np.nan})
    return replace(tables, settings=tables.settings | {"estimate_demand": True}) if other else tables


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
    """A candidate in both directions. What no rule gives it, it has in the usual proportion to its length."""
    tables, links, stations, places = network.tables, network.links, network.stations, _places(network)
    title = f"{stations.name[start]} to {stations.name[end]}"
    if start == end:
        raise InputError("A link joins two stations. Pick another for its other end.")
    ends = [
        (one, other)
        for one, other in ((start, end), (end, start))
        if not ((links.tail == one) & (links.head == other) & ~links.is_walk).any()
    ]
    if not ends:
        raise InputError(f"There is a link from {title} already.")
    listed = slice(len(tables.links))
    apart = _apart(network, places[:, links.tail[listed]], places[:, links.head[listed]])
    length, figures = _apart(network, places[:, [start]], places[:, [end]])[0], {}
    for column, rule in _BY_LENGTH.items():
        has_rule = stations.lon is not None if rule is None else getattr(network.settings, rule) is not None
        given = Sheet(tables.links, "").numbers(column)
        if not has_rule and (is_known := (given > 0) & (apart > 0) & ~links.is_walk[listed]).any():
            figures[column] = _rough(np.median(given[is_known] / apart[is_known]) * length)
    rows = [{"from": stations.id[one], "to": stations.id[other], **figures} for one, other in ends]
    return _with_assumed(
        with_rows(tables, "links", rows[: 1 if network.settings.two_way else 2]), "links", title, figures
    )


def with_both_ways(network: Network, link: int, **values: object) -> Tables:
    tables = network.tables
    ways = [each for each in (link, network.links.back[link]) if 0 <= each < len(tables.links)]
    return with_values(tables, "links", tables.links.index[ways], values)


def nearest(network: Network, ids: list[str], station: int) -> int:
    """Which of these lies nearest to the station."""
    stations = network.stations
    places = np.array([stations.x, stations.y] if stations.lon is None else [stations.lon, stations.lat])
    return int(
        _apart(network, places[:, pd.Index(stations.id).get_indexer(ids)], places[:, [station]]).argmin()
    )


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
    """(2, stations), as the map has them."""
    if not has_places(network):
        raise InputError(
            "The stations have no coordinates, so nothing can be placed. Give them some in Tables."
        )
    stations = network.stations
    return np.array([stations.x, stations.y] if stations.lon is None else [stations.lon, stations.lat])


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
