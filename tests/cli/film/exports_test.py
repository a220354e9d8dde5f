"""Checks the files of shots-report and shots-split by reading them with other programs."""

import json
import os
import re
import unittest
from pathlib import Path

from program import Case, ffmpeg, load, main, tree
from reels import decoded, film, frame_sums, output_of, spliced

OTIO_PYTHON = os.environ.get("HEADRACE_PEER_PYTHON")
READ_BACK = """
import json, sys, opentimelineio as otio
file, rate = sys.argv[1], eval(sys.argv[2])
timeline = otio.adapters.read_from_file(file, **({"rate": rate} if file.endswith("edl") else {}))
ranges = [clip.source_range for clip in timeline.find_clips()]
print(json.dumps([[r.start_time.to_frames(), r.duration.to_frames()] for r in ranges]))
"""
FFV1 = "-c:v", "ffv1", "-g", "1"


def at_rate(rate, *lengths):
    return f"{spliced(*lengths)},settb=1/({rate}),setpts=N"


def gray(file, *arguments):
    """Returns the gray pixels of each picture, scaled to 32 x 18."""
    shape = "-s", "32x18", "-sws_flags", "area", "-pix_fmt", "gray", "-fps_mode", "passthrough"
    pixels = decoded(file, *arguments, "-map", "0:v", *shape, "-f", "rawvideo")
    return [pixels[i : i + 576] for i in range(0, len(pixels), 576)]


def distance(a, b):
    return sum(abs(x - y) for x, y in zip(a, b, strict=True)) / len(a)


def size_of(picture):
    return re.search(rb"W(\d+) H(\d+)", decoded(picture, "-f", "yuv4mpegpipe")).groups()


class Lists(Case):
    def report(self, rate, timecode):
        film("a.mov", at_rate(rate, 10, 25, 15), "-r", rate, "-c:v", "mjpeg", "-timecode", timecode)
        return self.result("shots-report", "a.mov")

    def test_the_edl_counts_drop_frame_timecode(self):
        edl = (self.report("30000/1001", "00:00:59;20") / "shots.edl").read_text().splitlines()
        self.assertEqual(edl[:2], ["TITLE: a.mov", "FCM: DROP FRAME"])
        self.assertEqual(edl[6], "002  AX       V     C       " + " 00:01:00;02 00:01:00;27" * 2)

    @unittest.skipUnless(OTIO_PYTHON, "HEADRACE_PEER_PYTHON names no Python with OpenTimelineIO")
    def test_opentimelineio_reads_the_same_frames_back(self):
        def check(result, rate, start):
            for name in "shots.edl", "shots.otio":
                clips = json.loads(output_of(OTIO_PYTHON, "-c", READ_BACK, result / name, rate))
                self.assertEqual(clips, [[start, 10], [start + 10, 25], [start + 35, 15]], name)

        for rate, timecode, start in [
            ("25", "10:00:00:00", 900_000),
            ("24000/1001", "00:59:59:20", 86_396),
            ("30000/1001", "00:09:59;20", 17_972),
            ("30000/1001", "01:00:00:00", 108_000),
            ("60000/1001", "00:00:59;50", 3590),
        ]:
            with self.subTest(timecode):
                check(self.report(rate, timecode), rate, start)
        film("reel/%04d.png", spliced(10, 25, 15))
        check(self.result("shots-report", "reel", "timecode=01:00:00:00"), "24", 86_400)

    def test_an_edl_goes_by_time_where_frames_differ_in_length(self):
        slow_start = "settb=1/25,setpts='if(lt(N,25),3*N,N+50)'"
        film("a\nb.mkv", f"{spliced(25, 25)},{slow_start}", "-fps_mode", "passthrough")
        edl = (self.result("shots-report", "a\nb.mkv") / "shots.edl").read_text()
        self.assertTrue(edl.endswith("00:00:03:00 00:00:04:00\n* FROM CLIP NAME: a b.mkv\n"), edl)

    def test_ffmpeg_takes_the_chapters_and_x264_the_key_frames(self):
        result = self.report("25", "00:00:00:00")
        ffmpeg("-i", "a.mov", "-i", result / "chapters.txt", "-map_chapters", "1", "a.mkv")
        starts = re.findall(rb"START=(\d+)", decoded("a.mkv", "-f", "ffmetadata"))
        self.assertEqual(starts, [b"0", b"400000000", b"1400000000"])
        self.assertEqual((result / "shots.qp").read_text(), "0 I -1\n10 I -1\n35 I -1\n")


