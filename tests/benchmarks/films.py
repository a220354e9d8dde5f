"""Makes long films with known cuts from a real film."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from bench import Bench, Command, Run, execute, load, require

FFMPEG = ["ffmpeg", "-nostdin", "-v", "error", "-y"]
H264 = ["-c:v", "libx264", "-pix_fmt", "yuv420p"]
MASTER = ("-c:v", "ffv1", "-level", "3", "-g", "1", "-slices", "16")


@dataclass(frozen=True)
class Kind:
    name: str
    suffix: str
    width: int
    height: int
    filters: str
    encoding: tuple[str, ...]


SMALL = Kind("360p", ".mp4", 640, 360, "noise=alls=5:allf=t", (*H264, "-crf", "21"))
LARGE = Kind("1080p", ".mp4", 1920, 1080, "noise=alls=8:allf=t", (*H264, "-b:v", "8M"))
ARCHIVAL = Kind("FFV1", ".mkv", 720, 576, "noise=alls=5:allf=t,format=yuv422p10le", MASTER)


def looped(cuts: list[int], period: int, frames: int) -> list[int]:
    """Returns the cuts of a film whose first `period` frames are played over and over."""
    once = [0, *(cut for cut in cuts if cut < period)]
    every = (start + cut for start in range(0, frames, period) for cut in once)
    return [cut for cut in every if 0 < cut < frames]


def found_in(result: Path) -> list[int]:
    return [transition["first"] for transition in load(result / "shots.json")["transitions"]]


@cache
def source_cuts(bench: Bench) -> tuple[list[int], int]:
    """Returns the source film's cuts and its length in frames.

    They come from the JSON labels beside the film, or else from running `shots` on it.
    """
    source = bench.source("film")
    if (labels := source.with_suffix(".json")).exists():
        return load(labels)["cuts"], load(labels)["frames"]
    result = bench.run("shots", source).result
    return found_in(result), load(result / "shots.json")["frames"]


@dataclass(frozen=True)
class Film:
    """The source's first `period` frames, scaled, encoded once and played `loops` times."""

    kind: Kind
    period: int
    loops: int = 1

    @property
    def frames(self) -> int:
        return self.period * self.loops

    def file(self, bench: Bench) -> Path:
        kind, source = self.kind, bench.source("film")
        if self.loops == 1:
            picture = f"scale={kind.width}:{kind.height},setsar=1,{kind.filters},setpts=N/25/TB"
            how: Command = ["-i", source, "-an", "-vf", picture, "-r", "25", *kind.encoding]
        else:
            how = ["-i", Film(kind, self.period).file(bench), "-c", "copy"]
        command = [*FFMPEG, "-stream_loop", "-1", *how, "-frames:v", str(self.frames)]
        name = f"{source.stem}-{kind.name}-{self.period}x{self.loops}{kind.suffix}"
        return bench.made(name, lambda file: execute([*command, file]))

    def check_length(self, result: Path) -> None:
        frames = load(result / "shots.json")["frames"]
        require(frames == self.frames, f"{frames:,} frames of {self.frames:,}")

    def check_shots(self, bench: Bench, result: Path, least_score: float = 0.9) -> None:
        """Requires an F1 score of `least_score`. A cut counts only if it is on the exact frame."""
        self.check_length(result)
        known = set(looped(looped(*source_cuts(bench), self.period), self.period, self.frames))
        found = set(found_in(result))
        require(
            2 * len(known & found) >= least_score * (len(known) + len(found)),
            f"{len(known & found)} of {len(known)} cuts found, and {len(found - known)} false",
        )


def scaled(bench: Bench, kind: Kind, period: int, loops: int) -> Film:
    """Returns a film shortened by --scale, which first drops loops and then cuts the period."""
    frames = bench.scaled(period * loops, 100)
    return Film(kind, min(period, frames), max(frames // period, 1))


def scdet(file: Path) -> Command:
    return [*FFMPEG, "-i", file, "-vf", "scdet", "-f", "null", "-"]


def decoding_of(bench: Bench, source: Path, frames: int) -> Callable[[], float]:
    """Returns a function that times decoding alone.

    `source` is a film of `frames` frames, or a folder of such films.
    """

    def check(run: Run) -> None:
        whole = run.log.count(f": {frames:,} frames in ")
        require(whole == len(run.results), f"decoding alone did not give {frames:,} frames")

    return bench.checked(
        bench.pipeline(frames="use: video.decode, with: {path: $input}"), source, check
    )
