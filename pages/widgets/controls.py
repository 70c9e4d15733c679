"""A widget for each setting, built from the settings table."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from declab.engine.cookbook import recipe_for
from declab.engine.settings import SPECS, as_text, parse
from declab.runs.live import LiveRun
from pages.widgets.session import telling_errors

Apply = Callable[[dict[str, Any]], object]
_STOPS: dict[str, Sequence[float]] = {
    "alpha": (0.1, 0.2, 0.5, 1, 2, 4, 10, 30, 100, 1000),
    "tol": (0, 0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1),
    "noise": (0, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8),
    "gamma": (0, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 100),
    "learning_rate": (0.00001, 0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 1),
    "refresh_interval": (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000),
    "schedule": (0.001, 0.01, 0.03, 0.1, 0.25, 0.5, 1, 2, 4),
}
_NAMES = {"dec": "DEC", "dcec": "DCEC", "depict": "DEPICT", "kmeans": "k-means"}
RESTARTS = " :gray[· restarts]"


def setting(name: str, run: LiveRun, apply: Apply) -> None:
    """Shows the run's value. Moving it calls `apply`."""
    spec, settings = SPECS[name], run.resolved_settings
    value, why_not = getattr(settings, name), settings.why_not(name)
    if name in ("augment", "any_orientation") and not run.dataset.is_images:
        value, why_not = False, "Only images are augmented."
    if name == "anchor" and not why_not and not recipe_for(run.dataset.x.shape, settings).anchored:
        why_not = "This run has no anchor."
    key = f"setting {name}"

    def changed() -> None:
        chosen = st.session_state[key]
        with telling_errors():
            apply({name: parse(name, chosen) if spec.kind is tuple else chosen})

    label = spec.label + (f" :gray[· {why_not}]" if why_not else "" if spec.live else RESTARTS)
    common: dict[str, Any] = {"key": key, "on_change": changed, "disabled": bool(why_not), "help": spec.help}
    follow(key, ("" if value is None else as_text(value)) if spec.kind is tuple else value)
    if name in _STOPS:
        st.select_slider(label, sorted({*map(spec.kind, _STOPS[name]), value}), format_func=as_text, **common)
    elif spec.choices:
        st.segmented_control(
            label,
            spec.choices,
            format_func=lambda text: _NAMES.get(text, text),
            required=True,
            width="stretch",
            **common,
        )
    elif spec.kind is bool:
        st.toggle(label, **common)
    elif spec.kind is tuple:
        st.text_input(label, placeholder="equal", **common)
    else:
        st.number_input(label, int(spec.low), int(spec.high), **common)


def follow(key: str, value: Any) -> None:
    """Makes a widget show the run's value. It is set only when it differs, so that a drag is not cut short."""
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
