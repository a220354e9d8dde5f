#!/usr/bin/env python3
"""Times shots-otsu beside FFmpeg's scdet, whole process, on long H.264 files with grain."""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]
FFMPEG = ["ffmpeg", "-nostdin", "-v", "error", "-y"]
DECODE_ONLY = "stages:\n  frames: {use: video.decode, with: {path: $input}}\n"
MEBIBYTE = 1 << 20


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


def measure(film: Film, arguments: argparse.Namespace, folder: Path) -> None:
    frames = round(film.frames * arguments.scale)
    piece = encode(arguments.source, film, folder)
    file = lengthen(piece, frames)
    (folder / "decode.yaml").write_text(DECODE_ONLY)

    def headrace(pipeline: str | Path, video: Path = file) -> Command:
        options: Command = ["-q", "--force", "--device", arguments.device, "-o", folder / "results"]
        return [arguments.bin / "headrace", "run", pipeline, video, *options]

    commands: dict[str, Command] = {
        "shots-otsu": headrace("shots-otsu"),
        "decode only": headrace(folder / "decode.yaml"),
        "scdet": [*FFMPEG, "-i", file, "-vf", "scdet", "-f", "null", "-"],
    }
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(arguments.repeats):
        for name, command in commands.items():
            times[name].append(seconds_of(command))
    rate = {name: frames / statistics.median(seconds) for name, seconds in times.items()}

    print(f"{film.name}: {frames:,} frames, {file.stat().st_size / MEBIBYTE:.0f} MiB")
    for name, seconds in times.items():
        print(
            f"  {name:12} {rate[name]:8,.0f} frames/s  ({min(seconds):.2f} to {max(seconds):.2f} s)"
        )
    print(f"  shots-otsu is {rate['shots-otsu'] / rate['scdet']:.2f} times scdet", end="")
    print(f" and {rate['shots-otsu'] / rate['decode only']:.0%} of decoding alone")

    in_place: Command = [arguments.bin / "headrace-benchmarks", "analysis", file]
    environment = {**os.environ, "HEADRACE_TEST_DEVICE": arguments.device}
    analysis = float(subprocess.check_output(in_place, env=environment))
    lead = analysis / rate["decode only"]
    print(f"  analysis alone: {analysis:,.0f} frames/s, {lead:.1f} times decoding")

    record = json.loads((folder / f"results/{file.name}.shots-otsu/run.json").read_text())
    share = record["bytes_to_host"] / (frames * film.width * film.height)
    print(f"  to the device, {record['bytes_to_device']:,} bytes; back, {share:.4%} of the pixels")
    busy = round(film.busy_frames * arguments.scale)
    for length in busy, 10 * busy:
        peak = peak_memory(headrace("shots-otsu", lengthen(piece, length)), arguments.device)
        print(f"  {length:,} frames: {peak}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="a real film to make the files from")
    parser.add_argument("--bin", type=Path, default=Path("build/release/bin"))
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cuda")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--scale", type=float, default=1, help="of the files' lengths")
    parser.add_argument("--keep", type=Path, help="a folder to keep the files in")
    arguments = parser.parse_args()
    print(f"{len(os.sched_getaffinity(0))} cores, median of {arguments.repeats}")
    with tempfile.TemporaryDirectory() as scratch:
        for film in FILMS:
            measure(film, arguments, arguments.keep or Path(scratch))


if __name__ == "__main__":
    main()
