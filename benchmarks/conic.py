"""The passengers' problem for a general convex solver, with flows grouped by origin."""

import time
from typing import NamedTuple

import cvxpy as cp
import numpy as np
import scipy.sparse as sp

from solvers.arrays import Floats
from solvers.transit.travel import Travel


class ConicAnswer(NamedTuple):
    riders: Floats
    seconds: float  # on one thread inside Clarabel; building the model is not counted


def solve_conic(travel: Travel, capacity: Floats, **clarabel_settings: float) -> ConicAnswer:
    scale = travel.demand.mean()
    is_open = capacity > 0
    tail, head, links = travel.tail[is_open], travel.head[is_open], int(is_open.sum())
    origins, source = np.unique(travel.origin, return_inverse=True)
    demand, markets = travel.demand / scale, len(travel.demand)

    inflow = _selection(head, travel.nodes) - _selection(tail, travel.nodes)
    rows = len(origins) * travel.nodes
    arrivals = _selection(source * travel.nodes + travel.destination, rows)
    departures = _selection(source * travel.nodes + travel.origin, rows)
    flow, share = cp.Variable(len(origins) * links, nonneg=True), cp.Variable(markets)
    load = sp.hstack([sp.eye_array(links)] * len(origins)) @ flow
    choice = -cp.entr(share) - cp.entr(1 - share) - cp.multiply(travel.utility, share)
    problem = cp.Problem(
        cp.Minimize(demand @ choice + travel.link_cost[is_open] @ load),
        [
            sp.block_diag([inflow] * len(origins)) @ flow
            == (arrivals - departures) @ cp.multiply(demand, share),
            load <= capacity[is_open] / scale,
        ],
    )
    settings = {"max_threads": 1, **clarabel_settings}
    data, chain, inverse = problem.get_problem_data(cp.CLARABEL, solver_opts=settings)
    began = time.process_time()
    answer = chain.solve_via_data(problem, data, solver_opts=settings)
    seconds = time.process_time() - began
    problem.unpack_results(answer, chain, inverse)
    # Clarabel's own clock leaves out the handing over, but runs on while other programs have the processor.
    return ConicAnswer(travel.demand * share.value, min(seconds, problem.solver_stats.solve_time))


def _selection(rows: np.ndarray, size: int) -> sp.csr_array:
    return sp.csr_array((np.ones(len(rows)), (rows, np.arange(len(rows)))), shape=(size, len(rows)))
