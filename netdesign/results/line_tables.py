"""A plan's tables of lines and segments, and the columns that lines add to the other tables."""

import numpy as np
import pandas as pd

from netdesign.inputs.lines import JOIN
from netdesign.model.lines.outcome import LineOutcome
from netdesign.model.outcome import finite, ratio
from netdesign.results.colours import line_colours
from solvers.arrays import Floats
from solvers.lines.plan import NEW

_STATUS = ("existing", "retimed", "extended", "rerouted")  # by how far a line of today is changed


def lines_table(design: LineOutcome) -> pd.DataFrame:
    network, space, plan, lines = design.network, design.problem.space, design.plan, design.lines
    links, ids, segments, flow = network.links, network.stations.id, design.segments, design.assignment.flow
    peak = pd.Series(flow).groupby(segments.line).idxmax().to_numpy(dtype=int)
    round_trip, was = space.round_trip(plan), np.array([line.today for line in plan], dtype=int)
    return pd.DataFrame(
        {
            "id": pd.array(lines.id, dtype="str"),
            "stations": pd.array([JOIN.join(ids[space.stations(line)]) for line in plan], dtype="str"),
            "departures": lines.departures,
            "headway": space.period / lines.departures,
            "name": pd.array(lines.name, dtype="str"),
            "colour": pd.array(line_colours(lines), dtype="str"),
            "vehicle_capacity": finite(lines.vehicle_capacity),
            "one_way": lines.one_way.astype(int),
            "status": pd.array(
                ["new" if line.today == NEW else _STATUS[space.change(line)] for line in plan], dtype="str"
            ),
            "length": design.per_line(np.where(segments.is_back, 0.0, links.length[segments.link])),
            "round_trip_time": round_trip,
            "vehicles": space.vehicles(plan),
            "vehicle_hours": lines.departures * round_trip / 60,
            "vehicle_km": lines.departures * design.per_line(links.length[segments.link]),
            "boardings": design.per_line(design.assignment.boardings),
            "peak_flow": flow[peak],
            "peak_load": _load(design)[peak],
            "peak_from": pd.array(ids[links.tail[segments.link[peak]]], dtype="str"),
            "peak_to": pd.array(ids[links.head[segments.link[peak]]], dtype="str"),
            "cost": space.operating_cost(plan),
            "revenue": design.line_revenue(),
            "no_build_departures": np.array([*(line.departures for line in space.today), 0.0])[was],
            **_parallel_links(design),
        }
    )


def _parallel_links(design: LineOutcome) -> dict[str, list[str]]:
    """Where several links join two stations, the stations alone do not say which a line takes."""
    links = design.network.links
    if not pd.MultiIndex.from_arrays([links.tail, links.head]).has_duplicates:
        return {}
    return {"links": [JOIN.join(links.id[list(line.links)]) for line in design.plan]}


def segments_table(design: LineOutcome) -> pd.DataFrame:
    links, ids = design.network.links, design.network.stations.id
    segments, own = design.segments, design.assignment
    return pd.DataFrame(
        {
            "line": pd.array(design.lines.id[segments.line], dtype="str"),
            "from": pd.array(ids[links.tail[segments.link]], dtype="str"),
            "to": pd.array(ids[links.head[segments.link]], dtype="str"),
            "flow": own.flow,
            "delay": own.delay,
            "direction": pd.array(np.where(segments.is_back, "back", "out"), dtype="str"),
            "places": finite(segments.places),
            "load": _load(design),
            "boardings": own.boardings,
            "alightings": own.alightings,
            "time": links.time[segments.link],
            "link": pd.array(links.id[segments.link], dtype="str"),
        }
    )


def _load(design: LineOutcome) -> Floats:
    return ratio(design.assignment.flow, design.segments.places)


def added_columns(design: LineOutcome, table: str) -> dict[str, Floats]:
    own = design.assignment
    if table == "stations":
        return {"transfers": own.transfers}
    if table == "markets":
        figures = {"wait": own.wait, "walk": own.walk, "changes": own.changes}
        return {
            name: np.where(design.served, design.per_market(each, np.nan), np.nan)
            for name, each in figures.items()
        }
    departures = design.per_link(design.segments.departures)
    return {
        "departures": departures,
        "headway": ratio(np.full(len(departures), design.problem.space.period), departures),
    }
