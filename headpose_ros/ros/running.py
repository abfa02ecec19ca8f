"""The start and the end of a ROS process."""

import ctypes
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import rclpy
from rclpy.signals import SignalHandlerOptions

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # mallopt's options


def keep_freed_memory() -> None:
    """Else glibc returns each image's buffers to the kernel, and faults every page in again."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_MMAP_THRESHOLD, 32 << 20)  # its largest value, and enough for 4K
        mallopt(_TRIM_THRESHOLD, 128 << 20)


@contextmanager
def ros_running(args: list[str] | None = None) -> Iterator[Callable[[], bool]]:
    """Initialise ROS, and give a function that is true until Ctrl-C or SIGTERM.

    rclpy's own handlers would end the context at once, before the last messages are published.
    """
    received: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: received.append(number))
    rclpy.init(args=args, signal_handler_options=SignalHandlerOptions.NO)
    try:
        yield lambda: not received
    finally:
        rclpy.shutdown()
        for number in (signal.SIGINT, signal.SIGTERM):  # `ros2 launch` repeats the terminal's
            signal.signal(number, signal.SIG_IGN)
