"""Defines the package's exceptions and its warning."""

import os
import sys
import warnings


class Error(Exception):
    """A run has failed. If Python code raised an exception, that is this one's `__cause__`."""


class PipelineError(Error, ValueError):
    """A pipeline, a setting or the choice of a device is wrong, so nothing has run."""


class OutOfMemoryError(Error, MemoryError):
    """The host or the GPU has too little memory for the input."""


class InputWarning(UserWarning):
    """An input is damaged or doubtful, but the run has given what it could."""


def warn(message: str) -> None:
    """Issues an `InputWarning` from the line that has called the package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and os.path.dirname(frame.f_code.co_filename) == os.path.dirname(__file__):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, InputWarning, stacklevel=level)
