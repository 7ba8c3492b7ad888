import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests

from annotation.stats.ranks import adjust_holm, rank_systems


def test_holm_matches_statsmodels_and_skips_missing_tests():
    p_value = np.random.default_rng(5).random(20) ** 4
    adjusted = adjust_holm(np.append(np.nan, p_value))
    assert np.isnan(adjusted[0])
    assert adjusted[1:] == pytest.approx(multipletests(p_value, method="holm")[1])


def test_equal_figures_share_a_rank_and_ranges_follow_the_significant_pairs():
    value = np.array([1, 2, 2 + 1e-12])
    ranks = rank_systems(value, np.zeros(3, int), np.array([-1, -1, 0]), np.array([0.01, 0.2, 1]))
    assert ranks.position.tolist() == [3, 1, 1]
    assert ranks.best.tolist() == [2, 1, 1]
    assert ranks.worst.tolist() == [3, 2, 3]
