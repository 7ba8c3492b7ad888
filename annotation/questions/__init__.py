"""The question kinds, one module each."""

from typing import Annotated

from pydantic import Field

from annotation.questions.best_worst import BestWorstQuestion
from annotation.questions.comment import CommentQuestion
from annotation.questions.likert import LikertQuestion
from annotation.questions.pairwise import PairwiseQuestion

Question = Annotated[
    PairwiseQuestion | LikertQuestion | BestWorstQuestion | CommentQuestion,
    Field(discriminator="kind"),
]

__all__ = ["BestWorstQuestion", "CommentQuestion", "LikertQuestion", "PairwiseQuestion", "Question"]
