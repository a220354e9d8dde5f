"""Runs the pipeline shots on masters, numbered frames and damaged reels."""

import json
import os
import random
import struct
import unittest
from pathlib import Path

from program import DEVICE, Case, cuts, load, main, repeated, results, two_shots
from reels import film, overwrite, packet_offsets, spliced

FFV1 = "-c:v", "ffv1", "-level", "3", "-g", "1"


def damage(result):
    return [(d["kind"], d["first"], d["last"]) for d in load(result / "shots.json")["damage"]]


def warnings(result):
    return {w["code"]: w["message"] for w in load(result / "run.json")["warnings"]}


def frames(pattern, *arguments):
    film(pattern, spliced(20, 20, size="160:90"), *arguments)


class Masters(Case):
    def test_every_kind_of_master_gives_the_same_shots(self):
        masters = {
            "ffv1_10.mkv": [*FFV1, "-pix_fmt", "yuv422p10le"],
            "ffv1_16.mkv": [*FFV1, "-pix_fmt", "yuv444p16le"],
            "ffv1_rgb.mkv": [*FFV1, "-pix_fmt", "gbrp16le"],
            "prores.mov": ["-c:v", "prores", "-pix_fmt", "yuv444p10le"],
            "v210.mov": ["-c:v", "v210"],
            "tape.dv": ["-s", "720x576"],
            "j2k.mxf": ["-c:v", "jpeg2000", "-s", "160x90", "-pix_fmt", "gbrp12le"],
            "xdcam.mxf": ["-c:v", "mpeg2video", "-pix_fmt", "yuv422p", "-bf", "2", "-q:v", "3"],
            "fields.ts": ["-c:v", "libx264", "-flags", "+ildct+ilme", "-output_ts_offset", "600"],
        }
        for name, encoding in masters.items():
            with self.subTest(name):
                result = self.result("shots", film(name, spliced(10, 10), *encoding))
                shots = load(result / "shots.json")
                spans = [(s["first"], s["last"], s["start"]) for s in shots["shots"]]
                self.assertEqual(spans, [(0, 9, 0), (10, 19, 0.4)])
                self.assertEqual((shots["frame_rate"], warnings(result)), ("25/1", {}))

    def test_a_cut_between_two_fields_is_one_cut(self):
        weave = "settb=1/50,setpts=N,tinterlace=interleave_top"
        film("a.mkv", f"{spliced(25, 25)},{weave}", "-r", "25", *FFV1)
        self.assertIn(cuts(self.result("shots", "a.mkv")), ([12], [13]))

    def test_a_change_of_size_is_no_cut(self):
        graph = spliced(30, 10)
        halves = "trim=end_frame=15", "trim=start_frame=15,setpts=PTS-STARTPTS,scale=640:360"
        parts = [film(f"{i}.h264", f"{graph},{half}") for i, half in enumerate(halves)]
        Path("a.h264").write_bytes(b"".join(part.read_bytes() for part in parts))
        self.assertEqual(cuts(self.result("shots", "a.h264")), [30])


