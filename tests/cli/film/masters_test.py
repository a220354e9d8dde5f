"""The GPU's decoders for archive masters give what libavcodec gives, in whole pipelines.

Without a GPU their code runs on the CPU, under `decoder=emulated`.
"""

import random
import shutil
import unittest
from pathlib import Path

from program import DEVICE, PROGRAM, Case, cuts, load, main, results, two_shots
from reels import decoded, film, overwrite, packet_offsets, spliced

FAULTS = Path(PROGRAM).parents[1] / "lib/headrace-faults"
HAS_NVJPEG2000 = DEVICE == "cuda" and (FAULTS.parent / "headrace/libnvjpeg2k.so.0").exists()
on_gpu_only = unittest.skipUnless(DEVICE == "cuda", "it needs a GPU")

# The grain makes packets so large that the demuxer leaves them on the disk.
GRAINY = spliced(12, 12, size="384:216") + ",format=yuv444p,noise=alls=30:allf=t"
FFV1 = "-c:v ffv1 -level 3 -g 1"
MASTERS = {
    "range.mkv": ("ffv1", f"{FFV1} -pix_fmt yuv422p10le -context 1 -slices 24"),
    "golomb.avi": ("ffv1", f"{FFV1} -pix_fmt yuv422p"),
    "no-crc.mkv": ("ffv1", f"{FFV1} -pix_fmt yuv420p -slicecrc 0"),
    "gops.mov": ("ffv1", f"{FFV1} -pix_fmt bgr0 -g 3"),
    "hq.mov": ("prores", "-c:v prores -profile:v 3 -pix_fmt yuv422p10le -flags +ildct"),
    "4444.mkv": ("prores", "-c:v prores -profile:v 4 -pix_fmt yuva444p10le"),
    "422.mxf": ("prores", "-c:v prores -profile:v 3 -pix_fmt yuv422p10le"),
    "v210.mov": ("packed", "-c:v v210"),
    "uyvy.avi": ("packed", "-c:v rawvideo -pix_fmt uyvy422"),
    "j2k.mxf": (
        "jpeg2000" if HAS_NVJPEG2000 else "software",
        "-c:v libopenjpeg -format j2k -pix_fmt yuv422p10le",
    ),
}
# The scores show any change in the pictures. The suite `backends` compares every sample.
PIPELINE = """stages:
  film: {use: shots, with: {statistics: true, frames.run: 6}}
  stamps: {use: table.write, from: film.frames.stamps, with: {file: stamps.csv}}
"""


def master(name, *sound):
    return film(name, GRAINY, *sound, *MASTERS[name][1].split())


class Comparing(Case):
    def setUp(self):
        super().setUp()
        Path("all.yaml").write_text(PIPELINE)

    def compare(self, source, *options):
        """Checks that the back ends give the CPU's files, and returns their run.json."""
        chosen = "auto" if DEVICE == "cuda" else "emulated"
        runs = {"ours": (DEVICE, chosen, "3"), "libav": ("cpu", "auto", "1")}
        for folder, (device, decoder, threads) in runs.items():
            shutil.rmtree(folder, ignore_errors=True)
            settings = ["--set", f"film.frames.decoder={decoder}", "--threads", threads, *options]
            self.headrace("run", "all.yaml", source, "-o", folder, "--device", device, *settings)
        self.assertEqual(results("ours"), results("libav"))
        ours, libav = (load(f"{folder}/{source}.all/run.json") for folder in runs)
        self.assertEqual(libav["decoder"], "software")
        self.assertEqual(ours["status"], libav["status"])
        return ours


class Intact(Comparing):
    def test_each_master_is_decoded_by_its_back_end(self):
        # So many channels that the packets of sound are left on the disk too.
        sound = "-f lavfi -i sine=r=48000:d=1:samples_per_frame=8000 -ac 8 -c:a pcm_s24le".split()
        for name, (decoder, _) in MASTERS.items():
            with self.subTest(name):
                record = self.compare(master(name, *sound))
                self.assertEqual((record["decoder"], record["status"]), (decoder, "ok"))
                self.assertEqual(cuts(f"ours/{name}.all"), [12])
                self.assertLess(record["bytes_to_device"], 1.1 * Path(name).stat().st_size)

    def test_numbered_frames_with_a_gap_a_stub_and_another_size(self):
        film("reel/%02d.dpx", GRAINY, "-pix_fmt", "gbrp10le")
        self.assertEqual(self.compare("reel")["decoder"], "packed")
        Path("reel/01.dpx").write_bytes(Path("reel/01.dpx").read_bytes()[:3000])
        Path("reel/09.dpx").unlink()
        film("reel/20.dpx", GRAINY, "-y", "-frames:v", "1", "-s", "96x54", "-update", "1")
        record = self.compare("reel")
        self.assertEqual((record["decoder"], record["status"]), ("packed", "damaged"))

    def test_a_part_of_a_film_and_an_edit_list(self):
        film("long.mov", spliced(200, 200, size="64:36"), *FFV1.split(), "-g", "5")
        self.assertEqual(self.compare("long.mov", "--set", "start=190f")["decoder"], "ffv1")
        film("trimmed.mov", "nullsrc", *"-ss 0.5 -i long.mov -map 1 -c copy".split())
        self.assertEqual(self.compare("trimmed.mov")["decoder"], "ffv1")

    def test_other_streams_go_to_libavcodec(self):
        others = {
            "version1.mkv": "-c:v ffv1 -level 1",
            "lossy.mov": "-c:v jpeg2000",
            "signed.mov": "-c:v rawvideo -pix_fmt yuyv422 -tag:v yuv2",
        }
        for name, encoding in others.items():
            with self.subTest(name):
                source = film(name, spliced(4, 4), *encoding.split())
                self.assertEqual(self.compare(source)["decoder"], "software")

    def test_software_decoding_can_be_asked_for(self):
        result = self.result("shots", master("hq.mov"), "frames.decoder=software")
        self.assertEqual(load(result / "run.json")["decoder"], "software")


