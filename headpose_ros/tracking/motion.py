"""Where a face is in the image, and where it is going."""

from collections import deque
from math import exp, log, sqrt

from headpose_ros.geometry.boxes import Window
from headpose_ros.geometry.rotations import Vector, wrap
from headpose_ros.tracking.clock import UNBROKEN_S

_SURPRISE = 0.12  # of the side: an error of this size is motion, not noise
_QUICK_S, _STEADY_S, _SLOW_S = 0.06, 0.2, 0.6  # the lags of the filters


class Motion:
    """`window` is where the face is expected, and after `correct` where it was found."""

    __slots__ = ("_foreseen_s", "_path", "drift", "shown_size", "size", "window")

    def __init__(self, window: Window, now: float) -> None:
        self.window = window
        self.size = self.shown_size = sqrt(window.width * window.height)
        """The side that cuts the next patch, and a quicker one that gives the range."""
        self.drift: Vector = (0.0, 0.0, 0.0)
        """Each second: pixels across, pixels down, and the growth of the side's logarithm."""
        self._foreseen_s = 0.0
        self._path = deque([(now, window)], maxlen=160)

    def predict(self, step: float) -> None:
        if step <= UNBROKEN_S:
            x, y, width, height, angle = self.window
            across, down, growth = self.drift
            scale = exp(growth * step)
            self.size *= scale
            self.window = Window(
                x + across * step, y + down * step, width * scale, height * scale, angle
            )
            self._foreseen_s += step

    def correct(self, found: Window, now: float, smoothing: float, crowded: bool) -> None:
        """`crowded` keeps the speed steady, since a face in front drags the window behind it."""
        expected, step = self.window, now - self._path[-1][0]
        x, y, width, height, angle = found
        dx, dy, size = x - expected.x, y - expected.y, sqrt(width * height)
        surprise = (dx * dx + dy * dy) / (_SURPRISE * size) ** 2
        span = step + (_SLOW_S if crowded else _STEADY_S / (1 + surprise))
        across, down, growth = self.drift
        unforeseen, self._foreseen_s = step - self._foreseen_s, 0.0
        dx, dy = dx - across * unforeseen, dy - down * unforeseen

        before = self.shown_size
        self.shown_size += (size - before) * step / (step + _QUICK_S * smoothing)
        growth += (log(self.shown_size / before) - growth * step) / (step + 2 * _STEADY_S)
        self.drift = (across + dx / span, down + dy / span, growth)

        # Size and turn are smoothed before they cut the next patch, which keeps it from drifting.
        gain = step / (step + _SLOW_S) + ((size - self.size) / (2 * _SURPRISE * size)) ** 2
        self.size += (size - self.size) * min(gain, 1.0)
        scale = self.size / size
        angle -= wrap(angle - expected.angle) * _QUICK_S / (step + _QUICK_S)
        self.window = Window(x, y, width * scale, height * scale, angle)
        self._path.append((now, self.window))

    def reshape(self, window: Window) -> None:
        """Take the size and turn of a window that was found afresh, and not by following."""
        self.size = self.shown_size = sqrt(window.width * window.height)
        self.window = window._replace(x=self.window.x, y=self.window.y)

    def carry(self, window: Window) -> None:
        """Go where the camera's own motion has put the face. That is no motion of the face's."""
        scale = window.width / self.window.width
        self.size *= scale
        self.shown_size *= scale
        self.window = window

    def at(self, time: float) -> Window:
        """Where it was found in the image nearest to an earlier time."""
        best, gap = self.window, 1e9
        for then, window in reversed(self._path):
            if abs(then - time) > gap:
                break
            best, gap = window, abs(then - time)
        return best
