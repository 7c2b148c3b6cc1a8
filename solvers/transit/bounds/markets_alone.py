"""An upper bound on the objective: let each market alone choose its best route, or none.

For link weights w >= 0, the cost of any allowed design is at least w @ flow less a constant, so the objective
is at most that constant plus, per market, its best value at cost T and the reward less W, over routes
of time T and weight W. Delay would only lower a share. Shortest paths under time + rate * weight, for a few
rates, fence in the (T, W) of all routes, and the best point of that polygon is found exactly.
"""

import numpy as np

from solvers.arrays import Floats
from solvers.compiled import kernel, kernel_part
from solvers.transit.problem import DesignProblem
from solvers.transit.routing.graph import Graph
from solvers.transit.routing.trees import Tree, new_tree, reach_markets
from solvers.transit.routing.value import expit, market_value

# Utility per mean reward. The last is in effect the cheapest route, whatever its time.
_RATES = np.array([0.0, 0.7, 1.5, 3.0, 6.0, 15.0, 1e4])
_SAMPLED_ORIGINS = 60
_ROUNDING = 1e-9  # relative: added, so that rounding cannot put the bound below an optimal design


def upper_bound(problem: DesignProblem) -> float:
    """No allowed design has a higher objective."""
    graph, space = problem.travel.graph, problem.space
    tree, time = new_tree(graph), np.where(space.upper > 0, problem.travel.link_cost, np.inf)
    rates = _RATES / problem.mean_reward
    fences = np.empty((len(rates), problem.travel.nodes))
    worth = np.array([problem.travel.utility, problem.reward], float)
    trips = np.bincount(problem.travel.origin, graph.demand, problem.travel.nodes)[graph.origins]
    spare = space.budget - space.cost(space.lower)

    def bound(charged: Floats, stride: int, budget_price: float) -> float:
        """Where these links count, and each unit spent above the least design costs `budget_price` more.

        With a stride above 1, it is only an estimate, from that sample of the origins.
        """
        weight = (problem.cost_weight + budget_price) * charged
        costs = time + rates[:, None] * weight
        markets = _best_alone(graph, worth, problem.surplus_value + 0.0, costs, rates, tree, fences, stride)
        markets *= trips.sum() / (trips[::stride].sum() or 1.0)
        total = markets + weight @ space.lower + (budget_price * spare if budget_price else 0.0)
        return float(total) * (1 + _ROUNDING) - problem.cost_weight * space.cost(space.lower)

    def budget_price(charged: Floats) -> float:
        """Any price gives a bound, so a sample of the origins may choose it."""
        if np.isinf(space.budget):
            return 0.0
        lowest = 0.01 * problem.mean_reward / (float(charged.sum()) / max(len(charged), 1) or 1.0)
        stride = max(1, len(trips) // _SAMPLED_ORIGINS)
        best, least = 0.0, bound(charged, stride, 0.0)
        for price in (lowest * 1.6 ** np.arange(20)).tolist():  # the bound is convex in it
            if (value := bound(charged, stride, price)) >= least:
                break
            best, least = price, value
        return best

    # Charging a link that already has capacity pays only where that capacity is scarce.
    choices = [space.unit_cost, *([space.unit_cost * (space.lower == 0)] if space.lower.any() else [])]
    return min(bound(charged, 1, budget_price(charged)) for charged in choices)


@kernel
def _best_alone(
    graph: Graph,
    worth: Floats,
    surplus_value: float,
    costs: Floats,
    rates: Floats,
    tree: Tree,
    fences: Floats,
    stride: int,
) -> float:
    """`worth` has the markets' utilities and rewards as rows. No surplus exceeds the quickest route's."""
    total = 0.0
    for source in range(0, len(graph.origins), stride):
        markets = graph.markets[graph.market_start[source] : graph.market_start[source + 1]]
        for level in range(len(rates)):
            reach_markets(graph, costs[level], source, tree)
            for market in markets:
                fences[level, graph.destination[market]] = tree.distance[graph.destination[market]]
        for market in markets:
            node = graph.destination[market]
            if fences[0, node] < np.inf:
                best = _best_point(fences, node, rates, worth[0, market], worth[1, market])
                advantage = worth[0, market] - fences[0, node]
                best += market_value(0.0, 0.0, surplus_value, advantage)[0]
                total += graph.demand[market] * best
    return total


@kernel_part
def _best_point(fences: Floats, node: int, rates: Floats, utility: float, reward: float) -> float:
    """The most per traveller over all W >= 0 and T >= fences[level] - rates[level] * W.

    The earnings' logarithm is concave along the polygon, so walk it from its fastest corner while they rise.
    """
    heaviest = np.inf
    for level in range(len(rates)):
        rate, fence, lightest = rates[level], fences[level, node], 0.0
        if level + 1 < len(rates):
            lightest = min(max((fences[level + 1, node] - fence) / (rates[level + 1] - rate), 0.0), heaviest)
        base = utility - fence
        if level + 1 < len(rates) and not _heavier_pays(base, rate, reward, lightest):
            heaviest = lightest  # still rising at this side's end
            continue
        heaviest = min(heaviest, reward)
        if heaviest <= lightest or _heavier_pays(base, rate, reward, heaviest):
            return market_value(reward - heaviest, expit(base + rate * heaviest))[0]
        for _ in range(12):
            middle = (lightest + heaviest) / 2
            if _heavier_pays(base, rate, reward, middle):
                lightest = middle
            else:
                heaviest = middle
        return market_value(reward - lightest, expit(base + rate * heaviest))[0]  # the better end of each
    return 0.0


@kernel_part
def _heavier_pays(base: float, rate: float, reward: float, weight: float) -> bool:
    """Whether one more unit of weight, which saves `rate` of time, brings in what it costs."""
    share = expit(base + rate * weight)
    return -rate * market_value(reward - weight, share)[1] >= share
