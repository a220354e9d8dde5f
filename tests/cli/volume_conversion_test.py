"""Checks that conversion keeps every voxel, and what a header says about them.

HEADRACE_PEER_PYTHON names a Python that has NumPy, tifffile, nibabel and SimpleITK.
"""

import gzip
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

RNG = np.random.default_rng(3)
VOXELS = RNG.integers(-1000, 3000, (3, 5, 7)).astype(np.int16)
AFFINE = np.array([[0, -0.75, 0, 12], [0.25, 0, 0, -7], [0, 0, 3, 90], [0, 0, 0, 1]])
MOVED = AFFINE + np.outer([25, 0, 5, 0], [0, 0, 0, 1])
STEPS = "(0,0.5,0) (-0.75,0,0) (0,0,2)"
SPACE = "space: left-posterior-superior", "space origin: (1,2,3)"
NRRD_TYPES = {"float32": "float", "float64": "double"}


def nrrd(file, voxels, *lines, encoding="raw", body=None):
    """Writes the array, whose last axis is NRRD's first."""
    sizes = " ".join(map(str, voxels.shape[::-1]))
    kind = NRRD_TYPES.get(voxels.dtype.name, voxels.dtype.name)
    usual = "NRRD0005", f"type: {kind}", f"dimension: {voxels.ndim}", f"sizes: {sizes}"
    header = "\n".join([*usual, "endian: little", f"encoding: {encoding}", *lines, "\n"])
    if body is None:
        body = gzip.compress(voxels.tobytes()) if encoding == "gzip" else voxels.tobytes()
    Path(file).write_bytes(header.encode() + body)
    return file


def nifti(file, voxels=VOXELS, qform=(AFFINE, 1), sform=(AFFINE, 1), **fields):
    image = nibabel.Nifti1Image(voxels.T, None)
    image.header.set_zooms((0.25, 0.75, 3, 1, 1)[: voxels.ndim])
    image.header.set_qform(*qform)
    image.header.set_sform(*sform)
    for key, value in fields.items():
        image.header[key] = value
    image.to_filename(file)
    return file


def segment_fields(file):
    image = SimpleITK.ReadImage(file)
    return {k: image.GetMetaData(k) for k in image.GetMetaDataKeys() if k.startswith("Segment")}


class ConversionCase(Case):
    def converted(self, source, to, *settings):
        """Returns the converted file, and keeps its run's warnings by code."""
        words = [f"--set={setting}" for setting in (f"format={to}", *settings)]
        self.runs = getattr(self, "runs", 0) + 1
        self.headrace("run", "volume-convert", source, "-o", f"out{self.runs}", *words)
        (file,) = Path(f"out{self.runs}").glob(f"*/volume.{to}")
        record = load(file.parent / "run.json")
        self.warnings = {w["code"]: w["message"] for w in record.get("warnings", [])}
        return file

    def assert_itk_sees_the_same(self, file, source):
        found, expected = SimpleITK.ReadImage(file), SimpleITK.ReadImage(source)
        for get in "GetPixelIDTypeAsString", "GetNumberOfComponentsPerPixel", "GetSize":
            self.assertEqual(getattr(found, get)(), getattr(expected, get)(), file)
        for get in "GetSpacing", "GetOrigin", "GetDirection":
            np.testing.assert_allclose(getattr(found, get)(), getattr(expected, get)(), 0, 1e-5)
        np.testing.assert_array_equal(*map(SimpleITK.GetArrayFromImage, (found, expected)))

    def refusal(self, source):
        return self.headrace("run", "volume-convert", source, status=1).stderr


