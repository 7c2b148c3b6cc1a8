"""Changes to a sketch's plan: a table of lines, or one of capacities."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from netdesign.api.network import Network
from netdesign.api.result import Result
from netdesign.model.programs import build_program
from netdesign.wording import amount
from networks.errors import InputError
from networks.log import Log
from networks.tidy.calls import JOIN, split_calls

_HEADWAY = 10.0  # minutes, of a line that has just been drawn


def plan_kind(network: Network) -> str:
    return "capacities" if network.lines is None else "lines"


def plan_of(result: Result) -> pd.DataFrame:
    """What was chosen. Vehicle sizes are left to the study."""
    if result.lines is None:
        return result.links[["id", "from", "to", "capacity"]]
    return result.lines.filter(["id", "name", "stations", "departures", "colour", "one_way", "links"])


def plan_in(network: Network, file: Path, log: Log) -> pd.DataFrame:
    """A planner's own lines or capacities, as `evaluate` takes them."""
    own = build_program(network).read_design(network, file, False, log)[0]
    links, ids = network.links, network.stations.id
    if network.lines is None:
        return links.to_frame()[["id", "from", "to"]].assign(capacity=own)
    routes = [own.route(line) for line in range(len(own))]
    return pd.DataFrame({name: getattr(own, name) for name in ("id", "name", "departures", "colour")}).assign(
        stations=[JOIN.join([ids[links.tail[route[0]]], *ids[links.head[route]]]) for route in routes],
        links=[JOIN.join(links.id[route]) for route in routes],
        one_way=own.one_way.astype(int),
        vehicle_capacity=np.where(np.isfinite(own.vehicle_capacity), own.vehicle_capacity, np.nan),
    )


def way(network: Network, start: int, end: int, avoided: Collection[int] = ()) -> list[int] | None:
    """The stations of a line from one to the other: by their own link, or else by the quickest way."""
    links, through = network.links, network.stations.through
    back = links.back
    may_run = links.is_allowed & ~links.is_walk & through[links.tail] & through[links.head]
    usable = np.flatnonzero(
        may_run & (back >= 0) & may_run[back] & ~np.isin(links.head, list({*avoided} - {end}))
    )
    usable = usable[np.argsort(-links.time[usable])]  # of parallel links, the last counts
    graph = nx.DiGraph()
    graph.add_nodes_from((start, end))
    graph.add_weighted_edges_from(
        zip(*(each[usable].tolist() for each in (links.tail, links.head, links.time)), strict=True)
    )
    if graph.has_edge(start, end):
        return [start, end]
    return nx.shortest_path(graph, start, end, "weight") if nx.has_path(graph, start, end) else None


def calls_of(plan: pd.DataFrame, line: str) -> list[str]:
    return split_calls(plan[_row(plan, line)]["stations"].iloc[0])


def with_line(network: Network, plan: pd.DataFrame, calls: list[str]) -> pd.DataFrame:
    """The last of the lines."""
    settings, today = network.settings, network.lines
    assert today is not None
    taken = {*plan["id"], *plan.get("name", ()), *today.id, *today.name}
    id_ = next(
        name
        for number in range(len(today) + 1, len(taken) + len(today) + 2)
        if (name := f"L{number}") not in taken
    )
    departures = np.clip(
        round(settings.period_minutes / _HEADWAY), settings.min_departures, settings.max_departures
    )
    line = pd.DataFrame(
        [{"id": id_, "name": id_, "stations": JOIN.join(calls), "departures": float(departures)}]
    )
    return pd.concat([plan, line], ignore_index=True)


def with_line_changed(plan: pd.DataFrame, line: str, **values: Any) -> pd.DataFrame:
    plan = plan.copy()
    for column, value in values.items():
        plan.loc[_row(plan, line), column] = value
    return plan


def without_line(plan: pd.DataFrame, line: str) -> pd.DataFrame:
    return plan[~_row(plan, line)]


def with_capacity(network: Network, plan: pd.DataFrame, link: int, places: float) -> pd.DataFrame:
    """`plan` has a row for each of the network's links, in their order."""
    if network.lines is not None:
        raise InputError("In a study of lines, a link's capacity follows from the lines on it.")
    allowed = nearest_allowed(network, np.full(len(plan), places))[link]
    if not np.isclose(allowed, places, 1e-4):
        rules = (
            "what exists or is committed, its max_capacity, and whole departures where vehicles have a size"
        )
        raise InputError(
            f"This link cannot have {amount(places)} places, given {rules}. It can have {allowed:.10g}."
        )
    is_set = np.isin(np.arange(len(plan)), [link, network.links.twin[link]])
    return plan.assign(capacity=plan["capacity"].mask(is_set, allowed))


def nearest_allowed(network: Network, capacity: np.ndarray) -> np.ndarray:
    """Link by link. Budgets and projects are not kept to."""
    space = build_program(network).problem.space
    return space.in_whole_steps(
        np.clip(np.maximum(capacity, capacity[space.twin]), space.lower, space.upper), 0.5
    )


def _row(plan: pd.DataFrame, line: str) -> pd.Series:
    if "stations" not in plan or not (is_line := plan["id"] == line).any():
        raise InputError(f"The sketch has no line {line!r}.")
    return is_line
