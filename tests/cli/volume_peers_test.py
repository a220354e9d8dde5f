"""Compares the volume pipelines with nibabel, SimpleITK, SciPy, pydicom and tifffile.

HEADRACE_PEER_PYTHON names a Python that has them.
"""

import os
import shutil
from pathlib import Path

from program import Case, entries, load, main, use_peers

try:
    import nibabel
    import numpy as np
    import pydicom
    import SimpleITK
    import tifffile
    from scipy import ndimage
    from scipy.spatial.transform import Rotation
except ImportError as error:
    use_peers(error)

VOXELS = np.random.default_rng(1).integers(-1000, 3000, (7, 9, 13)).astype(np.int16)
ROTATION = Rotation.from_euler("xyz", [20, -35, 110], degrees=True).as_matrix()
FORMATS = "nii", "nii.gz", "nrrd", "nhdr", "mha", "mhd"


def itk_image(voxels, rotation=ROTATION):
    image = SimpleITK.GetImageFromArray(voxels, isVector=False)
    direction = np.eye(voxels.ndim)
    direction[:3, :3] = rotation
    image.SetDirection(direction.ravel())
    image.SetSpacing((0.5, 0.75, 2.5, 3)[: voxels.ndim])
    image.SetOrigin((-90.25, 31.5, 700, 0)[: voxels.ndim])
    return image


def dicom_image(heights, drift=0.0, series=1, kind="AXIAL", rotation=ROTATION):
    """Returns a CT slice at the given height, or an enhanced file if there are several heights."""
    data = pydicom.Dataset()
    data.file_meta = pydicom.dataset.FileMetaDataset()
    data.file_meta.TransferSyntaxUID = pydicom.uid.ExplicitVRLittleEndian
    data.SOPClassUID = pydicom.uid.CTImageStorage
    data.PatientName, data.Modality, data.ImageType = (
        "Roe^Jane",
        "CT",
        ["ORIGINAL", "PRIMARY", kind],
    )
    data.SeriesInstanceUID, data.SeriesNumber = f"1.2.{series}", series
    slices = VOXELS[[int(height) for height in heights]]
    data.set_pixel_data(slices.squeeze(), "MONOCHROME2", 16)
    for height in heights:
        groups = [data] * 4
        if len(heights) > 1:
            frame, groups = pydicom.Dataset(), [pydicom.Dataset() for _ in groups]
            frame.PlanePositionSequence, frame.PlaneOrientationSequence = groups[:1], groups[1:2]
            frame.PixelMeasuresSequence, frame.PixelValueTransformationSequence = (
                groups[2:3],
                groups[3:],
            )
            data.PerFrameFunctionalGroupsSequence = [
                *data.get("PerFrameFunctionalGroupsSequence", []),
                frame,
            ]
        position = rotation @ [0, drift * height, 2.5 * height] + [-90.25, 31.5, 700]
        groups[0].ImagePositionPatient = list(position.round(5))
        groups[1].ImageOrientationPatient = list(rotation.T[:2].ravel().round(7))
        groups[2].PixelSpacing = [0.75, 0.5]
        groups[3].RescaleSlope, groups[3].RescaleIntercept = 2, -int(height)
    return data


def save(data, file):
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    data.save_as(file, enforce_file_format=True)


def save_series(folder, heights=(3, 0, 6, 1, 5, 2, 4), **options):
    for number, height in enumerate(heights):
        save(dicom_image([height], **options), f"{folder}/{options.get('series', 1)}{number}")
    return folder


