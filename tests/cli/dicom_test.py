"""Reads the kinds of DICOM that scanners and planning systems write, and compares with SimpleITK.

HEADRACE_PEER_PYTHON names a Python that has it and pydicom.
"""

import os
import shutil
import subprocess
import sys
import time
import unittest
from contextlib import suppress
from pathlib import Path

from program import PROGRAM, Case, entries, load, main, use_peers

try:
    import nibabel
    import numpy as np
    import pydicom
    import SimpleITK
    from pydicom import encaps, uid
except ImportError as error:
    use_peers(error)

VOXELS = np.random.default_rng(5).integers(-900, 2500, (9, 6, 10)).astype(np.int16)
CORNER = np.array([12.5, -81.0, 40.0])
AXIAL = [1, 0, 0, 0, 1, 0]
OBLIQUE = [0.6, 0.8, 0, 0, 0, -1]


def dataset(**tags):
    """Returns a data set with these tags, apart from those that are None."""
    data = pydicom.Dataset()
    data.update({name: value for name, value in tags.items() if value is not None})
    return data


def write(file, pixels=None, syntax=uid.ExplicitVRLittleEndian, **tags):
    """Writes a CT file, or whatever the tags make of it, and returns its name."""
    usual = {
        "SOPClassUID": uid.CTImageStorage,
        "SOPInstanceUID": uid.generate_uid(),
        "Modality": "CT",
        "SeriesInstanceUID": "1.2.7",
        "SeriesNumber": 7,
    }
    if pixels is not None:
        usual |= {
            "ImagePositionPatient": list(CORNER),
            "ImageOrientationPatient": AXIAL,
            "PixelSpacing": [0.8, 0.4],
        }
    data = dataset(**usual | tags)
    data.file_meta = pydicom.dataset.FileMetaDataset()
    if pixels is not None:
        bits = 8 * min(pixels.itemsize, 2)
        narrow = pixels if pixels.itemsize < 4 else pixels.astype(np.uint16)
        data.set_pixel_data(narrow, "MONOCHROME2", bits, generate_instance_uid=False)
        data.BitsAllocated = data.BitsStored = 8 * pixels.itemsize
        data.BitsStored = tags.get("BitsStored", data.BitsStored)
        data.HighBit, data.PixelData = data.BitsStored - 1, pixels.tobytes()
    data.file_meta.TransferSyntaxUID = syntax
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    data.save_as(file, enforce_file_format=True)
    return file


def series(prefix, voxels=VOXELS, step=(0, 0, 1.5), decimals=5, **tags):
    """Writes a file for each slice, and returns their names."""
    places = [list((CORNER + np.multiply(step, k)).round(decimals)) for k in range(len(voxels))]
    return [
        write(f"{prefix}{k}", pixels, ImagePositionPatient=places[k], **tags)
        for k, pixels in enumerate(voxels)
    ]


def slices_at(prefix, heights, voxels, numbers=None, **tags):
    """Writes a slice at each height above the corner. A tag may be a function of its index."""
    for k, height in enumerate(heights):
        own = {name: value(k) if callable(value) else value for name, value in tags.items()}
        place = list((CORNER + [0, 0, height]).round(5))
        number = numbers and numbers[k]
        write(f"{prefix}{k}", voxels[k], ImagePositionPatient=place, InstanceNumber=number, **own)


def noise(depth):
    return np.random.default_rng(7).integers(-900, 2500, (depth, 3, 4)).astype(np.int16)


def interpolated(voxels, heights, at):
    return np.apply_along_axis(lambda column: np.interp(at, heights, column), 0, voxels)


def enhanced(file, voxels, **tags):
    """Writes one file whose frames lie in descending order, so that it is read backwards."""
    frames = [
        dataset(PlanePositionSequence=[dataset(ImagePositionPatient=[0, 0, -k])])
        for k in range(len(voxels))
    ]
    return write(file, voxels[::-1], PerFrameFunctionalGroupsSequence=frames, **tags)


