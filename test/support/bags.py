"""Small recordings of scikit-image's portrait, written by rosbags in each of its formats."""

import csv
import json
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore
from support.scenes import PORTRAIT, ROOM, scene

from headpose_ros.cli.main import main
from headpose_ros.replay.bags.typestore import bag_message_types, standard_typestore

TYPES = bag_message_types()
START_NS, STEP_NS = 1_700_000_000 * 10**9, 33_333_333
IMAGE, FRAME_ID = "/camera/image_raw/compressed", "optical"
SIZE = (320, 240)


@cache
def shot(number, nobody=False):
    """A JPEG in which the portrait drifts and sways, and the face's box."""
    room = ROOM[: SIZE[1], : SIZE[0]]
    image, boxes = scene(*[] if nobody else [(PORTRAIT, 150 + number % 40, 120, 0.8)], room=room)
    sway = cv2.getRotationMatrix2D((150 + number % 40, 120), 12 * np.sin(number / 5), 1)
    image = cv2.warpAffine(image, sway, SIZE, borderMode=cv2.BORDER_REPLICATE)
    return cv2.imencode(".jpg", image)[1].ravel(), boxes


def camera_messages(count=12, empty=()):
    """(topic, time, message) of a camera and a detector. Frames in `empty` show nobody."""
    messages = []
    for number in range(count):
        stamp = START_NS + number * STEP_NS
        header, (data, boxes) = TYPES.header(stamp, FRAME_ID), shot(number, number in empty)
        k = np.array([300.0, 0, 160, 0, 300, 120, 0, 0, 1])
        info = TYPES.CameraInfo(header=header, width=SIZE[0], height=SIZE[1], k=k)
        found = [TYPES.detection(header, "", box, []) for box in boxes]
        messages += [
            ("/camera/camera_info", stamp + 1, info),
            ("/faces", stamp + 2, TYPES.Detection2DArray(header=header, detections=found)),
            (IMAGE, stamp + 3, TYPES.CompressedImage(header=header, format="jpeg", data=data)),
        ]
    return messages


def write_bag(path, messages, storage="MCAP", compression="NONE"):
    """A ROS 2 bag's folder. A message may also be a pair of a type's name and bytes."""
    store, connections = standard_typestore(), {}
    writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage])
    writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    with writer:
        for topic, time_ns, message in sorted(messages, key=lambda each: each[1]):
            if not isinstance(message, tuple):
                message = message.__msgtype__, store.serialize_cdr(message, message.__msgtype__)
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, message[0], typestore=store)
            writer.write(connections[topic], time_ns, message[1])
    return path


def write_ros1_bag(path, messages, compression=None):
    """The same camera in ROS 1's types, with its detections as regions of interest."""
    store, connections = get_typestore(Stores.ROS1_NOETIC), {}
    writer = rosbag1.Writer(path)
    writer.chunk_threshold = 40_000
    if compression:
        writer.set_compression(rosbag1.Writer.CompressionFormat[compression])
    with writer:
        for topic, time_ns, message in messages:
            if topic == "/faces":
                x, y, width, height = map(round, shot((time_ns - START_NS) // STEP_NS)[1][0])
                message = TYPES.RegionOfInterest(x_offset=x, y_offset=y, width=width, height=height)
            name = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, name, typestore=store)
            data = standard_typestore().serialize_cdr(message, name)
            writer.write(connections[topic], time_ns, standard_typestore().cdr_to_ros1(data, name))
    return path


def with_image(messages, number, **fields):
    """The messages, with fields of one image changed."""
    time_ns = START_NS + number * STEP_NS + 3
    return [(t, at, replace(m, **fields) if at == time_ns else m) for t, at, m in messages]


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


class Command:
    """`headpose replay`, in this process."""

    def __init__(self, capsys):
        self._capsys = capsys

    def run(self, *words):
        """The exit code, the output and the error output."""
        self._capsys.readouterr()
        code = main(["replay", *map(str, words)])
        return code, *self._capsys.readouterr()

    def json(self, *words):
        code, out, error = self.run(*words, "--json")
        assert code == 0, error
        return json.loads(out)

    def error(self, *words):
        """The one line of a known error."""
        code, _, error = self.run(*words)
        assert code == 1
        assert error.count("\n") == 1
        return error
