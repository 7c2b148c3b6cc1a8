"""What a map shows, and its compact form for the page's script."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

DESIRE_LINES = 150  # of each kind, and at most two per station: more would hide one another
SHARED_FLOWS = 300_000  # pairs of links on a page, at about 8 bytes each
SHAPE_TOLERANCE = 2e-5  # degrees: about 2 m
DIAGRAM_SIZE = 1000.0

# The columns that reach the script, where a table has them. What is infinite or unknown arrives as null.
STATION_COLUMNS = ("size", "no_build_size", "is_new", "transfers", "spending", "capital_cost", "stage")
LINK_COLUMNS = (
    *("status", "capacity", "existing_capacity", "flow", "delay", "time", "length", "departures", "headway"),
    *("stage", "spending", "capital_cost", "is_paired"),  # the capital of a pair is that of both directions
)
LINE_COLUMNS = (
    *("id", "name", "colour", "status", "departures", "no_build_departures", "headway", "vehicle_capacity"),
    *("length", "round_trip_time", "vehicles", "boardings", "peak_load", "cost", "revenue"),
)
SEGMENT_COLUMNS = ("line", "is_back", "is_new", "flow", "places", "boardings", "alightings")


class Figure(NamedTuple):
    """A headline figure. The page formats it, since it also shows the change between two designs."""

    label: str
    value: float
    is_share: bool = False
    no_build: float = math.nan
    unit: str = ""  # shown after the value


@dataclass(frozen=True)
class Drawing:
    """One design, or a network's candidates. The ends of links and markets are positions in `stations`."""

    label: str
    stations: pd.DataFrame  # id, name, x, y (lon and lat on a real map), size, and any of STATION_COLUMNS
    links: (
        pd.DataFrame
    )  # id, tail, head, name, geometry (WKT from tail, or None), status, and any of LINK_COLUMNS
    markets: pd.DataFrame  # origin, destination, captured, lost
    figures: Sequence[Figure]
    period: str  # as in "per hour"
    currency: str = ""
    notes: Sequence[str] = ()  # what no reader should miss, the weightiest first
    assumed: Sequence[str] = ()  # the inputs that are made up
    asides: Mapping[str, Sequence[str]] = field(default_factory=dict)  # folded away under headings
    shared_flow: sparse.csr_array | None = None  # links by links: the riders who take both
    top_markets: pd.DataFrame = field(  # each link's largest markets, in order
        default_factory=lambda: pd.DataFrame(columns=["link", "origin", "destination", "riders"], dtype=int)
    )
    stages: Sequence[str] = ()  # of a phased design, such as their years; a `stage` counts them from 1
    # A table of lines, and one of their segments as they are run, whose `line` and `link` are positions.
    plan: tuple[pd.DataFrame, pd.DataFrame] | None = None


