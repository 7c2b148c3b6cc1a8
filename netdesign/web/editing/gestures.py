"""What each gesture on the map does to the study or its sketch. Each is one step, and says what to select."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from netdesign.api.network import Network
from netdesign.web.editing import cells, plans, track
from netdesign.web.editing.sketch import sketch_of
from netdesign.web.editing.typed import typed_number
from netdesign.web.kept.study import Study
from netdesign.wording import amount
from networks.errors import InputError, some
from networks.tables import Tables
from networks.tidy.calls import JOIN

_HEADWAYS = (0.5, 10_080)  # minutes: from a busway at its busiest to once a week
_ROUNDED = 0.005  # relative: a headway of three digits, such as 6.67, means whole departures


class Subject(NamedTuple):
    """A station or a line by its id, or a link by its position."""

    kind: str = ""
    key: str = ""


@dataclass
class Gesture:
    study: Study
    network: Network
    form: Mapping[str, str]
    said: list[str] = field(default_factory=list)  # what had to be assumed

    def station(self, name: str = "key") -> int:
        if not len(places := np.flatnonzero(self.network.stations.id == self.form[name])):
            raise InputError("That station is no longer in the study.")
        return int(places[0])

    @property
    def link(self) -> int:
        if not (self.form["key"].isdecimal() and int(self.form["key"]) < len(self.network.links)):
            raise InputError("That link is no longer in the study.")
        return int(self.form["key"])

    @property
    def place(self) -> tuple[float, float]:
        return float(self.form["east"]), float(self.form["north"])

    @property
    def plan(self) -> pd.DataFrame:
        return sketch_of(self.study, self.network).own.table

    def positive(self, name: str) -> float:
        if not 0 < (number := typed_number(self.form["value"], name)) < np.inf:
            raise InputError(f"{name} is {self.form['value']!r}. Give a number above 0.")
        return number

    def change(self, label: str, tables: Tables | None = None, plan: pd.DataFrame | None = None) -> None:
        sketch = None if plan is None else {plans.plan_kind(self.network): plan}
        self.study.change(label, tables, sketch=sketch, must_be_valid=True)

    def link_title(self, link: int) -> str:
        return " to ".join(self.network.names_along(np.array([link])))


def _add_station(own: Gesture) -> Subject:
    try:
        tables, own.said = track.with_station(own.network, *own.place, has_trips=True)
        own.change("the new station", tables)
    except InputError as refusal:
        tables, own.said = track.with_station(own.network, *own.place, has_trips=False)
        own.change("the new station", tables)
        own.said.append(f"It has no trips, since none can be estimated. {refusal}")
    return Subject("station", tables.stations["id"].iloc[-1])


def _move_station(own: Gesture) -> Subject:
    tables, own.said = track.moved(own.network, own.station(), *own.place)
    own.change(f"moving {own.network.stations.name[own.station()]}", tables)
    own.said.append("It is moved in the study, and so in the base of the sketch too.")
    return Subject("station", own.form["key"])


def _name_station(own: Gesture) -> Subject:
    tables = own.network.tables
    row = tables.stations.index[own.station()]
    own.change("naming a station", cells.with_cell(tables, "stations", row, "name", own.form["value"]))
    return Subject("station", own.form["key"])


def _liken_station(own: Gesture) -> Subject:
    network, station = own.network, own.station()
    row = network.tables.stations.index[station]
    tables = track.with_trips_like(network, network.tables, row, own.form["value"])
    own.change(f"the trips of {network.stations.name[station]}", tables)
    return Subject("station", own.form["key"])


def _delete_station(own: Gesture) -> Subject:
    network, station, today = own.network, own.station(), own.network.lines
    tables, name = network.tables, network.stations.name[station]
    is_at = (network.links.tail == station) | (network.links.head == station)
    if today and (
        calling := [today.name[line] for line in range(len(today)) if is_at[today.route(line)].any()]
    ):
        raise InputError(f"{some(calling)} calls at {name} today. Change that in Tables first.")
    own.change(f"deleting {name}", cells.without_row(tables, "stations", tables.stations.index[station]))
    own.said = [f"{name} is deleted, with its links and its trips."]
    return Subject()


def _add_link(own: Gesture) -> Subject:
    tables, own.said = track.with_link(own.network, own.station("start"), own.station("end"))
    own.change("the new link", tables)
    return Subject("link", str(len(own.network.tables.links)))


def _limit_link(own: Gesture) -> Subject:
    verb, rows = own.form["limit"], track.rows_of(own.network, own.link)
    most = rows.get("max_capacity", pd.Series(np.nan, rows.index))
    least = own.positive("the number of places") if verb == "committing" else np.nan
    tables = cells.with_values(own.network.tables, "links", rows.index, {"min_capacity": least})
    if verb == "forbidding":
        tables = cells.with_values(tables, "links", rows.index, {"max_capacity": 0.0})
        own.said = [f"This replaces its max_capacity of {amount(most.max())}."] * bool(most.max() > 0)
    else:
        tables = cells.with_values(tables, "links", rows.index[most == 0], {"max_capacity": np.nan})
    own.change(f"{verb} {own.link_title(own.link)}", tables)
    return Subject("link", own.form["key"])


def _set_project(own: Gesture) -> Subject:
    rows, project = track.rows_of(own.network, own.link).index, own.form["value"].strip() or np.nan
    tables = cells.with_values(own.network.tables, "links", rows, {"project": project})
    own.change(f"the project of {own.link_title(own.link)}", tables)
    return Subject("link", own.form["key"])


def _set_capacity(own: Gesture) -> Subject:
    places = typed_number(own.form["value"].strip() or "0", "capacity")
    own.change(
        f"the capacity of {own.link_title(own.link)}",
        plan=plans.with_capacity(own.network, own.plan, own.link, places),
    )
    return Subject("link", own.form["key"])


def _new_line(own: Gesture) -> Subject:
    if own.network.lines is None:
        raise InputError("This is a study of capacities. Make it one of lines first.")
    tables, calls = _calls_to(own, [own.form["start"]], own.station("end"))
    plan = plans.with_line(own.network, own.plan, calls)
    own.change("the new line", tables, plan)
    return Subject("line", plan["id"].iloc[-1])


def _extend_line(own: Gesture) -> Subject:
    """From the end that is being drawn, or else from the nearer one."""
    line, station, ids = own.form["key"], own.station("end"), own.network.stations.id
    calls = plans.calls_of(own.plan, line)
    if ids[station] in calls:
        raise InputError(f"{line} calls at {own.network.stations.name[station]} already.")
    ends, place = pd.Index(ids).get_indexer([calls[-1], calls[0]]), track.map_places(own.network)[:, station]
    is_backwards = own.form.get("from") != "last" and track.nearest(own.network, ends, place) == 1
    tables, calls = _calls_to(own, calls[::-1] if is_backwards else calls, station)
    stations = JOIN.join(calls[::-1] if is_backwards else calls)
    own.change(f"extending {line}", tables, plans.with_line_changed(own.plan, line, stations=stations))
    return Subject("line", line)


def _calls_to(own: Gesture, calls: list[str], end: int) -> tuple[Tables | None, list[str]]:
    """With the study's new tables, if a link has to be added for want of any way."""
    ids = own.network.stations.id
    *before, start = pd.Index(ids).get_indexer(calls).tolist()
    if start < 0 or start == end:
        raise InputError("Pick another station to go on to.")
    if way := plans.way(own.network, start, end, before):
        return None, [*calls, *ids[way[1:]]]
    tables, said = track.with_link(own.network, start, end)
    own.said = [f"No way led to {own.network.stations.name[end]}, so a link was added.", *said]
    return tables, [*calls, ids[end]]


