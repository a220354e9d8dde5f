"""shots-otsu on real film: the clips in HEADRACE_CORPUS/video, each with its labels beside it."""

import os
import sys
from pathlib import Path

from program import DEVICE, SKIPPED, Case, cuts, load, main

CLIPS = Path(os.environ.get("HEADRACE_CORPUS", ""), "video").resolve()
TOLERANCE = 2


def near(frame, first, last):
    return first - TOLERANCE <= frame <= last + TOLERANCE


class Corpus(Case):
    def test_f1_on_cuts(self):
        self.shots(CLIPS)
        found = missed = false = 0
        for labels in map(load, CLIPS.glob("*.json")):
            result = f"results/{labels['file']}.shots-otsu"
            self.assertEqual(load(f"{result}/shots.json")["frames"], labels["frames"])
            ours = cuts(result)
            hits = sum(any(near(our, cut, cut) for our in ours) for cut in labels["cuts"])
            excused = [(cut, cut) for cut in labels["cuts"]]
            excused += [span[:2] for span in labels["gradual"] + labels["ignore"]]
            found += hits
            missed += len(labels["cuts"]) - hits
            false += sum(not any(near(our, *span) for span in excused) for our in ours)
        self.assertGreaterEqual(2 * found / (2 * found + missed + false), 0.80)

    def test_any_device_and_threads_give_the_same_shots(self):
        self.shots(CLIPS, "--threads", "5", "--set", "batch=13")
        self.shots(CLIPS, "--name", "cpu", device="cpu")
        for labels in map(load, CLIPS.glob("*.json")):
            if DEVICE == "cuda" and labels["file"].endswith(".mpg"):
                continue  # MPEG-1 is not specified to the bit.
            with self.subTest(labels["file"]):
                result = f"results/{labels['file']}"
                self.assertEqual(
                    load(f"{result}.shots-otsu/shots.json"), load(f"{result}.cpu/shots.json")
                )
                self.assertEqual(load(f"{result}.shots-otsu/run.json")["bytes_to_device"], 0)


if __name__ == "__main__":
    if "HEADRACE_CORPUS" not in os.environ:
        print("Skipped: HEADRACE_CORPUS is not set")
        sys.exit(SKIPPED)
    main()
