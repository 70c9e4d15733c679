"""A class on one loopback server. Thirty browsers would fill the cores, so visitors speak Streamlit's protocol."""

import json
import re
import secrets
import threading
import time
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np
import psutil
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from benchmarks.driving import Server, serve
from benchmarks.results import Case, Result
from benchmarks.speed import timed
from declab.lessons.files import lesson_files
from declab.serving.routes import COOKIE

_VISITORS, _PLAYERS, _SECONDS = 30, 10, 40


def cases() -> Iterator[Case]:
    yield Case("classroom", {}, _classroom)
    yield Case("resets", {}, _resets)


class Visitor:
    """Runs pages over the websocket, and follows the page's board as its script would."""

    def __init__(self, server: Server, stack: ExitStack) -> None:
        address, cookie = server.url.replace("http", "ws") + "_stcore/stream", f"{COOKIE}={secrets.token_hex()}"
        self._socket = stack.enter_context(
            connect(address, additional_headers={"Cookie": cookie}, max_size=None, proxy=None)
        )
        self._url, self._feed, self._where = server.url, "", ("", "")
        self._seen: int | None = None
        self._sliders: list[str] = []
        self.exceptions, self.status, self.transport = 0, "", ""

    def open(self, page: str = "", query: str = "", alpha: str | None = None) -> None:
        message, self._where = BackMsg(), (page, query)
        message.rerun_script.page_name, message.rerun_script.query_string = page, query
        if alpha:
            message.rerun_script.widget_states.widgets.add(id=self._sliders[0]).string_array_value.data.append(alpha)
        self._socket.send(message.SerializeToString())
        self._sliders = []
        while not (reply := ForwardMsg.FromString(raw := self._receive())).HasField("script_finished"):
            element = reply.delta.new_element
            self.exceptions += element.HasField("exception")
            self._sliders += [element.slider.id] if element.HasField("slider") else []
            if found := re.search(rb"declab/board/[\w-]{32}", raw):
                self._feed = found[0].decode()

    def post(self, body: dict[str, Any]) -> Any:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(self._url + self._feed, json.dumps(body).encode(), timeout=60) as reply:
            return json.load(reply)

    def poll(self) -> None:
        news = self.post({"seen": self._seen, "webgl": True})
        self._seen, panels = news.get("seen", self._seen), news.get("panels", {})
        self.status = (panels.get("status") or {"html": self.status})["html"]
        self.transport = (panels.get("transport") or {"html": self.transport})["html"]

    def until(self, text: str) -> None:
        deadline = time.monotonic() + 120
        while text not in self.status + self.transport:
            if time.monotonic() > deadline:
                raise TimeoutError(f"{text!r} never came: {self.status}")
            self.poll()

    def press(self, action: str, expected: str) -> None:
        self.post({"event": {"action": action}})
        self.until(expected)

    @property
    def step(self) -> int:
        found = re.search(r"step <b>([\d,]+)", self.status)
        return int(found[1].replace(",", "")) if found else 0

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
            alpha = None if where[0] else str(generator.choice(["0.5", "2", "4"]))
            latencies.append(timed(partial(visitor.open, *where, alpha)))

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
