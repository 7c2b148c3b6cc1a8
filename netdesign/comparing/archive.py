"""A comparison's folder. Each finished run is a result folder of its own, named by a hash of its inputs."""

import json
from dataclasses import replace
from pathlib import Path

from netdesign.comparing.trials import Attempt, Trial, value_text
from netdesign.results.result import Result
from netdesign.results.storage import open_result
from networks.errors import InputError
from networks.staging import check_target, staged_folder

MARKER = "comparison.json"
FORMAT, FORMAT_VERSION = "netdesign comparison", 1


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
    words = [case.solver, *(f"{key}-{value_text(value).replace(',', '')}" for key, value in pairs)]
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
        """The saved run with these inputs. One that is damaged counts as missing."""
        try:
            result = open_result(self.folder / run_folder(trial))
        except InputError:
            return None
        return Attempt(replace(result, network=trial.network), result.status, resumed=True)

    def keep(self, trial: Trial, result: Result) -> None:
        result.save(self.folder / run_folder(trial), map=False)
