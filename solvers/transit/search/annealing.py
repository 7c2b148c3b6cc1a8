"""Annealing over link prices: gradient steps on soft routes, while the temperature falls.

Any prices define an equilibrium, namely one loading with exactly the flow built, so the bilevel program
becomes a search over prices with no inner solver. Earnings jump where routes swap; heat smooths that.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from solvers.arrays import Floats
from solvers.compiled import int64, kernel, kernel_part
from solvers.control import Control
from solvers.transit.problem import DesignProblem
from solvers.transit.routing.graph import Graph
from solvers.transit.routing.groups import Groups
from solvers.transit.routing.loading import Loading, load_blocks, new_loading, new_scratch
from solvers.transit.routing.near_links import new_bushes
from solvers.transit.routing.soft_loading import SoftScratch, load_softly, new_soft_scratch
from solvers.transit.search.settings import Stepping
from solvers.transit.search.supply import Operator, weigh

_WORK_PER_CALL = 2e7  # about 20 ms between looks at the clock
_LONGEST_STRIDE = 0.8  # typical link costs: a boosted step beyond it would leap over every route
_SHARE_OF_TIME = 0.6  # of the time that is left: a run that would take longer cools faster


class Cooling(NamedTuple):
    """A schedule as drawn for one run. Each pair goes geometrically from its first value to its last."""

    steps: int
    temperature: tuple[float, float]  # in typical link costs
    stride: tuple[float, float]  # a step's length, likewise
    delay: float  # above 1, more of the steps are taken while hot
    stepping: Stepping
    gamma: tuple[float, float]  # under limits only, like the two below: see `weigh`
    blur: tuple[float, float] = (1.0, 1.0)
    spread: float = 0.0


class Ascent(NamedTuple):
    """A run in progress. Arrays are per link."""

    cooling: Cooling
    time: Floats
    price: Floats  # inf keeps a link closed
    velocity: Floats
    size: Floats  # of recent gradients
    boost: Floats
    flow: Floats
    scale: float  # a typical link's cost


class Annealer:
    """One chain's working space. With a pool, its threads share out the origins of each loading."""

    def __init__(
        self, problem: DesignProblem, control: Control, blocks: int, pool: Executor | None, threads: int
    ) -> None:
        graph = problem.travel.graph
        self.problem, self.control, self.graph, self.pool = problem, control, graph, pool
        self.is_large = blocks > 1
        self.work = 0.0  # of all steps so far: see `Graph.work`
        self.time = np.array(problem.travel.link_cost, dtype=float)
        self.loading = new_loading(
            graph, problem.travel.utility, problem.reward, blocks, problem.surplus_value
        )
        self.loading.weight[:] = problem.cost_weight * problem.space.unit_cost
        self.threads = min(threads, blocks) if pool else 1
        self.scratches = [new_scratch(graph)]
        self.scratches += [new_scratch(graph, self.scratches[0].tree.orders) for _ in range(1, self.threads)]
        bushes = new_bushes(graph, problem.groups)
        self._soft = [new_soft_scratch(graph, bushes) for _ in range(self.threads)]
        self._steps_per_call = max(1, int(_WORK_PER_CALL / graph.work))
        # Routes differ by about a link's cost, but the logit changes over about 1 whatever the links are.
        positive = self.time[self.time > 0]
        self.scale = float(np.clip(np.median(positive) if len(positive) else 0.0, 0.2, 2.0))

    def load(self, price: Floats) -> tuple[Floats, float]:
        """The flows and the rewards at these prices."""
        self.loading.cost[:] = self.time + price

        def load_block(thread: int, block: int) -> None:
            load_blocks(self.graph, self.loading, self.scratches[thread], block, block + 1)

        self.share_out(load_block, range(len(self.loading.rewards)))
        return self.loading.flow.sum(axis=0), float(self.loading.rewards.sum())

    def anneal(self, price: Floats, cooling: Cooling, operator: Operator | None = None) -> None:
        """Improve `price` in place. Without an operator's limits, the loading's weights stay as they are."""
        velocity, size, flow = np.zeros((3, len(price)))
        run = Ascent(cooling, self.time, price, velocity, size, np.ones(len(price)), flow, self.scale)
        self.loading.cost[:] = self.time + price
        control, began, step = self.control, self.control.seconds, 0
        while step < cooling.steps and not (step and control.stop):
            last = min(step + self._steps_per_call, cooling.steps)
            self._take_steps(run, operator, step, last)
            self.work += (last - step) * self.graph.work
            step = last
            if control.time_limit is not None and control.time_limit > began:
                used = (control.seconds - began) / (_SHARE_OF_TIME * (control.time_limit - began))
                step = max(step, min(int(used * cooling.steps), cooling.steps - 1))

    def _take_steps(self, run: Ascent, operator: Operator | None, first: int, last: int) -> None:
        state = self.graph, self.problem.groups, self.loading
        if self.threads == 1:
            return _run(*state, self._soft[0], run, operator, first, last)

        def load_block(step: int, phase: int, thread: int, block: int) -> None:
            heat, is_anew = _heat(run, step), operator is None or phase == 0
            load_softly(*state, self._soft[thread], heat, is_anew, block, block + 1)

        for step in range(first, last):
            for phase in range(operator is None, 2):
                self.share_out(partial(load_block, step, phase), range(len(self.loading.rewards)))
                _advance(self.loading, run, operator, step, phase)

    def share_out(self, work: Callable[[int, Any], None], pieces: Iterable[Any]) -> None:
        """Call work(thread, piece) for every piece. Each thread takes the next piece when it falls free."""
        left = iter(pieces)

        def take_pieces(thread: int) -> None:
            for piece in left:
                work(thread, piece)

        others = self.pool.map(take_pieces, range(1, self.threads)) if self.pool else ()
        take_pieces(0)
        list(others)  # waits for them


