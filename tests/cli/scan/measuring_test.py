"""Checks that noise, far clusters and the heights' units do not change what is measured."""

import csv
import math
import random
import struct
from pathlib import Path

from las_files import Las, geokeys, vlr, write_las
from program import DEVICE, Case, load, main, results

FOOT = 1200 / 3937
METRES = geokeys({1024: 1, 3072: 26910, 3076: 9001, 4096: 5703, 4099: 9001})
FEET = geokeys({1024: 1, 3072: 26910, 3076: 9001, 4096: 6360, 4099: 9003})
CORNER = 500_000, 5_400_000, 0
MARKS = {"withheld": 1}, {"classification": 7}, {"classification": 18}
DOWN = "rotation=90,90,0", "size=48"


def ground(count=2000, seed=1, side=20, height=lambda x, y: 100):
    """Returns points that are numbered by their intensity."""
    generator = random.Random(seed)
    places = [(generator.uniform(0, side), generator.uniform(0, side)) for _ in range(count)]
    return [
        (CORNER[0] + x, CORNER[1] + y, height(x, y), {"classification": 2, "intensity": i})
        for i, (x, y) in enumerate(places)
    ]


def with_noise(points, rise):
    """Puts a withheld or noise point above each point."""
    marked = [(x, y, z + rise, MARKS[i % 3]) for i, (x, y, z, _) in enumerate(points)]
    return [point for pair in zip(marked, points, strict=True) for point in pair]


def table(file):
    rows = csv.DictReader(Path(file).read_text().splitlines())
    return [{name: float(text or "nan") for name, text in row.items()} for row in rows]


def warnings(result):
    return {w["code"]: w["count"] for w in load(result / "run.json")["warnings"]}


def is_usable(row):
    return row["classification"] not in (7, 18) and not row["withheld"]


class Measuring(Case):
    def cloud(self, pipeline, file, *settings):
        return table(self.result(pipeline, file, "format=csv", *settings) / "cloud.csv")

    def stage(self, stage, file, output="csv"):
        Path("one.yaml").write_text(
            "stages:\n  r: {use: points.read, with: {path: $input}}\n"
            f"  c: {{use: points.load, from: r}}\n  s: {{from: c, {stage}}}\n"
            f"  w: {{use: points.write, from: s, with: {{format: {output}}}}}\n"
        )
        self.result("one.yaml", file)
        written = f"results/{file}.one/cloud.{output}"
        return table(written) if output == "csv" else written


