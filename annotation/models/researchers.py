"""People with an account, and their rights in each study."""

from django.contrib.auth.models import AbstractUser
from django.db import models


class Researcher(AbstractUser):
    """An account. ``is_superuser`` marks the administrator."""


class Role(models.IntegerChoices):
    """Each role may do all that the ones before it may."""

    VIEWER = 1
    EDITOR = 2
    OWNER = 3


class Membership(models.Model):
    study = models.ForeignKey("Study", models.CASCADE, related_name="memberships")
    researcher = models.ForeignKey(Researcher, models.CASCADE, related_name="memberships")
    role = models.PositiveSmallIntegerField(choices=Role)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "researcher"], name="one_role_per_study")
        ]
