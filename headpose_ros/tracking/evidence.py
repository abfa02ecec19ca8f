"""How much the detector and the face score must say together, for a box to be somebody."""

from collections.abc import Sequence
from math import exp, radians

from headpose_ros.detectors.base import Proposal
from headpose_ros.estimators.measurement import Measurement
from headpose_ros.estimators.search import turn_surprise
from headpose_ros.geometry.boxes import Window
from headpose_ros.tracking.options import TrackerOptions

LEAST_ODDS = 30.0
ODDS_ON_A_CHEST = 10_000.0  # prints and hands are there
_BOWED, _LEGIBLE_PX = radians(25), 40
_UNKNOWN = radians(20) ** 2


def is_legible(found: Measurement, options: TrackerOptions) -> bool:
    """Whether it is surely a face, or at least has a direction that is worth reporting."""
    return found.face_score >= options.sure_score or found.swing_variance < _UNKNOWN


def agree(
    proposal: Proposal, found: Measurement, options: TrackerOptions, least_odds: float = 1.0
) -> bool:
    """Whether the detector's odds, times the face score's over the least, reach these.

    They never do for a reading that is not legible.
    """
    least = options.min_face_score
    pro = proposal.score * found.face_score * (1 - least)
    contra = (1 - proposal.score) * (1 - found.face_score) * least
    return pro >= least_odds * contra and is_legible(found, options)


def may_start(
    proposal: Proposal, found: Measurement, options: TrackerOptions, least_odds: float
) -> bool:
    """Whether this may start a track. `least_odds` are those for an upright face."""
    # To both scores, hair above a neck looks like a bowed face. A real one that is large enough
    # to be legible leaves no doubt.
    may_be_nape = abs(found.pose[0]) > _BOWED and found.window.width > _LEGIBLE_PX
    if may_be_nape and found.face_score < options.sure_score:
        return False
    return agree(proposal, found, options, least_odds * exp(turn_surprise(found.window.angle)))


def odds_in_search(window: Window, area: float) -> float:
    """The more places of this size a search of so many pixels had, the better the odds must be."""
    return max(LEAST_ODDS, area / (window.width * window.height))


def is_on_a_chest(window: Window, faces: Sequence[Window]) -> bool:
    return any(
        abs(window.x - face.x) < face.width and 1 < (window.y - face.y) / face.width < 4
        for face in faces
    )
