import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import scipy.linalg

from declab.workers.pool import Worker, WorkerError


@pytest.fixture
def call():
    """Calls a function in a new worker. A hang fails the test, and does not stall the suite."""
    worker = Worker()
    with ThreadPoolExecutor(1) as caller:
        yield lambda *job: caller.submit(worker.call, None, *job).result(timeout=60)
        worker.close()


def test_a_job_that_reads_standard_input_finds_it_empty(call):
    assert call(os.read, 0, 1) == b""
    assert call(subprocess.check_output, [sys.executable, "-c", "print(len(open(0).read()), end='')"]) == b"0"


def test_a_job_that_prints_does_not_spoil_the_reply(call):
    assert call(os.write, 1, b"noise") == 5


def test_a_worker_imports_scipy(call):
    assert call(scipy.linalg.norm, [3, 4]) == 5


def test_a_hung_job_is_ended_and_the_next_one_runs(call, monkeypatch):
    assert call(abs, -1) == 1
    with monkeypatch.context() as patch, pytest.raises(WorkerError, match="no answer in 1 s"):
        patch.setattr("declab.workers.pool.HUNG_AFTER_SECONDS", 1)
        call(time.sleep, 1000)
    assert call(abs, -2) == 2
