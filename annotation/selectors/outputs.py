"""A study's outputs, as they would be read from a file."""

from annotation.formats.outputs import OutputSet
from annotation.models import Output, Study
from annotation.records import ItemRecord


def load_outputs(study: Study) -> OutputSet:
    """Items and systems that only imported judgments speak of have no texts, and are left out."""
    texts: dict[int, dict[str, str]] = {}
    outputs = Output.objects.filter(item__study=study).order_by("system_id")
    systems: dict[str, None] = {}
    for item_id, system, text in outputs.values_list("item_id", "system__name", "text").iterator():
        texts.setdefault(item_id, {})[system] = text
        systems[system] = None
    items = [
        ItemRecord(i.key, i.source, texts[i.id], i.references, i.metadata, i.messages)
        for i in study.items.order_by("id").iterator()
        if i.id in texts
    ]
    return OutputSet(items=items, systems=list(systems), warnings=[])
