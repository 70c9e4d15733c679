"""A class on one loopback server. Thirty browsers would fill the cores, so visitors speak Streamlit's protocol."""

import json
import re
import secrets
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

import numpy as np
import psutil
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import ClientConnection, connect

from benchmarks.results import Case, Result
from benchmarks.speed import timed
from declab.lessons.parsing import lesson_files
from declab.serving.access import COOKIE
from tests.driving import Server, serve

_VISITORS, _PLAYERS, _SECONDS = 30, 10, 40


def cases() -> Iterator[Case]:
    yield Case("classroom", {}, _classroom)
    yield Case("resets", {}, _resets)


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
            if found := re.search(rb"declab/board/[\w-]{32}", raw):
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

    def until(self, text: str) -> None:
        deadline = time.monotonic() + 120
        while text not in self.status + self.transport:
            if time.monotonic() > deadline:
                raise TimeoutError(f"{text!r} never came: {self.status}")
            self.poll()

    def press(self, action: str, expected: str) -> None:
        self.use(action)
        self.until(expected)

    @property
    def step(self) -> int:
        found = re.search(r"step <b>([\d,]+)", self.status)
        return int(found[1].replace(",", "")) if found else 0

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


def _warm(server: Server, stack: ExitStack) -> Visitor:
    teacher = Visitor(server, stack)
    teacher.open()
    teacher.until("Ready")
    time.sleep(10)
    return teacher


def _classroom() -> Result:
    latencies: list[float] = []
    openings: list[float] = []
    lessons, over, peak = list(lesson_files()), threading.Event(), 0.0

    def attend(number: int, visitor: Visitor) -> None:
        generator, plays = np.random.default_rng(number), number < _PLAYERS
        where = ("", "") if number < 2 * _PLAYERS else ("learn", f"lesson={lessons[number % len(lessons)]}")
        openings.append(timed(lambda: visitor.open(*where)))
        if plays:
            visitor.press("play", "Pause")
        while not over.is_set():
            due = time.monotonic() + generator.uniform(3, 9)
            while time.monotonic() < due:
                visitor.poll()
            if plays:
                latencies.extend(
                    timed(partial(visitor.press, *pair)) for pair in (("pause", ">Play<"), ("play", "Pause"))
                )
            gesture = ("pause", "") if where[0] else ("alpha", str(generator.choice(["0.5", "2", "4"])))
            latencies.append(timed(partial(visitor.use, *gesture)))

    with serve() as server:
        with ExitStack() as stack, ThreadPoolExecutor(_VISITORS) as pool:
            _warm(server, stack)
            visitors = [Visitor(server, stack) for _ in range(_VISITORS)]
            attending = [pool.submit(attend, *pair) for pair in enumerate(visitors)]
            for _ in range(_SECONDS):
                time.sleep(1)
                peak = max(peak, _megabytes(server))
            over.set()
            for future in attending:
                future.result()
        left, family = time.monotonic(), _family(server)
        while sum(process.cpu_percent(0.5) for process in family) > 10 and time.monotonic() < left + 90:
            pass
        idle_after = time.monotonic() - left
    steps = [visitor.step for visitor in visitors[:_PLAYERS]]
    return {
        "controls": len(latencies), "p95": float(np.percentile(latencies, 95)), "slowest opening": max(openings),
        "peak_mb": round(peak), "exceptions": sum(visitor.exceptions for visitor in visitors),
        "fewest steps": min(steps), "most steps": max(steps), "idle after": idle_after,
        "processes left": sum(process.is_running() for process in family),
    }  # fmt: skip


def _resets() -> Result:
    memory = []
    with serve() as server, ExitStack() as stack:
        visitor = Visitor(server, stack)
        visitor.open("", "data=mnist-test&size=500&method=dec")
        for _ in range(100):
            visitor.until("Ready")
            visitor.press("play", "Pause")
            while visitor.step < 60:
                visitor.poll()
            memory.append(_megabytes(server))
            visitor.press("reset", "Ready")
    return {f"mb after {count}": round(memory[count - 1]) for count in (25, 50, 100)}
