"""People who judge. They have a link, not an account."""

from django.db import models
from django.utils import timezone

from annotation.models.fields import make_token


class Annotator(models.Model):
    class Outcome(models.TextChoices):
        """How a person's session ended, which decides their completion code."""

        FINISHED = "finished"
        NO_WORK = "no_work"
        DECLINED = "declined"
        FAILED = "failed"
        STOPPED = "stopped"

    study = models.ForeignKey("Study", models.CASCADE, related_name="annotators", db_index=False)
    name = models.CharField(max_length=200)
    token = models.CharField(max_length=32, unique=True, default=make_token)
    revoked = models.BooleanField(default=False)
    # The reason why this person's answers do not count; empty while they do.
    excluded = models.CharField(max_length=200, default="")
    created_at = models.DateTimeField(default=timezone.now)

    # Came by the open link. Such a person's first outcome is final, so each earns one code.
    recruited = models.BooleanField(default=False)
    # Their ids on the recruiting platform, if it gave any.
    participant_id = models.CharField(max_length=100, default="")
    session_id = models.CharField(max_length=100, default="")
    outcome = models.CharField(max_length=10, choices=Outcome, default="", blank=True)
    consent_version = models.PositiveIntegerField(default=0)
    consented_at = models.DateTimeField(null=True)
    background = models.JSONField(default=dict)

    # Where the person stands. Changed only while this row is locked.
    answered = models.PositiveIntegerField(default=0)
    # Of those answers, how many were to real tasks; and how many checks and repeats they have met.
    tasks_done = models.PositiveIntegerField(default=0)
    checks_met = models.PositiveIntegerField(default=0)
    repeats_met = models.PositiveIntegerField(default=0)
    # No task before this position both needs answers and lacks this person's.
    cursor = models.PositiveIntegerField(default=0)
    lease_id = models.UUIDField(null=True)
    reading = models.ForeignKey("Item", models.SET_NULL, null=True, related_name="readers")
    reading_until = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "name"], name="one_annotator_per_name")
        ]
