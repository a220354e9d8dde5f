"""Reads and writes point clouds as arrays."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from copy import deepcopy
from importlib import import_module
from typing import Any

from headrace import _core
from headrace._files import write_file
from headrace._pipeline import Pipeline
from headrace._values import ArrayLike, Path, device_of


class Cloud(dict[str, Any]):
    """A point cloud, as a dict with an array for each attribute, such as "x" and "classification".

    It remembers its file's coordinate system, grid and header for `write_cloud`. Columns may be
    changed, added and removed.
    """

    def __init__(self, columns: Mapping[str, Any], _origin: _core.Rows | str | None = None) -> None:
        super().__init__(columns)
        self._origin = _origin  # This is the file's table, or only its coordinate system.

    @property
    def crs(self) -> str | None:
        """The coordinate system, as WKT or a code, or None if the file states none."""
        return self._origin.crs() if isinstance(self._origin, _core.Rows) else self._origin

    @property
    def positions(self) -> Any:
        """A new NumPy array of x, y and z, with the shape (points, 3)."""
        import numpy as np

        return np.stack([self[axis] for axis in "xyz"], axis=1)

    def select(self, rows: Any) -> Cloud:
        """Returns the cloud of the points that a mask, a slice or an array of indices picks.

        A column that is an `Array` on a GPU is copied to the host.
        """
        return Cloud(
            {
                name: (c.numpy() if isinstance(c, _core.Array) else c)[rows]
                for name, c in self.items()
            },
            self._origin,
        )

    def copy(self) -> Cloud:
        """Returns another cloud that shares this one's arrays."""
        return Cloud(self, self._origin)

    def __or__(self, columns: Mapping[str, Any]) -> Cloud:  # type: ignore[override]
        return Cloud({**self, **columns}, self._origin)

    def __deepcopy__(self, memo: dict[int, Any]) -> Cloud:
        return Cloud(deepcopy(dict(self), memo), self._origin)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle keeps the coordinate system, but not the rest of the file's header."""
        return Cloud, (dict(self), self.crs)

    def to_pandas(self) -> Any:
        """Returns a copy as a `pandas.DataFrame`, with the coordinate system in `attrs["crs"]`."""
        import numpy as np

        pd = import_module("pandas")

        frame = pd.DataFrame({name: np.asarray(column) for name, column in self.items()})
        frame.attrs["crs"] = self.crs
        return frame


def read_cloud(
    path: Path,
    *,
    where: str | None = None,
    columns: str | Sequence[str] | None = None,
    assume_crs: str | None = None,
    salvage: bool = False,
    device: object = "cpu",
) -> Cloud:
    """Reads a point file in any format that Headrace knows.

    The columns are NumPy arrays. With `device="cuda"` the file is decoded on the GPU, and they are
    `Array`s that stay there. The other arguments are the params of `scan-convert`.
    """
    pipeline = Pipeline()
    pipeline.add(
        "points",
        "points.read",
        path="$input",
        columns=columns,
        assume_crs=assume_crs,
        salvage=salvage,
    )
    pipeline.add("some", "points.select", "points", where=where)
    pipeline.add("table", "points.to_table", "some")
    table = pipeline.run(path, take="table", device=device)["table"]
    cloud = Cloud({name: table[name] for name in table}, table._rows.without_rows())
    for name, column in cloud.items():
        if isinstance(column, _core.Array) and column.device == "cpu":
            cloud[name] = column.numpy()
    return cloud


def write_cloud(
    path: Path,
    cloud: Mapping[str, ArrayLike] | ArrayLike,
    *,
    crs: str | None = None,
    grid: float | None = None,
    overwrite: bool = False,
) -> None:
    """Writes points in the format that the path's extension names, such as .laz, .copc.laz or .ply.

    `cloud` is a `Cloud`, a dict or DataFrame with the columns x, y and z and any others, or an
    array of shape (points, 3). `crs` states the coordinate system, and `grid` is the step that
    coordinates are rounded to. An existing file is replaced only with `overwrite`.
    """
    from headrace._importing import as_columns

    table = as_columns(cloud)
    columns = table[0] if table else {"positions": cloud}
    if crs is None and table and table[1] is None:
        crs = cloud.crs if isinstance(cloud, Cloud) else getattr(cloud, "attrs", {}).get("crs")
    pipeline = Pipeline().inlet("table", "table")
    pipeline.add("points", "points.from_table", "table", crs=crs)
    pipeline.add("file", "points.write", "points", grid=grid)
    device = max(map(device_of, columns.values()), default="cpu")
    write_file(pipeline, {"table": cloud if table else columns}, device, path, overwrite)
