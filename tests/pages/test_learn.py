import pytest
from playwright.sync_api import expect

from tests.driving import press, wait_for


def test_a_lesson_from_its_link(visit):
    page = visit("learn?lesson=soft-assignment")
    page.get_by_text("Only the confidence").click()
    press(page, "Play")
    wait_for(page, "As you predicted")
    wait_for(page, "agree on 100.0%")


@pytest.mark.parametrize(("method", "scenes"), [("dec", 9), ("depict", 6)])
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
    wait_for(page, "Paused · 0 of 3,000")
    page.wait_for_timeout(1000)
    where = "document.querySelector('.map .plot').layout.annotations[0].x"
    before, box = page.evaluate(where), page.locator(".map .annotation").first.bounding_box()
    page.mouse.move(box["x"] + 10, box["y"] + 10)
    page.mouse.down()
    page.mouse.move(box["x"] + 70, box["y"] + 30, steps=5)
    page.mouse.up()
    page.locator(".curves").get_by_text("moved").wait_for()
    assert page.evaluate(where) > before
