"""Reads a film's frames as arrays."""

from collections.abc import Sequence
from typing import Literal

from headrace._pipeline import Pipeline
from headrace._stream import Stream
from headrace._values import Path


def frames(
    path: Path,
    size: int | tuple[int, int] | None = None,
    *,
    batch: int = 32,
    start: float | str | None = None,
    end: float | str | None = None,
    every: float | str | None = None,
    layout: Literal["hwc", "chw"] = "hwc",
    dtype: Literal["uint8", "float32"] = "uint8",
    mean: Sequence[float] | None = None,
    deviation: Sequence[float] | None = None,
    deinterlace: bool = False,
    frame_rate: float | str | None = None,
    device: object = "auto",
    threads: int | None = None,
) -> Stream:
    """Returns a film's frames in order, as batches of RGB, upright and with square pixels.

    Each batch is one array of shape (frames, height, width, 3), or (frames, 3, height, width) with
    `layout="chw"`. It lies on the GPU if there is one, unless `device` is "cpu". `batch.numbers`
    and `batch.times` say which frames it holds.

    `path` is a video file or a folder of numbered frames. `size` is (width, height), or one number
    for a square. `start`, `end` and `every` are seconds, or text such as "0:01:30" or "250f" for
    frames. With `dtype="float32"` white is 1, and then `mean` is subtracted from each channel and
    the rest is divided by `deviation`. Damage in the film gives an `InputWarning` at the end.
    """
    if not isinstance(dtype, str):
        raise TypeError(f'dtype takes "uint8" or "float32" as text, not {dtype!r}')
    pipeline = Pipeline(
        "video-frames",
        size=size,
        start=start,
        end=end,
        every=every,
        deinterlace=deinterlace,
        frame_rate=frame_rate,
    )
    pipeline.set("bits", 16 if dtype == "float32" else 8).remove("pictures")
    pipeline.add(
        "tensors",
        "image.to_tensor",
        "rgb",
        layout=layout,
        type=dtype,
        mean=mean,
        deviation=deviation,
    )
    pipeline.add("batches", "stream.rebatch", "tensors", size=batch)
    stream = pipeline.stream(path, take="batches", device=device, threads=threads)
    stream._is_shared = False
    return stream
