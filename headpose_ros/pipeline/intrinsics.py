"""The camera to use for an image, whatever CameraInfo has or has not said."""

from functools import lru_cache

from headpose_ros.geometry.camera import Camera

Calibration = tuple[Camera | None, int, int]
"""What CameraInfo says: its intrinsics if they are usable, and the size that they describe."""


@lru_cache(maxsize=8)
def camera_for(
    calibration: Calibration | None, width: int, height: int, field_of_view_deg: float
) -> tuple[Camera, str]:
    """The camera, and a sentence on what was assumed to get it, if anything was."""
    camera, its_width, its_height = calibration or (None, 0, 0)
    note = ""
    if camera and its_width > 0 and its_height > 0 and (its_width, its_height) != (width, height):
        camera = camera.scaled(width / its_width, height / its_height)
        note = (
            f"CameraInfo is for {its_width}x{its_height} and the images are {width}x{height}: "
            "its intrinsics are scaled"
        )
        if abs(width * its_height / (height * its_width) - 1) > 0.02:
            note += ", which is wrong if the images are cropped and not resized"
    if camera and _is_plausible(camera, max(width, height)):
        return camera, note
    cause = "CameraInfo has no usable intrinsics" if calibration else "there is no CameraInfo"
    return Camera.assumed(width, height, field_of_view_deg), (
        f"{cause}: a field of view of {field_of_view_deg:g} degrees is assumed "
        "(parameter field_of_view_deg)"
    )


def _is_plausible(camera: Camera, side: int) -> bool:
    """Uncalibrated drivers also send the identity matrix, which would put heads inside the lens."""
    return (
        side / 20 < min(camera.fx, camera.fy) <= max(camera.fx, camera.fy) < 1000 * side
        and abs(camera.cx) + abs(camera.cy) < 100 * side
    )
