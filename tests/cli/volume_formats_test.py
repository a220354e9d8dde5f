"""Checks the values and the geometry that are read from TIFF and NIfTI files.

HEADRACE_PEER_PYTHON names a Python that has NumPy, tifffile, nibabel and SimpleITK.
"""

import struct
import zlib
from pathlib import Path

from program import Case, load, main, use_peers

try:
    import nibabel
    import numpy as np
    import SimpleITK
    import tifffile
except ImportError as error:
    use_peers(error)

SIGNED = np.random.default_rng(7).integers(-1024, 3000, (5, 18, 22)).astype(np.int16)
BYTES = (SIGNED % 256).astype(np.uint8)


def imagej(file, voxels, resolution=(4, 2), options=None, **facts):
    metadata = {"axes": "TZYX"[-voxels.ndim :], **facts}
    tifffile.imwrite(
        file, voxels, imagej=True, resolution=resolution, metadata=metadata, **(options or {})
    )
    return file


def calibration(function, *coefficients):
    return {"cf": function, "vunit": "HU"} | {f"c{i}": c for i, c in enumerate(coefficients)}


class FormatCase(Case):
    def voxels(self, source):
        return np.load(self.result("volume-convert", source, "format=npy") / "volume.npy")

    def converted(self, source, *settings):
        """Returns the volume as SimpleITK reads it after conversion, and the warnings by code."""
        result = self.result("volume-convert", source, "format=mha", *settings)
        warnings = {w["code"]: w["message"] for w in load(result / "run.json").get("warnings", [])}
        return SimpleITK.ReadImage(result / "volume.mha"), warnings

    def assert_spacing(self, source, millimetres, *codes):
        image, warnings = self.converted(source)
        np.testing.assert_allclose(image.GetSpacing(), millimetres, 1e-6)
        self.assertEqual(tuple(warnings), codes)

    def refusal(self, source):
        return self.headrace("run", "volume-convert", source, "--force", status=1).stderr


class Calibration(FormatCase):
    def test_signed_ct_has_its_own_values(self):
        shifted = (SIGNED.astype(int) + 32768).astype(np.uint16)
        for stored in shifted, SIGNED:
            for clip, expected in ("false", SIGNED), ("true", SIGNED.clip(0)):
                imagej("a.tif", stored, zeroclip=clip, **calibration(0, -32768.0, 1.0))
                np.testing.assert_array_equal(self.voxels("a.tif"), expected)

    def test_each_file_of_a_stack_has_its_own_line(self):
        Path("in").mkdir()
        for z, pixels in enumerate(BYTES):
            imagej(f"in/s{z}.tif", pixels, **calibration(0, -z, 0.5))
        np.testing.assert_array_equal(self.voxels("in"), BYTES / 2 - np.arange(5)[:, None, None])

    def test_curves(self):
        stored = BYTES.clip(3, 250)
        x = stored.astype(float)
        for function, coefficients, expected in [
            (1, (1, 2, 3), np.polyval([3, 2, 1], x)),
            (2, (1, 2, 3, 4), np.polyval([4, 3, 2, 1], x)),
            (3, (1, 2, 3, 4, 5), np.polyval([5, 4, 3, 2, 1], x)),
            (4, (2, 0.01), 2 * np.exp(x / 100)),
            (5, (2, 0.5), 2 * np.sqrt(x)),
            (6, (2, 3), 2 * np.log(3 * x)),
            (7, (1, 2, 50, 9), 9 - 8 / (1 + (x / 50) ** 2)),
            (8, (1, 2, 3, 40), 2 * (x - 1) ** 3 * np.exp((1 - x) / 40)),
            (9, (1, 2, -3), 1 + 2 * np.log(x + 3)),
            (10, (1, 2, 3, 300), 3 * np.sqrt((x - 1) / (300 - x))),
            (11, (2, 0.01, 3), 2 * np.exp(-x / 100) + 3),
            (12, (1, 5, 99, 30), 1 + 4 * np.exp(-((x - 99) ** 2) / 1800)),
            (13, (2, 0.01, 3), 5 - 2 * np.exp(-x / 100)),
            (21, (), np.log10(255 / x)),
        ]:
            with self.subTest(function):
                imagej("a.tif", stored, **calibration(function, *coefficients))
                np.testing.assert_allclose(self.voxels("a.tif"), expected, 1e-6)

    def test_floats_are_not_calibrated(self):
        imagej("a.tif", SIGNED.astype(np.float32), **calibration(0, 5, 2))
        np.testing.assert_array_equal(self.voxels("a.tif"), SIGNED)

    def test_an_unknown_curve_is_refused(self):
        self.assertIn("cf=17 is not", self.refusal(imagej("a.tif", BYTES, **calibration(17, 1, 2))))


