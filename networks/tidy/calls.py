"""The cell in which a line lists its stations."""

import re
import unicodedata

JOIN = ">"
_BETWEEN = re.compile(rf"(?<=\s)-+{JOIN}|{JOIN}|\N{{RIGHTWARDS ARROW}}")
_AS_TYPED = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2013\u2014", "''\"\"---")


def folded(name: str) -> str:
    """The same for a name in any letter case, with any kind of space, quote, dash and accent mark."""
    return " ".join(unicodedata.normalize("NFKC", name).translate(_AS_TYPED).casefold().split())


def split_calls(cell: str) -> list[str]:
    return [call for part in _BETWEEN.split(cell) if (call := part.strip())]
