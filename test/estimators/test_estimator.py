"""The shipped models, through the library's front door."""

import json
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from skimage import data
from threadpoolctl import threadpool_info, threadpool_limits

from headpose_ros import Camera, Estimator, HeadposeError, angles_deg
from headpose_ros.arrays import OneBlasThread
from headpose_ros.datasets.layouts import read_dataset
from headpose_ros.estimators.estimator import MAX_BOXES
from headpose_ros.estimators.model_file import shipped_model
from headpose_ros.features.frame import ArrayFrame
from headpose_ros.geometry import rotations
from headpose_ros.geometry.boxes import Window, iou

PORTRAIT = cv2.cvtColor(data.astronaut(), cv2.COLOR_RGB2BGR)
FACE = (178, 64, 92, 112)
methods = pytest.mark.parametrize("method", ["gllim", "sflpf"])


def estimate(image=PORTRAIT, box=FACE, camera=None, **options):
    return Estimator.load(**options).estimate(image, [box], camera)[0]


def apart_deg(a, b):
    return np.degrees(rotations.angle_between(a.relative, b.relative))


@methods
def test_a_portrait_looks_at_the_camera(method):
    pose = estimate(method=method)
    assert (pose.label, pose.face_score > 0.9, pose.label_probability > 0.5) == ("frontal", 1, 1)
    assert angles_deg(pose.quaternion, pose.ray) == pytest.approx(np.degrees(pose.angles))
    assert np.linalg.norm(pose.quaternion) == pytest.approx(1)
    numbers = (*pose.quaternion, *pose.position, *pose.sigma_deg, *pose.box, pose.face_score)
    assert {type(number) for number in numbers} == {float}


@methods
@pytest.mark.parametrize("turn_deg", [-35, 25])
def test_turning_the_picture_counter_clockwise_adds_roll(method, turn_deg):
    turned = cv2.warpAffine(PORTRAIT, cv2.getRotationMatrix2D((224, 120), turn_deg, 1), (512, 512))
    gained = estimate(turned, method=method).roll_deg - estimate(method=method).roll_deg
    assert gained == pytest.approx(turn_deg, abs=3)


@methods
@pytest.mark.parametrize("turn_deg", [-150, -90, 70, 115, 180])
def test_a_face_is_found_at_any_turn(method, turn_deg):
    turned = cv2.warpAffine(PORTRAIT, cv2.getRotationMatrix2D((224, 120), turn_deg, 1), (512, 512))
    pose, upright = estimate(turned, method=method), estimate()
    gained = np.degrees(rotations.wrap(pose.measurement.pose[2] - upright.measurement.pose[2]))
    assert (gained - turn_deg + 180) % 360 - 180 == pytest.approx(0, abs=4)
    assert (pose.face_score > 0.9, iou(pose.box, upright.box) > 0.85) == (True, True)


def test_a_quick_try_takes_the_windows_own_turn_and_no_other():
    frame, window = ArrayFrame(PORTRAIT[::-1, ::-1]), Window(512 - 224, 512 - 120, 92, 112)
    wrong, right = Estimator.load().acquire(frame, [window, window._replace(angle=3)], False)
    assert wrong.face_score < 0.5 < right.face_score
    assert wrong.descriptor.shape == right.descriptor.shape


def test_a_poor_box_is_corrected_unless_that_is_switched_off():
    poor = (185, 75, 120, 120)
    good, mended = estimate(), estimate(box=poor)
    assert iou(good.box, mended.box) > 0.9 > iou(good.box, poor)
    assert apart_deg(good, mended) < 3
    assert estimate(box=poor, max_iterations=0).box == pytest.approx(poor)


def test_grey_and_other_memory_layouts_give_the_same_pose():
    grey = cv2.cvtColor(PORTRAIT, cv2.COLOR_BGR2GRAY)
    for image in (grey, np.asfortranarray(grey), grey[..., None], data.astronaut()[..., ::-1]):
        assert apart_deg(estimate(image), estimate()) < 0.01


def test_the_camera_changes_the_quaternion_and_range_but_not_the_angles():
    ahead, aside = (estimate(camera=Camera(f, f, cx, 120)) for f, cx in ((600, 224), (300, 524)))
    assert aside.angles == ahead.angles
    assert np.degrees(rotations.angle_between(ahead.quaternion, aside.quaternion)) == (
        pytest.approx(45, abs=1)
    )
    assert 0.8 < ahead.position[2] < 1.1
    assert aside.position[0] == pytest.approx(-aside.position[2], rel=0.05)


def test_sigmas_and_covariance_are_those_of_drawn_poses():
    estimator, base = Estimator.load(), estimate()
    measurement = base.measurement._replace(pose=(0.5, -0.9, 0.3))
    pose = estimator.describe(measurement, base.camera)
    draws = np.random.default_rng(0).multivariate_normal(
        measurement.pose, measurement.covariance, 4000
    )
    drawn = [estimator.describe(measurement._replace(pose=d), base.camera) for d in draws.tolist()]
    assert np.degrees([d.angles for d in drawn]).std(0) == pytest.approx(pose.sigma_deg, rel=0.06)
    turns = Rotation.from_quat([d.quaternion for d in drawn])
    spread = np.cov((turns * Rotation.from_quat(pose.quaternion).inv()).as_rotvec().T)
    np.testing.assert_allclose(pose.covariance[3:, 3:], spread, atol=0.08 * spread.max())


