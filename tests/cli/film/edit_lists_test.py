"""Reads the EDL, OTIO, Final Cut XML and ALE of shots-report back with OpenTimelineIO."""

import csv
import os
import random
import shutil
from fractions import Fraction
from pathlib import Path
from urllib.parse import unquote_to_bytes, urlparse
from xml.etree import ElementTree

from program import Case, ffmpeg, load, main, use_peers
from reels import film, spliced

try:
    import opentimelineio as otio
except ImportError as error:
    use_peers(error)

TIMELINES = "shots.edl", "shots.otio", "shots.xml"
LISTS = *TIMELINES, "shots.ale"


def read(file, rate=25):
    options = {"rate": float(Fraction(rate))} if file.suffix == ".edl" else {}
    return otio.adapters.read_from_file(str(file), **options)


def frames(clips):
    """Returns each clip's first frame from midnight, and its length."""
    ranges = [clip.source_range for clip in clips.find_clips()]
    return [(round(r.start_time.value), round(r.duration.value)) for r in ranges]


def pictures(file, rate=25):
    found = read(file, rate)
    return frames(found if file.suffix == ".ale" else found.video_tracks()[0])


def path_in(url):
    return Path(os.fsdecode(unquote_to_bytes(urlparse(url).path)))


def rows_of(file):
    with file.open(newline="") as text:
        return list(csv.DictReader(text))


def tone(seconds, channels=1):
    return "-f", "lavfi", "-i", f"aevalsrc={'|'.join(['0.1'] * channels)}:s=48000:d={seconds}"