class Spacing(FormatCase):
    def test_imagej_units(self):
        for units, expected in [
            ({"unit": "micron", "zunit": "nm"}, (25e-5, 5e-4, 3e-6)),
            ({"unit": "mm", "yunit": "cm", "zunit": "\\u00B5m"}, (0.25, 5, 3e-3)),
            ({"unit": "\\u00C5"}, (25e-9, 5e-8, 3e-7)),
            ({"unit": "meter"}, (250, 500, 3000)),
            ({"unit": "pixel"}, (1, 1, 1)),
        ]:
            self.assert_spacing(imagej("a.tif", BYTES, spacing=3, **units), expected)
        self.assert_spacing(imagej("a.tif", BYTES, unit="cubit"), (1, 1, 1), "spacing_assumed")

    def test_imagej_gives_no_distance_between_the_files_of_a_sequence(self):
        Path("in").mkdir()
        for z, pixels in enumerate(SIGNED):
            imagej(f"in/a{z}.tif", pixels, unit="mm")
        self.assert_spacing("in", (0.25, 0.5, 1), "spacing_assumed")

    def test_ome_units(self):
        sizes = {"axes": "ZYX", "PhysicalSizeX": 2, "PhysicalSizeY": 3}
        for more, expected, *codes in [
            ({"PhysicalSizeZ": 4, "PhysicalSizeZUnit": "nm"}, (2e-3, 3e-3, 4e-6)),
            ({"PhysicalSizeZ": 4, "PhysicalSizeXUnit": "mm"}, (2, 3e-3, 4e-3)),
            ({"PhysicalSizeZ": 4, "PhysicalSizeYUnit": "Å"}, (2e-3, 3e-7, 4e-3)),
            ({"PhysicalSizeXUnit": "µm"}, (2e-3, 3e-3, 1e-3), "spacing_assumed"),
        ]:
            tifffile.imwrite("a.ome.tif", BYTES, metadata=sizes | more)
            self.assert_spacing("a.ome.tif", expected, *codes)

    def test_resolution_tags(self):
        for unit, expected in ("CENTIMETER", (0.02, 0.04, 1)), ("INCH", (0.0508, 0.1016, 1)):
            tifffile.imwrite("a.tif", BYTES, resolution=(500, 250), resolutionunit=unit)
            np.testing.assert_allclose(SimpleITK.ReadImage("a.tif").GetSpacing(), expected)
            self.assert_spacing("a.tif", expected, "spacing_assumed")
        self.assertEqual(self.converted("a.tif", "spacing=1,2,3")[1], {})

    def test_tags_that_give_no_size_are_ignored(self):
        for dots, unit in (72, "INCH"), (96, "INCH"), (500, "NONE"):
            tifffile.imwrite("a.tif", BYTES, resolution=(dots, dots), resolutionunit=unit)
            self.assert_spacing("a.tif", (1, 1, 1))


class Checksums(FormatCase):
    def deflated(self, pack, tiled, compression):
        """Writes two pages of 16 x 16 bytes, of which `pack` compresses the second."""
        first, second = (pixels[:16, :16].tobytes() for pixels in BYTES[:2])
        layout = {"tile": (16, 16)} if tiled else {"rowsperstrip": 16}
        streams = iter([zlib.compress(first), pack(second)])
        tifffile.imwrite(
            "a.tif", streams, shape=(2, 16, 16), dtype="u1", compression=compression, **layout
        )
        return "a.tif"

    def test_damage_is_refused(self):
        def wrong(data):
            return zlib.compress(data)[:-4] + bytes(4)

        def longer(data):
            return zlib.compress(b"abc" + data)[:-4] + zlib.compress(data)[-4:]

        def cut(data):
            return zlib.compress(data)[:-4]

        for tiled in False, True:
            for compression in 8, 32946:
                intact = self.deflated(zlib.compress, tiled, compression)
                np.testing.assert_array_equal(self.voxels(intact), BYTES[:2, :16, :16])
                for pack in wrong, longer, cut:
                    with self.subTest(pack.__name__, tiled=tiled, compression=compression):
                        self.assertIn(
                            "is damaged", self.refusal(self.deflated(pack, tiled, compression))
                        )

    def test_a_padded_strip_passes(self):
        padded = self.deflated(lambda data: zlib.compress(data + bytes(48)), False, 8)
        np.testing.assert_array_equal(self.voxels(padded), BYTES[:2, :16, :16])

    def test_short_last_strips_and_predictors_pass(self):
        tifffile.imwrite("a.tif", SIGNED, compression="zlib", predictor=True, rowsperstrip=7)
        np.testing.assert_array_equal(self.voxels("a.tif"), SIGNED)


