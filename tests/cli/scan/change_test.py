"""Checks the signed change, the volumes and the map of scan-change against known answers."""

import csv
from pathlib import Path

from program import Case, load, main, pixels_of, use_peers

try:
    import numpy as np
    from made_scans import ORIGIN, field, joined, level, tripod, write, write_tiles
except ImportError as error:
    use_peers(error)

UP = np.array([0, 0, 1])


def slope(x, y):
    return 0.4 * x - 0.2 * y


def hills(x, y):
    return 0.3 * x + np.sin(x / 7) * np.cos(y / 9)


def cone(x, y, centre=(19.3, 20.6), radius=8, height=4):
    return np.maximum(0, height * (1 - np.hypot(x - centre[0], y - centre[1]) / radius))


def block(x, y):
    return 2.0 * ((abs(x - 19.3) < 5) & (abs(y - 20.6) < 5))


def mound(x, y):
    return np.exp(-((x - 19.3) ** 2 + (y - 20.6) ** 2) / 18)


CONE = np.pi * 8 * 8 * 4 / 3


class Comparing(Case):
    def compare(self, before, after, *settings, origin=ORIGIN, **storage):
        """Sets `change`, `uncertainty` and `volumes`."""
        reference = f"reference={write('before.las', before + origin, **storage)}"
        file = write("after.las", after + origin, **storage)
        self.folder = self.result("scan-change", file, reference, *settings)
        self.change, self.uncertainty = (
            joined([self.folder / "cloud.las"], name) for name in ("change", "uncertainty")
        )
        self.volumes = load(self.folder / "change.json")

    def assert_change(self, expected, where=...):
        """A missing value counts as wrong."""
        self.assertGreater(np.mean(abs(self.change[where] - expected) < 0.005), 0.97)

    def assert_volumes(self, cut=0, fill=0):
        for name, expected in ("cut", cut), ("fill", fill), ("net", fill - cut):
            self.assertAlmostEqual(
                self.volumes[name], expected, delta=max(cut, fill) / 100, msg=name
            )


class Change(Comparing):
    def test_level_ground_from_millimetres_to_metres(self):
        for rise in 0, -0.1, 0.008, 1.5, -20:
            with self.subTest(rise):
                self.compare(field(1, 4), field(2, 4) + rise * UP)
                self.assert_change(rise)
                self.assertAlmostEqual(np.median(self.change), rise, delta=0.0005)
                self.assertAlmostEqual(self.volumes["area"], 1600, delta=16)
                self.assertAlmostEqual(self.volumes["net"], 1600 * rise, delta=16 * abs(rise) + 0.1)

    def test_it_is_along_the_normal_at_any_densities(self):
        for before, after in (4, 4), (1, 40), (200, 2):
            self.compare(field(1, before, slope, 0.003), field(2, after, slope, 0.003) + 0.5 * UP)
            self.assert_change(0.5 / np.linalg.norm([0.4, 0.2, 1]))

    def test_the_uncertainty_holds_95_percent_of_the_errors(self):
        before, after = field(1, 20, noise=0.03), field(2, 10, noise=0.01)
        self.compare(before, after)
        self.assertAlmostEqual(np.mean(abs(self.change) < self.uncertainty), 0.95, delta=0.025)
        plain = self.uncertainty
        self.compare(before, after + 0.03 * UP, "registration_error=0.02")
        self.assertAlmostEqual(np.nanmedian(self.uncertainty - plain), 1.96 * 0.02, delta=0.001)
        self.assert_volumes()

    def test_noise_that_is_wider_than_the_spacing(self):
        self.compare(field(1, 4e4, noise=0.01, side=1), field(2, 4e4, side=1) + 0.03 * UP)
        self.assert_change(0.03)

    def test_a_wall_that_has_come_towards_the_scanner(self):
        after = tripod(2, wall=29.97)
        on_wall = (abs(after[:, 0] - 30) < 0.1) & (after[:, 2] > -0.5)
        self.compare(tripod(1), after, origin=0)
        self.assert_change(0.03, on_wall)
        self.assert_change(0, after[:, 0] < 25)
        self.assert_volumes()
        self.compare(tripod(1), after, "towards=500099,5400000,100")
        self.assert_change(-0.03, on_wall)

    def test_the_nearer_of_two_surfaces_is_the_counterpart(self):
        floor, ceiling = field(1, 1, side=20), field(2, 50, side=20) + 9 * UP
        self.compare(np.vstack([floor, ceiling]), field(3, 50, side=20) + 0.2 * UP)
        self.assert_change(0.2)

    def test_points_without_a_counterpart_have_no_value(self):
        after = np.vstack([field(2, 4) + (20, 0, 0.1), (10, 10, 15)])
        self.compare(field(1, 4), after)
        self.assert_change(0.1, (after[:, 0] < 39) & (after[:, 2] < 1))
        for values in self.change, self.uncertainty:
            self.assertTrue(np.isnan(values[(after[:, 0] > 43) | (after[:, 2] > 1)]).all())
        self.assert_volumes(fill=80)
        for shift, settings in ((5000, 0, 0), []), ((0, 0, 60), []), (UP, ["max_change=0.5"]):
            self.compare(field(1, 4), field(2, 4) + shift, *settings)
            self.assertTrue(np.isnan(self.change).all(), shift)

    def test_a_radius_can_be_given(self):
        self.compare(field(1, 20), field(2, 20), "radius=0.6")
        narrow = np.nanmedian(self.uncertainty)
        self.compare(field(1, 20), field(2, 20), "radius=1.8")
        self.assertAlmostEqual(narrow / np.nanmedian(self.uncertainty), 3, delta=0.5)

    def test_repeated_points_count_once_and_strays_do_no_harm(self):
        before, after = field(1, 4), field(2, 4) - 0.1 * UP
        storage = {"scale": (0.01, 0.01, 0.001), "offset": (0, 0, 0)}
        self.compare(before, after, **storage)
        once = self.uncertainty
        zeros = np.zeros((20_000, 3)) - ORIGIN
        self.compare(
            np.vstack([before, before, zeros]), np.vstack([after, after, zeros]), **storage
        )
        np.testing.assert_allclose(self.uncertainty[len(once) : 2 * len(once)], once, rtol=1e-5)
        self.assert_volumes(cut=160)
        self.assertEqual(load(self.folder / "run.json")["warnings"][0]["count"], len(zeros))

    def test_tiny_clouds(self):
        for count in 1, 2, 5:
            self.compare(field(1, 4)[:count], field(2, 4)[:count])
            self.assertTrue(np.isnan(self.change).all())
            self.assert_volumes()
        self.compare(field(1, 4, noise=0, side=3), field(2, 4, noise=0, side=3) + 0.2 * UP)
        self.assertAlmostEqual(np.nanmedian(self.change), 0.2, 3)


