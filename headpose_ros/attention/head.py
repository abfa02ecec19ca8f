"""What the tracker reports: a tracked head, and what it does."""

from typing import NamedTuple

from headpose_ros.attention.cones import attention_of
from headpose_ros.attention.scene import ELSEWHERE, ROBOT, Scene
from headpose_ros.estimators.pose import lazy
from headpose_ros.tracking.pose import TrackedPose


class Behaviour(NamedTuple):
    focus: tuple[str, ...] = ()
    looks_at: str = ELSEWHERE
    probability: float = 1.0
    gesture: str = ""


class Observation(NamedTuple):
    """One image's scene, and each face's behaviour in it by id.

    A head's behaviour depends on the others, so it is entered once all of them are in the scene.
    """

    scene: Scene
    behaviours: dict[str, Behaviour]


class TrackedHead(TrackedPose):
    """One person's head in one image, filtered over time."""

    observation: Observation | None = None
    """Without one, it looks at nothing and makes no gesture."""

    @lazy
    def _behaviour(self) -> Behaviour:
        return self.observation.behaviours[self.id] if self.observation else Behaviour()

    @property
    def looks_at(self) -> str:
        """Exactly one of `robot`, `face:<id>`, `target:<name>` and `elsewhere`."""
        return self._behaviour.looks_at

    @property
    def looks_at_probability(self) -> float:
        return self._behaviour.probability

    @property
    def gesture(self) -> str:
        """`nod` or `shake` in the one image in which it is recognised, else empty."""
        return self._behaviour.gesture

    @lazy
    def attention(self) -> dict[str, float]:
        """How likely each thing lies in the cone around its direction, likeliest first."""
        return attention_of(self, self.observation.scene) if self.observation else {}

    @property
    def focus(self) -> tuple[str, ...]:
        """The keys of `attention` that have been in that cone for the dwell time."""
        return self._behaviour.focus

    @property
    def attending(self) -> bool:
        """Whether the robot is one of them."""
        return ROBOT in self._behaviour.focus