class FileNames(FormatCase):
    def write(self, folder, pattern, channels):
        Path(folder).mkdir()
        for index, channel in enumerate(channels):
            for z, pixels in enumerate(SIGNED):
                tifffile.imwrite(Path(folder, pattern.format(z=z + 8, c=channel)), pixels + index)

    def test_a_constant_suffix_is_no_slice_number(self):
        for i, pattern in enumerate(["a_z{z:03}_ch00.tif", "a{z}_16bit.tif", "7_{z}_c1_v2.tif"]):
            self.write(f"in{i}", pattern, [0])
            np.testing.assert_array_equal(self.voxels(f"in{i}"), SIGNED)

    def test_each_channel_is_a_stack(self):
        for i, (pattern, channels) in enumerate(
            [
                ("a_z{z}_ch{c}.tif", range(2)),
                ("a_{z}_C{c}.tif", range(7)),
                ("a_z{z}_t{c}.tif", range(2)),
                ("a_z{z}_{c}.tif", range(2)),
                ("a_{z}_{c}nm.tif", (488, 561)),
                ("ch{c}_{z}.tif", range(2)),
                ("scan{c}_{z}.tif", range(7)),
            ]
        ):
            with self.subTest(pattern):
                self.write(f"in{i}", pattern, channels)
                self.headrace(
                    "run", "volume-convert", f"in{i}", "--set=format=npy", "-o", f"out{i}"
                )
                found = [np.load(file) for file in sorted(Path(f"out{i}").rglob("volume.npy"))]
                np.testing.assert_array_equal(found, [SIGNED + c for c in range(len(channels))])

    def test_slices_within_a_file_are_never_dropped(self):
        Path("in").mkdir()
        files = [Path(imagej(f"in/a{number}.tif", SIGNED)) for number in (1, 2)]
        said = self.headrace("run", "volume-convert", *files, "--merge", "all", status=1).stderr
        self.assertIn("a1.tif: it holds several slices", said)
        for file in files:
            file.write_bytes(file.read_bytes()[:2000])
        self.assertIn("a1.tif: the file is cut short", self.refusal("in"))
        tifffile.imwrite("deep.tif", SIGNED, volumetric=True, photometric="minisblack")
        self.assertIn("several slices in one page", self.refusal("deep.tif"))

    def test_a_mask_of_single_bits_is_refused_with_the_cause(self):
        tifffile.imwrite("mask.tif", SIGNED > 0, photometric="minisblack")
        self.assertIn("its pixels are 1-bit; save it with 8", self.refusal("mask.tif"))

    def test_half_floats_are_refused_with_the_cause(self):
        tifffile.imwrite("half.tif", SIGNED.astype("f2"), photometric="minisblack")
        self.assertIn("its pixels are 16-bit floats; save it with 32", self.refusal("half.tif"))

    def test_the_stem_in_a_second_volumes_path_is_the_stacks_name(self):
        Path("masks").mkdir()
        for factor, name in enumerate(["a", "b.1"], 1):
            self.write(name, "z{z}.tif", [0])
            np.save(f"masks/{name}.npy", np.full_like(SIGNED, factor))
            result = self.result("volume-product", name, "with=masks/{stem}.npy", "format=npy")
            np.testing.assert_array_equal(np.load(result / "volume.npy"), factor * SIGNED)

    def test_a_missing_slice_is_refused(self):
        self.write("in", "a_z{z}_ch{c}.tif", [0])
        Path("in/a_z10_ch0.tif").unlink()
        self.assertIn("between a_z9_ch0.tif and a_z11_ch0.tif", self.refusal("in"))


