import json

import cv2
import numpy as np
import pytest
from support.labelled import BOX, draw_head, write_labelled, write_rows

from headpose_ros import Estimator
from headpose_ros.cli.main import main
from headpose_ros.datasets.layouts import read_dataset


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    return write_labelled(tmp_path_factory.mktemp("drawn"))


def command(capsys, *words):
    assert main([*map(str, words), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_a_gllim_model_learns_faces_that_the_shipped_one_never_saw(drawn, tmp_path, capsys):
    printed = command(capsys, "train", drawn, "-o", tmp_path / "own.npz")
    assert (printed["count"], printed["held_out"]["count"]) == (60, 20)
    assert printed["held_out"]["rotation_error_deg"] < 8
    estimator = Estimator.load(gllim_model=tmp_path / "own.npz")
    canvas = np.pad(draw_head((30, -22, 12), 1), ((50, 50), (70, 70), (0, 0)), "edge")
    (pose,) = estimator.estimate(canvas, [(BOX[0] + 74, BOX[1] + 47, 62, 62)])
    assert (pose.yaw_deg, pose.pitch_deg, pose.roll_deg) == pytest.approx((30, -22, 12), abs=6)
    assert pose.box == pytest.approx((BOX[0] + 70, BOX[1] + 50, *BOX[2:]), abs=3)


def test_an_sflpf_model_is_trained_on_photographs_and_scored(shared, tmp_path, capsys):
    data = [shared / "data" / "biwi", "--method", "sflpf"]
    command(capsys, "train", *data, "--every", 40, "-o", tmp_path / "own.npz")
    scores = command(capsys, "evaluate", *data, "--every", 97, "--model", tmp_path / "own.npz")
    assert max(scores["yaw_mae_deg"], scores["pitch_mae_deg"]) < 10


@pytest.mark.parametrize(
    ("factors", "doubt"),
    [((57.3, 57.3, 57.3), ""), ((57.3, -57.3, 57.3), "pitch runs against"), (1, "not radians")],
)
def test_labels_of_another_convention_are_doubted(shared, tmp_path, capsys, factors, doubt):
    samples = read_dataset(shared / "data" / "biwi").every(300).samples
    rows = [[s.path, s.subject, *s.box, *np.multiply(s.angles, factors)] for s in samples * 2]
    write_rows(tmp_path / "labels.csv", rows)
    words = ["train", str(tmp_path), "--method", "sflpf", "-o", str(tmp_path / "own.npz")]
    assert main(words) == 0
    said = [line for line in capsys.readouterr().err.splitlines() if "headpose:" in line]
    assert [doubt in line for line in said] == [True] * bool(doubt)


@pytest.mark.parametrize("command", ["train", "evaluate"])
@pytest.mark.parametrize(
    ("mistake", "doubt"),
    [
        (lambda x, y, w, h, a, b, c: (x, y, w, h, b, a, c), "yaw and pitch seem to be swapped"),
        (lambda x, y, w, h, *angles: (x + w / 2, y + h / 2, w, h, *angles), "the box's centre"),
        (lambda x, y, w, h, *angles: (x, y, x + w, y + h, *angles), "the opposite corner"),
        (lambda x, y, w, h, *angles: (y, x, h, w, *angles), "x and y seem to be swapped"),
    ],
)
def test_mistaken_columns_are_named(shared, tmp_path, capsys, command, mistake, doubt):
    rows = []
    for number, sample in enumerate(read_dataset(shared / "data" / "biwi").every(400).samples):
        cv2.imwrite(
            str(tmp_path / f"{number}.jpg"), np.pad(sample.read(), ((40, 200), (160, 20), (0, 0)))
        )
        box = np.add(sample.box, (160, 40, 0, 0))
        rows.append([f"{number}.jpg", "", *mistake(*box, *np.degrees(sample.angles))])
    write_rows(tmp_path / "labels.csv", rows)
    output = ["--method", "sflpf", "-o", tmp_path / "own.npz"] if command == "train" else []
    assert main([command, str(tmp_path), "--json", *map(str, output)]) == 0
    printed = capsys.readouterr()
    [note] = json.loads(printed.out)["notes"]
    assert doubt in note
    assert note in printed.err


def test_nothing_is_overwritten_unasked_or_left_after_a_failure(drawn, tmp_path, capsys):
    (tmp_path / "own.npz").write_text("mine")
    assert main(["train", str(drawn), "-o", str(tmp_path / "own.npz")]) == 1
    assert "--overwrite" in capsys.readouterr().err
    broken = write_labelled(tmp_path / "broken", 12)
    (broken / "4.png").write_text("not a picture")
    assert main(["train", str(broken), "-o", str(tmp_path / "own.npz"), "--overwrite"]) == 1
    assert "labels.csv, row 6" in capsys.readouterr().err
    assert (tmp_path / "own.npz").read_text() == "mine"
