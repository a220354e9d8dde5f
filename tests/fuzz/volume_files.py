"""Makes small volume files as fuzzing seeds. The default arguments give valid files."""

import bz2
import gzip
import struct
import zlib

from scan_files import npy


def nifti(order: str = "<", matrix: int = 1) -> bytes:
    header = struct.pack(f"{order}I36x8h14xhh2x", 348, 3, 2, 2, 2, 1, 1, 1, 1, 4, 16)
    header += struct.pack(f"{order}8f3f3xB128x", *[1] * 8, 352, 2, 1, 10)
    header += struct.pack(
        f"{order}2h24x12f16x4s", 1, matrix, 1, 0, 0, 5, 0, 1, 0, 6, 0, 0, 1, 7, b"n+1"
    )
    return header + bytes(4 + 16)


def nifti_vectors() -> bytes:
    """Returns a displacement field, whose two matrices lead to different spaces."""
    data = bytearray(nifti(matrix=4))
    struct.pack_into("<8h3fh", data, 40, 5, 2, 1, 1, 1, 3, 1, 1, 1, 2, 3, 1006)
    return bytes(data)


def nifti_2() -> bytes:
    header = struct.pack("<I8shh8q24x8dq", 540, b"n+2\0\r\n\32\n", 2, 8, 4, *[2] * 7, *[1] * 8, 544)
    return header.ljust(544 + 16, b"\0")


def nrrd(encoding: str, data: bytes, more: str = "", sizes: str = "2 2 2") -> bytes:
    axes = f"dimension: {len(sizes.split())}\nsizes: {sizes}\n"
    return (
        f"NRRD0004\ntype: short\n{axes}endian: big\nencoding: {encoding}\n{more}\n".encode() + data
    )


def metaimage(more: str, data: bytes) -> bytes:
    header = f"NDims = 3\nDimSize = 2 2 2\nElementType = MET_ULONG\n{more}ElementDataFile = LOCAL\n"
    return header.encode() + data


def tiff(
    notes: str = "", pages: int = 2, side: int = 2, tile: int = 0, packed: bool = False
) -> bytes:
    """Returns a TIFF file whose pages all share the same data.

    There is enough data for the default size, or for a tile of 16 x 16.
    """
    data = zlib.compress(bytes(256)) if packed else bytes(256 if tile else 4)
    text = notes.encode().ljust(5) + b"\0"
    tags = {256: side, 257: side, 258: 8, 259: 8 if packed else 1, 262: 1, 277: 1}
    tags |= {322: tile, 323: tile, 324: 8, 325: len(data)} if tile else {273: 8, 279: len(data)}
    entries = {tag: (4, 1, value) for tag, value in tags.items()} | {
        270: (2, len(text), 8 + len(data))
    }
    page = struct.pack("<H", len(entries))
    page += b"".join(struct.pack("<HHII", tag, *entries[tag]) for tag in sorted(entries))
    file = struct.pack("<2sHI", b"II", 42, 8 + len(data) + len(text)) + data + text
    for left in reversed(range(pages)):
        file += page + struct.pack("<I", len(file) + len(page) + 4 if left else 0)
    return file


