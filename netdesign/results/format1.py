"""Results in format 1, which hold their inputs but not the figures that the rules made of them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from netdesign.inputs.network_data import NetworkData
from netdesign.model.building import build_network
from netdesign.model.capacities.program import capacity_program
from networks.stored.format1 import with_all_links_as_roads
from networks.tables import Tables

_FIT_TOLERANCE = 0.01  # utility
_ROUNDING = 1e-6  # relative: `evaluate` takes capacities that are this far beyond a limit


def solved_network(
    tables: Tables, arrays: Mapping[str, Any], summary: Mapping[str, Any]
) -> NetworkData | None:
    """The network under the rules of format 1; None if its inputs were edited."""
    network = build_network(replace(with_all_links_as_roads(_without_later_columns(tables)), format=1))
    network = _as_fitted(network, arrays.get("fitted_constant"))
    space, capacity = capacity_program(network).problem.space, arrays["capacity"]
    is_same = (
        np.allclose(_checksums(network), arrays["checksums"], rtol=1e-9, atol=0)
        and summary["settings"].items() <= network.settings.to_dict().items()
        and network.tables.settings.keys() <= summary["settings"].keys()
        and (space.lower * (1 - _ROUNDING) <= capacity).all()
        and (capacity <= space.upper * (1 + _ROUNDING)).all()
    )
    return network if is_same else None


def _without_later_columns(tables: Tables) -> Tables:
    """Columns that format 1 carried along unread."""
    later = ["is_road", "is_walk", "is_idle", "may_end", "capital_cost", "project"]
    stations, links = (
        frame.drop(columns=later, errors="ignore") for frame in (tables.stations, tables.links)
    )
    faults = tuple(fault for fault in tables.faults if fault.column not in later)
    return replace(tables, stations=stations, links=links, faults=faults)


def _as_fitted(network: NetworkData, saved: Any) -> NetworkData:
    """A mode constant that is fitted again comes out a little different on another computer or release."""
    refitted = network.demand.mode_constant
    if (
        saved is None
        or saved.shape != refitted.shape
        or not np.allclose(saved, refitted, atol=_FIT_TOLERANCE)
    ):
        return network
    return replace(network, demand=network.demand.raised(saved - refitted))


def _checksums(network: NetworkData) -> list[float]:
    """Sums that move with an edit of the inputs, but not with another release's rounding."""
    links, markets, problem = network.links, network.markets, capacity_program(network).problem
    space = problem.space
    columns = (
        *(links.tail, links.head, links.time, space.unit_cost, space.existing, space.fixed_cost),
        *(markets.origin, markets.destination, markets.demand, markets.fare, network.demand.utility),
        *(space.station_cost, problem.reward, np.array([network.demand.time_coefficient])),
    )
    sums = [float(np.sqrt(np.arange(1, len(column) + 1)) @ np.abs(column)) for column in columns]
    return [len(links), len(markets), *sums]
