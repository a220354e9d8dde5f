"""The benchmark command makes its table and never times a wrong result. Speed is not tested."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

from program import PROGRAM, PROJECT, Case, main, two_shots, use_peers

try:
    import numpy  # noqa: F401
except ImportError as error:
    use_peers(error)


class Scoreboard(Case):
    def scoreboard(self, *arguments, status=0, programs=Path(PROGRAM).parent):
        command = [sys.executable, "-B", PROJECT / "tests/benchmarks/scoreboard.py", *arguments]
        command += ["--device", "cpu", "--scale", "0.001", "--repeats", "1", "--bin", programs]
        environment = {name: text for name, text in os.environ.items() if name != "HEADRACE_CORPUS"}
        done = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=300)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def rows(self, *arguments, **options):
        """Returns each row's cells by their headings."""
        done = self.scoreboard(*arguments, **options)
        hardware, blank, headings, _, *lines = done.stdout.splitlines()
        self.assertRegex(hardware, r"\d+ cores.*Headrace \d")
        self.assertEqual(blank, "")
        for line in lines:
            self.assertIn(line, done.stderr)
        names = [cell.strip() for cell in headings.split("|")]
        return [dict(zip(names, map(str.strip, line.split("|")), strict=True)) for line in lines]

    def corrupting_program(self, name, edit):
        """Returns a folder with a wrapper of headrace that edits result files of this name."""
        script = Path("bin/headrace")
        script.parent.mkdir()
        corrupt = shlex.join(
            ["find", os.getcwd(), "-name", name, "-exec", "sed", "-i", edit, "{}", "+"]
        )
        script.write_text(f'#!/bin/sh\n{shlex.quote(PROGRAM)} "$@" && {corrupt}\n')
        script.chmod(0o755)
        return script.parent

    def test_the_table_has_a_row_for_each_figure(self):
        shots, report, scenedetect, analysis, pairs = self.rows(
            "shots-360p", "pairs", "--film", two_shots("film.mp4")
        )
        self.assertRegex(shots["Headrace"], r"^[\d,.]+ frames/s$")
        self.assertRegex(shots["Peer"], r"^`scdet`: [\d,.]+ frames/s$")
        self.assertRegex(shots["Ratio"], r"^[\d.]+×$")
        self.assertRegex(shots["Share of the ceiling"], r"% of decoding alone$")
        self.assertEqual(shots["Target"], "≥ 1×")
        self.assertRegex(report["Ratio"], r"^[\d.]+× its time$")
        is_absent = scenedetect["Peer"] == "PySceneDetect: not installed"
        self.assertEqual(scenedetect["Missed"] == "not measured", is_absent)
        self.assertEqual(analysis["Target"], "–")
        self.assertIn("G pairs/s", pairs["Headrace"])

    def test_a_wrong_result_is_not_timed_and_the_other_jobs_go_on(self):
        programs = self.corrupting_program("histogram.csv", "$s/$/1/")
        pairs, product, _ = self.rows(
            "pairs", "product", "--keep", "kept", status=1, programs=programs
        )
        self.assertEqual(pairs["Job"], "pairs")
        self.assertRegex(pairs["Headrace"], r"^\*\*FAILED\*\*: wrong result: a bin differs")
        self.assertRegex(product["Headrace"], r"^[\d.]+ .?s$")

    def test_cuts_on_the_wrong_frames_are_refused(self):
        film = two_shots("film.mp4")
        Path("film.json").write_text('{"frames": 50, "cuts": [20]}')
        (row,) = self.rows("shots-360p", "--film", film, status=1)
        self.assertIn("wrong result: 1 of 3 cuts found, and 2 false", row["Headrace"])

    def test_every_shipped_pipeline_is_timed(self):
        script = "import shipped; print(*(c.pipeline for d in shipped.CASES.values() for c in d))"
        timed = subprocess.check_output(
            [sys.executable, "-Bc", script], cwd=PROJECT / "tests/benchmarks", text=True
        )
        self.assertCountEqual(
            timed.split(), [file.stem for file in PROJECT.glob("pipelines/*.yaml")]
        )

    def test_it_says_what_is_missing(self):
        self.assertRegex(self.scoreboard("--list").stdout, r"(?m)^pairs +cpu cuda ")
        self.assertIn("no job is called pears", self.scoreboard("pears", status=2).stderr)
        (row,) = self.rows("cleaning", status=1)
        self.assertIn("set HEADRACE_CORPUS, or name one with --scan", row["Headrace"])


if __name__ == "__main__":
    main()
