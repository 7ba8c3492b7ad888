"""Splits text into words, in any script."""

import unicodedata
from functools import cache, lru_cache
from typing import Any

import regex

# Scripts without spaces between words: each character, with its marks, stands for a word.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
_LETTER = r"[\p{L}\p{N}]"
_SPACED = rf"[{_LETTER}--{_UNSPACED}]"
# Marks and joiners belong to their word, or Hindi and Persian would fall to pieces.
_WORD = (
    rf"[{_LETTER}&&{_UNSPACED}]\p{{M}}*|{_SPACED}(?:{_SPACED}|\p{{M}}|[\u200c\u200d](?=\p{{L}}))*"
)

_WORDS = regex.compile(_WORD, regex.V1)
_TOKENS = regex.compile(rf"{_WORD}|[^\s\p{{Cf}}]\p{{M}}*", regex.V1)
_CHARACTERS = regex.compile(rf"{_UNSPACED}\p{{M}}*")


def split_words(text: str, *, punctuation: bool = False) -> list[str]:
    """Return lower-case words. With `punctuation`, each other sign is a word too."""
    folded = unicodedata.normalize("NFC", text.lower())
    return list((_TOKENS if punctuation else _WORDS).findall(folded))


def space_characters(text: str) -> str:
    """Put spaces around each character of an unspaced script, and change nothing else."""
    return str(_CHARACTERS.sub(r" \g<0> ", text))


@lru_cache(maxsize=100_000)
def stem_word(word: str) -> str:
    return str(_load_stemmer().stem(word))


@cache
def _load_stemmer() -> Any:
    from nltk.stem.porter import PorterStemmer

    return PorterStemmer()
