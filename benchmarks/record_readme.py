"""python -m benchmarks.record_readme: films a real run for the README."""

import io
import tempfile
from pathlib import Path

from PIL import Image

from declab.paths import ASSETS
from tests.driving import MAP, chromium, new_visitor, press, serve, wait_for

_SHOTS = 30


def main() -> None:
    with tempfile.TemporaryDirectory() as home, serve(home=Path(home)) as server, chromium() as browser:
        page, shots = new_visitor(browser), []
        page.set_viewport_size({"width": 1280, "height": 760})
        page.goto(server.url)
        wait_for(page, "UMAP of z")
        press(page, "Play")
        while not page.get_by_text("Train on").count():
            page.wait_for_timeout(150)
            shots.append(Image.open(io.BytesIO(page.screenshot())).convert("RGB"))
        page.wait_for_function(f"!{MAP}.due")
        page.wait_for_timeout(2000)
        shots.append(Image.open(io.BytesIO(page.screenshot())).convert("RGB"))
    chosen = sorted({round((len(shots) - 1) * (shot / _SHOTS) ** 1.7) for shot in range(_SHOTS + 1)})
    palette = shots[2 * len(shots) // 3].quantize(128, Image.Quantize.FASTOCTREE)
    frames = [shots[index].quantize(palette=palette, dither=Image.Dither.NONE) for index in chosen]
    durations = [1200, *[320] * (len(frames) - 2), 2500]
    frames[0].save(ASSETS / "readme/train.gif", save_all=True, append_images=frames[1:], duration=durations, loop=0)


if __name__ == "__main__":
    main()
