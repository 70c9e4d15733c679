import os
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, settings
from PIL import Image
from sklearn.datasets import load_sample_image

from declab import InputError, Settings, fit, load_dataset
from declab.data.backbones import DEFAULTS, Backbone
from declab.data.samples import array_dataset
from declab.live.workspace import Workspace
from declab.methods.dcec import Dcec
from declab.spec.recipes import Architecture
from declab.workers.backend import Backend

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def digits():
    """300 images of four digits."""
    return load_dataset("digits", classes=["0", "1", "4", "6"], size=300)


@pytest.fixture(scope="session")
def blobs():
    """A table of three overlapping groups."""
    y = np.arange(240) % 3
    return array_dataset(np.random.default_rng(0).normal(size=(240, 12)) + 3 * np.eye(12)[y], y)


@pytest.fixture(scope="session")
def record(digits):
    return fit(digits, Settings(n_clusters=4, schedule=0.1, tol=0))


@pytest.fixture(scope="session")
def backend():
    backend = Backend()
    yield backend
    backend.close()


@pytest.fixture
def space(backend):
    space = Workspace(backend)
    space.presence.note(+1)
    yield space
    for run in space.runs:
        run.pause()
        run.wait()


@pytest.fixture
def other_recipe(monkeypatch):
    """Calling it changes DCEC's fast recipe, as a later release might."""
    today = Dcec.fast_recipe

    def changed(*given):
        recipe = today(*given)
        return replace(recipe, architecture=Architecture((), (8,), 3), defaults=replace(recipe.defaults, noise=0.5))

    return lambda: monkeypatch.setattr(Dcec, "fast_recipe", changed)


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """So that no test is served embeddings from an earlier day."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DECLAB_DATA", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def models():
    try:
        return {kind: Backbone(kind, source).fetch()[0] for kind, source in DEFAULTS.items()}
    except InputError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"The pretrained models are out of reach. {error}")


@pytest.fixture(scope="session")
def photos(tmp_path_factory, models):
    """A folder of 40 views of scikit-learn's two photographs. Half of each are grey, which misleads raw pixels."""
    root, generator = tmp_path_factory.mktemp("photos"), np.random.default_rng(0)
    for name in ("china", "flower"):
        (root / name).mkdir()
        for index in range(20):
            left, top = generator.integers([60, 20], [160, 80]).tolist()
            view = Image.fromarray(load_sample_image(f"{name}.jpg")).crop((left, top, left + 400, top + 300)).reduce(2)
            (view.convert("L") if index % 2 else view).save(root / name / f"{index}.jpg")
    return root


@pytest.fixture(scope="session")
def sentences(models):
    """48 of them, on three topics."""
    topics = {
        "cooking": (["Simmer the onions", "Bake the bread", "Season the soup", "Whisk the eggs"], "kitchen recipe"),
        "football": (
            [
                "The striker scored twice",
                "The keeper saved a penalty",
                "Fans cheered the team",
                "The referee stopped play",
            ],
            "league match",
        ),
        "space": (
            ["The probe reached Mars", "A telescope found a galaxy", "The rocket left orbit", "Astronauts saw a comet"],
            "NASA mission",
        ),
    }
    times = ("on Monday, in", "last year, for", "today, says", "again, after")
    rows = [
        (f"{start} {time} the {end}.", topic)
        for topic, (starts, end) in topics.items()
        for start in starts
        for time in times
    ]
    return pd.DataFrame(rows, columns=["story", "label"])


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Run in parallel, one process takes the browser tests, so that there is one browser and one server."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group("browser" if item.path.parent.name == "pages" else item.path.stem))
