"""Messages that were worded for files and commands, in the names of the app's pages and fields."""

import re
from dataclasses import replace

from netdesign.inputs.settings import SPECS
from networks.errors import Fault, InputError
from networks.tidy.columns import SCHEMAS

_NAMES = {
    "travel_time",
    *SPECS,
    *(name for schema in SCHEMAS.values() for name in (*schema.texts, *schema.numbers)),
}
_PHRASES = {
    r"\b(in|its) network\.toml": "in Settings",
    r"\bnetwork\.toml|^--vary": "Settings",
    r", as in --set crs=(\S+?)\.?$": r", such as \1.",
    r"with --set new_lines=N": "by setting new_lines",
    r", compare --vary or scenario": " or the Compare page",
    r" To correct today's fare, edit it in the study\.": "",
    r"\(see --(\w[\w-]*)\)": r"(chosen by --\1 when the files are dropped in)",
    r"(?<![\w-])--([a-z]+)(-[a-z]+)?": lambda found: f"“{spaced(found[0][2:]).capitalize()}”",
}
_FILE = re.compile(r"\b(stations|links|markets|lines|projects)\.csv")
_QUOTED = re.compile(r"((?<!\w)'[^']*'(?!\w))")  # what the user typed


def spaced(name: str) -> str:
    return name.replace("_", " ").replace("-", " ")


def in_app_words(text: str, *, keeps_files: bool = False) -> str:
    """With `keeps_files`, the text is of dropped files, which go by their own names."""
    parts = _QUOTED.split(text)
    for at in range(0, len(parts), 2):
        for phrase, ours in _PHRASES.items():
            if not (keeps_files and "toml" in phrase):
                parts[at] = re.sub(phrase, ours, parts[at])  # type: ignore[call-overload]
        if not keeps_files:
            parts[at] = _FILE.sub(lambda found: found[1].capitalize(), parts[at])
        parts[at] = re.sub(
            r"\b\w+_\w+\b(?!\.\w)",
            lambda found: spaced(found[0]) if found[0] in _NAMES else found[0],
            parts[at],
        )
    return "".join(parts)


def without_place(faults: list[Fault] | tuple[Fault, ...]) -> InputError:
    """For a refusal that is shown where the value was typed."""
    return InputError(replace(fault, file="", rows=()) for fault in faults)
