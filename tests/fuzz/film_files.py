"""Makes small films, and the raw streams within them, as fuzzing seeds."""

import struct
import subprocess
import tempfile
from pathlib import Path


def encoded(outputs: dict[str, str]) -> dict[str, bytes]:
    """Encodes each named file with its ffmpeg options, and returns the bytes by name.

    One ffmpeg process makes them all, since it is slow to start.
    """
    command = "ffmpeg -nostdin -v error -f lavfi -i testsrc2=s=32x32:d=0.16"
    for name, options in outputs.items():
        command += f" -threads 1 -fflags +bitexact {options} {name}"
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(command.split(), check=True, cwd=folder)
        return {name: Path(folder, name).read_bytes() for name in outputs}


def dpx(width: int = 4, height: int = 4) -> bytes:
    """Returns a grey DPX file with a frame rate and a timecode.

    It holds enough pixel data for the default size.
    """
    header = struct.pack(
        ">4sI8s644xI108xII20xBxxB", b"SDPX", 2048, b"V2.0", 2**32 - 1, width, height, 6, 8
    )
    header = header.ljust(1724, b"\0") + struct.pack(">f", 23.976)
    header = header.ljust(1920, b"\0") + struct.pack(">I16xf", 0x01020304, 25)
    return header.ljust(2048 + 16, b"\0")


def unwrapped(avi: bytes, line: str) -> bytes:
    """Returns `line` and an AVI file's extradata and packets, as input for a codec's target."""

    def chunk(at: int) -> bytes:
        return avi[at + 8 :][: struct.unpack_from("<I", avi, at + 4)[0]]

    seed = line.encode() + b"\n" + chunk(avi.index(b"strf"))[40:-4]
    at, number = avi.index(b"movi") + 4, 0
    while avi[at : at + 2] == b"00":
        is_key = number % 2 == 0 or not line.startswith("GOPS")
        seed += b"PKT" + bytes([is_key]) + chunk(at)
        at, number = at + 8 + (len(chunk(at)) + 1) // 2 * 2, number + 1
    return seed


def masters() -> dict[str, list[bytes]]:
    ffv1 = "-c:v ffv1 -level 3 -slices 4 -slicecrc 0 -g 1"
    kinds = [
        ("ffv1", "FFV1 yuv422p10le", f"{ffv1} -context 1"),
        ("ffv1", "FFV1 yuva420p", ffv1),
        ("ffv1", "FFV1 gray16le", f"{ffv1} -slicecrc 1"),
        ("ffv1", "FFV1 gbrp16le", ffv1),
        ("ffv1", "GOPS bgra", f"{ffv1} -g 2"),
        ("ffv1", "GOPS yuv420p", f"{ffv1} -g 2 -coder range_def"),
        ("prores", "apch yuv422p10le", "-c:v prores_ks -profile:v 3 -flags +ildct"),
        ("prores", "ap4h yuv444p10le", "-c:v prores_ks -profile:v 4 -mbs_per_slice 1"),
        ("packed", "v210 yuv422p10le", "-c:v v210"),
        ("packed", "UYVY uyvy422", "-c:v rawvideo"),
        ("packed", "dpx gbrp10le", "-c:v dpx"),
        ("packed", "dpx gbrp12be", "-c:v dpx"),
        ("jpeg2000", "mjp2 yuv422p10le", "-c:v libopenjpeg -numresolution 3 -prog_order cprl"),
        ("jpeg2000", "mjp2 rgb24", "-c:v jpeg2000 -pred dwt53 -format j2k -eph 1 -layer_rates 9,1"),
    ]
    files = encoded(
        {
            f"{i}.avi": f"-frames:v 2 -s 20x18 -pix_fmt {line.split()[1]} {options}"
            for i, (_, line, options) in enumerate(kinds)
        }
    )
    found: dict[str, list[bytes]] = {}
    for (target, line, _), avi in zip(kinds, files.values(), strict=True):
        found.setdefault(target, []).append(unwrapped(avi, f"{line} 20 18"))
    return found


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
    return masters() | {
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
