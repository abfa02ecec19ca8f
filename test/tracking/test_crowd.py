"""Many faces, and faces that meet."""

import numpy as np
import pytest
from support.scenes import PORTRAIT, biwi_face, scene

from headpose_ros import Detections, Tracker
from headpose_ros.datasets.canvas import Face, backdrop
from headpose_ros.detectors.load import load_detector


@pytest.mark.parametrize("boxes_given", [True, False])
@pytest.mark.parametrize("twins", [True, False])
def test_ten_faces_keep_their_ids_through_crossings_and_dropouts(shared, yunet, twins, boxes_given):
    sequences = ("01", "07", "02", "08", "03", "09", "04", "10", "05", "11")
    faces = [PORTRAIT if twins else biwi_face(shared, sequence) for sequence in sequences]
    tracker, ids = Tracker(detector=load_detector(yunet)), [set() for _ in faces]
    for frame in range(70):
        places = {
            index: (320 + (175 - 5 * frame) * (-1) ** index, 50 + 95 * (index // 2))
            for index in range(10)
            if not 5 + index <= frame < 11 + index
        }
        image, boxes = scene(*[(faces[index], *place, 0.55) for index, place in places.items()])
        crossing = abs(175 - 5 * frame) < 30
        detections = Detections(frame / 30, boxes[1::2] if crossing else boxes)
        heads = tracker.update(image, frame / 30, detections if boxes_given else None)
        for index, place in places.items():
            near = {
                head.id for head in heads if np.hypot(*np.subtract(head.window[:2], place)) < 15
            }
            ids[index] |= set() if crossing else near
    assert [len(own) for own in ids] == [1] * 10
    assert {head.id for head in heads} == set.union(*ids) == {f"f{n}" for n in range(1, 11)}


def test_a_hundred_faces_are_all_tracked():
    small = Face(PORTRAIT.image[:256, 96:352].copy(), PORTRAIT.box._replace(x=PORTRAIT.box.x - 96))
    places = [(small, 50 + 80 * (n % 10), 50 + 100 * (n // 10), 0.5) for n in range(100)]
    image, boxes = scene(*places, room=backdrop(0, 840, 1000))
    tracker = Tracker(detector=None)
    for frame in range(3):
        heads = tracker.update(image, frame / 30, Detections(frame / 30, boxes))
    assert len({head.id for head in heads}) == 100
    assert len(heads[0].attention) == 100