def _trim_line(own: Gesture) -> Subject:
    line = own.form["key"]
    if len(calls := plans.calls_of(own.plan, line)) < 3:
        raise InputError("A line needs two stations. Delete it instead.")
    stations = JOIN.join(calls[1:] if own.form["from"] == "first" else calls[:-1])
    own.change(f"shortening {line}", plan=plans.with_line_changed(own.plan, line, stations=stations))
    return Subject("line", line)


def _set_headway(own: Gesture) -> Subject:
    line, headway, period = own.form["key"], own.positive("headway"), own.network.settings.period_minutes
    if not _HEADWAYS[0] <= headway <= _HEADWAYS[1]:
        raise InputError(f"Give a headway of {_HEADWAYS[0]:g} to {_HEADWAYS[1]:,} minutes.")
    departures = period / headway
    if abs(departures - round(departures)) <= _ROUNDED * departures:
        departures = round(departures)
    elif departures > 1:
        whole = " or ".join(f"{period / each:.3g}" for each in (np.ceil(departures), np.floor(departures)))
        own.said = [f"A design has whole departures, as at a headway of {whole} minutes."]
    own.change(f"the headway of {line}", plan=plans.with_line_changed(own.plan, line, departures=departures))
    return Subject("line", line)


def _name_line(own: Gesture) -> Subject:
    line = own.form["key"]
    own.change(
        f"naming {line}", plan=plans.with_line_changed(own.plan, line, name=own.form["value"].strip() or line)
    )
    return Subject("line", line)


def _delete_line(own: Gesture) -> Subject:
    own.change(f"deleting {own.form['key']}", plan=plans.without_line(own.plan, own.form["key"]))
    return Subject()


GESTURES: dict[str, Callable[[Gesture], Subject]] = {
    "add-station": _add_station,
    "move-station": _move_station,
    "name-station": _name_station,
    "liken-station": _liken_station,
    "delete-station": _delete_station,
    "add-link": _add_link,
    "limit-link": _limit_link,
    "set-project": _set_project,
    "set-capacity": _set_capacity,
    "new-line": _new_line,
    "extend-line": _extend_line,
    "trim-line": _trim_line,
    "set-headway": _set_headway,
    "name-line": _name_line,
    "delete-line": _delete_line,
}
