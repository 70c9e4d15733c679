import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from declab.runs.pool import Worker


@pytest.fixture
def call():
    """Calls a function in a new worker. A hang fails the test, and does not stall the suite."""
    worker = Worker()
    with ThreadPoolExecutor(1) as caller:
        yield lambda *job: caller.submit(worker.call, None, *job).result(timeout=60)
        worker.close()


def test_a_job_that_reads_standard_input_finds_it_empty(call):
    assert call("os:read", 0, 1) == b""
    assert call("sys:stdin.read") == ""
    assert call("subprocess:check_output", [sys.executable, "-c", "print(len(open(0).read()), end='')"]) == b"0"


def test_a_job_that_prints_does_not_spoil_the_reply(call):
    assert call("os:write", 1, b"noise") == 5


def test_a_worker_imports_scipy(call):
    assert call("scipy.linalg:norm", [3, 4]) == 5
