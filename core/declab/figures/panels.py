"""The panels of one run at one frame. The Train page, the lessons and the replay each pick from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from declab.data.dataset import Dataset
from declab.figures.assignments import q_beside_p, telling_samples
from declab.figures.curves import training_curves
from declab.figures.galleries import cluster_cards, described_by, pathway_strip
from declab.figures.latent import POINTS_WITHOUT_WEBGL, latent_map
from declab.figures.plane import code_plane
from declab.figures.style import Figure
from declab.methods import method_of
from declab.methods.base import Method
from declab.spec.history import History
from declab.spec.settings import Change, Settings
from declab.spec.snapshots import Array, Snapshot, watched_samples

Panel = dict[str, str | Figure]  # "head", and "html" or "figure"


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
    webgl: bool = True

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
    return f'<h3>{title}</h3><small title="{remark}">{remark}</small>{controls}'


def map_panel(view: View, controls: str = "", waiting: str = "") -> Panel:
    watched = len(view.frame.z)
    drawn = watched if view.webgl else len(range(0, watched, -(-watched // POINTS_WITHOUT_WEBGL)))
    remark = f"{drawn:,} of {len(view.dataset):,} samples" + ("" if view.webgl else " (no WebGL)")
    if not view.method.has_centroids and view.frame.q is not None:
        remark += " · no centroids: Q-weighted means"
    figure = latent_map(
        view.history.frames, view.colouring, view.watched_classes, view.selected, view.names, view.webgl
    )
    title = "z itself" if view.projection == "z" else f"{view.projection} of z"
    return {"head": head(title, remark, controls), "figure": figure, "banner": waiting}


def plane_panel(view: View, controls: str = "", movable: bool = True) -> Panel:
    classes, movable = view.watched_classes, movable and view.method.has_centroids and view.frame.q is not None
    figure = code_plane(view.history.frames, classes[0] if classes and view.colouring == "label" else None, movable)
    remark = "contours: max Q · arrows: −∂KL/∂z" + (" · drag a centroid" if movable else "")
    return {"head": head("The code z", remark if view.frame.q is not None else "", controls), "figure": figure}


def assignment_panel(view: View, controls: str = "") -> Panel:
    frame = view.frame
    if frame.q is None:
        return pathway_panel(view, controls)
    selected = view.selected
    samples = telling_samples(view.history.frames, selected, kernel=view.method.has_centroids)
    remark = f"{len(samples)} of {len(selected):,} selected" if len(selected) else "sure to ambiguous"
    remark += " · P takes over after the warm-up" if frame.phase == "initialisation" else " · P as of its last refresh"
    return {"head": head("Q → P", remark, controls), "figure": q_beside_p(frame, samples, view.dataset)}


def pathway_panel(view: View, controls: str = "") -> Panel:
    dropped = not view.method.keeps_decoder and view.frame.phase != "pretraining" and view.frame.step > 1
    remark = "the dropped decoder lags behind" if dropped else "the trained pathway"
    remark += " · it restores the mean of all orientations" * view.settings.any_orientation
    return {"head": head("Noise", remark, controls), "html": pathway_strip(view.frame, view.dataset)}


def curves_panel(view: View) -> Panel:
    return {"figure": training_curves(view.history, view.changes, view.settings.tol, view.dataset.classes is not None)}


def clusters_panel(view: View) -> Panel:
    if view.frame.q is None:
        return {"head": head("Clusters"), "html": '<p class="empty">They appear when the autoencoder is trained.</p>'}
    remark = (
        "each from most to least confident, with its size"
        if view.dataset.pictures is not None
        else described_by(view.dataset)
    )
    return {"head": head("Clusters", remark), "html": cluster_cards(view.frame, view.dataset, view.names)}


def scoreline(view: View) -> str:
    """The phase, the step and the scores, as HTML."""
    parts = [view.frame.stage, f"step <b>{view.frame.step:,}</b>"]
    for name, title in (("acc", "start's " * (view.frame.phase == "initialisation") + "ACC"), ("nmi", "NMI")):
        if (value := view.history.latest(name)) is not None:
            parts.append(f'{title} <b class="{name}">{value:.3f}</b>')
    return " · ".join(parts)
