#!/usr/bin/env python3
"""Measures Headrace beside its peers, and prints one Markdown table.

It makes its inputs, and no time counts until its result has passed a check. Progress, and each
row as it is measured, go to standard error. The status is 1 if a job failed; a missed target is
only marked. It needs NumPy and ffmpeg, and uses the peers that are installed.
"""

import argparse
import importlib.metadata
import os
import re
import shutil
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import batches
import ct
import device_choice
import frames
import ground
import ingest
import laz
import masters
import neighbours
import pairs
import pictures
import projects
import python_package
import registration
import resuming
import runtime
import scaling
import scans
import shipped
import shots
import volumes
from bench import CORES, Bench, Command, Failure, Job, execute, say
from rows import Row, table_of

MODULES = [shots, masters, batches, device_choice, scans, laz, neighbours, pairs, volumes, ct]
MODULES += [ground, projects, registration, ingest, pictures, frames, runtime, resuming]
MODULES += [python_package, scaling, shipped]
JOBS: dict[str, Job] = {job.name: job for module in MODULES for job in module.JOBS}
SOURCES = {
    "film": "video/tears_of_steel.webm",
    "scan": "points/lone-star.copc.laz",
    "tile": "airborne/bcts_2.laz",
}
LIBRARIES = {"numpy": "NumPy", "scipy": "SciPy", "cupy": "CuPy", "torch": "PyTorch"}


def parse_arguments() -> argparse.Namespace:
    corpus = os.environ.get("HEADRACE_CORPUS")
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("jobs", nargs="*", metavar="JOB", help="by default, those with a target on the device")
    add("--list", action="store_true", help="list the jobs, and where each runs by default")
    add("--device", choices=["cpu", "cuda"], default="cuda")
    programs = Path(__file__).resolve().parents[2] / "build/release/bin"
    add("--bin", type=Path, default=programs, metavar="DIR", help="the programs' folder")
    add("--keep", type=Path, metavar="DIR", help="keep the inputs here, and use them again")
    for kind, path in SOURCES.items():
        advice = f"a real {kind} to make inputs from; by default $HEADRACE_CORPUS/{path}"
        add(f"--{kind}", type=Path, default=corpus and Path(corpus, path), help=advice)
    add("--repeats", type=int, default=3, help="of a short process, for a median")
    add("--scale", type=float, default=1, help="of the inputs' sizes; the targets are for 1")
    arguments = parser.parse_intermixed_args()
    if unknown := [name for name in arguments.jobs if name not in JOBS]:
        parser.error(f"no job is called {unknown[0]}; --list names them")
    if arguments.repeats < 1 or not arguments.scale > 0:
        parser.error("--repeats and --scale must be above 0")
    if not arguments.list and not (arguments.bin / "headrace").exists():
        parser.error(f"{arguments.bin} has no headrace; build it, or name its folder with --bin")
    return arguments


def version_from(command: Command) -> str:
    found = re.search(r"\d+(\.\d+)+", execute(command).output)
    return found[0] if found else "of unknown version"


def versions(bench: Bench) -> Iterator[str]:
    yield f"Headrace {version_from([bench.headrace, '--version'])}"
    for name, command in ("FFmpeg", ["ffmpeg", "-version"]), ("PDAL", ["pdal", "--version"]):
        with suppress(OSError, Failure):
            yield f"{name} {version_from(command)}"
    with suppress(importlib.metadata.PackageNotFoundError):
        yield f"PySceneDetect {importlib.metadata.version('scenedetect')}"
    for module, name in LIBRARIES.items():
        if module in sys.modules:
            yield f"{name} {sys.modules[module].__version__}"


def hardware(bench: Bench) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cores = f"{CORES} cores" + (f" of {model[1]}" if model else "")
    if bench.on_gpu:
        with suppress(OSError, Failure):
            query = ["nvidia-smi", "-i", "0", "--query-gpu=name", "--format=csv,noheader"]
            return f"{execute(query).output.strip()} and {cores}"
    return cores


def heading(bench: Bench) -> str:
    scale = f" Inputs are at {bench.scale:g} of their sizes." if bench.scale != 1 else ""
    return (
        f"{hardware(bench)}; {', '.join(versions(bench))}. A short process is the median of "
        f"{bench.repeats} runs and a long one runs once; a stage is the median of 10 warm runs, "
        f"or a slow one of 3.{scale}"
    )


def prepare(bench: Bench, jobs: Sequence[Job]) -> None:
    def attempt(step: Callable[[Bench], object]) -> None:
        try:
            step(bench)
        except Exception as error:  # The job hits the error again, and fails alone.
            say(f"could not prepare: {error}")

    steps = [step for job in jobs for step in job.inputs]
    with ThreadPoolExecutor(max(len(steps), 1)) as pool:
        pool.map(attempt, steps)
        for job in jobs:
            if job.warm_up:
                attempt(job.warm_up)


def measure(bench: Bench, job: Job, rows: list[Row]) -> bool:
    """Appends the job's rows, and returns whether the job finished without an error."""
    say(job.name)
    try:
        for row in job.measure(bench):
            say(row)
            rows.append(row)
        return True
    except Exception as error:
        if not isinstance(error, Failure):
            traceback.print_exc()
        rows.append(Row(job.name, remark=f"**FAILED**: {error}"))
        say(rows[-1])
        return False
    finally:
        for folder in bench.scratch.iterdir():
            shutil.rmtree(folder)


def main() -> int:
    arguments = parse_arguments()
    if arguments.list:
        for job in JOBS.values():
            print(f"{job.name:18} {' '.join(job.default_on) or 'by name':9} {job.summary}")
        return 0
    usual = [job for job in JOBS.values() if arguments.device in job.default_on]
    jobs = [JOBS[name] for name in arguments.jobs] or usual
    if arguments.keep:
        arguments.keep.mkdir(parents=True, exist_ok=True)
    rows: list[Row] = []
    # The scratch folder holds hard links to the inputs, so it must be on their file system.
    with tempfile.TemporaryDirectory(prefix="scoreboard-", dir=arguments.keep) as folder:
        bench = Bench(
            programs=arguments.bin.resolve(),
            device=arguments.device,
            repeats=arguments.repeats,
            scale=arguments.scale,
            sources={kind: getattr(arguments, kind) for kind in SOURCES},
            inputs=Path(arguments.keep or folder).resolve(),
            scratch=Path(tempfile.mkdtemp(dir=folder)).resolve(),
        )
        try:
            execute([bench.headrace, "explain", "shots", "--device", bench.device])
        except Failure as error:
            sys.exit(f"{error}\n--device cpu measures without a GPU")
        prepare(bench, jobs)
        say(heading(bench))
        ended = [measure(bench, job, rows) for job in jobs]
        print(f"{heading(bench)}\n\n{table_of(rows)}", flush=True)
    return 0 if all(ended) else 1


if __name__ == "__main__":
    sys.exit(main())
