"""Times `shots` on many short clips, and compares that with one long film and FFmpeg's scdet."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from bench import GPU, Bench, Command, Job, Run, execute, load, require, say, seconds_of
from films import FFMPEG, H264, SMALL, Film, decoding_of, scdet
from rows import Beside, Rate, Row, times_faster
from shots import FRAMES, long_film, shots_of

CLIP_FRAMES = 250
CODECS = [*H264, "-crf", "21"], ["-c:v", "mpeg2video", "-q:v", "4", "-bf", "2"]
SIZES = "320x240", "640x360", "720x576", "1280x720"


@dataclass(frozen=True)
class Clips:
    """A folder of ten-second clips.

    One clip is made from the film with each encoding, and the rest are hard links to those.
    """

    name: str
    encodings: list[list[str]]
    usual_count: int

    def count(self, bench: Bench) -> int:
        return bench.scaled(self.usual_count, 2 * len(self.encodings))

    def folder(self, bench: Bench) -> Path:
        film, kinds = Film(SMALL, 6 * CLIP_FRAMES).file(bench), len(self.encodings)

        def encode(i: int, clip: Path) -> None:
            part: Command = ["-ss", str(i % 6 * 10), "-i", film, "-frames:v", str(CLIP_FRAMES)]
            execute([*FFMPEG, *part, *self.encodings[i], clip])

        def write(folder: Path) -> None:
            folder.mkdir()
            clips = [folder / f"{i:05}.mp4" for i in range(self.count(bench))]
            with ThreadPoolExecutor(kinds) as pool:
                list(pool.map(encode, range(kinds), clips))
            for i in range(kinds, len(clips)):
                os.link(clips[i % kinds], clips[i])

        return bench.made(f"{film.stem}-{self.name}-{self.count(bench)}", write)

    def files(self, bench: Bench) -> list[Path]:
        return sorted(self.folder(bench).iterdir())

    def rate(self, bench: Bench) -> Rate:
        """Returns the rate of `shots`.

        Each clip's result must equal what that clip gives when it is run alone.
        """
        files, kinds = self.files(bench), len(self.encodings)
        with ThreadPoolExecutor(kinds) as pool:
            runs = pool.map(lambda clip: bench.run("shots", clip), files[:kinds])
            alone = [load(run.result / "shots.json") for run in runs]
        require(all(each["frames"] == CLIP_FRAMES for each in alone), "a clip lost frames")

        def check(run: Run) -> None:
            require(len(run.results) == len(files), f"{len(run.results)} of {len(files)} results")
            for i, result in enumerate(run.results):
                is_same = load(result / "shots.json") == alone[i % kinds]
                require(is_same, f"{result.name} differs from that of the clip alone")

        seconds = bench.checked("shots", self.folder(bench), check)()
        say(f"  shots: {seconds:.3f} s")
        return Rate(CLIP_FRAMES * len(files) / seconds, FRAMES)

    def scdet(self, bench: Bench, at_once: int) -> Beside:
        """Times scdet on a subset of the clips that holds each encoding equally often."""
        files = self.files(bench)[: 24 if at_once == 1 else 144]
        with ThreadPoolExecutor(at_once) as pool:
            seconds = seconds_of(lambda: list(pool.map(execute, map(scdet, files))))
        name = f"`scdet` on {len(files)}, {at_once} at a time"
        return Beside(name, Rate(CLIP_FRAMES * len(files) / seconds, FRAMES))


ALIKE = Clips("alike", [CODECS[0]] * 6, 500)
MIXED = Clips("mixed", [[*codec, "-s", size] for size in SIZES for codec in CODECS], 240)


def measure_alike(bench: Bench) -> Iterator[Row]:
    title, rate = f"`shots`, {ALIKE.count(bench)} ten-second clips, 360p", ALIKE.rate(bench)
    seconds = decoding_of(bench, ALIKE.folder(bench), CLIP_FRAMES)()
    decoding = Beside("decoding alone", Rate(CLIP_FRAMES * ALIKE.count(bench) / seconds, FRAMES))
    yield Row(title, rate, ALIKE.scdet(bench, 1), decoding, [times_faster(10)] * bench.on_gpu)
    yield Row(title, rate, ALIKE.scdet(bench, 16), decoding)
    film = long_film(bench, SMALL)
    long = Beside("`shots` on one film", Rate(film.frames / shots_of(bench, film)(), FRAMES))
    yield Row(title, rate, long, decoding, [times_faster(0.6)] * bench.on_gpu)


def measure_mixed(bench: Bench) -> Iterator[Row]:
    title, rate = (
        f"`shots`, {MIXED.count(bench)} clips of four sizes and two codecs",
        MIXED.rate(bench),
    )
    for at_once in 1, 16:
        yield Row(title, rate, MIXED.scdet(bench, at_once))


JOBS = [
    Job(
        "clips",
        "500 clips of one size, beside scdet and one long film",
        measure_alike,
        GPU,
        [ALIKE.folder, lambda bench: long_film(bench, SMALL).file(bench)],
    ),
    Job(
        "clips-mixed", "Four sizes and two codecs, beside scdet", measure_mixed, GPU, [MIXED.folder]
    ),
]
