"""Finds the nearest neighbours of points that are given as an array."""

import sys
from typing import Any, Literal

from headrace import _core
from headrace._pipeline import Pipeline
from headrace._values import ArrayLike, device_of


def like(model: ArrayLike, array: _core.Array) -> Any:
    """Returns the array as one of the model's library, without a copy."""
    library = type(model).__module__.partition(".")[0]
    if library in ("torch", "cupy"):
        return sys.modules[library].from_dlpack(array)
    return array.numpy() if array.device == "cpu" else array


def checked(name: str, array: ArrayLike) -> ArrayLike:
    if not hasattr(array, "__dlpack__"):
        import numpy as np

        array = np.asarray(array)
    if len(array.shape) != 2 or not 2 <= array.shape[1] <= 8:
        raise ValueError(f"{name} must have the shape (rows, 2 to 8), not {tuple(array.shape)}")
    return array


def neighbours(
    points: ArrayLike,
    k: int = 8,
    *,
    queries: ArrayLike = None,
    radius: float | None = None,
    method: Literal["exact", "shifted"] = "exact",
    threads: int | None = None,
) -> tuple[Any, Any]:
    """Finds each point's `k` nearest other points, or each query's `k` nearest points.

    `points` and `queries` have the shape (rows, 2 to 8), and lie on one device, where the search
    then runs. Returns the int64 indices and the float64 distances, nearest first, with the shape
    (rows, k). They are arrays of the points' own library, on the points' device. Where there are
    too few neighbours, or too few within `radius`, the index is -1 and the distance infinite.
    """
    points = checked("points", points)
    device = device_of(points)
    given = {"points": points}
    if queries is not None:
        queries = given["queries"] = checked("queries", queries)
        if queries.shape[1] != points.shape[1]:
            raise ValueError(
                f"the points have {points.shape[1]} axes, and the queries {queries.shape[1]}"
            )
        if device_of(queries) != device:
            raise ValueError(f"the points lie on {device}, and the queries on {device_of(queries)}")
    pipeline = Pipeline()
    for name in given:
        pipeline.inlet(name, "coordinates")
    ports = {name: name for name in given}
    pipeline.add("nearest", "points.neighbours", ports, k=k, radius=radius, method=method)
    found = pipeline.run(take="nearest", push=given, device=device, threads=threads)
    indices, distances = found["nearest"]._rows.matrices()
    return like(points, indices), like(points, distances)
