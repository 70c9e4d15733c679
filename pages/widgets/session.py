"""The visitor behind a Streamlit session, and the link in their address bar."""

import re
import secrets
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import streamlit as st

from declab.errors import InputError
from declab.live.sharing import follow_link, link_of, names_a_run
from declab.live.workspace import Workspace
from declab.paths import ASSETS, board_script, board_style
from declab.serving.access import COOKIE, is_direct
from declab.serving.visitors import Visitor, visitors

T = TypeVar("T")
_STYLES = (ASSETS / "page.css").read_text("utf-8") + board_style()
component = st.components.v2.component("board", js=board_script(), isolate_styles=False)


def server_address() -> str | None:
    address: str | None = st.get_option("server.address")
    return address


def is_local() -> bool:
    return is_direct(server_address(), st.context.headers)


def style_page() -> None:
    st.logo(str(ASSETS / "logo.svg"), size="large")
    st.html(f"<style>{_STYLES}</style>")


def note_place(page: str, part: str | None = None) -> None:
    """Counts a visit each time that the visitor turns to another page, or to another part of it."""
    for slot, place in (("page", page), ("part", part)):
        if place is not None and st.session_state.get(slot) != place:
            st.session_state.update({slot: place, "visit": this_visit() + 1})


def this_visit() -> int:
    return int(st.session_state.get("visit", 0))


def on_arrival(command: Callable[[], object]) -> None:
    """Turning to a page is a gesture, and may give a command. Drawing the page again is not."""
    remembered("arrival", this_visit(), command)


def visitor() -> Visitor:
    secret = st.context.cookies.get(COOKIE) or st.session_state.setdefault("visitor", secrets.token_urlsafe(24))
    return visitors().find(secret)


def workspace() -> Workspace:
    """The visitor's workspace, with a current run. Opening a link to other settings starts a run with them."""
    space, query = visitor().workspace, st.query_params.to_dict()
    problems: list[str] = []
    with st.container(key="arrival"):  # always there, so that the rest of the page keeps its place
        is_new = space.current is None
        if is_local():
            visitors().autosave.watch(space)
        kept = len(space.runs) * is_new
        opens_afresh = space.current is None or (is_new and not names_a_run(query))
        if opens_afresh or (not st.session_state.get("arrived") and _was_opened(query, space)):
            with st.spinner("Loading the data…"):
                dataset, settings, problems = follow_link(query, None if opens_afresh else space.run.dataset)
            space.start(dataset, settings)
    if kept:
        st.toast("The runs that you named or corrected earlier are in the Run list.")
    st.session_state["arrived"] = True
    if is_local() and (error := visitors().autosave.error):
        st.toast(literal(error), icon=":material/warning:", duration="long")
    for problem in problems:
        st.toast(literal(f"Part of the link was ignored. {problem}"), icon=":material/warning:", duration="long")
    return space


def _was_opened(query: dict[str, str], space: Workspace) -> bool:
    """A reloaded address can lag behind the run, and must not be taken for a wish to go back to its settings."""
    if not names_a_run(query) or query == link_of(space.run.dataset, space.run.settings_anew):
        return False
    opened = component(key="opened", data={"kind": "arrival"}, on_opened_change=lambda: None).get("opened")
    if opened is None:
        st.stop()
    return bool(opened)


@contextmanager
def showing_errors() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        st.error(literal(error.worded_for("page")))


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
