"""What topics' names say about them, in a live graph and in a bag alike.

`topics` is always the names of all image topics, of whatever type, depth included.
"""

import re
from collections.abc import Collection, Container

OWN_OUTPUTS = ("/heads", "/attention", "/focus", "/events", "/overlay", "/overlay/compressed")
"""The endings of the node's outputs that have the type of one of its inputs."""

_TRANSPORTS = ("compressed", "zstd", "ffmpeg", "foxglove", "h264")  # the cheapest first
_TRANSPORT = re.compile(f"/({'|'.join(_TRANSPORTS)}|compressedDepth)$")

# The parts of a name, between slashes. A device's sensors have a folder each.
_SENSOR = re.compile(r"(rgb|colou?r|left|right|ir|infra|infrared|sensor)(_?\d|_raw|_gray)*")
_DEPTH = re.compile(r"(?!.*cam)(.*_)?(compressed)?depth(_.*)?")
_DERIVED = re.compile(
    r"(.*_)?(disparity|confidence|mask|index_map|dbg|debug|annotated|overlay|passthrough)(_.*)?"
)
_OAK_DEPTH = re.compile(r"/(stereo|tof)(_raw)?/[^/]+$")  # on a ZED, two pictures side by side

# An image's name, and the name of the depth that its driver aligns with it.
_ALIGNED_DEPTH = (
    (r"(color|infra\d)/image_\w+", r"aligned_depth_to_\1/image_raw"),  # RealSense
    (r"infra1/image_rect_raw", "depth/image_rect_raw"),
    (r"rgb/image_\w+", "stereo/image_raw"),  # OAK
    (r"(rgb|left)/((color|gray)/rect/image|image_rect_\w+)", "depth/depth_registered"),  # ZED
    (r"rgb/image_\w+", "depth_to_rgb/image_raw"),  # Azure Kinect
    (r"ir/image_raw", "depth/image_raw"),
    (r"rgb/image_\w+", "depth_registered/image_raw"),  # Kinect 1, and others under OpenNI
)


def stream_of(topic: str) -> str:
    """An image topic's name without image_transport's ending."""
    return _TRANSPORT.sub("", topic)


def transports(image: str) -> list[str]:
    """The topics on which an image may arrive, the best first."""
    return [image, *(f"{image}/{name}" for name in _TRANSPORTS)]


def depth_transports(depth: str) -> list[str]:
    return [depth, f"{depth}/compressedDepth", f"{depth}/zstd"]


def camera_info_beside(image: str) -> str:
    """Where a camera driver publishes the `CameraInfo` of an image topic."""
    if image.endswith("/image/data"):  # the RealSense Viewer
        return image.removesuffix("image/data") + "info/camera_info"
    namespace, slash, _ = stream_of(image).rpartition("/")
    return f"{namespace}{slash}camera_info"


def cameras(topics: Collection[str]) -> list[str]:
    """The topics to offer as the image: one for each stream of pictures."""
    pictures = {topic for topic in topics if _shows(topic) == "picture"}
    streams = {stream_of(topic) for topic in pictures}
    below = tuple(f"{stream}/" for stream in streams)
    return [
        next(topic for topic in transports(stream) if topic in pictures)
        for stream in sorted(streams)
        if not stream.startswith(below)
    ]


def choose_camera(topics: Collection[str]) -> str:
    """The image topic to take unasked: the main one of the only device, or "" if in doubt."""
    offered = cameras(topics)
    # A launch file that renames a camera's transports one by one leaves the newest behind.
    offered = [topic for topic in offered if not topic.endswith("/zstd")] or offered
    if len({_device(topic) for topic in offered}) != 1:
        return ""
    best = min(map(_rank, offered))
    chosen = [topic for topic in offered if _rank(topic) == best]
    return chosen[0] if len(chosen) == 1 else ""


def aligned_depth(image: str, topics: Container[str]) -> str:
    """The depth topic that is registered to an image topic pixel by pixel, or ""."""
    for pattern, replacement in _ALIGNED_DEPTH:
        depth, found = re.subn(f"(?<![^/]){pattern}$", replacement, stream_of(image))
        for topic in depth_transports(depth):
            if found and topic in topics:
                return topic
    return ""


def depth_advice(image: str, topics: Collection[str]) -> str:
    """For an image with no aligned depth: how to get it, if its device has depth at all."""
    device = f"{_device(image)}/"
    for topic in sorted(topics):
        stream = stream_of(topic)
        if stream != stream_of(image) and stream.startswith(device) and _shows(stream) == "depth":
            return (
                f"{topic} is not used, since it is not known to be aligned with {image}. "
                "Have the driver align it (RealSense: align_depth.enable:=true; OAK: "
                "stereo.i_align_depth), or name an aligned topic as the depth input"
            )
    return ""


def _shows(topic: str) -> str:
    """`picture`, `depth` or `derived`. The last part of the name that tells decides."""
    if topic.endswith(OWN_OUTPUTS) or topic.startswith("/humans/"):
        return "derived"
    for part in reversed(topic.lower().split("/")):
        if _DEPTH.fullmatch(part):
            return "depth"
        if _DERIVED.fullmatch(part):
            return "derived"
        if _SENSOR.fullmatch(part) and not _OAK_DEPTH.search(stream_of(topic)):
            return "picture"
    return "depth" if _OAK_DEPTH.search(stream_of(topic)) else "picture"


def _device(topic: str) -> str:
    folders = stream_of(topic).split("/")[:-1]
    sensors = [place for place, name in enumerate(folders) if _SENSOR.fullmatch(name.lower())]
    return "/".join(folders[: min(sensors, default=len(folders))])


def _rank(topic: str) -> tuple[bool, ...]:
    """Among one device's pictures the least is the main one: colour, whole and unprocessed."""
    name = stream_of(topic).removeprefix(_device(topic)).lower()
    return (
        bool(re.search(r"/(ir|infra|infrared)(_?\d)?/", name)),
        not re.match(r"/(rgb|colou?r)", name),
        bool(re.search(r"gray|preview|raw/", name)),  # a ZED's depth fits only its rectified image
        not name.endswith("/image_raw"),
    )
