"""Holm's correction, and the ranks that the surviving differences allow."""

from dataclasses import dataclass

import numpy as np

from annotation.stats.arrays import Floats, Ints, Mask

SIGNIFICANCE = 0.05
_EQUAL = 1e-9


@dataclass(frozen=True)
class Ranks:
    position: Ints
    best: Ints
    worst: Ints
    beats: Mask  # Whether the row's system is reliably ahead of the column's.


def is_reliable(p_adjusted: float | None) -> bool:
    return p_adjusted is not None and bool(p_adjusted < SIGNIFICANCE)


def adjust_holm(p_value: Floats) -> Floats:
    """Adjust for the number of tests. A NaN is no test: it stays NaN and is not counted."""
    tests = int(np.isfinite(p_value).sum())
    order = np.argsort(p_value)[:tests]
    adjusted = np.full(len(p_value), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p_value[order] * np.arange(tests, 0, -1)), 1)
    return adjusted


def rank_systems(value: Floats, component: Ints, difference: Floats, p_adjusted: Floats) -> Ranks:
    """Rank within each component, highest value first. Pairs are ordered as by `triu_indices`."""
    rivals = (component[:, None] == component) & ~np.isnan(value)
    position = 1 + (rivals & (value > value[:, None] + _EQUAL)).sum(axis=1)
    first, second = np.triu_indices(len(value), 1)
    beats = np.zeros_like(rivals)
    beats[first, second] = (p_adjusted < SIGNIFICANCE) & (difference > 0)
    beats[second, first] = (p_adjusted < SIGNIFICANCE) & (difference < 0)
    # With missing ratings, a paired difference can run against the order of the means.
    best = np.minimum(1 + beats.sum(axis=0), position)
    worst = np.maximum(rivals.sum(axis=1) - beats.sum(axis=1), position)
    return Ranks(position, best, worst, beats)
