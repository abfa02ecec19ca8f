"""The way from the SFLPF paper to the default settings, one change at a time."""

from dataclasses import replace
from typing import Any

from headpose_ros.training.sflpf import DEFAULT, PAPER, SflpfSettings

_OWN = DEFAULT.features
_CHANGES: dict[str, dict[str, Any]] = {
    "as in the paper": {},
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


def _accumulate() -> dict[str, SflpfSettings]:
    steps, settings = {}, PAPER
    for name, change in _CHANGES.items():
        steps[name] = settings = replace(settings, **change)
    return steps


DEPARTURES = _accumulate()
"""Each step keeps those before it, and the last gives `DEFAULT`."""
