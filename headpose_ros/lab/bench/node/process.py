"""A ROS program as a child process, for the benchmarks and the tests."""

import ctypes
import json
import os
import random
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO

NODE = (sys.executable, "-m", "headpose_ros.ros.main")
_SET_PARENT_DEATH_SIGNAL = 1  # prctl's option


def isolate() -> None:
    """Keep this process and its children on loopback, in a ROS domain that is not in use."""
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        os.environ.pop(name, None)
    domains = random.SystemRandom().sample(range(1, 101), 100)
    os.environ["ROS_DOMAIN_ID"] = str(next(filter(_is_free, domains)))


def _is_free(domain: int) -> bool:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as attempt:
        try:
            attempt.bind(("127.0.0.1", 7410 + 250 * domain))  # its first participant's port
        except OSError:
            return False
    return True


def ros_arguments(parameters: Mapping[str, object], remaps: Mapping[str, str]) -> list[str]:
    words = ["--ros-args"]
    for name, value in parameters.items():
        words += ["-p", f"{name}:={json.dumps(value, default=str, ensure_ascii=False)}"]
    for name, target in remaps.items():
        words += ["-r", f"{name}:={target}"]
    return words


class Child:
    """It ends with the `with` block, and with this process even if that is killed."""

    def __init__(self, command: Sequence[str], log: IO[bytes] | None = None) -> None:
        prctl = ctypes.CDLL(None).prctl
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,  # a Ctrl-C is for the parent, which may not be done with it
            preexec_fn=lambda: prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGTERM),
        )

    def __enter__(self) -> "Child":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    def stop(self) -> int:
        """Press Ctrl-C, and return the exit code."""
        self.process.send_signal(signal.SIGINT)
        try:
            return self.process.wait(20)
        except subprocess.TimeoutExpired:
            self.process.kill()
            return self.process.wait()

    def cpu_s(self) -> float:
        """The CPU time of all its threads so far."""
        return time.clock_gettime(~self.process.pid << 3 | 2)  # as clock_getcpuclockid makes it

    def memory_mb(self, kind: str = "VmRSS") -> float:
        """A line of /proc/PID/status, such as `VmRSS`, `VmHWM` or `RssAnon`."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition(f"{kind}:")[2].split()[0]) * 1024 / 1e6
