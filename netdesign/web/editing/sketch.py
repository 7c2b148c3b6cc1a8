"""A plan on the study as it is now. Both a sketch and its base are, so that only their plans differ."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from netdesign.api.network import Network
from netdesign.api.result import Result
from netdesign.comparing.options import evaluated, shortcomings
from netdesign.model.outcome import Outcome
from netdesign.model.programs import build_program
from netdesign.results.reporting import cautions
from netdesign.web.editing.plans import nearest_allowed, plan_kind, plan_of
from netdesign.web.kept.study import Study
from networks.errors import InputError, some
from networks.log import Log
from networks.tables import read_table


@dataclass(frozen=True)
class Evaluation:
    result: Result
    plan: pd.DataFrame  # with the lines that are left out
    remarks: list[str]  # on what had to give way to the study
    left_out: dict[str, str] = field(default_factory=dict)  # lines that cannot run, and why


@dataclass(frozen=True)
class Sketch:
    own: Evaluation
    base: Outcome
    base_name: str
    remarks: list[str]


def sketch_of(study: Study, network: Network) -> Sketch:
    own, base = (study.plan_file(name, plan_kind(network)) for name in (study.step.sketch, study.step.base))
    with ThreadPoolExecutor(1) as other_core:
        of_base = other_core.submit(_of_file, network, base) if base not in (None, own) else None
        sketch = _of_file(network, own)
    result, name = sketch.result, study.step.base_name if base else "Today"
    remarks = [*sketch.remarks, *cautions(result), *([shortcomings(result)] if result.lines is None else [])]
    if of_base is None:
        return Sketch(sketch, result.outcome if base else result.no_build, name, list(filter(None, remarks)))
    remarks += [f"In {name}: {remark}" for remark in of_base.result().remarks if remark not in remarks]
    return Sketch(sketch, of_base.result().result.outcome, name, list(filter(None, remarks)))


def evaluation(network: Network, plan: pd.DataFrame | None) -> Evaluation:
    """None is today's plan. Limits that hold for the whole are no bar: the result says which it breaks."""
    remarks: list[str] = []
    fitted, left_out = plan, {}
    if plan is not None and network.lines is None:
        plan, remarks = _fitted_capacities(network, plan)
        fitted = plan
    elif plan is not None:
        left_out = _unrunnable(network, plan)
        fitted = plan[~plan["id"].isin(left_out)]
        remarks = [f"Line {line} is left out: {why}" for line, why in left_out.items()]
    result = replace(evaluated(replace(network, projects=None), fitted, None), network=network)
    return Evaluation(result, plan_of(result) if plan is None else plan, remarks, left_out)


@lru_cache(maxsize=6)  # the files of the history never change
def _of_file(network: Network, file: Path | None) -> Evaluation:
    return evaluation(network, None if file is None else read_table(file, plan_kind(network)))


def _unrunnable(network: Network, plan: pd.DataFrame) -> dict[str, str]:
    try:
        build_program(network).read_design(network, plan, True, Log())
    except InputError as error:
        return {plan["id"].iloc[row - 1]: f"{fault.problem}." for fault in error.faults for row in fault.rows}
    return {}


def _fitted_capacities(network: Network, plan: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Parallel links are matched in their order."""
    links, names = network.links, network.stations.name
    own = links.to_frame()[["id", "from", "to"]]
    keys, given_keys = (
        pd.MultiIndex.from_arrays([each["from"], each["to"], each.groupby(["from", "to"]).cumcount()])
        for each in (own, plan)
    )
    given = plan["capacity"].set_axis(given_keys)
    wanted = given.reindex(keys).to_numpy()
    capacity = nearest_allowed(network, np.nan_to_num(wanted))
    changed = np.flatnonzero(~np.isnan(wanted) & ~np.isclose(capacity, wanted))
    named = [f"{names[links.tail[link]]} to {names[links.head[link]]}" for link in changed]
    name_of = dict(zip(network.stations.id, names, strict=True))
    gone = [
        f"{name_of.get(start, start)} to {name_of.get(end, end)}"
        for start, end, _ in given[given > 0].index.difference(keys)
    ]
    remarks = {"Capacities are changed to fit the study as it is now": named, "These links are gone": gone}
    return own.assign(capacity=capacity), [
        f"{what}: {some(which, 4)}." for what, which in remarks.items() if which
    ]
