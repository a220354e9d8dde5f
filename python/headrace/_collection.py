"""Runs a pipeline on files and folders, in worker processes, as the command line does."""

from __future__ import annotations

import os
import pathlib
import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from typing import Any, Literal, NamedTuple

from headrace._errors import Error, warn
from headrace._pipeline import Pipeline
from headrace._values import Path, Value, text_of, texts_of

Events = Generator[tuple[str, Any], None, None]


class Result(NamedTuple):
    """How one input ended.

    `folder` holds its files and run.json, unless it has failed. `error` then gives the cause, with
    the traceback of a Python stage. Only a dry run gives the status "to do".
    """

    input: pathlib.Path
    status: Literal["ok", "damaged", "failed", "to do"]
    folder: pathlib.Path
    was_up_to_date: bool
    error: str
    warnings: list[str]


class Results(list[Result]):
    """The inputs' results, sorted by input. `collection` is that of the stages under `collect:`."""

    collection: Result | None = None


def events_of(arguments: list[str], pipeline: Pipeline | None) -> Events:
    """Starts the supervisor, and gives its events.

    It is a process of its own, since it forks its workers, which a process with threads or with
    CUDA cannot do.
    """
    import pickle
    import subprocess

    own_end, its_end = os.pipe()
    command = [sys.executable, "-m", "headrace._supervisor", str(its_end)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    with open(own_end, "rb") as events:
        try:
            process = subprocess.Popen(
                command, stdin=subprocess.PIPE, pass_fds=[its_end], env=environment
            )
        finally:
            os.close(its_end)
        try:
            assert process.stdin
            with process.stdin as request:
                pickle.dump((arguments, pipeline), request)
            while events.peek(1):
                yield pickle.load(events)
            if (status := process.wait()) not in (0, 1):
                raise Error(f"the run was stopped, with status {status}; finished results are kept")
        finally:
            events.close()
            process.terminate()
            process.wait()


def results_from(events: Events, on_result: Callable[[Result], object] | None) -> Results:
    results = Results()
    search_failures = []
    for event, value in events:
        if event == "error":
            raise value
        if event == "fault":
            raise Error(f"{value}; finished results are kept")
        if event == "search failure":
            search_failures.append(value)
        elif event == "collection":
            results.collection = Result(**value)
        else:
            results.append(Result(**value))
            if on_result:
                on_result(results[-1])
    if search_failures and not results:
        raise Error("; ".join(search_failures))
    for failure in search_failures:
        warn(failure)
    results.sort(key=lambda result: result.input)
    return results


def words_of(**options: object) -> Iterator[str]:
    """Returns the command line's options. A list repeats its option, and True gives a flag."""
    for name, value in options.items():
        option = "--" + name.replace("_", "-")
        for item in value if isinstance(value, list | tuple) else [value]:
            if item is True:
                yield option
            elif item is not None and item is not False:
                yield from (option, text_of(item))


def run(
    pipeline: Path | Pipeline,
    inputs: Path | Iterable[Path],
    output: Path = "results",
    *,
    device: object = "auto",
    name: str | None = None,
    force: bool = False,
    dry_run: bool = False,
    strict: bool = False,
    quiet: bool = False,
    workers: int | None = None,
    jobs: int | None = None,
    threads: int | None = None,
    timeout: float | None = None,
    include: str | Sequence[str] = (),
    exclude: str | Sequence[str] = (),
    merge: str | None = None,
    tiles: bool = False,
    plugin_paths: Path | Sequence[Path] = (),
    options: Sequence[str] = (),
    settings: Mapping[str, Value] | None = None,
    on_result: Callable[[Result], object] | None = None,
    **params: Value,
) -> Results:
    """Does `headrace run`, and returns when all inputs have ended.

    `pipeline` is an installed pipeline's name, a YAML file or a `Pipeline`. Its params are given as
    keywords. `settings` takes those whose names are not free, and "stage.option". The named
    arguments are the command's options, and `options` takes any others as words.

    Results that are up to date are kept. An input that fails gets the status "failed", and the
    others go on. `on_result` is called as each one ends. Raises a `PipelineError` if the pipeline
    or an option is wrong, and an `Error` if no input is found or the machine stops the run.
    """
    built = pipeline if isinstance(pipeline, Pipeline) else None
    if built and (built._inlets or built._calls_functions()):
        raise TypeError(
            "workers cannot share arrays or functions; use python.call, or Pipeline.run"
        )
    if isinstance(options, str):
        raise TypeError(f"options takes a list of words, as in {options.split()}")
    paths = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    # Other options may give the inputs, as --files-from does, or need none.
    if not paths and not options:
        raise Error("the list of inputs is empty")
    assigned = [f"{key}={text}" for key, text in texts_of(params | dict(settings or {})).items()]
    arguments = [
        "run",
        *words_of(output=output, name=name, force=force, dry_run=dry_run, strict=strict),
        *words_of(device=str(device), workers=workers, jobs=jobs, threads=threads, timeout=timeout),
        *words_of(include=include, exclude=exclude, merge=merge, tiles=tiles),
        *words_of(quiet=quiet, plugin_path=plugin_paths, set=assigned),
        *options,
        "--",
        "pipeline" if isinstance(pipeline, Pipeline) else os.fspath(pipeline),
        *map(os.fsdecode, paths),
    ]
    with closing(events_of(arguments, built)) as events:
        return results_from(events, on_result)
