"""Runs the volume pipelines on valid files and on damaged ones."""

import gzip
import math
import os
import resource
import struct
import unittest
from pathlib import Path

from cleaning_test import table
from program import DEVICE, PROGRAM, Case, load, main, pixels_of
from scans_test import CORPUS, npy

FAULTS = Path(PROGRAM).parents[1] / "lib/headrace-faults"
SHAPE = 4, 3, 2
VALUES = list(range(24))
SHORTS = struct.pack("<24h", *VALUES)


def nifti(body=SHORTS, shape=SHAPE, spacing=(1, 1, 1), origin=(0, 0, 0), x_direction=1, note=b""):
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
        x_direction * x,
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
    replaced = {line.partition(":")[0] for line in lines}
    kept = (line for line in (*usual, "encoding: raw") if line.partition(":")[0] not in replaced)
    return "".join(f"{line}\n" for line in (*kept, *lines)).encode()


def metaimage(data_file):
    usual = "NDims = 3\nDimSize = 4 3 2\nElementType = MET_SHORT\n"
    return f"{usual}ElementDataFile = {data_file}\n".encode()


def write(name, data):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(data)
    return name


def tiff_slice(pixels):
    """Returns a TIFF file of 4 x 3 bytes."""
    tags = {256: 4, 257: 3, 258: 8, 259: 1, 262: 1, 273: 8, 277: 1, 279: 12}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    return struct.pack("<2sHI12sH", b"II", 42, 20, bytes(pixels), len(tags)) + entries + bytes(4)


def volume_files(result):
    return sorted(file.name for file in result.iterdir() if file.name != "run.json")


def floats(result, kind=None):
    """Returns the voxels of volume.npy, which must have the type `kind` if that is given."""
    data = (result / "volume.npy").read_bytes()
    kinds = {"u1": "B", "i2": "h", "u2": "H", "i4": "i", "f4": "f", "f8": "d"}
    own = kinds[data.split(b"'")[3][1:].decode()]
    assert kind in (None, own), own
    return [value for (value,) in struct.iter_unpack(own, data[128:])]


def gray_rows(file):
    width, height = struct.unpack_from(">II", Path(file).read_bytes(), 16)
    pixels = pixels_of(file, "gray")
    return [pixels[y * width : (y + 1) * width] for y in range(height)]


class VolumeCase(Case):
    def info(self, file):
        Path("info.json").write_text(self.headrace("info", file, "--json").stdout)
        return load("info.json")

    def refusal(self, pipeline, source, *settings):
        sets = [f"--set={setting}" for setting in settings]
        said = self.headrace("run", pipeline, source, "--device", DEVICE, *sets, status=1).stderr
        self.assertFalse(Path(f"results/{source}.{pipeline}").exists())
        return said

    def voxels_in(self, file, options=()):
        """Reads a volume back, by converting it to .npy."""
        words = "--device", DEVICE, "--force", "--set=format=npy", "-o", "back", *options
        self.headrace("run", "volume-convert", file, *words)
        return floats(Path("back", f"{file.name}.volume-convert"))


