"""Tests the package that pip has installed. tests/package/python runs this beside its samples."""

import importlib
import importlib.metadata
import importlib.util
import re
import ssl
import subprocess
import sys
import unittest
from pathlib import Path

import headrace

PACKAGE = Path(headrace.__file__).resolve().parent
SYSTEM_LIBRARIES = re.compile(
    r"/(ld-linux[^/]*|lib(c|dl|m|mvec|pthread|resolv|rt|gcc_s|stdc\+\+|cuda|nvcuvid|nvidia-.*))\.so"
)

PIPELINE = """
stages:
  frames: {use: video.decode, with: {path: $input}}
  gray: {use: video.gray, from: frames}
  means: {use: python.call, from: gray, with: {file: model.py, function: mean}}
  file: {use: table.write, from: means, with: {file: means.csv}}
"""
MODEL = """
def mean(batch):
    return {"mean": batch.numpy().reshape(len(batch), -1).mean(axis=1)}
"""

# This prints the libraries that are loaded after the import, and again after every plugin is used.
# tempfile is imported early, since Python's own modules may load the system's libraries.
MAPS = """
import headrace, numpy, pathlib, tempfile
def show():
    print(pathlib.Path("/proc/self/maps").read_text(), end="\\f", flush=True)
show()
list(headrace.frames("film.mp4", 32))
headrace.write_cloud("results/a.laz", numpy.eye(3), crs="EPSG:25832")
headrace._core.main(["doctor"], [])
show()
"""


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def libraries_in(text: str) -> set[str]:
    return set(re.findall(r" (/\S+\.so[.\d]*)(?:\s|$)", text))


def foreign(libraries: set[str]) -> set[str]:
    """Returns the libraries that are neither in the package nor on every Linux system."""
    outside = {file for file in libraries if not Path(file).resolve().is_relative_to(PACKAGE)}
    return {file for file in outside if not SYSTEM_LIBRARIES.search(file)}


class Installed(unittest.TestCase):
    def test_shots(self) -> None:
        output_of("headrace", "run", "shots", "film.mp4")
        self.assertIn("\n2,26,", Path("results/film.mp4.shots/shots.csv").read_text())

    def test_scan_views(self) -> None:
        (result,) = headrace.run("scan-views", "square.xyz", size=32)
        self.assertTrue((result.folder / "panorama.png").stat().st_size)

    def test_a_python_stage(self) -> None:
        Path("means.yaml").write_text(PIPELINE)
        Path("model.py").write_text(MODEL)
        output_of("headrace", "run", "means.yaml", "film.mp4")
        rows = Path("results/film.mp4.means/means.csv").read_text().splitlines()
        self.assertEqual(len(rows), 51)
        self.assertTrue(20 < float(rows[-1].split(",")[-1]) < 235)

    def test_reprojecting_into_laz(self) -> None:
        # UTM zone 32 has the easting 500,000 m at 9 degrees east.
        Path("utm.xyz").write_text("500000 0 1\n500000 1000 2\n500000 2000 3\n")
        settings = "assume_crs=EPSG:32632", "crs=EPSG:4326", "format=laz", "grid=1e-7"
        output_of("headrace", "run", "scan-convert", "utm.xyz", *(f"--set={s}" for s in settings))
        cloud = headrace.read_cloud("results/utm.xyz.scan-convert/cloud.laz")
        self.assertEqual(cloud["x"].round(6).tolist(), [9, 9, 9])

    def test_the_files_beside_the_code(self) -> None:
        self.assertEqual(importlib.metadata.version("headrace"), headrace.__version__)
        self.assertTrue((PACKAGE / "py.typed").exists() and (PACKAGE / "_core.pyi").exists())
        licences = PACKAGE / "share/doc/headrace/licences"
        packages = re.findall(r"^lib\S+\.so\S*\t(\S+)", (licences / "index.tsv").read_text(), re.M)
        self.assertEqual(len(packages), len(list(PACKAGE.glob("lib/*-????????.so*"))))
        for name in *packages, "laszip", "nanobind", "common-licenses/GPL-2":
            self.assertTrue((licences / name).exists(), name)

    def test_no_binary_needs_a_foreign_library(self) -> None:
        binaries = [*PACKAGE.rglob("*.so*"), *PACKAGE.glob("bin/*"), *PACKAGE.glob("libexec/*")]
        listing = output_of("/usr/bin/ldd", *binaries)
        self.assertNotIn("not found", listing)
        self.assertRegex(listing, r"libX11-\w{8}\.so")
        self.assertEqual(foreign(libraries_in(listing)), set())

    def test_what_a_process_loads(self) -> None:
        Path("results").mkdir(exist_ok=True)
        at_import, at_end, _ = map(libraries_in, output_of(sys.executable, "-c", MAPS).split("\f"))
        for name in "libavcodec", "libgdcm", "libopencv", "libproj":
            self.assertNotIn(f"/{name}", " ".join(at_import))
            self.assertIn(f"{PACKAGE}/lib/{name}", " ".join(at_end))
        self.assertEqual(foreign(at_end - at_import), set())

    @unittest.skipUnless(importlib.util.find_spec("av"), "needs PyAV")
    def test_beside_another_ffmpeg_and_openssl(self) -> None:
        ssl.create_default_context()
        with importlib.import_module("av").open("film.mp4") as film:
            pairs = zip(film.decode(video=0), headrace.frames("film.mp4", batch=1), strict=True)
            self.assertEqual(sum(1 for _ in pairs), 50)


if __name__ == "__main__":
    unittest.main()
