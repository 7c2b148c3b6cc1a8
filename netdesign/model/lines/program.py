"""A line study as the solvers' arrays."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from threading import Event
from typing import Any

import numpy as np

from netdesign.inputs.lines import Lines, read_lines
from netdesign.inputs.network_data import NetworkData
from netdesign.inputs.sheet import read_sheet
from netdesign.model.lines import adapting
from netdesign.model.lines.outcome import LineOutcome
from netdesign.model.lines.plans import lines_of, plan_of
from netdesign.model.outcome import Response
from netdesign.model.program import Program, market_rewards
from networks.distance import local_km
from networks.errors import InputError
from networks.log import Log
from networks.tables import Source
from solvers.arrays import Flags, Floats, Ints
from solvers.errors import UnsupportedProblemError
from solvers.limits import Limit
from solvers.lines.bounds import upper_bound
from solvers.lines.passengers.equilibrium import assign
from solvers.lines.plan import Plan
from solvers.lines.problem import LineProblem
from solvers.lines.solution import Assignment, PlanSolution
from solvers.lines.space import Change, PlanSpace
from solvers.lines.travel import LineTravel, Track
from solvers.memory import Sizes
from solvers.registry import LINE_EVALUATION, Loader, Solver
from solvers.transit.footprint import measure
from solvers.transit.solution import Residuals

_TEXTS = ("id", "name", "colour")


@dataclass(frozen=True)
class LineProgram(Program):
    """A design is a `Lines`."""

    problem: LineProblem
    today: Lines
    kind_of_outcome = LineOutcome

    @property
    def existing(self) -> Lines:
        return self.today

    @property
    def limits(self) -> tuple[Limit, ...]:
        sizes = [self.problem.space.places, *self.today.vehicle_capacity]
        return (Limit.UPPER_BOUNDS,) if np.isfinite(sizes).any() else ()

    @property
    def sizes(self) -> Sizes:
        travel, track = self.problem.travel, self.problem.travel.track
        return measure(
            track.stations, track.tail, track.head, travel.origin, travel.destination, travel.demand
        )

    def loader(self, solver: Solver | None) -> Loader:
        if solver and solver.lines is None:
            raise InputError(
                f"The {solver.name} solver takes no line studies. Use the default search, or blocc."
            )
        return solver.lines if solver and solver.lines else LINE_EVALUATION

    def load(self, solver: Solver | None) -> Callable[..., Any]:
        if solver:
            from solvers.lines.search import warm_up

            warm_up(self.problem)
        return super().load(solver)

    def require_feasible(self, network: NetworkData) -> None:
        if self.problem.travel.captive:
            _require_served(network)

    def read_design(
        self, network: NetworkData, source: Source, check_limits: bool, log: Log
    ) -> tuple[Any, Any]:
        """A planner's own plan may go beyond what the search may do. Its result then says so."""
        sheet = read_sheet(source, "lines", ("id", "stations"), log)
        return read_lines(sheet, network.stations, network.links, network.settings, self.today), None

    def as_start(self, design: Lines) -> Plan:
        return plan_of(design, self.today)

    def allows(self, design: Lines) -> bool:
        return self.problem.space.allows(plan_of(design, self.today))

    def respond(self, design: Lines, near: Any = None, cancel: Event | None = None) -> Response:
        try:
            return Response(design, assign(self.problem.travel, plan_of(design, self.today), near, cancel))
        except UnsupportedProblemError as refusal:
            raise InputError(str(refusal)) from None

    def response_of(self, solution: PlanSolution) -> Response:
        return Response(lines_of(solution.plan, self.today), solution.assignment)

    def no_build(self) -> Response:
        return self.respond(self.today)

    def upper_bound(self) -> float:
        return upper_bound(self.problem)

    def cut_back(self, network: NetworkData, response: Response, is_open: Flags, least: Floats) -> Response:
        """Today's lines that lose their extension go back to today's departures, where that is better."""
        space, uncut = self.problem.space, plan_of(response.design, self.today)
        cut = adapting.cut_back(space, uncut, is_open)
        plans = dict.fromkeys([cut, adapting.with_todays_departures(space, cut, uncut)])
        responses = [self.respond(lines_of(plan, self.today)) for plan in plans]
        outcomes = [LineOutcome(network, self.problem, self.markets, each) for each in responses]
        return max(outcomes, key=lambda each: (not each.is_crowded.any(), each.score)).response

    def sketches(self, pattern: Response, is_open: Flags, least: Floats) -> Iterator[Response]:
        if found := adapting.sketch(self.problem, plan_of(pattern.design, self.today), is_open, least > 0):
            yield Response(lines_of(found[0], self.today), found[1])

    def stored(self, response: Response) -> dict[str, Any]:
        lines = vars(response.design) | {name: getattr(response.design, name).astype(str) for name in _TEXTS}
        return {f"line_{name}": values for name, values in lines.items()} | vars(response.passengers)

    def restored(self, arrays: Mapping[str, Any]) -> Response:
        own: dict[str, Any] = dict(arrays) | {"residuals": Residuals(*arrays["residuals"].tolist())}
        lines = {name.removeprefix("line_"): own.pop(name) for name in arrays if name.startswith("line_")}
        return Response(
            Lines(**lines | {name: lines[name].astype(object) for name in _TEXTS}), Assignment(**own)
        )


