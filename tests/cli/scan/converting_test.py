"""Checks what LAS and PLY keep of other files: grids, clocks, no-data values and texts."""

import csv
import math
import os
import random
import struct
import subprocess
import unittest
from pathlib import Path

from las_files import SIZES, Las, vlr, write_las
from program import DEVICE, Case, main

PEER = os.environ.get("HEADRACE_PEER_PYTHON")
ORIGIN = 500_000, 5_400_000, 100
TYPES = " BbHhIiQqfd"


def described(name, kind, scale=None, no_data=None):
    """Returns the description of an attribute in the extra bytes."""
    options = 8 * (scale is not None) + (no_data is not None)
    number = struct.pack("<d" if kind in (9, 10) else "<q", no_data or 0)
    return struct.pack(
        "<2xBB32s4x8s64x3d56x", kind, options, name.encode(), number, *[scale or 0] * 3
    )


def extra_bytes(*descriptions):
    return vlr("LASF_Spec", 4, b"".join(descriptions))


def text_lists(name, texts):
    """Returns Headrace's records for one text attribute."""
    name, *rest = (struct.pack("<I", len(t.encode())) + t.encode() for t in (name, *texts))
    data = name + struct.pack("<I", len(texts)) + b"".join(rest)
    return [vlr("Headrace", 1, data[at : at + 60_000]) for at in range(0, len(data), 60_000)]


def extra_column(las, name):
    """Returns an attribute's values, with None for its declared no-data value."""
    at = SIZES[las.format]
    descriptions = las.vlrs["LASF_Spec", 4]
    for start in range(0, len(descriptions), 192):
        kind, options, own = struct.unpack_from("<2xBB32s", descriptions, start)
        code = "<" + TYPES[kind]
        if own.rstrip(b"\0").decode() == name:
            (none,) = struct.unpack_from("<d" if kind >= 9 else "<q", descriptions, start + 40)
            (scale,) = struct.unpack_from("<d", descriptions, start + 112) if options & 8 else (1,)
            places = range(at, len(las.records), las.stride)
            values = [struct.unpack_from(code, las.records, place)[0] for place in places]
            return [None if options & 1 and v == none else round(v * scale, 9) for v in values]
        at += struct.calcsize(code)
    raise KeyError(name)


def text_column(las, name):
    """Returns the values of a file's only text attribute."""
    data, texts = las.vlrs["Headrace", 1], []
    at = 8 + len(name)
    while at < len(data):
        (size,) = struct.unpack_from("<I", data, at)
        texts.append(data[at + 4 : at + 4 + size].decode())
        at += 4 + size
    return [texts[index] for index in extra_column(las, name)]


class Conversions(Case):
    def convert(self, *arguments, to="las", status=0, pipeline="scan-convert"):
        """Returns the new file, and keeps the messages in `said`."""
        folder = Path(f"out{len(os.listdir())}")
        sets = ["--set", f"format={to}"] if pipeline == "scan-convert" else []
        command = "run", pipeline, *arguments, *sets, "--device", DEVICE, "-o", folder
        self.said = self.headrace(*command, status=status).stderr
        return next(folder.glob("*/cloud.*")) if status == 0 else None

    def columns(self, file):
        """Returns each numeric attribute's values by its name."""
        with self.convert(file, to="csv").open() as text:
            rows = list(csv.DictReader(text))
        return {name: [float(row[name] or "nan") for row in rows] for name in rows[0]}

    def through(self, stage, file):
        """Passes a file through one stage, and returns the LAS file that results."""
        Path("own.yaml").write_text(
            "stages:\n  points: {use: points.read, with: {path: $input}}\n"
            "  cloud: {use: points.load, from: points}\n"
            f"  next: {{from: cloud, {stage}}}\n  file: {{use: points.write, from: next}}\n"
        )
        return self.convert(file, pipeline="own.yaml")

    def assert_close(self, found, expected, delta):
        for one, other in zip(found, expected, strict=True):
            self.assertAlmostEqual(one, other, delta=delta)


