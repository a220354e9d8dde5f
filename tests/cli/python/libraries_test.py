"""Tests sharing arrays with PyTorch and CuPy. A test is skipped if its library is missing."""

import gc
import importlib
import importlib.util
import sys
import unittest

import headrace
import numpy as np
from package import ON_GPU, PLACE, PythonCase, through
from program import DEVICE, SKIPPED, main, repeated, two_shots

torch, cupy = (
    importlib.util.find_spec(name) and importlib.import_module(name) for name in ("torch", "cupy")
)
needs_gpu = unittest.skipUnless(ON_GPU, "needs a GPU")
STALL = (
    200_000_000  # A kernel that waits for this many cycles is still running when the host goes on.
)


@unittest.skipUnless(torch, "needs PyTorch")
class Torch(PythonCase):
    def test_no_copy_either_way(self):
        given = torch.arange(4096, device=PLACE).reshape(16, 256)
        self.assertEqual(torch.from_dlpack(through(given)).data_ptr(), given.data_ptr())
        returned = through(
            given, function=lambda batch: torch.tensor([torch.from_dlpack(batch).data_ptr()] * 16)
        )
        self.assertEqual(returned.numpy()[0], given.data_ptr())

    def test_views_and_small_types(self):
        whole = torch.randn(6, 5, 4, device=PLACE)
        for given in whole.permute(2, 0, 1)[1:], whole.half(), whole.bfloat16()[:, ::2], whole > 0:
            found = torch.from_dlpack(through(given))
            self.assertEqual(found.device, given.device)
            self.assertTrue(torch.equal(found.double(), given.double()))

    def test_a_network_as_a_stage(self):
        network = torch.nn.Linear(3, 2).to(PLACE)
        given = torch.randn(100, 3, device=PLACE)
        found = through(given, function=lambda batch: network(torch.from_dlpack(batch)), batch=8)
        torch.testing.assert_close(torch.from_dlpack(found), network(given).detach())

    def test_a_new_tensor_is_shared_and_one_in_kept_memory_is_copied(self):
        addresses = []

        def make(_):
            made = torch.ones(4, 64, device=PLACE)
            addresses.append(made.data_ptr())
            return made

        self.assertEqual(
            [torch.from_dlpack(through(np.ones(4), function=make)).data_ptr()], addresses
        )
        kept, on_host = torch.zeros(4, device=PLACE), np.zeros(4)
        pinned = torch.zeros(4, pin_memory=ON_GPU)
        for refill in [
            lambda batch: kept.copy_(torch.from_dlpack(batch)).detach(),
            torch.inference_mode()(lambda batch: kept.copy_(torch.from_dlpack(batch))[:4]),
            lambda batch: torch.from_numpy(on_host).copy_(torch.from_dlpack(batch)),
            lambda batch: pinned.copy_(torch.from_dlpack(batch), non_blocking=True),
        ]:
            found = through([np.full(4, n, "f4") for n in range(50)], function=refill)
            np.testing.assert_array_equal(found.numpy(), np.repeat(np.arange(50), 4))

    def test_neighbours_are_tensors_on_the_points_device(self):
        points = torch.rand(500, 3, device=PLACE)
        indices, distances = headrace.neighbours(points, k=3)
        self.assertEqual((indices.device, distances.dtype), (points.device, torch.float64))
        np.testing.assert_array_equal(
            indices.cpu(), headrace.neighbours(points.cpu().numpy(), k=3)[0]
        )

    def test_files_from_tensors(self):
        voxels = torch.rand(3, 4, 3, device=PLACE)
        headrace.write_volume("a.nrrd", voxels)
        np.testing.assert_array_equal(headrace.read_volume("a.nrrd"), voxels.cpu())
        headrace.write_cloud("a.ply", voxels[0])
        np.testing.assert_array_equal(headrace.read_cloud("a.ply").positions, voxels[0].cpu())

    @needs_gpu
    def test_a_pushed_array_is_read_after_its_stream_has_written_it(self):
        for stream in torch.cuda.default_stream(), torch.cuda.Stream():
            with torch.cuda.stream(stream):
                given = torch.zeros(1000, 2, device=PLACE)
                torch.cuda._sleep(STALL)
                given += 1
                self.assertEqual(through(given[:, 0]).numpy().sum(), 1000)

    @needs_gpu
    def test_a_consumer_waits_for_a_slow_function(self):
        side = torch.cuda.Stream()

        def slow(batch):
            with torch.cuda.stream(side):
                given = torch.from_dlpack(batch)
                torch.cuda._sleep(STALL // 10)
                made = given + 1
            torch.cuda.current_stream().wait_stream(side)
            return made

        found = through(torch.arange(40.0, device=PLACE), function=slow, batch=4)
        with torch.cuda.stream(torch.cuda.Stream()):
            self.assertEqual(torch.from_dlpack(found).tolist(), list(range(1, 41)))

    @needs_gpu
    def test_a_function_may_set_a_stream_of_its_own(self):
        side = torch.cuda.Stream()

        def slow(batch):
            torch.cuda.set_stream(side)
            given = torch.from_dlpack(batch)
            torch.cuda._sleep(STALL // 10)
            return given + 1

        found = through(torch.arange(40.0, device=PLACE), function=slow, batch=4)
        self.assertEqual(torch.cuda.current_stream(), torch.cuda.default_stream())
        self.assertEqual(torch.from_dlpack(found).tolist(), list(range(1, 41)))

    @needs_gpu
    def test_frames_are_not_reused_while_a_slow_consumer_reads_them(self):
        film = repeated(two_shots("short.mp4", "-g", 10), 20, "film.mp4")
        wanted = [int(batch.numpy().sum()) for batch in headrace.frames(film, 224, device=DEVICE)]
        for stream in torch.cuda.default_stream(), torch.cuda.Stream():
            with torch.cuda.stream(stream):
                sums = []
                for batch in headrace.frames(film, 224, device=DEVICE):
                    pixels = torch.from_dlpack(batch)
                    torch.cuda._sleep(STALL // 10)
                    sums.append(pixels.sum())
                self.assertEqual([int(total) for total in sums], wanted)

    @needs_gpu
    def test_a_function_on_the_cpu_may_give_a_result_on_the_gpu(self):
        pipeline = headrace.Pipeline().inlet("in")
        pipeline.add("out", lambda b: (torch.tensor(b.numpy()).cuda() * 2).T[::2].T, "in")
        found = pipeline.run(push={"in": np.arange(8).reshape(2, 4)}, take="out", device="cpu")
        self.assertEqual(found["out"].numpy().tolist(), [[0, 4], [8, 12]])

    @needs_gpu
    def test_wrong_devices(self):
        points = torch.rand(9, 3, device=PLACE)
        with self.assertRaisesRegex(ValueError, "points lie on cuda:0, and the queries on cpu"):
            headrace.neighbours(points, queries=points.cpu())
        with self.assertRaisesRegex(headrace.Error, "lies on cuda:0"):
            headrace.Pipeline().inlet("in").run(push={"in": points}, device="cpu")
        with self.assertRaisesRegex(BufferError, "copy=False"):
            through(points).__dlpack__(dl_device=(1, 0), copy=False)
        np.testing.assert_array_equal(np.from_dlpack(through(points), device="cpu"), points.cpu())

    @needs_gpu
    def test_the_gpu_s_memory_stays_flat(self):
        def run(times):
            for _ in range(times):
                points = torch.rand(50_000, 3, device=PLACE)
                headrace.neighbours(points)
                through(points, function=lambda batch: torch.from_dlpack(batch) + 1, batch=20_000)
            torch.cuda.synchronize()
            return torch.cuda.memory_allocated()

        before = run(50)
        self.assertLess(run(1000), before + (8 << 20))


@needs_gpu
@unittest.skipUnless(cupy, "needs CuPy")
class CuPy(PythonCase):
    def test_no_copy_either_way(self):
        given = cupy.arange(4096)
        self.assertEqual(cupy.from_dlpack(through(given)).data.ptr, given.data.ptr)

    def test_a_function_with_a_reversed_view(self):
        found = through(
            np.arange(12).reshape(4, 3), function=lambda b: cupy.from_dlpack(b)[:, ::-1]
        )
        np.testing.assert_array_equal(found.numpy(), np.arange(12).reshape(4, 3)[:, ::-1])

    def test_results_outlive_the_stream_that_took_them(self):
        points = np.random.default_rng(1).random((5000, 3))
        with cupy.cuda.Stream(non_blocking=True) as stream:
            indices, _ = headrace.neighbours(cupy.asarray(points))
            stream.synchronize()
        del stream
        gc.collect()
        np.testing.assert_array_equal(indices.get(), headrace.neighbours(points)[0])


if __name__ == "__main__":
    if not torch and not (cupy and ON_GPU):
        print("Skipped: this suite needs PyTorch, or CuPy and a GPU")
        sys.exit(SKIPPED)
    main()
