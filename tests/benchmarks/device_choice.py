"""Compares `--device auto` with `cpu` and `cuda`, timing the whole process."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import clouds
import numpy as np
from bench import GPU, Bench, Job, load
from films import SMALL, Film, Kind
from rows import Beside, Row, Time, times_as_long

GRAIN = "noise=alls=5:allf=t,format="
MPEG2 = "-c:v mpeg2video -b:v 50M -minrate 50M -maxrate 50M -bufsize"
DV = Kind("DV", ".dv", 720, 576, f"{GRAIN}yuv420p", ())
IMX = Kind("IMX", ".mxf", 720, 608, f"{GRAIN}yuv422p", tuple(f"{MPEG2} 2M -g 1".split()))
XDCAM = Kind("XDCAM", ".mxf", 1920, 1080, f"{GRAIN}yuv422p", tuple(f"{MPEG2} 17M -bf 2".split()))


def volume(bench: Bench) -> Path:
    voxels = np.random.default_rng(1).random((128, 256, 256), np.float32)
    return bench.made("small-volume.npy", lambda file: np.save(file, voxels))


CASES: list[tuple[str, str, Callable[[Bench], Path], float]] = [
    ("shots", "a ten-second H.264 clip", Film(SMALL, 250).file, 1.25),
    ("scan-clean", "a scan of 200,000 points", lambda bench: clouds.town(bench, 200_000), 1.25),
    ("scan-views", "the same scan", lambda bench: clouds.town(bench, 200_000), 1.25),
    ("volume-filter", "256 × 256 × 128 floats", volume, 1.25),
    ("shots", "DV, 10,000 frames", Film(DV, 250, 40).file, 1.05),
    ("shots", "IMX, 10,000 frames", Film(IMX, 250, 40).file, 1.05),
    ("shots", "XDCAM HD, 2,400 frames", Film(XDCAM, 120, 20).file, 1.05),
]


def measure(bench: Bench) -> Iterator[Row]:
    taken: dict[str, str] = {}

    def seconds_on(device: str, pipeline: str, file: Path) -> float:
        run = replace(bench, device=device).run(pipeline, file)
        taken[device] = load(run.result / "run.json")["device"]
        return run.seconds

    for pipeline, title, make, most in CASES:
        devices = "auto", "cpu", "cuda"
        times = bench.race({d: partial(seconds_on, d, pipeline, make(bench)) for d in devices})
        quicker, slower = sorted(devices[1:], key=times.__getitem__)
        yield Row(
            f"`{pipeline}` under `auto`, {title}",
            Time(times["auto"]),
            Beside(f"`{quicker}`", Time(times[quicker])),
            targets=[times_as_long(most)],
            remark=f"it took `{taken['auto']}`, and `{slower}` needs {Time(times[slower])}",
        )


JOBS = [
    Job(
        "auto",
        "--device auto on small inputs and on DV, IMX and XDCAM, beside both devices",
        measure,
        GPU,
        [make for _, _, make, _ in CASES],
    )
]
