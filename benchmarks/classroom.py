"""A class on one loopback server. Thirty browsers would fill the cores, so visitors speak Streamlit's protocol."""

import json
import random
import re
import secrets
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import ClientConnection, connect

from benchmarks.results import Case, Result
from benchmarks.speed import timed
from declab import Settings
from declab.live.run import LiveRun
from declab.live.shared_data import builtin_dataset
from declab.serving.access import COOKIE
from declab.workers.backend import Backend
from tests.driving import Server, serve

_VISITORS = 30
_LESSON = "learn", "lesson=frozen-encoder"


def cases() -> Iterator[Case]:
    yield Case("classroom", {"runs": "equal"}, _equal_runs)
    yield Case("classroom", {"runs": "different"}, _different_runs)


class Visitor:
    """Runs pages over the websocket, and follows the page's board as its script would."""

    def __init__(self, server: Server, stack: ExitStack) -> None:
        self._stack, self._address = stack, server.url.replace("http", "ws")
        self._cookie = {"Cookie": f"{COOKIE}={secrets.token_hex()}"}
        self._socket = self._connect("_stcore/stream")
        self._subject, self._sent, self._done = "", 0, 0
        self.exceptions, self.status, self.transport = 0, "", ""

    def open(self, page: str = "", query: str = "") -> None:
        message = BackMsg()
        message.rerun_script.page_name, message.rerun_script.query_string = page, query
        self._socket.send(message.SerializeToString())
        while not (reply := ForwardMsg.FromString(raw := self._receive())).HasField("script_finished"):
            self.exceptions += reply.delta.new_element.HasField("exception")
            if not self._subject and (found := re.search(rb"declab/board/[\w-]{32}", raw)):
                self._feed = self._connect(found[0].decode())
        while not self._subject:
            self.poll()

    def use(self, name: str, value: str = "") -> None:
        """Makes a gesture, and waits for the panels that show it."""
        self._sent += 1
        gesture = {"number": self._sent, "seen": self._done, "subject": self._subject, "name": name, "value": value}
        self._feed.send(json.dumps(gesture))
        while self._done < self._sent:
            self.poll()

    def poll(self) -> None:
        try:
            news = json.loads(self._feed.recv(0.5))
        except TimeoutError:
            return
        self.exceptions += "notice" in news
        if panels := news.get("panels"):
            self._subject, self._done = news["subject"], news["done"]
            self.status = (panels.get("status") or {"html": self.status})["html"]
            self.transport = (panels.get("transport") or {"html": self.transport})["html"]
            self._feed.send('"drawn"')

    def until(self, text: str, meanwhile: Callable[[], object] = lambda: None) -> None:
        """Every few seconds, it does something `meanwhile`."""
        deadline, due = time.monotonic() + 900, time.monotonic() + random.uniform(1, 5)
        while text not in self.status + self.transport:
            if time.monotonic() > deadline:
                raise TimeoutError(f"{text!r} never came: {self.status}")
            if time.monotonic() > due:
                meanwhile()
                due = time.monotonic() + random.uniform(3, 9)
            self.poll()

    def _connect(self, path: str) -> ClientConnection:
        socket = connect(self._address + path, additional_headers=self._cookie, max_size=None, proxy=None)
        return self._stack.enter_context(socket)

    def _receive(self) -> bytes:
        raw = self._socket.recv(120)
        assert isinstance(raw, bytes)
        return raw


def _family(server: Server) -> list[psutil.Process]:
    parent = psutil.Process(server.process.pid)
    return [parent, *parent.children(recursive=True)]


def _megabytes(server: Server) -> float:
    return float(sum(process.memory_info().rss for process in _family(server)) / 1e6)


@contextmanager
def _warm_server() -> Iterator[tuple[Server, ExitStack]]:
    """The teacher has opened it before the class."""
    with tempfile.TemporaryDirectory() as home, serve(home=Path(home)) as server, ExitStack() as stack:
        teacher = Visitor(server, stack)
        teacher.open()
        teacher.until("Ready")
        time.sleep(8)
        yield server, stack


def _attend(count: int, attend: Callable[[int, Visitor, list[float]], None]) -> Result:
    """Each visitor's time from opening the page to the end, on a server that has computed nothing for them."""
    latencies: list[float] = []
    with _warm_server() as (server, stack), ThreadPoolExecutor(count) as pool:
        visitors, peak = [Visitor(server, stack) for _ in range(count)], 0.0
        times = [pool.submit(timed, partial(attend, *pair, latencies)) for pair in enumerate(visitors)]
        while not all(each.done() for each in times):
            peak = max(peak, _megabytes(server))
            time.sleep(1)
        seconds = sorted(each.result() for each in times)
    return {
        "first": seconds[0], "last": seconds[-1], "p95": float(np.percentile(latencies, 95)), "peak_mb": round(peak),
        "exceptions": sum(visitor.exceptions for visitor in visitors),
    }  # fmt: skip


def _equal_runs() -> Result:
    def attend(number: int, visitor: Visitor, latencies: list[float]) -> None:
        def press_play() -> None:
            latencies.append(timed(partial(visitor.use, "play")))

        visitor.open(*_LESSON)
        press_play()
        visitor.until("finished", press_play)
        visitor.open(*_LESSON)  # as the page does, to show the answer

    return {"alone": _attend(1, attend)["last"]} | _attend(_VISITORS, attend)


def _different_runs() -> Result:
    def attend(number: int, visitor: Visitor, latencies: list[float]) -> None:
        visitor.open("", "data=mnist-test&size=2000&method=dec&start=kmeans&max_steps=600&tol=0")
        for gesture in (("alpha", f"{1 + number / 10}"), ("play", "")):
            latencies.append(timed(partial(visitor.use, *gesture)))
        visitor.until("Train on", lambda: latencies.append(timed(partial(visitor.use, "colouring", "confidence"))))

    return {"alone": _attend(1, attend)["last"]} | _attend(_VISITORS, attend) | {"repeated": _repeated_share()}


def _repeated_share() -> float:
    """A page cannot see this, so the same class is run without one."""
    backend, dataset = Backend(), builtin_dataset("mnist-test", (), 2000)
    settings = Settings(method="dec", start="kmeans", pretraining="bundled", max_steps=200, tol=0)
    try:
        runs = [LiveRun(backend, dataset, settings, partial(bool, 1)) for _ in range(_VISITORS)]  # a visitor each
        for number, run in enumerate(runs):
            run.change("alpha", 1 + number / 10)
            run.play()
        for run in runs:
            run.wait(900)
        return sum(run.state.past.repeated for run in runs) / sum(run.step for run in runs)
    finally:
        backend.close()
