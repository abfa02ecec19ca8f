"""What the shipped weights find, and what they leave alone."""

import pickle

import cv2
import numpy as np
import pytest
from skimage import data
from support.scenes import PORTRAIT, ROOM, scene

from headpose_ros import Tracker
from headpose_ros.detectors.builtin import BuiltinDetector
from headpose_ros.detectors.yunet import YunetDetector
from headpose_ros.errors import ModelError
from headpose_ros.estimators.model_file import shipped_model
from headpose_ros.features.frame import ArrayFrame
from headpose_ros.geometry.boxes import Window, iou
from headpose_ros.geometry.rotations import wrap

DETECTOR = BuiltinDetector.load()


def face_of_width(width, x=320, y=240):
    image, (box,) = scene((PORTRAIT, x, y, width / PORTRAIT.box.width))
    return image, box


def best_overlap(image, box, **search):
    return max((iou(box, face) for face in DETECTOR.detect(ArrayFrame(image), **search)), default=0)


@pytest.mark.parametrize("width", [20, 24, 29, 35, 42, 51, 62, 75, 110, 160, 240])
def test_faces_of_every_size_are_found_by_default(width):
    assert best_overlap(*face_of_width(width, 300 + width % 7, 230 + width % 11)) > 0.6


@pytest.mark.parametrize("corner", [(0, 0), (0, 1), (1, 0), (1, 1)])
def test_a_face_in_the_corner_of_a_region_is_found(corner):
    image, box = face_of_width(40)
    left, top = np.add(box[:2], np.multiply(corner, np.subtract(box[2:], 150)))
    region = (left, top, left + 150, top + 150)
    assert best_overlap(image, box, region=region, min_face=32) > 0.6


def test_a_32_px_face_in_720p_is_found_by_default():
    room = cv2.resize(ROOM, (1280, 720))
    image, (box,) = scene((PORTRAIT, 1000, 500, 32 / PORTRAIT.box.width), room=room)
    assert best_overlap(image, box) > 0.6


def test_a_face_is_found_at_any_turn_and_mostly_comes_with_it():
    image, box = face_of_width(60)
    centre, [upright], right = Window.of(box)[:2], Tracker().update(image, 0), []
    for degrees in range(-180, 180, 15):
        turned = cv2.warpAffine(image, cv2.getRotationMatrix2D(centre, degrees, 1), (640, 480))
        face = DETECTOR.detect(ArrayFrame(turned))[0]
        assert iou(face, box) > 0.6
        right.append(abs(wrap(face.angle - np.radians(degrees))) < np.radians(20))
        [head] = Tracker(detector=DETECTOR).update(turned, 0)
        turn = head.window.angle - upright.window.angle
        assert abs(wrap(turn - np.radians(degrees))) < np.radians(5)
    assert np.mean(right) >= 0.85


def test_a_face_in_a_dark_and_noisy_room_is_found():
    image, box = face_of_width(40)
    noise = np.random.default_rng(0).normal(0, 2, image.shape)
    assert best_overlap((image / 10 + noise).clip(0, 255).astype(np.uint8), box) > 0.6


def test_a_face_that_the_image_s_edge_cuts_is_found():
    image, (x, y, width, height) = face_of_width(80)
    edge = round(x + 0.3 * width)
    assert best_overlap(image[:, edge:], (x - edge, y, width, height)) > 0.6


def test_a_search_can_be_split_by_size():
    (image, small), (other, large) = face_of_width(26, 100), face_of_width(150, 450)
    image[:, 250:] = other[:, 250:]
    assert best_overlap(image, small, min_face=20, max_face=40) > 0.6
    assert best_overlap(image, large, min_face=20, max_face=40) < 0.3
    assert best_overlap(image, large, min_face=80) > 0.6


def test_a_crowd_is_found_once_each_and_the_likeliest_first():
    head = cv2.resize(PORTRAIT.image[20:220, 130:330], (50, 50), interpolation=cv2.INTER_AREA)
    faces = DETECTOR.detect(ArrayFrame(np.tile(head, (9, 12, 1))))
    tiles = [(face.window.x // 50, face.window.y // 50) for face in faces if face.score > 0.5]
    assert len(set(tiles)) == len(tiles) == 108
    assert [face.score for face in faces] == sorted((face.score for face in faces), reverse=True)


def test_pictures_of_things_hold_no_likely_face():
    pictures = [ROOM, data.coffee(), data.rocket(), data.brick(), data.text(), data.gravel()]
    faces = [face for picture in pictures for face in DETECTOR.detect(ArrayFrame(picture))]
    assert len(faces) < 2 * len(pictures)
    assert all(face.score < 0.9 for face in faces)


def test_a_proposal_is_a_plain_box_that_keeps_its_score():
    face = DETECTOR.detect(ArrayFrame(PORTRAIT.image))[0]
    copy = pickle.loads(pickle.dumps(face))
    assert (len(copy), copy, copy.score, copy.angle) == (4, face, face.score, face.angle)


def test_the_weights_are_small_and_survive_saving(tmp_path):
    assert shipped_model("detector").stat().st_size < 1e6
    DETECTOR.save(tmp_path / "copy.npz")
    frame = ArrayFrame(PORTRAIT.image)
    assert BuiltinDetector.load(tmp_path / "copy.npz").detect(frame) == DETECTOR.detect(frame)
    with pytest.raises(ModelError, match="kind gllim"):
        BuiltinDetector.load(shipped_model("gllim"))


@pytest.mark.parametrize(("pattern", "least"), [("home/*.mp4", 0.65), ("[cfh]*.gif", 0.9)])
def test_it_finds_what_yunet_sees_at_full_size_in_real_clips(shared, yunet, pattern, least):
    peer, found = YunetDetector(yunet), []
    for path in sorted((shared / "data" / "clips").glob(pattern)):
        video, images = cv2.VideoCapture(str(path)), []
        while video.grab():
            images.append(video.retrieve()[1])
        for image in images[:: len(images) // 6]:
            faces = peer.detect(ArrayFrame(image), min_face=1)
            found += [best_overlap(image, face, min_face=12) > 0.25 for face in faces]
    assert len(found) > 25
    assert np.mean(found) >= least
