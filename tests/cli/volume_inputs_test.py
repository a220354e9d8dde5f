"""Checks linked data files, masks with other axes, and PNG stacks.

HEADRACE_PEER_PYTHON names a Python that has NumPy, nibabel and SimpleITK.
"""

import itertools
import shutil
from pathlib import Path

from program import Case, ffmpeg, load, main, use_peers

try:
    import nibabel
    import numpy as np
    import SimpleITK
except ImportError as error:
    use_peers(error)

RNG = np.random.default_rng(5)
VOXELS = RNG.integers(0, 60_000, (18, 35, 37)).astype(np.uint16)
BYTES = VOXELS.astype(np.uint8)


class InputCase(Case):
    def voxels(self, source):
        self.headrace("run", "volume-convert", source, "--set=format=npy", "-o", "read")
        (file,) = Path("read").rglob("volume.npy")
        found = np.load(file)
        shutil.rmtree("read")
        return found

    def refusal(self, source):
        return self.headrace("run", "volume-convert", source, status=1).stderr


class Links(InputCase):
    ANNEX = ".git/annex/objects/{0}x/{0}y/MD5E-s1--{0}/MD5E-s1--{0}"
    HASH = "0{0}/" + "c" * 29 + "{0}"

    def lay_out(self, header, data, name="a.raw"):
        """Stores a header and its data at these paths, with links to them in p/in."""
        for folder in Path().iterdir():
            shutil.rmtree(folder)
        text = f"NDims = 3\nDimSize = 37 35 18\nElementType = MET_UCHAR\nElementDataFile = {name}\n"
        Path("p/in").mkdir(parents=True)
        for file, link, held in (header, "a.mhd", text.encode()), (data, "a.raw", BYTES.tobytes()):
            Path(file).parent.mkdir(parents=True, exist_ok=True)
            Path(file).write_bytes(held)
            if file != f"p/in/{link}":
                Path("p/in", link).symlink_to(f"../../{file}")
        return "p/in"

    def test_links_into_one_folder_or_store_are_read(self):
        for header, data in [
            ("disk/a.mhd", "disk/a.raw"),
            ("p/" + self.ANNEX.format(1), "p/" + self.ANNEX.format(2)),
            ("p/in/a.mhd", "p/" + self.ANNEX.format(2)),
            ("cache/files/md5/" + self.HASH.format(1), "cache/files/md5/" + self.HASH.format(2)),
            ("p/in/a.mhd", "p/.dvc/cache/" + self.HASH.format(2)),
            (f"work/{self.HASH.format(1)}/a.mhd", f"work/{self.HASH.format(2)}/a.raw"),
        ]:
            with self.subTest(header):
                np.testing.assert_array_equal(self.voxels(self.lay_out(header, data)), BYTES)

    def test_a_link_to_any_other_file_is_refused(self):
        for arguments in [
            ("p/real/a.mhd", "private/a.raw"),
            ("p/" + self.ANNEX.format(1), "p/.git/config"),
            ("p/" + self.ANNEX.format(1), "other/" + self.ANNEX.format(2)),
            ("p/in/a.mhd", "cache/" + self.HASH.format(2)),
            ("disk/a.mhd", "disk/b.raw", "../../disk/b.raw"),
        ]:
            said = self.refusal(self.lay_out(*arguments) + "/a.mhd")
            self.assertIn("outside the header's own folder", said)


