"""The errors that a user can mend. Each reads as one line that names its cause."""

import shlex
import signal
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class HeadposeError(Exception):
    """A known failure: commands print it and exit with 1."""


class InputError(HeadposeError, ValueError):
    """An image, a file, a parameter or an argument is wrong."""


class ModelError(HeadposeError):
    """A model file is missing, damaged, foreign or too new."""


@contextmanager
def located(origin: object) -> Iterator[None]:
    """Start the message of an `InputError` inside the block with its file, or file and row."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{origin}: {error}") from None


class Stopped(KeyboardInterrupt):
    """Ctrl-C, `kill` or a closed terminal. Its argument is the signal's number."""


@contextmanager
def stopping_tidily() -> Iterator[None]:
    """Raise `Stopped` at the first signal to stop, so drafts are removed. Ignore later ones."""

    def stop(number: int, _: object) -> None:
        for each in handlers:
            signal.signal(each, signal.SIG_IGN)
        raise Stopped(number)

    # `nohup` ignores SIGHUP, and that must hold.
    stops = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    handlers = {n: signal.getsignal(n) for n in stops if signal.getsignal(n) != signal.SIG_IGN}
    try:
        for number in handlers:
            signal.signal(number, stop)
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import inside the block into the line that installs the extra's packages."""
    try:
        yield
    except ModuleNotFoundError as error:
        module = str(error.name).partition(".")[0]
        command = shlex.join([*_pip_install(), *(_requirements(extra) or [module])])
        raise HeadposeError(f"{module} is not installed; run: {command}") from error


def _pip_install() -> list[str]:
    """For the Python that is running. Ubuntu's own refuses pip from 24.04 on, unless told."""
    managed = Path(sysconfig.get_path("stdlib"), "EXTERNALLY-MANAGED").exists()
    in_venv = sys.prefix != sys.base_prefix
    flags = ["--user", "--break-system-packages"] if managed and not in_venv else []
    return [sys.executable, "-m", "pip", "install", *flags]


def _requirements(extra: str) -> list[str]:
    """As setup.py lists them. A checkout that is not installed has no such list."""
    from importlib import metadata

    try:
        lines = [line.partition(";") for line in metadata.requires("headpose_ros") or []]
    except metadata.PackageNotFoundError:
        return []
    return [name.strip() for name, _, marker in lines if marker.strip() == f'extra == "{extra}"']
