"""Makes takes: continuous pictures, from a real shot or a drawing, seen through a moving camera.

A take is a function of `times`, so a gap in the times is a jump cut and a repeat is a held frame.
"""

import cv2  # type: ignore[import-not-found, unused-ignore]
import numpy as np
from pixels import (
    BLACK,
    HEIGHT,
    WHITE,
    WIDTH,
    Array,
    Random,
    X,
    Y,
    box,
    each_frame,
    lettering,
    mix,
    shrink,
)
from sources import SOURCE_HEIGHT, SOURCE_WIDTH, Film


def camera_path(rng: Random, times: Array, camera: str) -> Array:
    """Returns each frame's shift across and down, in pictures, its log zoom and its roll."""
    path = np.zeros((len(times), 4))
    if camera == "drifting":
        speeds = rng.normal(0, rng.spread(0.001, 0.02), 4) * [1, 0.5, 0.4, 0.1]
        path += np.outer(times - times.mean(), speeds * (rng.random(4) < 0.7))
    elif camera in ("handheld", "shaking"):
        size, period = (
            rng.spread(0.01, 0.15),
            rng.spread(*(25, 90) if camera == "handheld" else (5, 25)),
        )
        path += size * np.stack([rng.wander(times, period) for _ in range(4)], 1) * [1, 1, 0.5, 0.4]
    elif camera in ("whipping", "jolted"):
        length = rng.spread(6, 30) if camera == "whipping" else rng.spread(1, 3)
        done = np.clip((times - rng.uniform(times[0], times[-1])) / length + 0.5, 0, 1)
        done = done if rng.chance(0.3) else (1 - np.cos(np.pi * done)) / 2
        size = length * rng.spread(0.03, 0.13) if camera == "whipping" else rng.spread(0.005, 0.04)
        moves = np.array([[1, 0.1, 0, 0], [1, 0, 0, 0], [0.1, 0.7, 0, 0], [0.2, 0.2, 0.5, 0.1]])
        path += np.outer(done, rng.choice([-size, size]) * rng.choice(moves))
    path[:, 2] = np.clip(path[:, 2], -0.4, 0.8)
    return path


