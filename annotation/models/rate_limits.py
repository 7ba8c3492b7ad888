"""Counts of recent attempts. They are rows, so that every server process sees the same ones."""

from django.db import models


class AttemptCount(models.Model):
    # Keyed by the server's secret, since a username field sometimes receives a password.
    digest = models.CharField(max_length=64, primary_key=True)
    count = models.PositiveIntegerField(default=0)
    expires_at = models.DateTimeField(db_index=True)
