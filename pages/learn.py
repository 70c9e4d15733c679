"""Lessons, one step in slow motion, and a two-dimensional playground."""

import streamlit as st

from declab.errors import InputError
from declab.lessons.parsing import lesson_files, read_lesson
from declab.serving.playground_board import PlaygroundBoard
from pages.widgets.boards import board_for, show_board
from pages.widgets.lesson import show_lesson
from pages.widgets.session import literal, showing_errors, visitor
from pages.widgets.slow_motion import slow_motion


def playground() -> None:
    room = visitor().playground
    show_board(board_for("playground", id(room), lambda: PlaygroundBoard(room)))


TOOLS = {"slow-motion": ("One step in slow motion", slow_motion), "playground": ("2-D playground", playground)}

files, titles = lesson_files(), {}
for number, (slug, path) in enumerate(files.items(), start=1):
    try:
        titles[slug] = f"{number}. {read_lesson(path).title}"
    except InputError:
        titles[slug] = path.name  # opening it says what is wrong
titles |= {slug: title for slug, (title, _) in TOOLS.items()}

if "lesson" not in st.session_state:
    st.session_state["lesson"] = linked if (linked := st.query_params.get("lesson")) in titles else next(iter(titles))
chosen = st.sidebar.radio(
    "Learn", list(titles), format_func=lambda slug: literal(titles[slug]), key="lesson", label_visibility="collapsed"
)
with showing_errors():
    if chosen in TOOLS:
        TOOLS[chosen][1]()
    else:
        show_lesson(read_lesson(files[chosen]))
if st.query_params.to_dict() != {"lesson": chosen}:
    st.query_params.from_dict({"lesson": chosen})
