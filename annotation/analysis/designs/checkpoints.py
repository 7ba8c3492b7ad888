"""Choosing on the validation items and reporting on the test items; scores against step."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from annotation.analysis.estimates import write_number
from annotation.analysis.metric_trial import try_metrics
from annotation.analysis.registry import ANALYSES
from annotation.analysis.score_tables import MetricScores, find_whole, group_scores
from annotation.analysis.splits import write_splits
from annotation.analysis.wording import count_noun
from annotation.formats import facets
from annotation.formats.design import ADAPTIVE, Conduct
from annotation.formats.facets import TEST, TRAIN, VALIDATION
from annotation.records import LOWER, JudgmentRow, ScoreRow
from annotation.stats.pooling import pool_bleu, pool_ratio

_MEASURES = {
    "pairwise": ("win_rate", "Win rate"),
    "likert": ("mean", "Mean rating"),
    "best_worst": ("score", "Best-worst score"),
}
_ORDER = {TRAIN: 0, VALIDATION: 1, TEST: 2}
_MOST_SPLITS = 6


def choose_checkpoint(rows: Sequence[JudgmentRow], conduct: Conduct) -> str | None:
    """Return the candidate that leads one question on the validation items, reliably or not."""
    if not (members := _pick_validation(rows, conduct)):
        return None
    return next(iter(ANALYSES[members[0].kind](members, False)["systems"]), None)


def amend(
    document: dict[str, Any],
    rows: Mapping[str, Sequence[JudgmentRow]],
    conduct: Conduct,
    scores: Sequence[ScoreRow],
) -> None:
    """Replace every question's results, which pool both phases, with those of one phase."""
    chosen = conduct.state.get("chosen")
    chosen = chosen if isinstance(chosen, str) else None
    metrics = group_scores(scores)
    for question, pooled in document["questions"].items():
        if (kind := pooled["kind"]) not in _MEASURES:
            continue
        analyse, own = ANALYSES[kind], rows.get(question, [])
        validation = _pick_validation(own, conduct)
        members = _pick_test(own, {chosen, conduct.baseline}) if chosen else validation
        results = {"kind": kind, **analyse(members, True)}
        results |= write_splits([_drop_split(row) for row in members], analyse)
        results |= try_metrics(question, members, results, metrics)
        choice = analyse(validation, False) if chosen else results
        results["design"] = _describe_choice(kind, choice, chosen, conduct)
        if chosen:
            results["verdict"]["text"] += (
                f" This rests on the test items alone: {chosen} was chosen on the validation "
                "items, so its validation score flatters it."
            )
        else:
            results["verdict"] = {
                "text": "There is no verdict yet: these figures are from the validation items, "
                "which only choose a checkpoint, and they flatter whichever leads.",
                "winner": None,
            }
        document["questions"][question] = results


def add_curves(
    document: dict[str, Any],
    rows: Mapping[str, Sequence[JudgmentRow]],
    conduct: Conduct,
    scores: Sequence[ScoreRow],
) -> None:
    """Give each question its `curves`, and warn of sources that are in several splits."""
    steps = {one.system: one.step for one in sorted(conduct.steps, key=lambda one: one.step)}
    metrics = group_scores(scores) if len(steps) > 1 else {}
    for question, results in document["questions"].items():
        if results["kind"] not in _MEASURES:
            continue
        own = rows.get(question, [])
        shared = {row.item for row in own for key, _ in row.metadata if key == facets.SHARED_SOURCE}
        results["warnings"] += facets.warn_of_shared_sources(shared)
        if len(steps) < 2:
            continue
        parts = _group_by_split(own)
        curves = [_trace_people(results, parts, steps, conduct)] + [
            _trace_metric(name, metric, question, parts, steps)
            for name, metric in metrics.items()
            if metric.covers(question) and not find_whole(name, metrics)
        ]
        results["curves"] = [curve for curve in curves if any(curve["splits"].values())]


def _pick_validation(rows: Sequence[JudgmentRow], conduct: Conduct) -> list[JudgmentRow]:
    return [
        row
        for row in rows
        if facets.read_split(row.metadata) == VALIDATION and conduct.baseline not in row.shown
    ]


