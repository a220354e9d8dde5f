"""Tests the stages under collect:, and table.concatenate.

Most tests use faults.work_item, which copies its input to the result's table.csv.
"""

import csv
import io
import os
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

from program import PROGRAM, Case, load, main, tree, two_shots

FAULTS = Path(PROGRAM).parents[1] / "lib/headrace-faults"
STAGES = "stages:\n  report: {use: faults.work_item, with: {path: $input}}\n"
COLLECT = """collect:
  all: {use: table.concatenate}
  csv: {use: table.write, from: all, with: {file: all.csv}}
  json: {use: table.write, from: all, with: {file: all.json}}
"""
RUN = "run", "p.yaml", "--plugin-path", str(FAULTS), "--device", "cpu"
COLLECTION = Path("results/collection.p")


def rows_of(file):
    with open(file, newline="", encoding="utf-8") as text:
        return list(csv.reader(text))


class Collecting(Case):
    def setUp(self):
        super().setUp()
        Path("p.yaml").write_text(STAGES + COLLECT)
        Path("in").mkdir()

    def add(self, *names, text="x\n1\n"):
        for name in names:
            Path("in", name).parent.mkdir(exist_ok=True)
            Path("in", f"{name}.note").write_bytes(text.encode())

    def collect(self, *arguments, status=0):
        return self.headrace(*RUN, *arguments, status=status).stderr

    def inputs(self):
        return [row[0].removesuffix(".note") for row in rows_of(COLLECTION / "all.csv")[1:]]

    def state(self):
        """Returns what status says of the collection, or None if it lists none."""
        rows = csv.reader(io.StringIO(self.headrace("status", "--format", "csv").stdout))
        return {row[1]: row[0] for row in rows}.get(COLLECTION.name)


