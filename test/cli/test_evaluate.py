import json
import re

import cv2
import numpy as np
import pytest
from scipy.io import savemat
from scipy.spatial.transform import Rotation
from support.labelled import write_labelled, write_pointing04

from headpose_ros.cli.main import main
from headpose_ros.datasets.layouts import read_dataset


def evaluate(capsys, *words):
    assert main(["evaluate", *map(str, words), "--json"]) == 0
    return json.loads(capsys.readouterr().out, parse_constant=pytest.fail)


def test_the_shipped_model_is_scored_under_every_condition(shared, capsys):
    scores = evaluate(capsys, shared / "data" / "biwi", "--every", 200, "--robustness")
    assert scores["count"] == sum(person["count"] for person in scores["subjects"].values())
    assert 0 < scores["roll_std_deg"] < 10
    assert scores["yaw_mae_deg"] < scores["rotation_error_deg"] < 9
    assert 0 <= scores["robustness"]["mirrored"]["change_deg"] < 7
    assert scores["robustness"]["mouth covered"]["pitch_sigma_deg"] > scores["pitch_sigma_deg"]


def test_photographs_in_aflw2000s_layout_score_as_with_their_own_labels(shared, tmp_path, capsys):
    for index, sample in enumerate(read_dataset(shared / "data" / "biwi").every(200).samples):
        face_axes = np.array([[0, 1, 0], [0, 0, -1], [-1, 0, 0]])
        optical = face_axes @ Rotation.from_euler("ZYX", sample.angles).as_matrix() @ face_axes.T
        pose = Rotation.from_matrix(optical).as_euler("XYZ") * (-1, 1, 1)
        x, y, width, height = np.add(sample.box, (50, 50, 0, 0))
        corners = [[x, x + width], [y, y + height]]
        savemat(str(tmp_path / f"{index}.mat"), {"Pose_Para": pose[None], "pt2d": corners})
        padded = np.pad(sample.read(), ((50, 50), (50, 50), (0, 0)), "edge")
        cv2.imwrite(str(tmp_path / f"{index}.jpg"), padded)
    own = evaluate(capsys, shared / "data" / "biwi", "--every", 200)["rotation_error_deg"]
    assert evaluate(capsys, tmp_path)["rotation_error_deg"] == pytest.approx(own, abs=0.5)


def test_detected_boxes_are_matched_to_the_label(shared, yunet, monkeypatch, capsys):
    monkeypatch.setenv("HEADPOSE_DETECTOR_MODEL", str(yunet))
    scores = evaluate(capsys, shared / "data" / "biwi_native", "--boxes", "detected")
    assert (scores["count"], scores["unanswered"]) == (3, 0)
    assert scores["rotation_error_deg"] < 12


def test_clear_with_the_skin_locator(tmp_path, capsys):
    words = [write_pointing04(tmp_path), "--method", "sflpf", "--protocol", "seen"]
    scores = evaluate(capsys, *words, "--boxes", "skin")
    assert (scores["count"], scores["unanswered"], scores["roll_labelled"]) == (27, 0, False)
    assert scores["rotation_error_deg"] < 5
    assert "nearest_neighbour" not in scores


def test_the_report_is_whole_self_contained_and_keeps_names_as_text(tmp_path, capsys):
    data = write_labelled(tmp_path / "<i>", people=("<script>x</script>", r"$\frac$"))
    words = ["evaluate", str(data), "--protocol", "seen", "--published", "--components", "2"]
    words += ["--report", str(tmp_path / "page.html")]
    assert main(words) == 0
    assert re.search(r"nearest neighbour +30 +\d+\.\d\d ± ", capsys.readouterr().out)
    page = (tmp_path / "page.html").read_text()
    assert len(re.findall("<h2>", page)) == 6
    assert set(re.findall(r'(?:src|href)="([^;"]*)', page)) == {"data:image/png", "data:image/jpeg"}
    assert "&lt;script&gt;x" in page
    assert not re.search("<script|<i>", page)
    assert main(words) == 1
    assert "--overwrite" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--protocol seen --model m.npz", "--model cannot go with --protocol"),
        ("--components 5", "--components needs --protocol"),
        ("--protocol seen --folds 3", "--folds needs --protocol unseen"),
        ("--protocol seen --method sflpf --noise diagonal", "--noise is for --method gllim"),
        ("--model missing.npz", "missing.npz"),
    ],
)
def test_an_option_that_would_be_ignored_is_refused(tmp_path, capsys, words, message):
    assert main(["evaluate", str(write_labelled(tmp_path, 3)), *words.split()]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
