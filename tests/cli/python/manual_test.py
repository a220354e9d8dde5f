"""Runs the manual's Python, and its pipeline with a Python stage."""

from pathlib import Path

import docs_test
from docs_test import PAGES, blocks
from package import PythonCase
from program import DEVICE, PROJECT, main, two_shots


class Manual(PythonCase):
    convert = docs_test.Manual.convert
    make_samples = docs_test.Manual.make_samples

    def test_the_snippets_run(self):
        self.make_samples()
        snippets = [text for page in PAGES for text in blocks(page, "python")]
        self.assertGreater(len(snippets), 5)
        for text in snippets:
            with self.subTest(text):
                self.script(text)

    def test_the_stage_writes_its_table_and_conforms(self):
        page = PROJECT / "docs/python-stages.md"
        Path("model.py").write_text(blocks(page, "python")[0])
        Path("red.yaml").write_text(blocks(page, "yaml")[0])
        self.command("run", "red.yaml", two_shots("film.mp4"), "--device", DEVICE)
        lines = Path("results/film.mp4.red/scores.csv").read_text().splitlines()
        self.assertEqual((len(lines), lines[0].split(",")[-1]), (51, "redness"))
        self.command("conform", "red.yaml", "film.mp4", "--device", DEVICE)


if __name__ == "__main__":
    main()
