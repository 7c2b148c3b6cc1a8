"""The small JSON files in which the app notes what it has done."""

import json
from collections.abc import Collection
from itertools import chain, count
from pathlib import Path
from typing import Any

from netdesign.wording import file_name
from networks.staging import staged_file


def read_record(file: Path) -> dict[str, Any]:
    """Empty where there is none."""
    try:
        return json.loads(file.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return {}


def write_record(file: Path, record: dict[str, Any]) -> None:
    with staged_file(file) as draft:
        draft.write_text(json.dumps(record, indent=1), encoding="utf-8")


def free_name(wanted: str, taken: Collection[str], between: str = " ") -> str:
    names = chain([wanted], (f"{wanted}{between}{number}" for number in count(2)))
    return next(name for name in names if name not in taken)


def free_folder(title: str, *parents: Path) -> Path:
    """In the first parent, under a name that none of them has in any letter case."""
    taken = {entry.name.lower() for parent in parents for entry in parent.glob("*")}
    return parents[0] / free_name(file_name(title).lower(), taken, "-")
