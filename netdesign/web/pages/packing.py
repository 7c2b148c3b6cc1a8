"""Files that are made only to be downloaded."""

import io
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path

from networks.staging import scratch_folder


def zipped(folder: Path, files: Iterable[Path]) -> io.BytesIO:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for file in sorted(filter(Path.is_file, files)):
            archive.write(file, file.relative_to(folder))
    packed.seek(0)
    return packed


def written(save: Callable[[Path], object], name: str) -> io.BytesIO:
    """The content of the file that `save` writes under this name."""
    with scratch_folder() as scratch:
        save(scratch / name)
        return io.BytesIO((scratch / name).read_bytes())
