#!/usr/bin/env python3
"""Times neighbours, pair-distances and scan-clean.

The peers are CuPy and PyTorch on a GPU, and nanoflann and PDAL on the CPU.
"""

import argparse
import importlib
import json
import os
import shutil
import statistics
import struct
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from shots import Command, seconds_of

Points = NDArray[np.float64]
MILLION = 2**20


def uniform(count: int, dimensions: int = 3) -> Points:
    return np.random.default_rng(1).random((count, dimensions))


def warm_median(work: Callable[[], object], calls: int = 10) -> float:
    """After one call that does not count. `work` must wait for the GPU."""
    seconds = []
    for _ in range(calls + 1):
        begun = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - begun)
    return statistics.median(seconds[1:])


class Bench:
    def __init__(self, arguments: argparse.Namespace, folder: Path) -> None:
        self.folder = folder
        self.scan: Path = arguments.scan
        self.on_gpu: bool = arguments.device == "cuda"
        self.run: Command = [
            *(arguments.bin / "headrace", "run", "-q", "--force", "-o", folder / "results"),
            *("--device", arguments.device),
            *("--plugin-path", arguments.bin.parent / "lib/headrace-benchmarks"),
        ]

    def stage_seconds(self, points: Points, stage: str, runs: int = 10) -> float:
        """The warm median of one stage, with the points already on its device."""
        copies = Path(tempfile.mkdtemp(dir=self.folder))
        np.save(copies / "0.npy", points)
        for copy in range(1, runs + 1):
            os.link(copies / "0.npy", copies / f"{copy}.npy")
        (self.folder / "timed.yaml").write_text(
            "stages:\n  points: {use: points.read_coordinates, with: {path: $input}}\n"
            f"  timed: {{from: points, {stage}}}\n"
        )
        seconds_of([*self.run, self.folder / "timed.yaml", copies])
        shutil.rmtree(copies)
        records = (self.folder / f"results/{n + 1}.npy.timed/run.json" for n in range(runs))
        return statistics.median(
            float(json.loads(record.read_text())["stages"][1]["seconds"]) for record in records
        )

    def tiled_scan(self, count: int) -> tuple[Path, Points]:
        """Copies of the real scan side by side, as LAS 1.4 and as an array."""
        seconds_of([*self.run, "scan-convert", self.scan, "--set", "format=las"])
        las = (self.folder / f"results/{self.scan.name}.scan-convert/cloud.las").read_bytes()
        start, _, _, size = struct.unpack_from("<IIBH", las, 96)
        held = struct.unpack_from("<Q", las, 247)[0]
        kind = np.dtype([("xyz", "<i4", 3), ("rest", f"V{size - 12}")])
        one = np.frombuffer(las, kind, held, start)
        records = np.resize(one, count)
        records["xyz"][:, 0] += np.arange(count) // held * (np.ptp(one["xyz"][:, 0]) + 1)
        header = bytearray(las[:start])
        struct.pack_into("<I", header, 107, 0)
        struct.pack_into("<QIQ", header, 235, 0, 0, count)
        (self.folder / "tiled.las").write_bytes(bytes(header) + records.tobytes())
        scale, offset = np.frombuffer(las, "<f8", 6, 131).reshape(2, 3)
        return self.folder / "tiled.las", records["xyz"] * scale + offset

    def peer_search(self, points: Points) -> float:
        if not self.on_gpu:
            return self.stage_seconds(points, "use: peer.nanoflann")
        cupy = importlib.import_module("cupy")
        tree = importlib.import_module("cupyx.scipy.spatial").KDTree
        there = cupy.asarray(points)
        return warm_median(
            lambda: (tree(there).query(there, k=9), cupy.cuda.Device().synchronize())
        )

    def search(self) -> None:
        print(f"Exact search, k = 8, beside {'CuPy' if self.on_gpu else 'nanoflann'}")
        for name, points in ("uniform", uniform(MILLION)), ("scan", self.tiled_scan(MILLION)[1]):
            ours = self.stage_seconds(points, "use: points.neighbours")
            theirs = self.peer_search(points)
            print(
                f"  2^20, {name}: {1e3 * ours:.2f} ms, {1e3 * theirs:.2f} ms: {theirs / ours:.1f}x"
            )
        if self.on_gpu:
            ours = self.stage_seconds(uniform(2**24), "use: points.neighbours")
            print(f"  2^24, uniform: {1e3 * ours:.2f} ms")
        for k, dimensions in (32, 3), (128, 3), (8, 8):
            stage = f"use: points.neighbours, with: {{k: {k}}}"
            ours = self.stage_seconds(uniform(2**18, dimensions), stage, 3)
            print(f"  2^18, k = {k}, {dimensions} dimensions: {1e3 * ours:.2f} ms")

    def answers(self, points: Points, options: dict[str, object]) -> tuple[Points, Points]:
        np.save(self.folder / "a.npy", points)
        sets = [f"--set={name}={value}" for name, value in options.items()]
        seconds_of([*self.run, "neighbours", self.folder / "a.npy", *sets])
        result = self.folder / "results/a.npy.neighbours"
        return np.load(result / "indices.npy"), np.load(result / "distances.npy")

    def recall(self) -> None:
        print("Points | exact | shifted: recall, RMSE, time | with orders=6 | with window=6")
        for power in 10, 12, 15, 18, 20:
            points = uniform(2**power)
            rows, distances = self.answers(points, {})
            cells = [f"{1e3 * self.stage_seconds(points, 'use: points.neighbours'):.3g} ms"]
            for orders, window in (1, 1), (6, 1), (1, 6):
                options = {"method": "shifted", "orders": orders, "window": window}
                found, apart = self.answers(points, options)
                recall = (found[:, :, None] == rows[:, None, :]).any(2).mean()
                error = np.sqrt(np.mean((apart - distances) ** 2))
                seconds = self.stage_seconds(points, f"use: points.neighbours, with: {options}", 3)
                cells.append(f"{recall:.4f}, {error:.1e}, {1e3 * seconds:.3g} ms")
            print(f"  2^{power} | {' | '.join(cells)}")

    def pairs(self) -> None:
        count = MILLION if self.on_gpu else 2**16
        for bins in 256, 4096, 65536:
            stage = f"use: points.pair_distances, with: {{bin_width: {3**0.5 / bins}}}"
            seconds = self.stage_seconds(uniform(count), stage, 10 if bins == 256 else 1)
            print(
                f"All pairs of {count:,} in {bins} bins: {count**2 / 2e9 / seconds:.1f} G a second"
            )
            count //= 2
        if self.on_gpu:
            torch = importlib.import_module("torch")
            there = torch.from_numpy(uniform(2**17)).float().cuda()
            seconds = warm_median(
                lambda: sum(
                    torch.histc(torch.cdist(there[first : first + 4096], there[first:]), 256, 0, 2)
                    for first in range(0, 2**17, 4096)
                ).cpu()
            )
            print(f"  PyTorch: {2**17 * (2**17 + 4096) / 2e9 / seconds:.1f} G a second")
        stage = "use: points.pair_distances, with: {max_distance: 3}"
        for count in (10**6, 10**7) if self.on_gpu else (2 * 10**5, 2 * 10**6):
            seconds = self.stage_seconds(uniform(count) * count ** (1 / 3), stage, 3)
            print(f"Pairs within 3, of {count:,} points at density 1: {1e3 * seconds:.1f} ms")

    def cleaning(self) -> None:
        seconds_of([*self.run, "scan-convert", self.tiled_scan(2_080_000)[0], "--set=format=laz"])
        laz = self.folder / "results/tiled.las.scan-convert/cloud.laz"
        clean: Command = [*self.run, "scan-clean", laz, "--set", "voxel=0.05"]
        ours = statistics.median(seconds_of(clean) for _ in range(5))
        print(f"scan-clean of 2,080,000 points, LAZ to LAZ, whole process: {ours:.2f} s")
        if shutil.which("pdal"):
            theirs = seconds_of(
                [
                    *("pdal", "translate", laz, self.folder / "pdal.laz"),
                    *("outlier", "range", "voxeldownsize", "--writers.las.forward=all"),
                    "--filters.range.limits=Classification![7:7]",
                    "--filters.voxeldownsize.cell=0.05",
                ]
            )
            print(f"  PDAL: {theirs:.2f} s: {theirs / ours:.1f}x")


def main() -> None:
    parts = ["search", "recall", "pairs", "cleaning"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scan", type=Path, help="a real scan, as LAS or LAZ 1.4")
    parser.add_argument("--bin", type=Path, default=Path("build/release/bin"))
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cuda")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for part in arguments.only:
            getattr(Bench(arguments, Path(scratch)), part)()


if __name__ == "__main__":
    main()
