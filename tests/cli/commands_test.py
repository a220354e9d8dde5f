"""Tests the commands, their messages and their exit statuses."""

import json
import os
import pty
import shutil
import subprocess
from pathlib import Path

from program import PROGRAM, PROJECT, Case, cuts, ffmpeg, load, main, repeated, two_shots

OTSU = """description: Otsu threshold of every frame
params:
  batch: {default: 32, help: Frames in one item}
stages:
  frames: {use: video.decode, with: {path: $input, batch: $batch}}
  gray: {use: video.gray, from: frames}
  histogram: {use: video.frame_histogram, from: gray}
  threshold: {use: video.otsu, from: histogram}
  table: {use: table.write, from: threshold, with: {file: otsu.csv}}
"""
PREFIX = Path(PROGRAM).parent.parent


class Commands(Case):
    def test_help_has_examples(self):
        for command in [], ["run"], ["check"], ["explain"], ["stages"], ["pipelines"], ["info"]:
            self.assertIn("Examples:\n  headrace ", self.headrace(*command, "--help").stdout)

    def test_help_on_a_pipeline_lists_its_params_and_those_it_inherits(self):
        self.assertIn("--set sensitivity=0.5 ", self.headrace("run", "shots-report", "-h").stdout)
        self.assertEqual(self.headrace("help", "run").stdout, self.headrace("run", "-h").stdout)

    def test_a_plugin_that_is_not_loaded_is_named_as_the_cause(self):
        Path("a.yaml").write_text("stages:\n  a: {use: film.invert}\n")
        message = self.headrace("check", "a.yaml", status=2).stderr
        self.assertIn("--plugin-path", message)
        self.assertNotIn("did you mean", message)

    def test_a_search_tells_what_it_passed_over_and_can_take_earlier_results(self):
        Path("in").mkdir()
        for name in "a.xyz", "b.xyz", "c.xyz.bak":
            Path("in", name).write_text("1 2 3\n4 5 6\n")
        done = self.headrace("run", "scan-convert", "in", "--set", "format=las")
        self.assertIn("passed over: in/c.xyz.bak\n", done.stderr)
        second = "run", "scan-convert", "results", "--name", "again"
        self.assertIn("--in-results", self.headrace(*second, status=1).stderr)
        self.assertIn("2 inputs: 2 done", self.headrace(*second, "--in-results").stderr)
        self.assertIn("2 inputs: 0 done, 2 up", self.headrace(*second, "--in-results").stderr)
        self.assertTrue(Path("results/b.xyz.scan-convert/cloud.las.again/cloud.las").exists())
        self.assertIn("\n4 done, 0 damaged, 0 failed", self.headrace("status").stdout)
        self.assertIn(" of 4 results: 0 changed", self.headrace("verify").stdout)

    def test_a_wrong_command_gets_one_line_and_status_2(self):
        two_shots("a.mp4")
        run = ["run", "shots-otsu", "a.mp4"]
        for arguments, cause in [
            (["rnu"], 'did you mean "run"?'),
            (["run", "shots-otsu"], "INPUT is required"),
            (["run", "shot-otsu", "a.mp4"], 'did you mean "shots-otsu"?'),
            (["run", "a.mp4", "shots-otsu"], "the pipeline comes before the inputs"),
            (["run", "a.mp4"], "the pipeline comes before the inputs"),
            (["run", "report", "a.mp4"], "choose from shots-report"),
            ([*run, "--froce"], 'did you mean "--force"?'),
            ([*run, "--share", "0.5"], "takes --set NAME=VALUE"),
            ([*run, "--set", "batch=8", "share=0.5"], "a --set of its own"),
            ([*run, "--set", "colour=red"], "choose from "),
            (["check", "no.yaml"], "no.yaml: No such file"),
            (["stages", "otsu"], 'did you mean "video.otsu"?'),
            ([*run, "--set", "share=2"], "a number from 0 to 1"),
            ([*run, "--device", "cuda:99"], "--device cuda:99: "),
            ([*run, "--device", "tpu"], "auto, cpu, cuda or cuda:N"),
            ([*run, "--set", "frames.path=b.mp4"], "would not read its inputs"),
            ([*run, "--set", "share=x", "--set", "votes.share=1"], "no option takes $share"),
            ([*run, "-o", "a.mp4/x"], "-o needs a folder"),
            ([*run, "--threads", "0"], "--threads"),
            ([*run, "--name", "../x"], "slash"),
            ([*run, "-o", "a.mp4"], "-o needs a folder"),
        ]:
            with self.subTest(arguments):
                (line,) = self.headrace(*arguments, status=2).stderr.splitlines()
                self.assertIn(cause, line)
        self.assertEqual(os.listdir(), ["a.mp4"])

    def test_a_pipeline_of_ones_own(self):
        Path("otsu.yaml").write_text(OTSU)
        self.assertIn("ok, 5 stages", self.headrace("check", "otsu.yaml").stdout)
        done = self.headrace("run", "--set", "batch=7", "otsu.yaml", two_shots("a.mp4"))
        self.assertTrue(done.stderr.startswith("Running on "))
        lines = Path("results/a.mp4.otsu/otsu.csv").read_text().splitlines()
        self.assertEqual(lines[0], "frame,threshold")
        self.assertEqual([int(line.split(",")[0]) for line in lines[1:]], list(range(50)))
        self.assertEqual(load("results/a.mp4.otsu/run.json")["params"], {"batch": 7})
        self.assertNotIn("no stage wrote", done.stderr)

    def test_a_pipeline_without_a_writer_says_so(self):
        Path("idle.yaml").write_text(
            "stages:\n  frames: {use: video.decode, with: {path: $input}}\n"
        )
        said = self.headrace("run", "idle.yaml", two_shots("a.mp4")).stderr
        self.assertIn("but no stage wrote a file", said)

    def test_a_pipeline_as_windows_saves_it_with_names_in_any_script(self):
        text = OTSU.replace("  gray:", "  灰色:").replace("from: gray", "from: 灰色")
        Path("é.yaml").write_text(text.replace("otsu.csv", "ü.csv"), "utf-8-sig", newline="\r\n")
        self.headrace("run", "é.yaml", two_shots("a.mp4"))
        self.assertEqual(len(Path("results/a.mp4.é/ü.csv").read_text().splitlines()), 51)

    def test_alias_bombs_loops_and_paths_outside_the_result_are_refused(self):
        bomb = "a0: &a0 [x, x]\n"
        bomb += "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}, *a{i}]\n" for i in range(25))
        for text, cause in [
            (bomb, "counting what aliases repeat"),
            ("stages: " + "[" * 400_000, "deep"),
            ("stages: {a: {use: p.yaml}}", "inside itself"),
            *(
                (OTSU.replace("otsu.csv", name), "result folder")
                for name in ("../x", "/x", "a/../../x")
            ),
        ]:
            Path("p.yaml").write_text(text)
            self.assertIn(cause, self.headrace("check", "p.yaml", status=2).stderr)

    def test_a_wrong_pipeline_is_refused_before_any_input_is_looked_at(self):
        Path("bad.yaml").write_text(OTSU.replace("from: gray", "from: frames").replace("32", "-1"))
        for command in ["check", "bad.yaml"], ["run", "bad.yaml", "missing.mp4"]:
            lines = self.headrace(*command, status=2).stderr.splitlines()
            places = [line.split(" ")[0] for line in lines]
            self.assertEqual(places, ["bad.yaml:3:20:", "bad.yaml:7:49:"])

    def test_looking_at_pipelines_loads_no_plugin(self):
        for command in ["check", "shots-otsu"], ["explain", "shots-otsu"], ["stages"], ["schema"]:
            loaded = self.headrace(*command, env={**os.environ, "LD_DEBUG": "files"}).stderr
            self.assertIn("libheadrace.so", loaded)
            self.assertNotIn("video.c", loaded)

    def test_listings(self):
        self.assertIn("video.block_compare", self.headrace("stages").stdout)
        self.assertIn(
            "from 0 to 50; the default is 20", self.headrace("stages", "video.shift").stdout
        )
        self.assertIn("shots-otsu", self.headrace("pipelines").stdout)
        Path("copy.yaml").write_text(self.headrace("pipelines", "shots-otsu").stdout)
        text = self.headrace("explain", "copy.yaml", "--device", "cpu").stdout
        self.assertIn("<- blocks (block histograms, with neighbours)", text)

    def test_names_stay_text_in_drawings(self):
        Path("odd.yaml").write_text(OTSU.replace("  table:", "  'a\"]<b>':"))
        for language in "dot", "mermaid":
            drawing = self.headrace("explain", "odd.yaml", "--format", language).stdout
            self.assertIn("#34;", drawing)
            self.assertNotIn("<b>", drawing)

    def test_info(self):
        two_shots("a.mkv", seconds=3).rename("no_extension")
        two_shots("a.mp4", seconds=3)
        ffmpeg("-ss", "0.4", "-i", "a.mp4", "-c", "copy", "trimmed.mp4")
        for name, frames in ("no_extension", 150), ("trimmed.mp4", 140):
            facts = json.loads(self.headrace("info", name, "--json").stdout)
            found = [facts[key] for key in ("format", "frames", "width", "height", "frame_rate")]
            self.assertEqual(found, [1, frames, 320, 240, "25/1"])
        self.assertEqual(self.headrace("info", "b.mp4", status=1).stderr, "b.mp4: no such file\n")

    def test_plugins_come_only_from_where_they_are_asked_for(self):
        folder = PREFIX / "lib/headrace-tests"
        self.headrace("stages", "negative.invert", status=2, cwd=folder)
        self.headrace("stages", "negative.invert", "--plugin-path", folder)
        self.headrace(
            "stages", "negative.invert", env={**os.environ, "HEADRACE_PLUGIN_PATH": str(folder)}
        )

    def test_the_stage_reference_is_up_to_date(self):
        found = self.headrace("stages", "--markdown").stdout
        if "Runs on cpu, cuda" not in found:
            self.skipTest("this build is for the CPU alone")
        self.assertEqual(found, (PROJECT / "docs/stages.md").read_text())

    def example(self, stage, *options):
        text = self.headrace("stages", stage, *options).stdout.partition("\nExample\n")[2]
        Path("example.yaml").write_text(text)
        return text

    def test_the_example_of_a_stage_runs(self):
        self.example("video.write_shots")
        self.headrace("run", "example.yaml", two_shots("a.mp4"))
        shots = load("results/a.mp4.example/shots.json")["shots"]
        self.assertEqual([shot["first"] for shot in shots], [0, 25])

    def test_an_example_takes_a_second_input_of_one_type_from_a_param(self):
        text = self.example("image.compare") + "  file: {use: table.write, from: compare}\n"
        Path("example.yaml").write_text(text)
        repeated(two_shots("a.mp4"), 1, "b.mov")
        self.assertIn("--set b=", self.headrace("run", "example.yaml", "a.mp4", status=2).stderr)
        self.headrace("run", "example.yaml", "a.mp4", "--set", "b=b.mov")
        rows = Path("results/a.mp4.example/table.csv").read_text().splitlines()
        self.assertEqual([row.split(",")[1] for row in rows], ["mse"] + ["0"] * 50)

    def test_the_stage_of_an_outside_plugin_has_an_example(self):
        plugins = "--plugin-path", PREFIX / "lib/headrace-tests"
        self.assertEqual(
            self.example("negative.invert", *plugins),
            "stages:\n"
            "  decode: {use: video.decode, with: {path: $input}}\n"
            "  gray: {use: video.gray, from: decode}\n"
            "  invert: {use: negative.invert, from: gray, with: {white: 255}}\n",
        )

    def test_a_run_ends_by_naming_its_slowest_stage(self):
        Path("a.nrrd").write_bytes(
            b"NRRD0004\ntype: uint8\ndimension: 3\nsizes: 99 99 99\nencoding: raw\n\n"
            + bytes(99**3)
        )
        command = "run", "volume-filter", "a.nrrd", "--device", "cpu"
        said = self.headrace(*command).stderr.splitlines()[-1]
        stages = [
            stage["name"] for stage in load("results/a.nrrd.volume-filter/run.json")["stages"]
        ]
        self.assertRegex(said, rf"^Slowest stage: ({'|'.join(stages)}) \(volume")
        self.assertNotIn("Slowest", self.headrace(*command).stderr)

    def test_a_plugin_that_cannot_be_used_gets_advice(self):
        self.assertRegex(self.headrace("doctor").stdout, r"(?s)decoders: h264.*NVDEC: .*\.nii\.gz")
        for copy in "a", "b":
            shutil.copytree(PREFIX / "lib/headrace-tests", copy)
        both = "--plugin-path", "a", "--plugin-path", "b"
        self.assertIn("rename or remove one", self.headrace("stages", *both, status=2).stderr)
        os.remove("a/negative.cpu.so")
        self.assertIn("install what it needs", self.headrace("doctor", *both[:2], status=1).stdout)
        Path("b/negative.plugin.json").write_text(
            json.dumps({**load("b/negative.plugin.json"), "abi": 0})
        )
        self.assertIn(
            "another Headrace release", self.headrace("stages", *both[2:], status=2).stderr
        )

    def test_a_new_plugin_takes_a_free_name_and_folder(self):
        self.headrace("new-plugin", "tint")
        self.assertIn("use: tint.invert", Path("tint/pipeline.yaml").read_text())
        self.assertLessEqual(len(Path("tint/invert.cpp").read_text().splitlines()), 25)
        for name, cause in ("tint", "exists"), ("video", "another name"), ("a b", "letters"):
            self.assertIn(cause, self.headrace("new-plugin", name, status=2).stderr)

    def test_bash_completes_commands_options_and_names(self):
        for line, expected in [
            ("sch", "schema"),
            ("run --dry", "--dry-run"),
            ("check volume-f", "volume-filter"),
            ("submit volume-f", "volume-filter"),
            ("explain --format m", "mermaid"),
            ("status --format c", "csv"),
            ("stages volume.med", "volume.median"),
        ]:
            words = ["headrace", *line.split()]
            script = (
                f"source {PROJECT}/packaging/headrace.bash; COMP_WORDS=({' '.join(words)});"
                f"COMP_CWORD={len(words) - 1}; _headrace {PROGRAM} {words[-1]} {words[-2]};"
                "echo -n ${COMPREPLY[*]}"
            )
            self.assertEqual(self.headrace("-c", script, program="bash").stdout, expected)

    def test_a_moved_prefix_runs(self):
        for part in "lib", "share":
            shutil.copytree(PREFIX / part, Path("moved", part))
        Path("moved/bin").mkdir()
        program = shutil.copy(PROGRAM, "moved/bin")
        environment = {**os.environ, "LD_DEBUG": "files"}
        done = self.headrace(
            "run", "shots-otsu", two_shots("a.mp4"), program=program, env=environment
        )
        self.assertNotIn(f"{PREFIX}/", done.stderr)
        self.assertEqual(cuts("results/a.mp4.shots-otsu"), [25])

    def test_a_terminal_shows_rate_and_time_left(self):
        film = repeated(two_shots("a.mp4"), 4000, "long.mp4")
        ours, theirs = pty.openpty()
        command = [PROGRAM, "run", "shots-otsu", film, "--device", "cpu"]
        with subprocess.Popen(command, stderr=theirs) as child:
            os.close(theirs)
            shown = b""
            while b" left" not in shown:
                shown += os.read(ours, 4096)
            child.terminate()
        os.close(ours)
        self.assertRegex(
            shown.decode(), r"\[[#-]{20}\] +\d+%  [\d,]+ frames  [\d,]+/s  [\d:]+ left"
        )


if __name__ == "__main__":
    main()
