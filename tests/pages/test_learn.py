import shutil

import pytest
from playwright.sync_api import expect

from declab.lessons.parsing import lesson_files
from declab.progress import finish
from declab.serving.course import course_files
from tests.driving import MAP, go_to, press, settle, wait_for


def test_a_lesson_keeps_its_result_through_a_control_next_back_and_a_reload(visit):
    page = visit("learn?lesson=soft-assignment")
    page.get_by_text("Only the confidence").click()
    press(page, "Play")
    wait_for(page, "agree on 100.0%")
    page.get_by_role("slider", name="α", exact=True).press("Home")
    settle(page)
    press(page, "Next lesson")
    wait_for(page, "Predict first")
    page.go_back()
    wait_for(page, "As you said")
    page.reload()
    wait_for(page, "As you said")
    assert page.get_by_role("radio", name="Nothing").count() == page.get_by_text("result differs").count() == 0


def test_the_course_plays_from_disk(visit, tmp_path):
    (lessons := tmp_path / "lessons").mkdir()
    shutil.copy(lesson_files()["soft-assignment"], lessons)
    for name, content in finish(course_files(lessons)).items():
        (tmp_path / name).write_bytes(content)
    page = visit((tmp_path / "index.html").as_uri())
    go_to(page, "1. Q and the Student-t kernel")
    page.locator("math mfrac").first.wait_for()
    page.get_by_label("Nothing").check()
    press(page, "Play")
    wait_for(page, "Not so. The answer is: Only the confidence")
    expect(page.get_by_label("Nothing")).to_be_disabled()
    bars = "JSON.stringify(document.querySelector('.below1 .plot').data?.[0].y)"
    before = page.wait_for_function(bars).json_value()
    page.get_by_role("combobox").select_option(index=1)
    page.wait_for_function(f"before => {bars} != before", arg=before)
    go_to(page, "Next")
    press(page, "Pull")
    wait_for(page, "attracts the sample")


@pytest.mark.parametrize(("method", "scenes"), [("dec", 9), ("depict&pretraining=scratch", 6)])
def test_slow_motion_from_the_train_page(visit, method, scenes):
    page = visit(f"?data=mnist-test&size=300&method={method}")
    wait_for(page, "Ready. Press Play")
    press(page, "Slow motion")
    for number in range(1, scenes + 1):
        page.get_by_role("heading", name=f"{number}. ").wait_for()
        assert page.locator(".katex-error").count() == 0
        if number < scenes:
            press(page, "Next")
    expect(page.get_by_role("button", name="Next", exact=True)).to_be_disabled()


def test_dragging_a_centroid_in_the_playground(visit):
    page = visit("learn?lesson=playground")
    wait_for(page, "Paused")
    page.wait_for_function(f"{MAP}?.drawing.plane.movable && {MAP}.badges[0].box && !{MAP}.due")
    where = f"{MAP}.drawing.plane.centre[0] + {MAP}.drawing.plane.reach * {MAP}.drawing.badges[0].xy[0]"
    before, (x, y) = page.evaluate(where), page.evaluate(f"{MAP}.badges[0].at")
    canvas = page.locator(".map canvas")
    canvas.drag_to(canvas, source_position={"x": x, "y": y}, target_position={"x": x + 40, "y": y + 10})
    page.locator(".timeline").get_by_text("moved C0").wait_for()
    assert page.evaluate(where) > before