class Peers(Case):
    def converted(self, source, to):
        return self.result("volume-convert", source, f"format={to}") / f"volume.{to}"

    def assert_same(self, file, expected):
        found = SimpleITK.ReadImage(file)
        for get in "GetSize", "GetSpacing", "GetOrigin", "GetDirection":
            np.testing.assert_allclose(
                getattr(found, get)(), getattr(expected, get)(), 0, 1e-4, err_msg=str(file)
            )
        np.testing.assert_array_equal(*map(SimpleITK.GetArrayFromImage, (found, expected)))

    def test_geometry_survives_every_conversion(self):
        for image in itk_image(VOXELS), itk_image(np.stack([VOXELS, -VOXELS]), -ROTATION):
            SimpleITK.WriteImage(image, "expected.nii")
            for kind in FORMATS:
                SimpleITK.WriteImage(image, f"a.{kind}", kind in ("nrrd", "mhd"))
                for to in FORMATS:
                    self.assert_same(self.converted(f"a.{kind}", to), image)
                found = nibabel.load(self.converted(f"a.{kind}", "nii.gz"))
                for affine in found.get_sform(), found.get_qform():
                    np.testing.assert_allclose(affine, nibabel.load("expected.nii").affine, 0, 1e-4)

    def test_itk_finds_the_data_of_a_detached_header_with_an_awkward_name(self):
        image = itk_image(VOXELS)
        SimpleITK.WriteImage(image, "a.nii")
        for stem in "a b", " a", "LIST", "LOCAL", "=a", ":a", "~a", "c:d", "a:=b", "Größe 頭":
            source = shutil.copy("a.nii", f"{stem}.nii")
            for kind in "mhd", "nhdr":
                result = self.result("volume-convert", source, f"file={{stem}}.{kind}")
                self.assert_same(result / f"{stem}.{kind}", image)

    def test_nifti_of_either_version_and_byte_order_with_scaling(self):
        affine = nibabel.affines.from_matvec(ROTATION * [1, 2, -3], [4, 5, 6])
        sheared = affine + np.eye(4, k=1) * [0, 0.3, 0, 0]
        for kind in nibabel.Nifti1Image, nibabel.Nifti2Image, nibabel.Nifti1Pair:
            for order, sform in ("<", None), (">", sheared):
                image = kind(VOXELS.T / 7, None, kind.header_class(endianness=order))
                image.set_data_dtype(np.int16)
                image.set_qform(affine, 1)
                image.set_sform(sform)
                name = "a.hdr" if kind is nibabel.Nifti1Pair else "a.nii.gz"
                image.to_filename(name)
                source = nibabel.load(name)
                result = self.result("volume-convert", name, f"file.nifti2={order == '>'}")
                found = nibabel.load(result / "volume.nii.gz")
                self.assertEqual(found.header["sizeof_hdr"], 540 if order == ">" else 348)
                np.testing.assert_allclose(found.affine, source.affine, 0, 1e-5)
                np.testing.assert_array_equal(found.get_fdata(), source.get_fdata())

    def test_filters_match_scipy(self):
        SimpleITK.WriteImage(itk_image(np.stack([VOXELS, -VOXELS])), "a.mha")
        voxels = np.stack([VOXELS, -VOXELS]).astype(float)
        for settings, expected in [
            (["sigma=2"], ndimage.gaussian_filter(voxels, [0, 2, 2, 2])),
            (["sigma_mm=1.5"], ndimage.gaussian_filter(voxels, [0, 0.6, 2, 3])),
            (["filter=median"], ndimage.median_filter(voxels, [1, 3, 3, 3])),
            (
                ["filter=sharpen", "amount=2"],
                3 * voxels - 2 * ndimage.gaussian_filter(voxels, [0, 1, 1, 1]),
            ),
        ]:
            for slab in 1, 3, 0:
                result = self.result(
                    "volume-filter", "a.mha", "format=npy", f"slab={slab}", *settings
                )
                np.testing.assert_allclose(
                    np.load(result / "volume.npy"), expected, 0, 1e-6 * np.ptp(voxels)
                )

    def test_tiff_stacks(self):
        options = {"photometric": "minisblack", "compression": "zlib", "byteorder": ">"}
        tifffile.imwrite("pages.tif", VOXELS, tile=(16, 16), **options)
        Path("files").mkdir()
        for number, pixels in enumerate(VOXELS):
            tifffile.imwrite(f"files/s{number + 8}.TIF", pixels.astype(np.float32), **options)
        for source in "pages.tif", "files":
            np.testing.assert_array_equal(np.load(self.converted(source, "npy")), VOXELS)
            self.assertIn("13, 9, 7", self.headrace("info", source).stdout)
        facts = {"axes": "TZYX", "spacing": 2.5, "unit": "um"}
        tifffile.imwrite(
            "j.tif", np.stack([VOXELS] * 2), imagej=True, resolution=(2, 4), metadata=facts
        )
        header = nibabel.load(self.converted("j.tif", "nii")).header
        self.assertEqual(
            (header.get_data_shape(), header.get_zooms()[:3], header.get_xyzt_units()[0]),
            ((13, 9, 7, 2), (0.5, 0.25, 2.5), "micron"),
        )
        os.remove("files/s10.TIF")
        os.truncate("pages.tif", Path("pages.tif").stat().st_size - 99)
        said = self.headrace("run", "volume-filter", "files", "pages.tif", status=1).stderr
        self.assertIn("missing or repeated between s9.TIF and s11.TIF", said)
        self.assertIn("pages.tif: the file is cut short", said)

    def test_dicom_slices_are_ordered_by_position_and_rescaled(self):
        expected = itk_image(2.0 * VOXELS - np.arange(7)[:, None, None])
        save(dicom_image([3, 0, 6, 1, 5, 2, 4]), "enhanced.dcm")
        packed = pydicom.dcmread(save_series("series") + "/12")
        packed.compress(pydicom.uid.RLELossless)
        save(packed, "series/12")
        for source in "series", "enhanced.dcm":
            self.assert_same(self.converted(source, "nii"), expected)
        SimpleITK.WriteImage(itk_image(np.ones_like(VOXELS)), "ones.nii")
        self.assert_same(
            self.result("volume-product", "ones.nii", "with=series") / "volume.nii", expected
        )

    def test_each_series_is_an_input_and_scouts_are_left_out(self):
        save_series("in/two", series=2)
        save_series("in/two", [0, 1], series=3)
        save_series("in/two", [0, 1], series=4, kind="LOCALIZER")
        save(dicom_image([0], series=3, rotation=ROTATION[:, [1, 2, 0]]), "in/two/unmarked")
        save_series("in/scouts", [0, 1], kind="LOCALIZER")
        self.assertIn("only scout images", self.headrace("run", "volume-filter", "in").stderr)
        self.assertEqual(os.listdir("results"), ["two"])
        for series, depth, scouts in (2, 7, 2), (3, 2, 1):
            result = Path(f"results/two/series-{series}.volume-filter")
            self.assertEqual(nibabel.load(result / "volume.nii.gz").shape, (13, 9, depth))
            warnings = load(result / "run.json")["warnings"]
            self.assertEqual(
                [(w["code"], w["count"]) for w in warnings], [("scout_images", scouts)]
            )
            self.assertNotIn("Jane", (result / "run.json").read_text())

    def test_a_series_that_is_no_grid_is_refused(self):
        for folder, message in [
            (save_series("missing", [0, 1, 3, 4]), "a slice is missing between 11 and 12"),
            (save_series("uneven", [0, 1, 2.4, 3.4]), "spacing is uneven, from 2.5 mm to 3.5"),
            (save_series("twice", [0, 1, 1]), "11 and 12 lie at one position"),
            (save_series("sheared", drift=5), "sheared by 63.4 degrees"),
        ]:
            self.assertIn(message, self.headrace("run", "volume-filter", folder, status=1).stderr)

    def test_what_would_be_read_wrongly_is_refused(self):
        for tag, value, message in [
            ("ImageType", ["ORIGINAL", "MOSAIC"], "mosaic"),
            ("ModalityLUTSequence", [pydicom.Dataset()], "modality table"),
            ("PixelSpacing", None, "pixel spacing is missing"),
            ("RescaleSlope", 0, "slope is 0"),
            ("ImagePositionPatient", None, "has no position"),
        ]:
            last = dicom_image([2])
            setattr(last, tag, value)
            save(last, save_series("in", [0, 1]) + "/last")
            self.assertRegex(self.headrace("info", "in", status=1).stderr, f"last: .*{message}")
        options = {"photometric": "minisblack", "metadata": {"axes": "CZYX"}}
        tifffile.imwrite("a.ome.tif", np.stack([VOXELS] * 2), **options)
        tifffile.imwrite("b.tif", VOXELS, truncate=True)
        said = self.headrace("run", "volume-filter", "a.ome.tif", "b.tif", status=1).stderr
        self.assertRegex(said, "a.ome.tif: .*several channels")
        self.assertIn("b.tif: only its first slice", said)

    def test_signed_jpeg_2000_follows_its_header(self):
        sample = pydicom.data.get_testdata_file("J2K_pixelrep_mismatch.dcm", download=False)
        found = np.load(
            self.result("volume-convert", shutil.copy(sample, "a.dcm"), "format=npy") / "volume.npy"
        )
        np.testing.assert_array_equal(
            found, SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(sample))
        )

    def test_a_file_that_crashes_its_decoder_fails_its_series_alone(self):
        save_series("in", [0, 1], series=2)
        packed = dicom_image([0])
        packed.compress(pydicom.uid.RLELossless)
        packed.PixelData = packed.PixelData[:23] + b"\x28" + packed.PixelData[24:]
        save(packed, "in/bad")
        self.assertIn(
            "bad: the file is damaged", self.headrace("run", "volume-filter", "in", status=1).stderr
        )
        self.assertEqual(
            [result.name for result in entries("results/in")], ["series-2.volume-filter"]
        )

    def test_a_last_slice_that_is_cut_short_anywhere_fails_its_series(self):
        packed = dicom_image([2])
        packed.compress(pydicom.uid.RLELossless)
        for data in dicom_image([2]), packed:
            save(data, save_series("in", [0, 1]) + "/last")
            for size in range(Path("in/last").stat().st_size - 1, 131, -5):
                os.truncate("in/last", size)
                self.assertIn(
                    "last: the file is cut short", self.headrace("info", "in", status=1).stderr
                )


if __name__ == "__main__":
    main()
