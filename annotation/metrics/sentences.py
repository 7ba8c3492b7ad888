"""Splits text into sentences by rule, so that no metric needs a download to do it."""

import regex

_CLOSERS = r"""["'\p{Pe}\p{Pf}]*"""
# Chinese and Japanese put no space after a sentence.
_END = regex.compile(rf"[。！？]+{_CLOSERS}|[\p{{Sentence_Terminal}}…]++{_CLOSERS}(?=\s)")
_LAST_WORD = regex.compile(r"(?r)[\p{L}\p{M}\p{N}.'’]*\Z")
_NEXT = regex.compile(r"\s*(\S?)")
_INITIALS = regex.compile(r"\p{Lu}|(?:\p{L}{1,2}\.)+\p{L}")
_TITLE = regex.compile(
    r"(?i)mrs?|ms|dr|prof|st|mt|gen|gov|sen|rep|rev|lt|col|sgt|capt|vs?|cf|approx"
)
_SHORTENED = regex.compile(
    r"(?i)etc|al|inc|ltd|co|corp|jr|sr|dept|ave|ft|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec"
)
_BEFORE_NUMBER = regex.compile(r"(?i)nos?|figs?|vol|pp?|eq")


def split_sentences(text: str) -> list[str]:
    """Return the sentences, stripped. A line break always ends one.

    A sentence need not start with a capital, since many systems write in lower case.
    """
    sentences = []
    for line in text.splitlines():
        start = 0
        for end in _END.finditer(line):
            if end[0] != "." or _ends_sentence(line, start, end.start()):
                sentences.append(line[start : end.end()])
                start = end.end()
        sentences.append(line[start:])
    return [sentence.strip() for sentence in sentences if sentence.strip()]


def _ends_sentence(line: str, start: int, stop: int) -> bool:
    before, after = _LAST_WORD.search(line, start, stop), _NEXT.match(line, stop + 1)
    word, following = before[0] if before else "", after[1] if after else ""
    if _TITLE.fullmatch(word) or _INITIALS.fullmatch(word):
        return False
    if _SHORTENED.fullmatch(word):
        return following.isupper()
    if _BEFORE_NUMBER.fullmatch(word):
        return not following.isdigit()
    numbers_a_list = word.isdigit() and len(word) < 3 and line[start:stop].strip() == word
    return not numbers_a_list
