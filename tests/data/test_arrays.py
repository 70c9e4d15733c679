import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from declab import InputError, load_dataset
from declab.data.options import Options
from declab.data.samples import array_dataset

RNG = np.random.default_rng(0)


def test_npz_with_labels(tmp_path):
    np.savez(tmp_path / "a.npz", x=RNG.normal(5, 3, (30, 4)), y=np.arange(30) % 11)
    data = load_dataset(tmp_path / "a.npz")
    assert data.x.std(axis=0) == pytest.approx(1)
    assert data.classes[1] == [str(label) for label in range(11)]


def test_flattened_pixels_share_one_scale():
    flat = load_dataset("mnist-test", size=2000).x.reshape(2000, -1)
    assert np.abs(array_dataset(flat).x).max() < 5


@given(
    st.integers(2, 70), st.integers(2, 70), st.sampled_from([(), (1,), (3,)]), st.sampled_from(["u1", "u2", "i4", "f4"])
)
def test_images_of_any_shape_and_type_fit_the_frame(height, width, channels, dtype):
    data = array_dataset((np.random.default_rng(0).random((3, height, width, *channels)) * 200).astype(dtype))
    assert 16 <= max(data.x.shape[2:]) <= 32
    assert -0.01 < data.x.min() < data.x.max() < 1.01


def test_new_images_on_another_scale_are_refused():
    pixels = RNG.integers(256, size=(5, 16, 16), dtype=np.uint8)
    first = array_dataset(pixels)
    np.testing.assert_allclose(
        array_dataset(pixels / 255, options=Options(like=first.preparation)).x, first.x, atol=1e-3
    )
    with pytest.raises(InputError, match="one scale"):
        array_dataset(pixels.astype(float), options=Options(like=first.preparation))


BAD = {
    "never opened": np.array([{}, {}], dtype=object),
    "its shape is": np.zeros(5),
    "is empty": np.zeros((0, 3)),
    "1 sample": np.ones((1, 3)),
    "are the same": np.ones((9, 4, 4)),
    "holds inf": np.array([[1, np.inf], [2, 3]]),
    "not numbers": np.array([["a", "b"], ["c", "d"]]),
    "70 channels": np.ones((2, 70, 9, 70)),
}


@pytest.mark.parametrize(("cause", "array"), BAD.items())
def test_bad_arrays(tmp_path, cause, array):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(InputError, match=rf"^a\.npy: .*{cause}"):
        load_dataset(tmp_path / "a.npy")


def test_a_truncated_array(tmp_path):
    np.save(tmp_path / "a.npy", RNG.random((50, 4)))
    (tmp_path / "a.npy").write_bytes((tmp_path / "a.npy").read_bytes()[:300])
    with pytest.raises(InputError, match="truncated"):
        load_dataset(tmp_path / "a.npy")
