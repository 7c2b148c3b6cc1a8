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
from networks.errors import InputError
from networks.tables import Tables
from networks.tidy.calls import JOIN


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
        own = None if plan is None else (plans.plan_kind(self.network), plan)
        self.study.change(label, tables, own, must_be_valid=True)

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
    return Subject("station", own.form["key"])


def _name_station(own: Gesture) -> Subject:
    tables = own.network.tables
    row = tables.stations.index[own.station()]
    own.change("naming a station", cells.with_cell(tables, "stations", row, "name", own.form["value"]))
    return Subject("station", own.form["key"])


def _liken_station(own: Gesture) -> Subject:
    tables, name = own.network.tables, own.network.stations.name[own.station()]
    own.change(
        f"the trips of {name}",
        track.with_trips_like(tables, tables.stations.index[own.station()], own.form["value"]),
    )
    return Subject("station", own.form["key"])


def _delete_station(own: Gesture) -> Subject:
    tables, name = own.network.tables, own.network.stations.name[own.station()]
    own.change(
        f"deleting {name}", cells.without_row(tables, "stations", tables.stations.index[own.station()])
    )
    own.said = [f"{name} is deleted, with its links and its trips."]
    return Subject()


def _add_link(own: Gesture) -> Subject:
    tables, own.said = track.with_link(own.network, own.station("start"), own.station("end"))
    own.change("the new link", tables)
    return Subject("link", str(len(own.network.tables.links)))


def _limit_link(own: Gesture) -> Subject:
    verb = own.form["limit"]
    least = own.positive("the number of places") if verb == "committing" else np.nan
    tables = track.with_both_ways(
        own.network, own.link, min_capacity=least, max_capacity=0.0 if verb == "forbidding" else np.nan
    )
    own.change(f"{verb} {own.link_title(own.link)}", tables)
    return Subject("link", own.form["key"])


def _set_project(own: Gesture) -> Subject:
    tables = track.with_both_ways(own.network, own.link, project=own.form["value"].strip() or np.nan)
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
    is_backwards = (
        own.form.get("from") != "last" and track.nearest(own.network, [calls[-1], calls[0]], station) == 1
    )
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
    line, departures = (
        own.form["key"],
        round(own.network.settings.period_minutes / own.positive("headway"), 9),
    )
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
