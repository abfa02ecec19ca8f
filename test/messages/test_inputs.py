from types import SimpleNamespace as Fields

import pytest

from headpose_ros.geometry.camera import Camera
from headpose_ros.messages.inputs import camera_of, feed_faces

K = [500, 0, 320, 0, 510, 240, 0, 0, 1]
WHOLE = Fields(x_offset=0, y_offset=0, width=0, height=0)


def info(**fields):
    plain = {"width": 640, "height": 480, "roi": WHOLE, "distortion_model": "plumb_bob"}
    return Fields(**plain | {"header": Fields(frame_id="optical"), "p": [0] * 12} | fields)


def header(seconds):
    return Fields(stamp=Fields(sec=seconds, nanosec=0))


def fed(message):
    calls = []
    feed_faces(Fields(add_detections=lambda *args, **named: calls.append((*args, named))), message)
    return calls[0]


def test_intrinsics_of_ros_2_and_ros_1():
    camera = Camera(500, 510, 320, 240, (0.1, 0, 0, 0, 0))
    assert camera_of(info(k=K, d=[0.1, 0, 0, 0, 0]))[:3] == (camera, 640, 480)
    assert camera_of(info(K=K, D=[0.1, 0, 0, 0, 0], P=[0] * 12))[:3] == (camera, 640, 480)


def test_a_cropped_image_moves_the_principal_point():
    roi = Fields(x_offset=100, y_offset=40, width=320, height=240)
    assert camera_of(info(k=K, d=[], roi=roi))[:3] == (Camera(500, 510, 220, 200), 320, 240)


def test_a_fisheye_with_padded_coefficients():
    camera = camera_of(info(k=K, d=[0.1, 0, 0, 0, 0], distortion_model="equidistant"))[0]
    assert (camera.fisheye, camera.distortion) == (True, (0.1, 0, 0, 0))


@pytest.mark.parametrize("k", [[0] * 9, [float("nan")] * 9])
def test_an_uncalibrated_camera_is_none(k):
    assert camera_of(info(k=k, d=[]))[:4] == (None, 640, 480, None)


def test_detections_take_their_likeliest_class():
    results = [Fields(hypothesis=Fields(class_id=c, score=s)) for c, s in [("a", 0.2), ("b", 0.7)]]
    bbox = Fields(center=Fields(position=Fields(x=50, y=60)), size_x=20, size_y=40)
    detections = [Fields(bbox=bbox, results=results, id="7"), Fields(bbox=bbox, results=[], id="")]
    assert fed(Fields(header=header(3), detections=detections)) == (
        3 * 10**9,
        [(40, 40, 20, 40)] * 2,
        {"ids": ["7", ""], "classes": ["b", ""], "scores": [0.7, 1.0]},
    )


def test_ros_1_detections_stamped_only_inside():
    bbox = Fields(center=Fields(x=50, y=60), size_x=20, size_y=40)
    detection = Fields(header=header(4), bbox=bbox, results=[Fields(id=1, score=0.5)])
    assert fed(Fields(header=header(0), detections=[detection])) == (
        4 * 10**9,
        [(40, 40, 20, 40)],
        {"ids": [""], "classes": ["1"], "scores": [0.5]},
    )


def test_a_region_of_interest_is_one_face_or_nobody():
    assert fed(Fields(x_offset=1, y_offset=2, width=3, height=4)) == (0, [(1, 2, 3, 4)], {})
    assert fed(WHOLE) == (0, [], {})


def test_a_rectified_image_has_p_and_no_distortion():
    p = [400, 0, 300, -20, 0, 410, 250, 0, 0, 0, 1, 0]
    assert camera_of(info(k=K, d=[-0.3, 0.1, 0, 0, 0], p=p)).rectified == Camera(400, 410, 300, 250)
    assert camera_of(info(k=K, d=[-0.3, 0.1, 0, 0, 0])).rectified == Camera(500, 510, 320, 240)


def test_yolo_ros_detections():
    bbox = Fields(center=Fields(position=Fields(x=50, y=60)), size=Fields(x=20, y=40))
    detection = Fields(class_id=0, class_name="person", score=0.8, id="3", bbox=bbox)
    assert fed(Fields(header=header(0), detections=[detection])) == (
        0,
        [(40, 40, 20, 40)],
        {"ids": ["3"], "classes": ["person"], "scores": [0.8]},
    )
