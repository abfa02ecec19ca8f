"""The start and the end of a ROS process."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import rclpy
from rclpy.signals import SignalHandlerOptions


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
