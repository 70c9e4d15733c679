"""Where the app's files and the downloads live."""

import os
from importlib.resources import files
from pathlib import Path

from platformdirs import user_cache_path, user_data_path

_PACKAGE = Path(__file__).parent
# A wheel carries app.py, pages and assets inside the package; a checkout has them at its top.
APP_ROOT = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parents[1]
ASSETS = APP_ROOT / "assets"
PLOTLY_JS = Path(str(files("plotly") / "package_data" / "plotly.min.js"))


def board_script() -> str:
    """The browser's script. Its files share one scope, so that a replay can hold them inline without a bundler."""
    names = "basics faces marks pointer map plot controls board feed replay component"
    return "\n".join((ASSETS / "board" / f"{name}.js").read_text("utf-8") for name in names.split())


def board_style() -> str:
    return "".join(
        (ASSETS / "board" / name).read_text("utf-8")
        for name in ("board.css", "panels.css", "inspect.css", "controls.css")
    )


def download_folder() -> Path:
    return Path(os.environ.get("DECLAB_DATA") or user_cache_path("declab"))


def autosave_folder() -> Path:
    return Path(os.environ.get("DECLAB_DATA") or user_data_path("declab")) / "autosaved"
