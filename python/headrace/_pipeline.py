"""Describes pipelines in code, and runs them inside this process."""

from __future__ import annotations

import errno
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

from headrace import _core, _stage
from headrace._batch import Batch
from headrace._errors import PipelineError
from headrace._hosts import host_for
from headrace._stream import Outputs, Stream, finish
from headrace._values import Path, Source, Value, texts_of


class Step(NamedTuple):
    name: str
    use: str | Callable[..., object] | None  # None removes the stage.
    source: Source
    options: dict[str, str]
    device: str | None


def is_list_of_batches(value: object) -> bool:
    """A list of numbers, or of lists of them, is one array."""
    return isinstance(value, list | tuple) and not any(
        isinstance(item, list | tuple | int | float) for item in value
    )


class Pipeline:
    """The description of a pipeline, which can be run any number of times, from any thread.

    It starts empty, or from an installed pipeline's name or a YAML file, with `params` as its
    params. It is checked when a run starts. The methods that change it return it, for chaining.
    """

    def __init__(self, name: Path | None = None, /, **params: Value) -> None:
        self._name = None if name is None else os.fspath(name)
        self._yaml: str | None = None
        self._settings = texts_of(params)
        self._steps: list[Step] = []
        self._inlets: dict[str, str] = {}

    @classmethod
    def parse(cls, yaml: str, /, **params: Value) -> Pipeline:
        """Returns the pipeline that a YAML text declares."""
        pipeline = cls(None, **params)
        pipeline._yaml = yaml
        return pipeline

    def set(self, name: str, value: Value) -> Pipeline:
        """Gives a param or a "stage.option" a value, as `--set` does."""
        self._settings.pop(name, None)
        self._settings.update(texts_of({name: value}))
        return self

    def add(
        self,
        name: str,
        use: str | Callable[..., object],
        source: Source = None,
        /,
        *,
        device: Literal["cpu", "cuda"] | None = None,
        **options: Value,
    ) -> Pipeline:
        """Adds a stage, or replaces the one of that name, as YAML's use, from and with would.

        `use` may be a function that takes a `Batch`. It then runs as `python.call` does, and has
        that stage's options `batch` and `per_row`.
        """
        if not isinstance(use, str) and not callable(use):
            raise TypeError(f"use takes a stage's name or a function, not {use!r}")
        self._inlets.pop(name, None)
        self._steps.append(Step(name, use, source, texts_of(options), device))
        return self

    def remove(self, name: str) -> Pipeline:
        """Removes a stage, such as a writer whose files are not wanted."""
        if self._inlets.pop(name, None) is None:
            self._steps.append(Step(name, None, None, {}, None))
        return self

    def inlet(
        self, name: str, kind: Literal["tensor", "table", "coordinates", "volume"] = "tensor"
    ) -> Pipeline:
        """Adds a source, or replaces the stage of that name, which a run's `push` then feeds.

        A tensor is an array whose first axis counts the rows, and a table is a dict of columns or
        a DataFrame. Either may come as a list or an iterator of batches. Coordinates are one array
        of shape (points, 2 to 8), and a volume is a `Volume` or an array of shape (z, y, x).
        """
        self._inlets[name] = kind
        return self

    def run(
        self,
        input: Path | None = None,
        *,
        take: str | Sequence[str] = (),
        push: Mapping[str, Any] | None = None,
        output: Path | None = None,
        device: object = "auto",
        threads: int | None = None,
        plugin_paths: Sequence[Path] = (),
    ) -> Outputs:
        """Runs the pipeline to its end, and returns each output in `take` as one `Batch`.

        `input` is the value of `$input`. An output is named "stage" or "stage.port". `push` gives
        each inlet its arrays, which are not copied and must not change during the run. Stages
        that write files need `output`, a new or empty folder. `device` is "auto", "cpu", "cuda" or
        "cuda:N". Raises a `PipelineError` if the pipeline is wrong, and an `Error` if it fails.
        """
        names = [take] if isinstance(take, str) else list(take)
        host = host_for(device, threads, plugin_paths)
        run = self._start(host, input, output, push or {}, names, gathers=True)
        try:
            outputs = Outputs()
            outputs.report = finish(run, os.fspath(input or ""))
            taken = dict(iter(run.next, None))
            outputs.update({names[index]: Batch(taken[index]) for index in sorted(taken)})
            return outputs
        finally:
            run.close()

    def stream(
        self,
        input: Path | None = None,
        *,
        take: str,
        push: Mapping[str, Any] | None = None,
        output: Path | None = None,
        device: object = "auto",
        threads: int | None = None,
        plugin_paths: Sequence[Path] = (),
    ) -> Stream:
        """Starts the pipeline, and returns the batches of one output, in order, as they come.

        The arguments are those of `run`. Memory does not grow with the length of the input. The
        batches are read-only, since other stages may share them.
        """
        if not isinstance(take, str):
            raise TypeError(f"a stream takes the name of one output, not {take!r}")
        host = host_for(device, threads, plugin_paths)
        run = self._start(host, input, output, push or {}, [take], gathers=False)
        return Stream(run, host, os.fspath(input or ""))

    def _calls_functions(self) -> bool:
        return any(callable(step.use) for step in self._steps)

    def _described(self, host_device: str = "cpu") -> _core.Pipeline:
        """Returns the pipeline without its inlets."""
        if self._yaml is not None:
            built = _core.Pipeline.parse(self._yaml)
        else:
            built = _core.Pipeline() if self._name is None else _core.Pipeline.load(self._name)
        for name, text in self._settings.items():
            built.set(name, text)
        for name, use, source, options, device in self._steps:
            ports = dict(source) if isinstance(source, Mapping) else {}
            streams = [source] if isinstance(source, str) else [] if ports else list(source or ())
            if use is None:
                built.remove(name)
            elif isinstance(use, str):
                built.add(name, _core.Step(use, streams, ports, options, device or ""))
            else:
                step = _core.Step("", streams, ports, options, device or host_device)
                built.add_function(name, step, partial(_stage.bound, use, {}))
        return built

    def _fed(self, host: _core.Host, push: Mapping[str, Any]) -> _core.Pipeline:
        """Returns the pipeline with its inlets."""
        built = self._described(host.device)
        for name, kind in self._inlets.items():
            batches = push[name]
            geometry = getattr(batches, "_geometry", None) or _core.Geometry()
            if not isinstance(batches, Iterator):
                batches = list(batches) if is_list_of_batches(batches) else [batches]
            built.add_inlet(host, name, kind, batches, geometry)
        return built

    def _start(
        self,
        host: _core.Host,
        input: Path | None,
        output: Path | None,
        push: Mapping[str, Any],
        take: list[str],
        *,
        gathers: bool,
    ) -> _core.Run:
        if push.keys() != self._inlets.keys():
            raise PipelineError(f"the inlets are {list(self._inlets)}, but push has {list(push)}")
        if input is not None and not os.path.exists(input):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), os.fspath(input))
        built = self._fed(host, push)
        # Pushed arrays cannot be read again, and a function should not see a row twice.
        if not push and not self._calls_functions():
            built.allow_starting_over()
        # The path is made absolute, since the program may change its folder during the run.
        file = "" if input is None else os.path.join(os.getcwd(), input)
        return _core.Run(host, built, file, os.fspath(output or ""), take, gathers)
