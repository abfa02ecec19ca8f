"""The camera to use for an image, whatever CameraInfo has or has not said."""

from functools import lru_cache
from typing import Any, NamedTuple

from headpose_ros.geometry.camera import Camera
from headpose_ros.pipeline.problems import Problems

_RECTIFIED = {"rect", "rectified", "undistorted"}


class Calibration(NamedTuple):
    """What CameraInfo says. A camera is None if its numbers are unusable."""

    raw: Camera | None
    width: int
    height: int
    rectified: Camera | None = None
    frame_id: str = ""


class Intrinsics:
    def __init__(self, problems: Problems) -> None:
        self._problems = problems
        self._calibration: Calibration | None = None
        self._former_frame_id: str | None = None
        self._outdated = False

    def add(self, *fields: Any) -> None:
        """Take the fields of a `Calibration`."""
        self._calibration, self._outdated = Calibration(*fields), False

    def leave(self, frame_id: str) -> None:
        """The images no longer come from this frame, so what was said so far may be of it."""
        self._former_frame_id, self._outdated = frame_id or None, True

    def camera(
        self, frame_id: str, width: int, height: int, rectified: bool, field_of_view_deg: float
    ) -> Camera:
        calibration, lack = self._calibration, "there is no CameraInfo"
        # Some drivers name another frame than their images do, so that alone is no fault.
        if (
            calibration
            and calibration.frame_id != frame_id
            and (self._outdated or calibration.frame_id == self._former_frame_id)
        ):
            calibration = None
            lack = f"the images' frame_id changed to '{frame_id:.80}', which has no CameraInfo"
        camera, note = _camera(calibration, lack, width, height, rectified, field_of_view_deg)
        self._problems.note("camera", note)
        return camera


@lru_cache(maxsize=8)
def names_rectified(topic: str) -> bool:
    """As in `image_rect`, `image_rect_color/compressed` or `color/rect/image`."""
    parts = topic.lower().split("/")
    words = [word for part in parts if "image" in part for word in part.split("_")]
    return not _RECTIFIED.isdisjoint(parts + words)


@lru_cache(maxsize=8)
def _camera(
    calibration: Calibration | None,
    lack: str,
    width: int,
    height: int,
    rectified: bool,
    field_of_view_deg: float,
) -> tuple[Camera, str]:
    """The camera, and a sentence on what was assumed to get it, if anything was."""
    if calibration:
        camera = calibration.rectified if rectified else calibration.raw
        its_width, its_height, note = calibration.width, calibration.height, ""
        if camera and min(its_width, its_height) > 0 and (its_width, its_height) != (width, height):
            camera = camera.scaled(width / its_width, height / its_height)
            note = (
                f"CameraInfo is for {its_width}x{its_height} and the images are {width}x{height}: "
                "its intrinsics are scaled"
            )
            if abs(width * its_height / (height * its_width) - 1) > 0.02:
                note += ", which is wrong if the images are cropped and not resized"
        if camera and _is_plausible(camera, max(width, height)):
            return camera, note
        lack = "CameraInfo has no usable intrinsics"
    return Camera.assumed(width, height, field_of_view_deg), (
        f"{lack}: a field of view of {field_of_view_deg:g} degrees is assumed "
        "(parameter field_of_view_deg)"
    )


def _is_plausible(camera: Camera, side: int) -> bool:
    """Uncalibrated drivers also send the identity matrix, which would put heads inside the lens."""
    return (
        side / 20 < min(camera.fx, camera.fy) <= max(camera.fx, camera.fy) < 1000 * side
        and abs(camera.cx) + abs(camera.cy) < 100 * side
    )
