"""From the detector's boxes to new faces. A promising box is looked at until it is tracked."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from headpose_ros.detectors.base import Proposal
from headpose_ros.geometry.boxes import Window
from headpose_ros.tracking.association import Candidate, overlaps_any
from headpose_ros.tracking.evidence import ODDS_ON_A_CHEST, is_on_a_chest, odds_in_search
from headpose_ros.tracking.finder import FaceFinder

_SURE_PROPOSAL, _PROMISING_PROPOSAL = 0.9, 0.5
_RETRIES, _RETRY_S, _MOST_LEADS = 5, 0.15, 4


class _Lead(NamedTuple):
    window: Window
    least_odds: float
    has_passed: bool
    """Whether the face score has ever passed there."""
    retries: int
    due_at: float


class Leads:
    """A dim or blurred face passes both scores in some images only."""

    def __init__(self) -> None:
        self._leads: deque[_Lead] = deque(maxlen=_MOST_LEADS)

    def weigh(
        self,
        finder: FaceFinder,
        proposals: Sequence[Proposal],
        area: float,
        people: Sequence[Window],
        now: float,
    ) -> list[Candidate]:
        """The faces in the boxes that a search of so many pixels found, beside these people."""
        candidates, faces = [], list(people)
        for proposal in proposals:
            window = proposal.window
            on_a_chest, least = is_on_a_chest(window, faces), odds_in_search(window, area)
            found = finder.in_proposal(proposal, ODDS_ON_A_CHEST if on_a_chest else least)
            falls_short = not (found and found.detected)
            if falls_short and proposal.score >= _SURE_PROPOSAL and not on_a_chest:
                found = finder.at_another_turn(proposal, least) or found
            if found:
                candidates.append(found)
            if found and found.detected:
                faces.append(window)
            if proposal.score >= _PROMISING_PROPOSAL and not on_a_chest:
                self._leads.append(_Lead(window, least, bool(found), _RETRIES, now + _RETRY_S))
        return candidates

    def pursue(self, finder: FaceFinder, people: Sequence[Window], now: float) -> list[Candidate]:
        """Try the oldest lead, if it is due. It ends early if neither score has seen a face."""
        if not self._leads or self._leads[0].due_at > now:
            return []
        window, least, has_passed, retries, _ = self._leads.popleft()
        if overlaps_any(window, people):
            return []
        proposal = finder.proposal_at(window)
        found = proposal and finder.in_proposal(proposal, least)
        has_passed |= bool(found)
        if retries > 1 and (proposal or has_passed):
            window = proposal.window if proposal else window
            self._leads.append(_Lead(window, least, has_passed, retries - 1, now + _RETRY_S))
        return [found] if found else []
