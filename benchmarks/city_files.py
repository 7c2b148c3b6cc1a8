"""A generated city as each kind of file that a planner may bring."""

from pathlib import Path

import numpy as np
import pandas as pd

import netdesign

_CENTRE, _KM_PER_DEGREE = (-5.99, 37.39), 111.2
_STOPS_PER_LINE, _HEADWAY, _SERVICE_HOURS = 20, 10, 18


def placed_city(stations: int, seed: int) -> "netdesign.Network":
    """With degrees for its diagram's km, so that it has a street map and can go to a GIS."""
    tables = netdesign.generate_city(stations, seed).tables
    east, north = tables.stations["x"] / _KM_PER_DEGREE, tables.stations["y"] / _KM_PER_DEGREE
    placed = tables.stations.drop(columns=["x", "y"]).assign(
        lon=_CENTRE[0] + east / np.cos(np.radians(_CENTRE[1])), lat=_CENTRE[1] + north
    )
    return netdesign.Network.from_frames(placed, tables.links, tables.markets, **tables.settings)


def write_studies(city: "netdesign.Network", free: "netdesign.Result", folder: Path) -> list[str]:
    """The city under each kind of limit, sized by its free design so that each binds. Returns their names."""
    tables, built = city.tables, free.links["capacity"].to_numpy()
    links, usual = tables.links, float(np.median(built[built > 0]))
    lumps = links["length"] * 0.2 * free.cost / links["length"].sum()
    kinds = {
        "two-way": (links, {"two_way": True}),
        "a budget": (links, {"budget": free.cost / 2}),
        "most riders": (links, {"budget": free.cost, "objective": "riders"}),
        "capacity limits": (links.assign(max_capacity=2 * usual), {}),
        "existing links": (links.assign(existing_capacity=np.where(built > 2 * usual, built / 2, 0.0)), {}),
        "fixed costs": (links.assign(fixed_cost=lumps), {}),
        "whole trains": (links, {"vehicle_capacity": round(usual / 3)}),
        "all at once": (
            links.assign(fixed_cost=lumps),
            {"two_way": True, "budget": free.cost / 2, "vehicle_capacity": round(usual / 3)},
        ),
    }
    for name, (its_links, settings) in kinds.items():
        network = netdesign.Network.from_frames(
            tables.stations, its_links, tables.markets, **(tables.settings | settings)
        )
        network.save(folder / name)
    return list(kinds)


def write_sources(city: "netdesign.Network", folder: Path) -> None:
    """A subfolder for each format that `import` reads."""
    netdesign.export(city, folder / "gmns")
    writers = {
        "tntp": _write_tntp,
        "gtfs": _write_gtfs,
        "three-tables": _write_three,
        "matrix": _write_matrix,
    }
    for name, write in writers.items():
        (folder / name).mkdir()
        write(city, folder / name)


def _write_matrix(city: "netdesign.Network", folder: Path) -> None:
    city.tables.stations.to_csv(folder / "stations.csv", index=False)
    trips = city.tables.markets.pivot_table("demand", "origin", "destination", fill_value=0)
    trips.to_csv(folder / "demand.csv")


def _write_three(city: "netdesign.Network", folder: Path) -> None:
    tables = city.tables
    tables.stations[["id", "lat", "lon"]].to_csv(folder / "city_nodes.txt", index=False)
    tables.links[["from", "to", "time"]].to_csv(folder / "city_links.txt", index=False)
    tables.markets[["origin", "destination", "demand"]].to_csv(folder / "city_demand.txt", index=False)


def _write_tntp(city: "netdesign.Network", folder: Path) -> None:
    stations, links, markets = city.stations, city.links, city.markets
    nodes = pd.DataFrame({"Node": np.arange(len(stations)) + 1, "X": stations.lon, "Y": stations.lat})
    nodes.to_csv(folder / "city_node.tntp", sep="\t", index=False)
    rows = pd.DataFrame([links.tail + 1, links.head + 1], dtype=int).T.assign(
        capacity=1000, length=links.length, time=links.time
    )
    (folder / "city_net.tntp").write_text(
        f"<NUMBER OF LINKS> {len(links)}\n" + rows.to_csv(sep="\t", index=False, header=False)
    )
    cells = pd.Series(
        [f"{to + 1} : {trips};" for to, trips in zip(markets.destination, markets.demand, strict=True)]
    )
    lines = []
    for origin, its_cells in cells.groupby(markets.origin):
        lines += [
            f"Origin {origin + 1}",
            *(" ".join(its_cells[at : at + 5]) for at in range(0, len(its_cells), 5)),
        ]
    (folder / "city_trips.tntp").write_text("\n".join(lines))


def _write_gtfs(city: "netdesign.Network", folder: Path) -> None:
    """Lines that fan out from the centre, with trains in both directions all day."""
    stations = city.stations
    by_bearing = np.argsort(np.arctan2(stations.lat - _CENTRE[1], stations.lon - _CENTRE[0]))
    lines = [np.union1d(0, part) for part in np.array_split(by_bearing, len(stations) // _STOPS_PER_LINE)]
    runs = [
        (line, stops[::way], leaves)
        for line, stops in enumerate(lines)
        for way in (1, -1)
        for leaves in range(5 * 60, (5 + _SERVICE_HOURS) * 60, _HEADWAY)
    ]
    calls = [
        (trip, stations.id[stop], order, "{:02}:{:02}:00".format(*divmod(leaves + 2 * order, 60)))
        for trip, (_, stops, leaves) in enumerate(runs)
        for order, stop in enumerate(stops)
    ]
    days = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
    files = {
        "stops": {
            "stop_id": stations.id,
            "stop_name": stations.id,
            "stop_lat": stations.lat,
            "stop_lon": stations.lon,
        },
        "routes": {"route_id": range(len(lines)), "route_type": 1},
        "trips": {"route_id": [run[0] for run in runs], "service_id": "daily", "trip_id": range(len(runs))},
        "stop_times": pd.DataFrame(calls, columns=["trip_id", "stop_id", "stop_sequence", "departure_time"]),
        "calendar": {"service_id": ["daily"], "start_date": 20260101, "end_date": 20261231}
        | dict.fromkeys(days, 1),
    }
    for name, table in files.items():
        pd.DataFrame(table).to_csv(folder / f"{name}.txt", index=False)
