"""Times the Python package: frames in a PyTorch loop, functions as stages, and neighbours.

Apart from the import, times are taken in a warm process, and include opening the file.
"""

import json
import statistics
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from bench import (
    BOTH,
    CORES,
    GPU,
    Bench,
    Command,
    Failure,
    Job,
    execute,
    installed,
    require,
    say,
    seconds_of,
    warm_median,
    warm_on_gpu,
)
from films import LARGE, SMALL, Film, scaled
from masters import FRAMES, TAPE
from neighbours import check_sample
from rows import (
    Beside,
    Rate,
    Row,
    Time,
    as_fast_as,
    power_of_two,
    share_of_ceiling,
    times_as_long,
    times_faster,
)

SIDE = 224
MASTER = replace(TAPE, period=100)


def package() -> Any:
    if (headrace := installed("headrace")) is None:
        raise Failure("the package headrace is not installed")
    return headrace


def long_films(bench: Bench) -> list[Film]:
    loops = (160, 48) if bench.on_gpu else (4, 1)
    return [
        scaled(bench, kind, 250, count) for kind, count in zip((SMALL, LARGE), loops, strict=True)
    ]


def excerpt_of(film: Film) -> Film:
    return replace(film, loops=max(film.loops // 10, 1))


def make_films(bench: Bench) -> None:
    for film in long_films(bench):
        film.file(bench)
        excerpt_of(film).file(bench)


def read(bench: Bench, reader: str, file: Path, frames: int, runs: int) -> tuple[Rate, float]:
    """Returns the rate of the runs after the first, and the pixels' mean level."""
    script = Path(__file__).with_name("frame_readers.py")
    found = json.loads(
        execute([sys.executable, script, reader, file, bench.device, str(runs)]).output
    )
    require(
        reader == "decoding alone" or found["frames"] == frames,
        f"{reader} gave {found['frames']:,} frames",
    )
    say(f"  {reader}: {', '.join(f'{seconds:.3f}' for seconds in found['seconds'])} s")
    return Rate(
        frames / statistics.median(found["seconds"][1:] or found["seconds"]), FRAMES
    ), found["level"]


def peer(bench: Bench, reader: str, file: Path, frames: int, level: float) -> Beside:
    try:
        rate, own_level = read(bench, reader, file, frames, 2)
    except Failure as error:
        say(f"  {reader} did not run: {error}")
        return Beside(reader, None)
    require(
        abs(own_level - level) < 3,
        f"the mean level is {level:.1f}, and {own_level:.1f} by {reader}",
    )
    return Beside(f"{reader} on {frames:,}", rate)


def measure_h264(bench: Bench) -> Iterator[Row]:
    readers = ["torchcodec", "PyNvVideoCodec"] if bench.on_gpu else ["torchcodec on all cores"]
    for film in long_films(bench):
        file, excerpt = film.file(bench), excerpt_of(film)
        ours, level = read(bench, "Headrace", file, film.frames, 2)
        alone = Beside("decoding alone", read(bench, "decoding alone", file, film.frames, 2)[0])
        for reader in readers:
            yield Row(
                f"`frames` to PyTorch, H.264 {film.kind.name}, {film.frames:,} frames",
                ours,
                peer(bench, reader, excerpt.file(bench), excerpt.frames, level),
                alone,
                [times_faster(3), share_of_ceiling(0.85)] * bench.on_gpu,
            )


def measure_ffv1(bench: Bench) -> Iterator[Row]:
    loops = bench.scaled(100 if bench.on_gpu else 2)
    file, frames = MASTER.write(bench, loops), loops * MASTER.period
    ours, level = read(bench, "Headrace", file, frames, 2)
    yield Row(
        f"`frames` to PyTorch, {MASTER.title}, {frames:,} frames",
        ours,
        peer(bench, "OpenCV", MASTER.write(bench, 2), 2 * MASTER.period, level),
        Beside("decoding alone", read(bench, "decoding alone", file, frames, 2)[0]),
        [times_faster(20)] * bench.on_gpu,
    )


def network_rows(bench: Bench, title: str, name: str, film: Film) -> Iterator[Row]:
    headrace, torch, batch = package(), installed("torch"), 128
    network = installed("torchvision").models.get_model(name).eval().half().cuda()
    network = network.to(memory_format=torch.channels_last)

    def classify(frames: Any) -> Any:
        with torch.inference_mode():
            return network(torch.from_dlpack(frames).permute(0, 3, 1, 2).half() / 255).amax(1)

    side = torch.cuda.Stream()

    def on_own_stream(frames: Any) -> Any:
        torch.cuda.set_stream(side)
        return classify(frames)

    ready = torch.from_dlpack(next(headrace.frames(film.file(bench), SIDE, batch=batch))).clone()

    def as_stage(function: object, part: Film) -> float:
        pipeline = headrace.Pipeline().add("frames", "video.decode", path="$input")
        pipeline.add("rgb", "image.rgb", "frames", size=SIDE).add("small", "image.to_tensor", "rgb")
        pipeline.add("scores", function, "small", batch=batch)
        outputs = pipeline.run(part.file(bench), take="scores")
        scores = outputs["scores"].numpy()
        require(len(scores) == part.frames, f"{len(scores):,} scores")
        require(np.allclose(scores[:batch], classify(ready).cpu(), 1e-2), "other scores")
        return float(outputs.report.seconds)

    def alone() -> None:
        for _ in range(20):
            classify(ready)
        torch.cuda.synchronize()

    # This warms the network up for the size of the last batch too.
    classify(ready[: film.frames % batch or batch])
    in_place = Rate(20 * batch / warm_median(alone, 3), FRAMES)
    for stream, function in ("the default stream", classify), ("its own stream", on_own_stream):
        as_stage(function, excerpt_of(film))
        yield Row(
            f"{title} in float16 as a stage on {stream}, {film.frames:,} frames of 360p",
            Rate(film.frames / as_stage(function, film), FRAMES),
            None,
            Beside("the network on frames in place", in_place),
            [share_of_ceiling(0.9)],
        )


def measure_network(bench: Bench) -> Iterator[Row]:
    yield from network_rows(bench, "ResNet-50", "resnet50", scaled(bench, SMALL, 250, 320))
    yield from network_rows(bench, "ViT-B/16", "vit_b_16", scaled(bench, SMALL, 250, 160))


def neighbours_row(bench: Bench, count: int) -> Row:
    headrace = package()
    points = np.random.default_rng(1).random((count, 3))
    given = installed("cupy").asarray(points) if bench.on_gpu else points
    rows = np.arange(0, count, count // 8)
    found = [array[rows] for array in headrace.neighbours(given)]
    indices, distances = (array.get() if bench.on_gpu else array for array in found)
    check_sample(points, rows, (indices, distances))
    title = f"`neighbours`, 8 of {power_of_two(count)} uniform points"
    if not bench.on_gpu:
        spatial = installed("scipy.spatial")
        runners = {"Headrace": lambda: seconds_of(lambda: headrace.neighbours(points))}
        if spatial:
            runners["SciPy"] = lambda: seconds_of(
                lambda: spatial.cKDTree(points).query(points, 9, workers=CORES)
            )
        times = bench.race(runners)
        scipy = Beside("SciPy's `cKDTree` on all cores", spatial and Time(times["SciPy"]))
        return Row(f"{title} in NumPy", Time(times["Headrace"]), scipy, None, [times_faster(3)])
    pipeline = (
        headrace.Pipeline()
        .inlet("points", "coordinates")
        .add("nearest", "points.neighbours", "points")
    )
    stage = statistics.median(
        pipeline.run(push={"points": given}).report.stage_seconds["nearest"] for _ in range(10)
    )
    ours = warm_on_gpu(lambda: headrace.neighbours(given))
    return Row(
        f"{title} in CuPy", Time(ours), Beside("the stage", Time(stage)), None, [times_as_long(1.1)]
    )


def measure_neighbours(bench: Bench) -> Iterator[Row]:
    for count in (2**20, 2**24) if bench.on_gpu else (2**20,):
        yield neighbours_row(bench, bench.scaled(count, 1024))


def measure_overheads(bench: Bench) -> Iterator[Row]:
    calls = bench.scaled(20_000)
    library = installed("cupy") if bench.on_gpu else np
    rows, made = library.zeros((calls, 16)), np.zeros
    for gives, function in ("nothing", lambda _: None), ("an array", lambda _: made(1)):
        pipeline = package().Pipeline().inlet("rows").add("call", function, "rows", batch=1)
        seconds = warm_median(partial(pipeline.run, push={"rows": rows}, device=bench.device), 3)
        yield Row(
            f"A call to a Python stage that gives {gives}",
            Time(seconds / calls),
            targets=[as_fast_as(Time(50e-6))],
        )
    timer = "import time; t = time.perf_counter(); import headrace; print(time.perf_counter() - t)"
    command: Command = [sys.executable, "-c", timer]
    seconds = statistics.median(float(execute(command).output) for _ in range(9))
    yield Row("`import headrace`", Time(seconds), targets=[as_fast_as(Time(0.1))])


JOBS = [
    Job(
        "python-h264",
        "`frames` of H.264, beside torchcodec and PyNvVideoCodec",
        measure_h264,
        GPU,
        [make_films],
    ),
    Job("python-ffv1", "`frames` of FFV1, beside OpenCV", measure_ffv1, GPU, [MASTER.piece]),
    Job("python-network", "Networks as stages, beside each alone", measure_network, GPU),
    Job("python-neighbours", "`neighbours`, beside its stage or SciPy", measure_neighbours, BOTH),
    Job("python-overheads", "A call to a Python stage, and the import", measure_overheads, BOTH),
]
