"""The tables. They hold constraints but no rules; those live in the services."""

from annotation.models.annotators import Annotator
from annotation.models.content import Item, Output, System
from annotation.models.jobs import Job, Results
from annotation.models.judgments import Judgment
from annotation.models.rate_limits import AttemptCount
from annotation.models.researchers import (
    ApiToken,
    Invitation,
    Membership,
    PasswordReset,
    Researcher,
    Role,
)
from annotation.models.scores import Score, ScoreRun
from annotation.models.studies import Study, Wording
from annotation.models.tasks import Assignment, Task
from annotation.models.uploads import Upload

__all__ = [
    "Annotator",
    "ApiToken",
    "Assignment",
    "AttemptCount",
    "Invitation",
    "Item",
    "Job",
    "Judgment",
    "Membership",
    "Output",
    "PasswordReset",
    "Researcher",
    "Results",
    "Role",
    "Score",
    "ScoreRun",
    "Study",
    "System",
    "Task",
    "Upload",
    "Wording",
]