def page_data(drawings: Sequence[Drawing], geographic: bool) -> dict[str, Any]:
    """Stations are matched between the drawings by id, links by their ends, and parallel links by id."""
    stations = pd.concat([each.stations for each in drawings]).drop_duplicates("id").set_index("id")
    places = [stations.index.get_indexer(each.stations["id"]) for each in drawings]
    keyed = _keyed_links(drawings, places)
    links = pd.concat(keyed)
    links = links[~links.index.duplicated()]
    x, y = stations["x"].to_numpy(), stations["y"].to_numpy()
    west, south, scale = 0.0, 0.0, 1.0
    if not geographic:
        west, south, scale = x.min(), y.min(), DIAGRAM_SIZE / (max(np.ptp(x), np.ptp(y)) or 1.0)
        x, y = (x - west) * scale, (y - south) * scale
    designs = [
        _design(each, place, links.index.get_indexer(own.index), SHARED_FLOWS // len(drawings))
        for each, place, own in zip(drawings, places, keyed, strict=True)
    ]
    tail, head = (links.index.get_level_values(end).tolist() for end in (0, 1))
    shapes = _shapes(links["geometry"]) if geographic else {}
    run = {link for each in designs if each["segments"] for link in each["segments"]["at"]}
    ends = {link: (tail[link], head[link]) for link in sorted(run)}
    return {
        "frame": {"west": float(west), "south": float(south), "scale": float(scale)},
        "stations": {
            "id": stations.index.tolist(),
            "name": stations["name"].tolist(),
            "x": x.round(6).tolist(),
            "y": y.round(6).tolist(),
        },
        "links": {
            "tail": tail,
            "head": head,
            "name": links["name"].fillna("").tolist(),
            "shape": shapes,
            "along": _tracks(ends, np.column_stack([x, y]), shapes, geographic) if ends else {},
        },
        "designs": designs,
    }


def _keyed_links(drawings: Sequence[Drawing], places: Sequence[np.ndarray]) -> list[pd.DataFrame]:
    """An id counts only between stations that have parallel links, so that renumbering changes nothing."""
    ends = [
        pd.MultiIndex.from_arrays([place[each.links["tail"]], place[each.links["head"]]])
        for each, place in zip(drawings, places, strict=True)
    ]
    parallel = [pair for own in ends for pair in own[own.duplicated()]]
    return [
        each.links[["name", "geometry"]]
        .set_index(own)
        .set_index(np.where(own.isin(parallel), each.links["id"], ""), append=True)
        for each, own in zip(drawings, ends, strict=True)
    ]


def _tracks(
    ends: dict[int, tuple[int, int]],
    places: np.ndarray,
    shapes: dict[int, list[list[float]]],
    geographic: bool,
) -> dict[int, list[int]]:
    from maps.tracks import shared_tracks

    def path(link: int) -> np.ndarray:
        start, end = places[list(ends[link])]
        points = np.array([start, *shapes.get(link, []), end]) - places[0]
        if geographic:
            points[:, 0] = ((points[:, 0] + 180) % 360 - 180) * math.cos(math.radians(places[0, 1]))
        return points

    return shared_tracks(ends, {link: path(link) for link in ends})


def _shapes(wkt: pd.Series) -> dict[int, list[list[float]]]:
    """The (lon, lat) points of each link that has a shape."""
    given = wkt.reset_index(drop=True).dropna()
    if given.empty:
        return {}
    import geopandas

    points = geopandas.GeoSeries.from_wkt(given).simplify(SHAPE_TOLERANCE).get_coordinates().round(6)
    values = points.to_numpy()
    return {int(link): values[rows].tolist() for link, rows in points.groupby(level=0).indices.items()}


def _design(drawing: Drawing, station: np.ndarray, link: np.ndarray, room: int) -> dict[str, Any]:
    """`station` and `link` give the page's position for each of the drawing's own."""
    plan, top = drawing.plan, drawing.top_markets
    return {
        "label": drawing.label,
        "figures": [
            {"label": label, "isShare": is_share, "unit": unit}
            | dict(zip(("value", "noBuild"), _numbers([value, no_build], 12), strict=True))
            for label, value, is_share, no_build, unit in drawing.figures
        ],
        "period": drawing.period,
        "currency": drawing.currency,
        "notes": list(drawing.notes),
        "stages": list(drawing.stages),
        "assumed": list(drawing.assumed),
        "asides": {title: list(lines) for title, lines in drawing.asides.items()},
        "stations": {"at": station.tolist()} | _columns(drawing.stations, STATION_COLUMNS),
        "links": {"at": link.tolist()} | _columns(drawing.links, LINK_COLUMNS),
        "lines": plan and _columns(plan[0], LINE_COLUMNS),
        "segments": plan and {"at": link[plan[1]["link"]].tolist()} | _columns(plan[1], SEGMENT_COLUMNS),
        "desire": _desire_lines(drawing.markets, station),
        "shared": None if drawing.shared_flow is None else _shared_flows(drawing.shared_flow, room),
        "topMarkets": {
            "link": link[top["link"]].tolist(),
            "origin": station[top["origin"]].tolist(),
            "destination": station[top["destination"]].tolist(),
            "riders": _numbers(top["riders"], 4),
        },
    }


def _columns(table: pd.DataFrame, names: Sequence[str]) -> dict[str, list[Any]]:
    def plain(column: pd.Series) -> list[Any]:
        if column.dtype.kind == "f":
            return _numbers(column)
        return (column.astype(int) if column.dtype == bool else column).tolist()

    return {name: plain(table[name]) for name in names if name in table}


def _numbers(values: ArrayLike, digits: int = 7) -> list[float | None]:
    plain = np.asarray(values, dtype=float).tolist()
    return [float(f"{value:.{digits}g}") if math.isfinite(value) else None for value in plain]


def _desire_lines(markets: pd.DataFrame, station: np.ndarray) -> dict[str, list[list[Any]]]:
    """The largest pairs of stations, both directions together, as [one, other, trips]."""
    between = markets[markets["origin"] != markets["destination"]]
    origin, destination = between["origin"].to_numpy(), between["destination"].to_numpy()
    pair = (np.minimum(origin, destination), np.maximum(origin, destination))
    lines = {}
    for kind in ("captured", "lost"):
        trips = sparse.csr_array((between[kind].to_numpy(), pair), shape=(len(station),) * 2).tocoo()
        top = largest(trips.data, min(2 * len(station), DESIRE_LINES))
        ends = (station[trips.row[top]].tolist(), station[trips.col[top]].tolist())
        lines[kind] = [list(line) for line in zip(*ends, _numbers(trips.data[top]), strict=True)]
    return lines


def largest(values: np.ndarray, count: int) -> np.ndarray:
    """The positions of the largest values above 0, smallest first."""
    chosen = np.argpartition(values, -count)[-count:] if len(values) > count else np.arange(len(values))
    chosen = chosen[values[chosen] > 0]
    return chosen[np.argsort(values[chosen])]


def _shared_flows(shared: sparse.csr_array, room: int) -> dict[str, Any]:
    """For each link, the thousandths of its riders that are on each other link; the smallest are left out."""
    row = np.repeat(np.arange(shared.shape[0]), np.diff(shared.indptr))
    own = shared.diagonal()[row]
    thousandths = np.rint(1000 * shared.data / np.where(own > 0, own, np.inf)).astype(int)
    at_least = np.bincount(thousandths, minlength=1001)[::-1].cumsum()[::-1]
    least = int(np.clip(np.count_nonzero(at_least > room), 1, 1000))
    kept = thousandths >= least
    return {
        "least": least,
        "start": np.searchsorted(row[kept], np.arange(shared.shape[0] + 1)).tolist(),
        "link": shared.indices[kept].tolist(),
        "thousandths": thousandths[kept].tolist(),
    }
