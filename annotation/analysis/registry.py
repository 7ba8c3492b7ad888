"""The analysis of each question kind: counted rows in, the question's results out."""

from collections.abc import Callable, Sequence
from typing import Any

from annotation.analysis.best_worst import analyse_best_worst
from annotation.analysis.comment import analyse_comments
from annotation.analysis.likert import analyse_likert
from annotation.analysis.pairwise import analyse_pairwise
from annotation.records import JudgmentRow

# The flag asks for what a split leaves out: bias, robustness and the lesser agreement figures.
Analysis = Callable[[Sequence[JudgmentRow], bool], dict[str, Any]]

ANALYSES: dict[str, Analysis] = {
    "pairwise": analyse_pairwise,
    "likert": analyse_likert,
    "best_worst": analyse_best_worst,
    "comment": analyse_comments,
}
