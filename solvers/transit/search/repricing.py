"""Passes of the single-link step over a whole network."""

import numpy as np

from solvers.arrays import Flags, Floats, Indices
from solvers.transit.search.annealing import Annealer
from solvers.transit.search.link_prices import new_forest, new_link_scratch, reprice, store_trees

_SHARES = 64  # of the links, for threads to take in turn
# A link costs a hundredth of a loading to look at and a tenth to change, however large the network. So a pass
# over all links would outgrow the annealing, and on a large network a pass takes only so many.
_MOST_SURVEYED, _MOST_CHANGED = 1000, 80
_UNPRICED = 0.02  # typical link costs: after annealing, a link with less seldom has a better price
_WORK_PER_CALL = 1e8  # links between looks at the clock, times the work of a loading


class LinkPricer:
    """Works on an annealer's loading, whose weights say what a passenger costs on each link.

    It needs every origin's tree. Where those are not kept, prices stay as they are and every link has worth.
    """

    def __init__(self, annealer: Annealer, time: Floats) -> None:
        graph, orders = annealer.graph, annealer.scratches[0].tree.orders
        self._annealer, self._control = annealer, annealer.control
        self._links = graph.in_link[annealer.problem.space.upper[graph.in_link] > 0]
        self._forest = new_forest(orders.shape, time)
        self._scratches = [
            new_link_scratch(graph, orders, annealer.loading.surplus_value) for _ in range(annealer.threads)
        ]
        self._batch = max(1, int(_WORK_PER_CALL / graph.work))
        self._passes = 0

    def improve(self, price: Floats, least_gain: float, passes: int, among: Flags | None = None) -> None:
        """Give each link in turn its best price, in place."""
        if not len(self._forest.parent) or not passes:
            return
        self._store_trees(price)
        gains = self._forest.gain
        for _ in range(passes):
            links = self._links if among is None else self._links[among[self._links]]
            if among is None and self._annealer.is_large:  # look in parallel, then change the few that matter
                links = self._next_share(links[price[links] > _UNPRICED * self._annealer.scale])
                self._survey(price, links)
                bar = np.sort(gains[links])[-_MOST_CHANGED - 1 : -_MOST_CHANGED].max(initial=least_gain)
                links = links[gains[links] > bar]
            self._visit(0, price, links, least_gain)
            if gains.max() <= least_gain:
                break

    def worth(self, price: Floats, among: Flags) -> Floats:
        """What each of these links would earn at its best price, compared with closing it."""
        if not len(self._forest.parent) or not among.any():
            return among.astype(float)
        self._store_trees(price)
        self._survey(price, self._links[among[self._links]])
        return self._forest.worth * among

    def _next_share(self, links: Indices) -> Indices:
        shares, self._passes = len(links) // _MOST_SURVEYED + 1, self._passes + 1
        return links[self._passes % shares :: shares]

    def _store_trees(self, price: Floats) -> None:
        annealer = self._annealer
        annealer.loading.cost[:] = self._forest.time + price
        store_trees(annealer.graph, annealer.loading, self._forest, self._scratches[0].without)

    def _survey(self, price: Floats, links: Indices) -> None:
        shares = np.array_split(links, _SHARES if self._annealer.is_large else 1)
        self._annealer.share_out(lambda thread, share: self._visit(thread, price, share, np.inf), shares)

    def _visit(self, thread: int, price: Floats, links: Indices, least_gain: float) -> None:
        state = self._annealer.graph, self._annealer.loading, self._forest, self._scratches[thread]
        for first in range(0, len(links), self._batch):
            if not self._control.stop:
                reprice(*state, price, links[first : first + self._batch], least_gain)
