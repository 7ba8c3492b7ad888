from collections.abc import Mapping, Sequence
from typing import Any

from annotation.formats.design import Conduct
from annotation.records import JudgmentRow, ScoreRow


def amend(
    document: dict[str, Any],
    rows: Mapping[str, Sequence[JudgmentRow]],
    conduct: Conduct,
    scores: Sequence[ScoreRow],
) -> None:
    pass
