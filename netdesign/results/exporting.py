"""The files that a network or a result is exported as."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from netdesign.inputs.estimating import completed_markets
from netdesign.inputs.lines import Lines
from netdesign.inputs.network_data import NetworkData
from netdesign.results.reporting import cautions
from netdesign.results.result import ResultData
from networks.errors import refusal
from networks.formats.geojson import write_geojson
from networks.notes import Note, Rank, ranked
from networks.stored.doubts import DERIVED, NOTES_FILE, notes_table
from networks.stored.exported import MARKET_FIGURES, TOTALS, totals_table
from networks.stored.folder import write_tables
from networks.stored.settings_files import plain_settings, write_settings
from networks.tables import KINDS, write_csv
from solvers.arrays import Ints

if TYPE_CHECKING:
    from geopandas import GeoDataFrame
    from shapely import LineString

Sheets = dict[str, pd.DataFrame]

_UNITS = {
    "time, alt_time, access_time, delay, headway, round_trip_time": "minutes",
    "length": "km",
    "demand, capacity, flow, riders, boardings": "passengers per period; on a link, in one direction",
    "capacity or places, if empty": "no limit, as where vehicles have no size",
    "capacity_cost": "money per place and period",
    "fare, alt_cost": "money per trip",
    "fixed_cost, spending, revenue, cost, profit": "money per period",
}


def _sheets(network: NetworkData, result: ResultData | None) -> Sheets:
    """A result's own tables come first, and its network follows under input_."""
    sheets = {kind: frame.reset_index(drop=True) for kind, frame in network.tables.frames.items()}
    totals = totals_table({} if result is None else {kind: getattr(result, kind) for kind in KINDS})
    if result is not None:
        figures = {name: getattr(result, name) for name in ("status", "profit", "revenue", "cost", "riders")}
        summary = pd.DataFrame({name: [value] for name, value in figures.items()})
        inputs = {f"input_{kind}": table for kind, table in sheets.items()}
        sheets = result.tables | {"summary": summary} | inputs
    settings = {key: str(value) for key, value in plain_settings(network.tables.settings).items()}
    return sheets | {
        "doubts": _doubts(network, result),
        "settings": pd.DataFrame(settings.items(), columns=["setting", "value"], dtype="str"),
        "units": pd.DataFrame(_UNITS.items(), columns=["columns", "unit"]),
        TOTALS: totals,
    }


def _doubts(network: NetworkData, result: ResultData | None) -> pd.DataFrame:
    """Those that reading the export will find again, if they still hold, are marked as derived."""
    derived = [Note(each, Rank.DOUBT) for each in (cautions(result) if result else ())]
    derived += [note for note in network.notes if note not in network.tables.notes]
    return notes_table(ranked([*(Note(note, note.rank, DERIVED) for note in derived), *network.tables.notes]))


def _features(network: NetworkData, result: ResultData | None, sheets: Sheets) -> dict[str, "GeoDataFrame"]:
    """Stations, links and lines with their shapes. A links table holds the network's first directions."""
    import geopandas
    import shapely

    from networks.formats.gis import STRAIGHT

    stations, links, own = network.stations, network.links, slice(len(sheets["links"]))
    places = stations.places
    crs = None if stations.lon is None else 4326
    shapes = shapely.from_wkt(links.geometry[own])
    is_straight = shapely.is_missing(shapes) | (crs is None)
    straight = shapely.linestrings(np.stack([places[links.tail[own]], places[links.head[own]]], axis=1))
    points = sheets["stations"].drop(columns=["lat", "lon", "x", "y"], errors="ignore")
    rows = sheets["links"].drop(columns="geometry", errors="ignore").assign(**{STRAIGHT: is_straight})
    layers = {
        "links": geopandas.GeoDataFrame(rows, geometry=np.where(is_straight, straight, shapes), crs=crs),
        "stations": geopandas.GeoDataFrame(points, geometry=shapely.points(places), crs=crs),
    }
    lines = network.lines if result is None else result.response.design
    if isinstance(lines, Lines) and len(lines):
        table = sheets["lines"].drop(columns="geometry", errors="ignore")
        paths = [_line_shape(network, lines.route(line)) for line in range(len(lines))]
        layers["lines"] = geopandas.GeoDataFrame(table, geometry=paths, crs=crs)
    return layers


def _line_shape(network: NetworkData, route: Ints) -> "LineString":
    import shapely

    points = np.concatenate([network.points_along(link) for link in route])
    return shapely.remove_repeated_points(shapely.LineString(points))


