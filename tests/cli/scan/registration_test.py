"""Checks scan-register on ray-cast stations with known poses, and on the corpus's pairs."""

import os
import sys
import unittest
from pathlib import Path

from las_files import Las, geokeys, write_las
from program import DEVICE, PROJECT, Case, load, main, results, use_peers

sys.path.append(str(PROJECT / "tests/benchmarks"))
try:
    import numpy as np
    import stations
    from stations import Pair, Scanner, moved, pair_of, pose_error, rotation, write_ply
except ImportError as error:
    use_peers(error)

CORPUS = Path(os.environ.get("HEADRACE_CORPUS", "none")).resolve()
QUICK = Scanner(rays=40_000)
TILTED = Scanner(tilt=3)
UTM = np.array([512_000, 5_400_000, 300])
FOOT = 1200 / 3937
METRES = geokeys({1024: 1, 3072: 26910, 3076: 9001, 4096: 5703, 4099: 9001})
FEET_HIGH = geokeys({1024: 1, 3072: 26910, 3076: 9001, 4096: 6360, 4099: 9003})
FEET = geokeys({1024: 1, 3072: 2286, 3076: 9003})


def placed(matrix, shift):
    """Returns the matrix, followed by a shift."""
    return matrix + np.outer([*shift, 0], [0, 0, 0, 1])


def guess_near(matrix):
    yaw = np.degrees(np.arctan2(matrix[1, 0], matrix[0, 0])) + 6
    return f"rotation={yaw},0,0", "shift=" + ",".join(map(str, matrix[:3, 3] + (0.5, -0.4, 0.2)))


def table(file):
    return np.genfromtxt(file, delimiter=",", names=True)


def columns(rows, names="x y z"):
    return np.column_stack([rows[name] for name in names.split()])


