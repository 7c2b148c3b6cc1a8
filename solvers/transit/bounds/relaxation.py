"""An upper bound that counts fixed costs: a linear relaxation, whose routes are generated as they pay.

Each market takes a mix of routes that sums to at most 1, and each route carries its logit riders without
delay. Corridors and stations are gates, open to a degree from 0 to 1 and paid for in proportion:

    maximise   the markets' value - cost_weight * cost
    where      a market's mix through a gate <= the degree to which it is open,
               flow <= capacity, which is at least the fewest trains times that degree, and both budgets hold.

The row for each market and gate is what makes it tight. Any multipliers of the rows give a bound, once every
market is priced over all its routes, so the program is never solved exactly.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import dijkstra
from scipy.special import expit

from solvers.arrays import Floats, dot
from solvers.control import Control
from solvers.memory import free_memory
from solvers.transit.bounds.gates import gates_of
from solvers.transit.bounds.known_routes import KnownRoutes
from solvers.transit.bounds.pricing import Found, Tariff, Trips, new_labels, price_routes
from solvers.transit.problem import DesignProblem

WORK_PER_SECOND = 1.5e9  # roughly; a unit of work is a product in a sparse matrix
_STEPS, _MORE_STEPS = 60, 3  # of the first round, and more in each: new routes matter first, precision later
_SETUP_STEPS, _STEP_WORK = 100, 15_000  # what building a program costs, and calling NumPy in a step
_PRICING_WORK = 20  # of looking at one link
_FEWEST_ROUNDS = 2  # at the most that the first may cost; with fewer, the markets alone bound as well
_MOST_ROUTE_LINKS = 2e6  # of one route for each market
_BYTES = 1000  # for each of those
_KEPT = 0.1  # mean rewards per rider: an unused route that earns this much less than the best is dropped
_SOLVED = 1e-3  # of the gain: the bound is this close to the program's objective
_ROUGHLY_SOLVED = 0.015  # likewise with whole trains, where the bound stays some 10% or more above designs
_ROUNDING = 1e-8  # of a market's rewards: added, so that rounding cannot put the bound below a design
_BATCH_WORK = 3e6  # links looked at between looks at the clock


class Relaxed(NamedTuple):
    bound: float  # no allowed design has a higher objective
    openness: Floats | None  # per link, from 0 to 1: its corridor's in the relaxation, if that was solved


def relax(problem: DesignProblem, least: float, work: float, control: Control) -> Relaxed:
    """Go on until it is solved or this work is done. `least` is the objective of the least design."""
    sizes = problem.sizes
    first_round = (
        _PRICING_WORK * sizes.markets * sizes.links + 4 * (_STEPS + _SETUP_STEPS) * sizes.route_links
    )
    if _FEWEST_ROUNDS * first_round > work or sizes.route_links > _MOST_ROUTE_LINKS:
        return Relaxed(np.inf, None)
    if _BYTES * sizes.route_links + 8 * sizes.stations * min(sizes.stations, sizes.markets) > free_memory():
        return Relaxed(np.inf, None)
    relaxation, bound = _Relaxation(problem), np.inf
    routes, unbuilt = relaxation.routes, problem.cost_weight * problem.space.cost(problem.space.lower)
    steps, solved = _STEPS, _ROUGHLY_SOLVED if problem.space.step and not control.time_limit else _SOLVED
    while True:
        bound = min(bound, relaxation.price(control) - unbuilt)
        is_solved = abs(bound + unbuilt - routes.objective) <= solved * (bound - least)
        is_idle = bound - least <= 1e3 * relaxation.rounding  # nothing pays
        if is_solved or is_idle or relaxation.work >= work or control.stop:
            break
        relaxation.work += 2 * (steps + _SETUP_STEPS) * (routes.improve(steps) + _STEP_WORK)
        steps += _MORE_STEPS
    gates = relaxation.gates
    corridor = gates.of_link[:, 0]
    return Relaxed(
        bound, np.where(gates.is_lumpy, routes.openness, 1.0)[corridor] if steps > _STEPS else None
    )


class _Relaxation:
    def __init__(self, problem: DesignProblem) -> None:
        travel, is_usable = problem.travel, problem.space.upper > 0
        self._problem, self.gates = problem, gates_of(problem)
        destinations, row = np.unique(travel.destination, return_inverse=True)
        quickest = dijkstra(travel.quickest_links(np.flatnonzero(is_usable)).T, indices=destinations)
        self._trips = Trips(
            np.array(travel.origin, np.int64),
            np.array(travel.utility, float),
            np.array(problem.reward, float),
            self.gates.of_market,
            row,
            quickest,
            np.where(is_usable, travel.link_cost, np.inf),
            self.gates.of_link,
            float(problem.surplus_value),
        )
        most_riders = travel.demand * expit(travel.utility - quickest[row, travel.origin])
        self._margin = _ROUNDING * problem.mean_reward * most_riders
        self._labels = new_labels(travel.graph, len(self.gates.cost))
        self.routes = KnownRoutes(problem, self.gates, most_riders)
        self.rounding, self.work = float(self._margin.sum()), 0.0

    def price(self, control: Control) -> float:
        """The Lagrangian at the present multipliers, or inf if stopped. Better routes join the known ones."""
        routes, (tariff, supply) = self.routes, self._tariff()
        earnings, known = routes.earnings(tariff.charge, tariff.toll), np.zeros(len(self._margin))
        np.maximum.at(known, routes.market, earnings)
        markets, links = len(known), len(tariff.charge)
        room = int(4 * self._problem.sizes.route_links) + markets + self._problem.travel.nodes
        found = Found(known + self._margin, np.zeros(markets + 1, np.int64), np.zeros(room, np.uint32))
        batch = int(_BATCH_WORK / links) + 1
        for first in range(0, markets, batch):
            if control.stop:
                return np.inf
            some = first, min(first + batch, markets)
            looked_at = price_routes(
                self._problem.travel.graph, self._trips, tariff, self._labels, found, *some
            )
            self.work += _PRICING_WORK * looked_at
        is_near = known[routes.market] - earnings < _KEPT * self._problem.mean_reward * routes.riders
        taken, market = found.links[: found.start[-1]].astype(np.int64), np.flatnonzero(np.diff(found.start))
        uses = sp.csr_array((np.ones(len(taken)), taken, found.start), shape=(markets, links))
        routes.renew(is_near | (routes.mix > 0), market, uses[market])
        return float(found.earnings.sum()) + self.rounding + supply

    def _tariff(self) -> tuple[Tariff, float]:
        """The multipliers, mended, and the part of the Lagrangian that is not the markets'.

        Without a limit on its capacity, a corridor may charge no more than a place costs. A gate whose tolls
        fall short of its cost raises them, which costs nothing and keeps new routes from dodging them.
        """
        routes, gates, space = self.routes, self.gates, self._problem.space
        corridor, links, size = gates.of_link[:, 0], len(gates.least), len(gates.cost)
        cost_price = self._problem.cost_weight + routes.budget_prices[0]
        charged, place_cost = np.bincount(corridor, routes.charge, links), cost_price * gates.unit_cost
        is_over = np.isinf(gates.room) & (charged > place_cost)
        charge = routes.charge * np.divide(place_cost, charged, out=np.ones(links), where=is_over)[corridor]
        charged = np.where(is_over, place_cost, charged)
        due = cost_price * gates.cost + routes.budget_prices[1] * gates.capital
        due[:links] -= gates.least * charged
        due[:links] -= np.where(charged > place_cost, gates.room, 0.0) * (charged - place_cost)
        market, gate = np.divmod(routes.pairs, size)
        paid = np.bincount(gate, routes.toll, size)
        toll = routes.toll * np.divide(due, paid, out=np.ones(size), where=(paid > 0) & (paid < due))[gate]
        budgets = dot(routes.budget_prices, np.where(np.isfinite(gates.spare), gates.spare, 0.0))
        supply = float((paid - due).clip(0).sum()) + dot(charge, space.lower) + budgets
        return Tariff(charge, np.searchsorted(market, np.arange(len(self._margin) + 1)), gate, toll), supply
