"""Stations and links from valid tables and the rules."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from netdesign.inputs.link_graph import LinkGraph
from netdesign.inputs.places import coordinate_columns
from netdesign.inputs.records import Links, Stations, Texts
from netdesign.inputs.rules import Rules
from netdesign.inputs.settings import setting_fault
from netdesign.inputs.sheet import Sheet
from netdesign.inputs.validation import ValidInput
from networks.distance import great_circle_km
from solvers.arrays import Flags, Floats, Ints


def build_stations(valid: ValidInput, rules: Rules, links: Links) -> Stations:
    sheet, ids = valid.stations, valid.station_ids
    names = sheet.texts("name")
    fixed_cost, capital, _ = _fixed_costs(sheet, rules, "capital_cost_per_station", 1.0)
    through = sheet.numbers("through", 1.0) > 0
    lon, lat = (None, None) if valid.degrees is None else valid.degrees
    return Stations(
        id=ids,
        name=np.where(names == "", ids, names),
        lon=lon,
        lat=lat,
        fixed_cost=fixed_cost,
        capital_cost=capital,
        through=through,
        may_end=_may_end(sheet),
        place=placing(sheet, links, through),
    )


def _may_end(stations: Sheet) -> Flags:
    """A planner marks either the few places where lines may end or the few where they may not."""
    marks = stations.numbers("may_end")
    return np.where(np.isnan(marks), not (marks == 1).any(), marks > 0)


def placing(stations: Sheet, links: Links, through: Flags) -> Callable[[], Floats]:
    """Gives the stations' own coordinates, or else a layout of the links."""
    if (columns := coordinate_columns(stations)) is None:
        return LinkGraph(links.tail, links.head, links.time, through).layout
    return partial(np.stack, [stations.numbers(column) for column in columns])


def build_links(valid: ValidInput, rules: Rules) -> Links:
    sheet = valid.links
    length = _lengths(valid, rules)
    time = rules.fill(
        sheet, "time", lambda: rules["dwell_time"] + 60 * length / rules["line_speed"], "line_speed"
    )
    operating = "operating_cost_per_place_km"
    capacity_cost = rules.fill(sheet, "capacity_cost", lambda: rules[operating] * length, operating)
    row, twin = _directions(len(sheet), valid.opposite)
    is_implied = np.arange(len(row)) >= len(sheet)
    start, end = (ends[row] for ends in valid.link_ends)
    tail, head = np.where(is_implied, end, start), np.where(is_implied, start, end)
    costs = _fixed_costs(sheet, rules, "capital_cost_per_km", length)
    fixed_cost, capital = (_shared(costs, values, row, twin) for values in costs[:2])
    return Links(
        id=_link_ids(sheet.texts("id")[row], valid.station_ids[tail], valid.station_ids[head]),
        name=sheet.texts("name")[row],
        tail=tail,
        head=head,
        time=time[row],
        length=length[row],
        capacity_cost=np.nan_to_num(capacity_cost)[row] * rules.settings.cost_factor,
        existing_capacity=sheet.numbers("existing_capacity", 0.0)[row],
        min_capacity=sheet.numbers("min_capacity", 0.0)[row],
        max_capacity=sheet.numbers("max_capacity", np.inf)[row],
        fixed_cost=fixed_cost,
        capital_cost=capital,
        twin=twin,
        is_road=sheet.numbers("is_road", 0.0)[row] > 0,
        is_walk=valid.is_walk[row],
        is_idle=((sheet.numbers("is_idle", 0.0) > 0) & ~valid.is_walk)[row],
        geometry=_shapes(sheet.texts("geometry")[row], valid.degrees, tail, head),
        station_ids=valid.station_ids,
    )


def _directions(rows: int, opposite: Ints | None) -> tuple[Ints, Ints]:
    """For each direction, the row that describes it and its twin."""
    listed = np.arange(rows)
    if opposite is None:
        return listed, listed
    single = np.flatnonzero(opposite < 0)
    twin = np.concatenate([opposite, single])
    twin[single] = rows + np.arange(len(single))
    return np.concatenate([listed, single]), twin


