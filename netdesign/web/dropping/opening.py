"""Make a study of what was dropped in, or of what was named at the start."""

import shutil
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from netdesign.api.result import open_result
from netdesign.results.guarding import INPUTS, is_result
from netdesign.web.dropping.drop import Drop
from netdesign.web.dropping.reading import reading
from netdesign.web.kept.outputs import KeptDesign
from netdesign.web.kept.shelf import Shelf
from netdesign.web.kept.source import opened_before, stamp
from netdesign.web.kept.study import Study, is_study
from netdesign.web.kept.versions import unmendable
from networks.errors import InputError, refusal
from networks.formats.archive import visible
from networks.stored.folder import read_network

_MOST_FILES = 200  # in a folder that is no network: more, and it is hardly the one that was meant


def open_drop(shelf: Shelf, drop: Drop) -> str:
    found = reading(drop, None)
    result = open_result(drop.files) if drop.format == "result" else None
    slug = shelf.add(
        found.tables, drop.record["name"], found.folder, counts=found.counts, unfinished=found.unfinished
    )
    if result:
        KeptDesign.make(
            Study(shelf.folders()[slug]), drop.record["name"], partial(shutil.copytree, drop.files)
        )
    return slug


def open_named(shelf: Shelf, name: str) -> str | Drop:
    """A study, or files for the user to look over first. Nothing is written where they are."""
    path = Path(name).expanduser().resolve()
    if not path.exists():
        return shelf.add_example(name)
    if is_study(path):
        return shelf.include(path)
    if path.is_file():
        return _dropped(shelf, [path])
    if is_result(path):
        slug = shelf.add(open_result(path).network.tables, path.name, path / INPUTS)
        KeptDesign.make(Study(shelf.folders()[slug]), path.name, partial(shutil.copytree, path))
        return slug
    if known := opened_before(shelf, path):
        return known
    seen = stamp(path)
    with suppress(InputError):
        if not unmendable(tables := read_network(path)):
            return shelf.add(tables, path.name, path, source=str(path), source_stamp=seen)
    files = [file for file in visible(path) if file.is_file()]
    if not 0 < len(files) <= _MOST_FILES:
        raise refusal(
            name, f"holds {len(files):,} files, and no network", "Give the folder that has the tables."
        )
    return _dropped(shelf, files)


def _dropped(shelf: Shelf, files: list[Path]) -> Drop:
    with ExitStack() as opened:
        return Drop.receive(
            shelf.folder, [(file.name, opened.enter_context(file.open("rb"))) for file in files]
        )
