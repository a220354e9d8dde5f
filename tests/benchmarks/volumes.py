"""Times the product and the filters on 300 x 300 x 256 floats, against CuPy or SciPy."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import ceilings
import memory
import numpy as np
from bench import (
    BOTH,
    GPU,
    Bench,
    Job,
    installed,
    load,
    require,
    seconds_of,
    warm_median,
    warm_on_gpu,
)
from numpy.typing import NDArray
from rows import Beside, Row, Time, share_of_ceiling, times_faster

Voxels = NDArray[np.float32]


def depth_of(bench: Bench) -> int:
    return bench.scaled(256, 4)


def volume(bench: Bench, seed: int = 1) -> Path:
    shape = depth_of(bench), 300, 300
    return bench.made(
        f"volume-{shape[0]}-{seed}.npy",
        lambda file: np.save(file, np.random.default_rng(seed).random(shape, np.float32)),
    )


def voxels_of(bench: Bench, pipeline: str, params: dict[str, Any]) -> Voxels:
    voxels: Voxels = np.load(bench.run(pipeline, volume(bench), **params).result / "volume.npy")
    return voxels


def stage_time(bench: Bench, stage: str, pitched: bool = False) -> Time:
    """Chains three copies of the stage, and times the last.

    On a GPU, a wide Gaussian ahead of them keeps the device busy while they are queued. In `stage`,
    LAST stands for the previous stage.
    """
    read = f"use: volume.read, with: {{path: $input, pitched: {pitched}}}"
    stages = {
        "read": read,
        "s0": f"use: volume.gaussian, from: read, with: {{sigma: {50 if bench.on_gpu else 0}}}",
        **({"other": read} if "other" in stage else {}),
        **{f"s{i + 1}": f"use: volume.{stage.replace('LAST', f's{i}')}" for i in range(3)},
    }
    return Time(bench.run_warm(bench.pipeline(**stages), volume(bench)).warm_seconds("s3"))


def product_peer(bench: Bench, first: Voxels, second: Voxels) -> Beside:
    if not bench.on_gpu:
        product = np.empty_like(first)
        return Beside("NumPy", Time(warm_median(lambda: np.multiply(first, second, product))))
    if not (cupy := installed("cupy")):
        return Beside("CuPy", None)
    there = [cupy.asarray(voxels) for voxels in (first, second, first)]
    return Beside("CuPy", Time(warm_on_gpu(lambda: cupy.multiply(*there), 10)))


def measure_product(bench: Bench) -> Iterator[Row]:
    first, second = np.load(volume(bench)), np.load(volume(bench, 2))
    peer = product_peer(bench, first, second)
    for pitched in False, True:
        params = {"with": volume(bench, 2), "pitched": str(pitched).lower()}
        product = voxels_of(bench, "volume-product", params)
        require(np.array_equal(product, first * second), "the product is not NumPy's")
        yield Row(
            f"Product of 300 × 300 × {len(first)} floats, {'pitched' if pitched else 'packed'}",
            stage_time(bench, "multiply, from: {slices: LAST, other: other}", pitched),
            peer,
            ceilings.copy_of(bench, 3 * first.nbytes),
            [share_of_ceiling(0.9)] * bench.on_gpu,
        )


def peer_filter(bench: Bench, name: str, size: int, voxels: Voxels) -> tuple[Voxels, Time] | None:
    """Returns the result and the time of ndimage's filter, or None if it is not installed.

    SciPy's median is timed only once, since it is so slow.
    """
    if not (ndimage := installed("cupyx.scipy.ndimage" if bench.on_gpu else "scipy.ndimage")):
        return None
    function = getattr(ndimage, f"{name}_filter")
    if bench.on_gpu:
        work = partial(function, installed("cupy").asarray(voxels), size)
        return work().get(), Time(warm_on_gpu(work))
    filtered = np.empty_like(voxels)
    work = partial(function, voxels, size, output=filtered)
    return filtered, Time(seconds_of(work) if name == "median" else warm_median(work, 3))


def filter_row(bench: Bench, name: str, title: str, least: dict[str, int]) -> Row:
    """Times one filter. The peer is also the reference, so nothing is timed without it."""
    voxels, is_gaussian = np.load(volume(bench)), name == "gaussian"
    title = f"{title}, 300 × 300 × {len(voxels)} floats"
    peer = "CuPy" if bench.on_gpu else "SciPy"
    targets = [times_faster(least[bench.device])] if bench.device in least else []
    if not (theirs := peer_filter(bench, name, 2 if is_gaussian else 3, voxels)):
        return Row(title, peer=Beside(peer, None), targets=targets)
    params = {"filter": name, "sigma": 2} if is_gaussian else {"filter": name}
    error = np.abs(voxels_of(bench, "volume-filter", params) - theirs[0]).max()
    require(error <= 1e-5, f"a voxel is {error:.2g} from {peer}'s")
    time = stage_time(bench, f"{name}, from: LAST" + ", with: {sigma: 2}" * is_gaussian)
    ceiling = ceilings.copy_of(bench, 2 * voxels.nbytes)
    targets += [share_of_ceiling(0.4)] * (bench.on_gpu and is_gaussian)
    return Row(title, time, Beside(peer, theirs[1]), ceiling, targets)


def measure_filters(bench: Bench) -> Iterator[Row]:
    yield filter_row(bench, "gaussian", "Gaussian, σ = 2", {"cuda": 8, "cpu": 5})
    yield filter_row(bench, "median", "Median of 3³", {"cuda": 3})


def compile_filters(bench: Bench) -> None:
    if bench.on_gpu:
        for name, size in ("gaussian", 2), ("median", 3):
            peer_filter(bench, name, size, np.zeros((32, 32, 32), np.float32))


def measure_stream(bench: Bench) -> Iterator[Row]:
    """Streams a sparse file of zeros through a Gaussian into projections."""
    slices, file = bench.scaled(160 * 256), bench.new_folder() / "large.raw"
    with file.open("wb") as zeros:
        zeros.truncate(slices << 20)
    options = f"path: $input, raw_type: uint8, shape: [1024, 1024, {slices}]"
    pipeline = bench.pipeline(
        read=f"use: volume.read, with: {{{options}}}",
        smooth="use: volume.gaussian, from: read, with: {sigma: 2}",
        projections="use: volume.projections, from: smooth",
        pictures="use: volume.write_slices, from: projections",
    )
    result, words = memory.peak(bench, pipeline, file)
    require((result / "slices.png").exists(), "there are no projections")
    seconds = load(result / "run.json")["seconds"]
    yield Row(f"{slices / 256:.3g} GiB of floats through a Gaussian", Time(seconds), remark=words)


JOBS = [
    Job(
        "product",
        "The product of two volumes, packed and pitched, beside a copy",
        measure_product,
        GPU,
        [volume, lambda bench: volume(bench, 2)],
    ),
    Job(
        "filters",
        "The Gaussian and the median, beside CuPy or SciPy",
        measure_filters,
        BOTH,
        [volume],
        compile_filters,
    ),
    Job("volume-stream", "160 GiB through a Gaussian, with its memory", measure_stream),
]
