"""Runs projects with --tiles, and compares them with the same points in one cloud."""

import csv
import os
import shutil
import subprocess
import unittest
from functools import partial
from pathlib import Path

from program import DEVICE, PROGRAM, Case, has_laz, load, main, results, use_peers

try:
    import laspy
    import made_scans
    import numpy as np
    import tifffile
except ImportError as error:
    use_peers(error)

ORIGIN = np.array([500000, 5400000, 0])
# By default these follow the density, which tiles and a whole cloud judge a little differently.
SIZES = "--set", "cell=2", "--set", "radius=2"


def site(seed=1, size=(240, 160), density=1.5):
    """Returns rolling ground with trees, and with buildings across the lines x = 80 and y = 80."""
    random = np.random.default_rng(seed)
    x, y = random.uniform(0, np.subtract(size, 0.01), (int(size[0] * size[1] * density), 2)).T
    z = 100 + 3 * np.sin(x / 30) + 2 * np.cos(y / 23) + random.normal(0, 0.02, len(x))
    for left, bottom in (70, 20), (150, 72), (72, 120):
        z[(x > left) & (x < left + 22) & (y > bottom) & (y < bottom + 15)] = 112
    in_trees = (np.sin(x / 7) * np.sin(y / 9) > 0.7) & (random.random(len(x)) < 0.6)
    z[in_trees] += random.uniform(2, 15, in_trees.sum())
    return np.round(np.c_[x, y, z] + ORIGIN, 2)


write = partial(made_scans.write, scale=0.01, offset=ORIGIN, epsg=25832)


def write_tiles(folder, points, side=80, shift=0, **more):
    made_scans.write_tiles(
        folder, points, side, shift, origin=ORIGIN[:2], scale=0.01, epsg=25832, **more
    )


def raster(file):
    """Returns the pixels, and the west edge, the north edge and the cell."""
    with tifffile.TiffFile(file) as tiff:
        tags = tiff.pages[0].tags
        return tiff.pages[0].asarray(), (*tags[33922].value[3:5], tags[33550].value[0])


def attribute(files, name):
    """Returns the numbers of the files' points in order, and an attribute of those points."""
    files = list(files)
    return made_scans.joined(files), made_scans.joined(files, name)


def warnings(result):
    return [warning["code"] for warning in load(Path(result, "run.json"))["warnings"]]


class Project(Case):
    def run_on(self, pipeline, *arguments, status=0):
        return self.headrace("run", pipeline, "--device", DEVICE, *arguments, status=status).stderr

    def assert_same_raster(self, one, other, tolerance=0):
        (pixels, place), (other_pixels, other_place) = raster(one), raster(other)
        self.assertEqual((pixels.shape, place), (other_pixels.shape, other_place))
        np.testing.assert_allclose(pixels, other_pixels, rtol=0, atol=tolerance)

    def assert_same_attribute(self, files, whole, name, share=1.0):
        (ids, values), (all_ids, wanted) = attribute(files, name), attribute([whole], name)
        np.testing.assert_array_equal(ids, all_ids)
        self.assertGreaterEqual(np.isclose(values, wanted, 0, 1e-3, True).mean(), share)


