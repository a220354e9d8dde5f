"""Times nearest neighbour search, including building the tree.

The peer is CuPy's KDTree on a GPU, and nanoflann on the CPU.
"""

from collections.abc import Iterator
from pathlib import Path

import ceilings
import numpy as np
from bench import BOTH, GPU, Bench, Command, Job, installed, require, warm_on_gpu
from clouds import Points, positions_in, tiled_scan, uniform
from numpy.typing import NDArray
from rows import Beside, Row, Time, goal, power_of_two, times_as_long, times_faster

Answers = tuple[NDArray[np.int64], Points]
READ = "use: points.read_coordinates, with: {path: $input}"
FEWEST = 1024


def usual_cloud(bench: Bench) -> Path:
    return uniform(bench, bench.scaled(2**20, FEWEST))


def large_cloud(bench: Bench) -> Path:
    return uniform(bench, 16 * bench.scaled(2**20, FEWEST))


def scanned_cloud(bench: Bench) -> Path:
    las = tiled_scan(bench, bench.scaled(2**20, FEWEST))
    return bench.made(f"{las.stem}.npy", lambda file: np.save(file, positions_in(las)))


def answers(bench: Bench, file: Path, **params: object) -> Answers:
    result = bench.run("neighbours", file, **params).result
    return np.load(result / "indices.npy"), np.load(result / "distances.npy")


def check_sample(points: Points, rows: NDArray[np.int64], found: Answers) -> None:
    """Checks some points' neighbours by brute force.

    It skips points that are too far away along the first axis to be neighbours.
    """
    first_axis = points[:, 0].copy()
    for row, indices, distances in zip(rows, *found, strict=True):
        near = np.flatnonzero(np.abs(first_axis - first_axis[row]) <= 1.001 * distances[-1])
        near = near[near != row]
        true = np.sort(np.linalg.norm(points[near] - points[row], axis=1))[: len(indices)]
        named = np.linalg.norm(points[indices] - points[row], axis=1)
        require(
            len(true) == len({*indices} - {row}) == len(indices)
            and np.allclose([distances, named], true, rtol=1e-12, atol=0),
            f"the neighbours of point {row} are not those of a brute force",
        )


def check_search(bench: Bench, file: Path, k: int = 8) -> None:
    points = np.load(file)
    rows = np.random.default_rng(1).integers(0, len(points), 64)
    indices, distances = answers(bench, file, k=k)
    require(indices.shape == (len(points), k), f"{indices.shape} neighbours")
    check_sample(points, rows, (indices[rows], distances[rows]))


def check_by_queries(bench: Bench, file: Path) -> None:
    """Checks a few queries, for a cloud whose full result would take gigabytes.

    Each query is a point of the cloud, so it finds that point first.
    """
    points, queries = np.load(file), bench.new_folder() / "queries.npy"
    rows = np.random.default_rng(1).integers(0, len(points), 16)
    np.save(queries, points[rows])
    indices, distances = answers(bench, file, k=9, queries=queries)
    check_sample(points, rows, (indices[:, 1:], distances[:, 1:]))


def stage_time(bench: Bench, file: Path, stage: str, runs: int, options: Command = ()) -> Time:
    pipeline = bench.pipeline(points=READ, search=f"from: points, {stage}")
    return Time(bench.run_warm(pipeline, file, *options, runs=runs).warm_seconds("search"))


def search_time(bench: Bench, file: Path, runs: int = 10, **options: object) -> Time:
    return stage_time(bench, file, f"use: points.neighbours, with: {options}", runs)


def cupy_time(points: Points) -> Time | None:
    """Times CuPy's search for 9 neighbours, since it also finds each point itself."""
    if not (spatial := installed("cupyx.scipy.spatial")):
        return None
    there = installed("cupy").asarray(points)
    return Time(warm_on_gpu(lambda: spatial.KDTree(there).query(there, k=9)))


def peer_of(bench: Bench, file: Path) -> Beside:
    if bench.on_gpu:
        return Beside("CuPy's `KDTree`", cupy_time(np.load(file)))
    return Beside("nanoflann", stage_time(bench, file, "use: peer.nanoflann", 3, bench.peer_stages))


