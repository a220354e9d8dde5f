"""Merges files that differ as real deliveries do, and checks every point."""

import itertools
import random
import struct
from pathlib import Path

from converting_test import (
    ORIGIN,
    Conversions,
    described,
    extra_bytes,
    extra_column,
    scattered,
    text_column,
    text_lists,
    write_ply,
)
from las_files import Las, vlr, write_las
from program import main


class Merges(Conversions):
    def merge(self, *arguments, **options):
        return self.convert(*arguments, "--merge", "all", **options)

    def write(self, file, point_format=1, vlrs=(), header=None, **values):
        write_las(file, [(*ORIGIN, values)], point_format, vlrs, **(header or {}))


class Formats(Merges):
    def test_old_and_new_formats_in_any_order(self):
        self.write("a.las", 3, classification=2, withheld=1, angle=-20, rgb=(900, 0, 0))
        self.write("b.las", 6, classification=64, angle=100.002, source=7)
        self.write("c.las", 0, classification=31, angle=5)
        expected = {
            "classification": [2, 64, 31],
            "withheld": [1, 0, 0],
            "scan_angle": [-20, 100.002, 5],
            "red": [900, 0, 0],
            "point_source_id": [0, 7, 0],
            "return_number": [1, 1, 1],
        }
        for order in itertools.permutations(range(3)):
            file = self.merge(*("abc"[i] + ".las" for i in order))
            self.assertEqual((Las(file).format, Las(file).minor, Las(file).stride), (7, 4, 36))
            columns = self.columns(file)
            for name, values in expected.items():
                self.assert_close(columns[name], [values[i] for i in order], 0.003)

    def test_random_tiles_keep_every_value(self):
        for seed in range(15):
            chance = random.Random(seed)
            files = [f"{i}.las" for i in range(3)]
            for file in files:
                corner = [o + 1000 * chance.randrange(9) for o in ORIGIN]
                offset = [round(c - chance.random() * 99, chance.choice([0, 2, 3])) for c in corner]
                write_las(
                    file,
                    scattered(corner, (999, 999, 50), seed, 300),
                    chance.choice([0, 1, 2, 3, 6, 7, 8]),
                    scale=chance.choice([0.01, 0.01, 0.001, 0.00025]),
                    offset=offset,
                )
                las, data = Las(file), bytearray(Path(file).read_bytes())
                for start in range(len(data) - len(las.records), len(data), las.stride):
                    data[start + 12 : start + 20] = chance.randbytes(8)
                Path(file).write_bytes(data)
            with self.subTest(seed):
                merged = self.merge(*files)
                self.assertNotIn(("LASF_Spec", 4), Las(merged).vlrs)
                parts = [self.columns(file) for file in files]
                for name, found in self.columns(merged).items():
                    expected = [v for part in parts for v in part.get(name, [0] * 300)]
                    self.assert_close(found, expected, 0.003 if name == "scan_angle" else 1e-8)

    def test_tiles_stay_on_their_grid(self):
        for i in range(3):
            points = scattered([ORIGIN[0] + 1000 * i, *ORIGIN[1:]], (999, 999, 9))
            write_las(f"tiles/{i}.las", points, 1, [vlr("Mine", i, b"x")], scale=0.01)
        las = Las(self.merge("tiles"))
        self.assertEqual((las.format, las.minor, las.stride, las.scale), (1, 2, 28, (0.01,) * 3))
        self.assertEqual(list(las.vlrs), [("Mine", i) for i in range(3)])

    def test_tiles_that_32_bits_cannot_span(self):
        write_las("a.las", [(0.001, 0, 0)])
        write_las("b.las", [(4_000_000.002, 0, 0)])
        self.assertEqual(self.columns(self.merge("a.las", "b.las"))["x"], [0.001, 4_000_000.002])
        write_las("b.las", [(9_000_000.002, 0, 0)])
        file = self.merge("a.las", "b.las", to="ply")
        self.assertEqual(self.columns(file)["x"], [0.001, 9_000_000.002])

    def test_a_point_beyond_the_common_grid_is_not_wrapped(self):
        write_las("a.las", [(1, 1, 1)])
        write_las("b.las", [(1_000_000, 1, 1)])
        data = bytearray(Path("b.las").read_bytes())
        struct.pack_into("<i", data, 227, 2_000_000_000)
        Path("b.las").write_bytes(data)
        self.merge("a.las", "b.las", status=1)
        self.assertRegex(self.said, "b.las.*outside")


