"""Small films, and the streams within them."""

import struct
import subprocess
import tempfile
from pathlib import Path


def encoded(outputs: dict[str, str]) -> dict[str, bytes]:
    """By file name, from the options for each. One ffmpeg makes all, as it is slow to start."""
    command = "ffmpeg -nostdin -v error -f lavfi -i testsrc2=s=32x32:d=0.16"
    for name, options in outputs.items():
        command += f" -threads 1 -fflags +bitexact {options} {name}"
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(command.split(), check=True, cwd=folder)
        return {name: Path(folder, name).read_bytes() for name in outputs}


def dpx(width: int = 4, height: int = 4) -> bytes:
    """Gray, with a rate and a timecode, and enough data for the default sizes."""
    header = struct.pack(
        ">4sI8s644xI108xII20xBxxB", b"SDPX", 2048, b"V2.0", 2**32 - 1, width, height, 6, 8
    )
    header = header.ljust(1724, b"\0") + struct.pack(">f", 23.976)
    header = header.ljust(1920, b"\0") + struct.pack(">I16xf", 0x01020304, 25)
    return header.ljust(2048 + 16, b"\0")


def seeds() -> dict[str, list[bytes]]:
    h264 = "-c:v libx264 -g 2 -x264-params open-gop=1"
    hevc = "-c:v libx265 -g 2 -x265-params log-level=none:info=0:pools=none"
    files = encoded(
        {
            "a.h264": h264,
            "a.hevc": hevc,
            "a.m2v": "-g 2 -q:v 31",
            "a.mov": f"{h264} -timecode 01:00:00:00",
            "a.mkv": "-c:v ffv1 -s 8x8 -metadata timecode=01:00:00:00",
            "a.ts": "-q:v 31 -pat_period 0.01",
            "a.avi": "-q:v 31",
            "a.flv": "-q:v 31",
            "a.mxf": "-q:v 31 -timecode 01:00:00:00",
            "a.y4m": "-s 4x4",
        }
    )
    streams = [files.pop(name) for name in ("a.h264", "a.hevc", "a.m2v")]
    packets = [
        bytes([i]) + b"PKT\1" + all.replace(b"\0\0\0\1", b"PKT\1\0\0\1")
        for i, all in enumerate(streams)
    ]
    recovery = b"\0\1\x64\0\x0a\xff\xe0\0PKT\1\0\0\0\5\6\6\1\xc4\x80\0\0\0\2\x65\x88"
    return {
        "packets": [
            *packets,
            recovery,
            b"\3PKT\0\x1f\7\0\x3f" + bytes(480) + b"PKT\3" + b"\xbf" * 9,
        ],
        "film": list(files.values()),
        "dpx": [dpx()],
        "frame_names": [b"r2_0009.dpx\nr2_0010.DPX\nr3_0010.dpx\n7.tif\n8.tif\nnone.png\n"],
        "moments": [
            b"0f\n0:01:30.5\n.6s\n01:00:00;02\n30000/1001\n1,2,8,8",
            b"0.01\n9f\n2f\n\n23.976",
        ],
    }
