"""The one error that users are meant to read."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

Interface = Literal["python", "command line", "page"]


class Remedy(NamedTuple):
    """An option that would get past an error. Each interface words it in its own terms."""

    purpose: str  # such as "To replace it"
    option: str  # Python's name; the flag and the page's label are derived from it
    example: str | int | bool = True

    def worded_for(self, interface: Interface) -> str:
        flag, is_switch = self.option.replace("_", "-"), self.example is True
        quoted = f'"{self.example}"' if isinstance(self.example, str) else self.example
        how = {
            "python": f"pass {self.option}={quoted}",
            "command line": f"pass --{flag}" if is_switch else f"pass --{flag} {quoted}",
            "page": f"{'tick' if is_switch else 'set'} “{flag.replace('-', ' ').capitalize()}”",
        }
        return f"{self.purpose}, {how[interface]}."


class InputError(ValueError):
    """Bad data, settings or files. Every interface shows the message alone, with no traceback."""

    def __init__(self, problem: str, remedy: Remedy | None = None) -> None:
        super().__init__(problem)
        self.problem, self.remedy = problem, remedy

    def __str__(self) -> str:
        return self.worded_for("python")

    def worded_for(self, interface: Interface) -> str:
        return f"{self.problem} {self.remedy.worded_for(interface)}" if self.remedy else self.problem


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Puts the file's name before whatever is wrong with it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path.name or path}: {error.problem}", error.remedy) from error
    except OSError as error:
        raise InputError(f"{path.name or path}: it cannot be used ({error.strerror or error}).") from error
