"""Mean ratings after each annotator's own leniency and spread are taken out."""

import numpy as np

from annotation.stats.arrays import Floats, Ints, divide, sum_by
from annotation.stats.clusters import NO_SPREAD, Clusters, Spread, measure_spread
from annotation.stats.means import Estimates


def estimate_z_scores(system: Ints, systems: int, rating: Floats, clusters: Clusters) -> Estimates:
    """Leave out annotators whose ratings never vary: they have no spread to divide by."""
    who = clusters.annotator
    given = np.bincount(who)
    centred = rating - divide(sum_by(who, rating), given)[who]
    deviation = np.sqrt(divide(sum_by(who, centred**2), np.maximum(given - 1, 0), 0))[who]
    keep = deviation > NO_SPREAD
    system, z = system[keep], centred[keep] / deviation[keep]
    count = np.bincount(system, minlength=systems)
    mean, weight = divide(sum_by(system, z, systems), count), 1 / count[system]
    influence = (z - mean[system]) * weight
    spread = measure_spread(system, systems, influence, weight, clusters.select(keep))
    return centre_estimates(mean, spread)


def centre_estimates(value: Floats, spread: Spread, floor: Floats | float = 0) -> Estimates:
    """Give unbounded figures symmetric intervals, at least `floor` each way, and no test."""
    half = np.maximum(spread.find_half_width(), floor)
    half = np.where(half < NO_SPREAD, np.nan, half)
    untested = np.full(len(value), np.nan)
    return Estimates(
        value, value - half, value + half, untested, spread.item.groups, spread.annotator.groups
    )
