"""METEOR, in NLTK's variant: words aligned exactly, then by stem, then by synonym."""

import io
import warnings
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from pydantic import Field

from annotation.errors import PanelistError
from annotation.metrics.base import Context, Metric, Score
from annotation.metrics.tokens import split_words, stem_word
from annotation.records import ItemRecord

_DEBIAN_FOLDER = Path("/usr/share/wordnet")
_CATEGORIES = 45
_ADVICE = (
    "Run `python -m nltk.downloader wordnet`, install Debian's wordnet-base, or name a folder, "
    "as in meteor:wordnet=FOLDER."
)


class Meteor(Metric):
    summary = "METEOR (NLTK): shared words, stems and English synonyms, in order, from 0 to 1."
    needs_reference = True

    wordnet: str = Field(default="", description="WordNet's folder, if it is not found unaided.")

    def describe(self) -> dict[str, Any]:
        return {
            "metric": "METEOR (NLTK)",
            "wordnet": _load_wordnet(self.wordnet).get_version(),
            "nltk": version("nltk"),
        }

    def score(self, items: Sequence[ItemRecord], context: Context) -> list[Score]:
        from nltk.translate.meteor_score import meteor_score

        wordnet = SimpleNamespace(synsets=lru_cache(None)(_load_wordnet(self.wordnet).synsets))
        stemmer, scores = SimpleNamespace(stem=stem_word), []
        for item in items:
            references = [split_words(text, punctuation=True) for text in item.references]
            for system, output in item.outputs.items():
                words = split_words(output, punctuation=True)
                value = meteor_score(references, words, stemmer=stemmer, wordnet=wordnet)
                scores.append(Score(item.id, system, float(value)))
        return scores


@cache
def _load_wordnet(folder: str) -> Any:
    from nltk.corpus.reader.wordnet import WordNetCorpusReader, WordNetError

    class Reader(WordNetCorpusReader):  # type: ignore[misc]
        def open(self, file: str) -> Any:
            # Debian leaves out the categories' names, which synonyms do not depend on.
            if file == "lexnames":
                return io.StringIO("".join(f"{n} category{n} 0\n" for n in range(_CATEGORIES)))
            return super().open(file)

        def map_wn(self, version: str = "wordnet") -> None:
            """Only other languages need the mapping, and it would ask for a download."""

    try:
        root = _find_wordnet(folder)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The multilingual functions")
            reader = Reader(root, None)
        if not reader.synsets("good"):
            raise LookupError
    except (OSError, LookupError, ValueError, RuntimeError, WordNetError):
        place = f"in {folder!r}" if folder else "on this machine"
        raise PanelistError(
            f"meteor needs WordNet for its synonyms, and none could be read {place}. {_ADVICE}"
        ) from None
    return reader


def _find_wordnet(folder: str) -> Any:
    from nltk import data

    if not folder:
        for name in ("corpora/wordnet", "corpora/wordnet.zip/wordnet/"):
            try:
                return data.find(name)
            except LookupError:
                continue
    path = Path(folder).expanduser().resolve() if folder else _DEBIAN_FOLDER
    if not (path / "data.noun").is_file():
        raise LookupError
    # NLTK reads only from the folders on its path.
    data.path.append(str(path))
    return str(path)
