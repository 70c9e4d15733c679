"""python -m benchmarks.record_readme: films a real run for the README."""

import io

from PIL import Image

from declab.paths import ASSETS
from tests.driving import chromium, new_visitor, press, serve, wait_for

_STEPS = 26


def main() -> None:
    with serve() as server, chromium() as browser:
        page, shots = new_visitor(browser), []
        page.goto(server.url)
        wait_for(page, "UMAP of z")
        press(page, "Play")
        wait_for(page, "Train on")
        page.wait_for_timeout(8000)  # for the maps of skipped frames
        timeline = page.get_by_role("slider", name="Timeline")
        last = int(timeline.get_attribute("max") or 0)
        for position in sorted({1 + round((last - 1) * (step / _STEPS) ** 2) for step in range(_STEPS + 1)}):
            timeline.fill(str(position))
            page.wait_for_timeout(700)
            shots.append(Image.open(io.BytesIO(page.screenshot())).convert("RGB"))
    palette = shots[len(shots) // 2].quantize(128, Image.Quantize.FASTOCTREE)
    frames = [shot.quantize(palette=palette, dither=Image.Dither.NONE) for shot in (shots[-1], *shots[:-1])]
    (ASSETS / "readme").mkdir(exist_ok=True)
    durations = [2000, 900, *[350] * (len(frames) - 2)]
    frames[0].save(ASSETS / "readme/train.gif", save_all=True, append_images=frames[1:], duration=durations, loop=0)


if __name__ == "__main__":
    main()
