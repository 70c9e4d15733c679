"""The Inspect page's boards: the map with the choice of run and clusters, and the naming and export of clusters."""

from collections.abc import Hashable, Mapping
from dataclasses import replace

import numpy as np

from declab.analysis.inspection import typical
from declab.figures.galleries import gallery
from declab.figures.panels import Panel
from declab.figures.style import cluster_title, colour, plain
from declab.live.run import LiveRun
from declab.live.sharing import link_of
from declab.live.titles import file_stem, title_in
from declab.live.workspace import Workspace
from declab.runs.export import as_csv, assignment_table
from declab.serving.board import Board, Content, File, Gesture
from declab.serving.controls import run_menu
from declab.serving.inputs import Control, button
from declab.serving.run_boards import RunBoard
from declab.spec.snapshots import Array, Detail

_LONGEST_NAME = 60


class RunMenuBoard(RunBoard):
    """Only the choice of run, for one that cannot be inspected yet."""

    def link(self, run: LiveRun) -> Mapping[str, str] | None:
        return link_of(run.dataset, run.settings)

    def state(self) -> str:
        run = self.workspace.run
        focus = hash(run.state.focus.samples.tobytes()), sorted(run.state.focus.clusters)
        return f"{run.id} {run.playing} {run.has_clusters} {focus}"

    def panels(self, run: LiveRun) -> dict[str, Panel]:
        return {"controls": {"html": run_menu(self.workspace, run)}}


class MapBoard(RunMenuBoard):
    layout = "inspect"
    _highlighted: tuple[LiveRun, Array] | None = None

    def highlight(self, run: LiveRun, chosen: Array) -> None:
        """Shows what is left of the selection after the page's filters."""
        self._highlighted = (run, chosen) if len(chosen) < len(run.dataset) else None

    def version(self) -> Hashable:
        return super().version(), self._highlighted and id(self._highlighted[1])

    def command(self, run: LiveRun, gesture: Gesture) -> LiveRun | None:
        if gesture.name != "cluster":
            return super().command(run, gesture)
        run.focus_on(
            clusters=frozenset() if gesture.value == "all" else run.state.focus.clusters ^ {int(gesture.value)}
        )
        return run

    def panels(self, run: LiveRun) -> dict[str, Panel]:
        shown: dict[str, Panel] = {"controls": {"html": run_menu(self.workspace, run) + _cluster_filter(run)}}
        if not run.history.frames:
            return shown
        view, highlighted = self._view(run), self._highlighted
        view = replace(view, selection=highlighted[1]) if highlighted and highlighted[0] is run else view
        return shown | {"map": self._map(run, view)}


class ExportBoard(Board):
    """Names and downloads share one feed, so a file holds every key that was typed before the click."""

    def __init__(self, workspace: Workspace, run: LiveRun, detail: Detail, chosen: Array) -> None:
        super().__init__()
        self._workspace, self._run, self._detail, self._chosen = workspace, run, detail, chosen
        self._examples = []
        for cluster in range(detail.q.shape[1]):
            members = np.flatnonzero(detail.labels == cluster)
            shown = typical(detail, cluster, members, 4 if run.dataset.pictures is None else 8)
            self._examples.append(gallery(run.dataset, shown, np.full(len(shown), cluster)))

    def version(self) -> Hashable:
        return self._run.state.version

    def act(self, gesture: Gesture) -> str:
        run = self._run
        if gesture.name == "download":
            table = assignment_table(run.dataset, self._detail.q, run.state.notes.names, metadata=True)
            table = table.iloc[self._chosen] if gesture.value == "selection" else table
            stem = file_stem(f"{title_in(self._workspace, run)} {gesture.value}")
            self.download = File(f"{stem}.csv", as_csv(table))
        else:
            cluster, name = int(gesture.name.removeprefix("name ")), str(gesture.value).strip()[:_LONGEST_NAME]
            run.annotate(lambda notes: notes.with_name(cluster, name))
        return run.id

    def content(self) -> Content:
        run, total = self._run, len(self._run.dataset)
        buttons = button(f"Download all {total:,} assignments", "download", value="assignments", primary=True)
        if len(self._chosen) < total:
            buttons += button(f"Download the {len(self._chosen):,} selected", "download", value="selection")
        rows = "".join(
            Control(f"name {cluster}", f"Name of cluster {cluster}").text(
                run.state.notes.names.get(cluster, ""), most=_LONGEST_NAME, as_typed=True
            )
            + examples
            for cluster, examples in enumerate(self._examples)
        )
        caption = "A row per sample: id, cluster, confidence, Q, the cluster's name and the metadata."
        html = f'<div class="buttons">{buttons}</div><p class="caption">{caption}</p><div class="names">{rows}</div>'
        return Content("export", {"form": {"html": html}}, run.id)


def _cluster_filter(run: LiveRun) -> str:
    chosen = run.state.focus.clusters
    chips = [f'<button name="cluster" value="all" aria-pressed="{str(not chosen).lower()}">all</button>']
    chips += (
        f'<button name="cluster" value="{cluster}" aria-pressed="{str(cluster in chosen).lower()}" '
        f'style="--accent:{colour(cluster)}">{plain(cluster_title(cluster, run.state.notes.names), 24)}</button>'
        for cluster in range(run.settings.n_clusters)
    )
    return f'<header>Clusters</header><div class="chips" role="group" aria-label="Clusters">{"".join(chips)}</div>'
