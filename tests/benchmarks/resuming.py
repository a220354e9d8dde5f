"""Measures resuming, and memory use, on a very large number of tiny inputs."""

import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import memory
from bench import CPU, Bench, Job, execute, require, say
from films import FFMPEG, H264
from rows import Row, Time, as_fast_as


def tiny_clips(bench: Bench, count: int, frames: int) -> Path:
    """Returns a folder of clips. They are copies, not links, so that each has its own inode."""

    def write(folder: Path) -> None:
        clip = bench.new_folder() / "tiny.mp4"
        picture = ["-f", "lavfi", "-i", "testsrc2=s=128x96", "-frames:v", str(frames)]
        execute([*FFMPEG, *picture, *H264, clip])
        for i in range(count):
            (folder / f"{i // 1000:03}").mkdir(parents=True, exist_ok=True)
            shutil.copyfile(clip, folder / f"{i // 1000:03}/{i:06}.mp4")

    return bench.made(f"tiny-{count}x{frames}", write)


def measure_resuming(bench: Bench) -> Iterator[Row]:
    """Times a run in which every input is up to date.

    The results are kept with the inputs, since making them takes far longer than resuming.
    """
    count = bench.scaled(100_000, 2)
    clips = tiny_clips(bench, count, 1)
    command = bench.command("shots", clips, clips.with_name(f"{clips.name}-results"))
    say(f"  finishing {count:,} inputs")
    execute([*command, "-q"])

    def resume() -> float:
        process = execute(command)
        require(f": 0 done, {count} up to date, 0 failed" in process.log, "some were not skipped")
        return process.seconds

    seconds = bench.race({"resuming": resume})["resuming"]
    title = f"Resuming {count:,} finished inputs, cached"
    yield Row(title, Time(seconds), targets=[as_fast_as(Time(10))])


def measure_memory(bench: Bench) -> Iterator[Row]:
    count, before = bench.scaled(10_000, 1000), memory.used_on_gpu(bench)
    command = bench.command("shots", tiny_clips(bench, count, 10), bench.new_folder())
    rows, done = [], 0
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as child:
        for done, _ in enumerate((line for line in child.stderr or [] if ": 10 frames" in line), 1):
            if done in (count // 10, count // 2, count * 9 // 10):
                host, device = memory.resident(child.pid), memory.used_on_gpu(bench) - before
                title = f"Memory of `shots` after {done:,} tiny clips"
                rows.append(Row(title, remark=memory.in_words(bench, host, device)))
    require(child.returncode == 0 and done == count, f"{done:,} of {count:,} clips were done")
    yield from rows


JOBS = [
    Job("resuming", "100,000 finished inputs, which it must first finish", measure_resuming, CPU),
    Job("clips-memory", "Memory over 10,000 inputs", measure_memory),
]
