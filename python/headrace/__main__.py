"""Runs the `headrace` command inside Python, so that pipelines can call Python functions."""

import signal
import sys

from headrace import _core
from headrace._stage import flush_each_line


def main() -> None:
    # Python would only note these signals until the command had ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    flush_each_line()
    sys.exit(_core.main(sys.argv[1:], [sys.executable, "-m", "headrace"]))


if __name__ == "__main__":
    main()
