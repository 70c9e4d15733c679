"""The pictures of slow motion: one sample among the centroids, and the network."""

import math
from collections.abc import Collection

import numpy as np

from declab.data.dataset import Dataset
from declab.figures.style import GREY, LINES, Figure, badge, by_cluster, colour, hidden_axis, layout, note, plain
from declab.figures.thumbnails import data_uri, face, picture
from declab.methods import method_of
from declab.spec.snapshots import Array, StepTrace


def step_plane(trace: StepTrace, arrows: str = "") -> Figure:
    """The plane through the sample and its two likeliest centroids. `arrows` is "pull", "move" or "pathways"."""
    pair = np.argsort(-trace.q)[:2]
    spans = [*(trace.centroids[pair[-1:]] - trace.centroids[pair[0]]), trace.z - trace.centroids[pair[0]]]
    basis = np.linalg.qr(np.array(spans).T)[0]
    centroids, others = (trace.centroids[pair] - trace.z) @ basis, (trace.others - trace.z) @ basis
    near = np.isin(trace.other_labels, pair)
    width = max(float(np.abs(centroids).max()), 1e-6)
    marker = {"color": trace.other_labels[near].tolist(), "size": 7, "opacity": 0.3, **by_cluster(len(trace.q))}
    data = [
        {
            "type": "scatter",
            "mode": "markers",
            "x": others[near, 0],
            "y": others[near, 1],
            "marker": marker,
            "hoverinfo": "skip",
        }
    ]
    spokes = np.array([centroids[0], [0, 0], centroids[-1]])
    data.append(
        {
            "type": "scatter",
            "mode": "lines",
            "x": spokes[:, 0],
            "y": spokes[:, 1],
            "line": {"color": GREY, "dash": "dot"},
            "hoverinfo": "skip",
        }
    )
    annotations, origins = [], np.vstack([[0, 0], centroids])
    if arrows in ("pull", "move"):
        pulls = np.vstack([trace.pull_on_sample, trace.pull_on_head[pair]])
        moves = np.vstack([trace.z_after - trace.z, (trace.centroids_after - trace.centroids)[pair]])
        vectors = (pulls if arrows == "pull" else moves) @ basis
        zoom = 0.45 * width / (np.linalg.norm(vectors, axis=1).max() or 1)
        annotations += [_arrow(origin, origin + zoom * vector) for origin, vector in zip(origins, vectors, strict=True)]
        annotations.append(
            note(1, 0, f"arrows drawn {zoom:.3g} times their size", xref="paper", yref="paper", xanchor="right")
        )
    if arrows == "pathways":
        x, y = (trace.z_corrupted - trace.z) @ basis
        annotations.append(badge(x, y, "z̃", GREY))
    annotations += [
        badge(x, y, f"μ<sub>{j}</sub>" if method_of(trace.settings).has_centroids else f"mean of C{j}", colour(j))
        for j, (x, y) in zip(pair, centroids, strict=True)
    ]
    annotations.append(badge(0, 0, "z", "#3a3f4a"))
    shown = np.array([[entry["x"], entry["y"]] for entry in annotations if "xref" not in entry])
    low, high = shown.min(axis=0) - 0.4 * width, shown.max(axis=0) + 0.4 * width
    axes = {"xaxis": hidden_axis(low[0], high[0]), "yaxis": hidden_axis(low[1], high[1], scaleanchor="x")}
    return {"data": data, "layout": layout(**axes, annotations=annotations, uirevision=None)}