class NiftiConflicts(FormatCase):
    TRUE = np.array([[0, -0.75, 0, 12], [0.25, 0, 0, -7], [0, 0, 3, 90], [0, 0, 0, 1]])
    MOVED = TRUE + np.outer([5, 0, 0, 0], [0, 0, 0, 1])

    def write(self, sform, sform_code=1, qform_code=1, kind=None):
        image = (kind or nibabel.Nifti1Image)(SIGNED.T, None)
        image.header.set_qform(self.TRUE, qform_code)
        image.header.set_sform(sform, sform_code)
        nibabel.save(image, "a.nii")
        return "a.nii"

    def assert_read_as(self, source, affine, conflict=None):
        warnings = self.converted(source)[1]
        warnings.pop("not_kept", None)
        self.assertEqual(list(warnings), ["header_conflict"] if conflict else [])
        if conflict:
            self.assertIn(conflict, warnings["header_conflict"])
            self.assertIn(conflict, self.headrace("info", source, "--json").stdout)
        written = self.result("volume-convert", source) / "volume.nii"
        np.testing.assert_allclose(nibabel.load(written).affine, affine, atol=1e-5)

    def test_pixdim_wins_over_the_sform_as_in_itk(self):
        unscaled = self.TRUE / [0.25, 0.75, 3, 1]
        for qform_code in 0, 1:
            source = self.write(unscaled, qform_code=qform_code)
            self.assert_read_as(source, self.TRUE, "0.25 x 0.75 x 3 and the sform gives 1 x 1 x 1")
            found, expected = self.converted(source)[0], SimpleITK.ReadImage(source)
            for get in "GetSpacing", "GetOrigin", "GetDirection":
                np.testing.assert_allclose(
                    getattr(found, get)(), getattr(expected, get)(), atol=1e-5
                )
        self.assert_read_as(
            self.write(np.eye(4), kind=nibabel.Nifti2Image), self.TRUE, "qform were used"
        )

    def test_a_sheared_sform_is_kept(self):
        sheared = self.TRUE + np.outer([0, 1, 0, 0], [0, 0, 1, 0])
        self.assert_read_as(self.write(sheared), sheared, "sheared")

    def test_transforms_that_contradict_each_other(self):
        self.assert_read_as(self.write(self.MOVED), self.MOVED, "different positions")
        mirrored = self.TRUE * [-1, 1, 1, 1]
        self.assert_read_as(self.write(mirrored, sform_code=4), mirrored, "left and right")

    def test_transforms_that_agree_or_lead_to_different_spaces(self):
        self.assert_read_as(self.write(self.TRUE), self.TRUE)
        self.assert_read_as(self.write(self.MOVED, sform_code=0), self.TRUE)
        self.assert_read_as(self.write(self.MOVED, sform_code=4), self.MOVED)

    def test_the_qform_wins_over_an_sform_of_zeros(self):
        data = bytearray(Path(self.write(self.TRUE, sform_code=2)).read_bytes())
        data[280:328] = bytes(48)
        Path("a.nii").write_bytes(data)
        self.assert_read_as("a.nii", self.TRUE, "all zeros")

    def test_a_fourth_axis_of_no_length_is_left_out(self):
        data = bytearray(Path(self.write(self.TRUE)).read_bytes())
        struct.pack_into("<5h", data, 40, 4, *SIGNED.T.shape, 0)
        Path("a.nii").write_bytes(data)
        self.assert_read_as("a.nii", self.TRUE, "dim gives 4 axes")
        np.testing.assert_array_equal(self.voxels("a.nii"), SIGNED)

    def test_datatype_wins_over_bitpix(self):
        data = bytearray(Path(self.write(self.TRUE)).read_bytes())
        struct.pack_into("<h", data, 72, 8)
        Path("a.nii").write_bytes(data)
        self.assert_read_as("a.nii", self.TRUE, "bitpix gives 8")
        np.testing.assert_array_equal(self.voxels("a.nii"), SIGNED)


class SingleDirectory(FormatCase):
    def write(self, file, voxels, order=">", **facts):
        imagej(file, voxels, options={"truncate": True, "byteorder": order}, **facts)
        with tifffile.TiffFile(file) as tiff:
            self.assertEqual(len(tiff.pages), 1)
        return file

    def test_every_type_and_byte_order(self):
        for voxels in BYTES, SIGNED, SIGNED.astype("f4"), np.stack([SIGNED, -SIGNED]):
            for order in "<>":
                np.testing.assert_array_equal(
                    self.voxels(self.write("a.tif", voxels, order)), voxels
                )

    def test_calibration_and_spacing(self):
        self.write("a.tif", BYTES, unit="mm", spacing=3, **calibration(0, -100, 2))
        np.testing.assert_array_equal(self.voxels("a.tif"), 2.0 * BYTES - 100)
        self.assert_spacing("a.tif", (0.25, 0.5, 3))

    def test_numbered_stacks_stay_apart(self):
        Path("in").mkdir()
        for number in 1, 2:
            self.write(f"in/a{number}.tif", SIGNED + number)
        self.headrace("run", "volume-convert", "in", "--set=format=npy")
        found = [np.load(file) for file in sorted(Path("results").rglob("volume.npy"))]
        np.testing.assert_array_equal(found, [SIGNED + 1, SIGNED + 2])

    def test_a_cut_file_is_refused(self):
        file = Path(self.write("a.tif", SIGNED))
        file.write_bytes(file.read_bytes()[:-1])
        self.assertIn("promises 5 slices, and it holds fewer", self.refusal(file))


if __name__ == "__main__":
    main()
