"""Runs pipelines on tape transfers: with dropped frames, a deck's errors, fields and VBI lines."""

import json
import random
import struct
from pathlib import Path

from program import DEVICE, Case, ffmpeg, load, main, pixels_of
from reels import decoded, film, spliced
from tapes import dv, dv_blocks, field_coded_h264, label, set_mxf_item

FFV1 = "-c:v", "ffv1", "-level", "3", "-g", "1"
AS_TIMED = "-fps_mode", "passthrough"
PICTURE = spliced(50, 50, size="96:64")


def size_of(png):
    return struct.unpack(">II", Path(png).read_bytes()[16:24])


class TapeCase(Case):
    def setUp(self):
        super().setUp()
        Path("in").mkdir()

    def run_all(self, pipeline, *options):
        self.headrace("run", pipeline, "in", "--device", DEVICE, "--force", *options)
        return {path.name: Path(f"results/{path.name}.{pipeline}") for path in Path("in").iterdir()}

    def damage(self):
        """Returns each input's damage, and checks that its status agrees."""
        found = {}
        for name, result in self.run_all("shots").items():
            entries = load(result / "shots.json")["damage"]
            found[name] = [(each["kind"], each["first"], each["last"]) for each in entries]
            self.assertEqual(
                load(result / "run.json")["status"], "damaged" if entries else "ok", name
            )
        return found


class Losses(TapeCase):
    def test_dropped_frames_are_listed(self):
        codings = {
            "ffv1.mkv": FFV1,
            "empty_chunks.avi": ("-c:v", "huffyuv"),
            "v210.mov": ("-c:v", "v210"),
            "b_frames.mp4": ("-c:v", "libx264"),
            "mpeg4.avi": ("-c:v", "mpeg4"),
            "mpeg2.ts": ("-bf", "2"),
        }
        wanted = {}
        for seed, (name, coding) in enumerate(codings.items()):
            chance = random.Random(seed)
            firsts = sorted(chance.sample(range(5, 85, 8), 3))
            lost = [n for first in firsts for n in range(first, first + chance.randint(1, 5))]
            choice = "+".join(f"eq(n,{n})" for n in lost)
            film(f"in/{name}", f"{PICTURE},select='not({choice})'", *AS_TIMED, *coding)
            after = [first - sum(n < first for n in lost) for first in firsts]
            wanted[name] = [("dropped", frame, frame) for frame in after], len(lost)
        self.assertEqual(self.damage(), {name: each[0] for name, each in wanted.items()})
        # This pipeline leaves most frames undecoded.
        for name, result in self.run_all("video-frames", "--set=every=1").items():
            counts = {each["code"]: each["count"] for each in load(result / "run.json")["warnings"]}
            self.assertEqual(counts, {"dropped_frames": wanted[name][1]}, name)
        self.headrace(
            "run", "shots", "in/ffv1.mkv", "--device=cpu", "--strict", "--force", status=1
        )

    def test_a_rate_that_varies_by_design_is_no_damage(self):
        for name, timing in {
            "half_rate.mkv": "select='lt(n,80)+not(mod(n,2))'",
            "decimated.mkv": "select='mod(n,5)'",
            "uneven.mkv": "settb=1/1000,setpts='N*40+N*N/3'",
        }.items():
            film(f"in/{name}", f"{PICTURE},{timing}", *AS_TIMED, "-enc_time_base", "1:1000", *FFV1)
        film("in/still.ogv", f"{PICTURE},tpad=stop=5:stop_mode=add,tpad=stop=5:color=white")
        film("in/ntsc.mkv", f"{PICTURE},fps=30000/1001", *FFV1)
        film("whole.mp4", PICTURE, "-x264-params", "b-adapt=0:scenecut=0")
        ffmpeg("-i", "whole.mp4", "-frames:v", "42", "-c", "copy", "in/trimmed.mp4")
        self.assertEqual([each for each in self.damage().items() if each[1]], [])

    def test_a_decks_error_flags_are_listed_in_any_container(self):
        data = dv(12, "00:00:00:00")
        for frame, status in (2, 0xA0), (3, 0x70):
            for block in dv_blocks(frame, 4)[700:705]:
                data[block + 3] |= status
        for frame, code in (6, b"\x80\x00" * 36), (7, b"\x80\x80\x00" * 24):
            block = dv_blocks(frame, 3)[70]
            data[block + 8 : block + 80] = code
        for block in dv_blocks(10, 3):  # Clipped samples are no errors.
            data[block + 8 : block + 14] = b"\x80\x00" * 3
        Path("in/a.dv").write_bytes(data)
        for name in "a.avi", "a.mov", "a.mxf":
            ffmpeg("-i", "in/a.dv", "-c", "copy", f"in/{name}")
        for name, found in self.damage().items():
            self.assertEqual(found, [("concealed", 2, 3), ("sound errors", 6, 7)], name)

    def test_a_cut_off_ogg_file_is_damaged_and_webcam_jpeg_is_not(self):
        whole = film("in/whole.ogv", PICTURE, "-q:v", "8").read_bytes()
        Path("in/within_page.ogv").write_bytes(whole[:-10])
        Path("in/between_pages.ogv").write_bytes(whole[: whole.rindex(b"OggS")])
        plain = film("a.mjpeg", PICTURE, "-pix_fmt", "yuvj420p").read_bytes()
        Path("a.mjpeg").write_bytes(plain.replace(b"\xff\xd8\xff", b"\xff\xd8\xff\xe0\0\4\0\0\xff"))
        ffmpeg("-v", "quiet", "-i", "a.mjpeg", "-c", "copy", "in/webcam.avi")
        kinds = {name: [each[0] for each in found] for name, found in self.damage().items()}
        wanted = {"within_page.ogv": ["cut off"], "between_pages.ogv": ["cut off"]}
        self.assertEqual(kinds, {"whole.ogv": [], "webcam.avi": [], **wanted})


