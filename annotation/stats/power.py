"""The chance that a study's interval excludes no difference, worked out before it is run."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import special

from annotation.stats.arrays import Floats, Ints, sum_by
from annotation.stats.clusters import MIN_ANNOTATORS, MIN_ITEMS, Clusters

MOST_ITEMS = 10_000_000
_MOST_ANNOTATORS = 100_000
_QUANTILES = (np.arange(48) + 0.5) / 48


class Components(NamedTuple):
    """The variance of one score from 0 to 1, by where it comes from."""

    item: float
    taste: float
    noise: float


@dataclass(frozen=True)
class Scenario:
    gap: float  # How far the true mean score is from a half.
    components: Components
    votes: float = 1  # Annotators per task.
    annotators: float | None = None  # None: a new person for every judgment.
    pairs: int = 1  # How many tests share the 5%.
    borrowing: float = 1  # What a vote is worth once comparisons through other systems count.

    def find_power(self, items: float) -> float:
        """Follow the parts of `Spread.find_half_width`, and count the true direction only."""
        item, taste, noise = self.components
        scores = items * self.votes * self.borrowing
        people = min(self.annotators or math.inf, items * self.votes * self.pairs)
        shared = self.annotators is not None and people < items * self.votes * self.pairs
        # An item's judges are drawn from the pool without replacement.
        unshared = max(1 - self.votes / people, 0) if shared else 1
        variance = by_item = item / items + (noise + taste * unshared) / scores
        level = 1 - 0.025 / self.pairs
        squared = np.array([special.stdtrit(max(items - 1, 1), level) ** 2 * by_item])
        if shared and people >= MIN_ANNOTATORS:
            variance += taste / people
            by_cell = (item + noise + taste * (1 - 1 / people)) / scores
            by_person = by_cell + taste * (1 / people - 1 / scores) - item / (items * people)
            # Few people give a noisy estimate of their own spread, so average over its values.
            luck = special.chdtri(people - 1, _QUANTILES) / (people - 1)
            extra = np.maximum(by_person * luck - by_cell, 0)
            squared = squared + special.stdtrit(people - 1, level) ** 2 * extra
        # Wilson's form tests with the spread that scores would have at a half.
        threshold = np.sqrt(squared / max(1 - 4 * self.gap**2, 1e-9))
        return float(special.ndtr((self.gap - threshold) / max(math.sqrt(variance), 1e-12)).mean())

    def find_items(self, power: float) -> int | None:
        """Return the fewest items that reach this power, or None if no number does."""
        # Even scores that never vary need this many, as in `bound_estimates`.
        flat = math.log(0.025 / self.pairs) / math.log(0.5 / (0.5 + max(self.gap, 1e-12)))
        steady = sum(self.components) < 1e-12
        least = max(math.ceil(flat) if steady else 0, MIN_ITEMS)
        return _find_least(lambda items: self.find_power(items) >= power, least, MOST_ITEMS)

    def find_annotators(self, power: float, items: int = MOST_ITEMS) -> int | None:
        """Return the fewest people who reach this power with a result that holds for others."""
        return _find_least(
            lambda people: replace(self, annotators=people).find_power(items) >= power,
            max(MIN_ANNOTATORS, math.ceil(self.votes)),
            _MOST_ANNOTATORS,
        )


def _find_least(is_enough: Callable[[int], bool], low: int, most: int) -> int | None:
    if low > most or not is_enough(most):
        return None
    high = low
    while not is_enough(high):
        low, high = high + 1, min(2 * high, most)
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if is_enough(middle) else (middle + 1, high)
    return high


def estimate_components(residual: Floats, weight: Floats, clusters: Clusters) -> Components:
    """Split the variance by the method of moments. A whole score has a weight of 1.

    What the judgments cannot separate, such as items with one vote each, counts as noise.
    """
    total = float(weight.sum())

    def group_by(codes: Ints) -> tuple[float, float]:
        share = float(np.square(sum_by(codes, weight) / total).sum())
        squares = float(np.square(sum_by(codes, residual) / total).sum())
        return squares / max(1 - share, 1e-9), share

    (by_item, items), (by_person, people), (by_cell, cells) = map(group_by, clusters)
    item = taste = 0.0
    for _ in range(3):  # Each estimate needs a small correction from the other.
        if people - cells > 1e-12 and people < 1 - 1e-9:
            taste = max((by_person - by_cell + item * items * people) / (people - cells), 0)
        if items - cells > 1e-12:
            item = (by_item - by_cell + taste * items * people) / (items - cells)
            item = min(max(item, 0), by_item / items)
    unshared = max(1 - total * items * people, 0)
    return Components(item, taste, max((by_item - item * items) * total - taste * unshared, 0))
