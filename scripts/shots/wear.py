"""Adds what runs through a whole reel and across its transitions: captions, borders and wear."""

import cv2  # type: ignore[import-not-found, unused-ignore]
import numpy as np
from pixels import BLACK, HEIGHT, WHITE, WIDTH, Array, Random, box, each_frame, lettering, mix


def add_captions(rng: Random, frames: Array) -> None:
    """Adds subtitles, panels with a name, or titles. They come and go, at once or gradually."""
    first = int(rng.integers(40))
    is_title = rng.chance(0.4)
    while first < len(frames):
        part = frames[first : first + rng.count(25, 200)]
        ends = np.minimum(np.arange(len(part)), np.arange(len(part))[::-1]) + 1
        opacity = each_frame(np.minimum(ends / rng.pick({1: 2, rng.spread(3, 20): 1}), 1))
        middle = rng.uniform(0.25, 0.75) if is_title else rng.uniform(0.78, 0.9)
        if not is_title and rng.chance(0.35):
            panel = box(rng.uniform(-0.1, 0.2), middle - 0.09, rng.uniform(0.6, 1.1), middle + 0.09)
            part[:] = mix(part, rng.colour(), opacity * panel * rng.uniform(0.6, 1))
        size = rng.spread(0.6, 1.8) if is_title else rng.spread(0.3, 0.6)
        part[:] = mix(part, WHITE, opacity * lettering(rng, middle, size, rng.count(1, 2)))
        first += len(part) + rng.count(1, 150) - 1


def add_logo(rng: Random, frames: Array) -> None:
    left, top = rng.choice([0.03, 0.8]), rng.choice([0.05, 0.8])
    shape = box(left, top, left + rng.uniform(0.06, 0.17), top + rng.uniform(0.06, 0.15))
    frames[:] = mix(frames, WHITE, shape * np.clip(0.6 + rng.field(40), 0, 1))


def add_timecode(rng: Random, frames: Array) -> None:
    y, size, start = rng.choice([0.15, 0.8, 0.92]), rng.uniform(0.35, 0.7), rng.integers(10**7)
    if rng.chance(0.5):
        frames[:] = mix(
            frames, BLACK, box(0.48 - size / 3, y - size / 5, 0.52 + size / 3, y + 0.03)
        )
    for i, frame in enumerate(frames):
        mask = np.zeros((3 * HEIGHT, 3 * WIDTH), np.uint8)
        corner = int((0.5 - size / 3) * 3 * WIDTH), int(y * 3 * HEIGHT)
        cv2.putText(mask, f"{start + i:09}", corner, 0, size, (255,), 2)
        frame[:] = mix(
            frame, WHITE, cv2.resize(mask, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA) / 255
        )


def add_border(rng: Random, frames: Array) -> None:
    """Sets the picture in black bars, in overscan with perforations, or in a fixed surround."""
    kind = rng.pick({"letterbox": 4, "pillarbox": 3, "window": 1, "overscan": 3, "surround": 1.5})
    left, right = (0, 0) if kind == "letterbox" else [rng.count(3, 12)] * 2
    top = 0 if kind == "pillarbox" else rng.count(2, 7)
    if kind == "pillarbox" and rng.chance(0.2):
        left = right = 21
    outside = np.tile(BLACK, (HEIGHT, WIDTH, 1))
    if kind == "overscan":
        right, height = rng.count(1, 10), rng.uniform(0.08, 0.16)
        for y in np.arange(rng.uniform(0, 0.1), 1, rng.uniform(0.24, 0.45)):
            outside = mix(outside, WHITE, box(0.02, y, 0.65 * left / WIDTH, y + height))
            outside = mix(outside, WHITE, box(1 - 0.6 * (right - 5) / WIDTH, y, 1, y + height))
    elif kind == "surround":
        outside = rng.colour() + rng.field(rng.count(4, 40))[..., None] * np.array(
            [25, 3, 3], np.float32
        )
    size = WIDTH - left - right, HEIGHT - 2 * top
    for frame in frames:
        picture = cv2.resize(frame, size, interpolation=cv2.INTER_AREA)
        frame[:] = outside
        frame[top : HEIGHT - top, left : WIDTH - right] = picture


def add_age(rng: Random, frames: Array) -> None:
    """Adds gate weave, flicker, dust and scratches."""
    weave, flicker, dust = rng.spread(0.02, 0.5), rng.spread(0.01, 0.12), rng.spread(0.01, 0.6)
    unevenness = rng.uniform(0, 0.7)
    for frame in frames:
        shift = np.c_[np.eye(2), rng.normal(0, weave, 2)]
        frame[:] = cv2.warpAffine(frame, shift, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REPLICATE)
        frame[..., 0] *= 1 + flicker * (rng.normal() + unevenness * rng.field(3))
        frame[..., 0] += 60 * flicker * rng.normal()
        if rng.chance(dust):
            y, x = rng.integers((HEIGHT, WIDTH))
            frame[y : y + rng.count(1, 4), x : x + rng.count(1, 4), 0] += rng.normal(0, 50)
    for first in rng.integers(len(frames), size=rng.count(1, 30) - 1):
        frames[first : first + rng.count(1, 30), :, rng.integers(WIDTH), 0] += rng.normal(0, 40)


def add_noise(rng: Random, frames: Array) -> None:
    """Adds grain, the streaks of tape, or the coding error that each key frame renews."""
    count, luma = len(frames), frames[..., 0]
    size = rng.spread(0.15, 3)
    kind = rng.pick({"grain": 3, "tape": 1, "coding": 1.5})
    if kind == "coding":
        period = rng.count(12, 120)
        errors = rng.standard_normal((count // period + 1, HEIGHT, WIDTH), np.float32)
        luma += size / 2 * errors[np.arange(count) // period]
        return
    luma += size * rng.standard_normal(luma.shape, np.float32)
    if kind == "tape":
        luma += size * rng.standard_normal((count, HEIGHT, 1), np.float32)
        luma[:, -1] += 20 * rng.standard_normal((count, WIDTH), np.float32)


def add_title(rng: Random, frames: Array) -> None:
    """Adds large lettering that stays through the reel."""
    frames[:] = mix(frames, WHITE, lettering(rng, 0.5, rng.spread(0.8, 1.6), rng.count(1, 3)))


def wear(rng: Random, frames: Array) -> None:
    if rng.chance(0.35):
        frames[..., 1:] = rng.normal(0, 12, 2) * rng.chance(0.3)
    steps = {
        add_captions: 0.3,
        add_logo: 0.2,
        add_border: 0.35,
        add_age: 0.25,
        add_timecode: 0.06,
        add_noise: 0.55,
    }
    for step, probability in steps.items():
        if rng.chance(probability):
            step(rng, frames)
