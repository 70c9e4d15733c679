"""Rows that sum up other rows. They are known by their values, whatever they are called."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Values = NDArray[np.float64]
_MOST_IN_A_ROW = 10  # summaries that follow each other
_LARGEST_GROUP = 5000  # rows above a subtotal
_COINCIDENCE = 1e-3  # the accepted chance that a real sample looks like a summary


def summary_rows(values: Values) -> NDArray[np.bool_]:
    """Totals and means, with any other statistics beside them: at the foot, at the top, or under each group."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")  # statistics of empty columns
        found = _summaries_below(values)
        found[~found] = _summaries_below(values[~found][::-1])[::-1]
    return found


def _summaries_below(values: Values, largest_group: int = _LARGEST_GROUP) -> NDArray[np.bool_]:
    found, start = np.zeros(len(values), dtype=bool), 0
    while span := _first_span(values[start:], largest_group):
        first, last = start + span[0], start + span[1]
        found[first:last] = True
        groups = [values[start:first], values[:first][~found[:first]]]  # the second, for a grand total
        while last < min(len(values), first + _MOST_IN_A_ROW) and any(
            _is_statistic(values[last], rows) for rows in groups
        ):
            found[last], last = True, last + 1
        start = last
    is_chance = 0 < start < len(values) - _MOST_IN_A_ROW  # real subtotals close the last group too
    return _summaries_below(values, largest_group=0) if is_chance and largest_group else found


def _first_span(values: Values, largest_group: int) -> tuple[int, int] | None:
    """The first rows that sum up all before them: a sum or a mean, perhaps after a few other statistics."""
    n = len(values)
    cuts = np.union1d(np.arange(2, min(n, largest_group)), np.arange(max(2, n - _MOST_IN_A_ROW), n))
    if not len(cuts):
        return None
    sums, counts = np.nancumsum(values, axis=0)[cuts - 1], np.cumsum(~np.isnan(values), axis=0)[cuts - 1]
    low, high = np.fmin.accumulate(values)[cuts - 1], np.fmax.accumulate(values)[cuts - 1]
    is_whole = (np.nan_to_num(values[:_LARGEST_GROUP]) % 1 == 0).all(axis=0)  # such columns add up exactly
    usual_unit = np.quantile(_last_digit(values[:500]), 0.25, axis=0, method="lower")  # means often have more digits
    independence = _independence(values)
    candidates: list[tuple[int, int]] = []
    for lag in range(_MOST_IN_A_ROW // 2):
        rows = np.minimum(cuts + lag, n - 1)
        row, unit = values[rows], _last_digit(values[rows])
        dwarfs = np.abs(row) / np.maximum(np.abs(low), np.abs(high))
        is_sum = np.abs(row - sums) <= ~is_whole * unit * np.sqrt(counts) / 4 + 1e-9 * np.abs(row)
        is_mean = np.abs(row - sums / counts) <= unit / 2 + 1e-9 * np.abs(row)
        # A total that is out of date is still of the size of one.
        is_stale = (
            (dwarfs > 4)
            & (counts >= 10)
            & (row / sums > 0.5)
            & (row / sums < 2)
            & (rows >= n - _MOST_IN_A_ROW)[:, None]
        )
        chance = np.where(
            is_mean, np.where(unit < usual_unit, 0.1, 4) * unit / (high - low), np.where(is_stale, 0.1 / dwarfs, 1.0)
        )
        chance = np.where(
            is_sum, np.where(dwarfs > 1, unit / np.abs(row) / counts, unit * counts / (high - low)), chance
        )
        # In skewed counts the range says little: a value that is common in its column is no coincidence.
        chance = np.where(high > low, np.fmin(np.fmax(chance, _commonness(row, values)), 1), 1)
        chance = chance.min(axis=1) ** (1 - independence) * chance.prod(axis=1) ** independence
        matches = is_sum | is_mean | is_stale
        misses, at_foot = (~matches & ~np.isnan(row)).sum(axis=1), rows >= n - _MOST_IN_A_ROW
        agrees = ((matches & (row != 0)).sum(axis=1) > misses) & (at_foot | (misses == 0))
        likely = agrees & (chance < _COINCIDENCE / np.where(at_foot, 1, len(cuts)))
        candidates += zip(rows[likely].tolist(), cuts[likely].tolist(), strict=True)
    for last, cut in sorted(candidates)[:100]:
        is_repeat = (values[:cut] == values[last]).all(axis=1).any()
        if not is_repeat and all(_is_statistic(row, values[:cut]) for row in values[cut:last]):
            return cut, last + 1
    return None


def _independence(values: Values) -> float:
    """From 0 to 1. Where columns rise and fall together, a match in all of them is little more than one match."""
    if values.shape[1] < 2:
        return 1.0
    together = pd.DataFrame(values[:: max(1, len(values) // 500)]).corr("spearman").fillna(0).to_numpy()
    return float(1 - np.abs(together[np.triu_indices_from(together, 1)]).mean())


def _commonness(rows: Values, values: Values) -> Values:
    """The share of a column's other cells that hold the same value."""
    ranked = np.sort(values[:: max(1, len(values) // _LARGEST_GROUP)], axis=0)
    equal = [
        np.searchsorted(known, cells, "right") - np.searchsorted(known, cells)
        for known, cells in zip(ranked.T, rows.T, strict=True)
    ]
    return np.asarray(np.maximum(np.array(equal).T - 1, 0) / len(ranked) * ~np.isnan(rows))


def _is_statistic(row: Values, group: Values) -> bool:
    """In most of its filled columns."""
    count, mean = (~np.isnan(group)).sum(axis=0), np.nanmean(group, axis=0)
    spreads = [np.nanstd(group, axis=0, ddof=ddof) for ddof in (0, 1)]
    statistics: list[Any] = [count, mean, *np.nanpercentile(group, [0, 25, 50, 75, 100], axis=0)]
    statistics += [form for s in spreads for form in (s, s**2, s / np.sqrt(count), s / mean, 100 * s / mean)]
    slack = _last_digit(row) / 2 + 1e-9 * np.abs(row)
    matches = (np.abs(row - np.array(statistics)) <= slack) & (slack < spreads[0])
    is_sum = np.abs(row - mean * count) <= slack * np.sqrt(count)
    is_count = (row == count).sum() == (filled := (~np.isnan(row)).sum())
    return bool(is_count or 2 * (matches.sum(axis=1).max() + is_sum.sum()) > filled)


def _last_digit(values: Values) -> Values:
    """The worth of each value's last written digit: 0.01 for 3.25."""
    unit = np.full(values.shape, 1e-9)
    for decimals in range(8, -1, -1):
        unit[np.abs(values - values.round(decimals)) <= 1e-12 * np.abs(values)] = 10.0**-decimals
    return unit