class Volumes(Comparing):
    def test_piles_and_pits(self):
        for shape, volume in (cone, CONE), (block, 200), (mound, 18 * np.pi):
            for ground, densities, noise in (level, (25, 25), 0.02), (slope, (5, 40), 0.01):
                with self.subTest(shape.__name__, ground=ground.__name__):
                    before = field(1, densities[0], ground, noise)
                    after = field(2, densities[1], ground, noise)
                    after[:, 2] += shape(after[:, 0], after[:, 1])
                    self.compare(before, after)
                    self.assert_volumes(fill=volume)
                    self.compare(after, before)
                    self.assert_volumes(cut=volume)

    def test_sparse_piles_are_right_on_average(self):
        """Each has 30 to 80 points, so the errors of single piles are several percent."""
        spacing, count = 40, 12**2
        for density, radius, height in (0.25, 8, 4), (0.25, 8, -0.5), (0.5, 5, 7), (1, 3, 2):

            def piles(x, y, radius=radius, height=height):
                return height * cone(x % spacing, y % spacing, radius=radius, height=1)

            with self.subTest(density=density, radius=radius, height=height):
                before = field(1, density, slope, 0.01, side=12 * spacing)
                after = field(2, density, slope, 0.01, side=12 * spacing)
                after[:, 2] += piles(after[:, 0], after[:, 1])
                self.compare(before, after)
                volume = count * np.pi * radius**2 * height / 3
                self.assert_volumes(cut=max(-volume, 0), fill=max(volume, 0))

    def test_noise_and_bent_ground_add_up_to_nothing(self):
        for before, after, noise in (4, 4, 0.05), (1, 40, 0.002), (30, 2, 0.01):
            self.compare(field(1, before, hills, noise), field(2, after, hills, noise))
            self.assert_volumes()

    def test_a_wall_beside_a_pile_adds_nothing(self):
        def wall(seed):
            return field(seed, 60, side=9)[:, [2, 0, 1]] + (28, 16, 0)

        self.compare(np.vstack([field(1, 20), wall(2)]), np.vstack([field(3, 30, cone), wall(4)]))
        self.assert_volumes(fill=CONE)

    def test_birds_over_sunken_ground_add_nothing(self):
        self.compare(field(1, 4), np.vstack([field(2, 4) - 0.5 * UP, field(3, 0.005) + 20 * UP]))
        self.assert_volumes(cut=800)

    def test_a_cluster_of_strays_in_either_scan_adds_nothing(self):
        random = np.random.default_rng(1)
        for densities, count, height in ((1, 1), 15, 20), ((4, 4), 60, -8), ((20, 1), 20, 30):
            with self.subTest(densities=densities, height=height):
                strays = random.normal(
                    (20, 20, hills(20, 20) + height), (1.5, 1.5, 0.5), (count, 3)
                )
                clean = field(1, densities[0], hills)
                other = np.vstack([field(2, densities[1], hills), strays])
                for scans in (clean, other), (other, clean):
                    self.compare(*scans)
                    self.assert_volumes()

    def test_strays_over_a_pile_leave_its_volume(self):
        strays = np.random.default_rng(1).normal((22, 20, 15), 0.8, (60, 3))
        self.compare(field(1, 10), np.vstack([field(2, 10, cone), strays]))
        self.assert_volumes(fill=CONE)

    def test_narrow_stacks_that_hide_the_ground_are_not_strays(self):
        def stacks(x, y):
            return 8.0 * ((abs(x % 15 - 7.5) < 2) & (abs(y % 15 - 7.5) < 2))

        self.compare(field(1, 4, side=180), field(2, 4, stacks, side=180))
        self.assert_volumes(fill=12**2 * 4 * 4 * 8)

    def test_the_map_has_north_up_with_fill_in_red_and_cut_in_blue(self):
        def works(x, y):
            return cone(x, y, (10, 30)) - cone(x, y, (30, 10))

        self.compare(field(1, 10), field(2, 10, works))
        self.assert_volumes(cut=CONE, fill=CONE)
        picture = self.folder / "change.png"
        width = int.from_bytes(picture.read_bytes()[16:20], "big")
        pixels = np.frombuffer(pixels_of(picture, "rgb24"), "u1").reshape(-1, width, 3).astype(int)
        redness = pixels[..., 0] - pixels[..., 2]
        near, far = width // 4, 3 * width // 4
        self.assertGreater(redness[near, near], 80)
        self.assertLess(redness[far, far], -80)
        self.assertLess(abs(redness[near, far]), 10)
        self.assertGreater(np.ptp(redness[width + 5 :]), 200, "the legend is below the map")

    def test_a_cell_that_is_far_too_small_is_refused(self):
        write("a.las", field(1, 1))
        command = "run", "scan-change", "a.las", "--set=reference=a.las", "--set=cell=1e-9"
        self.assertIn("give a larger cell", self.headrace(*command, status=1).stderr)


