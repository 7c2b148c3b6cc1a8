"""What a source's coordinates and lengths really are, judged by one another."""

import numpy as np
import pandas as pd
import pyproj

from networks.distance import great_circle_km
from networks.errors import InputError
from networks.log import Log
from networks.notes import Rank
from networks.tidy.columns import KM_IN

ROAD_RULES = {"alt_time_factor": 1.5}  # the other mode shares the roads with other traffic
WALK_MINUTES_PER_KM = 60 / 4.8 * 1.3  # of the straight line, at 4.8 km/h on streets 1.3 times as long
_UNITS = ("km", "miles", "metres", "feet")
_DETOUR = (0.95, 1.5)  # the median link's length over the straight line; km and miles cannot both fit


def placed(stations: pd.DataFrame, links: pd.DataFrame, crs: str | None, log: Log) -> pd.DataFrame:
    """x and y as lat and lon where `crs` says how, or where they give believable speeds as degrees.

    With the crs "none" they stay a plain diagram.
    """
    if not {"x", "y"} <= set(stations) or (crs or "").lower() == "none":
        return stations
    east, north = stations["x"].to_numpy(), stations["y"].to_numpy()
    if crs:
        try:
            to_degrees = pyproj.Transformer.from_crs(
                f"EPSG:{crs}" if crs.isdecimal() else crs, 4326, always_xy=True
            )
        except pyproj.exceptions.ProjError as error:
            raise InputError(
                f"crs {crs!r} is not a known coordinate system. Give one such as EPSG:3735."
            ) from error
        east, north = to_degrees.transform(east.tolist(), north.tolist())
    located = stations.drop(columns=["x", "y"]).assign(lat=north, lon=east)
    if not crs and not _are_degrees(located, links):
        log.note("The coordinates are not taken for degrees, so the map is a plain diagram (see --crs).")
        return stations
    if not crs:
        log.assume("ASSUMED: the coordinates are degrees of longitude and latitude (see --crs).")
    return located


def _are_degrees(stations: pd.DataFrame, links: pd.DataFrame) -> bool:
    farthest = stations[["lon", "lat"]].abs().max().to_numpy()
    # Local grids of small numbers fall in the ocean round 0, 0.
    if not (farthest <= (180, 90)).all() or farthest.max() < 4:
        return False
    hours = links["time"] / 60 if "time" in links else np.nan
    return not _median_ratio(straight_km(stations, links), hours) > 130  # km/h


def straight_km(stations: pd.DataFrame, links: pd.DataFrame) -> np.ndarray:
    if not {"lon", "lat"} <= set(stations):
        return np.full(len(links), np.nan)
    places = stations.drop_duplicates("id").set_index("id")[["lon", "lat"]].replace([np.inf, -np.inf], np.nan)
    return great_circle_km(
        *places.reindex(links["from"]).to_numpy().T, *places.reindex(links["to"]).to_numpy().T
    )


def _median_ratio(above: object, below: object) -> float:
    ratios = pd.Series(np.asarray(above)) / np.asarray(below)
    return float(ratios[(ratios > 0) & (ratios < np.inf)].median())


def km_per_length(
    stations: pd.DataFrame, links: pd.DataFrame, given: str | None, stated: str | None, log: Log
) -> float | None:
    """The km in one unit of `length`: the user's, or else the stated one unless coordinates show another."""
    if given:
        return KM_IN[given]
    if links["length"].isna().all():
        return KM_IN.get(stated or "")
    ratio = _median_ratio(links["length"], straight_km(stations, links))
    fitting = [unit for unit in _UNITS if _DETOUR[0] <= ratio * KM_IN[unit] < _DETOUR[1]]
    if stated is not None and (np.isnan(ratio) or 0.8 <= ratio * KM_IN[stated] <= 3):
        log.note(f"Lengths are in {stated}, as stated{'' if np.isnan(ratio) else '; the coordinates agree'}.")
        return KM_IN[stated]
    if fitting:
        against = f", not in {stated} as stated" if stated else ""
        rank = Rank.DOUBT if stated else Rank.ASSUMPTION
        log.note(f"By the coordinates, lengths are in {fitting[0]}{against}.", (), rank, "links.length")
        return KM_IN[fitting[0]]
    log.doubt(
        "The lengths are set aside, as their unit cannot be confirmed (see --length-unit).",
        about="links.length",
    )
    return None


def check_speeds(links: pd.DataFrame, log: Log, unit: str = "--length-unit") -> None:
    if "length" in links and (speed := _median_ratio(links["length"], links["time"] / 60)) > 0:
        text = f"The median speed on a link is {speed:,.0f} km/h."
        if 3 <= speed <= 350:
            log.note(text, about="links.time")
        elif speed > 1000:
            remedy = f"Give the right {unit}, or correct the times."
            log.about(log.file or "The links").fault(f"{text} No road is as fast", remedy)
        else:
            log.doubt(f"{text} That is not believable: check the units.", about="links.time")


def note_tolls(tolls: pd.Series, log: Log) -> None:
    if count := int((tolls > 0).sum()):
        log.note(f"The tolls of {count:,} links are set aside: the other mode's cost is alt_cost.")
