"""A real server and a real browser, for benchmarks and browser tests."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from playwright.sync_api import Browser, Page, sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
MAP = "document.querySelector('.map .canvas')?.map"  # the map's own object, in the browser
_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@dataclass(frozen=True)
class Server:
    url: str
    port: int
    process: subprocess.Popen[bytes]


@contextmanager
def serve(
    *options: str, log: IO[bytes] | int = subprocess.DEVNULL, port: int = 0, home: Path | None = None
) -> Iterator[Server]:
    """`declab` on a free loopback port, ended as Ctrl-C would end it. Its own files go in `home`, if that is given."""
    with socket.create_server(("127.0.0.1", port)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "declab", "--port", str(port), *options]
    settings = {"STREAMLIT_SERVER_HEADLESS": "true"} | ({"DECLAB_DATA": str(home)} if home else {})
    process = subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | settings)
    try:
        deadline = time.monotonic() + 60
        while not _listening(port):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError("The server did not start.")
            time.sleep(0.05)
        yield Server(f"http://127.0.0.1:{port}/", port, process)
    finally:
        process.terminate() if sys.platform == "win32" else process.send_signal(signal.SIGINT)
        try:
            process.wait(20)
        finally:
            process.kill()


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=_FLAGS)


def new_visitor(browser: Browser, dark: bool = False) -> Page:
    context = browser.new_context(viewport={"width": 1440, "height": 900}, color_scheme="dark" if dark else "light")
    context.set_default_timeout(120_000)
    return context.new_page()


def press(page: Page, name: str) -> None:
    page.get_by_role("button", name=name, exact=True).first.click()


def go_to(page: Page, name: str) -> None:
    page.get_by_role("link", name=name, exact=True).first.click()


def wait_for(page: Page, text: str) -> None:
    page.get_by_text(text).first.wait_for()


def settle(page: Page) -> None:
    """Until the page's boards show the effect of every gesture so far."""
    page.locator(".board[aria-busy=false]").first.wait_for(state="attached")
    page.locator(".board[aria-busy=true]").wait_for(state="detached")


def wait_for_badge(page: Page, text: str) -> None:
    page.wait_for_function(f"text => {MAP}?.badges.some(badge => badge.text.includes(text) && badge.box)", arg=text)


def lasso(page: Page, corners: Sequence[tuple[float, float]], steps: int = 4) -> None:
    """The corners are shares of the map's width and height."""
    box = page.locator(".map canvas").bounding_box()
    assert box
    for index, (across, down) in enumerate(corners):
        page.mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"], steps=steps)
        page.mouse.down() if index == 0 else None
    page.mouse.up()


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
