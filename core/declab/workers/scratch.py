"""A server's temporary folder. One that a killed server left behind is removed by the next."""

import shutil
import tempfile
import uuid
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

_PREFIX, _LOCK = "declab-", "in-use.lock"


class Scratch:
    def __init__(self) -> None:
        for lock in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/{_LOCK}"):
            with suppress(OSError):  # its server is running, or it is another user's
                with FileLock(lock, blocking=False):
                    pass
                remove(lock.parent)
        self.folder = Path(tempfile.mkdtemp(prefix=_PREFIX))
        self._lock = FileLock(self.folder / _LOCK, thread_local=False)  # the system frees it however the process ends
        self._lock.acquire()

    def new_path(self, suffix: str = "") -> Path:
        self.folder.mkdir(mode=0o700, exist_ok=True)  # systems clear old temporary folders
        return self.folder / f"{uuid.uuid4().hex}{suffix}"

    def close(self) -> None:
        self._lock.release()
        remove(self.folder)


def remove(*paths: Path | None) -> None:
    for path in filter(None, paths):
        with suppress(OSError):  # Windows refuses while a worker has it mapped; it goes with the scratch folder
            shutil.rmtree(path, ignore_errors=True) if path.is_dir() else path.unlink()
