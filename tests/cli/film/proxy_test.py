"""Checks `video.write` and the pipeline `video-proxy` with FFmpeg."""

import array
import json
from pathlib import Path

from program import DEVICE, Case, ffmpeg, main, two_shots
from reels import decoded, film, frame_sums, output_of

PICTURE = "testsrc2=s=160x90:r=25:d=4"
# The tone starts at 2.5 s.
TONE = "aevalsrc='0.5*sin(2000*t)*gte(t,2.5)':d=4"


def probe(file, *arguments):
    return json.loads(output_of("ffprobe", "-v", "error", "-of", "json", *arguments, file))


def streams(file, kind):
    return [s for s in probe(file, "-show_streams")["streams"] if s["codec_type"] == kind]


def facts(file, *keys):
    return [streams(file, "video")[0].get(key) for key in keys]


def times(file):
    packets = probe(file, "-select_streams", "v", "-show_entries", "packet=pts_time")["packets"]
    return sorted(float(packet["pts_time"]) for packet in packets)


def onset(file, track=0):
    """Returns the time at which a track becomes loud."""
    sound = decoded(file, "-map", f"0:a:{track}", "-ac", 1, "-ar", 8000, "-f", "s16le")
    return next(i for i, value in enumerate(array.array("h", sound)) if abs(value) > 3000) / 8000


def colour_at(file, frame, x, y):
    pick = f"select=eq(n\\,{frame}),scale=flags=accurate_rnd,format=rgb24,crop=1:1:{x}:{y}"
    return list(decoded(file, "-vf", pick, "-frames:v", 1, "-f", "rawvideo"))


class Films(Case):
    def assert_near(self, found, wanted, delta):
        self.assertEqual(len(found), len(wanted))
        for one, other in zip(found, wanted, strict=True):
            self.assertAlmostEqual(one, other, delta=delta, msg=f"{found} is not {wanted}")

    def run_on(self, pipeline, *arguments, status=0):
        return self.headrace("run", pipeline, *arguments, "--device", DEVICE, status=status)


