"""The one error of bad input."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import islice

_ROWS_SHOWN = 5


@dataclass(frozen=True)
class Fault:
    """One thing wrong with one file. Rows count from 1, as in a spreadsheet; none means the whole file."""

    file: str
    rows: tuple[int, ...]
    problem: str
    remedy: str
    column: str = ""  # where its cells are at fault, and so stand empty in the table
    cells: tuple[str, ...] = ()  # what those cells held, row by row

    def __str__(self) -> str:
        place = ", ".join(filter(None, (self.file, rows_in_words(self.rows))))
        problem = self.problem if self.problem.endswith((".", "?")) or not self.remedy else f"{self.problem}."
        return f"{place}{': ' if place else ''}{problem} {self.remedy}".rstrip()


class InputError(ValueError):
    """The input cannot be used. `faults` lists everything that is wrong with it."""

    def __init__(self, faults: str | Fault | Iterable[Fault]) -> None:
        if isinstance(faults, str):
            faults = Fault("", (), faults, "")
        self.faults = (faults,) if isinstance(faults, Fault) else tuple(faults)
        super().__init__(self.faults)

    def __str__(self) -> str:
        if len(self.faults) == 1:
            return str(self.faults[0])
        return "\n".join(
            [f"The input has {len(self.faults)} faults:", *(f"- {each}" for each in self.faults)]
        )


def refusal(file: str, problem: str, remedy: str, *rows: int) -> InputError:
    """The error for a fault after which reading cannot go on."""
    return InputError(Fault(file, rows, problem, remedy))


def rows_in_words(rows: tuple[int, ...]) -> str:
    return f"row{'s' * (len(rows) > 1)} {some(rows, _ROWS_SHOWN)}" if rows else ""


def some(names: Collection[object], shown: int = 6) -> str:
    """The first few, and how many more there are."""
    more = f" and {len(names) - shown:,} more" if len(names) > shown else ""
    return ", ".join(map(str, islice(names, shown))) + more


def listed(values: Iterable[object], most: int = 8) -> str:
    """The first few distinct values, quoted, for a message."""
    return some([repr(str(value)[:60]) for value in dict.fromkeys(values)], most)
