"""Makes a CT volume for the benchmarks, as an array and as files."""

import struct
from pathlib import Path

import numpy as np
from bench import Bench
from numpy.typing import NDArray

SPACING = 0.7, 0.7, 1.25


def ct_voxels(bench: Bench) -> NDArray[np.int16]:
    """Returns 512 x 512 x 500 Hounsfield units: a noisy body in air, with bones of many sizes."""
    random = np.random.default_rng(1)
    depth = bench.scaled(500, 4)
    y, x = np.mgrid[:512, :512].astype(np.float32)
    is_body = ((x - 256) / 220) ** 2 + ((y - 256) / 160) ** 2 < 1
    voxels = np.empty((depth, 512, 512), np.int16)
    for z in range(depth):
        waves = np.sin(x / 17 + np.sin(z / 23)) * np.sin(y / 13 + x / 90) * np.cos(z / 11 + y / 70)
        tissue = 40 + 1100 * np.clip((waves - 0.45 - x / 1100) * 8, 0, 1)
        noise = 15 * random.standard_normal(x.shape, np.float32)
        voxels[z] = np.maximum(np.where(is_body, tissue, -1000) + noise, -1024)
    return voxels


def element(group: int, number: int, kind: str, value: str | int | bytes) -> bytes:
    """Returns a DICOM data element, in explicit little-endian form."""
    if isinstance(value, int):
        value = struct.pack("<H" if kind == "US" else "<I", value)
    elif isinstance(value, str):
        value = (value + ("\0" if kind == "UI" else " ") * (len(value) % 2)).encode()
    length = "2xI" if kind in ("OB", "OW") else "H"
    return struct.pack(f"<HH2s{length}", group, number, kind.encode(), len(value)) + value


def dicom_slice(index: int, voxels: NDArray[np.int16]) -> bytes:
    ct_image, instance = "1.2.840.10008.5.1.4.1.1.2", f"1.2.3.3.{index + 1}"
    meta = element(2, 1, "OB", b"\0\1") + element(2, 2, "UI", ct_image)
    meta += element(2, 3, "UI", instance) + element(2, 0x10, "UI", "1.2.840.10008.1.2.1")
    fields: list[tuple[int, int, str, str | int | bytes]] = [
        (8, 8, "CS", "ORIGINAL\\PRIMARY\\AXIAL"),
        (8, 0x16, "UI", ct_image),
        (8, 0x18, "UI", instance),
        (8, 0x60, "CS", "CT"),
        (0x18, 0x50, "DS", str(SPACING[2])),
        (0x20, 0xD, "UI", "1.2.3.1"),
        (0x20, 0xE, "UI", "1.2.3.2"),
        (0x20, 0x11, "IS", "1"),
        (0x20, 0x13, "IS", str(index + 1)),
        (0x20, 0x32, "DS", f"-180\\-180\\{index * SPACING[2]}"),
        (0x20, 0x37, "DS", "1\\0\\0\\0\\1\\0"),
        (0x28, 2, "US", 1),
        (0x28, 4, "CS", "MONOCHROME2"),
        (0x28, 0x10, "US", 512),
        (0x28, 0x11, "US", 512),
        (0x28, 0x30, "DS", f"{SPACING[1]}\\{SPACING[0]}"),
        (0x28, 0x100, "US", 16),
        (0x28, 0x101, "US", 12),
        (0x28, 0x102, "US", 11),
        (0x28, 0x103, "US", 0),
        (0x28, 0x1052, "DS", "-1024"),
        (0x28, 0x1053, "DS", "1"),
        (0x7FE0, 0x10, "OW", (voxels + 1024).astype("<u2").tobytes()),
    ]
    opening = bytes(128) + b"DICM" + element(2, 0, "UL", len(meta)) + meta
    return opening + b"".join(element(*field) for field in fields)


def ct_series(bench: Bench) -> Path:
    def write(folder: Path) -> None:
        folder.mkdir()
        for index, voxels in enumerate(ct_voxels(bench)):
            (folder / f"{index:04}.dcm").write_bytes(dicom_slice(index, voxels))

    return bench.made(f"ct-{bench.scaled(500, 4)}", write)


def ct_file(bench: Bench, extension: str) -> Path:
    def write(file: Path) -> None:
        result = bench.run("volume-convert", ct_series(bench), format=extension).result
        file.write_bytes((result / f"volume.{extension}").read_bytes())

    return bench.made(f"ct-{bench.scaled(500, 4)}.{extension}", write)
