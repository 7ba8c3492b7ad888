import numpy as np
import pytest
from scipy import stats

from annotation.stats.assisted import contrast_ratings, estimate_assisted
from annotation.stats.clusters import Clusters
from benchmarks.assisted import Setting, run_setting

ALONE = Clusters.build(np.arange(200), np.zeros(200, dtype=np.int64))


def test_the_estimate_is_the_regression_line_at_the_mean_of_all_items():
    rng = np.random.default_rng(1)
    metric = rng.normal(size=2000)
    score = metric[:200] + rng.normal(size=200)
    found = estimate_assisted(score, ALONE, metric[:200], metric[200:], (-9, 9))
    line = stats.linregress(metric[:200] - metric.mean(), score)
    assert (found.value, found.correlation) == pytest.approx((line.intercept, line.rvalue))
    error = np.hypot(line.intercept_stderr, line.slope * stats.sem(metric))
    assert found.high - found.value == pytest.approx(1.96 * error, rel=0.03)


def test_a_metric_that_never_erred_may_still_err():
    metric = np.arange(1_000_000) % 2.0
    found = estimate_assisted(metric[:200], ALONE, metric[:200], metric[200:])
    assert found.high - 0.5 == pytest.approx(1 - 0.025 ** (1 / 200), rel=0.01)


def test_contrasts_average_to_each_items_difference_with_uneven_votes():
    first, item = np.array([True, True, False, True, False]), np.array([0, 0, 0, 1, 1])
    score = contrast_ratings(np.array([5.0, 4, 2, 1, 3]), first, item)
    assert [score[:3].mean(), score[3:].mean()] == pytest.approx([2.5, -2])


def test_intervals_cover_and_only_a_good_metric_gains():
    covered, gain, _ = run_setting(Setting(False, 100, 1000, 0), 150, 1).T
    assert 0.92 < covered.mean() < 0.98
    assert gain[0] < 1 < 2 < gain[-1]
