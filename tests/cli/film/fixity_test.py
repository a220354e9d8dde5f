"""Frame and file checksums equal FFmpeg's and md5sum's, and every change to a master is named."""

import hashlib
import os
import random
import shutil
import subprocess
from pathlib import Path

from program import DEVICE, Case, ffmpeg, load, main

FIXITY = """\
params: {checksum: md5, decoder: auto}
context: ["{dir}/{name}.md5", "{dir}/{stem}.md5", "{dir}/{stem}.framemd5", "{dir}.md5"]
stages:
  frames: {use: video.decode, with: {path: $input, decoder: $decoder, frame_rate: 25}}
  fixity:
    use: video.fixity
    from: {checksums: frames.checksums, stamps: frames.stamps}
    with: {path: $input, checksum: $checksum}
"""
FFV1 = "-c:v ffv1 -level 3 -g 1 -slices 4"
# Each has a name, a pixel format, FFmpeg's options and the back end that should take it.
MASTERS = [
    *[
        (f"{layout}.mkv", layout, FFV1, "ffv1")
        for layout in "yuv420p yuv422p10le yuv411p gray gray16le bgr0 gbrp10le gbrp16le".split()
    ],
    *[
        (f"{layout}.mkv", layout, FFV1, "software")
        for layout in "yuva422p10le bgra gbrap12le ya8".split()
    ],
    ("hq.mov", "yuv422p10le", "-c:v prores_ks", "prores"),
    ("4444.mov", "yuv444p10le", "-c:v prores_ks -profile:v 4 -alpha_bits 0", "prores"),
    ("alpha.mov", "yuva444p10le", "-c:v prores_ks -profile:v 4", "software"),
    ("v210.mov", "yuv422p10le", "-c:v v210", "packed"),
    ("uyvy.mov", "uyvy422", "-c:v rawvideo", "packed"),
    ("yuyv.avi", "yuyv422", "-c:v rawvideo", "packed"),
    *[
        (f"{layout}/%03d.dpx", layout, "", "packed")
        for layout in "rgb24 gbrp10le gbrp12le rgb48be rgb48le gray16be".split()
    ],
    ("rgba/%03d.dpx", "rgba64be", "", "software"),
    ("palette/%03d.png", "pal8", "", "software"),
    ("float/%03d.exr", "gbrpf32le", "", "software"),
    ("tiff/%03d.tif", "rgb48le", "", "software"),
    ("j2k.mov", "yuv422p10le", "-c:v jpeg2000 -pred 1", None),
    ("j2k_rgb.mov", "rgb48le", "-c:v jpeg2000 -pred 1", None),
    ("huffyuv.avi", "rgb24", "-c:v huffyuv", "software"),
    ("rle.mov", "rgb555be", "-c:v qtrle", "software"),
    ("mjpeg.avi", "yuvj422p", "-c:v mjpeg", "software"),
    ("dv.dv", "yuv420p", "-s 720x576", "software"),
    ("imx.mxf", "yuv422p", "-s 720x608 -c:v mpeg2video -g 1 -b:v 30M -minrate 30M -maxrate 30M"
     " -bufsize 1200000 -rc_init_occupancy 1200000 -flags +ildct+low_delay -top 1"
     " -threads 2 -f mxf_d10",
     "software"),
    ("h264.mp4", "yuv420p", "-c:v libx264 -g 3", None),
]  # fmt: skip


def noise(frames, size="96x64"):
    source = f"testsrc2=s={size}:r=25:alpha=200,format=yuva444p16le,noise=alls=30:allf=t"
    return ["-f", "lavfi", "-i", source, "-frames:v", frames]


def hashes(text):
    """Returns the size and the hash of each frame of stream 0."""
    return [line.replace(" ", "").split(",")[4:6] for line in text.splitlines() if line[0] == "0"]


def framemd5(*source):
    command = ["ffmpeg", "-v", "error", "-i", *source, "-f", "framemd5", "-"]
    return subprocess.check_output(command, text=True)


def md5(file):
    return hashlib.md5(Path(file).read_bytes()).hexdigest()


