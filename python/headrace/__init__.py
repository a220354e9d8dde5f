"""Runs pipelines for film, laser scans and CT volumes, on the GPU or the CPU.

`run` works through files as the command line does. `frames`, `neighbours` and `Pipeline` work
inside this process, and share their arrays with NumPy, PyTorch and CuPy through DLPack.
"""

from headrace._batch import Batch
from headrace._clouds import Cloud, read_cloud, write_cloud
from headrace._collection import Result, Results, run
from headrace._core import Array
from headrace._core import version as __version__
from headrace._errors import Error, InputWarning, OutOfMemoryError, PipelineError
from headrace._frames import frames
from headrace._hosts import release_memory
from headrace._neighbours import neighbours
from headrace._pipeline import Pipeline
from headrace._stream import Outputs, Report, Stream
from headrace._volumes import Volume, read_volume, write_volume

__all__ = [
    "Array",
    "Batch",
    "Cloud",
    "Error",
    "InputWarning",
    "OutOfMemoryError",
    "Outputs",
    "Pipeline",
    "PipelineError",
    "Report",
    "Result",
    "Results",
    "Stream",
    "Volume",
    "__version__",
    "frames",
    "neighbours",
    "read_cloud",
    "read_volume",
    "release_memory",
    "run",
    "write_cloud",
    "write_volume",
]
