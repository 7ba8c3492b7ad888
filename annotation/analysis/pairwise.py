"""Results of a pairwise question."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from annotation.analysis.estimates import write_agreement, write_estimate
from annotation.analysis.sample import Sample, build_sample, encode_names
from annotation.analysis.standings import Standings
from annotation.analysis.wording import describe_agreement, describe_interval
from annotation.errors import InputError
from annotation.records import BOTH_BAD, TIE, JudgmentRow
from annotation.stats.agreement import (
    estimate_alpha,
    estimate_mirrored_alpha,
    estimate_raw_agreement,
)
from annotation.stats.arrays import Ints, cross
from annotation.stats.bradley_terry import fit_bradley_terry
from annotation.stats.votes import Votes, estimate_head_to_heads, estimate_win_rates, index_pairs

# An outcome is the first system's. Its code indexes these three.
_OUTCOMES = ("wins", "losses", "ties", "both_bad")
_SCORE = np.array([1, 0, 0.5, 0.5])
_MIRROR = np.array([1, 0, 2, 3])
_OFTEN_BAD = 0.25
_WIN_RATE = "share of votes won, a tie or both bad counting half"
_STRENGTH = "centred Bradley-Terry log-strength"


def analyse_pairwise(rows: Sequence[JudgmentRow], detailed: bool) -> dict[str, Any]:
    names, sample, votes, outcome = _encode_votes(rows)
    pair = index_pairs(votes.first, votes.second, votes.systems)
    unit = cross(votes.clusters.item, pair)
    win_rates, head_to_heads = estimate_win_rates(votes), estimate_head_to_heads(votes)
    fit = fit_bradley_terry(votes)

    # Two systems on their own are tested by win rate, so the verdict cannot contradict it.
    first, second = np.triu_indices(votes.systems, 1)
    alone = np.bincount(fit.component)[fit.component[first]] == 2
    p_value = np.where(alone, head_to_heads.p_value, fit.differences.p_value)
    standings = Standings(names, fit.strengths.value, fit.component, fit.differences.value, p_value)

    records = _tally(votes.first, outcome, len(names))
    records += _tally(votes.second, _MIRROR[outcome], len(names))
    systems = {
        names[system]: {
            **dict(zip(_OUTCOMES, records[system].tolist(), strict=True)),
            "win_rate": write_estimate(win_rates, system, _WIN_RATE, sample),
            "strength": write_estimate(fit.strengths, system, _STRENGTH, sample),
            "rank": standings.write_rank(system),
        }
        for system in standings.order
    }
    meetings = _tally(pair, outcome, len(second))

    def write_pair(index: int, swapped: bool) -> dict[str, Any]:
        record = meetings[index, _MIRROR] if swapped else meetings[index]
        return {
            **dict(zip(_OUTCOMES, record.tolist(), strict=True)),
            "win_rate": write_estimate(
                head_to_heads,
                index,
                _WIN_RATE,
                sample,
                undefined="these systems never met",
                reflect_about=0.5 if swapped else None,
            ),
            "difference": write_estimate(
                fit.differences,
                index,
                "difference in Bradley-Terry log-strength",
                sample,
                undefined="no chain of comparisons links these systems",
                reflect_about=0 if swapped else None,
            ),
        }

    return {
        **sample.summarise(),
        "warnings": sample.list_warnings(unit) + _list_warnings(systems, standings),
        "verdict": standings.write_verdict(_describe_leader(systems)),
        "systems": systems,
        "pairs": standings.write_pairs(write_pair),
        "agreement": _measure_agreement(unit, outcome, sample, mirrored=len(names) > 2),
    }


def _encode_votes(rows: Sequence[JudgmentRow]) -> tuple[list[str], Sample, Votes, Ints]:
    """Turn every vote so that the system whose name sorts first is its first system."""
    names, codes = encode_names([row.system_a for row in rows] + [row.system_b for row in rows])
    left, right = codes.reshape(2, len(rows))
    outcome = np.fromiter(map(_encode_outcome, rows), np.int64, len(rows))
    outcome = np.where(left < right, outcome, _MIRROR[outcome])
    first, second = np.minimum(left, right), np.maximum(left, right)
    sample = build_sample(rows, first, second, outcome)
    first, second, outcome = first[sample.order], second[sample.order], outcome[sample.order]
    votes = Votes(len(names), first, second, _SCORE[outcome], sample.clusters)
    return names, sample, votes, outcome


def _encode_outcome(row: JudgmentRow) -> int:
    choices = (row.system_a, row.system_b, TIE, BOTH_BAD)
    if row.system_a == row.system_b or not (row.system_a and row.system_b):
        problem = "system_a and system_b must name two different systems"
    elif row.winner not in choices:
        problem = f"winner is {row.winner!r}; use one of {', '.join(choices)}"
    else:
        return choices.index(row.winner)
    raise InputError(f"Question {row.question!r}, item {row.item!r}: {problem}.")


def _tally(owner: Ints, outcome: Ints, owners: int) -> Ints:
    width = len(_OUTCOMES)
    return np.bincount(owner * width + outcome, minlength=owners * width).reshape(owners, width)


def _describe_leader(systems: dict[str, Any]) -> str:
    if not systems:
        return ""
    name, leader = next(iter(systems.items()))
    rate = leader["win_rate"]
    ties = ", counting ties as half" if leader["ties"] or leader["both_bad"] else ""
    interval = describe_interval(rate, even=0.5, percent=True)
    return f"{name} wins {rate['value']:.0%} of its comparisons{interval}{ties}"


def _list_warnings(systems: dict[str, Any], standings: Standings) -> list[str]:
    warnings = standings.list_warnings()
    for name, system in systems.items():
        if not (system["ties"] or system["both_bad"] or (system["wins"] and system["losses"])):
            warnings.append(
                f"{name} {'won' if system['wins'] else 'lost'} every comparison, so the "
                "judgments do not show how large its gap to the others is."
            )
    total = sum(system[outcome] for system in systems.values() for outcome in _OUTCOMES)
    both_bad = sum(system["both_bad"] for system in systems.values())
    if total and both_bad / total >= _OFTEN_BAD:
        warnings.append(
            f"Both outputs were bad in {both_bad / total:.0%} of judgments, "
            "so the better system may still not be good."
        )
    return warnings


def _measure_agreement(
    unit: Ints, outcome: Ints, sample: Sample, *, mirrored: bool
) -> dict[str, Any]:
    shared = sample.find_shared(unit)
    unit, outcome, item = unit[shared], outcome[shared], sample.clusters.item[shared]
    value = outcome.astype(np.float64)
    if mirrored:
        found = estimate_mirrored_alpha(unit, value, _MIRROR[outcome].astype(np.float64), item)
    else:
        found = estimate_alpha(unit, value, item, "nominal")
    alpha = write_agreement(found, f"Krippendorff's α, nominal{', mirrored' if mirrored else ''}")
    raw = write_agreement(estimate_raw_agreement(unit, value, item), "share of agreeing pairs")
    return {"text": describe_agreement(alpha, raw), "alpha": alpha, "raw": raw}
