"""A copy of declab gets one more file and its registration, and nothing else."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.driving import go_to, new_visitor, press, serve, wait_for

CHECKOUT = Path(__file__).parents[2]


@pytest.fixture
def declab(tmp_path, monkeypatch):
    for name in ("core", "pages", "assets", ".streamlit"):
        shutil.copytree(CHECKOUT / name, tmp_path / name)
    shutil.copy(CHECKOUT / "app.py", tmp_path)
    shutil.copy(CHECKOUT / "tests/methods/tidy.py", methods := tmp_path / "core/declab/methods")
    listing = (methods / "__init__.py").read_text("utf-8").replace("Depict())", "Depict(), Tidy())")
    (methods / "__init__.py").write_text(f"from declab.methods.tidy import Tidy\n{listing}", "utf-8")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "core"))
    monkeypatch.chdir(tmp_path)
    return lambda command: subprocess.run([sys.executable, "-m", "declab", *command.split()], check=True)


def test_it_trains_sweeps_saves_reopens_and_is_drawn_on_every_page(declab, browser):
    declab("sweep digits --size 200 --classes 0,1,4 -k 3 --method tidy --schedule 0.1 --vary gamma=1,50 --out sweep")
    assert (pd.read_csv("sweep/results.csv")["acc"] > 0.8).tolist() == [True, True]
    saved = Path("sweep/runs/gamma=50_seed=0").resolve()
    assert "tidiness" in json.loads((saved / "run.json").read_text())["log"][-1]
    with Path("log").open("wb") as log, serve(log=log) as server, new_visitor(browser) as page:
        page.goto(server.url + "data?data=mnist-test&size=100&method=tidy")
        page.get_by_text("Saved run").click()
        page.get_by_label("Or its folder on this machine").fill(str(saved))
        page.keyboard.press("Enter")
        press(page, "Open the run")
        page.locator(".curves").get_by_text("tidiness").wait_for()
        expect(page.get_by_role("radio", name="TIDY")).to_be_checked()
        expect(page.get_by_role("slider", name="α", exact=True)).to_be_enabled()
        press(page, "Slow motion")
        press(page, "Loss")
        wait_for(page, "TIDY's whole loss is KL + 0.05 × tidiness")
        page.get_by_text("2-D playground").click()
        page.locator(".toolbar").get_by_role("radio", name="TIDY").click()
        expect(page.locator(".toolbar").get_by_role("checkbox", name="Frozen encoder")).to_be_disabled()
        wait_for(page, "Paused")
        go_to(page, "Inspect")
        page.locator(".gallery").wait_for()
        go_to(page, "Compare")
        press(page, "Race DEC, DCEC, DEPICT and TIDY")
        page.locator(".top3 canvas").wait_for()
    assert "Traceback" not in Path("log").read_text()
