"""A planner's table of capacities, matched to the network's links and checked against its limits."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from netdesign.inputs.network_data import NetworkData
from netdesign.inputs.settings import LARGEST
from netdesign.inputs.sheet import Sheet, read_sheet
from netdesign.wording import amount
from networks.log import Log
from networks.tables import Source
from solvers.arrays import Flags, Floats, Ints
from solvers.transit.space import DesignSpace

_SLACK = 1e-6  # relative: figures that were rounded on their way through a spreadsheet still fit


def read_capacities(
    network: NetworkData, space: DesignSpace, source: Source, check_limits: bool, log: Log
) -> tuple[Floats, Floats | None]:
    """A capacity per link, and prices to start the passengers' problem from if the table has delays.

    A link that is not listed keeps its least allowed capacity, or under two_way takes its opposite's.
    """
    sheet = read_sheet(source, "capacities", ("from", "to", "capacity"), log)
    link = _match_links(network, sheet)
    given = sheet.numbers("capacity", np.nan)
    sheet.reject(np.isnan(given), "capacity is empty", "Give a number; 0 leaves the link unbuilt.")
    is_wrong = (given < 0) | (given > LARGEST)
    sheet.reject(
        is_wrong, "capacity is negative or infinite", "Give a number from 0 up.", sheet.quote("capacity")
    )
    sheet.raise_faults()
    capacity = space.lower.copy()
    capacity[space.twin[link]] = given
    capacity[link] = given
    if check_limits:
        _check_limits(sheet, space, link, capacity)
        for breach in network.projects.breaches(capacity > 0) if network.projects else ():
            sheet.reject_file(
                breach, "Build each project whole or not at all, within the rules of projects.csv."
            )
    sheet.raise_faults()
    if not sheet.has_values("delay"):
        return capacity, None
    prices = np.zeros(len(capacity))
    prices[link] = network.demand.time_coefficient * sheet.numbers("delay", 0.0)
    return capacity, prices


def _match_links(network: NetworkData, sheet: Sheet) -> Ints:
    """Each row's link, by its stations; among parallel links, by its id too."""
    links, ids = network.links, network.stations.id
    own = [ids[links.tail], ids[links.head]]
    given = [sheet.texts("from"), sheet.texts("to")]
    pairs, given_pairs = pd.MultiIndex.from_arrays(own), pd.MultiIndex.from_arrays(given)
    is_parallel = pairs.duplicated(keep=False)
    needs_id = given_pairs.isin(pairs[is_parallel])
    keys = pd.MultiIndex.from_arrays([*own, np.where(is_parallel, links.id, "")])
    link = keys.get_indexer(pd.MultiIndex.from_arrays([*given, np.where(needs_id, sheet.texts("id"), "")]))
    ends = sheet.quote("from", "to")
    sheet.reject(
        (link < 0) & ~needs_id, "no such link", "Correct the stations, or add the link to the network.", ends
    )
    remedy = "Add an id column with the link's id, as in a result's links.csv."
    sheet.reject((link < 0) & needs_id, "several links join these stations", remedy, ends)
    sheet.reject(pd.Index(link).duplicated(keep=False) & (link >= 0), "duplicate link", "Keep one row.", ends)
    return link


def _check_limits(sheet: Sheet, space: DesignSpace, link: Ints, capacity: Floats) -> None:
    given, lower, upper = capacity[link], space.lower[link], space.upper[link]

    def reject(rows: Flags, problem: str, remedy: str, limit: Floats) -> None:
        sheet.reject(rows, problem, remedy, _against(given, limit))

    reject(
        given < lower * (1 - _SLACK),
        "capacity is below what exists or is committed",
        "Give the whole capacity, not the addition, or lower the link's existing_capacity or min_capacity.",
        lower,
    )
    reject(
        given > upper * (1 + _SLACK), "capacity is above max_capacity", "Lower it, or raise the limit.", upper
    )
    opposite = capacity[space.twin[link]]
    reject(
        ~np.isclose(given, opposite, rtol=_SLACK, atol=0),
        "the two directions differ",
        "Under two_way they get one capacity: give both the same, or list only one.",
        opposite,
    )
    if space.step:
        nearest = lower + space.step * np.round((given - lower) / space.step)
        reject(
            np.abs(given - nearest) > _SLACK * np.maximum(given, space.step),
            "capacity is not a whole number of departures",
            f"Add capacity in steps of vehicle_capacity, {amount(space.step)}.",
            nearest,
        )
        reject(
            (lower == 0) & (nearest > 0) & (nearest < (space.fewest_steps - 0.5) * space.step),
            "a new link has fewer departures than min_departures",
            "Give it more capacity or none, or lower that setting.",
            np.full(len(link), space.fewest_steps * space.step),
        )
    if not sheet.faults and space.cost(capacity) > space.budget * (1 + _SLACK):
        sheet.reject_file(
            f"these capacities cost {space.cost(capacity):,.7g}, over the budget of {space.budget:,.7g}",
            "Lower some, or raise the setting budget.",
        )
    capital, spare = space.capital, space.spare_capital(capacity)
    if not sheet.faults and capital and spare < -_SLACK * capital.budget:
        sheet.reject_file(
            f"these links and their stations need a capital of {capital.budget - spare:,.0f}, "
            f"over the capital_budget of {capital.budget:,.0f}",
            "Leave some unbuilt, or raise that setting.",
        )


def _against(given: Floats, limit: Floats) -> Callable[[int], str]:
    return lambda row: f"{given[row]:.8g} against {limit[row]:.8g}"
