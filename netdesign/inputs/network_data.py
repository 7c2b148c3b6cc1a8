"""A network's figures: stations, candidate links, markets and their demand, valid and immutable."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from netdesign.inputs.demand import LogitDemand
from netdesign.inputs.lines import Lines
from netdesign.inputs.link_graph import LinkGraph
from netdesign.inputs.projects import Projects
from netdesign.inputs.records import Links, Markets, Stations
from netdesign.inputs.settings import Settings
from networks.notes import Note, Rank
from networks.tables import Tables
from solvers.arrays import Flags, Floats, Ints


@dataclass(frozen=True, eq=False, repr=False)
class NetworkData:
    stations: Stations
    links: Links
    markets: Markets
    demand: LogitDemand
    settings: Settings
    tables: Tables  # as given, before the rules
    lines: Lines | None = None  # today's; None unless this is a line study
    notes: tuple[Note, ...] = ()  # all that was doubted, assumed, set aside or derived, in that order
    idle_settings: tuple[str, ...] = ()  # given, yet without effect on these tables
    _defaults: tuple[tuple[str, Any], ...] = ()
    projects: Projects | None = None

    @property
    def name(self) -> str:
        return self.settings.name

    @property
    def doubts(self) -> tuple[Note, ...]:
        """The notes that may mean wrong figures."""
        return tuple(note for note in self.notes if note.rank == Rank.DOUBT)

    @property
    def defaults(self) -> dict[str, Any]:
        """Each setting that was not given and whose default was used."""
        return dict(self._defaults)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the tables and settings; equal for equal input, wherever it was read from."""
        digest = hashlib.sha256(repr(sorted(self.tables.settings.items())).encode())
        for frame in self.tables.frames.values():
            for column in sorted(frame.columns, key=str):
                digest.update(f"\0{column}\0{len(frame)}\0".encode())
                digest.update(pd.util.hash_pandas_object(frame[column], index=False).to_numpy().tobytes())
        return digest.hexdigest()

    def graph(self, weight: Floats, usable: Flags) -> LinkGraph:
        return LinkGraph(self.links.tail, self.links.head, weight, self.stations.through).only(usable)

    def least_sums(self, weight: Floats, usable: Flags) -> Floats:
        """For each market, the least sum of a weight per link along a route; inf where there is none."""
        return self.graph(weight, usable).shortest(self.markets.origin, self.markets.destination)

    def names_along(self, way: Ints) -> tuple[str, ...]:
        """Of the stations, on links that follow each other."""
        return self.stations.name[self.links.tail[way[0]]], *self.stations.name[self.links.head[way]]

    def points_along(self, link: int) -> Floats:
        """(points, 2), from its tail to its head: longitude and latitude, or a diagram's x and y."""
        stations, shape = self.stations, self.links.geometry[link]
        ends = stations.places[[self.links.tail[link], self.links.head[link]]]
        if shape is None or stations.lon is None:
            return ends
        import shapely

        return np.vstack([ends[0], shapely.get_coordinates(shapely.from_wkt(shape)), ends[1]])

    def market_name(self, market: int) -> str:
        name = self.stations.name
        return f"{name[self.markets.origin[market]]} to {name[self.markets.destination[market]]}"
