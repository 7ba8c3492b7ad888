"""The analysis of each question kind: counted rows in, the question's results out."""

from collections.abc import Callable, Sequence
from typing import Any

from annotation.analysis.likert import analyse_likert
from annotation.analysis.pairwise import analyse_pairwise
from annotation.records import JudgmentRow

ANALYSES: dict[str, Callable[[Sequence[JudgmentRow]], dict[str, Any]]] = {
    "pairwise": analyse_pairwise,
    "likert": analyse_likert,
}
