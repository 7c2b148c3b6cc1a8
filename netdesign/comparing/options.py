"""A planner's own designs or plans, read once and then evaluated unchanged in each scenario."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from threading import Event
from typing import TypeAlias

import pandas as pd

from netdesign.api.designing import design_table, evaluate
from netdesign.api.network import Network
from netdesign.api.result import Result, open_result
from netdesign.model.lines.outcome import LineOutcome
from netdesign.model.outcome import Outcome
from netdesign.model.programs import build_program
from netdesign.results import line_words, phasing_words
from networks.errors import InputError
from networks.log import Log
from networks.tables import Source, read_table

NO_BUILD = "No build"
Given: TypeAlias = Source | Result
GivenOptions: TypeAlias = Mapping[str, Given] | Iterable[str | PathLike[str]] | str | PathLike[str]


def read_options(network: Network, given: GivenOptions | None) -> dict[str, pd.DataFrame | None]:
    """Each option's table by its name, and no build, which has none. Raises InputError for a faulty one."""
    if isinstance(given, str | PathLike | pd.DataFrame | Result):
        given = [given]
    pairs = given.items() if isinstance(given, Mapping) else ((name_of(each), each) for each in given or ())
    tables: dict[str, pd.DataFrame | None] = {}
    for name, source in named_once(pairs).items():
        try:
            tables[name] = _table(network, source)
        except InputError as error:
            raise InputError(
                replace(fault, file=f"Option {name}" + f", {fault.file}" * bool(fault.file))
                for fault in error.faults
            ) from None
    serves_nobody = network.settings.objective == "travel_time" and not network.lines
    if tables and not serves_nobody:
        tables.setdefault(NO_BUILD, None)
    return tables


def name_of(source: object) -> str:
    """A file's or folder's name; of a result's own table, that of the result."""
    if not isinstance(source, str | PathLike):
        raise InputError('Give each option a name, as in options={"North": result}.')
    path = Path(source).expanduser().resolve()
    return path.name if path.is_dir() else path.parent.name if path.stem in ("links", "lines") else path.stem


def named_once(pairs: Iterable[tuple[str, Given]]) -> dict[str, Given]:
    named: dict[str, Given] = {}
    for given, source in pairs:
        if not (name := str(given).strip()) or name in named:
            problem = f"Two options are named {name!r}" if name else "An option has no name"
            raise InputError(f"{problem}. Give each its own, as in --option North=north.csv.")
        named[name] = source
    return named


def _table(network: Network, source: Given) -> pd.DataFrame:
    has_lines = network.lines is not None
    if isinstance(source, str | PathLike):
        source = Path(source).expanduser()
        source = open_result(source) if source.is_dir() else source
    if isinstance(source, Result) and (source.lines is not None) != has_lines:
        kinds = ("capacities", "lines")
        raise InputError(
            f"This is a design of {kinds[not has_lines]}, and the study is of {kinds[has_lines]}."
        )
    table = design_table(source)
    unlimited = _without_budgets(network)
    build_program(unlimited).read_design(unlimited, table, True, Log())
    return (
        table
        if isinstance(table, pd.DataFrame)
        else read_table(table, "lines" if has_lines else "capacities")
    )


def evaluated(network: Network, table: pd.DataFrame | None, cancel: Event | None) -> Result:
    if network.lines is not None:
        return evaluate(network, lines=table, cancel=cancel)
    result = evaluate(_without_budgets(network), table, cancel=cancel)
    return replace(result, network=network, program=build_program(network))


def _without_budgets(network: Network) -> Network:
    """A fixed design stays what it is where costs overrun, so budgets do not stop its evaluation."""
    return replace(network, settings=replace(network.settings, budget=None, capital_budget=None))


def is_crowded(outcome: Outcome) -> bool:
    """Crowding may pay, but a plan of lines must run the departures that its riders need where it can."""
    return isinstance(outcome, LineOutcome) and bool(outcome.is_crowded.any())


def keeps_limits(result: Result) -> bool:
    is_overloaded = result.network.settings.max_load and is_crowded(result.outcome)
    return result.program.allows(result.response.design) and not (is_overloaded or result.project_breaches)


def shortcomings(result: Result) -> str:
    if isinstance(result.outcome, LineOutcome):
        return " ".join([*line_words.cautions(result.outcome), *phasing_words.cautions(result)])
    return "" if keeps_limits(result) else "It is over the budget, or short of the committed capacity."
