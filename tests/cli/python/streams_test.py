"""Tests `headrace.frames`, and how runs inside a Python process begin and end."""

import gc
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import headrace
import numpy as np
from package import ON_GPU, PLACE, PythonCase, count_of, resident_bytes, through
from program import DEVICE, ffmpeg, main, pixels_of, repeated, two_shots


def frames(*arguments, **options):
    return headrace.frames(*arguments, device=DEVICE, **options)


def joined(batches):
    return np.concatenate([batch.numpy() for batch in batches])


class Frames(PythonCase):
    def test_lossless_frames_are_ffmpegs_and_in_order(self):
        ffmpeg(
            "-f",
            "lavfi",
            "-i",
            "testsrc=s=96x64:r=25:d=4",
            "-c:v",
            "ffv1",
            "-level",
            3,
            "-g",
            1,
            "-pix_fmt",
            "bgr0",
            "a.mkv",
        )
        stream = frames("a.mkv", batch=16)
        batches = list(stream)
        self.assertEqual([len(batch) for batch in batches], [16] * 6 + [4])
        self.assertEqual((batches[0].shape, batches[0].device), ((16, 64, 96, 3), PLACE))
        self.assertEqual(joined(batches).tobytes(), pixels_of("a.mkv", "rgb24"))
        self.assertEqual(np.concatenate([b.numbers for b in batches]).tolist(), list(range(100)))
        np.testing.assert_allclose(batches[1].times, np.arange(16, 32) / 25)
        self.assertLess(stream.report.bytes_to_host, 96 * 64)

    def test_a_part_of_a_film_has_the_frames_of_the_whole(self):
        repeated(two_shots("short.mp4", "-g", 10), 10, "film.mp4")
        whole = joined(frames("film.mp4", (64, 48)))
        self.assertEqual(whole.shape, (500, 48, 64, 3))
        (part,) = frames("film.mp4", (64, 48), start=2, end="300f", every=0.4)
        self.assertEqual(part.numbers.tolist(), list(range(50, 300, 10)))
        np.testing.assert_array_equal(part.numpy(), whole[50:300:10])

    def test_normalised_floats(self):
        film = two_shots("film.mp4")
        floats = joined(
            frames(film, 32, layout="chw", dtype="float32", mean=[0.5] * 3, deviation=[0.25] * 3)
        )
        wanted = (joined(frames(film, 32)).transpose(0, 3, 1, 2) / 255 - 0.5) / 0.25
        np.testing.assert_allclose(floats, wanted, atol=4 * 0.6 / 255)

    def test_a_folder_of_frames(self):
        Path("reel").mkdir()
        ffmpeg("-f", "lavfi", "-i", "testsrc=s=64x48:d=0.4", "reel/%03d.png")
        self.assertEqual(joined(frames("reel")).tobytes(), pixels_of("reel/%03d.png", "rgb24"))

    def test_bad_films(self):
        whole = two_shots("whole.mkv", "-g", 5).read_bytes()
        Path("short.mkv").write_bytes(whole[: len(whole) // 2])
        with self.assertWarnsRegex(headrace.InputWarning, "^short.mkv: "):
            list(stream := frames("short.mkv", 16))
        self.assertTrue(stream.report.damaged)
        Path("text.mp4").write_text("no film")
        with self.assertRaisesRegex(headrace.Error, "^text.mp4: "):
            list(frames("text.mp4"))
        with self.assertRaises(FileNotFoundError):
            frames("none.mp4")
        with self.assertRaisesRegex(headrace.PipelineError, "size"):
            frames("whole.mkv", (0, 5))
        with self.assertRaisesRegex(headrace.PipelineError, "cuda:63"):
            headrace.frames("whole.mkv", device="cuda:63")


class Lifetimes(PythonCase):
    def test_arrays_outlive_their_run_and_its_host(self):
        film = two_shots("film.mp4")
        wanted = joined(frames(film, 64)).copy()
        kept = [batch.array for batch in frames(film, 64)]
        headrace.release_memory()
        gc.collect()
        list(frames(film, 64, layout="chw"))
        np.testing.assert_array_equal(joined(kept), wanted)

    def test_leaving_a_loop_frees_the_run(self):
        film = repeated(two_shots("short.mp4", "-g", 10), 200, "film.mp4")
        for _ in range(10):
            for _ in frames(film, 32):
                break
        headrace.release_memory()
        links = [link.resolve() for link in Path("/proc/self/fd").iterdir()]
        self.assertNotIn(film.resolve(), links)

    def test_a_stream_holds_an_endless_source_back(self):
        made = count()
        pipeline = headrace.Pipeline().inlet("in")
        with pipeline.stream(
            take="in", push={"in": (np.array([n]) for n in made)}, device=DEVICE
        ) as stream:
            self.assertEqual([next(stream).numpy()[0] for _ in range(500)], list(range(500)))
        self.assertLess(next(made), 900)
        self.assertEqual(list(stream), [])

    def test_two_threads_run_at_once(self):
        both = threading.Barrier(2, timeout=60)

        def meet(batch):
            both.wait()
            return batch.numpy() * 2

        with ThreadPoolExecutor(2) as pool:
            found = list(pool.map(lambda n: through([np.full(3, n)] * 20, function=meet), (1, 2)))
        self.assertEqual([set(batch.numpy().tolist()) for batch in found], [{2}, {4}])

    def test_memory_stays_flat_over_a_thousand_runs(self):
        film = two_shots("film.mp4", "-s", "64x48", seconds=0.2)
        points = np.random.default_rng(1).random((2000, 3))

        def run(times):
            for index in range(times):
                through(points.copy(), function=lambda batch: {"twice": 2 * batch.numpy()})
                headrace.neighbours(points)
                if index % (20 if ON_GPU else 2) == 0:
                    next(frames(film, batch=2))
            headrace.Pipeline().inlet("in").run(push={"in": points}, device=DEVICE)
            gc.collect()
            return resident_bytes(), count_of("fd"), len(gc.get_objects())

        before, after = run(200), run(1000)
        self.assertLess(after[0] - before[0], 8 << 20)
        self.assertLessEqual(after[1], before[1] + 2)
        self.assertLess(after[2], before[2] + 200)

    def test_a_program_may_end_with_a_run_open(self):
        done = self.script(f"""
            import headrace, itertools, numpy as np
            pipeline = headrace.Pipeline().inlet("in").add("out", lambda b: b.numpy() + 1, "in")
            endless = (np.ones(9) for _ in itertools.count())
            stream = pipeline.stream(take="out", push={{"in": endless}}, device="{DEVICE}")
            kept = next(stream)
        """)
        self.assertEqual(done.stderr, "")

    def test_a_program_may_end_while_a_daemon_thread_reads(self):
        two_shots("film.mp4")
        done = self.script(f"""
            import headrace, threading
            begun = threading.Event()
            def read():
                while True:
                    for _ in headrace.frames("film.mp4", 64, batch=1, device="{DEVICE}"):
                        begun.set()
            threading.Thread(target=read, daemon=True).start()
            begun.wait()
        """)
        self.assertEqual(done.stderr, "")

    def test_ctrl_c_does_not_wait_for_a_slow_stage(self):
        status, output = self.interrupted(
            "-c",
            f"""
            import headrace, numpy as np, threading
            release = threading.Event()
            def stall(batch):
                open("begun", "w").close()
                release.wait()
            try:
                pipeline = headrace.Pipeline().inlet("in").add("out", stall, "in")
                pipeline.run(push={{"in": np.ones(3)}}, device="{DEVICE}")
            except KeyboardInterrupt:
                print("interrupted")
                release.set()
        """,
        )
        self.assertEqual((status, output), (0, "interrupted\n"))

    def test_a_forked_child_gets_an_error_and_does_not_hang(self):
        done = self.script("""
            import headrace, os
            headrace.neighbours([[0, 0], [1, 1]])
            if os.fork() == 0:
                headrace.neighbours([[0, 0], [1, 1]])
            os.wait()
        """)
        self.assertIn('method "spawn"', done.stderr)

    def test_importing_loads_no_large_library(self):
        done = self.script("""
            import headrace, sys
            print("numpy" in sys.modules, "libavcodec" in open("/proc/self/maps").read())
        """)
        self.assertEqual(done.stdout, "False False\n")


if __name__ == "__main__":
    main()
