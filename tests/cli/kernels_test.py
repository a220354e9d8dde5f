"""Looks for faults in the compiled CUDA code that can be found without a GPU."""

import re
import subprocess
from collections import defaultdict
from pathlib import Path

from program import PROGRAM, Case, main

LAMBDA = re.compile(r"__nv_hdl_wrapper_t<[^<>]*(?=__nv_dl_tag<)")


def end_of_template(text, start, depth=0):
    """Returns the position after the > that closes the template arguments around `start`."""
    for bracket in re.compile("[<>]").finditer(text, start):
        depth += 1 if bracket[0] == "<" else -1
        if depth == 0:
            return bracket.end()
    return len(text)


def captures_by_lambda(library):
    symbols = subprocess.run(["nm", "-C", library], capture_output=True, text=True, check=True)
    found = defaultdict(set)
    for symbol in symbols.stdout.splitlines():
        for start in LAMBDA.finditer(symbol):
            named = end_of_template(symbol, start.end())
            found[symbol[start.end() : named]].add(
                symbol[named : end_of_template(symbol, named, 1)]
            )
    return found


class Kernels(Case):
    def test_each_lambda_captures_the_same_for_the_host_and_the_device(self):
        """Testing __CUDA_ARCH__ within a lambda can reorder its captures. Its launch then fails."""
        libraries = (Path(PROGRAM).parents[1] / "lib").rglob("*.so")
        lambdas = [item for library in libraries for item in captures_by_lambda(library).items()]
        if not lambdas:
            self.skipTest("this build has no CUDA code with symbols")
        self.assertEqual([name for name, captures in lambdas if len(captures) > 1], [])


if __name__ == "__main__":
    main()
