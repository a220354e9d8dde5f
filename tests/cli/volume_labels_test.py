"""Compares volume-segment, and the stages around it, with SciPy and SimpleITK."""

import csv
from pathlib import Path

from program import DEVICE, Case, load, main, use_peers

try:
    import nibabel
    import numpy as np
    import SimpleITK
    from scipy import ndimage
except ImportError as error:
    use_peers(error)

NOISE = np.random.default_rng(1).normal(0, 1, (30, 41, 150))
VOXELS = (ndimage.gaussian_filter(NOISE, 1) * 4000).astype(np.int16)
SHEARED = np.array([[-0.5, 0, 0, 30], [0, -0.75, 0.5, 40], [0, 0, 2, -50], [0, 0, 0, 1]])


def save(name, voxels=VOXELS):
    nibabel.save(nibabel.Nifti1Image(voxels.T, SHEARED, dtype=voxels.dtype), name)
    return name


def voxels_in(file):
    return np.asarray(nibabel.load(file).dataobj).T


def rows_in(result):
    with (result / "labels.csv").open() as file:
        return list(csv.DictReader(file))


def ranked_labels(mask, smallest=1):
    labels, _ = ndimage.label(mask)
    sizes = np.bincount(labels.ravel())
    order = 1 + np.argsort(-sizes[1:], kind="stable")
    ranks = np.zeros_like(sizes)
    ranks[order] = 1 + np.arange(len(order))
    return np.where(sizes >= smallest, ranks, 0)[labels]


