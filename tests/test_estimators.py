import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_digits, load_iris, load_wine
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from declab import DCEC, DEC, DEPICT, Settings, fit, judge, load_dataset, open_run, save_run
from declab.analysis.scores import scores
from declab.spec.settings import SPECS

ESTIMATORS = [DEC, DCEC, DEPICT]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_scikit_learns_checks(estimator):
    start = None if estimator is DCEC else "kmeans"  # the default start is the same for all, and takes most of the time
    results = check_estimator(estimator(n_clusters=3, schedule=0.05, start=start), on_fail=None)
    assert {result["check_name"]: result["exception"] for result in results if result["status"] == "failed"} == {}
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_parameters_are_the_settings_that_apply(estimator):
    applying = {name for name in SPECS if not Settings(method=estimator.method).why_not(name)} - {"method", "seed"}
    assert set(clone(estimator()).get_params()) == applying | {
        "features",
        "backbone",
        "device",
        "verbose",
        "random_state",
    }


def test_images_give_the_same_run_as_the_stepping_api():
    images = load_digits().images
    model = DCEC(n_clusters=10, alpha=2.0, noise=0.1, schedule=0.03, random_state=3).fit(images)
    run = fit(load_dataset("digits"), Settings(alpha=2, noise=0.1, schedule=0.03, seed=3))
    assert np.array_equal(model.predict_proba(images), run.outcome.q)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict(images), model.labels_)
    assert model.transform(images[:5]).shape[1] == model.cluster_centers_.shape[1]


def test_a_pickle_needs_neither_its_gpu_nor_todays_recipe(other_recipe):
    images = load_digits().images[:60]
    model = DCEC(3, schedule=0.03, random_state=0, device="cpu").fit(images)
    q, pickled = model.predict_proba(images), pickle.dumps(model.set_params(device="cuda:99"))
    assert b"torch." not in pickled
    other_recipe()
    assert np.array_equal(pickle.loads(pickled).predict_proba(images), q)


def test_dataframes_match_by_name_and_ids_and_labels_stay_out():
    wine = load_wine(as_frame=True).frame.assign(id=lambda frame: frame.index * 7)
    with pytest.warns(UserWarning, match="'target', 'id'"):
        model = DEPICT(3, random_state=0).fit(wine)
    assert scores(wine["target"].to_numpy(), model.labels_)["acc"] > 0.94
    assert np.array_equal(model.predict(wine.drop(columns=["target", "id"]).iloc[:, ::-1]), model.labels_)
    with pytest.raises(ValueError, match="'hue'"):
        model.predict(wine.drop(columns="hue"))


def test_in_a_pipeline():
    x, y = load_wine(return_X_y=True, as_frame=True)
    pipeline = make_pipeline(StandardScaler(), PCA(2), DEC(3, random_state=0)).set_output(transform="pandas")
    assert scores(y.to_numpy(), pipeline.fit_predict(x))["acc"] > 0.9
    assert isinstance(pipeline.transform(x), pd.DataFrame)


@pytest.mark.filterwarnings("error:Not clustering")
@pytest.mark.parametrize("blood", [[0, 1, 2, 3], ["A", "B", "AB", "O"]])
def test_only_what_is_plainly_an_id_or_a_label_is_left_out(blood):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"age": range(20, 60), "blood type": blood * 10, "treatment": [0, 1] * 20, "mass": rng.random(40)}
    )
    frame.loc[3] = frame.loc[4]
    model = DEC(2, schedule=0.02, random_state=0).fit(frame)
    assert {name.split(" = ")[0] for name in model.preparation_.columns} == set(frame)
    assert np.array_equal(model.predict(frame), model.labels_)


def test_numbered_columns_beside_an_id_and_a_label_and_sparse_input():
    x, y = load_iris(return_X_y=True)
    with pytest.warns(UserWarning, match="'label', 'id'"):
        framed = DEC(3, schedule=0.05, random_state=0).fit(pd.DataFrame(x).assign(label=y, id=range(150)))
    assert np.array_equal(framed.labels_, DEC(3, schedule=0.05, random_state=0).fit(sparse.csr_array(x)).labels_)


def test_an_estimator_is_pinned_scored_judged_and_saved_but_its_pickle_holds_no_data(tmp_path):
    x, y = load_wine(return_X_y=True)
    model = DCEC(3, random_state=0, schedule=0.3).fit(x, pins=np.where(np.arange(len(y)) % 20, -1, y))
    assert model.score(x, y) == (model.predict(x) == y).mean() > 0.9
    assert (judge(model).verdict, 0.5 < model.score(x) < 2 / 3) == ("supported", True)
    save_run(model, tmp_path / "run")
    assert np.array_equal(open_run(tmp_path / "run").labels, model.labels_)
    assert len(repr(model.run_)) < 100 < len(model.run_._repr_html_())
    with pytest.raises(ValueError, match="leaves its data out"):
        judge(pickle.loads(pickle.dumps(model)))