class Registration(Case):
    def register(self, scan, reference, *settings, status=0, options=()):
        sets = [f"--set={setting}" for setting in (f"reference={reference}", *settings)]
        command = "run", "scan-register", scan, "--device", DEVICE, "--force", *sets, *options
        self.said = self.headrace(*command, status=status).stderr
        self.folder = Path("results", f"{Path(scan).name}.scan-register")
        return None if status else load(self.folder / "transform.json")

    def register_pair(self, pair, *settings, **options):
        write_ply("b.ply", pair.scan)
        write_ply("a.ply", pair.reference)
        return self.register("b.ply", "a.ply", *settings, **options)

    def assert_aligns(self, pair, *settings, within=0.002):
        found = self.register_pair(pair, *settings)
        self.assertLess(pose_error(found["matrix"], pair.matrix, pair.scan), within)
        return found

    def assert_refuses(self, pair, message, *settings):
        self.register_pair(pair, *settings, status=1)
        self.assertRegex(self.said, message)
        self.assertFalse((self.folder / "transform.json").exists())

    def test_stations_are_aligned_from_any_yaw(self):
        for make in stations.street, stations.yard, stations.room, stations.office:
            with self.subTest(make.__name__):
                self.assert_aligns(pair_of(make, 1, Scanner(rays=100_000)))

    def test_tilted_stations_with_40_percent_overlap(self):
        for make in stations.street, stations.yard:
            with self.subTest(make.__name__):
                self.assert_aligns(pair_of(make, 2, Scanner(tilt=4), overlap=0.4))

    def test_thin_poles_do_not_pull_a_street_along(self):
        for seed in 3, 19:
            with self.subTest(seed):
                self.assert_aligns(pair_of(stations.street, seed, TILTED, overlap=0.4))

    def test_rooms_that_share_only_their_middle(self):
        # In the first, the ends correlate better. In the second, few of the voxels are shared.
        for seed in 14, 12:
            with self.subTest(seed):
                self.assert_aligns(pair_of(stations.room, seed, TILTED, overlap=0.4))

    def test_a_room_without_a_shared_cross_face_is_refused_for_that(self):
        pair = pair_of(stations.room, 9, TILTED, overlap=0.4)
        self.assert_refuses(pair, "leave 1 of its 6 degrees")

    def test_one_end_of_a_room_is_not_laid_on_the_other(self):
        pair = pair_of(stations.sparse_room, 17, TILTED, overlap=0.4)
        self.assert_refuses(pair, "not determined")

    def test_evenly_sampled_slabs(self):
        self.assert_aligns(stations.sampled_pair(stations.yard, 2))

    def test_faces_that_disagree_are_refused(self):
        def corridor(shift):
            """Returns a corridor in which two crates alone hold the pose along it."""
            scene = stations.Scene([(-5, 0), (-4, 0.3)])
            scene.enclose(400, 6, 3)
            scene.add(stations.Solid((0, -1.5), (1, 2), 0, 2))
            scene.add(stations.Solid((1 + shift, 1.5), (1, 2), 0, 2))
            return scene

        def pair_with(shift):
            random, scanner = np.random.default_rng(1), Scanner(rays=100_000)
            reference, to_scene = scanner.scan(corridor(0), 0, random)
            scan, from_scan = scanner.scan(corridor(shift), 1, random)
            return Pair(scan, reference, np.linalg.inv(to_scene) @ from_scan)

        self.assert_refuses(pair_with(0.08), "the shared surfaces disagree")
        self.assert_aligns(pair_with(0))

    def test_a_pose_that_follows_a_moved_object_gets_a_warning(self):
        for seed, codes in (36, ["ambiguous_pose"]), (136, ["ambiguous_pose"]), (20, []):
            with self.subTest(seed):
                pair = pair_of(stations.yard, seed, TILTED, overlap=0.4, change=0.3)
                error = pose_error(self.register_pair(pair)["matrix"], pair.matrix, pair.scan)
                self.assertEqual(error > 0.002, bool(codes))
                warnings = load(self.folder / "run.json")["warnings"]
                self.assertEqual([warning["code"] for warning in warnings], codes)

    def test_the_warning_says_where_the_only_object_across_a_corridor_is(self):
        scene = stations.Scene([(-5, 0), (-4, 0.3)])
        scene.enclose(400, 8, 3)
        scene.add(stations.Solid((0.5, -1), (1, 2), 0, 2))
        random, scanner = np.random.default_rng(1), Scanner(rays=100_000)
        (reference, to_scene), (scan, pose) = (scanner.scan(scene, i, random) for i in (0, 1))
        self.assert_aligns(Pair(scan, moved(to_scene, reference) + UTM, placed(pose, UTM)))
        self.assertIn("only the object near x 512000, y 5399999 of the reference", self.said)
        self.assertEqual(load(self.folder / "run.json")["warnings"][0]["code"], "unconfirmed_pose")

    def test_trunks_hold_a_pose(self):
        self.assert_aligns(pair_of(stations.wood, 1, Scanner(rays=100_000)), within=0.01)

    def test_hills_without_a_station_and_their_figures(self):
        random = np.random.default_rng(1)
        waves = random.normal(0, 0.3, (8, 2))

        def hills(west):
            places = random.uniform((west, 0), (west + 30, 30), (40_000, 2))
            heights = 0.4 * np.sin(places @ waves.T + range(8)).sum(1)
            return np.column_stack([places, heights]) + random.normal(0, 0.002, (40_000, 3))

        matrix = placed(np.eye(4), (8, 6, 1))
        matrix[:3, :3] = rotation(200)
        found = self.assert_aligns(Pair(moved(np.linalg.inv(matrix), hills(18)), hills(0), matrix))
        np.testing.assert_allclose(found["rotation"], (-160, 0, 0), atol=0.01)
        np.testing.assert_allclose([found["overlap"], found["reference_overlap"]], 0.4, atol=0.03)
        self.assertTrue(0.002 < found["rms"] < 0.0035, found["rms"])
        self.assertTrue(found["median"] < found["rms"] < found["percentile_95"])
        self.assertTrue(all(0 < error < 0.001 for error in found["standard_error"]["shift"]))
        self.assertRegex(self.said, rf"b.ply: .*; overlap 4\d%; rms {found['rms']:.3g}")

    def test_thinned_stations_tell_the_two_sides_of_a_partition_apart(self):
        def thinned(points):
            cells = np.floor(points / 0.05) @ [1, 1e4, 1e8]
            return points[np.unique(cells, return_index=True)[1]]

        pair = pair_of(stations.office, 14, Scanner())
        self.assert_aligns(
            Pair(thinned(pair.scan), thinned(pair.reference) + UTM, placed(pair.matrix, UTM))
        )

    def test_strays_and_repeated_points_change_nothing(self):
        pair = pair_of(stations.yard, 1, QUICK)
        strays = np.vstack(
            [np.zeros((5000, 3)), np.random.default_rng(1).normal(0, 300, (200, 3)), [[1e12, 0, 0]]]
        )
        write_ply("b.ply", np.vstack([pair.scan, pair.scan, strays]))
        write_ply("a.ply", np.vstack([pair.reference + UTM, strays]))
        found = self.register("b.ply", "a.ply")
        self.assertLess(pose_error(found["matrix"], placed(pair.matrix, UTM), pair.scan), 0.002)

    def test_a_scan_stays_on_itself(self):
        scan = pair_of(stations.yard, 1, QUICK).scan
        self.assertGreater(
            self.assert_aligns(Pair(scan, scan, np.eye(4)), within=1e-6)["overlap"], 0.99
        )

    def test_the_cloud_moves_with_its_normals_and_attributes(self):
        pair = pair_of(stations.yard, 1, QUICK)
        normals = pair.scan / np.linalg.norm(pair.scan, axis=1)[:, None]
        numbers = np.arange(len(normals))
        write_ply("b.ply", np.column_stack([pair.scan, normals, numbers]), "x y z nx ny nz number")
        write_ply("a.ply", pair.reference + UTM)
        matrix = np.array(self.register("b.ply", "a.ply", "format=csv")["matrix"])
        rows = table(self.folder / "cloud.csv")
        np.testing.assert_allclose(columns(rows), moved(matrix, pair.scan), rtol=0, atol=1e-7)
        np.testing.assert_allclose(columns(rows, "nx ny nz"), normals @ matrix[:3, :3].T, atol=1e-9)
        np.testing.assert_array_equal(rows["number"], numbers)

    def test_the_result_is_in_the_system_and_units_of_the_reference(self):
        pair = pair_of(stations.yard, 1, QUICK)
        # A ghost of the scan, a little higher, is withheld.
        ghost = [(x, y, z + 0.02, {"withheld": 1}) for x, y, z in pair.scan]
        write_las("b.las", [*pair.scan.tolist(), *ghost], vlrs=[geokeys({1024: 1, 3076: 9001})])
        for keys, units in (METRES, (1, 1, 1)), (FEET_HIGH, (1, 1, FOOT)), (FEET, (FOOT,) * 3):
            with self.subTest(units):
                write_las("a.las", ((pair.reference + UTM) / units).tolist(), vlrs=[keys])
                matrix = np.array(self.register("b.las", "a.las")["matrix"])
                in_metres = np.diag([*units, 1]) @ matrix
                self.assertLess(pose_error(in_metres, placed(pair.matrix, UTM), pair.scan), 0.002)
                source, written = Las("b.las"), Las(self.folder / "cloud.las")
                self.assertEqual(written.vlrs, Las("a.las").vlrs)
                record = [("xyz", "<i4", 3), ("rest", "V16")]
                old, new = (np.frombuffer(las.records, record) for las in (source, written))
                expected = moved(matrix, old["xyz"] * source.scale + source.offset)
                np.testing.assert_allclose(
                    new["xyz"] * written.scale + written.offset, expected, rtol=0, atol=6e-5
                )
                self.assertEqual(new["rest"].tobytes(), old["rest"].tobytes())

    def test_unlabelled_feet(self):
        pair = pair_of(stations.street, 1, QUICK)
        pair.matrix[:3, 3] /= FOOT
        self.assert_aligns(
            Pair(pair.scan / FOOT, pair.reference / FOOT, pair.matrix), within=0.002 / FOOT
        )

    def test_threads_do_not_change_the_result(self):
        made = []
        for threads in 1, 5:
            self.register_pair(pair_of(stations.yard, 1, QUICK), options=("--threads", threads))
            made.append(results(self.folder))
        self.assertTrue(made[0] == made[1])

    def test_unrelated_places_are_refused(self):
        for make in stations.street, stations.yard, stations.room:
            first, second = (pair_of(make, seed, QUICK) for seed in (1, 2))
            with self.subTest(make.__name__):
                self.assert_refuses(
                    Pair(first.scan, second.reference, None), "the scans do not fit"
                )

    def test_too_little_overlap_is_refused(self):
        self.assert_refuses(pair_of(stations.yard, 1, QUICK, overlap=0.02), "overlap")
        pair = pair_of(stations.yard, 2, QUICK, overlap=0.6)
        self.assert_refuses(
            pair, r"overlap by only \d+%, and min_overlap is 90%", "min_overlap=0.9"
        )

    def test_a_plane_and_a_corridor_are_refused_even_with_a_guess(self):
        for make, free in (stations.plane, 3), (stations.corridor, 1):
            pair = pair_of(make, 1, QUICK)
            for guess in (), guess_near(pair.matrix):
                self.assert_refuses(pair, f"not determined.* leave {free} of its 6 degrees", *guess)

    def test_a_symmetric_room_needs_a_guess(self):
        pair = pair_of(stations.bare_room, 1, QUICK)
        self.assert_refuses(pair, "two poses fit about equally well.* a turn of 180 degrees")
        self.assert_aligns(pair, *guess_near(pair.matrix))
        self.assertIn("two poses", self.register_pair(pair, "doubtful=warn")["doubt"])
        self.assertEqual(
            [w["code"] for w in load(self.folder / "run.json")["warnings"]], ["doubtful_pose"]
        )

    def test_a_wrong_guess_is_refused(self):
        pair = pair_of(stations.yard, 1, QUICK)
        wrong = placed(pair.matrix, (25, 0, 0))
        self.assert_refuses(pair, "do not fit near the guess", *guess_near(wrong))

    def test_clouds_without_surfaces_are_refused(self):
        scan = pair_of(stations.yard, 1, QUICK).scan
        line = np.outer(range(3000), (0.1, 0.2, 0.01))
        for few in scan[:3], np.ones((3000, 3)), line:
            self.assert_refuses(Pair(few, scan, None), "the scan has too few usable points")
            self.assert_refuses(Pair(scan, few, None), "the reference has too few usable points")
        self.assert_refuses(Pair(scan[:0], scan, None), "no points")
        self.assert_refuses(Pair(scan, scan[:0], None), "no points")

    @unittest.skipUnless((CORPUS / "pairs").is_dir(), "there is no corpus")
    def test_real_pairs(self):
        scan, poses = CORPUS / "pairs/car_cloud401.csv", CORPUS / "pairs/carCloudList.csv"
        true = np.loadtxt(poses, delimiter=",", skiprows=2, usecols=range(1, 17)).reshape(4, 4)
        found = self.register(scan, CORPUS / "pairs/car_cloud400.csv")
        self.assertLess(pose_error(found["matrix"], true, np.loadtxt(scan)), 0.05)
        # This pair has no published pose, so the test asks that both directions agree.
        rooms = CORPUS / "pairs/room_scan2.pcd", CORPUS / "points/room_scan1.pcd"
        there, back = (np.array(self.register(*files)["matrix"]) for files in (rooms, rooms[::-1]))
        np.testing.assert_allclose(there @ back, np.eye(4), atol=0.005)


if __name__ == "__main__":
    main()
