"""The stations that a GTFS feed's platforms and stops belong to."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from networks.distance import local_km
from networks.errors import refusal
from networks.limits import check_limit

# What tells one station's platforms apart: Central (monorail), Central Northbound, Central platform 2.
_PLATFORM = r"[ ,-]+(\(.*\)|(north|south|east|west|in|out)bound|[nsew]b|platform \w+)$"


def merge_stops(stops: pd.DataFrame, served: pd.Series, within_km: float) -> tuple[pd.DataFrame, pd.Series]:
    """The stations, and each served stop's station.

    A stop belongs to its parent station. Stops without one are merged if they share a name and lie within
    the distance. Two parent stations are never merged, whatever their names.
    """
    stops = stops.rename(columns={"stop_name": "name", "stop_lat": "lat", "stop_lon": "lon"})
    by_id = stops.set_index("stop_id")
    used = stops[stops["stop_id"].isin(served.unique())]
    check_limit("stops.txt", used["parent_station"].fillna(used["stop_id"]).nunique(), "stations")
    if (is_lost := ~((used["lat"].abs() <= 90) & (used["lon"].abs() <= 180))).any():
        raise refusal(
            "stops.txt", "stop_lat or stop_lon is not in degrees", "Give both.", *used.index[is_lost]
        )
    station = used["parent_station"].map(by_id["parent_station"]).fillna(used["parent_station"]).astype("str")
    if len(loose := used[station.isna()]):
        station = station.fillna(_neighbours_of_one_name(loose, within_km))
    stations = used.groupby(station, sort=False).agg({"name": "first", "lat": "mean", "lon": "mean"})
    stations = (
        by_id.reindex(stations.index)[["name", "lat", "lon"]]
        .where(pd.Series(stations.index.isin(used["parent_station"]), stations.index), axis=0)
        .fillna(stations)
    )
    stations = stations.round(7).rename_axis("id").reset_index()
    return stations.set_axis(stations.index + 2), station.set_axis(used["stop_id"])


def _neighbours_of_one_name(stops: pd.DataFrame, within_km: float) -> pd.Series:
    """For each stop, the id of the first in its group."""
    names, _ = pd.factorize(
        stops["name"].fillna(stops["stop_id"]).str.casefold().str.replace(_PLATFORM, "", regex=True)
    )
    # The name is a third dimension, in which different names lie out of each other's reach.
    places = np.column_stack(
        [local_km(stops["lon"].to_numpy(), stops["lat"].to_numpy()), names * (2 * within_km + 1)]
    )
    distinct, position = np.unique(places, axis=0, return_inverse=True)
    pairs = KDTree(distinct).query_pairs(within_km, output_type="ndarray")
    _, group = connected_components(
        coo_array((np.ones(len(pairs)), tuple(pairs.T)), (len(distinct),) * 2), directed=False
    )
    return stops["stop_id"].groupby(group[position]).transform("first")
