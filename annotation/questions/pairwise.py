"""Which of two outputs is better?"""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal

from annotation.questions.base import BaseQuestion, Shown, Values
from annotation.records import BOTH_BAD, TIE


class PairwiseQuestion(BaseQuestion):
    outputs_shown: ClassVar[range | None] = range(2, 3)

    kind: Literal["pairwise"] = "pairwise"
    ties: bool = True
    both_bad: bool = True

    def read_answer(self, answer: Any, shown: Shown) -> list[Values]:
        choices = [*shown, *[TIE] * self.ties, *[BOTH_BAD] * self.both_bad]
        if answer not in choices:
            raise self.refuse(f"answer with one of {', '.join(choices)}")
        first, second = shown.values()
        return [{"system_a": first, "system_b": second, "winner": shown.get(answer, answer)}]

    def restore_answer(self, judgments: Sequence[Values], shown: Shown) -> Any:
        winner = judgments[0]["winner"]
        return next((label for label, system in shown.items() if system == winner), winner)
