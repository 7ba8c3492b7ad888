"""The sentence splitter."""

import pytest

from annotation.metrics.sentences import split_sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. J. Smith paid 3.5 dollars in the U.S. today.", '"Why?"', "No. 5 won."],
        ["the cat sat .", "it slept ."],
        ["Acme Inc. grew.", "So did Zed Ltd.", "Both hired."],
        ["你好。", "再见！"],
        ["वह आया।", "वह गया।"],
        ["1. Mix it.", "2. Bake it."],
        [],
    ],
)
def test_sentences_come_apart_where_they_were_joined(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


def test_a_line_break_ends_a_sentence():
    assert split_sentences("Title\r\n\r\nText") == ["Title", "Text"]
