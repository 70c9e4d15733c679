"""How a source is to be read. Whatever is left open is worked out from the file."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from declab.data import limits
from declab.data.preparation import Preparation
from declab.errors import InputError

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "space": " ", "bar": "|"}

FEATURES = ("auto", "raw", "photo", "text", "counts", "embedding")


@dataclass(frozen=True)
class Options:
    roles: Mapping[str, str] = field(default_factory=dict)
    image_size: int | None = None
    separator: str | None = None
    decimal: str | None = None
    header: int | None = None  # its row, counted from 1; 0 if there is none
    sheet: str | None = None  # of a workbook, or the array in a file that holds several
    transpose: bool = False
    features: str = "auto"  # what the network is given
    backbone: str | None = None  # for photo or text: a pretrained model's name or folder
    like: Preparation | None = None  # an earlier set's, to be applied again
    as_given: bool = False  # keep every row, and every column that is not plainly an id or a label

    def __post_init__(self) -> None:
        if self.image_size is not None and self.image_size not in (sizes := limits.IMAGE_SIZES):
            raise InputError(f"The image size must be from {sizes[0]} to {sizes[-1]}; got {self.image_size}.")
        if self.features not in FEATURES:
            raise InputError(f"features must be one of {', '.join(FEATURES)}; got {self.features!r}.")
        if self.separator is not None:
            character = {**SEPARATORS, "\\t": "\t"}.get(self.separator.lower(), self.separator)
            if len(character) != 1 or not character.isascii() or character in '"\r\n':
                raise InputError(f"The separator must be one character, tab or space; got {self.separator!r}.")
            object.__setattr__(self, "separator", character)
        if self.decimal not in (None, ".", ","):
            raise InputError(f"The decimal mark must be a point or a comma; got {self.decimal!r}.")
        if self.header is not None and not (isinstance(self.header, int) and self.header >= 0):
            raise InputError(f"The header must be a row's number, from 1, or 0 for none; got {self.header!r}.")

    def features_among(self, *possible: str) -> str:
        """Those asked for, or those of the model that the data is for. They may be auto."""
        wanted = self.like.features if self.like else self.features
        if wanted not in ("auto", *possible):
            source = "the model was trained on" if self.like else "it cannot have"
            raise InputError(f"{source} the features {wanted!r}. This data allows {' or '.join(possible)}.")
        return wanted
