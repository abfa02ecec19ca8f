"""The recipe's parts that need no teacher, on drawn faces whose labels are exact."""

from dataclasses import fields, replace
from random import Random
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from headpose_ros.cli.main import main
from headpose_ros.estimators.correction import GllimModel
from headpose_ros.features.frame import ArrayFrame
from headpose_ros.features.hog import HogSettings
from headpose_ros.geometry.boxes import Window
from headpose_ros.lab.recipe import clutter
from headpose_ros.lab.recipe.augmentation import Augmenter
from headpose_ros.lab.recipe.canonical import CanonicalFace
from headpose_ros.lab.recipe.faces import SIDE_M, SIDE_PX, SIZE, Faces, mirrored, to_rotations
from headpose_ros.lab.recipe.material import kept
from headpose_ros.lab.recipe.plan import Plan
from headpose_ros.lab.recipe.samples import Misplacement, Sampler, balanced
from headpose_ros.lab.recipe.self_training import relabelled
from headpose_ros.lab.recipe.stages import StagePlan, collect, fit_stage, with_midpoint
from headpose_ros.lab.recipe.steps import Recipe
from headpose_ros.lab.recipe.teacher_bias import TeacherBias

FEATURES = np.array([(20, -13, 10), (20, 13, 10), (34, 0, -2), (22, -7, -18), (22, 7, -18)])
ERROR = Misplacement(0.03, 0.04, 0.06, 0.3)