def write_ply(file, points, kind="double", names="xyz"):
    lines = [f"property {kind} {name}\n" for name in names]
    head = f"ply\nformat binary_little_endian 1.0\nelement vertex {len(points)}\n{''.join(lines)}"
    body = b"".join(struct.pack(f"<{len(names)}{kind[0]}", *point) for point in points)
    Path(file).write_bytes(head.encode() + b"end_header\n" + body)


def scattered(origin, sizes, seed=1, count=200):
    chance = random.Random(seed)
    return [[o + chance.random() * s for o, s in zip(origin, sizes)] for _ in range(count)]


class Names(Conversions):
    def test_flags_as_other_programs_name_them(self):
        for names in (
            "Withheld,KeyPoint,Synthetic,Overlap,ScanAngleRank",
            "Withheld_Flag,Keypoint_Flag,Synthetic_Flag,Overlap_Flag,Scan_Angle_Rank",
        ):
            Path("a.csv").write_text(f"X,Y,Z,{names}\n1.5,2,3,1,0,1,1,-12\n")
            file = self.convert("a.csv")
            self.assertEqual(Las(file).stride, SIZES[6])
            found = self.columns(file)
            own = "withheld", "key_point", "synthetic", "overlap", "scan_angle"
            self.assertEqual([found[name][0] for name in own], [1, 0, 1, 1, -12])


class Grids(Conversions):
    def test_computed_coordinates_get_a_sensible_grid(self):
        for origin, sizes, scale in [
            (ORIGIN, (150, 150, 12), (1e-4,) * 3),
            ((0, 0, 0), (5, 4, 3), (1e-4,) * 3),
            ((0, 0, 0), (0.02, 0.03, 0.01), (1e-7,) * 3),
            ((9, 48, 100), (0.01, 0.01, 50), (1e-9, 1e-9, 1e-4)),
            (ORIGIN, (900_000, 100, 100), (1e-3, 1e-4, 1e-4)),
        ]:
            with self.subTest(sizes):
                write_ply("a.ply", scattered(origin, sizes))
                self.assertEqual(Las(self.convert("a.ply")).scale, scale)
        self.assertEqual([offset % 1000 for offset in Las(self.convert("a.ply")).offset], [0] * 3)

    def test_a_pose_in_decimals_does_not_make_coordinates_measured(self):
        pose = "0 0 0\n1 0 0\n0 1 0\n0 0 1\n.838671 .544639 0 0\n-.544639 .838671 0 0\n0 0 1 0\n"
        Path("a.ptx").write_text(f"1\n2\n{pose}0 0 0 1\n1.001 2.003 0.5 1\n31.007 9.001 2 1\n")
        self.assertEqual(Las(self.convert("a.ptx")).scale, (1e-4,) * 3)

    def test_measured_decimals_are_kept(self):
        for seed in range(12):
            chance = random.Random(seed)
            decimals = chance.randrange(8)
            origin = [chance.choice([0, -731, 512_345, 5_400_321]) for _ in range(3)]
            sizes = [10 ** chance.uniform(-1, 2) for _ in range(3)]
            points = [[round(v, decimals) for v in p] for p in scattered(origin, sizes, seed)]
            with self.subTest(seed):
                write_ply("a.ply", points)
                file = self.convert("a.ply")
                self.assertNotIn("cannot hold", self.said)
                self.assertEqual(Las(file).scale, (1 / 10 ** max(decimals, 3),) * 3)
                columns = self.columns(file)
                self.assertEqual([list(p) for p in zip(*map(columns.get, "xyz"))], points)

    def test_the_users_grid_is_used_or_refused(self):
        write_las("a.las", scattered(ORIGIN, (900, 900, 10)), vlrs=[vlr("Mine", 7, b"kept")])
        stage = "file: {use: points.write, from: points, with: {grid: %s}}"
        read = "stages:\n  points: {use: points.read, with: {path: $input}}\n  "
        Path("own.yaml").write_text(read + stage % 0.25)
        file = self.convert("a.las", pipeline="own.yaml")
        las = Las(file)
        self.assertEqual((las.scale, las.format, las.minor), ((0.25,) * 3, 1, 2))
        self.assertEqual(las.vlrs["Mine", 7], b"kept")
        found = self.columns(file)["x"]
        self.assert_close(found, self.columns("a.las")["x"], 0.125)
        self.assertEqual({x % 0.25 for x in found}, {0})
        Path("own.yaml").write_text(read + stage % "0.0000001")
        self.convert("a.las", pipeline="own.yaml", status=1)
        self.assertRegex(self.said, "32 bits cannot span .* grid=1e-06 can")

    def test_a_moved_las_file_keeps_its_format_and_records(self):
        for point_format in 0, 3, 4, 7, 10:
            with self.subTest(point_format):
                more = {"classification": 9, "angle": -12, "time": 3e8, "extra": b"\xf1\xd8"}
                records = [vlr("Mine", 7, b"kept"), extra_bytes(described("hag", 4, 0.01, -9999))]
                points = [(*point, more) for point in scattered(ORIGIN, (50, 50, 5))]
                write_las("a.las", points, point_format, records, minor=4, encoding=1)
                old = Las("a.las")
                new = Las(
                    self.through("use: points.transform, with: {rotation: '33,0,0'}", "a.las")
                )
                self.assertEqual(
                    (new.format, new.vlrs, new.encoding & 1), (old.format, old.vlrs, 1)
                )
                self.assertEqual(new.records[12 : new.stride], old.records[12 : old.stride])
                self.assertEqual(new.scale, (1e-4,) * 3)


