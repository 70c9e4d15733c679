"""The Inspect page's controls: the filters in the sidebar, and the corrections above the map."""

from declab.figures.style import cluster_title, colour
from declab.serving.inputs import Control, button
from declab.serving.inspecting.subject import KINDS, Subject, categories
from declab.serving.inspecting.whole_map import colour_choices, features_of
from declab.spec.snapshots import Array

_CONFIDENCES = ("0.2", "0.3", "0.4", "0.5", "0.6", "0.7", "0.8", "0.9", "0.95", "0.99", "1")


def filter_controls(subject: Subject) -> str:
    dataset, filters = subject.dataset, subject.filters
    colouring = filters.get("colour", "cluster")
    feature = colouring.removeprefix("feature ") * colouring.startswith("feature ")
    noun = {"counts": "gene", "text": "word"}.get(dataset.preparation.features, "feature")
    kinds = {kind: text for kind, text in KINDS.items() if kind != "disagreeing" or dataset.classes}
    html = Control("colour", "Colour by").menu(
        colour_choices(dataset) | ({colouring: feature} if feature else {}), colouring
    )
    html += Control("feature", f"Or by a {noun}").text(feature, "its name, then Enter") * bool(features_of(dataset))
    html += Control("search", "Search").text(
        filters.get("search", ""), "id" + " or text" * (dataset.texts is not None), as_typed=True
    )
    html += Control("only", "Show").menu(kinds, filters.get("only", "all")) + _cluster_chips(subject)
    html += Control("confidence", "Confidence, at most").slider(_CONFIDENCES, filters.get("confidence", "1"))
    if columns := dataset.categorical_columns:
        html += Control("column", "Metadata").menu(
            {"": "any"} | {name: name for name in columns}, filters.get("column", "")
        )
    if filters.get("column"):
        values = {str(code): name for code, name in enumerate(categories(dataset, filters["column"])[1])}
        html += Control("value", "Value").menu({"": "any"} | values, filters.get("value", ""))
    return html


def targets(subject: Subject) -> Array | list[int]:
    """The samples that a correction would act on."""
    return [subject.opened] if subject.opened is not None else subject.chosen if subject.is_narrowed else []


def correction_bar(subject: Subject, playing: bool) -> str:
    count, total, guidance = len(targets(subject)), len(subject.dataset), subject.guidance
    narrowed = subject.is_narrowed or subject.opened is not None
    clusters = {str(cluster): cluster_title(cluster, subject.view.names) for cluster in subject.clusters}
    last = next((change.title for change in reversed(subject.view.changes) if change.is_correction), "")
    is_placed = bool(count and len(guidance.samples) and set(guidance.samples.tolist()).intersection(targets(subject)))
    return (
        (
            f"<span><b>{count:,}</b> of {total:,}</span>{button('Clear', 'clear')}"
            if narrowed
            else "<span>Select samples to correct them.</span>"
        )
        + Control("pin", "Pin to", enabled=bool(count)).menu({"": "Pin to…"} | clusters, "")
        + button("Set aside", "aside", "Leave them out of the training and the clusters", enabled=bool(count))
        + button("Release", "unpin", "Neither pinned nor set aside") * is_placed
        + button("Undo", "undo", last and f"Undo: {last}", enabled=bool(guidance.corrections))
        + (
            button("Pause", "pause", primary=True)
            if playing
            else button("Play", "play") * (not subject.view.frame.stop_reason)
        )
    )


def _cluster_chips(subject: Subject) -> str:
    chosen = subject.filters.get("clusters", "").split()
    chips = [f'<button name="clusters" value="" aria-pressed="{str(not chosen).lower()}">all</button>']
    chips += (
        f'<button name="clusters" value="{cluster}" aria-pressed="{str(str(cluster) in chosen).lower()}" '
        f'style="--accent:{colour(cluster)}">{subject.title(cluster, 20)}</button>'
        for cluster in subject.clusters
    )
    return f'<div class="chips" role="group" aria-label="Clusters">{"".join(chips)}</div>'
