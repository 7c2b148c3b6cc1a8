"""A study's designs and comparisons. Each is the folder that a command would write, with a note beside."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any, ClassVar, Self

from netdesign.api.network import Network
from netdesign.api.result import Result, open_result
from netdesign.comparing.archive import MARKER
from netdesign.results.guarding import SUMMARY
from netdesign.web.kept.differences import essence
from netdesign.web.kept.records import free_folder, free_name, read_record, write_record
from netdesign.web.kept.study import Study
from networks.errors import InputError

_ABOUT, _DELETED = "about.json", ".deleted"

_just_made: dict[tuple[Path, float], Result] = {}  # is shown next, and has its tables worked out


@dataclass(frozen=True)
class Output:
    folder: Path
    parent: ClassVar[str]
    mark: ClassVar[str]  # the file that each of its kind has

    @classmethod
    def all(cls, study: Study, deleted: bool = False) -> dict[str, Self]:
        """By the name in its address, the newest first."""
        parent = study.folder / cls.parent / (_DELETED if deleted else "")
        found = [cls(file.parent) for file in parent.glob(f"[!.]*/{cls.mark}")]
        return {each.slug: each for each in sorted(found, key=lambda each: each.made, reverse=True)}

    @classmethod
    def make(cls, study: Study, title: str, write: Callable[[Path], object], **about: Any) -> Self:
        title = free_name(title, [each.title for each in cls.all(study).values()])
        folder = free_folder(title, study.folder / cls.parent, study.folder / cls.parent / _DELETED)
        write(folder)
        write_record(folder / _ABOUT, {"title": title, "made": datetime.now().isoformat(), **about})
        return cls(folder)

    @property
    def slug(self) -> str:
        return self.folder.name

    @cached_property
    def about(self) -> dict[str, Any]:
        """Empty for one that a command has put here."""
        return read_record(self.folder / _ABOUT)

    @property
    def title(self) -> str:
        return self.about.get("title", self.slug)

    @property
    def made(self) -> datetime:
        made = self.about.get("made")
        return datetime.fromisoformat(made) if made else datetime.fromtimestamp(self.stamp)

    @property
    def stamp(self) -> float:
        return (self.folder / self.mark).stat().st_mtime

    @property
    def essence(self) -> str:
        """Of the study that it was made for."""
        return self.about.get("essence", "")

    def answers(self, network: Network | None) -> bool:
        return network is not None and essence(network) == self.essence

    def note(self, **about: Any) -> None:
        write_record(self.folder / _ABOUT, self.about | about)

    def delete(self) -> None:
        (self.folder.parent / _DELETED).mkdir(exist_ok=True)
        self.folder.rename(free_folder(self.slug, self.folder.parent / _DELETED))

    def restore(self) -> None:
        parent = self.folder.parent.parent
        taken = [type(self)(file.parent).title for file in parent.glob(f"[!.]*/{self.mark}")]
        self.note(title=free_name(self.title, taken))
        self.folder.rename(free_folder(self.slug, parent))


class KeptDesign(Output):
    parent, mark = "designs", SUMMARY

    @classmethod
    def keep(cls, study: Study, title: str, result: Result, tiles: str, origin: str = "") -> "KeptDesign":
        """`origin` says what it was made from, as in "from a sketch"."""
        save = partial(result.save, tiles=tiles)
        kept = cls.make(study, title, save, origin=origin, essence=essence(result.network))
        _just_made.clear()
        _just_made[kept.folder, kept.stamp] = result
        return kept

    @cached_property
    def summary(self) -> dict[str, Any]:
        return read_record(self.folder / SUMMARY)

    @property
    def essence(self) -> str:
        with suppress(InputError):  # of a damaged result, which its own page explains
            return super().essence or essence(self.result.network)
        return ""

    @property
    def result(self) -> Result:
        return _just_made.get((self.folder, self.stamp)) or _opened(self.folder, self.stamp)


class KeptComparison(Output):
    parent, mark = "comparisons", MARKER


@lru_cache(maxsize=4)
def _opened(folder: Path, _stamp: float) -> Result:
    return open_result(folder)
