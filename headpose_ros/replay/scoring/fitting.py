"""Fit an alignment, and refuse one that the motion does not determine.

The rotations minimise Σ |face - X · body · Y|² over the camera's X and each head's Y. That is to
maximise vec(X)ᵀ K vec(Y), where K sums Kronecker products: its top singular vector gives a start,
and X and Y are then improved in turn. The time offset is searched around that.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from math import degrees, sqrt

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.evaluation import quaternions
from headpose_ros.geometry.transform import Transform
from headpose_ros.replay.scoring.alignment import Alignment
from headpose_ros.replay.scoring.trajectory import POSITION, QUATERNION, Trajectory

MAX_OFFSET_S = 0.5
MIN_PAIRS = 30
MIN_SPREAD_DEG = 5.0
_MAX_PAIRS = 3000
_MAX_LAG_BODIES = 20
_OFFSET_STEP_S = 0.05
_OFFSET_CONTRAST = 1.1  # How much worse a fit must be a quarter second to either side.


@dataclass(frozen=True)
class Pairs:
    """A body, and the face's rotation matrices and positions at some images' stamps."""

    body: Trajectory
    stamps_ns: Array
    rotations: Array
    positions: Array

    def where(self, kept: "Array | slice") -> "Pairs":
        return Pairs(self.body, self.stamps_ns[kept], self.rotations[kept], self.positions[kept])

    def body_at(self, offset_s: float, tolerance_ns: int) -> tuple[Array, Array, Array]:
        """Whether the body is known this much later, its rotation matrices and its positions."""
        # Whatever the offset, as many stamps must count, or some offsets would be favoured.
        reach_ns = max(tolerance_ns, self.body.reach_ns)
        known, values = self.body.at(self.stamps_ns + round(offset_s * 1e9), reach_ns)
        return known, quaternions.to_matrices(values[:, QUATERNION]), values[:, POSITION]


def fit_alignment(pairs: dict[str, Pairs], parts: Collection[str], tolerance_ns: int) -> Alignment:
    """Fit these of camera, head and time. The others stay at the identity."""
    for name, each in pairs.items():
        if len(each.stamps_ns) < MIN_PAIRS:
            raise InputError(
                f"cannot align: {name} meets a face in {len(each.stamps_ns)} frames of the "
                f"stretch, and {MIN_PAIRS} are needed"
            )
    fit = _Fit(list(pairs.values()), parts, tolerance_ns)
    spread = max(_spread_deg(each.body_at(0.0, tolerance_ns)[1]) for each in fit.pairs)
    if "camera" in parts and "head" in parts and spread < MIN_SPREAD_DEG:
        raise InputError(
            f"cannot align: the head must both turn and nod to tell the camera's transform from "
            f"the head's; its steadiest axis moves by {spread:.1f}°, and {MIN_SPREAD_DEG:g}° are "
            "needed. Choose another stretch, or --fit only one of the two"
        )
    fit = fit.without_outliers(_offset(fit, parts))
    offset = _offset(fit, parts)
    camera, heads, errors = fit.rotations(offset, rounds=300)
    error = degrees(np.concatenate(errors).mean())
    if "camera" in parts and "head" in parts and error > max(_motion_deg(e) for e in fit.pairs):
        raise InputError(
            f"cannot align: the reference does not move with any face ({error:.1f}° of error "
            "remain). Check the body, the order of its quaternion and its clock"
        )
    origin, offsets = fit.translations(offset, camera)
    return Alignment(
        _transform(origin, camera) if "camera" in parts else Transform(),
        dict(zip(pairs, map(_transform, offsets, heads), strict=True)) if "head" in parts else {},
        offset,
    )


def fit_lag(pairs: Iterable[Pairs], tolerance_ns: int) -> float | None:
    """The seconds by which faces trail their bodies, or None if the motion does not tell."""
    longest = sorted(pairs, key=lambda each: -len(each.stamps_ns))[:_MAX_LAG_BODIES]
    usable = [each for each in longest if len(each.stamps_ns) >= MIN_PAIRS]
    offset = _Fit(usable, ["head"], tolerance_ns).best_offset() if usable else None
    return None if offset is None else -offset


def _offset(fit: "_Fit", parts: Collection[str]) -> float:
    offset = fit.best_offset() if "time" in parts else 0.0
    if offset is None:
        raise InputError(
            f"cannot align: no time offset within ±{MAX_OFFSET_S:g} s stands out. Choose a "
            "stretch with quick turns, give a rough --time-offset, or leave time out of --fit"
        )
    return offset


class _Fit:
    def __init__(self, pairs: list[Pairs], parts: Collection[str], tolerance_ns: int) -> None:
        step = 1 + sum(len(each.stamps_ns) for each in pairs) // _MAX_PAIRS
        self.pairs = [each.where(slice(None, None, step)) for each in pairs]
        self._parts, self._tolerance_ns = parts, tolerance_ns

    def rotations(self, offset_s: float, rounds: int) -> tuple[Array, Array, list[Array]]:
        """X, each Y, and each body's remaining errors in radians, where it is known."""
        sides = []
        for each in self.pairs:
            known, body, _ = each.body_at(offset_s, self._tolerance_ns)
            sides.append((each.rotations[known], body[known]))
        sums = np.array([np.tensordot(face, body, (0, 0)) for face, body in sides])  # b, il, jk
        camera, heads = np.eye(3), np.tile(np.eye(3), (len(sides), 1, 1))
        both = "camera" in self._parts and "head" in self._parts
        if both:
            top = np.linalg.svd(sums.transpose(1, 3, 0, 4, 2).reshape(9, -1))[0][:, 0].reshape(3, 3)
            camera = _nearest_rotation(top * np.sign(np.linalg.det(top)))
        for _ in range(rounds if both else 1):
            if "head" in self._parts:
                heads = _nearest_rotation(np.einsum("biljk,ij->bkl", sums, camera))
            if "camera" in self._parts:
                camera = _nearest_rotation(np.einsum("biljk,bkl->ij", sums, heads))
        errors = [
            _angles(face, camera @ body @ head)
            for (face, body), head in zip(sides, heads, strict=True)
        ]
        return camera, heads, errors

    def best_offset(self) -> float | None:
        reach = MAX_OFFSET_S + _OFFSET_STEP_S
        grid = np.arange(-reach, reach + 1e-6, _OFFSET_STEP_S)
        cost, offset = min((self._cost(each), each) for each in grid.tolist())
        if offset in (grid[0], grid[-1]):
            return None
        for step in _OFFSET_STEP_S / 2 ** np.arange(1, 9):  # down to 0.2 ms
            sides = [(self._cost(each), each) for each in (offset - step, offset + step)]
            cost, offset = min((cost, offset), *sides)
        around = min(self._cost(offset - 0.25), self._cost(offset + 0.25))
        return float(offset) if around > _OFFSET_CONTRAST * cost + 1e-4 else None

    def without_outliers(self, offset_s: float) -> "_Fit":
        """Drop the pairs in gaps, and those that err three times as much as is usual."""
        kept = []
        for each, errors in zip(self.pairs, self.rotations(offset_s, 20)[2], strict=True):
            known = each.body_at(offset_s, self._tolerance_ns)[0]
            if not known.any():
                raise InputError("cannot align: at the best time offset a body meets no face")
            kept.append(each.where(known).where(errors <= 3 * np.median(errors) + 1e-6))
        return _Fit(kept, self._parts, self._tolerance_ns)

    def translations(self, offset_s: float, camera: Array) -> tuple[Array, Array]:
        """Solve face = X · (body + R · y) + x for x and each y. Zeros if there are no positions."""
        count = len(self.pairs)
        designs, targets = [], []
        for number, each in enumerate(self.pairs):
            _, body, positions = each.body_at(offset_s, self._tolerance_ns)
            design = np.zeros((len(body), 3, count + 1, 3))
            design[:, :, count] = np.eye(3) * ("camera" in self._parts)
            design[:, :, number] = camera @ body * ("head" in self._parts)
            known = np.isfinite(positions).all(1)
            designs.append(design[known].reshape(-1, 3 * count + 3))
            targets.append((each.positions - positions @ camera.T)[known].ravel())
        solution = np.linalg.lstsq(np.vstack(designs), np.hstack(targets), rcond=None)[0]
        return solution[-3:], solution[:-3].reshape(count, 3)

    def _cost(self, offset_s: float) -> float:
        errors = np.concatenate(self.rotations(offset_s, rounds=5)[2])
        return float(errors.mean()) if len(errors) >= MIN_PAIRS // 2 else np.pi


def _nearest_rotation(matrices: Array) -> Array:
    left, _, right = np.linalg.svd(matrices)
    left[..., 2] *= np.linalg.det(left @ right)[..., None]
    return left @ right


def _angles(a: Array, b: Array) -> Array:
    return 2 * np.arcsin((np.linalg.norm(a - b, axis=(-2, -1)) / sqrt(8)).clip(max=1))


def _spread_deg(rotations: Array) -> float:
    """How far the body's steadiest axis strays, as a root mean square. Turns about one axis: 0."""
    return degrees(sqrt(max(2 - 2 * float(np.linalg.norm(rotations.mean(0), 2)), 0.0)))


def _motion_deg(pairs: Pairs) -> float:
    """The error that a reference which never moves would leave."""
    return degrees(_angles(pairs.rotations, _nearest_rotation(pairs.rotations.mean(0))).mean())


def _transform(translation: Array, rotation: Array) -> Transform:
    from scipy.spatial.transform import Rotation  # Slow to import, and only --align needs it.

    return Transform.of((translation.tolist(), Rotation.from_matrix(rotation).as_quat()))
