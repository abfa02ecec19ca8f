from dataclasses import replace

import numpy as np
import pytest

from headpose_ros.datasets.layouts import read_dataset
from headpose_ros.detectors.skin import SkinDetector
from headpose_ros.errors import InputError, ModelError
from headpose_ros.estimators.model_file import read_model, write_model
from headpose_ros.estimators.sflpf import SflpfModel
from headpose_ros.features.frame import ArrayFrame
from headpose_ros.features.patch import cut_patches
from headpose_ros.features.steerable import SteerableSettings
from headpose_ros.geometry.boxes import Window
from headpose_ros.lab.papers.sflpf_departures import DEPARTURES
from headpose_ros.training.sflpf import DEFAULT, PAPER, fit_chi_square, fit_sflpf
from headpose_ros.training.sflpf_poses import discrete_poses

POSES = np.radians([(yaw, 0, 0) for yaw in (-30, -15, 0, 15, 30)])
SMALL = replace(DEFAULT, features=SteerableSettings(size=16, cells=3))


def stripes(count, size=16, seed=0, noise=25):
    """Patches of noisy stripes, whose direction is the pose, give or take."""
    random = np.random.default_rng(seed)
    classes = np.arange(count) % len(POSES)
    turn = (2 * POSES[classes, 0] + random.normal(0, 0.2, count))[:, None, None]
    y, x = np.mgrid[:size, :size] - size / 2
    waves = 128 + 60 * np.sin(0.8 * (x * np.cos(turn) + y * np.sin(turn)))
    return np.clip(waves + random.normal(0, noise, waves.shape), 0, 255).astype(np.uint8), classes


def literal_log_likelihoods(train, classes, test, threshold, clip):
    """Eq. 9 to 16, a pose and a sample at a time."""
    poses = range(classes.max() + 1)
    means = [train[classes == k].mean(0) for k in poses]
    variances = [np.diag(np.cov(train[classes == k].T)) for k in poses]

    def rho(v, k):
        terms = zip(v, means[k], variances[k], strict=True)
        return sum(clip((a - e) ** 2 / s, threshold**2) for a, e, s in terms) / len(v)

    nearest = [min((rho(v, k), k) for k in poses) for v in train]
    logs = np.empty((len(test), len(poses)))
    for k in poses:
        own = np.array([distance for distance, pose in nearest if pose == k])
        d = 2 * own.mean() ** 2 / ((own**2).mean() - own.mean() ** 2)
        delta = np.sqrt(own.mean() / d)
        logs[:, k] = [-d * np.log(delta) - rho(v, k) / (2 * delta**2) for v in test]
    return logs


@pytest.mark.parametrize("robust", [False, True])
def test_the_paper_settings_equal_the_literal_equations(robust):
    settings = replace(PAPER, features=replace(PAPER.features, size=8), robust=robust)
    (patches, classes), (others, _) = stripes(100, 8), stripes(10, 8, seed=1)
    model = fit_sflpf(patches, classes, POSES, settings)
    train, test = model.steerable(patches), model.steerable(others)
    expected = literal_log_likelihoods(
        train.astype(float), classes, test, settings.threshold, min if robust else max
    )
    logs = -model.rates * model.templates.distances(test) - model.log_normalisers
    np.testing.assert_allclose(logs, expected, rtol=1e-3, atol=0.05)
    assert model.choose(model.classify(others)).tolist() == expected.argmax(1).tolist()


def test_moments_recover_a_chi_square():
    random = np.random.default_rng(0)
    distances = np.full((100_000, 2), 1e3)
    distances[::2, 0] = 0.3**2 * random.chisquare(12, 50_000)
    distances[1::2, 1] = 2.0**2 * random.chisquare(5, 50_000)
    rates, log_normalisers = fit_chi_square(distances, pooled=False)
    assert rates == pytest.approx([1 / (2 * 0.3**2), 1 / (2 * 2.0**2)], rel=0.03)
    assert log_normalisers == pytest.approx([12 * np.log(0.3), 5 * np.log(2.0)], rel=0.04)


@pytest.mark.parametrize(("count", "projected"), [(400, False), (3000, True)])
def test_probabilities_are_calibrated_on_new_samples(count, projected):
    model = fit_sflpf(*stripes(count), POSES, SMALL)
    assert (model.templates.projection is not None) == projected
    patches, classes = stripes(3000, seed=1)
    probabilities = model.classify(patches)
    right = (probabilities.argmax(1) == classes).mean()
    assert 0.7 < right < 0.95
    assert probabilities.max(1).mean() == pytest.approx(right, abs=0.05)
    np.testing.assert_allclose(probabilities.sum(1), 1)


def test_the_median_lies_between_two_likely_poses():
    model = fit_sflpf(*stripes(50), POSES, SMALL)
    split = np.array([[0.4, 0.0, 0.25, 0.0, 0.35]])
    assert model.choose(split) == [2]
    assert replace(model, median=False).choose(split) == [0]


