"""A steady time from image stamps that may repeat, be zero, be out of order or jump."""

from math import isfinite

from headpose_ros.errors import InputError

MAX_GAP_S = 2.5
"""After a longer gap between images, nobody can say who is who."""
UNBROKEN_S = 0.25
"""Over a longer step, a face's motion and looks do not carry on from one image to the next."""
MOMENT_S = 0.09
"""What is not needed in every image is done this often. Stamps so close may be out of order."""


class Clock:
    """`now` only ever advances: by the stamps' step, or by the last good one if they give none."""

    def __init__(self) -> None:
        self.now = 0.0
        self.step = 1 / 30
        self._stamp: float | None = None
        self._stood_still = False

    def tick(self, stamp_s: float) -> bool:
        """Move on to the next image, and say whether it follows on from the one before."""
        stamp_s = float(stamp_s)
        if not isfinite(stamp_s):
            raise InputError(f"the image's stamp must be a finite time in seconds, not {stamp_s}")
        last, self._stamp = self._stamp, stamp_s
        step = 0.0 if last is None else stamp_s - last
        if -max(MOMENT_S, 1.5 * self.step) < step < 0:
            step = 0.0
        continuous = 0 <= step <= MAX_GAP_S
        if not continuous:
            self.step = 1 / 30
        elif step > 1e-4 and not self._stood_still:  # that time was counted while it stood still
            self.step = step
        self._stood_still = step == 0 and last is not None
        self.now += self.step
        return continuous

    def time_of(self, stamp_s: float) -> float:
        """When an earlier image was. A stamp of zero or of another clock means the newest one."""
        age = (self._stamp or 0.0) - stamp_s
        return self.now - age if 0 < age <= MAX_GAP_S else self.now
