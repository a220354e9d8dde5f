"""Keeps the threads, the GPU and the decoders that all runs in this process share."""

import atexit
import os
import sys
import threading
from collections.abc import Sequence

from headrace import _core
from headrace._errors import Error
from headrace._values import Path

_hosts: dict[tuple[str, int, tuple[str, ...]], _core.Host] = {}
# These are the planned stages of `neighbours`, by their host and options.
searches: dict[tuple[object, ...], _core.Search] = {}
_starting = threading.Lock()
_process = 0  # This process has started the hosts.


def host_for(device: object, threads: int | None, plugin_paths: Sequence[Path]) -> _core.Host:
    """Returns the host for a device, which may be given as a `torch.device` too."""
    global _process
    if _process not in (0, os.getpid()):
        raise Error(
            "Headrace's threads and CUDA do not survive a fork; "
            'start this process with multiprocessing\'s method "spawn"'
        )
    _process = os.getpid()
    if threads is not None and not 1 <= threads <= 1024:
        raise ValueError(f"threads must be from 1 to 1024, not {threads}")
    if isinstance(plugin_paths, str | os.PathLike):
        plugin_paths = [plugin_paths]
    name = "cuda:0" if str(device) == "cuda" else str(device)
    settings = threads or 0, tuple(os.path.abspath(path) for path in plugin_paths)
    with _starting:
        if (key := (name, *settings)) not in _hosts:
            host = _core.Host(*key)
            if name == "auto":
                chosen = "cuda:0" if host.device == "cuda" else "cpu"
                host = _hosts.setdefault((chosen, *settings), host)
            _hosts[key] = host
        return _hosts[key]


def release_memory() -> None:
    """Frees the decoders and the GPU memory that Headrace keeps for its next run.

    It waits for the runs that have been cancelled. Other runs go on, and arrays stay valid.
    """
    _core.finish_cancelled_runs()
    with _starting:
        for host in _hosts.values():
            host.release_memory(0)
        _hosts.clear()
        searches.clear()


@atexit.register
def end_all_runs() -> None:
    try:
        if _process == os.getpid():
            _core.end_all_runs()
    except KeyboardInterrupt:
        # Python cannot shut down while a stage's function is still running.
        sys.stdout.flush()
        os._exit(130)