@kernel_part
def _at(cooling: Cooling, ends: tuple[float, float], step: int) -> float:
    done = (step / max(cooling.steps - 1, 1)) ** cooling.delay
    return ends[0] * (ends[1] / ends[0]) ** done


@kernel_part
def _heat(run: Ascent, step: int) -> float:
    return run.scale * _at(run.cooling, run.cooling.temperature, step)


@kernel
def _run(
    graph: Graph,
    groups: Groups,
    loading: Loading,
    scratch: SoftScratch,
    run: Ascent,
    operator: Any,
    first: int,
    last: int,
) -> None:
    for step in range(first, last):
        for phase in range(operator is None, 2):
            heat, is_anew = _heat(run, step), operator is None or phase == 0
            load_softly(graph, groups, loading, scratch, heat, is_anew, int64(0), len(loading.rewards))
            _advance(loading, run, operator, step, phase)


@kernel
def _advance(loading: Loading, run: Ascent, operator: Operator | None, step: int, phase: int) -> None:
    """After a loading: in phase 0, weigh its flows; in phase 1, follow its gradient."""
    cooling = run.cooling
    gamma, blur = _at(cooling, cooling.gamma, step), _at(cooling, cooling.blur, step)
    if phase == 0:
        if operator is not None:
            for link in range(len(run.price)):
                run.flow[link] = _total(loading.flow, link)
            weigh(operator, run.flow, run.price, loading.weight, gamma, blur, cooling.spread)
        return
    stride, rule = _at(cooling, cooling.stride, step), cooling.stepping
    most_boost = min(_LONGEST_STRIDE / stride, rule.most_boost)
    for link in range(len(run.price)):
        gradient = _total(loading.gradient, link)
        if operator is not None:
            gradient -= gamma * operator.corridors.money * operator.supply.room[link]
        memory = rule.memory if step else 0.0
        run.size[link] = memory * run.size[link] + (1 - memory) * abs(gradient)
        push, velocity = gradient / (run.size[link] + 1e-300), run.velocity[link]
        if gradient == 0:  # no route comes near the link, and none would again if its price stood still
            push, run.boost[link] = -rule.sinking, 1.0
        boost = run.boost[link] * (rule.speed_up if push * velocity > 0 else rule.slow_down)
        run.boost[link] = max(min(boost, most_boost), 1.0)
        velocity = rule.momentum * velocity + (1 - rule.momentum) * push
        price = run.price[link] + run.scale * stride * run.boost[link] * velocity
        run.price[link], run.velocity[link] = (price, velocity) if price > 0 else (0.0, 0.0)
        loading.cost[link] = run.time[link] + run.price[link]


@kernel_part
def _total(by_block: Floats, link: int) -> float:
    total = 0.0
    for block in range(len(by_block)):
        total += by_block[block, link]
    return total
