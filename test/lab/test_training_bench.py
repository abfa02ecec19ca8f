import pytest

from headpose_ros.lab.bench import training


def test_em_and_its_inversion_agree_with_xllim(capfd):
    pytest.importorskip("xllim")
    rows = {row["name"]: row for row in training.em_rows((200, 20, 2, 3))}
    assert rows["diagonal noise"]["gap"] < 1e-6
    assert not capfd.readouterr().out


def test_training_is_measured_in_a_process_of_its_own():
    (row,) = training.scaling_rows((12,))
    assert row["name"] == "12 images"
    assert min(row["cpu_s"], row["peak_mb"]) > 0
