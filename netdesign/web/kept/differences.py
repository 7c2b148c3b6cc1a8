"""What has changed between two versions of a study, in words."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from netdesign.api.network import Network
from netdesign.inputs.settings import SPECS
from netdesign.web.kept.versions import TABLES
from netdesign.web.words import spaced
from netdesign.wording import amount
from networks.errors import some
from networks.tables import Tables
from networks.tidy.columns import SCHEMAS

_NAMED = 3  # rows of each kind of change


@lru_cache(maxsize=4)
def essence(network: Network) -> str:
    """A hash of all that has a say in the figures: no name, no empty column, and no default spelt out."""
    frames = {kind: frame.dropna(axis=1, how="all") for kind, frame in network.tables.frames.items()}
    return replace(
        network, tables=replace(network.tables, settings=_in_force(network.tables), **frames)
    ).fingerprint


def differences(then: Tables, now: Tables) -> list[str]:
    was, are = _in_force(then), _in_force(now)
    said = [
        f"{spaced(key).capitalize()} was {_value(was.get(key))}, and is now {_value(are.get(key))}."
        for key in was | are
        if was.get(key) != are.get(key)
    ]
    stations = pd.concat([now.stations, then.stations]).reindex(columns=["id", "name"])
    names = stations.dropna().drop_duplicates("id").set_index("id")["name"].to_dict()
    for kind in TABLES:
        before, after = (_by_key(tables.frames.get(kind), kind) for tables in (then, now))
        if not before.equals(after):
            said += _of_table(kind, before, after, names)
    return said


def _in_force(tables: Tables) -> dict[str, Any]:
    defaults = {key: spec.default for key, spec in SPECS.items() if spec.default is not None}
    return {key: value for key, value in (defaults | tables.settings).items() if key != "name"}


def _value(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, float):
        return amount(value) if float(f"{value:.4g}") == value else f"{value:,.15g}"
    return "not set" if value is None else str(value)


def _by_key(frame: pd.DataFrame | None, kind: str) -> pd.DataFrame:
    """Rows with the same key, such as parallel links, count in their order."""
    keys = list(SCHEMAS[kind].keys)
    frame = pd.DataFrame() if frame is None else frame
    frame = frame.reindex(columns=frame.columns.union(keys)).astype(dict.fromkeys(keys, "str"))
    return frame.set_index([*keys, frame.groupby(keys, dropna=False).cumcount()])


def _of_table(kind: str, before: pd.DataFrame, after: pd.DataFrame, names: dict[str, str]) -> list[str]:
    def rows(index: Any) -> str:
        own = names if kind in ("stations", "links", "markets") else {}
        first = [" to ".join(own.get(id_, str(id_)) for id_ in key[:-1]) for key in index[:_NAMED]]
        return some(first + [""] * (len(index) - len(first)), _NAMED)

    both, columns = before.index.intersection(after.index), before.columns.union(after.columns)
    changes = {"added": after.index.difference(both), "deleted": before.index.difference(both)}
    old, new = (frame.reindex(index=both, columns=columns) for frame in (before, after))
    for column in columns:
        is_same = (old[column].astype(object) == new[column].astype(object)) | (
            old[column].isna() & new[column].isna()
        )
        changes[f"with another {spaced(column)}"] = both[~np.asarray(is_same)]
    return [f"{kind.capitalize()} {how}: {rows(index)}." for how, index in changes.items() if len(index)]
