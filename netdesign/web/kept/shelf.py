"""The folder that holds the app's studies."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from netdesign.web.kept.records import free_folder, free_name
from netdesign.web.kept.study import INDEX, Study, is_study
from netdesign.web.kept.versions import in_our_units
from networks.errors import InputError
from networks.examples import example_folder, example_tables, list_of_examples
from networks.formats.delimited import read_text
from networks.log import Log
from networks.staging import staged_folder
from networks.stored.settings_files import settings_file
from networks.tables import Tables


class Shelf:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._elsewhere: dict[str, Path] = {}  # the app's own folders that were opened from other places

    def folders(self) -> dict[str, Path]:
        """Each study by the name in its address."""
        return {each.name: each for each in self.folder.glob("[!.]*") if is_study(each)} | self._elsewhere

    def studies(self) -> tuple[dict[str, Study], list[InputError]]:
        """The last changed first, and why any others cannot be opened."""
        studies, refusals = {}, []
        for slug, folder in sorted(
            self.folders().items(), key=lambda each: -(each[1] / INDEX).stat().st_mtime
        ):
            try:
                studies[slug] = Study(folder)
            except InputError as refusal:
                refusals.append(refusal)
        return studies, refusals

    def include(self, folder: Path) -> str:
        known = {each: slug for slug, each in self.folders().items()}
        if folder not in known:
            known[folder] = free_name(folder.name, known.values(), "-")
            self._elsewhere[known[folder]] = folder
        return known[folder]

    def add(self, tables: Tables, name: str, came_from: Path | None = None, **about: Any) -> str:
        """`name` serves if the tables have none. The folder that they `came_from` lends its comments."""
        tables = in_our_units(replace(tables, settings={"name": name} | tables.settings))
        folder = free_folder(str(tables.settings["name"]), self.folder)
        with staged_folder(folder) as draft:
            Study.start(draft, tables, _settings_text(came_from, tables), **about)
        Study(folder).catch_up()
        return folder.name

    def add_example(self, name: str) -> str:
        if (tables := example_tables(name)) is None:
            raise InputError(f"{name} is neither a file, a folder nor an example. {list_of_examples()}")
        return self.add(tables, name, example_folder(name))


def _settings_text(folder: Path | None, tables: Tables) -> str:
    file = settings_file(folder) if folder else None
    return read_text(file, Log(file.name, encoding=tables.settings.get("encoding"))) if file else ""
