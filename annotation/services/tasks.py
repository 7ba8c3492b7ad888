"""Adding tasks to the end of a study's queue. The caller holds the study's lock."""

import random
from collections.abc import Iterable

from annotation.models import Study, Task
from annotation.questions.plans import Group

chance = random.SystemRandom()


def append_tasks(study: Study, groups: Iterable[tuple[int, Group]]) -> int:
    """Add a task for each item id and group of systems, in this order, and return how many."""
    tasks = [
        Task(
            study=study,
            item_id=item_id,
            systems=chance.sample(sorted(group), len(group)),
            position=position,
            needed=study.definition.annotators_per_task,
        )
        for position, (item_id, group) in enumerate(groups, study.task_count)
    ]
    Task.objects.bulk_create(tasks, 2000)
    study.task_count += len(tasks)
    study.save(update_fields=["task_count"])
    return len(tasks)
