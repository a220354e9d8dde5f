"""Checks the `shots` pipeline and its params on films with known transitions."""

import csv
import random
from itertools import accumulate
from pathlib import Path

from program import Case, cuts, ffmpeg, load, main
from reels import aged, film, shot, spliced, transitions

FAST = "-preset", "ultrafast", "-crf", "18"


class Detector(Case):
    def found(self, graph, *settings):
        film("a.mp4", graph, *FAST)
        return transitions(self.result("shots", "a.mp4", *settings))

    def test_each_kind_of_transition_is_found_with_its_kind_and_extent(self):
        kinds = {"fade": "dissolve", "fadeblack": "fade", "fadewhite": "fade"}
        kinds |= dict.fromkeys(["wipeleft", "wipeup", "radial"], "wipe")
        for effect, kind in kinds.items():
            for frames in 12, 30:
                with self.subTest(effect=effect, frames=frames):
                    join = f"xfade={effect}:duration={frames / 25}:offset=2"
                    both = f"{shot(1, 90, 't*2')}[a];{shot(2, 90, 't*2')}[b]"
                    graph = f"{both};[a][b]{join},format=yuv420p"
                    ((name, first, last),) = self.found(graph)
                    self.assertEqual(name, kind)
                    self.assertAlmostEqual(first, 50, delta=frames / 3)
                    self.assertAlmostEqual(last, 50 + frames, delta=frames / 3)

    def test_only_the_cut_is_found_in_disturbed_film(self):
        for name, disturbance in {
            "aged": aged(2),
            "flash": "eq=brightness=0.6:enable='between(n,15,17)'",
            "white frames": "drawbox=c=white:t=fill:enable='between(n,15,16)'",
            "black frame": "drawbox=c=black:t=fill:enable='eq(n,60)'",
            "lamp": "eq=brightness=0.2:contrast=1.3:enable='gte(n,20)'",
            "scratch": "drawbox=100:0:3:ih:white:fill:enable='lt(mod(n,11),4)'",
            "caption": "drawbox=60:150:200:16:white:fill:enable='between(n,10,60)'",
            "window": "scale=224:100,pad=320:180:48:40",
            "dark": "lutyuv=y='16+val/8'",
            "on fours": "fps=25/4,fps=25",
        }.items():
            with self.subTest(name):
                self.assertEqual(self.found(f"{spliced(40, 40)},{disturbance}"), [("cut", 40, 40)])

    def test_lightning_and_flicker_make_no_cut(self):
        bolts = "enable='between(n,20,21)+eq(n,24)+between(n,27,30)+eq(n,50)'"
        for light in (
            f"lutyuv=y='16+val/8',lutyuv=y='clip((val-16)*11,16,235)':{bolts}",
            "eq=brightness='(random(1)-0.5)*0.4':eval=frame",
            "eq=brightness=0.3:enable='lt(mod(n,6),2)'",
        ):
            with self.subTest(light):
                self.assertEqual(self.found(f"{shot(1, 80)},{light}"), [])

    def test_a_jump_cut_is_found_against_a_fixed_background(self):
        figure = f"{shot(2, 80, 't*10+gte(n,40)*60')},crop=120:140"
        graph = f"{shot(1, 80, '0')}[a];{figure}[b];[a][b]overlay=100:40"
        self.assertEqual(self.found(graph), [("cut", 40, 40)])

    def test_an_insert_of_three_frames_has_two_cuts(self):
        insert = "overlay=enable='between(n,40,42)'"
        graph = f"{shot(1, 80)}[a];{shot(2, 80)}[b];[a][b]{insert}"
        self.assertEqual(self.found(graph), [("cut", 40, 40), ("cut", 43, 43)])

    def test_a_change_of_tint_is_a_cut(self):
        tints = "lutyuv=u=100:v=150,lutyuv=u=165:v=105:enable='gte(n,40)'"
        self.assertEqual(self.found(f"{shot(1, 80)},{tints}"), [("cut", 40, 40)])

    def test_perforations_hide_neither_a_cut_nor_a_fade(self):
        holes = (f"drawbox=10:{y}:30:30:white:fill" for y in (10, 90, 170))
        overscan = ",".join(["pad=400:210:70:15", *holes])
        self.assertEqual(self.found(f"{spliced(40, 40)},{overscan}"), [("cut", 40, 40)])
        fades = f"{shot(1, 50)},fade=out:30:15[a];{shot(2, 50)},fade=in:5:15[b];[a][b]concat"
        ((kind, first, last),) = self.found(f"{fades},{overscan}")
        self.assertEqual(kind, "fade")
        self.assertAlmostEqual(first, 30, delta=5)
        self.assertAlmostEqual(last, 70, delta=5)

    def test_a_dissolve_between_moving_shots_is_found_under_a_caption(self):
        both = f"{shot(1, 80, 't*40')}[a];{shot(2, 80, '400-t*40')}[b]"
        caption = "drawbox=40:140:240:24:white:fill"
        for frames in 5, 30:
            join = f"xfade=fade:duration={frames / 25}:offset=1.6,format=yuv420p"
            ((kind, first, last),) = self.found(f"{both};[a][b]{join},{caption}")
            self.assertEqual(kind, "dissolve")
            self.assertAlmostEqual((first + last) / 2, 40 + frames / 2, delta=3)

    def test_a_whip_pan_is_no_transition(self):
        self.assertEqual(self.found(shot(1, 70, "500*(1-cos(PI*clip((n-20)/30,0,1)))")), [])

    def test_uniform_pictures_are_shots_too(self):
        colours = "".join(
            f"color={c}:d=1[{c}];" for c in ("red", "green", "navy", "black", "white")
        )
        found = self.found(colours + "[red][green][navy][black][white]concat=5")
        self.assertEqual(found, [("cut", n, n) for n in (25, 50, 75, 100)])

    def test_a_montage_of_stills_keeps_its_cuts(self):
        found = self.found(spliced(*[6] * 8).replace("t*6", "0"))
        self.assertEqual(found, [("cut", n, n) for n in range(6, 48, 6)])

    def test_a_flash_is_as_long_at_any_rate(self):
        flash = "drawbox=c=white:t=fill:enable='between(t,1,1.2)'"
        for rate in 25, 60:
            self.assertEqual(self.found(f"{shot(1, 60)},fps={rate},{flash}"), [])

    def test_a_blank_frame_at_either_end_is_no_shot(self):
        self.assertEqual(self.found(f"{shot(1, 40)},drawbox=t=fill:enable='not(mod(n,39))'"), [])

    def test_a_film_may_open_and_close_on_a_fade(self):
        self.assertEqual(self.found(f"{shot(1, 100)},fade=in:0:20,fade=out:78:20"), [])

    def test_a_long_black_is_a_shot_between_two_fades(self):
        graph = f"{shot(1, 80)},fade=out:30:20[a];{shot(2, 80)},fade=in:30:20[b];[a][b]concat"
        self.assertEqual([kind for kind, _, _ in self.found(graph)], ["fade", "fade"])

    def test_random_splices_are_found_at_the_exact_frame(self):
        for seed in range(3):
            lengths = random.Random(seed).choices([3, 4, 7, 12, 30], k=12)
            self.found(f"{spliced(*lengths)},{aged()}")
            self.assertEqual(cuts("results/a.mp4.shots"), list(accumulate(lengths))[:-1])

    def test_a_short_shot_joins_a_neighbour(self):
        film("a.mp4", spliced(4, 30, 10, 30, 4), *FAST)
        for shortest, count in ("0", 4), ("5f", 2), ("0.4", 2), ("0.41s", 1), ("1:00", 0):
            found = cuts(self.result("shots", "a.mp4", f"shortest={shortest}"))
            self.assertEqual(len(found), count, shortest)
            self.assertLessEqual(set(found), {4, 34, 44, 74})

    def test_crop_and_sensitivity_find_a_cut_in_part_of_the_picture(self):
        graph = f"{shot(9, 60)}[a];{spliced(30, 30)},crop=160:90[b];[a][b]overlay"
        self.assertEqual(self.found(graph), [])
        self.assertEqual(self.found(graph, "crop=0, 0, 160, 90"), [("cut", 30, 30)])
        self.assertEqual(self.found(graph, "sensitivity=0.95"), [("cut", 30, 30)])

    def test_statistics_have_a_row_a_frame(self):
        self.found(spliced(20, 20))
        self.assertFalse(Path("results/a.mp4.shots/statistics.csv").exists())
        self.found(spliced(20, 20), "statistics=true")
        rows = list(csv.DictReader(Path("results/a.mp4.shots/statistics.csv").read_text().split()))
        self.assertEqual(len(rows), 40)
        peaks = [(row["frame"], row["time"]) for row in rows if float(row["cut"]) > 0.5]
        self.assertEqual(peaks, [("20", "0.8")])

    def test_a_range_has_the_frames_and_times_of_the_whole(self):
        source = film("a.y4m", spliced(*[70] * 10, size="192:108"))
        gop = "keyint=24:scenecut=0:bframes=3"
        slow_start = "setpts='if(lt(N,100),2*N,N+100)'"
        for name, encoding in [
            ("closed.mp4", ["-x264-params", gop]),
            ("open.ts", ["-c:v", "libx264", "-x264-params", gop + ":open-gop=1"]),
            ("dvd.mpg", ["-c:v", "mpeg2video", "-bf", "2", "-q:v", "4"]),
            ("variable.mkv", ["-vf", slow_start, "-fps_mode", "passthrough", "-g", "30"]),
            ("master.mov", ["-c:v", "mjpeg"]),
            ("bare.h264", ["-x264-params", gop]),
        ]:
            with self.subTest(name):
                ffmpeg("-i", source, "-preset", "veryfast", *encoding, name)
                whole = load(self.result("shots", name) / "shots.json")["shots"]
                by_time = f"start={whole[4]['start']}", f"end=0:{whole[6]['start']}"
                for settings in by_time, ("start=280f", "end=420f"):
                    result = self.result("shots", name, *settings, "statistics=true")
                    self.assertEqual(load(result / "shots.json")["shots"], whole[4:6])
                    self.assertEqual(load(result / "run.json")["warnings"], [])
                    rows = (result / "statistics.csv").read_text().split()[1:]
                    self.assertEqual([int(row.split(",")[0]) for row in rows], [*range(280, 420)])

    def test_bad_params_are_refused(self):
        film("a.mp4", spliced(20, 20), *FAST)
        for setting, status, message in [
            ("start=1,5", 2, '"start" takes seconds'),
            ("crop=1:2:3:4", 2, "X,Y,WIDTH,HEIGHT"),
            ("frame_rate=0", 2, "a rate such as"),
            ("crop=1,0,320,180", 1, "reaches past a picture of 320 x 180"),
            ("start=2", 1, "after the last frame, which is 39 at 1.560 s"),
            ("end=0", 1, "no frame lies between"),
        ]:
            done = self.headrace("run", "shots", "a.mp4", "--set", setting, status=status)
            self.assertIn(message, done.stderr)


if __name__ == "__main__":
    main()
