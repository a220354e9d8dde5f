#!/usr/bin/env python3
"""Times the product and the filters on 300 x 300 x 256 floats, beside CuPy or SciPy."""

import argparse
import importlib
import json
import os
import statistics
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from neighbours import warm_median
from shots import Command, peak_memory, seconds_of

VOXELS = np.random.default_rng(1).random((256, 300, 300), np.float32)


def stage_seconds(run: Command, folder: Path, stage: str, pitched: bool = False) -> float:
    """The median of ten warm runs. Of three such stages in a chain it times the last, which is
    queued while a wide Gaussian before them keeps the device busy."""
    read = f"{{use: volume.read, with: {{path: $input, pitched: {pitched}}}}}"
    wide = (
        f"s0: {{use: volume.gaussian, from: read, with: {{sigma: {50 if 'cuda' in run else 0}}}}}"
    )
    lines = [f"read: {read}", wide, *([f"other: {read}"] if "other" in stage else [])]
    lines += [f"s{i + 1}: {{use: volume.{stage.replace('LAST', f's{i}')}}}" for i in range(3)]
    (folder / "timed.yaml").write_text("stages:\n" + "".join(f"  {line}\n" for line in lines))
    seconds_of([*run, folder / "timed.yaml", folder / "copies"])
    records = (folder / f"results/{copy + 1}.npy.timed/run.json" for copy in range(10))
    return statistics.median(
        float(json.loads(r.read_text())["stages"][-1]["seconds"]) for r in records
    )


def gpu_seconds(cupy: Any, work: Any, calls: int) -> float:
    return (
        warm_median(
            lambda: ([work() is None for _ in range(calls)], cupy.cuda.Device().synchronize())
        )
        / calls
    )


def time_product(run: Command, folder: Path, cupy: Any) -> None:
    ones, zeros = cupy.ones(2**28, "f4"), cupy.zeros(2**28, "f4")
    copy = partial(zeros.data.copy_from_device_async, ones.data, ones.nbytes)
    ceiling = 2 * ones.nbytes / gpu_seconds(cupy, copy, 10)
    print(f"A copy of 1 GiB, read and written: {ceiling / 1e9:.0f} GB/s")
    for pitched in False, True:
        seconds = stage_seconds(
            run, folder, "multiply, from: {slices: LAST, other: other}", pitched
        )
        share = 3 * VOXELS.nbytes / seconds / ceiling
        print(f"Product, {'pitched' if pitched else 'packed'}: {1e6 * seconds:.1f} µs, {share:.1%}")


def time_large(run: Command, folder: Path, gibibytes: int, device: str) -> None:
    """A file of zeros that takes no disk, through a Gaussian into pictures."""
    with (folder / "large.raw").open("wb") as file:
        file.truncate(gibibytes << 28)
    (folder / "large.yaml").write_text(
        "stages:\n  r: {use: volume.read, with: {path: $input, raw_type: uint8, "
        f"shape: [1024, 1024, {256 * gibibytes}]}}}}\n"
        "  g: {use: volume.gaussian, from: r, with: {sigma: 2}}\n"
        "  p: {use: volume.projections, from: g}\n  w: {use: volume.write_slices, from: p}\n"
    )
    peak = peak_memory([*run, folder / "large.yaml", folder / "large.raw"], device)
    seconds = json.loads((folder / "results/large.raw.large/run.json").read_text())["seconds"]
    print(f"{gibibytes} GiB of floats through a Gaussian: {seconds:.1f} s; {peak}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path("build/release/bin"))
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cuda")
    parser.add_argument("--large", type=int, default=0, help="also stream this many GiB")
    arguments = parser.parse_args()
    cupy = importlib.import_module("cupy") if arguments.device == "cuda" else None
    peer = importlib.import_module("cupyx.scipy.ndimage" if cupy else "scipy.ndimage")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "copies").mkdir()
        np.save(folder / "copies/0.npy", VOXELS)
        for copy in range(1, 11):
            os.link(folder / "copies/0.npy", folder / f"copies/{copy}.npy")
        run: Command = [
            arguments.bin / "headrace",
            "run",
            "-q",
            "--force",
            "-o",
            folder / "results",
            "--device",
            arguments.device,
        ]
        if cupy:
            time_product(run, folder, cupy)
        voxels = cupy.asarray(VOXELS) if cupy else VOXELS
        for stage, work in [
            ("gaussian, from: LAST, with: {sigma: 2}", partial(peer.gaussian_filter, voxels, 2)),
            ("median, from: LAST", partial(peer.median_filter, voxels, 3)),
        ]:
            ours = stage_seconds(run, folder, stage)
            theirs = gpu_seconds(cupy, work, 1) if cupy else warm_median(work, 3)
            times = f"{1e3 * ours:.3f} ms; the peer takes {1e3 * theirs:.2f} ms"
            print(f"{stage.split(',')[0]}: {times}: {theirs / ours:.1f}x")
        if arguments.large > 0:
            time_large(run, folder, arguments.large, arguments.device)


if __name__ == "__main__":
    main()