class Meanings(Merges):
    def test_week_times_are_not_labelled_as_standard(self):
        self.write("week.las", time=345_600.5)
        self.write("standard.las", time=3.9e8, header={"encoding": 1})
        for step in 1, -1:
            file = self.merge(*["week.las", "standard.las"][::step])
            self.assertIn("week.las counts time by another clock", self.said)
            self.assertEqual(Las(file).encoding & 1, 1)
            columns = self.columns(file)
            self.assertEqual(columns["gps_time"][::step], [0, 3.9e8])
            self.assertEqual(columns["gps_week_time"][::step], [345_600.5, 0])

    def test_standard_times_get_one_offset(self):
        self.write("timeless.las", 0)
        self.write("zeros.las", 1)
        self.write("a.las", time=3.9e8, header={"encoding": 1})
        self.write("unflagged.las", time=3.9e8 + 1)
        self.write("new.las", 6, time=2.0, header={"encoding": 1 + 16 + 64})
        data = bytearray(Path("new.las").read_bytes())
        data[375:375], data[25] = struct.pack("<ddH", 2, 2, 1390), 5
        struct.pack_into("<HI", data, 94, 393, 393)
        Path("new.las").write_bytes(data)
        write_ply("b.ply", [(*ORIGIN, 1.39e9 + 3)], names=[*"xyz", "gps_time"])
        for files, times in [
            (["timeless.las", "a.las"], [0, 3.9e8]),
            (["zeros.las", "a.las"], [0, 3.9e8]),
            (["unflagged.las", "a.las"], [3.9e8 + 1, 3.9e8]),
            (["new.las", "a.las", "b.ply"], [3.9e8 + 2, 3.9e8, 3.9e8 + 3]),
            ([self.convert("new.las", to="ply")], [3.9e8 + 2]),
        ]:
            file = self.merge(*files)
            self.assertEqual(Las(file).encoding & 65, 1)
            self.assertEqual(self.columns(file)["gps_time"], times)

    def test_waveform_references_stay_with_their_files(self):
        for name in "ab":
            self.write(
                f"{name}.las", 4, [vlr("LASF_Spec", 100, bytes(26))], {"minor": 3, "encoding": 4}
            )
            data = bytearray(Path(f"{name}.las").read_bytes())
            struct.pack_into("<BQI", data, len(data) - 29, 1, 60, 256)
            Path(f"{name}.las").write_bytes(data)
        las = Las(self.merge("a.las", "b.las"))
        self.assertIn("the waveforms stay in their own files", self.said)
        self.assertEqual((las.format, las.encoding & 6), (1, 0))
        self.assertNotIn(("LASF_Spec", 100), las.vlrs)
        self.assertEqual(extra_column(las, "source_wave_offset"), [60, 60])
        names = [Path(file).name for file in text_column(las, "source_wave_file")]
        self.assertEqual(names, ["a.las", "b.las"])

    def test_no_data_values(self):
        def write(file, scale, none, *values):
            points = [(*ORIGIN, {"extra": struct.pack("<h", value)}) for value in values]
            write_las(file, points, 6, [extra_bytes(described("hag", 4, scale, none))])

        write("a.las", 0.01, -9999, 1234, -9999)
        write("b.las", 0.01, -9999, -1)
        write("c.las", 0.1, -1, -9999, -1)
        self.write("d.las")
        write_ply("e.ply", [ORIGIN])
        for files, values in [
            (["a.las", "b.las", "d.las"], [12.34, None, -0.01, None]),
            (["a.las", "c.las"], [12.34, None, -999.9, None]),
            (["e.ply", "a.las"], [None, 12.34, None]),
        ]:
            self.assertEqual(extra_column(Las(self.merge(*files)), "hag"), values)

    def test_texts_get_one_list(self):
        for name, texts in ("a", ["", "KERB", "TREE"]), ("b", ["", "TREE", "WALL"]):
            points = [(*ORIGIN, {"extra": struct.pack("<I", i)}) for i in (2, 1, 0)]
            records = [extra_bytes(described("code", 5)), *text_lists("code", texts)]
            write_las(f"{name}.las", points, 6, records)
        self.write("c.las", 6, [extra_bytes(described("code", 1))], extra=b"\2")
        las = Las(self.merge("a.las", "b.las", "c.las"))
        self.assertEqual(text_column(las, "code"), ["TREE", "KERB", "", "WALL", "TREE", "", ""])
        self.assertEqual(extra_column(las, "code_number")[-1], 2)

    def test_point_lists_share_their_columns(self):
        Path("a.csv").write_text("Point ID,x,y,z,Code\n1001,1,2,3,12\n1002,1,2,4,\n")
        Path("b.csv").write_text("POINT_ID,x,y,z,CODE\nBM1,1,2,5,EP\n")
        rows = {"a.csv": ["1,2,3,1001,12", "1,2,4,1002,"], "b.csv": ["1,2,5,BM1,EP"]}
        for files in itertools.permutations(rows):
            lines = self.merge(*files, to="csv").read_text().splitlines()
            self.assertEqual(lines[1:], rows[files[0]] + rows[files[1]])
        Path("c.csv").write_text("x,y,z,Code\n1,2,6,EP\n")
        self.assertEqual(text_column(Las(self.merge("a.csv", "c.csv")), "Code"), ["12", "", "EP"])

    def test_a_dark_sample_does_not_pass_for_8_bit_colour(self):
        reds = [200] * 700 + [40_000] + [200] * 3000
        write_las("dark.las", [(*ORIGIN, {"rgb": (red, 0, 0)}) for red in reds], 2)
        self.write("shallow.las", 2, rgb=(200, 0, 0))
        self.write("deep.las", 2, rgb=(30_000, 0, 0))
        found = self.columns(self.merge("dark.las", "shallow.las", "deep.las"))["red"]
        self.assertEqual(found, [*reds, 200 * 257, 30_000])

    def test_degrees_do_not_join_unknown_units(self):
        Path("a.csv").write_text("lon,lat,h\n1,2,3\n")
        Path("b.csv").write_text("x,y,z\n500000,2,3\n")
        for files in itertools.permutations(["a.csv", "b.csv"]):
            self.merge(*files, status=1)
            self.assertRegex(self.said, "a.csv has longitude and latitude, and .*b.csv has x and y")
        Path("c.csv").write_text("x,y,z\n1.5,2,3\n")
        merged = self.merge("a.csv", "c.csv", "--set", "assume_crs=EPSG:4326")
        self.assertEqual(Las(merged).count, 2)

    def test_normals_get_one_name(self):
        write_ply("a.ply", [(*ORIGIN, 1, 0, 0)], names=[*"xyz", "nx", "ny", "nz"])
        self.write("b.las", 1, [extra_bytes(described("normals", 22))], extra=b"\0\1\0")
        columns = self.columns(self.merge("a.ply", "b.las"))
        self.assertEqual((columns["normal_x"], columns["normal_y"]), ([1, 0], [0, 1]))

    def test_fractional_intensity_joins_whole_numbers(self):
        self.write("a.las", intensity=30_000)
        write_ply("b.ply", [(*ORIGIN, 0.2)], names=[*"xyz", "intensity"])
        columns = self.columns(self.merge("a.las", "b.ply"))
        self.assertEqual(columns["intensity"], [30_000, 13_107])
        self.assertEqual(columns["source_intensity"], [0, 0.2])
        self.assertEqual(columns["return_number"], [1, 1])

    def test_tables_get_one_scale_of_intensity(self):
        for name, intensity in ("whole", 1000), ("fraction", 0.25), ("dark", 1):
            Path(f"{name}.csv").write_text(f"x,y,z,intensity\n1,2,3,{intensity}\n")
        columns = self.columns(self.merge("whole.csv", "fraction.csv"))
        self.assertEqual(columns["intensity"], [1000, 16_384])
        # Only a sample shows that a table's numbers are whole, so its originals are kept too.
        self.assertEqual(columns["source_intensity"], [1000, 0.25])
        self.assertEqual(self.columns(self.merge("whole.csv", "dark.csv"))["intensity"], [1000, 1])

    def test_points_keep_their_viewpoint_and_their_source_id(self):
        self.write("a.las", source=77)
        for name in 1, 2:
            Path(f"{name}.pcd").write_text(
                "FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nWIDTH 1\nHEIGHT 1\n"
                f"VIEWPOINT {name} 0 0 1 0 0 0\nPOINTS 1\nDATA ascii\n1 2 3\n"
            )
        columns = self.columns(self.merge("a.las", "1.pcd", "2.pcd"))
        self.assertEqual((columns["scan"], columns["point_source_id"]), ([2, 0, 1], [77, 0, 0]))

    def test_ptx_scans_are_numbered_across_files(self):
        scan = "1\n1\n0 0 0\n1 0 0\n0 1 0\n0 0 1\n1 0 0 0\n0 1 0 0\n0 0 1 0\n5 0 0 1\n1 2 3 0.5\n"
        for name, count in ("a", 2), ("b", 1), ("c", 2):
            Path(f"{name}.ptx").write_text(scan * count)
        columns = self.columns(self.merge("a.ptx", "b.ptx", "c.ptx"))
        self.assertEqual(columns["scan"], [0, 1, 2, 3, 4])


