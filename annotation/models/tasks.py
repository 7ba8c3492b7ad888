"""Screens to be judged, and annotators' leases on them."""

import uuid

from django.db import models
from django.db.models import Q


class Task(models.Model):
    study = models.ForeignKey("Study", models.CASCADE, related_name="tasks", db_index=False)
    item = models.ForeignKey("Item", models.CASCADE, related_name="tasks")
    # System names in a random order, which assignments rotate.
    systems = models.JSONField()
    position = models.PositiveIntegerField()
    # Counted answers still missing. The database refuses a negative, and so an overfilled task.
    needed = models.PositiveIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "position"], name="one_task_per_position")
        ]
        indexes = [
            models.Index(
                fields=["study", "position"], condition=Q(needed__gt=0), name="unfilled_tasks"
            )
        ]


class Assignment(models.Model):
    class State(models.TextChoices):
        OPEN = "open"
        COUNTED = "counted"
        SURPLUS = "surplus"

    # Random, because annotators see it and a sequence would tell them something.
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    annotator = models.ForeignKey(
        "Annotator", models.CASCADE, related_name="assignments", db_index=False
    )
    task = models.ForeignKey(Task, models.CASCADE, related_name="assignments", db_index=False)
    # System names, as shown.
    order = models.JSONField()
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    leased_at = models.DateTimeField()
    expires_at = models.DateTimeField()
    # This is the annotator's first, second, ... answer.
    number = models.PositiveIntegerField(null=True)
    answered_at = models.DateTimeField(null=True)
    seconds = models.FloatField(null=True)
    # The last submission as it was sent, by which a repeat of it is known.
    answers = models.JSONField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["task", "annotator"], name="one_assignment_per_person"),
            models.UniqueConstraint(fields=["annotator", "number"], name="answers_in_sequence"),
            models.CheckConstraint(
                condition=Q(state="open", number=None, answered_at=None)
                | (~Q(state="open") & Q(number__isnull=False, answered_at__isnull=False)),
                name="answered_unless_open",
            ),
        ]
