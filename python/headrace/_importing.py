"""Brings the arrays and tables that users give into a form that DLPack can share."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from headrace import _core
from headrace._batch import Batch


def owns_memory(value: Any) -> bool:
    """Returns whether it is certain that no other array shares this one's memory."""
    if isinstance(value, np.ndarray):
        return value.flags.owndata
    library = type(value).__module__.partition(".")[0]
    if library == "cupy":
        return value.base is None and type(value.data.mem).__name__ == "PooledMemory"
    if library == "torch" and (
        users := getattr(sys.modules["torch"]._C, "_storage_Use_Count", None)
    ):
        # Memory from another library cannot be resized. The two users are `value` and `storage`.
        storage = value.untyped_storage()
        return bool(storage.resizable() and users(storage._cdata) <= 2)
    return False


def as_columns(value: object) -> tuple[dict[str, Any], _core.Rows | None] | None:
    """Returns a table's columns and the rows that it came from, or None if it is no table."""
    if isinstance(value, np.ndarray):
        names = value.dtype.names
        return ({name: value[name] for name in names}, None) if names else None
    if isinstance(value, Batch):
        return (
            ({name: value[name] for name in value}, value._rows) if value._rows.is_table else None
        )
    if isinstance(value, Mapping):
        origin = getattr(value, "_origin", None)
        return dict(value), origin if isinstance(origin, _core.Rows) else None
    if hasattr(value, "columns") and hasattr(value, "items"):  # This is a pandas DataFrame.
        return dict(value.items()), None
    return None


def as_array(value: Any, name: str, is_column: bool) -> tuple[Any, list[str] | None]:
    """Returns an array that offers DLPack. Text becomes a list of texts, and indices into it."""
    if type(value) is not np.ndarray:
        if hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray):
            return (value.detach() if getattr(value, "requires_grad", False) else value), None
        if isinstance(value, np.ndarray) and np.any(getattr(value, "mask", False)):
            raise ValueError(f"{name} has masked values; fill them first")
        value = np.asarray(value)
    kind = value.dtype.kind
    if kind in "biuf" and value.itemsize <= 8:
        if value.dtype.isnative and value.flags.aligned:
            return value, None
        return value.astype(value.dtype.newbyteorder("=")), None
    if is_column and value.ndim == 1 and kind in "OSUT":
        items = (value.astype(str) if kind == "S" else value).tolist()
        places: dict[str, int] = {}
        if all(isinstance(item, str) for item in items):
            indices = [places.setdefault(item, len(places)) for item in items]
            return np.array(indices, np.uint32), list(places)
    text = ", or only strings" if is_column else ""
    raise TypeError(f"{name} holds {value.dtype}, and must hold booleans or real numbers{text}")
