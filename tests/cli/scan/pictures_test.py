"""Checks the plans, sections, colours and default viewpoints of scan-views on made-up scans."""

import math
import random
import struct
from pathlib import Path

from las_files import geokeys, write_las
from program import DEVICE, Case, load, main, pixels_of

EAST, NORTH = 500_000, 5_400_000
SIDES = "front", "left", "back", "right"
SMALL = "size=64", "plan_size=200"
WHITE = 255, 255, 255
HEIGHTS_IN_FEET = geokeys({1024: 1, 3072: 26910, 3076: 9001, 4096: 6360, 4099: 9003})
FOOT = 1200 / 3937


class Picture:
    def __init__(self, file):
        self.width = struct.unpack_from(">I", file.read_bytes(), 16)[0]
        data = pixels_of(file, "rgb24")
        self.pixels = list(zip(data[::3], data[1::3], data[2::3], strict=True))

    def at(self, column, row):
        return self.pixels[row * self.width + column]


class Drawing(Picture):
    """Reads a plan or a section by the coordinates that views.json gives."""

    def __init__(self, result, name):
        self.facts = load(result / "views.json")[name]
        super().__init__(result / self.facts["file"])

    def place(self, column, row):
        axes = (self.facts[key] for key in ("origin", "column_step", "row_step"))
        return [o + (column + 0.5) * c + (row + 0.5) * r for o, c, r in zip(*axes, strict=True)]

    def shown(self):
        """Returns the place and the colour of each pixel of the drawing itself."""
        left, top, columns, rows = self.facts["box"]
        cells = [(left + i % columns, top + i // columns) for i in range(columns * rows)]
        return [(self.place(*cell), self.at(*cell)) for cell in cells]

    def near(self, *place):
        return min(self.shown(), key=lambda pixel: math.dist(pixel[0], place))[1]


def is_red(colour):
    return colour[0] > 2 * max(colour[1:])


def depths(file, size=64):
    return struct.unpack(f"<{size * size}f", file.read_bytes()[-4 * size * size :])


def is_on_house(x, y):
    return 60 < x < 80 and 35 < y < 50


def land(height_unit=1):
    """Returns 100 by 60 m of ground, with a red roof 8 m up in the north-east."""
    generator = random.Random(1)
    points = []
    for i in range(200 * 120):
        x, y = (i % 200 + generator.random()) / 2, (i // 200 + generator.random()) / 2
        roof = is_on_house(x, y)
        more = {"classification": 6 if roof else 2, "rgb": (250, 0, 0) if roof else (0, 200, 0)}
        more["source"] = 7 if x < 30 else 9
        points.append((EAST + x, NORTH + y, (108 if roof else 100) / height_unit, more))
    return points


def room():
    """Returns the rows of a closed room of 8 by 5 by 3 m, with a red desk."""
    generator = random.Random(2)
    rows = ["x y z red green blue"]
    for i in range(30_000):
        point = [generator.uniform(0, side) for side in (8, 5, 3)]
        point[i % 3] = (8, 5, 3)[i % 3] * (i % 2)
        x, y, z = point
        rows.append(f"{x} {y} {z} {'0 0 250' if z == 3 else '0 200 0'}")
        if z == 0 and 1 < x < 3 and 3 < y < 4:
            rows.append(f"{x} {y} 0.7 250 0 0")
    return "\n".join(rows)


class Pictures(Case):
    def draw(self, file, *settings):
        return self.result("scan-views", file, *SMALL, *settings)

    def draw_land(self, *settings, more=()):
        write_las("a.las", [*land(), *more], 2, scale=0.01, offset=(0, 0, 0))
        return self.draw("a.las", *settings)

    def refusal(self, setting):
        Path("a.xyz").write_text("0 0 0\n1 0 0\n0 1 1\n")
        command = "run", "scan-views", "a.xyz", "--device", DEVICE, "--set", setting
        return self.headrace(*command, status=1).stderr


class Plans(Pictures):
    def test_north_is_up_and_each_pixel_lies_where_views_json_says(self):
        plan = Drawing(self.draw_land(more=[(0, 0, 0)] * 50), "plan")
        step = plan.facts["column_step"][0]
        self.assertEqual(
            [plan.facts["column_step"], plan.facts["row_step"]], [[step, 0], [0, -step]]
        )
        self.assertAlmostEqual(200 * step, 100, delta=4)
        for (x, y), colour in plan.shown():
            x, y = x - EAST, y - NORTH
            around = {is_on_house(x + dx, y + dy) for dx in (-1, 1) for dy in (-1, 1)}
            if len(around) == 1 and 1 < x < 99 and 1 < y < 59:
                self.assertNotEqual(colour, WHITE, (x, y))
                self.assertEqual(is_red(colour), is_on_house(x, y), (x, y))

    def test_an_area_is_drawn_alone(self):
        area = f"area={EAST + 78},{NORTH + 47},{EAST + 62},{NORTH + 39}"
        plan = Drawing(self.draw_land(area), "plan")
        self.assertEqual(plan.facts["box"][2:], [200, 100])
        self.assertTrue(all(is_red(colour) for _, colour in plan.shown()))

    def test_a_room_is_seen_from_inside_and_without_its_ceiling(self):
        Path("room.xyz").write_text(room())
        result = self.draw("room.xyz")
        self.assertLess(math.dist(load(result / "views.json")["eye"], (4, 2.5, 1.5)), 0.7)
        for side in SIDES:
            self.assertLess(sum(map(math.isnan, depths(result / f"{side}-depth.npy"))), 40)
        plan = Drawing(result, "plan")
        self.assertAlmostEqual(plan.facts["cut"], 1.8)
        self.assertTrue(is_red(plan.near(2, 3.5)))
        self.assertEqual(plan.near(6, 2)[::2], (0, 0))
        self.assertEqual(Drawing(self.draw("room.xyz", "cut=4"), "plan").near(2, 3.5)[:2], (0, 0))

    def test_ground_under_a_roof_does_not_make_an_interior_or_show_through(self):
        below = [(x, y, 100, {"rgb": (0, 200, 0)}) for x, y, z, _ in land() if z > 100]
        plan = Drawing(self.draw_land(more=below), "plan")
        self.assertNotIn("cut", plan.facts)
        inside = [c for (x, y), c in plan.shown() if 62 < x - EAST < 78 and 37 < y - NORTH < 48]
        self.assertTrue(all(map(is_red, inside)))

    def test_tiny_and_degenerate_clouds(self):
        for rows in "1 2 3\n", "1 2 3\n" * 50, "".join(f"1 2 {z}\n" for z in range(50)):
            Path("a.xyz").write_text(rows)
            result = self.draw("a.xyz", "section=0,2,2,2")
            self.assertNotEqual(Drawing(result, "plan").near(1, 2), WHITE)
            self.assertNotEqual(Drawing(result, "section").near(1, 2, 3), WHITE)
            self.assertFalse(all(map(math.isnan, depths(result / "front-depth.npy"))))


class Sections(Pictures):
    def test_points_lie_at_their_places_and_heights(self):
        line = f"section={EAST + 95},{NORTH + 48},{EAST + 5},{NORTH + 30}"
        for unit, vlrs in (1, []), (FOOT, [HEIGHTS_IN_FEET]):
            write_las("a.las", land(unit), 2, vlrs)
            section = Drawing(self.draw("a.las", line), "section")
            self.assertLess(section.facts["column_step"][0], 0)
            self.assertEqual(section.facts["exaggeration"], 1)
            self.assertAlmostEqual(section.facts["row_step"][2] * unit, -math.hypot(90, 18) / 200)
            roof = [place for place, colour in section.shown() if is_red(colour)]
            self.assertAlmostEqual(min(x for x, _, _ in roof), EAST + 60, delta=1.2)
            self.assertAlmostEqual(max(x for x, _, _ in roof), EAST + 80, delta=1.2)
            self.assertLess(max(abs(z * unit - 108) for _, _, z in roof), 1)

    def test_the_slice_is_as_thick_as_asked(self):
        line = f"section={EAST},{NORTH + 30},{EAST + 100},{NORTH + 30}"
        for thickness, has_roof in (9, False), (12, True):
            section = Drawing(self.draw_land(line, f"thickness={thickness}"), "section")
            self.assertEqual(any(is_red(colour) for _, colour in section.shown()), has_roof)

    def test_a_line_that_misses_the_scan_gets_a_warning(self):
        self.assertIn("empty_section", (self.draw_land("section=0,0,9,9") / "run.json").read_text())

    def test_bad_lines_and_areas_are_refused(self):
        for setting in "section=1,2,3", "section=1,2,1,2", "area=0,0,0,5", "area=1":
            self.assertIn("X0,Y0,X1,Y1", self.refusal(setting))


class Colours(Pictures):
    def test_classes_and_codes_have_the_colours_of_their_legend(self):
        for name, places in ("class", [(70, 42), (40, 20)]), ("point_source_id", [(9, 9), (50, 9)]):
            result = self.draw_land(f"colour={name}")
            plan, legend = Drawing(result, "plan"), Picture(result / "legend.png")
            colours = {plan.near(EAST + x, NORTH + y) for x, y in places}
            swatches = {c for c in set(legend.pixels) if max(c) - min(c) > 40}
            self.assertEqual(len(colours), 2)
            self.assertEqual(colours, swatches)

    def halves(self, header, west, east, colour):
        """Returns the plan's colours for the two halves of a level scan with these attributes."""
        rows = (f"{x},{y},0,{west if x < 30 else east}\n" for x in range(60) for y in range(30))
        Path("a.csv").write_text(f"x,y,z,{header}\n" + "".join(rows))
        plan = Drawing(self.draw("a.csv", f"colour={colour}"), "plan")
        return plan.near(10, 15), plan.near(50, 15)

    def test_classes_beyond_those_of_las_are_coloured_as_codes(self):
        for codes in (1000, 2000), (100, 2000):
            expected = self.halves("code", *codes, "code")
            self.assertEqual(self.halves("class", *codes, "class"), expected)

    def test_class_and_classification_are_told_apart(self):
        for colour, reds in ("classification", [True, False]), ("class", [False, True]):
            colours = self.halves("classification,class", "6,9", "9,6", colour)
            self.assertEqual([is_red(c) for c in colours], reds)

    def test_a_signed_attribute_is_blue_below_zero_and_red_above(self):
        cells = [(x, y) for x in range(-30, 31) for y in range(30)]
        rows = (f"{x},{y},0,{'nan' if y > 24 else x / 100}\n" for x, y in cells)
        Path("a.csv").write_text("x,y,z,shift\n" + "".join(rows))
        plan = Drawing(self.draw("a.csv", "colour=shift"), "plan")
        redness = [red - blue for red, _, blue in (plan.near(x, 9) for x in (-25, 25))]
        self.assertTrue(redness[0] < -80 and redness[1] > 80, redness)
        self.assertGreater(min(plan.near(0, 9)), 220)
        self.assertEqual(plan.near(20, 28), (170, 170, 170))
        plan = Drawing(self.draw("a.csv", "colour=shift", "colour_range=-9,9"), "plan")
        self.assertGreater(min(plan.near(28, 9)), 220)

    def test_a_few_high_points_on_level_ground_get_the_ramps_length(self):
        heights = {(x, y): 0 for x in range(80) for y in range(80)}
        for x, z in (10, 4), (60, 8):
            heights.update({(x + i % 5, 40 + i // 5): z for i in range(25)})
        Path("a.xyz").write_text("".join(f"{x} {y} {z}\n" for (x, y), z in heights.items()))
        plan = Drawing(self.draw("a.xyz"), "plan")
        ground, low, high = (plan.near(x, 42)[1] for x in (35, 12, 62))
        self.assertTrue(ground + 20 < low < high - 20, (ground, low, high))

    def test_bad_colours_are_refused(self):
        self.assertRegex(self.refusal("colour=age"), "have no age.*choose height")
        self.assertIn("LOW below HIGH", self.refusal("colour_range=2,1"))


class Overviews(Pictures):
    def test_land_is_seen_from_above_and_each_view_follows_its_pose(self):
        result = self.draw_land(more=[(0, 0, 0)] * 50)
        facts = load(result / "views.json")
        self.assertEqual(facts["eye"], facts["overview"]["front"]["eye"])
        for side in SIDES:
            pose = facts["overview"][side]
            yaw, pitch, _ = map(math.radians, pose["rotation"])
            ranges = depths(result / f"{side}-depth.npy")
            self.assertGreater(sum(map(math.isfinite, ranges)), 0.3 * len(ranges))
            x, y, z = (
                a - b for a, b in zip((EAST + 70, NORTH + 42, 108), pose["eye"], strict=True)
            )
            level, right = (
                x * math.cos(yaw) + y * math.sin(yaw),
                x * math.sin(yaw) - y * math.cos(yaw),
            )
            ahead = level * math.cos(pitch) - z * math.sin(pitch)
            up = level * math.sin(pitch) + z * math.cos(pitch)
            column, row = int(32 * (1 + right / ahead)), int(32 * (1 - up / ahead))
            self.assertTrue(is_red(Picture(result / f"{side}.png").at(column, row)), side)
            self.assertAlmostEqual(ranges[64 * row + column] / math.hypot(x, y, z), 1, delta=0.05)

    def test_raw_views_are_from_eye_height_and_unshaded_on_black(self):
        result = self.draw_land("fill=false")
        self.assertAlmostEqual(load(result / "views.json")["eye"][2], 101.6)
        colours = set(Picture(result / "panorama.png").pixels)
        self.assertEqual(colours, {(0, 0, 0), (0, 200, 0), (250, 0, 0)})

    def test_the_eye_is_as_high_in_any_kind_of_foot(self):
        for system, unit, foot in (
            (2992, 9002, 0.3048),
            (2286, 9003, FOOT),
            (2314, 9005, 0.3047972654),
        ):
            write_las("a.las", land(), vlrs=[geokeys({1024: 1, 3072: system, 3076: unit})])
            views = load(self.result("scan-views", "a.las", "fill=false", *SMALL) / "views.json")
            self.assertAlmostEqual(views["eye"][2], 100 + 1.6 / foot, msg=system)


if __name__ == "__main__":
    main()
