"""Load or compile kernels on a tiny problem, so that doing so counts against no time limit."""

from dataclasses import replace
from functools import cache

import numpy as np

from solvers.control import Control
from solvers.limits import LUMPY, Limit
from solvers.transit.bounds.markets_alone import upper_bound
from solvers.transit.passengers.equilibrium import solve_equilibrium
from solvers.transit.penalty.saddle import NetworkSaddle
from solvers.transit.problem import DesignProblem
from solvers.transit.search import iterated
from solvers.transit.search.settings import SearchSettings
from solvers.transit.space import DesignSpace
from solvers.transit.travel import Travel


def _one_link() -> DesignProblem:
    start, end, zero, one = np.array([0]), np.array([1]), np.zeros(1), np.ones(1)
    space = DesignSpace(one, zero, zero, one * np.inf, start, zero, np.array([[0, 1]]), np.zeros(2))
    return DesignProblem(Travel(2, start, end, one, start, end, one, one), space, 2 * one)


@cache
def evaluation(limits: tuple[Limit, ...]) -> None:
    solve_equilibrium(_one_link().travel, np.ones(1))
    upper_bound(_one_link())


@cache
def penalty(limits: tuple[Limit, ...]) -> None:
    evaluation(limits)
    NetworkSaddle(_one_link()).sweep(0.0, np.ones(1), 1.0)


@cache
def search(limits: tuple[Limit, ...]) -> None:
    evaluation(limits)
    few = SearchSettings(chains=1, free_work=0, limited_runs=0, most_lumpy_runs=1)
    problem, brief = _one_link(), few._replace(polish_work=0, blurred_share=0)
    limited = replace(problem.space, budget=0.1)
    lumpy = replace(limited, fixed_cost=np.full(1, 0.01))
    for space in (problem.space, limited, lumpy)[: 1 + bool(limits) + (not LUMPY.isdisjoint(limits))]:
        iterated.search(replace(problem, space=space), Control(), settings=brief)
