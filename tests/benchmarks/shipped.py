"""Times every shipped pipeline as a whole process, on a small and a large input.

Each runs through the command line and through Python. On a GPU it also runs with `--device cpu`
and `auto`. All of those must write the same files. The large input runs once in each way.
"""

import hashlib
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import ct
import tiles
from bench import BOTH, Bench, Command, Job, execute, installed, load, require
from ct_series import ct_file, ct_series
from films import ARCHIVAL, FFMPEG, LARGE, Kind, scaled
from frames import PROXY
from registration import two_stations
from rows import Beside, Row, Target, Time
from scans import epochs

SMALL_SHARE = 1 / 25
RUN_FROM_PYTHON = """
import sys, headrace
pipeline, source, output, device, *sets = sys.argv[1:]
params = dict(each.split("=", 1) for each in sets)
headrace.run(pipeline, source, output, device=device, quiet=True, settings=params)
"""


@dataclass(frozen=True)
class Source:
    """A kind of input. `reading` is a stage that only reads it, whose time is the ceiling."""

    name: str
    make: Callable[[Bench], Path]
    reading: str


@dataclass(frozen=True)
class Peer:
    """`command` takes the input and a folder for the output."""

    name: str
    is_installed: Callable[[], object]
    command: Callable[[Path, Path], Command]


@dataclass(frozen=True)
class Case:
    """A param's value may be a function that makes a file."""

    pipeline: str
    source: Source
    peer: Peer | None = None
    params: Mapping[str, object] = field(default_factory=dict)


def film(name: str, kind: Kind, period: int, on_cpu: int, on_gpu: int) -> Source:
    def make(bench: Bench) -> Path:
        return scaled(bench, kind, period, on_gpu if bench.on_gpu else on_cpu).file(bench)

    return Source(name, make, "video.decode")


def airborne(name: str, on_cpu: int, on_gpu: int) -> Source:
    def make(bench: Bench) -> Path:
        count = bench.scaled(on_gpu if bench.on_gpu else on_cpu, 10_000)
        return tiles.compressed(bench, 6, count) / "00.laz"

    return Source(name, make, "points.read")


def station(name: str, bench: Bench) -> Path:
    return two_stations(bench, bench.scaled(2_000_000, 30_000)) / f"{name}.las"


def ffmpeg(name: str, *options: str, file: str | None = None) -> Peer:
    def command(source: Path, output: Path) -> Command:
        target: Command = [output / file] if file else ["-f", "null", "-"]
        return [*FFMPEG, "-i", source, *options, *target]

    return Peer(f"FFmpeg's {name}", partial(shutil.which, "ffmpeg"), command)


def pdal(file: str, *options: str) -> Peer:
    def command(source: Path, output: Path) -> Command:
        return ["pdal", "translate", source, output / file, *options]

    return Peer("PDAL", partial(shutil.which, "pdal"), command)


def itk(script: str) -> Peer:
    def command(source: Path, output: Path) -> Command:
        return [sys.executable, "-c", ct.ITK_START + script, source, output]

    return Peer("SimpleITK", partial(installed, "SimpleITK"), command)


H264 = film("H.264 1080p", LARGE, 375, 2, 8)
FFV1 = film("FFV1 576", ARCHIVAL, 100, 3, 10)
TILE = airborne("an airborne LAZ tile", 4_000_000, 30_000_000)
SAMPLE = airborne("an airborne LAZ tile", 100_000, 500_000)
EPOCH = Source("a site in LAZ", lambda bench: epochs(bench)[1], "points.read")
STATION = Source("a tripod scan in LAS", partial(station, "scan"), "points.read")
SERIES = Source("a DICOM series", ct_series, "volume.read")
NIFTI = Source("CT in `.nii.gz`", lambda bench: ct_file(bench, "nii.gz"), "volume.read")

