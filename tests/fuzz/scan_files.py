"""Makes small point files as fuzzing seeds. The default arguments give valid files."""

import random
import struct

WKT = (
    b'COMPD_CS["a",PROJCS["b",GEOGCS["c",DATUM["d",SPHEROID["e",6378137,298.257]],PRIMEM["f",0],'
    b'UNIT["degree",0.0174532925199433]],PROJECTION["Transverse_Mercator"],'
    b'PARAMETER["central_meridian",9],UNIT["US survey foot",0.304800609601219]],'
    b'VERT_CS["g",VERT_DATUM["h",2005],UNIT["metre",1],AUTHORITY["EPSG","5703"]]]'
)


def las_record(owner: bytes, number: int, payload: bytes, late: bool = False) -> bytes:
    layout = "<2x16sHQ32x" if late else "<2x16sHH32x"
    return struct.pack(layout, owner, number, len(payload)) + payload


def extra_bytes(kind: int, options: int, name: bytes) -> bytes:
    return struct.pack("<2xBB32s76x3d3d32x", kind, options, name, 0.5, 1, 1, 7, 0, 0)


def las(
    records: tuple[bytes, ...] = (),
    kind: int = 0,
    stride: int = 20,
    late: bytes = b"",
    count: int = 2,
) -> bytes:
    """Returns a LAS 1.4 file. It holds two points, whatever `count` puts in its header."""
    start = 375 + sum(map(len, records))
    header = struct.pack(
        "<4s20xBB68xHIIBHI20x", b"LASF", 1, 4, 375, start, len(records), kind, stride, 0
    )
    header += struct.pack("<6d48x", 0.01, 0.01, 0.01, 0, 0, 0)
    header += struct.pack("<QQIQ120x", 0, start + 2 * stride, bool(late), count)
    return header + b"".join(records) + b"\1" * 2 * stride + late


def varied_las(kind: int, stride: int) -> bytes:
    """Returns 40 points whose bytes change by small steps, so that LAZ uses many of its models."""
    chance = random.Random(kind)
    records = bytes(chance.choice((1, 1, 1, 2, 17)) for _ in range(40 * stride))
    return las(kind=kind, stride=stride, count=40)[:375] + records


def las_with_keys() -> bytes:
    keys = [1, 1, 0, 4, 1024, 0, 1, 1, 3072, 0, 1, 32767, 3076, 0, 1, 9002, 4096, 0, 1, 5703]
    projection = {34735: struct.pack("<20H", *keys), 34736: bytes(8), 34737: b"a|"}
    records = [las_record(b"LASF_Projection", *entry) for entry in projection.items()]
    extras = extra_bytes(3, 24, b"a") + extra_bytes(21, 8, b"b") + extra_bytes(0, 2, b"")
    return las((*records, las_record(b"LASF_Spec", 4, extras)), 3, 42)


def npy(kind: str, shape: str, data: bytes, fortran: bool = False) -> bytes:
    header = f"{{'descr': {kind}, 'fortran_order': {fortran}, 'shape': ({shape}), }}\n".encode()
    return b"\x93NUMPY\2\0" + struct.pack("<I", len(header)) + header + data


def ply(encoding: str, data: bytes, more: str = "property list uchar int near\n") -> bytes:
    axes = "property float x\nproperty short y\nproperty uchar z\n"
    header = (
        f"ply\nformat {encoding} 1.0\ncomment crs EPSG:2992\nelement camera 1\nproperty char a\n"
        f"element vertex 2\n{axes}{more}element face 0\nend_header\n"
    )
    return header.encode() + data


def pcd(encoding: str, data: bytes, size: str = "WIDTH 2\nHEIGHT 1") -> bytes:
    header = (
        "# .PCD v0.7\nFIELDS x y z rgb _ a\nSIZE 4 4 4 4 1 2\nTYPE F F F F U I\nCOUNT 1 1 1 1 1 2\n"
        f"{size}\nVIEWPOINT 1 2 3 1 0 0 0\nDATA {encoding}\n"
    )
    return header.encode() + data


