#!/usr/bin/env python3
"""Times shots beside FFmpeg's scdet and PySceneDetect, whole process, on long files with grain."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

Command = Sequence[str | Path]
FFMPEG = ["ffmpeg", "-nostdin", "-v", "error", "-y"]
DECODE_ONLY = "stages:\n  frames: {use: video.decode, with: {path: $input}}\n"
MEBIBYTE = 1 << 20
CORES = len(os.sched_getaffinity(0))


@dataclass
class Film:
    name: str
    width: int
    height: int
    grain: int
    quality: list[str]
    frames: int
    busy_frames: int  # Enough to have every decoder at work at once; fewer take less memory.


FILMS = [
    Film("360p", 640, 360, 5, ["-crf", "21"], 60_000, 20_000),
    Film("1080p", 1920, 1080, 8, ["-b:v", "8M"], 15_000, 6_000),
]


def encode(source: Path, film: Film, folder: Path) -> Path:
    """Up to 1,500 frames of the source, scaled, with grain."""
    piece = folder / f"{film.name}.mp4"
    picture = f"scale={film.width}:{film.height},noise=alls={film.grain}:allf=t,setpts=N/25/TB"
    if not piece.exists():
        reading: Command = ["-i", source, "-an", "-vf", picture, "-r", "25", "-frames:v", "1500"]
        writing: Command = ["-c:v", "libx264", "-pix_fmt", "yuv420p", *film.quality, piece]
        subprocess.run([*FFMPEG, *reading, *writing], check=True)
    return piece


def lengthen(piece: Path, frames: int) -> Path:
    file = piece.with_stem(f"{piece.stem}-{frames}")
    loop: Command = [
        "-stream_loop",
        "-1",
        "-i",
        piece,
        "-c",
        "copy",
        "-frames:v",
        str(frames),
        file,
    ]
    subprocess.run([*FFMPEG, *loop], check=True)
    return file


def seconds_of(command: Command) -> float:
    begun = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - begun


def peak_memory(command: Command, device: str) -> str:
    """The process's resident memory, and all that is in use on the GPU, decoders included."""
    query = ["nvidia-smi", "-i", "0", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    on_gpu = device == "cuda"
    with tempfile.TemporaryFile("w+") as samples:
        watcher = subprocess.Popen([*query, "-lms", "20"], stdout=samples) if on_gpu else None
        with subprocess.Popen(command) as child:
            host = f"{os.wait4(child.pid, 0)[2].ru_maxrss / 1024:.0f} MiB host"
        if watcher is None:
            return host
        watcher.terminate()
        watcher.wait()
        samples.seek(0)
        return f"{host}, {max(map(int, samples.read().split()))} MiB device"


def headrace(
    arguments: argparse.Namespace, pipeline: str | Path, video: Path, *more: str
) -> Command:
    options: Command = [
        "-q",
        "--force",
        "--device",
        arguments.device,
        "-o",
        video.parent / "results",
    ]
    return [arguments.bin / "headrace", "run", pipeline, video, *options, *more]


def race(runners: dict[str, tuple[int, Callable[[], float]]], repeats: int) -> dict[str, float]:
    """Takes each runner's frames and what times it, and gives its frames a second."""
    times: dict[str, list[float]] = {name: [] for name in runners}
    for _ in range(repeats):
        for name, (_, run) in runners.items():
            times[name].append(run())
    rates = {name: runners[name][0] / statistics.median(times[name]) for name in runners}
    for name, seconds in times.items():
        spread = f"{min(seconds):.2f} to {max(seconds):.2f} s"
        lead = f"shots is {rates['shots'] / rates[name]:.2f} times this"
        print(f"  {name:14} {rates[name]:8,.0f} frames/s  ({spread}); {lead}", flush=True)
    return rates


def measure_h264(film: Film, arguments: argparse.Namespace, folder: Path) -> None:
    frames = round(film.frames * arguments.scale)
    piece = encode(arguments.source, film, folder)
    file = lengthen(piece, frames)
    (folder / "decode.yaml").write_text(DECODE_ONLY)
    commands: dict[str, Command] = {
        "shots": headrace(arguments, "shots", file),
        "shots-report": headrace(arguments, "shots-report", file),
        "shots-otsu": headrace(arguments, "shots-otsu", file),
        "decode only": headrace(arguments, folder / "decode.yaml", file),
        "scdet": [*FFMPEG, "-i", file, "-vf", "scdet", "-f", "null", "-"],
    }
    runners: dict[str, tuple[int, Callable[[], float]]] = {
        name: (frames, partial(seconds_of, command)) for name, command in commands.items()
    }
    if shutil.which("scenedetect"):
        # A quarter is long enough for its start-up not to count.
        part = frames // 4 if arguments.device == "cuda" else frames
        peer: Command = ["scenedetect", "-q", "-i", lengthen(piece, part), "detect-adaptive"]
        runners["PySceneDetect"] = (part, partial(seconds_of, peer))
    print(f"{film.name}: {frames:,} frames, {file.stat().st_size / MEBIBYTE:.0f} MiB")
    race(runners, arguments.repeats)

    in_place: Command = [arguments.bin / "headrace-benchmarks", "analysis", file]
    environment = {**os.environ, "HEADRACE_TEST_DEVICE": arguments.device}
    analysis = float(subprocess.check_output(in_place, env=environment))
    print(f"  analysis alone, on frames that are in place: {analysis:,.0f} frames/s")
    record = json.loads((folder / f"results/{file.name}.shots/run.json").read_text())
    share = record["bytes_to_host"] / (frames * film.width * film.height)
    print(f"  to the device, {record['bytes_to_device']:,} bytes; back, {share:.4%} of the pixels")
    print(
        f"  {len(list(folder.glob(f'results/{file.name}.shots-report/thumbnails/*'))):,} thumbnails"
    )
    if not arguments.memory:
        return
    busy = round(film.busy_frames * arguments.scale)
    for length in busy, 10 * busy:
        command = headrace(arguments, "shots", lengthen(piece, length))
        print(f"  {length:,} frames: {peak_memory(command, arguments.device)}", flush=True)


def master(source: Path, file: Path, picture: str, frames: int) -> Path:
    if not file.exists():
        reading: Command = [
            "-ss",
            "10",
            "-i",
            source,
            "-an",
            "-vf",
            picture,
            "-frames:v",
            str(frames),
        ]
        writing: Command = ["-c:v", "ffv1", "-level", "3", "-g", "1", "-slices", "16", file]
        subprocess.run([*FFMPEG, *reading, *writing], check=True)
    return file


def decode_on_all_cores(file: Path) -> float:
    begun = time.perf_counter()
    command: Command = [*FFMPEG, "-threads", "1", "-i", file, "-f", "null", "-"]
    for child in [subprocess.Popen(command) for _ in range(CORES)]:
        child.wait()
    return time.perf_counter() - begun


def measure_ffv1(arguments: argparse.Namespace, folder: Path) -> None:
    picture = "scale=720:576,noise=alls=5:allf=t,format=yuv422p10le"
    piece = master(arguments.source, folder / "576.mkv", picture, 100)
    share = 300
    file = lengthen(piece, share * CORES)
    print(f"FFV1, 576 lines at 10 bits: {share * CORES:,} frames")
    runners: dict[str, tuple[int, Callable[[], float]]] = {
        "shots": (share * CORES, partial(seconds_of, headrace(arguments, "shots", file))),
        "ffmpeg a core": (share * CORES, partial(decode_on_all_cores, lengthen(piece, share))),
    }
    race(runners, arguments.repeats)
    if not arguments.memory:
        return
    large = master(arguments.source, folder / "4k.mkv", "scale=4096:2160,format=gbrp16le", 4)
    for length in 4 * CORES, 16 * CORES:
        command = headrace(arguments, "shots-report", lengthen(large, length))
        print(f"4K RGB at 16 bits, {length:,} frames: {peak_memory(command, arguments.device)}")


def common_parser(description: str | None, scaled: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("source", type=Path, help="a real film to make the files from")
    parser.add_argument("--bin", type=Path, default=Path("build/release/bin"))
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cuda")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--scale", type=float, default=1, help=f"of {scaled}")
    parser.add_argument("--keep", type=Path, help="a folder to keep the files in")
    return parser


def main() -> None:
    parser = common_parser(__doc__, "the files' lengths")
    parser.add_argument("--memory", action="store_true", help="also measure peak memory")
    parser.add_argument("--only", choices=[*(film.name for film in FILMS), "ffv1"])
    arguments = parser.parse_args()
    print(f"{CORES} cores, median of {arguments.repeats}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        for film in FILMS:
            if arguments.only in (None, film.name):
                measure_h264(film, arguments, folder)
        if arguments.only in (None, "ffv1"):
            measure_ffv1(arguments, folder)


if __name__ == "__main__":
    main()
