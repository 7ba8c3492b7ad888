"""People who judge. They have a link, not an account."""

import secrets

from django.db import models
from django.utils import timezone


def make_token() -> str:
    # Hexadecimal, since mail programs drop a hyphen or underscore from the end of a link.
    return secrets.token_hex(16)


class Annotator(models.Model):
    study = models.ForeignKey("Study", models.CASCADE, related_name="annotators", db_index=False)
    name = models.CharField(max_length=200)
    token = models.CharField(max_length=32, unique=True, default=make_token)
    revoked = models.BooleanField(default=False)
    # The reason why this person's answers do not count; empty while they do.
    excluded = models.CharField(max_length=200, default="")
    created_at = models.DateTimeField(default=timezone.now)

    # Where the person stands. Changed only while this row is locked.
    answered = models.PositiveIntegerField(default=0)
    # No task before this position both needs answers and lacks this person's.
    cursor = models.PositiveIntegerField(default=0)
    lease_id = models.UUIDField(null=True)
    reading = models.ForeignKey("Item", models.SET_NULL, null=True, related_name="readers")
    reading_until = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "name"], name="one_annotator_per_name")
        ]
