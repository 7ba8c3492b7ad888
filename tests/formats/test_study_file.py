import pytest

from annotation.errors import InputError
from annotation.formats.study_file import read_study_file

STUDY = """\
name: news
outputs: outputs.csv
questions:
  - {id: overall, kind: pairwise, text: Which is better?, ties: false}
  - {id: fluency, kind: likert, text: Is it fluent?, scale: [0, 1], labels: {0: No, 1: Yes}}
"""


@pytest.fixture
def read(tmp_path):
    (tmp_path / "outputs.csv").write_text("item,source,x,y\n1,s,a,b\n")

    def read_text(text, encoding="utf-8"):
        (tmp_path / "study.yaml").write_text(text, encoding=encoding)
        return read_study_file(tmp_path / "study.yaml")

    return read_text


def test_words_that_yaml_takes_for_booleans_or_numbers_stay_text(read):
    definition = read(STUDY.replace("news", "007")).definition
    assert (definition.name, definition.title) == ("007", "007")
    assert definition.questions[0].ties is False
    assert definition.questions[1].labels == {0: "No", 1: "Yes"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_encoding_and_letter_case_do_not_matter(read, encoding):
    shouted = STUDY.replace("name:", "Name :").replace("pairwise", "Pairwise")
    assert read(shouted, encoding).definition == read(STUDY).definition


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("name: news", "", "study.yaml: name: this is required"),
        ("name: news", "name: a/b", "name: use up to 64 letters"),
        ("name: news", "name: a\nname: b", 'line 2: .*"name" appears twice'),
        ("name: news", "name: a\nanotators_per_task: 2", 'did you mean "annotators_per_task"'),
        ("kind: likert", "kind: stars", 'questions, number 2: kind is "stars"'),
        ("[0, 1]", "[5, 1]", "questions, number 2: scale must run upwards"),
        ("ties: false", "ties: maybe", "questions, number 1, ties: "),
        ("id: fluency", "id: overall", '"overall" is used 2 times'),
        ("outputs: outputs.csv", "", "outputs: give the outputs file's path"),
        ("outputs.csv", "absent.csv", "absent.csv"),
        ("questions:", "questions: [", "line 4: not valid YAML"),
        ("Is it fluent?", '"a\\0b"', "questions, number 2, text: holds a NUL"),
    ],
)
def test_a_bad_definition_names_its_key(read, old, new, message):
    with pytest.raises(InputError, match=message):
        read(STUDY.replace(old, new))


def test_aliases_cannot_expand_without_limit(read):
    levels = [f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]" for n in range(1, 12)]
    with pytest.raises(InputError, match="more than 100,000 values"):
        read("\n".join(["l0: &l0 [x]", *levels]))


def test_deep_nesting_is_refused(read):
    with pytest.raises(InputError, match="50 levels"):
        read("a: " + "[" * 60 + "]" * 60)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"```yaml\n{STUDY}```\n", "line 1: .*Markdown fence"),
        (STUDY.replace("  - {id: fluency", "\t- {id: fluency"), "line 5: .*not tabs"),
        (STUDY.replace("name: ", "name:\xa0"), "line 1: .*no-break space"),
        (STUDY.replace("outputs: ", "outputs:\xa0"), "line 2: .*no-break space"),
    ],
)
def test_a_slip_from_pasting_is_named_with_its_line(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)