class Types(ConversionCase):
    @staticmethod
    def extremes(kind):
        """Returns random bits, after the type's ends, -0 and NaNs with payloads."""
        kind = np.dtype(kind)
        voxels = np.frombuffer(bytearray(RNG.bytes(VOXELS.size * kind.itemsize)), kind)
        limits = np.finfo(kind) if kind.kind == "f" else np.iinfo(kind)
        voxels[:2] = limits.min, limits.max
        if kind.kind == "f":
            voxels[2:7] = -0.0, limits.smallest_subnormal, np.inf, -np.inf, np.nan
            voxels.view(f"u{kind.itemsize}")[5:7] |= 5
        return voxels.reshape(VOXELS.shape)

    def test_every_bit_of_every_type_survives_every_format(self):
        for kind in "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8":
            voxels = self.extremes(kind)
            np.save("a.npy", np.asfortranarray(voxels.byteswap().view(f">{kind}")))
            file = "a.npy"
            for to in "nhdr", "mhd", "nii", "nii.gz", "nrrd", "mha", "npy":
                file = self.converted(file, to, f"slices.pitched={to == 'mhd'}")
                if to.startswith("nii"):
                    found = np.asanyarray(nibabel.load(file).dataobj).T
                elif to == "npy":
                    found = np.load(file)
                else:
                    found = SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(file))
                self.assertEqual((found.dtype, found.tobytes()), (voxels.dtype, voxels.tobytes()))

    def test_text_is_read_in_its_own_type(self):
        for kind in "i1", "u8", "i8", "f4", "f8":
            voxels = self.extremes(kind)
            voxels[voxels != voxels] = 1
            text = " ".join(map(str, voxels.ravel())).encode()
            found = np.load(
                self.converted(nrrd("a.nrrd", voxels, encoding="text", body=text), "npy")
            )
            self.assertEqual((found.dtype, found.tobytes()), (voxels.dtype, voxels.tobytes()))
        three = VOXELS[:1, :1, :3]
        nrrd("a.nrrd", three, encoding="text", body=b"+7 -2.0 1e+03")
        self.assertEqual(np.load(self.converted("a.nrrd", "npy")).tolist(), [[[7, -2, 1000]]])
        for word in "1.5", "32768", "nan":
            nrrd("a.nrrd", three, encoding="text", body=f"1 2 {word}".encode())
            self.assertIn(f"{word}, which the header's type int16 cannot", self.refusal("a.nrrd"))

    def test_nifti_keeps_its_scale_and_the_others_get_the_values(self):
        data = bytearray(Path(nifti("a.nii")).read_bytes())
        struct.pack_into("<2f", data, 112, 0.25, -3)
        Path("a.nii").write_bytes(data)
        found = nibabel.load(self.converted("a.nii", "nii.gz")).dataobj
        self.assertEqual((found.dtype, found.slope, found.inter), (np.int16, 0.25, -3))
        np.testing.assert_array_equal(found.get_unscaled(), VOXELS.T)
        np.testing.assert_array_equal(np.load(self.converted("a.nii", "npy")), VOXELS / 4 - 3)

    def test_tiff_keeps_its_type(self):
        shifted = (VOXELS.astype(int) + 32768).astype("u2")
        for stored, facts, expected in [
            (shifted, {}, shifted),
            (shifted, {"cf": 0, "c0": -32768, "c1": 1}, VOXELS),
            (shifted, {"cf": 0, "c0": 2, "c1": 0}, np.full(VOXELS.shape, 2, "f4")),
            (
                VOXELS.astype("u1"),
                {"cf": 1, "c1": 0, "c2": 1},
                VOXELS.astype("u1").astype("f4") ** 2,
            ),
        ]:
            tifffile.imwrite("a.tif", stored, imagej=True, metadata={"axes": "ZYX", **facts})
            found = np.asanyarray(nibabel.load(self.converted("a.tif", "nii")).dataobj).T
            np.testing.assert_array_equal(found, expected, strict=True)


