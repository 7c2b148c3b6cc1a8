"""The bilevel program of a network: the one place where a planner's tables become the solvers' arrays."""

from dataclasses import dataclass

import numpy as np

from netdesign.inputs.link_graph import arrival_nodes
from netdesign.network import Network
from solvers.arrays import Floats, Ints
from solvers.transit.problem import DesignProblem
from solvers.transit.space import DesignSpace
from solvers.transit.travel import Travel

_WHOLE = 1e-9  # departures: this close to a whole number is that number


@dataclass(frozen=True)
class Program:
    """The problem's links are the network's, in order. Trips within one station are left out of it."""

    problem: DesignProblem
    markets: Ints  # per market of the problem: its position among the network's


def build_program(network: Network) -> Program:
    markets, settings = network.markets, network.settings
    modelled = np.flatnonzero(markets.origin != markets.destination)
    travel, space = _travel(network, modelled), _space(network)
    if settings.objective == "riders":
        return Program(DesignProblem(travel, space, np.ones(len(modelled)), cost_weight=0.0), modelled)
    return Program(DesignProblem(travel, space, markets.fare[modelled] + settings.rider_benefit), modelled)


def _travel(network: Network, modelled: Ints) -> Travel:
    links, markets, through = network.links, network.markets, network.stations.through
    arrival = arrival_nodes(through)
    return Travel(
        nodes=len(through) + int((~through).sum()),
        tail=links.tail,
        head=arrival[links.head],
        link_cost=network.demand.time_coefficient * links.time,
        origin=markets.origin[modelled],
        destination=arrival[markets.destination[modelled]],
        demand=markets.demand[modelled],
        utility=network.demand.utility[modelled],
    )


def _space(network: Network) -> DesignSpace:
    links, settings = network.links, network.settings
    existing = np.maximum(links.existing_capacity, links.existing_capacity[links.twin])
    lower = np.maximum(existing, np.maximum(links.min_capacity, links.min_capacity[links.twin]))
    upper = np.minimum(links.max_capacity, links.max_capacity[links.twin])
    step = float(settings.vehicle_capacity or 0.0)
    if step:
        lower = existing + step * np.ceil((lower - existing) / step - _WHOLE)
        upper = np.minimum(upper, existing + step * np.floor((upper - existing) / step + _WHOLE))
    ends = np.column_stack([links.tail, links.head])
    station_cost: Floats = network.stations.fixed_cost.copy()
    station_cost[ends[existing > 0]] = 0.0
    return DesignSpace(
        unit_cost=links.capacity_cost,
        existing=links.existing_capacity,
        lower=lower + 0.0,  # no negative zero
        upper=upper,
        twin=links.twin,
        fixed_cost=np.where(existing > 0, 0.0, links.fixed_cost),
        ends=ends,
        station_cost=station_cost,
        step=step,
        budget=np.inf if settings.budget is None else float(settings.budget),
    )
