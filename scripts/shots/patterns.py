"""Cuts reels from test patterns: plain colours, or textures that all have the same tones."""

import cv2  # type: ignore[import-not-found, unused-ignore]
import numpy as np
import takes
from editor import Editor
from pixels import BLACK, HEIGHT, WHITE, WIDTH, Array, Random, shrink
from sources import SOURCE_HEIGHT, SOURCE_WIDTH, Film
from styles import Style


class PatternEditor(Editor):
    """Its takes differ in detail alone or in colour alone, so neither can be relied on."""

    def __init__(self, rng: Random, films: list[Film], style: Style) -> None:
        super().__init__(rng, films, style)
        self.has_one_grade, self.excerpt_share = True, 0
        self.card_share = rng.pick({0: 5, 1: 1})
        self.cells, self.contrast = rng.count(16, 64), rng.spread(20, 60)

    def footage(self, times: Array, camera: str) -> Array:
        rng = self.rng
        noise = rng.normal(120, self.contrast, (self.cells * 9 // 16, self.cells))
        luma = cv2.resize(noise, (SOURCE_WIDTH, SOURCE_HEIGHT), interpolation=cv2.INTER_CUBIC)
        picture = np.full((SOURCE_HEIGHT, SOURCE_WIDTH, 3), 128, np.uint8)
        picture[..., 0] = np.clip(luma, 16, 235)
        if camera != "drifting":
            return takes.photograph(rng, [picture] * len(times), times, camera)
        # A slow pan that moves by whole pixels rests for several frames between its steps.
        speed = rng.spread(0.03, 1.5) * rng.choice([-1, 1])
        return np.array(
            [shrink(np.roll(picture, int(time * speed), axis=1)) for time in times], np.float32
        ) - np.array([0, 128, 128], np.float32)

    def card(self, count: int) -> Array:
        rng = self.rng
        colour = [BLACK, WHITE, rng.colour() * [1, 2, 2]][rng.pick({0: 1, 1: 1, 2: 5})]
        return np.tile(colour.astype(np.float32), (count, HEIGHT, WIDTH, 1))