class Seams(Project):
    def test_ground_and_its_mosaics_are_those_of_one_cloud(self):
        points = site()
        write("whole.las", points)
        write_tiles("tiles", points)
        self.run_on("scan-ground", "whole.las", "-o", "one", "--set", "cell=1")
        self.run_on("scan-ground", "tiles", "--tiles", "--set", "cell=1")
        clouds = sorted(Path("results").glob("*/cloud.las"))
        self.assertEqual(len(clouds), 6)
        whole, project = Path("one/whole.las.scan-ground"), Path("results/collection.scan-ground")
        for name in "classification", "height_above_ground":
            self.assert_same_attribute(clouds, whole / "cloud.las", name, 0.9999)
        for name in "dtm.tif", "dsm.tif", "chm.tif":
            self.assert_same_raster(project / name, whole / name, 0.005)
        pixels, place = raster("results/1-0.las.scan-ground/dtm.tif")
        self.assertEqual((pixels.shape, place), ((80, 80), (500080, 5400080, 1)))

        figures = load(project / "project.json")
        classes = np.bincount(attribute(clouds, "classification")[1])
        self.assertEqual((figures["tiles"], figures["points"]), (6, len(points)))
        self.assertEqual(figures["classes"], {str(k): n for k, n in enumerate(classes) if n})
        self.assertAlmostEqual(figures["density"], 1.5, delta=0.01)
        page = (project / "report.html").read_text()
        self.assertIn('href="../1-0.las.scan-ground/"', page)
        self.assertIn('src="preview.png"', page)
        self.assertTrue((project / "preview.png").exists())

    def test_cleaning_removes_the_same_points(self):
        points = site(2)
        points[::500, 2] += np.random.default_rng(2).uniform(5, 60, len(points[::500]))
        write("whole.las", points)
        write_tiles("tiles", points)
        for settings in [], ["--set", "voxel=3"], ["--set", "radius=2.5"]:
            with self.subTest(settings=settings):
                self.run_on("scan-clean", "whole.las", "-o", "one", "--force", *settings)
                self.run_on("scan-clean", "tiles", "--tiles", "--force", *settings)
                whole = "one/whole.las.scan-clean/cloud.las"
                self.assertLess(len(laspy.read(whole)), len(points))
                self.assert_same_attribute(Path("results").glob("*/cloud.las"), whole, "z")

    def test_seeded_layouts_give_the_mosaic_of_one_cloud(self):
        """Tiles and cells do not line up, and a mosaic may span several bands of rows."""
        for seed in range(4):
            with self.subTest(seed=seed):
                random = np.random.default_rng(seed)
                points = site(seed, random.integers(60, 200, 2), 0.5)
                cell = f"cell={random.choice([0.1, 0.3, 0.7, 3])}"
                write("whole.las", points)
                write_tiles(f"tiles{seed}", points, random.integers(40, 90), random.uniform(0, 20))
                self.run_on("terrain", "whole.las", "-o", f"one{seed}", "--set", cell)
                self.run_on("terrain", f"tiles{seed}", "--tiles", "-o", f"all{seed}", "--set", cell)
                for name in "height.tif", "density.tif":
                    self.assertEqual(
                        Path(f"all{seed}/collection.terrain", name).read_bytes(),
                        Path(f"one{seed}/whole.las.terrain", name).read_bytes(),
                    )

    def test_tiles_of_unequal_density_get_one_cell(self):
        for place, density in enumerate((4, 2, 0.4)):
            write(f"tiles/{place}.las", site(place, (50, 50), density) + [50 * place, 0, 0])
        self.run_on("terrain", "tiles", "--tiles")
        cells = [raster(file)[1][2] for file in Path("results").glob("*/height.tif")]
        self.assertEqual(cells, [1] * 4)

    def test_areas_share_the_site_out_however_wide_the_margin_is(self):
        for seed in range(4):
            random = np.random.default_rng(seed)
            write_tiles(
                f"tiles{seed}",
                site(seed, (150, 110)),
                random.integers(20, 50),
                random.uniform(0, 10),
            )
            self.run_on(
                "scan-clean",
                f"tiles{seed}",
                "--tiles",
                "--margin",
                "100",
                "-o",
                f"all{seed}",
                "--set",
                "radius=3",
            )
            boxes = np.array(
                [load(file)["area"] for file in Path(f"all{seed}").glob("*/tile.json")]
            )
            self.assertAlmostEqual(
                (boxes[:, 2:] - boxes[:, :2]).prod(1).sum() / (150 * 110), 1, delta=0.01
            )

    def test_tiles_with_buffers_share_their_overlap(self):
        write_tiles("tiles", site(density=1), buffer=10)
        self.run_on("terrain", "tiles", "--tiles")
        with open("results/collection.terrain/tiles.csv") as file:
            rows = {row["input"]: row for row in csv.DictReader(file)}
        self.assertEqual(
            [rows["1-0.las"][side] for side in ("west", "east", "north")],
            ["500080", "500160", "5400080"],
        )
        self.assertEqual(warnings("results/collection.terrain"), [])

    def test_a_tile_keeps_its_own_format_beside_others(self):
        points = site(size=(160, 80))
        is_west = points[:, 0] < ORIGIN[0] + 80
        write("whole.las", points)
        write("tiles/west.las", points[is_west], point_format=6)
        np.savetxt("tiles/east.xyz", points[~is_west], "%.2f")
        self.run_on(
            "scan-clean",
            "tiles",
            "--tiles",
            "--include=*",
            "--set",
            "outliers=classify",
            "--set",
            "radius=1e3",
        )
        self.assertEqual(
            laspy.read("results/west.las.scan-clean/cloud.las").points,
            laspy.read("tiles/west.las").points,
        )
        self.run_on("terrain", "whole.las", "-o", "one", "--set", "cell=3")
        self.run_on("terrain", "tiles", "--tiles", "--include=*", "--set", "cell=3")
        self.assert_same_raster(
            "results/collection.terrain/height.tif", "one/whole.las.terrain/height.tif"
        )

    @unittest.skipUnless(has_laz(), "this build has no LASzip")
    def test_both_decoders_give_the_same_margins(self):
        write_tiles("tiles", site(), extension="laz")
        for decoder in "software", "laz":
            self.run_on(
                "terrain",
                "tiles",
                "--tiles",
                "-o",
                decoder,
                "--set",
                "cell=3",
                "--set",
                f"points.decoder={decoder}",
            )
        self.assertEqual(results("software"), results("laz"))

    def test_a_tile_without_a_system_takes_that_of_a_project_in_feet(self):
        points = (site(size=(160, 80)) - ORIGIN) / 0.3048 + ORIGIN
        is_west = points[:, 0] < ORIGIN[0] + 270
        write("tiles/west.las", points[is_west], np.flatnonzero(is_west), epsg=2992)
        write("tiles/east.las", points[~is_west], np.flatnonzero(~is_west), epsg=None)
        self.run_on("scan-ground", "tiles", "--merge", "all", "-o", "one")
        self.run_on("scan-ground", "tiles", "--tiles")
        clouds = Path("results").glob("*/cloud.las")
        self.assert_same_attribute(
            clouds, "one/all.scan-ground/cloud.las", "height_above_ground", 0.9999
        )
        self.assertEqual(warnings("results/east.las.scan-ground"), ["crs_assumed"])

    def test_a_corridor_has_its_true_density(self):
        points = site(size=(300, 300), density=1)
        x, y = (points[:, :2] - ORIGIN[:2]).T
        write_tiles("tiles", points[abs(x - y) < 30], 100)
        self.run_on("terrain", "tiles", "--tiles")
        self.assertAlmostEqual(
            load("results/collection.terrain/project.json")["density"], 1, delta=0.1
        )

    def test_a_stream_gets_no_margin(self):
        write_tiles("tiles", site(density=0.2))
        self.run_on("scan-convert", "tiles", "-o", "alone", "--set", "where=z > 100")
        self.run_on("scan-convert", "tiles", "--tiles", "--margin", "30", "--set", "where=z > 100")
        self.assertEqual(results("alone"), results("results"))


