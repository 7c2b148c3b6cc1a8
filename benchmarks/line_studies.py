"""Generated cities as studies of lines."""

from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

import netdesign

_SERVICE = {
    "two_way": True,
    "time_coefficient": 0.1,
    "rider_benefit": 1,
    "vehicle_capacity": 200,
    "min_departures": 2,
    "max_departures": 30,
    "max_line_stations": 30,
}
_SIZES = (25, 40, 60, 100, 30, 50, 80)


def line_study(
    city: "netdesign.Network", lines_today: int = 0, fixed_cost: float = 0.0, **settings: Any
) -> "netdesign.Network":
    """A line for each ten stations, at half the city's costs: in full, little pays once riders must wait.

    `fixed_cost` is that of a station, and of a km of track.
    """
    tables = city.tables
    stations = tables.stations.assign(fixed_cost=fixed_cost)
    links = tables.links.assign(
        capacity_cost=tables.links["capacity_cost"] / 2, fixed_cost=fixed_cost * tables.links["length"]
    )
    settings = tables.settings | _SERVICE | {"new_lines": len(stations) // 10 - lines_today} | settings
    today = _radial_lines(stations, links, lines_today) if lines_today else None
    return netdesign.Network.from_frames(stations, links, tables.markets, today, **settings)


def varied_study(seed: int) -> tuple[str, "netdesign.Network"]:
    """Consecutive seeds go through the kinds of study. Returns the kind too."""
    count, random = _SIZES[seed % len(_SIZES)], np.random.default_rng(seed)
    has_fixed, has_today, limit = seed % 2 == 0, seed // 2 % 2 == 1, ("", "budget", "fleet")[seed % 3]
    settings = {"new_lines": 2 + count // 20, "max_line_stations": 8 + count // 8, "max_turn": 100}
    if limit:
        settings[limit] = round(count * {"budget": 350, "fleet": 0.6}[limit] * random.uniform(0.7, 1.3))
    kind = [str(count), *["fixed costs"] * has_fixed, *["today's lines"] * has_today, *[limit] * bool(limit)]
    fixed_cost = has_fixed * round(random.uniform(60, 140))
    city = netdesign.generate_city(count, seed)
    return ", ".join(kind), line_study(city, has_today * (1 + count // 60), fixed_cost, **settings)


def _radial_lines(stations: pd.DataFrame, links: pd.DataFrame, count: int) -> pd.DataFrame:
    """From the centre to stations half way out, the cheapest way. Neighbours in the list lie far apart."""
    graph, ids = nx.from_pandas_edgelist(links, "from", "to", "capacity_cost"), stations["id"]
    ways = nx.single_source_dijkstra_path(graph, ids.iloc[0], weight="capacity_cost")
    routes = [" > ".join(ways[end]) for end in ids.iloc[len(ids) // 2 :][:count]]
    return pd.DataFrame({"id": range(1, count + 1), "stations": routes, "departures": 8})
