"""One file for each method. To add one, write its file and put it in this list."""

from declab.methods.base import Method
from declab.methods.dcec import Dcec
from declab.methods.dec import Dec
from declab.methods.depict import Depict
from declab.spec.recipes import Recipe
from declab.spec.settings import OWN_SETTINGS, Settings

METHODS: dict[str, Method] = {method.name: method for method in (Dec(), Dcec(), Depict())}
OWN_SETTINGS.update({name: method.own_settings for name, method in METHODS.items()})


def method_of(settings: Settings) -> Method:
    return METHODS[settings.method]


def recipe_for(data_shape: tuple[int, ...], settings: Settings) -> Recipe:
    """This release's recipe for data of shape (n, d) or (n, c, h, w)."""
    method = method_of(settings)
    recipe = method.fast_recipe if settings.recipe == "fast" else method.paper_recipe
    return recipe(data_shape, settings).scaled_to(settings)


def is_current(recipe: Recipe, data_shape: tuple[int, ...], settings: Settings) -> bool:
    """Whether a saved run's recipe trains just as this release's would."""
    return recipe.trains_like(recipe_for(data_shape, settings), settings)
