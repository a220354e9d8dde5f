"""The volume pipelines, on files that are sound and files that are not."""

import gzip
import math
import os
import resource
import struct
import unittest
import zlib
from pathlib import Path

from cleaning_test import table
from program import DEVICE, Case, load, main
from scans_test import CORPUS, npy

SHAPE = 4, 3, 2
VALUES = list(range(24))
SHORTS = struct.pack("<24h", *VALUES)


def nifti(body=SHORTS, shape=SHAPE, spacing=(1, 1, 1), origin=(0, 0, 0), turn=1, note=b""):
    header = bytearray(352)
    struct.pack_into(
        "<i36x8h14xhh2x4f16xf", header, 0, 348, 3, *shape, 1, 1, 1, 1, 4, 16, 1, *spacing, 352
    )
    header[148 : 148 + len(note)] = note
    x, y, z = spacing
    struct.pack_into(
        "<h24x12f16x4s",
        header,
        254,
        1,
        turn * x,
        0,
        0,
        origin[0],
        0,
        y,
        0,
        origin[1],
        0,
        0,
        z,
        origin[2],
        b"n+1",
    )
    return bytes(header) + body


def nrrd(*lines, sizes="4 3 2"):
    usual = "NRRD0004", "type: short", "dimension: 3", f"sizes: {sizes}", "endian: little"
    return "".join(f"{line}\n" for line in (*usual, "encoding: raw", *lines)).encode()


def metaimage(data_file):
    usual = "NDims = 3\nDimSize = 4 3 2\nElementType = MET_SHORT\n"
    return f"{usual}ElementDataFile = {data_file}\n".encode()


def write(name, data):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(data)
    return name


def floats(result, kind="f"):
    return [
        value for (value,) in struct.iter_unpack(kind, (result / "volume.npy").read_bytes()[128:])
    ]


def gray_rows(file):
    """Of a PNG with no filters."""
    data = Path(file).read_bytes()
    width, height = struct.unpack_from(">II", data, 16)
    pixels = zlib.decompressobj().decompress(data[data.index(b"IDAT") + 4 :])
    assert set(pixels[:: width + 1]) == {0}
    return [pixels[y * (width + 1) + 1 : (y + 1) * (width + 1)] for y in range(height)]


