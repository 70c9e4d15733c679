import io
import shutil

import numpy as np
import pandas as pd
from PIL import Image
from playwright.sync_api import expect
from sklearn.datasets import load_digits, load_wine

from tests.driving import go_to, press, wait_for, wait_for_badge

MARKUP = "<img src=x> **b** :red[c]"


def upload(visit, *paths):
    page = visit("data?data=toy-blobs")
    wait_for(page, "In use now")
    page.locator("input[type=file]").set_input_files(paths)
    return page


def choose(page, label, option):
    page.get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=option, exact=True).click()


def test_from_a_table_to_a_verdict_and_an_export(visit, tmp_path):
    wine = load_wine(as_frame=True).frame.rename(columns={"proline": MARKUP})
    wine.insert(0, "id", [f"={MARKUP}{row}" for row in range(len(wine))])
    wine.drop(columns="target").to_csv(tmp_path / "wine.csv", sep=";", decimal=",", index=False)
    page = upload(visit, tmp_path / "wine.csv")
    wait_for(page, "178 rows of 13 features")
    page.get_by_role("button", name="Scan for it").click()
    wait_for(page, "strongest at K = 3")
    press(page, "Use this data")
    wait_for(page, "dense networks.")
    press(page, "Play")
    wait_for(page, "Train on")
    expect(page.locator(".clusters")).to_contain_text(MARKUP)
    go_to(page, "Inspect")
    page.locator(".gallery figure").first.click()
    wait_for(page, "Its neighbours in the input")
    press(page, "Which K?")
    press(page, "Scan")
    wait_for(page, "strongest at K = 3")
    press(page, "Are they real?")
    press(page, "Test these clusters")
    page.get_by_role("heading", name="Supported").wait_for()
    press(page, "Clusters")
    page.get_by_label("Name of C0").fill(MARKUP)
    wait_for_badge(page, "C0 · <img src=x>")
    press(page, "Export")
    with page.expect_download() as download:
        press(page, "Download all 178 assignments")
    table = pd.read_csv(io.BytesIO(download.value.path().read_bytes()))
    assert table["id"].tolist() == ["'" + name for name in wine["id"]]
    assert set(table["name"][table["cluster"] == 0]) == {MARKUP}
    press(page, "Review")
    wait_for(page, "Question 1")
    assert page.locator("img[src=x]").count() == 0


def test_a_zip_of_images_with_metadata(visit, tmp_path):
    digits = load_digits()
    for index in range(60):
        (folder := tmp_path / "cells" / f"plate {index % 2}").mkdir(parents=True, exist_ok=True)
        Image.fromarray((digits.images[index] * 15).astype(np.uint8)).save(folder / f"{index}.png")
    pd.DataFrame({"file": [f"{index}.png" for index in range(61)], "kind": digits.target[:61]}).to_csv(
        tmp_path / "m.csv", index=False
    )
    page = upload(visit, shutil.make_archive(tmp_path / "cells", "zip", tmp_path / "cells"), tmp_path / "m.csv")
    wait_for(page, "60 grey images")
    wait_for(page, "match no image")
    press(page, "Use this data")
    wait_for(page, "Ready. Press Play")
    assert "data=" not in page.url


def test_bad_input_gets_a_message_and_the_run_survives(visit, tmp_path):
    (tmp_path / "**flat**.csv").write_text("a,b\n1,2\n1,2\n")
    page = upload(visit, tmp_path / "**flat**.csv")
    wait_for(page, "**flat**.csv: all its columns of numbers are constant")
    wait_for(page, "toy-blobs: 600 rows")


def test_race_and_sweep(visit):
    page = visit("compare?data=toy-blobs&schedule=0.2")
    press(page, "Race DEC, DCEC and DEPICT")
    wait_for(page, "with each run's cluster")
    assert page.locator(".board [class^=top]").count() == 3
    page.get_by_text("Sweep", exact=True).click()
    press(page, "Run the sweep")
    wait_for(page, "mean, lowest and highest")
    expect(page.get_by_role("button", name="Cancel")).to_have_count(0, timeout=60_000)
    with page.expect_download() as download:
        press(page, "Download the results")
    assert len(pd.read_csv(download.value.path())) == 6


def test_an_ambiguous_file_is_corrected_and_a_role_changed_later(visit, tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).uniform(1, 9, (40, 3)), columns=["a", "b", "c"]).rename("s{}".format)
    table.to_csv(tmp_path / "t.csv", sep="\t", decimal=",", float_format="%.3f")
    page = upload(visit, tmp_path / "t.csv")
    wait_for(page, "To say which, set “Decimal”.")
    choose(page, "Decimal", "comma")
    wait_for(page, "40 rows of 3 features")
    page.locator("canvas td", has_text="s39").last.wait_for(state="attached")
    press(page, "Use this data")
    wait_for(page, "Ready. Press Play")
    go_to(page, "Data")
    wait_for(page, "Your last upload: t.csv")
    page.reload()
    wait_for(page, "40 rows of 3 features")
    choose(page, "Not features", "b")
    wait_for(page, "40 rows of 2 features")


def test_texts_and_photographs_are_embedded_in_a_worker_and_shown_as_they_are(visit, sentences, photos, tmp_path):
    sentences.assign(story=sentences["story"] + MARKUP).to_csv(tmp_path / "t.csv", index=False)
    page = upload(visit, tmp_path / "t.csv")
    wait_for(page, "48 texts")
    press(page, "Use this data")
    wait_for(page, "Ready. Press Play")
    press(page, "Play")
    page.locator(".clusters").get_by_text("kitchen").wait_for()
    go_to(page, "Inspect")
    expect(page.locator(".gallery.texts").first).to_contain_text(MARKUP, timeout=60_000)
    go_to(page, "Data")
    wait_for(page, "Your last upload")
    page.locator("input[type=file]").set_input_files(shutil.make_archive(tmp_path / "photos", "zip", photos))
    wait_for(page, "40 photographs")
    press(page, "Use this data")
    wait_for(page, "Ready. Press Play")
    press(page, "Play")
    page.locator(".clusters .tiles i").first.wait_for()
