"""What a run is doing and what to watch, in one plain line."""

from declab.figures.panels import View


def story(view: View) -> str:
    frame, settings = view.frame, view.settings
    if frame.step == 0 and frame.phase == "pretraining":
        return "The network is untrained, so its codes form one cloud."
    if frame.phase == "pretraining":
        return "The network learns to redraw each sample from its code. Watch similar samples gather."
    if frame.q is None:
        by_kmeans = settings.start == "kmeans" or (settings.start is None and settings.recipe == "paper")
        how = "by k-means on the codes" if by_kmeans else "from which samples are neighbours"
        return f"Finding the first clusters, {how}."
    if frame.phase == "initialisation" and view.guidance.corrections:
        return "The network learns your corrections. Watch similar samples follow."
    if frame.phase == "initialisation":
        return "The network learns its first clusters by heart. Watch the colours pull apart."
    if settings.frozen and not settings.why_not("frozen"):
        return "The encoder is frozen, so the points stay. Watch the centroids move."
    return "Q is trained towards its target P. Watch the islands tighten, and ringed samples change cluster."