class Volumes(Case):
    def info(self, file):
        Path("info.json").write_text(self.headrace("info", file, "--json").stdout)
        return load("info.json")

    def refusal(self, pipeline, source, *settings):
        sets = [f"--set={setting}" for setting in settings]
        said = self.headrace("run", pipeline, source, "--device", DEVICE, *sets, status=1).stderr
        self.assertFalse(Path(f"results/{source}.{pipeline}").exists())
        return said

    @unittest.skipUnless((CORPUS / "volume").is_dir(), "HEADRACE_CORPUS is not set")
    def test_the_corpus_is_as_other_readers_find_it(self):
        for name, expected in load(CORPUS / "expected.json").items():
            if "shape" not in expected:
                continue
            found = self.info(CORPUS / name)
            for key in "shape", "min", "max", "sum":
                self.assertEqual(found[key], expected[key], name)
            self.assertLess(math.dist(found["spacing"], expected["spacing"]), 1e-9, name)

    def test_each_way_to_store_voxels_gives_the_same(self):
        write("data/a.bin", b"one\ntwo\nxx" + SHORTS)
        write("a.raw", SHORTS)
        write("pair.img.gz", gzip.compress(nifti()))
        halves = gzip.compress(SHORTS[:9]) + gzip.compress(SHORTS[9:])
        by_z = [VALUES[z * 12 + y * 4 + x] for x in range(4) for y in range(3) for z in range(2)]
        for source, *settings in [
            [write("A.NII.GZ", gzip.compress(nifti()))],
            [write("halves.nrrd", nrrd("encoding: gzip", "") + halves)],
            [write("text.nrrd", nrrd("encoding: ascii", "", " ".join(map(str, VALUES))))],
            [write("big.nrrd", nrrd("endian: big", "") + struct.pack(">24h", *VALUES))],
            [write("skip.nhdr", nrrd("data file: data/a.bin", "line skip: 2", "byte skip: 2"))],
            [write("end.nhdr", nrrd("datafile: ./data/a.bin", "byteskip: -1"))],
            [write("typed.mhd", b"\xef\xbb\xbf" + metaimage("a.raw").replace(b"\n", b" \r\n"))],
            [write("odd.mhd", metaimage(write("LIST 5%.raw", SHORTS)))],
            [write("pair.hdr.gz", gzip.compress(nifti(b"")))],
            [write("local.mha", metaimage("LOCAL") + SHORTS)],
            [write("fortran.npy", npy(">f8", (2, 3, 4), struct.pack(">24d", *by_z), True))],
            ["a.raw", "shape=4,3,2", "raw_type=int16", "slices.pitched=true"],
        ]:
            result = self.result("volume-convert", source, "format=npy", *settings)
            self.assertEqual(floats(result), VALUES, source)

    def test_a_header_and_its_data_are_one_input_that_a_change_to_either_outdates(self):
        write("in/a.mhd", metaimage("a.raw"))
        write("in/a.raw", SHORTS)
        command = "run", "volume-filter", "in", "--device", DEVICE
        self.headrace(*command)
        made = sorted(os.listdir("results/a.mhd.volume-filter"))
        self.assertEqual(made, ["run.json", "slices.png", "volume.mhd", "volume.raw"])
        self.assertIn("up to date", self.headrace(*command).stderr)
        write("in/a.raw", bytes(48))
        self.headrace(*command)
        self.assertEqual(self.info("results/a.mhd.volume-filter/volume.mhd")["max"], 0)

    def test_a_product_does_not_wrap_and_takes_the_geometry_that_is_known(self):
        write("a.npy", npy("|u1", (2, 3, 4), bytes([200] * 24)))
        write("a_mask.nii.gz", gzip.compress(nifti(spacing=(2, 3, 4), origin=(5, 6, 7))))
        mask = "with={dir}/{stem}_mask.nii.gz"
        self.assertEqual(
            floats(self.result("volume-product", "a.npy", mask)), [200 * v for v in VALUES]
        )
        result = self.result("volume-product", "a.npy", mask, "type=uint8")
        self.assertEqual(floats(result, "B"), [0, 200] + [255] * 22)
        self.assertIn(
            ("clipped", 22),
            [(w["code"], w["count"]) for w in load(result / "run.json")["warnings"]],
        )
        found = self.info(self.result("volume-product", "a.npy", mask, "format=mha") / "volume.mha")
        self.assertEqual((found["spacing"], found["origin_ras"]), ([2, 3, 4], [5, 6, 7]))

    def test_no_text_of_a_header_reaches_a_result(self):
        write("a.nii", nifti(note=b"Jane Roe"))
        write("a.nrrd", nrrd("content: Jane Roe", "patient:=Jane Roe", "") + SHORTS)
        for source in "a.nii", "a.nrrd":
            for file in self.result("volume-filter", source).iterdir():
                self.assertNotIn(b"Jane", file.read_bytes(), file)

    def test_a_chain_uploads_once_and_downloads_once(self):
        write(
            "chain.yaml",
            b"stages:\n  r: {use: volume.read, with: {path: $input, slab: 1}}\n"
            b"  m: {use: volume.median, from: r}\n  g: {use: volume.gaussian, from: m}\n"
            b"  c: {use: volume.clamp, from: g, with: {least: 9}}\n"
            b"  w: {use: volume.write, from: c}\n",
        )
        self.result("chain.yaml", write("a.nii", nifti()))
        self.result("volume-filter", "a.nii")
        for name in "chain", "volume-filter":
            record = load(f"results/a.nii.{name}/run.json")
            moved = record["bytes_to_device"], record["bytes_to_host"]
            self.assertEqual(moved, (96, 96) if DEVICE == "cuda" else (0, 0))

    @unittest.skipIf("ASAN_OPTIONS" in os.environ, "a sanitizer holds on to freed memory")
    def test_memory_does_not_grow_with_the_volume(self):
        write(
            "long.yaml",
            b"stages:\n  r: {use: volume.read, with: {path: $input, "
            b"shape: [512, 512, 2048], raw_type: uint8}}\n"
            b"  g: {use: volume.gaussian, from: r}\n  s: {use: volume.slices, from: g}\n",
        )
        os.truncate(write("a.raw", b""), 2**29)
        self.result("long.yaml", "a.raw")
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024
        self.assertLess(peak, 2**31 / 2)

    def test_more_slices_than_a_cuda_grid_is_high_are_smoothed(self):
        slices = 70_000
        source = write("a.npy", npy("|u1", (slices, 1, 2), b"\7" * 2 * slices))
        smooth = floats(self.result("volume-filter", source, "filter=gaussian", "format=npy"))
        self.assertEqual([round(value, 3) for value in smooth], [7] * 2 * slices)

    def test_a_survey_has_figures_and_pictures_at_true_aspect_with_the_head_up(self):
        result = self.result(
            "volume-survey",
            write("a.nii", nifti(spacing=(1, 1, 4))),
            "bin_width=10",
            "black=0",
            "white=255",
        )
        figures = load(result / "statistics.json")
        self.assertEqual(
            [figures[key] for key in ("voxels", "min", "max", "mean")], [24, 0, 23, 11.5]
        )
        self.assertEqual([row["voxels"] for row in table(result / "histogram.csv")], [10, 10, 4])
        rows = gray_rows(result / "projections.png")
        self.assertEqual((len(rows[0]), len(rows)), (256 + 8 + 256 + 8 + 192, 512))
        # The greatest voxel is at the right, front and top: at each picture's top left.
        self.assertEqual([rows[160][0], rows[0][264], rows[0][528]], [23] * 3)
        self.assertEqual([rows[351][255], rows[511][519], rows[511][719]], [12, 8, 3])

    def test_other_grids_are_refused(self):
        write("a.nii", nifti())
        for other, message in [
            (nifti(shape=(4, 2, 3)), "shape: (4, 3, 2) against (4, 2, 3)"),
            (nifti(spacing=(1, 1, 1.1)), "spacing, in mm: (1, 1, 1) against (1, 1, 1.1)"),
            (nifti(origin=(0, 0.5, 0)), "origin"),
            (nifti(turn=-1), "orientation"),
        ]:
            said = self.refusal(
                "volume-product", "a.nii", f"with={write('b.nii', other)}", "slab=1"
            )
            self.assertIn(f"the volumes differ in {message}", said)
        said = self.refusal("volume-product", "a.nii", f"with={write('b.nii', b'words')}")
        self.assertIn("b.nii: not a NIfTI file", said)

    def test_broken_files_and_settings_name_the_cause(self):
        write("secret.raw", SHORTS)
        write("in/a.nii", nifti())
        Path("in/link.raw").symlink_to("../secret.raw")
        packed = gzip.compress(nifti())
        for source, message, *settings in [
            (
                write("short.nii", nifti()[:-2]),
                "promises 24 voxels (4 x 3 x 2), and short.nii holds 23",
            ),
            (write("short.nii.gz", gzip.compress(nifti()[:-2])), "short.nii.gz holds 23"),
            (write("cut.nii.gz", packed[:-4]), "cut short"),
            (write("sum.nii.gz", packed[:-8] + bytes(8)), "compressed data is damaged"),
            (write("huge.nii.gz", gzip.compress(nifti(shape=(9999,) * 3))), "can hold at most"),
            (write("huge.nrrd", nrrd("", sizes="4 3 99999999999")), "the limits are"),
            (write("none.nrrd", nrrd("", sizes="4 0 2")), "at least 1"),
            (
                write("in/up.nhdr", nrrd("data file: ../secret.raw")),
                "outside the header's own folder",
            ),
            (write("in/root.mhd", metaimage(Path("secret.raw").resolve())), "outside the header's"),
            (write("in/link.mhd", metaimage("link.raw")), "outside the header's"),
            (write("in/lost.mhd", metaimage("lost.raw")), "lost.raw is missing"),
            (write("flat.npy", npy("<i2", (6, 4), SHORTS)), "a volume's is (z, y, x)"),
            ("secret.raw", "--set shape=X,Y,Z"),
            ("secret.raw", "make 24 bytes, and the file holds 48", "shape=4,3,2", "raw_type=uint8"),
            (write("a.npy", npy("<i2", (2, 3, 4), SHORTS)), "gives no spacing", "sigma_mm=1"),
            ("in/a.nii", "limit of 50 voxels", "sigma_mm=51"),
            ("in/a.nii", "not both", "sigma_mm=1", "sigma=1"),
            ("in/a.nii", "takes no sigma", "filter=median", "sigma=2"),
        ]:
            self.assertIn(message, self.refusal("volume-filter", source, *settings))


if __name__ == "__main__":
    main()
