"""Many correlations at once: one for each row of two tables, skipping what either lacks."""

import numpy as np

from annotation.stats.arrays import Floats, divide

CORRELATIONS = ("pearson", "spearman", "kendall")
_DIGITS = 12


def level_rows(table: Floats) -> Floats:
    """Scale each row to within ±1, so that values apart only by rounding error count as tied."""
    size = np.abs(np.nan_to_num(table)).max(axis=-1, keepdims=True, initial=0)
    levelled: Floats = np.round(table / np.where(size > 0, size, 1), _DIGITS)
    return levelled


def correlate_rows(one: Floats, other: Floats) -> Floats:
    """Return Pearson's r, Spearman's ρ and Kendall's τ-b as rows; NaN where a side is constant."""
    present = ~np.isnan(one + other)
    one, other = (level_rows(np.where(present, table, np.nan)) for table in (one, other))
    # A value's centred midrank is half the sum of its signs against the other values.
    ranks = np.zeros((2, *one.shape))
    concordance, untied = np.zeros(len(one)), np.zeros((2, len(one)))
    both = np.stack([one, other])
    for column in range(one.shape[1]):
        own = both[:, :, column, None]
        signs = (both > own).astype(np.int8) - (both < own)
        ranks += signs
        concordance += (signs[0] * signs[1]).sum(axis=1)
        untied += np.count_nonzero(signs, axis=2)
    filled = np.nan_to_num(both)
    centre = divide(filled.sum(axis=2), present.sum(axis=1), 0)
    found = np.stack(
        [
            _find_cosines((filled - centre[..., None]) * present),
            _find_cosines(ranks),
            divide(concordance, np.sqrt(untied.prod(axis=0))),
        ]
    )
    return np.where(untied.all(axis=0), np.clip(found, -1, 1), np.nan)


def _find_cosines(both: Floats) -> Floats:
    return divide(both.prod(axis=0).sum(axis=1), np.sqrt((both**2).sum(axis=2).prod(axis=0)))
