"""Scores shot detection on the real clips in HEADRACE_CORPUS/video, against their label files."""

import os
import random
import sys
from collections import Counter
from pathlib import Path

from program import DEVICE, SKIPPED, Case, ffmpeg, load, main
from reels import aged, decoded, transitions

CLIPS = Path(os.environ.get("HEADRACE_CORPUS", ""), "video").resolve()
TOLERANCE = 2


def near(span, other):
    return span[0] <= other[1] + TOLERANCE and other[0] - TOLERANCE <= span[1]


def tally(labels, result):
    """Matches a result's transitions with the labels, and counts the true and false ones."""
    ours = [(first, last) for _, first, last in transitions(result)]
    counts = Counter(cuts=len(labels["cuts"]), graduals=len(labels["gradual"]))
    for cut in labels["cuts"]:
        for span in [s for s in ours if s[1] - s[0] <= 4 and near(s, (cut, cut))][:1]:
            ours.remove(span)
            counts.update(cuts_found=1, exact=span == (cut, cut))
    for first, last, _ in labels["gradual"]:
        for span in [s for s in ours if near(s, (first, last))][:1]:
            ours.remove(span)
            shared = min(span[1], last) - max(span[0], first) + 1
            union = max(span[1], last) - min(span[0], first) + 1
            counts.update(graduals_found=1, outlined=span[1] > span[0] and 4 * shared >= union)
    for span in ours:
        if not any(near(span, ignored) for ignored in labels["ignore"]):
            counts.update(false=1, false_cuts=not any(near(span, g) for g in labels["gradual"]))
    return counts


def f1(found, false, real):
    return 2 * found / (found + false + real)


def clean_shots(labels):
    """Yields the first and last frames of the stretches between transitions."""
    spans = [(cut, cut - 1) for cut in labels["cuts"]]
    spans += [(span[0] - 25, span[1] + 25) for span in labels["gradual"] + labels["ignore"]]
    first = 0
    for start, end in [*sorted(spans), (labels["frames"], 0)]:
        yield first, start - 1
        first = max(first, end + 1)


class Corpus(Case):
    labels = tuple(map(load, sorted(CLIPS.glob("*.json"))))

    def score(self, pipeline, folder, suffix=""):
        self.headrace("run", pipeline, folder, "--device", DEVICE)
        total = Counter()
        for labels in self.labels:
            result = f"results/{labels['file']}{suffix}.{pipeline}"
            self.assertEqual(load(f"{result}/shots.json")["frames"], labels["frames"])
            total += tally(labels, result)
        total["f1_cuts"] = f1(total["cuts_found"], total["false_cuts"], total["cuts"])
        found = total["cuts_found"] + total["graduals_found"]
        total["f1_all"] = f1(found, total["false"], total["cuts"] + total["graduals"])
        print(self.id(), dict(total))
        return total

    def check_same_with_other_settings(self, pipeline):
        other = "--name", "other", "--threads", "5", "--set", "batch=13", "--device", "cpu"
        self.headrace("run", pipeline, CLIPS, *other)
        for labels in self.labels:
            ours, others = (f"results/{labels['file']}.{name}" for name in (pipeline, "other"))
            self.assertEqual(load(f"{ours}/shots.json"), load(f"{others}/shots.json"), ours)
            uploads = DEVICE == "cuda" and labels["file"].endswith(".mpg")
            self.assertEqual(load(f"{ours}/run.json")["bytes_to_device"] > 0, uploads)

    def test_shots_otsu(self):
        self.assertGreaterEqual(self.score("shots-otsu", CLIPS)["f1_cuts"], 0.80)
        self.check_same_with_other_settings("shots-otsu")

    def test_shots(self):
        total = self.score("shots", CLIPS)
        self.assertGreaterEqual(total["f1_cuts"], 0.98)
        self.assertGreaterEqual(total["f1_all"], 0.98)
        self.assertGreaterEqual(total["exact"], 0.95 * total["cuts_found"])
        self.assertGreaterEqual(total["outlined"], 0.8 * total["graduals"])
        self.check_same_with_other_settings("shots")

    def test_shots_on_aged_film(self):
        for labels in self.labels:
            picture = "-an", "-vf", f"scale=320:-2,{aged()}", "-fps_mode", "passthrough"
            writing = "-preset", "ultrafast", "-crf", "20", f"{labels['file']}.mkv"
            ffmpeg("-i", CLIPS / labels["file"], *picture, *writing)
        total = self.score("shots", ".", ".mkv")
        self.assertGreaterEqual(min(total["f1_cuts"], total["f1_all"]), 0.96)

    def test_shots_spliced_anew(self):
        rng = random.Random(1)
        pieces = []
        for labels in self.labels:
            shape = "-s", "128x72", "-pix_fmt", "gray", "-fps_mode", "passthrough"
            pixels = decoded(CLIPS / labels["file"], "-an", *shape, "-f", "rawvideo")
            for first, last in clean_shots(labels):
                if last - first >= 40:
                    start = rng.randrange(first, min(last - 38, first + 40))
                    pieces.append(
                        [pixels[n * 9216 : (n + 1) * 9216] for n in range(start, start + 40)]
                    )
        rng.shuffle(pieces)
        reel, labels = pieces[0], {"cuts": [], "gradual": [], "ignore": []}
        for piece in pieces[1:]:
            kind, length = rng.choice(["cut", "cut", "dissolve", "wipe"]), rng.choice([8, 14])
            if kind == "cut":
                labels["cuts"].append(len(reel))
                reel += piece
                continue
            labels["gradual"].append((len(reel) - length, len(reel) - 1, kind))
            for i in range(length):
                old, new, share = reel[i - length], piece[i], (i + 1) / (length + 1)
                mixed = bytes(round(a + (b - a) * share) for a, b in zip(old, new, strict=True))
                edge = round(72 * share) * 128
                reel[i - length] = mixed if kind == "dissolve" else new[:edge] + old[edge:]
            reel += piece[length:]
        frames = b"".join(b"FRAME\n" + frame for frame in reel)
        Path("a.y4m").write_bytes(b"YUV4MPEG2 W128 H72 F25:1 Cmono\n" + frames)
        total = tally(labels, self.result("shots", "a.y4m"))
        print(self.id(), dict(total))
        self.assertGreaterEqual(f1(total["cuts_found"], total["false_cuts"], total["cuts"]), 0.94)
        self.assertGreaterEqual(total["outlined"], 0.8 * total["graduals"])


if __name__ == "__main__":
    if "HEADRACE_CORPUS" not in os.environ:
        print("Skipped: HEADRACE_CORPUS is not set")
        sys.exit(SKIPPED)
    main()
