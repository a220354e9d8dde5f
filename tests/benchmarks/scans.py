#!/usr/bin/env python3
"""Times scan-views on a made-up town, and reading beside PDAL if that is on the PATH."""

import argparse
import json
import os
import shutil
import statistics
import struct
import tempfile
from pathlib import Path

import numpy as np
from shots import Command, peak_memory, seconds_of

RECORD = np.dtype([("xyz", "<i4", 3), ("rest", "V8"), ("rgb", "<u2", 3)])
EYE = "500060,5400060,1.6"
SORT = """stages:
  points: {use: points.read, with: {path: $input}}
  cloud: {use: points.load, from: points}
  tree: {use: points.octree, from: cloud}
  codes: {use: peer.codes, from: {cloud: cloud, octree: tree}}
  sort: {use: peer.sort, from: codes}
"""


def write_town(file: Path, count: int) -> None:
    """Ground and the walls of 36 blocks, 120 m across, in millimetres and in no order."""
    random = np.random.default_rng(1)
    header = bytearray(227)
    header[:4], header[24:26] = b"LASF", b"\1\2"
    struct.pack_into("<HIIBHI", header, 94, 227, 227, 0, 2, RECORD.itemsize, count)
    struct.pack_into("<6d", header, 131, 0.001, 0.001, 0.001, 500_000, 5_400_000, 0)
    with file.open("wb") as out:
        out.write(header)
        for first in range(0, count, 1_000_000):
            size = min(1_000_000, count - first)
            block = 20_000 * random.integers(0, 6, (size, 2), np.int32)
            along, up, noise, side = (
                random.integers(0, n, size, np.int32) for n in (10_000, 9_000, 10, 8)
            )
            fixed = 10_000 * (side % 2) + noise
            x, y = np.where(side < 2, fixed, along), np.where(side < 2, along, fixed)
            wall = np.column_stack([x + 5000, y + 5000, up])
            ground = np.column_stack([2 * along, up * 20 // 9, noise])
            records = np.zeros(size, RECORD)
            records["xyz"] = np.where(side[:, None] < 4, wall, ground) + np.pad(
                block, ((0, 0), (0, 1))
            )
            records["rgb"] = 7000 * side[:, None] + up[:, None]
            out.write(records.tobytes())


def time_views(arguments: argparse.Namespace, folder: Path) -> None:
    file = folder / "town.las"
    write_town(file, arguments.points)
    (folder / "copies").mkdir()
    for copy in range(11):
        os.link(file, folder / f"copies/{copy:02}.las")
    (folder / "sort.yaml").write_text(SORT)
    run: Command = [
        arguments.bin / "headrace",
        "run",
        "-q",
        "--force",
        "--device",
        arguments.device,
    ]
    views: Command = [*run, "scan-views", "-o", folder, "--set", f"eye={EYE}"]
    peer = arguments.bin.parent / "lib/headrace-benchmarks"
    seconds_of([*views, folder / "copies"])
    seconds_of([*run, folder / "sort.yaml", folder / "copies", "-o", folder, "--plugin-path", peer])

    print(f"{arguments.points:,} points; stages as the median of ten warm runs")
    for pipeline, names in ("sort", ["sort"]), ("scan-views", ["points", "tree", "views", "files"]):
        records = [
            json.loads(path.read_text())
            for path in sorted(folder.glob(f"??.las.{pipeline}/run.json"))
        ]
        for name in names:
            times = [
                s["seconds"]
                for record in records[1:]
                for s in record["stages"]
                if s["name"] == name
            ]
            print(f"  {name:7} {1000 * statistics.median(times):8.2f} ms")
    print(f"  {records[0]['bytes_to_host']:,} bytes to the host")
    print(
        f"  whole process: {statistics.median(seconds_of([*views, file]) for _ in range(3)):.2f} s"
    )
    print(f"  peak memory: {peak_memory([*views, file], arguments.device)}")


def time_reading(arguments: argparse.Namespace, folder: Path) -> None:
    headrace = arguments.bin / "headrace"
    write_town(folder / "small.las", 2_000_000)
    seconds_of(
        [
            headrace,
            "run",
            "scan-convert",
            folder / "small.las",
            "-q",
            "-o",
            folder,
            "--set",
            "format=laz",
        ]
    )
    for file in folder / "small.las", folder / "small.las.scan-convert/cloud.laz":
        peer: Command = ["pdal", "translate", file, "unused", "--writer", "writers.null"]
        ours = statistics.median(seconds_of([headrace, "info", file]) for _ in range(5))
        theirs = statistics.median(seconds_of(peer) for _ in range(5))
        print(f"2,000,000 points of {file.suffix}: {ours:.3f} s; PDAL takes {theirs:.3f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path("build/release/bin"))
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cuda")
    parser.add_argument("--points", type=int, default=30_000_000, help="0 to time reading alone")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.points > 0:
            time_views(arguments, Path(scratch))
        if shutil.which("pdal"):
            time_reading(arguments, Path(scratch))


if __name__ == "__main__":
    main()
