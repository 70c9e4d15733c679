"""The pages in headless Chromium, whose software WebGL shares the same cores."""

import io
import time
from collections.abc import Iterator
from functools import partial

import numpy as np
from PIL import Image
from playwright.sync_api import Page

from benchmarks.results import Case, Result
from benchmarks.speed import timed
from tests.driving import chromium, go_to, new_visitor, press, serve, wait_for

_FIRST_POINT = "document.querySelector('.map .plot').data[0].x[0]"
_MAP_IS_DRAWN = "[...document.querySelectorAll('.board .plot')].some(plot => plot._fullLayout)"
_PAGES = {
    "Inspect": "Typical",
    "Compare": "Two futures",
    "Learn": "Predict.",
    "Data": "In use now",
    "Train": "Steps per frame",
}
_VIEWS = {
    "Samples": "neighbours in the input",
    "Cross-table": "lie outside",
    "Name and export": "Name of cluster 9",
    "Clusters": "Outlying",
}


def cases() -> Iterator[Case]:
    yield Case("dashboard", {}, _opening)
    yield Case("inspect", {}, _inspect)


def _opening() -> Result:
    with chromium() as browser:
        page, began = new_visitor(browser), time.perf_counter()
        with serve() as server:
            page.goto(server.url)
            page.get_by_role("button", name="Play").wait_for()
            result: Result = {"page drawn": time.perf_counter() - began}
            wait_for(page, "Ready. Press Play")
            page.locator(".map .annotation").first.wait_for()
            result["clusters drawn"] = time.perf_counter() - began
            wait_for(page, "UMAP of z")
            result["umap drawn"] = time.perf_counter() - began
            page.wait_for_timeout(1500)
            before = page.evaluate(_FIRST_POINT)
            result["play to movement"] = timed(
                lambda: press(page, "Play"), lambda: page.wait_for_function(f"{_FIRST_POINT} != {before!r}")
            )
            result["blank of 20"] = sum(_is_blank(page) for _ in range(20))
            press(page, "Pause")
            page.wait_for_timeout(4000)
            switches = [timed(partial(_switch, page, name)) for _ in range(2) for name in _PAGES]
            return result | {
                "first switch": max(switches[:5]),
                "later switch": max(switches[5:]),
            }


def _inspect() -> Result:
    with chromium() as browser, serve() as server:
        page = new_visitor(browser)
        page.goto(server.url + "?data=mnist&schedule=0.02")
        wait_for(page, "UMAP of z")
        press(page, "Play")
        wait_for(page, "Train on")
        result = {"opening": timed(partial(_switch, page, "Inspect"))}
        for name, text in _VIEWS.items():
            result[name] = timed(partial(_view, page, name, text))
        return result


def _switch(page: Page, name: str) -> None:
    go_to(page, name)
    page.wait_for_function("text => document.body.innerText.includes(text)", arg=_PAGES[name], polling=30)
    if name in ("Train", "Inspect", "Learn"):
        page.wait_for_function(_MAP_IS_DRAWN, polling=30)


def _view(page: Page, name: str, text: str) -> None:
    page.get_by_test_id("stMain").get_by_text(name, exact=True).first.click()
    page.wait_for_function("text => document.body.innerText.includes(text)", arg=text, polling=30)


def _is_blank(page: Page) -> bool:
    """The centroids' badges alone colour under 2% of the map."""
    pixels = np.asarray(
        Image.open(io.BytesIO(page.screenshot(clip=page.locator(".map .plot").bounding_box()))).convert("RGB")
    )
    return bool((np.ptp(pixels, axis=2) > 60).mean() < 0.03)
