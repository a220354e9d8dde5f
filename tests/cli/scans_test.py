"""Runs info, scan-convert and scan-views on point files as people have them."""

import csv
import json
import os
import random
import struct
import unittest
from pathlib import Path

from program import DEVICE, Case, entries, has_laz, load, main

CORPUS = Path(os.environ.get("HEADRACE_CORPUS", "")).resolve()
HAS_LAZ = has_laz()
POINTS = [[512000.125, 5400000.5, 30.25], [512001.5, 5400002.75, -1.5]]


def las(point_format, records, stride, count=None):
    """Returns a LAS 1.4 file on a millimetre grid, whose header has wrong bounds."""
    header = bytearray(375)
    header[:4], header[24:26] = b"LASF", b"\1\4"
    struct.pack_into("<HIIBH", header, 94, 375, 375, 0, point_format, stride)
    struct.pack_into("<6d", header, 131, 0.001, 0.001, 0.001, 500000, 5400000, 0)
    struct.pack_into("<Q", header, 247, len(records) // stride if count is None else count)
    return bytes(header) + records


def las_records(file):
    data = Path(file).read_bytes()
    start, _, _, stride, count = struct.unpack_from("<IIBHI", data, 96)
    return data[start : start + stride * (count or struct.unpack_from("<Q", data, 247)[0])]


def ply(encoding, count, properties, body, end="\n"):
    lines = ["ply", f"format {encoding} 1.0", f"element vertex {count}"]
    return (
        end.join([*lines, *(f"property {p}" for p in properties), "end_header", ""]).encode() + body
    )


def npy(description, shape, body, fortran=False):
    header = f"{{'descr': {description!r}, 'fortran_order': {fortran}, 'shape': {shape}, }}\n"
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode() + body


def number(cell):
    """Returns a cell's number, or the cell itself if it holds none."""
    try:
        return float(cell)
    except ValueError:
        return cell


class Scans(Case):
    def convert(self, file, to, *arguments, status=0):
        """Returns the new file."""
        name = f"to-{to}"
        command = ["run", "scan-convert", file, "--set", f"format={to}", "--name", name, "--force"]
        self.said = self.headrace(*command, "-q", *arguments, status=status).stderr
        result = Path(f"results/{Path(file).name}.{name}/cloud.{to}")
        return result.rename(f"{len(os.listdir())}.{to}") if status == 0 else None

    def table(self, file, *arguments):
        with self.convert(file, "csv", *arguments).open() as text:
            return [
                {name: number(cell) for name, cell in row.items()} for row in csv.DictReader(text)
            ]

    def positions(self, file, *arguments):
        return [[row[axis] for axis in "xyz"] for row in self.table(file, *arguments)]

    def info(self, file):
        return json.loads(self.headrace("info", file, "--json").stdout)

    def views(self, file, *settings, status=0):
        sets = [word for setting in settings for word in ("--set", setting)]
        command = ["run", "scan-views", file, "--device", DEVICE, "--set", "size=32", "--force"]
        self.said = self.headrace(*command, *sets, status=status).stderr
        return Path(f"results/{Path(file).name}.scan-views")


class Reading(Scans):
    def test_text_as_people_save_it(self):
        plain = "512000.125 5400000.5 30.25\n512001.5 5400002.75 -1.5\n"
        commas = plain.replace(" ", ",")
        for index, text in enumerate(
            [
                plain.strip(),
                "Site 12, June 2024\n\nX\tY\tZ\n"
                + plain.replace(" ", "\t").replace("\n", "\r\n\r\n"),
                "\ufeffEasting (m);Northing (m);Height (m)\n"
                + plain.replace(" ", ";").replace(".", ","),
                plain.replace(".", ",").replace("\n", "\r"),
                '"x","y","z",\n' + commas.replace("\n", ",\n") + ",,,\n",
                "//X,Y,Z\n" + commas.replace(",", ", ") + "# the end\n",
                "name,z,y,x\nP1,30.25,5400000.5,512000.125\nP 2,-1.5,5400002.75,512001.5\n",
                "Pt N (m) E (m) H (m)\n1 5400000.5 512000.125 30.25\n2 5400002.75 512001.5 -1.5\n",
                "x,y,z\nm,m,m\n1.5,2.5,\n1,NA,3\n" + commas,
                plain.replace("25\n", "25 big oak tree\n").replace("-1.5\n", "-1.5 kerb\n"),
                "3\n" + plain + "nan nan nan\n",
            ]
        ):
            with self.subTest(text):
                Path(f"{index}.txt").write_text(text, newline="")
                self.assertEqual(self.positions(f"{index}.txt"), POINTS)
        self.assertIn("skipped", self.said)

    def test_binary_layouts(self):
        flat = sum(POINTS, [])
        xyz = ["double x", "double y", "double z"]
        listed = b"".join(struct.pack("<dB2i2d", x, 2, 7, 8, y, z) for x, y, z in POINTS)
        fields = [(axis, "<f8") for axis in "xyz"]
        for name, data in {
            "crlf.ply": ply("binary_little_endian", 2, xyz, struct.pack("<6d", *flat), "\r\n"),
            "big.ply": ply("binary_big_endian", 2, xyz, struct.pack(">6d", *flat)),
            "list.ply": ply(
                "binary_little_endian", 2, [xyz[0], "list uchar int n", *xyz[1:]], listed
            ),
            "rows.npy": npy(">f8", (2, 3), struct.pack(">6d", *flat)),
            "columns.npy": npy(
                "<f8", (2, 3), struct.pack("<6d", *sum(zip(*POINTS, strict=True), ())), True
            ),
            "named.npy": npy(fields, (2,), struct.pack("<6d", *flat)),
            "padded.npy": npy(
                [fields[0], ("", "|V4"), *fields[1:], ("", "|V12")],
                (2,),
                struct.pack("<" + "d4x2d12x" * 2, *flat),
            ),
        }.items():
            with self.subTest(name):
                Path(name).write_bytes(data)
                self.assertEqual(self.positions(name), POINTS)

    def test_bad_files_name_their_cause(self):
        for name, data, cause in [
            ("short.las", las(0, bytes(50), 20, 3), "promises 3 points and the file holds 2"),
            ("huge.las", las(0, bytes(40), 20, 1 << 60), "the file holds 2"),
            (
                "huge.ply",
                ply("ascii", 1 << 60, ["float x", "float y", "float z"], b"1 2 3\n"),
                "holds 1",
            ),
            ("flat.ply", ply("ascii", 1, ["float x", "float y"], b"1 2\n"), "no z coordinate"),
            ("huge.npy", npy("<f4", (1 << 60, 3), bytes(12)), "holds 1"),
            ("ragged.xyz", b"1 2 3\n4 5 6\n7 8\n", "line 3: it has 2 values"),
            ("word.xyz", b"1 2 3\n" * 200 + b"4 five 6\n", 'line 201: "five" is not a number'),
            ("prose.txt", b"Dear all,\nthe scan is late.\n", "no table of points"),
            ("names.csv", b"a,b,c\n1,2,3\n", "which columns are x, y and z"),
            ("list.csv", b"1,50.1,20.4,1.1,TREE\n2,51.1,21.4,1.2,TREE\n", "names the columns"),
            ("words.txt", b"Point ID Y X Z\n1 2 3 4\n", "each name as one word"),
            ("empty.pcd", b"", "the file is empty"),
            ("fake.e57", b"ASTM-E57" + bytes(100), "not an E57 file"),
        ]:
            with self.subTest(name):
                Path(name).write_bytes(data)
                self.convert(name, "ply", status=1)
                self.assertRegex(self.said, f"^{name}: .*{cause}.*\n$")
        self.assertEqual(entries("results"), [])
        self.assertEqual(len(self.table("short.las", "--set", "salvage=true")), 2)


class Writing(Scans):
    @unittest.skipUnless(HAS_LAZ, "this build has no LASzip")
    def test_every_point_format_survives_laz(self):
        for point_format, size in enumerate([20, 28, 26, 34, 57, 63, 30, 36, 38, 59, 67]):
            with self.subTest(point_format):
                count = 120_000 if point_format in (1, 7) else 500  # Several chunks.
                records = bytearray(random.Random(1).randbytes(count * (size + 3)))
                Path("a.las").write_bytes(las(point_format, records, size + 3))
                back = self.convert(self.convert("a.las", "laz"), "las")
                self.assertTrue(las_records(back) == records)

    def test_nothing_is_coarsened_or_dropped(self):
        text = "x,y,z,intensity,red,green,blue,classification,=depth\n"
        text += "512000.12345,5400000.5,30.25,0.5,1,2,255,7,-0.1\n"
        text += "512001.5,5400002.75,-1.5,1,4,5,6,2,1e30\n"
        Path("a.csv").write_text(text)
        expected = self.table("a.csv")
        self.assertIn("'=depth", expected[0])
        for to in "ply", "pcd":
            self.assertEqual(self.table(self.convert("a.csv", to)), expected)
        for row, source in zip(self.table(self.convert("a.csv", "las")), expected, strict=True):
            row.update({name: row[name] / 257 for name in ("red", "green", "blue")})
            row["intensity"] = row["source_intensity"]
            self.assertEqual({name: row[name] for name in source}, source)

    def test_what_a_format_cannot_hold_is_named(self):
        Path("a.xyz").write_text("0.123456789 0 0\n5000000 0 0\n")
        self.convert("a.xyz", "las")
        self.assertIn("LAS cannot hold x more finely than 0.01", self.said)

    def test_merging_keeps_every_files_attributes(self):
        Path("a.las").write_bytes(las(0, struct.pack("<3iH6x", 1, 2, 3, 9), 20))
        Path("b.csv").write_text("x,y,z,age\n1,2,3,4\n")
        self.headrace("run", "scan-convert", "a.las", "b.csv", "a.las", "--merge", "site")
        rows = self.table("results/site.scan-convert/cloud.las")
        found = [[row[name] for name in ("x", "intensity", "age")] for row in rows]
        self.assertEqual(found, [[500000.001, 9, 0], [1, 0, 4]])

    def test_merging_brings_colours_to_one_depth(self):
        Path("a.las").write_bytes(las(2, struct.pack("<3i8x3H", 0, 0, 0, 200, 0, 0), 26))
        Path("b.las").write_bytes(las(2, struct.pack("<3i8x3H", 0, 0, 0, 200 * 257, 0, 0), 26))
        Path("c.csv").write_text("x,y,z,r,g,b\n1,2,3,200,0,0\n")
        for other, red in ("b.las", 200 * 257), ("c.csv", 200):
            self.headrace(
                "run",
                "scan-convert",
                "a.las",
                other,
                "--merge",
                "m",
                "--set",
                "format=csv",
                "--force",
            )
            rows = self.table("results/m.scan-convert/cloud.csv")
            self.assertEqual([row["red"] for row in rows], [red, red])

    def test_fractions_of_white_become_16_bit_colour(self):
        Path("a.csv").write_text("x,y,z,r,g,b\n1,2,3,1,0.2,0\n")
        (row,) = self.table(self.convert("a.csv", "las"))
        self.assertEqual([row["red"], row["green"], row["blue"]], [65535, 13107, 0])


class Naming(Scans):
    def setUp(self):
        super().setUp()
        Path("tile.7.xyz").write_text("".join(f"{x} {y} {z}\n" for x, y, z in POINTS))

    def written(self, result):
        """Returns the one point file in a result's folder."""
        (file,) = (path for path in Path(result).iterdir() if path.name != "run.json")
        return file

    def check(self, settings, name, start):
        file = self.written(self.result("scan-convert", "tile.7.xyz", *settings))
        self.assertEqual(file.name, name)
        self.assertTrue(file.read_bytes().startswith(start))
        self.assertEqual(self.positions(file), POINTS)
        return file

    @unittest.skipUnless(HAS_LAZ, "this build has no LASzip")
    def test_the_extension_picks_the_format_in_any_case(self):
        for extension in "laz", "LAZ", "las":
            file = self.check([f"file={{stem}}.{extension}"], f"tile.7.{extension}", b"LASF")
            self.assertEqual(b"laszip encoded" in file.read_bytes(), extension != "las")

    def test_the_format_gives_a_name_its_extension(self):
        self.check(["file={stem}", "format=ply"], "tile.7.ply", b"ply\n")
        self.check(["file={stem}.Ply", "format=ply"], "tile.7.Ply", b"ply\n")
        self.check(["file={stem}"], "tile.7.las", b"LASF")

    def test_a_file_that_disagrees_with_the_format_is_refused(self):
        self.convert("tile.7.xyz", "ply", "--set", "file={stem}.las", status=1)
        self.assertIn("the file tile.7.las cannot have the format ply", self.said)
        self.assertEqual(entries("results"), [])

    def test_the_stem_of_merged_files_is_their_given_name(self):
        Path("b.xyz").write_text("1 2 3\n")
        for name, files in ("site", ["tile.7.xyz", "b.xyz"]), ("site.v2", ["b.xyz"]):
            command = "run", "scan-convert", *files, "--merge", name
            self.headrace(*command, "--set", "file={stem}.ply")
            self.assertEqual(self.written(f"results/{name}.scan-convert").name, f"{name}.ply")


class Drawing(Scans):
    def test_the_files_and_where_they_are_seen_from(self):
        Path("a.xyz").write_text("".join(f"{i % 30} {i // 30} 0\n" for i in range(900)))
        result = self.views("a.xyz", "eye=15,15,2", "rotation=10,0,0")
        sides = ["back", "front", "left", "right"]
        names = [f"{side}{end}" for side in sides for end in (".png", "-depth.npy")]
        names += "legend.png", "panorama.png", "plan.png", "run.json", "views.json"
        self.assertEqual(sorted(os.listdir(result)), sorted(names))
        self.assertEqual(
            struct.unpack_from(">II", (result / "panorama.png").read_bytes(), 16), (128, 64)
        )
        self.assertEqual((result / "front-depth.npy").stat().st_size, 128 + 4 * 32 * 32)
        front = (result / "front.png").read_bytes()

        Path("poses.csv").write_text("x,y,z,yaw\n0,0,1,0\n15,15,2,10\n")
        self.assertEqual(
            (self.views("a.xyz", "poses=poses.csv") / "pose-2/front.png").read_bytes(), front
        )
        Path("poses.csv").write_text("Name,X,Y,Z,Yaw\nfirst,0,0,1,0\nsecond,15,15,2,10\n")
        self.assertEqual(
            (self.views("a.xyz", "poses=poses.csv") / "pose-2/front.png").read_bytes(), front
        )
        for table, cause in [
            ("yaw\n0,0,1,5\n1,1,1,90°", "yaw_text has a cell that is no number"),
            ("Heading\n0,0,1,90", "seems to hold angles"),
            ("rx,ry,rz\n0,0,1,0,0,90", "rx seems to hold angles"),
            ("yaw,pitch_deg\n0,0,1,90,5", "pitch_deg seems to hold angles"),
        ]:
            Path("poses.csv").write_text(f"x,y,z,{table}\n")
            self.views("a.xyz", "poses=poses.csv", status=1)
            self.assertRegex(self.said, f"poses.csv: .*{cause}")
        self.assertEqual(load(self.views("a.xyz") / "views.json")["eye_from"], "chosen")
        self.assertIn("no eye was given", self.said)
        self.views("a.xyz", "eye=1,2", status=2)

    def test_an_eye_in_other_coordinates_gets_a_warning(self):
        rows = (f"{512000 + i % 31} {5400000 + i // 31} 30\n" for i in range(31 * 31))
        Path("a.xyz").write_text("".join(rows))
        self.views("a.xyz", "eye=0,0,1.7")
        self.assertIn("a speck; its middle is at 512015.0,5400015.0,30.0", self.said)
        self.views("a.xyz", "eye=512015,5400015,900")
        self.assertNotIn("speck", self.said)

    def test_the_chosen_eye_stands_on_a_slope_and_under_a_ceiling(self):
        grid = [(x, y) for x in range(-100, 101) for y in range(-100, 101)]
        slope = [(x, y, x / 5) for x, y in grid]
        room = [(x / 20, y / 20, z) for x, y in grid for z in (0, 4)]
        for points in slope, room:
            Path("a.xyz").write_text("".join(f"{x} {y} {z}\n" for x, y, z in points))
            x, _, z = load(self.views("a.xyz", "rotation=0,0,0") / "views.json")["eye"]
            self.assertTrue(1 < z - (x / 5 if points is slope else 0) < 3, z)

    def test_8_bit_colour_in_16_bit_fields_is_not_dark(self):
        pictures = []
        for factor in 1, 257:
            record = struct.pack("<3i8x3H", 5000, 0, 0, 200 * factor, 100 * factor, 50 * factor)
            Path("a.las").write_bytes(las(2, record, 26))
            pictures.append(
                (self.views("a.las", "eye=500000,5400000,0") / "front.png").read_bytes()
            )
        self.assertEqual(pictures[0], pictures[1])

    def test_degrees_are_refused(self):
        Path("a.csv").write_text("lat,lon,alt\n52.1,4.3,0\n")
        self.views("a.csv", status=1)
        self.assertIn("in degrees", self.said)


@unittest.skipUnless(
    "HEADRACE_CORPUS" in os.environ and HAS_LAZ, "needs HEADRACE_CORPUS and LASzip"
)
class Corpus(Scans):
    def test_info_agrees_with_independent_readers(self):
        for name, expected in load(CORPUS / "expected.json").items():
            if not name.startswith("points/"):
                continue
            with self.subTest(name):
                if expected.get("error"):
                    self.headrace("info", CORPUS / name, status=1)
                    continue
                facts = self.info(CORPUS / name)
                self.assertEqual(facts["count"], expected["count"])
                for key in "min", "max":
                    for found, value in zip(facts[key], expected.get(key, []), strict=True):
                        self.assertAlmostEqual(found, value, delta=1e-6)

    def test_las_to_laz_and_back_keeps_records_and_coordinate_system(self):
        for file in sorted(CORPUS.glob("points/*.las")):
            if "clipped" not in file.name:
                with self.subTest(file.name):
                    back = self.convert(self.convert(file, "laz"), "las")
                    self.assertTrue(las_records(back) == las_records(file))
                    self.assertEqual(self.info(back), self.info(file))

    def test_stations_are_the_default_viewpoints(self):
        result = self.views(CORPUS / "points/room_two_scans_posed_utm.e57")
        self.assertEqual(load(result / "views.json")["eye"], [500000, 5400000, 300])
        self.assertTrue((result / "station-2/front.png").exists())


if __name__ == "__main__":
    main()
