"""A result is up to date only while its inputs, its plugins and its own files are unchanged."""

import json
import os
import random
import shutil
import struct
import time
from pathlib import Path

from program import PROGRAM, Case, load, main, tree, two_shots

PLUGIN = Path(PROGRAM).parents[1] / "lib/headrace-tests"
TIME_NS = 1_700_000_000_123_456_789


def volume(file, middle, slices=8):
    """Writes slices of 128 x 128 ones, except for the middle voxel. All files get the same time."""
    header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': ({slices}, 128, 128), }}"
    half = struct.pack("<f", 1) * (slices * 128 * 64)
    body = half + struct.pack("<f", middle) + half[4:]
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    Path(file).write_bytes(b"\x93NUMPY\x01\x00\x76\x00" + f"{header:117}\n".encode() + body)
    os.utime(file, ns=(TIME_NS, TIME_NS))
    return file


def middle_of(file):
    body = Path(file).read_bytes()[128:]
    return struct.unpack_from("<f", body, len(body) // 2)[0]


def frame(number, level, folder="reel"):
    """Writes a TIFF file of 8 x 8 pixels of one grey level. All such files have the same time."""
    tags = {256: 8, 257: 8, 258: 8, 259: 1, 262: 1, 273: 8, 277: 1, 278: 8, 279: 64}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, tags[tag]) for tag in tags)
    directory = struct.pack("<H", len(tags)) + entries + bytes(4)
    file = Path(folder, f"{number}.tif")
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(b"II*\0" + struct.pack("<I", 72) + bytes([level] * 64) + directory)
    os.utime(file, ns=(TIME_NS, TIME_NS))
    return file


def tile(file, x):
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    Path(file).write_text(f"x,y,z\n{x},0,0\n")


class FreshnessCase(Case):
    def run_pipeline(self, *arguments, status=0):
        return self.headrace("run", *arguments, "--device", "cpu", status=status).stderr

    def states(self):
        listing = json.loads(self.headrace("status", "--json").stdout)
        return [result["status"] for result in listing["results"]]


class InputsThatLookAlike(FreshnessCase):
    """The files differ only in the middle, as two masks do after tar has set their times."""

    def product(self, mask, *options, source="ct.npy", status=0):
        return self.run_pipeline(
            "volume-product", source, "--set", f"with={mask}", *options, status=status
        )

    def middle(self):
        return middle_of("results/ct.npy.volume-product/volume.npy")

    def test_another_mask_is_another_job(self):
        volume("ct.npy", 3)
        self.product(volume("a.npy", 2))
        self.assertRegex(self.product(volume("b.npy", 5), status=1), "was made from .*a.npy")
        self.assertEqual(self.middle(), 6)
        self.product("b.npy", "--force")
        self.assertEqual(self.middle(), 15)

    def test_a_replaced_mask_or_input_is_redone_at_any_size(self):
        for slices in 8, 600:  # The larger files are too large to get a checksum.
            with self.subTest(slices=slices):
                volume("ct.npy", 3, slices)
                self.product(volume("a.npy", 2, slices), "--force")
                self.assertIn("up to date", self.product("a.npy"))
                self.product(volume("a.npy", 5, slices))
                self.assertEqual(self.middle(), 15)
                volume("ct.npy", 4, slices)
                self.product("a.npy")
                self.assertEqual(self.middle(), 20)

    def test_another_large_mask_is_never_up_to_date(self):
        volume("ct.npy", 3, 600)
        self.product(volume("a.npy", 2, 600))
        self.product(volume("b.npy", 5, 600))
        self.assertEqual(self.middle(), 15)

    def test_copies_and_moved_folders_stay_up_to_date(self):
        for slices, relocate in (8, shutil.copytree), (600, os.rename):
            with self.subTest(slices=slices):
                old, new = f"old{slices}", f"new{slices}"
                mask = volume(f"{old}/a.npy", 2, slices)
                self.product(mask, "--force", source=volume(f"{old}/ct.npy", 3, slices))
                relocate(old, new)
                self.assertIn("up to date", self.product(f"{new}/a.npy", source=f"{new}/ct.npy"))

    def test_a_replaced_frame_of_a_sequence_is_redone(self):
        for number in range(1, 4):
            frame(number, 10)
        self.run_pipeline("volume-survey", "reel")
        self.headrace("verify")
        frame(2, 200)
        self.assertRegex(self.headrace("verify", status=1).stdout, "reel, the input of .*changed")
        self.run_pipeline("volume-survey", "reel")
        self.assertEqual(load("results/reel.volume-survey/statistics.json")["max"], 200)

    def test_a_link_that_is_pointed_at_another_frame_is_redone(self):
        files = [frame(number, level, "store") for number, level in enumerate([10, 10, 200, 10])]
        Path("reel").mkdir()
        for number, file in enumerate([*files[:2], files[3]]):
            Path(f"reel/{number}.tif").symlink_to(file.resolve())
        self.run_pipeline("volume-survey", "reel")
        Path("reel/1.tif").unlink()
        Path("reel/1.tif").symlink_to(files[2].resolve())
        self.run_pipeline("volume-survey", "reel")
        self.assertEqual(load("results/reel.volume-survey/statistics.json")["max"], 200)

    def test_a_replaced_frame_is_noticed_in_a_record_without_change_times(self):
        for number in range(1, 4):
            frame(number, 10)
        self.run_pipeline("volume-survey", "reel")
        file = Path("results/reel.volume-survey/run.json")
        record = load(file)
        for key in "changed_ns", "checksum", "parts":  # Headrace 0.1.0 wrote none of these.
            del record["files_read"][0][key]
        file.write_text(json.dumps(record))
        self.assertIn("up to date", self.run_pipeline("volume-survey", "reel"))
        time.sleep(0.05)  # File times are only as fine as the kernel's clock tick.
        frame(2, 200)
        # The result is due to be redone, which only this test's edit of the record prevents.
        self.assertIn(
            "run.json has been edited", self.run_pipeline("volume-survey", "reel", status=1)
        )

    def test_a_swapped_folder_is_redone_though_its_file_has_the_same_change_time(self):
        volume("ct.npy", 3)
        masks = volume("masks/a.npy", 2), volume("other/a.npy", 5)
        for _ in range(100):
            for mask in masks:
                os.chmod(mask, 0o644)
            if len({os.stat(mask).st_ctime_ns for mask in masks}) == 1:
                break
        self.product("masks/a.npy")
        os.rename("masks", "old")
        os.rename("other", "masks")
        self.product("masks/a.npy")
        self.assertEqual(self.middle(), 15)


