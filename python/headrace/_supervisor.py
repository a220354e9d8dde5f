"""Runs the command line for `headrace.run` in the parent process, and sends it the events."""

import os
import pickle
import sys
from contextlib import suppress

from headrace import _core
from headrace._stage import flush_each_line


def main() -> int:
    arguments, pipeline = pickle.load(sys.stdin.buffer)
    descriptor = int(sys.argv[1])
    # A program that a stage starts must not keep the parent waiting for the pipe's end.
    os.set_inheritable(descriptor, False)
    flush_each_line()

    def send(event: str, value: object) -> None:
        # The parent stops listening when it is interrupted, and then asks this process to end.
        with suppress(BrokenPipeError), open(descriptor, "wb", closefd=False) as events:
            pickle.dump((event, value), events)

    try:
        return _core.supervise(arguments, pipeline and pipeline._described(), send)
    except Exception as error:
        send("error", error)
        return 1


if __name__ == "__main__":
    sys.exit(main())
