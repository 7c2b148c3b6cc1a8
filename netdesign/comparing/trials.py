"""The runs that a comparison asks for, and how one is carried out."""

import hashlib
import math
import re
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

import solvers as solver_package
from netdesign.api.arguments import positive, solver_name, whole
from netdesign.api.designing import design
from netdesign.api.network import Network, load
from netdesign.api.result import Result
from netdesign.comparing.options import evaluated
from netdesign.inputs.settings import LINES, SPECS, is_unset, parse_settings
from netdesign.wording import amount, error_message
from networks.errors import InputError
from solvers.registry import DEFAULT_SOLVER, GAMMA_SOLVER

MOST_RUNS = 10_000
ROUNDING = 1e-6  # relative: objectives this close are the same
NEGLIGIBLE = 0.001  # of a design's gain over building nothing: worth no larger budget, and no further search


@dataclass(frozen=True)
class Case:
    """A scenario and a way to solve it: a line of the report's table, run from one or more starts."""

    settings: tuple[tuple[str, Any], ...]  # only those that vary
    solver: str
    gamma: float | None
    option: str = ""  # the name of a fixed design, which is evaluated and not solved for

    @property
    def method(self) -> str:
        if self.option:
            return self.option
        if self.gamma is not None:
            return f"gamma {value_text(self.gamma)}"
        return "default search" if self.solver == DEFAULT_SOLVER else self.solver

    @property
    def budget(self) -> float | None:
        return dict(self.settings).get("budget")

    @property
    def scenario(self) -> str:
        return ", ".join(f"{key} {value_text(value)}" for key, value in self.settings)

    def without(self, keys: Iterable[str]) -> "Case":
        dropped = set(keys)
        return replace(self, settings=tuple(pair for pair in self.settings if pair[0] not in dropped))


@dataclass(frozen=True)
class Trial:
    """One run."""

    case: Case
    start: int  # from 1
    seed: int
    time_limit: float | None
    network: Network
    key: str  # a hash of all that decides the result
    offered: Result | None = None  # another scenario's design as it scores here, to go on from
    shortfall: float = 0.0  # of the run's own design against that one
    note: str = ""
    table: pd.DataFrame | None = None  # an option's design; None for no build


@dataclass(frozen=True)
class Attempt:
    """What came of a trial. One without a result says why."""

    result: Result | None
    status: str
    note: str = ""
    resumed: bool = False
    folder: str = ""  # where it is saved, inside the comparison's folder


NOT_RUN = Attempt(None, "not run", "The comparison was interrupted.")


def gain(result: Result) -> float:
    """What the design adds to the objective, over building nothing; all of it, where that serves too few."""
    unbuilt = result.no_build.score
    return abs(result.discounted_score - (unbuilt if math.isfinite(unbuilt) else 0.0))


