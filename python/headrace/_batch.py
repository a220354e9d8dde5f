"""Defines the batches that pipelines give to Python code."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any

from headrace import _core

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import DTypeLike, NDArray


class Batch:
    """Consecutive rows of a stream, such as frames, slices or the rows of a table.

    `batch[name]` gives one of its arrays, and `dict(batch)` all of them. A batch that has only one
    array offers DLPack itself, as in `torch.from_dlpack(batch)`. `len(batch)` counts the rows.
    """

    def __init__(self, rows: _core.Rows) -> None:
        self._rows = rows
        self._arrays = rows.arrays()

    def __len__(self) -> int:
        return self._rows.count

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def keys(self) -> list[str]:
        """Returns the names of the arrays, which for a table are its columns."""
        return list(self._arrays)

    def __getitem__(self, name: str) -> Any:
        """Returns an `Array`, or for a column of text a NumPy array of strings."""
        if not isinstance(name, str):
            raise TypeError("a batch is indexed by name; for rows, index batch.numpy()")
        if name not in self._arrays:
            raise KeyError(f"there is no {name!r}; the batch has {', '.join(self._arrays)}")
        if name not in self._texts:
            return self._arrays[name]
        import numpy as np

        return np.array(self._texts[name], dtype=object)[self._arrays[name].numpy()]

    @cached_property
    def _texts(self) -> dict[str, list[str]]:
        return self._rows.texts()

    @property
    def array(self) -> _core.Array:
        """The batch's only array. It is a ValueError if there are several."""
        if len(self._arrays) != 1:
            raise ValueError(
                f"the batch has the arrays {', '.join(self._arrays)}, so take one by its name; "
                "the stage image.to_tensor packs a frame's planes into one RGB array"
            )
        return next(iter(self._arrays.values()))

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the only array."""
        return self.array.shape

    @property
    def device(self) -> str:
        """Where the arrays lie: "cpu", or "cuda:N" if any is on a GPU."""
        return max((array.device for array in self._arrays.values()), default="cpu")

    @cached_property
    def numbers(self) -> NDArray[np.int64]:
        """Each row's number in its source, such as the frame number, counted from 0."""
        return self._rows.numbers()

    @cached_property
    def times(self) -> NDArray[np.float64]:
        """The second at which each row starts, or NaN if the source has no times."""
        return self._rows.times()

    def numpy(self) -> NDArray[Any]:
        """Returns the only array for NumPy. That copies it only if it lies on a GPU."""
        return self.array.numpy()

    def to_pandas(self) -> Any:
        """Returns a copy as a `pandas.DataFrame`, with the rows' numbers as its index.

        Rows with times get a column `time`. A column with several numbers in each row becomes
        NAME_0, NAME_1 and so on.
        """
        import numpy as np

        pd = import_module("pandas")

        columns: dict[str, Any] = {} if np.isnan(self.times).all() else {"time": self.times}
        for name in self:
            values = np.asarray(self[name])
            if values.ndim == 1:
                columns[name] = values
                continue
            flat = values.reshape(len(values), int(np.prod(values.shape[1:])))
            columns.update({f"{name}_{index}": part for index, part in enumerate(flat.T)})
        return pd.DataFrame(columns, pd.Index(self.numbers, name=self._rows.row_kind))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return self.array.__array__(dtype, copy)

    def __dlpack__(self, **request: Any) -> Any:
        return self.array.__dlpack__(**request)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.array.__dlpack_device__()

    def __repr__(self) -> str:
        arrays = ", ".join(f"{name}: {a.dtype}{list(a.shape)}" for name, a in self._arrays.items())
        return f"<headrace.Batch on {self.device}: {arrays}>"
