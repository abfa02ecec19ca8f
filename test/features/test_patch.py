import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headpose_ros.errors import InputError
from headpose_ros.features.frame import MAX_SIDE, ArrayFrame
from headpose_ros.features.patch import cut_patches
from headpose_ros.geometry.boxes import Window

NOISE = np.random.default_rng(0).integers(0, 256, (90, 120), np.uint8)


def test_a_window_of_the_patchs_size_is_a_crop_and_its_angle_is_undone():
    window = Window.of((10, 20, 32, 32))
    upright, turned = cut_patches(ArrayFrame(NOISE), [window, window._replace(angle=np.pi / 2)], 32)
    np.testing.assert_array_equal(upright, NOISE[20:52, 10:42])
    np.testing.assert_array_equal(np.rot90(turned), upright)


@given(st.floats(20, 700), st.floats(-3, 3))
def test_the_centre_stays_put_at_every_scale(side, angle):
    y, x = np.mgrid[:1000, :1000] + 0.5
    spot = 255 * np.exp(-((x - 503.3) ** 2 + (y - 498.6) ** 2) / (side / 6) ** 2)
    frame = ArrayFrame(spot.round().astype(np.uint8))
    (patch,) = cut_patches(frame, [Window(503.3, 498.6, side, side, angle)], 40)
    middle = [np.average(np.arange(40), weights=patch.sum(axis)) for axis in (0, 1)]
    assert middle == pytest.approx([19.5, 19.5], abs=0.1)


def test_fine_stripes_in_a_large_window_do_not_alias():
    stripes = np.tile(np.array([0, 0, 255], np.uint8), (1200, 400))
    (patch,) = cut_patches(ArrayFrame(stripes), [Window(600, 600, 1000, 1000)], 60)
    assert patch.std() < 2


@given(st.floats(-1e5, 1e5), st.floats(-200, 200), st.floats(0.01, 1e6), st.floats(0.01, 300))
def test_edges_repeat_wherever_the_window_is(x, y, width, height):
    frame = ArrayFrame(np.full((50, 70, 3), 77, np.uint8))
    assert (cut_patches(frame, [Window(x, y, width, height, 0.3)], 16) == 77).all()


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (None, "NumPy array"),
        (NOISE.astype(float), "uint8"),
        (np.zeros((4, 4, 2), np.uint8), "shape"),
        (NOISE[:0], "empty"),
        (np.zeros((1, MAX_SIDE + 1), np.uint8), "limit"),
    ],
)
def test_a_wrong_image_is_refused_with_its_cause(image, cause):
    with pytest.raises(InputError, match=cause):
        ArrayFrame(image)