class Writer(Films):
    def write(self, source, every="", options=(), status=0, **writers):
        """Runs a `video.write` for each keyword, whose value holds its options."""
        Path("p.yaml").write_text(
            "stages:\n  frames: {use: video.decode, with: {path: $input, alpha: true}}\n"
            f"  some: {{use: video.sample, from: frames, with: {{every: '{every}'}}}}\n"
            + "".join(
                f"  {name}: {{use: video.write, from: some, with: {{{settings}}}}}\n"
                for name, settings in writers.items()
            )
        )
        done = self.run_on("p.yaml", source, "--force", *options, status=status)
        return Path("results") if status == 0 else done.stderr

    def test_ffv1_is_lossless_and_prores_keeps_the_tags(self):
        tags = "-colorspace", "bt470bg", "-color_primaries", "bt470bg", "-color_range", "tv"
        layouts = ["yuv420p", "yuv422p10le", "gray", "gray16le", "bgr0", "gbrp12le", "yuva444p"]
        for layout in layouts:
            graph = "testsrc2=s=66x44:d=0.2,format=yuv444p,scale=67:43,setsar=16/15"
            film(f"in/{layout}.mkv", graph, "-c:v", "ffv1", "-pix_fmt", layout)
        fields = "testsrc2=s=64x48:d=0.2,setsar=16/15,setfield=bff"
        film("in/tagged.mkv", fields, "-c:v", "ffv1", *tags, "-field_order", "bb")
        results = self.write("in", a="file: a.mkv", b="file: b.mov", c="file: c.mp4")
        for layout in layouts:
            with self.subTest(layout):
                source, result = f"in/{layout}.mkv", results / f"{layout}.mkv.p"
                self.assertEqual(frame_sums(result / "a.mkv"), frame_sums(source))
                for lossy in "b.mov", "c.mp4":
                    wanted = colour_at(source, 0, 17, 38)
                    self.assert_near(colour_at(result / lossy, 0, 17, 38), wanted, 14)
        keys = "codec_name", "color_space", "color_primaries", "sample_aspect_ratio", "field_order"
        for name, codec in {"a.mkv": "ffv1", "b.mov": "prores", "c.mp4": "h264"}.items():
            matrix = "smpte170m" if codec == "prores" else "bt470bg"
            found = facts(results / "tagged.mkv.p" / name, *keys)
            self.assertEqual(found, [codec, matrix, "bt470bg", "16:15", "bb"])

    def test_a_depth_that_ffmpeg_lacks_is_named(self):
        Path("p.yaml").write_text(
            "stages:\n  frames: {use: video.decode, with: {path: $input}}\n"
            "  coded: {use: image.ycbcr, from: frames, with: {bits: 11}}\n"
            "  copy: {use: video.write, from: coded, with: {file: a.mkv}}\n"
        )
        done = self.run_on("p.yaml", film("a.mp4", "testsrc2=s=64x48:d=0.2"), status=1)
        self.assertIn("no pixel format for 11-bit frames", done.stderr)

    def test_rows_keep_their_times(self):
        uneven = "settb=1/25,setpts='if(lt(N,25),3*N,N+50)'"
        film("in/uneven.mkv", f"{PICTURE},{uneven}", "-fps_mode", "passthrough")
        film("in/ntsc.mkv", "testsrc2=s=160x90:r=24000/1001:d=2")
        results = self.write("in", a="file: a.mp4", b="file: b.mp4, frame_rate: 50")
        self.assert_near(times(results / "uneven.mkv.p/a.mp4"), times("in/uneven.mkv"), 1e-6)
        self.assert_near(times(results / "uneven.mkv.p/b.mp4"), [n / 50 for n in range(100)], 1e-6)
        self.assertEqual(facts(results / "ntsc.mkv.p/a.mp4", "avg_frame_rate"), ["24000/1001"])

    def test_sampled_rows_stay_in_step_with_the_sound(self):
        film("a.mp4", PICTURE, "-f", "lavfi", "-i", TONE)
        file = self.write("a.mp4", "1", a="sound: $input") / "a.mp4.p/video.mp4"
        self.assertEqual(times(file), [0, 1, 2, 3])
        self.assertEqual(facts(file, "avg_frame_rate", "duration"), ["1/1", "4.000000"])
        self.assertAlmostEqual(onset(file), 2.5, delta=0.003)

    def test_the_sound_may_be_a_file_of_its_own(self):
        film("reel/%03d.png", PICTURE)
        film("tone.wav", TONE)
        file = self.write("reel", a="sound: tone.wav, file: a.mkv") / "reel.p/a.mkv"
        self.assertAlmostEqual(onset(file), 2.5, delta=0.003)

    def test_the_whole_film_keeps_all_its_sound_and_its_reels_name(self):
        named = "-timecode", "01:00:00:00", "-metadata:s:v", "reel_name=R042"
        late = "-itsoffset", 0.52, "-f", "lavfi", "-i", PICTURE, "-fps_mode", "passthrough"
        film("in/a.mov", "anoisesrc=d=6", *late, "-c:v", "mjpeg", "-c:a", "pcm_s24le", *named)
        film("in/b.ts", PICTURE, "-f", "lavfi", "-i", "anoisesrc=d=6", "-bf", 2)
        film("in/reel/%03d.png", PICTURE)
        film("in/reel.wav", "anoisesrc=d=6")
        results = self.write("in", a="sound: $input, file: a.mov", b="sound: $input")
        raw = "-map", "0:a", "-f", "s32le"
        for name, source in {"a.mov": "a.mov", "reel": "reel.wav"}.items():
            made = decoded(results / f"{name}.p/a.mov", *raw)
            self.assertTrue(made == decoded(f"in/{source}", *raw), name)
        self.assertEqual(streams(results / "a.mov.p/a.mov", "data")[0]["tags"]["reel_name"], "R042")
        # A viewing copy starts with the first frame.
        for name, seconds in {"a.mov": 5.48, "b.ts": 6}.items():
            track = streams(results / f"{name}.p/video.mp4", "audio")[0]
            self.assertAlmostEqual(float(track["duration"]), seconds, delta=0.03)

    def test_a_rotation_is_kept(self):
        film("flat.mp4", "testsrc2=s=160x90:d=0.2")
        ffmpeg("-i", "flat.mp4", "-c", "copy", "-metadata:s:v", "rotate=90", "a.mp4")
        file = self.write("a.mp4", a="file: a.mov, codec: ffv1") / "a.mp4.p/a.mov"
        self.assertEqual(frame_sums(file), frame_sums("a.mp4"))
        self.assertIn("image.upright", self.write("a.mp4", a="file: a.mkv", status=1))

    def test_the_bytes_do_not_depend_on_threads_or_batches(self):
        film("a.mp4", PICTURE, "-f", "lavfi", "-i", TONE, "-g", 10)
        made = {
            (self.write("a.mp4", options=how, a="sound: $input") / "a.mp4.p/video.mp4").read_bytes()
            for how in (("--threads", 1), ("--threads", 7, "--set", "frames.batch=3"))
        }
        self.assertEqual(len(made), 1)

    def test_refusals_name_the_cause(self):
        film("a.mp4", PICTURE, "-f", "lavfi", "-i", TONE)
        for settings, cause in {
            "file: a.avi": "must end in .mp4, .mkv or .mov",
            "codec: prores": "an MP4 file cannot hold prores",
            "sound: $input, frame_rate: 50": "cannot stay in step",
        }.items():
            self.assertIn(cause, self.write("a.mp4", a=settings, status=1))


