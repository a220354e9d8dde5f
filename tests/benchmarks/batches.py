#!/usr/bin/env python3
"""Times many short clips beside one long film and FFmpeg's scdet, and a run that is resumed."""

import argparse
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from shots import (
    CORES,
    FFMPEG,
    FILMS,
    Command,
    common_parser,
    encode,
    headrace,
    lengthen,
    seconds_of,
)

CLIP_FRAMES = 250
H264 = ["-c:v", "libx264", "-crf", "21"]
MPEG2 = ["-c:v", "mpeg2video", "-q:v", "4", "-bf", "2"]


def make_clips(piece: Path, kinds: list[list[str]], count: int, folder: Path) -> list[Path]:
    """Each kind encodes another ten seconds of the piece; the other clips are copies of those."""
    clips = [folder / f"{i:03}.mp4" for i in range(count)]
    if folder.exists():
        return clips
    folder.mkdir()
    for i, clip in enumerate(clips):
        if i >= len(kinds):
            shutil.copy(clips[i % len(kinds)], clip)
            continue
        reading: Command = ["-ss", str(i % 6 * 10), "-i", piece, "-frames:v", str(CLIP_FRAMES)]
        subprocess.run([*FFMPEG, *reading, *kinds[i], clip], check=True)
    return clips


def rate_of(command: Command, frames: int, repeats: int) -> float:
    return frames / statistics.median(seconds_of(command) for _ in range(repeats))


def scdet_rate(clips: list[Path], at_once: int) -> float:
    commands: list[Command] = [
        [*FFMPEG, "-i", clip, "-vf", "scdet", "-f", "null", "-"] for clip in clips
    ]
    begun = time.perf_counter()
    with ThreadPoolExecutor(at_once) as pool:
        list(pool.map(seconds_of, commands))
    return CLIP_FRAMES * len(clips) / (time.perf_counter() - begun)


def measure_clips(name: str, clips: list[Path], arguments: argparse.Namespace) -> float:
    command = headrace(arguments, "shots", clips[0].parent)
    rate = rate_of(command, CLIP_FRAMES * len(clips), arguments.repeats)
    print(f"{len(clips)} clips {name}: {rate:,.0f} frames/s", flush=True)
    for at_once, part in (1, clips[: arguments.peer_clips]), (16, clips):
        peer = scdet_rate(part, at_once)
        print(
            f"  scdet on {len(part)}, {at_once} at a time: {peer:,.0f}; {rate / peer:.2f} times",
            flush=True,
        )
    return rate


def measure_speed(arguments: argparse.Namespace, folder: Path) -> None:
    film = FILMS[0]
    piece = encode(arguments.source, film, folder)
    count, frames = round(500 * arguments.scale), round(film.frames * arguments.scale)
    short = measure_clips(
        "at 360p", make_clips(piece, [H264] * 6, count, folder / "same"), arguments
    )
    long = rate_of(headrace(arguments, "shots", lengthen(piece, frames)), frames, arguments.repeats)
    print(
        f"  one film of {frames:,} frames: {long:,.0f}; the clips go at {short / long:.0%} of this"
    )
    sizes = "320x240", "640x360", "720x576", "1280x720"
    kinds = [[*codec, "-s", size] for size in sizes for codec in (H264, MPEG2)]
    measure_clips(
        "of four sizes and two codecs", make_clips(piece, kinds, count, folder / "mix"), arguments
    )


def resident_mebibytes(process: int) -> float:
    """With its workers', sharing out the pages that they share."""
    children = Path(f"/proc/{process}/task/{process}/children").read_text().split()
    lines = Path(f"/proc/{process}/smaps_rollup").read_text().splitlines()
    own = sum(int(line.split()[1]) for line in lines if line.startswith("Pss:")) / 1024
    return own + sum(resident_mebibytes(int(child)) for child in children)


def measure_resuming(arguments: argparse.Namespace, folder: Path) -> None:
    count = arguments.inputs
    clip, inputs = folder / "tiny.mp4", folder / "many"
    subprocess.run(
        [*FFMPEG, "-f", "lavfi", "-i", "testsrc2=s=128x96:d=0.4", *H264, clip], check=True
    )
    for i in range(count if not inputs.exists() else 0):
        os.makedirs(inputs / f"{i // 1000:03}", exist_ok=True)
        shutil.copy(clip, inputs / f"{i // 1000:03}/{i:06}.mp4")
    command = [
        word for word in headrace(arguments, "shots", inputs) if word not in ("-q", "--force")
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as child:
        for done, _ in enumerate(line for line in child.stderr or [] if " frames in " in line):
            if done in (count // 10, count // 2, count * 9 // 10):
                print(f"After {done:,} inputs: {resident_mebibytes(child.pid):.0f} MiB", flush=True)
    seconds = statistics.median(seconds_of([*command, "-q"]) for _ in range(arguments.repeats))
    print(f"Resuming {count:,} finished inputs: {seconds:.2f} s")


def main() -> None:
    parser = common_parser(__doc__, "the clips' number")
    parser.add_argument("--peer-clips", type=int, default=48, help="that scdet runs one at a time")
    parser.add_argument("--inputs", type=int, default=100_000, help="to resume")
    parser.add_argument("--only", choices=["speed", "resuming"])
    arguments = parser.parse_args()
    print(f"{CORES} cores, median of {arguments.repeats}")
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.only != "resuming":
            measure_speed(arguments, arguments.keep or Path(scratch))
        if arguments.only != "speed":
            measure_resuming(arguments, arguments.keep or Path(scratch))


if __name__ == "__main__":
    main()
