"""A market's choice of mode, and its value. Every solver, bound and score takes both from here."""

import math
from typing import Any

import numpy as np

from solvers.arrays import Floats
from solvers.compiled import inline_part, kernel_part

_LEAST_LEFT = 1e-3  # of a market: with fewer left to win, its riders say little of its cost
SURPLUS_PER_RIDER = 1.4  # utility, where half of a market rides: 2 ln 2


@kernel_part
def expit(advantage: float) -> float:
    """The share who ride, where riding is better than the other mode by this much utility."""
    return 1.0 / (1.0 + math.exp(-advantage))


@kernel_part
def market_value(
    reward: Any, share: Any, surplus_value: float = 0.0, advantage: Any = 0.0
) -> tuple[Any, Any]:
    """Per traveller, the value of a market whose cost gives it this share, and the slope in that cost.

    The share is expit(advantage), and the advantage is utility - cost. A caller may take what a rider costs
    the operator off the reward. Each unit of the travellers' own logsum surplus counts as `surplus_value`;
    without that, plain arithmetic serves kernels, NumPy, JAX and Pyomo alike.
    """
    value, slope = reward * share, market_slope(reward, share, 1 - share, surplus_value)
    if surplus_value:
        return value + surplus_value * np.logaddexp(0.0, advantage), slope
    return value, slope


@inline_part
def market_slope(reward: Any, share: Any, left: Any, surplus_value: float) -> Any:
    """The slope alone, which lanes can compute too. `left` is 1 - share, which they would round to 0."""
    return (0 - reward * left - surplus_value) * share


def marginal_reward(reward: Floats, share: Floats, surplus_value: float) -> Floats:
    """What one more rider adds at these shares, with the surplus of the better service that draws them."""
    return reward + surplus_value / np.maximum(1 - share, _LEAST_LEFT)
