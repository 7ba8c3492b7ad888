import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from annotation.stats.arrays import order_rows
from annotation.stats.clusters import Clusters, measure_spread
from annotation.stats.differences import estimate_differences
from annotation.stats.means import estimate_means


def estimate(item, annotator, score, scale=(0, 1)):
    clusters = Clusters.build(np.array(item, dtype=int), np.array(annotator, dtype=int))
    return estimate_means(np.zeros(len(score), int), 1, np.array(score, float), clusters, scale)


def test_win_rate_matches_the_worked_example(oracles):
    case = oracles["default_interval_win_rate"]
    item, annotator, score = np.array(case["data"]["item_annotator_score"]).T
    clusters = Clusters.build(item.astype(int), annotator.astype(int))
    spread = measure_spread(np.zeros(30, int), 1, (score - 0.6) / 30, np.full(30, 1 / 30), clusters)
    expected = case["expected"]
    for name in ("item", "annotator", "cell"):
        assert getattr(spread, name).variance[0] == pytest.approx(expected[f"V_{name}"])
    assert spread.annotator.df[0] == pytest.approx(expected["df_annotator"])
    assert spread.find_half_width()[0] == pytest.approx(expected["half_width"])
    assert spread.find_p_value(spread.find_half_width())[0] == pytest.approx(0.05, abs=1e-10)
    found = estimate(item, annotator, score)
    assert [found.low[0], found.high[0]] == pytest.approx(expected["interval"])


def test_fewer_than_five_annotators_add_nothing_to_the_interval():
    item, annotator = np.divmod(np.arange(80), 4)
    score = (annotator < 2) | (item % 3 == 0)
    assert estimate(item, annotator, score).low == estimate(item, 0 * annotator, score).low


def test_all_wins_give_the_clopper_pearson_interval():
    found = estimate(range(20), [0] * 20, [1] * 20)
    assert [found.low[0], found.high[0]] == pytest.approx([0.8315665290169146, 1])
    assert found.low[0] == pytest.approx(proportion_confint(20, 20, method="beta")[0])
    assert found.p_value[0] == pytest.approx(stats.binomtest(20, 20).pvalue)


def test_one_item_gives_no_interval():
    found = estimate([0] * 6, range(6), [1, 0, 1, 1, 1, 0])
    assert found.value[0] == pytest.approx(2 / 3)
    assert np.isnan([found.low, found.high, found.p_value]).all()


def test_the_test_rejects_exactly_when_the_interval_excludes_a_half():
    random = np.random.default_rng(1)
    figure = random.integers(400, size=12_000)
    clusters = Clusters.build(*random.integers(12, size=(2, 12_000)))
    found = estimate_means(figure, 400, 1.0 * (random.random(12_000) < figure / 399), clusters)
    excludes = (found.low > 0.5) | (found.high < 0.5)
    assert 50 < excludes.sum() < 350
    assert ((found.p_value < 0.05) == excludes).all()


@pytest.mark.parametrize("same_annotators", [True, False])
def test_a_difference_is_the_mean_of_gaps_within_items(same_annotators):
    ratings = np.random.default_rng(2).integers(1, 6, size=(2, 30)).astype(float)
    system, item = np.divmod(np.arange(60), 30)
    clusters = Clusters.build(item, system * (not same_annotators))
    found = estimate_differences(system, 2, ratings.ravel(), clusters, (1, 5))
    direct = estimate(range(30), [0] * 30, ratings[0] - ratings[1], (-4, 4))
    assert found.paired.tolist() == [same_annotators]
    for name in ("value", "low", "high", "p_value"):
        assert getattr(found.estimates, name) == pytest.approx(getattr(direct, name))


def test_rows_are_ordered_even_when_their_codes_overflow_one_key():
    column = np.array([2**40, 0, 2**40])
    assert order_rows(column, np.array([2**40, 1, 0])).tolist() == [1, 2, 0]