class OneFile(Project):
    def test_every_point_is_in_one_tile_and_in_order(self):
        points = np.vstack(
            [site(), [[0, 0, 0]], ORIGIN + [[240, 0, 104], [0, 160, 101], [240, 160, 104]]]
        )
        write("whole.las", points, offset=[0, 0, 0])
        self.run_on("scan-ground", "whole.las", "-o", "one", "--set", "cell=1")
        self.run_on("scan-ground", "whole.las", "--tiles", "--tile-size", "100", "--set", "cell=1")
        clouds = sorted(Path("results/whole.las.tiles-100").glob("*/cloud.las"))
        self.assertEqual(len(clouds), 6)
        self.assertEqual(clouds[-1].parent.name, "500200_5400100.scan-ground")
        self.assertTrue(all((np.diff(laspy.read(file).gps_time) > 0).all() for file in clouds))
        whole = Path("one/whole.las.scan-ground")
        self.assert_same_attribute(clouds, whole / "cloud.las", "classification", 0.9999)
        self.assert_same_raster("results/collection.scan-ground/dtm.tif", whole / "dtm.tif", 0.005)

    def test_a_file_too_large_for_memory_is_cut_by_itself(self):
        points = site(density=15)
        write("whole.las", points)
        small = {"env": {**os.environ, "SLURM_MEM_PER_NODE": "40"}}
        command = "run", "terrain", "whole.las", "--device", "cpu"
        self.assertIn("--tiles", self.headrace(*command, status=1, **small).stderr)
        self.headrace(*command, "--tiles", **small)
        figures = load("results/collection.terrain/project.json")
        self.assertGreater(figures["tiles"], 4)
        self.assertEqual(figures["points"], len(points))

    def test_a_later_run_keeps_the_cut_and_refuses_another(self):
        write("whole.las", site(density=0.2))
        self.run_on("terrain", "whole.las", "--tiles", "--tile-size", "100")
        before = results("results")
        self.assertIn("6 up to date", self.run_on("terrain", "whole.las", "--tiles"))
        refusal = self.run_on("terrain", "whole.las", "--tiles", "--tile-size", "50", status=2)
        self.assertIn("whole.las has results in tiles of 100", refusal)
        self.assertIn(
            "more than 100,000",
            self.run_on(
                "terrain", "whole.las", "--tiles", "--tile-size", "0.1", "-o", "other", status=2
            ),
        )
        self.assertEqual(results("results"), before)