class Plugins(FreshnessCase):
    def test_a_plugin_that_was_moved_finds_the_domains_libraries(self):
        shutil.copytree(PLUGIN.with_name("headrace-examples"), "plugin")
        tile("a.csv", 1)
        self.run_pipeline(
            "scan-convert", "a.csv", "--set", "format=xyzc", "--plugin-path", "plugin"
        )
        self.headrace("doctor", "--plugin-path", "plugin")

    def test_a_rebuilt_plugin_redoes_its_results_and_no_others(self):
        shutil.copytree(PLUGIN, "plugin")
        Path("own.yaml").write_text(
            "stages:\n  frames: {use: video.decode, with: {path: $input}}\n"
            "  gray: {use: video.gray, from: frames}\n"
            "  inverted: {use: negative.invert, from: gray}\n"
        )
        common = two_shots("a.mp4"), "--plugin-path", "plugin"
        for pipeline in "own.yaml", "shots":
            self.run_pipeline(pipeline, *common)
            self.assertIn("up to date", self.run_pipeline(pipeline, *common))
        with Path("plugin/negative.cpu.so").open("ab") as library:
            library.write(b"rebuilt")
        self.assertIn("up to date", self.run_pipeline("shots", *common))
        said = self.run_pipeline("own.yaml", *common, "--dry-run")
        self.assertIn("another build of the plugin negative", said)
        self.assertNotIn("up to date", self.run_pipeline("own.yaml", *common))
        self.assertIn("up to date", self.run_pipeline("own.yaml", *common))


class ResultFiles(FreshnessCase):
    result = Path("results/a.mp4.shots")

    def setUp(self):
        super().setUp()
        self.run_pipeline("shots", two_shots("a.mp4"))
        self.table = self.result / "shots.csv"
        self.whole = self.table.read_bytes()

    def test_a_file_cut_at_any_length_is_unfinished_and_redone(self):
        lengths = [1, len(self.whole) - 1, *random.Random(1).sample(range(len(self.whole)), 4)]
        for length, options in zip(lengths, [(), ("--force",)] * 3, strict=True):
            os.truncate(self.table, length)
            self.assertEqual(self.states(), ["unfinished"])
            self.run_pipeline("shots", "a.mp4", *options)
            self.assertEqual((self.table.read_bytes(), self.states()), (self.whole, ["done"]))

    def test_an_edit_that_shortens_a_file_stays(self):
        self.table.write_text("mine")
        self.assertIn("up to date", self.run_pipeline("shots", "a.mp4"))
        self.assertEqual(self.states(), ["done"])
        self.assertIn("up to date", self.run_pipeline("shots", "a.mp4", "--dry-run"))
        self.assertIn("has been edited", self.run_pipeline("shots", "a.mp4", "--force", status=1))
        self.assertEqual(self.table.read_text(), "mine")

    def test_a_file_without_its_last_row_is_redone_and_also_kept(self):
        edit = b"".join(self.whole.splitlines(keepends=True)[:-1])
        self.table.write_bytes(edit)
        self.assertIn(f"is now {self.table}.kept", self.run_pipeline("shots", "a.mp4"))
        self.assertEqual(self.table.read_bytes(), self.whole)
        self.assertEqual(Path(f"{self.table}.kept").read_bytes(), edit)
        self.assertNotIn("kept", self.run_pipeline("shots", "a.mp4"))

    def test_verify_names_each_change_and_writes_nothing(self):
        self.assertEqual(self.headrace("verify").stdout, "4 files of 1 result: 0 changed\n")
        film = Path("a.mp4").read_bytes()
        Path("a.mp4").write_bytes(film[:-1] + bytes([film[-1] ^ 1]))
        self.table.write_bytes(self.whole.replace(b"1", b"2", 1))
        (self.result / "shots.json").unlink()
        record = self.result / "run.json"
        record.write_text(record.read_text().replace('"ok"', '"OK"'))
        before = tree()
        for folder in "results", self.result:
            self.assertEqual(
                self.headrace("verify", folder, status=1).stdout.splitlines(),
                [
                    f"{record}: has changed",
                    f"{self.table}: has changed",
                    f"{self.result}/shots.json: no such file",
                    f"{Path('a.mp4').resolve()}, the input of {self.result}: has changed",
                    "4 files of 1 result: 4 changed",
                ],
            )
        self.assertEqual(tree(), before)
        os.truncate(record, 10)
        self.assertIn("run.json: cannot be read", self.headrace("verify", status=1).stdout)
        Path("empty").mkdir()
        self.assertIn("holds no result", self.headrace("verify", "empty", status=1).stderr)


