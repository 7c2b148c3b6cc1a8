"""The bilevel program of a network: what the verbs ask of each kind of study."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from threading import Event
from typing import Any, ClassVar

import numpy as np

from netdesign.inputs.network_data import NetworkData
from netdesign.model.outcome import Outcome, Response
from networks.errors import InputError
from networks.log import Log
from networks.tables import Source
from solvers.arrays import Flags, Floats, Ints
from solvers.errors import UnsupportedProblemError
from solvers.limits import Limit
from solvers.memory import Sizes
from solvers.registry import Loader, Solver


@dataclass(frozen=True)
class Program(ABC):
    """The problem's links are the network's, in order. Trips within one station are left out of it."""

    problem: Any  # has `travel` and `space`
    markets: Ints  # per market of the problem: its position among the network's
    kind_of_outcome: ClassVar[type[Outcome]]

    @property
    @abstractmethod
    def existing(self) -> Any:
        """The design that changes nothing."""

    @property
    def limits(self) -> tuple[Limit, ...]:
        return self.problem.space.limits

    @property
    def sizes(self) -> Sizes:
        return self.problem.sizes

    @abstractmethod
    def loader(self, solver: Solver | None) -> Loader:
        """That of this solver for this kind of study; without a solver, that of an evaluation."""

    @abstractmethod
    def require_feasible(self, network: NetworkData) -> None:
        """Refuse limits that no design can meet."""

    @abstractmethod
    def read_design(
        self, network: NetworkData, source: Source, check_limits: bool, log: Log
    ) -> tuple[Any, Any]:
        """A planner's own design, and what its table offers to start the passengers' problem from."""

    @abstractmethod
    def respond(self, design: Any, near: Any = None, cancel: Event | None = None) -> Response:
        """Solve the passengers' problem, starting from their response to something similar."""

    @abstractmethod
    def response_of(self, solution: Any) -> Response: ...

    @abstractmethod
    def no_build(self) -> Response: ...

    @abstractmethod
    def upper_bound(self) -> float: ...

    @abstractmethod
    def stored(self, response: Response) -> dict[str, Any]:
        """As arrays. Saved results depend on their names."""

    @abstractmethod
    def restored(self, arrays: Mapping[str, Any]) -> Response: ...

    @abstractmethod
    def cut_back(self, network: NetworkData, response: Response, is_open: Flags, least: Floats) -> Response:
        """The design without the closed links and the service that they needed. Links keep `least` places."""

    @abstractmethod
    def sketches(self, pattern: Response, is_open: Flags, least: Floats) -> Iterator[Response]:
        """Quick designs like this one, on other track. Their responses may leave out crowding."""

    def allows(self, design: Any) -> bool:
        return self.problem.space.allows(design)

    def as_start(self, design: Any) -> Any:
        """As the solvers take it."""
        return design

    def load(self, solver: Solver | None) -> Callable[..., Any]:
        """The function that solves, with its kernels ready, so that no clock counts their loading."""
        return self.loader(solver).load(self.limits)

    def outcome(self, network: NetworkData, response: Response) -> Outcome:
        return self.kind_of_outcome(network, self.problem, self.markets, response)

    def check(self, solver: Solver | None) -> None:
        """Refuse, before any work, what the solver cannot honour or has no memory for."""
        loader, limits, sizes = self.loader(solver), self.limits, self.sizes
        if solver and self.problem.surplus_value and not solver.takes_welfare:
            raise InputError(f"The {solver.name} solver cannot maximise welfare. Use the search, or blocc.")
        try:
            solver.check(loader, limits, sizes) if solver else loader.check("evaluation", limits, sizes)
        except UnsupportedProblemError as refusal:
            raise InputError(str(refusal)) from None


def market_rewards(network: NetworkData) -> tuple[Ints, Floats, float, float]:
    """The markets that can ride, and what the objective gives for a rider of each, a cost and a surplus."""
    markets, settings = network.markets, network.settings
    modelled = np.flatnonzero(markets.origin != markets.destination)
    if settings.objective == "riders":
        return modelled, np.ones(len(modelled)), 0.0, 0.0
    per_money = network.demand.money_coefficient if settings.objective == "welfare" else None
    return modelled, markets.fare[modelled] + settings.rider_benefit, 1.0, 1 / (per_money or np.inf)