class Damaged(Comparing):
    def test_flipped_bits_give_the_same_result(self):
        chance = random.Random(1)
        for name in MASTERS:
            with self.subTest(name):
                data = bytearray(master(name).read_bytes())
                # Frames 6 and 18 start runs, and so have no earlier picture to conceal damage with.
                for frame in 0, 6, 8, 9, 18:
                    start = len(data) * frame // 24 + 20_000
                    for _ in range(1 + 10 * (frame % 3)):
                        data[start + chance.randrange(9000)] ^= 1 << chance.randrange(8)
                Path(name).write_bytes(data)
                self.assertEqual(self.compare(name)["decoder"], MASTERS[name][0])

    def test_broken_headers_and_zeroed_tails_give_the_same_result(self):
        for name in "range.mkv", "golomb.avi", "gops.mov", "hq.mov", "j2k.mxf":
            with self.subTest(name):
                offsets = packet_offsets(master(name))
                overwrite(name, offsets[0], bytes(24))
                overwrite(name, offsets[7] + 2, b"rot" * 20)
                overwrite(name, offsets[20] - 3000, bytes(2000))
                record = self.compare(name)
                self.assertEqual(record["status"], "damaged")
                self.assertEqual(record["decoder"], MASTERS[name][0])

    def test_a_slice_that_claims_the_place_of_another_gives_the_same_result(self):
        film("a.mkv", GRAINY, *FFV1.split(), "-slices", "4", "-frames:v", "2")
        intact = Path("a.mkv").read_bytes()
        packet = decoded("a.mkv", *"-map 0 -c copy -frames:v 1 -f data".split())
        footer = intact.index(packet) + len(packet) - 8
        last_slice = footer - int.from_bytes(intact[footer : footer + 3], "big")
        for bit in range(4, 8):
            Path("a.mkv").write_bytes(intact)
            overwrite("a.mkv", last_slice, bytes([intact[last_slice] ^ 1 << bit]))
            self.assertEqual(self.compare("a.mkv")["status"], "damaged")

    def test_a_file_that_is_cut_short_or_has_a_hole_gives_the_same_result(self):
        for name in "range.mkv", "golomb.avi", "422.mxf", "uyvy.avi":
            data = master(name).read_bytes()
            middle = len(data) // 2
            hole = data[:middle] + bytes(len(data) // 10) + data[middle + len(data) // 10 :]
            for kind, damaged in ("short", data[: middle + 5000]), ("hole", hole):
                with self.subTest(name=name, kind=kind):
                    Path(name).write_bytes(damaged)
                    self.assertEqual(self.compare(name)["status"], "damaged")


class Plugins(Case):
    """The plugin `faults` decodes the codec y41p as black pictures. If a call has an even
    number of packets, it refuses the last."""

    def run_with_plugin(self, *arguments, status=0):
        return self.headrace("run", "shots", "--plugin-path", FAULTS, *arguments, status=status)

    def test_a_plugin_adds_a_decoder_and_libavcodec_takes_what_it_refuses(self):
        two_shots("a.avi", "-c:v", "y41p", "-pix_fmt", "yuv411p")
        self.run_with_plugin("a.avi", "--device", DEVICE, "--set", "frames.run=1", "-o", "alone")
        self.assertEqual(load("alone/a.avi.shots/run.json")["decoder"], "black")
        self.assertEqual(cuts("alone/a.avi.shots"), [])
        self.run_with_plugin("a.avi", "--device", DEVICE, "--set", "frames.run=2", "-o", "pairs")
        self.assertEqual(load("pairs/a.avi.shots/run.json")["decoder"], "software")
        self.assertEqual(cuts("pairs/a.avi.shots"), [25])

    @on_gpu_only
    def test_an_input_that_crashes_the_estimate_does_not_stop_the_run(self):
        two_shots("a.avi", "-c:v", "y41p", "-pix_fmt", "yuv411p", "-s", "48x48")
        self.run_with_plugin("a.avi")
        self.assertEqual(load("results/a.avi.shots/run.json")["device"], "cuda")

    def test_doctor_says_how_jpeg_2000_is_decoded(self):
        has_library = (FAULTS.parent / "headrace/libnvjpeg2k.so.0").exists()
        advice = "nvJPEG2000 decodes" if has_library else "nvidia-nvjpeg2k-cu13"
        self.assertIn(advice, self.headrace("doctor").stdout)


class Auto(Case):
    @on_gpu_only
    def test_the_gpu_is_started_only_for_enough_work(self):
        master("range.mkv")
        film("long.mkv", "nullsrc", *"-stream_loop 40 -i range.mkv -map 1 -c copy".split())
        self.headrace("run", "shots", two_shots("short.mp4"), "--threads", "4")
        self.headrace("run", "shots", "long.mkv", "--threads", "4")
        self.assertEqual(load("results/short.mp4.shots/run.json")["device"], "cpu")
        self.assertEqual(load("results/long.mkv.shots/run.json")["device"], "cuda")


if __name__ == "__main__":
    main()
