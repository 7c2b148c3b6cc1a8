"""A result's figures and tables as the pages show them."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from netdesign.api.result import Result
from netdesign.results import phasing_words, reporting
from netdesign.results.headlines import headlines, period_name
from netdesign.web.editing.cells import station_labels
from netdesign.web.editing.sheets import PAGE_ROWS
from netdesign.web.words import spaced
from netdesign.wording import amount, percent
from networks.tidy.calls import JOIN
from solvers.registry import DEFAULT_SOLVER

_LARGEST_FIRST = {"segments": "flow", "links": "flow", "stations": "boardings", "markets": "riders"}
_STATIONS = ("from", "to", "origin", "destination", "peak_from", "peak_to")
_SHARES = ("load", "peak_load", "share")


def how_made(summary: Mapping[str, Any], origin: str) -> str:
    if summary["solver"] == "evaluate":
        return f"Not searched for: {origin or 'a given plan'}, evaluated"
    method = "the default search" if summary["solver"] == DEFAULT_SOLVER else summary["solver"].upper()
    parts = [
        f"By {method}" + (f" at gamma {summary['gamma']:g}" if summary["gamma"] else ""),
        origin and f"starting from {origin}",
        f"seed {summary['seed']}",
        summary["time_limit"] and f"with a limit of {summary['time_limit']:g} s",
        f"stopped by hand after {summary['solve_seconds']:.1f} s"
        if summary["stop"] == "interrupted"
        else f"in {summary['solve_seconds']:.1f} s",
    ]
    return ", ".join(filter(None, parts))


@lru_cache(maxsize=4)
def account_of(result: Result) -> dict[str, Any]:
    return {
        "result": result,
        "period": period_name(result.network.settings),
        "headlines": headlines(result),
        "cautions": [*reporting.cautions(result), *result.network.doubts],
        "how_good": reporting.how_good(result),
        "indicators": reporting.readable_indicators(result),
        "lines": [
            table.rename(columns={"Headway": "Headway (min)"}) for table in reporting.readable_lines(result)
        ],
        "works": [*phasing_words.readable_stages(result), *phasing_words.readable_projects(result)],
    }


def table_page(result: Result, name: str, page: int) -> dict[str, Any] | None:
    if name not in result.tables:
        return None
    table, labels = result.tables[name], station_labels(result.network.tables)
    if name in _LARGEST_FIRST:
        table = table.sort_values(_LARGEST_FIRST[name], ascending=False, kind="stable")
    pages = max(-(-len(table) // PAGE_ROWS), 1)
    page = min(max(page, 1), pages)
    rows = table.iloc[(page - 1) * PAGE_ROWS :][:PAGE_ROWS]
    shown = pd.DataFrame({spaced(column).capitalize(): _texts(own, labels) for column, own in rows.items()})
    return {
        "name": name,
        "table": shown.loc[:, (shown != "").any()],
        "page": page,
        "pages": pages,
        "found": len(table),
    }


def _texts(column: pd.Series, labels: dict[str, str]) -> pd.Series:
    if column.dtype == bool:
        return column.map({True: "yes", False: "no"})
    if column.dtype.kind == "f":
        show = (
            percent
            if column.name in _SHARES
            else lambda value: amount(round(value, 2) if abs(value) < 1000 else value)
        )
        return column.map(lambda value: show(value) if np.isfinite(value) else "")
    texts = column.astype("str").fillna("")
    if column.name in _STATIONS or (column.name == "stations" and texts.str.contains(JOIN).all()):
        return texts.map(
            lambda cell: f" {JOIN} ".join(
                labels.get(id_, id_) for id_ in ([cell] if cell in labels else cell.split(JOIN))
            )
        )
    return texts