class NiftiFields(ConversionCase):
    def test_the_intent_survives_every_header(self):
        file = nifti("a.nii", intent_code=4, intent_p1=3, intent_p2=0.1)
        for to in "nrrd", "mha", "nii.gz":
            file = self.converted(file, to)
            self.assertEqual(self.warnings, {})
            self.assertEqual(SimpleITK.ReadImage(file).GetMetaData("intent_code"), "4")
        self.assertEqual(
            nibabel.load(file).header.get_intent(), nibabel.load("a.nii").header.get_intent()
        )
        self.converted(file, "npy")
        self.assertIn("NIfTI's intent", self.warnings["not_kept"])

    def test_both_matrices_and_their_codes_are_kept(self):
        sheared = AFFINE + np.outer([0, 1, 0, 0], [0, 0, 1, 0])
        for qform, sform, is_lost in [
            ((AFFINE, 1), (None, 0), False),
            ((None, 0), (AFFINE, 2), False),
            ((AFFINE, 1), (AFFINE, 2), False),
            ((AFFINE, 1), (MOVED, 2), True),
            ((AFFINE, 1), (MOVED * [1.1, 1.2, 0.9, 1], 4), True),
            ((AFFINE, 1), (sheared, 3), True),
            ((AFFINE, 4), (AFFINE, 4), True),
        ]:
            expected = nibabel.load(nifti("a.nii", qform=qform, sform=sform)).header
            found = nibabel.load(self.converted("a.nii", "nii.gz")).header
            self.assertNotIn("not_kept", self.warnings)
            for get in "get_qform", "get_sform":
                np.testing.assert_equal(getattr(found, get)(True), getattr(expected, get)(True))
            self.converted("a.nii", "nrrd")
            self.assertEqual("not_kept" in self.warnings, is_lost)

    def test_a_new_spacing_goes_into_both_matrices(self):
        nifti("a.nii", sform=(MOVED, 4))
        found = nibabel.load(self.converted("a.nii", "nii", "spacing=1,1.5,1.5")).header
        np.testing.assert_allclose(found.get_qform(), AFFINE * [4, 2, 0.5, 1], 0, 1e-6)
        np.testing.assert_allclose(found.get_sform(), MOVED * [4, 2, 0.5, 1], 0, 1e-6)
        self.assertEqual((found["qform_code"], found["sform_code"]), (1, 4))

    def test_a_conflict_within_one_space_is_not_passed_on(self):
        file = self.converted(nifti("a.nii", sform=(MOVED, 1)), "nii")
        self.assertIn("header_conflict", self.warnings)
        np.testing.assert_allclose(nibabel.load(file).get_qform(), MOVED, 0, 1e-6)


class Segments(ConversionCase):
    LINES = (
        "Segment0_Name:=Leber: groß = 1",
        "Segment0_LabelValue:=1",
        "Segment12_Tags:=a\\\\n|b:=c|",
        "Segmentation_ConversionParameters:=" + "Decimation factor|0.0|text&" * 90,
    )

    def write(self, *lines):
        labels = (VOXELS > 0).astype("u1")
        return nrrd("a.seg.nrrd", labels, *SPACE, f"space directions: {STEPS}", *lines)

    def test_they_survive_nrrd_and_metaimage_and_no_other_text_does(self):
        others = "Patient:=Roe", "Segment_Name:=Roe", "Segment1x_Name:=Roe", "Segment1_a b:=Roe"
        file = self.write(*self.LINES, *others)
        expected = {k: v for k, v in segment_fields(file).items() if v != "Roe"}
        self.assertEqual(len(expected), len(self.LINES))
        for to in "nrrd", "mha", "nhdr", "mhd", "nrrd":
            file = self.converted(file, to)
            self.assertEqual((segment_fields(file), self.warnings), (expected, {}))
            self.assertNotIn(b"Roe", file.read_bytes())
        for to in "nii", "npy":
            self.converted(file, to)
            self.assertIn("segments' names", self.warnings["not_kept"])

    def test_a_value_cannot_start_a_line(self):
        source = self.write(
            "Segment0_Name:=a\\nElementDataFile = b",
            "Segment1_Name:=a\rbyte skip: 9",
            "Segment2_Name:=",
            "Segment3_Name:= = ",
            "Segment4_Name:=" + "a" * 40_000,
        )
        plain = nrrd("b.nrrd", (VOXELS > 0).astype("u1"), *SPACE, f"space directions: {STEPS}")
        file = self.converted(source, "nrrd")
        self.assert_itk_sees_the_same(file, plain)
        found = segment_fields(file)
        self.assertEqual(found["Segment0_Name"], "a\nElementDataFile = b")
        self.assertEqual(found["Segment1_Name"], "a byte skip: 9")
        file = self.converted(source, "mha")
        self.assert_itk_sees_the_same(file, plain)
        self.assertEqual(segment_fields(file), {})
        self.assertIn("mha does not keep the field Segment0_Name", self.warnings["not_kept"])


