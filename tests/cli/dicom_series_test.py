"""A DICOM series is one input wherever its files lie, and has a result that is its own."""

import ctypes
import json
import os
import shutil
from pathlib import Path

from dicom_test import CORNER, VOXELS, dose, np, series, slices_at, write
from program import Case, load, main


def numbered(prefix, uid, number=2):
    """Writes a series whose voxels tell its UID."""
    return series(prefix, VOXELS + uid, SeriesInstanceUID=f"1.2.{uid}", SeriesNumber=number)


def move(files, folder):
    os.makedirs(folder, exist_ok=True)
    for file in files:
        shutil.move(file, folder)


def remove(files):
    for file in files:
        os.remove(file)


def volumes():
    return {
        str(file.parent.relative_to("results")).removesuffix(".volume-convert"): np.load(file)
        for file in Path("results").rglob("volume.npy")
    }


def forget_series():
    """Rewrites each record without the key `series`, as Headrace 0.1.0 wrote it."""

    class Hash(ctypes.Structure):
        _fields_ = ("low", ctypes.c_uint64), ("high", ctypes.c_uint64)

    xxh128 = ctypes.CDLL("libxxhash.so.0").XXH3_128bits
    xxh128.restype = Hash
    for file in Path("results").rglob("run.json"):
        checksum = load(file)["checksum"]
        lines = [line for line in file.read_text().splitlines(True) if '"series":' not in line]
        rest = ("".join(lines[:-2]).rstrip(",\n") + "\n" + lines[-1]).encode()
        new = xxh128(rest, ctypes.c_size_t(len(rest)))
        file.write_text("".join(lines).replace(checksum, f"xxh128:{new.high:016x}{new.low:016x}"))


