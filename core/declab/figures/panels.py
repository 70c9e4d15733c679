"""The panels of one run at one frame. The Train page, the lessons and the replay each pick from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from declab.data.dataset import Dataset
from declab.figures.assignments import q_beside_p, shares_over_time, telling_samples
from declab.figures.colouring import by_clusters
from declab.figures.curves import training_curves
from declab.figures.drawing import MOST_MARKED, Framing, map_drawing, movers, path_of, with_selection
from declab.figures.galleries import cluster_cards, described_by, pathway_strip, tile
from declab.figures.latent import frame_colouring
from declab.figures.plane import plane_framing, plane_layers
from declab.figures.style import Figure, plain
from declab.methods import method_of
from declab.methods.base import Method
from declab.spec.guidance import ASIDE, Guidance
from declab.spec.history import History
from declab.spec.settings import Change, Settings
from declab.spec.snapshots import Array, Snapshot, watched_samples

Panel = dict[str, str | Figure]  # a "head" and a "foot" of HTML, around "html", a "figure" or a "drawing"
_RIDING_PICTURES = 130  # shown on a map that has no clusters to colour yet


@dataclass(frozen=True)
class View:
    """A run up to its history's last frame, and how it is being looked at."""

    dataset: Dataset
    first_settings: Settings
    all_changes: Sequence[Change]
    history: History
    projection: str = "UMAP"
    colouring: str = "cluster"
    selection: Array = field(default_factory=lambda: np.empty(0, dtype=np.int64))
    names: Mapping[int, str] = field(default_factory=dict)

    @property
    def frame(self) -> Snapshot:
        return self.history.frames[-1]

    @property
    def changes(self) -> Sequence[Change]:
        return self.all_changes[: self.frame.n_changes]

    @property
    def settings(self) -> Settings:
        return self.first_settings.after(self.changes)

    @property
    def guidance(self) -> Guidance:
        return Guidance.of(self.changes)

    @property
    def labels(self) -> Array:
        """The watched samples' clusters, as a person's corrections amend them."""
        assert self.frame.q is not None
        labels, watched = np.zeros(len(self.dataset), int), watched_samples(len(self.dataset))
        labels[watched] = self.frame.q.argmax(axis=1)
        return np.asarray(self.guidance.applied_to(labels)[watched])

    @property
    def method(self) -> Method:
        return method_of(self.first_settings)

    @property
    def selected(self) -> Array:
        """The selection's positions among the watched samples."""
        return np.flatnonzero(np.isin(watched_samples(len(self.dataset)), self.selection))

    @property
    def watched_classes(self) -> tuple[Array, list[str]] | None:
        classes = self.dataset.classes
        return classes and (classes[0][watched_samples(len(self.dataset))], classes[1])


def head(title: str, remark: str = "", controls: str = "") -> str:
    return f"<h3>{title}</h3><small>{remark}</small><nav>{controls}</nav>"


def key(*entries: str) -> str:
    """The small print under a map."""
    return "".join(f"<span>{entry}</span>" for entry in entries if entry)


def map_panel(
    view: View, controls: str = "", waiting: str = "", like: Array | None = None, numbers: Array | None = None
) -> Panel:
    """`like` is another map to turn this one towards, and `numbers` gives each cluster another's number and colour."""
    frames, frame, selected = view.history.frames, view.frame, view.selected
    assert frame.xy is not None
    colouring = frame_colouring(frame, view.colouring, view.watched_classes, view.names)
    if frame.q is not None and not colouring.is_own:
        renumbered = np.r_[np.arange(frame.q.shape[1]) if numbers is None else numbers, ASIDE]
        colouring = by_clusters(
            renumbered[view.labels], int(renumbered.max()) + 1, view.names if numbers is None else {}
        )
    framing, moved = Framing.around(frame.xy, like), movers(frames)
    pinned = np.flatnonzero(np.isin(watched_samples(len(view.dataset)), view.guidance.pinned))
    drawing = map_drawing(frames, framing, colouring, view.names if numbers is None else {}, numbers)
    drawing |= {"ringed": moved, "pinned": pinned[:MOST_MARKED]}
    if len(selected) == 1:
        drawing["followed"] = path_of(int(selected[0]), frames, framing)
    elif len(selected):
        drawing = with_selection(drawing, selected)
    drawing["faces"] = _RIDING_PICTURES * (frame.q is None and not colouring.named)
    marks = ["◉ centroid" if view.method.has_centroids else "◉ mean, weighted by Q", f"○ changed cluster: {len(moved)}"]
    count = f"{len(frame.z):,} of {len(view.dataset):,}" * (len(frame.z) < len(view.dataset))
    title = "z itself" if view.projection == "z" else f"{view.projection} of z"
    foot = key(waiting, colouring.key, *marks * (frame.q is not None), "□ pinned" * bool(len(pinned)))
    return {"head": head(title, count, controls), "drawing": drawing, "foot": foot}


