import numpy as np
import pytest
from scipy import stats

from annotation.stats.clusters import Clusters
from annotation.stats.means import estimate_means
from annotation.stats.sequence import apply_rule, bound_sequence, bound_win_rate, trace_log_evidence
from benchmarks import stopping
from benchmarks.simulation import Design, simulate_pairwise

MEANS = np.tile([1, 1, 0.5, 1, 0, 1, 1, 0.5, 1, 1], 4)


def rule(score, *, position=None, annotator=None, votes=1, maximum=200):
    position = np.arange(len(score)) if position is None else position
    annotator = np.zeros(len(score), int) if annotator is None else annotator
    return apply_rule(position, annotator, np.array(score, float), votes=votes, maximum=maximum)


def test_the_confidence_sequence_matches_its_oracle():
    assert np.exp(trace_log_evidence(MEANS)[-1]) == pytest.approx(2415.84123330461, abs=1e-6)
    assert bound_sequence(MEANS, 0.95) == pytest.approx((0.59317724, 0.92549356), abs=1e-6)
    assert bound_sequence(MEANS, 0.99) == pytest.approx((0.55754306, 0.93938667), abs=1e-6)


def test_the_clustered_interval_is_the_usual_one_at_any_level():
    study = simulate_pairwise(np.random.default_rng(3), Design(80, 3, 8), np.array([0.9, 0]), 2)
    clusters = Clusters.build(study.item, study.annotator)
    usual = estimate_means(np.zeros(240, int), 1, study.score, clusters)
    data = study.item, study.annotator, study.score

    assert bound_win_rate(*data, 0.95) == pytest.approx((usual.low[0], usual.high[0]))
    assert 0.5 in np.round(bound_win_rate(*data, 1 - usual.p_value[0]), 6)
    exact = stats.binomtest(9, 9).proportion_ci(0.99)
    assert bound_win_rate(np.arange(9), np.zeros(9, int), np.ones(9), 0.99) == pytest.approx(exact)


def test_the_first_decision_stands_whatever_follows():
    ruling = rule([0] * 20 + [1] * 180)

    assert (ruling.outcome, ruling.items, ruling.winner) == ("early", 20, 1)


def test_items_beyond_an_unfinished_one_are_not_read():
    position = np.delete(np.arange(100).repeat(2), 10)
    ruling = rule(np.ones(199), position=position, votes=2)

    assert (ruling.outcome, ruling.items, ruling.winner) == ("open", 5, None)


def test_a_few_annotators_tastes_do_not_stop_a_study():
    annotator = np.arange(180) % 6
    ruling = rule(annotator < 4, annotator=annotator)

    assert np.exp(trace_log_evidence(ruling.means)[-1]) > 100
    assert ruling.outcome == "open"


@pytest.mark.parametrize(("wins", "winner"), [(60, None), (61, 0), (39, 1)])
def test_the_maximum_is_judged_at_96_percent(wins, winner):
    ruling = rule(np.diff(np.arange(101) * wins // 100), maximum=100)

    assert (ruling.outcome, ruling.winner) == ("maximum", winner)


def test_the_benchmark_finds_few_false_winners_and_a_saving():
    rng = np.random.default_rng(1)

    assert stopping.count_false_winners(rng, 8, "strong", 40)[0] <= 5
    assert stopping.measure_saving(rng, 0.7, 60, "none", 10)[0] < 80
