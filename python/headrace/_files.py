"""Has a pipeline write one file that the caller names."""

import errno
import os
import pathlib
from collections.abc import Mapping
from typing import Any

from headrace._pipeline import Pipeline
from headrace._stream import naming
from headrace._values import Path


def write_file(
    pipeline: Pipeline, push: Mapping[str, Any], device: str, path: Path, overwrite: bool
) -> None:
    """Has the pipeline's stage "file" write into a new folder, and moves what it wrote into place.

    Some formats are several files. None of them appears unless all have been written.
    """
    import tempfile

    target = pathlib.Path(path)

    def refuse_existing(names: list[str]) -> None:
        for file in (target.parent / name for name in names):
            if os.path.lexists(file) and not overwrite:
                raise FileExistsError(
                    errno.EEXIST, "The file exists; overwrite=True replaces it", str(file)
                )

    if "{stem}" in target.name:
        raise ValueError(f"{target}: a file's name cannot hold {{stem}}")
    refuse_existing([target.name])
    if not target.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, "There is no such folder", str(target.parent))
    pipeline.set("file.file", target.name)
    with tempfile.TemporaryDirectory(prefix=".headrace-", dir=target.parent) as temporary:
        folder = pathlib.Path(temporary, "result")
        with naming(str(target)):
            names = pipeline.run(push=push, output=folder, device=device).report.files
        refuse_existing(names)
        for name in names:
            os.replace(folder / name, target.parent / name)
