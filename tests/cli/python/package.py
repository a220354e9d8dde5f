"""Shares what the tests of the Python package need."""

import os
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import headrace
from program import DEVICE, Case

ON_GPU = DEVICE == "cuda"
PLACE = "cuda:0" if ON_GPU else "cpu"


def write(file, text):
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    Path(file).write_text(textwrap.dedent(text))
    return Path(file)


def through(rows, kind="tensor", function=None, **options):
    """Pushes rows into a pipeline, perhaps through a function, and returns what comes out."""
    pipeline = headrace.Pipeline().inlet("in", kind)
    if function:
        pipeline.add("out", function, "in", **options)
    name = "out" if function else "in"
    return pipeline.run(push={"in": rows}, take=name, device=DEVICE)[name]


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")


def count_of(entries):
    return len(os.listdir(f"/proc/self/{entries}"))


class PythonCase(Case):
    def command(self, *arguments, status=0):
        """Runs the package's `headrace` command."""
        return self.headrace("-m", "headrace", *arguments, status=status, program=sys.executable)

    def script(self, text, status=0):
        return self.headrace("-c", textwrap.dedent(text), status=status, program=sys.executable)

    def interrupted(self, *arguments):
        """Sends Ctrl-C to Python once it has made the file `begun`, and returns how it ended."""
        with subprocess.Popen(
            [sys.executable, *map(textwrap.dedent, arguments)],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            try:
                while not Path("begun").exists() and process.poll() is None:
                    time.sleep(0.01)
                os.killpg(process.pid, signal.SIGINT)
                output = process.communicate(timeout=120)[0]
            finally:
                process.kill()
        return process.returncode, output
