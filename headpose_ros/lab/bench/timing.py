"""CPU time on one core, taken in turns, so that a busy machine slows every case alike."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from statistics import median
from typing import Any

import cv2
from threadpoolctl import threadpool_limits
from tqdm import trange

Row = dict[str, Any]
"""A line of a table: its name, and figures."""
_TURN_S, _TURN_CALLS = 0.01, 3


@dataclass(frozen=True)
class Case:
    """A piece of work. Its time is divided by `faces`."""

    name: str
    run: Callable[[], object]
    faces: int = 1


@contextmanager
def one_thread() -> Iterator[None]:
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        cv2.setNumThreads(threads)


def measure(cases: Sequence[Case], peer: Case | None, rounds: int) -> list[Row]:
    """The medians over the rounds, the peer's first. A ratio is to its time in the same round."""
    entrants = [peer, *cases] if peer else cases
    with one_thread():
        table = [
            [_turn(case) for case in entrants]
            for _ in trange(rounds, unit="round", leave=False, disable=None)
        ]
    return [
        {
            "name": case.name,
            "microseconds": 1e6 * median(row[column] for row in table),
            "ratio": median(row[column] / row[0] for row in table) if peer else None,
        }
        for column, case in enumerate(entrants)
    ]


def _turn(case: Case) -> float:
    """Mean seconds a face, so that work which is done only now and then counts too."""
    case.run()  # refills the caches that the other cases have used
    calls, spent, start = 0, 0.0, time.process_time()
    while spent < _TURN_S or calls < _TURN_CALLS:
        case.run()
        calls, spent = calls + 1, time.process_time() - start
    return spent / calls / case.faces
