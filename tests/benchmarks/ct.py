"""Times the jobs of a CT researcher, against SimpleITK, dcm2niix, CuPy and SciPy."""

import csv
import shutil
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from bench import BOTH, Bench, Job, Run, execute, installed, require, seconds_of, warm_on_gpu
from ct_series import SPACING, ct_file, ct_series
from rows import Beside, Row, Target, Time, as_fast_as, times_faster

ITK_START = "import sys, SimpleITK as itk\nsource, output = sys.argv[1:]\n"
ITK_WRITE = 'itk.WriteImage(image, f"{output}/volume.nii.gz")'
ITK_SERIES = """
reader = itk.ImageSeriesReader()
reader.SetFileNames(reader.GetGDCMSeriesFileNames(source))
image = reader.Execute()
"""
ITK_SEGMENT = """
mask = itk.SmoothingRecursiveGaussian(image, image.GetSpacing()) > 300
labels = itk.RelabelComponent(itk.ConnectedComponent(mask), 100)
figures = itk.LabelStatisticsImageFilter()
figures.Execute(image, labels)
with open(f"{output}/labels.csv", "w") as table:
    for n in sorted(figures.GetLabels())[1:]:
        print(n, figures.GetCount(n), figures.GetMean(n), *figures.GetBoundingBox(n), file=table)
itk.WriteImage(labels, f"{output}/labels.nii.gz")
"""
ITK_RESAMPLE = """
size = [round(n * step) for n, step in zip(image.GetSize(), image.GetSpacing())]
grid = size, itk.Transform(), itk.sitkLinear, image.GetOrigin(), (1, 1, 1), image.GetDirection()
itk.WriteImage(itk.Resample(image, *grid, 0, itk.sitkFloat32), f"{output}/volume.nii")
"""
ITK_FILTER = """
image = itk.ReadImage(source)
smooth = itk.SmoothingRecursiveGaussian(image, image.GetSpacing())
itk.WriteImage(smooth, f"{output}/volume.nii.gz")
"""

Runner = Callable[[], float]


def size_of(bench: Bench) -> str:
    return f"512 × 512 × {bench.scaled(500, 4)}"


def itk_runner(bench: Bench, script: str, source: Path) -> Runner | None:
    code = ITK_START + script
    if not installed("SimpleITK"):
        return None
    return lambda: execute([sys.executable, "-c", code, source, bench.new_folder()]).seconds


def raced(
    bench: Bench, title: str, own: Runner, name: str, peer: Runner | None, *targets: Target
) -> Row:
    seconds = bench.race({"Headrace": own, **({name: peer} if peer else {})}, once=["SimpleITK"])
    beside = Beside(name, Time(seconds[name]) if peer else None)
    return Row(f"{title}, {size_of(bench)}", Time(seconds["Headrace"]), beside, targets=targets)


def rows_of(run: Run) -> list[dict[str, str]]:
    with (run.result / "labels.csv").open() as file:
        return list(csv.DictReader(file))


def measure_jobs(bench: Bench) -> Iterator[Row]:
    series, zipped = ct_series(bench), ct_file(bench, "nii.gz")
    voxels = np.load(ct_file(bench, "npy"), mmap_mode="r")

    def is_whole(run: Run) -> None:
        written = np.fromfile(run.result / "volume.nii", np.int16, offset=352)
        require(np.array_equal(written, voxels.ravel()), "the voxels have changed")

    def has_bones(run: Run) -> None:
        require(all(float(row["mean"]) > 300 for row in rows_of(run)[:1]), "label 1 is no bone")
        require(rows_of(run), "there are no labels")

    def has_picture(run: Run) -> None:
        require((run.result / "slices.png").exists(), "there is no picture")

    def dcm2niix() -> float:
        return execute(["dcm2niix", "-z", "n", "-b", "n", "-o", bench.new_folder(), series]).seconds

    own = bench.checked("volume-convert", series, is_whole, format="nii")
    peer = dcm2niix if shutil.which("dcm2niix") else None
    yield raced(
        bench, "DICOM to `.nii`", own, "dcm2niix", peer, *[times_faster(1)] * (not bench.on_gpu)
    )
    itk = partial(itk_runner, bench)
    own = bench.checked("volume-segment", series, has_bones, above=300, sigma=1, smallest=100)
    yield raced(
        bench,
        "DICOM to labels and their table",
        own,
        "SimpleITK",
        itk(ITK_SERIES + ITK_SEGMENT, series),
        times_faster(3),
    )
    own = bench.checked("volume-resample", series, has_picture, spacing_mm=1, format="nii")
    yield raced(
        bench, "DICOM to 1 mm voxels", own, "SimpleITK", itk(ITK_SERIES + ITK_RESAMPLE, series)
    )
    own = bench.checked("volume-filter", zipped, has_picture)
    yield raced(
        bench,
        "`volume-filter` on an int16 `.nii.gz`",
        own,
        "SimpleITK",
        itk(ITK_FILTER, zipped),
        *[as_fast_as(Time(1.3))] * bench.on_gpu,
    )


def stage_row(bench: Bench, title: str, seconds: float, work: Callable[[], object] | None) -> Row:
    theirs = work and Time(warm_on_gpu(work) if bench.on_gpu else seconds_of(work))
    peer = Beside("CuPy" if bench.on_gpu else "SciPy", theirs or None)
    return Row(
        f"{title}, {size_of(bench)}", Time(seconds), peer, targets=[times_faster(3)] * bench.on_gpu
    )


def measure_stages(bench: Bench) -> Iterator[Row]:
    file = ct_file(bench, "npy")
    ndimage = installed("cupyx.scipy.ndimage" if bench.on_gpu else "scipy.ndimage")
    arrays = installed("cupy") if bench.on_gpu and ndimage else np
    voxels = arrays.asarray(np.load(file))
    whole = f"slab: {len(voxels)}"
    read = f"use: volume.read, with: {{path: $input, spacing: {list(SPACING)}, {whole}}}"

    # In both pipelines, the stage before the timed one brings the voxels to the device.
    pipeline = bench.pipeline(
        read=read,
        mask="use: volume.mask, from: read, with: {above: 300}",
        timed=f"use: volume.components, from: mask, with: {{{whole}}}",
    )
    seconds = bench.run_warm(pipeline, file, runs=3).warm_seconds("timed")
    yield stage_row(bench, "Labelling", seconds, ndimage and partial(ndimage.label, voxels > 300))

    pipeline = bench.pipeline(
        read=read,
        there="use: volume.cast, from: read, with: {type: same}",
        timed="use: volume.resample, from: there, with: {spacing_mm: 1, slab: 65535}",
    )
    seconds = bench.run_warm(pipeline, file, runs=3).warm_seconds("timed")
    warnings.filterwarnings("ignore", "The behavior of affine_transform with a 1-D array")
    steps = 1 / arrays.asarray(SPACING[::-1])
    shape = tuple(round(n * step) for n, step in zip(voxels.shape, SPACING[::-1], strict=True))
    work = ndimage and partial(ndimage.affine_transform, voxels, steps, 0, shape, np.float32, 1)
    yield stage_row(bench, "Linear resampling to 1 mm", seconds, work)


JOBS = [
    Job(
        "ct",
        "Converting, segmenting, resampling and filtering CT, beside SimpleITK and dcm2niix",
        measure_jobs,
        BOTH,
        [ct_series],
    ),
    Job(
        "ct-stages",
        "Labelling and resampling, beside CuPy or SciPy",
        measure_stages,
        BOTH,
        [ct_series],
    ),
]
