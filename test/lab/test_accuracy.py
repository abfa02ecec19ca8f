"""The accuracy benchmark's drawings and figures."""

import numpy as np
import pytest
from skimage import data

from headpose_ros import Estimator
from headpose_ros.cli.main import main
from headpose_ros.geometry.boxes import Box
from headpose_ros.lab.bench.accuracy.hardships import HARDSHIPS, PLAIN, Photo
from headpose_ros.lab.bench.accuracy.table import Answers, measure

IMAGE, BOX = np.ascontiguousarray(data.astronaut()[..., ::-1]), Box(178, 64, 92, 112)
IMAGE.flags.writeable = False


def drawn(hardship, count):
    photo = Photo(IMAGE, BOX, Estimator.load().estimate(IMAGE, [BOX])[0].measurement.pose)
    return (HARDSHIPS[hardship](photo, np.random.default_rng(seed)) for seed in range(count))


@pytest.mark.parametrize("hardship", sorted(set(HARDSHIPS) - {PLAIN}))
def test_each_hardship_changes_the_image_or_the_box(hardship):
    (photo,) = drawn(hardship, 1)
    assert photo.box != BOX or not np.array_equal(photo.image, IMAGE)


def test_the_label_turns_with_the_image():
    assert measure("", drawn("any turn", 8), Estimator.load(), {}).answers.errors.max() < 6


def test_sure_and_wrong_needs_a_pass_a_large_error_and_a_narrow_sigma():
    yaws, sigmas, scores = [30, 30, 15, 30], [5, 5, 1, 11], [0.9, 0.4, 0.9, 0.9]
    angles, sigmas = np.outer(yaws, (1, 0, 0)), np.outer(sigmas, (1, 1, 1))
    answers = Answers(np.zeros((4, 3)), angles, sigmas, np.array(scores))
    assert answers.sure_and_wrong.tolist() == [True, False, False, False]


def test_the_command_reads_a_peer_in_the_products_axes(shared, capsys):
    files = map(str, sorted((shared / "models").glob("fsanet-*.onnx")))
    words = ["--every", "200", "--cases", PLAIN, "--fsanet", *files]
    assert main(["accuracy", str(shared / "data" / "biwi"), *words]) == 0
    header, row, *_ = capsys.readouterr().out.splitlines()
    assert header.endswith("FSA-Net")
    assert float(row.split()[-1]) < 9
