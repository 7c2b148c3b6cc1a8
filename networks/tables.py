"""Tidy tables, from any file or DataFrame."""

from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from networks.errors import Fault, InputError
from networks.formats.delimited import write_csv
from networks.formats.sources import read_source
from networks.log import Log
from networks.notes import Note
from networks.tidy.columns import SCHEMAS, known_name
from networks.tidy.tidying import tidy_frame

__all__ = ["KINDS", "Tables", "gather_tables", "read_table", "tidy", "write_csv"]

KINDS = ("stations", "links", "markets")

Source: TypeAlias = str | PathLike[str] | pd.DataFrame


@dataclass(frozen=True, eq=False)
class Tables:
    """A network as its files give it: our column names, ids as text, numbers as floats, nothing validated.

    Each table's index is the row number in its file. Link shapes are WKT in longitude and latitude.
    """

    stations: pd.DataFrame
    links: pd.DataFrame
    markets: pd.DataFrame
    settings: dict[str, Any] = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)  # each table's file, for messages
    notes: tuple[Note, ...] = ()  # what was doubted, assumed or set aside
    faults: tuple[Fault, ...] = ()  # found while reading; raised together with those of validation
    demand_minutes: float | None = None  # the period of the demand, where its header names one
    path: str = ""  # of the file or folder that was read, in full
    lines: pd.DataFrame | None = None  # those that run today
    projects: pd.DataFrame | None = None  # which require or exclude which
    format: int = 2  # 1 for the network of a result in that format, which keeps the figures it had
    # The file and row of each setting that is not from a network.toml. The row is () in a TOML file.
    setting_places: dict[str, tuple[str, tuple[int, ...]]] = field(default_factory=dict)

    @property
    def frames(self) -> dict[str, pd.DataFrame]:
        """The tables that there are, by kind."""
        kinds = (*KINDS, "lines", "projects")
        return {kind: frame for kind in kinds if (frame := getattr(self, kind)) is not None}


def read_table(
    path: str | PathLike[str], kind: str, log: Log | None = None, stations: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Stations, links, markets, capacities or zones from a CSV, Excel, OMX or GIS file.

    `file.xlsx#name` picks a sheet, layer or matrix. Lines without from and to are cut at the `stations`.
    With a `log`, notes and faults go there; without one, faults are raised.
    """
    own = log or Log()
    table = read_source(Path(path), kind, own.about(Path(path).name), stations)
    if log is None:
        own.raise_faults()
    return table


def tidy(
    frame: pd.DataFrame, kind: str, log: Log | None = None, stations: pd.DataFrame | None = None
) -> pd.DataFrame:
    """The same for a DataFrame or GeoDataFrame, whose rows are numbered from 1."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"The {kind} must be a DataFrame, not {type(frame).__name__}.")
    schema, own = SCHEMAS[kind], (log or Log()).about(kind)
    keys = set(schema.keys) - {known_name(header, schema) for header in frame.columns}
    if keys & {known_name(level, schema) for level in frame.index.names}:
        frame = frame.reset_index()
    frame = frame.set_axis(pd.RangeIndex(1, len(frame) + 1))
    if any(dtype.name == "geometry" for dtype in frame.dtypes):
        from networks.formats.gis import tidy_features

        table = tidy_features(frame, kind, own, stations)
    else:
        table = tidy_frame(frame, schema, own)
    if log is None:
        own.raise_faults()
    return table


def gather_tables(
    stations: Source,
    links: Source | None,
    markets: Source | None,
    settings: dict[str, Any],
    lines: Source | None = None,
    projects: Source | None = None,
) -> Tables:
    """From files and DataFrames in any mix. None stands for an empty table."""
    log = Log(encoding=settings.get("encoding"))
    frames: dict[str, pd.DataFrame] = {}
    sources = {}
    given = {"stations": stations, "links": links, "markets": markets, "lines": lines, "projects": projects}
    for kind, source in given.items():
        if isinstance(source, str | PathLike):
            frames[kind] = read_table(source, kind, log, frames.get("stations"))
            sources[kind] = Path(source).name
        elif source is not None or kind in KINDS:
            frame = pd.DataFrame(columns=SCHEMAS[kind].keys) if source is None else source
            frames[kind], sources[kind] = tidy(frame, kind, log, frames.get("stations")), kind
    notes, faults = tuple(log.notes), tuple(log.faults)
    return Tables(
        **frames,
        settings=dict(settings),
        sources=sources,
        notes=notes,
        faults=faults,
        demand_minutes=log.demand_period,
    )
