"""A result's tables of links, markets and stations, with the planner's own ids."""

import numpy as np
import pandas as pd

from netdesign.inputs.network_data import NetworkData
from netdesign.inputs.records import Texts
from netdesign.model.lines.outcome import LineOutcome
from netdesign.model.outcome import Outcome, finite, ratio
from netdesign.results import line_tables
from solvers.arrays import Flags, Floats, Ints


def station_ids(network: NetworkData, positions: Ints) -> pd.Index:
    return pd.Index(network.stations.id, dtype="str").take(positions)


def link_status(network: NetworkData, capacity: Floats, has_grown: Flags) -> Texts:
    links, is_run = network.links, capacity > 0
    # Where capacities are designed, a pair's direction that has no places today is new.
    exists = (links.existing_capacity > 0) | links.is_idle if network.lines is None else links.exists
    return np.select(
        [links.is_walk, ~is_run & exists, ~is_run, ~exists, has_grown],
        ["walk", "unused", "not built", "new", "expanded"],
        "existing",
    )


def links_table(design: Outcome, no_build: Outcome) -> pd.DataFrame:
    network, capacity, existing = design.network, design.capacity, design.existing_capacity
    links, flow, added = network.links, design.flow, design.added_capacity
    return pd.DataFrame(
        {
            "from": station_ids(network, links.tail),
            "to": station_ids(network, links.head),
            "capacity": finite(capacity),
            "flow": flow,
            "delay": design.link_delay,
            "load": ratio(flow, capacity),
            "status": link_status(network, capacity, added > 0),
            "id": links.id,
            "name": links.name,
            "time": links.time,
            "length": links.length,
            "existing_capacity": finite(existing),
            "added_capacity": finite(added),
            "spending": design.link_operating_cost + design.link_fixed_cost,
            "no_build_flow": no_build.flow,
            **(_by_lines(design, "links") or _timetable(network, capacity)),
        }
    )


def _timetable(network: NetworkData, capacity: Floats) -> dict[str, Floats]:
    """Departures per period and minutes between them, where the size of a vehicle is known."""
    settings = network.settings
    if settings.vehicle_capacity is None:
        return {}
    departures = np.round(capacity / settings.vehicle_capacity, 9)  # 3 * 0.1 / 0.1 is not 3
    period = np.full(len(capacity), float(settings.period_minutes))
    return {"departures": departures, "headway": ratio(period, departures)}


def markets_table(design: Outcome, no_build: Outcome) -> pd.DataFrame:
    network, markets = design.network, design.network.markets
    state = np.where(markets.origin == markets.destination, 2, ~design.served)
    return pd.DataFrame(
        {
            "origin": station_ids(network, markets.origin),
            "destination": station_ids(network, markets.destination),
            "riders": design.riders,
            "share": ratio(design.riders, markets.demand, 0.0),
            "demand": markets.demand,
            "status": pd.Index(["served", "no route", "within one station"]).take(state),
            "time": design.time,
            "alt_time": markets.alt_time,
            "revenue": markets.fare * design.riders,
            "turned_away": design.turned_away,
            "no_build_riders": no_build.riders,
            **_counted(network),
            **({} if markets.estimate is None else {"is_estimated": markets.is_estimated}),
            **_by_lines(design, "markets"),
        }
    )


def _counted(network: NetworkData) -> dict[str, Floats]:
    """The counts, to set beside the modelled riders of today."""
    settings = network.settings
    if not (settings.base_share and settings.demand_factor):
        return {}
    counts = network.markets.demand * settings.base_share / settings.demand_factor
    return {"counted_riders": np.where(network.markets.is_estimated, np.nan, counts)}


def stations_table(design: Outcome, no_build: Outcome) -> pd.DataFrame:
    """Boardings and alightings count the ends of journeys, and not changes of line."""
    stations, markets = design.network.stations, design.network.markets
    return pd.DataFrame(
        {
            "id": stations.id,
            "name": stations.name,
            "open": design.open_stations,
            "boardings": np.bincount(markets.origin, design.riders, len(stations)),
            "alightings": np.bincount(markets.destination, design.riders, len(stations)),
            "no_build_boardings": np.bincount(markets.origin, no_build.riders, len(stations)),
            "spending": design.station_fixed_cost,
            **_by_lines(design, "stations"),
        }
    )


def of_lines(design: Outcome, table: str) -> pd.DataFrame | None:
    if not isinstance(design, LineOutcome):
        return None
    return line_tables.lines_table(design) if table == "lines" else line_tables.segments_table(design)


def _by_lines(design: Outcome, table: str) -> dict[str, Floats]:
    return line_tables.added_columns(design, table) if isinstance(design, LineOutcome) else {}
