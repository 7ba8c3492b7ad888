"""The judgments here are simulated: people like an output that is about its source."""

from itertools import product

import numpy as np
import pytest
from scipy.stats import spearmanr

from annotation.errors import InputError
from annotation.metrics import Context, choose_metric
from annotation.records import LOWER, ItemRecord, JudgmentRow

pytestmark = pytest.mark.usefixtures("neural")
PEOPLE = ["doctor", "farmer", "pilot", "teacher", "judge", "singer"]
DEEDS = ["bought a boat", "lost the keys", "baked bread", "painted a wall", "fed the horses"]
EVENTS = list(product(PEOPLE, DEEDS))
ITEMS = [
    ItemRecord(
        str(number),
        f"Yesterday the {person} {deed}.",
        {
            "ab"[number % 2]: f"The {person} {deed}.",
            "ba"[number % 2]: "The {} {}.".format(*EVENTS[(number + 7) % len(EVENTS)]),
        },
    )
    for number, (person, deed) in enumerate(EVENTS)
]
KEYS = [(item.id, system) for item in ITEMS for system in item.outputs]
TRUTH = np.tile([5.0, 1.0], len(ITEMS))


def rate(ratings, question="q", **fields):
    return [
        JudgmentRow(item, "p", question, "likert", system=system, rating=rating, **fields)
        for (item, system), rating in zip(KEYS, ratings, strict=False)
    ]


def estimate(judgments, items=ITEMS, tally=None):
    context = Context(judgments=judgments, tally={} if tally is None else tally)
    scores = choose_metric("quality-estimator").metric.score(items, context)
    return {(s.part or s.question, s.item, s.system): s for s in scores}


def read(scores, column):
    return np.array([scores[column, *key].value for key in KEYS])


def test_it_learns_from_every_kind_of_question():
    judgments = rate(TRUTH) + rate(6 - TRUTH, "errors", better=LOWER)
    for item in ITEMS:
        good, bad = item.outputs
        judgments += [
            JudgmentRow(item.id, "p", "pair", "pairwise", "a", "b", good),
            JudgmentRow(
                item.id, "p", "ends", "best_worst", systems=("a", "b"), best=(good,), worst=(bad,)
            ),
        ]
    scores = estimate(judgments)
    for column in ("q", "errors", "pair", "ends", "cosine"):
        assert spearmanr(read(scores, column), TRUTH).statistic > 0.7


def test_shuffled_ratings_show_no_skill_in_either_direction():
    rng = np.random.default_rng(1)
    ratings = np.clip(TRUTH + rng.integers(-2, 3, len(KEYS)), 1, 5)
    shuffles = {str(number): rng.permutation(ratings) for number in range(100)}
    scores = estimate([row for name, values in shuffles.items() for row in rate(values, name)])
    found = [spearmanr(read(scores, name), values).statistic for name, values in shuffles.items()]
    assert abs(np.mean(found)) < 0.05
    # Folds share their training data, so chance passes ±0.25 more often than the 5% of 60
    # independent outputs.
    assert np.mean(np.abs(found) > 0.25) < 0.15


def test_no_judgment_of_a_source_reaches_its_own_scores():
    twin = ItemRecord("twin", f" {ITEMS[0].source}", ITEMS[0].outputs)
    changed = [1.0, 5.0, *TRUTH[2:]]
    of_twin = [JudgmentRow("twin", "p", q, "likert", system="a", rating=3) for q in ("q", "other")]
    scores = estimate(rate(TRUTH) + rate(changed, "other") + of_twin, [*ITEMS, twin])
    for item in ("0", "twin"):
        assert scores["q", item, "a"].value == scores["other", item, "a"].value
    assert not np.allclose(read(scores, "q"), read(scores, "other"))


def test_unjudged_long_and_empty_outputs_are_accounted_for():
    outputs = {"good": "The cook sold a car.", "long": "rain " * 200, "empty": ""}
    items, tally = [*ITEMS, ItemRecord("new", "Yesterday the cook sold a car.", outputs)], {}
    scores = estimate(rate(TRUTH) + rate(TRUTH[:4], "rare"), items, tally)
    good, long, empty = (scores["q", "new", system] for system in outputs)
    assert good.value > long.value
    assert (good.truncated, long.truncated, empty.value) == (False, True, None)
    assert tally == {"questions with too few judgments": 1}


@pytest.mark.parametrize(
    ("judgments", "message"),
    [
        ([], "there are none"),
        (rate(TRUTH, excluded="failed checks"), "there are none"),
        (rate(TRUTH[:18]), '"q" has 18 judged outputs of 9 sources'),
        (rate([3] * len(KEYS)), "the same verdict"),
    ],
)
def test_too_few_judgments_are_explained(judgments, message):
    with pytest.raises(InputError, match=message):
        estimate(judgments)
