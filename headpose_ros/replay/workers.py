"""Run jobs in worker processes that tidy up and end when the command ends, however it does."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Generator, Mapping
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed
from multiprocessing.connection import Connection
from typing import Any, TypeVar

import cv2
from tqdm import tqdm

from headpose_ros.errors import HeadposeError, Stopped, stopping_tidily

R = TypeVar("R")


def run_each(
    function: Callable[..., R], tasks: Mapping[int, tuple[Any, ...]], workers: int
) -> Generator[tuple[int, R | Exception], None, None]:
    """Each task's number with its result or its known error, as they finish. Close it to stop."""
    if min(workers, len(tasks)) < 2:
        yield from ((number, _attempt(function, task)) for number, task in tasks.items())
        return
    context = multiprocessing.get_context("spawn")  # OpenCV's threads do not survive a fork.
    watched, lifeline = context.Pipe(duplex=False)
    with ProcessPoolExecutor(min(workers, len(tasks)), context, _start, (watched,)) as pool:
        try:
            running = {pool.submit(_work, function, task): n for n, task in tasks.items()}
            for future in as_completed(running):
                yield running[future], future.result()
        except BrokenExecutor:
            raise HeadposeError("a worker was killed; if memory ran out, lower --jobs") from None
        except BaseException:
            lifeline.close()
            raise


def _start(watched: Connection) -> None:
    def stop_with_the_command() -> None:
        watched.poll(None)
        while True:
            os.kill(os.getpid(), signal.SIGTERM)
            time.sleep(1)

    cv2.setNumThreads(1)
    tqdm.set_lock(threading.RLock())  # Its own is a semaphore, which a stopped worker would leak.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The command passes Ctrl-C on.
    threading.Thread(target=stop_with_the_command, daemon=True).start()


def _work(function: Callable[..., R], task: tuple[Any, ...]) -> R | Exception:
    with stopping_tidily():
        try:
            return _attempt(function, task)
        except Stopped:
            os._exit(1)  # The pool would hand it the next task.


def _attempt(function: Callable[..., R], task: tuple[Any, ...]) -> R | Exception:
    try:
        return function(*task)
    except (HeadposeError, OSError) as error:
        return error
