"""What a group of texts or cells is described by: its telling words, or its marker genes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

_MOST_SAMPLES = 10_000
_MOST_WORDS = 5000
_PARTS = ("data", "indices", "indptr")


class Telling(NamedTuple):
    name: str
    inside: float  # the share of the group that has it
    outside: float


@dataclass(frozen=True, eq=False)
class Terms:
    samples: NDArray[np.int64]  # those that have a row in `amounts`
    amounts: Any  # sparse: how much of each term
    names: list[str]

    def telling(self, members: NDArray[Any], most: int) -> list[Telling]:
        """Those that are both plentiful in the group and scarce outside it, so that no list of stop words is needed."""
        group = np.isin(self.samples, members).astype(np.float32)
        weights = np.array([group / max(1, group.sum()), (1 - group) / max(1, (1 - group).sum())])
        (inside, outside), shares = weights @ self.amounts, weights @ (self.amounts > 0)
        floor = 1 / max(1, group.sum()) + 0.01
        score = np.sqrt(inside) * np.log((inside + floor) / (outside + floor))
        return [
            Telling(self.names[term], *shares[:, term].tolist())
            for term in np.argsort(-score)[:most]
            if score[term] > 0
        ]

    def amounts_of(self, name: str, n: int) -> NDArray[np.float64]:
        """For all n samples; NaN for those that have no row."""
        values = np.full(n, np.nan)
        values[self.samples] = self.amounts[:, [self.names.index(name)]].toarray()[:, 0]
        return values

    def as_arrays(self) -> dict[str, NDArray[Any]]:
        return {"terms.samples": self.samples} | {f"terms.{part}": getattr(self.amounts, part) for part in _PARTS}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]], names: list[str]) -> "Terms":
        from scipy import sparse

        samples = arrays["terms.samples"]
        amounts = sparse.csr_array(tuple(arrays[f"terms.{part}"] for part in _PARTS), shape=(len(samples), len(names)))
        amounts.check_format()
        return cls(samples, amounts, [str(name) for name in names])

    def cut(self, keep: NDArray[Any]) -> "Terms":
        kept = np.isin(self.samples, keep)
        return Terms(np.searchsorted(keep, self.samples[kept]), self.amounts[kept], self.names)


def described_samples(n: int) -> NDArray[np.int64]:
    return np.sort(np.random.default_rng(0).permutation(n)[:_MOST_SAMPLES])


def word_terms(texts: pd.Series) -> Terms | None:
    from scipy import sparse
    from sklearn.feature_extraction.text import CountVectorizer

    samples = described_samples(len(texts))
    words = CountVectorizer(token_pattern=r"[^\W\d_]{2,}", max_features=_MOST_WORDS, binary=True, dtype=np.float32)
    try:
        amounts = words.fit_transform(texts.iloc[samples].str[:2000])
    except ValueError:  # not one word among them
        return None
    return Terms(samples, sparse.csr_array(amounts), words.get_feature_names_out().tolist())