def network_diagram(trace: StepTrace, lit: Collection[str], backward: bool) -> str:
    """An SVG, as a data URI. Lit parts are blue on the way forward and orange on the way back."""
    sizes = ["×".join(map(str, shape)) if len(shape) > 1 else str(math.prod(shape)) for shape in trace.shapes]
    softmax, keeps_decoder = not method_of(trace.settings).has_centroids, method_of(trace.settings).keeps_decoder
    layers = " → ".join(sizes[1:-1])
    boxes: dict[str, tuple[str, str, int, float, int]] = {  # name: (text, small print, left, row, width)
        "x": ("x", sizes[0], 0, 0, 80),
        "encoder": ("clean encoder" if softmax else "encoder", layers, 110, 0, 290),
        "z": ("z", sizes[-1], 430, 0, 60),
        "head": ("softmax θ" if softmax else "centroids μ", f"{len(trace.q)} clusters", 520, 0, 120),
        "Q": ("Q", "model", 670, 0, 66),
        "P": ("P", "target", 766, 0, 66),
        "loss": ("loss", "", 766, 1, 66),
    }
    links = ["x encoder", "encoder z", "z head", "head Q", "Q P", "P loss"]
    if softmax:
        boxes |= {
            "x̃": ("x̃", "corrupted", 0, 1, 80),
            "noisy": ("corrupted encoder", "the same weights, with dropout", 110, 1, 290),
        }
        boxes |= {
            "z̃": ("z̃", sizes[-1], 430, 1, 60),
            "Q̃": ("Q̃", "same θ", 670, 1, 66),
            "decoder": ("decoder", "every layer", 712, 2, 120),
        }
        links += ["x x̃", "x̃ noisy", "noisy z̃", "z̃ Q̃", "Q̃ loss", "z̃ decoder", "decoder loss"]
        lit = {*lit, *(["noisy"] if "encoder" in lit else [])}
    else:
        boxes["decoder"] = ("decoder", "kept" if keeps_decoder else "dropped", 520, 1, 120)
        links += ["Q loss", *(["z decoder", "decoder loss"] if keeps_decoder else [])]
        lit = {name for name in lit if keeps_decoder or name != "decoder"}
    centres = {name: (left + width / 2 + 2, 26 + 62 * row) for name, (_, _, left, row, width) in boxes.items()}
    parts = [
        '<path d="M{} {} L{} {}" stroke="#8a8f98" stroke-width="2"/>'.format(*centres[a], *centres[b])
        for a, b in map(str.split, links)
    ]
    for name, (text, small, left, row, width) in boxes.items():
        fill, ink = (LINES[1] if backward else LINES[0], "#fff") if name in lit else ("#d9dde5", "#454b57")
        x, y = centres[name]
        parts.append(f'<rect x="{left + 2}" y="{3 + 62 * row}" width="{width}" height="46" rx="9" fill="{fill}"/>')
        parts.append(
            f'<text x="{x}" y="{y + (-2 if small else 6)}" font-size="17" font-weight="700" fill="{ink}">{text}</text>'
        )
        parts.append(f'<text x="{x}" y="{y + 15}" font-size="12" fill="{ink}">{small}</text>')
    frame = (
        f'xmlns="http://www.w3.org/2000/svg" viewBox="0 0 836 {176 if softmax else 116}" '
        f'font-family="system-ui, sans-serif" text-anchor="middle"'
    )
    return data_uri(f"<svg {frame}>{''.join(parts)}</svg>".encode(), "svg+xml")


def sample_faces(trace: StepTrace, dataset: Dataset) -> str:
    if dataset.thumbnails is not None:
        return f'<img class="portrait" alt="the sample" src="{face(dataset, trace.sample)}">'
    if not dataset.input_is_pixels:
        return f"<p>{'Row' * (dataset.texts is None)} <b>{plain(dataset.captions[trace.sample], 300)}</b></p>"
    views = {"clean": dataset.x[trace.sample], "corrupted": trace.corrupted}
    views |= {"restored": trace.reconstruction} if method_of(trace.settings).keeps_decoder else {}
    figures = (
        f'<figure><img alt="{name}" src="{picture(image)}"><figcaption>{name}</figcaption></figure>'
        for name, image in views.items()
    )
    return f'<div class="gallery large" style="--cluster:#3a3f4a">{"".join(figures)}</div>'


def _arrow(tail: Array, tip: Array) -> dict[str, object]:
    style = {"showarrow": True, "arrowhead": 2, "arrowwidth": 3, "arrowcolor": LINES[4], "axref": "x", "ayref": "y"}
    return note(tip[0], tip[1], "", ax=float(tail[0]), ay=float(tail[1])) | style
