"""Checks the pieces of shots-split by reading them with FFmpeg."""

import array
import itertools
import json
import os
import shutil
from pathlib import Path

from program import DEVICE, Case, ffmpeg, load, main
from reels import decoded, film, frame_sums, output_of, shot, spliced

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


def probe(file, entries, *arguments):
    command = "ffprobe", "-v", "error", "-of", "json", *arguments, "-show_entries", entries, file
    return json.loads(output_of(*command))


def picture_facts(file, *keys):
    stream = probe(file, "stream", "-select_streams", "v")["streams"][0]
    return [stream.get(key) for key in keys]


def sound_of(*files, track=0):
    raw = "-map", f"0:a:{track}", "-af", "pan=mono|c0=c0", "-f", "s32le"
    return b"".join(decoded(file, *raw) for file in files)


def noise(seconds, seed=1):
    return "-f", "lavfi", "-i", f"anoisesrc=d={seconds}:seed={seed}"


def dv(seed, frames, rate, aspect="4/3", timecode="00:10:00:00"):
    """Returns the bytes of a shot with a tone of 400 Hz, or with no sound if `rate` is 0."""
    picture = f"{shot(seed, frames, size='720:576')},setdar={aspect}"
    tone = ("-f", "lavfi", "-i", f"sine=f=400:r={rate}", "-ac", 2) if rate else ()
    return film("part.dv", picture, *tone, "-t", frames / 25, "-timecode", timecode).read_bytes()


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
                period = 48000 * int(denominator or 1) / int(numerator)
                # The last piece has the second of sound that outlasts the picture.
                ends = [0, round(11 * period), round(37 * period), 3 * 48000]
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

    def test_numbered_frames_that_are_reencoded(self):
        film("reel/%03d.jp2", spliced(15, 15, size="96:54"), "-c:v", "jpeg2000", "-pix_fmt", "pal8")
        wanted = gray("reel/%03d.jp2")
        Path("reel/005.jp2").unlink()
        wanted[4] = wanted[3]
        pieces, reencoded = self.pieces("reel")
        pictures = [picture for piece in pieces for picture in gray(piece)]
        self.assertEqual((len(pictures), reencoded), (30, True))
        self.assertLess(max(map(distance, pictures, wanted)), 3)


class Folder(Case):
    def split(self, *options, status=0):
        """Splits all of the folder `in`."""
        self.headrace("run", "shots-split", "in", "--device", DEVICE, *options, status=status)

    def pieces(self, name):
        return sorted(Path(f"results/{name}.shots-split").glob("shot-*"))

    def warnings(self, name):
        return {
            w["code"]: w["message"]
            for w in load(f"results/{name}.shots-split/run.json")["warnings"]
        }


