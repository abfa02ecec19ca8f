import math
import shutil

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat
from scipy.spatial.transform import Rotation
from support.labelled import BOX, COLUMNS, draw_head, write_pointing04, write_rows

from headpose_ros.datasets.layouts import read_dataset
from headpose_ros.errors import InputError
from headpose_ros.geometry.boxes import iou
from headpose_ros.geometry.rotations import from_euler, rotate

ROW = dict(zip(COLUMNS, ["a.png", "Ann", *BOX, 10, -20, 5], strict=True))
DAMAGE = st.lists(st.tuples(st.integers(0, 400), st.integers(0, 255)), min_size=1, max_size=3)


def labelled(folder, *changes):
    cv2.imwrite(str(folder / "a.png"), draw_head((0, 0, 0)))
    write_rows(folder / "labels.csv", [(ROW | change).values() for change in ({}, *changes)])
    return read_dataset(folder)


def write_aflw(folder, name, pose_deg, **points):
    if not points:
        landmarks = np.full((3, 68), 50.0)
        landmarks[0, [0, 16]], landmarks[1, 8], landmarks[1, 17:27] = (20, 80), 90, 30
        points = {"pt3d_68": landmarks, "pt2d": np.full((2, 21), -1.0)}
    folder.mkdir(exist_ok=True)
    cv2.imwrite(str(folder / f"{name}.jpg"), draw_head((0, 0, 0)))
    pose = np.r_[np.radians(pose_deg), 200, 200, 0, 1e-3][None].astype(np.float32)
    savemat(str(folder / f"{name}.mat"), {"Pose_Para": pose, **points}, do_compression=True)


def test_labels_csv_gives_radians_and_one_spelling_of_a_person(tmp_path):
    first, second = labelled(tmp_path, {"subject": "ANN", "image": ".\\a.png"}).samples
    assert (first.box, first.subject, second.subject) == (BOX, "Ann", "Ann")
    assert np.degrees(first.angles) == pytest.approx((10, -20, 5))
    assert second.read().shape == (96, 96, 3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"image": "b.png"}, r"there is no image .*b\.png"),
        ({"image": "b" * 5000}, "there is no image"),
        ({"image": "labels.csv"}, "not an image"),
        ({"pitch_deg": 91}, "pitch_deg is 91, outside -90 to 90"),
        ({"yaw_deg": "left"}, "yaw_deg is 'left'"),
        ({"box_width": 0.4}, "box_width is 0.4"),
        ({"box_x": 500}, "the box is outside the 96x96 image"),
    ],
)
def test_a_bad_row_is_named(tmp_path, change, message):
    with pytest.raises(InputError, match=rf"labels\.csv, row 3: .*{message}"):
        labelled(tmp_path, change).samples[1].read()


def test_an_empty_or_missing_folder_is_named(tmp_path):
    with pytest.raises(InputError, match=r"no labelled images; expected a labels\.csv"):
        read_dataset(tmp_path)
    with pytest.raises(InputError, match="nowhere: no such folder"):
        read_dataset(tmp_path / "nowhere")


def test_pointing04_has_centred_boxes_and_opposite_signs(shared):
    dataset = read_dataset(shared / "data" / "pointing04")
    assert (dataset.layout, len(dataset), dataset.has_roll) == ("pointing04", 2790, False)
    lowest, turned = dataset.samples[:2]
    assert lowest.box == (192 - 63, 237 - 47, 126, 94)
    assert turned.path.name == "person01101-60-90.jpg"
    assert np.degrees(turned.angles) == pytest.approx((90, 60, 0))
    assert len({(sample.subject, sample.sequence) for sample in dataset.samples}) == 30


@pytest.mark.parametrize("suffix", ["jpg", "txt"])
def test_pointing04_misses_neither_half_of_a_pair(tmp_path, suffix):
    write_pointing04(tmp_path, 1, (0,), (15,))
    (tmp_path / "Person01" / f"person01200+15+0.{suffix}").unlink()
    with pytest.raises(InputError, match=rf"person01200\+15\+0\.{suffix}"):
        read_dataset(tmp_path)


