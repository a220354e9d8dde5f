"""Measures ceilings: the best that the hardware can do. A GPU is measured through CuPy."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
from bench import CORES, Bench, installed, say, warm_median, warm_on_gpu
from rows import Beside, Figure, Rate, Time, rounded

MULTIPLY_ADDS = """
extern "C" __global__ void multiply_adds(float* values, int rounds) {
  float* own = values + blockIdx.x * blockDim.x + threadIdx.x;
  const float factor = *own;
  float a = factor + 1, b = factor + 2, c = factor + 3, d = factor + 4;
  for (int i = 0; i < rounds; ++i) {
#pragma unroll
    for (int j = 0; j < 64; ++j) {
      a = fmaf(a, factor, 0.5f);
      b = fmaf(b, factor, 0.5f);
      c = fmaf(c, factor, 0.5f);
      d = fmaf(d, factor, 0.5f);
    }
  }
  *own = 1e-3f * (a + b + c + d);
}
"""


def can_measure(bench: Bench) -> bool:
    return not bench.on_gpu or installed("cupy") is not None


@cache
def copy_rate(bench: Bench) -> float:
    """Returns the bytes per second, read plus written, of a copy in the device's memory."""
    size = bench.scaled(2**30, 2**24)
    if bench.on_gpu:
        cupy = installed("cupy")
        ones, zeros = cupy.ones(size, "u1"), cupy.zeros(size, "u1")
        seconds = warm_on_gpu(lambda: zeros.data.copy_from_device_async(ones.data, size), 10)
    else:
        sources, targets = (np.array_split(np.ones(size, "u1"), CORES) for _ in range(2))
        with ThreadPoolExecutor(CORES) as pool:
            seconds = warm_median(lambda: list(pool.map(np.copyto, targets, sources)), 5)
    say(f"  a copy moves {2e-9 * size / seconds:.1f} GB/s")
    return 2 * size / seconds


def copy_of(bench: Bench, fewest_bytes: float, unit: str = "") -> Beside | None:
    """Returns the time that a copy needs to move `fewest_bytes`.

    If a unit is given, it returns the inverse of that time as a rate.
    """
    if not can_measure(bench):
        return None
    rate = copy_rate(bench)
    figure: Figure = Rate(rate / fewest_bytes, unit) if unit else Time(fewest_bytes / rate)
    return Beside(f"a copy's {rounded(rate / 1e9)} GB/s", figure)


def arrival_of(bench: Bench, size: int) -> Beside | None:
    """Returns the time that a cached file's bytes need to reach the device."""
    if not bench.on_gpu or not can_measure(bench):
        return copy_of(bench, size)
    pinned = installed("cupyx").zeros_pinned(2**27, "u1")
    there = installed("cupy").empty(2**27, "u1")
    rate = 2**27 / warm_on_gpu(lambda: there.set(pinned))
    return Beside(f"an upload's {rounded(rate / 1e9)} GB/s", Time(size / rate))


@cache
def issue_rate(bench: Bench) -> float:
    """Returns the FP32 instructions per second, counting each lane.

    On a CPU it times a matrix product.
    """
    if not bench.on_gpu:
        side = bench.scaled(2048, 256)
        matrix = np.ones((2, side, side), "f4")
        return side**3 / warm_median(lambda: matrix[0] @ matrix[1], 5)
    cupy = installed("cupy")
    blocks, threads, rounds = 2**15, 256, 128
    values = cupy.zeros(blocks * threads, "f4")
    kernel = cupy.RawKernel(MULTIPLY_ADDS, "multiply_adds")
    seconds = warm_on_gpu(lambda: kernel((blocks,), (threads,), (values, np.int32(rounds))))
    return blocks * threads * rounds * 64 * 4 / seconds


def arithmetic_of(bench: Bench, fewest_instructions: int, unit: str) -> Beside | None:
    """Returns the best rate, in billions per second, for an operation of so many instructions."""
    if not can_measure(bench):
        return None
    rate = issue_rate(bench) / 1e9
    name = f"FP32 issue, {rounded(rate)} G/s at {fewest_instructions} each"
    return Beside(name, Rate(rate / fewest_instructions, unit))
