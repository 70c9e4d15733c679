"""Each feature through Python, the command line and the page, on drawn shapes that nothing was tuned on."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

import declab
from benchmarks.results import Case, Result
from benchmarks.speed import command, timed
from declab.engine.predictor import Predictor
from declab.progress import finish
from declab.runs.replay import replay_html
from declab.runs.sweep import sweep
from tests.driving import chromium, go_to, new_visitor, press, serve, wait_for

SIZES = (500, 5000)
FEATURES = ("Load and fit", "Save", "Predict", "Replay", "Verdict", "Scan of K", "Sweep of two α")
Steps = dict[str, list[Callable[[], object]]]


def cases() -> Iterator[Case]:
    for n in SIZES:
        for name, interface in (("Python", _python), ("Command line", _command_line), ("Page", _page)):
            yield Case("interfaces", {"interface": name, "n": n}, partial(_on_shapes, interface, n))


def draw_shapes(folder: Path, n: int) -> None:
    """Colour PNGs of 48 pixels: triangles, squares and discs of uneven size, place, tilt and shade."""
    generator = np.random.default_rng(n)
    for index in range(n):
        corners, image = (3, 4, 40)[index % 3], Image.new("RGB", (48, 48), (20, 30, 50))
        circle = (*generator.uniform(22, 26, 2), generator.uniform(17, 20))
        shade = tuple(generator.integers(170, 255, 3).tolist())
        ImageDraw.Draw(image).regular_polygon(circle, corners, generator.uniform(-15, 15), shade)
        (folder / str(corners)).mkdir(parents=True, exist_ok=True)
        image.save(folder / str(corners) / f"{index}.png")


def _on_shapes(interface: Callable[[Path, Path], Result], n: int) -> Result:
    with tempfile.TemporaryDirectory() as scratch:
        draw_shapes(Path(scratch, "shapes"), n)
        return interface(Path(scratch, "shapes"), Path(scratch))


def _times(steps: Steps) -> Result:
    return {feature: timed(*actions) for feature, actions in steps.items()}


def _python(shapes: Path, scratch: Path) -> Result:
    settings, runs = declab.Settings(n_clusters=3), []
    fitting = timed(lambda: runs.append(declab.fit(declab.load_dataset(shapes), settings)))
    run, data = runs[0], runs[0].dataset
    model = Predictor(run.outcome.checkpoint, settings, run.outcome.recipe)
    steps: Steps = {
        "Save": [lambda: declab.save_run(run, scratch / "run")],
        "Predict": [lambda: model.assign(declab.load_dataset(shapes, like=data.preparation).x)],
        "Replay": [lambda: finish(replay_html(run))],
        "Verdict": [lambda: declab.judge(run)],
        "Scan of K": [lambda: declab.scan_k(run)],
        "Sweep of two α": [lambda: finish(sweep(data, settings, {"alpha": [0.5, 4]}, 1))],
    }
    return {"Load and fit": fitting} | _times(steps)


def _command_line(shapes: Path, scratch: Path) -> Result:
    run = scratch / "run"
    commands: dict[str, tuple[str | Path, ...]] = {
        "Load and fit": ("fit", shapes, "-k", "3", "--out", run),
        "Predict": ("predict", run, shapes, "--out", scratch / "new.csv"),
        "Replay": ("replay", run, "--out", scratch / "replay.html"),
        "Verdict": ("judge", run),
        "Scan of K": ("scan", run),
        "Sweep of two α": ("sweep", shapes, "-k", "3", "--vary", "alpha=0.5,4", "--out", scratch / "sweep"),
    }
    return {feature: command(*arguments)["seconds"] for feature, arguments in commands.items()}


def _page(shapes: Path, scratch: Path) -> Result:
    with chromium() as browser, serve(home=scratch) as server:
        page = new_visitor(browser)
        page.goto(server.url)
        wait_for(page, "UMAP of z")
        main, push, see = page.get_by_test_id("stMain"), partial(press, page), partial(wait_for, page)

        def enter(label: str, text: str) -> None:
            page.get_by_label(label, exact=True).fill(text)
            page.keyboard.press("Tab")

        def download(button: str) -> None:
            with page.expect_download() as event:
                push(button)
            event.value.path()

        def sweep_is_done() -> None:
            see("mean, lowest and highest")
            page.get_by_role("button", name="Cancel").wait_for(state="hidden")

        go_to(page, "Data")
        main.get_by_text("Path", exact=True).click()
        result = _times({"Load and fit": [
            lambda: enter("File or folder on this machine", str(shapes)), lambda: enter("Clusters K", "3"),
            lambda: push("Use this data"), lambda: see("Ready. Press Play"), lambda: push("Play"),
            lambda: see("Train on"),
        ]})  # fmt: skip
        push("Save…")
        see("Download the run")
        result |= _times({"Save": [lambda: download("Download the run")]})
        result |= _times({"Replay": [lambda: download("Download a replay")]})
        push("Close")
        go_to(page, "Inspect")
        push("Are they real?")
        result |= _times({"Verdict": [lambda: push("Test these clusters"), lambda: see("Neighbours parted")]})
        push("Which K?")
        result |= _times({"Scan of K": [lambda: push("Scan"), lambda: see("Evidence is the product")]})
        go_to(page, "Compare")
        page.get_by_text("Sweep", exact=True).click()
        page.get_by_role("textbox", name="Vary").fill("alpha=0.5,4")
        enter("Seeds", "1")
        return result | _times({"Sweep of two α": [lambda: push("Run the sweep"), sweep_is_done]})
