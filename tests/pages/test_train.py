import re
import urllib.error
import urllib.request
from itertools import combinations

import psutil
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.driving import MAP, go_to, lasso, new_visitor, press, serve, wait_for, wait_for_badge

SMALL = "?data=mnist-test&size=600&method=dec&start=kmeans&tol=0&max_steps=100000"


def status(page):
    return page.locator(".board .status")


def step(page):
    return int(re.search(r"step ([\d,]+)", status(page).inner_text())[1].replace(",", ""))


def play_past(page, goal):
    press(page, "Play")
    while step(page) <= goal:
        page.wait_for_timeout(100)


def pause(page):
    press(page, "Pause")
    wait_for(page, "Paused")
    page.wait_for_timeout(600)


def nudge(page, name):
    page.get_by_role("slider", name=name).focus()
    page.keyboard.press("ArrowRight")


@pytest.fixture
def page(visit):
    page = visit(SMALL)
    wait_for(page, "Ready. Press Play")
    return page


def test_play_pause_step_and_reload(page):
    wait_for(page, "UMAP of z")
    first = page.evaluate(f"{MAP}.xy[0]")
    play_past(page, 60)
    pause(page)
    paused = step(page)
    assert page.evaluate(f"{MAP}.xy[0]") != first
    press(page, "Step")
    expect(status(page)).to_contain_text(f"step {paused + 1:,} ")
    go_to(page, "Data")
    wait_for(page, "In use now")
    go_to(page, "Train")
    wait_for(page, "Paused")
    page.reload()
    wait_for(page, "Paused")
    assert step(page) == paused + 1
    press(page, "Reset")
    wait_for(page, "Ready. Press Play")


def test_alpha_redraws_when_paused_and_is_marked_mid_run(page):
    q, p = page.locator(".bar").nth(20), page.locator(".bar").nth(21)
    before = q.inner_html(), p.inner_html()
    nudge(page, "α")
    expect(q).not_to_have_js_property("innerHTML", before[0])
    expect(p).not_to_have_js_property("innerHTML", before[1])
    play_past(page, 250)
    nudge(page, "α")
    page.locator(".timeline").get_by_text("α 4").wait_for()
    assert step(page) > 250
    assert "alpha=4" in page.url
    nudge(page, "Noise")
    page.get_by_role("img", name="corrupted").wait_for()


def test_lasso_zoom_hover_follow_and_save_while_playing(page):
    play_past(page, 30)
    lasso(page, [(0.01, 0.1), (0.55, 0.1), (0.55, 0.99), (0.01, 0.99)])
    selected = page.locator(".assignments").get_by_text(re.compile(r"of \d+ selected"))
    count = int(re.search(r"of (\d+)", selected.inner_text())[1])
    assert 50 < count < 550
    page.mouse.wheel(0, -500)
    page.wait_for_function(f"{MAP}.faceBoxes.length > 0")
    zoomed, then = page.evaluate(f"{MAP}.view"), step(page)
    while step(page) < then + 90:
        page.wait_for_timeout(100)
    pause(page)
    assert page.evaluate(f"{MAP}.view") == zoomed
    assert f"of {count} selected" in selected.inner_text()
    press(page, "Show all")
    page.wait_for_function(f"{MAP}.faceBoxes.length == 0 && !{MAP}.due")
    point = page.evaluate(f"({{x: {MAP}.xs[0], y: {MAP}.ys[0]}})")
    page.locator(".map canvas").hover(position=point)
    expect(page.locator(".tip b")).to_have_text(re.compile(r"C\d"))
    page.locator(".map canvas").click(position=point)
    page.locator(".assignments .legend").wait_for()
    assert len(page.evaluate(f"{MAP}.drawing.followed.path")) > 1
    with page.expect_download() as download:
        press(page, "Save as a picture")
    assert Image.open(download.value.path()).width == 3 * page.evaluate(f"{MAP}.div.clientWidth")


