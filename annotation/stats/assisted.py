"""Prediction-powered means: people judge a random part of the items, and a metric scores all."""

from typing import NamedTuple

import numpy as np

from annotation.stats.arrays import Floats, Ints, Mask, sum_by
from annotation.stats.clusters import NO_SPREAD, Clusters, measure_spread
from annotation.stats.means import Scale

MIN_JUDGED = 30
_NORMAL = 1.96


class Assisted(NamedTuple):
    value: float
    low: float
    high: float
    correlation: float  # Of the metric with people's item means.


def estimate_assisted(
    score: Floats, clusters: Clusters, judged: Floats, unjudged: Floats, scale: Scale = (0, 1)
) -> Assisted:
    """Correct people's mean by how far the judged items' metric is from that of all items.

    `judged` is the metric by `clusters.item`, and must vary, as must people's item means.
    """
    item, count = clusters.item, len(judged)
    votes = np.bincount(item)
    means = sum_by(item, score) / votes
    mean = means.mean()
    centred = judged - judged.mean()
    everything = np.append(centred, unjudged - judged.mean())
    shift, squares = everything.mean(), centred @ centred
    slope = centred @ means / squares

    share = (1 / count + shift * centred / squares) / votes
    residual = score - mean - slope * centred[item]
    influence = share[item] * residual * np.sqrt((count - 1) / (count - 2))
    spread = measure_spread(np.zeros_like(item), 1, influence, 1 / (count * votes[item]), clusters)
    human, span = spread.find_half_width()[0], scale[1] - scale[0]
    if human < NO_SPREAD * span:
        # A metric that has never erred may still err on a share of the unjudged items.
        human = span * (1 - 0.025 ** (1 / count))
    half = np.hypot(human, _NORMAL * slope * everything.std(ddof=1) / np.sqrt(len(everything)))
    value = np.clip(mean + slope * shift, *scale)
    low, high = np.clip([value - half, value + half], *scale)
    correlation = slope * centred.std() / means.std()
    return Assisted(float(value), float(low), float(high), float(correlation))


def measure_gain(found: Assisted, human_low: float, human_high: float) -> float:
    """Return how many times as many items people alone would need for an interval as narrow."""
    return ((human_high - human_low) / (found.high - found.low)) ** 2


def contrast_ratings(rating: Floats, first: Mask, item: Ints) -> Floats:
    """Turn two systems' ratings into scores whose item means are first minus second.

    Every item has ratings of both. Each score keeps its rating's own deviation, so that an
    annotator's taste stays with that annotator though others rated the other system.
    """
    side = 2 * item + ~first
    votes = np.bincount(side)
    one, other = (sum_by(side, rating) / votes).reshape(-1, 2).mean(axis=0)
    deviation = np.where(first, rating - one, other - rating)
    return np.asarray(one - other + deviation * np.bincount(item)[item] / votes[side])
