"""The manual's examples run as they are printed."""

import json
import re
import runpy
import shlex
from pathlib import Path

import pytest

from declab.cli import main
from declab.spec.recipes import Recipe

CHECKOUT = Path(__file__).parents[1]
PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.fixture
def briefly(tmp_path, monkeypatch):
    """Runs of the usual length get a twentieth of it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("declab.runs.sweep.parallel_runs", lambda: 1)
    scaled = Recipe.scaled_to

    def shortened(recipe, settings):
        return scaled(recipe, settings.with_values({"schedule": 0.05}) if settings.schedule >= 0.5 else settings)

    monkeypatch.setattr(Recipe, "scaled_to", shortened)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page, "python")], ids=lambda page: page.name)
def test_python_examples(page, briefly):
    names = {}
    for example in examples(page, "python"):
        exec(example, names)
    assert len(set(names["labels"] if "labels" in names else names["model"].labels_)) > 1


@pytest.mark.parametrize("page", ["README.md", "docs/api.md"])
def test_commands(page, briefly):
    lines = [shlex.split(line, comments=True) for text in examples(CHECKOUT / page, "sh") for line in text.splitlines()]
    assert {main(words[1:]) for words in lines if words[0] == "declab"} == {0}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_dec_from_scratch_improves_on_its_start(capsys):
    runpy.run_path(str(CHECKOUT / "examples/dec_from_scratch.py"))
    start, end = map(float, re.findall(r"purity ([\d.]+)", capsys.readouterr().out))
    assert end > max(0.8, start + 0.01)


def test_the_notebook_runs(briefly):
    names = {}
    for cell in json.loads((CHECKOUT / "examples/tour.ipynb").read_text("utf-8"))["cells"]:
        exec("".join(cell["source"]) * (cell["cell_type"] == "code"), names)
    assert (names["table"]["cluster"] == names["y"]).mean() > 0.8
