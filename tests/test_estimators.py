import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_digits, load_wine
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from declab import DCEC, DEC, DEPICT, Settings, fit, load_dataset
from declab.analysis.scores import scores
from declab.spec.settings import SPECS

ESTIMATORS = [DEC, DCEC, DEPICT]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_scikit_learns_checks(estimator):
    results = check_estimator(estimator(n_clusters=3, schedule=0.05), on_fail=None)
    assert {result["check_name"]: result["exception"] for result in results if result["status"] == "failed"} == {}
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_parameters_are_the_settings_that_apply(estimator):
    applying = {name for name in SPECS if not Settings(method=estimator.method).why_not(name)} - {"method", "seed"}
    assert set(clone(estimator()).get_params()) == applying | {"device", "random_state"}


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