class Collection(Project):
    def setUp(self):
        super().setUp()
        write_tiles("tiles", site(size=(320, 80), density=0.5))

    def test_shards_give_the_same_project(self):
        self.run_on("terrain", "tiles", "--tiles", "-o", "once")
        for shard in range(3):
            self.run_on("terrain", "tiles", "--tiles", "--shard", f"{shard}/3", "--no-collect")
        self.assertIn("without --tiles", self.run_on("terrain", "--collect-only", status=2))
        self.run_on("terrain", "--tiles", "--collect-only")
        self.assertEqual(results("once"), results("results"))
        self.headrace("verify", "results")

    def test_a_changed_tile_redoes_only_its_neighbours(self):
        self.run_on("terrain", "tiles", "--tiles")
        records = sorted(Path("results").glob("*.las.terrain/run.json"))
        before = [file.read_bytes() for file in records]
        cloud = laspy.read("tiles/0-0.las")
        cloud.z += 1
        cloud.write("tiles/0-0.las")
        self.run_on("terrain", "tiles", "--tiles")
        self.assertEqual(
            [file.read_bytes() != old for file, old in zip(records, before)],
            [True, True, False, False],
        )

    def test_a_damaged_tile_fails_alone_and_is_listed(self):
        data = Path("tiles/1-0.las").read_bytes()
        Path("tiles/1-0.las").write_bytes(data[:-1000])
        self.run_on("terrain", "tiles", "--tiles", status=1)
        self.assertEqual(load("results/collection.terrain/project.json")["tiles"], 3)
        self.assertIn(
            "1-0.las<td class=text>failed",
            Path("results/collection.terrain/report.html").read_text(),
        )
        Path("tiles/1-0.las").write_bytes(data)
        self.run_on("terrain", "tiles", "--tiles")
        self.run_on("terrain", "tiles", "--tiles", "-o", "fresh")
        self.assertEqual(results("fresh"), results("results"))

    def test_damage_within_a_large_neighbour_is_a_warning(self):
        write("tiles/4-0.las", site(3, (80, 80), 100) + [320, 0, 0])
        with open("tiles/4-0.las", "r+b") as file:
            file.seek(-5000, os.SEEK_END)
            file.write(bytes(3000))
        self.run_on("terrain", "tiles", "--tiles", status=1)
        self.assertEqual(warnings("results/3-0.las.terrain"), ["neighbour_left_out"])

    def test_a_neighbour_in_another_system_is_refused(self):
        write("tiles/4-0.las", site(3, (80, 80), 0.5) + [320, 0, 0], epsg=25833)
        log = self.run_on("terrain", "tiles", "--tiles", status=1)
        self.assertIn(
            "tiles/3-0.las is in EPSG:25832, and tiles/4-0.las beside it in EPSG:25833", log
        )

    def test_a_mosaic_refuses_heights_in_other_units(self):
        write("far.las", site(3, (80, 80), 0.5) + [800, 0, 0])
        self.run_on("scan-convert", "far.las", "--set", "assume_crs=EPSG:25832+6360",
                    "--set", "format=las", "-o", "feet")  # fmt: skip
        shutil.copy("feet/far.las.scan-convert/cloud.las", "tiles/far.las")
        log = self.run_on("terrain", "tiles", "--tiles", status=1)
        self.assertRegex(log, "heights in us-survey-foot.*one project needs one coordinate system")

    def test_a_report_refuses_tiles_in_other_units(self):
        write("tiles/far.las", site(3, (80, 80), 0.5) + [800, 0, 0], epsg=2994)
        log = self.run_on("scan-clean", "tiles", "--tiles", status=1)
        self.assertIn("far.las is in foot, and the tiles before it in metre", log)

    def test_empty_tiles_and_odd_names_are_reported(self):
        write("tiles/empty.las", np.zeros((0, 3)))
        shutil.move("tiles/0-0.las", "tiles/=<b>.las")
        self.run_on("terrain", "tiles", "--tiles")
        project = Path("results/collection.terrain")
        self.assertEqual(load(project / "project.json")["tiles"], 5)
        self.assertNotIn("<b>", (project / "report.html").read_text())
        self.assertIn("\n'=<b>.las,", (project / "tiles.csv").read_text())

    def test_a_trajectory_and_a_file_of_missing_returns_are_in_no_raster(self):
        self.run_on("terrain", "tiles", "--tiles", "-o", "plain")
        Path("tiles/trajectory.csv").write_text("x,y,z\n500010,5400010,220\n500200,5400030,220\n")
        write("tiles/zeros.las", np.zeros((9, 3)), offset=[0, 0, 0])
        self.assertIn("trajectory.csv: not merged", self.run_on("terrain", "tiles", "--tiles"))
        name = "collection.terrain/height.tif"
        self.assert_same_raster(f"results/{name}", f"plain/{name}")

    def test_without_tiles_there_is_no_project(self):
        self.run_on("terrain", "tiles")
        self.assertEqual(len(list(Path("results").iterdir())), 4)

    def test_what_cannot_be_tiled_is_refused(self):
        self.assertIn("--tiles", self.run_on("shots", "tiles/0-0.las", "--tiles", status=2))
        self.assertIn(
            "--merge", self.run_on("terrain", "tiles", "--tiles", "--merge", "all", status=2)
        )

    def test_slurm_tasks_and_the_collection_get_the_option(self):
        command = [PROGRAM, "submit", "terrain", "tiles", "--tiles", "--dry-run"]
        scripts = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        self.assertEqual(scripts.count("'--tiles'"), 2)


