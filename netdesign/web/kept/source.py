"""A user's own folder, which is read into a study and is written only when they ask."""

import filecmp
import shutil
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import pandas as pd

from netdesign.web.kept.records import free_folder
from netdesign.web.kept.shelf import Shelf
from netdesign.web.kept.study import Study
from netdesign.web.kept.versions import FILES, in_our_units
from networks.errors import InputError
from networks.formats.archive import visible
from networks.staging import staged_file, staged_folder
from networks.stored.folder import ENDINGS, read_network
from networks.stored.settings_files import settings_file
from networks.tables import read_table
from networks.tidy.columns import SCHEMAS

EARLIER = "earlier"


def opened_before(shelf: Shelf, folder: Path) -> str | None:
    """The study that was made of this folder. What has changed there since becomes a step of it."""
    for slug, study in shelf.studies()[0].items():
        if study.index.source == str(folder) and not study.index.is_deleted:
            study.catch_up()
            if has_changed(study):
                read_again(study)
            return slug
    return None


def stamp(folder: Path) -> str:
    files = [file for file in visible(folder) if file.suffix.lower() in ENDINGS] if folder.is_dir() else []
    return repr([(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files])


def has_changed(study: Study) -> bool:
    return bool(study.index.source) and stamp(Path(study.index.source)) != study.index.source_stamp


def read_again(study: Study) -> None:
    folder = Path(study.index.source)
    seen, tables = stamp(folder), read_network(folder)
    named = replace(tables, settings={"name": folder.name} | tables.settings)
    study.change(f"reading {folder.name} again", in_our_units(named))
    study.note(source_stamp=seen, source_version=study.step.network)


def save_there(study: Study) -> Path | None:
    """Gives the folder that now has the files which were replaced, if any were."""
    folder, version = Path(study.index.source), study.version.folder
    unchanged, superseded = _of_tables(study, folder)
    written = [name for name in FILES if (version / name).exists() and name not in unchanged]
    written = [name for name in written if name not in filecmp.cmpfiles(version, folder, written, False)[0]]
    names = {*written, *superseded}
    replaced = [file for file in visible(folder) if file.name in names or file.name.lower() in names]
    earlier = free_folder(f"{datetime.now():%Y-%m-%d %H%M}", folder / EARLIER) if replaced else None
    if earlier:
        with staged_folder(earlier) as draft:
            for file in replaced:
                shutil.copy2(file, draft)
    for file in (file for file in replaced if file.name not in written):
        file.unlink()
    for name in written:
        with staged_file(folder / name) as draft:
            shutil.copyfile(version / name, draft)
    study.note(source_stamp=stamp(folder), source_version=version.name)
    return earlier


def _holds(file: Path, kind: str, ours: dict[str, pd.DataFrame]) -> bool:
    try:
        theirs = read_table(file, kind, stations=ours["stations"])
    except InputError:
        return False
    return theirs.reset_index(drop=True).equals(ours[kind].reset_index(drop=True))


def _of_tables(study: Study, folder: Path) -> tuple[set[str], set[str]]:
    """Our files whose tables the folder holds already, in any form; and its files that ours supersede."""
    ours, toml = study.version.as_read.frames, settings_file(folder)
    stems = {file.name: file.stem.lower() for file in visible(folder) if file.suffix.lower() in ENDINGS}
    unchanged, superseded = set(), {name for name, stem in stems.items() if stem in ("settings", "doubts")}
    sources: dict[str, str] = {}
    with suppress(InputError):  # then it has no tables to keep
        sources = read_network(folder).sources
    for kind, file in sources.items():
        if "#" not in file and kind in ours and _holds(folder / file, kind, ours):
            unchanged.add(f"{kind}.csv")
        else:
            superseded.add(file.partition("#")[0])
    if "markets.csv" not in unchanged:  # which has the columns that came from files of their own
        superseded |= {name for name, stem in stems.items() if SCHEMAS["markets"].is_number(stem)}
    kept = {name for name in FILES if (study.version.folder / name).exists()}
    return unchanged, (superseded | ({toml.name} if toml else set())) - kept
