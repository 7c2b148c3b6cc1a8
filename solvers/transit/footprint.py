"""The bytes that each kind of run needs, from the problem's sizes. Figures are measured peaks, rounded up."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from solvers.arrays import Floats, Ints
from solvers.memory import Sizes
from solvers.transit.routing.graph import kept_origins

_SAMPLED_MARKETS = 24


def measure(stations: int, tail: Ints, head: Ints, origin: Ints, destination: Ints, demand: Floats) -> Sizes:
    """Given the links that may be used. The length of routes comes from a sample of the markets."""
    sample = np.random.default_rng(0).choice(len(origin), min(len(origin), _SAMPLED_MARKETS), replace=False)
    graph = csr_array((np.ones(len(tail)), (tail, head)), shape=(stations, stations))
    fewest = dijkstra(graph, indices=origin[sample], unweighted=True)[range(len(sample)), destination[sample]]
    route_links = fewest[fewest < np.inf].sum() * len(origin) / max(len(sample), 1)
    origins = np.count_nonzero(np.bincount(origin[demand > 0]))
    return Sizes(stations, len(tail), int(origins), len(origin), float(route_links))


def evaluation(sizes: Sizes) -> float:
    """The passengers' problem, which keeps each market's routes."""
    return 500 * (sizes.stations + sizes.links + sizes.markets) + 120 * sizes.route_links + 4 * _kept(sizes)


def penalty(sizes: Sizes) -> float:
    """The true and the penalised problem, with trees for their loadings, and the one that verifies."""
    return 3 * evaluation(sizes) + 24 * _kept(sizes)  # the soft loadings fit in what is rounded up


def search(sizes: Sizes) -> float:
    """The passengers' problem to score and to verify, and every origin's tree for repricing."""
    return 2 * evaluation(sizes) + 32 * _kept(sizes) + _soft_loading(sizes)


def by_origin(sizes: Sizes) -> float:
    """A general solver, with variables for each origin on each link and distances to each station."""
    return search(sizes) + sizes.origins * (10_000 * sizes.links + 100 * sizes.stations)


def _soft_loading(sizes: Sizes) -> float:
    """Sixteen lanes for each station and link, and at worst for each market."""
    return 350 * (sizes.stations + sizes.links) + 12 * min(16 * sizes.markets, sizes.origins * sizes.stations)


def _kept(sizes: Sizes) -> int:
    return sizes.stations * kept_origins(sizes.origins, sizes.stations, sizes.markets)