class Masks(Case):
    AFFINE = nibabel.affines.from_matvec(
        nibabel.eulerangles.euler2mat(0.9, -0.4, 0.3) * [0.5, 0.75, 2], [-90.25, 31.5, 700]
    )
    MASK = nibabel.Nifti1Image((BYTES.T > 99).astype("u1"), AFFINE)

    def assert_masks(self, result, expected):
        found = nibabel.load(result / "volume.nii")
        np.testing.assert_array_equal(found.dataobj, expected)
        np.testing.assert_array_equal(found.affine, nibabel.load("a.nii").affine)

    def test_each_of_the_48_orders_gives_the_same_on_the_inputs_grid(self):
        nibabel.Nifti1Image(VOXELS.T, self.AFFINE).to_filename("a.nii")
        orders = itertools.product(
            itertools.permutations(range(3)), itertools.product([1, -1], repeat=3)
        )
        for i, (axes, signs) in enumerate(orders):
            mask = self.MASK.as_reoriented(np.transpose([axes, signs]))
            if i % 3 == 0:
                mask.set_qform(mask.affine, 1)
                mask.set_sform(None, 0)
            mask.to_filename("m.nii.gz")
            settings = "with=m.nii.gz", f"slab={i % 5}", f"pitched={i % 7 < 3}"
            with self.subTest(axes=axes, signs=signs):
                result = self.result("volume-product", "a.nii", *settings)
                self.assert_masks(result, VOXELS.T * self.MASK.dataobj)

    def test_each_volume_of_a_series_is_reordered(self):
        series = np.stack([VOXELS.T, VOXELS.T // 2], -1).astype("f8")
        image = nibabel.Nifti1Image(series, self.AFFINE)
        image.to_filename("a.nii")
        image.as_reoriented([[2, -1], [0, 1], [1, -1]]).to_filename("m.nii")
        self.assert_masks(self.result("volume-product", "a.nii", "with=m.nii"), series**2)

    def test_a_mask_that_lies_elsewhere_or_is_cut_short_is_refused(self):
        nibabel.Nifti1Image(VOXELS.T, self.AFFINE).to_filename("a.nii")
        mask = self.MASK.as_reoriented([[1, 1], [0, -1], [2, 1]])
        shifted = mask.affine + np.outer([0.1, 0, 0, 0], [0, 0, 0, 1])
        nibabel.Nifti1Image(mask.dataobj, shifted).to_filename("m.nii")
        said = self.headrace("run", "volume-product", "a.nii", "--set=with=m.nii", status=1).stderr
        self.assertIn("m.nii: the volumes differ in shape", said)
        self.assertIn("shape: (37, 35, 18) against (35, 37, 18); with the axes reordered", said)
        self.assertIn("the volumes differ in origin", said)
        mask.to_filename("m.nii.gz")
        Path("m.nii.gz").write_bytes(Path("m.nii.gz").read_bytes()[:-99])
        said = self.headrace("run", "volume-product", "a.nii", "--set=with=m.nii.gz", status=1)
        self.assertIn("m.nii.gz: the file is cut short", said.stderr)


class PngStacks(InputCase):
    def write(self, voxels, pattern="in/s{}.png", first=8):
        Path(pattern).parent.mkdir(exist_ok=True)
        for z, pixels in enumerate(voxels):
            image = SimpleITK.GetImageFromArray(pixels, isVector=pixels.ndim == 3)
            SimpleITK.WriteImage(image, pattern.format(z + first))
        return Path(pattern).parent

    def test_grey_in_any_colour_type(self):
        for voxels, channels in itertools.product([BYTES, VOXELS], [1, 2, 3, 4]):
            planes = [voxels] * (1 if channels < 3 else 3) + [~voxels] * (1 - channels % 2)
            self.write(voxels if channels == 1 else np.stack(planes, -1))
            np.testing.assert_array_equal(self.voxels("in"), voxels, strict=True)
        self.assertIn("37, 35, 18", self.headrace("info", "in").stdout)

    def test_palettes_interlacing_and_single_bits(self):
        mask = (BYTES > 99).astype("u1") * 255
        palette = "split[a][b];[a]palettegen=reserve_transparent=0[p];[b][p]paletteuse=dither=none"
        for name, voxels, options in [
            ("palette", BYTES // 8 * 8, ("-filter_complex", f"format=rgb24,{palette}")),
            ("interlaced", VOXELS, ("-flags", "+ildct")),
            ("bits", mask, ("-sws_dither", "none", "-pix_fmt", "monob")),
        ]:
            self.write(voxels, first=0)
            Path(name).mkdir()
            ffmpeg("-i", "in/s%d.png", *options, f"{name}/%03d.png")
            np.testing.assert_array_equal(self.voxels(name), voxels, strict=True)

    def test_a_damaged_stack_names_its_file(self):
        self.write(BYTES)
        intact = Path("in/s9.png").read_bytes()
        self.write(np.moveaxis(BYTES[None, :3], 1, -1), first=9)
        self.assertIn("s9.png: it is in colour", self.refusal("in"))
        self.write(BYTES[:1, 1:], first=9)
        self.assertIn("s9.png: the slices differ in size", self.refusal("in"))
        for data in intact[:-12], intact[:200] + bytes(4) + intact[204:]:
            Path("in/s9.png").write_bytes(data)
            self.assertIn("s9.png: the file is cut short, or", self.refusal("in"))
        Path("in/s9.png").unlink()
        self.assertIn("between s8.png and s10.png", self.refusal("in"))

    def test_stray_pictures_are_no_inputs(self):
        colours = np.stack([BYTES[:2], BYTES[2:4], BYTES[4:6]], -1)
        self.write(colours, "in/Screenshot {}.png")
        self.write(colours[:1], "in/figure.png")
        self.write(BYTES[:1], "in/slices.png")
        self.write(BYTES[:3], "in/check_{}0.png")
        self.write([BYTES[0], BYTES[0, 1:]], "in/plot{}.png")
        np.save("in/a.npy", VOXELS)
        said = self.headrace("run", "volume-filter", "in").stderr
        self.assertEqual(
            [result.name for result in Path("results").iterdir()], ["a.npy.volume-filter"]
        )
        self.assertIn("2 files are not taken for a volume, since they are in colour", said)
        self.headrace("run", "volume-convert", "results", "--in-results", "-o", "again")
        self.assertEqual(len(list(Path("again").rglob("run.json"))), 1)
        np.testing.assert_array_equal(self.voxels("in/slices.png"), BYTES[:1])

    def test_grey_frames_are_still_a_film(self):
        self.write(BYTES)
        self.assertEqual(load(self.result("shots-otsu", "in") / "shots.json")["frames"], 18)


if __name__ == "__main__":
    main()
