"""The departures that given routes may have: as a polytope for gradient steps, and as whole numbers."""

import numpy as np
import scipy.optimize
import scipy.sparse as sp

from solvers.arrays import Floats
from solvers.lines.plan import NEW, Plan, segments_of
from solvers.lines.space import Change, PlanSpace

_MOST_GROWTH = 100.0  # times a line's given departures: the end where nothing else limits them
# The whole numbers tried, from the one below. More lie below, since vehicles are whole too.
_NEARBY = np.arange(-3, 3)
_MOST_NODES = 2000  # of the rounding's branch and bound; unlike a time limit, it repeats


class Departures:
    """`routes` is an allowed plan. Its sums are limited by rows @ departures <= limits."""

    def __init__(self, space: PlanSpace, routes: Plan) -> None:
        self._space, self._routes = space, routes
        self.given = np.array([line.departures for line in routes], dtype=float)
        self._is_free = np.array(
            [line.today == NEW or space.changes[line.today] > Change.NOTHING for line in routes]
        )
        self._least = max(space.min_departures, 1)
        most = np.minimum(np.floor(space.max_departures), _MOST_GROWTH * np.maximum(self.given, self._least))
        self._lower = np.where(self._is_free, np.minimum(self._least, self.given), self.given)
        self._upper = np.where(self._is_free, np.maximum(most, self.given), self.given)
        once = self.plan(np.ones(len(routes)))
        self.cost = space.operating_cost(once) - space.line_cost  # of one departure
        self._round_trip = space.round_trip(once) / space.period
        segments = segments_of(once, space.track.opposite)
        places = sp.csr_array(
            (segments.places, (segments.link, segments.line)), (len(space.upper), len(routes))
        )
        is_limited = np.isfinite(places.sum(axis=1)) & (np.diff(places.indptr) > 0)
        capped, floored = is_limited & np.isfinite(space.most_places), is_limited & (space.lower > 0)
        budget = space.budget - space.opening_cost(routes) - space.line_cost * len(routes)
        self._rows = np.vstack(
            [self._round_trip, self.cost, places[capped].toarray(), -places[floored].toarray()]
        )
        self._limits = np.concatenate(
            [[space.fleet, budget], space.most_places[capped], -space.lower[floored]]
        )

    def plan(self, departures: Floats) -> Plan:
        counts = departures.tolist()
        return tuple(
            line._replace(departures=count) for line, count in zip(self._routes, counts, strict=True)
        )

    def project(self, departures: Floats, ease: Floats | float = 1.0) -> Floats:
        """The nearest point of the polytope. Lines give way in proportion to `ease`."""
        boxed = np.clip(departures, self._lower, self._upper)
        if (self._rows @ boxed <= self._limits + 1e-7 * np.abs(self._limits)).all():
            return boxed
        # The shortest z with rows @ z <= room, by nonnegative least squares (Lawson and Hanson).
        unit, stretch = np.eye(len(boxed)), np.sqrt(ease / np.max(ease))
        rows, limits = (
            np.vstack([self._rows, unit, -unit]),
            np.concatenate([self._limits, self._upper, -self._lower]),
        )
        room, rows = limits + 1e-9 * np.abs(limits) - rows @ departures, rows * stretch
        length = np.linalg.norm(rows, axis=1)
        binds = np.isfinite(room) & (length > 0)
        rows, room = rows[binds] / length[binds, None], room[binds] / length[binds]
        far = -room.min()
        system, target = -np.vstack([rows.T, room / far]), np.append(0 * boxed, 1.0)
        miss = system @ scipy.optimize.nnls(system, target, maxiter=30 * len(room))[0] - target
        return np.clip(departures - far * stretch * miss[:-1] / miss[-1], self._lower, self._upper)

    def rounded(self, departures: Floats, saving: Floats, cost: Floats) -> Plan:
        """The best allowed plan nearby, by a small integer program. Any line may keep its given departures.

        Per line, one more departure has this `cost` and, from these `departures`, this `saving`. What it
        saves is waits, which are in inverse proportion to the departures.
        """
        count = len(departures)
        whole = np.floor(departures)[:, None] + _NEARBY
        is_allowed = self._is_free[:, None] & (whole >= self._least) & (whole <= self._space.max_departures)
        line = np.append(np.arange(count), np.nonzero(is_allowed)[0])
        choice = np.append(self.given, whole[is_allowed])
        rows, is_finite = self._rows[:, line] * choice, np.isfinite(self._limits)
        rows[0] = np.ceil(np.round(rows[0], 9))
        one_each = sp.csr_array((np.ones(len(line)), (line, np.arange(len(line)))))
        near, saving = departures[line], saving[line].clip(0)
        scale = float((saving + cost[line]).max()) or 1.0
        loss = (saving * near * (near / choice - 1) + cost[line] * (choice - near)) / scale
        loss += 1e-4 * np.abs(choice - near)  # decides where nothing else does
        answer = scipy.optimize.milp(
            loss,
            integrality=1,
            bounds=(0, 1),
            constraints=[(one_each, 1, 1), (rows[is_finite], -np.inf, self._limits[is_finite])],
            options={"node_limit": _MOST_NODES},
        )
        if answer.x is None:
            return self._routes
        plan = self.plan(np.bincount(line, choice * answer.x.round()).astype(float))
        return plan if self._space.allows(plan) else self._routes  # the solver's tolerance is the wider
