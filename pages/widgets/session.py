"""The visitor behind a Streamlit session, and the link in their address bar."""

import re
import secrets
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import streamlit as st

from declab.errors import InputError
from declab.paths import ASSETS
from declab.runs.lab import the_lab
from declab.runs.sharing import follow_link, link_of, names_a_run
from declab.runs.workspace import Workspace
from declab.serving.launch import is_loopback
from declab.serving.routes import COOKIE

T = TypeVar("T")
_STYLES = "".join((ASSETS / name).read_text("utf-8") for name in ("page.css", "board.css"))


def is_local() -> bool:
    return is_loopback(st.get_option("server.address"))


def style_page() -> None:
    st.logo(str(ASSETS / "logo.svg"), size="large")
    st.html(f"<style>{_STYLES}</style>")


def visitor() -> Workspace:
    secret = st.context.cookies.get(COOKIE) or st.session_state.setdefault("visitor", secrets.token_urlsafe(24))
    return the_lab().workspace(secret)


def workspace(show_link: bool = True) -> Workspace:
    """The visitor's workspace, with a current run. A link that asks for other settings starts a run with them."""
    space, query = visitor(), st.query_params.to_dict()
    arriving = not st.session_state.get("arrived") and names_a_run(query)
    st.session_state["arrived"] = True
    if space.current is None or (arriving and query != link_of(space.run.dataset, space.run.settings)):
        with st.spinner("Loading the data…"):
            dataset, settings, problems = follow_link(query, space.current.dataset if space.current else None)
        for problem in problems:
            tell(f"Part of the link was ignored. {problem}")
        space.start(dataset, settings)
    if show_link and query != (link := link_of(space.run.dataset, space.run.settings)):
        st.query_params.from_dict(link)
    for text in st.session_state.pop("messages", ()):
        st.toast(literal(text), icon=":material/warning:", duration="long")
    return space


def tell(text: str) -> None:
    """Shows a message on the next drawing of the page, as a callback cannot."""
    st.session_state.setdefault("messages", []).append(text)


@contextmanager
def telling_errors() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        tell(str(error))


@contextmanager
def showing_errors() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        st.error(literal(str(error)))


def literal(text: object) -> str:
    """Text that Streamlit's Markdown shows as it is. The word joiner keeps names from turning into emoji or links."""
    inert = re.sub(r"(?<=[:@])(?=\S)|(?<=www)(?=\.)", "\u2060", " ".join(str(text).split()))
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", inert)


def remembered(name: str, key: Hashable, compute: Callable[[], T]) -> T:
    """One cached value per name and session, so that no visitor's data is kept where another could reach it."""
    slot = f"remembered {name}"
    if slot not in st.session_state or st.session_state[slot][0] != key:
        st.session_state[slot] = key, compute()
    value: T = st.session_state[slot][1]
    return value