class TypedHeaders(VolumeCase):
    """Reads headers and numbers with the slips that people make when they type them."""

    DIRECTIONS = "space directions: (2,0,0) (0,3,0) (0,0,4)"
    TEXT = " ".join(map(str, VALUES))

    def test_each_spelling_of_a_space_gives_its_directions(self):
        for x, y, *names in [
            (1, 1, "right-anterior-superior", "right anterior superior", "RAS"),
            (-1, 1, "left-anterior-superior", "LeftAnteriorSuperior", "LAS"),
            (-1, -1, "left posterior superior", "LPS", "scanner-xyz", "3D-right-handed"),
        ]:
            for name in names:
                file = write("a.nrrd", nrrd(f"space: {name}", self.DIRECTIONS, "") + SHORTS)
                self.assertEqual(self.info(file)["axes_ras"], [x, 0, 0, 0, y, 0, 0, 0, 1], name)

    def test_a_single_slice_gets_its_normal_as_the_third_axis(self):
        for second, third in ("(0,0,3)", [0, -1, 0]), ("(0,-3,0)", [0, 0, 1]):
            lines = "dimension: 2", "space: RAS", f"space directions: (2,0,0) {second}", ""
            file = write("a.nrrd", nrrd(*lines, sizes="4 6") + SHORTS)
            self.assertEqual(self.info(file)["axes_ras"][6:], third)

    def test_metaimage_takes_a_colon_as_itk_does(self):
        file = write("a.mha", b"ElementSpacing: 2 3 4\n" + metaimage("LOCAL") + SHORTS)
        self.assertEqual(self.info(file)["spacing"], [2, 3, 4])

    def test_text_may_start_with_a_byte_order_mark(self):
        write("a.txt", self.TEXT.encode("utf-8-sig"))
        file = write("a.nhdr", nrrd("encoding: text", "data file: a.txt", "any: key:=value"))
        self.assertEqual(self.voxels_in(Path(file)), VALUES)

    def test_what_would_move_the_voxels_is_refused(self):
        for message, *lines in [
            ("line 7 of the header", "spacing: 2 3 4"),
            ("line 8 of the header", self.DIRECTIONS, "space origin = (1,2,3)"),
            ("space is none of NRRD's", self.DIRECTIONS, "space: right-anterior-inferior"),
            ("for the second time", "spacings: 2 3 4", "spacings: 1 1 1"),
            ("for each axis", "space directions: (2,0,0) (0,3,0)"),
            ("has a space origin", "spacings: 2 3 4", "space origin: (1,2,3)"),
            ("holds more numbers", "encoding: text", "", "1 000"),
            ("0,5, which is not a number", "encoding: text", "", "0,5"),
        ]:
            file = write("a.nrrd", nrrd(*lines, "", self.TEXT))
            self.assertIn(message, self.refusal("volume-convert", file))

    def test_what_is_left_unread_gets_a_warning(self):
        header = metaimage(write("a.raw", SHORTS))
        for file, codes in [
            (write("a.mhd", b"\n# A note\n" + header + b"\n"), []),
            (write("b.mhd", b"ElementSpacing 2 3 4\n" + header), ["unread_lines"]),
            (write("c.mhd", header + b"ElementSpacing = 2 3 4\n"), ["unread_lines"]),
            (write("d.mhd", header.replace(b"SHORT", b"CHAR")), ["unread_data"]),
            (write("e.nii", nifti(shape=(4, 3, 1))), ["unread_data"]),
            (write("f.nrrd", nrrd('units: "px" "px" "px"', "") + SHORTS), ["spacing_assumed"]),
        ]:
            warnings = load(self.result("volume-convert", file) / "run.json")["warnings"]
            self.assertEqual([each["code"] for each in warnings], codes)
            self.assertLessEqual(set(codes), set(self.info(file)))


