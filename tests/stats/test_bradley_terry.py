import choix
import numpy as np
import pytest
from scipy import special, stats

from annotation.stats import contrasts
from annotation.stats.bradley_terry import fit_bradley_terry
from annotation.stats.clusters import Clusters
from annotation.stats.votes import Votes


def build_votes(rows):
    *codes, score = np.array(rows, dtype=float).T
    item, annotator, first, second = np.array(codes, dtype=int)
    systems = max(first.max(), second.max()) + 1
    return Votes(systems, first, second, score, Clusters.build(item, annotator))


def simulate(systems, size, items, annotators):
    random = np.random.default_rng(3)
    first = random.integers(systems, size=size)
    second = (first + random.integers(1, systems, size=size)) % systems
    item = random.integers(items, size=size)
    annotator = (annotators * random.random(size) ** 3).astype(int)
    taste = random.normal(0, 0.5, (annotators, systems)) + np.linspace(1, -1, systems)
    score = random.random(size) < special.expit(taste[annotator, first] - taste[annotator, second])
    return build_votes(np.column_stack([item, annotator, first, second, score]))


@pytest.mark.parametrize("name", ["bt_baseball", "bt_citations"])
def test_plain_fit_matches_published_strengths(oracles, name):
    table = np.array(oracles[name]["data"]["row_beats_column"])
    games = [pair for pair, wins in np.ndenumerate(table) for _ in range(wins)]
    votes = build_votes([(item, 0, *pair, 1) for item, pair in enumerate(games)])
    strength = fit_bradley_terry(votes, virtual_ties=False).strengths.value
    assert strength - strength[0] == pytest.approx(list(oracles[name]["expected"].values()))
    assert strength == pytest.approx(choix.ilsr_pairwise(len(table), games), abs=1e-6)


@pytest.mark.parametrize(
    ("name", "half_width"),
    [
        ("default_interval_bradley_terry", 0.4688948618417554),
        ("bradley_terry_undefeated", 1.8581111106372965),
    ],
)
def test_strengths_and_intervals_match_the_worked_examples(oracles, name, half_width):
    votes = build_votes(oracles[name]["data"]["item_annotator_first_second_score"])
    found = fit_bradley_terry(votes).strengths
    assert found.value == pytest.approx(oracles[name]["expected"]["strengths"])
    assert found.high[0] - found.value[0] == pytest.approx(half_width, abs=1e-6)


def test_differences_match_a_vote_by_vote_calculation():
    votes = simulate(5, 600, 40, 12)
    fit = fit_bradley_terry(votes)
    x = np.eye(5)[votes.first] - np.eye(5)[votes.second]
    pairs = np.array([np.eye(5)[a] - np.eye(5)[b] for a, b in np.transpose(np.triu_indices(5, 1))])
    p, virtual = (special.expit(rows @ fit.strengths.value) for rows in (x, pairs))
    information = (x.T * p * (1 - p)) @ x + (pairs.T * virtual * (1 - virtual) / 4) @ pairs
    for index, contrast in enumerate(pairs):
        g = x @ np.linalg.pinv(information, rcond=1e-10) @ contrast
        parts = []
        for codes in votes.clusters:
            s, h = np.bincount(codes, g * (votes.score - p)), np.bincount(codes, g**2 * p * (1 - p))
            h /= h.sum()
            t = stats.t.ppf(0.975, 1 / (h**2).sum() - 1)
            parts.append((t**2, (1 - 1 / len(h)) * ((s / (1 - h)) ** 2).sum()))
        (item_t, item), (annotator_t, annotator), (_, cell) = parts
        half = np.sqrt(item_t * item + annotator_t * max(annotator - cell, 0))
        assert fit.differences.high[index] - fit.differences.value[index] == pytest.approx(half)


def test_pooling_light_groups_barely_changes_the_intervals(monkeypatch):
    votes = simulate(12, 6000, 600, 80)
    exact = fit_bradley_terry(votes).differences
    monkeypatch.setattr(contrasts, "_ALL_EXACT_ENTRIES", 0)
    monkeypatch.setattr(contrasts, "_HEAVY_ENTRIES", 20 * 12**2)
    pooled = fit_bradley_terry(votes).differences
    assert (pooled.high != exact.high).any()
    assert pooled.high - pooled.low == pytest.approx(exact.high - exact.low, rel=0.01)


def test_an_undefeated_system_has_no_plain_maximum_likelihood_strength():
    votes = build_votes([(item, 0, 0, 1, 1) for item in range(5)])
    assert np.isnan(fit_bradley_terry(votes, virtual_ties=False).strengths.value).all()
    assert fit_bradley_terry(votes).differences.value[0] == pytest.approx(np.log(5.5 / 0.5))


def test_groups_that_never_met_are_fitted_alone():
    rows = [(item, 0, 0, 2, item % 3 > 0) for item in range(30)]
    alone = fit_bradley_terry(build_votes([(*row[:3], 1, row[4]) for row in rows]))
    both = fit_bradley_terry(build_votes([*rows, (40, 1, 1, 3, 1), (41, 1, 1, 3, 0)]))
    assert both.component.tolist() == [0, 1, 0, 1]
    assert both.strengths.high[[0, 2]] == pytest.approx(alone.strengths.high)
    assert np.flatnonzero(~np.isnan(both.differences.value)).tolist() == [1, 4]


@pytest.mark.parametrize("flags_per_vote", [0, 64])
def test_a_system_counts_each_of_its_items_once(monkeypatch, flags_per_vote):
    monkeypatch.setattr("annotation.stats.bradley_terry._FLAGS_PER_VOTE", flags_per_vote)
    item, first, second = np.array([[0, 0, 0, 1, 2], [0, 1, 0, 0, 1], [1, 0, 2, 1, 0]])
    votes = Votes(3, first, second, np.full(5, 0.5), Clusters.build(item, np.arange(5)))
    assert fit_bradley_terry(votes).strengths.items.tolist() == [3, 3, 1]