class Channels(ConversionCase):
    FIELD = RNG.normal(size=(3, *VOXELS.shape)).astype("f4")

    def write(self, kind, place=0, voxels=FIELD, *lines):
        """Writes NRRD whose axis number `place` holds the array's first."""
        kinds, steps = ["domain"] * 3, STEPS.split()
        kinds.insert(place, kind)
        steps.insert(place, "none")
        axes = f"kinds: {' '.join(kinds)}", f"space directions: {' '.join(steps)}"
        stored = np.moveaxis(voxels, 0, 3 - place)
        return nrrd("a.nrrd", stored, *SPACE, *axes, *lines, encoding="gzip")

    def test_vectors_survive_every_conversion(self):
        image = SimpleITK.ReadImage(self.write("vector"))
        for kind in "nii", "nrrd", "mha":
            SimpleITK.WriteImage(image, f"b.{kind}")
            for to in "nii.gz", "nrrd", "nhdr", "mha", "mhd":
                self.assert_itk_sees_the_same(self.converted(f"b.{kind}", to, "slab=2"), "a.nrrd")
                self.assertEqual(self.warnings, {})
            np.testing.assert_array_equal(np.load(self.converted(f"b.{kind}", "npy")), self.FIELD)
        self.assertEqual(nibabel.load(self.converted("b.mha", "nii")).shape, (7, 5, 3, 1, 3))

    def test_layers_come_first_wherever_they_were(self):
        layers = np.stack([VOXELS > 0, VOXELS > 500]).astype("u1")
        for place in range(4):
            source = self.write("list", place, layers, "Segment1_Layer:=1")
            for file in source, self.converted(source, "mha"):
                written = self.converted(file, "nrrd")
                self.assert_itk_sees_the_same(written, source)
                self.assertIn(b"sizes: 2 7 5 3\nkinds: list domain", written.read_bytes())
        self.assert_itk_sees_the_same(self.converted(source, "nii"), source)

    def test_an_unknown_kind_of_axis_is_refused(self):
        self.assertIn('kind of axis "lists" is unknown', self.refusal(self.write("lists")))

    def test_a_list_of_volumes_stays_a_series(self):
        source = self.write("list", 3)
        self.assertEqual(nibabel.load(self.converted(source, "nii")).shape, (7, 5, 3, 3))
        self.assert_itk_sees_the_same(self.converted(source, "nrrd"), source)

    def test_nrrd_keeps_the_kind_and_the_measurement_frame(self):
        frame = "measurement frame: (0,1,0) (1,0,0) (0,0,-1)"
        source = self.write("complex", 0, self.FIELD[:2], frame)
        self.assert_itk_sees_the_same(file := self.converted(source, "nrrd"), source)
        self.assertIn(frame.encode(), file.read_bytes())
        self.converted(source, "nii")
        self.assertIn("complex, nor the measurement frame", self.warnings["not_kept"])

    def test_displacements_point_the_same_way_in_every_format(self):
        file = nifti("a.nii", self.FIELD[:, None], intent_code=1006)
        for to in "nii.gz", "nrrd", "mha", "nii":
            self.assert_itk_sees_the_same(file := self.converted(file, to), "a.nii")
        self.assertEqual(file.read_bytes()[352:], self.FIELD.tobytes())

    def test_a_fifth_axis_keeps_its_intent(self):
        for intent in 0, 1005:
            nifti("a.nii", self.FIELD[:, None], intent_code=intent)
            found = nibabel.load(self.converted("a.nii", "nii"))
            self.assertEqual(found.header["intent_code"], intent)
            np.testing.assert_array_equal(found.dataobj, self.FIELD[:, None].T, strict=True)
        self.assertIn("at most four axes", self.refusal(nifti("b.nii", np.stack([self.FIELD] * 2))))

    def test_a_picture_of_vectors_has_one_slice(self):
        image = SimpleITK.GetImageFromArray(np.moveaxis(self.FIELD[:, 0], 0, -1), isVector=True)
        image.SetSpacing((2, 3))
        for file in "a.nii", "a.nrrd", "a.mha":
            SimpleITK.WriteImage(image, file)
            found = SimpleITK.ReadImage(self.converted(file, "nrrd"))
            self.assertEqual(found.GetSpacing(), (2, 3, 1))
            np.testing.assert_array_equal(
                SimpleITK.GetArrayFromImage(found)[0], SimpleITK.GetArrayFromImage(image)
            )


