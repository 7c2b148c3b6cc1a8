"""A user's own folder, which is read into a study and is written only when they ask."""

import filecmp
import shutil
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import pandas as pd

from netdesign.web.kept.records import free_folder
from netdesign.web.kept.shelf import Shelf
from netdesign.web.kept.study import Study
from netdesign.web.kept.versions import FILES, Version, in_our_units
from networks.errors import InputError
from networks.formats.archive import visible
from networks.staging import staged_file, staged_folder
from networks.stored.folder import ENDINGS, read_network
from networks.stored.settings_files import SETTINGS_FILE, settings_file
from networks.tables import read_table
from networks.tidy.columns import SCHEMAS

EARLIER = "earlier"


@dataclass(frozen=True)
class Saving:
    """What saving to the folder would do, by the names of files."""

    written: list[str]
    replaced: list[str]  # the user's, which are copied to its folder earlier


@dataclass(frozen=True)
class SourceState:
    has_changed: bool  # since it was read or saved to
    is_saved: bool  # whether the study is as it was then
    saving: Saving | None  # None where there is nothing to save, or it cannot be done


def opened_before(shelf: Shelf, folder: Path) -> str | None:
    """The study that was made of this folder. It follows the folder unless it has changes of its own."""
    for slug, study in shelf.studies()[0].items():
        if study.index.source == str(folder) and not study.index.is_deleted:
            study.catch_up()
            if _has_changed(study) and study.index.source_version == study.step.network:
                read_again(study)
            return slug
    return None


def state_of(study: Study) -> SourceState | None:
    if not study.index.source:
        return None
    has_changed, is_saved = _has_changed(study), study.index.source_version == study.step.network
    with suppress(InputError):
        if has_changed or not is_saved:
            return SourceState(has_changed, is_saved, _saving(study))
    return SourceState(has_changed, is_saved, None)


def stamp(folder: Path) -> str:
    files = [file for file in visible(folder) if file.suffix.lower() in ENDINGS] if folder.is_dir() else []
    return repr([(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files])


def read_again(study: Study) -> None:
    folder = Path(study.index.source)
    seen, tables = stamp(folder), read_network(folder)
    named = replace(tables, settings={"name": folder.name} | tables.settings)
    study.change(f"reading {folder.name} again", in_our_units(named))
    study.note(source_stamp=seen, source_version=study.step.network)


def save_there(study: Study) -> Path | None:
    """Gives the folder that now has the files which were replaced, if any were."""
    folder, version, saving = Path(study.index.source), study.version.folder, _saving(study)
    earlier = free_folder(f"{datetime.now():%Y-%m-%d %H%M}", folder / EARLIER) if saving.replaced else None
    if earlier:
        with staged_folder(earlier) as draft:
            for name in saving.replaced:
                shutil.copy2(folder / name, draft)
    for name in {*saving.replaced} - {*saving.written}:
        (folder / name).unlink()
    for name in saving.written:
        with staged_file(folder / name) as draft:
            shutil.copyfile(version / name, draft)
    study.note(source_stamp=stamp(folder), source_version=version.name)
    return earlier


def _has_changed(study: Study) -> bool:
    return stamp(Path(study.index.source)) != study.index.source_stamp


def _saving(study: Study) -> Saving:
    folder, version = Path(study.index.source), study.version
    if not folder.is_dir():
        raise InputError(f"{folder} is no longer there. Download the network instead.")
    if version.as_read.faults:
        raise InputError("Some cells could not be read. Mend them first.")
    ours = [name for name in FILES if (version.folder / name).exists()]
    unchanged, superseded = _of_tables(version, folder)
    unchanged |= {*filecmp.cmpfiles(version.folder, folder, ours, shallow=False)[0]}
    written = [name for name in ours if name not in unchanged]
    names = {*written, *superseded} - unchanged
    return Saving(written, [file.name for file in visible(folder) if {file.name, file.name.lower()} & names])


def _holds(file: Path, kind: str, ours: dict[str, pd.DataFrame]) -> bool:
    try:
        theirs = read_table(file, kind, stations=ours["stations"])
    except InputError:
        return False
    return theirs.reset_index(drop=True).equals(ours[kind].reset_index(drop=True))


def _of_tables(version: Version, folder: Path) -> tuple[set[str], set[str]]:
    """Our files whose content the folder holds already, in any form; and its files that ours supersede."""
    ours, toml = version.as_read, settings_file(folder)
    stems = {file.name: file.stem.lower() for file in visible(folder) if file.suffix.lower() in ENDINGS}
    superseded = {name for name, stem in stems.items() if stem in ("settings", "doubts")} | {
        toml.name if toml else ""
    }
    try:
        theirs = read_network(folder)
    except InputError:  # then it has no tables to keep
        return set(), superseded
    same = {
        kind
        for kind, file in theirs.sources.items()
        if kind in ours.frames and _holds(folder / file, kind, ours.frames)
    }
    # A workbook is read only while it stands alone beside network.toml.
    if (
        same == theirs.frames.keys() == ours.frames.keys()
        and set(ours.notes) == set(theirs.notes)
        and not theirs.setting_places
    ):
        return set(FILES) - {SETTINGS_FILE}, set()
    same = {kind for kind in same if "#" not in theirs.sources[kind]}
    superseded |= {file.partition("#")[0] for kind, file in theirs.sources.items() if kind not in same}
    if "markets" not in same:  # which have the columns that came from files of their own
        superseded |= {name for name, stem in stems.items() if SCHEMAS["markets"].is_number(stem)}
    return {f"{kind}.csv" for kind in same}, superseded