class Sound(Folder):
    def assert_tone(self, piece, seconds):
        samples = array.array("h", decoded(piece, "-ac", 1, "-f", "s16le"))
        self.assertEqual(len(samples), round(48000 * seconds))
        rises = [i for i, (a, b) in enumerate(itertools.pairwise(samples)) if a < 500 <= b]
        self.assertAlmostEqual(len(rises), 400 * seconds, delta=1)
        self.assertLessEqual(max(b - a for a, b in itertools.pairwise(rises)), 122)

    def test_dv_keeps_its_pitch_when_its_rate_changes(self):
        high, low, mute = dv(1, 15, 48000), dv(2, 20, 32000), dv(3, 40, 0)
        Path("in").mkdir()
        Path("in/down.dv").write_bytes(high + low)
        Path("in/up.dv").write_bytes(low + high)
        Path("in/late.dv").write_bytes(mute + high)
        # A capture program copies the samples into a track that states the first rate.
        Path("copied.raw").write_bytes(
            decoded("in/down.dv", "-map", "0:a", "-c", "copy", "-f", "data")
        )
        track = "-f", "s16le", "-ar", 48000, "-ac", 2, "-i", "copied.raw"
        for kind in "avi", "mov":
            ffmpeg(
                "-i",
                "in/down.dv",
                *track,
                "-map",
                "0:v",
                "-map",
                1,
                "-c",
                "copy",
                f"in/down.{kind}",
            )
        self.split()
        for name in "down.dv", "down.avi", "down.mov", "up.dv":
            lengths = (0.8, 0.6) if name == "up.dv" else (0.6, 0.8)
            for piece, seconds in zip(self.pieces(name), lengths, strict=True):
                with self.subTest(piece):
                    self.assert_tone(piece, seconds)
        self.assertEqual(set(sound_of(self.pieces("late.dv")[0])), {0})
        self.assert_tone(self.pieces("late.dv")[1], 0.6)

    def test_dv_keeps_a_late_second_track_and_sound_that_drifts(self):
        def with_packs(data, offset, bits):
            """Sets bits in each frame's AAUX source packs."""
            data = bytearray(data)
            for block in range(0, len(data), 80):
                if data[block] >> 5 == 3 and data[block + 3] == 0x50:
                    data[block + 3 + offset] |= bits
            return data

        Path("in").mkdir()
        # 12 bits at 32 kHz give two tracks. The other bits add four samples to each frame.
        Path("in/four.dv").write_bytes(dv(1, 40, 48000) + with_packs(dv(2, 10, 32000), 4, 1))
        Path("in/fast.dv").write_bytes(with_packs(dv(1, 30, 48000) * 6, 1, 4))
        self.split()
        first, second = self.pieces("four.dv")
        self.assertEqual(set(sound_of(first, track=1)), {0})
        self.assertGreater(len(set(sound_of(second, track=1))), 10)
        self.assertEqual(self.warnings("fast.dv"), {})
        samples = len(sound_of(*self.pieces("fast.dv"))) / 4
        self.assertTrue(180 * 1920 <= samples < 180 * 1924 - 20, samples)

    def test_damage_is_reported(self):
        graph = spliced(20, 30)
        codecs = {"flac": "noise=amount='50*eq(n,12)'", "ac3": "noise=amount='50*eq(n,40)'"}
        codecs["pcm_s16le"] = "noise=drop='between(n,50,55)'"
        for codec, harm in codecs.items():
            film(f"in/{codec}.mkv", graph, *noise(2), *FFV1, "-c:a", codec, "-bsf:a", harm)
            film(f"in/sound_{codec}.mkv", graph, *noise(2), *FFV1, "-c:a", codec)
        self.split("--strict", status=1)
        self.split()
        for codec in codecs:
            self.assertRegex(self.warnings(f"{codec}.mkv")["damaged_sound"], "track 1 .* 00:00:01")
            self.assertEqual(self.warnings(f"sound_{codec}.mkv"), {})
        for name in "flac.mkv", "pcm_s16le.mkv":
            # Matroska rounds the time at which the sound goes on to a millisecond.
            self.assertAlmostEqual(len(sound_of(*self.pieces(name))) / 4, 96000, delta=48)

    def test_sound_before_and_after_the_picture_is_kept(self):
        late = "-itsoffset", 0.52, "-f", "lavfi", "-i", spliced(10, 15), "-fps_mode", "passthrough"
        for name, coding in {"a.mkv": FFV1, "a.mov": ("-c:v", "mjpeg")}.items():
            film(f"in/{name}", "anoisesrc=d=3", *late, *coding, "-c:a", "pcm_s24le")
        self.split()
        for name in "a.mkv", "a.mov":
            pieces = self.pieces(name)
            self.assertTrue(sound_of(*pieces) == sound_of(f"in/{name}"), name)
            self.assertEqual([len(frame_sums(piece)) for piece in pieces], [10, 15])
            self.assertAlmostEqual(float(picture_facts(pieces[0], "start_time")[0]), 0.52, 3)
        self.split("--force", "--set", "start=5f", "--set", "end=20f")
        self.assertTrue(
            sound_of(*self.pieces("a.mov")) == sound_of("in/a.mov")[4 * 34560 : 4 * 63360]
        )

    def test_a_wild_timestamp_adds_no_silence(self):
        jump = "-bsf:a", "setts=ts='TS+gt(N,20)*700/TB'"
        film("in/a.mkv", spliced(10, 15), *noise(1), *FFV1, "-c:a", "pcm_s16le", *jump)
        self.split()
        self.assertTrue(sound_of(*self.pieces("a.mkv")) == sound_of("in/a.mkv"))

    def test_large_packets_in_matroska_are_read_whole(self):
        grainy = f"{spliced(10, 15, size='640:360')},noise=alls=9"
        long_packets = "-f", "lavfi", "-i", "anoisesrc=d=1:n=24000"
        film("in/a.mkv", grainy, *long_packets, *FFV1, "-c:a", "pcm_s24le", "-ac", 2)
        self.split()
        self.assertTrue(sound_of(*self.pieces("a.mkv")) == sound_of("in/a.mkv"))

    def test_sound_in_other_files_is_found(self):
        film("frames/r1_%04d.dpx", spliced(12, 12, size="96:54"))
        sounds = {
            "inside": ["inside/mix.wav"],
            "reel1": ["reel1.wav", "reel1_m2.wav", "reel1_m10.wav"],
            "reel1_b": ["reel1_b.wav"],
            "reel10": [],
            "title/dpx": ["title/audio/optical.flac"],
        }
        seeds = itertools.count()
        for reel, files in sounds.items():
            shutil.copytree("frames", f"in/{reel}")
            for file in files:
                film(f"in/{file}", f"anoisesrc=d=1:seed={next(seeds)}")
        atom = "-f", "mxf_opatom", "-fflags", "+bitexact"
        clips = {
            "p2/VIDEO/0001AB.mxf": ["p2/AUDIO/0001AB00.mxf", "p2/AUDIO/0001AB01.mxf"],
            "avid/one_v1.mxf": ["avid/one_a1.mxf"],
            "avid/two_v1.mxf": ["avid/two_a1.mxf", "avid/two_a2.mxf"],
        }
        for clip, files in clips.items():
            film(f"in/{clip}", spliced(10, 15), "-c:v", "mpeg2video", "-g", 1, *atom)
            for file in files:
                graph = f"anoisesrc=d=1:seed={next(seeds)}"
                film(f"in/{file}", graph, "-mxf_audio_edit_rate", 25, *atom)
        self.split()
        for name, files in (sounds | clips).items():
            pieces = self.pieces(name)
            tracks = probe(pieces[0], "stream=index", "-select_streams", "a")["streams"]
            self.assertEqual(len(tracks), len(files), name)
            for track, file in enumerate(files):
                self.assertTrue(sound_of(*pieces, track=track) == sound_of(f"in/{file}"), file)
        # A change to the sound puts the result out of date.
        os.truncate("in/inside/mix.wav", 50_000)
        self.split()
        self.assertIn("cut off", self.warnings("inside")["damaged_sound"])


