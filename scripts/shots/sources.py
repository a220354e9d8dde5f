"""Reads the labelled films from which reels are made."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pixels import Array

SOURCE_WIDTH, SOURCE_HEIGHT = 192, 108


class Event(NamedTuple):
    """A label. For a kind of cut, both frames are the first of the new shot."""

    first: int
    last: int
    kind: str

    def moved(self, frames: int) -> "Event":
        return Event(self.first + frames, self.last + frames, self.kind)


GRADUAL_KINDS = "fade", "dissolve", "wipe"
# Frames with this label count neither for nor against a detector.
IGNORE = "ignore"


def events_of(label_file: Path) -> list[Event]:
    labels = json.loads(label_file.read_text())
    kinds = labels.get("cut_kinds", ["cut"] * len(labels["cuts"]))
    return sorted(
        [Event(cut, cut, kind) for cut, kind in zip(labels["cuts"], kinds, strict=True)]
        + [Event(*gradual) for gradual in labels["gradual"]]
        + [Event(first, last, IGNORE) for first, last in labels["ignore"]]
    )


def film_of(label_file: Path) -> Path:
    return label_file.with_name(json.loads(label_file.read_text())["file"])


@dataclass(frozen=True)
class Film:
    frames: Array  # Bytes of Y, Cb and Cr, without the film's black bars.
    events: list[Event]

    def shots(self) -> list[range]:
        """Returns the stretches of a second or more that lie well clear of every label."""
        found, first = [], 0
        for event in [*self.events, Event(len(self.frames), 0, "cut")]:
            margin = 0 if event.kind == "cut" else 12
            found.append(range(first, event.first - margin))
            first = max(first, event.last + margin)
        return [shot for shot in found if len(shot) >= 24]


def read_film(label_file: Path) -> Film:
    command = ["ffmpeg", "-nostdin", "-v", "error", "-i", f"file:{film_of(label_file)}", "-an"]
    command += [
        "-vf",
        f"scale={SOURCE_WIDTH}:{SOURCE_HEIGHT}:flags=area,setpts=N/TB",
        "-pix_fmt",
        "yuv444p",
    ]
    command += ["-fps_mode", "passthrough", "-f", "rawvideo", "-"]
    pixels = np.frombuffer(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout, "u1")
    planes = pixels.reshape(-1, 3, SOURCE_HEIGHT, SOURCE_WIDTH)
    varies = planes[::10, 0].std(axis=0) > 2
    rows, columns = (np.flatnonzero(varies.mean(axis=axis) > 0.2) for axis in (1, 0))
    inside = planes[:, :, rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    return Film(np.ascontiguousarray(inside.transpose(0, 2, 3, 1)), events_of(label_file))
