"""Tests `headrace.run`, and `python.call` in the workers of the command line."""

import os
import shutil
from pathlib import Path

import headrace
from package import PLACE, PythonCase, write
from program import DEVICE, cuts, entries, main, two_shots

PIPELINE = """
    stages:
      frames: {use: video.decode, with: {path: $input}}
      gray: {use: video.gray, from: frames}
      scores: {use: python.call, from: gray, with: {file: model.py, function: score%s}}
      file: {use: table.write, from: scores, with: {file: scores.csv}}
"""


def run(*arguments, **options):
    return headrace.run(*arguments, device=DEVICE, quiet=True, **options)


def pipeline_with(source, options=""):
    write("own/model.py", source)
    return write("own/score.yaml", PIPELINE % options)


def last_row(result):
    return (result.folder / "scores.csv").read_text().splitlines()[-1].split(",")


class Run(PythonCase):
    def test_results_failures_and_resuming(self):
        Path("reels").mkdir()
        whole = two_shots("reels/a.mkv", "-g", 5).read_bytes()
        Path("reels/b.mkv").write_bytes(whole[: len(whole) * 3 // 4])
        Path("reels/c.mp4").write_text("no film")
        seen = []
        results = run("shots", "reels/", output="out", sensitivity=0.6, on_result=seen.append)
        self.assertCountEqual(seen, results)
        self.assertEqual(
            [(str(r.input), r.status) for r in results],
            [("reels/a.mkv", "ok"), ("reels/b.mkv", "damaged"), ("reels/c.mp4", "failed")],
        )
        self.assertEqual(cuts(results[0].folder), [25])
        self.assertTrue(results[1].warnings and results[2].error)
        again = run("shots", Path("reels"), "out", sensitivity=0.6, exclude="c.*")
        self.assertEqual(
            [(r.status, r.was_up_to_date) for r in again], [("ok", True), ("damaged", True)]
        )
        (refused,) = run("shots", ["reels/a.mkv"], "out")
        self.assertIn("other settings", refused.error)
        (planned,) = run("shots", ["reels/a.mkv"], "out", force=True, dry_run=True)
        self.assertEqual(planned.status, "to do")

    def test_a_collection_and_an_odd_name(self):
        film = two_shots("film.mp4").rename(os.fsdecode(b"-\xe9 1.mp4"))
        results = run("film-ingest", film)
        self.assertEqual((results[0].input, results.collection.status), (film, "ok"))
        self.assertTrue(results[0].folder.is_dir() and results.collection.folder.is_dir())

    def test_a_pipeline_that_is_built_in_code(self):
        pipeline = headrace.Pipeline("shots").add("levels", "image.statistics", "frames")
        pipeline.add("file", "table.write", "levels", file="levels.csv")
        (result,) = run(pipeline, two_shots("film.mp4"))
        self.assertTrue((result.folder / "levels.csv").exists())
        self.assertTrue(run(pipeline, "film.mp4")[0].was_up_to_date)
        self.assertIn("other settings", run(pipeline.remove("file"), "film.mp4")[0].error)
        with self.assertRaisesRegex(TypeError, "python.call"):
            run(pipeline.add("f", len, "levels"), "film.mp4")

    def test_wrong_requests(self):
        Path("empty").mkdir()
        with self.assertRaisesRegex(headrace.PipelineError, 'did you mean "sensitivity"'):
            run("shots", "empty", sensitivty=1)
        with self.assertRaisesRegex(headrace.PipelineError, "--jobs"):
            run("shots", "empty", jobs=0)
        with self.assertRaisesRegex(headrace.Error, "empty"):
            run("shots", "empty")
        with self.assertRaisesRegex(headrace.Error, "^the list of inputs is empty$"):
            run("shots", Path("empty").glob("*.mp4"))
        with self.assertRaisesRegex(TypeError, r"as in \['--shard', '0/2'\]"):
            run("shots", "empty", options="--shard 0/2")
        with self.assertRaisesRegex(headrace.PipelineError, 'did you mean "list"'):
            headrace.Pipeline("shots").remove("lst").run("empty", device="cpu")
        with self.assertRaisesRegex(TypeError, "one output"):
            headrace.Pipeline("shots").stream("empty", take=["times"])

    def test_the_command_is_the_program(self):
        self.assertEqual(self.command("--version").stdout, f"headrace {headrace.__version__}\n")
        self.assertEqual(self.command("stages").stdout, self.headrace("stages").stdout)
        self.assertIn("unknown command", self.command("runn", status=2).stderr)
        script = self.command("submit", "shots", two_shots("film.mp4"), "--dry-run").stdout
        self.assertIn("'-m' 'headrace' 'run'", script)


class Call(PythonCase):
    def setUp(self):
        super().setUp()
        two_shots("film.mp4")

    def test_a_function_makes_a_table(self):
        pipeline = pipeline_with(
            """
            def score(batch, scale, label, data):
                print("got", len(batch), "on", batch.device)
                labels = [label + data.read_text()] * len(batch)
                return {"n": scale * batch.numbers, "label": labels}
            """,
            ", batch: 30, arguments: [scale=2, label=a], data: weights.txt",
        )
        write("own/weights.txt", "b")
        done = self.command("run", pipeline, "film.mp4", "--device", DEVICE)
        self.assertEqual(done.stdout, f"got 30 on {PLACE}\ngot 20 on {PLACE}\n")
        lines = Path("results/film.mp4.score/scores.csv").read_text().splitlines()
        self.assertEqual(
            (len(lines), lines[-1].split(",")[0], lines[-1].split(",")[-2:]),
            (51, "49", ["98", "ab"]),
        )

    def test_editing_the_code_or_the_data_puts_results_out_of_date(self):
        source = """
            from helper import offset
            def score(batch, data):
                return [%d + offset + int(data.read_text())] * len(batch)
        """
        pipeline = pipeline_with(source % 1, ", data: weights.txt")
        write("own/helper.py", "from plain_folder.link import offset")
        write("own/plain_folder/link.py", "from package_of_mine.part import offset")
        write("own/package_of_mine/__init__.py", "")
        write("own/package_of_mine/part.py", "offset = 10")
        write("own/weights.txt", "100")
        self.assertEqual(last_row(run(pipeline, "film.mp4")[0])[-1], "111")
        write("own/unrelated.py", "")
        self.assertTrue(run(pipeline, "film.mp4")[0].was_up_to_date)
        for file, text, total in [
            ("model.py", source % 2, "112"),
            ("package_of_mine/part.py", "offset = 2 * 10", "122"),
            ("weights.txt", "200", "222"),
        ]:
            write(Path("own", file), text)
            (result,) = run(pipeline, "film.mp4")
            self.assertEqual((result.error, last_row(result)[-1]), ("", total))

    def test_an_exception_or_a_crash_fails_only_its_input(self):
        pipeline = pipeline_with("""
            import os
            def score(batch):
                if batch.shape[1] == 48:
                    os.abort()
                return [1 // (batch.shape[1] - 120)] * len(batch)
        """)
        films = [
            "film.mp4",
            two_shots("raises.mp4", "-s", "160x120"),
            two_shots("z.mp4", "-s", "64x48"),
        ]
        results = run(pipeline, films)
        self.assertEqual([result.status for result in results], ["ok", "failed", "failed"])
        self.assertRegex(results[1].error, r'(?s)^ZeroDivisionError.*model.py", line 6, in score')
        self.assertIn("crashed", results[2].error)
        log = self.command("run", pipeline, "raises.mp4", "--device", DEVICE, status=1).stderr
        self.assertRegex(
            log, r'raises.mp4: ZeroDivisionError.*\n  Traceback.*\n.*model.py", line 6'
        )

    def test_files_that_cannot_be_loaded(self):
        for source, words in [
            ("def other(batch): pass", "has no function 'score'; it has other"),
            ("def score(:", "SyntaxError"),
            ("import not_installed", "No module named 'not_installed'"),
            ("raise SystemExit(0)", "SystemExit"),
        ]:
            with self.subTest(words):
                self.assertIn(words, run(pipeline_with(source), "film.mp4")[0].error)

    def test_files_as_editors_save_them(self):
        source = "def score(batch):\n    return {'text': ['é'] * len(batch)}\n"
        pipeline = pipeline_with("")
        for saved in (
            source.replace("\n", "\r\n").encode("utf-8-sig"),
            f"# coding: cp1252\n{source}".encode("cp1252"),
        ):
            Path("own/model.py").write_bytes(saved)
            self.assertEqual(last_row(run(pipeline, "film.mp4")[0])[-1], "é")

    def test_inputs_take_turns_and_share_one_import(self):
        pipeline = pipeline_with("""
            import time
            open("imports", "a").write("x")
            inside = []
            def score(batch):
                inside.append(1)
                time.sleep(0.01)
                found = len(inside)
                inside.pop()
                assert found == 1
                return [0] * len(batch)
        """)
        films = [shutil.copy("film.mp4", f"{n}.mp4") for n in range(4)]
        self.assertEqual(
            [result.error for result in run(pipeline, films, jobs=4, workers=1)], [""] * 4
        )
        self.assertEqual(Path("imports").read_text(), "x")

    def test_check_and_explain_run_no_code(self):
        pipeline = pipeline_with("open('ran', 'w')")
        for program in self.command, self.headrace:
            program("check", pipeline)
            self.assertRegex(
                program("explain", pipeline).stdout, "runs the Python code in .*own/model.py"
            )
        self.command("run", pipeline, "film.mp4", "--dry-run")
        self.assertIn("has no Python", self.headrace("run", pipeline, "film.mp4", status=1).stderr)
        self.assertFalse(Path("ran").exists())

    def test_ctrl_c_stops_a_stalled_function_and_leaves_no_result(self):
        pipeline = pipeline_with("""
            import time
            def score(batch):
                open("begun", "w").close()
                time.sleep(1000)
        """)
        status, output = self.interrupted(
            "-m", "headrace", "run", str(pipeline), "film.mp4", "--device", DEVICE
        )
        self.assertEqual((status, "Interrupted" in output), (130, True))
        os.remove("begun")
        call = f"import headrace; headrace.run('{pipeline}', 'film.mp4', device='{DEVICE}')"
        self.assertRegex(self.interrupted("-c", call)[1], "KeyboardInterrupt\n$")
        self.assertEqual(entries("results"), [])


if __name__ == "__main__":
    main()
