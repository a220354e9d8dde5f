"""The fuzz targets accept their seeds, and handle the inputs that once broke them."""

import sys
from pathlib import Path

from program import PROGRAM, PROJECT, Case, main

sys.path.append(str(PROJECT / "tests/fuzz"))
import findings  # noqa: E402
import seeds  # noqa: E402


class Findings(Case):
    def outcomes(self, target, inputs):
        files = [Path(str(number)) for number in range(len(inputs))]
        for file, data in zip(files, inputs, strict=True):
            file.write_bytes(data)
        replay = Path(PROGRAM).with_name("headrace-replay")
        return self.headrace(target, *files, program=replay).stdout.splitlines()

    def test_seeds_are_accepted(self):
        for target, inputs in seeds.sound(PROGRAM).items():
            with self.subTest(target):
                self.assertEqual(self.outcomes(target, inputs), ["accepted"] * len(inputs))

    def test_findings_stay_fixed(self):
        for target, name, data, outcome in findings.kept():
            with self.subTest(target=target, name=name):
                self.assertIn(outcome, self.outcomes(target, [data])[0])


if __name__ == "__main__":
    main()
