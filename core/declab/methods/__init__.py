"""Only what differs between the methods."""

from declab.engine.cookbook import recipe_for
from declab.methods.base import Method
from declab.methods.dcec import Dcec
from declab.methods.dec import Dec
from declab.methods.depict import Depict
from declab.spec.settings import Settings

_CLASSES: dict[str, type[Method]] = {"dec": Dec, "dcec": Dcec, "depict": Depict}


def build_model(data_shape: tuple[int, ...], settings: Settings) -> Method:
    return _CLASSES[settings.method](data_shape[1:], recipe_for(data_shape, settings), settings)
