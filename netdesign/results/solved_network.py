"""A network as it was solved: to arrays and back, so that no later rule changes it."""

import json
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

import numpy as np

from netdesign.inputs.demand import LogitDemand
from netdesign.inputs.lines import Lines
from netdesign.inputs.network_data import NetworkData
from netdesign.inputs.projects import Projects
from netdesign.inputs.records import Links, Markets, Stations
from netdesign.inputs.settings import Settings
from netdesign.inputs.sheet import Sheet
from netdesign.inputs.supply import placing
from networks.notes import Note, Rank
from networks.tables import Tables

_RECORDS = ("stations", "links", "markets", "demand", "lines", "projects")
_REST = "network"  # the array that holds, as JSON, all that is no array of numbers


def network_arrays(network: NetworkData) -> dict[str, Any]:
    arrays: dict[str, Any] = {}
    rest: dict[str, Any] = {
        "settings": network.tables.settings,
        "defaults": network.defaults,
        "idle_settings": network.idle_settings,
        "notes": [(note, note.rank, note.about, note.value) for note in network.notes],
    }
    for kind in _RECORDS:
        if (record := getattr(network, kind)) is None:
            continue
        for name in (field.name for field in fields(record) if field.name not in ("place", "station_ids")):
            value = getattr(record, name)
            if isinstance(value, np.ndarray) and value.dtype != object:
                arrays[f"{kind}_{name}"] = value
            else:
                rest[f"{kind}_{name}"] = value.tolist() if isinstance(value, np.ndarray) else value
    return arrays | {_REST: np.frombuffer(json.dumps(rest).encode(), np.uint8)}


def solved_network(tables: Tables, arrays: Mapping[str, Any]) -> NetworkData:
    """`tables` are its inputs, from which other scenarios can be made."""
    rest = json.loads(arrays[_REST].tobytes())

    def stored(kind: str) -> dict[str, Any]:
        others = prefixed(rest, kind).items()
        texts = {
            name: np.array(each, dtype=object) if isinstance(each, list) else each for name, each in others
        }
        return prefixed(arrays, kind) | texts

    stations, absent = stored("stations"), {"is_idle": np.zeros_like(arrays["links_is_walk"])}
    links = Links(**absent | stored("links"), station_ids=stations["id"])
    return NetworkData(
        Stations(**stations, place=placing(Sheet(tables.stations, ""), links, stations["through"])),
        links,
        Markets(**stored("markets"), station_ids=stations["id"]),
        LogitDemand(**stored("demand")),
        Settings(**rest["defaults"] | rest["settings"]),
        replace(tables, settings=rest["settings"]),
        Lines(**lines) if (lines := stored("lines")) else None,
        tuple(Note(text, Rank(rank), about, value) for text, rank, about, value in rest["notes"]),
        tuple(rest["idle_settings"]),
        tuple(rest["defaults"].items()),
        Projects(**projects) if (projects := stored("projects")) else None,
    )


def prefixed(stored: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    return {name.removeprefix(f"{prefix}_"): stored[name] for name in stored if name.startswith(f"{prefix}_")}