def shape_of(file: Path) -> tuple[int, ...]:
    return tuple(np.load(file, mmap_mode="r").shape)


def ceiling_of(bench: Bench, file: Path, k: int = 8) -> Beside | None:
    """Returns the time to read each point once, and write each neighbour's index and distance."""
    count, dimensions = shape_of(file)
    return ceilings.copy_of(bench, count * (8 * dimensions + 16 * k))


def title_of(file: Path, kind: str = "uniform", k: int = 8) -> str:
    count, dimensions = shape_of(file)
    space = f" in {dimensions} dimensions" if dimensions != 3 else ""
    return f"{k} neighbours, {power_of_two(count)} {kind} points{space}"


def measure_search(bench: Bench) -> Iterator[Row]:
    usual = usual_cloud(bench)
    check_search(bench, usual)
    even = search_time(bench, usual)
    targets = [times_faster(8), goal(times_faster(14))] if bench.on_gpu else [times_faster(1)]
    yield Row(title_of(usual), even, peer_of(bench, usual), ceiling_of(bench, usual), targets)

    scan = scanned_cloud(bench)
    check_search(bench, scan)
    title, time, ceiling = (
        title_of(scan, "scanned"),
        search_time(bench, scan),
        ceiling_of(bench, scan),
    )
    yield Row(title, time, peer_of(bench, scan), ceiling, [] if bench.on_gpu else targets)
    if bench.on_gpu:
        yield Row(title, time, Beside("uniform points", even), ceiling, [times_as_long(2)])


def measure_scaling(bench: Bench) -> Iterator[Row]:
    usual, large = usual_cloud(bench), large_cloud(bench)
    check_by_queries(bench, large)
    yield Row(
        title_of(large),
        search_time(bench, large),
        Beside(f"{power_of_two(shape_of(usual)[0])} points", search_time(bench, usual)),
        ceiling_of(bench, large),
        [times_as_long(20)] * bench.on_gpu,
    )


def measure_wide(bench: Bench) -> Iterator[Row]:
    for k, dimensions in (32, 3), (128, 3), (8, 8):
        file = uniform(bench, bench.scaled(2**18, FEWEST), dimensions)
        check_search(bench, file, k)
        time = search_time(bench, file, 3, k=k)
        yield Row(title_of(file, k=k), time, ceiling=ceiling_of(bench, file, k))


def shifted_rows(bench: Bench, file: Path) -> Iterator[Row]:
    check_search(bench, file)
    indices, distances = answers(bench, file)
    exact = Beside("`exact`", search_time(bench, file))
    for orders, window in (1, 1), (6, 1), (1, 6):
        found, apart = answers(bench, file, method="shifted", orders=orders, window=window)
        recall = (found[:, :, None] == indices[:, None, :]).any(2).mean()
        yield Row(
            f"{title_of(file)}, `shifted`, `orders={orders}`, `window={window}`",
            search_time(bench, file, 3, method="shifted", orders=orders, window=window),
            exact,
            remark=f"recall {recall:.4f}, RMSE {np.sqrt(np.mean((apart - distances) ** 2)):.1e}",
        )


def measure_recall(bench: Bench) -> Iterator[Row]:
    for power, dimensions in (10, 3), (12, 3), (15, 3), (18, 3), (20, 3), (18, 8):
        yield from shifted_rows(bench, uniform(bench, bench.scaled(2**power, FEWEST), dimensions))


JOBS = [
    Job(
        "neighbours",
        "Exact search on uniform and scanned points, beside CuPy or nanoflann",
        measure_search,
        BOTH,
        [usual_cloud, scanned_cloud],
        lambda bench: bench.on_gpu and cupy_time(np.random.default_rng(1).random((FEWEST, 3))),
    ),
    Job(
        "neighbours-large", "16 times the points", measure_scaling, GPU, [usual_cloud, large_cloud]
    ),
    Job("neighbours-wide", "Large k, and eight dimensions", measure_wide),
    Job("neighbours-recall", "Recall, error and time of shifted sorting", measure_recall),
]