def test_uncertainty_widens_for_small_blurred_and_covered_faces():
    covered = PORTRAIT.copy()
    covered[120:185, 170:280] = 90
    small = cv2.resize(PORTRAIT, None, fx=0.2, fy=0.2, interpolation=cv2.INTER_AREA)
    blurred = cv2.GaussianBlur(PORTRAIT, (0, 0), 5)
    for pose in (estimate(covered), estimate(blurred), estimate(small, np.array(FACE) * 0.2)):
        assert sum(pose.sigma_deg) > sum(estimate().sigma_deg) + 0.1


@pytest.mark.parametrize("image", [data.brick(), data.coffee(), np.zeros((400, 400), np.uint8)])
def test_other_things_score_low(image):
    boxes = [(x, y, 90, 110) for x in (20, 140, 260) for y in (20, 140, 260)]
    assert np.mean([p.face_score for p in Estimator.load().estimate(image, boxes)]) < 0.15


@pytest.mark.parametrize("passes", [0, 1, 2])
def test_the_face_score_means_the_same_with_few_passes(passes):
    estimator = Estimator.load(max_iterations=passes)
    boxes = [(x, y, 90, 110) for x in range(20, 400, 60) for y in range(20, 400, 60)]
    assert np.mean([p.face_score > 0.5 for p in estimator.estimate(data.brick(), boxes)]) < 0.03
    assert estimate(max_iterations=passes).face_score > 0.9


def test_each_box_has_its_place_in_the_answer():
    boxes = [(600, 0, 50, 50), FACE, (10, 10, 0, 5), (10, 10, -5, -5), (np.nan, 0, 5, 5), FACE]
    poses = Estimator.load().estimate(PORTRAIT, np.array(boxes))
    assert [pose is not None for pose in poses] == [False, True, False, False, False, True]
    assert Estimator.load().estimate(PORTRAIT, []) == []


@methods
@given(st.tuples(*[st.floats() | st.floats(-600, 600)] * 4))
def test_any_box_gives_finite_numbers_or_none(method, box):
    pose = estimate(box=box, method=method)
    assert pose is None or np.isfinite([*pose.quaternion, *pose.position, *pose.sigma_deg]).all()


def test_the_label_may_come_from_the_other_estimator_or_from_its_grid():
    mixed = estimate(label_method="sflpf")
    assert mixed.angles == estimate().angles
    alone = estimate(method="sflpf", max_iterations=5)  # as many passes as GLLiM may take
    assert mixed.label_probabilities == alone.label_probabilities
    pose = estimate(method="sflpf", label_set="grid")
    yaw, pitch = map(int, pose.label.removeprefix("yaw").split("_pitch"))
    assert (yaw, pitch) == pytest.approx((pose.yaw_deg, pose.pitch_deg), abs=5)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Estimator.load("cnn"), "'method' cannot be 'cnn'.*gllim.*sflpf"),
        (lambda: Estimator.load(max_iterations=-2), "max_iterations"),
        (lambda: Estimator.load(gllim_model=shipped_model("sflpf")), "kind sflpf"),
        (lambda: Estimator.load().estimate(PORTRAIT, FACE), "list of"),
        (lambda: Estimator.load().estimate(PORTRAIT, [FACE] * (MAX_BOXES + 1)), "limit"),
    ],
)
def test_mistakes_are_named(call, cause):
    with pytest.raises(HeadposeError, match=cause):
        call()


def test_blas_has_one_thread_inside_the_guard_and_its_own_after():
    def threads():
        return min(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")

    with threadpool_limits(2, "blas"):
        before = threads()
        with OneBlasThread():
            assert threads() == 1
        assert threads() == before


def test_the_library_imports_nothing_heavy():
    code = "import sys, headpose_ros as h; h.Estimator.load('sflpf'); print(*sys.modules)"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not {"rclpy", "scipy", "matplotlib", "rosbags", "skimage"} & set(run.stdout.split())


def test_the_weights_stay_under_ten_megabytes():
    assert sum(shipped_model(kind).stat().st_size for kind in ("gllim", "sflpf")) < 10e6


@pytest.mark.parametrize(
    ("method", "limit_deg", "labels"), [("gllim", 5.5, 0.88), ("sflpf", 7, 0.8)]
)
def test_accuracy_on_biwi(shared, method, limit_deg, labels):
    estimator, errors, right = Estimator.load(method), [], []
    for sample in read_dataset(shared / "data" / "biwi").every(10).samples:
        (pose,) = estimator.estimate(sample.read(), [sample.box])
        errors.append(rotations.angle_between(pose.relative, rotations.from_euler(*sample.angles)))
        right.append(
            pose.label == estimator.conventions.labels.label(*np.degrees(sample.angles[:2]))
        )
    assert np.degrees(np.mean(errors)) < limit_deg
    assert np.mean(right) > labels


def test_the_same_image_gives_the_same_bits():
    litter, quaternions = [], set()
    for size in range(40):
        litter.append(np.empty(12_000 + 4 * size, np.float32))  # shifts where buffers land
        quaternions.add(estimate().quaternion)
    assert len(quaternions) == 1


@methods
@pytest.mark.parametrize(("version", "image"), [(1, PORTRAIT), (2, PORTRAIT[:, :255])])
def test_stored_model_files_still_give_their_poses(method, version, image):
    stored = Path(__file__).parent / "stored"
    expected = json.loads((stored / f"poses-{version}.json").read_text())[method]
    files = {f"{kind}_model": stored / f"{kind}-{version}.npz" for kind in ("gllim", "sflpf")}
    pose = estimate(image, method=method, **files)
    found = [pose.yaw_deg, pose.pitch_deg, pose.roll_deg, *pose.sigma_deg, *pose.box]
    assert found == pytest.approx(expected, abs=0.5)
