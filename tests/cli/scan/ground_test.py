"""Checks scan-ground on made-up scenes with known ground, and on the corpus if it is there."""

import os
import unittest
from pathlib import Path

from las_files import geokeys, write_las
from program import DEVICE, Case, has_laz, load, main, results, use_peers
from terrain_test import NODATA, Raster

try:
    import numpy as np
except ImportError as error:
    use_peers(error)

CORNER = np.array([500_000, 5_400_000, 300])
CORPUS = Path(os.environ.get("HEADRACE_CORPUS", "no corpus"))
FOOT = 0.3048


class Scene:
    """Holds scattered points on a terrain. `above` is each one's true height above it."""

    def __init__(self, width, depth, density, terrain):
        self.random = np.random.default_rng(1)
        count = int(width * depth * density)
        self.x, self.y = self.random.random((2, count)) * [[width], [depth]]
        self.z = terrain(self.x, self.y)
        self.above = np.zeros(count)

    def box(self, x, y, width, depth):
        return (abs(self.x - x) < width / 2) & (abs(self.y - y) < depth / 2)

    def some(self, share):
        return self.random.random(len(self.x)) < share

    def lift(self, which, least, most):
        self.above[which] = self.random.uniform(least, most, which.sum())

    def house(self, x, y, width, depth, height):
        inside = self.box(x, y, width, depth)
        self.above[inside] = self.z[inside].max() + height - self.z[inside]

    def trees(self, count):
        for x, y in self.random.random((count, 2)) * [self.x.max(), self.y.max()]:
            crown = np.hypot(self.x - x, self.y - y) < 4
            self.lift(crown & self.some(0.7) & (self.above == 0), 3, 15)

    def points(self, noise=0.04):
        z = self.z + self.above + self.random.normal(0, noise, len(self.x))
        return np.round(np.column_stack([self.x, self.y, z]) + CORNER, 3)


def plane(x, y):
    return 0.1 * x - 0.04 * y


