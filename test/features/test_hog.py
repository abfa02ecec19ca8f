from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage import data, feature

from headpose_ros.errors import InputError
from headpose_ros.features.frame import ArrayFrame
from headpose_ros.features.hog import PAPER_HOG, Hog, HogSettings
from headpose_ros.geometry.boxes import Window


def test_the_papers_descriptor_is_scikit_images():
    patch = cv2.resize(data.camera()[60:220, 170:330], (64, 64), interpolation=cv2.INTER_AREA)
    expected = np.concatenate(
        [feature.hog(patch, 8, (cell, cell), (2, 2), block_norm="L2") for cell in (8, 16)]
    )
    (found,) = Hog(PAPER_HOG)(patch[None])
    assert found.shape == (PAPER_HOG.dimension,) == (1856,)
    assert np.abs(found - expected).mean() < 1e-4
    assert np.abs(found - expected).max() < 0.02  # a gradient on a bin's edge may go either way


@pytest.mark.parametrize("settings", [HogSettings(), PAPER_HOG, HogSettings(48, (8, 4), 12, 0)])
@given(st.integers(0, 40))
def test_a_stack_is_described_like_its_patches_one_by_one(settings, count):
    patches = np.random.default_rng(count).integers(0, 256, (count, *[settings.size] * 2), np.uint8)
    hog = Hog(settings)
    together = hog(patches)
    assert (together.shape, together.dtype) == ((count, settings.dimension), np.float32)
    for patch, row in list(zip(patches, together, strict=True))[::7]:
        np.testing.assert_allclose(hog(patch[None])[0], row, atol=1e-5)


def test_light_matters_little_and_a_flat_patch_is_zero():
    patch = cv2.resize(data.camera()[60:220, 170:330], (60, 60), interpolation=cv2.INTER_AREA)
    plain, dim, flat = Hog(HogSettings())(np.array([patch, patch // 2 + 40, patch * 0 + 9]))
    assert np.corrcoef(plain, dim)[0, 1] > 0.97
    assert not flat.any()


@given(st.floats(-3, 3))
def test_cells_beyond_the_image_are_blank_and_the_others_unchanged(angle):
    settings = HogSettings(32, (8,), 8, 0)
    frame = ArrayFrame(np.random.default_rng(0).integers(0, 256, (200, 100), np.uint8))
    windows = [Window(100, 100, 32, 32, angle), Window(50, 100, 32, 32, angle)]
    plain = Hog(settings).of_windows(frame, windows, 1).reshape(2, 8, 8, 8)
    blanked = Hog(replace(settings, blanks_outside=True)).of_windows(frame, windows, 1)
    cut, whole = blanked.reshape(plain.shape)
    down, across = np.indices((8, 8)) - 3.5
    beyond = across * np.cos(angle) + down * np.sin(angle)  # in cells
    assert not cut[:, beyond > 0.51].any()
    np.testing.assert_array_equal(cut[:, beyond < -0.51], plain[0][:, beyond < -0.51])
    np.testing.assert_array_equal(whole, plain[1])


def test_gamma_keeps_a_dark_picture_closer_to_the_bright_one():
    def gap(settings):
        bright, dark = (
            Hog(settings).of_windows(ArrayFrame(image), [Window(250, 140, 160, 160)], 1)
            for image in (data.camera(), data.camera() // 10)
        )
        return np.linalg.norm(bright - dark)

    assert gap(HogSettings(gamma=0.5)) < 0.8 * gap(HogSettings())


def test_cells_must_tile_the_patch():
    with pytest.raises(InputError, match="HOG"):
        HogSettings(60, (7,), soft=False)
