"""Tests headrace submit on a real Slurm cluster of one node.

Slurm listens on every address, so the test runs in a network namespace of its own.
"""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from program import SKIPPED, Case, main, results, two_shots

CONFIGURATION = """ClusterName=test
SlurmctldHost=localhost
SlurmUser=root
AuthInfo=socket={0}/munge.socket
StateSaveLocation={0}/state
SlurmdSpoolDir={0}/spool
SlurmctldPidFile={0}/slurmctld.pid
SlurmdPidFile={0}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=localhost CPUs=4 RealMemory=4000
PartitionName=all Nodes=localhost Default=YES State=UP
"""
ODD = "a 'b' \"c\" $HOME `d` %j;\r\n#SBATCH -x"


class Slurm(Case):
    def start(self, *command):
        daemon = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self.addCleanup(daemon.wait)
        self.addCleanup(daemon.kill)

    def wait_for(self, condition):
        for _ in range(600):
            if condition():
                return
            time.sleep(0.1)
        self.fail("Slurm did not come up")

    def start_slurm(self):
        home = Path("slurm").resolve()
        home.mkdir()
        (home / "key").write_bytes(os.urandom(64))
        (home / "slurm.conf").write_text(CONFIGURATION.format(home))
        os.environ["SLURM_CONF"] = str(home / "slurm.conf")
        files = {
            "key-file": "key",
            "socket": "munge.socket",
            "pid-file": "pid",
            "seed-file": "seed",
        }
        self.start(
            "munged",
            "--foreground",
            "--force",
            *(f"--{key}={home / name}" for key, name in files.items()),
        )
        self.wait_for((home / "munge.socket").exists)
        self.start("slurmctld", "-D")
        self.start("slurmd", "-D")
        self.wait_for(lambda: subprocess.getoutput("sinfo -h -o %T") == "idle")

    def test_an_array_gives_what_a_local_run_does(self):
        self.start_slurm()
        Path(ODD, ODD).mkdir(parents=True)
        os.chdir(ODD)
        for i in range(6):
            two_shots(f"{ODD}/{i} $x.mp4", seconds=1 + i / 5)
        shutil.copy(two_shots("listed 'one'.mp4"), "-dash.mp4")
        options = (
            "shots",
            ODD,
            "./-dash.mp4",
            "--files-from",
            "-",
            "--set",
            "statistics=true",
            "--name",
            "$x",
            "-q",
        )
        self.headrace("run", *options, "-o", "local", input="listed 'one'.mp4")
        sbatch = "--tasks", "3", "--", "--wait", "--cpus-per-task=1"
        self.headrace("submit", *options, "-o", f"{ODD}.out", *sbatch, input="listed 'one'.mp4")
        self.assertEqual(len(list(Path(f"{ODD}.out/.slurm").glob("*.log"))), 3)
        shutil.rmtree(f"{ODD}.out/.slurm")
        self.assertEqual(results(f"{ODD}.out"), results("local"))
        self.assertEqual(len(os.listdir("local")), 8)

        Path("empty.mp4").touch()
        self.headrace("submit", "shots", "empty.mp4", "--", "--wait", status=1)
        self.assertIn("the file is empty", self.headrace("status").stdout)

    def test_a_job_that_waits_for_the_array_makes_the_collection(self):
        self.start_slurm()
        Path("p.yaml").write_text(
            "stages: {cuts: {use: shots}}\ncollect:\n"
            "  all: {use: table.concatenate, with: {file: shots.csv}}\n"
            "  csv: {use: table.write, from: all}\n"
        )
        Path("in").mkdir()
        for name in "abcd":
            two_shots(f"in/{name}.mp4")
        Path("in/empty.mp4").touch()
        self.headrace("run", "p.yaml", "in", "-o", "local", status=1)
        submit = "submit", "p.yaml", "in", "--tasks", "3", "--"
        done = self.headrace(*submit, "--parsable", "--begin=now+1hour")
        array, job = done.stderr.split()[-1], done.stdout.strip()
        self.assertIn(f"afterany:{array}", subprocess.getoutput(f"squeue -h -j {job} -o %E"))
        subprocess.run(["scancel", job, array], check=True)

        self.headrace(*submit, "--wait", "--quiet", status=1)
        self.assertEqual(results("results/collection.p"), results("local/collection.p"))
        logs = Path("results/.slurm").glob("*.log")
        collecting = [log.name for log in logs if "collection:" in log.read_text()]
        self.assertRegex(" ".join(collecting), r"^\d+_collect.log$")

    def test_what_is_wrong_is_refused_before_it_is_queued(self):
        two_shots("a.mp4")
        for arguments, cause in [
            (["--set", "sensitivty=1"], "did you mean"),
            (["--", "--array=1-4"], "--tasks"),
        ]:
            self.assertIn(
                cause, self.headrace("submit", "shots", "a.mp4", *arguments, status=2).stderr
            )
        script = self.headrace("submit", "shots", "a.mp4", "--dry-run", "--tasks", "5").stdout
        self.assertIn('--shard "$SLURM_ARRAY_TASK_ID/5"', script)
        script = self.headrace("submit", "shots", "a.mp4", "--dry-run", "--force=false").stdout
        self.assertNotIn("--force", script)
        self.assertEqual(os.listdir(), ["a.mp4"])


if __name__ == "__main__":
    os.environ["PATH"] += ":/usr/sbin:/sbin"
    if os.environ.pop("HEADRACE_OWN_NETWORK", None):
        main()
    if os.geteuid() != 0 or not all(map(shutil.which, ["slurmctld", "slurmd", "munged", "ip"])):
        print("Skipped: this needs root, Slurm, munge and iproute2")
        sys.exit(SKIPPED)
    set_up = "ip link set lo up && ip address add 127.0.0.2/8 dev lo && hostname localhost"
    set_up += ' && HEADRACE_OWN_NETWORK=1 exec "$@"'
    os.execvp(
        "unshare",
        ["unshare", "--net", "--uts", "sh", "-c", set_up, "sh", sys.executable, "-B", *sys.argv],
    )
