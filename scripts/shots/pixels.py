"""Holds the picture arithmetic that the parts of the reel generator share.

Frames are floats of the shape (frames, HEIGHT, WIDTH, 3). They hold luma from 16 to 235, and then
Cb and Cr centred on 0. They have the size to which `shots` reduces every film.
"""

import string
from collections.abc import Mapping
from typing import Any

import cv2  # type: ignore[import-not-found, unused-ignore]
import numpy as np

Array = Any
WIDTH, HEIGHT = 64, 36
BLACK, WHITE = np.array([[16, 0, 0], [235, 0, 0]], np.float32)
# These two give each pixel's place, from -1 to 1.
X, Y = np.meshgrid(*(np.linspace(-1, 1, n, dtype=np.float32) for n in (WIDTH, HEIGHT)))


class Random(np.random.Generator):
    def __init__(self, *seed: int) -> None:
        super().__init__(np.random.PCG64(seed))

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def spread(self, least: float, most: float) -> float:
        """Returns a number whose logarithm is uniform."""
        return float(np.exp(self.uniform(np.log(least), np.log(most))))

    def count(self, least: int, most: int) -> int:
        return int(self.spread(least, most + 1))

    def pick(self, weights: Mapping[Any, float]) -> Any:
        shares = np.array(list(weights.values()))
        return list(weights)[self.choice(len(shares), p=shares / shares.sum())]

    def colour(self) -> Array:
        return np.array([self.uniform(16, 235), *self.normal(0, 25, 2)], np.float32)

    def field(self, cells: int) -> Array:
        """Returns smooth noise of unit size, with about `cells` bumps across the picture."""
        coarse = self.standard_normal((max(cells * 9 // 16, 2), cells), np.float32)
        return cv2.resize(coarse, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)

    def wander(self, times: Array, period: float) -> Array:
        """Returns a smooth path of unit size, which turns about once in `period` frames."""
        periods = period * np.exp(self.uniform(-1, 1, 4))
        angles = 2 * np.pi * (times[:, None] / periods + self.random(4))
        return np.sin(angles) @ (periods / np.linalg.norm(periods))


def each_frame(values: Array) -> Array:
    """Shapes one number for each frame so that it applies to all of that frame's pixels."""
    return np.asarray(values, np.float32)[:, None, None]


def mix(under: Array, over: Array, share: Array) -> Array:
    return under + (over - under) * np.asarray(share, np.float32)[..., None]


def shrink(picture: Array) -> Array:
    return cv2.resize(picture, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)


def box(left: float, top: float, right: float, bottom: float) -> Array:
    """Returns the share of each pixel that a rectangle covers. Its sides run from 0 to 1."""

    def cover(start: float, end: float, size: int) -> Array:
        pixels = np.arange(size, dtype=np.float32)
        return np.clip(np.minimum(pixels + 1, end * size) - np.maximum(pixels, start * size), 0, 1)

    return np.outer(cover(top, bottom, HEIGHT), cover(left, right, WIDTH)).astype(np.float32)


def lettering(rng: Random, middle: float, size: float, lines: int) -> Array:
    """Returns the mask of centred lines of random letters, around the height `middle`."""
    mask = np.zeros((5 * HEIGHT, 5 * WIDTH), np.uint8)
    letters = list(string.ascii_lowercase + "ETAOINS     ")
    font, weight = int(rng.choice([0, 2, 3])), max(round(size * rng.uniform(1.5, 3)), 1)
    for line in range(lines):
        text = "".join(rng.choice(letters, max(int(rng.uniform(6, 15) / size), 2)))
        (width, _), _ = cv2.getTextSize(text, font, size, weight)
        y = middle * mask.shape[0] + (line - lines / 2 + 0.8) * 36 * size
        cv2.putText(mask, text, ((mask.shape[1] - width) // 2, int(y)), font, size, (255,), weight)
    return shrink(mask).astype(np.float32) / 255