class Segment(Case):
    def test_labels_and_their_table_are_scipys(self):
        source = save("a.nii.gz")
        result = self.result("volume-segment", source, "above=500", "below=1500", "smallest=4")
        expected = ranked_labels((VOXELS > 500) & (VOXELS < 1500), 4)
        np.testing.assert_array_equal(voxels_in(result / "labels.nii.gz"), expected)
        written = nibabel.load(result / "labels.nii.gz")
        np.testing.assert_array_equal(written.affine, SHEARED)
        self.assertEqual(written.header.get_intent()[0], "label")
        rows = rows_in(result)
        self.assertEqual(len(rows), expected.max())
        for label, (row, box) in enumerate(
            zip(rows, ndimage.find_objects(expected), strict=True), 1
        ):
            inside = VOXELS[box][expected[box] == label]
            ends = [end for side in box[::-1] for end in (side.start, side.stop - 1)]
            figures = [label, inside.size, inside.size * 0.75e-3, inside.mean(), *ends]
            np.testing.assert_allclose([float(cell) for cell in row.values()], figures, 1e-7)

    def test_smoothing_reaches_across_slabs_and_leaves_the_mean_alone(self):
        smooth = ndimage.gaussian_filter(VOXELS.astype(float), 3)
        self.assertGreater(np.abs(smooth - 120.5).min(), 1e-4)
        expected = ranked_labels(smooth > 120.5)
        for slab in 0, 1, 7:
            result = self.result(
                "volume-segment", save("a.nii"), "above=120.5", "sigma=3", f"slab={slab}"
            )
            np.testing.assert_array_equal(voxels_in(result / "labels.nii"), expected)
            self.assertAlmostEqual(float(rows_in(result)[0]["mean"]), VOXELS[expected == 1].mean())

    def test_smoothing_in_millimetres_follows_each_axis(self):
        sigmas = 1.5 / np.linalg.norm(SHEARED[:3, :3], axis=0)[::-1]
        smooth = ndimage.gaussian_filter(VOXELS.astype(float), sigmas)
        self.assertGreater(np.abs(smooth - 120.5).min(), 1e-4)
        result = self.result("volume-segment", save("a.nii"), "above=120.5", "sigma_mm=1.5")
        np.testing.assert_array_equal(
            voxels_in(result / "labels.nii"), ranked_labels(smooth > 120.5)
        )

    def test_the_type_holds_every_label(self):
        for count, kind in (0, np.uint8), (255, np.uint8), (256, np.uint16), (65536, np.uint32):
            mask = np.indices(VOXELS.shape).sum(0) % 2
            mask.ravel()[np.flatnonzero(mask)[count:]] = 0
            result = self.result("volume-segment", save("a.nii", mask.astype(np.uint8)), "above=0")
            found = voxels_in(result / "labels.nii")
            self.assertEqual((found.dtype, found.max()), (kind, count))
            lines = (result / "labels.csv").read_text().splitlines()
            self.assertEqual(
                lines[0], "label,voxels,millilitres,mean,x_min,x_max,y_min,y_max,z_min,z_max"
            )
            self.assertEqual(len(lines), 1 + count)

    def test_one_wide_label_is_picked_out_of_many(self):
        labels = 614454277 + (VOXELS // 500 % 8).astype(np.uint32)
        result = self.result(
            "volume-segment", save("a.nii", labels), "above=614454278", "below=614454280"
        )
        np.testing.assert_array_equal(
            voxels_in(result / "labels.nii"), ranked_labels(labels == 614454279)
        )
        self.assertEqual({float(row["mean"]) for row in rows_in(result)}, {614454279})

    def test_odd_values_spoil_no_other_label(self):
        np.save("a.npy", np.array([[[3e38, 3e38, np.nan, 0.25, 0.5, 0.1, np.inf]]], np.float32))
        rows = rows_in(self.result("volume-segment", "a.npy", "above=0.1"))
        self.assertEqual(
            [row["mean"] for row in rows], [repr(float(np.float32(3e38))), "0.375", ""]
        )
        self.assertEqual({row["millilitres"] for row in rows}, {""})

    def test_a_range_is_needed(self):
        command = "run", "volume-segment", save("a.nii"), "--device", DEVICE
        self.assertIn("give above, below or both", self.headrace(*command, status=1).stderr)


class Stages(Case):
    def through(self, source, **stages):
        stages = {"scan": "volume.read, with: {path: $input}", **stages}
        stages["file"] = f"volume.write, from: {list(stages)[-1]}"
        lines = "".join(f"  {name}: {{use: {stage}}}\n" for name, stage in stages.items())
        Path("p.yaml").write_text(f"stages:\n{lines}")
        self.headrace("run", "p.yaml", source, "--device", DEVICE, "--force")
        return Path(f"results/{source}.p")

    def test_otsus_threshold_is_itks(self):
        voxels = (np.where(VOXELS > 300, 170, 60) + 20 * NOISE).clip(0, 255).astype(np.uint8)
        result = self.through(
            save("a.nii", voxels),
            figures="volume.statistics, from: scan",
            level="volume.otsu, from: figures",
            again="volume.read, with: {path: $input}",
            bright="volume.threshold, from: again, with: {value: {from: level}}",
        )
        expected = SimpleITK.OtsuThreshold(SimpleITK.GetImageFromArray(voxels), 0, 1, 256)
        np.testing.assert_array_equal(
            voxels_in(result / "volume.nii"), SimpleITK.GetArrayFromImage(expected)
        )

    def test_closing_is_scipys(self):
        result = self.through(
            save("a.nii"),
            mask="volume.mask, from: scan, with: {above: 600}",
            closed="volume.close, from: mask, with: {radius: 3}",
        )
        ball = (np.indices((7, 7, 7)) - 3) ** 2
        ball = ball.sum(0) <= 9
        expected = ndimage.binary_erosion(
            ndimage.binary_dilation(VOXELS > 600, ball), ball, border_value=1
        )
        np.testing.assert_array_equal(voxels_in(result / "volume.nii"), expected)

    def test_morphology_makes_no_value_out_of_nan(self):
        voxels = VOXELS.astype(np.float32)
        voxels[:10] = np.nan
        result = self.through(save("a.nii", voxels), opened="volume.open, from: scan")
        found = voxels_in(result / "volume.nii")
        self.assertTrue(np.isnan(found[:8]).all())
        self.assertTrue(np.isin(found[8:], VOXELS).all())

    def test_a_crop_is_cut_into_slabs_like_a_file_of_its_shape(self):
        np.save("a.npy", VOXELS)
        np.save("part.npy", VOXELS[5:22])
        result = self.through(
            "a.npy",
            scan="volume.read, with: {path: $input, slab: 7}",
            part="volume.crop, from: scan, with: {first: [0, 0, 5], last: [149, 40, 21]}",
            other="volume.read, with: {path: part.npy}",
            sum="volume.add, from: {slices: part, other: other}",
        )
        np.testing.assert_array_equal(np.load(result / "volume.npy"), 2 * VOXELS[5:22])

    def test_a_product_keeps_wide_labels_and_a_filter_says_that_it_rounds(self):
        labels = 614454277 + (VOXELS % 8).astype(np.uint32)
        source, mask = save("a.nii", labels), save("mask.nii", (VOXELS > 0).astype(np.uint8))
        result = self.result("volume-product", source, f"with={mask}")
        np.testing.assert_array_equal(voxels_in(result / "volume.nii"), labels * (VOXELS > 0))
        self.assertEqual(load(result / "run.json")["warnings"], [])
        warnings = load(self.result("volume-filter", source) / "run.json")["warnings"]
        self.assertEqual([(w["code"], w["count"]) for w in warnings], [("rounded", labels.size)])
        figures = load(self.result("volume-survey", source) / "statistics.json")
        self.assertEqual((figures["min"], figures["max"]), (614454277, 614454284))


if __name__ == "__main__":
    main()
