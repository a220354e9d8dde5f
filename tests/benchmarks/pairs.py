"""Times histograms of pair distances, and on a GPU compares them with PyTorch."""

import math
from collections.abc import Iterator
from pathlib import Path

import ceilings
import numpy as np
from bench import BOTH, Bench, Job, installed, require, warm_median
from clouds import uniform
from numpy.typing import NDArray
from rows import Beside, Rate, Row, Time, as_fast_as, goal, power_of_two, times_as_long

PAIRS = "G pairs/s"
# A pair takes three subtractions, three multiply-adds, a square root, the bin and its increment.
INSTRUCTIONS_A_PAIR = 9
FEW = 2000
REACH, REACH_BIN = 3, 1 / 32


def counts_in(result: Path) -> NDArray[np.int64]:
    file = result / "histogram.csv"
    return np.loadtxt(file, np.int64, delimiter=",", skiprows=1, usecols=2, ndmin=1)


def check_exactly(bench: Bench, file: Path, bin_width: float, **reach: float) -> None:
    """Checks every bin for a small cloud against NumPy's count in double precision."""
    points = np.load(file)
    first, second = np.triu_indices(len(points), 1)
    distances = np.linalg.norm(points[first] - points[second], axis=1)
    distances = distances[distances <= reach.get("max_distance", np.inf)]
    true = np.bincount((distances / bin_width).astype(np.int64))
    found = counts_in(bench.run("pair-distances", file, bin_width=bin_width, **reach).result)
    require(np.array_equal(np.trim_zeros(found, "b"), true), "a bin differs from NumPy's count")


def all_pairs_rate(bench: Bench, count: int, bins: int, runs: int) -> Rate:
    width, pairs = math.sqrt(3) / bins, math.comb(count, 2)
    check_exactly(bench, uniform(bench, FEW), width)
    run = bench.run_warm("pair-distances", uniform(bench, count), runs=runs, bin_width=width)
    for total in (counts_in(result).sum() for result in run.results):
        require(total == pairs, f"{total:,} pairs of {pairs:,}")
    return Rate(pairs / 1e9 / run.warm_seconds("pairs"), PAIRS)


def pytorch_rate(count: int) -> Rate | None:
    """Times PyTorch in float32, on one band of rows at a time.

    Every distance that it computes counts as a pair, including the duplicates around the diagonal.
    """
    if not (torch := installed("torch")):
        return None
    band = 4096
    there = torch.from_numpy(np.random.default_rng(1).random((count, 3))).float().cuda()
    seconds = warm_median(
        lambda: sum(
            torch.histc(torch.cdist(there[first : first + band], there[first:]), 256, 0, 2)
            for first in range(0, count, band)
        ).cpu()
    )
    torch.cuda.empty_cache()
    return Rate(count * (count + band) / 2e9 / seconds, PAIRS)


def usual_count(bench: Bench) -> int:
    return bench.scaled(2**20 if bench.on_gpu else 2**16, FEW)


def measure_all(bench: Bench) -> Iterator[Row]:
    count = usual_count(bench)
    on_gpu = [as_fast_as(Rate(1400, PAIRS)), goal(as_fast_as(Rate(2000, PAIRS)))]
    yield Row(
        f"All pairs of {power_of_two(count)} points, 256 bins",
        all_pairs_rate(bench, count, 256, 10),
        Beside("PyTorch on 2¹⁷", pytorch_rate(2**17)) if bench.on_gpu else None,
        ceilings.arithmetic_of(bench, INSTRUCTIONS_A_PAIR, PAIRS),
        on_gpu if bench.on_gpu else [as_fast_as(Rate(1.5, PAIRS))],
    )


def measure_many_bins(bench: Bench) -> Iterator[Row]:
    for bins, count in (4096, usual_count(bench) // 2), (65536, usual_count(bench) // 4):
        yield Row(
            f"All pairs of {power_of_two(count)} points, {bins:,} bins",
            all_pairs_rate(bench, count, bins, 1),
            ceiling=ceilings.arithmetic_of(bench, INSTRUCTIONS_A_PAIR, PAIRS),
        )


def at_density_one(bench: Bench, count: int) -> Path:
    return uniform(bench, count, side=count ** (1 / 3))


def near_counts(bench: Bench) -> tuple[int, int]:
    count = bench.scaled(10**6 if bench.on_gpu else 2 * 10**5, FEW)
    return count, 10 * count


def near_time(bench: Bench, count: int) -> Time:
    file = at_density_one(bench, count)
    run = bench.run_warm("pair-distances", file, runs=3, max_distance=REACH, bin_width=REACH_BIN)
    # The chance that two points of a unit cube lie within r of each other.
    r = REACH / count ** (1 / 3)
    chance = 4 / 3 * math.pi * r**3 - 3 / 2 * math.pi * r**4 + 8 / 5 * r**5 - r**6 / 6
    total, expected = counts_in(run.result).sum(), chance * math.comb(count, 2)
    is_likely = math.isclose(total, expected, rel_tol=2 / math.sqrt(count))
    require(is_likely, f"{total:,} near pairs, where about {expected:,.0f} are due")
    return Time(run.warm_seconds("pairs"))


def measure_near(bench: Bench) -> Iterator[Row]:
    check_exactly(bench, at_density_one(bench, FEW), REACH_BIN, max_distance=REACH)
    fewer, more = near_counts(bench)
    yield Row(
        f"Pairs within {REACH}, of {more:,} points at density 1",
        near_time(bench, more),
        Beside("a tenth of the points", near_time(bench, fewer)),
        targets=[times_as_long(12)],
    )


JOBS = [
    Job(
        "pairs",
        "The exact histogram of all pairs, beside PyTorch on a GPU",
        measure_all,
        BOTH,
        [lambda bench: uniform(bench, usual_count(bench))],
        lambda bench: bench.on_gpu and pytorch_rate(4096),
    ),
    Job(
        "pairs-near",
        "With max_distance, ten times the points",
        measure_near,
        BOTH,
        [lambda bench: [at_density_one(bench, count) for count in near_counts(bench)]],
    ),
    Job("pairs-bins", "4,096 and 65,536 bins", measure_many_bins),
]