def rot(file):
    """Flips a bit of the picture, and keeps the size and the time."""
    before = os.stat(file)
    data = bytearray(Path(file).read_bytes())
    data[len(data) * 9 // 20] ^= 4
    Path(file).write_bytes(data)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


class Fixity(Case):
    def setUp(self):
        super().setUp()
        Path("fixity.yaml").write_text(FIXITY)
        Path("in").mkdir()

    def ingest(self, *arguments, status=0):
        return self.headrace(
            "run", "fixity.yaml", "in", "--device", DEVICE, *arguments, status=status
        )

    def master(self, name="in/a.mov", frames=10):
        ffmpeg(*noise(frames), "-c:v", "v210", name)
        return name

    def outcome(self, name):
        result = Path("results", name + ".fixity")
        return load(result / "run.json")["status"], load(result / "fixity.json")["comparisons"]

    def test_frame_hashes_are_ffmpegs_in_every_layout(self):
        outputs = []
        for name, layout, options, _ in MASTERS:
            Path("in", name).parent.mkdir(exist_ok=True)
            outputs += ["-frames:v", 5, "-pix_fmt", layout, *options.split(), f"in/{name}"]
        ffmpeg(*noise(5)[:4], *outputs)
        # The sizes put MD5's padding on either side of the end of a block.
        seeded = random.Random(5)
        sized = [
            (f"{n}.mkv", f"{seeded.randint(33, 140)}x{seeded.randint(33, 70)}") for n in range(12)
        ]
        sized += [(f"rest{rest}.mkv", f"{64 + rest}x65") for rest in (55, 56, 63, 0)]
        options = ["-frames:v", 5, "-pix_fmt", "gray", *FFV1.split()]
        ffmpeg(
            *noise(5)[:4],
            *[o for name, size in sized for o in (*options, "-s", size, f"in/{name}")],
        )
        self.ingest("--set", "decoder=" + ("auto" if DEVICE == "cuda" else "emulated"))
        for name, decoder in [(m[0], m[3]) for m in MASTERS] + [
            (name, "ffv1") for name, _ in sized
        ]:
            with self.subTest(name):
                result = Path("results", name.split("/")[0] + ".fixity")
                expected = hashes(framemd5(f"in/{name}"))
                self.assertEqual(len(expected), 5)
                self.assertEqual(hashes((result / "frames.framemd5").read_text()), expected)
                if decoder:
                    self.assertEqual(load(result / "run.json")["decoder"], decoder)

    def test_file_checksums_pass_the_usual_tools(self):
        self.master("in/back\\slash and é.mov")
        Path("in/reel").mkdir()
        ffmpeg(*noise(12), "in/reel/%03d.dpx")
        for algorithm in "md5", "sha256":
            self.ingest("--set", f"checksum={algorithm}", "-o", algorithm)
            for name, folder, count in ("back\\slash and é.mov", "in", 1), ("reel", "in/reel", 12):
                listed = Path(algorithm, name + ".fixity", f"checksum.{algorithm}").resolve()
                said = subprocess.check_output([f"{algorithm}sum", "-c", listed], cwd=folder)
                self.assertEqual(said.count(b": OK"), count)

    def test_lists_of_files_are_read_as_tools_write_them(self):
        master = Path(self.master("a.mov"))
        right = md5(master)
        forms = [
            "{0}  {1}\n", "{0} *{1}\r\n", "{0}", "MD5 ({1}) = {0}\n", "{1} {0}\n",
            "{0}  old name.mov\n",
            "; made by a tool\n\n{0} *D:\\tapes\\{1}\n" + "0" * 32 + " *D:\\tapes\\other.mov\n",
            "Algorithm Hash Path\r\n--------- ---- ----\r\nMD5       {0}     C:\\x\\{1}\r\n",
            "MD5 hash of {1}:\r\n{0}\r\nCertUtil: -hashfile command completed successfully.\r\n",
            "0" * 32 + "  ../copy/{1}\n{0}  {1}\n",
            "MD5 hash of file {1}:\r\n{2}\r\nCertUtil: -hashfile command completed.\r\n",
            "%%%% HASHDEEP-1.0\n%%%% size,md5,sha256,filename\n##\n"
            + "9,{0}," + "a" * 64 + ",{1}\n9," + "0" * 32 + "," + "b" * 64 + ",other.mov\n",
        ]  # fmt: skip
        expected = {}
        for index, form in enumerate(forms):
            for value, status in (right.upper(), "ok"), ("f" * 32, "damaged"):
                name = f"{status} ({index}).mov"
                shutil.copy(master, Path("in", name))
                encoding = ["utf-8", "utf-8-sig", "utf-16"][index % 3]
                sidecar = (
                    Path("in", name + ".md5") if index % 2 else Path("in", name).with_suffix(".md5")
                )
                spaced = bytes.fromhex(value).hex(" ")
                sidecar.write_bytes(form.format(value, name, spaced).encode(encoding))
                expected[name] = status
        self.ingest("--set", "checksum=none")
        for name, status in expected.items():
            found, [comparison] = self.outcome(name)
            self.assertEqual((found, comparison["matches"]), (status, status == "ok"), name)

    def test_a_bags_manifest_is_compared_and_a_master_that_it_lacks_is_named(self):
        right = md5(self.master("in/listed.mov"))
        for name in "wrong", "spoilt", "renamed", "own", "proxy", "reel":
            shutil.copy("in/listed.mov", f"in/{name}.mov")
        lines = {"listed": right, "wrong": "f" * 32, "spoilt": right[1:], "RENAMED": right}
        Path("manifest-md5.txt").write_text("".join(f"{h}  in/{n}.mov\n" for n, h in lines.items()))
        Path("in/own.mov.md5").write_text(right)
        Path("notes.txt").write_text(f"{right}  in/wrong.mov\n")
        self.ingest("--context", "manifest-md5.txt", "--context", "notes.txt")
        for name, status, summary in [
            ("listed", "ok", "1 file matches"),
            ("own", "ok", "1 file matches"),
            ("wrong", "damaged", "another checksum"),
            ("spoilt", "ok", "no checksum under the master's name"),
            ("renamed", "ok", "no checksum under the master's name"),
        ]:
            found, [comparison] = self.outcome(name + ".mov")
            self.assertEqual(found, status, name)
            self.assertIn(summary, comparison["summary"])
        # These lists belong to a sound file and to a folder of the same name.
        Path("in/proxy.md5").write_text(f"{right}  proxy.wav\n")
        Path("in/proxy.wav").touch()
        Path("in/reel.md5").write_text(f"{right}  reel/001.dpx\n")
        Path("in/reel").mkdir()
        self.ingest()
        for name in "proxy.mov", "reel.mov":
            self.assertEqual(self.outcome(name), ("ok", []))

    def test_a_manifest_tells_apart_masters_whose_names_and_folders_are_alike(self):
        Path("in/master").mkdir()
        right = md5(self.master("in/master/tape.mov"))
        for number, root in enumerate(["", "D:/delivery/"]):
            manifest = Path(f"manifest-{number}.txt")
            manifest.write_text(
                f"{right}  {root}in/master/tape.mov\n{'f' * 32}  {root}other/master/tape.mov\n"
            )
            self.headrace(
                "run", "fixity.yaml", "in/master", "--device", DEVICE, "--context", manifest.name,
                "--force",
            )  # fmt: skip
            status, [comparison] = self.outcome("tape.mov")
            self.assertEqual((status, comparison["summary"]), ("ok", "1 file matches"), root)

    def test_the_frames_that_differ_from_a_list_are_named(self):
        master = self.master("a.mov")
        lines = framemd5(master).splitlines(keepends=True)
        head = len(lines) - 10
        wrong = [line[:-33] + "0" * 32 + "\n" for line in lines]
        lists = {
            "right": lines,
            "sound": framemd5(master, "-f", "lavfi", "-i", "sine=d=0.4", "-map", "1", "-map", "0"),
            "wrong": lines[: head + 2]
            + wrong[head + 2 : head + 5]
            + lines[head + 5 : -1]
            + wrong[-1:],
            "longer": lines[: head + 4] + wrong[-1:] + lines[head + 4 :],
            "other": framemd5(master, "-pix_fmt", "rgb24"),
            "text": "nothing",
            "shared": wrong[head:],
        }
        for name, text in lists.items():
            shutil.copy(master, f"in/{name}.mov")
            Path(f"in/{name}.framemd5").write_text("".join(text))
        Path("in/shared.wav").touch()
        said = self.ingest().stderr
        self.assertIn("differs from wrong.framemd5: 4 frames differ (2 to 4, 9)", said)
        for name, status, frames, summary in [
            ("right", "ok", [], "10 frames match"),
            ("sound", "ok", [], "10 frames match"),
            ("wrong", "damaged", [[2, 4], [9, 9]], "4 frames differ"),
            ("longer", "damaged", [], "10 frames and the list 11, and they part at frame 4"),
            ("other", "ok", [], "another size or pixel format"),
            ("text", "ok", [], "holds no MD5"),
            ("shared", "ok", [], "may belong to another file"),
        ]:
            found, [comparison] = self.outcome(name + ".mov")
            self.assertEqual((found, comparison["frames"]), (status, frames), name)
            self.assertEqual(comparison["compared"], name not in ("other", "text", "shared"), name)
            self.assertIn(summary, comparison["summary"])
        Path("in/wrong.framemd5").write_text("".join(lines))
        self.ingest()
        self.assertEqual(self.outcome("wrong.mov")[0], "ok")

    def test_a_reel_is_compared_with_its_folders_list_and_its_frames_own(self):
        for reel in "listed", "each":
            Path("in", reel).mkdir()
            ffmpeg(*noise(6), f"in/{reel}/%03d.dpx")
        files = sorted(Path("in/listed").iterdir())
        Path("in/listed.md5").write_text("".join(f"{md5(f)}  listed/{f.name}\n" for f in files))
        for file in sorted(Path("in/each").iterdir()):
            Path(f"{file}.md5").write_text(md5(file))
        rot("in/listed/002.dpx")
        os.remove("in/listed/006.dpx")
        rot("in/each/004.dpx")
        self.ingest()
        for reel, names in ("listed", ["002.dpx", "006.dpx"]), ("each", ["004.dpx"]):
            status, [comparison] = self.outcome(reel)
            self.assertEqual((status, comparison["files"]), ("damaged", names))

    def test_the_frames_that_a_reels_list_lacks_are_named(self):
        Path("in/reel").mkdir()
        ffmpeg(*noise(6), "in/reel/%03d.dpx")
        files = sorted(Path("in/reel").iterdir())[:4]
        Path("in/reel.md5").write_text("".join(f"{md5(f)}  reel/{f.name}\n" for f in files))
        self.ingest()
        status, [comparison] = self.outcome("reel")
        summary = "4 files match, but 2 files are not in the list (005.dpx, 006.dpx)"
        self.assertEqual((status, comparison["summary"]), ("ok", summary))
        self.assertIn(
            "checksums_not_compared", next(Path("results").glob("reel.*/run.json")).read_text()
        )

    def test_verify_names_a_rotten_master_and_its_frames(self):
        self.master()
        Path("in/reel").mkdir()
        ffmpeg(*noise(6), "in/reel/%03d.dpx")
        self.ingest()
        self.ingest("--set", "checksum=none", "-o", "bare")
        for folder in "results", "bare":
            self.assertIn(": 0 changed\n", self.headrace("verify", folder).stdout)
        rot("in/a.mov")
        rot("in/reel/003.dpx")
        for folder, reel in ("results", "(003.dpx)"), ("bare", "1 frame differs (2)"):
            said = self.headrace("verify", folder, status=1).stdout
            self.assertRegex(said, r"in/a.mov, the input .*: has changed: 1 frame differs \(4\)")
            self.assertIn(reel, said)

    def test_ingesting_a_rotten_master_again_keeps_the_first_checksums(self):
        right = md5(self.master())
        self.ingest()
        rot("in/a.mov")
        original = Path("results/a.mov.fixity/original")
        for again in [], ["--force"]:
            self.ingest(*again)
            status, [comparison] = self.outcome("a.mov")
            self.assertEqual((status, comparison["frames"]), ("damaged", [[4, 4]]))
            self.assertIn(right, (original / "checksum.md5").read_text())
        self.headrace("verify", status=1)
        shutil.rmtree(original)
        self.ingest()
        self.assertEqual(self.outcome("a.mov"), ("ok", []))
        self.master(frames=12)
        self.assertIn("differs from its first ingest", self.ingest().stderr)
        self.assertEqual(self.outcome("a.mov")[0], "ok")
        self.headrace("verify")


if __name__ == "__main__":
    main()
