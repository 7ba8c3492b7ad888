"""System scores that come from summed counts, which lie along the last axis."""

import numpy as np

from annotation.stats.arrays import Floats, divide

BLEU_COUNTS, PERPLEXITY_COUNTS = 10, 2


def pool_bleu(counts: Floats) -> Floats:
    """Return corpus BLEU, smoothed exponentially, from two lengths, 4 matches and 4 totals."""
    length, reference = counts[..., 0], counts[..., 1]
    matches, totals = counts[..., 2:6], counts[..., 6:]
    smoothed = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches == 0, axis=-1))
    precision = divide(smoothed, totals, 0).prod(axis=-1) ** 0.25
    brevity = np.exp(np.minimum(1 - divide(reference, length, np.inf), 0))
    return np.where(matches.any(axis=-1), 100 * brevity * precision, 0)


def pool_ratio(counts: Floats) -> Floats:
    """Return a mean from its sum and its size. For token losses, that is log perplexity."""
    return divide(counts[..., 0], counts[..., 1])