def test_with_no_link_the_network_is_untrained_and_one_click_skips_ahead(visit):
    page = visit()
    wait_for(page, "The network is untrained")
    assert "pretraining=scratch" in page.url
    press(page, "Skip pretraining")
    wait_for_badge(page, "C9")
    expect(page.locator(".card").first).to_contain_text(re.compile(r"C0.*\d+% “1”"))
    page.set_viewport_size({"width": 1024, "height": 768})
    page.wait_for_timeout(500)
    cut = "parts => parts.filter(part => part.scrollWidth > part.clientWidth + 1).map(part => part.innerText)"
    assert page.locator(".head *, .foot *, .phases *, .transport").evaluate_all(cut) == []
    boxes = page.evaluate(f"{MAP}.badges.map(badge => badge.box)")
    assert all(abs(a["x"] - b["x"]) > 20 or abs(a["y"] - b["y"]) > 15 for a, b in combinations(boxes, 2))


def test_rewind_branch_compare_and_replay(page, visit, tmp_path):
    play_past(page, 300)
    pause(page)
    for _ in range(3):
        page.get_by_role("slider", name="Timeline").press("ArrowLeft")
    wait_for(page, "Rewound")
    nudge(page, "α")
    expect(page.get_by_role("combobox", name="Run").get_by_role("option")).to_have_count(2)
    play_past(page, 300)
    press(page, "Save…")
    for name, file in (("Download a replay", "replay.html"), ("Download the run", "run.zip")):
        with page.expect_download() as download:
            press(page, name)
        download.value.save_as(tmp_path / file)
    press(page, "Close")
    go_to(page, "Compare")
    wait_for(page, "with each run's cluster")
    assert page.locator(".board [class^=top] canvas").count() == 2

    replay = visit((tmp_path / "replay.html").as_uri())
    play_past(replay, 30)
    replay.get_by_role("slider", name="Timeline").fill("0")
    replay.keyboard.press("ArrowRight")
    assert step(replay) == 1
    assert replay.locator(".card").count() == 10

    other = visit("data")
    other.get_by_text("Saved run").click()
    wait_for(other, "The run's ZIP")
    other.locator("input[type=file]").set_input_files(tmp_path / "run.zip")
    press(other, "Open the run")
    wait_for(other, "Paused")
    assert step(other) > 300


def test_a_link_gives_another_visitor_their_own_run(page, visit):
    play_past(page, 30)
    pause(page)
    other = visit(page.url.split("/", 3)[3])
    wait_for(other, "Ready. Press Play")
    assert (other.url, step(other)) == (page.url, 1)


def test_controls_say_why_they_are_off_and_paper_shows_its_cost(visit):
    page = visit("?data=digits&size=200&method=depict&recipe=paper&alpha=<b>&seed=-1")
    wait_for(page, "Part of the link was ignored")
    wait_for(page, "Only for DEC and DCEC")
    expect(page.get_by_role("slider", name="α")).to_be_disabled()
    wait_for(page, "The paper recipe will take up to")


def test_a_local_server_answers_only_as_localhost(server):
    assert {connection.laddr.ip for connection in psutil.Process(server.process.pid).net_connections()} == {"127.0.0.1"}
    with pytest.raises(urllib.error.HTTPError, match="403"):
        urllib.request.urlopen(urllib.request.Request(server.url, headers={"Host": "elsewhere.test"}))


@pytest.mark.parametrize("abruptly", [False, True], ids=["ctrl-c", "killed"])
def test_no_process_outlives_the_server(browser, abruptly):
    with serve() as server, new_visitor(browser) as page:
        page.goto(server.url + SMALL)
        wait_for(page, "Ready. Press Play")
        play_past(page, 1)
        children = psutil.Process(server.process.pid).children(recursive=True)
        if abruptly:
            server.process.kill()
    alive = psutil.wait_procs(children, timeout=15)[1]
    assert children
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []
