"""Checks the network of `video.transitions` against a plain reference, and its `weights` option."""

import csv
import math
from functools import cache
from operator import mul
from pathlib import Path

from program import PROJECT, Case, cuts, main
from reels import film, spliced

WEIGHTS = PROJECT / "stages/video/shots/detector/weights.inc"
DILATIONS = 1, 2, 4, 8, 16, 1


def read_layers():
    """Returns each layer as a list of outputs, each a bias and then a weight for every input."""
    layers = []
    for part in WEIGHTS.read_text().split("// Layer")[1:]:
        rows = [[int(n) / 1024 for n in line.split(",")[:-1]] for line in part.splitlines()[1:]]
        layers.append(list(zip(*rows, strict=True)))
    return layers


def reference_scores(evidence, frames):
    """Yields the scores of these frames as a cut and as a gradual."""
    layers = read_layers()

    def weigh(layer, inputs):
        return [sum(map(mul, output, [1, *inputs])) for output in layers[layer]]

    @cache
    def channels(layer, frame):
        if not 0 <= frame < len(evidence):
            return [0] * len(layers[0])
        if layer == 0:
            return [max(s, 0) for s in weigh(0, [(byte - 128) / 64 for byte in evidence[frame]])]
        step = DILATIONS[layer - 1]
        before, own, after = (channels(layer - 1, frame + n) for n in (-step, 0, step))
        sums = weigh(layer, before + own + after)
        return [value + max(s, 0) for value, s in zip(own, sums, strict=True)]

    for frame in frames:
        cut, gradual, *_ = weigh(-1, channels(len(DILATIONS), frame))
        # In this film a step either keeps the picture or replaces it, so the correction is whole.
        cut += 2 if (evidence[frame][0] / 255) ** 2 > 0.65 else -2
        yield [1 / (1 + math.exp(-odds / 2)) for odds in (cut, gradual)]


def rows_of(file):
    return list(csv.reader(file.read_text().splitlines()))[1:]


class Network(Case):
    def test_scores_are_those_of_a_plain_network_over_the_whole_film(self):
        film("a.y4m", spliced(2, 500, 520, 30, size="64:36"))
        pipeline = PROJECT / "scripts/shots/evidence.yaml"
        self.headrace("run", pipeline, "a.y4m", "--set", "film.statistics=true")
        result = Path("results/a.y4m.evidence")
        evidence = [list(map(int, row[1:])) for row in rows_of(result / "evidence.csv")]
        scores = rows_of(result / "statistics.csv")
        # The stage works on pieces of 1,024 frames.
        frames = [1, 2, 3, *range(1018, 1030), 1051]
        for frame, expected in zip(frames, reference_scores(evidence, frames), strict=True):
            for ours, theirs in zip(scores[frame][-2:], expected, strict=True):
                self.assertAlmostEqual(float(ours), theirs, delta=0.001)

    def test_other_weights_replace_the_built_in_ones(self):
        film("a.y4m", spliced(20, 20, size="64:36"))
        self.assertEqual(
            cuts(self.result("shots", "a.y4m", f"transitions.weights={WEIGHTS}")), [20]
        )
        # With a last layer of zeros, the odds of a gradual transition are even at every frame.
        others, last = WEIGHTS.read_text().rsplit("// Layer", 1)
        Path("even.inc").write_text(others + "0," * last.count(",", last.index("\n")))
        result = self.result("shots", "a.y4m", "transitions.weights=even.inc", "statistics=true")
        self.assertEqual({row[-1] for row in rows_of(result / "statistics.csv")}, {"0.5"})

    def test_bad_weights_are_refused(self):
        film("a.y4m", spliced(5, size="64:36"))
        for text, message in [
            ("// Too few\n1, 2,", "w.inc holds 2 weights, and the network has"),
            ("1,x", "w.inc: weight 2 is not a whole number"),
            ("1,2,40000", "w.inc: weight 3 is not a whole number of 16 bits"),
        ]:
            Path("w.inc").write_text(text)
            done = self.headrace(
                "run", "shots", "a.y4m", "--set", "transitions.weights=w.inc", status=1
            )
            self.assertIn(message, done.stderr)


if __name__ == "__main__":
    main()