def compress(file, compressor, fragments=1):
    """Has SimpleITK compress each frame of a file."""
    data, streams = pydicom.dcmread(file), {}
    frames = data.pixel_array.reshape(-1, data.Rows, data.Columns)
    for frame in frames:
        if frame.tobytes() not in streams:
            image = SimpleITK.GetImageFromArray(frame)
            SimpleITK.WriteImage(image, "frame.dcm", True, compressor=compressor)
            packed = pydicom.dcmread("frame.dcm")
            streams[frame.tobytes()] = next(encaps.generate_frames(packed.PixelData))
    each = [streams[frame.tobytes()] for frame in frames]
    data.PixelData = encaps.encapsulate(each, fragments, has_bot=False)
    data["PixelData"].VR = "OB"
    data.file_meta.TransferSyntaxUID = packed.file_meta.TransferSyntaxUID
    data.save_as(file)
    return file


def peak_megabytes(file):
    """Returns the most memory that any process held while the file was read."""
    # A new Python starts it, since a child's peak includes the size of the process that forked it.
    script = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", script, PROGRAM, "info", file]
    return int(subprocess.check_output(command).split()[-1]) / 1024


def children_of(process):
    with suppress(OSError):  # The process or one of its threads may just have ended.
        lists = Path(f"/proc/{process}/task").glob("*/children")
        return [child for each in lists for child in each.read_text().split()]
    return []


def dose(file, offsets, dtype=np.uint16, **tags):
    return write(
        file,
        (VOXELS + 900).astype(dtype),
        SOPClassUID=uid.RTDoseStorage,
        Modality="RTDOSE",
        SeriesInstanceUID="1.2.3",
        SeriesNumber=3,
        FrameIncrementPointer=0x3004000C,
        GridFrameOffsetVector=[float(offset) for offset in offsets],
        DoseGridScaling=0.02,
        **tags,
    )


def names(folder="results"):
    return sorted(entry.name.removesuffix(".volume-convert") for entry in entries(folder))


