"""Reads the answer in a row, and holds each question to one kind and one scale."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from annotation.formats.judgments import cells
from annotation.formats.judgments.cells import CellError
from annotation.formats.lists import split_names
from annotation.formats.problems import quote, quote_all
from annotation.formats.tables import fold_name
from annotation.records import BOTH_BAD, LOWER, MARGINS, TIE, JudgmentRow

Scale = tuple[float, float]
HIGHER = "higher"
ANSWER_ROLES = (
    *("question", "kind", "system_a", "system_b", "winner", "margin", "system", "rating"),
    *("scale_min", "scale_max", "better", "systems", "best", "worst"),
)

_QUESTION_LENGTH = 100
_FIRST = frozenset({"a", "left", "first", "modela", "systema", "model1", "system1"})
_SECOND = frozenset({"b", "right", "second", "modelb", "systemb", "model2", "system2"})
_DRAWS = dict.fromkeys(["tie", "draw", "equal", "same", "bothgood"], TIE) | dict.fromkeys(
    ["bothbad", "tie(bothbad)", "neither"], BOTH_BAD
)
_MARGINS = {word + end: word for word in MARGINS for end in ("", "better")}
_ENDS = {word + end: word for word in (HIGHER, LOWER) for end in ("", "isbetter")}
# The cells whose being filled shows a row's kind.
_SIGNS = {
    "pairwise": ("system_a", "system_b", "winner"),
    "best_worst": ("best", "worst"),
    "likert": ("rating",),
}

_Cells = Mapping[str, str]


@dataclass(slots=True)
class FoundQuestion:
    """What a file says of one question."""

    kind: str
    scale: Scale | None = None
    better: str = ""  # HIGHER or LOWER, where the file says.
    ratings: dict[float, str] = field(default_factory=dict)  # Where each was first given.


def describe_scale(scale: Scale) -> str:
    return f"{scale[0]:g} to {scale[1]:g}"


class AnswerReader:
    """`scale` is that of ratings which state none."""

    def __init__(self, roles: Mapping[str, int], scale: Scale | None) -> None:
        self.questions: dict[str, FoundQuestion] = {}
        self.systems: set[str] = set()
        self._roles = roles
        self._scale = scale
        self._readers: dict[str, Callable[[_Cells, FoundQuestion], dict[str, Any]]] = {
            "pairwise": _read_pairwise,
            "likert": self._read_likert,
            "best_worst": _read_best_worst,
            "comment": _read_comment,
        }
        self._kinds = {fold_name(kind): kind for kind in self._readers}

    def read(self, row: _Cells, place: str) -> JudgmentRow:
        """Return a judgment that lacks only who gave it, for what item, and when."""
        name = cells.read_name("question", row["question"], longest=_QUESTION_LENGTH) or "overall"
        question = self.questions.get(name)
        kind = cells.read_keyword("kind", row["kind"], self._kinds) or self._infer(row, question)
        if question is None:
            question = self.questions[name] = FoundQuestion(kind)
        if kind != question.kind:
            raise CellError(
                "question",
                f"this is a {kind} judgment, but {quote(name)} is a {question.kind} question in "
                "an earlier row. Give each question its own name in a column 'question'",
            )
        judgment = JudgmentRow("", "", name, kind, **self._readers[kind](row, question))
        self.systems.update(judgment.shown)
        if judgment.rating is not None:
            question.ratings.setdefault(judgment.rating, place)
        return judgment

    def _infer(self, row: _Cells, question: FoundQuestion | None) -> str:
        shown = [
            k for k, roles in _SIGNS.items() if not all(cells.is_absent(row[r]) for r in roles)
        ]
        if len(shown) > 1:
            raise CellError(
                _SIGNS[shown[1]][0],
                f"the row holds both a {shown[0]} and a {shown[1]} answer; give each its own row",
            )
        if shown or question:
            return question.kind if question and not shown else shown[0]
        if not cells.is_absent(row["systems"]):
            return "comment" if "comment" in self._roles else "best_worst"
        kinds = ("likert", "pairwise", "best_worst")
        return next((kind for kind in kinds if _SIGNS[kind][0] in self._roles), "comment")

    def _read_likert(self, row: _Cells, question: FoundQuestion) -> dict[str, Any]:
        system = cells.read_system("system", row["system"])
        scale = self._read_scale(row)
        if scale and question.scale and scale != question.scale:
            raise CellError(
                "scale_max",
                f"the scale is {describe_scale(scale)}, but {describe_scale(question.scale)} in an "
                "earlier row of this question",
            )
        question.scale = scale or question.scale
        small = scale is not None and max(map(abs, scale)) < 1000
        rating = cells.read_number("rating", row["rating"], below_thousand=small)
        if scale and rating is not None and not scale[0] <= rating <= scale[1]:
            raise CellError("rating", f"{rating:g} is outside the scale {describe_scale(scale)}")
        better = cells.read_keyword("better", row["better"], _ENDS)
        if better and question.better not in ("", better):
            raise CellError("better", f"this says {better}, but an earlier row {question.better}")
        question.better = better or question.better
        low, high = scale or (None, None)
        values = {"system": system, "rating": rating, "scale_min": low, "scale_max": high}
        return values | {"better": LOWER if better == LOWER else ""}

    def _read_scale(self, row: _Cells) -> Scale | None:
        low, high = (cells.read_number(role, row[role]) for role in ("scale_min", "scale_max"))
        if low is None and high is None:
            return self._scale
        if low is None or high is None:
            role = "scale_min" if low is None else "scale_max"
            raise CellError(role, "give both ends of the scale, or neither")
        if low >= high:
            raise CellError("scale_max", f"{high:g} is not above the scale's low end, {low:g}")
        if self._scale not in (None, (low, high)):
            raise CellError(
                "scale_max", f"the file's scale, {low:g} to {high:g}, is not the one asked for"
            )
        return low, high


def _read_pairwise(row: _Cells, question: FoundQuestion) -> dict[str, Any]:
    first, second = (cells.read_system(role, row[role]) for role in ("system_a", "system_b"))
    if first == second:
        raise CellError("system_b", f"{quote(first)} is compared with itself")
    winner = find_winner(row["winner"].strip(), first, second)
    decided = winner in (first, second)
    margin = cells.read_keyword("margin", row["margin"], _MARGINS) if decided else ""
    return {"system_a": first, "system_b": second, "winner": winner, "margin": margin}


def find_winner(cell: str, first: str, second: str) -> str:
    if cell in (first, second):
        return cell
    word = fold_name(cell)
    if word in _FIRST or word in _SECOND:
        return first if word in _FIRST else second
    if winner := _DRAWS.get(word) or _match_name(cell, (first, second)):
        return winner
    found = f"{quote(cell)} is not a possible winner" if cell else "the winner is empty"
    choices = quote_all([first, second, "a", "b", TIE, BOTH_BAD])
    raise CellError("winner", f"{found}; give one of {choices}")


def _match_name(name: str, shown: tuple[str, ...]) -> str | None:
    if name in shown:
        return name
    alike = [system for system in shown if system.casefold() == name.casefold()]
    return alike[0] if len(alike) == 1 else None


def _read_systems(cell: str) -> tuple[str, ...]:
    systems = tuple(cells.read_system("systems", name) for name in split_names(cell.strip()))
    if len(set(systems)) < len(systems):
        raise CellError("systems", f"{quote(cell)} names a system twice")
    return systems


def _read_best_worst(row: _Cells, question: FoundQuestion) -> dict[str, Any]:
    systems = _read_systems(row["systems"])
    if len(systems) < 2:
        raise CellError("systems", "name the two or more systems that were shown, as in a|b|c")
    best, worst = (_read_chosen(role, row[role], systems) for role in ("best", "worst"))
    return {"systems": systems, "best": best, "worst": worst}


def _read_chosen(role: str, cell: str, shown: tuple[str, ...]) -> tuple[str, ...]:
    chosen: dict[str, None] = {}
    for name in map(str.strip, split_names(cell)):
        if system := _match_name(name, shown):
            chosen[system] = None
        elif not cells.is_absent(name):
            raise CellError(role, f"{quote(name)} is not among those shown: {quote_all(shown)}")
    return tuple(chosen)


def _read_comment(row: _Cells, question: FoundQuestion) -> dict[str, Any]:
    named = [cells.read_system(r, row[r]) for r in ("system_a", "system_b", "system") if row[r]]
    return {"systems": _read_systems(row["systems"]) or tuple(named)}
