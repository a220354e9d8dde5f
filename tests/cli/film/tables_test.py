"""Tests that tables keep their frames' numbers, and the stages that join and sum up tables."""

import csv
import json
import random
import statistics
import subprocess
from pathlib import Path

from program import DEVICE, Case, main, two_shots


def film(name, frames, *options):
    source = "testsrc2=s=160x128:r=25,noise=alls=20:allf=t,eq=brightness=0.3*sin(n/9):eval=frame"
    command = ["ffmpeg", "-v", "error", "-f", "lavfi", "-i", source, "-frames:v", str(frames)]
    subprocess.run([*command, *options, name], check=True)
    return name


def measure(name, source):
    """Returns the stages that write the Otsu threshold of each frame of `source` to NAME.csv."""
    return (
        f"  {name}_gray: {{use: video.gray, from: {source}}}\n"
        f"  {name}_levels: {{use: video.frame_histogram, from: {name}_gray}}\n"
        f"  {name}: {{use: video.otsu, from: {name}_levels}}\n"
        f"  {name}_file: {{use: table.write, from: {name},\n"
        f"    with: {{file: {name}.csv, times: true}}}}\n"
    )


def rows(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def numbers(table):
    return [int(row["frame"]) for row in table]


class Tables(Case):
    def run_stages(self, source, stages, *settings):
        Path("mine.yaml").write_text("stages:\n" + stages)
        self.result("mine.yaml", source, *settings)
        return Path("results", f"{source}.mine")

    def test_trimmed_and_sampled_tables_are_rows_of_the_whole(self):
        vary = ("-vf", "setpts='(N+floor(N/50)*7)/25/TB'", "-vsync", "vfr")
        films = [
            film("open.mp4", 420, "-g", "25", "-x264-params", "open-gop=1", "-preset", "veryfast"),
            film("varying.mkv", 420, *vary, "-g", "30", "-preset", "veryfast"),
            film("master.mov", 420, "-c:v", "prores"),
            film("groups.mkv", 420, "-c:v", "ffv1", "-g", "4"),
            film("stream.ts", 420, "-c:v", "mpeg2video", "-bf", "2"),
            film("old.avi", 420, "-c:v", "libx264", "-g", "40", "-preset", "veryfast"),
        ]
        chance = random.Random(1)
        for source in films:
            start, every = chance.uniform(9, 11), chance.choice([0.3, 1, 1.37])
            span = f"start: {start:.3f}, end: 14"
            stages = (
                "  all: {use: video.decode, with: {path: $input, run: 20, sample: 7}}\n"
                f"  late: {{use: video.decode, with: {{path: $input, run: 20, {span}}}}}\n"
                f"  part: {{use: video.trim, from: late, with: {{{span}}}}}\n"
                # These two sources feed only samplers, so they leave frames undecoded.
                "  thin: {use: video.decode, with: {path: $input, run: 21}}\n"
                f"  some: {{use: video.sample, from: thin, with: {{every: {every}}}}}\n"
                f"  less: {{use: video.decode, with: {{path: $input, run: 21, {span}}}}}\n"
                f"  cut: {{use: video.trim, from: less, with: {{{span}}}}}\n"
                "  few: {use: video.sample, from: cut, with: {every: 9f, origin: 1f}}\n"
            )
            outputs = {"whole": "all", "margin": "late", "trimmed": "part", "sampled": "some"}
            outputs |= {"both": "few", "seventh": "all.samples"}
            stages += "".join(measure(name, output) for name, output in outputs.items())
            with self.subTest(source):
                folder = self.run_stages(source, stages)
                found = {name: rows(folder / f"{name}.csv") for name in outputs}
                whole = found["whole"]
                self.assertEqual(numbers(whole), list(range(420)))
                for name, table in found.items():
                    self.assertEqual(table, [whole[number] for number in numbers(table)], name)
                times = [float(row["time"]) + 0.0006 for row in whole]
                inside = [n for n, time in enumerate(times) if round(start, 3) <= time < 14]
                self.assertEqual(numbers(found["trimmed"]), inside)
                self.assertEqual(
                    numbers(found["both"]), [n for n in inside if n % 9 == 1 or n == inside[0]]
                )
                firsts = {time // every: n for n, time in reversed(list(enumerate(times)))}
                self.assertEqual(numbers(found["sampled"]), sorted(firsts.values()))
                self.assertEqual(numbers(found["seventh"]), list(range(0, 420, 7)))

    def test_frames_that_damage_has_removed_do_not_upset_the_numbers(self):
        data = bytearray(Path(film("a.ts", 300, "-g", "20", "-preset", "veryfast")).read_bytes())
        at = len(data) // 376 * 188
        del data[at : at + 188 * 150]
        Path("b.ts").write_bytes(data)
        stages = "  all: {use: video.decode, with: {path: $input, run: 20}}\n"
        whole = rows(self.run_stages("b.ts", stages + measure("t", "all")) / "t.csv")
        stages += "  some: {use: video.sample, from: all, with: {every: 5f}}\n"
        self.assertLess(len(whole), 300)
        self.assertEqual(
            rows(self.run_stages("b.ts", stages + measure("t", "some")) / "t.csv"), whole[::5]
        )

    def test_the_statistics_of_a_range_are_those_of_the_whole_film(self):
        film("a.mp4", 700, "-g", "25", "-preset", "ultrafast")
        whole = rows(self.result("shots", "a.mp4", "statistics=true") / "statistics.csv")
        part = self.result("shots", "a.mp4", "statistics=true", "start=400f", "end=18")
        self.assertEqual(rows(part / "statistics.csv"), whole[400:450])

    def test_tables_are_joined_selected_and_summed_up_by_shot(self):
        two_shots("a.mp4")
        folder = self.run_stages(
            "a.mp4",
            """  film: {use: shots}
  check: {use: film-check}
  both: {use: table.join, from: [check.measures, t, film.times]}
  all: {use: table.write, from: both, with: {file: all.csv}}
  late:
    use: table.select
    from: both
    with: {where: "frame % 2 == 1 and time >= 1", columns: [level=threshold, start]}
  json: {use: table.write, from: late, with: {file: late.json}}
  chosen: {use: stream.match, from: {rows: film.frames, among: late}}
  summary:
    use: table.aggregate
    from: {table: both, shots: film}
    with: {functions: [mean, max, deviation]}
  by_shot: {use: table.write, from: summary, with: {file: by_shot.csv}}
"""
            + measure("t", "film.frames")
            + measure("u", "chosen"),
        )
        joined, alone = rows(folder / "all.csv"), rows(folder / "t.csv")
        self.assertEqual([row["threshold"] for row in joined], [row["threshold"] for row in alone])
        late = [row for row in joined if int(row["frame"]) % 2 and float(row["start"]) >= 1]
        expected = [
            {"frame": int(r["frame"]), "level": int(r["threshold"]), "start": float(r["start"])}
            for r in late
        ]
        self.assertEqual(json.loads((folder / "late.json").read_text()), expected)
        self.assertEqual(rows(folder / "u.csv"), [alone[number] for number in numbers(late)])

        shots = json.loads((folder / "shots.json").read_text())["shots"]
        summary = rows(folder / "by_shot.csv")
        self.assertEqual([row["shot"] for row in summary], ["1", "2"])
        for shot, row in zip(shots, summary):
            levels = [int(r["threshold"]) for r in alone[shot["first"] : shot["last"] + 1]]
            self.assertEqual((int(row["first"]), int(row["count"])), (shot["first"], len(levels)))
            self.assertAlmostEqual(float(row["threshold_mean"]), statistics.mean(levels))
            self.assertAlmostEqual(float(row["threshold_deviation"]), statistics.pstdev(levels))
            self.assertEqual(float(row["threshold_max"]), max(levels))
        stages = json.loads((folder / "run.json").read_text())["pipeline"]["stages"]
        self.assertEqual([stage["use"] for stage in stages.values()].count("video.decode"), 1)

    def test_a_selection_of_no_rows_keeps_its_header(self):
        two_shots("a.mp4")
        folder = self.run_stages(
            "a.mp4",
            """  film: {use: video.decode, with: {path: $input}}
  none: {use: table.select, from: t, with: {where: "threshold < 0"}}
  again: {use: table.select, from: none, with: {where: "time > 1", columns: [level=threshold]}}
  both: {use: table.join, from: [again, t]}
  none_file: {use: table.write, from: none, with: {file: none.csv, times: true}}
  again_file: {use: table.write, from: again, with: {file: again.csv}}
  both_file: {use: table.write, from: both, with: {file: both.csv}}
  chosen: {use: stream.match, from: {rows: film, among: none}}
"""
            + measure("t", "film")
            + measure("u", "chosen"),
        )
        header = (folder / "t.csv").read_text().splitlines(keepends=True)[0]
        self.assertEqual((folder / "none.csv").read_text(), header)
        self.assertEqual((folder / "again.csv").read_text(), "frame,level\n")
        self.assertEqual((folder / "both.csv").read_text(), header.replace(",time,", ",level,"))
        self.assertEqual(rows(folder / "u.csv"), [])

    def test_two_videos_are_joined_whatever_their_key_frames(self):
        film("a.mkv", 130, "-c:v", "ffv1")
        command = "ffmpeg -v error -i a.mkv -frames:v 120 -g 17 -qp 0 -preset ultrafast b.mp4"
        subprocess.run(command.split(), check=True)
        folder = self.run_stages(
            "a.mkv",
            "  a: {use: video.decode, with: {path: $input, run: 11}}\n"
            "  b: {use: video.decode, with: {path: b.mp4, run: 20, batch: 3}}\n"
            "  both: {use: table.join, from: [x, y]}\n"
            "  file: {use: table.write, from: both}\n" + measure("x", "a") + measure("y", "b"),
        )
        table = rows(folder / "table.csv")
        self.assertEqual(numbers(table), list(range(120)))
        self.assertEqual([r["x_threshold"] for r in table], [r["y_threshold"] for r in table])
        (warning,) = json.loads((folder / "run.json").read_text())["warnings"]
        self.assertEqual((warning["code"], warning["count"]), ("unmatched_rows", 10))

    def test_shots_of_frames_from_another_stage_keep_their_numbers(self):
        two_shots("a.mp4")
        whole = json.loads((self.result("shots", "a.mp4") / "shots.json").read_text())
        stages = (
            "  all: {use: video.decode, with: {path: $input}}\n"
            "  part: {use: video.%s, from: all, with: {%s}}\n"
            "  film: {use: shots, from: {frames: part, frames.stamps: all.stamps}}\n"
        )
        folder = self.run_stages("a.mp4", stages % ("trim", "start: 5f"))
        found = json.loads((folder / "shots.json").read_text())
        self.assertEqual(found["shots"][0]["first"], 5)
        self.assertEqual(found["shots"][1:], whole["shots"][1:])
        Path("mine.yaml").write_text("stages:\n" + stages % ("sample", "every: 2f"))
        done = self.headrace("run", "mine.yaml", "a.mp4", "--device", DEVICE, "--force", status=1)
        self.assertIn("shots need every frame", done.stderr)


if __name__ == "__main__":
    main()
