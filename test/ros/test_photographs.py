"""Real photographs go in over DDS, and the right quaternions and labels come back."""

import csv
import os
import subprocess
import sys

import cv2
import numpy as np
import pytest
from support.scenes import CAMERA, PORTRAIT, biwi_face, biwi_runs, scene

from headpose_ros.datasets.layouts import read_dataset
from headpose_ros.estimators.labels import Directions
from headpose_ros.geometry import rotations
from headpose_ros.geometry.boxes import Window
from headpose_ros.geometry.camera import Camera
from headpose_ros.messages.inputs import quaternion_of

METHODS = pytest.mark.parametrize("method", ["gllim", "sflpf"])


def look(rig, image, box):
    rig.cut()
    return rig.show(image, [box], frames=2)


@METHODS
def test_pointing04_comes_back_with_its_labels_and_signs(rig, shared, method):
    assert not rig.set(method=method)
    samples = read_dataset(shared / "data" / "pointing04").samples
    # Its labels are marker directions, which people reach in part with their eyes.
    wanted = {(0, 0), (60, 0), (-60, 0), (0, 60), (0, -60), (60, 60), (-60, -60)}
    chosen = [s for s in samples if tuple(np.degrees(s.angles[:2]).round()) in wanted][::4]
    right = 0
    for sample in chosen:
        seen = look(rig, sample.read(), sample.box)
        yaw, pitch, _ = np.degrees(sample.angles)
        right += seen.label == Directions().label(yaw, pitch)
        if seen.ids and yaw:
            assert seen.yaw * yaw > 0, sample.path
        if seen.ids and pitch:
            assert seen.pitch * pitch > 0, sample.path
    assert len(chosen) > 50 and right / len(chosen) > 0.7


@METHODS
def test_biwi_comes_back_as_its_quaternions(rig, shared, method):
    assert not rig.set(method=method)
    samples = [sample for run in biwi_runs(shared) for sample in run][::250]
    errors, right = [], 0
    for sample in samples:
        image = sample.read()
        seen = look(rig, image, sample.box)
        if not seen.ids:
            continue
        centre = Window.of(sample.box)
        ray = Camera.assumed(image.shape[1], image.shape[0]).ray(centre.x, centre.y)
        truth = rotations.to_camera(rotations.from_euler(*sample.angles), ray)
        errors.append(rotations.angle_between(quaternion_of(seen.orientation.quaternion), truth))
        right += seen.label == Directions().label(*np.degrees(sample.angles[:2]))
    assert len(errors) >= 0.95 * len(samples)
    assert np.degrees(np.mean(errors)) < {"gllim": 9, "sflpf": 13}[method]
    assert right / len(samples) > 0.72


def test_a_tilted_head_has_a_roll_of_the_same_sign(rig):
    image, (box,) = scene((PORTRAIT, 320, 240))
    upright = look(rig, image, box).roll
    for degrees in (-20, 20):  # OpenCV turns counter-clockwise too
        turned = cv2.warpAffine(image, cv2.getRotationMatrix2D((320, 240), degrees, 1), (640, 480))
        assert look(rig, turned, box).roll - upright == pytest.approx(degrees, abs=4)


def test_the_quaternion_allows_for_the_line_of_sight_and_the_angles_do_not(rig):
    middle, aside = (look(rig, *_one(x)) for x in (320, 560))
    assert aside.yaw == pytest.approx(middle.yaw, abs=3)
    off_axis = np.arctan(240 / Camera.assumed(640, 480).fx)
    between = rotations.angle_between(middle.quaternions[0], aside.quaternions[0])
    assert between == pytest.approx(off_axis, abs=np.radians(3))
    assert rotations.angle_between(middle.quaternions[0], (0.5, 0.5, -0.5, 0.5)) < np.radians(20)


def _one(x):
    image, (box,) = scene((PORTRAIT, x, CAMERA.cy))
    return image, box


def test_a_track_survives_a_turn_into_profile(rig, shared):
    run = max(biwi_runs(shared), key=lambda run: max(abs(s.angles[0]) for s in run))
    peak = int(np.argmax([abs(sample.angles[0]) for sample in run]))
    ids, yaws = set(), []
    for number, sample in enumerate(run[max(peak - 40, 0) : peak + 20]):
        image, boxes = scene((type(PORTRAIT)(sample.read(), sample.box), 320, 240))
        seen = rig.show(image, boxes if number % 10 == 0 else None)
        ids.add(tuple(seen.ids))
        yaws.append(seen.yaw * np.sign(run[peak].angles[0]))
    assert len(ids) == 1 and max(yaws) > 60


@METHODS
def test_a_model_trained_from_a_labels_csv_runs_in_the_node(bench, shared, tmp_path, method):
    # The labels' yaw is turned round, which no shipped model could answer by chance.
    rows = [s for run in biwi_runs(shared) for s in run if s.sequence in ("01", "02", "03")][::6]
    with (tmp_path / "labels.csv").open("w", newline="") as file:
        table = csv.writer(file)
        box, angles = ("box_x", "box_y", "box_width", "box_height"), ("yaw_deg", "pitch_deg")
        table.writerow(["image", *box, *angles, "roll_deg"])
        table.writerows([s.path, *s.box, *np.degrees(s.angles) * (-1, 1, 1)] for s in rows)
    model = tmp_path / "own.npz"
    train = ["train", tmp_path, "--method", method, "--output", model]
    train += ["--components", "10"] if method == "gllim" else []
    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # more only wait on a busy machine
    subprocess.run([sys.executable, "-m", "headpose_ros", *train], check=True, env=one_thread)

    node = bench.rig({"method": method, f"{method}_model": model})
    for yaw, label in ((40, "right"), (-40, "left")):
        face = biwi_face(shared, "02", yaw_deg=yaw)
        seen = look(node, face.image, face.box)
        assert seen.yaw == pytest.approx(-yaw, abs=18)
        assert label in seen.label
