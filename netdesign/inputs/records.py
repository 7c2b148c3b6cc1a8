"""Stations, links and markets: immutable columns of numbers, which iterate as typed rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from netdesign.inputs.pairing import opposite_rows
from solvers.arrays import Flags, Floats, Ints

Texts = NDArray[np.object_]


class Station(NamedTuple):
    id: str
    name: str
    lon: float | None
    lat: float | None
    fixed_cost: float
    through: bool


class Link(NamedTuple):
    id: str
    name: str
    from_station: str
    to_station: str
    time: float
    length: float
    capacity_cost: float
    existing_capacity: float
    min_capacity: float
    max_capacity: float
    fixed_cost: float


class Market(NamedTuple):
    origin: str
    destination: str
    demand: float
    fare: float
    alt_time: float
    alt_cost: float
    access_time: float


def read_only(values: NDArray[Any]) -> NDArray[Any]:
    values.flags.writeable = False
    return values


@dataclass(frozen=True, eq=False, repr=False)
class Columns:
    """A frozen dataclass whose arrays are read-only, also after pickling."""

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                read_only(value)

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return type(self), tuple(getattr(self, each.name) for each in fields(self))

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self):,} rows>"

    def _columns(self, names: tuple[str, ...]) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}


@dataclass(frozen=True, eq=False, repr=False)
class Stations(Columns):
    id: Texts
    name: Texts
    lon: Floats | None  # None for a plain diagram
    lat: Floats | None
    fixed_cost: Floats  # money per period, once any link at the station is built
    capital_cost: Floats  # the money, paid once, that fixed_cost repays; nan where that was given
    through: Flags  # False where routes may only begin or end
    may_end: Flags  # where a new end of a line may be
    place: Callable[[], Floats] = field(repr=False)  # gives (2, stations); a layout is only made on demand

    @cached_property
    def _drawn(self) -> Floats:
        return read_only(self.place())

    @property
    def x(self) -> Floats:
        """Where to draw each station: the given x, else the longitude, else a layout of the links."""
        return self._drawn[0]

    @property
    def y(self) -> Floats:
        return self._drawn[1]

    @cached_property
    def places(self) -> Floats:
        """(stations, 2): longitude and latitude, or the x and y of a plain diagram."""
        both = [self.x, self.y] if self.lon is None or self.lat is None else [self.lon, self.lat]
        return read_only(np.column_stack(both))

    def to_frame(self) -> pd.DataFrame:
        place = ("x", "y") if self.lon is None else ("lon", "lat")
        return pd.DataFrame(self._columns(("id", "name", *place, "fixed_cost", "through")))

    def __iter__(self) -> Iterator[Station]:
        return map(Station._make, pd.DataFrame(self._columns(Station._fields)).itertuples(index=False))


@dataclass(frozen=True, eq=False, repr=False)
class Links(Columns):
    """One entry per direction: the rows of the input, then the opposite directions that two_way implies."""

    id: Texts
    name: Texts
    tail: Ints  # positions in the stations
    head: Ints
    time: Floats  # minutes
    length: Floats  # km; nan where unknown
    capacity_cost: Floats  # money per place and period
    existing_capacity: Floats  # places per period
    min_capacity: Floats
    max_capacity: Floats  # inf for no limit
    fixed_cost: Floats  # money per period; under two_way, half of the pair's
    capital_cost: Floats  # as for a station
    twin: Ints  # the opposite link under two_way, otherwise the link itself
    is_road: Flags  # rules measure the other mode along these
    is_walk: Flags
    is_idle: Flags  # the track is there, though nothing need run on it in the period
    geometry: Texts  # WKT in lon/lat, from tail to head; or None
    station_ids: Texts

    @property
    def is_allowed(self) -> Flags:
        """False for a forbidden link, and under two_way for its opposite too."""
        return np.minimum(self.max_capacity, self.max_capacity[self.twin]) > 0

    @property
    def exists(self) -> Flags:
        """Whether the track is there already, which under two_way holds for both directions alike."""
        own = (self.existing_capacity > 0) | self.is_idle
        return own | own[self.twin]

    @cached_property
    def back(self) -> Ints:
        """Each link's opposite, or -1, with or without two_way."""
        is_paired = self.twin != np.arange(len(self))
        return self.twin if is_paired.all() else read_only(opposite_rows(self.tail, self.head, self.id))

    def reach(self, chosen: Flags) -> Flags:
        """Per station: whether one of these links begins or ends there."""
        return np.isin(np.arange(len(self.station_ids)), [self.tail[chosen], self.head[chosen]])

    def to_frame(self) -> pd.DataFrame:
        ends = {"from": self.station_ids[self.tail], "to": self.station_ids[self.head]}
        return pd.DataFrame(self._columns(Link._fields[:2]) | ends | self._columns(Link._fields[4:]))

    def __iter__(self) -> Iterator[Link]:
        return map(Link._make, self.to_frame().itertuples(index=False))


@dataclass(frozen=True, eq=False, repr=False)
class Markets(Columns):
    """One entry per row of the input, also for trips within one station; then the estimated ones."""

    origin: Ints  # positions in the stations
    destination: Ints
    demand: Floats  # trips per period by any mode
    fare: Floats
    alt_time: Floats  # minutes; with several other modes, their mean weighted by their shares
    alt_cost: Floats
    access_time: Floats  # minutes of access at both ends, and waiting
    station_ids: Texts
    estimate: Floats | None = None  # in the table's terms, and nan where demand was given; None if all was

    @property
    def is_estimated(self) -> Flags:
        return np.zeros(len(self), dtype=bool) if self.estimate is None else ~np.isnan(self.estimate)

    def to_frame(self) -> pd.DataFrame:
        ids = pd.array(self.station_ids, dtype="str")
        ends = {"origin": ids.take(self.origin), "destination": ids.take(self.destination)}
        return pd.DataFrame(ends | self._columns(Market._fields[2:]))

    def __iter__(self) -> Iterator[Market]:
        return map(Market._make, self.to_frame().itertuples(index=False))