def test_an_answer_s_variance_is_its_cell_s_and_grows_little_with_a_far_tail():
    model = fit_sflpf(*stripes(50), POSES, SMALL)
    (pose, sure), (_, tailed) = model.answers(np.array([[1.0, 0, 0, 0, 0], [0.9, 0, 0, 0, 0.1]]))
    assert pose == tuple(POSES[0])
    assert np.degrees(np.sqrt(sure)) == pytest.approx([15 / 12**0.5, 15 / 12**0.5, 0])
    assert np.degrees(np.sqrt(tailed[0] - sure[0])) == pytest.approx(6 * (np.pi / 2) ** 0.5)


def test_poses_without_samples_are_left_out():
    patches, classes = stripes(100)
    model = fit_sflpf(patches[classes != 1], classes[classes != 1], POSES, SMALL)
    np.testing.assert_array_equal(model.poses, POSES[[0, 2, 3, 4]])


@pytest.mark.parametrize("groups", [np.zeros(10), np.arange(10) % 5, np.arange(10), None])
def test_two_samples_a_pose_are_enough_however_they_are_grouped(groups):
    patches, classes = stripes(10)
    model = fit_sflpf(patches, classes, POSES, SMALL, groups=groups)
    assert (model.classify(patches).argmax(1) == classes).mean() >= 0.7


@pytest.mark.parametrize("settings", [DEFAULT, PAPER])
def test_blank_patches_give_finite_probabilities(settings):
    patches = np.zeros((20, *[settings.features.size] * 2), np.uint8)
    model = fit_sflpf(patches, np.arange(20) % 5, POSES, settings)
    assert np.isfinite(model.classify(stripes(3, settings.features.size)[0])).all()


def test_unusable_training_data_is_named():
    patches, classes = stripes(5)
    with pytest.raises(InputError, match="two images"):
        fit_sflpf(patches, classes, POSES, SMALL)
    with pytest.raises(InputError, match="the data has 1"):
        fit_sflpf(patches, classes * 0, POSES, SMALL)
    with pytest.raises(InputError, match="40x40"):
        fit_sflpf(patches, classes, POSES)


@pytest.mark.parametrize("count", [50, 1500])
def test_a_saved_model_answers_the_same(tmp_path, count):
    patches, classes = stripes(count)
    model = fit_sflpf(patches, classes, POSES, SMALL, response="swing", corrected=True)
    model.save(tmp_path / "model.npz")
    loaded = SflpfModel.load(tmp_path / "model.npz")
    np.testing.assert_array_equal(loaded.classify(patches), model.classify(patches))
    assert (loaded.response, loaded.corrected, loaded.median) == ("swing", True, True)
    assert loaded.template_pictures().shape == (5, 3, 3, 3)


@pytest.mark.parametrize("name", ["poses", "means", "variances", "rates", "projection"])
def test_a_file_whose_arrays_disagree_is_refused(tmp_path, name):
    path = tmp_path / "model.npz"
    fit_sflpf(*stripes(1500), POSES, SMALL).save(path)
    with read_model(path, "sflpf") as (meta, arrays):
        write_model(path, "sflpf", meta, {**arrays, name: arrays[name][1:]})
    with pytest.raises(ModelError, match="damaged"):
        SflpfModel.load(path)


def test_repeated_poses_are_kept():
    angles = np.tile(POSES, (3, 1))
    classes, poses = discrete_poses(angles)
    np.testing.assert_allclose(poses[classes], angles, atol=1e-8)


def test_continuous_angles_fall_on_the_nearest_well_filled_cell():
    angles = np.radians([*np.random.default_rng(0).uniform(-20, 20, (500, 3)), (85, 3, 0)])
    classes, poses = discrete_poses(angles)
    assert len(poses) == 16
    assert np.degrees(np.abs(poses[classes] - angles))[:-1, :2].max() <= 5
    assert np.degrees(poses[classes[-1]]) == pytest.approx((15, 5, 0))


def test_clear_on_pointing04_beats_the_paper_with_given_and_skin_boxes(shared):
    dataset = read_dataset(shared / "data" / "pointing04")
    patches = []
    for sample in dataset.samples:
        frame = ArrayFrame(sample.read())
        windows = [Window.of(sample.box), Window.of(SkinDetector().detect(frame)[0])]
        patches.append(cut_patches(frame, windows, DEFAULT.features.size, DEFAULT.margin))
    first = np.array([sample.sequence == "1" for sample in dataset.samples])
    classes, poses = discrete_poses(dataset.angles)
    for boxes, paper in zip(np.swapaxes(patches, 0, 1), [(8.7, 10.1), (9.6, 12.4)], strict=True):
        model = fit_sflpf(boxes[first], classes[first], poses)
        answers = model.poses[model.choose(model.classify(boxes[~first]))]
        errors = np.degrees(np.abs(answers - dataset.angles[~first])).mean(0)
        assert (errors[:2] < paper).all()


def test_the_departures_lead_from_the_paper_to_the_default():
    first, *_, last = DEPARTURES.values()
    assert (first, last) == (PAPER, DEFAULT)
