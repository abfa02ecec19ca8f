"""The errors that a user can mend. Each reads as one line that names its cause."""

from collections.abc import Iterator
from contextlib import contextmanager


class HeadposeError(Exception):
    """A known failure: commands print it and exit with 1."""


class InputError(HeadposeError, ValueError):
    """An image, a file, a parameter or an argument is wrong."""


class ModelError(HeadposeError):
    """A model file is missing, damaged, foreign or too new."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import inside the block into the line that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise HeadposeError(
            f"{error.name} is not installed; in the package's source folder, "
            f'run: pip install ".[{extra}]"'
        ) from error
