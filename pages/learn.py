"""Lessons, one step in slow motion, and a two-dimensional playground."""

import streamlit as st

from declab.lessons.parsing import lesson_files, lesson_titles, read_lesson
from declab.serving.playground_board import PlaygroundBoard
from pages.widgets.boards import board_for, show_board
from pages.widgets.lesson import show_lesson
from pages.widgets.session import literal, note_place, showing_errors, visitor
from pages.widgets.slow_motion import slow_motion


def playground() -> None:
    room = visitor().playground
    show_board(board_for("playground", id(room), lambda: PlaygroundBoard(room)))


TOOLS = {"slow-motion": ("One step in slow motion", slow_motion), "playground": ("2-D playground", playground)}

titles = lesson_titles() | {slug: title for slug, (title, _) in TOOLS.items()}
slugs = list(titles)
# The address says which lesson is open, so that the browser's Back works.
chosen = next(slug for slug in (st.query_params.get("lesson"), visitor().lesson, slugs[0]) if slug in titles)
visitor().lesson = chosen
note_place("Learn", chosen)


def turn_to(slug: str) -> None:
    st.query_params.from_dict({"lesson": slug})


with st.sidebar:
    at = slugs.index(chosen)
    with st.container(horizontal=True):
        for text, way in (("Previous", -1), ("Next lesson", 1)):
            other = slugs[(at + way) % len(slugs)]
            st.button(
                text,
                key=f"{text} {chosen}",
                on_click=turn_to,
                args=(other,),
                disabled=not 0 <= at + way < len(slugs),
                width="stretch",
            )
    with st.container(key="lessons", gap=None):
        for slug, title in titles.items():
            text = literal(title) + " ✓" * (slug in visitor().results)
            st.button(
                f":primary[**{text}**]" if slug == chosen else text,
                key=f"lesson {slug}",
                type="tertiary",
                on_click=turn_to,
                args=(slug,),
            )
with showing_errors():
    if chosen in TOOLS:
        TOOLS[chosen][1]()
    else:
        show_lesson(read_lesson(lesson_files()[chosen]))
if st.query_params.get("lesson") != chosen:
    turn_to(chosen)
