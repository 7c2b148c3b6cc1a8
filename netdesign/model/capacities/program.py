"""A capacity study as the solvers' arrays."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from threading import Event
from typing import Any

import numpy as np

from netdesign.inputs.link_graph import arrival_nodes
from netdesign.inputs.network_data import NetworkData
from netdesign.model.capacities import adapting
from netdesign.model.capacities.outcome import CapacityOutcome
from netdesign.model.capacities.reading import read_capacities
from netdesign.model.outcome import Response
from netdesign.model.program import Program, market_rewards
from networks.errors import InputError
from networks.log import Log
from networks.tables import Source
from solvers.arrays import Flags, Floats, Ints
from solvers.registry import EVALUATION, Loader, Solver
from solvers.transit.bounds.markets_alone import upper_bound
from solvers.transit.passengers.equilibrium import solve_equilibrium
from solvers.transit.problem import DesignProblem
from solvers.transit.solution import Equilibrium, Residuals, Routes, Solution
from solvers.transit.space import Capital, DesignSpace
from solvers.transit.travel import Travel

_WHOLE = 1e-9  # departures: this close to a whole number is that number


@dataclass(frozen=True)
class CapacityProgram(Program):
    problem: DesignProblem
    kind_of_outcome = CapacityOutcome

    @property
    def existing(self) -> Floats:
        return self.problem.space.existing

    def loader(self, solver: Solver | None) -> Loader:
        return solver.capacities if solver else EVALUATION

    def require_feasible(self, network: NetworkData) -> None:
        space = self.problem.space
        if (space.lower > space.upper).any():
            link = network.links.id[(space.lower > space.upper).argmax()]
            raise InputError(
                f"No whole number of departures lies between the min_capacity and max_capacity of link "
                f"{link!r}. Widen those limits, or change vehicle_capacity or min_departures."
            )
        if (committed := space.cost(space.lower)) > space.budget:
            raise InputError(
                f"The committed capacity costs {committed:,.7g}, over the budget of {space.budget:,.7g}. "
                "Raise the budget or lower min_capacity; under two_way, unequal existing directions are "
                "committed to the larger capacity too."
            )
        if space.capital and (spare := space.spare_capital(space.lower)) < -_WHOLE * space.capital.budget:
            raise InputError(
                f"The committed links need a capital of {space.capital.budget - spare:,.0f}, over the "
                f"capital_budget of {space.capital.budget:,.0f}. Raise it, or lower min_capacity."
            )

    def read_design(
        self, network: NetworkData, source: Source, check_limits: bool, log: Log
    ) -> tuple[Any, Any]:
        capacity, prices = read_capacities(network, _space(network), source, check_limits, log)
        return capacity * (network.settings.max_load or 1.0), prices

    def respond(self, design: Floats, near: Any = None, cancel: Event | None = None) -> Response:
        return Response(design, solve_equilibrium(self.problem.travel, design, near, cancel))

    def response_of(self, solution: Solution) -> Response:
        return Response(solution.capacity, solution.equilibrium)

    def no_build(self) -> Response:
        return Response(self.problem.space.existing, self.problem.no_build)

    def upper_bound(self) -> float:
        return upper_bound(self.problem)

    def cut_back(self, network: NetworkData, response: Response, is_open: Flags, least: Floats) -> Response:
        return adapting.cut_back(self.problem, response, is_open, least)

    def sketches(self, pattern: Response, is_open: Flags, least: Floats) -> Iterator[Response]:
        return adapting.sketches(self.problem, pattern, is_open, least)

    def stored(self, response: Response) -> dict[str, Any]:
        arrays = {"capacity": response.design, **vars(response.passengers)}
        arrays |= {f"route_{name}": values for name, values in arrays.pop("routes")._asdict().items()}
        arrays["route_links"] = arrays["route_links"].astype(np.min_scalar_type(len(response.design)))
        return arrays

    def restored(self, arrays: Mapping[str, Any]) -> Response:
        own = dict(arrays) | {"route_links": arrays["route_links"].astype(np.int64)}
        own["routes"] = Routes(*(own.pop(f"route_{name}") for name in Routes._fields))
        own["residuals"] = Residuals(*own["residuals"].tolist())
        return Response(own.pop("capacity", self.problem.space.existing), Equilibrium(**own))


def capacity_program(network: NetworkData) -> CapacityProgram:
    modelled, reward, cost_weight, surplus_value = market_rewards(network)
    space = _usable(_space(network), network.settings.max_load or 1.0)
    problem = DesignProblem(_travel(network, modelled), space, reward, cost_weight, surplus_value)
    return CapacityProgram(problem, modelled)


def _travel(network: NetworkData, modelled: Ints) -> Travel:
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


def _usable(space: DesignSpace, max_load: float) -> DesignSpace:
    """In the places that may be filled, which are all that the solvers and the passengers know of."""
    scaled = {name: getattr(space, name) * max_load for name in ("existing", "lower", "upper", "step")}
    return replace(space, unit_cost=space.unit_cost / max_load, **scaled)


def _space(network: NetworkData) -> DesignSpace:
    links, stations, settings = network.links, network.stations, network.settings
    existing = np.maximum(links.existing_capacity, links.existing_capacity[links.twin])
    lower = np.maximum(existing, np.maximum(links.min_capacity, links.min_capacity[links.twin]))
    upper = np.minimum(links.max_capacity, links.max_capacity[links.twin])
    step = float(settings.vehicle_capacity or 0.0)
    if step:
        lower = existing + step * np.ceil((lower - existing) / step - _WHOLE)
        upper = np.minimum(upper, existing + step * np.floor((upper - existing) / step + _WHOLE))
        least = step * settings.min_departures
        lower = np.where((existing == 0) & (lower > 0), np.maximum(lower, least), lower)
        upper = np.where((existing == 0) & (upper < least - _WHOLE * step), 0.0, upper)
    ends = np.column_stack([links.tail, links.head])
    is_new_station = ~links.reach(links.exists)
    capital = None
    if settings.capital_budget is not None:
        of_links, of_stations = (np.nan_to_num(each.capital_cost) for each in (links, stations))
        capital = Capital(
            of_links * ~links.exists, of_stations * is_new_station, float(settings.capital_budget)
        )
    return DesignSpace(
        unit_cost=links.capacity_cost,
        existing=links.existing_capacity,
        lower=lower + 0.0,  # no negative zero
        upper=upper,
        twin=links.twin,
        fixed_cost=np.where(links.exists, 0.0, links.fixed_cost),
        ends=ends,
        station_cost=stations.fixed_cost * is_new_station,
        step=step,
        budget=np.inf if settings.budget is None else float(settings.budget),
        fewest_steps=settings.min_departures,
        capital=capital,
    )