def drawn(count, seed):
    poses = np.random.default_rng(seed).uniform(-1, 1, (count, 3)) * (0.5, 0.8, 0.2)
    pictures = np.zeros((count, SIZE, SIZE), np.uint8)
    for picture, turn in zip(pictures, to_rotations(poses).as_matrix(), strict=True):
        cv2.circle(picture, (SIZE // 2, SIZE // 2), 36, 190, -1)
        for _, right, up in FEATURES @ turn.T:
            cv2.circle(picture, (round(SIZE / 2 + right), round(SIZE / 2 - up)), 4, 30, -1)
    boxes = np.tile([SIZE / 2, SIZE / 2, SIDE_PX], (count, 1))
    return Faces(pictures, poses, boxes, np.tile([0, 0, SIZE, SIZE], (count, 1)))


@pytest.fixture(scope="module")
def trained():
    """The augmenter, and a model of one stage: refined, and as EM left it."""
    faces, random = drawn(500, 0), np.random.default_rng(0)
    augmenter = Augmenter([clutter.scene(random, faces.pictures) for _ in range(60)], 0)
    plan = StagePlan(HogSettings(32, (8,), 8, 0), 1.2, ERROR, 12000, 1, 96, 32, 8, 30, 1e-2)
    source = Sampler(faces, np.ones(len(faces)), augmenter).batches(ERROR, 0.2)
    stages = fit_stage(plan, collect(plan, source), 0)
    return augmenter, *(GllimModel((stage,)) for stage in stages)


def test_a_stage_learns_poses_and_tells_faces_from_the_rest(trained):
    augmenter, model, em_only = trained
    faces = drawn(60, 1)
    shots = [augmenter.face(faces, index) for index in range(60)]
    truth = np.array([(*shot.swing, shot.head.angle) for shot in shots])
    found, by_em = (
        [each.read(frame, [ERROR.apply(head, Random(0))])[0] for frame, head, _ in shots]
        for each in (model, em_only)
    )
    scenes = [augmenter.no_face() for _ in range(60)]
    others = [model.read(frame, [window])[0] for frame, window in scenes]
    assert np.degrees(np.median(np.abs([r.pose for r in found] - truth))) < 4
    assert np.degrees(np.median(np.abs([r.pose for r in by_em] - truth))) < 6
    assert np.median([r.face_score for r in found]) > 0.9
    assert np.median([r.face_score for r in others]) < 0.3


def test_a_mirrored_patch_gives_exactly_the_mirrored_answer(trained):
    _, model, _ = trained
    picture = cv2.resize(drawn(1, 2).pictures[0], (48, 48), interpolation=cv2.INTER_AREA)
    window = Window(24, 24, 32 / 1.2, 32 / 1.2)
    plain, flipped = (model.read(ArrayFrame(p), [window])[0] for p in (picture, picture[:, ::-1]))
    assert flipped.pose == pytest.approx(mirrored(np.array(plain.pose)), abs=1e-3)
    assert flipped.window.x - 24 == pytest.approx(24 - plain.window.x, abs=1e-2)


def test_self_training_fills_in_faces_and_leaves_the_rest_unknown(trained):
    _, model, _ = trained
    faces = drawn(40, 3)
    truth = faces.poses.copy()
    faces.pictures[faces.pictures == 0] = 90
    faces.pictures[0] = 90
    faces.poses[:10] = np.nan
    poses = relabelled(model, faces, 0).poses
    assert np.isnan(poses[0]).all()
    assert np.degrees(np.abs(poses[1:] - truth[1:]).mean()) < 4


def test_the_midpoint_moves_the_score_alone(trained):
    _, model, _ = trained
    frame, window = ArrayFrame(np.full((SIZE, SIZE), 90, np.uint8)), Window(70, 70, 60, 60)
    (before,) = model.read(frame, [window])
    (after,) = with_midpoint(model, before.face_score).read(frame, [window])
    assert (after.face_score, after.pose) == (pytest.approx(0.5, abs=1e-3), before.pose)


def test_a_teacher_that_understates_turns_is_set_right():
    renders = drawn(400, 4)
    read = Faces(**{**vars(renders), "poses": renders.poses * 0.9, "boxes": renders.boxes - 2})
    mended = TeacherBias(renders, read.poses, read.boxes + np.array([2, 0, 0])).removed(read)
    np.testing.assert_allclose(mended.poses[:, :2], renders.poses[:, :2], atol=0.01)
    np.testing.assert_allclose(mended.boxes[:, 1:], renders.boxes[:, 1:], atol=0.01)


def test_the_teachers_points_give_back_the_pose_that_made_them(shared):
    face = CanonicalFace(shared / "data" / "canonical_face")
    turn = Rotation.from_euler("ZYX", [0.6, -0.3, 0.2])
    near, right, up = (turn.apply(face.points) * 900).T
    poses, boxes = face.label(np.column_stack([100 + right, 80 - up, -near])[None])
    assert (to_rotations(poses) * turn.inv()).magnitude() < 1e-6
    assert boxes[0] == pytest.approx((100, 80, 900 * SIDE_M))


def test_a_finished_step_is_not_done_again(tmp_path):
    kept(tmp_path / "step.npz", lambda: {"values": np.arange(3)})
    assert kept(tmp_path / "step.npz", pytest.fail)["values"].tolist() == [0, 1, 2]


@pytest.mark.parametrize("name", [field.name for field in fields(Plan)])
def test_a_stage_is_made_anew_when_any_part_of_the_plan_changes(name, tmp_path):
    value = getattr(Plan(), name)
    other = (replace(value[0], rank=8), *value[1:]) if isinstance(value, tuple) else value / 2
    plans, material = (Plan(), Plan(), Plan(**{name: other})), SimpleNamespace(seeded=tmp_path)
    first, same, changed = (Recipe(material, plan).stage_file(2, False) for plan in plans)
    assert first == same != changed


def test_rare_poses_and_rare_ages_are_drawn_more_often():
    poses, ages = np.zeros((1000, 3)), np.full(1000, "20-29")
    poses[0, 1], ages[1] = 1.2, "60-69"
    rare_pose, rare_age, common = balanced(poses, ages)[:3]
    assert min(rare_pose, rare_age) > 2 * common


def test_a_missing_source_is_named_before_any_work(tmp_path, capsys):
    names = ("fairface", "pointing04", "ict", "canonical", "scenes", "yunet")
    sources = [f"--{name}={tmp_path}" for name in names]
    assert main(["recipe", str(tmp_path / "out"), *sources]) == 1
    assert "has no fair_face/train" in capsys.readouterr().err
