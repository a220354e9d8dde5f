"""Finds the nearest neighbours of points that are given as an array."""

import sys
from typing import Any, Literal

from headrace import _core
from headrace._clouds import Cloud
from headrace._hosts import host_for, searches
from headrace._pipeline import Pipeline
from headrace._values import ArrayLike, device_of, texts_of

# A search for at most this many neighbours in all, on a GPU and on the CPU, runs on the calling
# thread. That saves the start of a run, and is over too soon to need interrupting.
QUICK_NEIGHBOURS = 1 << 25, 1 << 18
MOST_PLANS = 32


def like(model: ArrayLike, array: _core.Array) -> Any:
    """Returns the array as one of the model's library, without a copy."""
    library = type(model).__module__.partition(".")[0]
    if library in ("torch", "cupy"):
        return sys.modules[library].from_dlpack(array)
    return array.numpy() if array.device == "cpu" else array


def checked(name: str, array: ArrayLike) -> ArrayLike:
    if isinstance(array, Cloud):
        return array.positions
    if not hasattr(array, "__dlpack__"):
        import numpy as np

        array = np.asarray(array)
    if len(array.shape) != 2 or not 2 <= array.shape[1] <= 8:
        raise ValueError(f"{name} must have the shape (rows, 2 to 8), not {tuple(array.shape)}")
    return array


def pipeline_for(inlets: tuple[str, ...], options: dict[str, str]) -> Pipeline:
    pipeline = Pipeline()
    for name in inlets:
        pipeline.inlet(name, "coordinates")
    ports = {name: name for name in inlets}
    return pipeline.add("nearest", "points.neighbours", ports, device=None, **options)


def planned_search(
    host: _core.Host, inlets: tuple[str, ...], options: dict[str, str]
) -> _core.Search:
    key = host, inlets, *options.items()
    if (search := searches.get(key)) is None:
        if len(searches) >= MOST_PLANS:
            searches.clear()
        pipeline = pipeline_for(inlets, options)._fed(host, {name: iter(()) for name in inlets})
        search = searches[key] = _core.Search(host, pipeline)
    return search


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
    options = texts_of({"k": k, "radius": radius, "method": method})
    rows = max(array.shape[0] for array in given.values())
    if isinstance(k, int) and rows * k <= QUICK_NEIGHBOURS[device == "cpu"]:
        search = planned_search(host_for(device, threads, ()), tuple(given), options)
        found = search(list(given.values()))
    else:
        pipeline = pipeline_for(tuple(given), options)
        found = pipeline.run(take="nearest", push=given, device=device, threads=threads)[
            "nearest"
        ]._rows
    indices, distances = found.matrices()
    return like(points, indices), like(points, distances)
