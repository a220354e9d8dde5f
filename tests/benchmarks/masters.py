"""Times `shots` on archive masters on the GPU, and compares it with scdet and the CPU.

Each time is that of the whole process.
"""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import ceilings
import memory
from bench import GPU, Bench, Failure, Job, Run, execute, installed, load, require
from films import FFMPEG, Film, Kind, decoding_of, scdet
from rows import Beside, Rate, Row, as_fast_as, goal, times_as_long, times_faster

FRAMES = "frames/s"
FFV1 = "-c:v ffv1 -level 3 -g 1"


@dataclass(frozen=True)
class Master:
    """An archive master that repeats a clip of `period` frames.

    It is `frames` frames long, or about 9 GB if that is None. Peers get a shorter file, which
    repeats the clip `peer_loops` times.
    """

    job: str
    title: str
    decoder: str
    kind: Kind
    period: int
    peer_loops: int
    target: float = 0
    goal: float = 0
    frames: int | None = None

    def piece(self, bench: Bench) -> Path:
        return Film(self.kind, self.period).file(bench)

    def loops(self, bench: Bench) -> int:
        if self.frames:
            return bench.scaled(self.frames // self.period)
        return bench.scaled(round(9e9 / self.piece(bench).stat().st_size))

    def write(self, bench: Bench, loops: int) -> Path:
        """Writes the master to the scratch folder, since keeping all masters would fill a disk."""
        folder, piece = bench.new_folder(), self.piece(bench)
        if self.decoder == "packed" and "dpx" in self.kind.encoding:
            reel = folder / "reel"
            reel.mkdir()
            execute([*FFMPEG, "-i", piece, "-c", "copy", "-start_number", "0", reel / "%d.dpx"])
            for frame in range(self.period, loops * self.period):
                shutil.copyfile(reel / f"{frame % self.period}.dpx", reel / f"{frame}.dpx")
        else:
            reel = folder / f"reel{self.kind.suffix}"
            execute([*FFMPEG, "-stream_loop", str(loops - 1), "-i", piece, "-c", "copy", reel])
        os.sync()  # Or the kernel would write it to disk during a timed run.
        return reel


def kind_of(name: str, suffix: str, size: tuple[int, int], layout: str, encoding: str) -> Kind:
    chroma = "yuv444p" if layout.startswith("gbr") else "yuv422p"
    filters = f"format={chroma},noise=alls=5:allf=t,format={layout}"
    return Kind(name, suffix, *size, filters, tuple(encoding.split()))


SD, HD, TWO_K, FOUR_K = (720, 576), (1920, 1080), (2048, 1556), (4096, 2160)
TEN_BITS = "yuv422p10le"
TAPE = Master(
    "ffv1",
    "FFV1 576, 10-bit, 24 slices",
    "ffv1",
    kind_of("tape", ".mkv", SD, TEN_BITS, f"{FFV1} -slices 24 -context 1"),
    period=250,
    peer_loops=2,
    target=7000,
    goal=12_000,
)
HUGE = Master(
    "ffv1-4k",
    "FFV1 4K RGB, 16-bit, 576 slices",
    "ffv1",
    kind_of("4K-grain", ".mkv", FOUR_K, "gbrp16le", f"{FFV1} -slices 576 -context 1"),
    period=4,
    peer_loops=4,
)
MASTERS = [
    TAPE,
    Master(
        "ffv1-golomb",
        "FFV1 576, 8-bit Golomb-Rice",
        "ffv1",
        kind_of("golomb", ".mkv", SD, "yuv422p", f"{FFV1} -slices 24"),
        period=250,
        peer_loops=4,
        target=9000,
    ),
    Master(
        "ffv1-2k",
        "FFV1 2K RGB, 10-bit, 64 slices",
        "ffv1",
        kind_of("2K", ".mkv", TWO_K, "gbrp10le", f"{FFV1} -slices 64 -context 1"),
        period=16,
        peer_loops=3,
        target=450,
    ),
    HUGE,
    replace(
        TAPE,
        job="ffv1-4-slices",
        title="FFV1 576, 10-bit, 4 slices",
        kind=kind_of("4-slices", ".mkv", SD, TEN_BITS, f"{FFV1} -slices 4 -context 1"),
        target=0,
        goal=0,
    ),
    replace(
        TAPE,
        job="ffv1-gops",
        title="FFV1 576, 10-bit, 24 slices, a key frame in 12",
        kind=kind_of("gops", ".mkv", SD, TEN_BITS, f"{FFV1} -slices 24 -g 12"),
        period=240,
        target=0,
        goal=0,
    ),
    Master(
        "prores",
        "ProRes HQ 1080",
        "prores",
        kind_of("ProRes", ".mov", HD, TEN_BITS, "-c:v prores -profile:v 3"),
        period=100,
        peer_loops=5,
        target=3000,
    ),
    Master(
        "v210",
        "v210 576",
        "packed",
        kind_of("v210", ".mov", SD, TEN_BITS, "-c:v v210"),
        period=250,
        peer_loops=8,
        target=7000,
    ),
    Master(
        "dpx",
        "DPX 2K, 10-bit",
        "packed",
        kind_of("DPX", ".mov", TWO_K, "gbrp10le", "-c:v dpx"),
        period=16,
        peer_loops=8,
        target=700,
    ),
    Master(
        "jpeg2000",
        "lossless JPEG 2000 576, 10-bit",
        "jpeg2000",
        kind_of("JPEG2000", ".mxf", SD, TEN_BITS, "-c:v libopenjpeg -format j2k"),
        period=50,
        peer_loops=4,
        target=500,
        frames=3000,
    ),
]


def size_of(reel: Path) -> int:
    return sum(file.stat().st_size for file in (reel.iterdir() if reel.is_dir() else [reel]))


def check(master: Master, reel: Path, frames: int, run: Run) -> None:
    record = load(run.result / "run.json")
    require(load(run.result / "shots.json")["frames"] == frames, f"not {frames:,} frames")
    require(record["decoder"] == master.decoder, f"it was decoded by {record['decoder']}")
    require(record["bytes_to_device"] <= 1.1 * size_of(reel), "more than the file was uploaded")


def peers_of(bench: Bench, master: Master) -> list[Beside]:
    """Times scdet and the CPU on a short file.

    The GPU must give the same shots.json for that file as the CPU.
    """
    reel, frames = master.write(bench, master.peer_loops), master.peer_loops * master.period
    on_cpu = replace(bench, device="cpu").run("shots", reel)
    shots = [(run.result / "shots.json").read_bytes() for run in (on_cpu, bench.run("shots", reel))]
    require(shots[0] == shots[1], "the two devices' shots.json differ")
    ffmpeg = execute(scdet(reel / "%d.dpx" if reel.is_dir() else reel))
    return [
        Beside(f"`scdet` on {frames:,}", Rate(frames / ffmpeg.seconds, FRAMES)),
        Beside(f"`--device cpu` on {frames:,}", Rate(frames / on_cpu.seconds, FRAMES)),
    ]


def rate_on(bench: Bench, master: Master, reel: Path, frames: int) -> Rate:
    shots = bench.checked("shots", reel, partial(check, master, reel, frames))
    return Rate(frames / bench.race({"shots": shots})["shots"], FRAMES)


def measure(master: Master, bench: Bench) -> Iterator[Row]:
    if not bench.on_gpu:
        raise Failure("this job needs a GPU")
    ffmpeg, cpu = peers_of(bench, master)
    loops = master.loops(bench)
    reel, frames = master.write(bench, loops), loops * master.period
    rate = rate_on(bench, master, reel, frames)
    upload = ceilings.arrival_of(bench, size_of(reel) // frames)
    targets = [as_fast_as(Rate(master.target, FRAMES))] if master.target else []
    targets += [goal(as_fast_as(Rate(master.goal, FRAMES)))] if master.goal else []
    title = f"`shots`, {master.title}, {frames:,} frames, {size_of(reel) / 1e9:.1f} GB"
    yield Row(title, rate, ffmpeg, upload, targets)
    yield Row("The same", rate, cpu)
    if master is TAPE:
        seconds = bench.race({"decoding": decoding_of(bench, reel, frames)})["decoding"]
        alone = Beside("decoding alone", Rate(frames / seconds, FRAMES))
        yield Row("The same", rate, alone, None, [times_as_long(1.15)])
    if master in (TAPE, HUGE):
        yield from memory_rows(bench, master, reel, frames, rate)
    if master is TAPE:
        yield clips_row(bench, rate)


def memory_rows(bench: Bench, master: Master, reel: Path, frames: int, rate: Rate) -> Iterator[Row]:
    for part in (3, 1) if master is TAPE else (1,):
        _, words = memory.peak(bench, "shots", reel, f"--set=end={frames // part}f")
        yield Row(f"Its memory, to frame {frames // part:,}", remark=words)
    if cupy := installed("cupy"):
        taken = cupy.cuda.Memory(cupy.cuda.Device().mem_info[0] - 6 * 10**9)
        tight = rate_on(replace(bench, repeats=1), master, reel, frames)
        del taken
        targets = [times_faster(0.33)] if master is TAPE else []
        yield Row("The same with 6 GB free", tight, Beside("all free", rate), None, targets)


def clips_row(bench: Bench, one_film: Rate) -> Row:
    folder, count = bench.new_folder(), bench.scaled(200)
    for number in range(count):
        os.link(TAPE.piece(bench), folder / f"{number:03}.mkv")
    check_last = partial(check, TAPE, TAPE.piece(bench), TAPE.period)
    seconds = bench.race({"clips": bench.checked("shots", folder, check_last)})["clips"]
    rate = Rate(count * TAPE.period / seconds, FRAMES)
    return Row(f"The same as {count} ten-second files", rate, Beside("one film", one_film))


JOBS = [
    Job(
        f"master-{master.job}",
        f"shots on {master.title}, beside scdet and the CPU",
        partial(measure, master),
        GPU,
        [master.piece],
    )
    for master in MASTERS
]
