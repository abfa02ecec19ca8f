"""The way from the SFLPF paper to the default settings, one change at a time."""

from dataclasses import replace
from itertools import accumulate
from typing import Any

from headpose_ros.training.sflpf import DEFAULT, PAPER

_OWN = DEFAULT.features
_CHANGES: dict[str, dict[str, Any]] = {
    "one chi-square for all poses": {"likelihood": "pooled"},
    "variances shrunk towards their mean": {"variance_prior": DEFAULT.variance_prior},
    "the threshold caps a difference": {"robust": True, "threshold": DEFAULT.threshold},
    "finer filters, pooled in normalised cells": {
        "features": replace(_OWN, orientations_deg=PAPER.features.orientations_deg)
    },
    "evenly spaced orientations": {"features": _OWN},
    "a wider patch": {"margin": DEFAULT.margin},
    "calibrated on held-out people": {"likelihood": "calibrated"},
    "the median, not the arg max": {"median": True},
    "discriminant axes, with plenty of data": {"axes": DEFAULT.axes},
}

_STEPS = accumulate(_CHANGES.values(), lambda last, change: replace(last, **change), initial=PAPER)
DEPARTURES = dict(zip(["as in the paper", *_CHANGES], _STEPS, strict=True))
"""Each step keeps those before it, and the last gives `DEFAULT`."""
