"""Tests runs of many inputs at once, with workers that crash, hang and are killed."""

import fcntl
import json
import os
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

from program import DEVICE, PROGRAM, Case, cuts, ffmpeg, load, main, results, tree, two_shots

FAULTS = Path(PROGRAM).parents[1] / "lib/headrace-faults"
TRIP = """stages:
  film: {use: shots}
  trip: {use: faults.trip, from: film.frames, with: {path: $input}}
"""


def copies(film, *names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(film, name)


def workers_of(child):
    return Path(f"/proc/{child.pid}/task/{child.pid}/children").read_text().split()


class Collection(Case):
    def setUp(self):
        super().setUp()
        self.film = two_shots("a.mp4")
        Path("trip.yaml").write_text(TRIP)

    def command(self, pipeline, *arguments, plugins=FAULTS):
        return ["run", pipeline, "--device", DEVICE, "--plugin-path", plugins, *arguments]

    def start(self, *arguments):
        child = subprocess.Popen(
            [PROGRAM, *arguments], stderr=subprocess.PIPE, text=True, errors="replace"
        )
        self.addCleanup(child.communicate)
        self.addCleanup(child.kill)
        return child

    def failures(self, folder="results"):
        found = json.loads(self.headrace("status", folder, "--json").stdout)["results"]
        return {
            Path(each["input"]).name: each["reason"] for each in found if each["status"] == "failed"
        }


class Faults(Collection):
    def test_each_fault_costs_its_own_input(self):
        good = [f"in/{i}.mp4" for i in range(12)] + ["in/9-slow.mp4"]
        causes = {
            "1-segfault.mp4": 'Segmentation fault (stage "trip")',
            "2-hang.mp4": "no progress for 2 s",
            "3-abort.mp4": "Aborted",
            "4-overrun.mp4": "illegal memory access" if DEVICE == "cuda" else "crashed",
            "5-noise.mp4": "not a video file",
        }
        copies(self.film, *good, *(f"in/{name}" for name in causes))
        Path("in/5-noise.mp4").write_bytes(bytes(range(256)) * 100)
        said = self.headrace(
            *self.command("trip.yaml", "in", "--timeout", "2", "-j", "4"), status=1
        ).stderr
        self.assertIn("18 inputs: 13 done, 0 up to date, 5 failed", said)
        failures = self.failures()
        self.assertEqual(set(failures), set(causes))
        for name, cause in causes.items():
            self.assertIn(cause, failures[name])
            self.assertIn(f"in/{name}: {failures[name]}\n", said)
        for name in good:
            self.assertEqual(cuts(f"results/{Path(name).name}.trip"), [25])
        self.assertEqual({file.suffix for file in Path("results").glob(".*")}, {".failed"})

        copies(self.film, "in/5-noise.mp4")
        self.headrace(*self.command("trip.yaml", "in/5-noise.mp4"))
        self.assertNotIn("5-noise.mp4", self.failures())

    def test_an_input_that_does_not_open_is_a_hang(self):
        """A lease blocks every other open, as happens while a file is recalled from tape."""
        copies(self.film, "in/1.mp4", "in/2.mp4")
        self.addCleanup(signal.signal, signal.SIGIO, signal.signal(signal.SIGIO, signal.SIG_IGN))
        with open("in/2.mp4", "r+b") as held:
            try:
                fcntl.fcntl(held, fcntl.F_SETLEASE, fcntl.F_WRLCK)
            except OSError:
                self.skipTest("this file system has no leases")
            said = self.headrace(*self.command("shots", "in", "--timeout", "2"), status=1).stderr
        self.assertIn("1 done, 0 up to date, 1 failed", said)
        self.assertIn("no progress for 2 s", self.failures()["2.mp4"])

    def test_waiting_for_a_thread_is_no_hang(self):
        copies(self.film, "in/0-slow.mp4", *(f"in/{i}.mp4" for i in range(1, 5)))
        command = self.command("trip.yaml", "in", "--threads", "1", "--timeout", "2")
        self.assertNotIn("Replacing", self.headrace(*command).stderr)

    def test_a_log_that_is_closed_and_few_descriptors_cost_nothing(self):
        copies(self.film, *(f"in/{i}.mp4" for i in range(8)))
        run = " ".join(map(str, [PROGRAM, *self.command("shots-report", "in", "--force")]))
        scripts = [f"{run} 2>&- >&-", f"{run} 2>&1 | true", f"ulimit -n 24; {run} -j 8"]
        for script in scripts[: 3 if DEVICE == "cpu" else 2]:  # CUDA needs more descriptors.
            self.headrace("-o", "pipefail", "-c", script, program="bash")
            self.assertEqual(len(os.listdir("results")), 8)

    def test_a_worker_that_is_killed_costs_nothing(self):
        copies(self.film, "in/1-slow.mp4", "in/2-slow.mp4")
        child = self.start(*self.command("trip.yaml", "in", "--workers", "1"))
        while len(list(Path("results").glob(".*.new"))) < 2:
            time.sleep(0.01)
        os.kill(int(workers_of(child)[0]), signal.SIGTERM)
        self.assertIn("2 inputs: 2 done", child.stderr.read())
        self.assertEqual(child.wait(), 0)

    def test_inputs_that_do_not_fit_together_take_turns(self):
        copies(self.film, "in/1-greedy-slow.mp4", "in/2-greedy.mp4", "in/3-greedy.mp4")
        self.assertIn("3 done", self.headrace(*self.command("trip.yaml", "in", "-j", "3")).stderr)
        self.assertEqual(load("results/2-greedy.mp4.trip/run.json")["warnings"], [])

    def test_a_device_that_is_lost_stops_the_run_and_blames_no_input(self):
        copies(self.film, "in/1.mp4", "in/2-sabotage-segfault.mp4", "in/3.mp4")
        plugins = shutil.copytree(FAULTS, "in/plugin")
        command = self.command("trip.yaml", "in", "-j", "1", "--workers", "1", plugins=plugins)
        said = self.headrace(*command, status=1).stderr
        self.assertIn("1 done, 0 up to date, 0 failed, 2 left", said)
        self.assertRegex(said, "Stopped: .* was lost")
        self.assertEqual(os.listdir("results"), ["1.mp4.trip"])

    def test_sigterm_stops_even_a_hung_run_and_leaves_only_results(self):
        copies(self.film, "in/1.mp4", "in/2-hang.mp4", "in/3-slow.mp4")
        child = self.start(*self.command("trip.yaml", "in", "-j", "3", "--threads", "3"))
        while "1.mp4: " not in child.stderr.readline():
            self.assertIsNone(child.poll())
        child.terminate()
        self.assertEqual(child.wait(60), 143)
        self.assertEqual(os.listdir("results"), ["1.mp4.trip"])


class SameResults(Collection):
    def make_mixture(self):
        """Makes clips with equal headers and different pictures, so that decoders are reused."""
        Path("in/sub").mkdir(parents=True)
        kinds = {
            "b.mp4": ("-s", "320x240"),
            "plain.mp4": ("-s", "320x240", "-bf", "0"),
            "open.ts": ("-s", "256x192", "-c:v", "libx264", "-x264-params", "open-gop=1:keyint=12"),
            "m2v.ts": ("-s", "320x240", "-c:v", "mpeg2video", "-bf", "2"),
            "vp9.webm": ("-s", "192x144", "-deadline", "realtime"),
        }
        for kind, options in kinds.items():
            for frames in 2, 33, 47:
                ffmpeg(
                    "-i",
                    self.film,
                    "-vf",
                    f"hue=h={frames * 5}",
                    "-frames:v",
                    frames,
                    *options,
                    f"in/{frames}-{kind}",
                )
                copies(f"in/{frames}-{kind}", f"in/sub/{frames}-{kind}")
        Path(os.fsdecode(b"in/caf\xe9.mp4")).write_bytes(self.film.read_bytes())

    def test_jobs_workers_and_reused_decoders_change_nothing(self):
        self.make_mixture()
        command = self.command("shots", "--set", "statistics=true")
        for file in Path("in").glob("*.*"):
            if DEVICE == "cpu" or file.name.startswith("47"):
                self.headrace(*command, file, "-o", "alone")
        for folder, options in ("one", ["-j", "1"]), ("many", []), ("two", ["--workers", "2"]):
            self.headrace(*command, "in", "-o", folder, *options)
        expected = results("one")
        self.assertEqual(results("many"), expected)
        self.assertEqual(results("two"), expected)
        self.assertLessEqual(results("alone").items(), expected.items())
        for file in Path("many").rglob("[0-9]*.shots"):
            self.assertEqual(load(file / "shots.json")["frames"], int(file.name.split("-")[0]))
            self.assertEqual(load(file / "run.json")["warnings"], [])

    def test_damaged_clips_in_a_crowd_give_what_they_give_alone(self):
        data = bytearray(two_shots("b.mp4", "-g", "10", seconds=2).read_bytes())
        two_shots("other.mp4", "-g", "10", "-vf", "negate", seconds=2)
        for i in range(45):
            copies("other.mp4", f"in/{i:02}.mp4")
        data[len(data) // 3 : len(data) // 3 + 300] = random.Random(1).randbytes(300)
        for file in sorted(Path("in").iterdir())[::3]:
            file.write_bytes(data)
        command = self.command("shots", "--set", "statistics=true")
        self.headrace(*command, "in/00.mp4", "in/01.mp4", "-j", "1", "-o", "alone")
        self.headrace(*command, "in")
        self.assertEqual(load("alone/00.mp4.shots/run.json")["status"], "damaged")
        self.headrace("run", "shots", "--set=statistics=true", "in/00.mp4", "--device=cpu", "-ocpu")
        self.assertEqual(results("cpu/00.mp4.shots"), results("alone/00.mp4.shots"))
        for i, result in enumerate(sorted(Path("results").iterdir())):
            self.assertEqual(results(result), results(f"alone/0{min(i % 3, 1)}.mp4.shots"))

    def test_no_other_film_shows_through_damage_that_goes_unreported(self):
        for codec in "mpeg2video", "libvpx-vp9":
            with self.subTest(codec):
                coding = "-c:v", codec, "-g", "10"
                two_shots(f"{codec}.mkv", *coding, "-vf", "negate", seconds=1)
                copies(f"{codec}.mkv", *(f"{codec}/{i:02}.mkv" for i in range(24)))
                broken = two_shots(f"{codec}-b.mkv", *coding, "-bsf:v", "noise=400", seconds=1)
                copies(broken, *(f"{codec}/{i:02}.mkv" for i in range(0, 24, 3)))
                command = self.command("shots", "--set", "statistics=true")
                self.headrace(*command, f"{codec}/00.mkv", "-o", f"{codec}-alone")
                self.headrace(*command, codec, "-j", "2", "-o", f"{codec}-crowd")
                for i in range(0, 24, 3):
                    self.assertEqual(
                        results(f"{codec}-crowd/{i:02}.mkv.shots"),
                        results(f"{codec}-alone/00.mkv.shots"),
                    )

    def test_two_runs_on_one_folder_share_the_work(self):
        copies(self.film, *(f"in/{i}.mp4" for i in range(20)), "in/0-slow.mp4")
        children = [self.start(*self.command("trip.yaml", "in")) for _ in range(2)]
        said = "".join(child.stderr.read() for child in children)
        self.assertEqual([child.wait() for child in children], [0, 0])
        self.assertEqual(said.count(" frames in "), 21)
        self.assertIn("Waiting for another run", said)
        self.assertEqual(len(os.listdir("results")), 21)

    def test_kill_9_at_any_moment(self):
        """Every second run replaces existing results, into which a user has put files."""
        chance = random.Random(8)
        copies(self.film, *(f"in/{i % 3}/{i}.mp4" for i in range(9)), os.fsdecode(b"in/\xff.mp4"))
        Path("in/bad.mp4").write_text("no film")
        command = self.command("shots-report", "in", "--quiet")
        begun = time.monotonic()
        self.headrace(*command, "-o", "calm", status=1)
        seconds = time.monotonic() - begun
        mine = [Path(f"0/{i}.mp4.shots-report/thumbnails/mine.txt") for i in (0, 3, 6)]
        for kill in range(int(os.environ.get("HEADRACE_TEST_KILLS", 50))):
            is_forced = kill % 2 == 1
            if not is_forced:
                shutil.rmtree("results", ignore_errors=True)
            for file in mine * is_forced:
                ("results" / file).write_text("mine")
            child = self.start(*command, *["--force"] * is_forced)
            time.sleep(chance.uniform(0, seconds))
            child.kill()
            child.wait()
            self.headrace(*command, status=1)
            for file in mine * is_forced:
                self.assertEqual(("results" / file).read_text(), "mine")
                ("results" / file).unlink()
            self.assertEqual(results("results"), results("calm"))


class Disks(Collection):
    def in_small_disk(self, script):
        """Runs a shell script, for which alone `disk` is a file system of 1 MiB."""
        Path("disk").mkdir()
        shell = "--map-root-user", "--mount", "sh", "-c"
        mount = "mount -t tmpfs -o size=1m none disk"
        if subprocess.run(["unshare", *shell, mount], capture_output=True, check=False).returncode:
            self.skipTest("this user may not mount a tmpfs")
        command = f"{PROGRAM} run shots-report --device {DEVICE} -o disk/out"
        run = f"run() {{ {command} $*; echo status $?; }}"
        return self.headrace(*shell, f"{mount}; {run}; {script}", program="unshare")

    def test_a_full_disk_stops_the_run_and_spoils_nothing(self):
        copies(self.film, *(f"in/{i:02}.mp4" for i in range(30)))
        done = self.in_small_disk(
            "run in/00.mp4; cp -r disk/out before; head -c 600k /dev/zero >disk/ballast; run in;"
            "cat /dev/zero >>disk/ballast; run in/00.mp4 --force; cp -r disk/out full;"
            "mount -o remount,size=9m disk; run in; cp -r disk/out after"
        )
        self.assertEqual(done.stdout.split()[1::2], ["0", "1", "1", "0"])
        self.assertEqual(done.stderr.count("Stopped: cannot write in disk/out: No space left"), 2)
        self.assertNotRegex(done.stderr, "[1-9][0-9]* failed")
        self.assertEqual(list(Path("full").glob(".*")), [])
        self.assertEqual(
            load("full/00.mp4.shots-report/run.json"), load("before/00.mp4.shots-report/run.json")
        )
        self.assertLess(results("full").items(), results("after").items())
        self.assertEqual(len(os.listdir("after")), 30)

    def test_an_unwritable_folder_stops_the_run_but_can_be_resumed_if_it_is_done(self):
        copies(self.film, "b.mp4", "c.mp4")
        done = self.in_small_disk("run a.mp4; mount -o remount,ro,bind disk; run a.mp4; run ?.mp4")
        self.assertEqual(done.stdout.split()[1::2], ["0", "0", "1"])
        self.assertIn("0 failed, 2 left\nStopped: cannot write in disk/out: Read-only", done.stderr)


class Lists(Collection):
    def planned(self, *arguments, **options):
        said = self.headrace("run", "shots", "--dry-run", *arguments, **options).stderr
        return [line.split(": would run")[0] for line in said.splitlines() if "would run" in line]

    def test_a_list_as_people_save_it(self):
        names = ["a.mp4", "b c.mp4", "é.mp4", "#1.mp4"]
        copies(self.film, *names[1:])
        for text in [
            "\n".join(names),
            "\ufeff" + "\r\n".join(names) + "\r\n\r\n",
            "# reels\n" + "".join(f'"{name}" \n' for name in names),
            "\0".join(names) + "\0",
        ]:
            Path("list.txt").write_bytes(text.encode())
            self.assertEqual(self.planned("--files-from", "list.txt"), names)
            self.assertEqual(self.planned("--files-from", "-", input=text), names)
        Path("list.txt").write_text("a.mp4\n", "utf-16")
        for file, cause in ("list.txt", "UTF-8"), ("a.mp4", "not a list"), ("none", "No such file"):
            self.assertIn(
                cause, self.headrace("run", "shots", "--files-from", file, status=2).stderr
            )

    def test_shards_part_the_inputs_and_keep_them_as_more_come(self):
        copies(self.film, *(f"in/{i}.mp4" for i in range(40)))
        shards = [set(self.planned("in", "--shard", f"{i}/3")) for i in range(3)]
        self.assertEqual(sorted(name for shard in shards for name in shard), self.planned("in"))
        self.assertGreater(min(map(len, shards)), 5)
        copies(self.film, *(f"in/0{i}.mp4" for i in range(10)))
        Path("in").rename("moved")
        for i, shard in enumerate(shards):
            found = {
                name.replace("moved", "in") for name in self.planned("moved", "--shard", f"{i}/3")
            }
            self.assertLessEqual(shard, found)
        self.assertEqual(self.planned("a.mp4", "--shard", "0/999999"), [])
        for wrong in "3/3", "1", "-1/2", "0/0", "1/2/3":
            self.assertIn(
                "I/N", self.headrace("run", "shots", "a.mp4", "--shard", wrong, status=2).stderr
            )
        self.assertEqual(tree("results"), {})


if __name__ == "__main__":
    main()
