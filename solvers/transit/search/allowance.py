"""How much work a search does when no time limit says."""

from math import inf
from typing import NamedTuple

import numpy as np

from solvers.transit.problem import DesignProblem
from solvers.transit.routing.graph import kept_origins
from solvers.transit.search.settings import Between, SearchSettings

_SHORTEST = 0.3  # of a usual run, where the effort asked for is less than one: enough to rank sets of works


class Allowance(NamedTuple):
    runs: int  # at most
    effort: float  # times the steps of a run
    patience: Between = (inf, inf)  # runs without a notable gain that end it: with no rivals, and with many
    work: float = inf  # at most: see `Chain.work`


def is_large(problem: DesignProblem, settings: SearchSettings) -> bool:
    least = settings.large_lumpy_work if problem.space.is_lumpy else settings.large_work
    return problem.travel.graph.work >= least


def allowance(problem: DesignProblem, settings: SearchSettings, share: float) -> Allowance:
    """This share of the usual one."""
    graph, space = problem.travel.graph, problem.space
    if not kept_origins(len(graph.origins), problem.travel.nodes, len(graph.markets)):
        usual = Allowance(1, settings.sparse_effort)
    elif space.is_lumpy:
        usual = _lumpy(problem, settings, share)
    else:
        usual = (_limited if space.limits else _free)(problem, settings)
    runs, (least, most) = usual.runs * share, usual.patience
    effort = usual.effort * float(np.clip(runs, _SHORTEST, 1.0))
    return Allowance(max(round(runs), 1), effort, (least * share, most * share), usual.work * share)


def _free(problem: DesignProblem, settings: SearchSettings) -> Allowance:
    work = problem.travel.graph.work
    effort = min(max((work / settings.usual_effort_work) ** 0.15, 1.0), settings.most_effort)
    pairs = (np.count_nonzero(problem.space.upper) / settings.links_per_place) ** 2
    all_work = settings.large_free_work if is_large(problem, settings) else settings.free_work
    runs = max(min(max(pairs, settings.free_runs), all_work / work), 1)
    least = settings.tiny_patience if work < settings.tiny_work else settings.free_patience
    patience = max(least, settings.unrivalled_patience * pairs), settings.patience * pairs
    return Allowance(round(runs), effort, patience)


def _limited(problem: DesignProblem, settings: SearchSettings) -> Allowance:
    if is_large(problem, settings):
        return Allowance(1, settings.limited_effort)
    many = settings.limited_runs * (problem.travel.graph.work / settings.usual_work) ** settings.limited_power
    runs = min(max(many, settings.chains), settings.most_limited_runs)
    patience = max(runs * settings.patience, 2 * settings.chains)
    return Allowance(round(runs), settings.limited_effort, (patience, patience))


def _lumpy(problem: DesignProblem, settings: SearchSettings, share: float) -> Allowance:
    """Work alone cannot cut a search short, as each chain has begun a run before any is counted."""
    if is_large(problem, settings):
        return Allowance(settings.large_lumpy_runs, 1.0)
    size = problem.travel.graph.work / settings.usual_work
    choices = int(np.count_nonzero(problem.space.upper > problem.space.lower))
    most = min(settings.most_lumpy_runs, settings.chains + settings.runs_per_link * choices)
    brevity = min(settings.brief_runs * size**settings.brief_power / most, settings.most_brevity)
    runs = most * brevity ** max(1 - share, 0)
    return Allowance(round(runs), 1.0, work=settings.lumpy_work * size**settings.lumpy_work_power)
