"""The start and the end of a ROS process."""

import ctypes
import gc
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import cv2
import rclpy
from rclpy.signals import SignalHandlerOptions
from threadpoolctl import threadpool_limits

try:
    from rclpy.experimental.events_executor import EventsExecutor as Executor
except ImportError:  # Humble, and early Jazzy
    from rclpy.executors import SingleThreadedExecutor as Executor

_SIGNAL_S = 0.25  # the longest that a signal waits
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # mallopt's options


def tune_process() -> None:
    """Settings of the whole process that save a node which handles images much of its CPU."""
    # Worker threads would spin between frames for longer than a frame's work takes.
    cv2.setNumThreads(1)
    threadpool_limits(1)
    # Else glibc returns each image's buffers to the kernel, and faults every page in again.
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


def spin(node: Any, running: Callable[[], bool]) -> None:
    """Spin a node on the cheapest executor that there is, then destroy it."""
    executor = Executor()
    executor.add_node(node)
    gc.freeze()  # a full collection over all that was imported would stall a frame
    try:
        while running():
            executor.spin_once(_SIGNAL_S)
    finally:
        executor.shutdown()
        node.destroy_node()
