"""A plan of lines in words: what is run, what is built, and which limits a planner's own plan breaks."""

import numpy as np
import pandas as pd

from netdesign.model.lines.outcome import LineOutcome
from netdesign.model.outcome import Outcome
from netdesign.wording import amount, counted, percent
from networks.errors import some
from solvers.lines.space import Breach, PlanLimit

_LINES_SHOWN = 40


def readable_lines(design: LineOutcome, lines: pd.DataFrame) -> pd.DataFrame:
    """The busiest, if there are many. Columns that say nothing here are left out."""
    name, space = design.network.stations.name, design.problem.space
    ends = [space.stations(line) for line in design.plan]
    table = pd.DataFrame(
        {
            "Between": [
                f"{name[each[0]]} and {name[each[-1]]}"
                if each[0] != each[-1]
                else f"loop from {name[each[0]]}"
                for each in ends
            ],
            "Status": lines["status"],
            "Stops": [str(len(set(each))) for each in ends],
            "km": lines["length"].round(1).map(amount),
            "Headway": lines["headway"].round(1).map(amount),
            "Vehicles": lines["vehicles"].map(amount),
            "Boardings": lines["boardings"].round(1).map(amount),
            "Peak load": lines["peak_load"].map(percent),
        }
    ).set_axis(lines["name"].tolist())
    table = table.iloc[np.sort(np.argsort(-lines["boardings"].to_numpy(), kind="stable")[:_LINES_SHOWN])]
    return table.loc[:, (table != "-").any()]


def what_is_built(design: LineOutcome) -> list[str]:
    network, today = design.network, design.network.lines
    links, name = network.links, network.stations.name
    assert today is not None
    said = []
    if (more := len(design.plan) - _LINES_SHOWN) > 0:
        said.append(f"lines.csv has {more:,} more lines.")
    if dropped := [today.name[line] for line in np.flatnonzero(~np.isin(today.id, design.lines.id))]:
        said.append(f"Dropped: {some(dropped)}.")
    is_new = design.new_track
    if is_new.any():
        km = "" if np.isnan(length := links.length[is_new].sum()) else f"{amount(round(length, 1))} km in "
        pairs = [
            f"{name[tail]} to {name[head]}"
            for tail, head in zip(links.tail[is_new], links.head[is_new], strict=True)
        ]
        said.append(f"New track: {km}{counted(len(pairs), 'link')} ({some(pairs)}).")
    if links.exists.any() and len(opened := name[design.new_stations]):
        said.append(f"New stations: {some(opened, 12)}.")
    return said


def is_overfull(design: Outcome) -> bool:
    """Whether passengers who must all ride do not fit. Their problem then has no answer."""
    if not (isinstance(design, LineOutcome) and design.problem.travel.captive):
        return False
    return not (design.assignment.converged or design.assignment.delay.any())


def cautions(design: LineOutcome) -> list[str]:
    said, space = [], design.problem.space
    if breaches := space.breaches(design.plan):
        first = {breach.limit: breach for breach in reversed(breaches)}
        broken = "; ".join(_breach(design, each) for each in first.values())
        said.append(f"This plan breaks the study's limits: {broken}.")
    if is_overfull(design):
        said.append("These lines cannot hold everyone, so the figures are those of vehicles that never fill.")
    lost = np.flatnonzero(~design.served[design.markets] & (design.problem.travel.demand > 0))
    if design.problem.travel.captive and len(lost):
        market = design.network.market_name(design.markets[lost[0]])
        said.append(f"Not every trip is served: {len(lost):,} markets have no way, such as {market}.")
    if len(full := design.lines.name[np.unique(design.segments.line[design.is_crowded])]):
        said.append(f"{'Above max_load' if space.max_load < 1 else 'Full'} on part of the way: {some(full)}.")
    return said


def _breach(design: LineOutcome, breach: Breach) -> str:
    network = design.network
    assert network.lines is not None
    lines = network.lines if breach.limit is PlanLimit.KEPT else design.lines
    places = (
        (lines.name, breach.line),
        (network.links.id, breach.link),
        (network.stations.name, breach.station),
    )
    details = [names[at] for names, at in places if at >= 0]
    if breach.limit in (
        PlanLimit.NEW_LINES,
        PlanLimit.MIN_STATIONS,
        PlanLimit.MAX_STATIONS,
        PlanLimit.MIN_DEPARTURES,
        PlanLimit.MAX_DEPARTURES,
        PlanLimit.FLEET,
        PlanLimit.BUDGET,
        PlanLimit.CAPITAL_BUDGET,
        PlanLimit.LOWER,
        PlanLimit.UPPER,
    ):
        details.append(f"{amount(breach.value)} against {amount(breach.allowed)}")
    return f"that {breach.limit.value} ({', '.join(details)})"
