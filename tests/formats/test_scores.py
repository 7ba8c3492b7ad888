"""Scores files."""

import pytest

from annotation.errors import InputError
from annotation.formats.contents import detect_contents
from annotation.formats.scores import match_scores, read_scores, write_scores_csv
from annotation.formats.source import SourceFile
from annotation.records import JudgmentRow, ScoreRow

HEADER = "item,system,metric,score,settings\n"


def read(text):
    return read_scores(SourceFile("s.csv", text.encode()))


def test_scores_are_read_back_without_loss():
    rows = [
        ScoreRow("007", "=a", "perplexity", 3.1e40, True, "", "lower", (93.2, 1), '{"m": "é,;"}'),
        ScoreRow('a "b"\nc', "-b", "judge", -0.1 - 0.2, question="overall"),
        ScoreRow("NA", "模型", "judge", None, question="fluency"),
    ]
    file = SourceFile("s.csv", "".join(write_scores_csv(rows, bom=True)).encode())
    assert read_scores(file).rows == rows
    assert detect_contents(file, {}) == "scores"


def test_common_names_and_decimal_commas_are_understood():
    found = read("Doc ID;Model;Metric;Value\n1;a;comet;0,812\n1;a;comet;0,812\n")
    assert found.rows == [ScoreRow("1", "a", "comet", 0.812)]
    assert "Repeats: 1" in found.warnings[0]


def read_values(*cells):
    rows = "".join(f"{item};a;perplexity;{cell}\n" for item, cell in enumerate(cells))
    return [row.score for row in read(f"item;system;metric;score\n{rows}").rows]


def test_the_other_scores_say_whether_a_mark_is_decimal():
    assert read_values("1,250", "0,812") == [1.25, 0.812]
    assert read_values("1,250", "1.234,5") == [1.25, 1234.5]
    assert read_values("1.250", "1,234.5", "1,000,000") == [1.25, 1234.5, 1e6]


@pytest.mark.parametrize(
    "cells", [["1,250", "980"], ["1,250", "12.5"], ["1,250", "1,234.5"], ["1.250", "12,5"]]
)
def test_a_score_that_may_be_a_thousand_times_larger_is_refused(cells):
    with pytest.raises(InputError, match=r"row 2, field 'score': '1.250' could be a decimal or"):
        read_values(*cells)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "1,a,m,high,", "row 2, field 'score': 'high' is not a number"),
        (HEADER + "1,a,m,inf,", "row 2, field 'score'"),
        (HEADER + "1,a,m,1,\n1,a,m,2,", "row 3, field 'score': row 2 gives"),
        (HEADER + "1,a,m,1,{}\n2,a,m,2,", "row 3, field 'settings'.*its own metric name"),
        (HEADER + "1,a,m,1,stemmed", "not a JSON object"),
        (HEADER + "1,a,,1,", "field 'metric'"),
        ("item,system,score\n1,a,2", "lacks 'metric'"),
        (HEADER, "no scores"),
    ],
)
def test_a_bad_file_is_refused_with_its_place(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_scores_must_be_about_judged_outputs_and_keep_their_names_apart():
    judged = [JudgmentRow("1", "", "q", "likert", system="a", rating=1)]
    with pytest.raises(InputError, match="no score is for an output that was judged"):
        match_scores([read(HEADER + "01,a,m,1,")], judged)
    with pytest.raises(InputError, match="has scores for 'm' too"):
        match_scores([read(HEADER + "1,a,m,1,"), read(HEADER + "1,a,m,2,")], judged)
