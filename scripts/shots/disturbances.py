"""Adds to a take, in place, what looks like a transition and is none."""

from collections.abc import Callable

import cv2  # type: ignore[import-not-found, unused-ignore]
import numpy as np
from pixels import BLACK, HEIGHT, WHITE, Array, Random, X, Y, box, each_frame, mix


def relight(rng: Random, frames: Array, strengths: Array, gain: float) -> None:
    """Adds a second light, which is uneven, may be coloured, and casts shadows of its own."""
    luma = frames[..., 0] - 16
    unevenness = np.exp(rng.uniform(0, 0.7) * rng.field(rng.count(2, 8)))
    shadows = rng.uniform(0, 1) * (np.roll(luma, rng.integers(-2, 3, 2), (1, 2)) - luma)
    light = np.maximum(luma + shadows, 0) * (gain - 1) + rng.uniform(0, 12) * (gain - 1)
    frames[..., 0] += each_frame(strengths) * unevenness * light
    if rng.chance(0.4):
        frames[..., 1:] += each_frame(strengths)[..., None] * rng.normal(0, 14, 2)


def pulse(rng: Random, count: int, longest: int) -> Array:
    """Returns strengths that jump to 1, stay for up to `longest` frames, and may die away."""
    since = np.arange(count) - rng.integers(count)
    over = np.maximum(since - rng.count(1, longest) + 1, 0)
    return (since >= 0) * np.exp(-over / (rng.spread(0.5, 5) if rng.chance(0.5) else 0.01))


def flash(rng: Random, frames: Array) -> None:
    for _ in range(rng.count(1, 5)):
        strengths = pulse(rng, len(frames), 4)
        if rng.chance(0.5):
            relight(rng, frames, strengths, rng.spread(1.4, 5))
        else:
            band = box(0, rng.uniform(-1, 0.6), 1, rng.uniform(0.6, 2)) if rng.chance(0.3) else 1
            frames[..., 0] += each_frame(strengths) * band * rng.uniform(40, 230)


def blank_frames(rng: Random, frames: Array) -> None:
    first = rng.integers(3, len(frames) - 9)
    frames[first : first + rng.count(1, 6)] = WHITE if rng.chance(0.6) else BLACK


def lightning(rng: Random, frames: Array) -> None:
    darkness = rng.spread(0.06, 0.5)
    frames[:] = (frames - BLACK) * darkness + BLACK
    strengths = np.zeros(len(frames))
    first = rng.integers(len(frames) - 4)
    burst = strengths[first : first + rng.count(3, 30)]
    burst[:] = rng.random(len(burst)) * (rng.random(len(burst)) < 0.7)
    relight(rng, frames, strengths + pulse(rng, len(frames), 5), rng.uniform(1, 1.5) / darkness)


def lamp(rng: Random, frames: Array) -> None:
    """Switches or dims a light, or changes the exposure."""
    length = 1 if rng.chance(0.5) else rng.spread(2, 40)
    done = np.clip((np.arange(len(frames)) - rng.integers(len(frames))) / length, 0, 1)
    done = done if rng.chance(0.5) else 1 - done
    if rng.chance(0.5):
        relight(rng, frames, done, rng.spread(0.55, 2))
    else:
        change = (frames[..., 0] - 128) * rng.uniform(-0.35, 0.4) + rng.uniform(-25, 60)
        frames[..., 0] += each_frame(done) * change


def explosion(rng: Random, frames: Array) -> None:
    """Grows a ball of churning fire or smoke, which then clears."""
    age = np.maximum(np.arange(len(frames)) - rng.integers(len(frames)), 0)
    radius = rng.uniform(0.5, 1.8) * (1 - np.exp(-age / rng.spread(1, 10)))
    phase = each_frame(age / rng.spread(1, 8))
    cells = rng.count(5, 16)
    churn = rng.field(cells) * np.cos(phase) + rng.field(cells) * np.sin(phase)
    distance = np.hypot(X - rng.normal(0, 0.4), 0.6 * (Y - rng.normal(0, 0.4))) * (1 + 0.2 * churn)
    cover = np.clip((each_frame(radius) - distance) * 4, 0, 1) * each_frame(
        np.exp(-age / rng.spread(6, 60))
    )
    fire = np.array([rng.uniform(120, 260), -25, 20], np.float32) + churn[..., None] * np.array(
        [30, 3, 3], np.float32
    )
    frames[:] = mix(frames, fire, cover)


def focus_pull(rng: Random, frames: Array) -> None:
    most = rng.spread(0.7, 3)
    for frame, blur in zip(
        frames, rng.wander(np.arange(len(frames)), rng.spread(20, 90)), strict=True
    ):
        if blur > 0.1:
            frame[:] = cv2.GaussianBlur(frame, (0, 0), most * blur)


def dropout(rng: Random, frames: Array) -> None:
    """Tears a band of a frame or two, as worn tape and lost packets do."""
    for _ in range(rng.count(1, 3)):
        first, top = rng.integers(2, len(frames) - 4), rng.integers(HEIGHT)
        band = frames[first : first + rng.count(1, 2), top : top + rng.count(2, HEIGHT)]
        band[:] = np.roll(band, rng.integers(-20, 21), axis=2)
        band[..., 0] += rng.normal(0, rng.spread(2, 50), band.shape[:3])


def inset(rng: Random, frames: Array) -> None:
    """Shows a small picture or panel from some frame on, or up to it."""
    left, top = rng.uniform(0, 0.75, 2)
    window = box(left, top, left + rng.uniform(0.05, 0.33), top + rng.uniform(0.05, 0.33))
    picture = rng.colour() + rng.field(24)[..., None] * np.array(
        [rng.uniform(0, 40), 0, 0], np.float32
    )
    shown = (np.arange(len(frames)) >= rng.integers(len(frames))) ^ rng.chance(0.5)
    frames[:] = mix(frames, picture, each_frame(shown) * window)


DISTURBANCES: dict[Callable[[Random, Array], None], float] = {
    flash: 5,
    blank_frames: 1.5,
    lightning: 2.5,
    lamp: 5,
    explosion: 3,
    focus_pull: 2,
    dropout: 1.5,
    inset: 2,
}
