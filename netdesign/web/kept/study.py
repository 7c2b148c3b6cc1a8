"""A study's folder, and the steps by which it came to be as it is.

Each step names folders in .history that never change, so one write of the index makes or undoes it, and a
kill leaves the step before or the step after. The study's own folder then gets a copy, for the commands.
"""

import filecmp
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock

from netdesign.web.kept.records import read_record, write_record
from netdesign.web.kept.versions import FILES, Version, version_at, write_version
from networks.errors import InputError
from networks.staging import staged_file
from networks.tables import Tables, write_csv

HISTORY, INDEX, SKETCH = ".history", ".history/index.json", "sketch"
SKETCH_FILES = ("lines.csv", "capacities.csv")
FORMAT, FORMAT_VERSION = "netdesign study", 1
MOST_STEPS = 200  # that can be undone; each may hold a copy of the markets
TODAY = "Today"

Plans = Mapping[str, pd.DataFrame]  # by kind


class StaleError(InputError):
    """The page that asks for a change shows an earlier state of the study."""


@dataclass(frozen=True)
class Edit:
    """A step. `network`, `sketch` and `base` are folders in the history; without one, a plan is today's."""

    label: str
    network: str
    sketch: str = ""
    base: str = ""  # the plan that the sketch began as
    base_name: str = TODAY
    unfinished: dict[str, Any] | None = None  # how to complete the study, once its faults are mended


@dataclass
class Index:
    steps: list[Edit]
    at: int = 0  # the step that holds; those after it have been undone
    revision: int = 0  # rises with every step, undo and redo
    name: str = ""
    is_copied: bool = False  # whether the study's own folder shows that step
    is_deleted: bool = False
    source: str = ""  # the user's folder that was opened
    source_stamp: str = ""  # of its files, when they were last read or saved
    source_version: str = ""  # the version that they then held
    counts: list[Any] = field(default_factory=list)  # what an import read, used and set aside


