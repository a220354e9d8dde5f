"""Checks the files of shots-report by reading them with other programs."""

import re

from program import Case, ffmpeg, main, tree
from reels import decoded, film, spliced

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
            "scope.mp4": "scale=1280:536:out_color_matrix=bt709,format=yuv420p",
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


if __name__ == "__main__":
    main()
