"""Video, Foxglove's types, depth and the RealSense Viewer's layout, in bags."""

import sqlite3
import struct
from contextlib import closing

import cv2
import numpy as np
import pytest
from rosbags import rosbag1
from rosbags.typesys import Stores, get_typestore
from support.bags import (
    FRAME_ID,
    IMAGE,
    SIZE,
    START_NS,
    STEP_NS,
    TYPES,
    camera_messages,
    read_csv,
    shot,
    write_bag,
)
from support.messages import depth_message, video_messages

from headpose_ros.replay.bags.typestore import standard_typestore

KINDS = {
    "CompressedImage": "sensor_msgs",
    "CompressedVideo": "foxglove_msgs",
    "FFMPEGPacket": "ffmpeg_image_transport_msgs",
}
COUNT = 24


def pictures():
    return [cv2.imdecode(shot(number)[0], cv2.IMREAD_COLOR) for number in range(COUNT)]


def recorded(kind, fields, number):
    """A plain message in the bag library's type, with the stamp of frame `number`."""
    header = TYPES.header(START_NS + number * STEP_NS, FRAME_ID)
    stamped = {"timestamp": header.stamp} if "timestamp" in fields else {"header": header}
    data = np.frombuffer(fields["data"], np.uint8)
    return standard_typestore().types[kind](**fields | stamped | {"data": data})


def with_images(messages):
    others = [each for each in camera_messages(COUNT) if each[0] != IMAGE]
    return others + [(IMAGE, START_NS + n * STEP_NS + 3, m) for n, m in messages.items()]


@pytest.fixture
def rolls(replay, tmp_path):
    def run(path, *words):
        summary = replay.json(path, "--csv", tmp_path / "out.csv", "--overwrite", *words)
        rows = [row for row in read_csv(tmp_path / "out.csv") if row["state"] == "measured"]
        return {int(row["stamp_ns"]): float(row["roll_deg"]) for row in rows}, summary

    return run


@pytest.mark.parametrize("kind", KINDS)
def test_h264_that_begins_between_key_frames(rolls, tmp_path, kind):
    pytest.importorskip("av")
    packets = video_messages(pictures(), kind)
    name = f"{KINDS[kind]}/msg/{kind}"
    messages = {n: recorded(name, vars(each), n) for n, each in enumerate(packets) if n >= 3}
    folder = write_bag(tmp_path / "bag", with_images(messages), "SQLITE3")
    with closing(sqlite3.connect(folder / "bag.db3")) as database:  # As Humble records it.
        database.executescript("DROP TABLE message_definitions; DROP TABLE schema")
    found, summary = rolls(folder)
    expected = rolls(write_bag(tmp_path / "jpeg", camera_messages(COUNT)))[0]
    [note] = summary["notes"]
    assert note.startswith(f"skipped {COUNT - 3 - len(found)} message(s)")
    assert len(found) >= 10
    assert list(found) == list(expected)[-len(found) :]
    assert found == pytest.approx({stamp: expected[stamp] for stamp in found}, abs=3)


def test_foxgloves_still_images(rolls, tmp_path):
    fields = {"timestamp": None, "frame_id": FRAME_ID, "format": "jpeg"}
    kind = "foxglove_msgs/msg/CompressedImage"
    messages = {n: recorded(kind, fields | {"data": shot(n)[0]}, n) for n in range(COUNT)}
    plain = write_bag(tmp_path / "plain", camera_messages(COUNT))
    assert rolls(write_bag(tmp_path / "bag", with_images(messages)))[0] == rolls(plain)[0]


@pytest.mark.parametrize("with_units", [False, True])
def test_a_bag_of_the_realsense_viewer(rolls, replay, bag, tmp_path, with_units):
    """As librealsense's ros_writer lays it out. In newer versions, a float trails each image."""
    store, colour = get_typestore(Stores.ROS1_NOETIC), "/device_0/sensor_1/Color_0"
    streams = {
        "/device_0/sensor_0/Depth_0": (200.0, "mono16", lambda i: i[..., 0].astype("<u2")),
        "/device_0/sensor_0/Infrared_1": (200.0, "8UC1", lambda i: i[..., 0]),
        colour: (300.0, "rgb8", lambda i: i[..., ::-1]),
    }
    with rosbag1.Writer(tmp_path / "viewer.bag") as writer:

        def write(topic, messages, tail=b""):
            kind = messages[0].__msgtype__
            connection = writer.add_connection(topic, kind, typestore=store)
            for number, message in enumerate(messages):
                data = standard_typestore().serialize_cdr(message, kind)
                data = bytes(standard_typestore().cdr_to_ros1(data, kind)) + tail
                writer.write(connection, 1 + number * STEP_NS + (len(messages) > 1), data)

        for stream, (focal, encoding, convert) in streams.items():
            k = np.array([focal, 0, 160, 0, focal, 120, 0, 0, 1])
            size = {"width": SIZE[0], "height": SIZE[1]}
            lens = {"k": k, "d": np.zeros(5), "distortion_model": "Inverse Brown Conrady"}
            write(f"{stream}/info/camera_info", [TYPES.CameraInfo(**size, **lens)])
            images = []
            for number, image in enumerate(pictures()[:12]):
                data = np.frombuffer(convert(image).tobytes(), np.uint8)
                layout = {"encoding": encoding, "data": data, "step": len(data) // SIZE[1]}
                header = TYPES.header(START_NS + number * STEP_NS, "1" * with_units)
                images.append(TYPES.Image(header=header, **size, **layout))
            write(f"{stream}/image/data", images, struct.pack("<f", 0.001) * with_units)
    found, summary = rolls(tmp_path / "viewer.bag")
    expected, plain = rolls(bag, "--faces", "none")
    assert summary["topics"]["camera_info"] == f"{colour}/info/camera_info"
    assert found == pytest.approx(expected, abs=0.5)
    assert summary["track_statistics"][0]["range_m"] == pytest.approx(
        plain["track_statistics"][0]["range_m"], rel=0.01
    )
    depth = "/device_0/sensor_0/Depth_0/image/data"
    assert "does not align" in replay.error(tmp_path / "viewer.bag", "--depth", depth)


def rgbd_bag(path, depth_topic, codec=""):
    fields = vars(depth_message(np.full(SIZE[::-1], 0.42), "16UC1", codec)) | {"header": None}
    kind = f"sensor_msgs/msg/{'CompressedImage' if codec else 'Image'}"
    messages = [(t.replace("/camera/", "/camera/color/"), *m) for t, *m in camera_messages(COUNT)]
    depths = [
        (depth_topic, START_NS + n * STEP_NS, recorded(kind, fields, n)) for n in range(COUNT)
    ]
    return write_bag(path, messages + depths)


def test_aligned_depth_is_found_and_other_depth_is_explained(replay, bag, tmp_path):
    aligned = "/camera/aligned_depth_to_color/image_raw/compressedDepth"
    made = rgbd_bag(tmp_path / "a", aligned, "png")
    used, unused = replay.json(made), replay.json(made, "--depth", "none")
    assert (used["topics"]["depth"], unused["topics"]["depth"]) == (aligned, "")
    assert used["track_statistics"][0]["range_m"] == pytest.approx(0.42, abs=0.03)
    assert unused["track_statistics"][0]["range_m"] > 0.48
    assert "its candidates" in replay.error(made, "--depth", "/typo")
    other = replay.json(rgbd_bag(tmp_path / "b", "/camera/depth/image_rect_raw"))
    assert other["topics"]["depth"] == ""
    assert "align_depth.enable" in other["notes"][0]
