"""Photographs, text, counts and embeddings, with the real models."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import sparse

from declab import DEC, InputError, Settings, fit, load_dataset, open_run, save_run
from declab.cli import main
from declab.data import backbones
from declab.data.builtin import BUILTIN
from declab.data.embedding import embedded
from declab.data.loading import read_dataset
from declab.progress import finish

RNG = np.random.default_rng(0)
KINDS = np.arange(300) % 3


def counts():
    """Three kinds of cell with 20 marker genes each, at depths that differ far more than the kinds do."""
    rates = np.tile(np.random.default_rng(1).gamma(0.4, 0.5, 600), (300, 1))
    for kind in range(3):
        rates[kind == KINDS, 20 * kind : 20 * kind + 20] += 3
    return np.random.default_rng(2).poisson(rates * np.random.default_rng(3).lognormal(0, 0.7, (300, 1)))


def digits(size):
    return np.stack([Image.fromarray(image).resize((size, size)) for image in BUILTIN["mnist-test"]()[0][:60]])


AUTO = {
    "digits": (lambda: digits(28), "raw"),
    "large dark digits on a light ground": (lambda: 255 - digits(120), "raw"),
    "noise": (lambda: RNG.integers(256, size=(30, 40, 40, 3), dtype=np.uint8), "raw"),
    "flattened digits": (lambda: digits(28).reshape(60, -1), "raw"),
    "counts": (counts, "counts"),
    "sparse counts": (lambda: sparse.csr_matrix(counts()), "counts"),
    "a questionnaire": (lambda: RNG.integers(1, 6, (90, 250)), "raw"),
    "an embedding": (lambda: RNG.normal(size=(90, 128)), "embedding"),
    "measurements in many units": (lambda: RNG.normal(size=(90, 128)) * np.geomspace(1, 1e4, 128), "raw"),
    "spectra": (lambda: RNG.normal(size=(90, 128)).cumsum(axis=1) + 50, "raw"),
}


@pytest.mark.parametrize(("make", "features"), AUTO.values(), ids=AUTO)
def test_auto_judges_from_the_data(make, features):
    assert read_dataset(make()).preparation.features == features


def test_an_embedding_keeps_its_directions():
    x = RNG.normal(size=(50, 64)) * np.geomspace(1, 5, 64)
    data = load_dataset(x)
    assert data.x.std(axis=0)[-8:].mean() > 3 * data.x.std(axis=0)[:8].mean()
    np.testing.assert_allclose(load_dataset(7 * x[:3], like=data.preparation).x, data.x[:3], atol=1e-5)


def test_counts_are_clustered_by_kind_not_depth_and_described_by_their_markers(tmp_path):
    frame = pd.DataFrame(counts()).add_prefix("gene").assign(label=KINDS)
    run = fit(load_dataset(frame), Settings(n_clusters=3, schedule=0.3))
    assert run.metrics()["acc"] > 0.97
    save_run(run, tmp_path / "run")
    data = open_run(tmp_path / "run").dataset
    assert {int(term.name[4:]) // 20 for term in data.terms.telling(np.flatnonzero(KINDS == 1), 10)} == {1}
    np.testing.assert_allclose(load_dataset(frame.iloc[:5, ::-1], like=data.preparation).x, data.x[:5], atol=1e-3)
    assert data.cut(size=90).terms.telling(np.flatnonzero(data.cut(size=90).classes[0] == 0), 1)[0].inside > 0.7
    with pytest.raises(InputError, match="negative"):
        load_dataset(-counts(), features="counts")


def test_photographs_from_the_command_line_to_a_replay_without_the_backbone(photos, tmp_path, capsys):
    run = tmp_path / "run"
    assert (
        main(["fit", str(photos), "--label-column", "folder", "-k", "2", "--schedule", "0.3", "--out", str(run)]) == 0
    )
    printed = capsys.readouterr()
    assert ("40 photographs" in printed.err, "ACC 1.0000" in printed.out) == (True, True)
    assert main(["predict", str(run), str(photos / "flower"), "--out", str(tmp_path / "new.csv")]) == 0
    assert (
        pd.read_csv(tmp_path / "new.csv")["cluster"].tolist()
        == pd.read_csv(run / "assignments.csv")["cluster"][20:].tolist()
    )
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}

    def declab(*arguments):
        return subprocess.run([sys.executable, "-m", "declab", *arguments], env=offline, capture_output=True, text=True)

    assert declab("replay", run, "--out", tmp_path / "r.html").returncode == 0
    assert '"image":"data:image' in (tmp_path / "r.html").read_text("utf-8")
    refusal = declab("fit", photos, "--out", tmp_path / "other")
    assert (refusal.returncode, refusal.stderr.strip()[-22:]) == (2, 'pass --features "raw".')
    assert load_dataset(photos, features="raw").input_is_pixels


def test_embedding_resumes_after_cancelling_and_is_not_done_twice(sentences):
    batches = []

    def counted(folder, batch):
        batches.append(len(batch))
        return backbones.embed(folder, batch)

    data = read_dataset(sentences.assign(story=sentences["story"] + " Really."))
    work = embedded(data, counted)
    while not batches:
        next(work)
    work.close()
    assert np.array_equal(finish(embedded(data, counted)).x, finish(embedded(data, counted)).x)
    assert batches == [32, 16]


def test_texts_in_a_column_a_folder_or_lines_are_the_same(sentences, tmp_path, models):
    sentences.assign(year=2000 + sentences.index % 7).to_csv(tmp_path / "t.csv", index=False, sep=";")
    (tmp_path / "lines.txt").write_text("\n".join(sentences["story"].str.replace(",", "")))
    for index, (story, label) in sentences.iterrows():
        (folder := tmp_path / "texts" / label).mkdir(parents=True, exist_ok=True)
        (folder / f"{index}.txt").write_bytes(story.encode("utf-16" if index % 2 else "utf-8"))
    copy = shutil.copytree(models["text"], tmp_path / "model")
    first = load_dataset(sentences)
    for other in (
        load_dataset(tmp_path / "t.csv", roles={"story": "text"}),
        load_dataset(tmp_path / "texts", backbone=copy),
    ):
        assert other.texts.tolist() == sentences["story"].tolist()
        np.testing.assert_allclose(other.x, first.x, atol=0.1)
    assert len(read_dataset(tmp_path / "lines.txt").texts) == 48


def test_texts_are_clustered_described_saved_and_predicted(sentences, tmp_path):
    run = fit(load_dataset(sentences), Settings(n_clusters=3, schedule=0.3))
    assert run.metrics()["acc"] == 1
    save_run(run, tmp_path / "run")
    data = open_run(tmp_path / "run").dataset
    assert {term.name for term in data.terms.telling(np.arange(16), 2)} == {"kitchen", "recipe"}
    assert pd.read_csv(tmp_path / "run/assignments.csv")["text"].tolist() == sentences["story"].tolist()
    model = DEC(3, schedule=0.3, features="text", random_state=0).fit(sentences[["story"]])
    assert (
        model.predict(pd.DataFrame({"story": ["Fry garlic in butter.", "A late goal won the cup."]})).tolist()
        == model.labels_[[0, 16]].tolist()
    )


def test_a_backbone_of_pickles_or_of_another_kind_is_refused(sentences, models, tmp_path):
    (tmp_path / "pytorch_model.bin").write_bytes(b"pickle")
    for backbone, message in ((tmp_path, "never opened"), (models["photo"], "not a model of text")):
        with pytest.raises(InputError, match=message):
            load_dataset(sentences, backbone=backbone)
