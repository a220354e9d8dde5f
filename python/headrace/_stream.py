"""Follows a run inside this process, and gives its batches and its report."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from headrace import _core
from headrace._batch import Batch
from headrace._errors import Error, PipelineError, warn

# This much of the GPU's memory is kept after a stream, so that short inputs need not allocate it.
KEPT_BYTES = 1 << 30


class Report(NamedTuple):
    """What a finished run did. The fields mean what they do in run.json."""

    seconds: float
    stage_seconds: dict[str, float]
    bytes_to_device: int
    bytes_to_host: int
    decoder: str
    damaged: bool
    warnings: list[str]
    files: list[str]


class Outputs(dict[str, Batch]):
    """All the rows of each output that was taken, by name. One that gave nothing is left out."""

    report: Report

    def __missing__(self, name: str) -> Batch:
        raise KeyError(f"{name!r} was not taken, or gave no rows; those with rows are {list(self)}")


@contextmanager
def naming(file: str) -> Iterator[None]:
    """Starts the message of a failure with a file's name."""
    try:
        yield
    except Error as error:
        if file and not isinstance(error, PipelineError):
            error.args = (f"{file}: {error}",)
        raise


def finish(run: _core.Run, input_name: str) -> Report:
    """Waits for the run, and raises its failure or issues its warnings."""
    with naming(input_name):
        report = Report(**run.finish())
    for text in report.warnings:
        warn(f"{input_name}: {text}" if input_name else text)
    return report


class Stream:
    """Iterates over the batches of a run that goes on in the background.

    The run waits while the loop is behind. It is cancelled and freed by `close`, at the end of a
    `with` block, or when the stream is dropped, as it is when a `for` loop is left early.
    """

    report: Report | None = None
    """This is set once the last batch has been taken."""

    def __init__(self, run: _core.Run, host: _core.Host, input_name: str) -> None:
        self._run: _core.Run | None = run
        self._host = host
        self._input_name = input_name
        self._is_shared = True  # Other stages may still be reading a batch.

    def __iter__(self) -> Stream:
        return self

    def __next__(self) -> Batch:
        if (run := self._run) is None:
            raise StopIteration
        try:
            if taken := run.next():
                return Batch(taken[1].read_only() if self._is_shared else taken[1])
            if self._run is not None:
                self.report = finish(run, self._input_name)
            raise StopIteration
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Cancels the run if it is still under way. The batches that it has given stay valid."""
        run, self._run = self._run, None
        if run is not None:
            run.close()
            self._host.release_memory(KEPT_BYTES)

    def __enter__(self) -> Stream:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __del__(self) -> None:
        self.close()
