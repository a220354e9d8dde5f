"""Reads a film into a PyTorch loop with one library, and prints the times as JSON.

    frame_readers.py READER FILE DEVICE RUNS

Each reader gives batches of RGB frames of 224 × 224 on the device. The loop sums them up, so that
every pixel is read. Each reader has a process to itself, since several bring their own FFmpeg.
"""

import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from importlib import import_module
from itertools import islice
from typing import Any

SIDE = 224
BATCH = 32
CORES = len(os.sched_getaffinity(0))
torch = import_module("torch")


def shrunk(planar: Any) -> Any:
    """Bilinear resizing reads the fewest pixels, and so favours the peers."""
    resize = torch.nn.functional.interpolate
    return resize(planar.half(), size=(SIDE, SIDE), mode="bilinear").to(torch.uint8)


def with_headrace(file: str, device: str) -> Iterator[Any]:
    stream = import_module("headrace").frames(file, size=(SIDE, SIDE), device=device)
    yield from map(torch.from_dlpack, stream)
    assert stream.report.bytes_to_host < 3 * SIDE**2, "pixels were copied to the host"


def decoding_alone(file: str, device: str) -> Iterator[Any]:
    pipeline = import_module("headrace").Pipeline().add("frames", "video.decode", path="$input")
    pipeline.run(file, device=device)
    yield from ()


def with_torchcodec(file: str, device: str) -> Iterator[Any]:
    decoder = import_module("torchcodec.decoders").VideoDecoder(
        file, device=device, seek_mode="approximate"
    )
    for first in range(0, len(decoder), BATCH):
        yield shrunk(decoder[first : first + BATCH])


def with_torchcodec_on_cpu(file: str, device: str) -> Iterator[Any]:
    resize = import_module("torchcodec.transforms").Resize((SIDE, SIDE))
    decoder = import_module("torchcodec.decoders").VideoDecoder(
        file, seek_mode="approximate", num_ffmpeg_threads=CORES, transforms=[resize]
    )
    for first in range(0, len(decoder), BATCH):
        yield decoder[first : first + BATCH].to(device)


def with_pynvvideocodec(file: str, device: str) -> Iterator[Any]:
    codec = import_module("PyNvVideoCodec")
    decoder = codec.ThreadedDecoder(file, 4 * BATCH, output_color_type=codec.OutputColorType.RGBP)
    while frames := decoder.get_batch_frames(BATCH):
        yield shrunk(torch.stack([torch.from_dlpack(frame) for frame in frames]))
    decoder.end()


def with_opencv(file: str, device: str) -> Iterator[Any]:
    cv2 = import_module("cv2")
    capture = cv2.VideoCapture(file, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, CORES])

    def pictures() -> Iterator[Any]:
        while (picture := capture.read()[1]) is not None:
            small = cv2.cvtColor(cv2.resize(picture, (SIDE, SIDE)), cv2.COLOR_BGR2RGB)
            yield torch.from_numpy(small)

    source = pictures()
    while batch := list(islice(source, BATCH)):
        yield torch.stack(batch).to(device)


READERS: dict[str, Callable[[str, str], Iterator[Any]]] = {
    "Headrace": with_headrace,
    "decoding alone": decoding_alone,
    "torchcodec": with_torchcodec,
    "torchcodec on all cores": with_torchcodec_on_cpu,
    "PyNvVideoCodec": with_pynvvideocodec,
    "OpenCV": with_opencv,
}


def main(reader: str, file: str, device: str, runs: str) -> None:
    seconds = []
    for _ in range(int(runs)):
        total, frames = torch.zeros((), dtype=torch.int64, device=device), 0
        begun = time.perf_counter()
        for batch in READERS[reader](file, device):
            total += batch.sum()
            frames += len(batch)
        level = int(total) / max(frames * 3 * SIDE**2, 1)
        seconds.append(time.perf_counter() - begun)
    print(json.dumps({"seconds": seconds, "frames": frames, "level": level}))


if __name__ == "__main__":
    main(*sys.argv[1:])
