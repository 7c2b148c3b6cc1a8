"""A network's works, its stages, and the network with some links forbidden and others committed."""

from dataclasses import replace

import numpy as np

from netdesign.inputs.network_data import NetworkData
from netdesign.inputs.projects import built_with, is_candidate
from netdesign.inputs.settings import Settings
from solvers.arrays import Flags, Floats
from solvers.phasing.sequences import Horizon
from solvers.phasing.works import Works

_TOKEN = 1e-3  # of a mean market's demand: enough places to open a link, and too few to cost anything


def works_of(network: NetworkData, loose: Flags) -> Works:
    """The projects, and of the new links outside them those that are `loose`."""
    links, projects, is_new = network.links, network.projects, is_candidate(network.links)
    count = 0 if projects is None else len(projects)
    of_link = np.full(len(links), -1) if projects is None else projects.of_link.copy()
    other = built_with(links, network.lines is not None)
    is_single = (loose | loose[other]) & is_new & (of_link < 0) & links.is_allowed
    pairs, place = np.unique(np.minimum(np.arange(len(links)), other)[is_single], return_inverse=True)
    of_link[is_single] = count + place
    ends, stations = np.column_stack([links.tail, links.head]), np.nan_to_num(network.stations.capital_cost)
    has_track = links.reach(links.exists)
    none, works = np.zeros((0, 0), dtype=bool), np.arange(count + len(pairs))
    return Works(
        of_link=of_link,
        ends=ends,
        link_capital=np.nan_to_num(links.capital_cost),
        station_capital=np.where(has_track, 0.0, stations),
        needs=none if projects is None else projects.needs,
        excludes=none if projects is None else projects.excludes,
        is_committed=np.isin(works, of_link[links.min_capacity > 0]),
        is_forbidden=np.isin(works, of_link[~links.is_allowed]),
        is_there=~is_new,
        has_track=has_track,
    )


def horizon_of(settings: Settings) -> Horizon:
    """Capital that is not spent carries over. A study without stages has one."""
    most = np.inf if settings.capital_budget is None else settings.capital_budget
    if not (stages := settings.stage_capital):
        return Horizon(np.array([most]), np.ones(1))
    since = np.arange(settings.service_years)
    stage = np.searchsorted(np.array(list(stages)) - min(stages), since, side="right") - 1
    weights = np.bincount(stage, (1 + settings.discount_rate) ** -since.astype(float), len(stages))
    return Horizon(np.minimum(np.cumsum(list(stages.values())), most), weights / weights.sum())


def least_places(network: NetworkData, must_run: Flags) -> Floats:
    """What makes a link count as built. Where places come in vehicles, solvers round it up to one."""
    token = min(_TOKEN * float(network.markets.demand.sum()) / max(len(network.markets), 1), 1.0) or _TOKEN
    token = max(token, 1e-6 * (network.settings.vehicle_capacity or 0.0))
    links = network.links
    return np.where(
        must_run, np.minimum(links.max_capacity, links.max_capacity[links.twin]).clip(0, token), 0.0
    )


def restricted(network: NetworkData, is_open: Flags, must_run: Flags) -> NetworkData:
    links = network.links
    lower = np.maximum(links.min_capacity, least_places(network, must_run))
    return replace(
        network,
        links=replace(links, min_capacity=lower, max_capacity=np.where(is_open, links.max_capacity, 0.0)),
    )


def with_capital(network: NetworkData, cap: float | None) -> NetworkData:
    return replace(network, settings=replace(network.settings, capital_budget=cap))
