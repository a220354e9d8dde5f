"""Tests the table, JSON, CSV and index page of `headrace status`."""

import csv
import io
import json
import os
import re
import shutil
from pathlib import Path
from urllib.parse import unquote_to_bytes

from program import Case, main, two_shots

ODD = os.fsdecode(b'<b>"caf\xe9" #1.mp4')


class Status(Case):
    def setUp(self):
        super().setUp()
        Path("in/box").mkdir(parents=True)
        film = two_shots("in/box/a.mp4", "-movflags", "faststart", seconds=2)
        shutil.copy(film, Path("in", ODD))
        os.truncate(shutil.copy(film, "in/cut.mp4"), film.stat().st_size // 2)
        Path("in/=1+1.mp4").touch()
        self.headrace("run", "shots-report", "in", status=1)

    def states(self):
        found = json.loads(self.headrace("status", "--format", "json").stdout)["results"]
        return {each["result"].removesuffix(".mp4.shots-report"): each["status"] for each in found}

    def test_the_table_json_and_csv(self):
        lines = self.headrace("status", "results").stdout.splitlines()
        self.assertRegex(lines[-2], r"^failed +=1\+1.mp4.shots-report  the file is empty")
        self.assertEqual(lines[-1], "2 done, 1 damaged, 1 failed")
        expected = {
            "=1+1": "failed",
            "cut": "damaged",
            '<b>"caf\ufffd" #1': "done",
            "box/a": "done",
        }
        self.assertEqual(self.states(), expected)
        rows = list(csv.DictReader(io.StringIO(self.headrace("status", "--format", "csv").stdout)))
        self.assertEqual([row["status"] for row in rows], list(expected.values()))
        self.assertEqual(rows[0]["result"], "'=1+1.mp4.shots-report")
        self.assertEqual(rows[2]["result"], '<b>"caf\ufffd" #1.mp4.shots-report')
        self.assertIn("damaged", rows[1]["reason"])
        self.assertIn("no such folder", self.headrace("status", "none", status=1).stderr)

    def test_a_result_that_has_lost_a_file_is_not_done(self):
        Path("results/box/a.mp4.shots-report/shots.csv").unlink()
        self.assertEqual(self.states()["box/a"], "unfinished")

    def test_a_stale_result_with_an_edited_file_has_failed(self):
        Path("results/box/a.mp4.shots-report/shots.csv").write_text("mine")
        two_shots("in/box/a.mp4")
        self.headrace("run", "shots-report", "in", status=1)
        self.assertEqual(self.states()["box/a"], "failed")

    def test_neither_other_settings_nor_an_absent_disk_fail_a_result(self):
        before = self.states()
        self.headrace(
            "run",
            "shots-report",
            "in/cut.mp4",
            Path("in", ODD),
            "--set",
            "sensitivity=0.9",
            status=1,
        )
        self.headrace("run", "shots-report", "gone/cut.mp4", "gone/new.mp4", status=1)
        self.assertEqual(self.states(), {**before, "new": "failed"})

    def test_the_index_links_every_report_and_spares_an_edited_page(self):
        index = Path("results/index.html")
        for _ in range(2):
            self.headrace("status", "--index")
        page = index.read_text(errors="replace")
        self.assertNotIn("<b>", page)
        links = {os.fsdecode(unquote_to_bytes(link)) for link in re.findall('href="(.*?)"', page)}
        self.assertEqual(sum(link.endswith("/report.html") for link in links), 3)
        self.assertEqual([link for link in links if not Path("results", link).exists()], [])
        index.write_text(page.replace("Headrace", "Our"))
        self.assertIn("so it stays", self.headrace("status", "--index", status=1).stderr)
        self.assertIn("Our results", index.read_text())


if __name__ == "__main__":
    main()
