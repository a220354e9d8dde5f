"""Tests Python functions as stages, in pipelines that are built in code."""

import csv
import threading

import headrace
import numpy as np
from package import PLACE, PythonCase, through, write
from program import DEVICE, main, two_shots


def gray_frames():
    pipeline = headrace.Pipeline().add("frames", "video.decode", path="$input", batch=7)
    return pipeline.add("gray", "video.gray", "frames")


def brightness(batch):
    return batch.numpy().mean(axis=(1, 2))


def rows_of(file):
    with open(file) as text:
        return list(csv.DictReader(text))


class Functions(PythonCase):
    def test_batches_have_the_chosen_size_and_come_in_order_on_one_thread(self):
        seen = []
        local = threading.local()

        def note(batch):
            local.calls = getattr(local, "calls", 0) + 1
            seen.append((local.calls, batch.device, batch.numbers.tolist()))

        gray_frames().add("note", note, "gray", batch=20).run(two_shots("film.mp4"), device=DEVICE)
        wanted = [(n + 1, PLACE, list(range(20 * n, min(20 * n + 20, 50)))) for n in range(3)]
        self.assertEqual(seen, wanted)

    def test_results_keep_their_frames_and_join_with_other_tables(self):
        pipeline = gray_frames().add("part", "video.trim", "gray", start="10f", end="40f")
        pipeline.add("mine", lambda b: {"mine": brightness(b), "n": b.numbers}, "part", batch=4)
        pipeline.add("theirs", "image.statistics", "frames")
        pipeline.add("both", "table.join", ["mine", "theirs"])
        pipeline.add("file", "table.write", "both", file="both.csv")
        pipeline.run(two_shots("film.mp4"), output="out", device=DEVICE)
        rows = rows_of("out/both.csv")
        self.assertEqual(
            [(row["frame"], row["n"]) for row in rows], [(str(n),) * 2 for n in range(10, 40)]
        )

    def test_an_array_serves_as_a_table_or_as_a_tensor(self):
        pipeline = gray_frames().add("levels", brightness, "gray")
        pipeline.add("file", "table.write", "levels", file="levels.csv")
        pipeline.add("negative", lambda b: 255 - b.numpy()[..., None], "gray")
        pipeline.add("pictures", "image.from_tensor", "negative")
        found = pipeline.run(
            two_shots("film.mp4"), take=["gray", "pictures"], output="out", device=DEVICE
        )
        np.testing.assert_array_equal(found["pictures"].numpy(), 255 - found["gray"].numpy())
        written = [float(row["value"]) for row in rows_of("out/levels.csv")]
        np.testing.assert_allclose(written, brightness(found["gray"]))

    def test_any_number_of_rows(self):
        def odd(batch):
            return {"odd": [n for n in batch.numbers.tolist() if n % 2]}

        found = through([np.ones(1)] * 9, function=odd, per_row=False)
        self.assertEqual(found["odd"].numpy().tolist(), [1, 3, 5, 7])
        with self.assertRaisesRegex(headrace.Error, "got 3 rows and gave 1.*per_row"):
            through(np.ones(3), function=odd)

    def test_a_class_gets_an_instance_for_each_run(self):
        class Total:
            total = 0

            def __call__(self, batch):
                self.total += batch.numpy().sum()
                return [self.total]

        for _ in range(2):
            self.assertEqual(through([np.ones(1)] * 3, function=Total).numpy().tolist(), [1, 2, 3])

    def test_a_new_array_is_not_copied(self):
        addresses = []

        def make(batch):
            made = np.ones((len(batch), 100))
            addresses.append(made.ctypes.data)
            return made

        self.assertEqual([through(np.ones(4), function=make).numpy().ctypes.data], addresses)

    def test_a_function_may_reuse_its_output(self):
        kept = np.empty(8)
        columns = {"a": np.empty(4)}

        def refilled(array, batch):
            array[:] = batch.numpy()[0]
            return array

        for function in [
            lambda batch: refilled(kept, batch)[:4],
            lambda batch: {"a": refilled(kept, batch)[4:]},
            lambda batch: (refilled(columns["a"], batch), columns)[1],
        ]:
            found = through([np.full(4, n) for n in range(100)], function=function)
            np.testing.assert_array_equal(found.numpy(), np.repeat(np.arange(100), 4))

    def test_an_array_of_an_unknown_library_is_copied(self):
        kept = np.empty(4)

        class Alias:
            def __init__(self, batch):
                kept[:] = batch.numpy()

            def __dlpack__(self, **request):
                return kept.__dlpack__(**request)

            def __dlpack_device__(self):
                return kept.__dlpack_device__()

        found = through([np.full(4, n) for n in range(9)], function=lambda batch: Alias(batch))
        np.testing.assert_array_equal(found.numpy(), np.repeat(np.arange(9), 4))

    def test_a_tuple_is_refused(self):
        with self.assertRaisesRegex(headrace.Error, "gave a tuple"):
            through(np.ones(2), function=lambda _: (np.ones(2), np.ones(2)))

    def test_files_in_two_folders_each_import_their_own_module(self):
        for name in "a", "b", "a2":
            write(f"{name}/helpers.py", f"name = '{name}'")
            write(f"{name}/m.py", "import helpers\ndef process(b): return {'n': [helpers.name]}")
            pipeline = (
                headrace.Pipeline().inlet("in").add("out", "python.call", "in", file=f"{name}/m.py")
            )
            found = pipeline.run(push={"in": np.ones(1)}, take="out", device=DEVICE)
            self.assertEqual(found["out"]["n"].tolist(), [name])

    def test_numpy_cannot_change_a_batch_that_other_stages_share(self):
        pipeline = headrace.Pipeline().inlet("in")
        pipeline.add("out", lambda batch: batch.numpy().fill(0), "in", device="cpu")
        with self.assertRaisesRegex(headrace.Error, "read-only"):
            pipeline.run(push={"in": np.ones(4)}, device=DEVICE)

    def test_an_exception_is_the_cause_of_the_error(self):
        with self.assertRaisesRegex(headrace.Error, r'^KeyError: 7 \(stage "out"') as raised:
            through(np.ones(3), function=lambda _: {}[7])
        self.assertIsInstance(raised.exception.__cause__, KeyError)
        self.assertIsNotNone(raised.exception.__cause__.__traceback__)

    def test_columns_cannot_feed_a_stage_that_takes_a_tensor(self):
        pipeline = headrace.Pipeline().inlet("in").add("out", lambda b: {"a": b}, "in")
        with self.assertRaisesRegex(
            headrace.Error, "takes an array, but the function gave columns"
        ):
            pipeline.add("frames", "image.from_tensor", "out").run(
                push={"in": np.ones(3)}, device=DEVICE
            )

    def test_a_function_may_start_a_run_of_its_own(self):
        points = np.array([[0, 0], [3, 4.0]])
        found = through(points, function=lambda batch: headrace.neighbours(batch, 1)[1])
        self.assertEqual(found.numpy().tolist(), [[5], [5]])

    def test_points_keep_their_file_s_header_through_a_function(self):
        headrace.write_cloud("a.las", np.arange(30.0).reshape(10, 3), crs="EPSG:25832")
        pipeline = headrace.Pipeline().add("points", "points.read", path="$input")
        pipeline.add("table", "points.to_table", "points")
        pipeline.add(
            "classified", lambda b: {**b, "classification": np.asarray(b["z"]) > 15}, "table"
        )
        pipeline.add("back", "points.from_table", "classified").add("file", "points.write", "back")
        pipeline.run("a.las", output="out", device=DEVICE)
        cloud = headrace.read_cloud("out/cloud.las")
        self.assertEqual(cloud["classification"].tolist(), [0] * 5 + [1] * 5)
        self.assertIn("25832", cloud.crs)


class Pipelines(PythonCase):
    def test_a_port_of_an_installed_pipeline(self):
        found = headrace.Pipeline("shots").run(
            two_shots("film.mp4"), take="shots", output="out", device=DEVICE
        )
        self.assertEqual(found["shots"]["last"].numpy().tolist(), [24, 49])
        self.assertEqual(found["shots"]["start"].numpy().tolist(), [0, 1])
        self.assertIn("shots.json", found.report.files)

    def test_wrong_pipelines(self):
        for pipeline, options, words in [
            (headrace.Pipeline("shot"), {}, 'did you mean "shots"'),
            (headrace.Pipeline("shots", sensitivty=1), {}, 'did you mean "sensitivity"'),
            (headrace.Pipeline.parse("stages: ["), {}, "pipeline:1"),
            (gray_frames(), {"take": "grey"}, 'did you mean "gray"'),
            (gray_frames().add("f", len, "gray", size=3), {}, "size"),
            (headrace.Pipeline("shots"), {}, "was given none"),
            (headrace.Pipeline().inlet("in"), {}, "but push has"),
        ]:
            with self.subTest(words), self.assertRaisesRegex(headrace.PipelineError, words):
                pipeline.run(device=DEVICE, **options)


if __name__ == "__main__":
    main()
