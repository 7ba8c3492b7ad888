"""Adding items, systems and outputs to a study."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from django.db import connection, transaction
from django.db.models.functions import Length

from annotation.errors import InputError
from annotation.formats import facets
from annotation.formats.design import Checkpoint
from annotation.formats.outputs import OutputSet
from annotation.models import Item, Output, Role, Study, System
from annotation.models.content import hash_key
from annotation.records import ItemRecord
from annotation.selectors.access import Caller, require_role
from annotation.services import planning, results
from annotation.services.bulk_writes import insert_rows
from annotation.services.job_progress import track_rows
from annotation.services.locks import lock_study

_MOST_PROBLEMS = 20
_MOST_STEPS = 500


@dataclass(frozen=True)
class Added:
    items: int
    systems: int
    outputs: int
    tasks: int


@transaction.atomic
def add_outputs(*, caller: Caller, study: Study, output_set: OutputSet) -> Added:
    """Add what is new and plan its tasks. What the study already has may be repeated, unchanged.

    Warnings that take the whole study to see are added to the output set's own.
    """
    require_role(caller, study, Role.EDITOR)
    lock_study(study)
    items = {item.key: item for item in study.items.all()}
    stored = Output.objects.filter(item__study=study)
    texts = {(i, s): t for i, s, t in stored.values_list("item__key", "system__name", "text")}
    _refuse_changes(output_set.items, items, texts)

    systems = {system.name: system for system in study.systems.all()}
    new_systems = [System(study=study, name=n) for n in output_set.systems if n not in systems]
    systems |= {system.name: system for system in System.objects.bulk_create(new_systems)}
    new_items = [record for record in output_set.items if record.id not in items]
    _fill_in(output_set.items, items)
    item_ids = add_items(study, track_rows(new_items, start=0.2, end=0.35))
    new_outputs = [
        (item_ids[record.id], systems[system].id, text)
        for record in output_set.items
        for system, text in record.outputs.items()
        if (record.id, system) not in texts
    ]
    store_outputs(track_rows(new_outputs, start=0.35, end=0.65))
    refresh_facets(study)
    if study_warnings := _mark_shared_sources(study):
        output_set.warnings.extend(w for w in study_warnings if w not in output_set.warnings)
    _record_steps(study, output_set.items)
    measure_lengths(study)
    if study.judgments.exists():
        results.request_results(study.id)
    return Added(len(new_items), len(new_systems), len(new_outputs), planning.plan_tasks(study))


def add_items(study: Study, records: Iterable[ItemRecord]) -> dict[str, int]:
    """Store new items, without their outputs, and return the id of every item in the study."""
    fields = ["key", "key_hash", "source", "messages", "references", "metadata"]
    rows = ((r.id, hash_key(r.id), r.source, r.messages, r.references, r.metadata) for r in records)
    insert_rows(Item, fields, rows, study_id=study.id)
    return dict(study.items.values_list("key", "id"))


def store_outputs(rows: Iterable[tuple[int, int, str]]) -> None:
    insert_rows(Output, ["item_id", "system_id", "text"], rows)


def refresh_facets(study: Study) -> None:
    """Choose the metadata keys that results are split by."""
    described = study.items.exclude(metadata={}).values_list("metadata", flat=True)
    study.facets = facets.choose_facets(described.iterator())
    study.save(update_fields=["facets"])


def measure_lengths(study: Study) -> None:
    """Give their outputs' lengths to judgments that came without them."""
    lacking = study.judgments.filter(lengths=()).exclude(kind="comment")
    outputs = Output.objects.filter(item__in=lacking.values("item")).annotate(size=Length("text"))
    sizes = {(i, s): n for i, s, n in outputs.values_list("item_id", "system__name", "size")}
    if not sizes:
        return
    found = []
    columns = lacking.values_list("id", "item_id", "system_a", "system_b", "system", "systems")
    for key, item_id, first, second, system, systems in columns:
        shown = systems or ((first, second) if first else (system,))
        lengths = [sizes.get((item_id, name)) for name in shown]
        if None not in lengths:
            found.append((json.dumps(lengths), key))
    with connection.cursor() as cursor:
        cursor.executemany("UPDATE annotation_judgment SET lengths = %s WHERE id = %s", found)


def _mark_shared_sources(study: Study) -> list[str]:
    """Mark the items in their metadata, which reaches the results and every export, and warn."""
    if not any(map(facets.is_split_key, study.facets)):
        return []
    shared = facets.find_shared_sources(study.items.values_list("key", "source", "metadata"))
    if shared:
        marked = [
            item for item in study.items.only("study", "key", "metadata") if item.key in shared
        ]
        for item in marked:
            item.metadata[facets.SHARED_SOURCE] = shared[item.key]
        Item.objects.bulk_update(marked, ["metadata"], 200)
        refresh_facets(study)
    return facets.warn_of_shared_sources(shared)


def _record_steps(study: Study, records: list[ItemRecord]) -> None:
    """Add the files' steps to the design. Those that it already gives stand."""
    definition = study.definition
    steps = definition.design.steps
    known = {checkpoint.system for checkpoint in steps}
    found = facets.read_steps(records).items()
    if new := [Checkpoint(system=name, step=step) for name, step in found if name not in known]:
        design = definition.design.model_copy(update={"steps": [*steps, *new][:_MOST_STEPS]})
        study.definition_json = definition.model_copy(update={"design": design}).model_dump_json()
        study.save(update_fields=["definition_json"])


def _fill_in(records: list[ItemRecord], items: dict[str, Item]) -> None:
    """Give known items whatever they lacked."""
    for record in records:
        if item := items.get(record.id):
            merged = {
                "source": item.source or record.source,
                "messages": item.messages or record.messages,
                "references": item.references or record.references,
                "metadata": record.metadata | item.metadata,
            }
            if any(getattr(item, field) != value for field, value in merged.items()):
                Item.objects.filter(id=item.id).update(**merged)


def _refuse_changes(
    records: list[ItemRecord], items: dict[str, Item], texts: dict[tuple[str, str], str]
) -> None:
    problems = []
    for record in records:
        item = items.get(record.id)
        if item and item.source and record.source and item.source != record.source:
            problems.append(
                f'Item "{record.id}", source: it differs from the one in the study. '
                "If this is a new item, give it a new id."
            )
        problems += [
            f'Item "{record.id}", output of "{system}": it differs from the one in the study. '
            "If this is a new version of the system, give it a new name."
            for system, text in record.outputs.items()
            if texts.get((record.id, system), text) != text
        ]
    if problems:
        more = len(problems) - _MOST_PROBLEMS
        raise InputError(problems[:_MOST_PROBLEMS] + [f"And {more:,} more."] * (more > 0))