SCDET = ffmpeg("`scdet`", "-vf", "scdet")
CHECKS = "-vf", "blackdetect,freezedetect,signalstats"
RASTER = "--writers.gdal.resolution=1"
GROUND_ONLY = "--filters.range.limits=Classification[2:2]"
CASES = {
    "film": [
        Case("shots", H264, SCDET),
        Case("shots-otsu", H264, SCDET),
        Case("shots-report", H264, SCDET),
        Case("shots-split", H264),
        Case(
            "video-frames",
            H264,
            ffmpeg("`fps=1`", "-vf", "fps=1", file="%d.png"),
            {"every": 1, "format": "png"},
        ),
        Case("video-proxy", H264, ffmpeg("x264", *PROXY, file="a.mp4"), {"height": 540, "crf": 23}),
        Case("film-check", FFV1, ffmpeg("three filters", *CHECKS)),
        Case(
            "film-ingest",
            FFV1,
            ffmpeg("filters and `framemd5`", *CHECKS, "-f", "framemd5", file="a"),
        ),
    ],
    "scans": [
        Case("scan-convert", TILE, pdal("a.copc.laz"), {"format": "copc"}),
        Case("scan-clean", TILE, pdal("a.laz", "outlier")),
        Case(
            "scan-ground",
            TILE,
            pdal("a.tif", "smrf", "range", GROUND_ONLY, RASTER),
            {"cell": 1, "cloud": "false"},
        ),
        Case("terrain", TILE, pdal("a.tif", RASTER), {"cell": 1}),
        Case("scan-views", TILE),
        Case("neighbours", TILE),
        Case("pair-distances", SAMPLE),
        Case("scan-change", EPOCH, None, {"reference": lambda bench: epochs(bench)[0]}),
        Case("scan-survey", STATION),
        Case("scan-register", STATION, None, {"reference": partial(station, "reference")}),
    ],
    "volumes": [
        Case("volume-convert", SERIES, itk(ct.ITK_SERIES + ct.ITK_WRITE), {"format": "nii.gz"}),
        Case(
            "volume-segment",
            SERIES,
            itk(ct.ITK_SERIES + ct.ITK_SEGMENT),
            {"above": 300, "sigma": 1, "smallest": 100},
        ),
        Case(
            "volume-resample",
            SERIES,
            itk(ct.ITK_SERIES + ct.ITK_RESAMPLE),
            {"spacing_mm": 1, "format": "nii"},
        ),
        Case("volume-survey", SERIES),
        Case("volume-filter", NIFTI, itk(ct.ITK_FILTER)),
        Case("volume-product", NIFTI, None, {"with": NIFTI.make}),
    ],
}


def digests_in(output: Path, source: Path) -> dict[str, str]:
    """Returns the hash of each file in the result of `source`, and removes all of `output`."""
    (record,) = output.glob(f"{source.name}.*/run.json")
    files = (file for file in record.parent.rglob("*") if file.is_file() and file != record)
    digests = {file.name: hashlib.md5(file.read_bytes()).hexdigest() for file in files}
    shutil.rmtree(output)
    return digests


def own_runners(
    bench: Bench, case: Case, source: Path, taken: dict[str, str]
) -> dict[str, Callable[[], float]]:
    """The runners note in `taken` which device each value of `--device` has led to."""
    params = {
        name: value(bench) if callable(value) else value for name, value in case.params.items()
    }
    expected: dict[str, str] = {}

    def check(way: str, output: Path) -> None:
        digests = digests_in(output, source)
        require(digests, f"{case.pipeline} wrote nothing")
        if not expected:
            expected.update(digests)
        differing = sorted({name for name, _ in digests.items() ^ expected.items()})
        require(not differing, f"{case.pipeline} wrote another {differing[:3]} with {way}")

    def on(device: str) -> float:
        run = replace(bench, device=device).run(case.pipeline, source, **params)
        taken[device] = load(run.result / "run.json")["device"]
        check(device, run.result.parent)
        return run.seconds

    def from_python() -> float:
        output, sets = bench.new_folder(), (f"{name}={value}" for name, value in params.items())
        script = sys.executable, "-c", RUN_FROM_PYTHON
        process = execute([*script, case.pipeline, source, output, bench.device, *sets])
        check("Python", output)
        return process.seconds

    devices = ["cuda", "cpu", "auto"] if bench.on_gpu else ["cpu"]
    runners: dict[str, Callable[[], float]] = {f"`{d}`": partial(on, d) for d in devices}
    return {**runners, "Python": from_python} if installed("headrace") else runners


def row_of(bench: Bench, case: Case) -> Row:
    source, peer = case.source.make(bench), case.peer
    taken: dict[str, str] = {}
    own = own_runners(bench, case, source, taken)
    reading = bench.pipeline(read=f"use: {case.source.reading}, with: {{path: $input}}")
    others = {"reading": lambda: bench.run(reading, source).seconds}
    if peer and peer.is_installed():
        others["peer"] = lambda: execute(peer.command(source, bench.new_folder())).seconds
    times = bench.race({**own, **others}, once=["peer"])
    first, *rest = own
    size = sum(file.stat().st_size for file in [source, *source.glob("*")]) / 1e6
    is_quick = Target("`auto` ≤ 1.25× `cpu`", lambda _: times["`auto`"] <= 1.25 * times["`cpu`"])
    return Row(
        f"`{case.pipeline}`, {case.source.name} of {size:,.1f} MB",
        Time(times[first]),
        Beside(peer.name, Time(times["peer"]) if "peer" in times else None) if peer else None,
        Beside("reading alone", Time(times["reading"])),
        [is_quick] * bench.on_gpu,
        "; ".join(f"{way} {Time(times[way])}" for way in rest)
        + (f"; `auto` took `{taken['auto']}`" if bench.on_gpu else ""),
    )


def measure(cases: Sequence[Case], bench: Bench) -> Iterator[Row]:
    small = replace(bench, scale=bench.scale * SMALL_SHARE)
    for case in cases:
        yield row_of(small, case)
        yield row_of(replace(bench, repeats=1), case)


JOBS = [
    Job(
        f"shipped-{domain}",
        f"Each pipeline for {domain}, small and large, by command and from Python, beside a peer",
        partial(measure, cases),
        BOTH,
        list({case.source.make for case in cases}),
    )
    for domain, cases in CASES.items()
]
