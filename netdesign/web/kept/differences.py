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
        before, after = _by_key(then, now, kind)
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


def link_keys(*tables: pd.DataFrame) -> list[pd.MultiIndex]:
    """By their ends. Links that are parallel in any of the tables go by their ids, or else by their order."""
    own = [table.reindex(columns=["from", "to", "id"]).astype("str").fillna("") for table in tables]
    ends = [pd.MultiIndex.from_frame(each[["from", "to"]]) for each in own]
    parallel = [pair for each in ends for pair in each[each.duplicated()]]
    return [
        _numbered(each.assign(id=each["id"].where(pairs.isin(parallel), "")))
        for each, pairs in zip(own, ends, strict=True)
    ]


def _numbered(keys: pd.DataFrame) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(keys.assign(repeat=keys.groupby(list(keys)).cumcount()))


def _by_key(then: Tables, now: Tables, kind: str) -> list[pd.DataFrame]:
    frames, keys = (
        [tables.frames.get(kind, pd.DataFrame()) for tables in (then, now)],
        list(SCHEMAS[kind].keys),
    )
    if kind == "links":
        indexes = link_keys(*frames)
    else:
        indexes = [_numbered(frame.reindex(columns=keys).astype("str").fillna("")) for frame in frames]
    return [
        frame.drop(columns=keys, errors="ignore").set_axis(own)
        for frame, own in zip(frames, indexes, strict=True)
    ]


def _of_table(kind: str, before: pd.DataFrame, after: pd.DataFrame, names: dict[str, str]) -> list[str]:
    def rows(index: Any) -> str:
        own = names if kind in ("stations", "links", "markets") else {}
        first = [
            " to ".join(own.get(id_, str(id_)) for id_ in key[: len(SCHEMAS[kind].keys)])
            for key in index[:_NAMED]
        ]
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