def value_text(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else f"{value:,.12g}"


def load_study(
    source: Network | str | PathLike[str], settings: Mapping[str, Any], vary: Mapping[str, Any]
) -> Network:
    """The network that the scenarios are changes of.

    Where it is valid only together with a varied setting, it takes the lowest value of that setting.
    """
    lowest = {key: _values(key, values)[0] for key, values in vary.items()}
    for needed in ([], *([key] for key in lowest)) if lowest else ():
        with suppress(InputError):
            network = load(source, **{**settings, **{key: lowest[key] for key in needed}})
            if network.lines is not None or "new_lines" not in lowest:  # which makes it a line study
                return network
    return load(source, **{**settings, **lowest})


def plan_trials(
    network: Network,
    gamma: Any,
    solver: Any,
    vary: Mapping[str, Any],
    options: Mapping[str, pd.DataFrame | None],
    starts: int,
    seed: int,
    time_limit: float | None,
) -> list[Trial]:
    """Every scenario by every method from every start. Raises InputError before anything has run."""
    gammas = sorted({positive("gamma", value) for value in listed(gamma)})
    solvers = list(dict.fromkeys(map(solver_name, listed(solver))))
    starts = whole("starts", starts, 1)
    designs_too = not options or gammas or solvers or starts > 1
    methods = _methods(gammas, solvers, starts) if designs_too else {}
    grid = {key: _values(key, values) for key, values in vary.items()}
    runs = math.prod(map(len, grid.values())) * (sum(methods.values()) + len(options))
    _check_size(runs, bool(gammas or solvers or grid or options))
    contents = {name: "" if table is None else table.to_csv(index=False) for name, table in options.items()}
    seed = whole("seed", seed, 0)
    if time_limit is not None:
        time_limit = positive("time_limit", time_limit)
    trials = []
    for values in product(*grid.values()):
        settings = dict(zip(grid, values, strict=True))
        scenario = network.scenario(**settings)
        for name, table in options.items():
            case = Case(tuple(settings.items()), "evaluate", None, name)
            key = _key(scenario.fingerprint, name, contents[name])
            trials.append(Trial(case, 1, seed, None, scenario, key, table=table))
        for (name, penalty), count in methods.items():
            case = Case(tuple(settings.items()), name, penalty)
            for offset in range(count):
                key = _key(scenario.fingerprint, name, penalty, seed + offset, time_limit)
                trials.append(Trial(case, offset + 1, seed + offset, time_limit, scenario, key))
    _check_comparable([trial.network for trial in trials], list(grid))
    return trials


def _check_comparable(scenarios: list[Network], varied: list[str]) -> None:
    """Refuse a sweep whose runs would not differ, or would differ in more than the setting."""
    for key in varied:
        if SPECS[key].group == LINES and scenarios[0].lines is None and key in scenarios[0].idle_settings:
            raise InputError(f"{key} is for line studies. Set new_lines, or add lines.csv.")
        if all(key in scenario.idle_settings for scenario in scenarios):
            raise InputError(
                f"Varying {key} has no effect here, as when a table's own figures overrule it. "
                "Empty that column, or vary fare_factor, cost_factor or demand_factor."
            )
    if len({len(scenario.links) for scenario in scenarios}) > 1:
        raise InputError(
            "Without two_way, a link that is listed once has no way back. "
            "To vary two_way, list both directions of every link."
        )


def with_offer(trial: Trial, own: Result, source: Trial, offered: Result) -> Trial:
    """The trial once it has taken the design that `source` found, in place of its `own`."""
    note = f"Took the design of {source.case.scenario} over its own, which scored {amount(own.objective)}."
    # Under a time limit, equal keys may come with other designs.
    key = _key(trial.key, source.key, f"{offered.objective:.9g}")
    shortfall = offered.score - own.score if own.converged else 0.0
    return replace(trial, key=key, offered=offered, shortfall=shortfall, note=note)


def perform(
    trial: Trial,
    threads: int,
    cancel: threading.Event | None = None,
    progress: Callable[[float, float], None] | None = None,
) -> Attempt:
    """Runs in a thread, a process or on a cluster. A refusal or a failure is an answer too."""
    try:
        if trial.case.option:
            result = evaluated(trial.network, trial.table, cancel)
            return NOT_RUN if cancel and cancel.is_set() else Attempt(result, result.status)
        result = design(
            trial.network,
            solver=trial.case.solver,
            gamma=trial.case.gamma,
            seed=trial.seed,
            time_limit=trial.time_limit,
            threads=threads,
            start=trial.offered,
            progress=progress,
            cancel=cancel,
        )
    except InputError as refusal:
        return Attempt(None, "refused", str(refusal))
    except Exception as error:
        return failure(error)
    if trial.offered is not None:
        seconds = result.run.solve_seconds + trial.offered.run.solve_seconds
        result = replace(result, run=replace(result.run, solve_seconds=seconds))
    return NOT_RUN if result.run.stop == "interrupted" else Attempt(result, result.status)


def failure(error: Exception) -> Attempt:
    return Attempt(None, "failed", error_message(error))


def _methods(gammas: list[float], solvers: list[str], starts: int) -> dict[tuple[str, float | None], int]:
    """The number of starts for each solver and gamma. Gammas bring the default design to be judged by."""
    solvers = solvers or [GAMMA_SOLVER if gammas else DEFAULT_SOLVER]
    if gammas and GAMMA_SOLVER not in solvers:
        raise InputError(
            f"Only {GAMMA_SOLVER} takes a gamma. Add it to the solvers, or leave the gammas out."
        )
    methods: dict[tuple[str, float | None], int] = {}
    for name in solvers:
        penalties = gammas if gammas and name == GAMMA_SOLVER else [None]
        methods |= {(name, penalty): starts for penalty in penalties}
    if gammas:
        methods.setdefault((DEFAULT_SOLVER, None), 1)
    return methods


def listed(values: Any) -> list[Any]:
    """Text with commas, a collection or one value, as a list."""
    if isinstance(values, str):
        if re.search(r"\d,0\d\d", values):
            raise InputError(f"{values!r} is ambiguous. Commas part the values: use no thousands separator.")
        return [value.strip() for value in values.split(",") if value.strip()]
    if values is None:
        return []
    return list(values) if isinstance(values, Iterable) else [values]


def _values(key: str, values: Any) -> list[Any]:
    """A setting's values in its own type, rising, each once."""
    if key in ("gamma", "solver"):
        raise InputError(f"{key} is not a setting of the study. Compare it with --{key}.")
    if key in SPECS and SPECS[key].kind not in ("number", "flag"):
        raise InputError(f"{key} cannot be varied. Vary a setting that is a number, or true or false.")
    given = listed(values)
    if not given or any(is_unset(value) for value in given):
        raise InputError(f"{key} lacks a value to try. List its values, as in budget=100,200,400.")
    parsed = [parse_settings({key: value}) for value in given]
    if faults := [faults[0] for valid, faults in parsed if key not in valid]:
        raise InputError([replace(fault, file="--vary") for fault in dict.fromkeys(faults)])
    return sorted({valid[key] for valid, _ in parsed})


def _check_size(runs: int, something_named: bool) -> None:
    if runs > MOST_RUNS:
        raise InputError(
            f"That makes {runs:,} runs, and the limit is {MOST_RUNS:,}. Try fewer values or starts."
        )
    if runs == 1 and not something_named:
        raise InputError(
            "There is nothing to compare. Give gammas (--gamma 2,3,4), solvers (--solver search,blocc), "
            "a setting to vary (--vary budget=100,200,400), your own designs (--option North=north.csv) "
            "or several starts (--starts 5)."
        )


def _key(*parts: Any) -> str:
    return hashlib.sha256(repr((_solver_code(), *parts)).encode()).hexdigest()[:12]


@cache
def _solver_code() -> str:
    """A hash of the solvers' source, since another release may find other designs."""
    sources = sorted(Path(solver_package.__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()