class Noise(Measuring):
    def setUp(self):
        super().setUp()
        self.points = ground(height=lambda x, y: 100 + x / 4)
        write_las("clean.las", self.points, offset=CORNER)
        write_las("noisy.las", with_noise(self.points, 0.3), offset=CORNER)

    def test_cleaning_gives_what_it_would_without_noise(self):
        for settings in [], ["radius=0.6", "k=4"], ["voxel=1"]:
            expected = self.cloud("scan-clean", "clean.las", *settings)
            self.assertEqual(self.cloud("scan-clean", "noisy.las", *settings), expected)
            self.assertEqual(warnings(Path("results/noisy.las.scan-clean"))["removed_noise"], 2000)

    def test_classifying_leaves_noise_as_it_was(self):
        found = self.cloud("scan-clean", "noisy.las", "outliers=classify")
        self.assertEqual(found[1::2], self.cloud("scan-clean", "clean.las", "outliers=classify"))
        self.assertEqual(found[::2], self.cloud("scan-convert", "noisy.las")[::2])

    def test_noise_wins_only_a_voxel_without_a_usable_point(self):
        stage = "use: points.thin, with: {voxel: 1}"
        found = self.stage(stage, "noisy.las")
        self.assertEqual(list(filter(is_usable, found)), self.stage(stage, "clean.las"))
        self.assertEqual(len({tuple(row[a] // 1 for a in "xyz") for row in found}), len(found))
        self.assertFalse(all(map(is_usable, found)))

    def test_change_keeps_every_point_and_measures_the_usable_ones(self):
        write_las("raised.las", [(x, y, z + 0.3) for x, y, z, _ in self.points], offset=CORNER)
        expected = self.cloud("scan-change", "raised.las", "reference=clean.las")
        self.assertEqual(self.cloud("scan-change", "raised.las", "reference=noisy.las"), expected)
        expected = self.cloud("scan-change", "clean.las", "reference=raised.las")
        found = self.cloud("scan-change", "noisy.las", "reference=raised.las")
        self.assertEqual(found[1::2], expected)
        self.assertEqual([math.isnan(row["distance"]) for row in found], [True, False] * 2000)
        histograms = [
            table(f"results/{n}.las.scan-change/histogram.csv") for n in ("noisy", "clean")
        ]
        self.assertEqual(*histograms)

    def test_normals(self):
        found = self.stage("use: points.normals", "noisy.las")
        self.assertEqual(found[1::2], self.stage("use: points.normals", "clean.las"))
        self.assertTrue(all(math.isnan(row["normal_z"]) for row in found[::2]))

    def test_views_and_pairs_are_those_without_noise(self):
        write_las("noisy.las", with_noise(self.points, 12), offset=CORNER)
        eye = "eye=500010,5400010,125"
        for settings in [], [eye], [eye, "method=leaf"], [eye, "method=plain", "colour=range"]:
            folders = []
            for name in "clean.las", "noisy.las":
                folders.append(results(self.result("scan-survey", name, *DOWN, *settings)))
                del folders[-1][Path("report.html")]
            self.assertTrue(folders[0] == folders[1], settings)

    def test_a_cloud_of_nothing_but_noise(self):
        write_las("all.las", with_noise(self.points, 1)[::2])
        for pipeline in "scan-survey", "scan-clean":
            self.assertIn("no_points", warnings(self.result(pipeline, "all.las")))
        self.assertEqual(len(self.cloud("scan-change", "all.las", "reference=clean.las")), 2000)
        command = (
            "run",
            "scan-change",
            "clean.las",
            "--device",
            DEVICE,
            "--set",
            "reference=all.las",
        )
        self.assertIn("noise or withheld", self.headrace(*command, status=1).stderr)


class FarClusters(Measuring):
    def test_they_are_reported_and_the_site_is_drawn(self):
        for side in 20, 200:  # The octree reaches the origin only if its leaves are large.
            site = ground(side=side, height=lambda x, y: 100 + x / 4)
            cluster = [(x - CORNER[0], y - CORNER[1], 0) for x, y, *_ in ground(1200, 2)]
            for far in [(0, 0, 0)] * 100, [(0, 0, 0)] * 18_000, cluster:
                write_las("a.las", site + far, scale=0.01, offset=(0, 0, 0))
                result = self.result("scan-survey", "a.las", "size=32", "rotation=0,0,0")
                self.assertEqual(warnings(result)["stray_points"], len(far))
                views = load(result / "views.json")
                middle = CORNER[0] + side / 2, CORNER[1] + side / 2, 101.6 + side / 8
                self.assertLess(math.dist(views["eye"], middle), side / 5)
                self.assertAlmostEqual(views["leaf"], 3 * side / 2000**0.5, delta=side / 50)

    def test_pairs_of_a_repeated_point(self):
        Path("a.xyz").write_text("1 2 3\n" * 30_001 + "1 2 5\n" * 1000)
        result = self.result("pair-distances", "a.xyz", "bin_width=1.5")
        counts = [row["pairs"] for row in table(result / "histogram.csv")]
        self.assertEqual(counts, [math.comb(30_001, 2) + math.comb(1000, 2), 30_001_000])


class HeightsInFeet(Measuring):
    def setUp(self):
        super().setUp()
        # The heights are whole numbers of steps in both units.
        generator = random.Random(2)
        points = ground(height=lambda x, y: 1.2 * generator.randrange(80, 84))
        write_las("metres.las", points, vlrs=[METRES])
        write_las("feet.las", [(x, y, z / FOOT, r) for x, y, z, r in points], vlrs=[FEET])

    def test_change_is_in_the_units_of_x_and_y(self):
        write_las("low.las", ground(), vlrs=[FEET])
        write_las("high.las", ground(height=lambda x, y: 101), vlrs=[FEET])
        self.cloud("scan-convert", "low.las")
        for reference in "low.las", "results/low.las.scan-convert/cloud.csv":
            for row in self.cloud("scan-change", "high.las", f"reference={reference}"):
                self.assertAlmostEqual(row["distance"], 0.305, 3)
                self.assertEqual(row["z"], 101)

    def test_cleaning_and_normals(self):
        for settings in [], ["radius=1.5"], ["voxel=1.7"]:
            kept = [self.cloud("scan-clean", f, *settings) for f in ("feet.las", "metres.las")]
            self.assertEqual(*([row["intensity"] for row in rows] for rows in kept))
        normals = [self.stage("use: points.normals", f) for f in ("feet.las", "metres.las")]
        for a, b in zip(*normals, strict=True):
            self.assertAlmostEqual(a["normal_z"], b["normal_z"], 4)

    def test_views_take_and_give_the_eye_in_the_files_units(self):
        views = []
        for file, unit in ("feet.las", FOOT), ("metres.las", 1):
            eye = f"eye=500010,5400010,{120 / unit}"
            result = self.result("scan-views", file, eye, "colour=range", *DOWN)
            self.assertEqual(load(result / "views.json")["eye"][2], 120 / unit)
            picture = (result / "front.png").read_bytes()
            chosen = load(self.result("scan-views", file, *DOWN) / "views.json")
            views.append((picture, round(chosen["eye"][2] * unit, 6), round(chosen["leaf"], 6)))
        self.assertEqual(*views)

    def test_rays(self):
        Path("rays.csv").write_text(f"x,y,z,dx,dy,dz\n500010,5400010,{150 / FOOT},0,0,-1\n")
        Path("one.yaml").write_text(
            "stages:\n  r: {use: points.read, with: {path: $input}}\n"
            "  c: {use: points.load, from: r}\n"
            "  t: {use: points.octree, from: c, with: {leaf: 4}}\n"
            "  rays: {use: points.read, with: {path: rays.csv}}\n"
            "  h: {use: points.raycast, from: {rays: rays, octree: t}}\n"
            "  w: {use: table.write, from: h, with: {file: hits.csv}}\n"
        )
        self.result("one.yaml", "feet.las")
        hit = table("results/feet.las.one/hits.csv")[0]
        self.assertAlmostEqual(hit["distance"], 50)
        Path("rays.csv").write_text("x,y,z,dx,dy,dz\n1,1,1,0,0,-1\n1,1,1,0,0,down\n")
        said = self.headrace("run", "one.yaml", "feet.las", "--force", status=1).stderr
        self.assertIn("dx, dy and dz, as plain numbers", said)

    def test_a_turn_keeps_lengths(self):
        write_las("a.las", [(500_000, 5_400_012, 39.37)], vlrs=[FEET])
        options = "rotation: [0, 0, 90], about: [500000, 5400000, 0], shift: [0, 0, 1]"
        row = self.stage(f"use: points.transform, with: {{{options}}}", "a.las")[0]
        self.assertLess(math.dist([row[a] for a in "xyz"], (500_000, 5_399_988, 40.37)), 1e-6)


class Turning(Measuring):
    def turned(self, file, yaw=90, output="csv"):
        options = f"rotation: [{yaw}, 0, 0], about: [500000, 5400000, 0]"
        return self.stage(f"use: points.transform, with: {{{options}}}", file, output)

    def test_normals_under_their_usual_names(self):
        for stem, axes in [
            ("n{}", "xyz"),
            ("N{}", "xyz"),
            ("Normal{}", "XYZ"),
            ("normal_{}", "012"),
            ("normal{}", "123"),
            ("{}_normal", "xyz"),
            ("scalar_N{}", "xyz"),
            ("nor:normal{}", "XYZ"),
        ]:
            names = ",".join(map(stem.format, axes))
            Path("a.csv").write_text(f"x,y,z,{names},vx,vy,vz\n1.5,2.5,3.5,1,0,0,1,0,0\n")
            self.assertEqual(list(self.turned("a.csv")[0].values())[3:], [0, 1, 0, 1, 0, 0], names)

    def test_a_triple_of_scaled_bytes_does_not_overflow(self):
        triple = struct.pack("<2xBB32s76x3d56x", 22, 8, b"normals", *[1 / 127] * 3)
        point = *CORNER, {"extra": bytes([127, 127, 0])}
        write_las("a.las", [point], vlrs=[vlr("LASF_Spec", 4, triple)])
        found = list(self.turned("a.las", 45)[0].values())[-3:]
        self.assertLess(math.dist(found, (0, 2**0.5, 0)), 1e-6)

    def test_waveform_directions(self):
        write_las("a.las", [CORNER], 4)
        data = Path("a.las").read_bytes()
        Path("a.las").write_bytes(data[:-12] + struct.pack("<3f", 0.25, 0, -0.5))
        row = self.turned("a.las")[0]
        self.assertEqual([row[f"wave_d{axis}"] for axis in "xyz"], [0, 0.25, -0.5])

    def test_turned_las_gets_a_finer_grid(self):
        write_las("a.las", ground(50), scale=0.01)
        self.assertEqual(Las(self.turned("a.las", 30, "las")).scale[:2], (0.0001, 0.0001))


if __name__ == "__main__":
    main()