class Pictures(Folder):
    def test_lossless_films_stay_lossless(self):
        x264 = "-c:v", "libx264", "-qp", 0, "-preset", "ultrafast"
        films = {
            "a.mp4": x264,
            "a.ts": x264,
            "full.mkv": (*x264, "-pix_fmt", "yuvj422p"),
            "rgb.mkv": ("-c:v", "libx264rgb", "-qp", 0),
            "deep.mkv": ("-c:v", "ffv1", "-pix_fmt", "yuv420p12le", "-color_range", "pc"),
        }
        for name, coding in films.items():
            film(f"in/{name}", spliced(10, 15), *coding)
        film("in/lossy.mp4", spliced(10, 15), "-pix_fmt", "yuvj444p")
        self.split()
        for name in films:
            plain = ("-pix_fmt", "rgb24") if name == "rgb.mkv" else ()
            sums = [each for piece in self.pieces(name) for each in frame_sums(piece, *plain)]
            self.assertEqual(sums, frame_sums(f"in/{name}", *plain), name)
        for name in "full.mkv", "deep.mkv", "lossy.mp4":
            self.assertEqual(picture_facts(self.pieces(name)[1], "color_range"), ["pc"], name)
        self.assertEqual(self.pieces("lossy.mp4")[0].suffix, ".mp4")

    def test_reel_names_timecodes_and_shapes_are_kept(self):
        named = "-timecode", "09:59:59:20", "-metadata:s:v", "reel_name=R042"
        film("in/copied.mov", spliced(10, 15), "-c:v", "prores", *named)
        film("in/coded.mov", spliced(10, 15), "-c:v", "libx264", *named)
        Path("in/a.dv").write_bytes(dv(1, 10, 48000) + dv(2, 15, 48000, "16/9", "00:25:00:00"))
        self.split()

        def tags(piece):
            return probe(piece, "stream_tags", "-select_streams", "d")["streams"][0]["tags"]

        for name in "copied.mov", "coded.mov":
            found = tags(self.pieces(name)[1])
            self.assertEqual((found["reel_name"], found["timecode"]), ("R042", "10:00:00:05"))
        self.assertEqual(
            [
                (tags(p)["timecode"], *picture_facts(p, "display_aspect_ratio"))
                for p in self.pieces("a.dv")
            ],
            [("00:10:00:00", "4:3"), ("00:25:00:00", "16:9")],
        )

    def test_vbi_lines_are_cut_off(self):
        graph = f"{spliced(6, 6, size='720:576')},pad=720:608:0:32:white,setdar=4/3"
        film("in/imx.mov", graph, "-c:v", "mpeg2video", "-pix_fmt", "yuv422p", "-g", 1, "-q:v", 2)
        self.split()
        pieces = self.pieces("imx.mov")
        self.assertEqual(picture_facts(pieces[0], "height", "display_aspect_ratio"), [576, "4:3"])
        sums = [each for piece in pieces for each in frame_sums(piece)]
        self.assertEqual(sums, frame_sums("in/imx.mov", "-vf", "crop=720:576:0:32"))

    def test_hdr_metadata_is_kept_and_thumbnails_are_tone_mapped(self):
        display = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,1)"
        tags = "-color_primaries", "bt2020", "-color_trc", "smpte2084", "-colorspace", "bt2020nc"
        options = "-x264-params", f"mastering-display={display}:cll=1000,400"
        film(
            "in/a.mp4",
            f"{spliced(10, 15)},lutyuv=u=120:v=140",
            "-pix_fmt",
            "yuv420p10le",
            *tags,
            *options,
        )
        self.split()

        def metadata(file):
            sides = probe(file, "stream=index:stream_side_data")["streams"][0]["side_data_list"]
            merged = {key: value for side in sides for key, value in side.items()}
            return merged["max_luminance"], merged["red_x"], merged["max_average"]

        for piece in self.pieces("a.mp4"):
            self.assertEqual(metadata(piece), ("10000000/10000", "34000/50000", 400))
        # video-frames tone-maps with other code for scaling and for the matrix.
        frame = self.result("video-frames", "in", "end=1f").with_name("a.mp4.video-frames")
        small = "-s", "16x9", "-sws_flags", "area", "-pix_fmt", "rgb24", "-f", "rawvideo"
        wanted = decoded(frame / "frames/000000.png", *small)
        report = self.result("shots-report", "in", "thumbnails=2").with_name("a.mp4.shots-report")
        self.assertLess(
            distance(decoded(min((report / "thumbnails").iterdir()), *small), wanted), 4
        )
        self.assertGreater(distance(decoded("in/a.mp4", "-frames:v", 1, *small), wanted), 12)


if __name__ == "__main__":
    main()
