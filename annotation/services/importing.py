"""Adding files to a study: outputs, judgments and scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from django.db import transaction

from annotation.errors import InputError
from annotation.formats.contents import detect_contents
from annotation.formats.judgments import read_judgments
from annotation.formats.outputs import read_outputs
from annotation.formats.scores import read_scores
from annotation.formats.source import SourceFile
from annotation.models import Role, Study
from annotation.selectors.access import Caller, require_role
from annotation.services import outputs, scoring
from annotation.services.imported_judgments import import_judgments


@dataclass(frozen=True)
class Summary:
    text: str
    warnings: list[str]


@transaction.atomic
def import_files(
    *,
    caller: Caller,
    study: Study,
    files: Sequence[SourceFile],
    columns: Mapping[str, str] | None = None,
    scale: Sequence[float] | None = None,
) -> Summary:
    """Add outputs, judgments and scores, as each file's columns tell. One bad file stops all."""
    require_role(caller, study, Role.EDITOR)
    if not files:
        raise InputError("No file was given.")
    contents = [(file, detect_contents(file, columns or {})) for file in files]
    sentences, warnings = [], []
    if texts := [file for file, kind in contents if kind == "outputs"]:
        known = dict(study.items.exclude(source="").values_list("key", "source"))
        output_set = read_outputs(texts, columns=columns, known=known)
        added = outputs.add_outputs(caller=caller, study=study, output_set=output_set)
        counts = _list_counts(output=added.outputs, item=added.items, system=added.systems)
        sentences.append(f"Added {counts}.")
        warnings += output_set.warnings
    for file in (file for file, kind in contents if kind == "judgments"):
        judgment_set = read_judgments(file, columns=columns, scale=scale)
        new = import_judgments(caller=caller, study=study, judgment_set=judgment_set)
        counts = _list_counts(
            judgment=new.judgments, item=new.items, system=new.systems, annotator=new.annotators
        )
        sentences.append(f"Added {counts} from {file.name}.")
        if new.skipped:
            sentences.append(f"Skipped {_list_counts(judgment=new.skipped)} that the study had.")
        warnings += judgment_set.warnings + new.warnings
    for file in (file for file, kind in contents if kind == "scores"):
        score_set = read_scores(file, columns=columns)
        try:
            count = scoring.import_scores(caller=caller, study=study, rows=score_set.rows)
        except InputError as error:
            raise InputError(f"{file.name}: {problem}" for problem in error.problems) from None
        sentences.append(f"Added {_list_counts(score=count)} from {file.name}.")
        warnings += score_set.warnings
    return Summary(" ".join(sentences), warnings)


def _list_counts(**counts: int) -> str:
    *others, last = (f"{n:,} {thing}{'' if n == 1 else 's'}" for thing, n in counts.items())
    return f"{', '.join(others)} and {last}" if others else last
