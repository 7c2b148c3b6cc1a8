"""A table of lines, matched to the network's stations and links."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from unicodedata import normalize

import numpy as np
import pandas as pd

from netdesign.inputs.records import Columns, Links, Stations, Texts
from netdesign.inputs.settings import LARGEST, Settings
from netdesign.inputs.sheet import Sheet
from networks.errors import Fault, InputError
from networks.tidy.calls import JOIN, folded, split_calls
from solvers.arrays import Flags, Floats, Ints

CHANGES = ("nothing", "departures", "ends", "all")  # each allows those before it
_USUAL_CHANGE = "ends"
_COLOUR = re.compile(r"#?([0-9a-f]{6}|[0-9a-f]{3})", re.IGNORECASE)
_MOST = 1e6  # departures a period, or minutes between them: those of a year
_AGREE = 0.01  # relative: a headway is mostly rounded


@dataclass(frozen=True, eq=False, repr=False)
class Lines(Columns):
    """Line i runs over links[start[i]:start[i + 1]] and, unless it is one-way, back."""

    id: Texts
    name: Texts
    colour: Texts  # as #rrggbb, or "" for any
    departures: Floats  # per period and direction
    vehicle_capacity: Floats  # inf where nobody is ever left behind
    one_way: Flags
    may_change: Ints  # positions in CHANGES
    start: Ints
    links: Ints

    def route(self, line: int) -> Ints:
        return self.links[self.start[line] : self.start[line + 1]]


def read_lines(
    sheet: Sheet, stations: Stations, links: Links, settings: Settings, today: Lines | None
) -> Lines:
    """A row with the id of one of `today`'s lines takes from it whatever it leaves empty."""
    ids = sheet.labels("id")
    sheet.reject_unless_ids("Give each line an id.", "Give each line, and each branch, its own id.")
    was = np.full(len(ids), -1) if today is None else pd.Index(today.id).get_indexer(ids)

    def inherited(own: np.ndarray, is_empty: Flags, column: str, otherwise: object) -> np.ndarray:
        earlier = np.append(
            getattr(today, column) if today is not None else own[:0], np.array(otherwise, own.dtype)
        )
        return np.where(is_empty, earlier[was], own)

    size, one_way, names = sheet.numbers("vehicle_capacity"), sheet.numbers("one_way"), sheet.texts("name")
    is_wrong, remedy = (size < 1 / LARGEST) | (size > LARGEST), "Give the places in one vehicle."
    sheet.reject(size <= 0, "vehicle_capacity is not above 0", remedy)
    sheet.reject(is_wrong & (size > 0), "vehicle_capacity is too large or too small", remedy)
    sheet.reject_unless_flag("one_way", "the line does not come back the same way")
    is_one_way = inherited(one_way > 0, np.isnan(one_way), "one_way", False)
    colours, names = _colours(sheet), inherited(names, names == "", "name", "")
    departures, may_change = _departures(sheet, settings.period_minutes), _may_change(sheet)
    routes = _Routes(sheet, stations, links).of(is_one_way)
    sheet.raise_faults()
    return Lines(
        id=ids,
        name=np.where(names == "", ids, names),
        colour=inherited(colours, colours == "", "colour", ""),
        departures=departures,
        vehicle_capacity=inherited(
            size, np.isnan(size), "vehicle_capacity", settings.vehicle_capacity or np.inf
        ),
        one_way=is_one_way,
        may_change=may_change,
        start=np.cumsum([0, *map(len, routes)]),
        links=np.array([link for route in routes for link in route], dtype=np.int64),
    )


