"""Makes labelled reels from the shots of labelled films. The same seed gives the same reels.

The reels are Y4M files of 64 x 36, each with a label file in the form of the films' own.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from editor import REEL_LENGTH, Clip, Editor
from patterns import PatternEditor
from pixels import HEIGHT, WIDTH, Random, mix
from sources import GRADUAL_KINDS, IGNORE, Event, Film, read_film
from styles import PATTERNS, STYLES, Style
from wear import add_title, wear


def retimed(rng: Random, reel: Clip, rate: int) -> Clip:
    """Cuts the reel to length. It may repeat or blend frames first, as pulldown does."""
    speed = rng.pick({1: 82, 0.8: 10, 0.66: 4, 0.5: 4} if rate == 25 else {1: 6, 0.5: 2, 0.4: 2})
    places = np.arange(REEL_LENGTH) * speed
    nearest = np.floor(places + 0.499).astype(int)
    frames = reel.frames[nearest]
    if speed < 1 and rng.chance(0.4):
        below = places.astype(int)
        frames = mix(reel.frames[below], reel.frames[below + 1], (places - below)[:, None, None])
    events = []
    for event in reel.events:
        first, end = (int(np.searchsorted(nearest, n)) for n in (event.first, event.last + 1))
        if event.kind in (*GRADUAL_KINDS, IGNORE):
            events.append(Event(first, end - 1, event.kind if end < REEL_LENGTH else IGNORE))
        else:
            is_visible = (
                0 < first < REEL_LENGTH and np.abs(frames[first] - frames[first - 1]).mean() > 0.2
            )
            events.append(Event(first, first, event.kind if is_visible else IGNORE))
    return Clip(frames, [event for event in events if event.first < REEL_LENGTH])


def write_reel(file: Path, films: list[Film], style: Style, *seed: int) -> None:
    rng = Random(*seed)
    editor = (PatternEditor if style is PATTERNS else Editor)(rng, films, style)
    reel = retimed(rng, editor.edit(), editor.rate)
    if style.titles and rng.chance(style.titles):
        add_title(rng, reel.frames)
    if style.wear == 1 or rng.chance(style.wear):
        wear(rng, reel.frames)
    pixels = np.clip(reel.frames + np.array([0.5, 128.5, 128.5], np.float32), 0, 255).astype(
        np.uint8
    )
    header = f"YUV4MPEG2 W{WIDTH} H{HEIGHT} F{editor.rate}:1 C444\n".encode()
    file.write_bytes(
        header + b"".join(b"FRAME\n" + frame.tobytes() for frame in pixels.transpose(0, 3, 1, 2))
    )
    cuts = [event for event in reel.events if event.kind not in (*GRADUAL_KINDS, IGNORE)]
    labels = {
        "file": file.name,
        "frames": REEL_LENGTH,
        "cuts": [cut.first for cut in cuts],
        "cut_kinds": [cut.kind for cut in cuts],
        "gradual": [event for event in reel.events if event.kind in GRADUAL_KINDS],
        "ignore": [event[:2] for event in reel.events if event.kind == IGNORE],
        "labels": "made by the reel generator",
    }
    file.with_suffix(".json").write_text(json.dumps(labels))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path, nargs="+", help="the label files of the source films")
    parser.add_argument("--output", type=Path, required=True, help="the folder for the reels")
    parser.add_argument("--count", type=int, default=100, help="the number of reels")
    parser.add_argument("--style", choices=STYLES, default="mixed")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    films = [read_film(file) for file in sorted(options.labels)]
    options.output.mkdir(parents=True, exist_ok=True)
    for number in range(options.count):
        write_reel(
            options.output / f"{options.seed}-{number:04}.y4m",
            films,
            STYLES[options.style],
            options.seed,
            number,
        )


if __name__ == "__main__":
    main()