class Merging(FreshnessCase):
    def merge(self, *options, status=0):
        return self.run_pipeline("scan-convert", "site", "--merge", "all", *options, status=status)

    def xs(self):
        rows = Path("results/all.scan-convert/cloud.csv").read_text().splitlines()[1:]
        return sorted(float(row.split(",")[0]) for row in rows)

    def test_linked_folders_are_read_once(self):
        for x, file in enumerate(["site/a.csv", "site/b/b.csv", "disk/c/c.csv", "outside.csv"]):
            tile(file, x)
        links = {"flight": "../disk/c", "again": "../disk/c", "a": "b", "b/loop": "..", "up": ".."}
        for name, target in links.items():
            Path("site", name).symlink_to(target)
        self.merge()
        self.assertEqual(self.xs(), [0, 1, 2])
        self.assertIn("3 inputs: 3 done", self.run_pipeline("scan-convert", "site", "-o", "each"))
        self.assertTrue(Path("each/b/b.csv.scan-convert").is_dir())

    def test_a_broken_link_stops_a_merge(self):
        tile("site/a.csv", 0)
        Path("site/flight").symlink_to("../unmounted")
        self.assertIn("site/flight: the link is broken", self.merge(status=1))
        self.assertFalse(Path("results").exists())
        self.merge("--exclude", "flight")

    def test_an_added_tile_is_merged_in_and_a_missing_one_needs_force(self):
        tile("site/b.csv", 1)
        self.merge()
        for x, name in (0, "a"), (2, "c"):
            tile(f"site/{name}.csv", x)
            self.merge()
        self.assertEqual(self.xs(), [0, 1, 2])
        self.assertIn("up to date", self.merge())
        Path("site/b.csv").unlink()
        self.assertIn("b.csv, which this run does not read", self.merge(status=1))
        self.assertEqual(self.xs(), [0, 1, 2])

    def test_status_follows_a_linked_folder_of_results(self):
        tile("site/b/b.csv", 1)
        Path("disk").mkdir()
        Path("results").mkdir()
        Path("results/b").symlink_to("../disk")
        self.run_pipeline("scan-convert", "site")
        self.assertEqual(self.states(), ["done"])


class Names(FreshnessCase):
    def test_the_longest_names_get_results_of_their_own(self):
        names = [
            letter * (n // len(letter.encode())) + end
            for letter in "aé€"
            for n, end in ((241, ".csv"), (250, "1.csv"), (250, "2.csv"))
        ]
        for x, name in enumerate(names):
            tile(f"in/{name}", x)
        command = "scan-convert", "in", "--set", "file={stem}-converted.csv"
        self.assertIn("9 done", self.run_pipeline(*command))
        self.assertIn("9 up to date", self.run_pipeline(*command))
        self.assertEqual(self.states(), ["done"] * 9)
        files = list(Path("results").glob("*.scan-convert/*-converted.csv"))
        self.assertEqual(len({str(file).encode() for file in files}), 9)  # All are still UTF-8.
        self.headrace("verify")

    def test_stem_names_a_table_after_its_input(self):
        film = two_shots("a.mp4")
        stems = {"b.1.mp4": "b.1", "{stem}.mp4": "{stem}", os.fsdecode(b"\xe9.mp4"): "\ufffd"}
        for name, stem in stems.items():
            shutil.copy(film, name)
            command = "shots", name, "--set", "list.csv={stem}.csv"
            self.run_pipeline(*command)
            self.assertTrue(Path("results", f"{name}.shots", f"{stem}.csv").is_file())
            self.assertIn("up to date", self.run_pipeline(*command))
        self.headrace("verify")

    def test_a_stem_cannot_take_another_files_name(self):
        for name, cause in (
            ("run.mp4", "no name for a result file"),
            ("statistics.mp4", "also writes"),
        ):
            suffix = "json" if name == "run.mp4" else "csv"
            settings = "--set", f"list.csv={{stem}}.{suffix}", "--set", "statistics=true"
            self.assertIn(cause, self.run_pipeline("shots", two_shots(name), *settings, status=1))


if __name__ == "__main__":
    main()
