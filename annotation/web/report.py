"""The results as one HTML file that needs no server, database or settings."""

from pathlib import Path
from typing import Any

from django.template import Context, Engine

from annotation import __version__
from annotation.web.metrics_evidence import gather_trial
from annotation.web.results_evidence import Section, gather_evidence

_PACKAGE = Path(__file__).resolve().parent.parent
# The settings find this folder too, but loading them would create a data folder.
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent
_STYLESHEETS = ("base.css", "research.css", "results.css", "metrics.css")


def render_report(document: dict[str, Any], *, title: str) -> str:
    """Show every question of a results document with the Results page's own templates."""
    engine = Engine(dirs=[str(_ASSETS / "templates")], builtins=["annotation.web.filters"])
    sections = [
        Section(question, question, results)
        for question, results in document["questions"].items()
        if results["judgments"]
    ]
    styles = [(_ASSETS / "static" / "css" / name).read_text("utf-8") for name in _STYLESHEETS]
    values = {
        "title": title,
        "version": __version__,
        "styles": "\n".join(styles),
        "document": document,
        "verdicts": [(section, f"#q{number}") for number, section in enumerate(sections, 1)],
        "questions": [(gather_evidence(section), gather_trial(section)) for section in sections],
    }
    context = Context(values, use_l10n=False, use_tz=False)
    return engine.get_template("results/report.html").render(context)
