"""Reads and writes volumes as arrays."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from headrace import _core
from headrace._files import write_file
from headrace._pipeline import Pipeline
from headrace._values import ArrayLike, Path, Value, device_of

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import DTypeLike, NDArray


class Volume:
    """A volume's voxels with their place in space. It offers the voxels through DLPack."""

    voxels: NDArray[Any]
    """The voxels have the shape (z, y, x), or (t, z, y, x) if the file has a fourth axis."""

    def __init__(self, voxels: NDArray[Any], geometry: _core.Geometry) -> None:
        self.voxels = voxels
        self._geometry = geometry

    @property
    def spacing(self) -> tuple[float, ...] | None:
        """The voxels' size along x, y and z in millimetres, or None if the file does not say."""
        geometry = self._geometry
        steps = tuple(step * geometry.unit_in_mm for step in geometry.spacing[:3])
        return steps if geometry.has_spacing else None

    @property
    def affine(self) -> NDArray[np.float64]:
        """The 4 × 4 matrix from the indices (x, y, z, 1) to RAS millimetres, as NIfTI has it."""
        import numpy as np

        geometry = self._geometry
        matrix = np.eye(4)
        matrix[:3, :3] = np.transpose(geometry.axes) * geometry.spacing[:3]
        matrix[:3, 3] = geometry.origin
        matrix[:3] *= geometry.unit_in_mm
        return matrix

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return self.voxels.astype(self.voxels.dtype if dtype is None else dtype, copy=bool(copy))

    def __dlpack__(self, **request: Any) -> Any:
        return self.voxels.__dlpack__(**request)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.voxels.__dlpack_device__()

    def __getstate__(self) -> tuple[NDArray[Any], dict[str, Any]]:
        names = [name for name in vars(_core.Geometry) if not name.startswith("_")]
        return self.voxels, {name: getattr(self._geometry, name) for name in names}

    def __setstate__(self, state: tuple[NDArray[Any], dict[str, Any]]) -> None:
        self.voxels, self._geometry = state[0], _core.Geometry()
        for name, value in state[1].items():
            setattr(self._geometry, name, value)

    def __repr__(self) -> str:
        return f"<headrace.Volume of shape {self.voxels.shape}, with spacing {self.spacing}>"


def read_volume(path: Path, **options: Value) -> Volume:
    """Reads a volume's file, or the folder of a DICOM series or of slices, in its own type.

    The options are those of the stage `volume.read`, such as `shape` and `raw_type` for a raw file.
    """
    pipeline = Pipeline().add(
        "slices", "volume.read", device=None, path="$input", keep_type=True, **options
    )
    rows = pipeline.run(path, take="slices", device="cpu")["slices"]._rows
    return Volume(rows.voxels().numpy(), rows.geometry())


def geometry_for(
    shape: tuple[int, ...], like: Volume | None, spacing: Sequence[float] | None, affine: ArrayLike
) -> _core.Geometry:
    import numpy as np

    geometry = _core.Geometry(like._geometry) if like else _core.Geometry()
    if spacing is not None or affine is not None:
        geometry.nifti_transforms = None
    if like and spacing is None and affine is None and like.voxels.shape[-3:] != shape[-3:]:
        raise ValueError(f"the shape {shape} is not on the grid of {like}; give spacing or affine")
    if affine is not None:
        matrix = np.asarray(affine, float)
        if spacing is not None:
            raise ValueError("affine already holds the spacing, so give only one of them")
        if (
            matrix.shape != (4, 4)
            or not np.isfinite(matrix).all()
            or not np.linalg.det(matrix[:3, :3])
        ):
            raise ValueError("affine must be an invertible 4 × 4 matrix")
        spacing = np.linalg.norm(matrix[:3, :3], axis=0).tolist()
        geometry.axes = (matrix[:3, :3] / spacing).T.tolist()
        geometry.origin = (matrix[:3, 3] / geometry.unit_in_mm).tolist()
        geometry.has_place = True
    if spacing is not None:
        if np.shape(spacing) != (3,) or not all(0 < step < np.inf for step in spacing):
            raise ValueError(f"spacing must be three numbers above 0, not {spacing}")
        geometry.spacing = [*(step / geometry.unit_in_mm for step in spacing), geometry.spacing[3]]
        geometry.has_spacing = True
    return geometry


def write_volume(
    path: Path,
    volume: Volume | ArrayLike,
    *,
    like: Volume | None = None,
    spacing: Sequence[float] | None = None,
    affine: ArrayLike = None,
    overwrite: bool = False,
) -> None:
    """Writes voxels in their own type, in the format that the path's extension names.

    `volume` is a `Volume`, or an array of shape (z, y, x) on any device. An array gets its place in
    space from `like`, from `affine`, or from `spacing` in millimetres along x, y and z. An
    existing file is replaced only with `overwrite`.
    """
    import numpy as np

    if not isinstance(like, Volume | None):
        raise TypeError(f"like takes a Volume, as read_volume gives, not {type(like).__name__}")
    meaning = volume._geometry.meaning if isinstance(volume, Volume) else (0, [0.0] * 3, [])
    if isinstance(volume, Volume):
        like, volume = like or volume, volume.voxels
    if (device := device_of(volume)) != "cpu":
        volume = Pipeline().inlet("in").run(take="in", push={"in": volume}, device=device)["in"]
    voxels = np.asarray(volume)
    if voxels.dtype in (bool, np.float16):
        voxels = voxels.astype(np.uint8 if voxels.dtype == bool else np.float32)
    if voxels.dtype.kind not in "iuf":
        raise TypeError(f"voxels must be real numbers, not {voxels.dtype}")
    if voxels.ndim not in (3, 4) or voxels.size == 0:
        raise ValueError(f"a volume has the shape (z, y, x) or (t, z, y, x), not {voxels.shape}")
    voxels = voxels.astype(voxels.dtype.newbyteorder("="), copy=False)
    pipeline = Pipeline().inlet("slices", "volume")
    placed = Volume(voxels, geometry_for(voxels.shape, like, spacing, affine))
    placed._geometry.meaning = meaning
    pipeline.add("file", "volume.write", "slices")
    write_file(pipeline, {"slices": placed}, "cpu", path, overwrite)