def test_native_biwi_agrees_with_the_converted_labels(shared):
    native = read_dataset(shared / "data" / "biwi_native")
    crops = read_dataset(shared / "data" / "biwi")
    assert np.degrees(native.angles) == pytest.approx(np.degrees(crops.angles[:3]), abs=0.01)
    assert [(s.subject, s.frame) for s in native.samples] == [("F01", n) for n in (4, 5, 6)]
    assert iou(native.samples[0].box, (302, 208, 83, 115)) > 0.75  # YuNet's box
    assert len(crops.every(10)) == 1429


@pytest.mark.parametrize(
    ("stored", "ours"),
    [((0, 30, 0), (-30, 0, 0)), ((20, 0, 0), (0, -20, 0)), ((0, 0, 10), (0, 0, -10))],
)
def test_aflw2000_signs(tmp_path, stored, ours):
    write_aflw(tmp_path, "a", stored)
    assert np.degrees(read_dataset(tmp_path).angles[0]) == pytest.approx(ours, abs=1e-4)


@given(st.tuples(*[st.integers(-98, 98)] * 3))
def test_aflw2000_nose_and_scalp_point_where_its_matrix_says(tmp_path, stored):
    write_aflw(tmp_path, "a", stored)
    pitch, yaw, roll = np.radians(stored)
    x, y, z = map(Rotation.from_rotvec, np.diag([-pitch, yaw, roll]))
    relative = from_euler(*read_dataset(tmp_path).samples[0].angles)
    for in_face, in_optical in (((1, 0, 0), (0, 0, -1)), ((0, 0, 1), (0, -1, 0))):
        towards, right, up = rotate(relative, in_face)
        assert (right, -up, -towards) == pytest.approx((x * y * z).apply(in_optical), abs=1e-5)


def test_aflw2000_boxes_and_filter(tmp_path):
    write_aflw(tmp_path, "a", (0, 98.9, 0))
    write_aflw(tmp_path, "b", (0, 0, 0), pt2d=np.array([[-1, 10, 40.0], [-1, 20, 60]]))
    for index, pose in enumerate(np.eye(3) * -99.1):
        write_aflw(tmp_path, f"c{index}", pose)
    (tmp_path / "Code").mkdir()
    savemat(str(tmp_path / "Code" / "Model_Shape.mat"), {"mu": 0})
    dataset = read_dataset(tmp_path)
    assert [sample.box for sample in dataset.samples] == [(20, 15, 60, 75), (10, 20, 30, 40)]
    assert "3 of 5" in dataset.notes[0]


def test_300w_lp_is_read_from_its_folders(tmp_path):
    for part in ("AFW", "HELEN_Flip"):
        write_aflw(tmp_path / part, "a_0", (0, 10, 0))
    write_aflw(tmp_path / "landmarks", "a_0_pts", (0, 0, 0))
    assert [sample.path.parent.name for sample in read_dataset(tmp_path).samples] == [
        *("AFW", "HELEN_Flip")
    ]


def survives(folder, path, damage):
    original = path.read_bytes()
    data = bytearray(original)
    for place, value in damage:
        data[place % len(data)] = value
    path.write_bytes(data)
    try:
        samples = read_dataset(folder).samples
        return all(math.isfinite(x) for sample in samples for x in (*sample.box, *sample.angles))
    except InputError as error:
        return str(folder) in str(error)
    finally:
        path.write_bytes(original)


@given(DAMAGE)
def test_damaged_labels_give_finite_samples_or_a_known_error(tmp_path_factory, damage):
    table, aflw, pointing = (tmp_path_factory.mktemp("fuzz") for _ in range(3))
    labelled(table)
    write_aflw(aflw, "a", (1, 2, 3))
    write_pointing04(pointing, 1, (0,), (0,))
    assert survives(table, table / "labels.csv", damage)
    assert survives(aflw, aflw / "a.mat", damage)
    assert survives(pointing, pointing / "Person01" / "person01100+0+0.txt", damage)


@pytest.mark.parametrize("name", ["rgb.cal", "frame_00004_pose.txt"])
@given(damage=DAMAGE.map(lambda pairs: [(at, b"0-9.e \xff"[v % 7]) for at, v in pairs]))
def test_damaged_biwi_gives_finite_samples_or_a_known_error(shared, tmp_path, name, damage):
    for path in (shared / "data" / "biwi_native" / "01").iterdir():
        shutil.copyfile(path, tmp_path / path.name)
    assert survives(tmp_path, tmp_path / name, damage)
