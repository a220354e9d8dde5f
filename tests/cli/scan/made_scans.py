"""Makes scans whose outliers, changes and volumes are known. It needs NumPy and laspy."""

from pathlib import Path

import laspy
import numpy as np
from las_files import geokeys

ORIGIN = np.array([500_000, 5_400_000, 100])


def level(x, y):
    return 0 * x


def field(seed, density, height=level, noise=0.005, side=40):
    """Returns ground that is sampled at random, with a corner at 0, 0."""
    random = np.random.default_rng(seed)
    x, y = random.uniform(0, side - 0.01, (2, int(density * side * side)))
    return np.c_[x, y, height(x, y) + random.normal(0, noise, len(x))]


def tripod(seed, wall=30, step=0.5):
    """Returns level ground and a wall at x = `wall`, from a scanner at 0, 0, 0."""
    a, e = np.radians(np.meshgrid(np.arange(0, 360, step), np.arange(-50, 20, step) + 0.01))
    rays = np.stack([np.cos(e) * np.cos(a), np.cos(e) * np.sin(a), np.sin(e)], -1).reshape(-1, 3)
    to_ground = np.where(rays[:, 2] < 0, -1.6 / rays[:, 2], 1e9)
    to_wall = wall / np.maximum(rays[:, 0], 1e-9)
    to_wall[(abs(to_wall * rays[:, 1]) > 15) | (to_wall * rays[:, 2] > 10)] = 1e9
    ranges = np.minimum(to_ground, to_wall) + np.random.default_rng(seed).normal(
        0, 0.002, len(rays)
    )
    return (rays * ranges[:, None])[ranges < 80]


def write(file, points, ids=None, scale=0.001, offset=None, point_format=1, epsg=None):
    """Writes a LAS file in which each point's number is its GPS time."""
    header = laspy.LasHeader(
        point_format=point_format, version="1.4" if point_format > 5 else "1.2"
    )
    header.scales = np.ones(3) * scale
    header.offsets = np.floor(points.min(0)) if offset is None else offset
    if epsg:
        keys = geokeys({1024: 1, 3072: epsg})[54:]
        header.vlrs.append(laspy.VLR("LASF_Projection", 34735, "", keys))
    cloud = laspy.LasData(header)
    cloud.x, cloud.y, cloud.z = points.T
    cloud.gps_time = np.arange(len(points)) if ids is None else ids
    cloud.return_number = cloud.number_of_returns = np.ones(len(points), "u1")
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    cloud.write(file)
    return file


def write_tiles(folder, points, side, shift=0, buffer=0, extension="las", origin=(0, 0), **storage):
    """Writes square tiles, each with an offset of its own, and named by its column and row.

    The first tile starts `shift` before `origin`, and each reaches `buffer` into its neighbours.
    """
    places = points[:, :2] - origin + shift
    for corner in np.unique(places // side, axis=0).astype(int):
        inside = (places >= corner * side - buffer) & (places < (corner + 1) * side + buffer)
        rows = np.flatnonzero(inside.all(1))
        write(f"{folder}/{corner[0]}-{corner[1]}.{extension}", points[rows], rows, **storage)
    return folder


def joined(files, name="gps_time"):
    """Returns an attribute of the files' points, in the order of the points' numbers."""
    clouds = [laspy.read(file) for file in files]
    order = np.argsort(np.concatenate([cloud.gps_time for cloud in clouds]))
    return np.concatenate([np.asarray(cloud[name]) for cloud in clouds])[order]
