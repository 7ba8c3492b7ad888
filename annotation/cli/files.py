"""Commands that read a file of judgments, outputs or scores."""

from pathlib import Path
from typing import Annotated

import typer

from annotation.cli.database import open_database
from annotation.cli.printing import AsJson, print_results, warn
from annotation.cli.studies import StudyName
from annotation.errors import InputError, NotFoundError

File = Annotated[Path, typer.Argument(metavar="FILE", help="CSV, TSV, XLSX, JSON or JSON Lines.")]
Files = Annotated[
    list[Path], typer.Argument(metavar="FILE...", help="Outputs, judgments or scores.")
]
Columns = Annotated[
    list[str] | None,
    typer.Option("--column", metavar="OURS=YOURS", help="Map a column, as in item=prompt."),
]
Scale = Annotated[
    tuple[float, float] | None,
    typer.Option(metavar="MIN MAX", help="The scale of ratings, where the file states none."),
]


def analyze(
    file: File,
    scores: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Metrics' scores to compare with people. Repeatable."),
    ] = None,
    columns: Columns = None,
    scale: Scale = None,
    as_json: AsJson = False,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a self-contained report.")
    ] = None,
) -> None:
    """Print the results of a judgments file. This needs no server and no database."""
    from annotation.analysis import build_results
    from annotation.formats.judgments import read_judgments
    from annotation.formats.scores import match_scores, read_scores
    from annotation.formats.source import SourceFile

    source, mapping = SourceFile.open(file), parse_columns(columns)
    score_files = [SourceFile.open(path) for path in scores or []]
    if html and html.exists() and html.samefile(file):
        raise InputError(f"{html}: the report would replace the judgments. Choose another name.")
    if html and html.exists() and any(map(html.samefile, scores or [])):
        raise InputError(f"{html}: the report would replace the scores. Choose another name.")
    judgment_set = read_judgments(source, columns=mapping, scale=scale)
    score_set = match_scores(
        [read_scores(f, columns=mapping) for f in score_files], judgment_set.rows
    )
    warn(*judgment_set.warnings, *score_set.warnings)
    document = build_results(judgment_set.rows, scores=score_set.rows)
    if html:
        from annotation.web.report import render_report

        _save_report(html, render_report(document, title=source.name))
    print_results(document, as_json=as_json)


def import_file(
    study: StudyName, files: Files, columns: Columns = None, scale: Scale = None
) -> None:
    """Add outputs, judgments or scores. Judgments for an unknown study create it, closed."""
    from annotation.formats.contents import detect_contents
    from annotation.formats.source import SourceFile

    sources, mapping = [SourceFile.open(file) for file in files], parse_columns(columns)
    kinds = [detect_contents(source, mapping) for source in sources]
    if scale and "judgments" not in kinds:
        raise InputError(f"{sources[0].name}: --scale is for ratings, but these are {kinds[0]}.")
    open_database(create="judgments" in kinds)

    from django.db import transaction

    from annotation.formats.judgments import read_judgments
    from annotation.selectors.access import OPERATOR, get_study
    from annotation.services import imported_judgments, importing

    reports, warnings = [], []
    with transaction.atomic():
        try:
            found = get_study(OPERATOR, study)
        except NotFoundError:
            if "judgments" not in kinds:
                raise
            first = sources.pop(kinds.index("judgments"))
            judgment_set = read_judgments(first, columns=mapping, scale=scale)
            found, added = imported_judgments.create_from_judgments(
                caller=OPERATOR, name=study, judgment_set=judgment_set
            )
            warnings += judgment_set.warnings + added.warnings
            reports.append(
                f"There was no study named {study}, so it was created, closed, from {first.name}. "
                f"Judgments: {added.judgments:,}."
            )
        if sources:
            summary = importing.import_files(
                caller=OPERATOR, study=found, files=sources, columns=mapping, scale=scale
            )
            warnings += summary.warnings
            reports.append(summary.text)
    warn(*warnings)
    reports += [f"Next: panelist results {study}"] * ("judgments" in kinds)
    typer.echo(" ".join(reports), err=True)


def parse_columns(options: list[str] | None) -> dict[str, str]:
    mapping: dict[str, str] = {}
    for option in options or []:
        ours, sign, theirs = (part.strip() for part in option.partition("="))
        # "reference=" says that no column is the reference.
        if not ours or not sign or not (theirs or ours == "reference"):
            raise InputError(f"--column {option!r}: give our name, then yours, as in item=prompt.")
        if mapping.setdefault(ours, theirs) != theirs:
            raise InputError(f"--column: {ours!r} is mapped twice.")
    return mapping


def _save_report(path: Path, report: str) -> None:
    try:
        path.write_text(report, encoding="utf-8")
    except OSError as error:
        raise InputError(f"{path}: the report cannot be written ({error.strerror}).") from None
    typer.echo(f"Wrote {path}", err=True)
