"""Makes tripod scans of seeded streets, yards, rooms and woods, by casting rays."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Place = tuple[float, float]
TRIPOD = 1.6


def rotation(yaw: float, pitch: float = 0, roll: float = 0) -> Array:
    """Returns Rz(yaw) Ry(pitch) Rx(roll), for angles in degrees."""
    matrix = np.eye(3)
    for angle, (a, b) in (yaw, (0, 1)), (pitch, (2, 0)), (roll, (1, 2)):
        turn, cosine, sine = np.eye(3), np.cos(np.radians(angle)), np.sin(np.radians(angle))
        turn[[a, a, b, b], [a, b, a, b]] = cosine, -sine, sine, cosine
        matrix = matrix @ turn
    return matrix


def moved(matrix: Array, points: Array) -> Array:
    result: Array = points @ matrix[:3, :3].T + matrix[:3, 3]
    return result


def pose_error(found: Array, true: Array, points: Array) -> float:
    """Returns the RMS distance between where two matrices put the points."""
    return float(np.sqrt((moved(np.array(found) - true, points) ** 2).sum(1).mean()))


@dataclass(frozen=True)
class Solid:
    """An upright box, or a cylinder whose diameter is the box's width."""

    place: Place
    size: Place
    bottom: float
    top: float
    yaw: float = 0
    is_round: bool = False

    def ranges(self, eye: Array, rays: Array) -> Array:
        turn = rotation(self.yaw)
        start, rays = (eye - [*self.place, 0]) @ turn, rays @ turn
        half = np.array(self.size) / 2
        ends = [
            (np.array(end) - start) / rays for end in ([*-half, self.bottom], [*half, self.top])
        ]
        enter, leave = np.minimum(*ends).max(-1), np.maximum(*ends).min(-1)
        if self.is_round:
            flat = (rays[..., :2] ** 2).sum(-1)
            middle = -(rays[..., :2] @ start[:2]) / flat
            chord = np.sqrt(middle**2 - (start[:2] @ start[:2] - half[0] ** 2) / flat)
            enter, leave = np.maximum(enter, middle - chord), np.minimum(leave, middle + chord)
        return np.where((enter > 0) & (enter < leave), enter, np.inf)

    def sample(self, density: float, random: np.random.Generator) -> Array:
        """Returns points that are spread evenly over the sides, and over the top of a box."""
        size = np.array([*self.size, self.top - self.bottom])
        if self.is_round:
            around, up = random.random((2, int(np.pi * size[0] * size[2] * density))) - 0.5
            ring = np.exp(2j * np.pi * around) / 2
            faces = [np.column_stack([ring.real, ring.imag, up]) * size[[0, 0, 2]]]
        else:
            faces = []
            for axis, side in (0, -1), (0, 1), (1, -1), (1, 1), (2, 1):
                face = random.random((int(size.prod() / size[axis] * density), 3)) - 0.5
                face[:, axis] = side / 2
                faces.append(face * size)
        middle = np.array([*self.place, (self.bottom + self.top) / 2])
        points: Array = np.vstack(faces) @ rotation(self.yaw).T + middle
        return points


