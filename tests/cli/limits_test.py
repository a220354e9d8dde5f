"""Tests each line of docs/limits.md. Inputs past a limit are bare headers or sparse files."""

import os
import struct
import sys
import zlib
from pathlib import Path

from program import PROJECT, Case, ffmpeg, main

sys.path.append(str(PROJECT / "tests/fuzz"))
import film_files  # noqa: E402
import scan_files  # noqa: E402
import volume_files  # noqa: E402

SOURCE = "  frames: {use: video.decode, with: {path: $input}}\n"


def write(name, data, size=0):
    """Writes the data, and extends the file to `size` as a sparse file."""
    Path(name).parent.mkdir(exist_ok=True)
    with open(name, "wb") as file:
        file.write(data.encode() if isinstance(data, str) else data)
        file.truncate(max(size, file.tell()))
    return name


def png(width, height):
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    header = b"IHDR" + struct.pack(">IIB4x", width, height, 8)
    rows = b"IDAT" + zlib.compress(bytes((width + 1) * 2))
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(rows) + chunk(b"IEND")


class Limits(Case):
    def refuses(self, cause, *arguments, status=1):
        self.assertIn(cause, self.headrace(*arguments, status=status).stderr)

    def test_pipeline_file(self):
        self.headrace("check", write("a.yaml", f"stages:\n{SOURCE}#".ljust(1 << 20)))
        for cause, text in [
            ("at most 1 MiB", f"stages:\n{SOURCE}#".ljust((1 << 20) + 1)),
            ("more than 20000 values", f"stages: [{'a,' * 20_000}]"),
            ("or 1 MiB, counting what aliases repeat", f"a: &a {'a' * 600_000}\nb: *a"),
            ("nest more than 32 deep", "[" * 33 + "]" * 33),
        ]:
            self.refuses(cause, "check", write("a.yaml", text), status=2)

    def test_stages_and_nesting(self):
        stages = [SOURCE] + [f"  s{i}: {{use: video.gray, from: frames}}\n" for i in range(500)]
        self.headrace("check", write("a.yaml", "stages:\n" + "".join(stages[:500])))
        write("a.yaml", "stages:\n" + "".join(stages))
        self.refuses("at most 500 stages", "check", "a.yaml", status=2)
        write("1.yaml", "stages:\n" + SOURCE)
        for depth in range(2, 10):
            write(f"{depth}.yaml", f"stages: {{a: {{use: {depth - 1}.yaml}}}}")
        self.headrace("check", "8.yaml")
        self.refuses("at most 8 deep", "check", "9.yaml", status=2)

    def test_picture_in_a_video(self):
        def y4m(width, height):
            frame = b"FRAME\n" + bytes(2 * 16385)
            return write("a.y4m", b"YUV4MPEG2 W%d H%d F25:1 Cmono\n" % (width, height) + frame)

        self.headrace("info", y4m(16384, 2))
        for size in (16385, 2), (2, 16385), (100_000, 100_000):
            self.refuses("the limit is 16384 a side", "run", "shots", y4m(*size))

    def test_picture_that_grows_within_a_video(self):
        for width in 16, 16400:
            ffmpeg(
                "-f",
                "lavfi",
                "-i",
                f"color=s={width}x16:d=0.4",
                "-pix_fmt",
                "yuvj420p",
                f"{width}.mjpeg",
            )
        write("a.mjpeg", Path("16.mjpeg").read_bytes() * 20 + Path("16400.mjpeg").read_bytes())
        self.refuses("the limit is 16384 a side", "run", "shots", "a.mjpeg")

    def test_numbered_frames(self):
        def reel(extension, data, size=0):
            for number in 1, 2:
                write(f"{extension}/{number}.{extension}", data, size)
            return extension

        self.headrace("info", reel("png", png(16384, 2)))
        for size in (16385, 2), (20_000, 20_000):
            self.refuses("the limit is 16384 a side", "run", "shots", reel("png", png(*size)))
        self.refuses(
            "the limit is 16384 a side", "run", "shots", reel("dpx", film_files.dpx(4, 100_000))
        )
        self.refuses("limit of 1 GiB", "run", "shots", reel("dpx", film_files.dpx(), (1 << 30) + 1))

    def test_points_in_a_cloud(self):
        count = 2**32 - 1
        write("a.npy", scan_files.npy("'|u1'", f"{count}, 3", b""), 3 * count + 128)
        for pipeline in "scan-views", "neighbours":
            self.refuses(
                "at most 4,294,967,294 points", "run", pipeline, "a.npy", "--device", "cpu"
            )

    def test_merged_files_count_together(self):
        def rows(name, count):
            return write(name, scan_files.npy("'|u1'", f"{count}, 3", b""), 3 * count + 128)

        write("p.yaml", "stages: {a: {use: points.read_coordinates, with: {path: $input}}}")
        run = "run", "p.yaml", "--device", "cpu", "--merge", "m"
        self.refuses("at most 4,294,967,294", *run, rows("a.npy", 2), rows("b.npy", 2**32 - 2))
        small = {**os.environ, "SLURM_MEM_PER_NODE": "64"}
        self.headrace(*run, rows("a.npy", 10**6), rows("b.npy", 2), env=small)
        done = self.headrace(*run, "a.npy", rows("b.npy", 10**6), env=small, status=1)
        self.assertIn("this machine allows", done.stderr)

    def test_record_and_line(self):
        names = ["x", "y", "z", *[f"a{i}" for i in range(8190)]]
        fields = ", ".join(f"('{name}', '<f8')" for name in names)
        for file in [
            write("a.pcd", "FIELDS x y z a\nCOUNT 1 1 1 16381\nPOINTS 0\nDATA binary\n"),
            write("a.ply", scan_files.ply("ascii", b"", "property double a\n" * 8192)),
            write("a.npy", scan_files.npy(f"[{fields}]", "0,", b"")),
            write("a.csv", ",".join(names) + "\n"),
        ]:
            self.refuses("more than 65,535 bytes", "info", file)
        self.headrace("info", write("a.xyz", "1 2 3".ljust(1 << 16) + "\n"))
        self.refuses("over 65,536 bytes", "info", write("a.xyz", "1 2 3".ljust((1 << 16) + 1)))

    def test_neighbours(self):
        write("a.npy", scan_files.npy("'|u1'", "2, 9", bytes(18)))
        self.refuses("from 1 to 128", "run", "neighbours", "a.npy", "--set", "k=129", status=2)
        self.refuses("2 to 8 dimensions", "run", "neighbours", "a.npy")

    def test_volume(self):
        for cause, sizes in [
            ("at most four axes", "2 2 2 2 2"),
            ("2^28 in a slice", "16384 16385 1"),
            ("2^28 slices", "1 1 16384 16385"),
        ]:
            self.refuses(cause, "info", write("a.nrrd", volume_files.nrrd("raw", b"", sizes=sizes)))
        self.refuses(
            "2^28 in a slice", "info", write("a.tif", volume_files.tiff(side=16385, packed=True))
        )
        remarks = "# a\n" * (1 << 18)
        for file in (
            write("a.nrrd", volume_files.nrrd("raw", b"", remarks)),
            write("a.mha", remarks),
        ):
            self.refuses("within 1 MiB", "info", file)


if __name__ == "__main__":
    main()
