"""A LinTim data set: stops, edges, customers and a line concept, in the units of its configuration."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from networks.errors import listed, refusal
from networks.formats.archive import opened_folder, visible
from networks.importers.account import Ledger, rank_by_share, refuse_rows
from networks.importers.demand import Demand
from networks.importers.lines import line_table
from networks.importers.lintim.files import DataSet
from networks.importers.measures import ROAD_RULES, check_speeds, placed
from networks.log import Log
from networks.notes import Rank
from networks.tables import Tables
from networks.tidy.calls import JOIN

_STOPS_PER_LINE = 10  # gives the lines that a design may add, where the data set has none
_LINES = "lines"
_UNREAD = ("Pool.giv", "Load.giv", "Headway.giv", "Edge-forbidden.giv", "Edge-Walking.giv")


def read(
    source: Path, ledger: Ledger, demand: Demand | None, *, crs: str | None = None, lines: bool = True
) -> Tables:
    """`source` is the data set's folder, or a zip of it."""
    log = ledger.log
    with opened_folder(source) as folder:
        files = DataSet(folder, log)
        per_minute = files.unit("time_units_per_minute")
        is_two_way = files.is_undirected()
        links = _links(files, per_minute, ledger)
        stations = _stations(files, links, crs, ledger)
        markets = demand.markets(stations, ledger) if demand else _markets(files, stations, ledger)
        today = _lines(files, links, is_two_way, ledger) if lines else None
        settings: dict[str, Any] = {"two_way": is_two_way}
        settings["period_minutes"] = files.unit("period_length", 60 * per_minute) / per_minute
        settings["vehicle_capacity"] = files.number("gen_passengers_per_vehicle") or None
        if lines and (penalty := files.number("ean_change_penalty")) is not None:
            settings["transfer_penalty"] = penalty / per_minute
        if unread := [each.name for each in visible(files.basis) if each.name in _UNREAD]:
            log.note(
                f"Set aside: {listed(unread)}.", rank=Rank.NOTE if unread == ["Pool.giv"] else Rank.DOUBT
            )
    ledger.assumed |= ROAD_RULES
    if lines and not is_two_way:
        _note_one_way(links, log)
    if lines and today is None:
        ledger.assumed["new_lines"] = math.ceil(len(stations) / _STOPS_PER_LINE)
    names = ("Stop.giv", "Edge.giv", "OD.giv", "Line-Concept.lin")
    return ledger.tables((stations, links, markets), names, today, **settings)


def _links(files: DataSet, per_minute: float, ledger: Ledger) -> pd.DataFrame:
    edges = files.table("default_edges_file", "basis/Edge.giv", "id from to", "length time")
    links = ledger.links(edges).assign(is_road=1.0)
    links["length"] *= files.unit("gen_conversion_length")
    links["time"] /= per_minute
    ledger.log.note(
        "A link's time is its edge's lower bound, with nothing added for the stop.", about="links.time"
    )
    check_speeds(links, ledger.log, "gen_conversion_length and time_units_per_minute")
    return links


def _note_one_way(links: pd.DataFrame, log: Log) -> None:
    ends = set(zip(links["from"], links["to"], strict=True))
    if alone := sum((end, start) not in ends for start, end in ends):
        text = (
            f"{alone:,} of the {len(ends):,} links have no way back, so no new line can take them. "
            "If vehicles may return that way or close by, set two_way = true."
        )
        log.note(text, rank=rank_by_share(alone, len(ends)), about="two_way")


def _stations(files: DataSet, links: pd.DataFrame, crs: str | None, ledger: Ledger) -> pd.DataFrame:
    stops = files.table("default_stops_file", "basis/Stop.giv", "id short name", "x y")
    ledger.read("stops", len(stops))
    stops = stops.assign(name=stops["name"].fillna(stops["short"])).drop(columns="short")
    degrees = ("default_stops_coordinates_file", "basis/Stop.giv.geo")
    if crs or not files.has(*degrees):
        return placed(stops, links, crs, ledger.log)
    places = files.table(*degrees, "id", "lat lon").drop_duplicates("id").set_index("id")
    if len(lost := stops["id"][~stops["id"].isin(places.index)]):
        raise refusal(
            "Stop.giv.geo", f"lacks the stops {listed(lost)}", "Add them, or give --crs for x and y."
        )
    return stops.drop(columns=["x", "y"]).join(places, on="id")


def _markets(files: DataSet, stations: pd.DataFrame, ledger: Ledger) -> pd.DataFrame | None:
    od = ("default_od_file", "basis/OD.giv")
    if files.has(*od) and (rows := files.table(*od, "origin destination", "demand"))["demand"].any():
        ledger.log.doubt(
            "OD.giv: its customers are read as trips by all modes in one period. If they all ride, as in "
            'LinTim, set objective = "travel_time"; if they are for a longer time, set demand_factor.',
            about="markets.demand",
        )
        return ledger.demand(rows, stations["id"])
    ledger.log.note("The data set has no customers in OD.giv.")
    return None


def _lines(files: DataSet, links: pd.DataFrame, is_two_way: bool, ledger: Ledger) -> pd.DataFrame | None:
    concept = ("default_lines_file", "line-planning/Line-Concept.lin")
    if not files.has(*concept):
        return None
    rows, name = files.table(*concept, "line order edge", "frequency"), "Line-Concept.lin"
    rows["order"] = pd.to_numeric(rows["order"], errors="coerce")
    refuse_rows(~rows["edge"].isin(links["id"]), name, "the edge is not in Edge.giv")
    is_unordered = rows["order"].isna() | rows.duplicated(["line", "order"])
    refuse_rows(is_unordered, name, "the edge order is no number, or repeats")
    refuse_rows(~(rows["frequency"] >= 0), name, "the frequency is negative")
    frequencies = rows.groupby("line")["frequency"].transform("nunique")
    refuse_rows(frequencies > 1, name, "a line has several frequencies")
    ledger.read(_LINES, rows["line"].nunique())
    ledger.set_aside(_LINES, rows["line"][rows["frequency"] == 0].nunique(), "a frequency of 0", None)
    ends = dict(zip(links["id"], zip(links["from"], links["to"], strict=True), strict=True))
    has_parallels = len({tuple(sorted(pair)) if is_two_way else pair for pair in ends.values()}) < len(ends)
    lines = []
    for id_, own in rows[rows["frequency"] > 0].groupby("line", sort=False):
        edges = own.sort_values("order")["edge"].tolist()
        if not (stations := next(_walks([ends[edge] for edge in edges], is_two_way), None)):
            problem = f"the edges of line {id_} do not follow each other"
            raise refusal(name, problem, "Correct their order, or ptn_is_undirected.", *own.index)
        line = {
            "id": id_,
            "stations": stations,
            "departures": own["frequency"].iloc[0],
            "one_way": not is_two_way,
        }
        lines.append(line | {"links": JOIN.join(edges) if has_parallels else None})
    return line_table(lines) if lines else None


def _walks(edges: list[tuple[str, str]], is_two_way: bool) -> Iterator[list[str]]:
    """The stops along these edges, from either end of the first where they are undirected."""
    for start in edges[0][: 1 + is_two_way]:
        stops = [start]
        for left, right in edges:
            if stops[-1] not in (left, right)[: 1 + is_two_way]:
                break
            stops.append(right if stops[-1] == left else left)
        else:
            yield stops
