import cv2
import numpy as np
import pytest

from headpose_ros.features.skin import locate_heads
from headpose_ros.geometry.boxes import Window

PALE, BROWN, DARK = (180, 200, 240), (90, 125, 175), (40, 55, 90)


def wall():
    return np.full((120, 160, 3), 190, np.uint8)


@pytest.mark.parametrize("colour", [PALE, BROWN, DARK])
def test_regions_come_largest_first_whatever_the_tone(colour):
    image = wall()
    cv2.ellipse(image, (30, 40), (8, 11), 0, 0, 360, colour, -1)
    cv2.ellipse(image, (100, 60), (20, 27), 0, 0, 360, colour, -1)
    large, small = map(Window.of, locate_heads(image, 8))
    assert large[:4] == pytest.approx((100, 55, 40, 50), abs=2)
    assert small[:2] == pytest.approx((30, 38), abs=2)
    assert len(locate_heads(image, 1)) == 1


def test_a_thread_does_not_join_two_regions():
    image = wall()
    image[20:50, 20:50] = image[20:50, 100:130] = image[35, 50:100] = BROWN
    assert len(locate_heads(image, 8)) == 2


@pytest.mark.parametrize("colour", [(90, 90, 90), (200, 80, 20), (40, 160, 40), (0, 0, 255)])
def test_other_colours_and_specks_are_no_heads(colour):
    image = wall()
    image[20:80, 20:80] = colour
    image[100:104, 100:104] = BROWN
    assert locate_heads(image, 8) == []
