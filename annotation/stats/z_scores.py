"""Mean ratings after each annotator's own leniency and spread are taken out."""

import numpy as np

from annotation.stats.arrays import Floats, Ints, centre_within, divide, sum_by
from annotation.stats.clusters import NO_SPREAD, Clusters, measure_spread
from annotation.stats.means import Estimates, centre_estimates


def estimate_z_scores(system: Ints, systems: int, rating: Floats, clusters: Clusters) -> Estimates:
    """Leave out annotators whose ratings never vary: they have no spread to divide by."""
    who = clusters.annotator
    given = np.bincount(who)
    centred = centre_within(who, rating)
    deviation = np.sqrt(divide(sum_by(who, centred**2), np.maximum(given - 1, 0), 0))[who]
    keep = deviation > NO_SPREAD
    system, z = system[keep], centred[keep] / deviation[keep]
    count = np.bincount(system, minlength=systems)
    mean, weight = divide(sum_by(system, z, systems), count), 1 / count[system]
    influence = (z - mean[system]) * weight
    spread = measure_spread(system, systems, influence, weight, clusters.select(keep))
    return centre_estimates(mean, spread)
