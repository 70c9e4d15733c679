import bz2
from http.client import IncompleteRead
from urllib.error import URLError

import pytest

from declab import InputError, load_dataset


@pytest.fixture(autouse=True)
def downloads(tmp_path, monkeypatch):
    monkeypatch.setenv("DECLAB_DATA", str(tmp_path))


def test_the_default_set_is_bundled_and_can_be_cut():
    assert load_dataset("mnist-test").x.shape == (10_000, 1, 28, 28)
    cut = load_dataset("mnist-test", classes=["3", "8"], size=50)
    assert (len(cut), cut.classes[1]) == (50, ["3", "8"])


def test_usps_loads_through_torchvision_then_from_a_copy_unless_that_is_cut_short(tmp_path):
    for name, label in (("usps.bz2", 1), ("usps.t.bz2", 2)):
        line = f"{label} " + " ".join(f"{i + 1}:{(i * label) % 2 * 2 - 1}" for i in range(256)) + "\n"
        (tmp_path / name).write_bytes(bz2.compress(line.encode()))
    assert load_dataset("usps").classes[1] == ["0", "1"]
    copy = tmp_path / "declab-USPS.npz"
    copy.write_bytes(copy.read_bytes()[:-9])
    assert load_dataset("usps").classes[1] == ["0", "1"]
    (tmp_path / "usps.bz2").write_bytes(b"")
    assert load_dataset("usps").classes[1] == ["0", "1"]


@pytest.mark.parametrize("name", ["mnist", "usps", "fashion-mnist"])
@pytest.mark.parametrize("failure", [URLError("no network"), IncompleteRead(b"")])
def test_a_failed_download_says_what_to_put_where(name, failure, tmp_path, monkeypatch):
    def fail(*arguments, **options):
        raise failure

    monkeypatch.setattr("urllib.request.urlopen", fail)
    with pytest.raises(InputError, match="Put whole copies of") as caught:
        load_dataset(name)
    assert str(tmp_path) in str(caught.value)


def test_an_interrupted_download_is_not_taken_for_data(tmp_path):
    for name in ("usps.bz2", "usps.t.bz2"):
        (tmp_path / name).write_bytes(bz2.compress(b"1 1:0" * 999)[:30])
    with pytest.raises(InputError, match="cut short"):
        load_dataset("usps")