class Series(Case):
    def convert(self, *arguments, status=0):
        command = "run", "volume-convert", "--set", "format=npy", *(arguments or ["in"])
        return self.headrace(*command, status=status).stderr

    def assert_results(self, expected):
        """Takes the voxels of each result, or the number that was added to the usual ones."""
        found = volumes()
        self.assertEqual(sorted(found), sorted(expected))
        for name, voxels in expected.items():
            np.testing.assert_array_equal(
                found[name], VOXELS + voxels if np.isscalar(voxels) else voxels, name
            )

    def test_a_series_keeps_its_result_when_its_folder_gains_and_loses_others(self):
        first = numbered("in/m", 5)
        self.convert()
        second = numbered("in/n", 6)
        self.assertIn("1 done, 1 up to date", self.convert())
        self.assert_results({"in": 5, "in/series-2-2": 6})
        remove(first)
        self.assertIn("up to date -> results/in/series-2-2.", self.convert())
        remove(second)
        numbered("in/m", 7)
        self.assertIn(
            "results/in.volume-convert is of another series", self.convert("in", "--force")
        )
        self.assert_results({"in": 5, "in/series-2-2": 6, "in/series-2": 7})

    def test_repeated_numbers_do_not_shift_results(self):
        for is_released in False, True:
            numbered("in/m", 5)
            last = numbered("in/n", 6)
            self.convert()
            if is_released:
                forget_series()
            numbered("in/o", 4)
            remove(last)
            self.assertIn("1 done, 1 up to date", self.convert())
            (new,) = set(volumes()) - {"in/series-2", "in/series-2-2"}
            self.assert_results({"in/series-2": 5, "in/series-2-2": 6, new: 4})
            self.assertIn("0 done, 2 up to date", self.convert())
            shutil.rmtree("in")
            shutil.rmtree("results")

    def test_shards_agree_on_new_names(self):
        for uid in 5, 6:
            numbered(f"in/{uid}-", uid)
        self.convert()
        for uid in 1, 2, 3:
            numbered(f"in/{uid}-", uid)
        said = "".join(self.convert("in", "--shard", f"{i}/3") for i in (2, 0, 1))
        self.assertEqual(said.count("9 slices in"), 3)
        self.assertEqual(said.count("up to date ->"), 2)
        found = sorted(int((each - VOXELS).max()) for each in volumes().values())
        self.assertEqual(found, [1, 2, 3, 5, 6])
        self.assertIn("0 done, 5 up to date", self.convert())

    def test_a_result_without_a_series_follows_its_own_but_no_other(self):
        files = numbered("in/m", 5)
        move(files[-1:], "aside")
        self.convert()
        forget_series()
        move(["aside/m8"], "in")
        numbered("in/a", 4)
        self.convert()
        self.assert_results({"in": 5, "in/series-2": 4})
        forget_series()
        shutil.rmtree("in")
        numbered("in/m", 6, number=3)
        self.convert()
        self.assert_results({"in": 5, "in/series-2": 4, "in/series-3": 6})

    def test_a_series_does_not_replace_the_result_of_a_dose(self):
        dose("in/beam", range(9))
        self.convert()
        grays = volumes()["in"]
        numbered("in/m", 5)
        self.convert()
        self.assert_results({"in": grays, "beam": grays, "in/series-2": 5})

    def test_another_folder_of_the_same_name_is_refused(self):
        numbered("a/in/", 5)
        numbered("b/in/", 6)
        self.convert("a/in")
        self.assertIn("was made from", self.convert("b/in", status=1))
        self.assert_results({"in": 5})

    def test_a_series_in_several_folders_is_one_volume(self):
        files = series("in/x/")
        move(files[:2], "in/z/deep")
        move(files[3::2], "in/a")
        move(files[2:3], "in/lone")
        for arguments, name in [
            (["in"], "in"),
            (["in/x", "in/z", "in/a", "in/lone"], "x"),
            (sorted(str(file) for file in Path("in").rglob("[0-9]")), "a"),
            (["in", "--merge", "whole"], "whole"),
        ]:
            self.convert(*arguments)
            self.assert_results({name: 0})
            self.assertIn("up to date", self.convert(*arguments))
            self.headrace("verify", "results")
            shutil.rmtree("results")
        self.assertEqual(json.loads(self.headrace("info", "in", "--json").stdout)["shape"][2], 9)

    def test_shards_read_each_spread_series_once(self):
        for uid in range(1, 5):
            move(numbered(f"in/{uid}/", uid)[5:], f"in/rest/{9 - uid}")
        said = "".join(self.convert("in", "--shard", f"{i}/3") for i in range(3))
        self.assertEqual(said.count("->"), 4)
        self.assert_results({str(uid): uid for uid in range(1, 5)})

    def test_a_result_grows_with_a_further_folder_but_does_not_shrink(self):
        move(series("in/b/")[:4], "late")
        self.convert()
        move(["late"], "in/a")
        self.convert()
        self.assert_results({"b": 0})
        self.assertIn("which this run does not read", self.convert("in/b", status=1))
        write("in/a/late/0", VOXELS[1])
        self.convert()
        self.assert_results({"b": VOXELS[[1, *range(1, 9)]]})

    def test_copies_stay_apart_and_overlapping_parts_are_joined(self):
        files = series("in/a/")
        for folder in "b", "c", "e":
            shutil.copytree("in/a", f"in/{folder}")
        move([file.replace("a", "c") for file in files[5:]], "in/d")
        shutil.copy("in/c/4", "in/d")
        remove(["in/e/0"])
        self.convert()
        self.assert_results({"a": 0, "b": 0, "c": 0, "e": VOXELS[1:]})

    def test_different_patients_with_one_uid_stay_apart(self):
        above = 1.5 * np.arange(9, 18)
        series("in/a/")
        slices_at("in/b/", above, VOXELS + 1, PatientID="other")
        slices_at("in/c/", above, VOXELS + 2, StudyInstanceUID="1.9")
        slices_at("in/d/", above, VOXELS + 3, PixelSpacing=[1, 1])
        write("in/e/0", VOXELS[0], ImagePositionPatient=list(CORNER + [30, 0, 13.5]))
        slices_at("in/f/", 1.5 * np.arange(9) + 0.4, VOXELS + 4)
        self.assertIn("is read apart", self.convert())
        self.assert_results({"a": 0, "b": 1, "c": 2, "d": 3, "e": VOXELS[:1], "f": 4})

    def test_a_lost_or_damaged_folder_fails_its_series(self):
        files = series("in/a/")
        move(files[3:5], "aside")
        move(files[5:8], "in/b")
        move(files[8:], "in/c")
        self.assertIn("missing between a/2 and b/5", self.convert(status=1))
        move(["aside"], "in")
        os.truncate("in/c/8", os.path.getsize("in/c/8") - 9)
        self.assertIn("c/8: the file is cut short", self.convert(status=1))

    def test_phases_in_two_folders_are_one_volume(self):
        series("in/a/", AcquisitionNumber=1)
        series("in/b/", VOXELS + 1, AcquisitionNumber=2)
        self.convert()
        self.assert_results({"in": [VOXELS, VOXELS + 1]})


if __name__ == "__main__":
    main()
