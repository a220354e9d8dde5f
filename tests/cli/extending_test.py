"""What plugin authors use on either device: traces, the conformance suite and embedding."""

from collections import Counter
from itertools import pairwise
from pathlib import Path

from program import DEVICE, PROGRAM, PROJECT, Case, load, main, two_shots

PREFIX = Path(PROGRAM).parents[1]


class Extending(Case):
    def test_a_trace_has_every_call_with_the_times_of_the_record(self):
        result = self.result("shots", two_shots("a.mp4"), "batch=5", options=("--trace", "t.json"))
        events = [event for event in load("t.json")["traceEvents"] if event["ph"] == "X"]
        self.assertEqual({event["args"]["input"] for event in events}, {"a.mp4"})
        stages = {stage["name"]: stage for stage in load(result / "run.json")["stages"]}
        self.assertLessEqual(set(stages), {event["name"] for event in events})
        on_gpu = [event for event in events if event["cat"] == "cuda"]
        self.assertEqual(bool(on_gpu), DEVICE == "cuda")
        calls = [e for e in events if e["name"] == "changes" and e["cat"] == DEVICE]
        self.assertEqual(len(calls), 10 if on_gpu else 12)  # The host also shows start and finish.
        if not on_gpu:
            return
        self.assertAlmostEqual(sum(e["dur"] for e in calls) / 1e6, stages["changes"]["seconds"], 6)
        self.assertIn("copy to host", Counter(event["name"] for event in on_gpu))
        queued = [e["ts"] for e in events if e["name"] == "changes" and e["cat"] == "cpu"]
        self.assertGreater(min(e["ts"] for e in calls), min(queued))
        self.assertLess(
            max(e["ts"] for e in calls),
            max(e["ts"] + e["dur"] for e in events if e["cat"] == "cpu"),
        )
        own = sorted((e["tid"], e["ts"], e["dur"]) for e in on_gpu if e["name"] in stages)
        for (stream, start, length), (next_stream, next_start, _) in pairwise(own):
            self.assertTrue(stream != next_stream or start + length <= next_start + 1)

    def test_a_trace_replaces_only_a_trace(self):
        film = two_shots("a.mp4").read_bytes()
        for _ in range(2):
            self.shots("a.mp4", "--trace", "t.json")
        self.assertEqual(load("t.json"), {"traceEvents": [], "format": 1})
        self.assertIn("is not a trace", self.shots("--trace", "a.mp4", "b.mp4", status=2)[0])
        self.assertEqual(Path("a.mp4").read_bytes(), film)

    def test_the_new_plugins_pipeline_and_shipped_ones_conform(self):
        two_shots("a.mp4")
        Path("a.xyz").write_text("".join(f"{i % 9} {i % 7} {i / 50}\n" for i in range(200)))
        options = "--plugin-path", PREFIX / "lib/headrace-tests", "--device", DEVICE
        for pipeline, source in [
            (PROJECT / "examples/plugin/pipeline.yaml", "a.mp4"),
            ("shots", "a.mp4"),
            ("scan-clean", "a.xyz"),
        ]:
            said = self.headrace("conform", pipeline, source, *options).stdout
            self.assertIn(f"{DEVICE}, an empty stream: ok", said)
            self.assertEqual("skipped cuda" in said, DEVICE == "cpu")
        self.assertIn("a.xyz: ", self.headrace("conform", "shots", "a.xyz", status=1).stderr)

    def test_the_embedding_examples(self):
        self.assertEqual(self.headrace(program=PREFIX / "bin/embed-push").stdout, "10\n20\n30\n")
        done = self.headrace(two_shots("a.mp4"), program=PREFIX / "bin/embed-opencv")
        self.assertEqual(done.stdout, "0 24\n25 49\n")
        self.assertIn("median ran on cpu", done.stderr)
        if DEVICE == "cuda":
            self.assertIn("gray ran on cuda\nmedian ran on cpu\nsmall ran on cuda", done.stderr)


if __name__ == "__main__":
    main()