class Tiles(Comparing):
    def test_they_give_what_one_cloud_does(self):
        before = field(1, 2, hills, side=150)
        after = field(2, 2, lambda x, y: hills(x, y) + cone(x, y, (73, 78)), side=150)
        origin = ORIGIN // 75 * 75
        self.compare(before, after, "cell=1.3", "bin_width=0.5", origin=origin)
        reference = f"reference={write_tiles('may', before + origin, 75)}"
        settings = reference, "cell=1.3", "bin_width=0.5"
        write_tiles("june", after + origin, 75)
        self.result("scan-change", "june", *settings, options=["--tiles", "-o", "tiled"])
        tiles = list(Path("tiled").glob("*.las.scan-change"))
        change = joined([tile / "cloud.las" for tile in tiles], "change")
        self.assertGreater(
            np.isclose(change, self.change, atol=1e-5, equal_nan=True).mean(), 0.9999
        )
        for name in "cut", "fill", "area":
            total = sum(load(tile / "change.json")[name] for tile in tiles)
            self.assertAlmostEqual(
                total, self.volumes[name], delta=self.volumes[name] / 1e4, msg=name
            )
        histograms = [(tile / "histogram.csv").read_text().splitlines() for tile in tiles]
        counted = sum(int(row["points"]) for lines in histograms for row in csv.DictReader(lines))
        self.assertEqual(counted, len(after))

    def test_a_tile_beyond_the_reference_has_no_values(self):
        write("june/near.las", field(1, 2) + ORIGIN)
        write("june/far.las", field(2, 2) + ORIGIN + (900, 0, 0))
        write("may/near.las", field(3, 2) + ORIGIN)
        self.result("scan-change", "june", "reference=may", options=["--tiles"])
        far = Path("results/far.las.scan-change")
        for name in "distance", "change":
            self.assertTrue(np.isnan(joined([far / "cloud.las"], name)).all())
        self.assertEqual(load(far / "change.json")["area"], 0)


if __name__ == "__main__":
    main()
