"""What is allowed in a network, yet often a mistake."""

import numpy as np

from netdesign.inputs.network_data import NetworkData
from netdesign.inputs.plausibility import FASTEST_KMH
from networks.distance import great_circle_km, local_km
from networks.errors import some
from networks.notes import Note, Rank
from solvers.arrays import Flags


def find_doubts(network: NetworkData) -> list[Note]:
    """Those that most likely spoil the figures come first."""
    is_reached = network.graph(network.links.time, network.links.is_allowed).connects(
        network.markets.origin, network.markets.destination
    )
    found = (
        *_budget_as_capital(network),
        *_link_warnings(network),
        *_stranded(network, ~is_reached),
        *_uneven_pairs(network),
        *_hairpins(network),
        *_unvisited(network),
    )
    return [Note(text, Rank.DOUBT) for text in found]


def _budget_as_capital(network: NetworkData) -> list[str]:
    """A budget that would pay outright, every period, for a usual link's works was meant to be paid once."""
    budget = network.settings.budget
    works = np.append(network.links.capital_cost, network.stations.capital_cost)
    if budget is None or not (works > 0).any() or budget < np.median(works[works > 0]):
        return []
    return [
        f"The budget of {budget:,.0f} is spent in every period. If it is paid once, call it capital_budget."
    ]


def _stranded(network: NetworkData, is_unreachable: Flags) -> list[str]:
    markets, ids = network.markets, network.stations.id
    rows = np.flatnonzero(is_unreachable & (markets.demand > 0))
    if not len(rows):
        return []
    largest = rows[np.argsort(-markets.demand[rows], kind="stable")[:3]]
    pairs = ", ".join(f"{ids[markets.origin[row]]} to {ids[markets.destination[row]]}" for row in largest)
    warnings = [f"Unreachable trips stay with the other mode in every design. The largest: {pairs}."]
    ends = set(zip(network.links.tail.tolist(), network.links.head.tolist(), strict=True))
    if ends and not any((head, tail) in ends for tail, head in ends):
        warnings.append(
            "No link has its opposite. If each row stands for both directions, set two_way = true."
        )
    return warnings


def _unvisited(network: NetworkData) -> list[str]:
    markets, stations = network.markets, network.stations
    trips = sum(
        np.bincount(end, markets.demand, len(stations)) for end in (markets.origin, markets.destination)
    )
    unvisited = stations.id[trips == 0]
    if not len(unvisited):
        return []
    has_track = network.links.reach(network.links.exists)
    has_basis = {"population", "jobs", "similar_to"} & set(network.tables.stations)
    setting = "" if network.settings.estimate_demand else "set estimate_demand = true, and "
    remedy = f" To estimate their trips, {setting}give them population and jobs, or a station in similar_to."
    may_ask = has_basis or (has_track.any() and (~has_track & (trips == 0)).any())
    return [f"No trip begins or ends at stations {some(unvisited)}.{remedy if may_ask else ''}"]


def _link_warnings(network: NetworkData) -> list[str]:
    """Lengths and times that do not fit the coordinates, as after a slip in units or in lat and lon."""
    links, lon, lat = network.links, network.stations.lon, network.stations.lat
    suspects = {}
    if lon is not None and lat is not None:
        straight = great_circle_km(lon[links.tail], lat[links.tail], lon[links.head], lat[links.head])
        swapped = great_circle_km(lat[links.tail], lon[links.tail], lat[links.head], lon[links.head])
        is_short = links.length < 0.95 * straight - 0.05
        cause = "km, or lat and lon swapped" if (links.length >= 0.95 * swapped - 0.05).all() else "km"
        suspects[f"Shorter than the straight line between their stations (is length in {cause}?)"] = is_short
        suspects["Over ten times as long as the straight line (is length in km?)"] = (
            links.length > 10 * straight + 1
        )
    is_fast = (links.time > 0) & (60 * links.length > FASTEST_KMH * links.time)
    suspects[f"Faster than {FASTEST_KMH:g} km/h (is time in minutes, and length in km?)"] = is_fast
    return [f"{doubt}: links {some(links.id[rows])}." for doubt, rows in suspects.items() if rows.any()]


def _uneven_pairs(network: NetworkData) -> list[str]:
    links = network.links
    lesser = links.id[links.existing_capacity < links.existing_capacity[links.twin]]
    if not len(lesser) or network.lines is not None:
        return []
    return [
        "Less existing_capacity than the opposite direction, so under two_way every design pays to raise it: "
        f"links {some(lesser)}."
    ]


def _hairpins(network: NetworkData) -> list[str]:
    """An existing line that doubles back on itself mostly has two stations in the wrong order."""
    stations, links = network.stations, network.links
    if stations.lon is None or stations.lat is None:
        return []
    from networks.synthetic.candidates import hairpins

    pairs = np.column_stack([links.tail, links.head])[links.existing_capacity > 0]
    turns = stations.id[hairpins(local_km(stations.lon, stations.lat), pairs)]
    return (
        [f"An existing line doubles back at {some(turns)}. Are its stations in order?"] if len(turns) else []
    )