def photograph(rng: Random, pictures: list[Array], times: Array, camera: str) -> Array:
    """Shows a random part of each picture, through the camera."""
    zoom = 1.0 if rng.chance(0.45) else rng.spread(1, 2.4)
    centre = rng.uniform(-0.5, 0.5, 2) * (1 - 1 / zoom) + 0.5
    mirror, shutter = rng.choice([-1, 1]), rng.choice([0, 0.5, 0.5, 1])
    path = camera_path(rng, times, camera)
    speeds = (
        np.abs(np.diff(path[:, :2], axis=0, prepend=path[:1, :2]))
        * (np.diff(times, prepend=0) < 2)[:, None]
    )
    size = np.array([2 * WIDTH, 2 * HEIGHT])
    frames = np.empty((len(pictures), HEIGHT, WIDTH, 3), np.float32)
    for i, (picture, (x, y, closer, roll)) in enumerate(zip(pictures, path, strict=True)):
        source = np.array(picture.shape[1::-1])
        turn = np.array(
            [[mirror * np.cos(roll), -np.sin(roll)], [mirror * np.sin(roll), np.cos(roll)]]
        )
        linear = turn * (source / size / zoom / np.exp(closer))[:, None]
        offset = (centre + np.array([x, y]) / zoom) * source - 0.5 - linear @ (size - 1) / 2
        seen = cv2.warpAffine(
            picture,
            np.column_stack([linear, offset]),
            (2 * WIDTH, 2 * HEIGHT),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REFLECT,
        )
        across, down = (int(n) // 2 * 2 + 1 for n in speeds[i] * shutter * size)
        frames[i] = shrink(cv2.blur(seen, (across, down)) if across * down > 1 else seen)
    frames[..., 1:] -= 128
    return frames


def real_pictures(rng: Random, film: Film, shot: range, times: Array, speed: float) -> list[Array]:
    """Plays the shot from a random frame, and turns back at its ends."""
    turn = len(shot) - 1
    places = (rng.integers(2 * turn) + (times * speed).astype(int)) % (2 * turn)
    return [film.frames[shot[turn - abs(place - turn)]] for place in places]


def drawing(rng: Random) -> Array:
    """Returns a wide picture of random texture or of overlapping shapes."""
    size = SOURCE_WIDTH, SOURCE_HEIGHT
    if rng.chance(0.5):
        cells = rng.count(10, 80)
        noise = rng.normal(0, [rng.spread(10, 60), 4, 4], (cells * 9 // 16, cells, 3))
        picture = cv2.resize(
            noise + [rng.uniform(70, 170), 128, 128], size, interpolation=cv2.INTER_CUBIC
        )
        return np.clip(picture, 16, 235).astype(np.uint8)
    picture = np.full((*size[::-1], 3), 128, np.uint8)
    for radius in sorted((rng.count(3, 90) for _ in range(rng.count(8, 150))), reverse=True):
        x, y = (int(rng.integers(side)) for side in size)
        colour = (rng.colour() + [0, 128, 128]).tolist()
        if rng.chance(0.5):
            cv2.circle(picture, (x, y), radius, colour, -1)
        else:
            cv2.rectangle(picture, (x - radius, y - rng.count(2, 50)), (x + radius, y), colour, -1)
    return picture


def card(rng: Random, frames: int, ground: Array, has_border: bool) -> Array:
    """Returns a title card, or now and then a plain one."""
    ink = WHITE if ground[0] < 130 else BLACK
    mask = lettering(rng, rng.normal(0.5, 0.05), rng.spread(0.4, 1.3), rng.count(1, 4))
    if has_border:
        mask = np.maximum(mask, box(0.04, 0.05, 0.96, 0.95) - box(0.048, 0.062, 0.952, 0.938))
    return np.repeat(mix(ground, ink, mask * rng.chance(0.7))[None], frames, axis=0)


def with_figure(
    rng: Random, scene: Array, figure: Array, times: Array, is_lively: bool = False
) -> Array:
    """Puts a head and shoulders in front of the scene. They sway, and are filled with `figure`."""
    size, reach, period = rng.uniform(0.6, 1.4), rng.spread(0.03, 0.3), rng.spread(30, 160)
    if is_lively:
        size, reach, period = rng.uniform(0.7, 2.2), rng.spread(0.2, 1), rng.spread(14, 70)
    across = rng.normal(0, 0.25) + reach * rng.wander(times, period)
    down = 0.5 * reach * rng.wander(times, period)
    x, y = X / size, (Y - 0.1) / size
    outline = np.minimum(np.hypot(x / 0.22, (y + 0.3) / 0.48), np.hypot(x / 0.5, (y - 1) / 0.9))
    mask = np.clip((1 - outline) * 8, 0, 1)
    for i, shift in enumerate(zip(across * WIDTH / 2, down * HEIGHT / 2, strict=True)):
        matrix = np.c_[np.eye(2), shift]
        moved = cv2.warpAffine(
            np.dstack([figure[i], mask]), matrix, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REPLICATE
        )
        scene[i] = mix(scene[i], moved[..., :3], moved[..., 3])
    return scene


def with_passer_by(rng: Random, scene: Array, figure: Array, times: Array) -> Array:
    """Sends something across the picture, close to the lens."""
    width = rng.spread(0.2, 1.1)
    place = (times - rng.uniform(times[0], times[-1])) * rng.choice([-1, 1]) * rng.spread(0.06, 0.5)
    distance = np.abs(X + 0.15 * rng.field(3) + rng.normal(0, 0.2) * Y - each_frame(place))
    texture = cv2.blur(figure[0], (rng.count(1, 15), 3)) * np.float32(rng.uniform(0.3, 1))
    carried = np.stack([np.roll(texture, round(x * WIDTH / 2), axis=1) for x in place])
    return mix(scene, carried, np.clip((width - distance) * rng.spread(3, 20), 0, 1))


def spotlit(rng: Random, frames: Array, times: Array) -> Array:
    """Leaves only a patch of the picture, which moves and swells on a plain ground."""
    period = rng.spread(40, 200)
    across, down, swell = (
        each_frame(rng.uniform(0, 0.4) * rng.wander(times, period)) for _ in range(3)
    )
    distance = np.hypot(X - across, 0.6 * (Y - down)) / (rng.spread(0.15, 0.6) * np.exp(swell))
    return mix(
        BLACK if rng.chance(0.7) else rng.colour(),
        frames,
        np.clip((1 - distance) * rng.spread(2, 12), 0, 1),
    )


def graded(rng: Random, frames: Array) -> Array:
    """Changes the exposure, contrast and colour."""
    gain = rng.pick({1: 55, rng.spread(0.55, 1.5): 33, rng.spread(0.14, 0.5): 10})
    lift = rng.uniform(0, 200 * (1 - gain)) if gain < 1 and rng.chance(0.25) else 0
    hue, saturation = rng.uniform(0, 2 * np.pi), gain * rng.uniform(0.5, 1.5)
    cos, sin = saturation * np.cos(hue), saturation * np.sin(hue)
    matrix = np.array([[gain, 0, 0, 16 * (1 - gain) + lift], [0, cos, -sin, 0], [0, sin, cos, 0]])
    return cv2.transform(frames.reshape(-1, WIDTH, 3), matrix).reshape(frames.shape)


def magnify(rng: Random, frames: Array) -> None:
    """Enlarges a part of the frames in place, as an editor does to hide a jump."""
    zoom = rng.spread(1.12, 1.6)
    matrix = np.c_[zoom * np.eye(2), (1 - zoom) * rng.uniform(0.25, 0.75, 2) * [WIDTH, HEIGHT]]
    for frame in frames:
        frame[:] = cv2.warpAffine(
            frame, matrix, (WIDTH, HEIGHT), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
        )
