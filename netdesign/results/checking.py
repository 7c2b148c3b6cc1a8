"""What a valid network holds: its size, how it hangs together, and where every trip goes."""

from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np

from netdesign.inputs.network_data import NetworkData
from netdesign.inputs.settings import SPECS
from netdesign.model.programs import build_program
from netdesign.wording import amount, counted, in_notebook, remarks
from networks.errors import some
from networks.notes import Note, Rank
from solvers.arrays import Flags
from solvers.registry import DEFAULT_SOLVER, SOLVERS


@dataclass(frozen=True)
class TripCount:
    markets: int
    trips: float


@dataclass(frozen=True, repr=False)
class CheckReport:
    """`modelled`, `within_station` and `unreachable` add up to `total`; only the first can ride."""

    name: str
    stations: int
    links: int  # directions
    existing_links: int
    forbidden_links: int
    lines: int | None  # that run today; None unless this is a line study
    components: tuple[tuple[str, ...], ...]  # ids of the stations that allowed links join; largest first
    total: TripCount
    modelled: TripCount
    within_station: TripCount
    unreachable: TripCount
    warnings: tuple[Note, ...]  # what is allowed, yet often a mistake
    notes: tuple[Note, ...]
    defaults: dict[str, Any]
    estimated: TripCount = TripCount(0, 0.0)  # the part of `total` that the tables do not give

    def rows(self) -> list[tuple[str, str]]:
        candidates = self.links - self.existing_links - self.forbidden_links
        kinds = {"existing": self.existing_links, "candidate": candidates, "forbidden": self.forbidden_links}
        by_kind = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items() if count)
        return [
            ("Stations", f"{self.stations:,}"),
            ("Links", f"{self.links:,}" + (f" counting each direction: {by_kind}" if by_kind else "")),
            *([] if self.lines is None else [("Lines today", f"{self.lines:,}")]),
            ("Components", self._components()),
            ("Trips", _trips(self.total)),
            ("  modelled", _trips(self.modelled)),
            ("  within one station", _trips(self.within_station)),
            ("  unreachable", _trips(self.unreachable)),
            *([("Of all, estimated", _trips(self.estimated))] if self.estimated.markets else []),
        ]

    def _components(self) -> str:
        if len(self.components) == 1:
            return "1: all stations are connected"
        largest, *others = self.components
        apart = some([id_ for component in others for id_ in component])
        return f"{len(self.components):,}: the largest has {len(largest):,} stations; apart from it: {apart}"

    def _lists(self) -> dict[str, tuple[str, ...]]:
        defaults = tuple(_default(key, value) for key, value in self.defaults.items())
        lists = remarks((*self.warnings, *self.notes)) | {"Defaults used": defaults}
        return {title: lines for title, lines in lists.items() if lines}

    def __str__(self) -> str:
        lines = [
            f"{self.name}: the input is valid.",
            "",
            *(f"{label:<22}{text}" for label, text in self.rows()),
        ]
        for title, items in self._lists().items():
            lines += ["", title, *(f"  {item}" for item in items)]
        return "\n".join(lines)

    __repr__ = __str__

    def _repr_html_(self) -> str:
        cell = 'style="text-align:left;white-space:pre-wrap"'
        rows = [*self.rows(), *((title, "\n".join(items)) for title, items in self._lists().items())]
        body = "".join(
            f"<tr><th {cell}>{label}</th><td {cell}>{escape(text)}</td></tr>" for label, text in rows
        )
        return in_notebook(f"<b>{escape(self.name)}</b><table>{body}</table>")


def check_report(network: NetworkData) -> CheckReport:
    stations, links, markets = network.stations, network.links, network.markets
    graph = network.graph(links.time, links.is_allowed)
    build_program(network).check(SOLVERS[DEFAULT_SOLVER])  # what passes can be designed, memory included
    is_within = markets.origin == markets.destination
    is_reached = graph.connects(markets.origin, markets.destination)

    def trips(rows: Flags) -> TripCount:
        return TripCount(int(rows.sum()), float(markets.demand[rows].sum()))

    labels = graph.components()
    groups = np.split(stations.id[np.argsort(labels, kind="stable")], np.cumsum(np.bincount(labels))[:-1])
    return CheckReport(
        name=network.name,
        stations=len(stations),
        links=len(links),
        existing_links=int(((links.existing_capacity > 0) | links.is_idle).sum()),
        forbidden_links=int((~links.is_allowed).sum()),
        lines=None if network.lines is None else len(network.lines),
        components=tuple(sorted(map(tuple, groups), key=len, reverse=True)),
        total=TripCount(len(markets), float(markets.demand.sum())),
        modelled=trips(is_reached & ~is_within),
        within_station=trips(is_within),
        unreachable=trips(~is_reached),
        warnings=network.doubts,
        notes=tuple(note for note in network.notes if note.rank != Rank.DOUBT),
        defaults=network.defaults,
        estimated=trips(markets.is_estimated),
    )


def _trips(count: TripCount) -> str:
    return f"{amount(count.trips)} in {counted(count.markets, 'market')}" if count.markets else "0"


def _default(key: str, value: Any) -> str:
    unit = SPECS[key].unit
    return f"{key} = {value:g} ({unit})" if unit else f"{key} = {str(value).lower()}"
