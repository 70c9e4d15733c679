"""Remembers the last few results of a pure function of arrays. A class opens the same run thirty times,
and the start on 10,000 codes takes 1.1 s.
"""

from collections.abc import Callable
from functools import wraps
from inspect import signature
from typing import ParamSpec, TypeVar

import joblib

P = ParamSpec("P")
T = TypeVar("T")
_KEPT = 16


def memoised(function: Callable[P, T]) -> Callable[P, T]:
    """Keyword-only parameters do not count: they are for what the others determine already."""
    results: dict[str, T] = {}

    @wraps(function)
    def remembering(*args: P.args, **kwargs: P.kwargs) -> T:
        key = joblib.hash(signature(function).bind(*args, **kwargs).args)
        result = results.pop(key) if key in results else function(*args, **kwargs)
        results[key] = result
        for oldest in list(results)[:-_KEPT]:
            results.pop(oldest, None)
        return result

    return remembering