def plane_panel(view: View, controls: str = "", movable: bool = True) -> Panel:
    frame, movable = view.frame, movable and view.method.has_centroids and view.frame.q is not None
    colouring = frame_colouring(frame, view.colouring, view.watched_classes)
    drawing = map_drawing(view.history.frames, plane_framing(frame), colouring) | plane_layers(frame, movable)
    drawing["ringed"] = movers(view.history.frames)
    marks = ["→ the pull on a sample, −∂KL/∂z", "shading: q above 0.6, 0.75 and 0.9"] * (frame.q is not None)
    return {
        "head": head("The code z", "drag a centroid" * movable, controls),
        "drawing": with_selection(drawing, view.selected) if len(view.selected) else drawing,
        "foot": key(*marks),
    }


def assignment_panel(view: View, controls: str = "") -> Panel:
    frame, selected = view.frame, view.selected
    if frame.q is None:
        return pathway_panel(view, controls)
    if len(selected) == 1:
        dataset, sample = view.dataset, int(watched_samples(len(view.dataset))[selected[0]])
        face = tile(sample) * (dataset.pictures is not None) + plain(dataset.captions[sample], 90)
        return {
            "head": head("Q and P of", face, controls),
            "figure": shares_over_time(view.history.frames, selected[0]),
        }
    points = telling_samples(view.history.frames, selected, kernel=view.method.has_centroids)
    if not len(selected):  # the first few pins come first
        pins = np.flatnonzero(np.isin(watched_samples(len(view.dataset)), view.guidance.pinned))[:3]
        points = np.r_[pins, points[~np.isin(points, pins)]][: len(points)]
    remark = f"{len(points)} of {len(selected):,} selected" if len(selected) else "sure to ambiguous"
    return {
        "head": head("Q → P", remark, controls),
        "html": q_beside_p(frame, points, view.dataset, view.guidance.pinned),
    }


def pathway_panel(view: View, controls: str = "", most: int = 10) -> Panel:
    dropped = not view.method.keeps_decoder and view.history.latest(
        "warm-up" if view.frame.phase == "initialisation" else "KL"
    )
    remark = "the decoder is no longer trained" * bool(dropped) or "of all orientations" * view.settings.any_orientation
    return {"head": head("Reconstruction", remark, controls), "html": pathway_strip(view.frame, view.dataset, most)}


def curves_panel(view: View) -> Panel:
    return {"figure": training_curves(view.history, view.changes, view.settings.tol, view.dataset.classes is not None)}


def clusters_panel(view: View) -> Panel:
    if view.frame.q is None:
        return {"head": head("Clusters"), "html": '<p class="empty">They appear when the autoencoder is trained.</p>'}
    remark = "each from sure to unsure" if view.dataset.pictures is not None else described_by(view.dataset)
    remark += ", with its size" + " and commonest label" * bool(view.dataset.classes)
    return {
        "head": head("Clusters", remark),
        "html": cluster_cards(view.frame, view.labels, view.guidance, view.dataset, view.names),
    }


def scoreline(view: View) -> str:
    """The step and the scores, as HTML."""
    parts = [f"step <b>{view.frame.step:,}</b>"]
    for name, title in (
        ("acc", "start's " * (view.frame.phase == "initialisation" and not view.guidance.corrections) + "ACC"),
        ("nmi", "NMI"),
    ):
        if (value := view.history.latest(name)) is not None:
            parts.append(f'{title} <b class="{name}">{value:.3f}</b>')
    return " · ".join(parts)