class Volumes(VolumeCase):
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
            # The voxels go up as int16, and come back as float32.
            self.assertEqual(moved, (48, 96) if DEVICE == "cuda" else (0, 0))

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
        # The greatest voxel is at the right, front and top, which is each picture's top left.
        self.assertEqual([rows[160][0], rows[0][264], rows[0][528]], [23] * 3)
        self.assertEqual([rows[351][255], rows[511][519], rows[511][719]], [12, 8, 3])

    def test_one_end_of_the_window_never_inverts_the_picture(self):
        for name, setting, level in ("a.nii", "black=300", 0), ("b.nii", "white=-50", 255):
            result = self.result("volume-survey", write(name, nifti()), setting)
            rows = gray_rows(result / "slices.png")
            self.assertEqual(rows[len(rows) // 2][0], level)

    def test_other_grids_are_refused(self):
        write("a.nii", nifti())
        for other, message in [
            (nifti(shape=(4, 2, 3)), "shape: (4, 3, 2) against (4, 2, 3)"),
            (nifti(spacing=(1, 1, 1.1)), "spacing, in mm: (1, 1, 1) against (1, 1, 1.1)"),
            (nifti(origin=(0, 0.5, 0)), "origin"),
            (nifti(x_direction=-1), "orientation"),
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


class FileNames(VolumeCase):
    def test_the_stem_is_the_inputs_name_without_its_whole_extension(self):
        write("a.nrrd", nrrd("") + SHORTS)
        write("a.nii.gz", gzip.compress(nifti()))
        for source in "a.nrrd", "a.nii.gz":
            result = self.result("volume-convert", source, "file={stem}.nii.gz")
            self.assertEqual(volume_files(result), ["a.nii.gz"])
            self.assertEqual(gzip.decompress((result / "a.nii.gz").read_bytes())[344:347], b"n+1")
            self.assertEqual(self.voxels_in(result / "a.nii.gz"), VALUES)

    def test_an_extension_chooses_the_format_and_keeps_its_case(self):
        result = self.result("volume-convert", write("a.nii", nifti()), "file={stem}_small.NRRD")
        self.assertEqual(volume_files(result), ["a_small.NRRD"])
        self.assertEqual((result / "a_small.NRRD").read_bytes()[:4], b"NRRD")
        self.assertEqual(self.voxels_in(result / "a_small.NRRD"), VALUES)

    def test_a_name_without_an_extension_gets_that_of_the_format(self):
        write("a.nii", nifti())
        self.assertEqual(
            volume_files(self.result("volume-convert", "a.nii", "file={stem}")), ["a.nii"]
        )
        for folder in "", "sub/":
            result = self.result("volume-convert", "a.nii", f"file={folder}{{stem}}", "format=mhd")
            self.assertEqual(volume_files(result / folder), ["a.mhd", "a.raw"])
            header = result / folder / "a.mhd"
            self.assertEqual(header.read_text().splitlines()[-1], "ElementDataFile = a.raw")
            self.assertEqual(self.voxels_in(header), VALUES)

    def test_a_file_that_disagrees_with_the_format_is_refused(self):
        write("a.nii", nifti())
        said = self.refusal("volume-convert", "a.nii", "file={stem}.nrrd", "format=mha")
        self.assertIn("the file a.nrrd cannot have the format mha", said)
        result = self.result("volume-convert", "a.nii", "file={stem}.MHA", "format=mha")
        self.assertEqual(volume_files(result), ["a.MHA"])

    def test_only_an_extension_that_the_user_wrote_chooses_the_format(self):
        write("b.nii.nrrd", nrrd("") + SHORTS)
        for setting, name in ("format=same", "b.nii.nrrd"), ("format=mha", "b.nii.mha"):
            result = self.result("volume-convert", "b.nii.nrrd", "file={stem}", setting)
            self.assertEqual(volume_files(result), [name])
        result = self.result("volume-convert", "b.nii.nrrd", "file=sigma_0.5")
        self.assertEqual(volume_files(result), ["sigma_0.5.nrrd"])
        said = self.refusal("volume-convert", write("c.nii", nifti()), "file={stem}.tif")
        self.assertIn("no plugin writes the format tif", said)

    def test_the_stem_of_a_folder_of_slices_is_the_folders_name(self):
        for folder in "head", "head.v2":
            write(f"{folder}/s1.tif", tiff_slice(VALUES[:12]))
            write(f"{folder}/s2.tif", tiff_slice(VALUES[12:]))
            result = self.result("volume-convert", folder, "file={stem}.nrrd")
            self.assertEqual(volume_files(result), [f"{folder}.nrrd"])
            self.assertEqual(self.voxels_in(result / f"{folder}.nrrd"), VALUES)

    def test_a_detached_header_with_an_awkward_name_reads_back(self):
        for stem in "a b", " a", "a ", "LIST", "LIST 2", "LOCAL", "=a", "c:d", "#a", "Größe 頭":
            write(f"{stem}.nii", nifti())
            for kind in "mhd", "nhdr":
                result = self.result("volume-convert", f"{stem}.nii", f"file={{stem}}.{kind}")
                self.assertEqual(volume_files(result), [f"{stem}.{kind}", f"{stem}.raw"])
                self.assertEqual(self.voxels_in(result / f"{stem}.{kind}"), VALUES, stem)

    def test_a_name_that_a_detached_header_cannot_hold_is_refused(self):
        for stem in "5%", "a%03d 1 2 1", "a\nbyte skip: 2\n#", "a\rb", "\ta":
            source = write(f"{stem}.nii", nifti())
            for kind, attached in ("mhd", "mha"), ("nhdr", "nrrd"):
                said = self.refusal("volume-convert", source, f"file={{stem}}.{kind}")
                self.assertRegex(said, f"% or a control character .* the format {attached}")
            for kind in "mha", "nrrd":
                result = self.result("volume-convert", source, f"file={{stem}}.{kind}")
                self.assertEqual(self.voxels_in(result / f"{stem}.{kind}"), VALUES, stem)


class PluginFormat(VolumeCase):
    """The plugin `faults` adds the format .vox, in support/vox_format.cpp."""

    options = "--plugin-path", FAULTS

    def converted(self, source, *settings):
        return self.result("volume-convert", source, *settings, options=self.options)

    def test_it_is_written_and_read_back(self):
        write("a.nii", nifti())
        for setting, name in ("format=vox", "volume.vox"), ("file={stem}.vox", "a.vox"):
            result = self.converted("a.nii", setting, "type=int16", "slab=1", "slices.pitched=true")
            written = (result / name).read_bytes()
            self.assertEqual(written, struct.pack("<4q", *SHAPE, 3) + SHORTS + b"END")
            self.assertEqual(self.voxels_in(result / name, self.options), VALUES)
        self.assertEqual(volume_files(self.converted(write("b.vox", written))), ["volume.vox"])
        self.assertIn("4, 3, 2", self.headrace("info", "b.vox", *self.options).stdout)

    def test_its_errors_reach_the_user(self):
        write("time.npy", npy("<i2", (2, 1, 3, 4), SHORTS))
        write("short.vox", struct.pack("<4q", *SHAPE, 3))
        command = "run", "volume-convert", "time.npy", "short.vox", "--set=format=vox"
        said = self.headrace(*command, "--device", DEVICE, *self.options, status=1).stderr
        self.assertRegex(said, "time.npy: .*has no fourth axis")
        self.assertRegex(said, "short.vox: .*does not fit its header")

    def test_it_is_unknown_without_its_plugin(self):
        write("a.nii", nifti())
        said = self.headrace("run", "volume-convert", "a.nii", "--set=format=vox", status=2).stderr
        self.assertIn("vox", said)


if __name__ == "__main__":
    main()
