"""What an import read, used and set aside."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from networks.errors import listed, refusal
from networks.log import Log
from networks.notes import Note, Rank, ranked
from networks.tables import Tables
from networks.tidy.matrix import PAIR

_NOTICEABLE = 0.01  # a smaller share is lost in the error of any forecast


def rank_by_share(part: float, whole: float) -> Rank:
    """What touches a noticeable share of the input is a doubt."""
    return Rank.DOUBT if part >= _NOTICEABLE * whole else Rank.NOTE


def exact(amount: float) -> str:
    return f"{amount:,.2f}".removesuffix(".00")


@dataclass
class Count:
    read: float
    set_aside: dict[str, float] = field(default_factory=dict)  # by reason

    @property
    def used(self) -> float:
        return self.read - sum(self.set_aside.values())


@dataclass
class Ledger:
    """The counts of one import, by what is counted, with its notes and the settings that it assumes."""

    counts: dict[str, Count] = field(default_factory=dict)
    log: Log = field(default_factory=Log)
    assumed: dict[str, Any] = field(default_factory=dict)
    has_own_limits: bool = False  # a line study that we exported, whose limits are as its planner wants them
    _ranks: dict[tuple[str, str], Rank] = field(default_factory=dict)

    def read(self, what: str, amount: float) -> None:
        self.counts[what] = Count(amount)

    def set_aside(self, what: str, amount: float, why: str, rank: Rank | None = Rank.DOUBT) -> None:
        """`rank` is that of the remark on a noticeable share; None where the study loses nothing by it."""
        if amount:
            reasons = self.counts[what].set_aside
            reasons[why] = reasons.get(why, 0) + amount
            if rank is not None:
                self._ranks[what, why] = rank

    def keep(
        self, what: str, rows: pd.DataFrame, wanted: Any, why_not: str, rank: Rank | None = Rank.DOUBT
    ) -> pd.DataFrame:
        """The wanted rows; the others are counted."""
        wanted = np.asarray(wanted, dtype=bool)
        self.set_aside(what, int((~wanted).sum()), why_not, rank)
        return rows[wanted]

    def links(self, rows: pd.DataFrame) -> pd.DataFrame:
        self.read("link rows", len(rows))
        return self.keep("link rows", rows, rows["from"] != rows["to"], "from a node to itself", None)

    def demand(self, rows: pd.DataFrame, ids: pd.Series, keep_empty: bool = False) -> pd.DataFrame:
        """The rows that have trips between these ids."""
        self.read("demand rows", len(rows))
        self.read("trips", rows["demand"].sum())
        if not keep_empty:
            rows = self.keep("demand rows", rows, rows["demand"].notna(), "the demand is empty")
            rows = self.keep("demand rows", rows, rows["demand"] != 0, "no trips", None)
        is_known = rows[PAIR].isin(set(ids)).to_numpy()
        unknown = listed(pd.unique(rows[PAIR].to_numpy()[~is_known]), 5)
        if len(rows) and not is_known.all(axis=1).any():
            remedy = f"Use {listed(ids, 5)}." if len(ids) else "List the stations, of which there are none."
            self.log.about("The demand").fault(f"no trip is between known ids: it has {unknown}", remedy)
        return self.keep_trips(rows, is_known.all(axis=1), f"unknown id ({unknown})")

    def keep_trips(
        self, rows: pd.DataFrame, wanted: Any, why_not: str, rank: Rank = Rank.DOUBT
    ) -> pd.DataFrame:
        self.set_aside("trips", rows["demand"][~wanted].sum(), why_not, rank)
        return self.keep("demand rows", rows, wanted, why_not, None)

    def notes(self) -> tuple[Note, ...]:
        """All that the import has to say, with a remark on each loss."""
        losses = []
        for (what, why), rank in self._ranks.items():
            count = self.counts[what]
            amount = count.set_aside[why]
            text = f"{exact(amount)} of the {exact(count.read)} {what} read are set aside: {why}."
            rank = max(rank, rank_by_share(amount, count.used + amount))
            losses.append(Note(text, rank, "markets.demand" if what == "trips" else ""))
        return ranked([*self.log.notes, *losses])

    def tables(
        self,
        frames: tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame | None],
        files: tuple[str, ...],
        lines: pd.DataFrame | None = None,
        **settings: Any,
    ) -> Tables:
        """Stations, links and markets as the result of the import. Without markets, they are left empty."""
        self.log.raise_faults()
        stations, links, markets = frames
        if markets is None:
            markets = pd.DataFrame(columns=PAIR, dtype="str")
        sources = dict(zip(("stations", "links", "markets", "lines"), files, strict=False))
        notes, period = self.notes(), self.log.demand_period
        return Tables(stations, links, markets, settings, sources, notes, demand_minutes=period, lines=lines)


def refuse_rows(is_wrong: pd.Series, file: str, problem: str, remedy: str = "Correct it.") -> None:
    if is_wrong.any():
        raise refusal(file, problem, remedy, *is_wrong.index[is_wrong])


def require(table: pd.DataFrame, file: str, *columns: str) -> pd.DataFrame:
    if absent := [column for column in columns if column not in table]:
        raise refusal(file, f"has no column {absent[0]} (its columns: {listed(table)})", "Add it.")
    return table
