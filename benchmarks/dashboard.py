"""The pages in headless Chromium, which shares the same cores."""

import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from playwright.sync_api import Page

from benchmarks.datasets import dataset
from benchmarks.results import Case, Result
from benchmarks.speed import timed
from declab import Settings, fit, save_run
from declab.paths import download_folder
from tests.driving import MAP, chromium, go_to, lasso, new_visitor, press, serve, wait_for

_PAGES = {
    "Inspect": "Drag to lasso",
    "Compare": "Two futures",
    "Learn": "Predict",
    "Data": "In use now",
    "Train": "Clusters K",
}
_VIEWS = {"Clusters": "most confused", "Cross-table": "Against", "Export": "Download all", "Samples": "First:"}
_UNTIL_Q_CHANGES = """slider => new Promise((done) => {
  const began = performance.now(), bars = document.querySelector(".shares"), before = bars.innerHTML;
  slider.value = 9 - slider.value;
  slider.dispatchEvent(new Event("input", { bubbles: true }));
  const finish = () => done((performance.now() - began) / 1000);
  const look = () => requestAnimationFrame(() => (bars.innerHTML === before ? look() : finish()));
  look();
})"""
_WATCH_FRAMES = """() => {
  let last = performance.now();
  window.gaps = [];
  const tick = (now) => (gaps.push(now - last), (last = now), requestAnimationFrame(tick));
  requestAnimationFrame(tick);
}"""


def cases() -> Iterator[Case]:
    yield Case("dashboard", {}, _first_minute)
    yield from (Case("inspect", {"run": moment}, partial(_inspect, moment)) for moment in ("paused", "finished"))
    yield Case("large map", {}, _large_map)


@contextmanager
def _visit(address: str = "") -> Iterator[tuple[Page, float]]:
    """A page on a new server, and when its command was given."""
    with chromium() as browser, tempfile.TemporaryDirectory() as home:
        for cached in download_folder().glob("declab-*.npz"):
            shutil.copy(cached, home)
        page, began = new_visitor(browser), time.perf_counter()
        with serve(home=Path(home)) as server:
            page.goto(server.url + address)
            yield page, began


def _first_minute() -> Result:
    with _visit() as (page, began):
        result: Result = {}
        for name, ready in (("page", _says("Play")), ("map", f"{MAP}?.draws"), ("umap", _says("UMAP of z"))):
            page.wait_for_function(ready, polling=30)
            result[f"{name} drawn"] = time.perf_counter() - began
        before = page.evaluate(f"{MAP}.draws")
        result["story"] = timed(lambda: press(page, "Play"), partial(_until, page, "Train on"))
        result["draws a second"] = (page.evaluate(f"{MAP}.draws") - before) / result["story"]
        result["alpha"] = median(
            page.get_by_role("slider", name="α", exact=True).evaluate(_UNTIL_Q_CHANGES) for _ in range(7)
        )
        switches = [timed(partial(_switch, page, name)) for _ in range(2) for name in _PAGES]
        result |= {"first switch": max(switches[:5]), "later switch": max(switches[5:])}
    fit(dataset("digits"), Settings(schedule=0.02))  # imports, which the page had behind it too
    return result | {"python": timed(partial(fit, dataset("mnist-test"), Settings()))}


def _inspect(moment: str) -> Result:
    with _visit("?data=mnist&schedule=0.1&start=kmeans&tol=0") as (page, _):
        wait_for(page, "UMAP of z")
        press(page, "Play")
        _until(page, "Train on" if moment == "finished" else "Watch the islands")
        if moment == "paused":
            press(page, "Pause")
        result = {"open": timed(partial(_switch, page, "Inspect"))}
        result["all drawn"] = result["open"] + timed(partial(_until, page, "all 70,000 samples"))
        result["slowest view"] = max(
            timed(partial(press, page, name), partial(_until, page, text)) for name, text in _VIEWS.items()
        )
        page.locator(".gallery figure").first.click()
        _until(page, "Its neighbours")
        result["pin shown"] = timed(
            lambda: page.get_by_label("Pin to").select_option("1"), partial(_until, page, "□ pinned")
        )
        result["pin spread"] = result["pin shown"] + timed(
            lambda: page.wait_for_function("document.querySelector('[name=undo]').title", polling=30)
        )
        return result


def _large_map() -> Result:
    with tempfile.TemporaryDirectory() as folder:
        save_run(fit(dataset("100,000 × 50"), Settings(n_clusters=6, schedule=0.2, start="kmeans")), folder)
        with _visit("data") as (page, _):
            page.get_by_text("Saved run").click()
            page.get_by_label("Or its folder on this machine").fill(folder)
            page.keyboard.press("Enter")
            press(page, "Open the run")
            wait_for(page, "UMAP of z")
            go_to(page, "Inspect")
            wait_for(page, "all 100,000 samples")
            page.evaluate(_WATCH_FRAMES)
            circle = [(0.5 + 0.35 * np.cos(turn), 0.55 + 0.35 * np.sin(turn)) for turn in np.linspace(0, 6, 30)]
            result = _smoothness(page, "lasso", partial(lasso, page, circle))
            press(page, "Zoom in")
            press(page, "Pan")
            return result | _smoothness(page, "pan", partial(lasso, page, circle))


def _smoothness(page: Page, name: str, gesture: Callable[[], None]) -> Result:
    before = page.evaluate(f"(gaps.length = 0, {MAP}.draws)")
    seconds = timed(gesture)
    draws, longest = page.evaluate(f"[{MAP}.draws, Math.max(...gaps)]")
    return {f"{name} draws a second": (draws - before) / seconds, f"{name} longest gap": longest / 1000}


def _says(text: str) -> str:
    return f"document.querySelector('.stApp')?.textContent.includes({text!r})"


def _until(page: Page, text: str) -> None:
    page.wait_for_function(_says(text), polling=50)


def _switch(page: Page, name: str) -> None:
    go_to(page, name)
    _until(page, _PAGES[name])
    if name in ("Train", "Inspect"):
        page.wait_for_function("[...document.querySelectorAll('.canvas')].some(div => div.map?.draws)", polling=30)
