"""Worker processes as the server sees them. Each serves short jobs in the order they came, which keeps it fair."""

import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, ParamSpec, TypeVar, cast

from declab.errors import InputError
from declab.nn.cores import training_threads
from declab.progress import Unfinished, duration

P = ParamSpec("P")
T = TypeVar("T")
HUNG_AFTER_SECONDS = 600.0  # jobs are sliced, and the longest slice, the start on 2,000,000 rows, takes far less


class WorkerError(InputError):
    """A job failed or its process died."""


class JobError(WorkerError):
    """The job itself was refused or failed, so that sending it again would not help."""


class Worker:
    """One process, started on first use and again after a crash."""

    def __init__(self, threads: int = 1) -> None:
        self.line: list[object] = []  # the owners of the running job and the waiting ones
        self.process: subprocess.Popen[bytes] | None = None
        self._threads = threads
        self._turns = ThreadPoolExecutor(1)
        self._closed = False
        self.warm = False  # whether its process has answered, and so has done its slow imports

    def call(self, owner: object, job: Callable[P, T], *arguments: P.args, **options: P.kwargs) -> T:
        """Waits for its turn, then for the result. The job is a module's function, which is sent by its name."""
        request = pickle.dumps(partial(job, *arguments, **options))
        self.line.append(owner)
        try:
            while isinstance(result := self._turns.submit(self._exchange, request).result(), Unfinished):
                pass  # to the back of the line
            return cast("T", result)
        except RuntimeError as error:
            raise WorkerError("The server is shutting down.") from error
        finally:
            self.line.remove(owner)

    def close(self) -> None:
        self._closed = True
        self._end_process()

    def _exchange(self, request: bytes) -> Any:
        if self._closed:
            raise WorkerError("The server is shutting down.")
        if self.process is None or self.process.poll() is not None:
            self._end_process()
            self.process = self._start()
        process = self.process
        assert process.stdin and process.stdout
        watchdog = threading.Timer(HUNG_AFTER_SECONDS, process.kill)
        watchdog.daemon, began = True, time.monotonic()
        watchdog.start()
        try:
            pickle.dump(request, process.stdin)
            process.stdin.flush()
            succeeded, result = pickle.load(process.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError) as error:
            self._end_process()
            hung = time.monotonic() - began > 0.99 * HUNG_AFTER_SECONDS
            cause = f"gave no answer in {duration(HUNG_AFTER_SECONDS)}" if hung else "stopped unexpectedly"
            raise WorkerError(f"The worker process {cause}. The run is intact: try again.") from error
        finally:
            watchdog.cancel()
        self.warm = True
        if not succeeded:
            raise JobError(result)
        return result

    def _start(self) -> subprocess.Popen[bytes]:
        # Not multiprocessing: it would run Streamlit's stand-in for __main__ again in the child.
        names = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")
        environment = os.environ | dict.fromkeys(names, str(self._threads))
        command = [sys.executable, "-P", "-m", "declab.workers.process"]
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)

    def _end_process(self) -> None:
        process, self.process, self.warm = self.process, None, False
        if process:
            process.kill()
            with suppress(OSError), process:  # closes the pipes and waits
                pass


class Pool:
    def __init__(self, size: int) -> None:
        self.workers = [Worker(training_threads()) for _ in range(size)]
        self.leases: list[tuple[Hashable, Worker]] = []
        self._lock = threading.Lock()

    @contextmanager
    def lease(self, preferred: Worker | None = None, work: Hashable = None) -> Iterator[Worker]:
        """The worker that is doing the same `work` already, or else the least busy one.

        Among equals it is the preferred one, which holds the caller's trainer, and then one that has started.
        """
        work = work or object()

        def unsuited(worker: Worker) -> tuple[bool, int, bool, bool]:
            load = {leased for leased, holder in self.leases if holder is worker}
            return work not in load, len(load), worker is not preferred, not worker.warm

        with self._lock:
            self.leases.append(lease := (work, min(self.workers, key=unsuited)))
        try:
            yield lease[1]
        finally:
            with self._lock:
                self.leases.remove(lease)

    def close(self) -> None:
        for worker in self.workers:
            worker.close()
