"""The results document."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from annotation.analysis.likert import is_missing_rating
from annotation.analysis.registry import ANALYSES
from annotation.analysis.splits import write_splits
from annotation.errors import InputError
from annotation.records import JudgmentRow

FORMAT = 1


def build_results(rows: Iterable[JudgmentRow]) -> dict[str, Any]:
    """Analyse every question. The document holds plain JSON types, and null for the undefined.

    The order of the rows sets the order of the questions and nothing else.
    """
    kinds: dict[str, str] = {}
    included: defaultdict[str, list[JudgmentRow]] = defaultdict(list)
    judgments: Counter[str] = Counter()
    excluded = 0
    for row in rows:
        if kinds.setdefault(row.question, row.kind) != row.kind:
            raise InputError(
                f"Question {row.question!r}, item {row.item!r}: kind is {row.kind!r}, "
                f"but {kinds[row.question]!r} in an earlier row."
            )
        if row.excluded:
            excluded += 1
            continue
        included[row.question].append(row)
        if not is_missing_rating(row):
            judgments[row.annotator] += 1

    questions = {}
    for question, kind in kinds.items():
        if kind not in ANALYSES:
            raise InputError(
                f"Question {question!r}: kind is {kind!r}; use one of {', '.join(ANALYSES)}."
            )
        results = ANALYSES[kind](included[question], True)
        if kind != "comment":
            results |= write_splits(included[question], ANALYSES[kind])
        questions[question] = {"kind": kind, **results, "metrics": {}}
    return {
        "format": FORMAT,
        "judgments": judgments.total(),
        "excluded": excluded,
        "annotators": {
            name: {"judgments": count, "checks_passed": 0, "checks_failed": 0, "flags": []}
            for name, count in sorted(judgments.items())
            if name
        },
        "questions": questions,
    }