class Folders(Merges):
    def count(self, *arguments):
        return Las(self.merge(*arguments)).count

    def table(self, file, rows=2):
        Path(file).parent.mkdir(parents=True, exist_ok=True)
        Path(file).write_text("x,y,z\n" + "500000.5,5400000.5,220.5\n" * rows)

    def test_small_tables_and_trajectories_are_left_out_aloud(self):
        write_las("site/1.las", scattered(ORIGIN, (9, 9, 9)))
        self.table("site/qa/control.CSV")
        self.table("site/flight_traj.xyz", 5000)
        Path("site/readme.txt").write_text("Delivered in June.\n")
        self.assertEqual(self.count("site"), 200)
        for name in "control.CSV", "flight_traj.xyz", "readme.txt":
            self.assertIn(f"{name}: not merged", self.said)
        self.assertEqual(self.count("site", "site/qa/control.CSV"), 202)
        self.assertNotIn("control.CSV: not merged", self.said)
        self.assertEqual(self.count("site", "--include", "*.las", "--include", "*.CSV"), 202)

    def test_tables_that_may_be_scans_are_refused(self):
        self.write("site/1.las")
        for name, rows in ("site/2.xyz", 1), ("site/2.csv", 100):
            self.table(name, rows)
            self.merge("site", status=1)
            self.assertRegex(self.said, f"{name}: .*--exclude")
            self.assertEqual(self.count("site", "--include", "*"), 1 + rows)
            Path(name).unlink()

    def test_text_tiles_merge(self):
        for name in "1.csv", "2.txt", "trajectory.csv":
            self.table(f"site/{name}")
        self.assertEqual(self.count("site"), 4)


if __name__ == "__main__":
    main()
