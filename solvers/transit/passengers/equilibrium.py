"""The passengers' problem: who rides, and by which routes, at given capacities."""

from threading import Event

import numpy as np
import scipy.sparse as sp

from solvers.arrays import Floats, Ints
from solvers.transit.passengers.interior import RouteProblem, solve_on_routes
from solvers.transit.passengers.route_flows import LinkState, Moves, Pool, balance, renew_routes
from solvers.transit.routing.trees import new_tree
from solvers.transit.solution import Equilibrium, Residuals, Routes
from solvers.transit.travel import Travel

TOLERANCE = 1e-6  # on each residual
# Where every link is exactly full and routes tie, profit can be off by the square root of the residuals.
# Over many markets such errors average out; with few, going further costs next to nothing.
_FINE_TOLERANCE, _FEW_MARKETS = 1e-10, 2000
_PASSES = 6  # over all markets, in each round between searches for new routes
_SPARSE_PASSES = 60  # where trees are not kept, that search costs as much as a hundred passes
_FADED = 50.0  # utility: a price this far above every market's leaves nobody riding
_PATIENCE = 40  # rounds in which the residual must halve
_MOST_CURES, _MOST_ROUTE_SEARCHES = 5, 30
_MOST_STIFFENING = 1e4
_MOST_DENSE_LINKS = 1500  # beyond it, the interior-point method would take many minutes


