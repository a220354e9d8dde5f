"""Describes the values that the package's functions take."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

Path: TypeAlias = str | os.PathLike[str]
# An option's value is written as in a pipeline file. None leaves the option at its default.
Value: TypeAlias = Path | bool | int | float | Sequence[Path | int | float] | None
# This is any array that offers DLPack, or anything that NumPy can make an array of.
ArrayLike: TypeAlias = Any
# This names the stage that feeds another, several for a list port, or one for each port.
Source: TypeAlias = str | Sequence[str] | Mapping[str, str] | None


def device_of(array: ArrayLike) -> str:
    """Returns where an array lies: "cpu" or "cuda:N"."""
    kind, index = array.__dlpack_device__() if hasattr(array, "__dlpack_device__") else (1, 0)
    return f"cuda:{index}" if kind in (2, 13) else "cpu"  # DLPack's 13 is CUDA's managed memory.


def text_of(value: object) -> str:
    """Returns a value as `--set` takes it."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int | float):
        return repr(value)
    if isinstance(value, str | os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, list | tuple):
        return ",".join(text_of(item).replace("\\", "\\\\").replace(",", "\\,") for item in value)
    raise TypeError(f"an option takes text, a path, a number or a list of them, not {value!r}")


def texts_of(values: Mapping[str, Value]) -> dict[str, str]:
    return {name: text_of(value) for name, value in values.items() if value is not None}
