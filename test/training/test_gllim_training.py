from dataclasses import replace

import numpy as np
import pytest
from support.labelled import write_labelled, write_pointing04

from headpose_ros.datasets.layouts import read_dataset
from headpose_ros.errors import InputError
from headpose_ros.features.hog import HogSettings
from headpose_ros.geometry.boxes import Window
from headpose_ros.training import gllim_samples
from headpose_ros.training.gllim_samples import copies_for, stage_samples
from headpose_ros.training.gllim_settings import DEFAULT, PAPER, with_box_noise
from headpose_ros.training.learners import train

QUICK = replace(DEFAULT, hog=HogSettings(24, (4,), 8, 0), samples=480)


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    return read_dataset(write_labelled(tmp_path_factory.mktemp("drawn"), 120))


def windows_of(dataset):
    return [Window.of(sample.box) for sample in dataset.samples]


def fit(dataset, settings=QUICK, folds=None):
    return train(dataset, windows_of(dataset), folds or [np.ones(len(dataset), bool)], settings)


def test_copies_fill_the_budget_in_pairs():
    counts = (10, 2790, 14_344, 24_000, 300_000)
    assert [copies_for(count, 24_000) for count in counts] == [32, 8, 2, 2, 1]


def test_jitter_comes_in_opposite_pairs_and_half_is_mirrored(drawn):
    responses, _, copies = stage_samples(drawn.samples, windows_of(drawn), "swing", QUICK, 1, 0)
    each = responses.reshape(len(drawn), copies, 6)
    assert each[:, 0, [2, 5]] == pytest.approx(-each[:, 1, [2, 5]])
    assert each[:, 0, :2] == pytest.approx(each[:, 2, :2] * (1, -1))


def test_the_paper_trains_with_the_noise_that_it_tests_with(drawn):
    assert with_box_noise(DEFAULT, 6.0) == DEFAULT
    settings = replace(with_box_noise(PAPER, 6.0), hog=QUICK.hog)
    responses = stage_samples(drawn.samples, windows_of(drawn), "angles", settings, 0, 0).responses
    assert responses[:, :3] == pytest.approx(drawn.angles)
    assert responses[:, 3:].std(0) * (56, 64, 1) == pytest.approx((6, 6, 0), abs=1)


def test_a_grid_of_poses_gets_a_component_each_and_an_unknown_roll(tmp_path):
    (model,) = fit(read_dataset(write_pointing04(tmp_path)))
    fine = model.stages[-1]
    assert (model.response, fine.median, len(fine.mapping.covariances)) == ("angles", True, 9)
    assert np.degrees(np.sqrt(fine.mapping.covariances[:, 2, 2])) == pytest.approx(15, abs=0.1)


def test_neither_shared_sums_nor_half_precision_change_a_folds_model(drawn, monkeypatch):
    most = np.arange(len(drawn)) < 100
    settings = replace(QUICK, samples=0)
    (alone,) = fit(drawn.subset(range(100)), settings)
    monkeypatch.setattr(gllim_samples, "_MOST_SINGLE_PRECISION_BYTES", 0)
    shared, _ = fit(drawn, settings, [most, ~most])
    features = stage_samples(drawn.samples, windows_of(drawn), "swing", settings, 1, 5).features
    ours, theirs = (model.stages[-1].mapping.mean(features) for model in (shared, alone))
    assert features.dtype == np.float16
    assert ours == pytest.approx(theirs, abs=2e-3)


def test_too_little_data_is_refused_with_the_reason(drawn):
    with pytest.raises(InputError, match=r"at least 8 images .* would have 3"):
        fit(drawn.subset(range(3)))
    with pytest.raises(InputError, match="the same angles"):
        fit(drawn.subset([0] * 20))
    with pytest.raises(InputError, match="50 components need more images than 20"):
        fit(drawn.subset(range(20)), PAPER)
