import cv2
import numpy as np
import pytest
from skimage import data
from support.scenes import PORTRAIT, scene

from headpose_ros.features.frame import ArrayFrame
from headpose_ros.geometry.rotations import angle_between
from headpose_ros.pipeline.pipeline import Pipeline
from headpose_ros.pipeline.projector import shows_dots

GREY = cv2.cvtColor(scene((PORTRAIT, 320, 240))[0], cv2.COLOR_BGR2GRAY)


def dotted(grey, sigma=0.9, spacing=8):
    random, dots = np.random.default_rng(0), np.zeros(grey.shape, np.float32)
    grid = np.mgrid[3 : len(grey) - 3 : spacing, 3 : grey.shape[1] - 3 : spacing]
    dots[tuple(grid + random.integers(-2, 3, grid.shape))] = 2 * np.pi * sigma**2
    light = 0.6 * grey + (grey + 60.0) * cv2.GaussianBlur(dots, None, sigma)
    return light.clip(0, 255).astype(np.uint8)


def play(pipeline, images, start=1):
    return [
        pipeline.process(ArrayFrame(image), number * 33_333_333, "infra1")
        for number, image in enumerate(images, start)
    ]


@pytest.mark.parametrize("pattern", [(0.7, 5), (0.9, 8)])
def test_a_face_under_dots_is_tracked_and_the_emitter_is_named(pattern):
    pipeline = Pipeline()
    results = play(pipeline, [dotted(GREY, *pattern)] * 30)
    assert sum(len(result.heads) for result in results) >= 27
    clean = play(Pipeline(), [GREY] * 30)[-1].primary
    assert np.degrees(angle_between(results[-1].primary.quaternion, clean.quaternion)) < 8
    assert "emitter off" in pipeline.problems["projector"]


def test_dots_on_every_other_image_are_noticed_and_so_is_their_end():
    pipeline = Pipeline()
    assert play(pipeline, [GREY, dotted(GREY)] * 15)[-1].primary.measured
    assert "projector" in pipeline.problems
    play(pipeline, [GREY] * 90, 31)
    assert "projector" not in pipeline.problems


def test_texture_noise_and_coloured_specks_are_no_dots():
    noise = np.random.default_rng(0).normal(GREY * 0.2, 12).clip(0, 255).astype(np.uint8)
    coloured = np.dstack([dotted(GREY) // 2, dotted(GREY), dotted(GREY)])
    for image in (GREY, GREY[:9, :9], noise, coloured, data.camera(), data.grass(), data.gravel()):
        assert not shows_dots(ArrayFrame(image))
