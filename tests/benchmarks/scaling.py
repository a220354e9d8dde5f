"""Times ten times the points, on the scans that are hardest for a search."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from bench import BOTH, Bench, Job, require
from clouds import TOWN_RECORD, Points, positions_in, town_header
from registration import two_stations
from rows import Beside, Row, Time, times_as_long

DOME_RADIUS = 30
Shape = Callable[[np.random.Generator, int], Points]


def dome(random: np.random.Generator, count: int) -> Points:
    """Returns a hemisphere with 2 mm of noise."""
    rays = random.normal(size=(count, 3))
    rays[:, 2] = np.abs(rays[:, 2])
    ranges = random.normal(DOME_RADIUS, 0.002, count) / np.linalg.norm(rays, axis=1)
    points: Points = rays * ranges[:, None]
    return points


def floor(random: np.random.Generator, count: int) -> Points:
    return np.column_stack([random.uniform(-20, 20, (count, 2)), random.normal(0, 0.002, count)])


def slope(random: np.random.Generator, count: int) -> Points:
    """Returns a tilted plane, 100 m above `floor`."""
    x, y = random.uniform(-50, 50, (2, count))
    return np.column_stack([x, y, 100 + 0.3 * x + 0.2 * y + random.normal(0, 0.002, count)])


def scan_of(bench: Bench, shape: Shape, count: int) -> Path:
    def write(file: Path) -> None:
        records = np.zeros(count, TOWN_RECORD)
        records["xyz"] = np.round(1000 * shape(np.random.default_rng(1), count))
        file.write_bytes(bytes(town_header(count)) + records.tobytes())

    return bench.made(f"{shape.__name__}-{count}.las", write)


def change_seconds(bench: Bench, surface: Shape, count: int) -> float:
    scan, reference = scan_of(bench, floor, count), scan_of(bench, surface, count)
    run = bench.run("scan-change", scan, reference=reference, format="ply")
    header, _, body = (run.result / "cloud.ply").read_bytes().partition(b"end_header\n")
    types = {"double": "f8", "float": "f4", "uchar": "u1", "char": "i1", "ushort": "u2"}
    lines = [line.split() for line in header.decode().splitlines() if line.startswith("property")]
    found = np.frombuffer(body, [(name, types[kind]) for _, kind, name in lines])["distance"]
    points, others = positions_in(scan), positions_in(reference)
    for row in range(0, count, count // 4):
        nearest = np.linalg.norm(others - points[row], axis=1).min()
        require(abs(found[row] / nearest - 1) < 1e-6, f"point {row} has a wrong distance")
    return run.seconds


def survey_seconds(bench: Bench, count: int) -> float:
    return bench.run("scan-survey", two_stations(bench, count) / "scan.las").seconds


def measure(bench: Bench) -> Iterator[Row]:
    few = bench.scaled(500_000 if bench.on_gpu else 100_000, 3000)
    cases = {
        "`scan-change`, a floor under a dome": partial(change_seconds, bench, dome),
        "`scan-change`, a floor 100 m from a slope": partial(change_seconds, bench, slope),
        "`scan-survey`, a tripod scan": partial(survey_seconds, bench),
    }
    for title, seconds in cases.items():
        times = bench.race({"few": partial(seconds, few), "many": partial(seconds, 10 * few)})
        yield Row(
            f"{title}, {10 * few:,} points",
            Time(times["many"]),
            Beside("a tenth of the points", Time(times["few"])),
            targets=[times_as_long(15)],
        )


JOBS = [Job("scaling", "Ten times the points in scan-change and scan-survey", measure, BOTH)]