def _lengths(valid: ValidInput, rules: Rules) -> Floats:
    """From the column, else the shape, else the straight line, else the time at line speed."""
    length = valid.links.numbers("length")
    length = np.where(np.isnan(length), valid.shape_km, length)
    if not np.isnan(length).any():
        return length
    if valid.degrees is not None:
        tail, head = valid.link_ends
        guess = rules["line_detour"] * great_circle_km(*valid.degrees[:, tail], *valid.degrees[:, head])
    elif rules["line_speed"]:
        guess = np.maximum(valid.links.numbers("time") - rules["dwell_time"], 0) * rules["line_speed"] / 60
    else:
        return length
    return np.where(np.isnan(length), guess, length)


class _FixedCosts(NamedTuple):
    per_period: Floats
    capital: Floats  # paid once, and repaid as part of `per_period`; nan where only a fixed_cost is given
    is_given: Flags  # by the row itself, and not by the rule


def _fixed_costs(sheet: Sheet, rules: Rules, key: str, amount: Floats | float) -> _FixedCosts:
    """A row may have both a capital_cost and a fixed_cost, such as its upkeep. Either overrules the rule."""
    fixed, capital = sheet.numbers("fixed_cost"), sheet.numbers("capital_cost")
    is_given = ~np.isnan(np.fmax(fixed, capital))
    if not is_given.all():
        by_rule = rules.fill(sheet, "capital_cost", lambda: rules[key] * amount, key)
        capital = np.where(is_given, capital, np.nan_to_num(by_rule))
    repaid = np.nan_to_num(capital) * rules.repayment() if (capital > 0).any() else 0.0
    factor = rules.settings.cost_factor
    return _FixedCosts((np.nan_to_num(fixed) + repaid) * factor, capital * factor, is_given)


def _shared(costs: _FixedCosts, values: Floats, row: Ints, twin: Ints) -> Floats:
    """A pair's cost is paid once, half by each direction. A figure on either row overrules the rule."""
    values, is_given = values[row], costs.is_given[row]
    given = np.where(is_given, values, np.nan)
    of_pair = np.where(is_given | is_given[twin], np.fmax(given, given[twin]), (values + values[twin]) / 2)
    return of_pair / np.where(twin == np.arange(len(twin)), 1, 2)


def require_known_capital(valid: ValidInput, rules: Rules, stations: Stations, links: Links) -> None:
    """A capital budget can hold only if each fixed cost says what capital it needs, and some do need any."""
    caps = [key for key in ("capital_budget", "stages") if rules[key] is not None]
    if not caps:
        return
    for sheet, own in ((valid.stations, stations), (valid.links, links)):
        is_unknown = (np.isnan(own.capital_cost) & (own.fixed_cost > 0))[: len(sheet)]
        remedy = "Give its capital_cost too, or 0 if it has none."
        sheet.reject(is_unknown, f"has a fixed_cost per period, which {caps[0]} cannot cap", remedy)
    if not (valid.links.faults or (stations.capital_cost > 0).any() or (links.capital_cost > 0).any()):
        remedy = "Set capital_cost_per_km, or give links a capital_cost."
        valid.links.faults.append(setting_fault(f"{caps[0]} has no capital costs to cap", remedy))
    valid.links.raise_faults()


def _link_ids(ids: Texts, starts: Texts, ends: Texts) -> Texts:
    """Links without an id are called A-B, and their parallels A-B (2), A-B (3)."""
    taken = Counter(ids[ids != ""].tolist())
    for link in np.flatnonzero(ids == ""):
        label = f"{starts[link]}-{ends[link]}"
        taken[label] += 1
        ids[link] = label if taken[label] == 1 else f"{label} ({taken[label]})"
    return ids


def _shapes(texts: Texts, degrees: Floats | None, tail: Ints, head: Ints) -> Texts:
    """Each from its tail to its head, whichever way it was drawn."""
    shapes = np.where(texts == "", np.array(None), texts)
    if degrees is not None and shapes.any():
        import shapely

        lines = shapely.from_wkt(shapes)
        first, last = (shapely.get_point(lines, end) for end in (0, -1))

        def km(points: np.ndarray, stations: Ints) -> Floats:
            return great_circle_km(shapely.get_x(points), shapely.get_y(points), *degrees[:, stations])

        is_backwards = km(first, head) + km(last, tail) < km(first, tail) + km(last, head)
        shapes[is_backwards] = shapely.to_wkt(shapely.reverse(lines[is_backwards]), rounding_precision=-1)
    return shapes
