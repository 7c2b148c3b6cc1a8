"""What a result folder held when it was saved, so that nothing typed into it is overwritten or overlooked."""

import errno
import hashlib
import json
import logging
import os
import shutil
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any

from netdesign.inputs.network_data import NetworkData
from netdesign.results.reporting import FORMAT, FORMAT_VERSION
from networks.errors import InputError, listed, refusal
from networks.formats.archive import visible
from networks.staging import check_target
from networks.stored.folder import ENDINGS

SUMMARY, CHECKSUMS, INPUTS = "summary.json", "checksums.json", "inputs"
MAP, REPORT = "map.html", "report.html"
_EARLIER = "earlier"  # the folder, inside a result's, of those that it has taken the place of


def read_summary(folder: Path) -> dict[str, Any] | None:
    """None unless the folder holds a result. One from a newer release is refused."""
    summary = _read_json(folder / SUMMARY)
    if summary.get("format") != FORMAT or not isinstance(summary.get("format_version"), int):
        return None
    if summary["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{folder} is a result in format {summary['format_version']}, and this netdesign knows formats "
            f"up to {FORMAT_VERSION}. Upgrade netdesign."
        )
    return summary


def is_result(folder: Path) -> bool:
    return read_summary(folder) is not None


def write_checksums(draft: Path, folder: Path, network: NetworkData) -> None:
    """Of all that is in the draft of this folder, but the pages, which may be drawn again."""
    files = sorted(path for path in draft.rglob("*") if path.is_file() and path.suffix != ".html")
    record = {
        "study": _study(network, folder),
        "network": network.fingerprint,
        "files": {path.relative_to(draft).as_posix(): _checksum(path) for path in files},
    }
    (draft / CHECKSUMS).write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")


def saved_files(folder: Path) -> dict[str, str]:
    """The checksum of each file that was saved there."""
    files = _read_json(folder / CHECKSUMS).get("files")
    return files if isinstance(files, dict) else {}


def require_intact(folder: Path, name: str) -> None:
    """As a sync or a merge of two results may leave it, the file would open and give another's figures."""
    if (saved := saved_files(folder).get(name)) and _checksum(folder / name) not in (saved, None):
        raise ValueError(f"{name} is not the one that was saved")


def edited_inputs(folder: Path) -> list[str]:
    """The files of the result's network that were changed, added or deleted."""
    saved = saved_files(folder)
    if not saved or not (folder / INPUTS).is_dir():
        raise FileNotFoundError(f"{CHECKSUMS} or {INPUTS} is missing")
    names = {name for name in saved if name.startswith(f"{INPUTS}/")} | _input_files(folder)
    return [name for name in sorted(names) if _checksum(folder / name) != saved.get(name)]


def check_result_folder(folder: Path, network: NetworkData) -> None:
    """Raise now if a result of this network could not be saved there."""
    target = check_target(folder, lambda found: may_replace(found, network))
    parent = next(each for each in target.parents if each.exists())
    if not os.access(parent, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(parent))


def may_replace(folder: Path, network: NetworkData) -> bool:
    """Whether the folder holds a result. Raises if replacing it would lose something of the user's."""
    if not is_result(folder):
        return False
    record = _read_json(folder / CHECKSUMS)
    is_source = network.tables.path and Path(network.tables.path).is_relative_to(folder.resolve() / INPUTS)
    if is_source and record.get("network") != network.fingerprint:
        raise refusal(str(folder), "holds the network that is being solved", "Choose another output folder.")
    if saved := saved_files(folder):
        names = sorted({*saved, *_input_files(folder)} - {name for name in saved if name.endswith(".npz")})
        if edited := [name for name in names if _checksum(folder / name) not in (saved.get(name), None)]:
            remedy = "Choose another output folder, or move what you edited out of this one."
            raise refusal(str(folder), f"was edited after it was saved ({listed(edited)})", remedy)
    return True


def holds_another_study(folder: Path, network: NetworkData) -> bool:
    record = _read_json(folder / CHECKSUMS)
    return bool(record) and not _is_same_study(record, folder, network)


def keep_earlier(folder: Path, draft: Path, network: NetworkData) -> None:
    """Copy into the draft a result that is of another study, or that cannot show that it is unedited."""
    record = _read_json(folder / CHECKSUMS)
    if not is_result(folder) or _is_same_study(record, folder, network):
        return
    name = next(
        name for name in (f"{_EARLIER}/{number}" for number in count(1)) if not (folder / name).exists()
    )
    shutil.copytree(
        folder, draft / name, symlinks=True, ignore=lambda at, _: [_EARLIER] * (Path(at) == folder)
    )
    logging.getLogger("netdesign").warning("The result that was in %s is kept in %s.", folder, folder / name)


def _is_same_study(record: Mapping[str, Any], folder: Path, network: NetworkData) -> bool:
    return record.get("study") == _study(network, folder) or record.get("network") == network.fingerprint


def _study(network: NetworkData, folder: Path) -> str:
    """Where the network was read, as seen from the result, so the two may move together. No path shows."""
    place = network.tables.path or network.name
    if network.tables.path and Path(place).drive == folder.resolve().drive:
        place = Path(os.path.relpath(place, folder.resolve())).as_posix()
    return hashlib.sha256(os.fsencode(place)).hexdigest()


def _input_files(folder: Path) -> set[str]:
    files = visible(folder / INPUTS) if (folder / INPUTS).is_dir() else []
    return {f"{INPUTS}/{file.name}" for file in files if file.suffix.lower() in ENDINGS}


def _checksum(path: Path) -> str | None:
    """None for a missing file. Line endings do not count, since version control may change them."""
    if not path.is_file():
        return None
    content = path.read_bytes()
    return hashlib.sha256(content if path.suffix == ".npz" else content.replace(b"\r\n", b"\n")).hexdigest()


def _read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}
