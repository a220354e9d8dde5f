"""Checks that points come back from a table as they went in."""

import csv
import os
import random
import struct
import unittest
from pathlib import Path

from converting_test import described, extra_bytes, text_lists
from las_files import SIZES, Las, geokeys, write_las
from program import DEVICE, Case, has_laz, main

CORPUS = Path(os.environ.get("HEADRACE_CORPUS", "no corpus")).resolve()
READ = "records: {use: points.read, with: {path: $input}}"
TABLE = "table: {use: points.to_table, from: records}"
PIPELINES = {
    "direct": [READ, "file: {use: points.write, from: records}"],
    "streamed": [
        READ,
        TABLE,
        "batches: {use: stream.rebatch, from: table, with: {size: 77}}",
        "back: {use: points.from_table, from: batches}",
        "file: {use: points.write, from: back}",
    ],
    "whole": [
        READ,
        "cloud: {use: points.load, from: records}",
        "table: {use: points.to_table, from: cloud}",
        "back: {use: points.from_table, from: table}",
        "again: {use: points.load, from: back}",
        "file: {use: points.write, from: again}",
    ],
    "listed": [READ, TABLE, "file: {use: table.write, from: table, with: {file: cloud.csv}}"],
}


def scattered(count):
    numbers = random.Random(count)
    return [
        (500_000 + numbers.uniform(0, 100), 5_400_000 + numbers.uniform(0, 100), numbers.random())
        for _ in range(count)
    ]


class PointTables(Case):
    def outputs(self, pipeline, *arguments):
        Path(f"{pipeline}.yaml").write_text("\n  ".join(["stages:", *PIPELINES[pipeline]]))
        folder = Path(f"out{len(os.listdir())}")
        self.headrace("run", f"{pipeline}.yaml", *arguments, "--device", DEVICE, "-o", folder)
        return sorted(folder.rglob("cloud.*"))

    def rows(self, *arguments):
        files = self.outputs("listed", *arguments)
        return [row for file in files for row in csv.DictReader(file.read_text().splitlines())]

    def check_round_trip(self, file, pipelines=("streamed", "whole")):
        (expected,) = self.outputs("direct", file)
        for pipeline in pipelines:
            (found,) = self.outputs(pipeline, file)
            self.assertTrue(found.read_bytes() == expected.read_bytes(), f"{file}, {pipeline}")
        return found

    def test_every_bit_of_every_las_point_format_comes_back(self):
        vlrs = [
            geokeys({1024: 1, 3072: 25832}),
            extra_bytes(
                described("depth", 4, scale=0.01, no_data=-1),
                described("id", 7, no_data=5),
                described("level", 1, no_data=255),
            ),
        ]
        for point_format in range(len(SIZES)):
            file = Path(f"{point_format}.las")
            points = [(*point, {"extra": bytes(11)}) for point in scattered(300)]
            write_las(file, points, point_format, vlrs, minor=4)
            las, noise = Las(file), random.Random(point_format)
            records = b"".join(
                las.records[at : at + 12] + noise.randbytes(las.stride - 12)
                for at in range(0, len(las.records), las.stride)
            )
            file.write_bytes(file.read_bytes()[: -len(records)] + records)
            self.assertTrue(Las(self.check_round_trip(file)).records == records, file)

    def test_other_formats_come_back(self):
        lines = [f"P{i},{x:.3f},{y:.3f},{z:.3f},{i}" for i, (x, y, z) in enumerate(scattered(200))]
        Path("a.csv").write_text("\n".join(["name,x,y,z,intensity", *lines]))
        self.check_round_trip("a.csv")
        for name in ("ply", "pcd", "las", *["laz"] * has_laz()):
            (file,) = self.outputs("direct", "a.csv", "--set", f"file.format={name}")
            self.check_round_trip(file.rename(f"a.{name}"))

    def test_columns_hold_the_attributes_values(self):
        vlrs = [extra_bytes(described("depth", 4, 0.5, -1), described("code", 5))]
        points = [
            (1.5, 2, 3, {"classification": 6, "withheld": 1, "extra": struct.pack("<hI", 3, 1)}),
            (4, 5, 6.25, {"classification": 2, "extra": struct.pack("<hI", -1, 0)}),
        ]
        write_las("a.las", points, 1, vlrs + text_lists("code", ["", "kerb"]), scale=0.25)
        names = "x", "z", "classification", "withheld", "depth", "code"
        self.assertEqual(
            [[row[name] for name in names] for row in self.rows("a.las")],
            [["1.5", "3", "6", "1", "1.5", "kerb"], ["4", "6.25", "2", "0", "", ""]],
        )

    def test_a_file_without_points_keeps_its_columns(self):
        write_las("a.las", [(1, 2, 3)])
        data = bytearray(Path("a.las").read_bytes()[: -SIZES[1]])
        struct.pack_into("<I", data, 107, 0)
        Path("a.las").write_bytes(data)
        (file,) = self.outputs("listed", "a.las")
        self.assertTrue(file.read_text().startswith("point,x,y,z,intensity,"))
        self.check_round_trip("a.las", ["streamed"])

    def test_tiles_give_each_point_once(self):
        write_las("a.las", [(*point, {"time": i}) for i, point in enumerate(scattered(3000))])
        rows = self.rows("a.las", "--tiles", "--tile-size", 50, "--margin", 10)
        self.assertEqual(sorted(float(row["gps_time"]) for row in rows), list(range(3000)))

    @unittest.skipUnless(CORPUS.is_dir() and has_laz(), "needs HEADRACE_CORPUS and LASzip")
    def test_real_files_come_back(self):
        for file in sorted(CORPUS.glob("*/*")):
            is_sound = file.name != "1.2-with-color-clipped.las"
            if is_sound and file.suffix in (".las", ".laz", ".e57") and file.stat().st_size < 5e6:
                with self.subTest(file.name):
                    self.check_round_trip(file, ["streamed"])


if __name__ == "__main__":
    main()
