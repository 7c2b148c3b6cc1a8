"""A plan of lines as the trips, stop times and shapes of a GTFS feed."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from netdesign.inputs.lines import Lines
from netdesign.inputs.network_data import NetworkData
from networks.distance import great_circle_km
from networks.errors import InputError
from networks.limits import LIMITS
from solvers.arrays import Floats, Ints

SERVICE = "daily"
_STAGGER = (5**0.5 - 1) / 2  # of a headway, from one line to the next: any number of lines then spread evenly
_DECIMALS = 6  # of a degree, which is 0.1 m


class _Way(NamedTuple):
    """One direction of a line."""

    line: str
    direction: int
    links: Ints
    starts: Floats  # minutes after midnight

    @property
    def id(self) -> str:
        return f"{self.line}-{self.direction}"


def timetable(network: NetworkData, lines: Lines, hours: tuple[float, float]) -> dict[str, pd.DataFrame]:
    """Each line leaves both of its ends at an even headway through the `hours`, in minutes after midnight."""
    links, stations = network.links, network.stations
    has_shapes = any(links.geometry[lines.links])
    trips, calls, shapes = [], [], []
    for way in _ways(network, lines, hours):
        stops = np.append(links.tail[way.links[0]], links.head[way.links])
        ids = [f"{way.id}-{number}" for number in range(1, len(way.starts) + 1)]
        trip: dict[str, object] = {"route_id": way.line, "service_id": SERVICE, "trip_id": ids}
        trip |= {"trip_headsign": stations.name[stops[-1]], "direction_id": way.direction}
        offsets = np.round(60 * np.append(0.0, links.time[way.links].cumsum()))
        call = {
            "trip_id": np.repeat(np.array(ids, dtype=object), len(stops)),
            "seconds": np.add.outer(np.round(60 * way.starts), offsets).ravel().astype(np.int64),
            "stop_id": np.tile(stations.id[stops], len(ids)),
            "stop_sequence": np.tile(np.arange(1, len(stops) + 1), len(ids)),
        }
        if has_shapes:
            shape, km = _shape(network, way)
            shapes.append(shape)
            trip["shape_id"], call["shape_dist_traveled"] = way.id, np.tile(km, len(ids))
        trips.append(pd.DataFrame(trip))
        calls.append(pd.DataFrame(call))
    times = pd.concat(calls, ignore_index=True)
    clocks = _clocks(times.pop("seconds"))
    times.insert(1, "arrival_time", clocks)
    times.insert(2, "departure_time", clocks)
    tables = {"trips.txt": pd.concat(trips, ignore_index=True), "stop_times.txt": times}
    return tables | ({"shapes.txt": pd.concat(shapes, ignore_index=True)} if shapes else {})


def _ways(network: NetworkData, lines: Lines, hours: tuple[float, float]) -> Iterator[_Way]:
    back, span = network.links.back, hours[1] - hours[0]
    headways = network.settings.period_minutes / lines.departures
    rows = (np.ceil(span / headways) * (np.diff(lines.start) + 1) * (2 - lines.one_way)).sum()
    if rows > LIMITS["rows"]:
        raise InputError(
            f"The feed would have {rows:,.0f} stop times; the limit is {LIMITS['rows']:,}. Shorten --hours."
        )
    for line, headway in enumerate(headways):
        starts = np.arange(hours[0] + line * _STAGGER % 1 * min(headway, span), hours[1], headway)
        yield _Way(lines.id[line], 0, lines.route(line), starts)
        if not lines.one_way[line]:
            yield _Way(lines.id[line], 1, back[lines.route(line)[::-1]], starts)


def _clocks(seconds: pd.Series) -> pd.Series:
    codes, distinct = pd.factorize(seconds)
    texts = [f"{each // 3600:02d}:{each // 60 % 60:02d}:{each % 60:02d}" for each in distinct]
    return pd.Series(pd.array(texts, dtype="str").take(codes))


def _shape(network: NetworkData, way: _Way) -> tuple[pd.DataFrame, Floats]:
    """Its points, and the km to each call. Those must rise, so a way with a link of no length has none."""
    parts = [network.points_along(link) for link in way.links]
    points = np.concatenate(parts).round(_DECIMALS)
    steps = great_circle_km(*points[:-1].T, *points[1:].T)
    km = np.append(0.0, steps.cumsum()).round(_DECIMALS)
    is_new = np.diff(km, prepend=-1.0) > 0
    is_new[-1] |= is_new.sum() < 2
    shape = {"shape_id": way.id, "shape_pt_lat": points[is_new, 1], "shape_pt_lon": points[is_new, 0]}
    shape |= {"shape_pt_sequence": np.arange(1, is_new.sum() + 1), "shape_dist_traveled": km[is_new]}
    at_calls = np.append(0.0, km[np.cumsum([len(part) for part in parts]) - 1])
    return pd.DataFrame(shape), at_calls if (np.diff(at_calls) > 0).all() else at_calls * np.nan
