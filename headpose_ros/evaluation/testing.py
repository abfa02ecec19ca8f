"""Show test images to an estimator, or to a model just trained, and collect the answers."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.datasets.samples import Dataset
from headpose_ros.estimators.correction import GllimModel
from headpose_ros.estimators.estimator import Estimator
from headpose_ros.estimators.measurement import Measurement
from headpose_ros.estimators.sflpf import SflpfModel
from headpose_ros.evaluation.conditions import Condition
from headpose_ros.evaluation.results import MIRROR, Results
from headpose_ros.features.frame import Frame, as_frame
from headpose_ros.geometry.boxes import Box, Window
from headpose_ros.geometry.camera import Camera
from headpose_ros.training.workers import parallel_map

_UNKNOWN_SIGMA_DEG = 30.0


class Prediction(NamedTuple):
    """Yaw, pitch and roll in degrees, their standard deviations, and where the face is."""

    angles: Sequence[float]
    sigmas: Sequence[float]
    window: Window


class Predictor(NamedTuple):
    """`predict` maps an image, a box and a number of passes to an answer; `fallback` stands in."""

    predict: Callable[[Frame, Box, int | None], Prediction | None]
    fallback: Sequence[float] = (0.0, 0.0, 0.0)


def of_estimator(estimator: Estimator) -> Predictor:
    """The library as users call it, which makes its own number of passes."""

    def predict(frame: Frame, box: Box, _: int | None) -> Prediction | None:
        (pose,) = estimator.estimate(frame, [box])
        if pose is None:
            return None
        angles = (pose.yaw_deg, pose.pitch_deg, pose.roll_deg)
        return Prediction(angles, pose.sigma_deg, Window.of(pose.box))

    return Predictor(predict)


def of_model(model: GllimModel | SflpfModel, mean_pose_deg: Sequence[float]) -> Predictor:
    """A model alone: no shipped weights take part, and plain angles pass no quaternion."""

    def predict(frame: Frame, box: Box, iterations: int | None) -> Prediction | None:
        if not Window.of(box).touches(frame.width, frame.height):
            return None
        if isinstance(model, SflpfModel):
            return _predict_sflpf(model, frame, Window.of(box))
        return _predict_gllim(model, frame, box, iterations)

    return Predictor(predict, mean_pose_deg)


def _predict_gllim(model: GllimModel, frame: Frame, box: Box, iterations: int | None) -> Prediction:
    ((window, pose, covariance, *_),) = model.correct(frame, [model.window(box)], iterations)
    if model.response == "angles":
        sigmas = np.degrees(np.sqrt(np.diag(covariance)))
        return Prediction(np.degrees(pose).tolist(), sigmas.tolist(), window)
    camera = Camera.assumed(frame.width, frame.height)
    head = Estimator(model).describe(Measurement(window, pose, covariance, 1.0), camera)
    return Prediction((head.yaw_deg, head.pitch_deg, head.roll_deg), head.sigma_deg, window)


def _predict_sflpf(model: SflpfModel, frame: Frame, window: Window) -> Prediction:
    ((pose, variances),) = model.answers(model.probabilities(frame, [window]))
    # Its roll is GLLiM's, which takes no part here.
    sigmas = [*np.degrees(np.sqrt(variances[:2])), _UNKNOWN_SIGMA_DEG]
    return Prediction(np.degrees(pose).tolist(), sigmas, window)


def run_test(
    dataset: Dataset,
    boxes: Sequence[Box | None],
    predictors: Sequence[Predictor],
    conditions: Sequence[Condition],
    seed: int = 0,
) -> list[Results]:
    """The results under each condition. Sample n has box n, and goes to predictor n."""

    def answers(index: int) -> Array:
        (predict, fallback), box = predictors[index], boxes[index]
        unanswered = [*fallback, *[_UNKNOWN_SIGMA_DEG] * 3, np.nan, np.nan]
        rows = np.array([unanswered] * len(conditions))
        if box is None:
            return rows
        original = dataset.samples[index].read()
        for row, condition in zip(rows, conditions, strict=True):
            random = np.random.default_rng([seed, 0, index])
            image, true_box, given = condition.apply(original, box, random)
            if answer := predict(as_frame(image), given, condition.iterations):
                row[:3] = answer.angles * (MIRROR if condition.mirrored else np.ones(3))
                row[3:6] = answer.sigmas
                row[6:] = np.subtract(answer.window[:2], Window.of(true_box)[:2])
        return rows

    table = np.stack(parallel_map(answers, range(len(dataset)), "testing"), axis=1)
    return [Results(dataset, rows[:, :3], rows[:, 3:6], rows[:, 6:]) for rows in table]
