"""A network under other settings."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from netdesign.inputs.estimating import completed_markets
from netdesign.inputs.network_data import NetworkData
from netdesign.inputs.settings import (
    FARE_RULES,
    FARES_NEED_VALUE_OF_TIME,
    is_unset,
    parse_settings,
    setting_fault,
)
from netdesign.model.building import build_network
from netdesign.model.calibration import FITTED, fitted_to
from networks.errors import InputError
from networks.notes import Note, Rank
from networks.tables import Tables

# A change in these asks for a new fit of the mode constant; any other change is a scenario under the old one.
_BEHAVIOUR = {
    "time_coefficient",
    "value_of_time",
    "access_weight",
    "transfer_penalty",
    "wait_factor",
    "mode_constant",
    "observed_share",
    "base_share",
    "estimate_demand",
}
_FARES = {*FARE_RULES, "fare_factor"}


def overruled(tables: Tables, settings: Mapping[str, Any]) -> NetworkData:
    """As if network.toml said so."""
    places = tables.setting_places | dict.fromkeys(settings, ("", ()))  # these are in no file
    changed = replace(tables, settings={**tables.settings, **settings}, setting_places=places)
    network = build_network(changed)
    if (key := changed_fare(tables.settings, network)) and fitted_to(network):
        text = (
            f"The changed {key} is taken as today's fare, and the fit makes up for it, so it moves nobody. "
            "To try another fare, use fare_factor, compare --vary or scenario."
        )
        return build_network(replace(changed, notes=(*changed.notes, Note(text, Rank.DOUBT, key))))
    return network


def scenario(today: NetworkData, changes: dict[str, Any]) -> NetworkData:
    """With the constants that were fitted to today."""
    if _FARES & changes.keys() and is_unset(changes.get("value_of_time", today.settings.value_of_time)):
        raise _fare_moves_nobody(min(_FARES & changes.keys()))
    if refit := {key: changes.pop(key) for key in _BEHAVIOUR & changes.keys()}:
        today = overruled(today.tables, refit)
    if changes and fitted_to(today):
        return overruled(_as_fitted(today), changes | {"observed_share": None})
    return overruled(today.tables, changes) if changes else today


def changed_fare(before: Mapping[str, Any], network: NetworkData) -> str | None:
    """A rule by which the network's fares differ from those of the earlier settings. Refused if none mind."""
    earlier = parse_settings({key: before.get(key) for key in FARE_RULES})[0]
    keys = [key for key in FARE_RULES if earlier.get(key, 0) != (getattr(network.settings, key) or 0)]
    markets = network.tables.markets
    is_derived = "fare" not in markets or markets["fare"].count() < len(network.markets)
    if not (earlier and keys and is_derived):
        return None
    if network.settings.value_of_time is None:
        raise _fare_moves_nobody(keys[0])
    return keys[0]


def _fare_moves_nobody(key: str) -> InputError:
    remedy = f"{FARES_NEED_VALUE_OF_TIME} To correct today's fare, edit it in the study."
    return InputError(setting_fault(f"{key} changes the fares", remedy))


def _as_fitted(network: NetworkData) -> Tables:
    """Its tables with all that the fit has found, and the doubts that it had."""
    tables, rows = network.tables, slice(len(network.tables.links))
    links = tables.links
    for column, otherwise in (("existing_capacity", 0.0), ("max_capacity", np.inf)):
        fitted = getattr(network.links, column)[rows]
        if network.lines is None and column in links and (fitted != links[column].fillna(otherwise)).any():
            links = links.assign(**{column: fitted})
    if network.lines is not None and tables.lines is not None:
        sizes = network.lines.vehicle_capacity
        is_own = tables.lines.get("vehicle_capacity", np.nan) > 0
        is_own |= sizes != (network.settings.vehicle_capacity or np.inf)
        tables = replace(tables, lines=tables.lines.assign(vehicle_capacity=np.where(is_own, sizes, np.nan)))
    markets = completed_markets(network).assign(mode_constant=network.demand.mode_constant)
    notes = (*tables.notes, *(note for note in network.notes if note.about == FITTED))
    return replace(tables, links=links, markets=markets, notes=notes)
