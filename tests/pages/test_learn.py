import pytest
from playwright.sync_api import expect

from tests.driving import MAP, press, wait_for


def test_a_lesson_from_its_link(visit):
    page = visit("learn?lesson=soft-assignment")
    page.get_by_text("Only the confidence").click()
    press(page, "Play")
    wait_for(page, "As you predicted")
    wait_for(page, "agree on 100.0%")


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
    expect(page.get_by_role("button", name="Next")).to_be_disabled()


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
