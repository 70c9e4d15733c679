import pytest

from declab import InputError, Settings
from declab.spec.settings import as_text, parse


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("alpha", "0", "from 0.01 to 1000; got 0.0"),
        ("alpha", "nan", "got nan"),
        ("n_clusters", "2.5", "a whole number"),
        ("method", "svm", "dec, dcec, depict"),
        ("prior", "1,-1", "positive numbers"),
        ("augment", "maybe", "true or false"),
        ("speed", "1", "no setting 'speed'"),
    ],
)
def test_errors_name_the_value_and_the_limit(name, text, message):
    with pytest.raises(InputError, match=message):
        parse(name, text)


def test_every_value_survives_being_text():
    settings = Settings(method="depict", n_clusters=2, prior=(3, 0.5), tol=1e-5, augment=False, seed=10, alpha=100)
    assert Settings(**{name: parse(name, as_text(value)) for name, value in settings.values().items()}) == settings


def test_the_prior_needs_k_sizes():
    with pytest.raises(InputError, match="2 sizes, but there are 3"):
        Settings(method="depict", n_clusters=3, prior=(1, 2))
