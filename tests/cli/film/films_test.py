"""Runs shots-otsu on films that the tests make, on the tested device."""

import os
import subprocess

from program import DEVICE, PROGRAM, Case, cuts, load, main, repeated, two_shots


class Films(Case):
    def test_black_bars_of_any_width(self):
        for name, picture in {
            "scope.mp4": "scale=320:134,pad=320:240:0:53",
            "wide.mp4": "scale=320:180,pad=320:240:0:30",
            "pillars.mp4": "pad=426:240:53:0",
            "window.mp4": "scale=240:136,pad=320:240:40:52",
        }.items():
            with self.subTest(name):
                self.shots(two_shots(name, "-vf", picture))
                self.assertEqual(cuts(f"results/{name}.shots-otsu"), [25])

    def test_times_come_from_the_file(self):
        slow_start = "setpts='if(lt(N,25),3*N,N+50)/25/TB'"
        two_shots("variable.mkv", "-vf", slow_start, "-fps_mode", "passthrough")
        two_shots("tape:1.ts", "-output_ts_offset", "600")
        two_shots(
            "master.mov", "-timecode", "10:00:00:00", "-c:v", "ffv1", "-pix_fmt", "yuv422p10le"
        )
        self.shots(".")
        for name, time in ("variable.mkv", 3), ("tape:1.ts", 1), ("master.mov", 1):
            shots = load(f"results/{name}.shots-otsu/shots.json")
            self.assertEqual([cut["time"] for cut in shots["transitions"]], [time])
            self.assertEqual(shots["shots"][-1]["end"], time + 1)
        self.assertEqual(shots["start_timecode"], "10:00:00:00")

    def test_pixels_stay_where_they_were_decoded(self):
        self.shots(two_shots("a.mp4"))
        record = load("results/a.mp4.shots-otsu/run.json")
        self.assertEqual(record["device"], DEVICE)
        self.assertEqual(record["bytes_to_device"], 0)
        self.assertLess(record["bytes_to_host"], 0.001 * 50 * 320 * 240)

    def peak_bytes(self, file):
        command = [PROGRAM, "run", "shots-otsu", file, "-q", "--threads", "2", "--device", DEVICE]
        if DEVICE == "cuda":  # A short film would end before all of NVDEC's decoders have started.
            command += ["--set", "frames.decoders=2"]
        with subprocess.Popen(command) as child:
            return 1024 * os.wait4(child.pid, 0)[2].ru_maxrss

    def test_ten_times_the_frames_take_the_same_host_memory(self):
        film = two_shots("a.mp4", "-preset", "ultrafast", seconds=2)
        short = 6000 if DEVICE == "cuda" else 2000  # Enough to put every decoder to work.
        peaks = []
        for frames in short, 10 * short:
            peaks.append(self.peak_bytes(repeated(film, frames // 100, f"{frames}.mp4")))
            self.assertEqual(cuts(f"results/{frames}.mp4.shots-otsu"), list(range(50, frames, 50)))
        # Each frame's scores take about 300 bytes, and a peak varies by a tenth either way.
        self.assertLess(peaks[1], 1.25 * peaks[0] + 300 * 9 * short)

    def test_a_film_with_one_key_frame_is_not_read_ahead(self):
        encoding = "-preset", "ultrafast", "-x264-params", "keyint=infinite:scenecut=0"
        peaks = [self.peak_bytes(two_shots(f"{s}.mp4", *encoding, seconds=s)) for s in (64, 320)]
        # Reading ahead would hold all of these bytes, and a peak varies by a few megabytes.
        more_bytes = os.path.getsize("320.mp4") - os.path.getsize("64.mp4")
        self.assertLess(peaks[1], 1.1 * peaks[0] + more_bytes / 4)


if __name__ == "__main__":
    main()
