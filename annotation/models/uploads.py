"""Files that wait to be imported. They are rows, so that any server or worker can read them."""

from django.db import models
from django.utils import timezone


class Upload(models.Model):
    name = models.CharField(max_length=255)
    data = models.BinaryField()
    created_at = models.DateTimeField(default=timezone.now)
