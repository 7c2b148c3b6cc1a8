"""What a reader has to say of one file."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from networks.errors import Fault, InputError, rows_in_words
from networks.notes import Note, Rank


@dataclass(frozen=True)
class Log:
    """Notes on what was assumed or set aside, and the faults after which reading can go on."""

    file: str = ""
    notes: list[Note] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    encoding: str | None = None  # of text that is not Unicode
    demand_minutes: list[float] = field(default_factory=list)  # the periods that headers gave for demand
    headers: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # by file: what to read each as

    @property
    def demand_period(self) -> float | None:
        return self.demand_minutes[-1] if self.demand_minutes else None

    def about(self, file: str) -> "Log":
        """A log that adds to this one, on another file."""
        return replace(self, file=file)

    def note(self, text: str, rows: Iterable[int] = (), rank: Rank = Rank.NOTE, about: str = "") -> None:
        place = ", ".join(filter(None, (self.file, rows_in_words(tuple(rows)))))
        self.notes.append(Note(f"{place}: {text}" if place else text, rank, about))

    def doubt(self, text: str, rows: Iterable[int] = (), about: str = "") -> None:
        self.note(text, rows, Rank.DOUBT, about)

    def assume(self, text: str, about: str = "") -> None:
        self.note(text, (), Rank.ASSUMPTION, about)

    def fault(
        self, problem: str, remedy: str, rows: Iterable[int] = (), column: str = "", cells: Iterable[str] = ()
    ) -> None:
        self.faults.append(Fault(self.file, tuple(rows), problem, remedy, column, tuple(map(str, cells))))

    def raise_faults(self) -> None:
        if self.faults:
            raise InputError(self.faults)
