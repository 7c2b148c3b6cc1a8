"""The tables of a design's stages and of its projects."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from netdesign.inputs.lines import JOIN
from netdesign.inputs.projects import is_candidate
from netdesign.model.outcome import Outcome
from netdesign.model.phasing.track import horizon_of, least_places
from netdesign.model.program import Program
from netdesign.results import tables
from netdesign.results.appraisal import BENEFITS, COSTS, appraise, cash_flows, minutes_gained, staged_flows
from solvers.arrays import Flags, Floats


def opening_stage(is_open: Sequence[Flags], is_new: Flags) -> Floats:
    """From 1; nan for what is there today or is never built."""
    return np.where(is_new & np.any(is_open, axis=0), np.argmax(is_open, axis=0) + 1.0, np.nan)


def link_stages(stages: Sequence[Outcome]) -> Floats:
    return opening_stage([each.capacity > 0 for each in stages], is_candidate(stages[0].network.links))


def station_stages(stages: Sequence[Outcome]) -> Floats:
    return opening_stage([each.open_stations for each in stages], stages[-1].new_stations)


def gain(design: Outcome, other: Outcome) -> float:
    """In the objective; under travel_time, the mean minutes saved. Not defined where trips have no way."""
    return design.score - other.score if np.isfinite([design.score, other.score]).all() else np.nan


def stages_table(stages: Sequence[Outcome], no_build: Outcome) -> pd.DataFrame:
    network, rows = no_build.network, []
    horizon, of_link = horizon_of(network.settings), link_stages(stages)
    for place, (year, stage) in enumerate(zip(network.settings.stage_capital, stages, strict=True)):
        before = stages[place - 1] if place else no_build
        case = appraise(stage, before, cash_flows(stage, before, year))
        opened = stage.new_track & (of_link == place + 1)
        rows.append(
            {
                "stage": place + 1,
                "year": year,
                "opens": "; ".join(_works(stage, opened)),
                "new_km": float(network.links.length[opened].sum()),
                "new_stations": int((station_stages(stages) == place + 1).sum()),
                "capital_cost": stage.known_capital - before.known_capital,
                "carried_over": max(horizon.caps[place] - stage.known_capital, 0.0),
                "riders": stage.total_riders,
                "added_riders": stage.total_riders - no_build.total_riders,
                "revenue": stage.revenue,
                "cost": stage.cost,
                "gain": gain(stage, no_build),
                "weight": horizon.weights[place],
                "npv": case.npv if case else np.nan,
                "bcr": case.bcr if case else np.nan,
            }
        )
    return pd.DataFrame(rows)


def service_table(stages: Sequence[Outcome], no_build: Outcome) -> pd.DataFrame:
    """The rows of one stage serve `evaluate`."""
    parts = []
    for number, stage in enumerate(stages, 1):
        if (table := tables.of_lines(stage, "lines")) is None:
            table = tables.links_table(stage, no_build)[["from", "to", "capacity", "flow", "load", "id"]]
            table = table[stage.capacity > 0]
        parts.append(table.assign(stage=number)[["stage", *table.columns]])
    return pd.concat(parts, ignore_index=True)


def _works(stage: Outcome, opened: Flags) -> list[str]:
    """Projects by name, and other track as runs of stations."""
    network, projects = stage.network, stage.network.projects
    named = [] if projects is None else projects.name[projects.touched(opened)].tolist()
    loose = np.flatnonzero(opened if projects is None else opened & (projects.of_link < 0))
    runs: list[list[int]] = []
    for run in np.column_stack([network.links.tail, network.links.head])[loose].tolist():
        for _ in range(2):  # at either end
            if met := next((other for other in runs if run[-1] in (other[0], other[-1])), None):
                runs.remove(met)
                run += (met if met[0] == run[-1] else met[::-1])[1:]
            run.reverse()
        runs.append(run)
    return named + [f" {JOIN.strip()} ".join(network.stations.name[run]) for run in runs]


def projects_table(
    program: Program, stages: Sequence[Outcome], no_build: Outcome, is_phased: bool
) -> pd.DataFrame:
    """A row for every project. An unphased design is its own only stage."""
    design, projects = stages[-1], no_build.network.projects
    assert projects is not None
    is_built = projects.touched(design.capacity > 0)
    table = pd.DataFrame({"id": projects.id, "name": projects.name, "built": is_built})
    if is_phased:
        table["stage"] = opening_stage([projects.touched(each.capacity > 0) for each in stages], is_built)
    rows = {}
    for project in np.flatnonzero(is_built):
        removed = projects.needs[:, project] & is_built
        without = [_without(program, stage, projects.links_of(removed)) for stage in stages]
        others = projects.name[removed & (np.arange(len(projects)) != project)]
        rows[project] = (*_own_figures(stages, without, no_build), "; ".join(others))
    columns = ["new_km", "capital_cost", "added_riders", "added_revenue", "added_cost", "gain", "npv", "bcr"]
    figures = pd.DataFrame.from_dict(rows, "index", columns=[*columns, "counted_with"])
    return table.join(figures.astype(dict.fromkeys(columns, float))).fillna({"counted_with": ""})


def _without(program: Program, design: Outcome, removed: Flags) -> Outcome:
    """Other projects stay whole. New links outside any project go too, if they lose all their riders."""
    network, is_run = design.network, design.capacity > 0
    assert network.projects is not None
    if not (removed & is_run).any():
        return design
    least = least_places(network, is_run & ~removed & (network.projects.of_link >= 0))
    is_optional = is_candidate(network.links) & (least == 0) & (network.links.min_capacity == 0)
    cut = program.outcome(network, program.cut_back(network, design.response, ~removed, least))
    stranded = is_optional & (cut.capacity > 0) & _is_ridden(design) & ~_is_ridden(cut)
    if not stranded.any():
        return cut
    return program.outcome(network, program.cut_back(network, cut.response, ~removed & ~stranded, least))


def _is_ridden(design: Outcome) -> Flags:
    """In either direction."""
    return (design.flow > 0) | np.append(design.flow > 0, False)[design.network.links.back]


def _own_figures(
    stages: Sequence[Outcome], without: Sequence[Outcome], no_build: Outcome
) -> tuple[float, ...]:
    design, other, settings = stages[-1], without[-1], no_build.network.settings
    revenue, cost = design.revenue - other.revenue, design.cost - other.cost
    years, parts = staged_flows(stages, no_build), [*BENEFITS, *COSTS]
    years[parts] -= staged_flows(without, no_build)[parts]
    if case := appraise(design, other, years):
        npv, bcr = case.npv, case.bcr
    else:  # with no years to discount, the ratio is that of one period
        travellers = minutes_gained(design, other) / 60 * (settings.value_of_time or 0.0)
        benefits = travellers + revenue + design.benefit - other.benefit
        npv, bcr = np.nan, benefits / cost if cost > 0 else np.nan
    km = float(design.network.links.length[design.new_track & (other.capacity <= 0)].sum())
    capital, riders = design.known_capital - other.known_capital, design.total_riders - other.total_riders
    return km, capital, riders, revenue, cost, gain(design, other), npv, bcr
