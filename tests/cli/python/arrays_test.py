"""Tests the arrays that go into pipelines and come out of them."""

import gc
import unittest
import weakref

import headrace
import numpy as np
from package import PLACE, PythonCase, through
from program import DEVICE, main

try:
    import pandas as pd
except ImportError:
    pd = None

TYPES = "u1 i1 u2 i2 u4 i4 u8 i8 f4 f8 >i4 >f8 f2 ?".split()


def any_view(random):
    """Returns an array of any type, whose axes are strided, reversed and permuted at random."""
    shape = random.integers(1, 9, random.integers(1, 6))
    whole = random.integers(0, 100, shape).astype(random.choice(TYPES))
    steps = tuple(slice(None, None, random.choice([1, 1, 2, -1])) for _ in shape)
    return whole[steps].transpose(random.permutation(len(shape)))


class Arrays(PythonCase):
    def test_any_view_of_any_type_comes_back_with_its_values(self):
        random = np.random.default_rng(1)
        for _ in range(300):
            given = any_view(random)
            found = through(given).numpy()
            widened = {"e": "f4", "?": "u1"}.get(given.dtype.char, given.dtype.newbyteorder("="))
            self.assertEqual(found.dtype, widened)
            np.testing.assert_array_equal(found, given)

    def test_every_half_float_is_widened_exactly(self):
        halves = np.arange(65536, dtype=np.uint16).view(np.float16)
        np.testing.assert_array_equal(through(halves).numpy(), halves.astype(np.float32))

    def test_read_only_broadcast_and_misaligned_arrays(self):
        misaligned = np.frombuffer(bytes(range(81)), np.float64, offset=1)
        for given in np.broadcast_to(np.arange(3), (5, 3)), misaligned, np.arange(9.0)[1:]:
            np.testing.assert_array_equal(through(given).numpy(), given)

    def test_memory_that_is_not_the_programs_to_change_stays_as_it_is(self):
        np.save("a.npy", np.zeros(64))
        through(np.load("a.npy", mmap_mode="r")).numpy().fill(1)
        (batch,) = (
            headrace.Pipeline()
            .inlet("in")
            .stream(push={"in": np.ones(4)}, take="in", device=DEVICE)
        )
        self.assertEqual((np.load("a.npy").sum(), batch.numpy().flags.writeable), (0, False))

    def test_nested_lists_are_one_array(self):
        self.assertEqual(through([[1, 2, 3], [4, 5, 6]]).shape, (2, 3))

    def test_a_dense_array_is_not_copied_either_way(self):
        given = np.arange(4096, dtype=np.float32).reshape(16, 256)
        batch = through(given)
        self.assertEqual(np.from_dlpack(batch).ctypes.data, given.ctypes.data)
        self.assertEqual(np.asarray(batch).ctypes.data, given.ctypes.data)
        self.assertNotEqual(np.array(batch).ctypes.data, given.ctypes.data)
        self.assertEqual((batch.shape, batch.array.dtype, len(batch)), ((16, 256), "float32", 16))

    def test_a_pushed_array_is_held_for_as_long_as_it_is_needed(self):
        given = np.arange(4096.0)
        watch = weakref.ref(given)
        found = np.from_dlpack(through(given))
        del given
        gc.collect()
        self.assertEqual(found.sum(), 4095 * 2048)
        del found
        self.assertIsNone(watch())

    def test_lists_and_iterators_are_streams(self):
        parts = [np.full((n, 2), n) for n in (3, 0, 1, 4)]
        for given in parts, iter(parts):
            batch = through(given)
            np.testing.assert_array_equal(batch.numpy(), np.concatenate(parts))
            self.assertEqual(batch.numbers.tolist(), list(range(8)))

    def test_an_iterator_may_refill_one_array(self):
        def refill():
            array = np.empty(64)
            for value in range(200):
                array[:] = value
                yield array

        np.testing.assert_array_equal(through(refill()).numpy(), np.repeat(np.arange(200), 64))

    def test_an_iterator_that_raises_fails_the_run(self):
        with self.assertRaisesRegex(headrace.Error, "ZeroDivisionError"):
            through(np.ones(1 // n) for n in (1, 0))

    def test_arrays_reach_built_in_stages(self):
        pictures = np.random.default_rng(2).integers(0, 256, (5, 8, 12, 3), np.uint8)
        pipeline = headrace.Pipeline().inlet("in").add("frames", "image.from_tensor", "in")
        pipeline.add("planar", "image.to_tensor", "frames", layout="chw")
        found = pipeline.run(push={"in": pictures}, take=["frames", "planar"], device=DEVICE)
        self.assertEqual(found["planar"].device, PLACE)
        np.testing.assert_array_equal(found["planar"].numpy(), pictures.transpose(0, 3, 1, 2))
        np.testing.assert_array_equal(found["frames"]["green"].numpy(), pictures[..., 1])
        np.testing.assert_array_equal(np.asarray(found["frames"]["red"]), pictures[..., 0])
        with self.assertRaisesRegex(ValueError, "red, green, blue.*image.to_tensor"):
            np.from_dlpack(found["frames"])

    def test_wrong_arrays(self):
        for given, kind, error, words in [
            (np.ones(3, complex), "tensor", TypeError, "holds complex128"),
            (np.array(["a"]), "tensor", TypeError, "real numbers"),
            (np.float64(1), "tensor", ValueError, "has 0 axes"),
            (np.ones([1] * 9), "tensor", ValueError, "has 9 axes"),
            (np.ma.array([1, 2], mask=[0, 1]), "tensor", ValueError, "masked"),
            ({"a": [1]}, "tensor", headrace.Error, "takes an array"),
            (np.ones(3), "table", headrace.Error, "takes a dict"),
            ({}, "table", ValueError, "at least one column"),
            ({"a": [1, 2], "b": [1]}, "table", ValueError, '"b" has 1 rows, and "a" has 2'),
            ({"a": [1, None]}, "table", TypeError, 'column "a" holds object'),
            ([{"a": [1]}, {"a": [0.5]}], "table", headrace.Error, r"were a \(int64\)"),
            ([np.ones((1, 2)), np.ones((1, 3))], "tensor", headrace.Error, "change shape"),
            (np.ones((3, 9)), "coordinates", headrace.Error, r"shape is \(3, 9\)"),
            (np.ones((3, 9)), "volume", headrace.Error, r"must be \(z, y, x\)"),
            (np.ones(3), "tensr", headrace.PipelineError, 'did you mean "tensor"'),
        ]:
            with self.subTest(words), self.assertRaisesRegex(error, words):
                through(given, kind)


class Tables(PythonCase):
    def test_columns_of_numbers_and_text(self):
        parts = [
            {"n": [1, 2], "name": ["a", "é"], "pair": np.ones((2, 2), "f4")},
            {"n": [3], "name": np.array(["b"]), "pair": np.zeros((1, 2), "f4")},
        ]
        table = through(parts, "table")
        self.assertEqual(list(table), ["n", "name", "pair"])
        self.assertEqual(table["name"].tolist(), ["a", "é", "b"])
        self.assertEqual(table["pair"].shape, (3, 2))
        with self.assertRaisesRegex(KeyError, "the batch has n, name, pair"):
            table["m"]

    @unittest.skipUnless(pd, "needs pandas")
    def test_a_data_frame_goes_through_a_table_stage(self):
        given = pd.DataFrame({"depth": [0.5, 2.5, 1.5], "code": ["x", "y", "z"]})
        pipeline = headrace.Pipeline().inlet("in", "table")
        pipeline.add("deep", "table.select", "in", where="depth > 1")
        found = pipeline.run(push={"in": given}, take="deep", device=DEVICE)["deep"].to_pandas()
        self.assertEqual(found.to_dict("index"), given[given.depth > 1].to_dict("index"))

    @unittest.skipUnless(pd, "needs pandas")
    def test_wide_columns_become_several(self):
        found = through({"p": np.arange(6).reshape(2, 3)}, "table").to_pandas()
        self.assertEqual(found.to_dict("list"), {"p_0": [0, 3], "p_1": [1, 4], "p_2": [2, 5]})


class Neighbours(PythonCase):
    def test_against_brute_force(self):
        random = np.random.default_rng(3)
        for _ in range(40):
            axes, k = random.integers(2, 9), random.integers(1, 12)
            points = random.normal(size=(random.integers(13, 300), axes)).astype(
                random.choice(["f4", "f8"])
            )
            queries = random.normal(size=(axes, 20)).T if random.random() < 0.5 else None
            indices, distances = headrace.neighbours(points, k, queries=queries)
            asking = points if queries is None else queries
            apart = np.linalg.norm(asking[:, None].astype(float) - points, axis=2)
            if queries is None:
                np.fill_diagonal(apart, np.inf)
            np.testing.assert_array_equal(indices, np.argsort(apart)[:, :k])
            np.testing.assert_allclose(distances, np.sort(apart)[:, :k], rtol=1e-12)

    def test_a_large_search_gives_what_small_ones_do(self):
        points = np.random.default_rng(4).random((3000, 3))
        indices, _ = headrace.neighbours(points, 128, queries=points)
        np.testing.assert_array_equal(indices[:, 1:9], headrace.neighbours(points)[0])

    def test_too_few_points(self):
        indices, distances = headrace.neighbours([[0, 0], [3, 4], [30, 0]], k=2, radius=6)
        self.assertEqual(indices.tolist(), [[1, -1], [0, -1], [-1, -1]])
        self.assertEqual(distances[0].tolist(), [5, np.inf])
        self.assertEqual(headrace.neighbours(np.empty((0, 3)))[0].shape, (0, 8))
        self.assertEqual(
            headrace.neighbours(np.ones((2, 3)), 1, queries=np.empty((0, 3)))[1].shape, (0, 1)
        )

    def test_wrong_arguments(self):
        points = np.ones((5, 3))
        for arguments, options, error, words in [
            ([np.ones(5)], {}, ValueError, r"shape \(rows, 2 to 8\), not \(5,\)"),
            ([points], {"queries": np.ones((5, 2))}, ValueError, "3 axes, and the queries 2"),
            ([points.astype(complex)], {}, TypeError, "complex128"),
            ([points, 0], {}, ValueError, "from 1 to 128"),
            ([points, object()], {}, TypeError, "an option takes"),
        ]:
            with self.subTest(words), self.assertRaisesRegex(error, words):
                headrace.neighbours(*arguments, **options)


if __name__ == "__main__":
    main()