class Attributes(Conversions):
    def test_the_clock_survives_ply(self):
        for encoding, time in (0, 345_600.5), (1, 3.9e8), (1, 345_600.5):
            write_las("a.las", [(*ORIGIN, {"time": time})], encoding=encoding)
            back = self.convert(self.convert("a.las", to="ply"))
            self.assertEqual(Las(back).encoding & 1, encoding)
            self.assertEqual(self.columns(back)["gps_time"], [time])

    def test_an_unstated_clock_is_told_by_its_times(self):
        for time, bit, stored in (345_600, 0, 345_600), (3.9e8, 1, 3.9e8), (1.39e9, 1, 3.9e8):
            write_ply("a.ply", [(1, 2, 3, time)], names=[*"xyz", "gps_time"])
            file = self.convert("a.ply")
            self.assertEqual(Las(file).encoding & 1, bit)
            self.assertEqual(self.columns(file)["gps_time"], [stored])

    def test_no_data_is_no_value(self):
        for kind, scale, none in (4, 0.01, -9999), (3, None, 65535), (9, None, -3.4e38):
            with self.subTest(kind):
                points = [
                    (*ORIGIN, {"extra": struct.pack("<" + TYPES[kind], v)}) for v in (7, none)
                ]
                write_las("a.las", points, 6, [extra_bytes(described("hag", kind, scale, none))])
                for to in "ply", "pcd":
                    value, missing = self.columns(self.convert("a.las", to=to))["hag"]
                    self.assertAlmostEqual(value, 7 * (scale or 1))
                    self.assertTrue(math.isnan(missing))

    def test_lost_digits_of_a_long_integer_are_named(self):
        points = [(*ORIGIN, {"extra": struct.pack("<q", 2**60 + 1)})]
        write_las("a.las", points, 6, [extra_bytes(described("tick", 8, None, -1))])
        for to in "ply", "pcd":
            said = self.headrace("run", "scan-convert", "a.las", f"--set=format={to}", "--force")
            self.assertIn("the last digits of tick", said.stderr)

    def test_normals_are_recognised_and_their_bytes_kept(self):
        for descriptions in [
            [described("normals", 22, 1 / 127)],
            [described(f"Normal{axis}", 2, 1 / 127) for axis in "XYZ"],
            [described(f"n{axis}", 2, 1 / 127) for axis in "xyz"],
        ]:
            write_las("a.las", [(*ORIGIN, {"extra": b"\x7f\0\0"})], 3, [extra_bytes(*descriptions)])
            old, new = Las("a.las"), Las(self.convert("a.las"))
            self.assertEqual((new.vlrs, new.records), (old.vlrs, old.records))
            turned = self.through("use: points.transform, with: {rotation: '90,0,0'}", "a.las")
            columns = self.columns(turned)
            self.assert_close([columns[f"normal_{axis}"][0] for axis in "xyz"], [0, 1, 0], 1e-6)

    def test_added_attributes_follow_the_records_as_they_were(self):
        points = [(*p, {"extra": b"\1\2\3\4\5"}) for p in scattered(ORIGIN, (9, 9, 0))]
        write_las("a.las", points, 1, [extra_bytes(described("pair", 13))])
        old, new = Las("a.las"), Las(self.through("use: points.normals", "a.las"))
        self.assertEqual((new.format, new.minor, new.scale), (1, 2, old.scale))
        self.assertEqual(new.records[: old.stride], old.records[: old.stride])
        self.assertTrue(new.vlrs["LASF_Spec", 4].startswith(old.vlrs["LASF_Spec", 4]))
        self.assertIn(b"normal_z", new.vlrs["LASF_Spec", 4])

    def test_long_names_stay_distinct(self):
        write_ply("a.ply", [(1, 2, 3, 4, 5)], names=[*"xyz", "w" * 33 + "a", "w" * 33 + "b"])
        las = Las(self.convert("a.ply"))
        self.assertIn("the whole name of", self.said)
        self.assertEqual([extra_column(las, n) for n in ("w" * 32, "w" * 26 + "_2")], [[4], [5]])

    def test_long_names_are_cut_between_characters(self):
        write_ply("a.ply", [(1, 2, 3, 4)], names=[*"xyz", "a" + "é" * 20])
        self.assertEqual(extra_column(Las(self.convert("a.ply")), "a" + "é" * 15), [4])

    def test_extra_bytes_avoid_the_names_of_laspy(self):
        write_ply("a.ply", [(1, 2, 3, 4, 5)], names=[*"xyz", "X", "bit_fields"])
        las = Las(self.convert("a.ply"))
        found = [extra_column(las, f"source_{name}") for name in ("X", "bit_fields")]
        self.assertEqual(found, [[4], [5]])

    def write_texts(self, texts):
        points = [(*ORIGIN, {"extra": struct.pack("<I", i)}) for i in range(len(texts))]
        write_las(
            "a.las", points, 6, [extra_bytes(described("code", 5)), *text_lists("code", texts)]
        )

    def test_texts_survive_ply(self):
        texts = ["", "TOP BANK", 'two\nlines, "quoted"', "Größe"]
        self.write_texts(texts)
        ply = self.convert("a.las", to="ply")
        self.assertEqual(text_column(Las(self.convert(ply)), "code"), texts)
        self.assertNotIn("not read", self.said)
        Path("cut.ply").write_bytes(ply.read_bytes()[:-3])
        self.convert("cut.ply", status=1)
        self.assertIn("ends within the lists", self.said)

    def test_a_long_list_of_texts_takes_several_records(self):
        self.write_texts(["", *(f"point {i}" for i in range(20_000))])
        ply = self.convert("a.las", to="ply")
        again = self.convert(self.convert(ply), to="ply")
        self.assertTrue(again.read_bytes().endswith(ply.read_bytes()[-280_000:]))

    @unittest.skipUnless(PEER, "needs laspy, through HEADRACE_PEER_PYTHON")
    def test_laspy_opens_a_file_with_texts(self):
        self.write_texts(["", "A", "B"])
        file = self.convert(self.convert("a.las", to="ply"))
        script = "import laspy, sys; print(laspy.read(sys.argv[1]).code.tolist())"
        self.assertEqual(subprocess.check_output([PEER, "-c", script, file]), b"[0, 1, 2]\n")


if __name__ == "__main__":
    main()
