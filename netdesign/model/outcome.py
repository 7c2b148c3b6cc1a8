"""A design with the passengers' response to it, in the planner's terms: all markets, minutes and money."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from netdesign.inputs.network_data import NetworkData
from solvers.arrays import Flags, Floats, Ints
from solvers.control import Stop

REMEDY = (
    "Check that fares, costs and demand are for the same period. For a public service, set rider_benefit, "
    'or objective = "welfare", or "riders" with a budget.'
)
_NO_DELAY = 1e-6  # utility: the passengers' problem is solved no more closely


class Response(NamedTuple):
    """A design and the solved passengers' problem, in the arrays of their kind of study."""

    design: Any
    passengers: Any  # has `riders`, `residuals` and `converged`


@dataclass(frozen=True, eq=False)
class Outcome(ABC):
    """All that tables, indicators and maps may ask of a design, however it was found.

    Arrays follow the network's links, stations or markets. Times are minutes, and money is per period.
    """

    network: NetworkData
    problem: Any
    markets: Ints  # per market of the problem: its position among the network's
    response: Response

    @property
    @abstractmethod
    def capacity(self) -> Floats: ...

    @property
    @abstractmethod
    def existing_capacity(self) -> Floats: ...

    @property
    @abstractmethod
    def flow(self) -> Floats: ...

    @property
    @abstractmethod
    def link_delay(self) -> Floats: ...

    @property
    @abstractmethod
    def link_operating_cost(self) -> Floats: ...

    @property
    @abstractmethod
    def score(self) -> float:
        """The higher the better: the objective, or under travel_time minus it."""

    @property
    @abstractmethod
    def minutes(self) -> Floats:
        """What a market's way adds up to in its choice of mode, with delays; inf where there is none."""

    @abstractmethod
    def uncrowded_minutes(self) -> Floats:
        """The same if nothing were full."""

    @property
    @abstractmethod
    def link_riders(self) -> sparse.csc_array:
        """Markets by links: the riders of each market on each link."""

    @abstractmethod
    def shared_flow(self) -> sparse.csr_array:
        """Links by links: the riders who take both."""

    @abstractmethod
    def routes(self, market: int) -> tuple[pd.DataFrame, list[str]]:
        """The ways that its riders go, as a table and in words."""

    @abstractmethod
    def why_unserved(self, market: int) -> list[str]:
        """Of a market that allowed links join, and this design does not."""

    @abstractmethod
    def why_unchanged(self, stop: Stop) -> str | None:
        """Why the design adds nothing to what exists; None if it does."""

    @cached_property
    def riders(self) -> Floats:
        return self.per_market(self.response.passengers.riders, 0.0)

    @property
    def total_riders(self) -> float:
        return float(self.response.passengers.riders.sum())

    @property
    def revenue(self) -> float:
        return float(self.network.markets.fare @ self.riders)

    @property
    def benefit(self) -> float:
        return float(self.network.settings.rider_benefit * self.total_riders)

    @property
    def added_capacity(self) -> Floats:
        has_grown = self.capacity > self.existing_capacity  # vehicles of unlimited size make both infinite
        return np.subtract(
            self.capacity, self.existing_capacity, out=np.zeros(len(has_grown)), where=has_grown
        )

    @cached_property
    def open_stations(self) -> Flags:
        return self.network.links.reach(self.capacity > 0)

    @property
    def link_fixed_cost(self) -> Floats:
        return self.problem.space.fixed_cost * (self.capacity > 0)

    @property
    def station_fixed_cost(self) -> Floats:
        return self.problem.space.station_cost * self.open_stations

    @property
    def operating_cost(self) -> float:
        return float(self.link_operating_cost.sum())

    @cached_property
    def cost(self) -> float:
        return self.operating_cost + float(self.link_fixed_cost.sum() + self.station_fixed_cost.sum())

    @property
    def capital_cost(self) -> float:
        """Paid once, and spread over the periods as fixed costs; nan if one of those was given as such."""
        return float(self._capital.sum())

    @property
    def known_capital(self) -> float:
        return float(np.nansum(self._capital))

    @property
    def _capital(self) -> Floats:
        links, stations = self.network.links.capital_cost, self.network.stations.capital_cost
        return np.append(links[self.link_fixed_cost > 0], stations[self.station_fixed_cost > 0])

    @cached_property
    def new_track(self) -> Flags:
        """Links that are built where none exists. Of a pair that is built both ways, only the first."""
        is_new, back = (self.capacity > 0) & ~self.network.links.exists, self.network.links.back
        return is_new & ~(is_new[back] & (back >= 0) & (back < np.arange(len(back))))

    @property
    def new_stations(self) -> Flags:
        links = self.network.links
        return self.open_stations & ~links.reach(links.exists)

    @property
    def served(self) -> Flags:
        return np.isfinite(self.minutes)

    @cached_property
    def time(self) -> Floats:
        """The minutes on the clock, delays included; nan where there is no way."""
        return np.where(self.served, self.minutes, np.nan)

    @property
    def minutes_saved(self) -> Floats:
        """By all of a market's riders, door to door, against going by the other mode."""
        saving = self.network.markets.alt_time - self.network.markets.access_time - self.time
        return self.riders * np.where(np.isfinite(saving), saving, 0.0)

    @property
    def surplus_minutes(self) -> Floats:
        """The logsum: what the choice of riding is worth to all of a market's travellers."""
        demand = self.network.demand
        gain = np.logaddexp(0.0, demand.utility - demand.time_coefficient * self.minutes)
        return self.network.markets.demand * gain / demand.time_coefficient

    @cached_property
    def turned_away(self) -> Floats:
        """Travellers who would ride this design if nothing were full."""
        if not self.link_delay.any():
            return np.zeros(len(self.riders))
        demand, uncrowded = self.network.demand, self.uncrowded_minutes()
        delayed = self.served & (self.minutes > uncrowded + _NO_DELAY / demand.time_coefficient)
        lost = demand.share(uncrowded) - demand.share(np.where(delayed, self.minutes, uncrowded))
        return self.network.markets.demand * lost

    def per_market(self, solved: Floats, elsewhere: float) -> Floats:
        """Spread values of the solver's markets over the network's, which include trips within a station."""
        values = np.full(len(self.network.markets), elsewhere)
        values[self.markets] = solved
        return values


def ratio(part: Floats, whole: Floats, otherwise: float = np.nan) -> Floats:
    return np.divide(part, whole, out=np.full(len(part), otherwise), where=(whole > 0) & (whole < np.inf))


def finite(places: Floats) -> Floats:
    """For a table, whose cell stays empty where vehicles have no size."""
    return np.where(np.isfinite(places), places, np.nan)