class Study:
    """As it was when this object was made. A change is refused if another came between."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.index = self._read_index()

    @staticmethod
    def start(folder: Path, tables: Tables, settings_text: str, **about: Any) -> None:
        first = _new_name()
        write_version(tables, folder / HISTORY / first, settings_text)
        steps = [Edit("", first, unfinished=about.pop("unfinished", None))]
        index = Index(steps, name=str(tables.settings["name"]), source_version=first, **about)
        _write_index(folder, index)

    @property
    def step(self) -> Edit:
        return self.index.steps[self.index.at]

    @property
    def version(self) -> Version:
        return version_at(self.folder / HISTORY / self.step.network)

    @property
    def to_undo(self) -> str:
        return self.step.label if self.index.at else ""

    @property
    def to_redo(self) -> str:
        return "".join(step.label for step in self.index.steps[self.index.at + 1 :][:1])

    def plan_files(self, name: str) -> dict[str, Path]:
        """Of the step's `sketch` or `base`, by kind: lines or capacities."""
        return {file.stem: file for file in (self.folder / HISTORY / name).glob("*.csv")} if name else {}

    def require(self, revision: int) -> None:
        if revision != self.index.revision:
            raise StaleError(
                "This study has been changed in another tab or program, so your change was not made. "
                "Reload the page to see it as it is now."
            )

    def change(
        self,
        label: str,
        tables: Tables | None = None,
        *,
        sketch: Plans | None = None,
        base: Plans | None = None,
        must_be_valid: bool = False,
        **others: Any,
    ) -> None:
        """One step, with whatever is given, unless nothing is different. `others` are its further fields."""
        with self._locked(self.index.revision):
            step = replace(self.step, **others)
            if tables is not None:
                step = replace(step, network=self._kept_version(tables, must_be_valid))
            step = replace(
                step, sketch=self._kept_plans(sketch, step.sketch), base=self._kept_plans(base, step.base)
            )
            if step != self.step:
                self._add(replace(step, label=label))

    def start_sketch(self, name: str = TODAY, plans: Plans | None = None) -> None:
        """From a base of this name."""
        with self._locked(self.index.revision):
            start = self._kept_plans(plans, "")
            self._add(
                replace(self.step, label="starting the sketch anew", sketch=start, base=start, base_name=name)
            )

    def go(self, steps: int) -> None:
        """Undo with -1, redo with 1."""
        with self._locked(self.index.revision):
            if 0 <= self.index.at + steps < len(self.index.steps):
                self._move_to(self.index.at + steps)

    def take_back(self) -> None:
        """The last step, for good."""
        with self._locked(self.index.revision):
            del self.index.steps[self.index.at :]
            self._move_to(self.index.at - 1)

    def note(self, **fields: Any) -> None:
        """Something of the index that is no step."""
        with self._locked():
            self.index = replace(self.index, **fields)
            _write_index(self.folder, self.index)

    def catch_up(self) -> None:
        """Finish a copy that was cut short, or take what another program has changed as a step."""
        if self.index.is_copied and not self._differing(
            self.version.folder, self.folder, FILES, by_dates=True
        ):
            return
        with self._locked():
            if not self.index.is_copied:
                self._move_to(self.index.at)
            elif self._differing(self.version.folder, self.folder, FILES):
                (kept := self.folder / HISTORY / _new_name()).mkdir()
                for name in filter(lambda name: (self.folder / name).exists(), FILES):
                    shutil.copy2(self.folder / name, kept / name)
                self._add(replace(self.step, label="the change made outside the app", network=kept.name))

    @contextmanager
    def _locked(self, revision: int | None = None) -> Iterator[None]:
        with FileLock(self.folder / HISTORY / "lock"):
            self.index = self._read_index()
            self.require(self.index.revision if revision is None else revision)
            try:
                yield
            finally:
                self._prune()

    def _kept_version(self, tables: Tables, must_be_valid: bool) -> str:
        earlier, folder = self.version, self.folder / HISTORY / _new_name()
        write_version(tables, folder, earlier.settings_text, earlier)
        if not self._differing(earlier.folder, folder, FILES):
            return earlier.folder.name
        version = version_at(folder)
        _ = version.as_read  # what cannot be read back is refused
        if must_be_valid and version.faults:
            raise InputError(version.faults)
        return folder.name

    def _kept_plans(self, plans: Plans | None, earlier: str) -> str:
        """An earlier plan of the other kind stays, for when the study is of that kind again."""
        if not plans:
            return earlier
        (folder := self.folder / HISTORY / _new_name()).mkdir()
        for file in self.plan_files(earlier).values():
            shutil.copyfile(file, folder / file.name)
        for kind, plan in plans.items():
            write_csv(plan, folder / f"{kind}.csv")
        is_same = earlier and not self._differing(folder.with_name(earlier), folder, SKETCH_FILES)
        return earlier if is_same else folder.name

    def _add(self, step: Edit) -> None:
        self.index.steps = [*self.index.steps[: self.index.at + 1], step][-MOST_STEPS - 1 :]
        self._move_to(len(self.index.steps) - 1)

    def _move_to(self, at: int) -> None:
        index = self.index
        index.at, index.revision, index.is_copied = at, index.revision + 1, False
        _write_index(self.folder, index)
        self._copy(self.version.folder, self.folder, FILES)
        self._copy(self.folder / HISTORY / (self.step.sketch or "none"), self.folder / SKETCH, SKETCH_FILES)
        index.name, index.is_copied = self.version.name or index.name, True
        _write_index(self.folder, index)

    def _copy(self, source: Path, target: Path, names: tuple[str, ...]) -> None:
        for name in self._differing(source, target, names):
            if (source / name).exists():
                with staged_file(target / name) as draft:
                    shutil.copy2(source / name, draft)
            else:
                (target / name).unlink()

    @staticmethod
    def _differing(one: Path, other: Path, names: tuple[str, ...], by_dates: bool = False) -> list[str]:
        _, unlike, unpaired = filecmp.cmpfiles(one, other, names, shallow=by_dates)
        return unlike + [name for name in unpaired if (one / name).exists() or (other / name).exists()]

    def _prune(self) -> None:
        used = {name for step in self._read_index().steps for name in (step.network, step.sketch, step.base)}
        for folder in (self.folder / HISTORY).glob("[!.]*/"):
            if folder.name not in used:
                shutil.rmtree(folder, ignore_errors=True)

    def _read_index(self) -> Index:
        try:
            record = read_record(self.folder / INDEX)
            if record["format_version"] <= FORMAT_VERSION:
                del record["format"], record["format_version"]
                return Index([Edit(**step) for step in record.pop("steps")], **record)
        except (ValueError, LookupError, TypeError):
            remedy = f"Delete {HISTORY} there, and open that folder again: its network and designs are whole."
            raise InputError(f"The history of the study in {self.folder} is damaged. {remedy}") from None
        raise InputError(f"The study in {self.folder} was saved by a newer netdesign. Upgrade netdesign.")


def is_study(folder: Path) -> bool:
    return (folder / INDEX).is_file()


def _write_index(folder: Path, index: Index) -> None:
    write_record(folder / INDEX, {"format": FORMAT, "format_version": FORMAT_VERSION, **asdict(index)})


def _new_name() -> str:
    return uuid.uuid4().hex[:12]
