"""Rows that sum up other rows. They are known by their values, whatever they are called."""

import warnings
from typing import Any

import numpy as np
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


def _summaries_below(values: Values) -> NDArray[np.bool_]:
    found, start, spans = np.zeros(len(values), dtype=bool), 0, []
    while span := _first_span(values[start:]):
        first, last = start + span[0], start + span[1]
        found[first:last] = True
        groups = [values[start:first], values[:first][~found[:first]]]  # the second, for a grand total
        while last < min(len(values), first + _MOST_IN_A_ROW) and any(
            _is_statistic(values[last], rows) for rows in groups
        ):
            found[last], last = True, last + 1
        spans.append(start := last)
    is_chance = len(spans) == 1 and spans[0] < len(values) - _MOST_IN_A_ROW  # subtotals come in numbers
    return found & (not is_chance)


def _first_span(values: Values) -> tuple[int, int] | None:
    """The first rows that sum up all before them: a sum or a mean, perhaps after a few other statistics."""
    n = len(values)
    cuts = np.union1d(np.arange(2, min(n, _LARGEST_GROUP)), np.arange(max(2, n - _MOST_IN_A_ROW), n))
    if not len(cuts):
        return None
    sums, counts = np.nancumsum(values, axis=0)[cuts - 1], np.cumsum(~np.isnan(values), axis=0)[cuts - 1]
    low, high = np.fmin.accumulate(values)[cuts - 1], np.fmax.accumulate(values)[cuts - 1]
    candidates: list[tuple[int, int]] = []
    for lag in range(_MOST_IN_A_ROW // 2):
        rows = np.minimum(cuts + lag, n - 1)
        row, unit = values[rows], _last_digit(values[rows])
        dwarfs = np.abs(row) / np.maximum(np.abs(low), np.abs(high))
        is_sum = np.abs(row - sums) <= unit * np.sqrt(counts) / 4 + 1e-9 * np.abs(row)
        is_mean = np.abs(row - sums / counts) <= unit / 2 + 1e-9 * np.abs(row)
        # A total that is out of date is still of the size of one.
        is_stale = (dwarfs > 4) & (row / sums > 0.5) & (row / sums < 2) & (rows >= n - _MOST_IN_A_ROW)[:, None]
        chance = np.where(is_mean, 4 * unit / (high - low), np.where(is_stale, 0.1 / dwarfs, 1.0))
        chance = np.where(
            is_sum, np.where(dwarfs > 1, unit / np.abs(row) / counts, unit * counts / (high - low)), chance
        )
        chance = np.where(high > low, np.fmin(chance, 1), 1).prod(axis=1)
        agrees = 2 * ((is_sum | is_mean | is_stale) & (row != 0)).sum(axis=1) > (np.nan_to_num(row) != 0).sum(axis=1)
        likely = agrees & (chance < _COINCIDENCE / np.where(rows >= n - _MOST_IN_A_ROW, 1, len(cuts)))
        candidates += zip(rows[likely].tolist(), cuts[likely].tolist(), strict=True)
    for last, cut in sorted(candidates)[:100]:
        is_repeat = (values[:cut] == values[last]).all(axis=1).any()
        if not is_repeat and all(_is_statistic(row, values[:cut]) for row in values[cut:last]):
            return cut, last + 1
    return None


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
