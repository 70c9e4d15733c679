"""What a person chose, typed or waited for is still there after they look elsewhere."""

import io
import re
import tempfile
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

from declab import open_run
from tests.driving import MAP, go_to, lasso, new_visitor, press, serve, settle, wait_for, wait_for_badge

BLOBS = "?data=toy-blobs&size=150&schedule=0.2"


@pytest.fixture
def page(visit):
    page = visit(BLOBS)
    wait_for(page, "Ready. Press Play")
    return page


@pytest.fixture
def trained(page):
    press(page, "Play")
    wait_for(page, "Train on")
    return page


def test_alpha_acts_while_it_is_dragged_and_a_refused_k_goes_back(page):
    box = page.get_by_role("slider", name="α", exact=True).bounding_box()
    page.mouse.move(box["x"] + box["width"] / 3, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"], box["y"] + box["height"] / 2, steps=3)
    expect(page).to_have_url(re.compile("alpha=1000"))
    page.mouse.up()
    page.get_by_label("Clusters K").fill("500")
    page.keyboard.press("Enter")
    wait_for(page, "from 1 to 100")
    expect(page.get_by_label("Clusters K")).to_have_value("3")


def test_zoom_does_not_carry_over_to_other_data(page):
    page.locator(".map canvas").hover()
    page.mouse.wheel(0, -400)
    page.wait_for_function(f"{MAP}.view.zoom > 1")
    page.get_by_role("combobox", name="Data").select_option("toy-rings")
    page.wait_for_function(f"{MAP}.view.zoom == 1")


def test_names_filters_and_a_verdict_outlast_each_other(trained, tmp_path):
    page = trained
    press(page, "New seed")
    settle(page)
    go_to(page, "Inspect")
    wait_for(page, "has no clusters yet")
    (runs := page.get_by_role("combobox", name="Run")).select_option(index=1)
    press(page, "Are they real?")
    press(page, "Test these clusters")
    wait_for(page, "Neighbours parted")
    runs.select_option(index=0)
    wait_for(page, "has no clusters yet")
    runs.select_option(index=1)
    wait_for(page, "Neighbours parted")

    page.get_by_role("group", name="Clusters").get_by_role("button", name="C1", exact=True).click()
    press(page, "Clusters")
    page.get_by_label("Name of C1").press_sequentially("wrens")
    press(page, "Export")
    with page.expect_download() as download:
        page.get_by_role("button", name=re.compile(r"Download the \d+ selected")).click()
    assert set(pd.read_csv(io.BytesIO(download.value.path().read_bytes()))["name"]) == {"wrens"}
    assert download.value.suggested_filename.startswith("dcec-")
    expect(page.get_by_role("button", name="C1 · wrens")).to_have_attribute("aria-pressed", "true")

    go_to(page, "Train")
    press(page, "Save…")
    page.get_by_label("Or save it in a folder").fill(str(tmp_path / "run"))
    press(page, "Save")
    wait_for(page, "Saved in")
    saved = open_run(tmp_path / "run")
    assert (saved.names, len(saved.verdicts)) == ({1: "wrens"}, 1)
    press(page, "Save")
    wait_for(page, "To replace it, tick “Overwrite”.")
    page.get_by_text("Overwrite", exact=True).click()
    press(page, "Save")
    wait_for(page, "Saved in")


def test_lasso_pin_review_by_keyboard_merge_and_undo(trained):
    page = trained
    go_to(page, "Inspect")
    wait_for_badge(page, "C2")
    lasso(page, [(0.01, 0.1), (0.5, 0.1), (0.5, 0.99), (0.01, 0.99)])
    page.get_by_label("Pin to").select_option("1")
    wait_for(page, "□ pinned")
    press(page, "Undo")
    page.get_by_text("□ pinned").wait_for(state="detached")
    press(page, "Review")
    for number, key in enumerate(("2", "Enter", "x", "s"), start=1):
        wait_for(page, f"Question {number} of 15")
        page.keyboard.press(key)
    wait_for(page, "Question 5 of 15")
    page.get_by_label("Show", exact=True).select_option("pinned")
    wait_for(page, "2 of 150")
    press(page, "Clear")
    press(page, "Clusters")
    page.get_by_label("Name of C2").focus()
    page.get_by_label("Merge C0 into").select_option("1")
    page.get_by_label("Name of C2").press_sequentially("stays mine", delay=30)
    wait_for_badge(page, "C2 · stays mine")
    go_to(page, "Train")
    wait_for(page, "merged C0")


def test_a_rewound_run_is_saved_and_scripted_to_the_same_step(trained):
    trained.get_by_role("slider", name="Timeline").fill("30000")
    wait_for(trained, "Rewound")
    press(trained, "Save…")
    until = int(re.search(r"until=(\d+)", trained.get_by_test_id("stCode").inner_text())[1])
    with trained.expect_download() as download:
        press(trained, "Download the run")
    assert 0 < until == open_run(download.value.path()).outcome.checkpoint.step < 150


def test_the_save_dialog_never_reopens_on_the_last_run(page):
    press(page, "Save…")
    wait_for(page, "method='dcec'")
    press(page, "Close")
    page.get_by_role("radio", name="DEC", exact=True).click()
    settle(page)
    page.get_by_role("dialog").wait_for(state="detached")
    press(page, "Save…")
    assert "method='dec'" in page.get_by_test_id("stCode").inner_text()


def test_a_cancelled_sweep_is_plotted_and_resumes_after_a_reload(page):
    go_to(page, "Compare")
    page.get_by_text("Sweep", exact=True).click()
    page.get_by_role("textbox", name="Vary").fill("tol=0\nmax_steps=10,200000")
    page.get_by_label("Seeds").fill("1")
    press(page, "Run the sweep")
    wait_for(page, "1 of 2 runs done")
    press(page, "Cancel")
    wait_for(page, "Resume: 1 of 2 runs are done")
    page.reload()
    wait_for(page, "Resume: 1 of 2 runs are done")
    expect(page.get_by_role("textbox", name="Vary")).to_have_value("tol=0\nmax_steps=10,200000")
    page.locator(".still .point").first.wait_for()
    go_to(page, "Train")
    page.get_by_role("combobox", name="Data").select_option("toy-rings")
    settle(page)
    go_to(page, "Compare")
    expect(page.get_by_role("heading", name="Sweep of")).to_contain_text("toy-blobs")


def test_a_tab_recovers_from_a_restart_and_the_old_scratch_folder_goes(browser, monkeypatch):
    with tempfile.TemporaryDirectory() as temporary, new_visitor(browser) as page:
        monkeypatch.setenv("TMPDIR", temporary)
        with serve(home=Path(temporary)) as server:
            page.goto(server.url + BLOBS + "&method=dec")
            press(page, "Play")
            wait_for(page, "Train on")
            go_to(page, "Inspect")
            press(page, "Clusters")
            page.get_by_label("Name of C0").fill("wrens")
            while not list(Path(temporary).glob("autosaved/*/latest.json")):
                page.wait_for_timeout(100)
            (old,) = Path(temporary).glob("declab-*")
            server.process.kill()
        wait_for(page, "cannot be reached")
        with serve(port=server.port, home=Path(temporary)):
            wait_for(page, "The server was restarted")
            wait_for_badge(page, "C0 · wrens")
            assert not old.exists()