def _colours(sheet: Sheet) -> Texts:
    colours = sheet.texts("colour")
    for row in np.flatnonzero(colours != ""):
        if code := _COLOUR.fullmatch(colours[row]):
            colours[row] = "#" + "".join(digit * (6 // len(code[1])) for digit in code[1].lower())
        else:
            from matplotlib.colors import CSS4_COLORS

            colours[row] = str(CSS4_COLORS.get(colours[row].lower().replace(" ", ""), "?")).lower()
    remedy = "Give a code such as #e4002b, or a name such as red."
    sheet.reject(colours == "?", "colour is not known", remedy, sheet.quote("colour"))
    return colours


def _may_change(sheet: Sheet) -> Ints:
    words = [word.lower() or _USUAL_CHANGE for word in sheet.texts("may_change")]
    found = pd.Index(CHANGES).get_indexer(pd.Index(words, dtype=object))
    sheet.reject(
        found < 0, "may_change is not known", f"Give {', '.join(CHANGES)}.", sheet.quote("may_change")
    )
    return found


def _departures(sheet: Sheet, period: float) -> Floats:
    """A result's table has both columns. Its vehicle_hours show which of the two was edited."""
    departures, headway = sheet.numbers("departures"), sheet.numbers("headway")
    for column, values in (("departures", departures), ("headway", headway)):
        sheet.reject(values <= 0, f"{column} is not above 0", "Give a number above 0, or delete the line.")
        is_wrong = (values < 1 / _MOST) | (values > _MOST)
        sheet.reject(is_wrong & (values > 0), f"{column} is too large or too small", "Give the real figure.")
        values[is_wrong] = 1.0 if column == "departures" else np.nan
    by_headway = np.round(period / headway, 9)
    is_empty = (
        np.isnan(departures) & np.isnan(sheet.numbers("headway")) & ~sheet.unread("departures", "headway")
    )
    sheet.reject(is_empty, "departures and headway are empty", "Give one: per period, or in minutes.")
    with np.errstate(invalid="ignore", divide="ignore"):
        designed = 60 * sheet.numbers("vehicle_hours") / sheet.numbers("round_trip_time")
    differ = np.abs(departures / by_headway - 1) > _AGREE
    by_headway_rules = np.isnan(departures) | (differ & np.isclose(departures, designed))
    sheet.reject(
        differ & ~by_headway_rules & ~np.isclose(by_headway, designed),
        f"departures and headway disagree for a period of {period:g} minutes",
        "Empty one of them.",
        sheet.quote("departures", "headway"),
    )
    return np.where(by_headway_rules, by_headway, departures)


def read_calls(sheet: Sheet, ids: Texts, names: Texts) -> list[list[int]]:
    """Each row's stations, as positions. A row with a fault has none."""
    named = pd.Series(range(len(ids)), [folded(name) for name in names], dtype=int)
    by_name = named.mask(named.index.duplicated(keep=False), -1).to_dict()
    by_id = {normalize("NFC", id_): place for place, id_ in enumerate(ids)}

    def station(call: str) -> int:
        found = by_id.get(normalize("NFC", call), by_name.get(folded(call)))
        if found is None:
            raise _fault(f"unknown station {call[:60]!r}", "Give a station's id or name, or add the station.")
        if found < 0:
            raise _fault(f"several stations are named {call[:60]!r}", "Give the id.")
        return int(found)

    def calls(row: int) -> list[int]:
        if len(parts := split_calls(cells[row])) < 2:
            raise _fault("has fewer than two stations", f"List them in order, as in A {JOIN} B {JOIN} C.")
        stations = [station(call) for call in parts]
        if twice := [start for start, end in pairwise(stations) if start == end]:
            raise _fault(f"calls at {ids[twice[0]]} twice in a row", "List it once.")
        return stations

    cells = sheet.texts("stations")
    return _by_row(sheet, calls)


def _by_row(sheet: Sheet, read: Callable[[int], list[int]]) -> list[list[int]]:
    """Rows with the same fault are named together."""
    found: list[list[int]] = []
    rows: dict[tuple[str, str], list[int]] = {}
    for row in range(len(sheet)):
        try:
            found.append(read(row))
        except InputError as error:
            found.append([])
            rows.setdefault((error.faults[0].problem, error.faults[0].remedy), []).append(row)
    for (problem, remedy), wrong in rows.items():
        sheet.reject(np.isin(np.arange(len(sheet)), wrong), problem, remedy)
    return found


class _Routes:
    """From each row's stations to its links."""

    def __init__(self, sheet: Sheet, stations: Stations, links: Links) -> None:
        self._sheet, self._stations, self._links = sheet, stations, links
        self._between: dict[tuple[int, int], list[int]] = {}
        # Unless it names one of parallel links, a line takes the quickest that exists, or else is allowed.
        order = np.lexsort((links.time, ~links.exists, ~links.is_allowed, links.is_walk))
        for link, tail, head in zip(
            order.tolist(), links.tail[order].tolist(), links.head[order].tolist(), strict=True
        ):
            self._between.setdefault((tail, head), []).append(link)

    def of(self, is_one_way: Flags) -> list[list[int]]:
        calls = read_calls(self._sheet, self._stations.id, self._stations.name)
        named = self._sheet.texts("links")
        return _by_row(
            self._sheet, lambda row: self._route(calls[row], split_calls(named[row]), is_one_way[row])
        )

    def _route(self, calls: list[int], named: list[str], is_one_way: bool) -> list[int]:
        if zones := [self._stations.id[call] for call in calls if not self._stations.through[call]]:
            problem = f"{zones[0][:60]!r} is a zone, where no line calls"
            raise _fault(problem, "Leave it out, or set its through to 1.")
        return [self._link(start, end, named, is_one_way) for start, end in pairwise(calls)]

    def _link(self, start: int, end: int, named: list[str], is_one_way: bool) -> int:
        links, ids = self._links, self._stations.id
        hop, found = f"from {ids[start]} to {ids[end]}", self._between.get((start, end))
        if not found:
            raise _fault(f"no link goes {hop}", "List every station between them, or add the link.")
        usable = (link for link in found if is_one_way or links.back[link] >= 0)
        link = next((link for link in found if links.id[link] in named), next(usable, found[0]))
        if not is_one_way and links.back[link] < 0:
            raise _fault(
                f"the link {hop} has no way back", "Set two_way, add that link, or give one_way = 1."
            )
        ways = [link] if is_one_way else [link, links.back[link]]
        if links.is_walk[ways].any():
            raise _fault(f"the link {hop} is a walk", "Add a link that vehicles may use, or go another way.")
        if not links.is_allowed[ways].all():
            raise _fault(f"the link {hop} is forbidden", "Go another way, or raise its max_capacity.")
        return link


def _fault(problem: str, remedy: str) -> InputError:
    return InputError(Fault("", (), problem, remedy))
