import numpy as np
import pytest
import statsmodels.api as sm
from scipy import special

from annotation.stats.bradley_terry import fit_bradley_terry
from annotation.stats.clusters import Clusters
from annotation.stats.length import control_means, control_strengths
from annotation.stats.refits import fit_tables
from annotation.stats.votes import Votes, tabulate_points

SIZE = 3000
CLUSTERS = Clusters.build(np.arange(SIZE) // 3, np.zeros(SIZE, dtype=int))


@pytest.fixture
def contest():
    random = np.random.default_rng(5)
    first = random.integers(3, size=SIZE)
    second = (first + random.integers(1, 3, size=SIZE)) % 3
    advantage = random.normal(0.3 * (first - second))
    score = random.random(SIZE) < special.expit(advantage + 0.4 * (second - first))
    return Votes(3, first, second, score.astype(float), CLUSTERS), advantage


def test_controlled_strengths_match_a_logistic_regression(contest):
    votes, advantage = contest
    design = np.column_stack([(np.eye(3)[votes.first] - np.eye(3)[votes.second])[:, 1:], advantage])
    strength = np.append(0, sm.Logit(votes.score, design).fit(disp=0).params[:2])
    found = control_strengths(votes, advantage)
    assert found.value == pytest.approx(strength - strength.mean(), abs=2e-3)
    assert control_strengths(votes, 0.1 * (votes.first - votes.second)) is None


def test_controlled_means_match_a_regression_with_clustered_errors(contest):
    votes, length = contest
    fit = sm.OLS(votes.score, np.column_stack([np.eye(3)[votes.first], length]))
    fit = fit.fit(cov_type="cluster", cov_kwds={"groups": CLUSTERS.item})
    found = control_means(votes.first, 3, votes.score, length, CLUSTERS)
    assert found.value == pytest.approx(fit.params[:3])
    assert found.high - found.value == pytest.approx(1.96 * fit.bse[:3], rel=0.01)


def test_a_fit_from_totals_equals_the_fit_from_votes(contest):
    votes, _ = contest
    found = fit_tables(tabulate_points(votes, np.zeros(SIZE, dtype=int), 2))
    assert found[0] == pytest.approx(fit_bradley_terry(votes).strengths.value)
    assert np.isnan(found[1]).all()
