from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from declab import Settings, fit, load_dataset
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
