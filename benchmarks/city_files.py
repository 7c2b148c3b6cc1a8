"""A generated city as each kind of file that a planner may bring."""

from collections.abc import Callable, Iterable
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import netdesign
from benchmarks.line_studies import line_study

_CENTRE, _KM_PER_DEGREE = (-5.99, 37.39), 111.2
_STOPS_PER_LINE, _HEADWAY, _SERVICE_HOURS = 20, 10, 18
_MONEY = {"periods_per_year": 3000, "value_of_time": 12, "alt_cost_per_km": 0.3}  # for a business case
_PROJECTS, _CAPITAL_PER_KM = 4, 2e6
_CROWD = 1.5  # times the demand that a plan was designed for


def placed_city(stations: int, seed: int) -> "netdesign.Network":
    """With degrees for its diagram's km, so that it has a street map and can go to a GIS."""
    tables = netdesign.generate_city(stations, seed).tables
    east, north = tables.stations["x"] / _KM_PER_DEGREE, tables.stations["y"] / _KM_PER_DEGREE
    placed = tables.stations.drop(columns=["x", "y"]).assign(
        lon=_CENTRE[0] + east / np.cos(np.radians(_CENTRE[1])), lat=_CENTRE[1] + north
    )
    return netdesign.Network.from_frames(placed, tables.links, tables.markets, **tables.settings)


class CityFiles:
    """Writes each of a city's files to the working folder, by its name, when a task first needs it."""

    def __init__(self, stations: int, seed: int) -> None:
        self._city = placed_city(stations, seed)
        self._writers: dict[str, Callable[[Path], object]] = {
            "city": self._city.save,
            "city.xlsx": partial(netdesign.export, self._city),
            "gmns": partial(netdesign.export, self._city),
            "tntp": partial(_write_tntp, self._city),
            "gtfs": partial(_write_gtfs, self._city),
            "matrix": partial(_write_matrix, self._city),
            "budget": lambda path: self._variant(budget=self._free.cost / 2, two_way=True).save(path),
            "welfare": lambda path: self._variant(objective="welfare", **_MONEY).save(path),
            "lumps": self._write_lumps,
            "stages": self._write_stages,
            "new-stations": self._write_new_stations,
            "result": lambda path: self._free.save(path),
            "capacities.csv": self._write_capacities,
            "lines": lambda path: self._lines.save(path),
            "crowded": lambda path: self._lines.with_settings(demand_factor=_CROWD).save(path),
            "line-result": lambda path: self._plan.save(path),
            "plan.csv": lambda path: self._plan.lines.to_csv(path, index=False),
        }

    def write(self, names: Iterable[str]) -> None:
        """Words that name none of its files are passed over."""
        for name in (each.partition("/")[0] for each in names):
            if name in self._writers and not Path(name).exists():
                self._writers[name](Path(name))

    @cached_property
    def _free(self) -> "netdesign.Result":
        """It sizes each limit, so that the limit binds."""
        return netdesign.design(self._city)

    @cached_property
    def _lines(self) -> "netdesign.Network":
        return line_study(self._city, 1 + len(self._city.stations) // 100, **_MONEY)

    @cached_property
    def _plan(self) -> "netdesign.Result":
        return netdesign.design(self._lines)

    def _variant(self, links: pd.DataFrame | None = None, **settings: Any) -> "netdesign.Network":
        tables = self._city.tables
        links = tables.links if links is None else links
        return netdesign.Network.from_frames(
            tables.stations, links, tables.markets, **(tables.settings | settings)
        )

    def _write_lumps(self, path: Path) -> None:
        links, built, cost = self._city.tables.links, self._free.links["capacity"], self._free.cost
        links = links.assign(fixed_cost=links["length"] * 0.2 * cost / links["length"].sum())
        train = round(built[built > 0].median() / 3)
        self._variant(links, two_way=True, budget=cost / 2, vehicle_capacity=train).save(path)

    def _write_stages(self, path: Path) -> None:
        """The free design's inner third exists, and the rest of it is a project in each direction."""
        stations, links, built = self._city.stations, self._city.links, self._free.links["capacity"]
        built = built.to_numpy().reshape(-1, 2).max(axis=1).repeat(2)  # a link follows its opposite
        outer = np.maximum(links.tail, links.head)  # stations are numbered outwards
        bearing = np.arctan2(stations.lat - _CENTRE[1], stations.lon - _CENTRE[0])[outer]
        sector = (_PROJECTS * (bearing / (2 * np.pi) + 0.5)).astype(int).astype(str)
        exists = outer < len(stations) // 3
        table = self._city.tables.links.assign(
            existing_capacity=built * exists,
            project=np.where(exists, "", sector),
            capital_cost=_CAPITAL_PER_KM * links.length,
        )
        stages = dict.fromkeys((2030, 2035, 2040), _CAPITAL_PER_KM * len(stations) / 4)
        self._variant(table[built > 0], two_way=True, periods_per_year=3000, stages=stages).save(path)

    def _write_new_stations(self, path: Path) -> None:
        """Every tenth station has no trips."""
        tables = self._city.tables
        is_new = tables.markets[["origin", "destination"]].isin(set(tables.stations["id"][9::10])).any(axis=1)
        rules = {"estimate_demand": True, "fare_flat": 1.5, "alt_speed": 22}
        netdesign.Network.from_frames(
            tables.stations, tables.links, tables.markets[~is_new], **(tables.settings | rules)
        ).save(path)

    def _write_capacities(self, path: Path) -> None:
        """The free design, with its busiest link nearly shut."""
        edited = self._free.links[["from", "to", "capacity", "delay"]].copy()
        edited.loc[self._free.links["flow"].idxmax(), "capacity"] = 1.0
        edited.to_csv(path, index=False)


def _write_matrix(city: "netdesign.Network", folder: Path) -> None:
    folder.mkdir()
    city.tables.stations.to_csv(folder / "stations.csv", index=False)
    trips = city.tables.markets.pivot_table("demand", "origin", "destination", fill_value=0)
    trips.to_csv(folder / "demand.csv")


def _write_tntp(city: "netdesign.Network", folder: Path) -> None:
    folder.mkdir()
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
    folder.mkdir()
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
