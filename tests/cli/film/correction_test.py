"""Checks shot_list=, which takes the shots from a file in place of the detector."""

import csv
import io
import json
import random
import shutil
from itertools import pairwise
from pathlib import Path

from program import DEVICE, Case, cuts, ffmpeg, load, main, two_shots
from reels import film, frame_sums, shot, spliced, transitions

HEADER = (
    "Scene Number,Start Frame,Start Timecode,Start Time (seconds),End Frame,End Timecode,"
    "End Time (seconds),Length (frames),Length (timecode),Length (seconds)"
)
SHORT = "Start Frame,End Frame\n"


def timecode(frame, rate=25):
    seconds = frame // rate
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}:{frame % rate:02}"


def scene_rows(ranges, base=1):
    """Returns PySceneDetect's rows. A range has a shot's first frame, and the next shot's."""

    def times(frame):
        return [f"00:{frame // 1500:02}:{frame % 1500 / 25:06.3f}", f"{frame / 25:.3f}"]

    return [
        [i + 1, first + base, *times(first), end, *times(end), end - first, *times(end - first)]
        for i, (first, end) in enumerate(ranges)
    ]


def table(rows, above="", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([HEADER.split(","), *rows])
    return above + text.getvalue()


def own_list(ranges, **more):
    shots = ",\n".join(json.dumps({"first": first, "last": end - 1}) for first, end in ranges)
    return json.dumps({**more, "shots": []}).replace("[]", f"[\n{shots}]")


def edl(*events, start=0):
    """An event has its reel, channels and edit, and then its range."""
    lines = [
        f"{i + 1:03}  {head} {timecode(start + first)} {timecode(start + end)} "
        f"{timecode(90000 + first)} {timecode(90000 + end)}\n"
        for i, (head, first, end) in enumerate(events)
    ]
    return "TITLE: Cuts\nFCM: NON-DROP FRAME\n" + "".join(lines)


def otio(ranges, start=0, rate=25, available=True):
    def span(first, end):
        values = {"start_time": start + first, "duration": end - first}
        return {name: {"rate": rate, "value": n * rate / 25} for name, n in values.items()}

    media = {"target_url": "proxy.mp4", "available_range": span(0, 50) if available else None}
    clip = {
        "OTIO_SCHEMA": "Clip.2",
        "media_references": {"DEFAULT_MEDIA": media},
        "active_media_reference_key": "DEFAULT_MEDIA",
    }
    clips = [{**clip, "source_range": span(*each)} for each in ranges]
    tracks = [{"kind": "Audio", "children": clips[:1]}, {"kind": "Video", "children": clips}]
    return json.dumps({"OTIO_SCHEMA": "Timeline.1", "tracks": {"children": tracks}}, indent=1)


class Lists(Case):
    def run_lists(self, source, lists, *settings, status=0):
        """Runs a copy of the film for each list, and returns the results and the messages."""
        for folder in "films", "lists", "results":
            shutil.rmtree(folder, ignore_errors=True)
            Path(folder).mkdir()
        for name, text in lists.items():
            shutil.copy(source, f"films/{name}{source.suffix}")
            Path("lists", name).write_bytes(text if isinstance(text, bytes) else text.encode())
        sets = [word for each in ("shot_list=lists/{stem}", *settings) for word in ("--set", each)]
        done = self.headrace("run", "shots", "films", "--device", DEVICE, *sets, status=status)
        return {name: Path(f"results/{name}{source.suffix}.shots") for name in lists}, done.stderr

    def check_cuts(self, source, cases, *settings):
        """A case has a list's text, its cuts, and the codes of its warnings."""
        folders, _ = self.run_lists(source, {name: cases[name][0] for name in cases}, *settings)
        for name, (_, wanted, *codes) in cases.items():
            with self.subTest(name):
                self.assertEqual(cuts(folders[name]), wanted)
                warnings = load(folders[name] / "run.json")["warnings"]
                self.assertEqual([each["code"] for each in warnings], codes)

    def check_own_lists(self, source, *settings):
        """Each list that Headrace writes gives the same shots again."""
        first = self.result("shots-report", source, *settings).rename("first")
        lists = {
            kind: (first / f"shots.{kind}").read_bytes() for kind in ("json", "csv", "edl", "otio")
        }
        others = [each for each in settings if not each.startswith("shot_list")]
        folders, _ = self.run_lists(source, lists, *others)
        wanted = load(first / "shots.json")
        shutil.rmtree(first)
        for kind, folder in folders.items():
            self.assertEqual(load(folder / "shots.json")["shots"], wanted["shots"], kind)
            self.assertEqual(
                load(folder / "run.json")["status"], "damaged" if wanted["damage"] else "ok"
            )
            if kind in ("json", "otio"):
                self.assertEqual(load(folder / "shots.json"), wanted, kind)
        return wanted

    def test_any_cuts_in_any_format(self):
        chance = random.Random(2)
        cases = {}
        for trial in range(3):
            wanted = sorted(chance.sample(range(1, 50), chance.choice([1, 5, 30])))
            ranges = list(pairwise([0, *wanted, 50]))
            mixed = chance.sample(ranges, len(ranges))
            rows = scene_rows(mixed)
            german = [[str(cell).replace(".", ",") for cell in row] for row in rows]
            events = [("AX V C", *each) for each in mixed]
            texts = {
                "json": own_list(mixed, frames=50),
                "csv": table(rows),
                "cut_row": table(rows, "Timecode List:,00:00:01.000\n"),
                "old": table(scene_rows(ranges, base=0), "\n"),
                "excel": table([*german, [""] * 10], "\ufeffsep=;\r\n", delimiter=";"),
                "unicode": table(rows, delimiter="\t", quoting=csv.QUOTE_ALL).encode("utf-16"),
                "mac": table(rows, 'Bobine "été\r', lineterminator="\r").encode("cp1252"),
                "seconds": table([[*row[:1], "", *row[2:4], "", *row[5:]] for row in rows]),
                "clock": table([[row[0], "", row[2], "", "", row[5]] for row in rows]),
                "commas": "Start Time (seconds)\n" + "".join(f"{row[3]}\n" for row in german),
                "errors": table([["#REF!", *row[1:]] for row in rows]),
                "starts": "start frame\n" + "".join(f"{first + 1}.00\n" for first, _ in mixed),
                "edl": edl(*events, ("AX AA C", 0, 50), ("BL V C", 0, 9), start=900000),
                "edl_from_zero": edl(*[("AX B C", *each) for each in ranges]),
                "otio": otio(mixed, start=900000),
                "otio_at_50": otio(mixed, rate=50),
                "otio_by_timecode": otio(mixed, start=900000, available=False),
            }
            cases |= {f"{name}{trial}": (text, wanted) for name, text in texts.items()}
        self.check_cuts(two_shots("a.mp4", "-timecode", "10:00:00:00"), cases)

    def test_headraces_own_lists_come_back_the_same(self):
        graph = f"{shot(1, 40)}[a];{shot(2, 60)}[b];{shot(3, 20)}[c];"
        source = film("a.mov", graph + "[a][b]xfade=duration=0.6:offset=0.8[d];[d][c]concat")
        found = self.check_own_lists(source, "timecode=23:59:58:00")
        self.assertEqual([each["kind"] for each in found["transitions"]], ["dissolve", "cut"])
        self.assertEqual(len(self.check_own_lists(source, "start=50f", "end=90f")["shots"]), 2)

    def test_own_lists_of_a_tape_whose_timecode_drops_breaks_and_repeats(self):
        for name, start in ("a", "00:00:59;25"), ("b", "00:09:59;25"):
            coding = "-pix_fmt", "yuv411p", "-frames:v", 10, "-timecode", start
            film(f"{name}.dv", "testsrc2=s=720x480:r=30000/1001", *coding)
        Path("tape.dv").write_bytes(b"".join(Path(f"{n}.dv").read_bytes() for n in "aaba"))
        Path("list.csv").write_text("Start Frame\n1\n6\n17\n21\n34\n")
        found = self.check_own_lists(Path("tape.dv"), "shot_list=list.csv")
        self.assertEqual([each["first"] for each in found["shots"]], [0, 5, 16, 20, 33])
        # An editing system counts on from the file's first timecode.
        times = pairwise(["00:00:59;25", "00:01:00;20", "00:01:01;07"])
        events = "".join(f"001 AX V C {a} {b} {a} {b}\n" for a, b in times)
        self.check_cuts(Path("tape.dv"), {"steady": (events, [23])})

    def test_own_lists_of_a_capture_that_dropped_frames(self):
        graph = (
            spliced(20, 20, 20, size="128:72") + ",select='not(between(n,10,14)+between(n,38,41))'"
        )
        source = film("a.mkv", graph, "-fps_mode", "passthrough", "-c:v", "ffv1")
        self.assertEqual(
            [each["first"] for each in self.check_own_lists(source)["shots"]], [0, 15, 33]
        )

    def test_rows_that_were_deleted_added_or_changed(self):
        source = two_shots("a.mp4")
        rows = scene_rows([(0, 10), (10, 20), (20, 50)])
        middle, head = table([rows[0], rows[2]]), table(rows[1:])
        retimed = table([rows[0], [*rows[1][:3], 0.6, *rows[1][4:]], rows[2]])
        stray = own_list([(0, 50)], transitions=[{"kind": "cut", "first": 9, "last": 9}])
        cases = {
            "middle": (middle, [10, 20], "list_gap"),
            "head": (head, [10, 20], "list_gap"),
            "added": (
                table([*rows, ["", 31], ["", "", "00:00:01:15"], ["A note"]]),
                [10, 20, 30, 40],
            ),
            "retimed": (retimed, [10, 20], "list_disagrees"),
            "by_timecode": ("Start Frame,timecode\n1,\n,00:00:01:02\n", [27]),
            "recoded": ("Start Frame,timecode\n1,\n9,00:00:01:02\n", [8], "list_disagrees"),
            "startless": (table([*rows, [4]]), [10, 20], "list_disagrees"),
            "commented": ("Shot,Start Frame\n1,1\n#2,11\n3,21\n", [20], "list_disagrees"),
            "remark": ("Start Frame\n1\n# Check THIS\n11\n", [10]),
            "stray": (stray, [], "list_disagrees"),
            "selects": (
                edl(("A V C", 5, 9), ("B V C", 0, 50), ("SELECTS V C", 20, 30)),
                [20, 30],
                "list_gap",
            ),
        }
        self.check_cuts(source, cases)
        tail = table(rows[:2])
        self.check_cuts(
            source, {"a": (middle, [20]), "b": (head, [20]), "c": (tail, [10])}, "gaps=join"
        )
        self.check_cuts(source, {"a": (middle, [10, 20]), "c": (tail, [10, 20])}, "gaps=keep")
        self.check_cuts(source, {"part": (tail, [10])}, "end=20f")

    def test_an_edls_dissolve_has_the_cut_at_its_middle(self):
        events = (
            ("AX V C", 0, 10),
            ("AX V C", 10, 10),
            ("AX V D 008", 10, 30),
            ("AX V W001 005", 30, 50),
        )
        folders, _ = self.run_lists(two_shots("a.mp4"), {"a": edl(*events)})
        self.assertEqual(transitions(folders["a"]), [("dissolve", 10, 17), ("wipe", 30, 34)])
        self.assertEqual(
            [each["first"] for each in load(folders["a"] / "shots.json")["shots"]], [0, 14, 32]
        )

    def test_a_list_that_does_not_fit_is_refused_with_its_line(self):
        cases = {
            "count": (
                own_list([(0, 40)], frames=40),
                "line 1: the list is of 40 frames, and the film has 50",
            ),
            "short": (
                SHORT + "1,20\n21,40\n",
                "line 3: the list ends after 40 frames, and the film has 50",
            ),
            "long": (
                own_list([(0, 20), (20, 53)]),
                "line 3: the shot reaches 3 frames past the end",
            ),
            "overlap": (
                SHORT + "19,50\n\n1,20\n",
                "line 2: the shot overlaps the one on line 4 by 2 frames",
            ),
            "backwards": (SHORT + "1,20\n21,19\n", "line 3: the shot ends before it starts"),
            "zero": (SHORT + "0,19\n20,49\n", "line 2: Start Frame counts from 1"),
            "word": (SHORT + "1,20\n21.5,50\n", 'line 3: "21.5" is not a frame number'),
            "rounded": (
                "Start Timecode\n00:01.2\n",
                'line 2: "00:01.2" is not a time as H:MM:SS.mmm',
            ),
            "hundredths": ("Start Timecode\n00:00:01.20\n", 'line 2: "00:00:01.20" may end in'),
            "error": ("Start Frame\n1\n#N/A\n", 'line 3: "#N/A" is not a frame number'),
            "comma": ("Shot,Start Time (seconds)\n1,0\n2,1,2\n", "line 3: the row has more cells"),
            "quote": (SHORT + '1,"50\n', "line 2: a quote is left open"),
            "elsewhere": (
                edl(("AX V C", 0, 50), start=900000),
                "line 3: no frame has the timecode 10:00:00:00",
            ),
            "reels": (
                edl(("A V C", 0, 9), ("B V C", 9, 50)),
                "line 4: the list has several sources",
            ),
            "event": (edl(("AX V C", 0, 50))[:-9], "line 3: an event needs"),
            "syntax": (own_list([(0, 9), (9, 50)])[:-3], "line 3: the JSON is malformed"),
            "type": ('{"shots": [\n{"first": "0"}]}', 'line 2: "first" must be a whole number'),
            "deep": ('{"shots": ' + "[" * 100000, "line 1: the JSON is nested too deeply"),
            "none": (SHORT, "it lists no shots"),
            "empty": ("", "the file is empty"),
            "workbook": (b"PK\3\4\0\0", "this is a workbook"),
            "prose": ("Dear archivist", "this is not a shot list"),
        }
        folders, said = self.run_lists(
            two_shots("a.mp4"), {name: cases[name][0] for name in cases}, status=1
        )
        for name, (_, message) in cases.items():
            self.assertIn(f"lists/{name}: {message}", said)
            self.assertFalse(folders[name].exists())

    def test_the_list_makes_thumbnails_and_pieces_and_no_detector_runs(self):
        source = film("a.mkv", spliced(10, 10), "-c:v", "ffv1", "-g", "1")
        Path("list.csv").write_text(SHORT + "1,3\n4,15\n16,20\n")
        result = self.result("shots-split", source, "shot_list=list.csv")
        whole = frame_sums(source)
        pieces = [frame_sums(piece) for piece in sorted(result.glob("shot-*"))]
        self.assertEqual(pieces, [whole[:3], whole[3:15], whole[15:]])
        result = self.result("shots-report", source, "shot_list=list.csv")
        self.assertEqual(len(list(result.glob("thumbnails/*"))), 3)
        used = {each["use"] for each in load(result / "run.json")["pipeline"]["stages"].values()}
        self.assertFalse(used & {"video.gray", "video.tint", "video.changes", "video.transitions"})

    def test_a_list_in_the_result_stays_and_a_change_to_it_counts(self):
        result = self.result("shots", two_shots("a.mp4"))
        command = "run", "shots", "a.mp4", "--device", DEVICE, "--set"
        edited = SHORT + "1,9\n10,50\n"
        (result / "shots.csv").write_text(edited)
        said = self.headrace(*command, f"shot_list={result}/shots.csv", "--force", status=1).stderr
        self.assertIn("shots.csv has been edited, so it stays; rename it", said)
        mine = (result / "shots.csv").rename(result / "mine.csv")
        self.headrace(*command, f"shot_list={mine}", "--force")
        self.assertEqual((cuts(result), mine.read_text()), ([9], edited))
        self.assertIn("up to date", self.headrace(*command, f"shot_list={mine}").stderr)
        mine.write_text(SHORT + "1,8\n9,50\n")
        self.headrace(*command, f"shot_list={mine}")
        self.assertEqual(cuts(result), [8])


class Reels(Case):
    def test_reels_with_the_same_frame_names_have_lists_of_their_own(self):
        Path("lists").mkdir()
        for name, cut in ("a", 3), ("b.1", 6):
            Path(name).mkdir()
            ffmpeg("-f", "lavfi", "-i", "testsrc=size=64x48", "-frames:v", 10, f"{name}/%04d.png")
            Path(f"lists/{name}.json").write_text(own_list([(0, cut), (cut, 10)]))
            result = self.result("shots-report", name, "shot_list=lists/{stem}.json")
            self.assertEqual(cuts(result), [cut])
            self.assertIn(f'"stem":"{name}"', (result / "report.html").read_text())


if __name__ == "__main__":
    main()
