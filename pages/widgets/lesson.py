"""A lesson: read, predict, run, and see what happened."""

from collections.abc import Iterable

import streamlit as st

from declab.lessons.experiment import Experiment
from declab.lessons.parsing import Lesson
from declab.serving.lesson_board import LessonBoard
from pages.widgets.boards import board_for, show_board, show_controls
from pages.widgets.session import on_arrival, visitor


def show_lesson(lesson: Lesson) -> None:
    experiments = visitor().experiments
    experiment = experiments.get(lesson.slug)
    if experiment is None or experiment.lesson != lesson:  # a teacher may have edited its file
        experiment = experiments[lesson.slug] = Experiment(lesson, visitor().workspace)
    on_arrival(lambda: _pause(other for other in experiments.values() if other is not experiment))
    board = board_for("lesson", experiment, lambda: LessonBoard(experiment))
    state, finished = board.state(), experiment.finished
    left, right = st.columns([5, 9], gap="medium")
    with right:
        show_board(board, state)
    if lesson.controls:
        show_controls()
    with left:
        st.subheader(lesson.title, anchor=False)
        with st.expander("The idea and your prediction") if finished else st.container():
            st.markdown(lesson.text)
            guess = st.radio(
                f"**Predict.** {lesson.question}",
                lesson.options,
                None,
                key=f"guess {lesson.slug}",
                persist_state="session",
            )
        if not finished:
            st.caption("Then press Play.")
            return
        answer = lesson.options[lesson.answer - 1]
        if all(experiment.holds(claim) for claim in lesson.claims):
            reply = "As you predicted" if guess == answer else f"Not “{guess}”, but" if guess else "The answer"
            (st.success if guess == answer else st.info)(f"{lesson.question}\n\n{reply}: **{answer}**")
        else:
            cause = "With your settings" if experiment.altered else "On this machine"
            st.warning(
                f"{cause}, the result differs from the lesson's. The numbers below are this run's; the words are not."
            )
        st.markdown(f"**What happened.** {experiment.outcome()}")


def _pause(experiments: Iterable[Experiment]) -> None:
    for experiment in experiments:
        experiment.pause()
