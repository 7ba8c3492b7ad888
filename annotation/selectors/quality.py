"""What the stored results say of each annotator, and of the verdict without them."""

from typing import Any

from annotation.models import Study
from annotation.selectors.results import load_document


def load_findings(study: Study) -> dict[str, dict[str, Any]]:
    """Return each person's entry by name, with `effects` where their exclusion was analysed."""
    document = load_document(study) or {}
    found = document.get("annotators", {}) | document.get("uncounted_annotators", {})
    for entry in found.values():
        entry["effects"] = [
            _compare(question, before, document["questions"][question]["verdict"])
            for question, before in entry.get("verdicts_if_counted", {}).items()
        ]
    return dict(found)


def _compare(question: str, before: dict[str, Any], after: dict[str, Any]) -> dict[str, Any]:
    changed = before["winner"] != after["winner"]
    return {
        "question": question,
        "before": before["text"],
        "after": after["text"],
        "changed": changed,
    }
