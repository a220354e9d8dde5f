"""Times `shots` on one long film, and compares it with FFmpeg's scdet and PySceneDetect.

Each time is that of the whole process.
"""

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache, partial
from importlib.util import find_spec

import ceilings
import memory
from bench import BOTH, CORES, CPU, Bench, Job, Run, execute, load, require, seconds_of
from films import ARCHIVAL, FFMPEG, LARGE, SMALL, Film, Kind, decoding_of, scaled, scdet
from rows import Beside, Rate, Row, goal, share_of_ceiling, times_as_long, times_faster

FRAMES = "frames/s"
SCENEDETECT = [sys.executable, "-m", "scenedetect"]
# The period and the loops of each kind of film, on each device.
LENGTHS = {
    "cuda": {SMALL: (1500, 40), LARGE: (1500, 10)},
    "cpu": {SMALL: (1500, 2), LARGE: (375, 2)},
}


def long_film(bench: Bench, kind: Kind) -> Film:
    return scaled(bench, kind, *LENGTHS[bench.device][kind])


def peers_film(bench: Bench, kind: Kind) -> Film:
    """Returns the film for PySceneDetect.

    When Headrace runs on a GPU, that film is a fifth as long, since PySceneDetect is that much
    slower.
    """
    film = long_film(bench, kind)
    return replace(film, loops=max(film.loops // 5, 1)) if bench.on_gpu else film


@cache
def has_scenedetect() -> bool:
    """Returns whether PySceneDetect is installed, and runs it once to cache its files."""
    return find_spec("scenedetect") is not None and bool(execute([*SCENEDETECT, "version"]))


def shots_of(bench: Bench, film: Film) -> Callable[[], float]:
    return bench.checked("shots", film.file(bench), lambda run: film.check_shots(bench, run.result))


def race_on(bench: Bench, film: Film) -> dict[str, Rate]:
    file = film.file(bench)

    def check_report(run: Run) -> None:
        film.check_shots(bench, run.result)
        shots = len(load(run.result / "shots.json")["shots"])
        pictures = len(list(run.result.glob("thumbnails/*")))
        require(pictures == shots, f"{pictures} thumbnails of {shots} shots")

    runners = {
        "shots": shots_of(bench, film),
        "decoding": decoding_of(bench, file, film.frames),
        "report": bench.checked("shots-report", file, check_report),
        "scdet": lambda: execute(scdet(file)).seconds,
    }
    if bench.on_gpu:
        runners["otsu"] = bench.checked(
            "shots-otsu", file, lambda run: film.check_shots(bench, run.result, 0.6)
        )
    once = ["report", "otsu", "scdet"] if bench.on_gpu else ["decoding"]
    return {
        name: Rate(film.frames / seconds, FRAMES)
        for name, seconds in bench.race(runners, once).items()
    }


def scenedetect_rate(bench: Bench, film: Film) -> Rate | None:
    if not has_scenedetect():
        return None
    process = execute([*SCENEDETECT, "-q", "-i", film.file(bench), "detect-adaptive"])
    return Rate(film.frames / process.seconds, FRAMES)


def analysis_row(bench: Bench, film: Film, decoding: Rate) -> Row:
    process = execute(
        [bench.programs / "headrace-benchmarks", "analysis", film.file(bench)],
        HEADRACE_TEST_DEVICE=bench.device,
    )
    return Row(
        f"Its analysis alone, {film.kind.name}, on frames in place",
        Rate(float(process.output), FRAMES),
        Beside("decoding alone", decoding),
        ceilings.copy_of(bench, film.kind.width * film.kind.height, FRAMES),
        [times_faster(8)] if bench.on_gpu else [],
    )


def measure_h264(kind: Kind, bench: Bench) -> Iterator[Row]:
    film, part = long_film(bench, kind), peers_film(bench, kind)
    rates = race_on(bench, film)
    on_part = f" on {part.frames:,}" if part != film else ""
    ffmpeg = Beside("`scdet`", rates["scdet"])
    decoding = Beside("decoding alone", rates["decoding"])
    title = f"`shots`, H.264 {kind.name}, {film.frames:,} frames"
    targets = [times_faster(4.5), share_of_ceiling(0.85)] if bench.on_gpu else [times_faster(1)]
    goals = [goal(share_of_ceiling(0.95))] if bench.on_gpu else []
    yield Row(title, rates["shots"], ffmpeg, decoding, [*targets, *goals])
    if bench.on_gpu:
        yield Row(f"`shots-otsu`, {kind.name}", rates["otsu"], ffmpeg, decoding, targets)
    yield Row(
        f"`shots-report`, {kind.name}, with thumbnails",
        rates["report"],
        Beside("`shots`", rates["shots"]),
        decoding,
        [times_as_long(1.25)],
    )
    peer = Beside(f"PySceneDetect{on_part}", scenedetect_rate(bench, part))
    yield Row(title, rates["shots"], peer, decoding, [times_faster(7 if bench.on_gpu else 1.5)])
    yield analysis_row(bench, part, rates["decoding"])


def one_cores_master(bench: Bench) -> Film:
    return scaled(bench, ARCHIVAL, 100, 1)


def all_cores_master(bench: Bench) -> Film:
    share = one_cores_master(bench)
    return replace(share, loops=share.loops * CORES)


def measure_ffv1(bench: Bench) -> Iterator[Row]:
    film = all_cores_master(bench)
    one = [*FFMPEG, "-threads", "1", "-i", one_cores_master(bench).file(bench), "-f", "null", "-"]
    ours = shots_of(bench, film)()
    with ThreadPoolExecutor(CORES) as pool:
        theirs = seconds_of(lambda: list(pool.map(execute, [one] * CORES)))
    cores = Rate(film.frames / theirs, FRAMES)
    yield Row(
        f"`shots`, FFV1 576 at 10 bits, {film.frames:,} frames",
        Rate(film.frames / ours, FRAMES),
        Beside("an FFmpeg on each core, only decoding", cores),
        Beside("all cores' decoding", cores),
        [share_of_ceiling(0.9)],
    )


def measure_memory(bench: Bench) -> Iterator[Row]:
    """Measures memory on a film, and on one ten times as long.

    The shorter film is long enough to keep every decoder busy. With fewer frames it would take less
    memory, and suggest that memory grows with length.
    """
    for kind, loops in (SMALL, 14), (LARGE, 4):
        short = scaled(bench, kind, 1500, loops)
        for film in short, replace(short, loops=10 * short.loops):
            result, words = memory.peak(bench, "shots", film.file(bench))
            film.check_shots(bench, result)
            yield Row(f"Memory of `shots`, {kind.name}, {film.frames:,} frames", remark=words)


def h264_job(kind: Kind) -> Job:
    return Job(
        f"shots-{kind.name}",
        f"shots, thumbnails and analysis on H.264 at {kind.name}, beside scdet and PySceneDetect",
        partial(measure_h264, kind),
        BOTH,
        [
            lambda bench: long_film(bench, kind).file(bench),
            lambda bench: peers_film(bench, kind).file(bench),
        ],
        lambda _: has_scenedetect(),
    )


JOBS = [
    h264_job(SMALL),
    h264_job(LARGE),
    Job(
        "shots-ffv1",
        "shots on FFV1, beside what all cores can decode",
        measure_ffv1,
        CPU,
        [
            lambda bench: one_cores_master(bench).file(bench),
            lambda bench: all_cores_master(bench).file(bench),
        ],
    ),
    Job("shots-memory", "Memory for ten times the frames", measure_memory),
]
