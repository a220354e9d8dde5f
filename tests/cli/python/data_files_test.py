"""Tests reading and writing clouds and volumes as arrays."""

import os
import pickle
from copy import deepcopy
from importlib.util import find_spec
from pathlib import Path

import headrace
import numpy as np
from package import ON_GPU, PythonCase
from program import DEVICE, has_laz, main


def made_cloud(count=5000):
    random = np.random.default_rng(1)
    x, y, z = np.round(random.uniform(0, 100, (3, count)) + [[512_000], [5_400_000], [0]], 3)
    classes = random.integers(1, 7, count, np.uint8)
    return {"x": x, "y": y, "z": z, "classification": classes, "depth": z.astype(np.float32)}


class Clouds(PythonCase):
    def test_each_format_returns_the_columns(self):
        given = made_cloud()
        for name in ["a.las", "a.ply", "a.csv", "a.pcd"] + ["a.laz"] * has_laz():
            headrace.write_cloud(name, given)
            found = headrace.read_cloud(name, device=DEVICE)
            self.assertEqual(isinstance(found["x"], np.ndarray), not ON_GPU)
            for column, values in given.items():
                np.testing.assert_allclose(np.asarray(found[column]), values, 0, 1e-5, err_msg=name)

    def test_a_changed_cloud_keeps_its_coordinate_system_and_other_attributes(self):
        headrace.write_cloud("a.las", made_cloud(), crs="EPSG:25832")
        cloud = headrace.read_cloud("a.las")
        self.assertIn("25832", cloud.crs)
        headrace.write_cloud("same.las", cloud)
        self.assertEqual(Path("same.las").read_bytes(), Path("a.las").read_bytes())
        ground = cloud.select(cloud["classification"] == 2)
        ground["z"] += 10
        headrace.write_cloud("b.las", ground)
        found, wanted = (
            headrace.read_cloud("b.las"),
            headrace.read_cloud("a.las", where="classification == 2"),
        )
        self.assertEqual((found.crs, list(found)), (cloud.crs, list(cloud)))
        np.testing.assert_allclose(found.positions, wanted.positions + [0, 0, 10], 0, 1e-8)

    def test_copies_keep_the_coordinate_system(self):
        headrace.write_cloud("a.las", made_cloud(), crs="EPSG:25832")
        cloud = headrace.read_cloud("a.las")
        copies = [cloud | {"more": cloud["x"]}, deepcopy(cloud), pickle.loads(pickle.dumps(cloud))]
        for copy in copies + ([cloud.to_pandas()] if find_spec("pandas") else []):
            headrace.write_cloud("b.las", copy, overwrite=True)
            self.assertIn("25832", headrace.read_cloud("b.las").crs)

    def test_a_bare_array_and_no_points(self):
        headrace.write_cloud("a.las", np.eye(3))
        np.testing.assert_array_equal(headrace.read_cloud("a.las").positions, np.eye(3))
        empty = headrace.read_cloud("a.las", where="z > 5")
        self.assertEqual(empty.positions.shape, (0, 3))
        headrace.write_cloud("empty.las", empty)
        self.assertEqual(len(headrace.read_cloud("empty.las")["x"]), 0)

    def test_odd_names(self):
        for name in "$input.las", "a b,{x}.las", os.fsdecode(b"\xe9.las"):
            headrace.write_cloud(name, np.eye(3))
            self.assertEqual(len(headrace.read_cloud(name)["x"]), 3)
        with self.assertRaisesRegex(ValueError, "cannot hold"):
            headrace.write_cloud("{stem}.las", np.eye(3))

    def test_a_failure_leaves_the_folder_as_it_was(self):
        Path("a.las").write_text("mine")
        with self.assertRaises(FileExistsError):
            headrace.write_cloud("a.las", np.eye(3))
        with self.assertRaisesRegex(headrace.Error, "a.las: .*finite"):
            headrace.write_cloud("a.las", np.full((2, 3), np.nan), overwrite=True)
        with self.assertRaises(headrace.Error):
            headrace.write_cloud("a.unknown", np.eye(3))
        self.assertEqual((os.listdir(), Path("a.las").read_text()), (["a.las"], "mine"))
        with self.assertRaisesRegex(headrace.Error, "^a.las: "):
            headrace.read_cloud("a.las")
        with self.assertRaises(FileNotFoundError):
            headrace.read_cloud("b.las")


