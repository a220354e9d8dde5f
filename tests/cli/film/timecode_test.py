"""Checks each frame's source timecode, and ranges that are given as timecodes."""

import json
import random
import re
import struct
import unittest
from pathlib import Path

from program import DEVICE, Case, ffmpeg, load, main
from reels import film, spliced
from tapes import clock_timestamp, dpx_reel, dv, field_coded_h264, label, sei, stamp_dv

HOUR = 90000


def counted(*spans, rate=25, drops=False):
    """Each span is a first count and a length."""
    return [label(first + n, rate, drops) for first, length in spans for n in range(length)]


class TimecodeCase(Case):
    def facts(self, source):
        return json.loads(self.headrace("info", source, "--json").stdout)

    def timecodes(self, source):
        facts = self.facts(source)
        return [facts["start_timecode"], *facts.get("timecode_breaks", []), facts["last_timecode"]]

    def edits(self, result):
        """Returns the source timecode at which each event of the EDL starts."""
        return re.findall(r"^\d+ +\S+ +\S+ +C +(\S+)", (result / "shots.edl").read_text(), re.M)

    def frames_in(self, source, *settings):
        shots = load(self.result("shots", source, *settings) / "shots.json")["shots"]
        return shots[0]["first"], shots[-1]["last"]

    def mpeg2(self, name, lengths, timecode, *options):
        coding = "-c:v", "mpeg2video", "-bf", "2", "-g", "12", "-gop_timecode", timecode
        return film(name, spliced(*lengths, size="160:96"), *coding, *options)