def village(width=100):
    scene = Scene(width, 80, 2, plane)
    for x in range(40, width, 70):
        scene.house(x, 40, 36, 24, 6)
    scene.trees(width // 5)
    return scene


def large_roofs():
    scene = Scene(220, 150, 0.8, lambda x, _: 0.02 * x)
    scene.house(70, 70, 55, 90, 8)
    scene.house(195, 12, 50, 24, 6)
    scene.above[scene.box(70, 70, 10, 8)] = 0
    return scene


def quarry():
    def terraces(x, y):
        inside = 110 - np.hypot(x - 150, y - 150) + 8 * np.sin(x / 17) * np.cos(y / 23)
        return -sum(10 * np.clip((inside - edge) / 3, 0, 1) for edge in (0, 20, 45))

    scene = Scene(300, 300, 0.2, terraces)
    scene.trees(40)
    return scene


def embankment_with_bridge():
    def road(x, y):
        return np.clip(np.minimum(15 - abs(y - 50), abs(x - 100) - 20) / 1.5, 0, 6)

    scene = Scene(200, 100, 0.8, road)
    deck = scene.box(100, 50, 58, 10)
    scene.above[deck] = 6 - scene.z[deck]
    return scene


def steep_wood():
    scene = Scene(160, 160, 0.5, lambda x, y: 35 * np.tanh((x - 80) / 40) + 4 * np.sin(y / 15))
    scene.trees(200)
    return scene


def jungle():
    scene = Scene(100, 100, 2, plane)
    scene.lift(scene.some(0.985), 6, 25)
    return scene


def multipath():
    scene = Scene(150, 100, 1, plane)
    scene.lift(scene.some(0.005), -30, -2)
    for x, y in (40, 50), (80, 30), (110, 70):
        scene.lift(scene.box(x, y, 12, 8) & scene.some(0.8), -16, -14)
    return scene


def cloud_in(folder):
    return np.genfromtxt(folder / "cloud.csv", delimiter=",", names=True)


def cells_of(file):
    """Returns the x and y of each cell's middle, and its height or NaN."""
    raster = Raster(file)
    heights = np.array(raster.rows)
    rows, columns = (np.indices(heights.shape) + 0.5) * raster.cell
    heights[heights == NODATA] = np.nan
    return raster.corner[0] + columns, raster.corner[1] - rows, heights


def warnings_in(folder):
    return {w["code"]: w["count"] for w in load(folder / "run.json")["warnings"]}


class Ground(Case):
    def ground(self, points, *settings, name="a.npy"):
        np.save(name, points)
        return self.result("scan-ground", name, "format=csv", *settings)

    def classes(self, points, *settings):
        return cloud_in(self.ground(points, *settings))["classification"]

    def test_scenes_with_known_ground(self):
        for make, most_lost, most_let_in in (
            (village, 0.001, 0.001),
            (large_roofs, 0.001, 0.001),
            (quarry, 0.03, 0.1),
            (embankment_with_bridge, 0.005, 0.35),
            (steep_wood, 0.005, 0.01),
            (jungle, 0.02, 0.002),
            (multipath, 0.001, 0.01),
        ):
            with self.subTest(make.__name__):
                scene = make()
                classes = self.classes(scene.points())
                self.assertEqual(set(classes), {1, 2})
                self.assertLess(np.mean(classes[scene.above == 0] == 1), most_lost)
                self.assertLess(np.mean(classes[abs(scene.above) > 1] == 2), most_let_in)

    def test_a_wider_roof_needs_the_param(self):
        scene = Scene(160, 160, 0.5, lambda x, _: 0 * x)
        scene.house(80, 80, 90, 90, 10)
        classes = self.classes(scene.points(), "widest_roof=100")
        np.testing.assert_array_equal(classes == 2, scene.above == 0)

    def test_models_and_heights_are_exact_on_a_plane(self):
        scene = village()
        for cell in 0.3, 1, 5:
            with self.subTest(cell):
                folder = self.ground(scene.points(noise=0), f"cell={cell}")
                heights = cloud_in(folder)["height_above_ground"]
                np.testing.assert_allclose(heights, scene.above, atol=0.005)
                (x, y, dtm), (*_, dsm), (*_, chm) = (
                    cells_of(folder / f"{name}.tif") for name in ("dtm", "dsm", "chm")
                )
                x, y = x - CORNER[0], y - CORNER[1]
                np.testing.assert_allclose(dtm, CORNER[2] + plane(x, y), atol=0.005)
                np.testing.assert_allclose(chm, dsm - dtm, atol=1e-4)
                self.assertGreaterEqual(chm.min(), 0)
                roof = (scene.z + scene.above)[scene.box(40, 40, 2, 2)][0] + CORNER[2]
                on_roof = (abs(x - 40) < 12) & (abs(y - 40) < 6)
                np.testing.assert_allclose(dsm[on_roof], roof, atol=0.2)

    def test_a_hole_in_a_hill_is_filled_smoothly(self):
        def hill(x, y):
            return -((x - 50) ** 2 + (y - 50) ** 2) / 500

        scene = Scene(100, 100, 1, hill)
        folder = self.ground(scene.points(noise=0)[~scene.box(50, 50, 20, 20)], "cell=1")
        x, y, dtm = cells_of(folder / "dtm.tif")
        error = (dtm - CORNER[2] - hill(x - CORNER[0], y - CORNER[1]))[5:-5, 5:-5]
        # The top is 0.4 m above the corners of the hole.
        self.assertLess(abs(error).max(), 0.45)
        self.assertLess(abs(np.diff(error, 2)).max(), 0.06)

    def test_models_end_near_the_outline(self):
        scene = Scene(150, 150, 1, plane)
        folder = self.ground(scene.points()[scene.x + scene.y < 150], "cell=1")
        for name in "dtm", "dsm", "chm":
            x, y, heights = cells_of(folder / f"{name}.tif")
            beyond = (x - CORNER[0] + y - CORNER[1] - 150) / 2**0.5
            self.assertTrue(np.isnan(heights[beyond > 6]).all())
            self.assertFalse(np.isnan(heights[beyond < -3]).any())

    def test_a_cut_out_equals_the_whole_inside_the_reach(self):
        scene = village(330)
        scene.z += 3 * np.sin(scene.x / 19) * np.cos(scene.y / 13)
        points, kept = scene.points(), scene.x > 53
        whole = self.ground(points, "cell=0.5")
        part = self.ground(points[kept], "cell=0.5", name="b.npy")
        ours, theirs = cloud_in(part), cloud_in(whole)[kept]
        for name, reach in ("classification", 40), ("height_above_ground", 100):
            inside = scene.x[kept] > 53 + reach
            np.testing.assert_array_equal(ours[name][inside], theirs[name][inside])
        for name in "dtm", "dsm", "chm":
            ours, theirs = (cells_of(f / f"{name}.tif")[2][:, -2 * 177 :] for f in (part, whole))
            np.testing.assert_array_equal(ours, theirs)

    def test_strays_far_clusters_and_the_cell_change_no_class(self):
        points = village().points()
        alone = cloud_in(self.ground(points))
        others = [points + [64_000, 32_000, 0], [[0, 0, 0], [1e30, 5, 5]]]
        folder = self.ground(np.vstack([points, *others]))
        first, second = cloud_in(folder)[:-2].reshape(2, -1)
        for cloud in first, second:
            np.testing.assert_array_equal(cloud["classification"], alone["classification"])
            heights = cloud["height_above_ground"], alone["height_above_ground"]
            np.testing.assert_allclose(*heights, atol=1e-3)

    def test_a_diagonal_corridor_is_cut_without_a_trace(self):
        scene = Scene(6000, 20, 0.25, lambda x, _: 5 * np.sin(x / 100))
        for x in range(50, 6000, 130):
            scene.house(x, 10, 12, 10, 5)
        scene.x, scene.y = (scene.x - scene.y) / 2**0.5, (scene.x + scene.y) / 2**0.5
        np.testing.assert_array_equal(self.classes(scene.points()) == 2, scene.above == 0)

    def test_feet(self):
        scene = large_roofs()
        for keys, units in ({3072: 2992}, [FOOT] * 3), ({3072: 26910, 4099: 9002}, [1, 1, FOOT]):
            with self.subTest(keys):
                points = (scene.points() / units).tolist()
                write_las("a.las", points, vlrs=[geokeys({1024: 1, **keys})])
                cloud = cloud_in(self.result("scan-ground", "a.las", "format=csv"))
                self.assertLess(np.mean((cloud["classification"] == 2) != (scene.above == 0)), 1e-3)
                np.testing.assert_allclose(
                    cloud["height_above_ground"] * FOOT, scene.above, atol=0.4
                )

    def test_which_points_keep_their_class(self):
        # Each row has the class, the withheld flag, the return and the number of returns.
        special = [(7, 0, 1, 1), (18, 0, 1, 1), (5, 1, 1, 1), (9, 0, 1, 1), (2, 0, 1, 2)]
        rows = [*special, (0, 0, 2, 2), (1, 0, 0, 0), *[(0, 0, 1, 1)] * 393]
        lines = ["x,y,z,classification,withheld,return_number,number_of_returns"]
        lines += [",".join(map(str, (i % 20, i // 20, 0, *row))) for i, row in enumerate(rows)]
        Path("a.csv").write_text("\n".join(lines))
        for keeps, water, warnings in ("false", 2, {"classes_replaced": 1}), ("true", 9, {}):
            folder = self.result("scan-ground", "a.csv", f"keep_classes={keeps}")
            classes = cloud_in(folder)["classification"]
            self.assertEqual(list(classes[:8]), [7, 18, 5, water, 1, 2, 2, 2])
            self.assertEqual(warnings_in(folder), warnings)

    def test_the_cloud_can_be_left_out(self):
        whole = results(self.ground(village().points()))
        self.assertEqual(
            sorted(map(str, whole)), ["chm.tif", "cloud.csv", "dsm.tif", "dtm.tif", "preview.png"]
        )
        del whole[Path("cloud.csv")]
        self.assertEqual(results(self.result("scan-ground", "a.npy", "cloud=false")), whole)

    def test_tiny_clouds(self):
        for count in 1, 50:
            folder = self.ground(np.tile(CORNER * 1.0, (count, 1)))
            self.assertTrue((cloud_in(folder)["classification"] == 2).all())
            self.assertEqual(Raster(folder / "dtm.tif").rows, [[300]])
        write_las("a.las", [(*CORNER.tolist(), {"classification": 7})])
        folder = self.result("scan-ground", "a.las", "format=csv")
        self.assertEqual(warnings_in(folder), {"no_points": 1})
        self.assertTrue(np.isnan(cloud_in(folder)["height_above_ground"]))

    def test_the_summary_counts_one_point_in_the_singular(self):
        np.save("a.npy", [CORNER * 1.0])
        done = self.headrace("run", "scan-ground", "a.npy", "--device", DEVICE)
        self.assertIn(": 1 point in ", done.stderr)

    def test_absurd_coordinates_and_cells(self):
        self.assertEqual(list(self.classes([[1e30, -1e30, 1e30]] * 3)), [1] * 3)
        for cell in "1e-300", "1e308":
            folder = self.ground(np.zeros((3, 3)), f"cell={cell}", "assume_crs=EPSG:25832")
            self.assertEqual(Raster(folder / "dtm.tif").rows, [[0]])

    def test_degrees_are_refused(self):
        write_las("a.las", [(8, 47, 1)], vlrs=[geokeys({1024: 2, 2048: 4326})])
        done = self.headrace("run", "scan-ground", "a.las", "--device", DEVICE, status=1)
        self.assertIn("in degrees", done.stderr)

    def test_millimetres_are_refused_until_they_are_stated(self):
        points = Scene(60, 60, 1, plane).points() - CORNER
        np.save("a.npy", points * 1000)
        done = self.headrace("run", "scan-ground", "a.npy", "--device", DEVICE, status=1)
        self.assertIn("too sparse", done.stderr)
        remedy = done.stderr.split("--set '")[1].split("'")[0]
        self.assertGreater(np.mean(self.classes(points * 1000, remedy) == 2), 0.99)

    def test_a_sparse_scan_with_strays_is_accepted(self):
        points = Scene(1500, 1500, 0.01, lambda x, _: 0 * x).points()
        strays = CORNER + np.arange(1, 21)[:, None] * [9000, 7000, 0]
        self.assertGreater(np.mean(self.classes(np.vstack([points, strays])) == 2), 0.9)

    def test_one_answer_on_any_device_and_threads(self):
        folder = self.ground(Scene(300, 300, 1, plane).points(noise=0.5))
        plain = "--set", "format=csv", "--device", "cpu", "--threads", 1, "-o", "plain"
        self.headrace("run", "scan-ground", "a.npy", *plain)
        self.assertEqual(results(folder), results(Path("plain", folder.name)))

    @unittest.skipUnless((CORPUS / "ground").is_dir(), "HEADRACE_CORPUS is not set")
    def test_the_isprs_samples(self):
        errors = []
        for file in sorted(CORPUS.glob("ground/samp*.txt.gz")):
            sample = np.loadtxt(file)
            errors.append(np.mean((self.classes(sample[:, :3].copy()) == 2) != (sample[:, 3] == 0)))
        print("Total errors in percent:", np.round(100 * np.array(errors), 2))
        self.assertLess(np.mean(errors), 0.033)

    @unittest.skipUnless((CORPUS / "airborne").is_dir(), "HEADRACE_CORPUS is not set")
    def test_forests_against_their_delivered_ground(self):
        if not has_laz():
            self.skipTest("this build has no LASzip")
        for file in sorted(CORPUS.glob("airborne/*.laz")):
            Path(file.name).symlink_to(file)
            ours = self.result("scan-ground", file.name, "cell=1", "cloud=false")
            theirs = self.result("terrain", file.name, "cell=1", "classes=2,9", "height=mean")
            error = cells_of(ours / "dtm.tif")[2] - cells_of(theirs / "height.tif")[2]
            bias, spread = np.nanmean(error), np.sqrt(np.nanmean(error**2))
            print(f"{file.name}: {bias:+.3f} m on average, {spread:.3f} m RMS")
            self.assertLess(spread, 0.35)


if __name__ == "__main__":
    main()
