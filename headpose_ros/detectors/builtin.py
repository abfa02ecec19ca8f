"""The detector that ships in the package: a cascade of two small networks.

The proposer slides over each octave of an image pyramid. Each place that it picks is cut from the
frame, set upright and shown to the larger verifier, which scores it and refines its box.
"""

from collections.abc import Iterator
from math import atan2, cos, exp, log, remainder, sin, sqrt, tau
from typing import NamedTuple

import cv2
import numpy as np

from headpose_ros.arrays import OneBlasThread
from headpose_ros.detectors.base import Proposal, Thumbnail, Wanted, anywhere, without_repeats
from headpose_ros.detectors.network import Layer, Network, log_grey, standardised
from headpose_ros.estimators.model_file import read_model, shipped_model, write_model
from headpose_ros.features.frame import Frame
from headpose_ros.features.patch import cut_patches
from headpose_ros.files import PathLike
from headpose_ros.geometry.boxes import Region, Window

LEGIBLE = 12
"""The proposer learns from faces of this many pixels wide to twice as many."""
_SOUGHT = 14  # a search makes its smallest face so wide, since at 12 px a third are missed
LEVEL_SIDE = 19.0
"""The side of the square window that the proposer's answers refer to, in a level's pixels."""
MARGIN = 1.7
"""The verifier sees this many sides of a window."""
_LEAST_PROPOSED, _LEAST_VERIFIED = 0.55, 0.25
_HOPELESS = -2.0  # log-odds
_PROPOSER_WEIGHT = 0.25  # the weight of its log-odds, beside the verifier's
_ASPECT = 0.8  # of a face's box, which has the area of its square window
_USUAL_PIXELS = 480 * 270  # so that the default search starts at 22 px in 640x480, and 37 in 720p
_MOST_OVERLAP = 0.35
_MOST_CANDIDATES = 512
_BATCH = 16  # patches, whose maps then stay in the processor's cache
_KIND = "detector"


class Hit(NamedTuple):
    """Where a network looked, and the square window of the face that it saw there."""

    cell: Window
    window: Window
    log_odds: float


class BuiltinDetector:
    name = "builtin"

    def __init__(self, proposer: Network, verifier: Network) -> None:
        self.proposer, self.verifier = proposer, verifier

    @classmethod
    def load(cls, path: PathLike | None = None) -> "BuiltinDetector":
        """By default the shipped weights."""
        with read_model(path or shipped_model(_KIND), _KIND) as (strides, arrays):
            values = {key: array.astype(np.float32) for key, array in arrays.items()}
            networks = {
                name: Network(
                    [
                        Layer(values[f"{name}.{index}"], values[f"{name}.{index}.bias"], stride)
                        for index, stride in enumerate(strides[name])
                    ]
                )
                for name in strides
            }
            return cls(**networks)

    def save(self, path: PathLike, overwrite: bool = True) -> None:
        strides, arrays = {}, {}
        for name, network in (("proposer", self.proposer), ("verifier", self.verifier)):
            strides[name] = [layer.stride for layer in network.layers]
            for index, layer in enumerate(network.layers):
                arrays[f"{name}.{index}"] = layer.weights.astype(np.float16)
                arrays[f"{name}.{index}.bias"] = layer.bias
        write_model(path, _KIND, strides, arrays, overwrite)

    def detect(
        self,
        frame: Frame,
        region: Region | None = None,
        min_face: float | None = None,
        max_face: float | None = None,
        wanted: Wanted = anywhere,
    ) -> list[Proposal]:
        thumbnail = Thumbnail(frame, region, min_face, _SOUGHT, _USUAL_PIXELS, grey=True)
        with OneBlasThread():
            hits = propose(self.proposer, thumbnail, max_face)
            hits = [hit for hit in hits if wanted(hit.window)][:_MOST_CANDIDATES]
            faces = [
                face
                for start in range(0, len(hits), _BATCH)
                for face in self._verify(frame, hits[start : start + _BATCH])
                if wanted(face.window)
            ]
        return without_repeats(sorted(faces, key=lambda face: -face.score))

    def _verify(self, frame: Frame, hits: list[Hit]) -> Iterator[Proposal]:
        """The verifier looks at each window, and unless it is hopeless, at the corrected one."""
        firsts = self._look(frame, [hit.window for hit in hits])
        hopeful = [first.window for first in firsts if first.log_odds > _HOPELESS]
        seconds = iter(self._look(frame, hopeful))
        for hit, first in zip(hits, firsts, strict=True):
            last = next(seconds) if first.log_odds > _HOPELESS else first
            proposed = max(hit.log_odds, 0)
            log_odds = (first.log_odds + last.log_odds) / 2 + _PROPOSER_WEIGHT * proposed
            if log_odds > _log_odds(_LEAST_VERIFIED):
                x, y, side, _, angle = last.window
                box = Window(x, y, side * sqrt(_ASPECT), side / sqrt(_ASPECT)).box
                yield Proposal.of(box, 1 / (1 + exp(-log_odds)), angle)

    def _look(self, frame: Frame, windows: list[Window]) -> list[Hit]:
        if not windows:
            return []
        patches = cut_patches(frame, windows, self.verifier.field, MARGIN)
        return list(map(_hit, windows, self.verifier(standardised(patches))[:, 0, 0].tolist()))


def propose(
    proposer: Network,
    thumbnail: Thumbnail,
    max_face: float | None = None,
    least_score: float = _LEAST_PROPOSED,
) -> list[Hit]:
    """The places in the frame that may hold a face, the likeliest first."""
    hits, stride = [], proposer.stride
    rim = (proposer.field - stride) // 2  # puts each answer in the middle of a cell of the level
    # The outermost cells serve only faces that a side cuts, which matter at the frame's edge.
    rims = [rim if at_edge else rim - stride for at_edge in thumbnail.at_edge]
    for level, (left, top, step_x, step_y) in thumbnail.octaves(max_face):
        before, above, beside, below = rims
        below += _shortfall(proposer, above + level.shape[0] + below)
        beside += _shortfall(proposer, before + level.shape[1] + beside)
        padded = cv2.copyMakeBorder(level, above, below, before, beside, cv2.BORDER_REPLICATE)
        left, top = left + (rim - before) * step_x, top + (rim - above) * step_y
        grid = proposer(log_grey(padded)[None])[0]
        side = LEVEL_SIDE * sqrt(step_x * step_y)
        for row, column in np.argwhere(grid[..., 0] > _log_odds(least_score)).tolist():
            x, y = left + (column + 0.5) * stride * step_x, top + (row + 0.5) * stride * step_y
            hits.append(_hit(Window(x, y, side, side), grid[row, column].tolist()))
    boxes, odds = [hit.window.box for hit in hits], [exp(min(hit.log_odds, 50)) for hit in hits]
    return [hits[index] for index in np.ravel(cv2.dnn.NMSBoxes(boxes, odds, 0, _MOST_OVERLAP))]


def _shortfall(network: Network, length: int) -> int:
    """How many pixels a picture's side lacks, to give a whole number of answers."""
    return max(network.field - length, (network.field - length) % network.stride)


def _log_odds(score: float) -> float:
    return log(score / (1 - score))


def _hit(cell: Window, answer: list[float]) -> Hit:
    x, y, side, _, angle = cell
    log_odds, across, down, log_size, turn_cos, turn_sin = answer
    x += side * (across * cos(angle) + down * sin(angle))
    y += side * (down * cos(angle) - across * sin(angle))
    side *= exp(log_size)
    angle = remainder(angle + atan2(turn_sin, turn_cos), tau)
    return Hit(cell, Window(x, y, side, side, angle), log_odds)