class EditLists(Case):
    def report(self, source, *settings):
        return self.result("shots-report", source, *settings)

    def test_a_frame_count_of_three_digits_is_not_taken_for_midnight(self):
        ffmpeg("-f", "lavfi", "-i", "testsrc=s=64x48:r=120:d=1", "-c:v", "mjpeg", "fast.mov")
        Path("cuts.csv").write_text("Start Frame\n1\n96\n111\n")
        result = self.report("fast.mov", "shot_list=cuts.csv")
        self.assertIn("00:00:00:95 00:00:00:110", (result / "shots.edl").read_text())
        self.assertNotIn("past_midnight", (result / "run.json").read_text())

    def test_all_four_give_the_same_frames_at_every_rate(self):
        chance = random.Random(20)
        expected = {}
        for number, (rate, separator) in enumerate(
            [(rate, ":") for rate in ("24000/1001", "24", "25", "30000/1001", "50", "60000/1001")]
            + [("30000/1001", ";"), ("60000/1001", ";")]
        ):
            lengths = [chance.randint(12, 40) for _ in range(3)]
            # Each film passes the start of a minute, where drop-frame timecode may skip.
            timecode = f"{chance.randrange(23):02}:{chance.randrange(60):02}:59{separator}20"
            graph = f"{spliced(*lengths)},settb=1/({rate}),setpts=N"
            film(f"in/{number}.mov", graph, "-r", rate, "-c:v", "mjpeg", "-timecode", timecode)
            start = round(otio.opentime.from_timecode(timecode, float(Fraction(rate))).value)
            clips = [(start + sum(lengths[:i]), length) for i, length in enumerate(lengths)]
            expected[f"{number}.mov"] = rate, separator == ";", clips
        self.report("in")
        for name, (rate, drops, clips) in expected.items():
            result = Path("results", f"{name}.shots-report")
            for file in LISTS:
                with self.subTest(rate=rate, drops=drops, file=file):
                    self.assertEqual(pictures(result / file, rate), clips)
                    clip = read(result / file, rate).find_clips()[0]
                    self.assertAlmostEqual(clip.duration().rate, float(Fraction(rate)), places=6)
            codes = [
                otio.opentime.RationalTime(first, float(Fraction(rate))).to_timecode(
                    float(Fraction(rate)), drops
                )
                for first, _ in clips
            ]
            for shots in load(result / "shots.json")["shots"], rows_of(result / "shots.csv"):
                self.assertEqual([shot["timecode"] for shot in shots], codes)
            stated = ElementTree.parse(result / "shots.xml").find(".//file/timecode")
            self.assertEqual(stated.findtext("string"), codes[0])
            self.assertEqual(stated.findtext("displayformat"), "DF" if drops else "NDF")

    def test_numbered_frames_with_a_short_wav_beside_them(self):
        film("reel/r1_%07d.dpx", spliced(10, 25, 15), "-start_number", "86400")
        sound = "-write_bext", "1", "-metadata", f"time_reference={48000 * 7200}"
        ffmpeg(*tone(1, 2), *sound, "reel/r1.wav")
        result = self.report("reel", "timecode=01:00:00:00", "frame_rate=24")
        for file in LISTS:
            self.assertEqual(pictures(result / file, 24), [(86400, 10), (86410, 25), (86435, 15)])
        for file in TIMELINES:
            track = read(result / file, 24).audio_tracks()[0]
            self.assertEqual(frames(track), [(172_800, 10), (172_810, 14)], file)
            clip = track.find_clips()[0]
            if file == "shots.edl":
                self.assertEqual(clip.name, "r1.wav")
            else:
                self.assertTrue(path_in(clip.media_reference.target_url).samefile("reel/r1.wav"))
        second = {file: read(result / file, 24).find_clips()[1] for file in LISTS}
        self.assertIn(
            "FILE NUMBERS: 86410 TO 86434", second["shots.edl"].metadata["cmx_3600"]["comments"]
        )
        self.assertEqual(
            second["shots.xml"].metadata["fcp_xml"]["comments"]["clipcommentb"],
            "Files 86410 to 86434",
        )
        log = second["shots.ale"].metadata["ALE"]
        self.assertEqual(
            [log[key] for key in ("Tracks", "First File", "Last File", "Soundroll", "Sound TC")],
            ["VA1A2", "86410", "86434", "r1", "02:00:00:10"],
        )
        for shot in (
            second["shots.otio"].metadata["headrace"],
            load(result / "shots.json")["shots"][1],
            rows_of(result / "shots.csv")[1],
        ):
            self.assertEqual(
                (int(shot["file_number"]), int(shot["last_file_number"])), (86410, 86434)
            )

    def test_damage_has_its_timecode_and_file_number(self):
        film("reel/%03d.png", spliced(20), "-start_number", "100")
        Path("reel/105.png").unlink()
        result = self.result("shots", "reel", "timecode=01:00:00:00")
        (damage,) = load(result / "shots.json")["damage"]
        self.assertEqual((damage["timecode"], damage["file_number"]), ("01:00:00:05", 105))

    def test_every_sound_channel_is_listed_and_linked(self):
        tracks = *tone(2, 2), *tone(2), *tone(2, 4), *[x for i in "0123" for x in ("-map", i)]
        film("a.mov", spliced(20, 30), *tracks, "-c:v", "mjpeg", "-c:a", "pcm_s24le")
        result = self.report("a.mov", "start=5f")
        clips = [(5, 15), (20, 30)]
        for file, count in ("shots.edl", 2), ("shots.otio", 3), ("shots.xml", 6):
            timeline = read(result / file)
            self.assertEqual(list(map(frames, timeline.tracks)), [clips] * (count + 1), file)
        self.assertEqual((result / "shots.edl").read_text().count("\nAUD  3    4\n"), 2)
        self.assertIn("\tVA1A2A3A4A5A6A7\t", (result / "shots.ale").read_text())
        media = ElementTree.parse(result / "shots.xml").find("sequence/media")
        channels = [
            t.findtext("clipitem/sourcetrack/trackindex") for t in media.findall("audio/track")
        ]
        self.assertEqual(channels, list("1234567"))
        for clip in media.iter("clipitem"):
            for link in clip.findall("link"):
                kind, track, index = map(link.findtext, ("mediatype", "trackindex", "clipindex"))
                other = media.find(f"{kind}/track[{track}]/clipitem[{index}]")
                self.assertEqual(other.get("id"), link.findtext("linkclipref"))
                self.assertEqual(other.findtext("start"), clip.findtext("start"))
        self.assertEqual(len(media.findall("video/track/clipitem[2]/link")), 8)

    def test_sound_in_other_op_atom_files(self):
        film(
            "card/0001AB.mxf",
            spliced(20, 20),
            "-c:v",
            "mpeg2video",
            "-q:v",
            "3",
            "-f",
            "mxf_opatom",
        )
        for name in "card/0001AB00.mxf", "card/0001AB01.mxf":
            ffmpeg(*tone(1.6), "-mxf_audio_edit_rate", "25", "-f", "mxf_opatom", name)
        self.report("card")
        result = Path("results/0001AB.mxf.shots-report")
        for file in TIMELINES:
            tracks = read(result / file).audio_tracks()
            self.assertEqual(list(map(frames, tracks)), [[(0, 20), (20, 20)]] * 2, file)
        files = [path_in(track[1].media_reference.target_url).name for track in tracks]
        self.assertEqual(files, ["0001AB00.mxf", "0001AB01.mxf"])

    def test_breaks_between_shots_and_within_one(self):
        parts = [(0, 20, "00:10:00:00"), (20, 35, "00:25:00:00"), (35, 60, "00:00:00:05")]
        for first, end, timecode in parts:
            graph = (
                f"{spliced(20, 30, 10, size='720:576')},trim=start_frame={first}:end_frame={end}"
            )
            film("part.dv", f"{graph},setpts=N/25/TB", "-timecode", timecode)
            with open("a.dv", "ab") as tape:
                tape.write(Path("part.dv").read_bytes())
        result = self.report("a.dv")
        listed = load(result / "shots.json")
        self.assertEqual(
            [(shot["timecode"], shot["end_timecode"]) for shot in listed["shots"]],
            [
                ("00:10:00:00", "00:10:00:20"),
                ("00:25:00:00", "00:00:00:20"),
                ("00:00:00:20", "00:00:01:05"),
            ],
        )
        self.assertEqual([each["frame"] for each in listed["timecode_breaks"]], [20, 35])
        for file in "shots.edl", "shots.ale":
            self.assertEqual(pictures(result / file), [(15000, 20), (37500, 15), (5, 15), (20, 10)])
        self.assertEqual(read(result / "shots.edl").duration().value, 60)
        # These two address the file, so their clips count on, and markers give the timecode.
        for file in "shots.otio", "shots.xml":
            self.assertEqual(pictures(result / file), [(15000, 20), (15020, 30), (15050, 10)])
            clips = read(result / file).video_tracks()[0]
            self.assertEqual(
                [[marker.name.split()[-1] for marker in clip.markers] for clip in clips],
                [[], ["00:25:00:00", "00:00:00:05"], ["00:00:00:20"]],
            )

    def test_the_reels_name(self):
        reels = {"R042": "R042", "Can 12/b <old>": "Can_12_b_old_", "BL": "BL_", "日本": "AX"}
        for number, name in enumerate(reels):
            tags = "-timecode", "01:00:00:00", "-metadata:s:v", f"reel_name={name}"
            film(f"in/{number}.mov", spliced(5), "-c:v", "mjpeg", *tags)
        self.report("in")
        for number, (name, short) in enumerate(reels.items()):
            result = Path(f"results/{number}.mov.shots-report")
            edl = (result / "shots.edl").read_text()
            self.assertIn(f"\n001  {short:8} V ", edl)
            self.assertIn(name, edl)
            timeline, log = read(result / "shots.otio"), read(result / "shots.ale")
            names = (
                load(result / "shots.json")["reel"],
                timeline.metadata["headrace"]["reel"],
                ElementTree.parse(result / "shots.xml").findtext(".//file/timecode/reel/name"),
                log[0].metadata["ALE"]["Tape"],
            )
            self.assertEqual(names, (name,) * 4)

    def test_long_names_that_differ_at_their_ends_stay_apart(self):
        for number in 1, 2:
            name = f"National_Archive_Newsreels_1931_reel_{number}"
            tags = "-timecode", "01:00:00:00", "-metadata:s:v", f"reel_name={name}"
            film(f"in/{name}.mov", spliced(5), "-c:v", "mjpeg", *tags)
        self.report("in")
        names = []
        for result in Path("results").glob("*.shots-report"):
            edl, log = read(result / "shots.edl"), read(result / "shots.ale")
            reel = edl.find_clips()[0].metadata["cmx_3600"]["reel"]
            names += [reel, log[0].name, log[0].metadata["ALE"]["Tape"]]
        self.assertEqual((len(set(names)), list(map(len, names))), (6, [32, 31, 31] * 2))

    def test_awkward_file_names(self):
        original = film("a.mov", spliced(10, 10), "-c:v", "mjpeg")
        names = (
            "a&b <c> \"d\" 'e' 100% #1?",
            "tab\tline\nend\u2028\x01",
            "Été 映画 " * 9,
            "\udce9t\udce9",
        )
        Path("in").mkdir()
        for name in names:
            shutil.copy(original, f"in/{name}.mov")
        self.report("in")
        for name in names:
            result = Path("results", f"{name}.mov.shots-report")
            for file in LISTS:
                shutil.copy(result / file, file)
                self.assertEqual(pictures(Path(file)), [(0, 10), (10, 10)], file)
            for file in "shots.otio", "shots.xml":
                url = read(Path(file)).find_clips()[1].media_reference.target_url
                self.assertTrue(url.isascii() and path_in(url).samefile(f"in/{name}.mov"), url)
            clips = [clip.name for clip in read(Path("shots.ale")).find_clips()]
            self.assertTrue(clips[1].endswith("_0002") and len(clips[1]) <= 31, clips)

    def test_the_pictures_shape_and_field_order(self):
        formats = {
            "pal.mov": ("720:576,setsar=16/15,setfield=bff", "720 576 PAL-601 FALSE lower", "PAL"),
            "wide.mov": (
                "720:486,setsar=40/33,setfield=tff",
                "720 486 NTSC-601 TRUE upper",
                "NTSC",
            ),
            "hdv.mov": ("1440:1080,setsar=4/3", "1440 1080 HD-(1440x1080) FALSE none", "1080"),
            "scope.mov": ("256:214,setsar=2", "512 214 square FALSE none", "CUSTOM"),
        }
        for name, (shape, _, _) in formats.items():
            fields = (
                ["-flags", "+ildct", "-top", int("tff" in shape)] if "setfield" in shape else []
            )
            film(f"in/{name}", f"testsrc2=d=0.08,scale={shape}", "-c:v", "prores_ks", *fields)
        self.report("in")
        for name, (_, stated, avid) in formats.items():
            result = Path("results", f"{name}.shots-report")
            found = ElementTree.parse(result / "shots.xml").find(".//format/samplecharacteristics")
            keys = "width", "height", "pixelaspectratio", "anamorphic", "fielddominance"
            self.assertEqual(" ".join(map(found.findtext, keys)), stated)
            self.assertIn(f"\nVIDEO_FORMAT\t{avid}\n", (result / "shots.ale").read_text())


if __name__ == "__main__":
    main()
