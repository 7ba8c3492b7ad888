"""The question kinds, one module each."""

from typing import Annotated

from pydantic import Field

from annotation.questions.likert import LikertQuestion
from annotation.questions.pairwise import PairwiseQuestion

Question = Annotated[PairwiseQuestion | LikertQuestion, Field(discriminator="kind")]

__all__ = ["LikertQuestion", "PairwiseQuestion", "Question"]
