"""How GLLiM learns from labelled images: by default, and as its paper describes."""

from dataclasses import dataclass, replace

from headpose_ros.features.hog import PAPER_HOG, HogSettings


@dataclass(frozen=True)
class Jitter:
    """The standard deviations of the errors that one stage's training windows are given.

    `shift` is in window sides and `shift_px` in source pixels; `growth` is of the log of the
    size, and `turn` in radians.
    """

    shift: float = 0.0
    growth: float = 0.0
    turn: float = 0.0
    shift_px: float = 0.0


COARSE = Jitter(0.08, 0.08, 0.1)
FINE = Jitter(0.03, 0.03, 0.05)
_FINE_HOG = HogSettings(96, (8, 4), 0, 8, soft=True, normalisation="blocks")


@dataclass(frozen=True)
class GllimSettings:
    """docs/papers.md says what each departure from `PAPER` gains.

    stages: a model has one stage for each jitter, and makes `iterations` passes.
    square: make each box a square of its area, instead of stretching the patch over it.
    upright: learn swing and twist on windows that undo the twist, half of them mirrored, if the
        data has roll.
    samples: about how many windows a stage learns from, as jittered copies of the images.
    components: K. With None, one for each pose if the labels are a few poses that repeat, and
        else as many as the data can fill.
    start_on_pose: start EM from a mixture on yaw and pitch, not on the box's correction too.
    temperature: divides the log-weights of the posterior's components.
    median: where each pose has its component, answer with the posterior's median.
    residual_step: elsewhere, how much of a ridge regression of the last stage's errors on the
        features is added to its experts.
    floor_deg: is added in quadrature to each angle's standard deviation.
    """

    hog: HogSettings = _FINE_HOG
    margin: float = 1.15
    stages: tuple[Jitter, ...] = (COARSE, FINE)
    iterations: int = 3
    square: bool = False
    upright: bool = True
    samples: int = 24_000
    components: int | None = None
    start_on_pose: bool = True
    noise: str = "shared"
    shrinkage: float = 0.7
    em_iterations: int = 3
    temperature: float = 8.0
    median: bool = True
    residual_step: float = 0.7
    floor_deg: float = 3.0


DEFAULT = GllimSettings()
PAPER = GllimSettings(
    hog=PAPER_HOG,
    margin=1.0,
    stages=(Jitter(),),
    iterations=1,
    upright=False,
    samples=0,
    components=50,
    start_on_pose=False,
    noise="isotropic",
    shrinkage=1e-3,
    em_iterations=10,
    temperature=1.0,
    median=False,
    residual_step=0.0,
    floor_deg=0.0,
)
"""The paper names neither the form of the noise nor the number of EM iterations."""


def with_box_noise(settings: GllimSettings, noise_px: float) -> GllimSettings:
    """Train with the test's noise, as the paper does, unless the settings have their own jitter."""
    if settings.stages != PAPER.stages:
        return settings
    return replace(settings, stages=(Jitter(shift_px=noise_px),))