@dataclass
class Scene:
    stations: list[Place]
    solids: list[Solid] = field(default_factory=list)
    slope: Place = (0, 0)

    def enclose(self, length: float, width: float, height: float) -> None:
        """Adds four walls and a ceiling around the origin."""
        for side in -1, 1:
            self.solids.append(Solid((side * (length / 2 + 0.1), 0), (0.2, width), 0, height))
            self.solids.append(Solid((0, side * (width / 2 + 0.1)), (length, 0.2), 0, height))
        self.solids.append(Solid((0, 0), (length, width), height, height + 0.2))

    def add(self, solid: Solid) -> None:
        """Adds a solid, unless a tripod stands there."""
        for station in self.stations:
            offset = np.array([*np.subtract(station, solid.place), 0]) @ rotation(solid.yaw)
            if (np.abs(offset[:2]) < np.array(solid.size) / 2 + 0.8).all():
                return
        self.solids.append(solid)

    def changed(self, share: float, random: np.random.Generator) -> "Scene":
        """Returns the scene with a share of its cars, crates and furniture moved by up to 2 m."""
        later = Scene(self.stations, slope=self.slope)
        for solid in self.solids:
            if min(solid.size) > 0.3 and max(solid.size) < 5 and random.random() < share:
                x, y = solid.place + random.uniform(-1, 1, 2) * random.choice([0.1, 0.5, 1.4])
                turn = random.choice([0, random.uniform(-30, 30)])
                later.add(replace(solid, place=(x, y), yaw=solid.yaw + turn))
            else:
                later.solids.append(solid)
        return later

    def ranges(self, eye: Array, rays: Array) -> Array:
        """Casts rays, which are in columns of one azimuth, and returns how far each goes."""
        ground = np.array([-self.slope[0], -self.slope[1], 1])
        nearest: Array = -(eye @ ground) / (rays @ ground)
        nearest[nearest < 0] = np.inf
        level = rays[:, 2 * rays.shape[1] // 5, :2]
        for solid in self.solids:
            offset = np.array(solid.place) - eye[:2]
            reach = np.hypot(*solid.size) / 2 + 0.1 * solid.top
            distance = np.hypot(*offset)
            ahead = np.sqrt(distance**2 - reach**2) if distance > reach else -np.inf
            facing = level @ offset >= 0.99 * ahead
            nearest[facing] = np.minimum(nearest[facing], solid.ranges(eye, rays[facing]))
        return nearest


def street(random: np.random.Generator) -> Scene:
    between = random.uniform
    half = between(5, 10)
    scene = Scene([(-5, between(-2, 2)), (5, between(-2, 2))], slope=(between(-0.03, 0.03), 0))
    for side in -1, 1:
        x = -70.0
        while x < 70:
            length, y = between(7, 20), side * (half + 5 + between(0, 2))
            scene.add(Solid((x + length / 2, y), (length, 10), -5, between(6, 16)))
            x += length + between(2, 6) * (random.random() < 0.4)
        for x in between(-50, 50, 6):
            top = 1.5 + x * scene.slope[0]
            scene.add(Solid((x, side * (half - 2)), (4.3, 1.8), -5, top, between(-4, 4)))
        for x in between(-50, 50, 4):
            scene.add(Solid((x, side * (half - 0.5)), (0.25, 0.25), -5, 7, is_round=True))
    return scene


def yard(random: np.random.Generator) -> Scene:
    between = random.uniform
    scene = Scene([(-5, 0), (5, 0)], slope=(between(-0.04, 0.04), between(-0.04, 0.04)))
    for count, spread, least, most in (7, 35, 6, 16), (16, 22, 1, 5):
        for _ in range(count):
            x, y = between(-spread, spread, 2)
            size = (between(least, most), between(least, most))
            top = between(least, most) * 0.7 + x * scene.slope[0] + y * scene.slope[1]
            scene.add(Solid((x, y), size, -5, top, between(0, 90), random.random() < 0.2))
    return scene


def furnish(scene: Scene, random: np.random.Generator, length: float, width: float) -> None:
    between = random.uniform
    for _ in range(14):
        place = (between(-length, length) / 2, between(-width, width) / 2)
        size, yaw = (between(0.5, 2), between(0.4, 1)), random.choice([0, 90, between(0, 90)])
        scene.add(Solid(place, size, 0, between(0.5, 2.1), yaw))


def room(random: np.random.Generator) -> Scene:
    between = random.uniform
    length, width = between(13, 20), between(6, 12)
    scene = Scene([(-5, between(-2, 2)), (5, between(-2, 2))])
    scene.enclose(length, width, between(2.6, 4))
    furnish(scene, random, length, width)
    return scene


def sparse_room(random: np.random.Generator) -> Scene:
    """Returns a room with so little furniture that one end nearly fits the other."""
    scene = room(random)
    shell = 5  # The walls and the ceiling come first.
    del scene.solids[shell + random.integers(2, 7) :]
    return scene


def office(random: np.random.Generator) -> Scene:
    """Returns a furnished floor, with a station on each side of a partition that has a wide gap."""
    between = random.uniform
    length, width = between(18, 26), between(9, 14)
    scene = Scene([(-5, between(-2, 2)), (5, between(-2, 2))])
    scene.enclose(length, width, 3)
    x, gap = between(-2, 2), between(1, 2)
    for side in -1, 1:
        scene.add(Solid((x, side * (gap + width / 2)), (0.15, width), 0, 3))
    furnish(scene, random, length, width)
    furnish(scene, random, length, width)
    return scene


def wood(random: np.random.Generator) -> Scene:
    scene = Scene([(-5, 0), (5, 0)], slope=(random.uniform(-0.1, 0.1), random.uniform(-0.1, 0.1)))
    for x, y, width in random.uniform((-35, -35, 0.3), (35, 35, 0.9), (120, 3)):
        scene.add(Solid((x, y), (width, width), -9, 14, is_round=True))
    return scene


def plane(random: np.random.Generator) -> Scene:
    return Scene([(-5, 0), (5, 0)], slope=(random.uniform(-0.03, 0.03), 0))


def corridor(random: np.random.Generator) -> Scene:
    """Returns a corridor whose ends are out of range. A ledge tells its two sides apart."""
    width = random.uniform(2.5, 5)
    scene = Scene([(-5, 0), (5, random.uniform(-0.3, 0.3))])
    scene.enclose(400, width, random.uniform(2.5, 4))
    scene.solids.append(Solid((0, width / 2), (400, 0.8), 0, 0.9))
    return scene


def bare_room(random: np.random.Generator) -> Scene:
    scene = Scene([(-5, random.uniform(-2, 2)), (5, random.uniform(-2, 2))])
    scene.enclose(random.uniform(13, 20), random.uniform(6, 12), random.uniform(2.6, 4))
    return scene


Maker = Callable[[np.random.Generator], Scene]


@dataclass(frozen=True)
class Scanner:
    rays: int = 200_000
    noise: float = 0.003  # This is the standard deviation of the range.
    reach: float = 60
    tilt: float = 0.05  # Pitch and roll are up to this many degrees.

    def scan(self, scene: Scene, station: int, random: np.random.Generator) -> tuple[Array, Array]:
        """Returns the points in the scanner's frame, and the matrix from there to the scene's."""
        x, y = scene.stations[station]
        pose = np.eye(4)
        pose[:3, 3] = x, y, np.dot(scene.slope, (x, y)) + TRIPOD + random.uniform(-0.2, 0.2)
        pose[:3, :3] = rotation(random.uniform(0, 360), *random.uniform(-self.tilt, self.tilt, 2))
        rows = round((self.rays / 2.4) ** 0.5)
        around = np.linspace(0, 2 * np.pi, self.rays // rows, endpoint=False)[:, None]
        up = np.radians(np.linspace(-60, 89.9, rows))
        parts = np.cos(around) * np.cos(up), np.sin(around) * np.cos(up), np.sin(up)
        rays = np.stack(np.broadcast_arrays(*parts), -1)
        with np.errstate(divide="ignore", invalid="ignore"):
            ranges = scene.ranges(pose[:3, 3], rays @ pose[:3, :3].T)
        hit = ranges < self.reach
        return rays[hit] * random.normal(ranges[hit], self.noise)[:, None], pose


@dataclass(frozen=True)
class Pair:
    scan: Array
    reference: Array
    matrix: Array  # This leads from the scan to the reference.


def occupied(points: Array, cell: float = 0.5) -> Array:
    """Returns the x of one point in each cell."""
    sample = points[:: len(points) // 200_000 + 1]
    _, rows = np.unique(np.floor(sample / cell) @ [1, 1e4, 1e8], return_index=True)
    along: Array = sample[rows, 0]
    return along


def pair_of(
    make: Maker, seed: int, scanner: Scanner, overlap: float = 1, change: float = 0
) -> Pair:
    """Scans a scene from both stations.

    Each scan is then cut off, so that only the share `overlap` of its surface lies where the other
    reaches. What they both see is less, since each has its shadows. The share `change` of the loose
    objects moves between the two scans.
    """
    random = np.random.default_rng(seed)
    scene = make(random)
    first, to_scene = scanner.scan(scene, 0, random)
    second, from_second = scanner.scan(
        scene.changed(change, random) if change else scene, 1, random
    )
    if overlap < 1:
        turn = rotation(random.uniform(-60, 60))
        in_scene = moved(to_scene, first) @ turn, moved(from_second, second) @ turn
        a, b = (points[:, 0] for points in in_scene)
        a_cells, b_cells = map(occupied, in_scene)
        low, high = a.min(), b.max()
        for _ in range(20):
            low = np.quantile(a_cells[a_cells <= high], 1 - overlap)
            high = np.quantile(b_cells[b_cells >= low], overlap)
        first, second = first[a <= high], second[b >= low]
    return Pair(second, first, np.linalg.inv(to_scene) @ from_second)


def sampled_pair(make: Maker, seed: int, count: int = 200_000, noise: float = 0.002) -> Pair:
    """Samples the ground and every face evenly, with no station and no shadows.

    Each cloud keeps a slab along x, of which the other has 40%.
    """
    random = np.random.default_rng(seed)
    scene = make(random)
    solids = [solid for solid in scene.solids if np.hypot(*solid.place) < 30]
    half = np.abs([solid.place for solid in solids]).max(0)
    areas = [2 * sum(s.size) * (s.top - s.bottom) + np.prod(s.size) for s in solids]
    density = count / (sum(areas) + 4 * half.prod())
    clouds, poses = [], []
    for side in -1, 1:
        places = random.uniform(-half, half, (int(4 * half.prod() * density), 2))
        ground = np.column_stack([places, places @ scene.slope])
        points = np.vstack([ground, *(solid.sample(density, random) for solid in solids)])
        above = points[:, 2] >= points[:, :2] @ scene.slope - 1e-9
        points = points[above & (side * points[:, 0] > -half[0] / 4)]
        pose = np.eye(4)
        pose[:3, :3], pose[:3, 3] = rotation(random.uniform(0, 360)), (5 * side, 0, TRIPOD)
        clouds.append(moved(np.linalg.inv(pose), random.normal(points, noise)))
        poses.append(pose)
    return Pair(clouds[1], clouds[0], np.linalg.inv(poses[0]) @ poses[1])


def write_ply(file: Path | str, points: Array, names: str = "x y z") -> None:
    fields = "".join(f"property double {name}\n" for name in names.split())
    header = (
        f"ply\nformat binary_little_endian 1.0\nelement vertex {len(points)}\n{fields}end_header\n"
    )
    Path(file).write_bytes(header.encode() + points.astype("<f8").tobytes())
