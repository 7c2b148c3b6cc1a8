"""What `compare` returns."""

import html
from dataclasses import replace
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from netdesign.comparing import advice, frequency, regret, steps, tables
from netdesign.comparing.archive import Archive
from netdesign.comparing.runs import Runs
from networks.tables import write_csv

if TYPE_CHECKING:
    from netdesign.results.drawing import Map


class Comparison(Runs):
    """The runs of a comparison. `runs` has a row for each, and `results` its result or None."""

    @cached_property
    def recommendation(self) -> advice.Advice:
        return advice.recommend(self)

    @property
    def advice(self) -> str:
        """Which setting to use, and why."""
        return self.recommendation.sentence

    @cached_property
    def link_frequency(self) -> pd.DataFrame:
        """How often each link is built across the scenarios, and with how many places where it is."""
        return frequency.link_frequency(self)

    @cached_property
    def line_frequency(self) -> pd.DataFrame:
        """The same for each new, extended or rerouted line. Empty for a study of capacities."""
        return frequency.line_frequency(self)

    @cached_property
    def steps(self) -> pd.DataFrame:
        """What each budget, fleet or number of lines buys over the one before, if one of them varies."""
        return steps.steps_table(self)

    @cached_property
    def standings(self) -> pd.DataFrame:
        """The options, the least worst regret first. Empty without options."""
        return regret.standings(self)

    def map(self, **options: Any) -> "Map":
        """One map that switches between the designs, the recommended one first. Options as for a result's."""
        from netdesign.comparing.report import comparison_map

        return comparison_map(self, self.recommendation, options)

    def report(self, **map_options: Any) -> str:
        """The content of report.html."""
        from netdesign.comparing.report import comparison_report

        return comparison_report(self, self.recommendation, map_options)

    def save(self, folder: str | PathLike[str], **map_options: Any) -> Path:
        """Write compare.csv, report.html and each run. Only an earlier comparison is ever written over."""
        archive = Archive(Path(folder))
        archive.claim()
        saved = replace(self, attempts=tuple(map(archive.keep, self.trials, self.attempts)))
        saved.write_summaries(archive, **map_options)
        return archive.folder

    def write_summaries(self, archive: Archive, **map_options: Any) -> None:
        frames = {"compare.csv": self.runs, "link_frequency.csv": self.link_frequency}
        for name in ("line_frequency", "steps", "standings"):
            table = getattr(self, name)
            if len(table) or (archive.folder / f"{name}.csv").exists():  # an earlier one must not stay
                frames[f"{name}.csv"] = table

        def write_report(path: Path) -> None:
            path.write_text(self.report(**map_options), encoding="utf-8")

        writers = {name: partial(write_csv, table) for name, table in frames.items()}
        archive.write({**writers, "report.html": write_report})

    def __str__(self) -> str:
        return tables.as_text(self, self.advice)

    def __repr__(self) -> str:
        return f"<Comparison for {self.network.name!r}: {len(self.trials):,} runs>"

    def _repr_html_(self) -> str:
        page = html.escape(self.report())
        return (
            f'<iframe srcdoc="{page}" style="width:100%;height:760px;border:0" title="Comparison"></iframe>'
        )
