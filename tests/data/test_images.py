import shutil
import zipfile

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from declab import InputError, load_dataset
from declab.data import limits

RAMP = np.linspace(0, 255, 24 * 32).reshape(24, 32).astype(np.uint8)


def save(root, name, pixels, **options):
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(root / name, **options)


@pytest.fixture
def cells(tmp_path):
    root = tmp_path / "cells"
    for index, name in enumerate(["a/1.png", "a/10.PNG", "a/2.png", "b/deep/1.png"]):
        save(root, name, np.roll(RAMP, 3 * index, axis=0))
    return root


def test_every_format_gives_the_same_pixels(tmp_path):
    plain, deep = Image.fromarray(RAMP), RAMP.astype(np.uint16) * 257
    turned = Image.Exif()
    turned[0x0112] = 6
    save(tmp_path, "0.png", plain)
    save(tmp_path, "rgb.BMP", plain.convert("RGB"))
    save(tmp_path, "palette.gif", plain.convert("P"))
    save(tmp_path, "alpha.png", plain.convert("RGBA"))
    save(tmp_path, "deep.png", deep)
    save(tmp_path, "deep.TIF", deep)
    save(tmp_path, "turned.jpg", plain.rotate(90, expand=True), exif=turned, quality=100)
    save(tmp_path, "turned.tif", plain.rotate(90, expand=True), exif=turned)
    save(tmp_path, "large.png", plain.resize((320, 240), Image.Resampling.NEAREST))
    (tmp_path / "deep-rgb.png").write_bytes(imagecodecs.png_encode(np.dstack([deep] * 3)))
    (tmp_path / "deep-rgb.tif").write_bytes(imagecodecs.tiff_encode(np.dstack([deep] * 3), photometric="rgb"))
    save(tmp_path, "zz.png", 255 - RAMP)
    data = load_dataset(tmp_path)
    assert data.x.shape == (12, 1, 24, 32)
    for name, image in zip(data.ids[:-1], data.x, strict=False):
        assert np.abs(image[0] - RAMP / 255).max() < 0.02, name


def test_dim_16_bit_images_keep_their_detail_and_relative_brightness(tmp_path):
    save(tmp_path, "a.tif", RAMP.astype(np.uint16) * 8)
    save(tmp_path, "b.tif", RAMP.astype(np.uint16) * 4)
    x = load_dataset(tmp_path).x
    assert len(np.unique(x[1])) == len(np.unique(RAMP))
    assert x.max(axis=(1, 2, 3)) == pytest.approx([1, 0.5], abs=0.01)


@pytest.mark.parametrize("ink", [0, 255])
def test_shapes_on_a_transparent_ground_stay_visible(tmp_path, ink):
    for size in (6, 12):
        pixels = np.full((16, 16, 4), ink, dtype=np.uint8)
        pixels[..., 3] = 0
        pixels[2:size, 2:size, 3] = 255
        save(tmp_path, f"{size}.png", pixels)
    x = load_dataset(tmp_path).x
    assert (x[0, 0, 3, 3], x[0, 0, 15, 15]) == (ink / 255, 1 - ink / 255)


def test_ids_folders_litter_and_unreadable_files(cells):
    save(cells, "__MACOSX/a/._1.png", RAMP)
    (cells / "Thumbs.db").write_bytes(b"x")
    (cells / "a/cut.png").write_bytes((cells / "a/1.png").read_bytes()[:60])
    data = load_dataset(cells)
    assert data.ids.tolist() == ["a/1.png", "a/2.png", "a/10.PNG", "b/deep/1.png"]
    assert data.label_column is None
    assert [note.split(":")[0] for note in data.notes] == ["Skipped 'a/cut.png'"]
    assert load_dataset(cells, label_column="folder").classes[1] == ["a", "b/deep"]


def test_a_zip_equals_its_folder(cells, tmp_path):
    zipped, plain = load_dataset(shutil.make_archive(tmp_path / "cells", "zip", cells)), load_dataset(cells)
    assert np.array_equal(zipped.x, plain.x)
    assert zipped.ids.equals(plain.ids)


def test_metadata_joins_by_name_and_reports_the_rest(cells, tmp_path):
    (tmp_path / "m.csv").write_text("dose;File\n5;10.png\n7;C:\\lab\\b\\deep\\1.png\n8;1.png\n9;gone.png\n3;2\n")
    data = load_dataset(cells, metadata=tmp_path / "m.csv")
    assert data.metadata["dose"].tolist() == ["", "3", "5", "7"]
    notes = " ".join(data.notes)
    assert "match no image: 'gone.png'" in notes
    assert "match several images: '1.png'" in notes
    assert "no row in it: 'a/1.png'" in notes


def test_a_row_counter_is_not_taken_for_the_file_name(tmp_path):
    for number in (1, 2):
        save(tmp_path, f"{number}.png", RAMP // number)
    (tmp_path / "m.csv").write_text("n,file,dose\n1,2.png,20\n2,1.png,10\n")
    assert load_dataset(tmp_path).metadata["dose"].tolist() == ["10", "20"]


def test_new_image_files_on_another_scale_are_refused(tmp_path):
    for name, factor in (("old/a.tif", 16), ("old/b.tif", 8), ("new/a.tif", 257)):
        save(tmp_path, name, RAMP.astype(np.uint16) * factor)
    with pytest.raises(InputError, match="one scale"):
        load_dataset(tmp_path / "new", like=load_dataset(tmp_path / "old").preparation)


def test_one_new_image_is_prepared_as_in_training(cells):
    data = load_dataset(cells)
    assert np.array_equal(load_dataset(cells / "a/2.png", like=data.preparation).x[0], data.x[1])


@pytest.mark.parametrize("name", ["../out.png", "/abs.png", "a\\..\\..\\out.png"])
def test_a_zip_may_not_escape(tmp_path, name):
    with zipfile.ZipFile(tmp_path / "bad.zip", "w") as archive:
        archive.writestr(name, b"x")
    with pytest.raises(InputError, match=r"bad\.zip: .*outside"):
        load_dataset(tmp_path / "bad.zip")


def test_a_zip_may_not_unpack_past_the_limit(cells, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ZIP_BYTES", 100)
    with pytest.raises(InputError, match="when unpacked, and the limit is 100"):
        load_dataset(shutil.make_archive(tmp_path / "cells", "zip", cells))


def test_nothing_to_read(tmp_path):
    with pytest.raises(InputError, match="holds no images"):
        load_dataset(tmp_path)
    (tmp_path / "cut.zip").write_bytes(b"PK\x03\x04")
    with pytest.raises(InputError, match="truncated"):
        load_dataset(tmp_path / "cut.zip")
