"""Passonneau's MASI distance between sets: one minus Jaccard's index times a monotonicity."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from annotation.stats.arrays import Floats, Ints, collapse, cross, divide, sum_by

_BATCH_PAIRS = 200_000


class SetDistances:
    """Sums of distances among answers, each of which is an index into distinct sets of codes."""

    def __init__(self, sets: Sequence[Sequence[int]]) -> None:
        self._sizes = np.array([len(members) for members in sets], dtype=np.int64)
        owner = np.repeat(np.arange(len(sets)), self._sizes)
        member = np.array([code for members in sets for code in members], dtype=np.int64)
        shape = (len(sets), member.max(initial=0) + 1)
        self._members = sparse.csr_array((np.ones(len(owner)), (owner, member)), shape=shape)

    def sum_within(self, group: Ints, answer: Ints) -> Floats:
        """Sum the distances over all ordered pairs of answers within each group."""
        entry = cross(group, answer)
        count, owner, chosen = np.bincount(entry), collapse(entry, group), collapse(entry, answer)
        total, one = np.zeros(owner[-1] + 1), np.arange(len(owner))
        for offset in range(1, int(np.bincount(owner).max())):
            one = one[one + offset < len(owner)]
            one = one[owner[one] == owner[one + offset]]
            first, second = chosen[one], chosen[one + offset]
            common = (self._members[first] * self._members[second]).sum(axis=1)
            distance = 1 - self._measure_likeness(first, second, common)
            total += sum_by(owner[one], 2 * count[one] * count[one + offset] * distance, len(total))
        return total

    def sum_to_all(self, answer: Ints) -> Floats:
        """Sum each answer's distances to every answer. Only overlapping sets are visited."""
        counts = np.bincount(answer, minlength=len(self._sizes))
        likeness = np.where(self._sizes == 0, counts, 0.0)
        step = max(_BATCH_PAIRS // len(counts), 1)
        for start in range(0, len(counts), step):
            common = (self._members[start : start + step] @ self._members.T).tocoo()
            first, second = common.row + start, common.col
            alike = self._measure_likeness(first, second, common.data)
            likeness += sum_by(first, alike * counts[second], len(counts))
        return np.asarray(len(answer) - likeness[answer])

    def _measure_likeness(self, first: Ints, second: Ints, common: Floats) -> Floats:
        one, other = self._sizes[first], self._sizes[second]
        monotonicity = (1 + (common == one).astype(np.float64) + (common == other)) / 3
        return np.asarray(divide(common, one + other - common, 1) * monotonicity)