class Proxy(Films):
    def proxies(self, *settings):
        self.run_on("video-proxy", "in", *(f"--set={setting}" for setting in settings))
        return {f.name: f"results/{f.name}.video-proxy/proxy.mp4" for f in Path("in").iterdir()}

    def test_the_sound_is_cut_with_the_picture(self):
        tone = "-f", "lavfi", "-i", TONE
        film("in/plain.mp4", PICTURE, *tone, "-g", 10)
        film(
            "in/late.ts",
            PICTURE,
            *tone,
            "-c:a",
            "s302m",
            "-strict",
            -2,
            "-ac",
            2,
            "-ar",
            48000,
            "-output_ts_offset",
            600,
        )
        film(
            "in/delayed.mkv",
            PICTURE,
            "-itsoffset",
            2.5,
            "-f",
            "lavfi",
            "-i",
            "sine=d=1,volume=4",
            "-c:a",
            "flac",
        )
        film("in/surround.mkv", PICTURE, *tone, "-c:a", "flac", "-af", "aformat=cl=5.1(side)")
        film(
            "in/many.mov",
            PICTURE,
            *tone,
            "-filter_complex",
            "[1]asplit=10,amerge=10",
            "-c:a",
            "pcm_s24le",
            "-ar",
            192_000,
        )
        film(
            "in/tracks.mxf",
            PICTURE,
            *tone,
            "-map",
            0,
            *["-map", 1] * 4,
            "-ar",
            48000,
            "-timecode",
            "10:00:00:00",
        )
        channels = {"late.ts": [2], "surround.mkv": [6], "many.mov": [2], "tracks.mxf": [1] * 4}
        proxies = self.proxies("start=2.2", "end=3.2")
        for name, proxy in proxies.items():
            with self.subTest(name):
                self.assert_near(times(proxy), [n / 25 for n in range(25)], 1e-6)
                tracks = streams(proxy, "audio")
                self.assertEqual([track["channels"] for track in tracks], channels.get(name, [1]))
                for index, track in enumerate(tracks):
                    self.assertEqual(track["codec_name"], "aac")
                    self.assertAlmostEqual(float(track["duration"]), 1, delta=0.001)
                    self.assertAlmostEqual(onset(proxy, index), 0.3, delta=0.003)
        self.assertEqual(facts(proxies["tracks.mxf"], "tags")[0]["timecode"], "10:00:02:05")

    def test_any_picture_becomes_one_that_plays_everywhere(self):
        red = "color=0xc03020:d=0.2:s="
        film("in/deep.mov", f"{red}640x360", "-c:v", "prores", "-pix_fmt", "yuv444p10le")
        film("in/odd.mkv", f"{red}320x240,format=bgr0,scale=321:243,setsar=1", "-c:v", "ffv1")
        film("in/wide.mp4", f"{red}720x576,setsar=64/45")
        film("in/fields.ts", f"{red}320x240,setfield=tff", "-flags", "+ilme+ildct")
        film("in/full.avi", f"{red}320x240", "-c:v", "mjpeg")
        film("flat.mp4", f"{red}480x240")
        ffmpeg("-i", "flat.mp4", "-c", "copy", "-metadata:s:v", "rotate=90", "in/turned.mp4")
        widths = {"deep.mov": 320, "odd.mkv": 238, "wide.mp4": 320, "turned.mp4": 90}
        keys = "width", "height", "pix_fmt", "field_order", "sample_aspect_ratio", "side_data_list"
        for name, proxy in self.proxies("height=180").items():
            with self.subTest(name):
                wanted = [widths.get(name, 240), 180, "yuv420p", "progressive", "1:1", None]
                self.assertEqual(facts(proxy, *keys), wanted)
                self.assert_near(colour_at(proxy, 2, 40, 40), [0xC0, 0x30, 0x20], 5)
                data = Path(proxy).read_bytes()
                self.assertLess(data.index(b"moov"), data.index(b"mdat"))

    def test_a_new_shape_is_centred_on_black(self):
        parts = [film(f"{s}.h264", f"color=white:s={s}:d=0.2") for s in ("640x360", "320x240")]
        Path("in").mkdir()
        Path("in/a.h264").write_bytes(b"".join(part.read_bytes() for part in parts))
        proxy = self.proxies("height=180")["a.h264"]
        self.assertEqual(facts(proxy, "width", "height", "nb_frames"), [320, 180, "10"])
        for frame, x, level in (2, 20, 255), (7, 20, 0), (7, 60, 255), (7, 260, 255), (7, 300, 0):
            self.assert_near(colour_at(proxy, frame, x, 90), [level] * 3, 4)

    def test_numbered_frames_make_a_silent_film(self):
        Path("reel").mkdir()
        two_shots("reel/%05d.dpx", "-pix_fmt", "gbrp10le")
        proxy = self.result("video-proxy", "reel", "frame_rate=18") / "proxy.mp4"
        self.assertEqual(facts(proxy, "nb_frames", "avg_frame_rate"), ["50", "18/1"])
        self.assertEqual(streams(proxy, "audio"), [])


if __name__ == "__main__":
    main()
