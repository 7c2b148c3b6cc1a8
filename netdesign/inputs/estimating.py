"""Markets for the stations at which no trips were counted. No link has a say in them."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from netdesign.inputs.needs import RULES
from netdesign.inputs.network_data import NetworkData
from netdesign.inputs.places import coordinate_columns, straight_km
from netdesign.inputs.records import Texts
from netdesign.inputs.row_checks import with_hint
from netdesign.inputs.rules import Rules
from netdesign.inputs.settings import setting_fault
from netdesign.inputs.validation import ValidInput
from networks.errors import InputError, some
from networks.limits import check_limit
from solvers.arrays import Flags, Floats, Ints

if TYPE_CHECKING:
    from networks.synthetic.fitted_gravity import Flows, GravityFit

_SIZES = ("population", "jobs")
_FEWEST_COUNTED = 5  # stations: with fewer, the model has as many unknowns as there are pairs


def with_estimates(valid: ValidInput, rules: Rules) -> tuple[ValidInput, Floats | None]:
    """The input with the estimated markets, and per market its estimate: nan where the demand was given."""
    if not rules.settings.estimate_demand:
        return valid, None
    from networks.synthetic.fitted_gravity import Flows, fit_gravity
    from networks.synthetic.new_stations import new_flows

    (origin, destination), demand = valid.market_ends, valid.markets.numbers("demand")
    rows = (demand > 0) & (origin != destination)
    counts, stations = Flows(origin[rows], destination[rows], demand[rows]), len(valid.stations)
    is_counted = np.bincount(np.append(counts.origin, counts.destination), minlength=stations) > 0
    similar = _similar_stations(valid, is_counted)
    sizes = np.column_stack([valid.stations.numbers(column) for column in _SIZES])
    by_size = ~is_counted & (similar < 0) & (sizes > 0).any(axis=1)
    if not len(new := np.flatnonzero(by_size | (similar >= 0))):
        rules.log.doubt(
            "estimate_demand is without effect: no station without trips has population, jobs or similar_to."
        )
        return valid, None
    _require_basis(valid, is_counted)

    def km(start: Ints, end: Ints) -> Floats:
        return np.asarray(straight_km(valid.stations, valid.degrees, start, end))

    fit = fit_gravity(counts, stations, km)
    if len(counts.trips) <= np.count_nonzero(fit.pulls) + 1:  # the model's unknowns
        rules.log.doubt(
            f"{len(counts.trips):,} markets are too few to show how trips fall off with distance, so the "
            "gravity model's close fit says nothing of the estimated ones."
        )
    pulls = np.where(similar >= 0, fit.pulls[:, similar], fit.pulls)
    how = (
        [f"A similar station stands in for {(similar >= 0).sum():,} of them."] if (similar >= 0).any() else []
    )
    how += _fill_by_size(pulls, fit, valid, sizes, is_counted, by_size)
    totals = np.where(similar >= 0, fit.totals[:, similar], np.nan)
    flows, is_sampled = new_flows(fit, new, pulls, totals, km)
    kind = "riders" if rules.settings.base_share else "trips"
    amount = (
        f"{flows.trips.sum():,.0f} {kind} per period, in {'a sample of ' * is_sampled}{len(flows.trips):,}"
    )
    rules.log.assume(
        f"ASSUMED: {amount} markets, are estimated for the stations {some(valid.station_ids[new])}. A "
        f"gravity model is fitted to the given demand, and puts {1 - fit.misplaced:.0%} of that in the right "
        f"market. {' '.join(how)} None of their trips is taken from a neighbouring station."
    )
    return _with_flows(valid, rules, flows)


def completed_markets(network: NetworkData) -> pd.DataFrame:
    """The given table with a row for every market. Those added have no demand, so are estimated again."""
    markets = network.markets
    added = slice(len(network.tables.markets), None)
    return _with_rows(
        network.tables.markets, markets.station_ids, markets.origin[added], markets.destination[added]
    )


def _similar_stations(valid: ValidInput, is_counted: Flags) -> Ints:
    """Per station: the counted one that it is like, or -1. Its own counts overrule that."""
    sheet, ids = valid.stations, valid.station_ids
    names, similar = sheet.texts("similar_to"), sheet.positions("similar_to", ids)
    is_asked = (names != "") & ~is_counted
    remedy = "Give the id of a station that has trips."
    sheet.reject(
        is_asked & (similar < 0), "unknown station in similar_to", remedy, with_hint(names, ids, sheet)
    )
    is_uncounted = is_asked & (similar >= 0) & ~is_counted[similar]
    sheet.reject(is_uncounted, "similar_to names a station without trips", remedy, sheet.quote("similar_to"))
    sheet.raise_faults()
    return np.where(is_asked, similar, -1)


def _require_basis(valid: ValidInput, is_counted: Flags) -> None:
    if coordinate_columns(valid.stations) is None:
        remedy = "Give the stations lat and lon, or x and y."
        raise InputError(setting_fault("estimate_demand needs coordinates", remedy))
    if is_counted.sum() < _FEWEST_COUNTED:
        problem = (
            f"estimate_demand needs trips at {_FEWEST_COUNTED} stations, and {is_counted.sum()} have any"
        )
        raise InputError(setting_fault(problem, f"Give the new stations' demand in {valid.markets.file}."))


def _fill_by_size(
    pulls: Floats, fit: "GravityFit", valid: ValidInput, sizes: Floats, is_counted: Flags, by_size: Flags
) -> list[str]:
    """Overwrites their `pulls`, and says how. An empty cell is unknown, so its column is left out."""
    from networks.synthetic.fitted_gravity import pulls_by_size

    is_given = ~np.isnan(sizes) & (sizes[is_counted] > 0).any(axis=0)
    said = []
    for columns in np.unique(is_given[by_size], axis=0):
        is_new = by_size & (is_given == columns).all(axis=1)
        known = np.flatnonzero(is_counted & is_given[:, columns].all(axis=1))
        names = " and ".join(np.array(_SIZES)[columns])
        if not columns.any() or len(known) < _FEWEST_COUNTED:
            problem = f"its trips cannot be estimated: under {_FEWEST_COUNTED} stations with trips have "
            remedy = "Give today's stations theirs too, or name one of them in similar_to."
            valid.stations.reject(is_new, problem + (names or "population or jobs"), remedy)
            raise InputError(valid.stations.faults)
        pulls[:, is_new], error = pulls_by_size(fit, known, np.flatnonzero(is_new), sizes[:, columns])
        said.append(
            f"Sizing by {names}, used for {is_new.sum():,} of them, typically misses a counted station's "
            f"trips by {error:.0%} when it is left out."
        )
    return said


def _with_flows(valid: ValidInput, rules: Rules, flows: "Flows") -> tuple[ValidInput, Floats]:
    """A row that is there already, with no demand, keeps its fare and other figures."""
    sheet, (origin, destination), stations = valid.markets, valid.market_ends, len(valid.stations)
    row = pd.Index(origin * stations + destination).get_indexer(flows.origin * stations + flows.destination)
    is_added = row < 0
    row[is_added] = len(sheet) + np.arange(is_added.sum())
    if is_added.any():
        _check_other_figures(valid, rules)
    check_limit(f"{sheet.file} with the estimated markets", len(sheet) + int(is_added.sum()), "markets")
    frame = _with_rows(sheet.frame, valid.station_ids, flows.origin[is_added], flows.destination[is_added])
    estimate = np.full(len(frame), np.nan)
    estimate[row] = flows.trips
    markets = replace(sheet, frame=frame.assign(demand=np.fmax(frame["demand"].to_numpy(), estimate)))
    ends = np.append(origin, flows.origin[is_added]), np.append(destination, flows.destination[is_added])
    return replace(valid, markets=markets, market_ends=ends), estimate


def _with_rows(table: pd.DataFrame, ids: Texts, origin: Ints, destination: Ints) -> pd.DataFrame:
    if not len(origin):
        return table
    names = pd.array(ids, dtype="str")
    rows = pd.DataFrame({"origin": names.take(origin), "destination": names.take(destination), "demand": 0.0})
    return pd.concat([table, rows.set_axis(rows.index + table.index.max() + 1)])


def _check_other_figures(valid: ValidInput, rules: Rules) -> None:
    """An added market has only what the rules give it."""
    if rules.settings.objective == "travel_time":
        return
    sheet = valid.markets
    listing = f"list them in {sheet.file} with a demand of 0 and their own figures"
    for column, keys in RULES.items():
        if column in ("fare", "alt_time") and not rules.any_set(*keys):
            remedy = f"Set {' or '.join(keys)}, or {listing}."
            sheet.faults.append(setting_fault(f"the estimated markets have no {column}", remedy))
    sheet.raise_faults()
    stand_ins = {
        "alt_cost": ("alt_cost_flat", "alt_cost_per_km"),
        "access_time": ("access_time",),
        "mode_constant": ("mode_constant", "observed_share"),
    } | {column: () for column in map(str, sheet.frame) if column.startswith("alt_time_")}
    lacking = [
        each for each, keys in stand_ins.items() if sheet.has_values(each) and not rules.any_set(*keys)
    ]
    if lacking:
        rules.log.doubt(f"The estimated markets lack {', '.join(lacking)}, which others have: {listing}.")
