"""Results that a release has stored stay valid, and a newer Headrace is not "other settings"."""

import json
import shutil
import struct
import subprocess
import zlib
from pathlib import Path

from program import PROGRAM, PROJECT, Case, load, main, pixels_of, results
from terrain_test import Raster, directory_of

NOTES = Path("results/film.mp4.shots/my notes.txt")
STAMPS = "  gained: {use: table.write, from: frames.stamps, with: {file: gained.csv}}\n"


def striped_rows(file):
    """Returns the cells of a GeoTIFF file of format 1, which has deflated strips."""
    data = Path(file).read_bytes()
    tags = directory_of(data, 4)
    cells = b"".join(
        zlib.decompress(data[at : at + size]) for at, size in zip(tags[273], tags[279], strict=True)
    )
    return [list(row) for row in struct.iter_unpack(f"<{tags[256][0]}f", cells)]


def as_released(name, data):
    """Returns what a list of shots or findings says, apart from what it has gained."""
    data = data.replace(b"frozen", b"bars")  # The film's colour bars were taken for a freeze.
    if columns := {"shots.csv": 10, "film-check.csv": 5}.get(name):
        return [line.split(b",")[:columns] for line in data.splitlines()]
    # The timeline also holds the absolute path of the film.
    ignored = "timecode", "end_timecode", "timecode_breaks", "target_url"
    ignored += "programme", "loudness", "score"

    def kept(members):
        members = {key: value for key, value in members if key not in ignored}
        return {key: value for key, value in members.items() if value != {}}

    return json.loads(data, object_pairs_hook=kept)


class Released(Case):
    def setUp(self):
        super().setUp()
        subprocess.run(["tar", "-xf", PROJECT / "tests/data/format-1.tar.gz"], check=True)
        self.commands = [line.split() for line in Path("commands.txt").read_text().splitlines()]

    def assert_all_done(self):
        listing = json.loads(self.headrace("status", "--json").stdout)
        self.assertEqual([each["status"] for each in listing["results"]], ["done"] * 7)
        self.assertIn("of 7 results: 0 changed", self.headrace("verify").stdout)

    def upgraded(self, **edits):
        """Returns a copy of the program. Each edit replaces a text in an installed pipeline."""
        prefix = Path(PROGRAM).parents[1]
        for part in "lib", "share/headrace":
            shutil.copytree(prefix / part, Path("new", part), dirs_exist_ok=True)
        Path("new/bin").mkdir(exist_ok=True)
        for name, (old, new) in edits.items():
            file = Path("new/share/headrace/pipelines", name.replace("_", "-") + ".yaml")
            self.assertIn(old, file.read_text())
            file.write_text(file.read_text().replace(old, new, 1))
        return shutil.copy(PROGRAM, "new/bin")

    def test_a_changed_default_is_no_reason_to_replace_a_result_that_asked_otherwise(self):
        (command,) = (command for command in self.commands if "volume-filter" in command)
        for setting in "type=int16", "file.type=int16":
            said = self.headrace(*command, "--set", setting, status=1).stderr
            self.assertIn("was made with other settings", said)

    def test_the_stored_commands_run_again(self):
        self.assert_all_done()
        before = results("results")
        stored = {
            path: striped_rows(Path("results", path)) for path in before if path.suffix == ".tif"
        }
        pictures = {
            path: pixels_of(Path("results", path)) for path in before if path.suffix == ".png"
        }
        for command in self.commands:
            self.headrace(*command)
        self.assert_all_done()
        after = results("results")
        # Views are now shaded and framed anew, so only their files and keys can be compared.
        views = Path("scan.las.scan-views")
        keys = [json.loads(files[views / "views.json"]).keys() for files in (before, after)]
        self.assertLessEqual(*keys)
        self.assertLessEqual(
            *({p for p in files if p.parent == views} for files in (before, after))
        )
        for files in before, after, pictures:
            for path in [path for path in files if path.parent == views]:
                del files[path]
        # GeoTIFF is now tiled, so only the cells can be compared.
        self.assertEqual(len(stored), 2)
        for path, rows in stored.items():
            self.assertEqual(Raster(Path("results", path)).rows, rows)
            del before[path], after[path]
        # PNG is compressed by another library, so only the pixels can be compared.
        for path, pixels in pictures.items():
            self.assertTrue(pixels_of(Path("results", path)) == pixels, path)
            del before[path], after[path]
        for files in before, after:
            for path in list(files):
                if (
                    path.name in ("shots.json", "shots.csv", "shots.otio")
                    or path.stem == "film-check"
                ):
                    files[path] = as_released(path.name, files[path])
                if path.name in ("shots.xml", "shots.ale", "report.html"):
                    del files[path]
        self.assertEqual(after.keys(), before.keys())
        for path, held in before.items():
            self.assertEqual(after[path], held, path)

    def test_its_commands_run_again_on_inputs_that_have_lost_their_times(self):
        notes = NOTES.read_bytes()
        for file in Path("in").iterdir():
            file.touch()
        for command in self.commands:
            self.assertNotIn("up to date", self.headrace(*command).stderr)
        self.assert_all_done()
        self.assertEqual(NOTES.read_bytes(), notes)

    def test_its_commands_run_again_once_pipelines_have_gained_stages(self):
        program = self.upgraded(
            shots=(
                "stages:\n",
                "  gained: {default: true}\nstages:\n" + STAMPS.replace("}}", "}, when: $gained}"),
            ),
            scan_clean=(
                "  file: {use: points.write, from: thin,",
                "  gained: {use: points.crop, from: thin}\n"
                "  file: {use: points.write, from: gained,",
            ),
        )
        notes = NOTES.read_bytes()
        other = *self.commands[1][:-1], "sensitivity=0.7"
        self.assertIn(
            "other settings (sensitivity=0.6)",
            self.headrace(*other, status=1, program=program).stderr,
        )
        for command in self.commands:
            self.headrace(*command, program=program)
        for result in "film.mp4.shots", "film.mp4.shots-report":
            self.assertTrue(Path("results", result, "gained.csv").is_file())
        self.assertIn("gained", load("results/scan.las.scan-clean/run.json")["pipeline"]["stages"])
        self.assert_all_done()
        self.assertEqual(NOTES.read_bytes(), notes)

    def test_a_new_param_that_changes_an_option_is_not_other_settings(self):
        source = "stages:\n  slices: {use: volume.read, with: {"
        gained = f"  pitched: {{default: true}}\n{source}pitched: $pitched, "
        program = self.upgraded(volume_filter=(source, gained))
        (command,) = (command for command in self.commands if "volume-filter" in command)
        self.headrace(*command, program=program)
        self.assertTrue(load("results/ct.nii.volume-filter/run.json")["params"]["pitched"])

    def test_a_new_default_is_not_other_settings_but_a_users_edit_is(self):
        own = Path("own.yaml")
        own.write_text("stages:\n  inner: {use: shots}\n")
        commands = [("run", pipeline, "in/film.mp4", "-o", "fresh") for pipeline in ("shots", own)]
        for command in commands:
            self.headrace(*command)
        program = self.upgraded(shots=("default: 0.5", "default: 0.4"))
        for command in commands:
            said = self.headrace(*command, "--dry-run", program=program).stderr
            self.assertIn("another version of its pipeline", said)
            self.headrace(*command, program=program)
        own.write_text(own.read_text() + "  more: {use: film-check}\n")
        self.assertIn(
            "other settings", self.headrace(*commands[1], status=1, program=program).stderr
        )


if __name__ == "__main__":
    main()