class Collections(Collecting):
    def test_the_table_follows_the_results_and_is_redone_only_when_they_change(self):
        self.add("b", "sub/c")
        self.collect("in")
        self.assertEqual(self.inputs(), ["b", "sub/c"])
        self.assertEqual(load(COLLECTION / "run.json")["collection"]["results"], 2)
        before = tree("results")
        self.assertIn("collection: up to date", self.collect("in"))
        self.add("a")
        self.assertIn("collection: would run", self.collect("in", "--dry-run"))
        self.assertEqual(tree("results"), before)
        self.collect("in/a.note")
        self.assertEqual(self.inputs(), ["a", "b", "sub/c"])
        shutil.rmtree("results/b.note.p")
        self.assertEqual(self.state(), "unfinished")
        self.assertIn("older than a change", self.headrace("verify", status=1).stdout)
        self.collect("--collect-only")
        self.assertEqual((self.inputs(), self.state()), (["a", "sub/c"], "done"))
        self.headrace("verify")

    def test_editing_collect_leaves_the_results_alone(self):
        self.add("a", "b")
        Path("p.yaml").write_text(STAGES)
        self.collect("in")
        self.assertIn("no stages under collect:", self.collect("--collect-only", status=2))
        Path("p.yaml").write_text(STAGES + COLLECT)
        self.assertIn("0 done, 2 up to date", self.collect("in"))
        self.assertIn("0 done, 2 up to date", self.collect("in", "--set", "json.file=b.json"))
        self.assertEqual(sorted(os.listdir(COLLECTION)), ["all.csv", "b.json", "run.json"])

    def test_only_valid_results_are_collected_and_the_others_are_counted(self):
        self.add("bad", "changed", "cut", "gone", "good", "named", "other")
        self.collect("in/other.note", "--set", "report.setting=1")
        self.collect("in/named.note", "--name", "q")
        os.remove("in/named.note")
        self.collect("in", status=1)
        self.assertEqual(self.inputs(), ["changed", "cut", "gone", "good"])
        os.remove("in/gone.note")
        self.assertEqual(self.state(), "done")
        self.add("changed", text="x\n2\n")
        self.assertEqual(self.state(), "unfinished")
        os.remove("results/cut.note.p/item.txt")
        self.assertIn(
            "left out 4 results: 1 failed (bad.note), 1 made with other settings (other.note), "
            "1 out of date (changed.note), 1 unfinished (cut.note)",
            self.collect("--collect-only", "-q"),
        )
        self.assertEqual((self.inputs(), self.state()), (["gone", "good"], "done"))

    def test_another_reference_file_is_another_setting(self):
        self.add("a", "b")
        for name in "a", "b":
            Path(f"{name}.ref").write_text(name)
            self.collect(f"in/{name}.note", "--set", f"report.other={name}.ref")
        self.assertEqual(self.inputs(), ["b"])

    def test_a_run_that_has_no_valid_result_leaves_the_table(self):
        self.assertIn("no finished result", self.collect("--collect-only", status=1))
        self.assertFalse(Path("results").exists())
        self.add("a")
        self.collect("in")
        before = tree("results")
        self.collect("in", "--set", "report.setting=1", status=1)
        self.assertEqual(tree("results"), before)

    def test_a_copy_is_current_and_an_edited_result_is_collected_again(self):
        self.add("a")
        self.collect("in", "-o", "first")
        shutil.copytree("first", "results")
        table = Path("results/a.note.p/table.csv")
        os.utime(table, (time.time() + 5,) * 2)
        self.assertEqual(self.state(), "done")
        table.write_text("x\n7\n")
        os.utime(table, (time.time() + 5,) * 2)
        self.assertEqual(self.state(), "unfinished")
        self.collect("in")
        self.assertEqual(rows_of(COLLECTION / "all.csv")[1], ["a.note", "7"])

    def test_an_edited_table_is_never_overwritten(self):
        self.add("a")
        self.collect("in")
        (COLLECTION / "all.csv").write_text("my own, much longer version of the table")
        self.add("b")
        self.assertIn("has been edited", self.collect("in", status=1))
        self.assertIn("my own", (COLLECTION / "all.csv").read_text())
        self.assertEqual(self.state(), "failed")

    def test_an_input_named_collection_keeps_its_result(self):
        self.add("a")
        Path("collection").write_text("x\n5\n")
        Path("p.yaml").write_text(STAGES)
        self.collect("collection")
        (COLLECTION / "mine.txt").write_text("mine")
        Path("p.yaml").write_text(STAGES + COLLECT)
        self.assertIn("1 done, 1 up to date", self.collect("collection", "in"))
        self.assertEqual((self.inputs(), self.state()), (["a", "collection"], "done"))
        self.assertTrue(Path("results/collection~input.p/mine.txt").exists())
        shutil.rmtree("results")
        self.collect("collection")
        self.assertEqual(self.inputs(), ["collection"])

    def test_searches_pass_the_collection_over_and_the_index_starts_with_it(self):
        self.add("a", text="x,y,z\n1,2,3\n")
        self.collect("in")
        log = self.headrace("run", "scan-convert", "results", "--in-results", "--dry-run").stderr
        self.assertIn("table.csv", log)
        self.assertNotIn("all.csv", log)
        self.headrace("status", "--index")
        page = Path("results/index.html").read_text()
        self.assertLess(page.index("collection.p/all.csv"), page.index("a.note.p"))

    def test_racing_shards_leave_the_whole_table(self):
        names = [f"{i:02}" for i in range(60)]
        self.add(*names)
        for more in [], ["--force"], ["--force", "--set", "report.setting=1"]:
            commands = [[PROGRAM, *RUN, "in", "-q", *more, "--shard", f"{i}/5"] for i in range(5)]
            runs = [subprocess.Popen(command, stderr=subprocess.PIPE) for command in commands]
            logs = [run.communicate()[1] for run in runs]
            self.assertEqual([run.returncode for run in runs], [0] * 5, logs)
            self.assertEqual((self.inputs(), self.state()), (names, "done"))
            self.assertEqual(list(Path("results").glob(".*")), [])

    def test_no_kill_leaves_a_stale_table_that_passes_as_current(self):
        chance = random.Random(1)
        self.add("00", text="x\n" + "1\n" * 50_000)
        self.collect("in")
        for step in range(1, 16):
            self.add(f"{step:02}")
            with subprocess.Popen([PROGRAM, *RUN, "in", "-q"], start_new_session=True) as run:
                time.sleep(chance.uniform(0, 0.08))
                os.killpg(run.pid, signal.SIGKILL)
            if self.state() == "done":
                done = {path.name[:2] for path in Path("results").glob("??.note.p")}
                self.assertEqual(set(self.inputs()), done)
        self.collect("in")
        self.assertEqual((len(self.inputs()), self.state()), (50_015, "done"))
        self.assertEqual(list(Path("results").glob(".*")), [])


