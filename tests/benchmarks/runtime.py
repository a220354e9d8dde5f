"""Measures the framework's own cost on the CPU: per item, within a stage, and at start-up."""

import json
import re
import statistics
from collections.abc import Iterator

from bench import CPU, Bench, Command, Job, execute, require
from rows import Beside, Rate, Row, Time, as_fast_as, times_as_long


def figures_of(bench: Bench, part: str, unit: str) -> list[float]:
    """Runs one part of in_process.cpp, and returns the numbers that it prints in this unit.

    That program checks its own results.
    """
    command: Command = [bench.programs / "headrace-benchmarks", part]
    output = execute(command, HEADRACE_TEST_DEVICE="cpu").output
    return [float(number) for number in re.findall(rf"([\d.]+) {unit}", output)]


def measure_items(bench: Bench) -> Iterator[Row]:
    costs = [Time(cost / 1e6) for cost in sorted(figures_of(bench, "runtime", "µs"))]
    yield Row(
        "An item through a stage: the worst of 1, 2 and 8 threads, 10 and 40 stages",
        costs[-1],
        targets=[as_fast_as(Time(2e-6))],
        remark=f"at best {costs[0]}",
    )


def measure_stage(bench: Bench) -> Iterator[Row]:
    staged, plain = (Rate(rate, "GB/s") for rate in figures_of(bench, "stage", "GB/s"))
    peer = Beside("a plain loop", plain)
    yield Row("The stage of `new-plugin`, one thread", staged, peer, targets=[times_as_long(1.2)])


def measure_start(bench: Bench) -> Iterator[Row]:
    schema = execute([bench.headrace, "schema"]).output
    require("stages" in json.loads(schema)["properties"], "the schema has no stages")
    for words in ["check", "shots"], ["schema"]:
        seconds = statistics.median(execute([bench.headrace, *words]).seconds for _ in range(21))
        yield Row(f"`headrace {' '.join(words)}`", Time(seconds), targets=[as_fast_as(Time(0.05))])


JOBS = [
    Job("runtime", "The cost of an item in a stage that does nothing", measure_items, CPU),
    Job("stage", "A stage beside a plain loop", measure_stage, CPU),
    Job("start-up", "headrace check and headrace schema", measure_start, CPU),
]