def png(depth: int = 8, colour: int = 0, side: int = 2) -> bytes:
    """Returns a black PNG file, with enough data for the default size."""
    row = 1 + (2 * depth * {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}[colour] + 7) // 8
    chunks = [b"IHDR" + struct.pack(">IIBB3x", side, side, depth, colour)]
    chunks += [b"PLTE" + bytes(6), b"tRNS\0"] if colour == 3 else []
    chunks += [b"IDAT" + zlib.compress(bytes(2 * row)), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


def dicom_element(tag: int, value: bytes) -> bytes:
    value += b"\0" * (len(value) % 2)
    return struct.pack("<HHI", tag >> 16, tag & 0xFFFF, len(value)) + value


def dicom(frames: int = 1) -> bytes:
    """Returns a DICOM file with implicit value representations.

    With several frames it is an enhanced file.
    """

    def item(tag: int, value: bytes) -> bytes:
        return dicom_element(0xFFFEE000, dicom_element(tag, value))

    kind = b"1.2.840.10008.5.1.4.1.1.2" + (b".1" if frames > 1 else b"")
    shorts = {
        0x280002: 1,
        0x280010: 2,
        0x280011: 2,
        0x280100: 16,
        0x280101: 12,
        0x280102: 11,
        0x280103: 1,
    }
    tags = {tag: struct.pack("<H", value) for tag, value in shorts.items()}
    tags |= {
        0x80016: kind,
        0x180050: b"2.5",
        0x20000E: b"1.2",
        0x200011: b"7",
        0x200032: rb"1.5\2.5\3.5",
    }
    tags |= {
        0x200037: rb"1.0\0.0\0.0\0.0\1.0\0.0",
        0x280004: b"MONOCHROME2 ",
        0x280008: b"%d " % frames,
    }
    tags |= {
        0x280030: rb"0.500\0.500",
        0x281052: b"-1024",
        0x281053: b"1.000",
        0x7FE00010: bytes(8 * frames),
    }
    if frames > 1:
        places = [item(0x209113, item(0x200032, rb"0.0\0.0\%d.000" % i)) for i in range(frames)]
        tags[0x52009230] = b"".join(places)
    syntax = struct.pack("<HH2sH", 2, 0x10, b"UI", 18) + b"1.2.840.10008.1.2\0"
    opening = bytes(128) + b"DICM" + struct.pack("<HH2sHI", 2, 0, b"UL", 4, len(syntax)) + syntax
    return opening + b"".join(dicom_element(tag, tags[tag]) for tag in sorted(tags))


def seeds() -> dict[str, list[bytes]]:
    space = "space: RAS\nspace directions: (1,0,0) (0,1,0) (0,0,2)\nspace origin: (1,2,3)\n"
    place = "ElementSpacing = 1 1 2\nOffset = 1 2 3\nTransformMatrix = 1 0 0 0 1 0 0 0 1\n"
    ome = '<OME SizeZ="2" SizeT="1" DimensionOrder="XYZCT" PhysicalSizeX="1" PhysicalSizeY="1"'
    layers = "kinds: list domain domain domain\n" + space.replace(": (1,0", ": none (1,0")
    layers += "measurement frame: (1,0,0) (0,1,0) (0,0,1)\nSegment0_Name:=a\\nb\nintent_p1:=2\n"
    vectors = 'kinds: domain vector domain\nspacings: 1 nan 2\nunits: "um" "" "um"\n'
    members = gzip.compress(bytes(7), mtime=0) + gzip.compress(bytes(9), mtime=0)
    return {
        "nifti": [
            nifti(),
            nifti(">", 0),
            gzip.compress(nifti(), 0, mtime=0),
            nifti_2(),
            nifti_vectors(),
        ],
        "nrrd": [
            nrrd("raw", b"a\n" + bytes(16), space + "line skip: 1\nbyte skip: -1\n"),
            nrrd("gzip", gzip.compress(bytes(16), mtime=0), 'space units: "um" "um" "um"\n'),
            nrrd("bzip2", bz2.compress(bytes(16)), "spacings: 1 nan 2\naxis mins: 0 1 2\n"),
            nrrd("ascii", b"1 2, 3 4", "kinds: domain domain domain time\n", "2 1 1 2"),
            nrrd("raw", b"", "data file: a.nrrd\n"),
            nrrd("gzip", members, layers, "2 2 1 2"),
            nrrd("raw", bytes(16), vectors),
        ],
        "metaimage": [
            metaimage(place + "HeaderSize = -1\nBinaryDataByteOrderMSB = True\n", bytes(32)),
            metaimage("CompressedData = True\n", zlib.compress(bytes(32))),
            metaimage("BinaryData = False\nElementNumberOfChannels = 1\n", b"1 2 3 4 5 6 7 8"),
            metaimage(
                "ElementNumberOfChannels = 2\nSegment0_Name = a\nintent_code = 1002\n", bytes(64)
            ),
        ],
        "npy_volume": [
            npy("'>i2'", "2, 2, 2", bytes(16)),
            npy("'|b1'", "2, 1, 3, 2", bytes(12), True),
        ],
        "tiff": [
            tiff("ImageJ=1\nimages=4\nslices=2\nunit=um\nspacing=2.5\n", 4),
            tiff(ome, tile=16),
            tiff(side=16, packed=True),
        ],
        "png_volume": [png(), png(16, 6), png(1, 3), png(8, 4)],
        "dicom": [dicom(), dicom(3)],
    }
