"""Compares volume-resample with SimpleITK."""

from pathlib import Path

from program import DEVICE, Case, load, main, use_peers

try:
    import nibabel
    import numpy as np
    import SimpleITK
    from scipy.spatial.transform import Rotation
except ImportError as error:
    use_peers(error)

RANDOM = np.random.default_rng(1)
VOXELS = RANDOM.integers(-1000, 3000, (12, 20, 24)).astype(np.int16)
METHODS = {"linear": SimpleITK.sitkLinear, "nearest": SimpleITK.sitkNearestNeighbor}


def save(name, voxels=VOXELS, spacing=(0.5, 0.7, 2), rotation=None, centre=(-30, 40, 700)):
    image = SimpleITK.GetImageFromArray(voxels)
    image.SetSpacing(spacing)
    image.SetDirection((np.eye(3) if rotation is None else rotation).ravel())
    middle = image.TransformContinuousIndexToPhysicalPoint((np.array(image.GetSize()) - 1) / 2)
    image.SetOrigin(np.subtract(centre, middle))
    SimpleITK.WriteImage(image, name)
    return name


def grid_of(image):
    return np.hstack([image.GetSize(), image.GetSpacing(), image.GetOrigin(), image.GetDirection()])


class Resample(Case):
    def resampled(self, source, *settings):
        result = self.result("volume-resample", source, "format=nrrd", *settings)
        return SimpleITK.ReadImage(result / "volume.nrrd")

    def assert_as_itk(self, found, source, method, outside=0):
        expected = SimpleITK.Resample(
            SimpleITK.ReadImage(source),
            found,
            SimpleITK.Transform(),
            METHODS[method],
            outside,
            SimpleITK.sitkFloat64,
        )
        np.testing.assert_allclose(*map(SimpleITK.GetArrayFromImage, (found, expected)), 0, 4000e-6)

    def refusal(self, source, *settings):
        sets = [f"--set={setting}" for setting in settings]
        return self.headrace(
            "run", "volume-resample", source, "--device", DEVICE, *sets, status=1
        ).stderr

    def test_a_new_spacing_keeps_the_origin_and_invents_no_border(self):
        source = save("a.nrrd", VOXELS + 2000, rotation=Rotation.random(random_state=1).as_matrix())
        for spacing, size in ("1", (12, 14, 23)), ("0.31,3,0.9", (38, 5, 26)), ("99", (1, 1, 1)):
            found = self.resampled(source, f"spacing_mm={spacing}", "slab=5")
            self.assertEqual(found.GetSize(), size)
            self.assertEqual(found.GetOrigin(), SimpleITK.ReadImage(source).GetOrigin())
            self.assertGreater(SimpleITK.GetArrayFromImage(found).min(), 999)
            self.assert_as_itk(found, source, "linear")

    def test_any_other_grid(self):
        for seed in range(8):
            turned, other = Rotation.random(2, seed).as_matrix()
            flipped = turned * [1, -1, -1]
            source = save("a.nii.gz" if seed % 2 else "a.mha", rotation=turned)
            model = np.zeros((17, 15, 19), np.uint8)
            like = save(
                "b.nrrd",
                model,
                (0.9, 1.1, 1.3),
                [turned, flipped, other, -other][seed % 4],
                (-29.13, 40.71, 698.57),
            )
            for method in METHODS:
                settings = f"interpolation={method}", "outside=-1024", f"slab={seed % 3}"
                found = self.resampled(source, f"like={like}", *settings)
                np.testing.assert_allclose(
                    grid_of(found), grid_of(SimpleITK.ReadImage(like)), 0, 1e-9
                )
                self.assert_as_itk(found, source, method, -1024)

    def test_its_own_grid_changes_nothing(self):
        voxels = VOXELS.astype(np.float64) / 7
        voxels[3, 4, 5], voxels[6, 7, 8] = np.nan, np.inf
        source = save("a.nrrd", voxels, rotation=Rotation.random(random_state=2).as_matrix())
        for setting in f"like={source}", "spacing_mm=0.5,0.7,2":
            found = SimpleITK.GetArrayFromImage(self.resampled(source, setting))
            np.testing.assert_array_equal(found, voxels)

    def test_a_spacing_that_nifti_has_rounded_blurs_nothing(self):
        voxels = RANDOM.normal(size=(2, 3, 2000)).astype(np.float32)
        source = save("a.nii", voxels, (0.7, 1, 1))
        model = SimpleITK.ReadImage(source)
        model.SetSpacing((0.7, 1, 1))
        SimpleITK.WriteImage(model, "b.nrrd")
        for setting, step in (
            ("like=b.nrrd", 1),
            ("spacing_mm=0.7,1,1", 1),
            ("spacing_mm=1.4,1,1", 2),
        ):
            found = SimpleITK.GetArrayFromImage(self.resampled(source, setting))
            np.testing.assert_array_equal(found, voxels[..., ::step])

    def test_labels_stay_labels(self):
        labels = 614454277 + (VOXELS % 8).astype(np.uint32) * 3
        image = nibabel.Nifti1Image(labels.T, np.diag([0.5, 0.7, 2, 1]))
        image.header.set_intent("label")
        nibabel.save(image, "a.nii.gz")
        result = self.result("volume-resample", "a.nii.gz", "spacing_mm=0.9")
        found = nibabel.load(result / "volume.nii.gz")
        self.assertEqual(
            (found.get_data_dtype(), found.header.get_intent()[0]), (np.uint32, "label")
        )
        np.testing.assert_array_equal(np.unique(found.dataobj), np.unique(labels))
        self.assertEqual(load(result / "run.json")["warnings"], [])

    def test_what_cannot_be_done_is_refused(self):
        source = save("a.nrrd")
        np.save("bare.npy", VOXELS)
        save("far.nrrd", centre=(0, 0, 0))
        Path("text.nii").write_text("no volume")
        for words, *arguments in [
            ("either spacing_mm or like", source),
            ("either spacing_mm or like", source, "spacing_mm=1", "like=far.nrrd"),
            ("one number, or three", source, "spacing_mm=1,2"),
            ("the limits are", source, "spacing_mm=0.001"),
            ("does not overlap", source, "like=far.nrrd"),
            ("has no spacing", source, "like=bare.npy"),
            ("text.nii: not a NIfTI file", source, "like=text.nii"),
            ("gives no spacing", "bare.npy", "spacing_mm=1"),
            ("gives no position", "bare.npy", "spacing=1,1,1", "like=a.nrrd"),
            ("cannot hold", source, "spacing_mm=1", "interpolation=nearest", "outside=1e6"),
        ]:
            self.assertIn(words, self.refusal(*arguments))


if __name__ == "__main__":
    main()