class Reference(Project):
    def test_a_folder_that_is_tiled_otherwise_is_the_same_reference(self):
        before, after = site(1), site(2)
        after[np.hypot(*(after[:, :2] - ORIGIN[:2] - [160, 40]).T) < 15, 2] += 2
        write("before.las", before)
        write("after.las", after)
        write_tiles("may", before, 100, 30)
        Path("may/trajectory.csv").write_text("x,y,z\n500010,5400010,100\n")
        write_tiles("june", after)
        self.run_on(
            "scan-change", "after.las", "-o", "one", "--set", "reference=before.las", *SIZES
        )
        whole = Path("one/after.las.scan-change")
        self.run_on("scan-change", "after.las", "--set", "reference=may")
        self.assert_same_attribute(
            ["results/after.las.scan-change/cloud.las"], whole / "cloud.las", "distance"
        )
        for reference in "may", "before.las":
            output = Path("by-" + reference)
            self.run_on(
                "scan-change",
                "june",
                "--tiles",
                "-o",
                output,
                "--set",
                f"reference={reference}",
                *SIZES,
            )
            for name in "distance", "change", "uncertainty":
                self.assert_same_attribute(
                    output.glob("*/cloud.las"), whole / "cloud.las", name, 0.999
                )
            project, volumes = (
                load(output / "collection.scan-change/project.json"),
                load(whole / "change.json"),
            )
            for name in "cut", "fill":
                self.assertAlmostEqual(project[name], volumes[name], delta=0.01 * volumes["fill"])

    def test_any_change_to_a_reference_of_many_files_redoes_the_tiles(self):
        write_tiles("may", site(1, (60, 60)), 10)
        write_tiles("june", site(2, (60, 30)), 30)
        run = partial(self.run_on, "scan-change", "june", "--tiles", "--set", "reference=may")
        self.assertIn("2 done, 0 up to date", run())
        self.assertNotIn("5-5.las", Path("results/0-0.las.scan-change/run.json").read_text())
        self.assertIn("0 done, 2 up to date", run())
        file = Path("may/1-1.las")
        times = file.stat()
        file.write_bytes(file.read_bytes())
        os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))
        self.assertIn("2 done, 0 up to date", run())
        file.unlink()
        self.assertIn("2 done, 0 up to date", run())

    def test_ground_in_several_tiles_counts_once(self):
        before, after = site(1), site(2)
        after[np.hypot(*(after[:, :2] - ORIGIN[:2] - [160, 40]).T) < 15, 2] += 2
        write("before.las", before)
        write("after.las", after)
        strips = (after[:, :2] - ORIGIN[:2]).sum(1) // 100
        for strip in np.unique(strips):
            write(f"strips/{strip:.0f}.las", after[strips == strip])
        settings = "--set", "reference=before.las", *SIZES
        self.run_on("scan-change", "after.las", "-o", "one", *settings)
        self.run_on("scan-change", "strips", "--tiles", *settings)
        whole = load("one/after.las.scan-change/change.json")
        project = load("results/collection.scan-change/project.json")
        for name, wanted in (
            ("fill", whole["fill"]),
            ("compared_area", whole["area"]),
            ("covered_area", 240 * 160),
        ):
            self.assertAlmostEqual(project[name] / wanted, 1, delta=0.01)

    def test_scans_in_a_subfolder_are_not_passed_over(self):
        for name in "a.las", "may/a.las", "may/more/b.las":
            write(name, site(size=(20, 20)))
        log = self.run_on("scan-change", "a.las", "--set", "reference=may", status=1)
        self.assertIn("may/more/b.las lies in a subfolder", log)

    def test_a_tile_beyond_the_reference_has_no_change(self):
        write("before.las", site(1, (80, 80)))
        write_tiles("june", site(2, (320, 80)))
        self.run_on("scan-change", "june", "--tiles", "--set", "reference=before.las")
        self.assertTrue(np.isnan(laspy.read("results/3-0.las.scan-change/cloud.las").change).all())
        self.assertEqual(load("results/collection.scan-change/project.json")["tiles"], 4)
        self.assertEqual(warnings("results/collection.scan-change"), ["partly_compared"])


if __name__ == "__main__":
    main()
