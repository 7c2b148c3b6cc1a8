"""The tables of a map's `Drawing`, for a network or for a result."""

from itertools import chain, pairwise

import numpy as np
import pandas as pd

from maps.layers import largest
from netdesign.inputs.lines import Lines
from netdesign.inputs.network_data import NetworkData
from netdesign.model.lines.outcome import LineOutcome
from netdesign.model.lines.plans import plan_of
from netdesign.model.lines.today import places_today
from netdesign.model.outcome import Outcome
from netdesign.results.colours import line_colours
from netdesign.results.result import ResultData
from netdesign.results.tables import link_status
from solvers.arrays import Flags, Floats
from solvers.lines.plan import Segments, segments_of

MARKETS_PER_LINK = 6


def stations(network: NetworkData, result: ResultData | None) -> pd.DataFrame:
    own, links, markets = network.stations, network.links, network.markets
    x, y = own.places.T
    exists = links.exists
    table = pd.DataFrame({"id": own.id, "name": own.name, "x": x, "y": y})
    table["capital_cost"] = np.where(links.reach(exists), np.nan, own.capital_cost)
    if result is None:
        return table.assign(size=np.bincount(markets.origin, markets.demand, len(own)))
    figures = result.stations
    table = table.assign(size=figures["boardings"], **figures.filter(["spending", "transfers", "stage"]))
    if not exists.any():  # where all is new, nothing stands out
        return table
    return table.assign(no_build_size=figures["no_build_boardings"], is_new=result.outcome.new_stations)


def links(network: NetworkData, result: ResultData | None) -> pd.DataFrame:
    own = network.links
    if result is None:
        places = places_today(network)
        status = link_status(network, places, np.zeros(len(own), dtype=bool))
        table = pd.DataFrame({"capacity": places, "status": status, "time": own.time, "length": own.length})
    else:
        table = result.links
    is_paired = own.twin != np.arange(len(own))
    capital = own.capital_cost + np.where(is_paired, own.capital_cost[own.twin], 0.0)
    return table.assign(
        **{name: getattr(own, name) for name in ("id", "tail", "head", "name", "geometry")},
        capital_cost=np.where(own.exists | own.is_walk, np.nan, capital),
        is_paired=is_paired,
    )


def markets(network: NetworkData, riders: Floats) -> pd.DataFrame:
    own = network.markets
    ends = {"origin": own.origin, "destination": own.destination}
    return pd.DataFrame(ends | {"captured": riders, "lost": own.demand - riders})


def top_markets(outcome: Outcome) -> pd.DataFrame:
    use, own = outcome.link_riders, outcome.network.markets
    tops = (
        first + largest(use.data[first:end], MARKETS_PER_LINK)[::-1] for first, end in pairwise(use.indptr)
    )
    entries = np.fromiter(chain.from_iterable(tops), np.int64)
    return pd.DataFrame(
        {
            "link": np.searchsorted(use.indptr, entries, side="right") - 1,
            "origin": own.origin[use.indices[entries]],
            "destination": own.destination[use.indices[entries]],
            "riders": use.data[entries],
        }
    )


def lines(network: NetworkData, result: ResultData | None) -> tuple[pd.DataFrame, pd.DataFrame] | None:
    """The lines and their segments: the result's, or else today's. None unless this is a line study."""
    if (today := network.lines) is None:
        return None
    before = segments_of(plan_of(today, today), network.links.back)
    if result is None:
        table = pd.DataFrame({name: getattr(today, name) for name in ("id", "name", "departures")})
        return table.assign(
            colour=line_colours(today),
            status="existing",
            headway=network.settings.period_minutes / today.departures,
            vehicle_capacity=today.vehicle_capacity,
        ), _placed(before)
    outcome = result.outcome
    assert isinstance(outcome, LineOutcome) and result.lines is not None and result.segments is not None
    is_new = _is_new(outcome.lines, outcome.segments, today, before)
    return result.lines, result.segments.assign(**_placed(outcome.segments), is_new=is_new)


def _placed(segments: Segments) -> pd.DataFrame:
    return pd.DataFrame({"line": segments.line, "link": segments.link, "is_back": segments.is_back})


def _is_new(plan: Lines, segments: Segments, today: Lines, before: Segments) -> Flags:
    """Where a line runs that does not run there today."""
    runs = pd.MultiIndex.from_arrays([plan.id[segments.line], segments.link])
    return ~runs.isin(list(zip(today.id[before.line], before.link, strict=True)))
