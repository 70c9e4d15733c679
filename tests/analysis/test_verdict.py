from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, load_wine, make_blobs

from declab import Settings, defensible_ks, fit, judge, load_dataset, scan_k
from declab.analysis import evidence
from declab.analysis.causes import likely_causes
from declab.analysis.verdict import KEvidence, advice

FEATURELESS = {
    "uniform noise": lambda rng: rng.random((600, 8)),
    "a round Gaussian": lambda rng: rng.normal(size=(600, 20)),
    "a long Gaussian": lambda rng: rng.normal(size=(600, 3)) @ [[5, 4, 3], [0, 1, 0], [0, 0, 0.5]],
    "a flat Gaussian": lambda rng: rng.normal(size=(300, 2)),
    "a skewed cloud": lambda rng: rng.lognormal(size=(600, 5)),
    "a skewed, slanted cloud": lambda rng: rng.lognormal(size=(600, 6)) @ rng.normal(size=(6, 6)),
    "noise images": lambda rng: rng.random((300, 16, 16)),
}


def verdict(source, k, **options):
    return judge(fit(load_dataset(source, **options), Settings(method="dec", n_clusters=k, schedule=0.3))).verdict


@pytest.mark.parametrize("make", FEATURELESS.values(), ids=FEATURELESS)
def test_featureless_data_is_unsupported(make):
    assert verdict(make(np.random.default_rng(1)), 3) == "unsupported"


def test_digits_and_wines_are_supported_and_irises_in_part():
    assert verdict("digits", 10, size=900) == verdict(load_wine().data, 3) == "supported"
    assert verdict(load_iris().data, 3) == "partly supported"


def test_small_groups_are_supported_until_they_are_too_small():
    x = np.random.default_rng(3).normal(size=(30, 5)) + 12 * np.eye(5)[np.arange(30) % 3]
    assert (verdict(x, 3), defensible_ks(scan_k(x))[0]) == ("supported", 3)
    assert judge(x[:15], np.arange(15) % 3).verdict == "too few samples"


def test_anyones_clusters_are_judged_one_by_one():
    x, y = make_blobs(400, 5, centers=2, random_state=0)
    names = np.where(y == 0, "left", np.where(x[:, 0] > np.median(x[y == 1, 0]), "half a", "half b")).astype(object)
    names[0], names[1] = "stray", "-1"
    found = judge(pd.DataFrame(x).add_prefix("f").assign(leiden=names), "leiden")
    lines = {found.named(each.cluster): found.finding(each) for each in found.clusters}
    assert (lines["“left”"], lines["“stray”"]) == ("stands apart", "too small to judge")
    assert (lines["“half a”"], sum(each.size for each in found.clusters)) == ("blends into “half b”", 399)
    assert "Too small to judge, at under 5 samples: “stray”." in found.explanation


def test_the_other_seed_keeps_the_recipe_and_the_start(blobs, monkeypatch):
    settings, seen = (
        Settings(method="dec", n_clusters=3, recipe="paper", schedule=0.001, start="graph", max_steps=9),
        [],
    )
    monkeypatch.setattr(evidence, "Trainer", lambda x, used, real=evidence.Trainer: seen.append(used) or real(x, used))
    judge(fit(blobs, settings))
    assert seen == [replace(settings, seed=1, max_steps=3)]


def test_dull_causes_are_named():
    rng, labels = np.random.default_rng(0), np.arange(300) % 3
    images = load_dataset(rng.random((300, 8, 8)) * 0.5 + 0.4 * (labels == 1)[:, None, None])
    columns = {
        "lab": np.where(labels == 2, "second", "first"),
        "plate": rng.choice(list("abc"), 300),
        "age": rng.random(300),
    }
    causes = likely_causes(replace(images, metadata=pd.DataFrame(columns).astype("str")), labels)
    assert causes == (
        "The clusters mostly repeat the column “lab”. C2 is exactly the samples whose “lab” is “second”.",
        "C1 is mostly the samples that are highest in brightness.",
    )
    counts = load_dataset(rng.poisson(np.outer(4.0**labels, rng.random(300))), features="counts")
    assert likely_causes(counts, labels) == ("The clusters mostly follow sequencing depth.",)
    assert likely_causes(counts, rng.permutation(labels)) == ()


def test_the_scan_finds_k_in_plain_data_and_admits_when_there_is_none():
    x = make_blobs(500, 6, centers=5, random_state=3)[0]
    assert defensible_ks(scan_k(x, 2, 8))[0] == 5
    assert "scan higher" in advice(scan_k(x, 2, 4))
    assert defensible_ks(scan_k(np.random.default_rng(0).normal(size=(500, 6)), 2, 5)) == []


def test_the_scans_sentence_names_the_row_with_most_evidence():
    scan = [
        KEvidence(k, modularity, crossing, 0.5, 1)
        for k, modularity, crossing in ((2, 0.5, 0), (3, 0.56, 0.05), (4, 0.1, 0))
    ]
    assert advice(scan) == "The evidence is strongest at K = 3. It is about as strong at 2."