@unittest.skipIf(DEVICE != "cpu", "headrace info uses no GPU")
class Reading(TimecodeCase):
    def test_dv_has_its_breaks_in_any_container(self):
        Path("a.dv").write_bytes(dv(6, "00:10:00:00") + dv(5, "00:25:00:00"))
        wanted = ["00:10:00:00", "00:25:00:00 at frame 6", "00:25:00:04"]
        self.assertEqual(self.timecodes("a.dv"), wanted)
        for name in "a.mov", "a.avi", "a.mxf", "a.mkv":
            for tags in "0", "-1":
                with self.subTest(name, tags=tags):
                    ffmpeg("-i", "a.dv", "-an", "-c", "copy", "-map_metadata", tags, name)
                    self.assertEqual(self.timecodes(name), wanted)
        ffmpeg("-i", "a.dv", "-an", "-c", "copy", "-timecode", "01:00:00:00", "other.mov")
        self.assertEqual(self.timecodes("other.mov"), ["01:00:00:00", "01:00:00:10"])

    def test_a_worn_tape_has_only_its_true_breaks(self):
        blank = dv(1, "00:00:00:00")
        for seed in range(8):
            chance = random.Random(seed)
            spans = [(chance.randrange(24 * HOUR), chance.randint(8, 14)) for _ in range(4)]
            spans[seed % 4] = 24 * HOUR - 3, spans[seed % 4][1]  # This one passes midnight.
            truth = counted(*spans)
            firsts = [sum(length for _, length in spans[:n]) for n in range(1, 4)]
            data = blank * len(truth)
            for frame, timecode in enumerate(truth):
                is_clear = any(0 <= frame - first < 2 for first in firsts) or frame % 4 > 1
                wrong = chance.choice([None, label(chance.randrange(HOUR), 25), "00:7f:00:00"])
                stamp_dv(data, frame, timecode if is_clear else wrong)
            Path("a.dv").write_bytes(data)
            breaks = [f"{truth[first]} at frame {first}" for first in firsts]
            self.assertEqual(self.timecodes("a.dv"), [truth[0], *breaks, truth[-1]], seed)

    def test_gop_headers_count_unless_the_container_says_otherwise(self):
        for name in "a.mpg", "a.m2v", "a.ts", "a.mxf", "a.mov":
            self.mpeg2(name, (40, 40), "10:00:00:00")
            self.assertEqual(self.timecodes(name), ["10:00:00:00", "10:00:03:04"], name)
        self.mpeg2("b.mxf", (20, 20), "00:00:00:00", "-timecode", "02:00:00:00")
        self.assertEqual(self.timecodes("b.mxf"), ["02:00:00:00", "02:00:01:14"])
        self.mpeg2("ntsc.mpg", (40, 40), "00:00:59;00", "-r", "30000/1001", "-frames:v", "90")
        self.assertEqual(self.timecodes("ntsc.mpg"), ["00:00:59;00", "00:01:02;01"])
        self.mpeg2("slow.mkv", (40, 40), "00:00:00:00", "-r", "15", "-frames:v", "45")
        self.assertEqual(self.timecodes("slow.mkv"), ["00:00:00:00", "00:00:02:14"])

    def test_mxf_system_items_have_breaks(self):
        coding = "-c:v", "mpeg2video", "-g", "1", "-flags", "+low_delay"
        data = bytearray(
            film("a.mxf", spliced(5, 5), *coding, "-timecode", "01:00:00:00").read_bytes()
        )
        key = bytes.fromhex("060e2b34020501010d01030104010100")
        for frame, found in list(enumerate(re.finditer(re.escape(key), bytes(data))))[4:]:
            data[found.end() + 45 : found.end() + 49] = bytes([frame, 0, 0x30, 5])
        Path("a.mxf").write_bytes(data)
        wanted = ["01:00:00:00", "05:30:00:04 at frame 4", "05:30:00:09"]
        self.assertEqual(self.timecodes("a.mxf"), wanted)

    def test_a_quicktime_track_has_breaks(self):
        options = "-c:v", "mjpeg", "-timecode", "01:00:00:00", "-metadata:s:v", "reel_name=R042"
        data = bytearray(film("a.mov", spliced(5, 5), *options).read_bytes())
        track = data.rindex(b"tmcd")

        def replace(kind, body):
            at = data.index(kind, track - 100) - 4
            (size,) = struct.unpack_from(">I", data, at)
            data[at : at + size] = struct.pack(">I4s", 8 + len(body), kind) + body
            for outer in b"moov", b"trak", b"mdia", b"minf", b"stbl":
                start = data.rindex(outer, 0, at) - 4
                (whole,) = struct.unpack_from(">I", data, start)
                struct.pack_into(">I", data, start, whole + 8 + len(body) - size)

        (length,) = struct.unpack_from(">I", data, data.index(b"stts", track) + 16)
        (first,) = struct.unpack_from(">I", data, data.index(b"stco", track) + 12)
        replace(b"stts", struct.pack(">4I", 0, 1, 2, length // 2))
        replace(b"stsz", struct.pack(">3I", 0, 4, 2))
        replace(b"stco", struct.pack(">4I", 0, 2, first, len(data) + 12))
        Path("a.mov").write_bytes(data + struct.pack(">I4sI", 12, b"free", 3 * HOUR))
        wanted = ["01:00:00:00", "03:00:00:00 at frame 5", "03:00:00:04"]
        self.assertEqual(self.timecodes("a.mov"), wanted)
        self.assertEqual(self.facts("a.mov")["reel_name"], "R042")

    def test_h264_and_hevc_have_timecodes_in_sei(self):
        truth = counted((HOUR, 17), (5 * HOUR, 13))
        wanted = [truth[0], f"{truth[17]} at frame 17", truth[-1]]
        Path("a.264").write_bytes(field_coded_h264(truth))
        self.assertEqual(self.timecodes("a.264"), wanted)
        x265 = "log-level=none:bframes=0:aud=1"
        plain = film("a.hevc", spliced(15, 15), "-preset", "ultrafast", "-x265-params", x265)
        labels = iter(truth)
        stamped = re.sub(
            b"\0?\0\0\1[\x02\x26\x28\x2a]\x01",
            lambda m: sei(b"\x4e\x01", 136, "0110" + clock_timestamp(next(labels), 9)) + m[0],
            plain.read_bytes(),
        )
        plain.write_bytes(stamped)
        self.assertEqual(self.timecodes("a.hevc"), wanted)

    def test_dpx_counts_at_the_rate_that_its_timecodes_show(self):
        cases = [
            (24, False, {"film_rate": 17, "tv_rate": 24}, "17/1"),
            (25, False, {"film_rate": 24, "tv_rate": 30, "order": ">"}, "24/1"),
            (25, False, {}, "25/1"),
            (24, False, {"film_rate": 0, "tv_rate": float("nan")}, "24/1"),
            (30, True, {}, "30000/1001"),
            (48, False, {"tv_rate": 48}, "48/1"),
        ]
        for number, (rate, drops, header, frame_rate) in enumerate(cases):
            with self.subTest(number):
                truth = counted((60 * rate - 10, 33), (7 * HOUR, 5), rate=rate, drops=drops)
                dpx_reel(f"r{number}", truth, reel=b"A001", **header)
                wanted = [truth[0], f"{truth[33]} at frame 33", truth[-1]]
                self.assertEqual(self.timecodes(f"r{number}"), wanted)
                facts = self.facts(f"r{number}")
                found = facts["frame_rate"], facts["reel_name"], facts["first_file_number"]
                self.assertEqual(found, (frame_rate, "A001", 86400))

    def test_a_timecode_that_stands_still_is_only_a_start(self):
        dpx_reel("reel", ["01:00:00:00"] * 40, tv_rate=24)
        self.assertEqual(self.timecodes("reel"), ["01:00:00:00", "01:00:01:15"])


class Using(TimecodeCase):
    def test_edit_lists_have_the_source_timecode_after_a_break(self):
        Path("in").mkdir()
        parts = [self.mpeg2(f"{n}.m2v", (30, 30), f"0{n}:00:00:00").read_bytes() for n in (1, 5)]
        Path("in/a.m2v").write_bytes(b"".join(parts))
        dpx_reel("in/dpx", counted((86420, 60), rate=24), film_rate=17, tv_rate=24)
        self.headrace("run", "shots-report", "in", "--device", DEVICE)
        wanted = ["01:00:00:00", "01:00:01:05", "05:00:00:00", "05:00:01:05"]
        self.assertEqual(self.edits(Path("results/a.m2v.shots-report")), wanted)
        self.assertEqual(
            self.edits(Path("results/dpx.shots-report")), ["01:00:00:20", "01:00:02:02"]
        )
        Path("in/a.m2v").rename("a.m2v")
        result = self.result("shots-report", "a.m2v", "timecode=09:00:00:00")
        self.assertEqual(self.edits(result)[2:], ["09:00:02:10", "09:00:03:15"])

    def test_a_range_is_found_after_breaks_and_skipped_frames(self):
        starts = "03:00:00:00", "01:00:00:00", "03:00:00:00"
        parts = [self.mpeg2("part.m2v", (130, 130), start).read_bytes() for start in starts]
        Path("a.m2v").write_bytes(b"".join(parts))
        ffmpeg("-fflags", "+genpts", "-i", "a.m2v", "-c", "copy", "a.mkv")
        for name in "a.m2v", "a.mkv":
            # The end's timecode occurs before the start too.
            found = self.frames_in(name, "start=01:00:08:01", "end=03:00:01:02")
            self.assertEqual(found, (461, 546), name)
        result = self.result("shots-report", "a.mkv", "start=01:00:08:01", "end=01:00:10:10")
        self.assertEqual(self.edits(result), ["01:00:08:01"])
        self.assertEqual(load(result / "shots.json")["shots"][-1]["last"], 519)

    def test_pictures_are_sampled_from_a_timecode(self):
        Path("a.dv").write_bytes(dv(6, "00:10:00:00") + dv(12, "00:25:00:00"))
        settings = "start=00:25:00:02", "end=00:25:00;11", "every=4f", "size=32,24"
        result = self.result("video-frames", "a.dv", *settings)
        names = sorted(path.stem for path in (result / "frames").iterdir())
        self.assertEqual(names, ["000008", "000012", "000016"])

    def test_the_timecode_keeps_up_with_dropped_frames_and_the_option(self):
        graph = spliced(30, 30) + ",select='not(between(n,10,14))'"
        film("a.mkv", graph, "-fps_mode", "passthrough", "-c:v", "ffv1", "-timecode", "10:00:00:00")
        self.assertEqual(self.frames_in("a.mkv", "start=10:00:00:12", "end=10:00:02:00"), (10, 44))
        found = self.frames_in("a.mkv", "timecode=23:59:59:00", "start=00:00:00:00")
        self.assertEqual(found, (20, 54))

    def test_a_first_timecode_that_drop_frame_leaves_out_is_refused(self):
        film("a.mp4", "testsrc2=s=64x48:r=30000/1001:d=0.2")
        self.result("shots", "a.mp4", "timecode=00:01:00;02")
        options = "--set", "timecode=00:01:00;00", "--device", DEVICE, "--force"
        done = self.headrace("run", "shots", "a.mp4", *options, status=1)
        self.assertIn("drop-frame counting leaves out", done.stderr)

    def test_a_timecode_that_no_frame_has_is_refused(self):
        data = dv(4, "00:10:00:00") + dv(4, "00:25:00:00")
        Path("a.dv").write_bytes(data)
        spans = "the film has 00:10:00:00 to 00:10:00:03, 00:25:00:00 to 00:25:00:03"
        for settings, message in {
            ("start=00:10:00:04",): f"no frame has the timecode 00:10:00:04; {spans}",
            ("end=00:09:59:25",): "no frame has the timecode 00:09:59:25",
            ("start=00:25:00:01", "end=00:10:00:02"): "does not lie after the start",
        }.items():
            sets = [f"--set={setting}" for setting in settings]
            error = self.headrace("run", "shots", "a.dv", "--device=cpu", *sets, status=1).stderr
            self.assertIn(message, error)
            self.assertIn("a.dv", error)


if __name__ == "__main__":
    main()