class Volumes(PythonCase):
    def test_each_format_returns_the_voxels_and_their_place(self):
        voxels = np.random.default_rng(2).integers(-1000, 3000, (5, 6, 7), np.int16)
        affine = np.array([[0, -0.5, 0, 10], [0.75, 0, 0, -20], [0, 0, 2, 30], [0, 0, 0, 1]])
        for name in "a.nii.gz", "a.nrrd", "a.mhd":
            headrace.write_volume(name, voxels, affine=affine)
            found = headrace.read_volume(name)
            np.testing.assert_array_equal(np.from_dlpack(found), voxels)
            np.testing.assert_allclose(found.affine, affine, atol=1e-6)
            self.assertEqual(found.spacing, (0.75, 0.5, 2))
        headrace.write_volume("mask.nii", found.voxels > 0, like=found)
        np.testing.assert_allclose(headrace.read_volume("mask.nii").affine, affine, atol=1e-6)

    def test_a_volume_keeps_its_place_in_a_pickle_and_in_a_pipeline(self):
        headrace.write_volume("a.nii", np.ones((2, 3, 4)), spacing=(0.5, 0.5, 2.5))
        volume = pickle.loads(pickle.dumps(headrace.read_volume("a.nii")))
        pipeline = (
            headrace.Pipeline()
            .inlet("in", "volume")
            .add("file", "volume.write", "in", file="b.nii")
        )
        pipeline.run(push={"in": volume}, output="out", device=DEVICE)
        self.assertEqual(headrace.read_volume("out/b.nii").spacing, (0.5, 0.5, 2.5))

    def test_the_type_and_a_fourth_axis_are_kept(self):
        voxels = np.arange(2 * 3 * 4 * 5, dtype=np.uint16).reshape(2, 3, 4, 5)
        headrace.write_volume("a.npy", voxels)
        self.assertEqual(np.load("a.npy").dtype, np.uint16)
        np.testing.assert_array_equal(np.load("a.npy"), voxels)
        np.testing.assert_array_equal(headrace.read_volume("a.npy").voxels, voxels)

    def test_a_volume_keeps_its_type_and_every_value(self):
        for kind, value in (np.uint32, 2**24 + 1), (np.uint64, 2**64 - 1), (np.float64, 0.1):
            headrace.write_volume("a.nii", np.full((2, 3, 4), value, kind), overwrite=True)
            found = headrace.read_volume("a.nii").voxels
            self.assertEqual((found.dtype, found.min(), found.max()), (kind, value, value))

    def test_a_segmentation_keeps_its_names_and_an_array_like_it_has_none(self):
        header = "NRRD0004\ntype: uint8\ndimension: 3\nsizes: 2 1 1\nencoding: raw\n"
        Path("a.nrrd").write_text(f"{header}Segment0_Name:=liver\n\n\0\1")
        labels = pickle.loads(pickle.dumps(headrace.read_volume("a.nrrd")))
        headrace.write_volume("b.nrrd", labels)
        self.assertIn(b"Segment0_Name:=liver", Path("b.nrrd").read_bytes())
        headrace.write_volume("c.nrrd", labels.voxels / 2, like=labels)
        self.assertNotIn(b"liver", Path("c.nrrd").read_bytes())

    def test_wrong_volumes(self):
        headrace.write_volume("like.nrrd", np.ones((2, 2, 2)))
        for voxels, options, words in [
            (np.ones((2, 2)), {}, "shape"),
            (np.ones((2, 2, 3)), {"like": headrace.read_volume("like.nrrd")}, "not on the grid"),
            (np.ones((2, 2, 2)), {"spacing": (1, 0, 1)}, "above 0"),
            (np.ones((2, 2, 2)), {"spacing": 2}, "three numbers"),
            (np.ones((2, 2, 2)), {"affine": np.zeros((4, 4))}, "invertible"),
        ]:
            with self.subTest(words), self.assertRaisesRegex(ValueError, words):
                headrace.write_volume("a.nrrd", voxels, **options)

    def test_a_volume_goes_through_a_filter(self):
        voxels = np.random.default_rng(3).random((9, 8, 7), np.float32)
        pipeline = headrace.Pipeline().inlet("in", "volume").add("out", "volume.median", "in")
        found = pipeline.run(push={"in": voxels}, take="out", device=DEVICE)["out"].numpy()
        self.assertEqual(found[4, 4, 4], np.median(voxels[3:6, 3:6, 3:6]))


if __name__ == "__main__":
    main()
