"""Panelist: blind human evaluation of model outputs.

Only the names in ``__all__`` are public. Every submodule is internal and may change.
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
    columns: Mapping[str, str] | None = None,
    scale: Sequence[float] | None = None,
) -> dict[str, Any]:
    """Return the results document for a judgments file or a pandas DataFrame.

    `columns` maps our column names to yours, as in `{"item": "prompt"}`. `scale` is the lowest
    and the highest possible rating. Bad input raises `InputError`, which is a `ValueError`.
    """
    from annotation.analysis import build_results
    from annotation.formats.judgments import read_judgments
    from annotation.formats.source import SourceFile

    if isinstance(judgments, str | os.PathLike):
        judgments = SourceFile.open(Path(judgments).expanduser())
    judgment_set = read_judgments(judgments, columns=columns, scale=scale)
    for warning in judgment_set.warnings:
        warnings.warn(warning, stacklevel=2)
    return build_results(judgment_set.rows)