class Pictures(TapeCase):
    def test_field_coded_h264_has_the_times_of_its_frames(self):
        Path("in/a.264").write_bytes(field_coded_h264([label(n, 25) for n in range(75)]))
        for name in "a.ts", "a.mp4":
            ffmpeg("-i", "in/a.264", "-c", "copy", f"in/{name}")
        for name, result in self.run_all("shots", "--strict").items():
            shots = load(result / "shots.json")
            found = shots["frame_rate"], shots["frames"], shots["shots"][-1]["end"]
            self.assertEqual(found, ("25/1", 75, 3), name)

    def test_fields_of_jpeg_2000_are_woven(self):
        film("whole.mkv", "testsrc2=s=128x96:r=25:d=0.12,format=gray", *FFV1)
        lossless = "-c:v", "jpeg2000", "-format", "j2k", "-pred", "1"
        for name, order, lines, per_packet in [
            ("top.mxf", "tff", (21, 584), 2),
            ("bottom.mxf", "bff", (21, 283), 2),
            ("apart.mxf", "tff", (21, 584), 1),
        ]:
            ffmpeg(
                "-i", "whole.mkv", "-vf", f"setfield={order},separatefields", *lossless, "f%d.j2k"
            )
            fields = [Path(f"f{n}.j2k").read_bytes() for n in range(1, 7)]
            for n in range(6 // per_packet):
                Path(f"{name}{n}.j2k").write_bytes(b"".join(fields[n * per_packet :][:per_packet]))
            source = "-framerate", 50 // per_packet, "-i", f"{name}%d.j2k"
            ffmpeg(*source, "-c", "copy", "-aspect", "4:3", f"in/{name}")
            set_mxf_item(f"in/{name}", 0x320C, b"\1")
            set_mxf_item(f"in/{name}", 0x320D, struct.pack(">4I", 2, 4, *lines))
            facts = json.loads(self.headrace("info", f"in/{name}", "--json").stdout)
            found = [facts[key] for key in ("frames", "height", "frame_rate", "field_order")]
            first = "top first" if order == "tff" else "bottom first"
            self.assertEqual(found, [3, 96, "25/1", first], name)
        wanted = decoded("whole.mkv", "-f", "rawvideo")
        for name, result in self.run_all("video-frames", "--strict").items():
            pictures = sorted((result / "frames").iterdir())
            self.assertEqual(
                b"".join(pixels_of(each, "rgb24")[::3] for each in pictures), wanted, name
            )

    def test_lines_outside_the_display_rectangle_are_hidden(self):
        picture = "color=gray:s=720x576:r=25:d=0.12,pad=720:608:0:32:white,setdar=4/3"
        imx = "-c:v", "mpeg2video", "-pix_fmt", "yuv422p", "-g", "1", "-flags", "+ildct+low_delay"
        steady = [word for name in ("b:v", "minrate", "maxrate") for word in (f"-{name}", "30M")]
        steady += "-bufsize", "1200000", "-rc_init_occupancy", "1200000"
        film("in/imx.mxf", picture, *imx, *steady, "-top", "1", "-threads", "2", "-f", "mxf_d10")
        film("in/imx.mov", picture, *imx)
        # NVDEC and a CUDA decoder take these two, so on a GPU they are cropped there.
        framed = "color=gray:s=192x144:r=25:d=0.12,pad=224:160:20:6:white,setdar=4/3"
        for name, coding in {
            "h264.mxf": ("-c:v", "libx264"),
            "prores.mxf": ("-c:v", "prores"),
        }.items():
            film(f"in/{name}", framed, *coding)
            for tag, value in (0x3208, 128), (0x3209, 160), (0x320A, 36), (0x320B, 14):
                set_mxf_item(f"in/{name}", tag, struct.pack(">I", value))
        for name, result in self.run_all("video-frames").items():
            last = result / "frames/000002.png"
            self.assertEqual(size_of(last), (768, 576) if "imx" in name else (171, 128), name)
            self.assertLess(max(pixels_of(last, "gray")), 140, name)

    def test_the_crop_keeps_the_right_samples(self):
        film("in/a.mxf", "testsrc2=s=224x160:r=25:d=0.2", "-c:v", "prores")
        crop = "format=yuv422p10le,crop=160:128:36:14,setsar=1"
        ffmpeg("-i", "in/a.mxf", "-vf", crop, *FFV1, "in/b.mkv")
        for tag, value in (0x3208, 128), (0x3209, 160), (0x320A, 36), (0x320B, 14):
            set_mxf_item("in/a.mxf", tag, struct.pack(">I", value))
        set_mxf_item("in/a.mxf", 0x320E, struct.pack(">II", 5, 4))
        for decoder in "auto", "emulated":
            results = self.run_all("video-frames", f"--set=frames.decoder={decoder}").values()
            first, second = (pixels_of(result / "frames/000004.png") for result in results)
            self.assertEqual(first, second)

    def test_each_frame_of_dv_has_its_own_aspect(self):
        Path("in/a.dv").write_bytes(dv(2, "00:00:00:00") + dv(2, "00:00:00:02", "16/9"))
        for name in "a.avi", "a.mov":
            ffmpeg("-i", "in/a.dv", "-c", "copy", "-aspect", "4:3", f"in/{name}")
        Path("narrow.dv").write_bytes(dv(4, "00:00:00:00"))
        ffmpeg("-i", "narrow.dv", "-c", "copy", "-aspect", "16:9", "in/overridden.mov")
        for name, result in self.run_all("video-frames").items():
            widths = [size_of(each)[0] for each in sorted((result / "frames").iterdir())]
            self.assertEqual(widths, [1024] * 4 if "over" in name else [768, 768, 1024, 1024], name)

    def test_info_describes_picture_and_sound(self):
        graph = (
            "testsrc2=s=720x576:r=25:d=0.4,setdar=16/9,setfield=bff[out0];sine=r=48000:d=0.4[out1]"
        )
        tags = "-colorspace", "bt470bg", "-color_primaries", "bt470bg", "-color_trc", "bt709"
        film("a.mkv", graph, *FFV1, *tags, "-color_range", "tv", "-top", "0", "-c:a", "pcm_s24le")
        facts = json.loads(self.headrace("info", "a.mkv", "--json").stdout)
        wanted = {
            "duration": 0.4,
            "field_order": "bottom first",
            "pixel_aspect": "64:45",
            "display_aspect": "16:9",
            "colour_range": "limited",
            "colour_matrix": "bt470bg",
            "colour_primaries": "bt470bg",
            "colour_transfer": "bt709",
            "sound": ["pcm_s24le 48000 Hz 1 channel 0.400 s"],
        }
        self.assertEqual({key: facts[key] for key in wanted}, wanted)


if __name__ == "__main__":
    main()
