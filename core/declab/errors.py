"""The one error that users are meant to read."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class InputError(ValueError):
    """Bad data, settings or files. Every interface shows the message alone, with no traceback."""


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Puts the file's name before whatever is wrong with it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path.name or path}: {error}") from error
    except OSError as error:
        raise InputError(f"{path.name or path}: it cannot be used ({error.strerror or error}).") from error
