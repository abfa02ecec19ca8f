"""A camera driver's topics on real DDS, with its encoding, QoS and CameraInfo."""

import cv2
from rclpy.qos import DurabilityPolicy, QoSProfile
from support.messages import compressed_message, depth_message, raw_message
from support.ros import camera_info, image_of

from headpose_ros.geometry.camera import Camera
from headpose_ros.ros.interfaces import TYPES, message_class


class DriverCamera:
    def __init__(self, node, driver):
        self.driver = driver
        qos = QoSProfile(depth=driver.queue)
        if driver.latched:
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        self.publishers = {
            topic: node.create_publisher(message_class(kind), topic, qos)
            for topic, kind in driver.topics.items()
        }
        self._infos = [node.create_publisher(TYPES.CameraInfo, topic, 10) for topic in driver.infos]
        width, height = driver.size
        self._info = TYPES.CameraInfo(width=width, height=height)
        if driver.calibrated:
            self._info = camera_info(Camera.assumed(width, height), width, height)

    @property
    def heard(self):
        """The image topics that have a subscriber."""
        return {topic for topic, each in self.publishers.items() if each.get_subscription_count()}

    def message(self, bgr):
        """The picture as the driver sends it, fitted into its size."""
        width, height = self.driver.size
        scale = min(width / bgr.shape[1], height / bgr.shape[0])
        bgr = cv2.resize(bgr, None, fx=scale, fy=scale)
        margins = (0, height - bgr.shape[0], 0, width - bgr.shape[1])
        bgr = cv2.copyMakeBorder(bgr, *margins, cv2.BORDER_CONSTANT)
        encoding = self.driver.encoding
        return image_of(
            compressed_message(bgr) if encoding == "jpeg" else raw_message(bgr, encoding)
        )

    def send(self, message, stamp_ns, metres=None):
        """Publish a frame. `metres` is an array, for the driver's aligned depth."""
        message.header = self._info.header = TYPES.header(stamp_ns, self.driver.frame_id)
        self._infos[0].publish(self._info)
        if metres is not None and self.driver.depth:
            depth = image_of(depth_message(metres, self.driver.depth_encoding))
            depth.header = message.header
            self.publishers[self.driver.depth].publish(depth)
        self.publishers[self.driver.image].publish(message)