class Passengers:
    """Route flows and prices that follow changing capacities, each solve starting from the last."""

    def __init__(self, travel: Travel) -> None:
        self.travel, self.graph = travel, travel.graph
        self.utility = np.array(travel.utility, dtype=float)
        count, markets = len(travel.tail), len(travel.origin)
        self.links = LinkState._make([*np.zeros((7, count)), np.zeros(count, np.int64)])
        self.residuals = Residuals(np.inf, np.inf, np.inf)
        self.error = np.inf  # like the largest residual, but links count by size: how far off totals may be
        self._passes = 0
        self.work = 0.0  # of all rounds so far: see `Graph.work`
        self._tree = new_tree(self.graph)
        self._pool = self._new_pool(0, 0)
        self._spare = self._new_pool(2 * markets, 8 * markets + travel.nodes)
        self._moves = _new_moves(0, 0)
        self._trust_prices = False

    def start_from(self, start: Equilibrium) -> None:
        market, riders, ends, links = start.routes
        is_whole = len(ends) - 1 == len(market) == len(riders) and ends[-1] == len(links)
        if not is_whole or (np.diff(ends, prepend=0) < 0).any() or (links // len(start.price)).any():
            raise ValueError("The routes of the start are damaged.")
        # No smaller than the last, or the spare pool would double at each new start.
        room = max(len(riders), len(self._pool.riders)), max(len(links), len(self._pool.links))
        self._pool = pool = self._new_pool(*room)
        pool.first[1:] = np.bincount(market, minlength=len(self.utility))[self.graph.markets].cumsum()
        pool.riders[: len(riders)], pool.start[: len(ends)], pool.links[: len(links)] = riders, ends, links
        self.links.price[:] = np.fmax(start.price, 0.0)

    def start_from_prices(self, prices: Floats) -> None:
        """Begin with everyone on a best route at these prices."""
        self._pool.first[:] = 0
        highest = self.utility.max(initial=0) + _FADED
        self.links.price[:] = np.where(np.isfinite(prices), prices, 0.0).clip(0, highest)
        self._trust_prices = True

    def approach(self, capacity: Floats, error: float, rounds: int) -> None:
        """First-order passes only, until the totals are within this error or the rounds are used up."""
        self._set_capacity(capacity)
        self._renew()
        for _ in range(rounds):
            if self.error <= error:
                return
            self._balance()
            self._renew()

    def solve(
        self, capacity: Floats, tolerance: float | None = None, cancel: Event | None = None
    ) -> Equilibrium:
        """Go on until the residuals are within the tolerance, curing stalls, or give up and say so."""
        self._set_capacity(capacity)
        is_small = len(self.utility) <= _FEW_MARKETS
        aim = tolerance or (_FINE_TOLERANCE if is_small else TOLERANCE)
        cures = _MOST_CURES if np.count_nonzero(capacity) <= _MOST_DENSE_LINKS else 0
        patience = _PATIENCE if is_small else 5 * _PATIENCE  # a cure then costs a thousand rounds
        least, waited, cancel = np.inf, 0, cancel or Event()
        while (residual := self._renew()) > aim and not cancel.is_set():
            least, waited = (residual, 0) if residual < least / 2 else (least, waited + 1)
            if waited < patience:
                if waited and waited % 4 == 0:
                    self._stiffen_laggards()
                self._balance()
            elif cures:
                self._cure_stall(cancel)
                self._set_capacity(capacity)
                aim, least, cures = max(aim, TOLERANCE), np.inf, cures - 1
            else:
                break
        return self.equilibrium()

    def riders(self) -> Floats:
        market = self._route_markets()
        return np.bincount(market, self._pool.riders[: len(market)], len(self.utility)).astype(float)

    def equilibrium(self) -> Equilibrium:
        """The present state, as an object of its own."""
        pool, market = self._pool, self._route_markets()
        lengths, riders = np.diff(pool.start[: len(market) + 1]), pool.riders[: len(market)]
        used = riders > 0
        links = pool.links[: pool.start[len(market)]][np.repeat(used, lengths)].astype(np.int64)
        routes = Routes(market[used], riders[used], np.append(0, lengths[used].cumsum(dtype=np.int64)), links)
        return Equilibrium(
            flow=self.links.flow.copy(),
            price=self.links.price.copy(),
            riders=self.riders(),
            route_cost=pool.best_cost.copy(),
            routes=routes,
            residuals=self.residuals,
            converged=all(residual <= TOLERANCE for residual in self.residuals),
            passes=self._passes,
        )

    def _set_capacity(self, capacity: Floats) -> None:
        links, is_open = self.links, capacity > 0
        links.capacity[:] = capacity
        links.time[:] = np.where(is_open, self.travel.link_cost, np.inf)
        links.price[~is_open] = 0.0
        links.stiffness[:] = 1 / np.where(is_open, np.maximum(capacity, 1e-200), 1.0)  # free of units

    def _renew(self) -> float:
        """Add each market's best route at the present prices, and return the largest residual."""
        while True:
            old, new = self._pool, self._spare
            state = self.graph, self.utility, self.links, old, new, self._tree
            share, route, capacity, misfit = renew_routes(*state, self._trust_prices)
            if share != -1:
                break
            routes, links = max(len(new.riders), len(old.riders)), max(len(new.links), len(old.links))
            self._spare = self._new_pool(2 * routes + 1, 2 * links + 1)
        self._pool, self._spare, self._trust_prices = new, old, False
        self.residuals, self.error = Residuals(share, route, capacity), max(share, route, misfit)
        return max(self.residuals)

    def _balance(self) -> None:
        passes = _PASSES if len(self._tree.orders) else _SPARSE_PASSES
        while not balance(self.graph, self.utility, self.links, self._pool, self._moves, passes):
            links = max(len(self._pool.links), 2 * len(self._moves.links))
            self._moves = _new_moves(len(self._pool.riders), links)
        self._passes += passes
        self.work += self.graph.work + 2 * passes * int(self._pool.start[self._pool.first[-1]])

    def _stiffen_laggards(self) -> None:
        """A price creeps where its link is a little off and flows hardly respond, so give it longer steps."""
        links, worst = self.links, self.residuals.capacity
        if worst > 30 * max(self.residuals.share, self.residuals.route):
            excess, size = links.flow - links.capacity, links.capacity
            lags = np.maximum(excess, np.minimum(-excess, links.price * size)) > 0.2 * worst * size
            links.stiffness[lags & (links.stiffness * links.capacity < _MOST_STIFFENING)] *= 4

    def _cure_stall(self, cancel: Event) -> None:
        """Solve exactly on the routes so far, and again while better ones turn up."""
        links = self.links
        for _ in range(_MOST_ROUTE_SEARCHES):
            count = self._pool.first[-1]
            routes, on_routes = self._route_problem()
            if not len(routes):
                links.price[:] = 0.0
                return
            self._pool.riders[routes], links.price[links.capacity > 0] = solve_on_routes(on_routes)
            if self._renew() <= _FINE_TOLERANCE or self._pool.first[-1] <= count or cancel.is_set():
                break
        # An interior point leaves a trace of riders on every route, and of price on every link.
        market = self._route_markets()
        riders = self._pool.riders[: len(market)]
        riders[riders < 1e-11 * self.riders()[market]] = 0.0
        links.price[(links.price < 1e-9) & (links.flow < 0.999 * links.capacity)] = 0.0

    def _route_problem(self) -> tuple[Ints, RouteProblem]:
        """The routes of markets with demand, and the problem on them alone."""
        pool, links, market = self._pool, self.links, self._route_markets()
        start = pool.start[: len(market) + 1].astype(np.int64)
        entries = np.ones(start[-1]), pool.links[: start[-1]].astype(np.int64), start
        routes, is_open = np.flatnonzero(self.graph.demand[market] > 0), links.capacity > 0
        uses = sp.csr_array(entries, shape=(len(market), len(is_open)))[routes][:, is_open]
        market = market[routes]
        is_first = np.diff(market, prepend=-1) != 0
        advantage = self.utility[market] - uses @ links.time[is_open]
        demand = self.graph.demand[market[is_first]]
        return routes, RouteProblem(uses, is_first.cumsum() - 1, advantage, demand, links.capacity[is_open])

    def _route_markets(self) -> Ints:
        return np.repeat(self.graph.markets, np.diff(self._pool.first)).astype(np.int64)

    def _new_pool(self, routes: int, links: int) -> Pool:
        first, start, entries = (np.zeros(n, np.uint32) for n in (len(self.utility) + 1, routes + 1, links))
        return Pool(first, np.zeros(routes), start, entries, np.full(len(self.utility), np.inf))


def _new_moves(routes: int, links: int) -> Moves:
    start, entries = np.zeros(routes + 1, np.uint32), np.empty(links, np.uint32)
    return Moves(np.empty(routes), np.empty(routes), start, entries, np.empty(links, np.int8))


def solve_equilibrium(
    travel: Travel, capacity: Floats, start: Equilibrium | Floats | None = None, cancel: Event | None = None
) -> Equilibrium:
    """The passengers' response to these capacities. `start` is that to similar ones, or its prices."""
    passengers = Passengers(travel)
    if isinstance(start, Equilibrium):
        passengers.start_from(start)
    elif start is not None:
        passengers.start_from_prices(start)
    return passengers.solve(capacity, cancel=cancel)
