"""Makes the frames of gradual transitions, from the end of one take and the start of the next."""

import numpy as np
from pixels import Array, Random, X, Y, each_frame, mix


def progress(rng: Random, frames: int) -> Array:
    """Returns how far each frame of a transition has come, which is never 0 or 1."""
    even = np.arange(1, frames + 1) / (frames + 1)
    curves = [even, (even + (1 - np.cos(np.pi * even)) / 2) / 2, even ** rng.spread(0.7, 1.5)]
    return each_frame(curves[rng.pick({0: 6, 1: 2, 2: 2})])


def dissolve(rng: Random, old: Array, new: Array) -> Array:
    share = progress(rng, len(old))
    frames = mix(old, new, share)
    if rng.chance(0.25):
        # An optical printer adds light, not levels.
        squares = old[..., 0] ** 2 * (1 - share) + new[..., 0] ** 2 * share
        frames[..., 0] = np.sqrt(squares)
    return frames


def wipe_order(rng: Random) -> Array:
    """Returns, for each pixel, the moment from 0 to 1 at which a wipe reaches it."""
    angle = rng.uniform(0, 2 * np.pi)
    x, y = X - rng.normal(0, 0.15), Y - rng.normal(0, 0.15)
    iris = np.hypot(x, 0.65 * y)
    shapes = [
        X, X, Y, X * np.cos(angle) + Y * np.sin(angle), iris, iris,
        np.maximum(abs(X), abs(Y)), abs(X) + abs(Y), abs(X), abs(Y), np.arctan2(X, Y),
        (X + 1) * rng.count(2, 5) % 1, rng.field(rng.count(3, 12)),
    ]  # fmt: skip
    order = shapes[rng.integers(len(shapes))] * int(rng.choice([-1, 1]))
    return (order - order.min()) / np.ptp(order)


def wipe(rng: Random, old: Array, new: Array) -> Array:
    softness = rng.spread(0.01, 0.4)
    ahead = progress(rng, len(old)) * (1 + softness) - wipe_order(rng)
    frames = mix(old, new, np.clip(ahead / softness, 0, 1))
    if rng.chance(0.15):
        frames = mix(frames, rng.colour(), abs(ahead - softness / 2) < rng.spread(0.02, 0.15))
    return frames


def push(rng: Random, old: Array, new: Array) -> Array:
    """Slides the new picture in. It pushes the old one out, or covers it."""
    axis, step, covers = rng.pick({1: 3, 0: 1}), int(rng.choice([-1, 1])), rng.chance(0.5)
    old, new = (frames[:, ::step, ::step] for frames in (old, new))
    size, frames = old.shape[axis + 1], []
    for first, second, share in zip(old, new, progress(rng, len(old)).ravel(), strict=True):
        entered = round(share * size)
        kept = np.arange(size - entered) + (0 if covers else entered)
        frames.append(
            np.concatenate([first.take(kept, axis), second.take(np.arange(entered), axis)], axis)
        )
    return np.stack(frames)[:, ::step, ::step]


def fade_out(rng: Random, frames: Array, blank: Array) -> Array:
    share = progress(rng, len(frames))
    if blank[0] < 20 and rng.chance(0.25):
        # On film the shadows go first.
        darker = frames - share[..., None] * np.array(
            [frames[..., 0].max(initial=16) - 16, 0, 0], np.float32
        )
        return np.concatenate(
            [np.maximum(darker[..., :1], 16), darker[..., 1:] * (1 - share[..., None])], -1
        )
    return mix(frames, blank, share)
