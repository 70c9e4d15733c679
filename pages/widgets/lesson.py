"""A lesson: read, predict, run, and see what happened."""

from collections.abc import Iterable

import streamlit as st

from declab.lessons.experiment import Experiment, Result
from declab.lessons.parsing import Lesson
from declab.serving.lesson_board import LessonBoard
from pages.widgets.boards import board_for, show_board, show_controls
from pages.widgets.session import on_arrival, visitor


def show_lesson(lesson: Lesson) -> None:
    experiments, results = visitor().experiments, visitor().results
    experiment = experiments.get(lesson.slug)
    if experiment is None or experiment.lesson != lesson:  # a teacher may have edited its file
        experiment = experiments[lesson.slug] = Experiment(lesson, visitor().workspace)
    on_arrival(lambda: _pause(other for other in experiments.values() if other is not experiment))
    board = board_for("lesson", experiment, lambda: LessonBoard(experiment))
    state, finished, key = board.state(), experiment.finished, f"guess {lesson.slug}"
    guess, result = st.session_state.get(key), results.get(lesson.slug)
    if finished and (guess or not lesson.asks_after) and (result is None or result.lesson != lesson):
        result = results[lesson.slug] = experiment.result(guess)
    experiment.revealed |= result is not None
    left, right = st.columns([5, 9], gap="medium")
    with right:
        show_board(board, state)
    if any(arm.controls for arm in lesson.arms.values()):
        show_controls()
    with left:
        st.subheader(lesson.title, anchor=False)
        if result and result.lesson == lesson:
            st.expander("The idea").markdown(lesson.text)
            _show_result(result)
            return
        st.markdown(lesson.text)
        if lesson.asks_after and not finished:
            st.caption("Press Play. The question comes when the runs have finished.")
            return
        prompt = "Look." if lesson.asks_after else "Predict."
        st.radio(f"**{prompt}** {lesson.question}", lesson.options, None, key=key, persist_state="session")
        st.caption("" if lesson.asks_after else "Then press Play.")


def _show_result(result: Result) -> None:
    lesson, guess = result.lesson, result.guess
    answer = lesson.options[lesson.answer - 1]
    reply = "As you said" if guess == answer else f"Not “{guess}”, but" if guess else "The answer"
    (st.success if guess == answer else st.info)(f"{lesson.question}\n\n{reply}: **{answer}**")
    if result.altered:
        st.caption(
            "You changed a control first. The numbers below are your run's; the words describe the lesson's own."
        )
    elif not result.holds:
        st.warning(
            "On this machine the result differs from the lesson's. The numbers are this run's; the words are not."
        )
    st.markdown(f"**What happened.** {result.outcome}")


def _pause(experiments: Iterable[Experiment]) -> None:
    for experiment in experiments:
        experiment.pause()