class Thumbnails(Case):
    def test_they_are_the_exact_frames_in_any_stream(self):
        graph = spliced(21, 31, 41, 11).replace("t*6", "t*100")
        gop = "keyint=25:scenecut=0:bframes=3:open-gop=1"
        for name, encoding in {
            "open.mp4": ["-x264-params", gop],
            "bare.h264": ["-x264-params", gop],
            "dvd.mpg": ["-c:v", "mpeg2video", "-bf", "2", "-q:v", "3"],
            "old.avi": ["-c:v", "mpeg4", "-bf", "2", "-q:v", "3"],
            "large.mov": ["-c:v", "v210", "-s", "640x360"],
            "large.mkv": [*FFV1, "-vf", "scale=640:360,noise=alls=9"],
        }.items():
            with self.subTest(name):
                pictures = gray(film(name, graph, *encoding))

                def shown(*settings, name=name, pictures=pictures):
                    folder = self.result("shots-report", name, *settings) / "thumbnails"
                    stills = map(gray, sorted(folder.iterdir()))
                    return [
                        min(range(104), key=lambda n: distance(pictures[n], s)) for (s,) in stills
                    ]

                self.assertEqual(shown("thumbnails=2"), [0, 20, 21, 51, 52, 92, 93, 103])
                for frame, (first, last) in zip(
                    shown(), [(0, 20), (21, 51), (52, 92), (93, 103)], strict=True
                ):
                    self.assertTrue(first <= frame <= last)

    def test_they_are_upright_and_of_the_right_shape(self):
        film("wide.mp4", f"{spliced(5, 5)},scale=720:576,setsar=64/45")
        picture = self.result("shots-report", "wide.mp4") / "thumbnails/shot-0001.jpg"
        self.assertEqual(size_of(picture), (b"320", b"180"))
        self.result("shots-report", "wide.mp4", "thumbnail_size=4000")
        self.assertEqual(size_of(picture), (b"1024", b"576"))
        for turn in 90, 180, 270:
            ffmpeg("-i", "wide.mp4", "-c", "copy", "-metadata:s:v", f"rotate={turn}", "a.mp4")
            picture = self.result("shots-report", "a.mp4") / "thumbnails/shot-0001.jpg"
            self.assertEqual(
                size_of(picture), (b"320", b"180") if turn == 180 else (b"180", b"320")
            )
            self.assertLess(distance(gray(picture)[0], gray("a.mp4")[2]), 4)

    def test_those_from_the_album_equal_those_that_are_decoded_again(self):
        film("a.mp4", spliced(17, 31, 33), "-bf", "0", "-vf", "setsar=4/3")
        kept = tree(self.result("shots-report", "a.mp4") / "thumbnails")
        again = self.result("shots-report", "a.mp4", "film.frames.sample=0", "pictures.exact=true")
        self.assertEqual(len(kept), 3)
        self.assertTrue(kept == tree(again / "thumbnails"))

    def test_they_have_the_films_colours(self):
        for name, conversion in {
            "hd.mp4": "scale=1280:720:out_color_matrix=bt709,format=yuv420p",
            "sd.mp4": "format=yuv420p",
            "full.mkv": "scale=out_range=full,format=yuv444p10le",
        }.items():
            film(
                name,
                f"color=0x30c060:d=0.2,format=rgb24,{conversion}",
                "-color_range",
                "pc" if "full" in name else "tv",
            )
            picture = self.result("shots-report", name) / "thumbnails/shot-0001.jpg"
            pixel = decoded(picture, "-pix_fmt", "rgb24", "-f", "rawvideo")[:3]
            self.assertLess(distance(pixel, (0x30, 0xC0, 0x60)), 3, name)