def line_program(network: NetworkData) -> LineProgram:
    assert network.lines is not None
    modelled, reward, cost_weight, surplus_value = market_rewards(network)
    travel = _travel(network, modelled)
    space = _space(network, travel.track, network.lines)
    return LineProgram(
        LineProblem(travel, space, reward, cost_weight, surplus_value), modelled, network.lines
    )


def _travel(network: NetworkData, modelled: Ints) -> LineTravel:
    links, markets, settings = network.links, network.markets, network.settings
    is_walk, through = links.is_walk & links.is_allowed, network.stations.through
    return LineTravel(
        track=Track(len(through), links.tail, links.head, links.time, links.back, is_walk, through),
        origin=markets.origin[modelled],
        destination=markets.destination[modelled],
        demand=markets.demand[modelled],
        utility=network.demand.utility[modelled],
        time_coefficient=network.demand.time_coefficient,
        wait=settings.wait_factor * settings.period_minutes,
        access_weight=settings.access_weight,
        transfer_penalty=settings.transfer_penalty,
        captive=settings.objective == "travel_time",
    )


def _space(network: NetworkData, track: Track, today: Lines) -> PlanSpace:
    links, stations, settings = network.links, network.stations, network.settings
    plan = plan_of(today, today)
    exists, is_open = links.exists, links.reach(links.exists)
    per_minute = settings.cost_factor * (settings.operating_cost_per_vehicle_hour or 0.0) / 60
    per_km = settings.cost_factor * (settings.operating_cost_per_vehicle_km or 0.0)
    return PlanSpace(
        track=track,
        today=plan,
        changes=tuple(map(Change, today.may_change.tolist())),
        new_lines=settings.new_lines or 0,
        places=settings.vehicle_capacity or np.inf,
        place_cost=links.capacity_cost,
        run_cost=per_minute * links.time + per_km * np.nan_to_num(links.length),
        fixed_cost=np.where(exists, 0.0, links.fixed_cost),
        station_cost=np.where(is_open, 0.0, stations.fixed_cost),
        lower=np.maximum(links.min_capacity, links.min_capacity[links.twin]),
        upper=np.minimum(links.max_capacity, links.max_capacity[links.twin]),
        may_end=stations.may_end,
        heading=_headings(network) if settings.max_turn is not None else np.full(len(links), np.nan),
        period=settings.period_minutes,
        layover=settings.layover_time,
        layover_cost=per_minute,
        line_cost=settings.cost_factor * (settings.cost_per_line or 0.0),
        min_stations=settings.min_line_stations,
        max_stations=settings.max_line_stations or np.inf,
        min_departures=settings.min_departures,
        max_departures=settings.max_departures or np.inf,
        max_turn=np.inf if settings.max_turn is None else np.radians(settings.max_turn),
        max_load=settings.max_load or 1.0,
        fleet=np.inf if settings.fleet is None else settings.fleet,
        budget=np.inf if settings.budget is None else settings.budget,
        link_capital=np.where(exists, 0.0, np.nan_to_num(links.capital_cost)),
        station_capital=np.where(is_open, 0.0, np.nan_to_num(stations.capital_cost)),
        capital_budget=np.inf if settings.capital_budget is None else settings.capital_budget,
    )


def _headings(network: NetworkData) -> Floats:
    stations, links = network.stations, network.links
    if stations.lon is None or stations.lat is None:
        places = np.column_stack([stations.x, stations.y])
    else:
        places = local_km(stations.lon, stations.lat)
    east, north = (places[links.head] - places[links.tail]).T
    return np.where((east == 0) & (north == 0), np.nan, np.arctan2(north, east))


def _require_served(network: NetworkData) -> None:
    is_lost = np.isinf(network.least_sums(network.links.time, network.links.is_allowed))
    if len(lost := np.flatnonzero(is_lost & (network.markets.demand > 0))):
        more = f", nor {len(lost) - 1:,} other markets" if len(lost) > 1 else ""
        raise InputError(
            'Under objective = "travel_time" every trip must be served, but no chain of allowed links joins '
            f"{network.market_name(lost[0])}{more}. Add links, or delete those trips."
        )