def e57(
    axes: str = "cartesianX cartesianY cartesianZ",
    last: str = 'type="Integer" minimum="0" maximum="255"',
    scans: int = 1,
) -> bytes:
    """Returns an E57 file without page checksums.

    Every scan has the same two points, whose integer fields have all bits set.
    """
    kinds = [
        'type="Float" precision="single"',
        'type="ScaledInteger" minimum="-5" maximum="2042" scale="0.5"',
        'type="Float"',
    ]
    fields = "".join(f"<{name} {kind}/>" for name, kind in zip(axes.split(), kinds, strict=True))
    streams = [struct.pack("<2f", 1, 2), b"\xff" * 3, struct.pack("<2d", 1, 2), b"\xff" * 3]
    packet = struct.pack("<BxHH4H", 1, 43, 4, *map(len, streams)) + b"".join(streams) + bytes(8)
    section = struct.pack("<B7xQQ8x", 1, 32 + len(packet), 80) + packet
    scan = (
        "<s><pose><rotation><w>1</w></rotation><translation><x>2</x></translation></pose>"
        f'<points fileOffset="48" recordCount="2"><prototype>{fields}'
        f'<g type="Structure"><colorRed {last}/></g></prototype></points></s>'
    )
    xml = f"<e57Root><data3D>{scan * scans}</data3D></e57Root>".encode()
    header = struct.pack("<8sII8xQQQ", b"ASTM-E57", 1, 0, 48 + len(section), len(xml) + 500, 1024)
    return header + section + xml


def seeds() -> dict[str, list[bytes]]:
    pose = b"0 0 0\n1 0 0\n0 1 0\n0 0 1\n1 0 0 0\n0 1 0 0\n0 0 1 0\n5 6 7 1\n"
    arrays = [
        npy("'>f4'", "2, 4", bytes(32), fortran=True),
        npy("[('x', '<f8'), ('y', '<i2'), ('z', '|u1')]", "2,", bytes(22)),
    ]
    texts = [
        b"1.5 2 3 10 20 30\n4 5 6 40 50 60\n",
        b'\xef\xbb\xbf# title\n"X";"Y";"Z (m)";note\r\n1,5;2;3;a b\r\n4;5;NA;\r\n',
        b"2\n1.5\t2\t3\t-9\n4\t5\t6\t9\n1\n7\t8\t9\t0\n",
    ]
    return {
        "las": [
            las(),
            las_with_keys(),
            las((), 10, 67, las_record(b"LASF_Projection", 2112, WKT, True)),
        ],
        "ply": [
            ply("ascii", b"1\n1 2 3 1 9\n4 5 6 0\n"),
            ply("binary_little_endian", bytes(17)),
            ply("binary_big_endian", bytes(15), ""),
        ],
        "pcd": [
            pcd("ascii", b"1 2 3 4.2e-39 0 1 2\nnan 5 6 255 0 3 4\n", "POINTS 2"),
            pcd("binary", bytes(42)),
            pcd("binary_compressed", struct.pack("<II", 5, 40) + b"\0\1\xe0\x1e\0"),
        ],
        "ptx": [b"2\n1\n" + pose + b"1 2 3 0.5 1 2 3\n0 0 0 0.5\n1\n1\n" + pose + b"4 5 6 1\n"],
        "text": texts,
        "npy_points": arrays,
        "e57": [e57(), e57("sphericalRange sphericalAzimuth sphericalElevation", scans=2)],
        "table": [*arrays, texts[1], b",a,b\n0,1.5,2\n1,,4\n"],
        "poses": [b"x,y,z,yaw,pitch,roll\n1,2,3,90,0,0\n4,5,6,0,1,2\n", b"1 2 3\n"],
        "wkt": [
            WKT,
            b"EPSG:2992+6360",
            b"+proj=utm +zone=32 +datum=WGS84",
        ],
    }
