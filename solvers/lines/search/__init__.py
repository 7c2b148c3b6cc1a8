"""The search for the best plan of lines."""

from solvers.lines.search.run import search
from solvers.lines.search.warming_up import warm_up

__all__ = ["search", "warm_up"]
