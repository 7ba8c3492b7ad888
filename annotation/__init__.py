"""Panelist: blind human evaluation of model outputs.

Public are the names in ``__all__`` and, for plug-ins, ``Metric``, ``Score`` and ``Context`` in
``annotation.metrics``. Everything else is internal and may change.
"""

import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from annotation.errors import InputError

__version__ = "0.1.0"

__all__ = ["InputError", "__version__", "analyze"]


def analyze(
    judgments: str | os.PathLike[str] | Any,
    *,
    scores: str | os.PathLike[str] | Any | None = None,
    columns: Mapping[str, str] | None = None,
    scale: Sequence[float] | None = None,
) -> dict[str, Any]:
    """Return the results document for a judgments file or a pandas DataFrame.

    `scores`, also a file or a DataFrame, holds metrics' scores to compare with the judgments.
    `columns` maps our column names to yours, as in `{"item": "prompt"}`. `scale` is the lowest
    and the highest possible rating. Bad input raises `InputError`, which is a `ValueError`.
    """
    from annotation.analysis import build_results
    from annotation.formats.judgments import read_judgments
    from annotation.formats.scores import match_scores, read_scores
    from annotation.formats.source import SourceFile

    judgments, scores = (
        SourceFile.open(Path(given).expanduser()) if isinstance(given, str | os.PathLike) else given
        for given in (judgments, scores)
    )
    judgment_set = read_judgments(judgments, columns=columns, scale=scale)
    score_sets = [] if scores is None else [read_scores(scores, columns=columns)]
    score_set = match_scores(score_sets, judgment_set.rows)
    for warning in judgment_set.warnings + score_set.warnings:
        warnings.warn(warning, stacklevel=2)
    return build_results(judgment_set.rows, scores=score_set.rows)
