"""Runs the manual's `sh` blocks, compiles its C++ and follows its links.

A `bash` block builds Headrace itself, or needs root or a cluster; other parts of CI do those.
"""

import math
import os
import re
import shutil
import subprocess
from pathlib import Path

from program import PROGRAM, PROJECT, Case, main, repeated, two_shots

PAGES = [PROJECT / "README.md", PROJECT / "CONTRIBUTING.md", *sorted(PROJECT.glob("docs/*.md"))]
READS_RESULTS = re.compile(r"headrace (status|verify)|^(cut|head) .*results/", re.MULTILINE)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def page_text(name):
    return (PROJECT / f"docs/{name}.md").read_text()


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def hills():
    places = [(i % 100 / 4, i // 100 / 4) for i in range(10_000)]
    return [
        (x, y, round(math.sin(x * y / 60) + math.cos(x / 2 + y * y / 90), 3)) for x, y in places
    ]


class Manual(Case):
    def convert(self, pipeline, source, extension, *names):
        (made,) = self.result(pipeline, source, f"format={extension}").glob(f"*.{extension}")
        for name in names:
            Path(name).parent.mkdir(exist_ok=True)
            shutil.copy(made, name)

    def make_samples(self):
        """Makes every file that the pages name."""
        film = two_shots("film.mp4", "-g", "25")
        for name in "reels/a.mp4", "reels/b.mp4", "masters/a.mp4", "reel.mp4":
            Path(name).parent.mkdir(exist_ok=True)
            shutil.copy(film, name)
        repeated(film, 1, "reel.mov")
        rows = [f"{512330 + i % 40},{5400100 + i // 40},{30 + i % 7 / 9}\n" for i in range(1600)]
        Path("atoms.csv").write_text("".join(rows))
        self.convert(
            "scan-convert", "atoms.csv", "las", "site.las", "stations/1.las", "june.las", "may.las"
        )
        self.convert("scan-convert", "atoms.csv", "las", "tiles/1.las", "june/1.las", "may/1.las")
        self.convert("scan-convert", "atoms.csv", "ply", "site.ply")
        for name, turn in ("north.las", 1), ("south.las", -1):
            Path("hills.csv").write_text(
                "".join(f"{turn * x},{turn * y},{z}\n" for x, y, z in hills())
            )
            self.convert("scan-convert", "hills.csv", "las", name)
        labelled = self.result("scan-convert", "atoms.csv", "format=las", "assume_crs=EPSG:25832")
        shutil.copy(labelled / "cloud.las", "utm.las")
        for name in "features.npy", "targets.npy":
            shutil.copy(self.result("neighbours", "atoms.csv", "k=4") / "distances.npy", name)
        header = (
            b"NRRD0004\ntype: uint8\ndimension: 3\nsizes: 4 8 8\nspacings: 1 1 1\nencoding: raw\n\n"
        )
        Path("a.nrrd").write_bytes(header + bytes(range(256)))
        names = "head.nii.gz", "head_mask.nii.gz", "series/a.nii.gz", "scans/a.nii.gz"
        self.convert("volume-convert", "a.nrrd", "nii.gz", *names)
        shutil.rmtree("results")

    def test_the_commands_run(self):
        self.make_samples()
        environment = {**os.environ, "PATH": f"{Path(PROGRAM).parent}:{os.environ['PATH']}"}
        scripts = [(page, script) for page in PAGES for script in blocks(page, "sh")]
        self.assertGreater(len(scripts), 10)
        for text in blocks(PROJECT / "docs/tutorial.md", "yaml"):
            Path(text.split()[1]).write_text(text)  # Each starts with its name, as a comment.
        for page, script in scripts:
            for line in script.splitlines():
                with self.subTest(page=page.name, line=line):
                    self.headrace("-eo", "pipefail", "-c", line, program="bash", env=environment)
                    if "headrace run" in line and not re.search(READS_RESULTS, script):
                        shutil.rmtree("results", ignore_errors=True)

    def test_the_snippets_compile(self):
        snippets = [text for page in PAGES for text in blocks(page, "cpp")]
        self.assertGreater(len(snippets), 2)
        compiler = [
            "c++",
            "-std=c++20",
            "-fsyntax-only",
            "-Wall",
            "-Wextra",
            "-Werror",
            "-xc++",
            "-",
        ]
        folders = [
            f"-I{folder}"
            for part in ("framework", "stages")
            for folder in (PROJECT / part).rglob("include")
        ]
        for text in snippets:
            subprocess.run([*compiler, *folders], input=text, text=True, check=True)

    def test_every_type_of_a_port_is_described(self):
        ports = re.findall(r"^- (?:Input|Output) `\w+`: (.*)", page_text("stages"), re.MULTILINE)
        types = {re.sub(r"^(one or more|any number) of |,.*", "", port) for port in ports}
        entry = r"^\| \*\*(.*?)\*\*( †)? \| `(\w+)`, `(.*?)`"
        described = re.findall(entry, page_text("data-types"), re.MULTILINE)
        self.assertEqual({name for name, *_ in described}, types - {"the input's type"})
        folders = [PROJECT, *PROJECT.glob("[fps]*/**/include/headrace")]
        for name, is_light, struct, file in described:
            (source,) = (folder / file for folder in folders if (folder / file).exists())
            declaration = rf'struct (?:HEADRACE_API )?{struct}\b[^;]*"{name}",[^{{]*?Weight::(\w+)'
            weights = re.findall(declaration, source.read_text())
            self.assertEqual(weights, ["light" if is_light else "bulky"], name)

    def test_the_links_lead_somewhere(self):
        for page in PAGES:
            for file, anchor in re.findall(
                r"(?<!\[)\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()
            ):
                target = page.parent / file if file else page
                self.assertTrue(target.exists(), f"{page.name}: {file}")
                self.assertTrue(not anchor or anchor in anchors(target), f"{page.name}: {anchor}")


if __name__ == "__main__":
    main()