def _pick_test(rows: Sequence[JudgmentRow], pair: set[str | None]) -> list[JudgmentRow]:
    return [r for r in rows if facets.read_split(r.metadata) == TEST and pair.issuperset(r.shown)]


def _drop_split(row: JudgmentRow) -> JudgmentRow:
    return row._replace(metadata=tuple(e for e in row.metadata if not facets.is_split_key(e[0])))


def _describe_choice(
    kind: str, choice: Mapping[str, Any], chosen: str | None, conduct: Conduct
) -> dict[str, Any]:
    key, label = _MEASURES[kind]
    text = (
        "The checkpoints are being compared on the validation items. The best will then be "
        f"compared with {conduct.baseline} on the test items alone."
    )
    if chosen:
        text = (
            f"Of {count_noun(len(choice['systems']), 'checkpoint')} judged on "
            f"{count_noun(choice['items'], 'validation item')}, {chosen} was chosen by its rank on "
            f'"{conduct.question}" before any test task was set. It was then compared with '
            f"{conduct.baseline} on the test items, and only those judgments enter the verdict."
        )
    return {
        "kind": "checkpoints",
        "text": text,
        "chosen": chosen,
        "baseline": conduct.baseline,
        "validation": {
            "measure": label,
            "percent": key == "win_rate",
            "judgments": choice["judgments"],
            "items": choice["items"],
            "systems": {name: system[key] for name, system in choice["systems"].items()},
        },
    }


def _group_by_split(rows: Sequence[JudgmentRow]) -> dict[str, list[JudgmentRow]]:
    parts = defaultdict(list)
    for row in rows:
        parts[facets.read_split(row.metadata)].append(row)
    names = sorted(parts, key=lambda split: (_ORDER.get(split, len(_ORDER)), split))
    return {split: parts[split] for split in names[:_MOST_SPLITS]}


def _trace_people(
    results: Mapping[str, Any],
    parts: Mapping[str, Sequence[JudgmentRow]],
    steps: Mapping[str, int],
    conduct: Conduct,
) -> dict[str, Any]:
    kind = results["kind"]
    key, label = _MEASURES[kind]
    if kind == "pairwise" and conduct.kind in ADAPTIVE:
        key, label = "strength", "Bradley-Terry strength"
    # Ordinary intervals do not hold once the answers have steered or stopped the sampling.
    steered = conduct.kind in (*ADAPTIVE, "sequential")
    splits = {}
    # A curve would be the full ranking that finding the best cannot give.
    for split, members in parts.items() if conduct.kind != "find_best" else ():
        systems = ANALYSES[kind](members, False)["systems"]
        splits[split] = [
            {"system": name, "step": step, "value": systems[name][key]["value"]}
            | {end: None if steered else systems[name][key][end] for end in ("low", "high")}
            for name, step in steps.items()
            if name in systems and systems[name][key]["value"] is not None
        ]
    better = results.get("better", "higher")
    curve = {"measure": label, "human": True, "percent": key == "win_rate", "better": better}
    return curve | {"splits": splits}


def _trace_metric(
    name: str,
    metric: MetricScores,
    question: str,
    parts: Mapping[str, Sequence[JudgmentRow]],
    steps: Mapping[str, int],
) -> dict[str, Any]:
    splits = {}
    for split, members in parts.items():
        items = sorted({row.item for row in members})
        table = metric.tabulate(question, items, [*steps], np.ones((len(items), len(steps)), bool))
        with np.errstate(all="ignore"):
            if table.counts is None:
                pooled = np.nansum(table.sign * table.merit, axis=0) / table.scored.sum(axis=0)
            else:
                pooled = (pool_ratio if table.logarithmic else pool_bleu)(table.counts.sum(axis=0))
        values = map(write_number, table.restore(table.sign * pooled))
        splits[split] = [
            {"system": system, "step": step, "value": value, "low": None, "high": None}
            for (system, step), value, scored in zip(
                steps.items(), values, table.scored.sum(axis=0), strict=True
            )
            if scored and value is not None
        ]
    better = LOWER if metric.lower else "higher"
    return {"measure": name, "human": False, "percent": False, "better": better, "splits": splits}