def _write_geopackage(network: NetworkData, result: ResultData | None, path: Path) -> None:
    from networks.formats.layers import write_geopackage

    sheets = _sheets(network, result)
    write_geopackage(sheets | _features(network, result, sheets), path)


def _write_geojson(network: NetworkData, result: ResultData | None, path: Path) -> None:
    if network.stations.lon is None:
        remedy = "Give the stations lat and lon, or export a GeoPackage, which can hold a plain diagram."
        raise refusal(path.name, "GeoJSON needs real coordinates", remedy)
    write_tables(network.tables, path.parent)  # the draft's own folder
    write_csv(_doubts(network, result), path.parent / NOTES_FILE)
    files = {file.name: file.read_bytes().decode() for file in sorted(path.parent.iterdir())}
    write_geojson(_features(network, result, _sheets(network, result)), files, path)


def _write_workbook(network: NetworkData, result: ResultData | None, path: Path) -> None:
    from networks.formats.workbook_writing import write_workbook

    write_workbook(_sheets(network, result), path)


def _write_matrices(network: NetworkData, result: ResultData | None, path: Path) -> None:
    from networks.formats.omx import write_omx

    write_omx(
        network.stations.id.tolist(),
        _with_figures(network.tables.markets, result, "markets"),
        network.notes,
        path,
    )


def _with_figures(table: pd.DataFrame, result: ResultData | None, kind: str) -> pd.DataFrame:
    """An input table, with what the result says of its rows. In GMNS, `capacity` means cars per lane."""
    names = {
        "stations": {"boardings": "boardings", "alightings": "alightings"},
        "links": {"capacity": "places", "flow": "flow", "delay": "delay"},
        "markets": MARKET_FIGURES,
    }[kind]
    if result is None:
        return table
    if kind == "markets" and result.network.markets.estimate is not None:
        table = completed_markets(result.network).assign(estimate=result.network.markets.estimate)
    return table.assign(**{new: getattr(result, kind)[old].to_numpy() for old, new in names.items()})


def write_gmns(network: NetworkData, result: ResultData | None, folder: Path) -> None:
    """Our own columns stand beside those of the specification, so that importing it loses nothing."""
    stations, tables = network.stations, network.tables
    x, y = stations.places.T
    nodes = pd.DataFrame({"node_id": stations.id, "zone_id": stations.id, "x_coord": x, "y_coord": y})
    own = tables.stations.drop(columns=["id", "lat", "lon", "x", "y"], errors="ignore")
    write_csv(_beside(nodes, _with_figures(own, result, "stations")), folder / "node.csv")
    write_csv(_gmns_links(network, result), folder / "link.csv")
    names = {"origin": "o_zone_id", "destination": "d_zone_id", "demand": "volume"}
    write_csv(_with_figures(tables.markets, result, "markets").rename(columns=names), folder / "demand.csv")
    config = {
        "dataset_name": network.name,
        "short_length": "meter",
        "long_length": "kilometer",
        "speed": "kph",
        "crs": "none" if stations.lon is None else "4326",
        "geometry_field_format": "WKT",
        "id_type": "string",
    }
    write_csv(pd.DataFrame([config]), folder / "config.csv")
    write_settings({"name": network.name} | tables.settings, folder)
    write_csv(_doubts(network, result), folder / NOTES_FILE)
    for kind in tables.frames.keys() - set(KINDS):
        write_csv(tables.frames[kind], folder / f"{kind}.csv")


def _gmns_links(network: NetworkData, result: ResultData | None) -> pd.DataFrame:
    links, ids, given = network.links, network.stations.id, network.tables.links
    direction = np.arange(len(links))
    own = given.iloc[np.where(direction < len(given), direction, links.twin)].drop(columns=["from", "to"])
    standard = pd.DataFrame(
        {
            "link_id": links.id if len(set(links.id)) == len(links) else direction + 1,
            "from_node_id": ids[links.tail],
            "to_node_id": ids[links.head],
            "directed": True,
            "length": links.length,
            "free_speed": 60 * links.length / np.where(links.time > 0, links.time, np.nan),
            "geometry": links.geometry,
            "id": links.id,
        }
    )
    return _beside(standard, _with_figures(own, result, "links"))


def _beside(standard: pd.DataFrame, own: pd.DataFrame) -> pd.DataFrame:
    return standard.assign(**{name: column.array for name, column in own.items() if name not in standard})


WRITERS: dict[str, Callable[[NetworkData, ResultData | None, Path], None]] = {
    ".gpkg": _write_geopackage,
    ".geojson": _write_geojson,
    ".xlsx": _write_workbook,
    ".omx": _write_matrices,
}
