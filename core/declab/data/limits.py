"""How much input is accepted. docs/data.md states these."""

import math

from declab.errors import InputError

MAX_SAMPLES = 2_000_000
MAX_IMAGES = 200_000
MAX_TEXTS = 500_000
MAX_TEXT_BYTES = 50_000_000  # of one file
MAX_COLUMNS = 50_000
MAX_SPARSE_COLUMNS = 1_000_000
MAX_CHANNELS = 64
MAX_VALUES = 250_000_000  # samples × values per sample, as the network sees them
MAX_FILE_BYTES = 2_000_000_000  # a table or an array, unpacked
MAX_ZIP_BYTES = 20_000_000_000  # a ZIP of images, unpacked
MAX_IMAGE_BYTES = 500_000_000
MAX_IMAGE_PIXELS = 80_000_000
IMAGE_SIZE = 32  # the longer side that the network sees, unless the user chooses
IMAGE_SIZES = range(8, 129)


def within(amount: int, limit: int, what: str) -> None:
    if amount > limit:
        raise InputError(f"it has {amount:,} {what}, and the limit is {limit:,}.")


def check_shape(shape: tuple[int, ...], stored: int | None = None) -> None:
    """Of samples that may not have been read yet. `stored` counts the values of a sparse matrix that are not zero."""
    shape = (*shape[:1], *(side for side in shape[1:] if side != 1))
    if len(shape) > 2:
        within(shape[0], MAX_IMAGES, "images")  # they are resized, so their values count only later
    elif shape:
        within(shape[0], MAX_SAMPLES, "rows")
        within(math.prod(shape[1:]), MAX_COLUMNS if stored is None else MAX_SPARSE_COLUMNS, "columns")
        within(math.prod(shape) if stored is None else stored, MAX_VALUES, "values")
