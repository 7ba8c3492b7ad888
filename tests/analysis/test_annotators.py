import random

import numpy as np
import pytest
from scipy import stats

from annotation.analysis import build_results
from annotation.analysis.annotators import describe_annotators
from annotation.records import JudgmentRow
from annotation.stats.screening import find_check_failures, find_side_bias
from benchmarks.crowd import ITEM_SD, flag_crowd


def judge(kind, person, item, merit, chance):
    order = chance.sample("abc", 3) if kind != "pairwise" else chance.sample("ab", 2)
    start = (str(item), person, "q", kind)
    if person == "random":
        merit = dict(zip("abc", chance.sample([1, 3, 5], 3), strict=True))
    if person == "left":
        merit = {system: 3 if kind == "likert" else -n for n, system in enumerate(order)}
    worst, *_, best = sorted(order, key=merit.get)
    if kind == "pairwise":
        return [JudgmentRow(*start, *order, best, seconds=2)]
    if kind == "best_worst":
        return [JudgmentRow(*start, systems=tuple(order), best=(best,), worst=(worst,), seconds=2)]
    scale = {"scale_min": 1, "scale_max": 5, "seconds": 2}
    return [JudgmentRow(*start, system=s, rating=merit[s], **scale) for s in order]


def make_rows(kind):
    chance, rows = random.Random(1), []
    for item in range(60):
        merit = dict(zip("abc", chance.sample([1, 3, 5], 3), strict=True))
        for person in ["h1", "h2", "h3", "h4", "left", "random"]:
            rows += judge(kind, person, item, merit, chance)
    return rows


@pytest.mark.parametrize("kind", ["pairwise", "likert", "best_worst"])
def test_careless_people_are_flagged_for_every_kind(kind):
    found = describe_annotators(make_rows(kind), {})
    assert {name: one["flags"] for name, one in found.items() if one["flags"]} == {
        "left": ["agreement"] if kind == "likert" else ["side", "agreement"],
        "random": ["agreement"],
    }
    assert found["h1"]["active_seconds"] == 120
    assert "against a typical" in found["random"]["reasons"][0]


def test_agreement_on_ratings_is_pearsons_r_with_the_mean_of_the_others():
    rows = make_rows("likert")
    by = {p: sorted(r for r in rows if r.annotator == p) for p in {r.annotator for r in rows}}
    ratings = {p: [r.rating for r in own] for p, own in by.items()}
    own = ratings.pop("random")
    expected = stats.pearsonr(own, np.mean(list(ratings.values()), axis=0)).statistic
    found = describe_annotators(rows, {})["random"]["agreement"]
    assert found == {"correlation": pytest.approx(expected, abs=1e-6), "shared": 180}


def test_an_order_that_never_varied_shows_no_side_bias():
    rows = [JudgmentRow(str(n), "u", "q", "pairwise", "a", "b", "a") for n in range(30)]
    assert describe_annotators(rows, {})["u"]["side"] == {"first_rate": None, "choices": 0}


def test_thresholds_are_exact_binomial_tests():
    pairs = [(k, n) for n in range(1, 22) for k in range(n + 1)]
    hits, trials = np.array(pairs, float).T
    assert find_side_bias(hits, trials, np.full(len(hits), 0.5)).tolist() == [
        k / n >= 0.8 and stats.binomtest(k, n).pvalue < 0.01 for k, n in pairs
    ]
    failed, met = np.array([(3, 8), (2, 8), (1, 1), (2, 2), (0, 0)], float).T
    assert find_check_failures(failed, met).tolist() == [True, False, False, True, False]


def test_checks_flag_people_and_change_no_result():
    rows = make_rows("pairwise")
    found = build_results(rows, {"h1": (5, 3, 0), "h2": (30, 2, 2)})
    assert found["annotators"]["h1"]["reasons"] == ["Failed 3 of 8 checks."]
    assert found["annotators"]["h2"]["flags"] == ["attention"]
    assert found["questions"] == build_results(rows)["questions"]


def test_an_excluded_person_keeps_their_flags_and_the_verdict_with_them():
    rows = make_rows("pairwise")
    found = build_results(r._replace(excluded="no") if r.annotator == "left" else r for r in rows)
    left = found["uncounted_annotators"]["left"]
    assert "side" in left["flags"]
    assert left["verdicts_if_counted"] == {"q": build_results(rows)["questions"]["q"]["verdict"]}


def test_a_simulated_crowd_gives_up_its_four_careless_people():
    flags = np.array([flag_crowd(seed, ITEM_SD["Subjective"], 80, 8) for seed in range(10)])
    assert flags[:, :4].all(axis=1).mean() > 0.5
    assert flags[:, 4:].mean() < 0.04
