"""The detector's recipe, on drawn heads whose place and turn can be measured back."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from support.scenes import PORTRAIT

from headpose_ros.detectors.load import load_detector
from headpose_ros.lab.recipe.detector.audit import audit
from headpose_ros.lab.recipe.detector.samples import Sampler, View
from headpose_ros.lab.recipe.detector.sprites import CANVAS, SIDE, SpriteMaker, Sprites
from headpose_ros.lab.recipe.faces import SIDE_PX, SIZE, Faces
from headpose_ros.lab.recipe.scenes import Scene

VIEW = View(40, 20, offset=0.25, log_size=0.3, turn=0.5, any_turn=0.3, tilt=0, blur=0.7)
WALLS = [np.full((90, 120), 30, np.uint8)] * 3


def marked_sprites():
    """A disc as wide as a face's box, with a dark spot above its centre."""
    picture = np.zeros((CANVAS, CANVAS, 2), np.uint8)
    cv2.ellipse(picture, ((47.5, 47.5), (SIDE, SIDE), 0), (220, 255), -1)
    cv2.ellipse(picture, ((47.5, 38), (12, 12), 0), (0, 255), -1)
    return Sprites(picture[None], np.zeros(1), np.ones(1))


def sampler(seed=0):
    return Sampler(VIEW, marked_sprites(), WALLS, np.random.default_rng(seed))


def test_targets_say_where_a_face_is_and_how_it_is_turned():
    patches, targets, _ = sampler().draw(400)
    errors = []
    for patch, (_, across, down, log_size, *turn) in zip(
        patches[targets[:, 0] > 0], targets[targets[:, 0] > 0], strict=True
    ):
        bright = cv2.threshold(patch, 0, 1, cv2.THRESH_OTSU)[1]
        outline = cv2.convexHull(cv2.findNonZero(bright))
        disc = cv2.fillConvexPoly(np.zeros_like(bright), outline, 1)
        (y, x), area = np.argwhere(disc).mean(0), disc.sum()
        if (disc > bright).any():
            spot_y, spot_x = np.argwhere(disc > bright).mean(0)
            seen = np.arctan2(x - spot_x, y - spot_y)
            errors.append(
                [
                    np.hypot((x - 19.5) / 20 - across, (y - 19.5) / 20 - down),
                    abs(np.log(2 * np.sqrt(area / np.pi) / 20) - log_size),
                    1 - np.dot(turn, (np.cos(seen), np.sin(seen))),
                ]
            )
    assert len(errors) > 100
    assert (np.median(errors, 0) < (0.02, 0.07, 0.02)).all()


def test_a_seed_fixes_the_samples():
    first, again, other = (sampler(seed).draw(64).patches for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()


def test_a_negative_that_looks_like_a_face_is_drawn_more_often():
    source = sampler()
    for _ in range(4):
        source.note(np.array([7, 8, -1]), np.array([1.0, 0.0, 1.0]))
    drawn = source.draw(2000).negatives
    assert np.sum(drawn == 7) > 10 * np.sum(drawn == 8) > 0


def test_a_tight_crop_gets_a_head_and_the_back_of_a_head_is_no_face():
    heads = np.zeros((80, SIZE, SIZE), np.uint8)
    heads[:, 10:130, 20:124] = 150
    poses = np.zeros((80, 3))
    poses[0, 1] = 3.0
    boxes = np.tile([SIZE / 2, SIZE / 2, SIDE_PX], (80, 1))
    renders = Faces(heads, poses, boxes, np.tile([0, 0, SIZE, SIZE], (80, 1)))
    crops = replace(renders, extents=np.tile([32, 32, 112, 112], (80, 1)))
    sprites = SpriteMaker(renders, np.full((1, CANVAS, CANVAS), 99, np.uint8), 0).of_faces(crops)
    assert np.isnan(sprites.twists).nonzero()[0].tolist() == [0]
    assert (sprites.pictures[:, 48, 48, 1] == 255).all()
    assert np.mean(sprites.pictures[:, 20, 48, 1] == 255) > 0.6


def test_a_scene_s_faces_are_painted_out_and_audited():
    grey = cv2.cvtColor(PORTRAIT.image, cv2.COLOR_BGR2GRAY)
    scene, detector = Scene("a", grey, np.array([(*PORTRAIT.box, 0.9)])), load_detector("builtin")
    assert audit(detector, [scene])["found"][0.9] == 1
    assert audit(detector, [scene._replace(grey=scene.without_faces())])["found"][0.9] == 0


def test_the_saved_network_answers_as_the_trained_one():
    pytest.importorskip("torch")
    from headpose_ros.lab.recipe.detector.learner import Learner
    from headpose_ros.lab.recipe.detector.steps import VERIFIER

    plan = replace(VERIFIER, view=VIEW, layers=((8, 4, 8), (9, 1, 16)), draws=3)
    learner, source = Learner(plan, 0), sampler()
    losses = [learner.learn(source) for _ in range(plan.draws)]
    assert losses[-1] < 0.7 * losses[0]
    inputs = plan.prepare(source.draw(2048).patches)
    saved = learner.network()(inputs)[:, 0, 0]
    assert np.abs(saved - learner.answer(inputs).detach().numpy()).mean() < 0.1
