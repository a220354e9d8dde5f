"""Loads the functions that run as stages, and describes their failures."""

import io
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from headrace import _core
from headrace._batch import Batch

_loading = threading.RLock()
_modules: dict[Path, tuple[bytes, ModuleType]] = {}


def import_from(folder: Path) -> None:
    """Lets a file import its neighbours, even if another stage has imported some of their names."""
    others = {file.parent for file in _modules} - {folder}
    for name, module in list(sys.modules.items()) if others else ():
        top = name.partition(".")[0]
        if not (folder / f"{top}.py").exists() and not (folder / top).is_dir():
            continue
        places = [vars(module).get("__file__") or "", *vars(module).get("__path__", ())]
        theirs = [other / entry for other in others for entry in (top, f"{top}.py")]
        if any(Path(place).is_relative_to(entry) for place in places for entry in theirs):
            del sys.modules[name]
    sys.path[:] = [str(folder), *(entry for entry in sys.path if entry != str(folder))]


def module_of(file: Path) -> ModuleType:
    """Runs the file as a module, unless this process has already run the same code."""
    with _loading:
        source = file.read_bytes()
        if file in _modules and _modules[file][0] == source:
            return _modules[file][1]
        import_from(file.parent)
        module = ModuleType(f"headrace_stage_{abs(hash(file)):x}")
        module.__file__ = str(file)
        sys.modules[module.__name__] = module
        exec(compile(source, file, "exec", dont_inherit=True), module.__dict__)
        _modules[file] = source, module
        return module


def value_of(text: str) -> object:
    """Returns the Python literal that the text spells, or else the text itself."""
    import ast

    try:
        return ast.literal_eval({"true": "True", "false": "False"}.get(text, text))
    except (ValueError, SyntaxError):
        return text


def bound(function: Any, keywords: dict[str, object]) -> Callable[[_core.Rows], object]:
    """Returns what one input's batches are passed to. A class gets the keywords when it is made."""
    if isinstance(function, type):
        function, keywords = function(**keywords), {}
    return lambda rows: function(Batch(rows), **keywords)


def load(file: Path, name: str, data: str, arguments: list[str]) -> Callable[[_core.Rows], object]:
    module = module_of(file.absolute())
    if not callable(getattr(module, name, None)):
        own = [
            key
            for key, value in vars(module).items()
            if getattr(value, "__module__", "") == module.__name__
        ]
        raise LookupError(f"{file} has no function {name!r}; it has {', '.join(own) or 'none'}")
    keywords = {key: value_of(text) for key, _, text in (each.partition("=") for each in arguments)}
    if data:
        keywords["data"] = Path(data)
    return bound(getattr(module, name), keywords)


def describe(error: BaseException) -> tuple[str, str]:
    """Returns one line about an exception, and its traceback without the package's own calls."""
    import traceback

    report = traceback.TracebackException.from_exception(error)
    package = os.path.dirname(__file__)
    report.stack[:] = [call for call in report.stack if os.path.dirname(call.filename) != package]
    summary = f"{type(error).__name__}: {error}".partition("\n")[0].removesuffix(": ")
    has_more = report.stack or isinstance(error, SyntaxError)
    return summary, "".join(report.format()) if has_more else ""


def flush_each_line() -> None:
    """A worker ends without shutting Python down, so what its stages print must not wait."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
