"""A comparison's folder. Each finished run is a result folder of its own, named by a hash of its inputs."""

import hashlib
import json
import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import chain, count, takewhile
from pathlib import Path

from netdesign.api.result import open_result
from netdesign.comparing.trials import Attempt, Trial, value_text
from netdesign.wording import file_name
from networks.errors import InputError
from networks.staging import check_target, staged_file, staged_folder

MARKER = "comparison.json"
FORMAT, FORMAT_VERSION = "netdesign comparison", 1
_LOG = logging.getLogger("netdesign")


def is_comparison(folder: Path) -> bool:
    """Whether the folder holds a comparison that we may add to. One from a newer release is refused."""
    try:
        marker = json.loads((folder / MARKER).read_bytes())
        is_ours, is_newer = marker["format"] == FORMAT, marker["format_version"] > FORMAT_VERSION
    except (OSError, ValueError, LookupError, TypeError):
        return False
    if is_ours and is_newer:
        raise InputError(f"{folder} was written by a newer netdesign. Upgrade, or choose another folder.")
    return is_ours


def run_folder(trial: Trial) -> str:
    """Where a run is kept, inside the comparison's folder."""
    case = trial.case
    pairs = [*case.settings, *([] if case.gamma is None else [("gamma", case.gamma)])]
    words = [
        file_name(case.option) if case.option else case.solver,
        *(f"{key}-{value_text(value).replace(',', '')}" for key, value in pairs),
    ]
    return f"runs/{'_'.join(words)[:80]}_start-{trial.start}_{trial.key}"


class Archive:
    """Only ever adds runs, so that those of an earlier, wider comparison can still be resumed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.expanduser()
        if not is_comparison(self.folder):
            check_target(folder, may_replace=is_comparison)

    def claim(self) -> None:
        """Make the folder, once it is sure that there will be something to put in it."""
        if not is_comparison(self.folder):
            marker = {"format": FORMAT, "format_version": FORMAT_VERSION}
            with staged_folder(self.folder, may_replace=is_comparison) as staging:
                (staging / MARKER).write_text(json.dumps(marker), encoding="utf-8")

    def find(self, trial: Trial) -> Attempt | None:
        """The saved run with these inputs. One that is damaged, or whose inputs were edited, is missing."""
        for name in takewhile(lambda name: (self.folder / name).exists(), _names(run_folder(trial))):
            with suppress(InputError):
                result = open_result(self.folder / name)
                result = replace(result, network=trial.network)
                return Attempt(result, result.status, resumed=True, folder=name)
        return None

    def keep(self, trial: Trial, attempt: Attempt) -> Attempt:
        """Save the run, if it has a result: beside its folder, if that holds the user's edits."""
        names = _names(run_folder(trial))
        while attempt.result is not None:
            folder = self.folder / (name := next(names))
            try:
                attempt.result.save(folder, map=False)
                return replace(attempt, folder=name)
            except InputError:
                if not folder.exists():
                    raise
                _LOG.warning("%s has been changed, so it stays as it is. The run is saved beside it.", folder)
        return attempt

    def write(self, writers: Mapping[str, Callable[[Path], object]]) -> None:
        """Write the summaries, which then appear together. One that may have been edited moves aside."""
        self.claim()
        marker = json.loads((self.folder / MARKER).read_bytes())
        # Until the files are in place, the ones that they replace are ours too.
        written, replaced = (
            dict(each) if isinstance(each := marker.get(key), dict) else {} for key in ("written", "replaced")
        )
        with ExitStack() as stack:
            drafts = {name: stack.enter_context(staged_file(self.folder / name)) for name in writers}
            for name, write in writers.items():
                write(drafts[name])
            for name, draft in drafts.items():
                if (file := self.folder / name).exists():
                    if (digest := _digest(file)) in (written.get(name), replaced.get(name)):
                        replaced[name] = digest
                    else:
                        _move_aside(file)
                written[name] = _digest(draft)
            with staged_file(self.folder / MARKER) as draft:
                marker |= {"written": written, "replaced": replaced}
                draft.write_text(json.dumps(marker), encoding="utf-8")


def _move_aside(file: Path) -> None:
    places = (file.with_stem(stem) for stem in _names(f"{file.stem}-earlier"))
    aside = file.rename(next(place for place in places if not place.exists()))
    _LOG.warning("%s may have been edited, so it is kept as %s.", file, aside.name)


def _names(first: str) -> Iterator[str]:
    return chain([first], (f"{first}-{number}" for number in count(2)))


def _digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()