class Dicom(Case):
    def read(self, source):
        result = self.result("volume-convert", source, "format=nrrd")
        return SimpleITK.ReadImage(result / "volume.nrrd")

    def assert_voxels(self, image, expected):
        np.testing.assert_allclose(SimpleITK.GetArrayFromImage(image), expected, 1e-6)

    def assert_like_itk(self, source, files, voxels=VOXELS):
        found, expected = self.read(source), SimpleITK.ReadImage(files)
        for get in "GetSize", "GetSpacing", "GetOrigin", "GetDirection":
            np.testing.assert_allclose(getattr(found, get)(), getattr(expected, get)(), 0, 1e-5)
        self.assert_voxels(found, voxels)

    def assert_refused(self, source, message):
        said = self.headrace("run", "volume-convert", source, "--force", status=1).stderr
        self.assertIn(message, said)

    def warnings(self, source="in"):
        record = load(f"results/{source}.volume-convert/run.json")
        return record["status"], {each["code"]: each["count"] for each in record["warnings"]}

    def assert_exact(self, source, dtype, expected, *settings):
        result = self.result("volume-convert", source, "format=npy", *settings)
        found = np.load(result / "volume.npy")
        self.assertEqual(found.dtype, dtype)
        np.testing.assert_array_equal(found, expected)

    def test_values_are_kept_in_their_natural_type(self):
        for dtype, bits, slope, intercept, natural in [
            (np.uint16, 12, 1, -1024, np.int16),
            (np.int16, 12, 1, -1024, np.int16),
            (np.int16, 16, 1, 0, np.int16),
            (np.uint16, 12, 1, 0, np.uint16),
            (np.uint16, 16, 1, -32768, np.int16),
            (np.uint16, 12, -3, 7, np.int16),
            (np.int16, 16, 1, 32768, np.uint16),
            (np.uint8, 8, 1, 0, np.uint8),
            (np.uint8, 8, 1, -100, np.int16),
            (np.uint32, 32, 1, 0, np.uint32),
            (np.uint16, 16, 1, -1024, np.int32),
            (np.int16, 16, 0.25, 3, np.float32),
        ]:
            least = -(2 ** (bits - 1)) if np.iinfo(dtype).min else 0
            stored = np.linspace(least, least + 2**bits - 1, 24).astype(dtype).reshape(2, 3, 4)
            series("in/", stored, BitsStored=bits, RescaleSlope=slope, RescaleIntercept=intercept)
            expected = stored.astype(float) * slope + intercept
            self.assert_exact("in", natural, expected)
            nifti = nibabel.load(self.result("volume-convert", "in") / "volume.nii.gz")
            keeps_scale = natural in (np.int32, np.float32)
            self.assertEqual(nifti.get_data_dtype(), dtype if keeps_scale else natural)
            self.assertEqual(nifti.dataobj.inter, intercept if keeps_scale else 0)
            np.testing.assert_array_equal(nifti.get_fdata().T, expected)

    def test_slices_with_scales_of_their_own_get_a_type_that_holds_them(self):
        stored = (VOXELS[:3] + 900).astype(np.uint16)
        for slopes, natural in [
            ([1, 2, 3], np.int16),
            ([1, 2, 300], np.int32),
            ([1, 0.5, 0.125], np.float32),
        ]:
            tags = {"RescaleSlope": slopes.__getitem__, "RescaleIntercept": -5, "BitsStored": 12}
            slices_at("in/", range(3), stored, **tags)
            self.assert_exact("in", natural, stored * np.reshape(slopes, (3, 1, 1)) - 5)

    def test_a_dose_of_32_bits_loses_nothing(self):
        stored = (2**32 - 1 - np.arange(VOXELS.size)).astype(np.uint32).reshape(VOXELS.shape)
        data = pydicom.dcmread(dose("a.dcm", range(9), np.uint32))
        data.PixelData = stored.tobytes()
        data.save_as("a.dcm")
        self.assert_exact("a.dcm", np.float64, stored * 0.02)

    def test_bits_above_those_stored_are_cleared_except_in_padding(self):
        for dtype, padding, natural in (np.int16, -32768, np.int32), (np.uint16, 8000, np.int16):
            values = (VOXELS // 2 + (0 if dtype == np.int16 else 900)).astype(dtype)
            stored = (values & 0x0FFF | 0x5000).astype(dtype)
            stored[:, 0, 0] = values[:, 0, 0] = padding
            for file in series("in/", stored, BitsStored=12, RescaleIntercept=-1024):
                data = pydicom.dcmread(file)
                data.add_new(0x00280120, "SS" if padding < 0 else "US", padding)
                if file == "in/3":
                    data.BitsStored = 16  # The encoder would drop the bits.
                    data.compress(uid.RLELossless)
                    data.BitsStored = 12
                if file == "in/4":
                    data.file_meta.TransferSyntaxUID = uid.DeflatedExplicitVRLittleEndian
                data.save_as(file)
            self.assert_exact("in", natural, values.astype(int) - 1024)
            found = load(self.result("volume-survey", "in") / "statistics.json")
            self.assertEqual(found["not_finite"], 9)

    def test_jpeg_2000_may_hold_more_bits_than_the_header_says(self):
        for dtype, least in (np.int16, -1024), (np.uint16, 3000):
            values = np.linspace(least, least + 4095, 2 * 16 * 16).astype(dtype).reshape(2, 16, 16)
            for file in series("in/", values):
                data = pydicom.dcmread(compress(file, "JPEG2000"))
                data.BitsStored, data.HighBit = 12, 11
                data.save_as(file)
            found = np.load(self.result("volume-convert", "in", "format=npy") / "volume.npy")
            np.testing.assert_array_equal(found, values)

    def test_several_spacings_are_resampled_onto_the_finest(self):
        for gaps, spacing in [
            ([2.5] * 5 + [5] * 6, 2.5),
            ([5] * 4 + [1.25] * 9 + [5] * 4, 1.25),
            ([2] * 3 + [3] * 3, 2),
            ([3] * 3 + [2.5] + [2] * 3, 2),
            ([0.5] * 6 + [0.6] * 6, 0.5),
            ([0.1] * 2 + [50] * 4, 200.2 / 27),
        ]:
            heights = np.cumsum([0, *gaps])
            voxels = noise(len(heights))
            slices_at("in/", heights, voxels)
            found = self.read("in")
            np.testing.assert_allclose(found.GetOrigin(), CORNER)
            self.assertAlmostEqual(found.GetSpacing()[2], spacing)
            at = np.arange(0, heights[-1] + 1e-6, spacing)
            expected = interpolated(voxels, heights, at)
            np.testing.assert_allclose(SimpleITK.GetArrayFromImage(found), expected, 0, 0.50001)
            self.assertEqual(self.warnings(), ("ok", {"uneven_spacing": 1}))
            shutil.rmtree("in")

    def test_missing_slices_are_no_second_spacing_and_can_be_salvaged(self):
        voxels = noise(20)
        for missing, numbered in [
            ([5], False),
            ([1], False),
            ([5, 6, 7], False),
            ([3, 5, 7, 9], False),
            ([14, 16, 18], False),
            ([8, 10, 12, 14, 16, 18], True),
        ]:
            kept = [k for k in range(20) if k not in missing]
            slices_at("in/", np.multiply(kept, 1.5), voxels[kept], kept if numbered else None)
            self.assert_refused("in", "salvage=true")
            expected = interpolated(voxels[kept], kept, range(20))
            result = self.result("volume-convert", "in", "format=nrrd", "salvage=true")
            found = SimpleITK.ReadImage(result / "volume.nrrd")
            np.testing.assert_allclose(SimpleITK.GetArrayFromImage(found), expected, 0, 0.50001)
            self.assertAlmostEqual(found.GetSpacing()[2], 1.5)
            self.assertEqual(self.warnings(), ("damaged", {"missing_slices": len(missing)}))
            shutil.rmtree("in")

    def test_a_slice_that_is_missing_from_either_spacing_is_noticed(self):
        heights = [*range(8), *range(9, 27, 2)]
        for missing in 3, 13:
            slices_at("in/", np.delete(heights, missing), noise(16))
            self.assert_refused("in", f"a slice is missing between {missing - 1} and {missing}")

    def test_salvage_does_not_fill_a_vast_gap(self):
        slices_at("in/", [0, 1, 2, 1e6], noise(4))
        said = self.headrace("run", "volume-convert", "in", "--set", "salvage=true", status=1)
        self.assertIn("too many are missing", said.stderr)

    def test_interpolation_follows_scales_and_does_not_blend_padding(self):
        stored = np.full((4, 1, 3), 100, np.int16)
        stored[2, 0, 0] = stored[3, 0, 1] = -2000
        slices_at("in/", [0, 1, 2, 5], stored, RescaleSlope=[1, 1, 1, 4].__getitem__)
        for file in Path("in").iterdir():
            data = pydicom.dcmread(file)
            data.add_new(0x00280120, "SS", -2000)
            data.save_as(file)
        rows = [[100] * 3] * 2 + [[-2000, 100, 100], [-2000, 100, 200]]
        rows += [[400, -8000, 300], [400, -8000, 400]]
        self.assert_exact("in", np.int32, np.reshape(rows, (6, 1, 3)), "salvage=true")

    def test_a_slice_that_one_phase_lacks_can_be_salvaged(self):
        series("in/a", 2 * VOXELS, AcquisitionNumber=1)
        os.remove(series("in/b", 2 * VOXELS + 2, AcquisitionNumber=2)[4])
        expected = np.array([2 * VOXELS, 2 * VOXELS + 2])
        expected[1, 4] = (expected[1, 3] + expected[1, 5]) // 2
        self.assert_refused("in", "salvage=true")
        self.assert_exact("in", np.int16, expected, "salvage=true")
        self.assertEqual(self.warnings()[1]["missing_slices"], 1)

    def test_compressed_frames_are_found_among_their_fragments(self):
        voxels = np.random.default_rng(8).integers(-900, 2500, (40, 34, 36)).astype(np.int16)
        for compressor, fragments in ("JPEG", 1), ("JPEG", 3), ("JPEG2000", 2):
            compress(enhanced("a.dcm", voxels), compressor, fragments)
            self.assert_exact("a.dcm", np.int16, voxels)
            data = pydicom.dcmread("a.dcm")
            data.Rows -= 1
            data.save_as("a.dcm")
            self.assert_refused("a.dcm", "another size or type")

    @unittest.skipIf("ASAN_OPTIONS" in os.environ, "a sanitizer holds on to freed memory")
    def test_an_enhanced_file_takes_memory_for_a_few_frames(self):
        voxels = np.tile(np.arange(512, dtype=np.int16) // 64, (80, 512, 1))
        usual = peak_megabytes(compress(enhanced("small.dcm", voxels[:2]), "JPEG"))
        self.assertLess(peak_megabytes(enhanced("a.dcm", voxels)), usual + 15)
        self.assertLess(peak_megabytes(compress("a.dcm", "JPEG")), usual + 15)

    def test_threads_gives_the_number_of_decoders(self):
        frame = np.random.default_rng(9).integers(0, 4000, (256, 256)).astype(np.int16)
        compress(enhanced("a.dcm", np.tile(frame, (48, 1, 1))), "JPEG2000")
        for threads in 1, 3:
            words = (
                "run",
                "volume-survey",
                "a.dcm",
                "--device=cpu",
                "--force",
                f"--threads={threads}",
            )
            most = 0
            with subprocess.Popen([PROGRAM, *words], stderr=subprocess.DEVNULL) as run:
                while run.poll() is None:
                    most = max([most, *map(len, map(children_of, children_of(run.pid)))])
                    time.sleep(0.002)
            self.assertEqual(run.returncode, 0)
            # On a busy machine, the loop may miss the moment at which all three are there.
            self.assertIn(most, {min(threads, 2), threads})

    def test_padding_is_left_out_of_the_statistics(self):
        for dtype, stored, tags in [
            (np.int16, [-2000], [("SS", -2000)]),
            (np.int16, [-2000], [("US", 63536)]),
            (np.uint16, [63536], [("US", 63536)]),
            (np.int16, [-9, -7, -5], [("SS", -9), ("SS", -5)]),
            (np.uint16, [5000, 5001, 5002], [("US", 5002), ("US", 5000)]),
        ]:
            voxels = (VOXELS + 900).astype(dtype)
            voxels[:, 0, : len(stored)] = stored
            for file in series("in/", voxels, RescaleSlope=2, RescaleIntercept=-1024):
                data = pydicom.dcmread(file)
                for tag, (representation, value) in enumerate(tags, 0x00280120):
                    data.add_new(tag, representation, value)
                data.save_as(file)
            expected = np.where(np.isin(voxels, stored), np.nan, 2.0 * voxels - 1024)
            self.assert_voxels(self.read("in"), 2.0 * voxels - 1024)
            found = load(self.result("volume-survey", "in") / "statistics.json")
            self.assertEqual(found["not_finite"], 9 * len(stored))
            self.assertAlmostEqual(found["mean"], np.nanmean(expected), 3)

    def test_rounded_positions_are_even_but_hide_no_missing_slice(self):
        for spacing, decimals in (0.625, 1), (0.3125, 1), (1.25, 1), (0.075, 2):
            files = series("in/", step=(0, 0, spacing), decimals=decimals)
            self.assert_like_itk("in", files)
            for file in files[1:-1]:
                os.rename(file, "aside")
                self.assert_refused("in", "a slice is missing")
                os.rename("aside", file)
        step = [-0.5, 0.375, 0]
        self.assert_like_itk(
            "in", series("in/", step=step, decimals=1, ImageOrientationPatient=OBLIQUE)
        )

    def test_a_gap_as_small_as_the_rounding_is_a_missing_slice(self):
        os.remove(series("in/", step=(0, 0, 0.1))[4])
        self.assert_refused("in", "a slice is missing between 3 and 5")

    def test_copies_are_read_once(self):
        files = series("in/")
        shutil.copy("in/2", "in/2 (1)")
        shutil.copy("in/2", "in/2 (2)")
        packed = pydicom.dcmread("in/5")
        packed.compress(uid.RLELossless, generate_instance_uid=False)
        packed.save_as("in/packed")
        self.assert_like_itk("in", files)

    def test_a_shared_uid_does_not_make_a_copy(self):
        self.assert_like_itk("in", series("in/", SOPInstanceUID="1.2.8"))
        write("in/other", VOXELS[1], SOPInstanceUID="1.2.8")
        self.assert_refused("in", "0 and other lie at one position")

    def test_objects_without_pixels_are_left_out(self):
        files = series("in/")
        kinds = "66.1", "66.2", "66.3", "66.5", "67", "481.2", "481.4", "481.6", "481.9", "11.2"
        for kind in kinds:
            sop_class = f"1.2.840.10008.5.1.4.1.1.{kind}"
            tags = {"SeriesInstanceUID": f"1.3.{kind}", "SamplesPerPixel": 1}
            write(f"in/x{kind}", SOPClassUID=sop_class, **tags)
        self.assert_like_itk("in", files)
        warnings = load("results/in.volume-convert/run.json")["warnings"]
        self.assertEqual([(w["code"], w["count"]) for w in warnings], [("scout_images", 10)])
        write("in/last")
        self.assert_refused("in", "last: the file is cut short")

    def test_deflated_files_of_any_size(self):
        large = np.random.default_rng(6).integers(0, 999, (3, 300, 300)).astype(np.int16)
        for folder, voxels in ("blank", 0 * VOXELS), ("small", VOXELS), ("large", large):
            series(f"{folder}/", voxels, syntax=uid.DeflatedExplicitVRLittleEndian)
            self.assert_like_itk(folder, series(f"plain-{folder}/", voxels), voxels)
        for size in range(Path("small/8").stat().st_size - 2, 131, -23):
            os.truncate("small/8", size)
            self.assert_refused("small", "small: 8: ")

    def test_phases_become_the_fourth_axis(self):
        for tag in "AcquisitionNumber", "TemporalPositionIdentifier", "EchoNumbers", "TriggerTime":
            series(f"{tag}/a", VOXELS + 1, **{tag: 10})
            first = SimpleITK.ReadImage(series(f"{tag}/b", **{tag: 9}))
            found = self.read(tag)
            self.assert_voxels(found, [VOXELS, VOXELS + 1])
            self.assertEqual(found.GetOrigin()[:3], first.GetOrigin())
            np.testing.assert_allclose(found.GetSpacing()[:3], first.GetSpacing())
            os.remove(f"{tag}/a4")
            self.assert_refused(tag, "a slice is missing from a phase")
            os.remove(f"{tag}/b4")
            self.assert_refused(tag, "a slice is missing between")

    def test_phases_in_an_enhanced_file(self):
        frames = [
            dataset(
                PlanePositionSequence=[dataset(ImagePositionPatient=[0, 0, 2 * k])],
                FrameContentSequence=[dataset(TemporalPositionIndex=phase)],
            )
            for k in range(3)
            for phase in (3, 1, 2)
        ]
        write("a.dcm", VOXELS, PerFrameFunctionalGroupsSequence=frames)
        self.assert_voxels(self.read("a.dcm"), VOXELS[[[1, 4, 7], [2, 5, 8], [0, 3, 6]]])

    def test_a_dose_is_scaled_and_placed_by_its_offsets(self):
        grays, offsets = 0.02 * (VOXELS + 900), 2.5 * np.arange(9)
        for file in (
            dose("relative.dcm", offsets),
            dose("absolute.dcm", offsets + CORNER[2]),
            dose("wide.dcm", offsets, np.uint32),
            dose("oblique.dcm", offsets, ImageOrientationPatient=OBLIQUE),
        ):
            self.assert_like_itk(file, file, grays)
        found = self.read(dose("down.dcm", -offsets))
        self.assert_voxels(found, grays[::-1])
        np.testing.assert_allclose(found.GetOrigin(), CORNER - [0, 0, 20])
        self.assert_refused(dose("few.dcm", offsets[1:]), "9 frames, but 8 frame offsets")
        self.assert_refused(dose("adrift.dcm", offsets + 1), "start neither at 0")
        self.assert_refused(dose("gap.dcm", [*range(8), 9]), "a slice is missing")

    def test_a_dose_does_not_rename_the_series_beside_it(self):
        series("in/")
        dose("in/beam1", range(9))
        dose("in/beam2", range(9))
        self.headrace("run", "volume-convert", "in")
        dose("alone/beam1", range(9))
        self.headrace("run", "volume-convert", "alone")
        self.assertEqual(names(), ["alone", "beam1", "beam2", "in"])
        self.headrace("run", "volume-product", "results/in.volume-convert", "--set", "with=in")

    def test_a_big_endian_dose_of_32_bits_is_refused(self):
        sample = pydicom.data.get_testdata_file("rtdose_expb.dcm", download=False)
        self.assert_refused(shutil.copy(sample, "a.dcm"), "export it as little-endian")

    def test_frames_without_functional_groups_are_stacked_by_their_spacing(self):
        tags = {"ImageOrientationPatient": OBLIQUE, "SliceThickness": 0.5}
        self.assert_like_itk(write("a.dcm", VOXELS, SpacingBetweenSlices=0.25, **tags), "a.dcm")
        self.assertAlmostEqual(self.read(write("b.dcm", VOXELS, **tags)).GetSpacing()[2], 0.5)
        self.assert_refused(write("cine.dcm", VOXELS, FrameTime=40, **tags), "no grey slice")
        self.assert_refused(write("unknown.dcm", VOXELS), "no grey slice")

    def test_a_tilted_gantry_shears_the_grid(self):
        for degrees in 22, -9:
            angle = np.radians(degrees)
            axes = [1, 0, 0, 0, np.cos(angle).round(7), np.sin(angle).round(7)]
            files = series("in/", ImageOrientationPatient=axes)
            found = self.read("in")
            self.assert_voxels(found, VOXELS)
            affine = nibabel.load(self.result("volume-convert", "in") / "volume.nii.gz").affine
            for k, file in enumerate(files):
                place = SimpleITK.ReadImage(file).TransformIndexToPhysicalPoint((9, 5, 0))
                np.testing.assert_allclose(
                    found.TransformIndexToPhysicalPoint((9, 5, k)), place, 0, 1e-4
                )
                np.testing.assert_allclose(affine[:3] @ [9, 5, k, 1] * [-1, -1, 1], place, 0, 1e-4)
        os.remove("in/3")
        self.assert_refused("in", "a slice is missing between 2 and 4")
        write("in/3", VOXELS[3], ImageOrientationPatient=axes, ImagePositionPatient=[14, -81, 44.5])
        self.assert_refused("in", "do not lie on one line, as 3 shows")


if __name__ == "__main__":
    main()