class Split(Case):
    def pieces(self, name, *settings):
        result = self.result("shots-split", name, *settings)
        codes = [warning["code"] for warning in load(result / "run.json")["warnings"]]
        return sorted(result.glob("shot-*")), "reencoded" in codes

    def with_sound(self, name, rate, *encoding):
        sounds = [x for seed in (1, 2) for x in ("-f", "lavfi", "-i", f"anoisesrc=d=3:seed={seed}")]
        tracks = "-map", "0", "-map", "1", "-map", "2", "-r", rate
        return film(name, at_rate(rate, 11, 26, 13), *sounds, *tracks, *encoding)

    def test_masters_are_copied_with_every_sample_of_every_track(self):
        for name, rate, encoding in [
            ("a.mov", "24000/1001", ["-c:v", "prores", "-c:a", "pcm_s24le"]),
            ("a.mkv", "30000/1001", [*FFV1, "-c:a", "flac", "-ac", "2"]),
            ("a.mxf", "25", ["-c:v", "mpeg2video", "-g", "1", "-q:v", "2", "-c:a", "pcm_s16le"]),
            ("a.avi", "25", ["-c:v", "rawvideo", "-c:a", "pcm_s16le"]),
        ]:
            with self.subTest(name):
                pieces, reencoded = self.pieces(self.with_sound(name, rate, *encoding))
                sums = [frame_sums(piece, "-c", "copy") for piece in pieces]
                self.assertEqual((list(map(len, sums)), reencoded), ([11, 26, 13], False))
                self.assertEqual([s for each in sums for s in each], frame_sums(name, "-c", "copy"))
                numerator, _, denominator = rate.partition("/")
                ends = [
                    round(n * 48000 * int(denominator or 1) / int(numerator))
                    for n in (0, 11, 37, 50)
                ]
                for track in "0:a:0", "0:a:1":
                    raw = "-map", track, "-af", "pan=mono|c0=c0", "-f", "s32le"
                    whole = decoded(name, *raw)
                    for piece, first, end in zip(pieces, ends, ends[1:], strict=False):
                        self.assertTrue(decoded(piece, *raw) == whole[4 * first : 4 * end])

    def test_other_films_are_reencoded_to_the_frame_and_say_so(self):
        gop = "keyint=8:scenecut=0:bframes=3:open-gop=1"
        for name, encoding, kind in [
            ("a.mp4", ["-x264-params", gop], ".mp4"),
            ("a.ts", ["-c:v", "mpeg2video", "-bf", "2", "-q:v", "2"], ".mov"),
            ("a.mkv", ["-c:v", "ffv1", "-g", "12"], ".mkv"),
            ("a.nut", ["-c:v", "rawvideo", "-pix_fmt", "yuv422p10le", "-c:a", "flac"], ".mkv"),
        ]:
            with self.subTest(name):
                pieces, reencoded = self.pieces(self.with_sound(name, "25", *encoding))
                self.assertEqual((reencoded, pieces[0].suffix), (True, kind))
                pictures = [gray(piece) for piece in pieces]
                self.assertEqual(list(map(len, pictures)), [11, 26, 13])
                errors = map(distance, (p for each in pictures for p in each), gray(name))
                self.assertLessEqual(max(errors), 0 if kind == ".mkv" else 1)
                samples = len(decoded(pieces[1], "-map", "0:a:1", "-f", "u8"))
                self.assertAlmostEqual(samples, 26 * 1920, delta=1024 if kind == ".mp4" else 0)

    def test_sound_that_starts_late_stays_in_step(self):
        tone = "-itsoffset", "0.5", "-f", "lavfi", "-i", "aevalsrc=0.5:s=8000:d=0.5"
        film("a.mkv", spliced(10, 30), *tone, *FFV1, "-c:a", "pcm_s16le")
        sound = decoded(self.pieces("a.mkv")[0][1], "-f", "s8")
        self.assertTrue(sound == bytes(800) + b"\x40" * 4000 + bytes(4800))

    def test_a_track_that_is_only_listed_is_left_out(self):
        silent = "-f", "lavfi", "-i", "sine=d=1", "-bsf:a", "noise=drop=1"
        film("a.ts", spliced(10, 30), *silent, "-c:v", "libx264")
        self.assertEqual([len(gray(piece)) for piece in self.pieces("a.ts")[0]], [10, 30])

    def test_a_range_of_numbered_frames_with_a_gap(self):
        film("reel/%03d.png", spliced(200, 20, 20, size="96:54"))
        Path("reel/205.png").unlink()
        os.truncate("reel/206.png", 100)
        pieces, _ = self.pieces("reel", "start=190f", "end=230f")
        sums = [frame_sums(piece) for piece in pieces]
        self.assertEqual(list(map(len, sums)), [10, 20, 10])
        self.assertEqual(sums[1][3:6], frame_sums("reel/204.png") * 3)
        self.assertEqual(sums[0][0], frame_sums("reel/191.png")[0])


if __name__ == "__main__":
    main()
