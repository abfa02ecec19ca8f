"""What camera drivers advertise with their default settings, as read from their source."""

from typing import NamedTuple

IMAGE, COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"


class Driver(NamedTuple):
    topics: dict[str, str]
    """Every image topic and its type. Theora's packets are of no type that the node reads."""
    image: str
    """The topic that carries the main picture."""
    encoding: str
    size: tuple[int, int]
    frame_id: str
    infos: tuple[str, ...]
    """Every CameraInfo topic, the main picture's first."""
    calibrated: bool = True
    """Else the CameraInfo holds zeros."""
    queue: int = 10
    latched: bool = False
    """All are reliable. `SYSTEM_DEFAULT` makes a Fast DDS publisher transient local."""
    depth: str = ""
    """The depth that is aligned with the main picture."""
    depth_encoding: str = "16UC1"


def transported(*streams, plugins=("compressed", "compressedDepth", "zstd")):
    """What image_transport advertises from Jazzy on."""
    topics = dict.fromkeys(streams, IMAGE)
    return topics | {f"{stream}/{name}": COMPRESSED for stream in streams for name in plugins}


def infos(root, *sensors):
    return tuple(f"{root}/{sensor}/camera_info" for sensor in sensors)


_VGA, _HD = (640, 480), (1280, 720)
_RS, _ZED = "/camera/camera", "/zed/zed_node"
_USB_CAM = Driver(
    transported("/image_raw"),
    "/image_raw",
    "yuv422_yuy2",
    _VGA,
    "default_cam",
    ("/camera_info",),
    calibrated=False,
    queue=100,
)
_REALSENSE = Driver(
    transported(f"{_RS}/color/image_raw", f"{_RS}/depth/image_rect_raw"),
    f"{_RS}/color/image_raw",
    "rgb8",
    _HD,
    "camera_color_optical_frame",
    infos(_RS, "color", "depth"),
    queue=1,
    latched=True,
)
_ZED_5 = Driver(
    transported(f"{_ZED}/rgb/color/rect/image", plugins=("compressed", "zstd"))
    | transported(f"{_ZED}/depth/depth_registered", plugins=("compressedDepth", "zstd")),
    f"{_ZED}/rgb/color/rect/image",
    "bgra8",
    _HD,
    "zed_left_camera_frame_optical",
    infos(_ZED, "rgb/color/rect", "rgb/color/rect/image", "depth", "depth/depth_registered"),
    depth=f"{_ZED}/depth/depth_registered",
    depth_encoding="32FC1",
)
_ZED_4_STREAMS = [
    f"{_ZED}/{name}"
    for side in ("rgb", "left", "right")
    for name in (
        f"{side}/image_rect_color",
        f"{side}/image_rect_gray",
        f"{side}_raw/image_raw_color",
        f"{side}_raw/image_raw_gray",
    )
] + [
    f"{_ZED}/{name}"
    for name in (
        *("stereo/image_rect_color", "stereo_raw/image_raw_color"),
        *("depth/depth_registered", "confidence/confidence_map"),
    )
]

DRIVERS = {
    "usb_cam": _USB_CAM,
    # With pixel_format mjpeg it advertises the raw topic too, and never publishes on it.
    "usb_cam mjpeg": _USB_CAM._replace(image="/image_raw/compressed", encoding="jpeg"),
    # Its camera.launch.py renames each transport that it knows of.
    "usb_cam launched": _USB_CAM._replace(
        topics={"/camera1/image_raw": IMAGE, "/image_raw/zstd": COMPRESSED}
        | dict.fromkeys(["/camera1/image_compressed", "/camera1/compressedDepth"], COMPRESSED),
        image="/camera1/image_raw",
        encoding="rgb8",
        frame_id="camera",
        infos=("/camera1/camera_info",),
        calibrated=True,
    ),
    "v4l2_camera": _USB_CAM._replace(encoding="rgb8", frame_id="camera", queue=10),
    "camera_ros": Driver(
        transported("/camera/image_raw", plugins=["compressed"]),
        "/camera/image_raw",
        "nv21",
        (800, 600),
        "camera",
        ("/camera/camera_info",),
        calibrated=False,
        queue=1,
    ),
    "realsense": _REALSENSE,
    "realsense aligned": _REALSENSE._replace(
        topics=_REALSENSE.topics
        | transported(f"{_RS}/aligned_depth_to_color/image_raw", f"{_RS}/infra1/image_rect_raw"),
        infos=infos(_RS, "color", "depth", "aligned_depth_to_color", "infra1"),
        depth=f"{_RS}/aligned_depth_to_color/image_raw",
    ),
    "depthai": Driver(
        transported("/oak/rgb/image_raw", "/oak/rgb/image_rect", "/oak/stereo/image_raw"),
        "/oak/rgb/image_raw",
        "bgr8",
        _HD,
        "oak_rgb_camera_optical_frame",
        infos("/oak", "rgb", "stereo"),
        depth="/oak/stereo/image_raw",
    ),
    "zed": _ZED_5,
    "zed 4": _ZED_5._replace(
        topics=transported(*_ZED_4_STREAMS),
        image=f"{_ZED}/rgb/image_rect_color",
        infos=infos(_ZED, "rgb", "rgb_raw", "left", "left_raw", "right", "right_raw", "depth"),
    ),
    "azure kinect": Driver(
        transported(
            *(f"/{n}/image_raw" for n in ("rgb", "depth", "depth_to_rgb", "rgb_to_depth", "ir"))
        ),
        "/rgb/image_raw",
        "bgra8",
        _HD,
        "rgb_camera_link",
        infos("", "rgb", "depth", "depth_to_rgb", "rgb_to_depth", "ir"),
        queue=1,
        depth="/depth_to_rgb/image_raw",
    ),
}
