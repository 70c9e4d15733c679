"""Images of many channels and many bits."""

import zipfile

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

from declab import InputError, load_dataset
from declab.data import limits
from declab.figures.thumbnails import mosaic

STACKS = np.random.default_rng(0).integers(100, 1000, (3, 5, 20, 20)).astype(np.uint16)


def page_by_page(path, stack):
    for plane in stack:
        tifffile.imwrite(path, plane, append=True)


WRITERS = {
    "imagej": lambda path, stack: tifffile.imwrite(path, stack, imagej=True, metadata={"axes": "CYX"}),
    "ome with depths": lambda path, stack: tifffile.imwrite(
        path, np.stack([stack // 2, stack]), ome=True, metadata={"axes": "ZCYX"}, photometric="minisblack"
    ),
    "interleaved": lambda path, stack: tifffile.imwrite(
        path, stack.transpose(1, 2, 0), planarconfig="contig", photometric="minisblack"
    ),
    "as it stood": lambda path, stack: tifffile.imwrite(path, stack.transpose(1, 2, 0)),
    "big-endian floats": lambda path, stack: tifffile.imwrite(
        path, stack / 7, byteorder=">", compression="lzw", photometric="minisblack"
    ),
    "signed": lambda path, stack: tifffile.imwrite(path, stack.astype(np.int16) - 600, photometric="minisblack"),
    "page by page": page_by_page,
}


@pytest.mark.parametrize("channels", [2, 4, 5])
@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_every_channel_reaches_the_network_and_the_picture(tmp_path, write, channels):
    stacks = STACKS[:, :channels]
    for index, stack in enumerate(stacks):
        write(tmp_path / f"{index}.tif", stack)
    data = load_dataset(tmp_path)
    np.testing.assert_allclose(data.x, (stacks - stacks.min()) / np.ptp(stacks), atol=2e-3)
    assert np.asarray(mosaic(np.eye(channels)[:, :, None, None], channels)).any(axis=2).all()


def test_signed_bytes_and_inverted_scans_keep_their_meaning(tmp_path):
    ramp = np.linspace(-60, 60, 400).reshape(20, 20)
    for folder, write in {
        "signed": lambda path, image: tifffile.imwrite(path, image.astype(np.int8)),
        "inverted": lambda path, image: tifffile.imwrite(
            path, (150 - image).astype(np.uint8), photometric="miniswhite"
        ),
        "palette": lambda path, image: Image.fromarray((image + 60).astype(np.uint8)).convert("P").save(path),
        "cmyk": lambda path, image: Image.fromarray((image + 60).astype(np.uint8)).convert("CMYK").save(path),
    }.items():
        (tmp_path / folder).mkdir()
        write(tmp_path / folder / "a.tif", ramp)
        write(tmp_path / folder / "b.tif", -ramp)
        np.testing.assert_allclose(
            load_dataset(tmp_path / folder).x[0, 0], (ramp + 60) / 120, atol=0.02, err_msg=folder
        )


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_deep_shapes_on_a_transparent_ground_stay_visible(tmp_path, suffix):
    for size in (6, 12):
        pixels = np.full((16, 16, 4), 65535, dtype=np.uint16)
        pixels[..., 3] = 0
        pixels[2:size, 2:size, 3] = 65535
        path = tmp_path / f"{size}.{suffix}"
        path.write_bytes(imagecodecs.png_encode(pixels)) if suffix == "png" else tifffile.imwrite(path, pixels)
    x = load_dataset(tmp_path).x
    assert (x.shape[1], x[0, 0, 3, 3], x[0, 0, 15, 15]) == (1, 1, 0)


@pytest.mark.parametrize("where", [(4, 3, 3), (slice(None), 3, 3), (4,)], ids=["one pixel", "every image", "one image"])
@pytest.mark.parametrize("as_array", [False, True])
def test_hot_pixels_set_no_scale_and_are_named(tmp_path, where, as_array):
    images = STACKS.reshape(15, 20, 20).copy()
    images[where] = 65535
    for index, image in enumerate(images):
        tifffile.imwrite(tmp_path / f"{index}.tif", image)
    data = load_dataset(images if as_array else tmp_path)
    assert data.x[0].std(dtype=float) > 0.25
    assert data.x.max() <= 2
    assert "'4" in next(note for note in data.notes if "wild pixels" in note)


def test_finders_names_survive_and_a_damaged_member_is_named(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name, image in zip(("Z??hne/1.png", "2.png", "3.png"), STACKS[0], strict=False):
            archive.writestr(name, imagecodecs.png_encode(image))
        archive.writestr("m.csv", "file,dose\n2.png,1\n")
        archive.getinfo("3.png").compress_type = 9  # Deflate64
    content = (tmp_path / "a.zip").read_bytes().replace(b"Z??hne", "Zähne".encode()).replace(b"dose", b"dosa")
    (tmp_path / "a.zip").write_bytes(content)
    data = load_dataset(tmp_path / "a.zip")
    assert data.ids.tolist() == ["2.png", "Zähne/1.png"]
    assert [note.split(": it is damaged")[0] for note in data.notes[-2:]] == ["Skipped '3.png'", "Left out 'm.csv'"]


def test_the_limit_on_values_counts_channels(tmp_path, monkeypatch):
    for index, stack in enumerate(STACKS):
        Image.fromarray((stack[:3].transpose(1, 2, 0) // 4).astype(np.uint8)).save(tmp_path / f"{index}.png")
    monkeypatch.setattr(limits, "MAX_VALUES", 2 * 3 * 400)
    with pytest.raises(InputError, match="3,600 values after resizing"):
        load_dataset(tmp_path)
