"""Tests how inputs are found and results are replaced, and that no user's file is ever lost."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

from program import PROGRAM, Case, cuts, entries, ffmpeg, load, main, repeated, tree, two_shots

RESULT = Path("results/a.mp4.shots-otsu")


def without_failure_notes(folder="."):
    return {path: held for path, held in tree(folder).items() if not path.endswith(".failed")}


class Inputs(Case):
    def test_a_bad_input_gets_one_line_and_leaves_no_result(self):
        two_shots("a.mp4")
        Path("empty.mp4").touch()
        Path("notes.txt").write_text("Reel 12: scratches throughout.\n" * 200)
        Path("noise.mp4").write_bytes(bytes(range(256)) * 100)
        Path("half.mp4").write_bytes(Path("a.mp4").read_bytes()[:5000])
        Path("list.mp4").write_text("ffconcat version 1.0\nfile a.mp4\n")
        os.mkfifo("pipe.mp4")
        ffmpeg("-f", "lavfi", "-i", "sine=d=1", "sound.mkv")
        ffmpeg("-i", "a.mp4", "-frames:v", "1", "still.png")
        causes = {
            "missing.mp4": "no such file",
            "empty.mp4": "the file is empty",
            "notes.txt": "not a video file",
            "noise.mp4": "not a video file",
            "half.mp4": "index is missing",
            "list.mp4": "not a video file",
            "pipe.mp4": "not a regular file",
            "sound.mkv": "no video stream",
            "still.png": "still picture",
        }
        lines = self.shots("--quiet", *causes, status=1)
        self.assertEqual(len(lines), len(causes))
        for line, (name, cause) in zip(sorted(lines), sorted(causes.items()), strict=True):
            self.assertRegex(line, f"^{name}: .*{cause}")
        self.assertEqual(without_failure_notes("results"), {})
        self.shots("empty.mp4", "a.mp4", "missing.mp4", status=1)
        self.assertEqual(entries("results"), [RESULT])

    def test_a_folder_is_searched_to_any_depth(self):
        film = two_shots("a.mp4")
        odd = os.fsdecode(b"caf\xe9 $x.mp4")
        for name in (
            "B.MP4",
            "x/y/a.mp4",
            odd,
            ".hidden.mp4",
            ".trash/a.mp4",
            "a.txt",
            "a_proxy.mp4",
        ):
            Path("in", name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(film, Path("in", name))
        Path("in/link").symlink_to("x")
        self.shots("in", "in/B.MP4", "-o", "in/out", "--exclude", "*_proxy.*")
        shutil.copy(film, "in/out/B.MP4.shots-otsu/piece.mp4")
        lines = self.shots("in", "-o", "in/out", "--exclude", "*_proxy.*")
        self.assertEqual(lines[-1], "3 inputs: 0 done, 3 up to date, 0 failed")
        for name in "B.MP4", "x/y/a.mp4", odd:
            self.assertEqual(cuts(f"in/out/{name}.shots-otsu"), [25])
        self.assertEqual(len(self.shots("in", "--include", "x/*", "--dry-run")), 1)
        lines = self.shots("in", "--exclude", "x/y/", "--exclude", "*_proxy.*", "--dry-run")
        self.assertEqual(lines[-1], "2 inputs: 2 to do, 0 up to date, 0 failed")
        self.assertIn("holds no file", self.shots("in", "--include", "*.mov", status=1)[0])

    def test_square_brackets_are_part_of_a_name(self):
        for folder in "[1931] reels, [final]", "[raw]":
            Path(folder).mkdir()
            two_shots(f"{folder}/a.mp4")
            (line,) = self.shots(folder, "-o", "[out]", "--dry-run")
            self.assertTrue(line.startswith(f"{folder}/a.mp4: would run"), line)
            self.assertTrue(line.endswith("-> [out]/a.mp4.shots-otsu"), line)

    def test_inputs_that_would_share_a_result_are_refused(self):
        Path("b").mkdir()
        lines = self.shots(two_shots("a.mp4"), two_shots("b/a.mp4"), status=2)
        self.assertIn("would share a result folder", lines[0])
        self.assertFalse(Path("results").exists())
        self.shots("gone/a.mp4", "a.mp4", "b/a.mp4", status=2)
        lines = self.shots("gone/a.mp4", "a.mp4", "./a.mp4", "lost/a.mp4", "--dry-run", status=1)
        self.assertEqual(lines[-1], "3 inputs: 1 to do, 0 up to date, 2 failed")

    def test_damage_is_recorded_and_fails_under_strict(self):
        film = two_shots("a.mp4", "-movflags", "faststart", seconds=2)
        os.truncate(film, film.stat().st_size // 2)
        self.assertIn("--strict", self.shots(film, "--strict", status=1)[0])
        self.assertEqual(without_failure_notes("results"), {})
        self.assertIn("damaged", self.shots(film, "--quiet")[0])
        record = load(RESULT / "run.json")
        self.assertEqual(record["status"], "damaged")
        self.assertEqual(list(record["warnings"][0]), ["code", "message", "count"])
        self.assertIn("damaged", self.shots(film, "--quiet")[0])
        self.shots(film, "--strict", status=1)

    def test_a_broken_link_in_a_folder_fails(self):
        Path("gone.mp4").symlink_to("nowhere")
        self.assertEqual(self.shots(".", status=1), ["./gone.mp4: no such file"])

    def test_two_files_that_swap_places_are_other_settings(self):
        stages = "stages:\n  a: {use: video.decode, with: {path: %s}}\n"
        stages += "  b: {use: video.decode, with: {path: %s}}\n"
        shutil.copy(two_shots("a.mp4"), "b.mp4")
        for paths, status in (("$input", "b.mp4"), 0), (("b.mp4", "$input"), 1):
            Path("two.yaml").write_text(stages % paths)
            self.headrace("run", "two.yaml", "a.mp4", status=status)


class SecondRuns(Case):
    def setUp(self):
        super().setUp()
        self.shots(two_shots("a.mp4"))

    def refused(self, cause, *arguments):
        before = tree()
        (line,) = self.shots(*arguments, status=1)
        self.assertIn(cause, line)
        self.assertEqual(without_failure_notes(), before)

    def test_the_record(self):
        record = load(RESULT / "run.json")
        self.assertEqual((record["format"], record["status"], record["warnings"]), (1, "ok", []))
        self.assertEqual(record["files_read"][0]["size"], Path("a.mp4").stat().st_size)
        self.assertEqual(
            [file["path"] for file in record["files_written"]], ["shots.csv", "shots.json"]
        )
        self.assertEqual(list(record["stages"][0]), ["name", "device", "seconds"])

    def test_threads_and_mount_point_do_not_count(self):
        Path("mount").mkdir()
        shutil.copy2("a.mp4", "mount")
        before = tree()
        self.assertIn("up to date", self.shots("mount/a.mp4", "--threads", "1")[0])
        self.assertEqual(tree(), before)

    def test_a_changed_input_or_a_lost_file_is_redone(self):
        two_shots("a.mp4", seconds=2)
        self.assertIn("older than a change to a.mp4", self.shots("a.mp4", "--dry-run")[0])
        self.assertEqual(cuts(RESULT), [25])
        self.shots("a.mp4")
        self.assertEqual(cuts(RESULT), [50])
        (RESULT / "shots.json").unlink()
        self.shots("a.mp4")
        self.assertEqual(cuts(RESULT), [50])

    def test_an_emptied_file_is_redone_and_a_lost_record_by_force(self):
        (RESULT / "shots.json").write_text("")
        self.shots("a.mp4")
        self.assertEqual(cuts(RESULT), [25])
        (RESULT / "run.json").write_text("")
        self.refused("--force adds", "a.mp4")
        self.shots("a.mp4", "--force")
        self.assertEqual(sorted(os.listdir(RESULT)), ["run.json", "shots.csv", "shots.json"])

    def test_other_settings_need_force(self):
        stored = load(RESULT / "run.json")["params"]["share"]
        self.refused(f"other settings (share={stored});", "a.mp4", "--set", "share=1")
        self.refused("other settings (list.csv unset);", "a.mp4", "--set", "list.csv=list.csv")
        said = self.headrace("run", "shots", "a.mp4", "--name", "shots-otsu", status=1).stderr
        self.assertIn("other settings (the pipeline shots-otsu);", said)
        self.shots("a.mp4", "--set", "share=1", "--name", "strict")
        self.assertEqual((cuts(RESULT), cuts("results/a.mp4.strict")), ([25], []))
        self.shots("a.mp4", "--set", "share=1", "--force")
        self.assertEqual(cuts(RESULT), [])

    def test_another_inputs_result_stays(self):
        Path("b").mkdir()
        self.refused("was made from", two_shots("b/a.mp4", seconds=2))

    def test_a_failure_keeps_the_last_result(self):
        Path("a.mp4").write_text("no longer a film")
        self.refused("not a video", "a.mp4", "--force")

    def test_added_files_survive_force(self):
        (RESULT / "notes/empty").mkdir(parents=True)
        (RESULT / "notes/reel.txt").write_text("mine")
        (RESULT / "film").symlink_to("../../a.mp4")
        RESULT.chmod(0o770)
        self.shots("a.mp4", "--force", "--set", "list.csv=list.csv")
        self.assertEqual(RESULT.stat().st_mode & 0o777, 0o770)
        self.assertEqual(
            sorted(os.listdir(RESULT)), ["film", "list.csv", "notes", "run.json", "shots.json"]
        )
        self.assertEqual((RESULT / "notes/reel.txt").read_text(), "mine")
        self.assertTrue((RESULT / "notes/empty").is_dir())
        self.assertEqual(os.listdir("results"), [RESULT.name])

    def test_edited_files_survive_force(self):
        for name in "run.json", "shots.csv":
            original = (RESULT / name).read_text()
            (RESULT / name).write_text(original.replace("1", "2", 1))
            self.assertIn("up to date", self.shots("a.mp4")[0])
            self.refused(f"{name} has been edited", "a.mp4", "--force")
            (RESULT / name).write_text(original)

    def test_a_users_file_is_not_overwritten_by_a_new_one(self):
        (RESULT / "list.csv").write_text("mine")
        self.refused(
            "list.csv is not as Headrace wrote it", "a.mp4", "--force", "--set", "list.csv=list.csv"
        )

    def test_what_stands_in_a_results_place_stays(self):
        Path("results/a.mp4.file").write_text("mine")
        self.refused("in the way", "a.mp4", "--name", "file", "--force")
        Path("results/a.mp4.folder").mkdir()
        Path("results/a.mp4.folder/shots.csv").write_text("mine")
        self.refused("no readable run.json", "a.mp4", "--name", "folder")
        self.refused("shots.csv is not as", "a.mp4", "--name", "folder", "--force")

    def start_long_run(self):
        """Returns the process, and the hidden folder that it writes in."""
        Path("long").mkdir(exist_ok=True)
        repeated("a.mp4", 4000, "long/a.mp4")
        command = [PROGRAM, "run", "shots-otsu", "long/a.mp4", "--force", "--device", "cpu"]
        child = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        self.addCleanup(child.wait)
        self.addCleanup(child.kill)
        while not (drafts := list(Path("results").glob(".*.new"))):
            self.assertIsNone(child.poll())
            time.sleep(0.01)
        return child, drafts[0]

    def test_ctrl_c_leaves_the_last_result_and_nothing_else(self):
        before = tree("results")
        child, _ = self.start_long_run()

        child.send_signal(signal.SIGINT)
        self.assertEqual(child.wait(60), 130)
        self.assertEqual(tree("results"), before)

    def test_a_crash_between_the_two_renames_is_undone(self):
        (RESULT / "notes.txt").write_text("mine")
        before = tree("results")
        child, draft = self.start_long_run()
        child.kill()
        child.wait()
        RESULT.rename(draft.with_suffix(".old"))
        self.assertIn("up to date", self.shots("a.mp4")[0])
        self.assertEqual(tree("results"), before)

    def test_a_crash_after_the_two_renames_is_completed(self):
        child, draft = self.start_long_run()
        child.kill()
        child.wait()
        old = Path(shutil.copytree(RESULT, draft.with_suffix(".old")))
        (old / "notes.txt").write_text("mine")
        self.shots("a.mp4")
        self.assertEqual(os.listdir("results"), [RESULT.name])
        self.assertEqual(
            sorted(os.listdir(RESULT)), ["notes.txt", "run.json", "shots.csv", "shots.json"]
        )


if __name__ == "__main__":
    main()
