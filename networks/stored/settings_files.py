"""A network's settings: network.toml, or a table of settings."""

import tomllib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import tomlkit

from networks.errors import listed, refusal
from networks.formats.archive import visible
from networks.formats.delimited import read_text
from networks.formats.sources import read_source
from networks.log import Log
from networks.tidy.columns import SCHEMAS, Schema

SETTINGS_FILE = "network.toml"
_MARKED_NUMBER = r"[+-]?\d+([.,]\d+)+"  # its marks are read as in any other table
_NUMERIC = Schema(SCHEMAS["settings"].texts, {"value": ""}, keys=("setting",))


def settings_file(folder: Path) -> Path | None:
    """The TOML file, under any name: Notepad may even have added .txt to it."""
    files = [each for each in visible(folder) if each.name.lower().removesuffix(".txt").endswith(".toml")]
    names = {each.name.lower().split(".")[0]: each for each in files}
    ours = [names[name] for name in ("network", "settings", "config") if name in names]
    if len(ours) > 1:
        raise refusal(folder.name, f"holds {' and '.join(each.name for each in ours)}", "Keep one of them.")
    return ours[0] if ours else None


def read_settings(folder: Path, log: Log) -> dict[str, Any]:
    """Empty where there is no file. The file is itself in the encoding that it names."""
    if (file := settings_file(folder)) is None:
        return {}
    encoding = log.encoding or _parsed(file, Log(file.name)).get("encoding")
    return _parsed(file, replace(log, file=file.name, encoding=encoding))


def _parsed(file: Path, log: Log) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(file, log))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        remedy = 'Write one setting a line, as in budget = 1.5 or name = "Metro", with plain quotes.'
        raise refusal(file.name, str(error), remedy) from error


def read_settings_table(part: Path, log: Log) -> tuple[dict[str, Any], dict[str, int]]:
    """Each setting's value, and its row."""
    table = read_source(part, "settings", log.about(part.name))
    if not {"setting", "value"} <= set(table):
        raise refusal(part.name, "is not a list of settings", "Give the columns setting and value.")
    table, log = table.dropna(subset="value"), log.about(part.name)
    if len(twice := table["setting"].dropna().loc[lambda keys: keys.duplicated(keep=False)]):
        log.fault(f"{listed(twice)} is set more than once", "Keep one row for each setting.", twice.index)
    if len(unnamed := table.index[table["setting"].isna()]):
        log.fault("has a value without a setting", "Name the setting, or delete the row.", unnamed)
    values = table["value"].astype(object)
    if (is_marked := table["value"].str.fullmatch(_MARKED_NUMBER)).any():
        as_numbers = Log(part.name, encoding=log.encoding)
        numbers = read_source(part, "settings", as_numbers, schema=_NUMERIC)["value"]
        values[is_marked] = numbers[table.index[is_marked]]
        log.faults.extend(fault for fault in as_numbers.faults if {*fault.rows} & {*table.index[is_marked]})
    keys = table["setting"][values.notna()].dropna()
    return dict(zip(keys, values[keys.index], strict=True)), dict(zip(keys, keys.index, strict=True))


def plain_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Those that are set, in Python's own types, which every format can hold."""
    given = {key: value for key, value in settings.items() if value is not None}
    return {key: value.item() if hasattr(value, "item") else value for key, value in given.items()}


def write_settings(settings: Mapping[str, Any], folder: Path) -> None:
    (folder / SETTINGS_FILE).write_text(tomlkit.dumps(plain_settings(settings)), encoding="utf-8")
