import numpy as np
import pytest

from headpose_ros.evaluation.conditions import ROBUSTNESS, Condition
from headpose_ros.geometry.boxes import Box, Window

BOX = Box(20, 30, 48, 60)
IMAGE = np.zeros((120, 160, 3), np.uint8)
IMAGE[30:90, 20:68] = 255
IMAGE.flags.writeable = False


def given_windows(condition):
    random = np.random.default_rng(0)
    return np.array([Window.of(condition.apply(IMAGE, BOX, random)[2]) for _ in range(2000)])


@pytest.mark.parametrize("condition", [Condition(mirrored=True), Condition(face_width_px=24)])
def test_the_box_follows_the_face(condition):
    image, box, given = condition.apply(IMAGE, BOX, np.random.default_rng(0))
    x, y, width, height = map(round, box)
    assert box == given
    assert width == (condition.face_width_px or 48)
    assert image[y : y + height, x : x + width].sum() == image.sum() == 3 * 255 * width * height


def test_box_noise_is_in_source_pixels_on_each_axis():
    windows = given_windows(Condition(box_noise_px=6))
    assert windows.mean(0) == pytest.approx(Window.of(BOX), abs=0.4)
    assert windows.std(0) == pytest.approx([6, 6, 0, 0, 0], abs=0.3)


def test_other_detectors_boxes_span_the_stated_range():
    x, y, width, height, _ = given_windows(Condition(foreign_box=True)).T
    side = np.sqrt(48 * 60)
    sizes = np.sqrt(width * height) / side
    assert np.hypot(x - 44, y - 60) == pytest.approx(0.15 * side)
    assert (sizes.min(), sizes.max()) == pytest.approx((0.75, 1.4), abs=0.01)
    assert set((width / height).round(2)) == {0.75, 1.0}


@pytest.mark.parametrize("change", ROBUSTNESS.values())
def test_each_condition_changes_the_image_or_the_box(change):
    image, _, given = Condition(**change).apply(IMAGE, BOX, np.random.default_rng(0))
    assert given != BOX or not np.array_equal(image, IMAGE)
