"""The files of a LinTim data set: cells between semicolons, no header, and comments after #."""

import math
from pathlib import Path, PureWindowsPath

import pandas as pd

from networks.errors import refusal
from networks.formats.archive import visible
from networks.formats.delimited import read_text
from networks.importers.account import refuse_rows
from networks.importers.files import whole_ids
from networks.limits import check_file, check_limit
from networks.log import Log
from networks.tidy.columns import Schema
from networks.tidy.tidying import tidy_frame

_CONFIG = "Config.cnf"


class DataSet:
    """Its files may also lie side by side in one folder, or in a folder beside Global-Config.cnf."""

    def __init__(self, folder: Path, log: Log) -> None:
        folder = folder.resolve()
        inner = [each for each in visible(folder) if (each / "basis").is_dir()]
        if len(inner) > 1 and not (folder / "basis").is_dir():
            raise refusal("The source", "holds several data sets", f"Give one, such as {inner[0].name}.")
        self.root = folder.parent if folder.name == "basis" else inner[0] if len(inner) == 1 else folder
        self.basis = self.root / "basis" if (self.root / "basis").is_dir() else self.root
        self._log, self._settings = log, dict[str, tuple[str, str, int]]()
        if config := self._find(self.basis, _CONFIG):
            self._configure(config, set())

    def _find(self, folder: Path, name: str) -> Path | None:
        """A configuration may point as far as the folder of all data sets, and no further."""
        parts = PureWindowsPath(name.replace("\0", "")).parts or ("",)
        path = folder.joinpath(*parts).resolve()
        if path.is_relative_to(self.root.parent) and path.is_file():
            return path
        return next(
            (
                each
                for each in visible(self.basis)
                if each.name.lower() == parts[-1].lower() and each.is_file()
            ),
            None,
        )

    def _configure(self, file: Path, seen: set[Path]) -> None:
        """A later line overrules an earlier one, also across includes."""
        seen.add(file)
        cells = self._cells(file, ["key", "value"])
        is_joined = cells["value"].isna() & cells["key"].str.contains(r"[\s,=:]", na=False)
        refuse_rows(is_joined, file.name, "has no semicolon", "Write the setting's name; its value.")
        for row, key, value in cells.dropna().itertuples():
            if key not in ("include", "include_if_exists"):
                self._settings[key] = (value, file.name, row)
            elif (other := self._find(file.parent, value)) and other not in seen:
                self._configure(other, seen)
            elif other is None and key == "include":
                self._log.about(file.name).doubt(
                    f"{value[:80]} is not there, so its settings are absent.", [row]
                )

    def _cells(self, file: Path, columns: list[str]) -> pd.DataFrame:
        check_file(file)
        text = read_text(file, self._log.about(file.name))
        check_limit(file.name, text.count("\n"), "rows")
        lines = pd.Series(text.splitlines(), dtype="str").str.replace("#.*", "", regex=True)
        lines = lines.set_axis(lines.index + 1)[lambda each: each.str.contains(r'[^\s;"\x1a]')]
        cells = lines.str.split(";", n=len(columns), expand=True).reindex(columns=range(len(columns)))
        cells = cells.astype("str").set_axis(columns, axis=1)
        return cells.assign(**{name: cells[name].str.strip(' \t"\xa0').replace("", None) for name in columns})

    def has(self, key: str, usual: str) -> Path | None:
        return self._find(self.root, self._settings.get(key, (usual,))[0])

    def table(self, key: str, usual: str, texts: str, numbers: str) -> pd.DataFrame:
        """The first columns of the file that the setting `key` names. Its first is a whole number."""
        if (file := self.has(key, usual)) is None:
            name = self._settings.get(key, (usual,))[0]
            raise refusal("The source", f"has no file {name[:80]}", "Give the folder or zip of a data set.")
        columns, log = f"{texts} {numbers}".split(), self._log.about(file.name)
        cells = self._cells(file, columns)
        if len(cells) and not cells.iloc[0].str.contains(r"\d", na=False).any():  # a header without its #
            cells = cells[1:]
        needed = [column for column in columns if column not in ("short", "name")]
        remedy = f"Give {'; '.join(columns)}, between semicolons."
        refuse_rows(cells[needed].isna().any(axis=1), file.name, "a cell is empty or missing", remedy)
        schema = Schema(dict.fromkeys(texts.split(), ""), dict.fromkeys(numbers.split(), ""), ())
        table = tidy_frame(whole_ids(cells, *set(texts.split()) & set(needed)), schema, log)
        log.raise_faults()
        return table

    def number(self, key: str) -> float | None:
        if key not in self._settings:
            return None
        text, file, row = self._settings[key]
        if not 0 <= (value := float(pd.to_numeric(text, errors="coerce"))) < math.inf:
            raise refusal(file, f"{key} is {text[:60]!r}", "Give a number, 0 or more.", row)
        return value

    def unit(self, key: str, usual: float = 1.0) -> float:
        if (value := self.number(key)) == 0:
            raise refusal(
                self._settings[key][1], f"{key} is 0", "Give a number above 0.", self._settings[key][2]
            )
        if value is None:
            self._log.doubt(f"{_CONFIG} gives no {key}, so it is taken as {usual:g}.")
        return value or usual

    def is_undirected(self) -> bool:
        if "ptn_is_undirected" not in self._settings:
            self._log.assume(f"ASSUMED: edges are undirected, as {_CONFIG} gives no ptn_is_undirected.")
            return True
        text, file, row = self._settings["ptn_is_undirected"]
        if text.lower() not in ("true", "false"):
            raise refusal(file, f"ptn_is_undirected is {text[:60]!r}", "Give true or false.", row)
        return text.lower() == "true"
