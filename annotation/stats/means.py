"""Means of bounded scores, such as win rates and ratings, with clustered 95% intervals."""

from dataclasses import dataclass

import numpy as np

from annotation.stats.arrays import Floats, Ints, divide, sum_by
from annotation.stats.clusters import NO_SPREAD, Clusters, Spread, get_widening, measure_spread

Scale = tuple[float, float]


@dataclass(frozen=True)
class Estimates:
    """Several figures, with their intervals and the evidence behind each."""

    value: Floats
    low: Floats
    high: Floats
    p_value: Floats  # Two-sided, against the middle of the scale or a difference of zero.
    items: Ints
    annotators: Ints


def estimate_means(
    figure: Ints, figures: int, score: Floats, clusters: Clusters, scale: Scale = (0, 1)
) -> Estimates:
    """Estimate the mean score of each figure's rows."""
    count = np.bincount(figure, minlength=figures)
    mean = divide(sum_by(figure, score, figures), count)
    weight = 1 / count[figure]
    spread = measure_spread(figure, figures, (score - mean[figure]) * weight, weight, clusters)
    return bound_estimates(mean, spread, scale)


def bound_estimates(value: Floats, spread: Spread, scale: Scale) -> Estimates:
    """Give figures intervals in Wilson's form, which keeps them on their scale."""
    bottom, span = scale[0], (scale[1] - scale[0]) or np.nan
    share = np.clip((value - bottom) / span, 0, 1)
    half = spread.find_half_width() / span
    variance = share * (1 - share)
    k = divide(half**2, variance, 0)
    reach = np.sqrt(half**2 + k**2 / 4)
    low, high = (share + k / 2 - reach) / (1 + k), (share + k / 2 + reach) / (1 + k)
    p_value = spread.find_p_value(np.abs(share - 0.5) * 2 * np.sqrt(variance) * span)

    # Identical scores show no spread, yet a share of items could still differ unseen.
    flat, items = half < NO_SPREAD, spread.item.groups
    worth = items / get_widening()
    unseen = 1 - 0.025 ** divide(1, worth)
    low = np.where(flat, share * (1 - unseen), low)
    high = np.where(flat, share + unseen * (1 - share), high)
    flat_p = np.minimum(2 * (0.5 / np.maximum(share, 1 - share)) ** worth, 1)
    return Estimates(
        value=value,
        low=np.minimum(bottom + span * np.clip(low, 0, 1), value),
        high=np.maximum(bottom + span * np.clip(high, 0, 1), value),
        p_value=np.where(np.isnan(half), np.nan, np.where(flat, flat_p, p_value)),
        items=items,
        annotators=spread.annotator.groups,
    )
