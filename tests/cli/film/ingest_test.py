"""`film-ingest` gives what its parts give, from one decode, and sums a collection up."""

import csv
from pathlib import Path

from fixity_test import FFV1, framemd5, hashes, md5, rot
from program import DEVICE, Case, ffmpeg, load, main, results

PICTURE = (
    "testsrc2=s=192x144:r=25:d=2[a];color=black:s=192x144:r=25:d=1[b];"
    "mandelbrot=s=192x144:r=25,trim=duration=1[c];[a][b][c]concat=3,format=yuv422p10le[out0]"
)


def master(name):
    sound = "-f", "lavfi", "-i", "sine=r=48000:d=4", "-c:a", "pcm_s24le"
    ffmpeg("-f", "lavfi", "-i", PICTURE, *sound, *FFV1.split(), "-timecode", "10:00:00:00", name)


class Ingest(Case):
    def test_it_holds_all_that_its_parts_write(self):
        master("a.mkv")
        result = self.result("film-ingest", "a.mkv")
        found = results(result)
        for part in "shots-report", "film-check":
            for path, held in results(self.result(part, "a.mkv")).items():
                if path.name != "report.html":  # It also shows the findings.
                    self.assertEqual(found[path], held, path)
        self.assertEqual(hashes(found[Path("frames.framemd5")].decode()), hashes(framemd5("a.mkv")))
        self.assertEqual(found[Path("checksum.md5")].decode(), md5("a.mkv") + "  a.mkv\n")
        stages = load(result / "run.json")["pipeline"]["stages"].values()
        for use in "video.decode", "video.gray":
            self.assertEqual([stage["use"] for stage in stages].count(use), 1)

    def test_a_part_is_compared_by_its_frames_numbers(self):
        master("a.mkv")
        listed = framemd5("a.mkv")
        Path("a.framemd5").write_text(listed)
        result = self.result(
            "film-ingest", "a.mkv", "start=10:00:01:05", "end=3", "statistics=true"
        )
        self.assertEqual(hashes((result / "frames.framemd5").read_text()), hashes(listed)[30:75])
        self.assertEqual(
            load(result / "fixity.json")["comparisons"][0]["summary"], "45 frames match"
        )
        self.assertEqual(load(result / "fixity.json")["checksum"], md5("a.mkv"))
        self.assertEqual(len((result / "check-statistics.csv").read_text().splitlines()), 46)

    def test_an_unreadable_sound_file_is_left_out_of_the_edit_lists(self):
        Path("reel").mkdir()
        ffmpeg("-f", "lavfi", "-i", "testsrc2=s=128x96:r=24:d=0.5", "reel/r%04d.dpx")
        ffmpeg("-f", "lavfi", "-i", "sine=r=48000:d=0.5", "reel/r_right.wav")
        Path("reel/r_left.wav").touch()
        for pipeline in "shots-report", "film-ingest":
            result = self.result(pipeline, "reel")
            record = load(result / "run.json")
            [warning] = [each for each in record["warnings"] if each["code"] == "damaged_sound"]
            self.assertEqual(
                (record["status"], warning["message"], warning["count"]),
                ("damaged", "r_left.wav: the file is empty", 1),
            )
            for name in "shots.edl", "shots.otio", "shots.xml", "shots.ale":
                self.assertIn("r_right", (result / name).read_text(), name)
                self.assertNotIn("r_left", (result / name).read_text(), name)
        self.assertEqual(len((result / "checksum.md5").read_text().splitlines()), 12)

    def test_a_collection_gets_a_catalogue_that_shows_what_went_wrong(self):
        Path("in").mkdir()
        for name in "in/sound.mkv", "in/rotten.mkv":
            master(name)
            Path(name + ".md5").write_text(md5(name))
        rot("in/rotten.mkv")
        Path("in/sound.framemd5").write_text(framemd5("in/sound.mkv", "-pix_fmt", "yuv444p"))
        Path("in/empty.mkv").touch()
        said = self.headrace("run", "film-ingest", "in", "--device", DEVICE, status=1).stderr
        self.assertIn("differs from rotten.mkv.md5", said)
        self.assertNotIn("passed over", said)
        collection = Path("results/collection.film-ingest")
        page = (collection / "catalogue.html").read_text()
        for text in "sound.mkv", "rotten.mkv.md5", "empty.mkv", "the file is empty":
            self.assertIn(text, page)
        with open(collection / "findings.csv") as findings, open(collection / "shots.csv") as shots:
            kinds = {(row["input"], row["kind"]) for row in csv.DictReader(findings)}
            inputs = {row["input"] for row in csv.DictReader(shots)}
        self.assertIn(("sound.mkv", "black"), kinds)
        self.assertIn(("sound.mkv", "checksums_not_compared"), kinds)
        self.assertNotIn(("sound.mkv", "fixity_mismatch"), kinds)
        self.assertIn(("rotten.mkv", "fixity_mismatch"), kinds)
        self.assertEqual(inputs, {"sound.mkv", "rotten.mkv"})


if __name__ == "__main__":
    main()
