"""Colours and layout that read well on light and dark grounds."""

import base64
import colorsys
import html
import json
from collections.abc import Mapping
from functools import partial
from typing import Any, SupportsFloat

import numpy as np

Figure = dict[str, Any]
GREY = "#8a8f98"
GRID = "rgba(128,134,148,0.2)"
INK = "slategray"  # a board draws this in the colour of its text
CLEAR = "rgba(0,0,0,0)"
_FIRST = ("#3b82f6", "#f58518", "#22a55b", "#e5484d", "#9d6bf0", "#a97142", "#ee6fc0", "#14b8c8", "#c9b400", "#6b7f99")
LINES = ("#3b82f6", "#f58518", "#22a55b", "#9d6bf0", "#e5484d")


def colour(cluster: int) -> str:
    if cluster < 0:
        return GREY
    if cluster < len(_FIRST):
        return _FIRST[cluster]
    rgb = colorsys.hls_to_rgb(cluster * 0.618 % 1, (0.34, 0.43, 0.52)[cluster % 3], 0.6)
    return "#" + "".join(f"{round(255 * part):02x}" for part in rgb)


def by_cluster(k: int) -> dict[str, Any]:
    """Marker options under which the number j takes cluster j's colour, and -1 grey."""
    stops = [[(j + 1 + edge) / (k + 1), colour(j)] for j in range(-1, k) for edge in (0, 1)]
    return {"colorscale": stops, "cmin": -1.5, "cmax": k - 0.5}


def layout(**options: Any) -> dict[str, Any]:
    margin = {"l": 4, "r": 4, "t": 4, "b": 4}
    plain = {"paper_bgcolor": CLEAR, "plot_bgcolor": CLEAR, "showlegend": False, "uirevision": "kept"}
    return {**plain, "margin": margin, "font": {"size": 13}, **options}


def axis(title: str = "", /, **options: Any) -> dict[str, Any]:
    return {"gridcolor": GRID, "zeroline": False, "title": {"text": title, "standoff": 6}, **options}


def hidden_axis(low: float, high: float, **options: Any) -> dict[str, Any]:
    return {"visible": False, "range": [float(low), float(high)], **options}


def note(x: SupportsFloat, y: SupportsFloat, text: str, **options: Any) -> dict[str, Any]:
    return {"x": float(x), "y": float(y), "text": text, "showarrow": False, **options}


def badge(x: float, y: float, text: str, fill: str) -> dict[str, Any]:
    font = {"color": "white", "size": 16, "weight": 700}
    return note(x, y, f" {text} ", bgcolor=fill, bordercolor="white", borderwidth=2, borderpad=1, font=font)


def plain(text: object, most: int = 60) -> str:
    """A user's text, inert in HTML and in Plotly's labels."""
    escaped = html.escape(shortened(str(text), most), quote=False)
    return escaped.replace("$", "&#36;").replace("%{", "%&#123;").replace('"', "&#34;")


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def cluster_title(cluster: int, names: Mapping[int, str] | None = None, most: int = 60) -> str:
    """C3 is the cluster that files call 3. A bare number would be taken for a class. Not escaped."""
    return f"C{cluster} · {shortened(names[cluster], most)}" if names and names.get(cluster) else f"C{cluster}"


def to_json(value: Any) -> str:
    """Arrays go in plotly.js's binary form, a fifth of the size of a list."""

    def encode(array: Any) -> Any:
        if not isinstance(array, np.ndarray):
            return array.item()
        packed = array.astype(_smallest_type(array))
        spec = {"dtype": packed.dtype.str[1:], "bdata": base64.b64encode(packed.tobytes()).decode()}
        return spec | ({"shape": ",".join(map(str, array.shape))} if array.ndim > 1 else {})

    dump = partial(json.dumps, default=encode, separators=(",", ":"))
    try:
        return dump(value, allow_nan=False)
    except ValueError:  # JSON has no NaN, and a browser would refuse the whole figure; Plotly reads null as a gap
        return dump(json.loads(dump(value), parse_constant=lambda name: None))


def _smallest_type(array: np.ndarray[Any, Any]) -> str:
    if array.dtype.kind == "f":
        return "<f4"
    low, high = int(array.min(initial=0)), int(array.max(initial=0))
    return "<u1" if low >= 0 and high < 2**8 else "<i2" if max(-low, high) < 2**15 else "<i4"