class Compression(ConversionCase):
    Z, Y, X = np.ogrid[:40, :201, :199]
    LABELS = (np.sqrt((X - 90) ** 2 + (Y - 99) ** 2 + 9 * Z**2) // 20).clip(0, 4).astype("u2")

    def test_a_compressed_input_stays_compressed(self):
        nrrd("a.nrrd", self.LABELS, *SPACE, f"space directions: {STEPS}", encoding="gzip")
        limit = 1.1 * len(zlib.compress(self.LABELS.tobytes(), 1))
        for to, name in [
            ("nii.gz", "volume.nii.gz"),
            ("nrrd", "volume.nrrd"),
            ("nhdr", "volume.raw.gz"),
            ("mha", "volume.mha"),
            ("mhd", "volume.zraw"),
        ]:
            self.assert_itk_sees_the_same(file := self.converted("a.nrrd", to), "a.nrrd")
            self.assertLess((file.parent / name).stat().st_size, limit, to)
        self.assertEqual(zlib.decompress((file.parent / name).read_bytes()), self.LABELS.tobytes())
        file = self.converted(nifti("a.nii.gz", self.LABELS), "mhd")
        self.assertEqual(file.with_suffix(".raw").read_bytes(), self.LABELS.tobytes())

    def test_the_file_is_the_same_however_the_voxels_arrive(self):
        voxels = self.LABELS.copy()
        voxels[10:25] = RNG.integers(0, 2**16, voxels[10:25].shape)
        np.save("a.npy", voxels)
        for kind in "uint16", "float64":
            files = {
                self.converted("a.npy", "nii.gz", f"type={kind}", *settings).read_bytes()
                for settings in ([], ["slab=1"], ["slab=17", "slices.pitched=true"])
            }
            self.assertEqual(len(files), 1)
            self.assertEqual(gzip.decompress(files.pop())[352:], voxels.astype(kind).tobytes())

    def test_gzip_members_with_long_headers_are_read(self):
        data = self.LABELS.tobytes()
        members = b""
        for at in range(0, len(data), 65_536):
            member = gzip.compress(data[at : at + 65_536])
            extra = struct.pack("<H", 30_000) + bytes(30_000) + b"name\0"
            members += member[:3] + b"\x0c" + member[4:10] + extra + member[10:]
        nrrd("a.nrrd", self.LABELS, encoding="gzip", body=members + bytes(9))
        np.testing.assert_array_equal(np.load(self.converted("a.nrrd", "npy")), self.LABELS)

    def test_a_damaged_zlib_stream_is_refused(self):
        SimpleITK.WriteImage(SimpleITK.GetImageFromArray(self.LABELS), "a.mha", True)
        data = Path("a.mha").read_bytes()
        for damaged, cause in (data[:-4] + bytes(4), "is damaged"), (data[:-1], "cut short"):
            Path("a.mha").write_bytes(damaged)
            self.assertIn(cause, self.refusal("a.mha"))


if __name__ == "__main__":
    main()
