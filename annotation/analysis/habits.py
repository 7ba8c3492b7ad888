"""Each annotator's choice of side and agreement with the others, over all question kinds."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from annotation.analysis.likert import is_missing_rating
from annotation.records import JudgmentRow
from annotation.stats import screening
from annotation.stats.arrays import Floats, Ints, Mask


@dataclass(frozen=True)
class Sides:
    """By person. A screen counts once, however many questions it asked."""

    screens: Floats
    first: Floats
    last: Floats
    flagged: Mask


@dataclass(frozen=True)
class Agreement:
    r: Floats
    shared: Floats
    flagged: Mask
    median: float | None


def measure_sides(rows: Sequence[JudgmentRow], people: Mapping[str, int]) -> Sides:
    orders: defaultdict[str, set[tuple[str, ...]]] = defaultdict(set)
    choices = [row for row in rows if row.kind in ("pairwise", "best_worst")]
    for row in choices:
        orders[row.question].add(row.shown)
    # Where the order never changed, liking a side cannot be told from liking a system.
    shuffled = {q for q, seen in orders.items() if len(set(map(frozenset, seen))) < len(seen)}
    decisive = [
        row
        for row in choices
        if row.question in shuffled
        and row.annotator
        and (len(row.best) == 1 or row.winner in row.shown)
    ]
    person = _encode_people(decisive, people)
    screen = _encode((row.annotator, row.item, row.shown) for row in decisive)
    weight = 1 / np.bincount(screen)[screen]
    size = np.array([len(row.shown) for row in decisive])
    place = np.array([_find_place(row) for row in decisive])
    screens, first, last, chance = (
        np.bincount(person, weight * values, len(people)).astype(np.float64).round(9)
        for values in (1, place == 0, place == size - 1, 1 / size)
    )
    chance = np.where(screens > 0, chance / np.maximum(screens, 1), 0.5)
    flagged = screening.find_side_bias(np.maximum(first, last), screens, chance)
    return Sides(screens, first, last, flagged)


def measure_agreement(
    rows: Sequence[JudgmentRow], people: Mapping[str, int], one_sided: Mask
) -> Agreement:
    """Everyone is compared with the counted answers of those who have no favourite side."""
    sources: list[JudgmentRow] = []
    subjects: dict[Hashable, int] = {}
    entries: list[tuple[int, str]] = []
    scores: list[float] = []
    for row in rows:
        for system, value in _list_scores(row):
            sources.append(row)
            entries.append(
                (subjects.setdefault((row.item, *sorted(row.shown)), len(subjects)), system)
            )
            scores.append(value)
    person, score = _encode_people(sources, people), np.array(scores, np.float64)
    question = _encode(row.question for row in sources)
    unit = _encode(zip(question.tolist(), entries, strict=True))
    subject = np.array([entry[0] for entry in entries], np.int64)
    counted = np.array([not row.excluded for row in sources], bool)
    rated = np.array([row.kind == "likert" for row in sources], bool)
    trusted = counted & ~one_sided[person]
    peers = np.bincount(person[trusted], minlength=len(people)) > 0

    others = screening.average_others(unit, person, score, trusted)
    kept = ~np.isnan(others)
    person, question, subject, rated = person[kept], question[kept], subject[kept], rated[kept]
    # Choices are centred on a tie, so systems' names do not matter; ratings on the person's mean.
    group = np.unique(question * len(people) + person, return_inverse=True)[1]
    own, others = (
        np.where(rated, screening.centre_within(group, values[kept]), values[kept])
        for values in (score, others)
    )
    r = screening.correlate_people(person, own, others, len(people)).round(6) + 0.0
    judged = np.unique(subject * len(people) + person) % len(people)
    shared = np.bincount(judged, minlength=len(people)).astype(np.float64)
    return Agreement(r, shared, *screening.find_disagreement(r, shared, peers))


def _list_scores(row: JudgmentRow) -> Iterator[tuple[str, float]]:
    """Score outputs on a range of width 2, so that each question kind has a like weight."""
    if row.kind == "pairwise":
        one, other = sorted((row.system_a, row.system_b))
        yield one, (row.winner == one) - (row.winner == other)
    elif row.kind == "best_worst":
        for system in row.systems:
            yield system, (system in row.best) - (system in row.worst)
    elif row.kind == "likert" and not is_missing_rating(row):
        span = (row.scale_max or 0) - (row.scale_min or 0)
        yield row.system, (row.rating or 0) * (2 / span if span > 0 else 1)


def _find_place(row: JudgmentRow) -> int:
    chosen = row.winner or row.best[0]
    return row.shown.index(chosen) if chosen in row.shown else -1


def _encode_people(rows: Sequence[JudgmentRow], people: Mapping[str, int]) -> Ints:
    return np.fromiter((people[row.annotator] for row in rows), np.int64, len(rows))


def _encode(keys: Iterable[Hashable]) -> Ints:
    codes: dict[Hashable, int] = {}
    return np.fromiter((codes.setdefault(key, len(codes)) for key in keys), np.int64)