class Damage(Case):
    def test_a_failed_checksum_is_blamed_on_its_frame_with_any_threads(self):
        film("a.mkv", spliced(20, 20), *FFV1)
        offsets = packet_offsets("a.mkv")
        for frame in 7, 8, 30:
            overwrite("a.mkv", offsets[frame] + 200, b"rot")
        for threads in "1", "2", "7":
            result = self.result("shots", "a.mkv", options=["--threads", threads])
            self.assertEqual(damage(result), [("broken", 7, 8), ("broken", 30, 30)])
        self.assertEqual(load(result / "run.json")["status"], "damaged")
        self.assertIn("7-8 (broken), 30 (broken)", warnings(result)["damaged_frames"])
        self.assertEqual(cuts(result), [20])

    def test_a_master_keeps_the_place_of_a_frame_that_is_lost(self):
        film("a.mov", spliced(20, 20), "-c:v", "prores")
        offsets = packet_offsets("a.mov")
        for frame in 0, 11, 39:
            overwrite("a.mov", offsets[frame], bytes(64))
        for threads in "1", "4":
            result = self.result("shots", "a.mov", options=["--threads", threads])
            self.assertEqual(damage(result), [("missing", n, n) for n in (0, 11, 39)])
            self.assertEqual(cuts(result), [20])

    def test_damage_lasts_until_the_next_key_frame(self):
        film("a.mp4", spliced(40, 20), "-x264-params", "keyint=10:scenecut=0:bframes=0")
        overwrite("a.mp4", packet_offsets("a.mp4")[13], b"\xff" * 8)
        result = self.result("shots", "a.mp4")
        self.assertEqual(damage(result), [("broken", 13, 18)])  # Frame 13 itself is gone.
        shots = load(result / "shots.json")
        self.assertEqual((shots["damage"][0]["end"], shots["transitions"][-1]["time"]), (0.8, 1.6))

    def test_broken_slices_are_noticed_and_are_no_cuts(self):
        film("a.mp4", spliced(25, 25), "-x264-params", "keyint=10:scenecut=0:bframes=0:threads=1")
        start, end = packet_offsets("a.mp4")[10:12]
        overwrite("a.mp4", start + 100, random.Random(1).randbytes(end - start - 100))
        result = self.result("shots", "a.mp4")
        self.assertEqual((damage(result), cuts(result)), ([("broken", 10, 19)], [25]))

    def test_frames_that_a_demuxer_skips_are_noticed(self):
        for name, encoding in {
            "a.avi": ["-c:v", "utvideo"],
            "a.mxf": ["-c:v", "mpeg2video", "-g", "1"],
            "a.dv": ["-s", "720x576"],
        }.items():
            with self.subTest(name):
                offsets = packet_offsets(film(name, spliced(20, 20), *encoding))
                start = offsets[10] if name == "a.dv" else offsets[9] + 100
                overwrite(name, start, bytes(512 if name == "a.dv" else offsets[12] - start))
                result = self.result("shots", name)
                self.assertTrue(9 <= damage(result)[0][1] <= 10, damage(result))
                self.assertEqual(load(result / "shots.json")["frame_rate"], "25/1")
                self.assertEqual(load(result / "shots.json")["shots"][-1]["start"], 0.8)

    def test_a_few_frames_or_bytes_that_are_cut_off_are_noticed(self):
        for name, encoding in {
            "a.avi": ["-c:v", "utvideo"],
            "a.mxf": ["-c:v", "mpeg2video", "-g", "1"],
            "a.dv": ["-s", "720x576"],
            "a.ts": [],
        }.items():
            with self.subTest(name):
                size = film(name, spliced(20, 20), *encoding).stat().st_size
                self.assertEqual(warnings(self.result("shots", name)), {})
                os.truncate(name, size * 8 // 10 // 188 * 188 + 5)
                self.assertIn("damaged_file", warnings(self.result("shots", name)))

    def test_joined_recordings_follow_each_other(self):
        parts = [film(f"{n}.ts", spliced(20, 20), "-output_ts_offset", n) for n in (100, 0, 500)]
        Path("a.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
        shots = load(self.result("shots", "a.ts") / "shots.json")["shots"]
        self.assertEqual([shot["start"] for shot in shots], [0, 0.8, 1.6, 2.4, 3.2, 4])

    def test_a_file_that_is_cut_off_says_where(self):
        film("a.mkv", spliced(20, 40), *FFV1)
        os.truncate("a.mkv", packet_offsets("a.mkv")[30] + 10)
        result = self.result("shots", "a.mkv")
        self.assertEqual((damage(result), cuts(result)), ([("cut off", 29, 29)], [20]))


@unittest.skipIf(DEVICE != "cpu", "it decodes on the CPU alone")
class DamageWithThreads(Case):
    """libavcodec's own answer to damage depends on its threads, and on what it decoded before."""

    def damaged_copies(self, source):
        folder = Path(f"{source}.copies")
        folder.mkdir()
        for seed in range(8):
            chance = random.Random(seed)
            data = bytearray(source.read_bytes())
            at = chance.randrange(len(data) // 8, len(data) * 3 // 4)
            data[at : at + 100] = chance.randbytes(100)
            Path(folder, f"{seed}{source.suffix}").write_bytes(data)
        return folder

    def check(self, source, *settings):
        sets = [f"--set={setting}" for setting in ("statistics=true", *settings)]
        found = []
        for threads in 1, 3, 8:
            out = Path(f"{source}.{threads}")
            self.headrace(
                "run", "shots", source, "--device=cpu", "--threads", threads, *sets, "-o", out
            )
            found.append(results(out))
            for record in out.glob("*/run.json"):
                counts = {each["code"]: each["count"] for each in load(record)["warnings"]}
                found[-1][record.relative_to(out)] = counts
        for other in found[1:]:
            self.assertEqual([key for key in other if other[key] != found[0].get(key)], [])

    def test_any_codec_gives_the_same_result_with_any_threads(self):
        x265 = "log-level=none:pools=none:frame-threads=1:wpp=0"
        for name, encoding in {
            "h264.mp4": [],
            "open_gop.ts": ["-c:v", "libx264", "-x264-params", "open-gop=1:threads=1"],
            "hevc.mp4": ["-c:v", "libx265", "-preset", "ultrafast", "-x265-params", x265],
            "vp8.webm": ["-c:v", "libvpx", "-cpu-used", "8"],
            "vp9.webm": ["-c:v", "libvpx-vp9", "-deadline", "realtime", "-cpu-used", "8"],
            "mpeg2.mpg": ["-c:v", "mpeg2video", "-bf", "2"],
            "mpeg4.avi": ["-c:v", "mpeg4", "-bf", "2"],
        }.items():
            with self.subTest(name):
                source = film(name, "testsrc2=s=320x240:r=25:d=4", "-g", "10", *encoding)
                self.check(self.damaged_copies(source), "frames.run=30")

    def test_a_run_that_is_too_long_to_keep_is_read_again(self):
        clip = two_shots("clip.avi", "-c:v", "mpeg4", "-bf", "2", "-s", "96x64", seconds=2)
        source = repeated(clip, 20, "long.avi")
        overwrite(source, source.stat().st_size * 4 // 5, random.Random(1).randbytes(2000))
        self.check(source)
        result = self.result("shots", source)
        self.assertGreater(damage(result)[0][1], 1000)
        self.assertEqual(cuts(result)[:20], list(range(50, 1050, 50)))


class NumberedFrames(Case):
    def test_each_folder_of_frames_is_a_reel(self):
        frames("shelf/one/r_%07d.dpx", "-pix_fmt", "gbrp10le", "-start_number", "86400")
        frames("shelf/two/%d.TIF", "-c:v", "tiff", "-pix_fmt", "rgb48le")
        frames("shelf/both/r1.%03d.4k.png")
        frames("shelf/both/b%03d.png", "-pix_fmt", "gray")
        film("shelf/poster1.png", spliced(1, 1), "-frames:v", "1")
        self.headrace("run", "shots", "shelf")
        found = sorted(str(path.parent) for path in Path("results").rglob("shots.json"))
        names = "both/b#.png", "both/r1.#.4k.png", "one", "two"
        self.assertEqual(found, [f"results/{name}.shots" for name in names])
        self.assertEqual([cuts(result) for result in found], [[20]] * 4)
        self.assertEqual(len(load("results/one.shots/run.json")["files_read"]), 1)
        facts = json.loads(self.headrace("info", "shelf/one", "--json").stdout)
        self.assertEqual((facts["frames"], facts["width"], facts["codec"]), (40, 160, "dpx"))

    def test_a_reel_is_one_input_however_it_is_named(self):
        frames("reel/%02d.png")
        self.headrace("run", "shots", "reel/")
        for arguments in sorted(Path("reel").iterdir()), ["reel/."]:
            self.assertIn("up to date", self.headrace("run", "shots", *arguments).stderr)
        Path("reel/07.png").write_bytes(Path("reel/08.png").read_bytes())
        self.assertIn("40 frames", self.headrace("run", "shots", "reel").stderr)

    def test_the_rate_is_the_params_or_the_headers_or_24(self):
        def rate(*settings):
            result = self.result("shots", "reel", *settings)
            shots = load(result / "shots.json")
            return shots["frame_rate"], shots["transitions"][0]["time"], list(warnings(result))

        frames("reel/%02d.dpx")
        self.assertEqual(rate(), ("24/1", 0.833333, ["assumed_rate"]))
        self.assertEqual(rate("frame_rate=23.976"), ("24000/1001", 0.834167, []))
        self.assertEqual(rate("frame_rate=50/3"), ("50/3", 1.2, []))
        plain = Path("reel/01.dpx").read_bytes()
        order = "<" if plain.startswith(b"XPDS") else ">"
        header = bytearray(plain[:1664] + b"\xff" * 384)
        struct.pack_into(order + "I", header, 4, len(header))
        struct.pack_into(order + "f", header, 1724, 16)
        struct.pack_into(order + "I", header, 1920, 0x10203004)
        Path("reel/01.dpx").write_bytes(header + plain[1664:])
        self.assertEqual(rate(), ("16/1", 1.25, []))
        self.assertEqual(load("results/reel.shots/shots.json")["start_timecode"], "10:20:30:04")
        self.assertEqual(rate("frame_rate=20"), ("20/1", 1, []))

    def test_missing_and_broken_frames_keep_their_places(self):
        frames("reel/%02d.png", "-start_number", "0")
        for number in range(5, 17):
            Path(f"reel/{number:02}.png").unlink()
        Path("reel/00.png").write_text("not a picture")
        Path("reel/25.png").write_bytes(b"")
        overwrite("reel/30.png", 500, b"rot")
        for settings in [], ["frames.run=1"]:
            result = self.result("shots", "reel", *settings)
            ranges = (0, 0), (5, 16), (25, 25), (30, 30)
            self.assertEqual(damage(result), [("missing", *each) for each in ranges])
            self.assertEqual((cuts(result), load(result / "shots.json")["frames"]), ([20], 40))

    def test_a_frame_that_is_named_twice_counts_once(self):
        frames("reel/%02d.png")
        self.headrace("run", "shots", *sorted(Path("reel").iterdir()), "reel/01.png")
        self.assertEqual(load(Path("results/reel.shots/shots.json"))["frames"], 40)

    def test_what_is_no_reel_is_refused_with_the_cause(self):
        frames("reel/%02d.png")
        for stray, message in [
            ("7.png", "are both frame 7"),
            ("20240131.png", "they are not one reel"),
        ]:
            Path("reel", stray).write_bytes(Path("reel/01.png").read_bytes())
            self.assertIn(message, self.headrace("run", "shots", "reel", status=1).stderr)
            Path("reel", stray).unlink()
        done = self.headrace("run", "shots", "reel/01.png", status=1)
        self.assertIn("name their folder", done.stderr)


if __name__ == "__main__":
    main()
