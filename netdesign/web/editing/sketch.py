"""A plan on the study as it is now. Both a sketch and its base are, so that only their plans differ."""

from collections import deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from netdesign.api.designing import checked_program, passengers_near
from netdesign.api.network import Network
from netdesign.api.result import Result
from netdesign.comparing.options import evaluated, shortcomings
from netdesign.model.outcome import Outcome, Response
from netdesign.model.program import Program
from netdesign.results.reporting import cautions
from netdesign.results.result import Run
from netdesign.web.editing.plans import nearest_allowed, plan_kind, plan_of
from netdesign.web.kept.differences import link_keys
from netdesign.web.kept.study import TODAY, Study
from networks.errors import InputError, some
from networks.log import Log
from networks.tables import read_table

# A place for the last plan that was solved. The next is mostly much like it, and starts from its passengers.
_latest: deque[Result | None] = deque([None], maxlen=1)


@dataclass(frozen=True, eq=False)
class Fitted:
    """A plan, as far as the study allows each link and line. It may break the limits on the whole."""

    network: Network
    plan: pd.DataFrame | None  # with the lines that are left out; None is today's
    design: Any  # as the program takes it
    remarks: list[str] = field(default_factory=list)  # on what had to give way
    left_out: dict[str, str] = field(default_factory=dict)  # lines that cannot run, and why

    @cached_property
    def result(self) -> Result:
        """Without a bound, which no edit should wait for."""
        network, today = self.network, _response(_of_file(self.network, None))
        result = Result(network, _program(network), _response(self), today, Run("evaluate"))
        _latest.append(result)
        return result

    @property
    def table(self) -> pd.DataFrame:
        return plan_of(self.result) if self.plan is None else self.plan

    def evaluated(self) -> Result:
        """As `evaluate` gives it."""
        return replace(
            evaluated(replace(self.network, projects=None), self.table, None), network=self.network
        )


@dataclass(frozen=True)
class Sketch:
    own: Fitted
    base: Outcome
    base_name: str
    remarks: list[str]


def sketch_of(study: Study, network: Network) -> Sketch:
    own, base = (
        _of_file(network, study.plan_files(name).get(plan_kind(network)))
        for name in (study.step.sketch, study.step.base)
    )
    program = _program(network)
    if own.plan is None and network.lines is None and not program.allows(program.existing):
        own = _committed(network)
    with ThreadPoolExecutor(2) as cores:  # which fills the cache
        list(cores.map(_response, dict.fromkeys([own, base, _of_file(network, None)])))
    result = own.result
    name = TODAY if base.plan is None else study.step.base_name
    remarks = [*own.remarks, *(said for said in cautions(result) if not said.startswith("Nothing is built"))]
    remarks += [shortcomings(result)] if result.lines is None else []
    remarks += [f"In {name}: {remark}" for remark in base.remarks if remark not in remarks]
    return Sketch(own, program.outcome(network, _response(base)), name, list(filter(None, remarks)))


def fitted(network: Network, plan: pd.DataFrame) -> Fitted:
    def read(table: pd.DataFrame) -> Any:
        return _program(network).read_design(network, table, False, Log())[0]

    if network.lines is None:
        plan, remarks = _fitted_capacities(network, plan)
        return Fitted(network, plan, plan["capacity"].to_numpy(copy=True), remarks)
    try:
        return Fitted(network, plan, read(plan))
    except InputError as error:
        left_out = {
            plan["id"].iloc[row - 1]: f"{each.problem}." for each in error.faults for row in each.rows
        }
    remarks = [f"Line {line} is left out: {why}" for line, why in left_out.items()]
    return Fitted(network, plan, read(plan[~plan["id"].isin(left_out)]), remarks, left_out)


@lru_cache(maxsize=6)  # the files of the history never change
def _of_file(network: Network, file: Path | None) -> Fitted:
    return (
        Fitted(network, None, None) if file is None else fitted(network, read_table(file, plan_kind(network)))
    )


@lru_cache(maxsize=2)
def _committed(network: Network) -> Fitted:
    """Today's capacities, raised to what every design must have."""
    return fitted(network, network.links.to_frame().assign(capacity=network.links.existing_capacity))


@lru_cache(maxsize=2)
def _program(network: Network) -> Program:
    program = checked_program(network, None)
    program.load(None)
    return program


@lru_cache(maxsize=6)
def _response(own: Fitted) -> Response:
    program = _program(own.network)
    if own.plan is None:
        return program.no_build()
    return program.respond(own.design, passengers_near(_latest[0], program))


def _fitted_capacities(network: Network, plan: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    links, names = network.links, network.stations.name
    own = links.to_frame()[["id", "from", "to"]]
    keys, given_keys = link_keys(own, plan)
    given = plan["capacity"].set_axis(given_keys)
    wanted = given.reindex(keys).to_numpy()
    capacity = nearest_allowed(network, np.nan_to_num(wanted))
    changed = np.flatnonzero(~np.isnan(wanted) & ~np.isclose(capacity, wanted))
    named = [f"{names[links.tail[link]]} to {names[links.head[link]]}" for link in changed]
    name_of = dict(zip(network.stations.id, names, strict=True))
    gone = [
        f"{name_of.get(start, start)} to {name_of.get(end, end)}"
        for start, end, *_ in given[given > 0].index.difference(keys)
    ]
    remarks = {"Capacities are changed to fit the study as it is now": named, "These links are gone": gone}
    return own.assign(capacity=capacity), [
        f"{what}: {some(which, 4)}." for what, which in remarks.items() if which
    ]
