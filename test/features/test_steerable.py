import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import convolve

from headpose_ros.errors import InputError
from headpose_ros.features.steerable import Steerable, SteerableSettings


def noise(count, size, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (count, size, size), np.uint8)


def gaussian(sigma):
    """Eq. 5 on a grid of three sigmas, with its coordinates."""
    reach = int(np.ceil(3 * sigma))
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    return x, y, np.exp(-(x**2 + y**2) / (2 * sigma**2))


def turned_filter(sigma, angle_deg):
    """Eq. 6 with its axis turned, and no steering. A unit ramp along that axis gives 1."""
    x, y, f = gaussian(sigma)
    along = x * np.cos(np.radians(angle_deg)) + y * np.sin(np.radians(angle_deg))
    return -along * f / (along**2 * f).sum()


@given(st.floats(-180, 180), st.floats(0.3, 1.5), st.floats(0.5, 2))
def test_steering_equals_convolution_with_the_turned_filter(angle, smoothing, scale):
    patch = noise(1, 16)
    blur = gaussian(smoothing)[2]
    smoothed = convolve(patch[0].astype(float), blur / blur.sum(), mode="nearest")
    expected = convolve(smoothed, turned_filter(scale, angle), mode="nearest")
    steerable = Steerable(SteerableSettings(16, smoothing, scale, (angle,), cells=0))
    np.testing.assert_allclose(steerable(patch).reshape(16, 16), expected, atol=1e-3)


@pytest.mark.parametrize("cells", [0, 8])
@pytest.mark.parametrize("count", [0, 1, 37])
def test_a_stack_equals_its_patches_one_by_one(cells, count):
    settings = SteerableSettings(cells=cells)
    steerable, patches = Steerable(settings), noise(count, settings.size)
    features = steerable(patches)
    assert features.shape == (count, settings.dimension)
    assert features.dtype == np.float32
    for patch, row in zip(patches, features, strict=True):
        np.testing.assert_allclose(steerable(patch[None])[0], row, atol=1e-4)


def test_cells_hardly_depend_on_brightness_and_contrast():
    steerable, patch = Steerable(SteerableSettings()), noise(1, 40)
    np.testing.assert_allclose(steerable(patch // 2 + 60), steerable(patch), atol=0.01)


def test_a_flat_patch_has_no_features():
    features = Steerable(SteerableSettings())(np.full((1, 40, 40), 200, np.uint8))
    np.testing.assert_allclose(features, 0, atol=0.01)


@pytest.mark.parametrize("cells", [0, 8])
def test_pictures_show_the_sign_of_an_edge(cells):
    steerable = Steerable(SteerableSettings(orientations_deg=(0.0, 90.0), cells=cells))
    ramp = np.tile(np.arange(40, dtype=np.uint8) * 6, (1, 40, 1))
    rising, falling = steerable.pictures(steerable(np.vstack([ramp, 255 - ramp])))
    assert rising[0].min() > 0.5
    assert falling[0].max() < -0.5
    np.testing.assert_allclose(rising[1], 0, atol=0.01)


@pytest.mark.parametrize(
    "change", [{"size": 10**6}, {"cells": 41}, {"scale": float("nan")}, {"orientations_deg": ()}]
)
def test_unusable_settings_are_refused(change):
    with pytest.raises(InputError, match="steerable"):
        SteerableSettings(**change)
