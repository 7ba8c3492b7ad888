"""A small study whose right answers can be read off the outputs."""

from collections import Counter
from itertools import combinations

SYSTEMS = {"alder": 5, "birch": 3, "cedar": 1}
QUESTIONS = [
    {"id": "overall", "kind": "pairwise", "text": "Which is better?"},
    {"id": "fluency", "kind": "likert", "text": "How fluent is it?", "scale": [1, 5]},
]


def define_study(annotators_per_task):
    return {"annotators_per_task": annotators_per_task, "questions": QUESTIONS}


def build_items(count, systems=tuple(SYSTEMS)):
    """Each output reads "ITEM scores GRADE", which identifies it without naming its system."""
    return [
        {
            "item": item,
            "source": f"The source of {item}.",
            "outputs": {system: f"{item} scores {SYSTEMS[system]}" for system in systems},
        }
        for item in (f"item-{number}" for number in range(count))
    ]


def judge_by_grade(task):
    grades = {output["label"]: int(output["text"].split()[-1]) for output in task["outputs"]}
    return {"overall": max(grades, key=grades.get), "fluency": grades}


def identify_task(task):
    """Return the item and the systems in the order shown, as an export should record them."""
    names = {str(grade): system for system, grade in SYSTEMS.items()}
    (item, _, first), (_, _, second) = (output["text"].split() for output in task["outputs"])
    return item, names[first], names[second]


def list_comparisons(rows):
    """Return (annotator, item, first system, second system) for each exported pairwise row."""
    return [
        (row["annotator"], row["item"], row["system_a"], row["system_b"])
        for row in rows
        if row["kind"] == "pairwise"
    ]


def assert_filled_exactly(rows, items, annotators_per_task):
    """Every task has its answers, from different people, and each is `judge_by_grade`'s."""
    assert [row for row in rows if row["excluded"]] == []

    answers = [(who, item, frozenset(pair)) for who, item, *pair in list_comparisons(rows)]
    assert len(set(answers)) == len(answers)
    assert Counter((item, pair) for _, item, pair in answers) == {
        (item["item"], frozenset(pair)): annotators_per_task
        for item in items
        for pair in combinations(item["outputs"], 2)
    }
    for row in rows:
        if row["kind"] == "pairwise":
            assert row["winner"] == max(row["system_a"], row["system_b"], key=SYSTEMS.get)

    seen = {(who, item, system) for who, item, pair in answers for system in pair}
    assert sorted(
        (row["annotator"], row["item"], row["system"], int(row["rating"]))
        for row in rows
        if row["kind"] == "likert"
    ) == sorted((who, item, system, SYSTEMS[system]) for who, item, system in seen)
