"""Commands that read a file of judgments or outputs."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from annotation.cli.database import open_database
from annotation.cli.printing import AsJson, print_results, warn
from annotation.cli.studies import StudyName, open_study
from annotation.errors import InputError, NotFoundError

if TYPE_CHECKING:
    from annotation.formats.source import SourceFile

File = Annotated[Path, typer.Argument(metavar="FILE", help="CSV, TSV, XLSX, JSON or JSON Lines.")]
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
    from annotation.formats.source import SourceFile

    source = SourceFile.open(file)
    if html and html.exists() and html.samefile(file):
        raise InputError(f"{html}: the report would replace the judgments. Choose another name.")
    judgment_set = read_judgments(source, columns=_parse_columns(columns), scale=scale)
    warn(*judgment_set.warnings)
    document = build_results(judgment_set.rows)
    if html:
        from annotation.web.report import render_report

        _save_report(html, render_report(document, title=source.name))
    print_results(document, as_json=as_json)


def import_file(study: StudyName, file: File, columns: Columns = None, scale: Scale = None) -> None:
    """Add outputs or judgments to a study. Judgments for an unknown study create it, closed."""
    from annotation.formats.contents import detect_contents
    from annotation.formats.source import SourceFile

    source, mapping = SourceFile.open(file), _parse_columns(columns)
    match detect_contents(source, mapping):
        case "judgments":
            _import_judgments(study, source, mapping, scale)
        case "outputs":
            if scale:
                raise InputError(f"{source.name}: --scale is for ratings, but these are outputs.")
            _import_outputs(study, source, mapping)
        case "scores":
            raise InputError(
                f"{source.name}: these are a metric's scores, which cannot be imported. If they "
                "are people's ratings, add --column question=metric."
            )


def _import_judgments(
    name: str, source: "SourceFile", mapping: dict[str, str], scale: tuple[float, float] | None
) -> None:
    from annotation.formats.judgments import read_judgments

    judgment_set = read_judgments(source, columns=mapping, scale=scale)
    open_database(create=True)

    from annotation.selectors.access import OPERATOR, get_study
    from annotation.services import importing

    try:
        study = get_study(OPERATOR, name)
    except NotFoundError:
        _, added = importing.create_from_judgments(
            caller=OPERATOR, name=name, judgment_set=judgment_set
        )
        typer.echo(f"There was no study named {name}, so it was created, closed.", err=True)
    else:
        added = importing.import_judgments(caller=OPERATOR, study=study, judgment_set=judgment_set)
    warn(*judgment_set.warnings, *added.warnings)
    counts = _count(
        judgment=added.judgments, item=added.items, system=added.systems, annotator=added.annotators
    )
    skipped = f" Skipped {_count(judgment=added.skipped)} that it had." if added.skipped else ""
    typer.echo(f"Added to {name}: {counts}.{skipped} Next: panelist results {name}", err=True)


def _import_outputs(name: str, source: "SourceFile", mapping: dict[str, str]) -> None:
    from annotation.formats.outputs import read_outputs

    output_set = read_outputs([source], columns=mapping)
    study = open_study(name)

    from annotation.selectors.access import OPERATOR
    from annotation.services.outputs import add_outputs

    added = add_outputs(caller=OPERATOR, study=study, output_set=output_set)
    warn(*output_set.warnings)
    counts = _count(output=added.outputs, item=added.items, system=added.systems, task=added.tasks)
    typer.echo(f"Added to {name}: {counts}.", err=True)


def _parse_columns(options: list[str] | None) -> dict[str, str]:
    mapping: dict[str, str] = {}
    for option in options or []:
        ours, _, theirs = (part.strip() for part in option.partition("="))
        if not ours or not theirs:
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


def _count(**counts: int) -> str:
    return ", ".join(f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items())