class Concatenating(Collecting):
    def test_numbers_and_texts_come_out_as_they_went_in(self):
        lines = [
            "signed,unsigned,real,gappy,code,'=head,text",
            f'{-(2**63)},{2**64 - 1},0.1,{2**53 + 1},007,\'=1+1,"a,""b""\r\nc"',
            f"{2**63 - 1},0,-inf,,12,''-x,'tis",
            "0,1,5e-324,3,1.50,plain,",
        ]
        self.add("-a", text="\ufeff" + "\r\n".join(lines) + "\r\n\r\n")
        self.collect("in")
        expected = [f"input,{lines[0]}"] + [f"'-a.note,{line}" for line in lines[1:]]
        self.assertEqual((COLLECTION / "all.csv").read_bytes().decode(), "\n".join(expected) + "\n")
        first, second, _ = load(COLLECTION / "all.json")
        self.assertEqual(
            list(first.values()),
            ["-a.note", -(2**63), 2**64 - 1, 0.1, str(2**53 + 1), "007", "=1+1", 'a,"b"\r\nc'],
        )
        self.assertEqual((second["=head"], second["text"]), ("'-x", "'tis"))

    def test_random_tables_give_the_union_of_their_columns(self):
        chance = random.Random(2)
        makers = {
            "count": lambda: chance.randrange(-(2**40), 2**40),
            "real": lambda: chance.uniform(-1, 1) * 10.0 ** chance.randrange(-300, 300),
            "a, b": lambda: "t" + "".join(chance.choices('é ,";\n\rx', k=chance.randrange(9))),
            "sparse": lambda: chance.choice([None, 4]),
        }
        expected = []
        for index in range(300):
            names = chance.sample(sorted(makers), chance.randint(1, 4))
            count = 9000 if index == 150 else chance.randrange(4)
            rows = [{name: makers[name]() for name in names} for _ in range(count)]
            with open(f"in/{index:03}.note", "w", newline="", encoding="utf-8") as file:
                writer = csv.DictWriter(file, names)
                writer.writeheader()
                writer.writerows(rows)
            blank = {"count": None, "real": None, "a, b": "", "sparse": None}
            expected += [{"input": f"{index:03}.note", **blank, **row} for row in rows]
        self.collect("in", "--threads", "3")
        self.assertTrue(load(COLLECTION / "all.json") == expected)

    def test_missing_files_are_counted_and_odd_headers_lose_no_column(self):
        self.add("lacking-1", "lacking-2")
        self.add("empty", text="")
        self.add("a", text="input,x,x,\n")
        self.assertIn("lacking-1.note has no table.csv (2 in all)", self.collect("in"))
        header = ["input", "input_2", "x", "x_2", "column_4"]
        self.assertEqual(rows_of(COLLECTION / "all.csv"), [header])

    def test_spaces_do_not_hide_numbers_and_a_stray_text_is_pointed_out(self):
        self.add("a", text="x, y\n1, 2\n  \n3, 4\nn/a, 6\n")
        self.assertIn('the column "x" is text', self.collect("in"))
        found = [(row["x"], row["y"]) for row in load(COLLECTION / "all.json")]
        self.assertEqual(found, [("1", 2), ("3", 4), ("n/a", 6)])

    def test_a_malformed_table_fails_the_collection_and_is_named(self):
        for text, cause in [
            ('x,y\n"1\n",2\n3\n', "table.csv:4: the row has 1 cell, and the header has 2"),
            ('x\n"open\n', "table.csv:2: a quote is left open"),
            ("x;y\n1;2\n", "table.csv:1: the cells must be separated by commas"),
        ]:
            self.add("a", text=text)
            self.assertIn(cause, self.collect("in", status=1))
            self.assertEqual(self.state(), "failed")
        self.add("a")
        self.collect("in")
        self.assertEqual(self.state(), "done")

    def test_other_table_stages_take_the_table(self):
        self.add("a", text="x\n1\n3\n")
        self.add("b", text="x\n" + "5\n" * 40_000)
        mean = "  mean: {use: table.aggregate, from: all, with: {by: input}}\n"
        Path("p.yaml").write_text(STAGES + COLLECT.replace("from: all", "from: mean") + mean)
        self.collect("in")
        found = [(row["input"], row["x_mean"]) for row in load(COLLECTION / "all.json")]
        self.assertEqual(found, [("a.note", 2), ("b.note", 5)])

    def test_groups_keep_every_digit_of_their_values(self):
        self.add("a", text=f"id,x\n{2**53},1\n{2**53 + 1},3\n")
        mean = "  mean: {use: table.aggregate, from: all, with: {by: id}}\n"
        Path("p.yaml").write_text(STAGES + COLLECT.replace("from: all", "from: mean") + mean)
        self.collect("in")
        found = [(row["id"], row["x_mean"]) for row in load(COLLECTION / "all.json")]
        self.assertEqual(found, [(2**53, 1), (2**53 + 1, 3)])

    def test_a_selection_of_no_rows_keeps_its_columns(self):
        self.add("a")
        more = """  none: {use: table.select, from: all, with: {where: x > 9}}
  mean: {use: table.aggregate, from: none}
  file: {use: table.write, from: mean}
"""
        Path("p.yaml").write_text(STAGES + COLLECT.replace("from: all", "from: none") + more)
        self.collect("in")
        self.assertEqual(rows_of(COLLECTION / "all.csv"), [["input", "x"]])
        self.assertEqual(rows_of(COLLECTION / "table.csv"), [["count", "x_mean"], ["0", ""]])

    def test_it_is_refused_outside_collect(self):
        self.add("a")
        Path("p.yaml").write_text(STAGES + "  all: {use: table.concatenate}\n")
        self.assertIn("put it under collect:", self.collect("in", status=1))

    def test_the_tables_of_shipped_pipelines(self):
        for seconds, name in enumerate("ab", 1):
            two_shots(f"in/{name}.mp4", seconds=seconds)
        files = "{stem}.csv", "film-check.csv", "statistics.csv"
        Path("p.yaml").write_text(
            "stages:\n  check: {use: film-check, with: {statistics: true}}\n"
            "  cuts: {use: shots, with: {cut_list: true, list.csv: '{stem}.csv'}}\ncollect:\n"
            + "".join(
                f"  read{i}: {{use: table.concatenate, with: {{file: '{file}'}}}}\n"
                f"  write{i}: {{use: table.write, from: read{i}, with: {{file: {i}.csv}}}}\n"
                for i, file in enumerate(files)
            )
        )
        self.collect("in")

        def value(cell):
            return cell if set(cell) - set("0123456789.e-") or not cell else float(cell)

        for i, file in enumerate(files):
            expected = []
            for name in "ab":
                own = rows_of(f"results/{name}.mp4.p/{file.format(stem=name)}")
                header, *rows = own[1:] if i == 0 else own
                expected += [[f"{name}.mp4", *map(value, row)] for row in rows]
            found_header, *found = rows_of(COLLECTION / f"{i}.csv")
            self.assertEqual(found_header, ["input", *header])
            self.assertEqual([list(map(value, row)) for row in found], expected)


if __name__ == "__main__":
    main()
