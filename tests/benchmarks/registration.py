"""Times scan-register beside PDAL's ICP, and counts its right, refused and wrong poses."""

import json
import shutil
import struct
import subprocess
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import stations
from bench import BOTH, Bench, Job, Run, execute, load, require
from clouds import positions_in
from rows import Beside, Row, Time, as_fast_as, times_faster
from stations import Array, Pair, Scanner, moved, pair_of, pose_error

RIGHT = 0.002  # A pose is right if it moves the points by less than this RMS from their places.
WRONG = 0.03
STEP = 1e-4


def write_las(file: Path, points: Array) -> None:
    records = np.zeros(len(points), [("xyz", "<i4", 3), ("rest", "V8")])
    records["xyz"] = np.round(points / STEP)
    header = bytearray(227)
    header[:4], header[24:26] = b"LASF", b"\1\2"
    struct.pack_into("<HIIBHI", header, 94, 227, 227, 0, 0, records.itemsize, len(points))
    struct.pack_into("<3d", header, 131, STEP, STEP, STEP)
    file.write_bytes(bytes(header) + records.tobytes())


def two_stations(bench: Bench, count: int) -> Path:
    """Returns a folder with two scans of a street, each of `count` points."""

    def write(folder: Path) -> None:
        folder.mkdir()
        # Less than half of the rays go to the sky.
        pair = pair_of(stations.street, 1, Scanner(rays=2 * count))
        for name, points in ("scan", pair.scan), ("reference", pair.reference):
            rows = np.linspace(0, len(points) - 1, count).astype(int)
            write_las(folder / f"{name}.las", points[rows])
        np.savez(folder / "truth.npz", matrix=pair.matrix, points=pair.scan[:: count // 1000])

    return bench.made(f"stations-{count}", write)


def small_count(bench: Bench) -> int:
    return bench.scaled(100_000, 30_000)


def large_count(bench: Bench) -> int:
    return bench.scaled(10_000_000, 30_000)


def ours(bench: Bench, folder: Path) -> Callable[[], float]:
    def check(run: Run) -> None:
        truth = np.load(folder / "truth.npz")
        found = load(run.result / "transform.json")["matrix"]
        error = pose_error(found, truth["matrix"], truth["points"])
        require(error < RIGHT, f"the pose is {error:.4f} m off")

    return bench.checked(
        "scan-register", folder / "scan.las", check, reference=folder / "reference.las"
    )


def pdal(bench: Bench, stations_folder: Path) -> dict[str, Callable[[], float]]:
    """Returns PDAL's runner if it is installed. Its ICP gets the scan within 0.2 m of its place."""
    if not shutil.which("pdal"):
        return {}
    folder = bench.new_folder()
    matrix = np.load(stations_folder / "truth.npz")["matrix"]
    write_las(folder / "near.las", moved(matrix, positions_in(stations_folder / "scan.las")) + 0.1)
    files = stations_folder / "reference.las", folder / "near.las"
    steps = [*map(str, files), {"type": "filters.icp"}, str(folder / "moved.las")]
    (folder / "icp.json").write_text(json.dumps(steps))
    return {"PDAL": lambda: execute(["pdal", "pipeline", folder / "icp.json"]).seconds}


def measure_speed(bench: Bench) -> Iterator[Row]:
    folder = two_stations(bench, small_count(bench))
    peer = pdal(bench, folder)
    times = bench.race({"scan-register": ours(bench, folder), **peer}, once=["PDAL"])
    yield Row(
        f"`scan-register`, two stations of {small_count(bench):,} points, LAS to LAS",
        Time(times["scan-register"]),
        Beside("PDAL's `icp` from a close guess", Time(times["PDAL"]) if peer else None)
        if peer or not bench.on_gpu
        else None,
        targets=[] if bench.on_gpu else [times_faster(10)],
    )
    times = bench.race({"scan-register": ours(bench, two_stations(bench, large_count(bench)))})
    yield Row(
        f"`scan-register`, two stations of {large_count(bench):,} points, LAS to LAS",
        Time(times["scan-register"]),
        targets=[as_fast_as(Time(1.5))] * bench.on_gpu,
    )


def error_of(bench: Bench, pair: Pair) -> float | None:
    """Returns how far off the pose is, or None if the scans were refused."""
    folder = bench.new_folder()
    write_las(folder / "scan.las", pair.scan + (31, -17, 4))  # This hides the station.
    write_las(folder / "reference.las", pair.reference)
    command = bench.command("scan-register", folder / "scan.las", folder)
    done = subprocess.run(
        [*command, f"--set=reference={folder}/reference.las"], capture_output=True, text=True
    )
    error = None
    if done.returncode == 0:
        found = np.array(load(folder / "scan.las.scan-register/transform.json")["matrix"])
        found[:3, 3] += found[:3, :3] @ (31, -17, 4)
        error = pose_error(found, pair.matrix, pair.scan)
    else:
        require("do not fit" in done.stderr or "not determined" in done.stderr, done.stderr)
    shutil.rmtree(folder)
    return error


def unrelated(make: stations.Maker, seed: int) -> Pair:
    first, second = (pair_of(make, 2 * seed + i, Scanner()) for i in (0, 1))
    return Pair(first.scan, second.reference, np.full((4, 4), 1e3))


def measure_rates(bench: Bench) -> Iterator[Row]:
    places = stations.street, stations.yard, stations.room, stations.office
    bare = stations.plane, stations.corridor, stations.bare_room
    trials: list[tuple[str, tuple[stations.Maker, ...], Callable[[stations.Maker, int], Pair]]] = [
        (
            "whole",
            (*places, stations.wood, *bare),
            lambda make, seed: pair_of(make, seed, Scanner()),
        ),
        (
            "cut to 40% and tilted by up to 3°",
            (*places, stations.sparse_room),
            lambda make, seed: pair_of(make, seed, Scanner(tilt=3), 0.4),
        ),
        ("sampled evenly and cut to 40%", (stations.yard, stations.room), stations.sampled_pair),
        (
            "with 30% of the objects moved",
            places,
            lambda make, seed: pair_of(make, seed, Scanner(), change=0.3),
        ),
        ("with another such place", places, unrelated),
    ]
    for how, makers, make_pair in trials:
        for make in makers:
            seeds = range(1000, 1000 + bench.scaled(20))
            found = [error_of(bench, make_pair(make, seed)) for seed in seeds]
            errors = [error for error in found if error is not None]
            counts = Counter(
                "right" if e < RIGHT else "rough" if e < WRONG else "wrong" for e in errors
            )
            remark = ", ".join(f"{counts[kind]} {kind}" for kind in ("right", "rough", "wrong"))
            remark += f", {len(found) - len(errors)} refused"
            if errors:
                remark += (
                    f"; median {1e3 * np.median(errors):.2f} mm, worst {1e3 * max(errors):.1f} mm"
                )
            yield Row(f"`scan-register`, {make.__name__.replace('_', ' ')}, {how}", remark=remark)


JOBS = [
    Job(
        "registration",
        "scan-register, beside PDAL",
        measure_speed,
        BOTH,
        [
            lambda bench: two_stations(bench, small_count(bench)),
            lambda bench: two_stations(bench, large_count(bench)),
        ],
    ),
    Job("registration-rates", "Right, refused and wrong poses of scan-register", measure_rates),
]
