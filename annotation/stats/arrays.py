"""Integer codes, and sums over them."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


def renumber(codes: Ints) -> tuple[Ints, Ints]:
    """Return the distinct codes in order, and each code's position among them."""
    if len(codes) and codes.max() <= 4 * len(codes):
        present = np.bincount(codes) > 0
        return np.flatnonzero(present), (np.cumsum(present) - 1)[codes]
    return np.unique(codes, return_inverse=True)


def cross(first: Ints, second: Ints) -> Ints:
    """Number the combinations of two codes that occur, in order."""
    return renumber(first * (second.max(initial=0) + 1) + second)[1]


def sum_by(codes: NDArray[np.integer[Any]], values: NDArray[Any], size: int = 0) -> Floats:
    return np.bincount(codes, weights=values, minlength=size).astype(np.float64, copy=False)


def centre_within(codes: Ints, values: Floats) -> Floats:
    """Subtract from each value the mean of those that share its code."""
    return values - sum_by(codes, values)[codes] / np.bincount(codes)[codes]


def collapse(codes: Ints, labels: Ints) -> Ints:
    """Return one label per code, where all the rows of a code share their label."""
    collapsed = np.zeros(codes.max(initial=-1) + 1, dtype=np.int64)
    collapsed[codes] = labels
    return collapsed


def divide(top: NDArray[Any] | float, bottom: NDArray[Any], otherwise: float = np.nan) -> Floats:
    quotient = np.full(np.broadcast(top, bottom).shape, otherwise, dtype=np.float64)
    np.divide(top, bottom, out=quotient, where=bottom != 0)
    return quotient


def order_rows(*columns: Ints) -> Ints:
    """Return the order that sorts rows by their first column, then their second, and so on."""
    sizes = [int(column.max(initial=0)) + 1 for column in columns]
    if math.prod(sizes) >= 2**63:
        return np.lexsort(columns[::-1])
    return np.argsort(np.ravel_multi_index(columns, sizes))
