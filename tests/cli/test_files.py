"""`analyze`, `score` and `import`, run as a researcher runs them."""

import csv
import json
import os
import subprocess
import sys

import pytest

import annotation
from tests.support.environment import CHECKOUT

VOTES = "item,judge,left,right,winner\n" + "".join(
    f"{n},p{n % 3},new,old,{'left' if n % 4 else 'right'}\n" for n in range(40)
)


@pytest.fixture
def panelist(tmp_path):
    ours = ("PANELIST", "DATABASE_URL", "REDIS_URL", "DJANGO")
    environment = {key: value for key, value in os.environ.items() if not key.startswith(ours)}

    def run(*arguments, refused=False):
        done = subprocess.run(
            [sys.executable, "-m", "annotation", *map(str, arguments)],
            cwd=tmp_path,
            env=environment | {"PYTHONPATH": str(CHECKOUT)},
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert bool(done.returncode) == refused, done.stderr
        return done.stderr if refused else done.stdout

    return run


def assert_holds(found, expected, tolerance, path=""):
    if isinstance(expected, dict):
        for key, part in expected.items():
            assert_holds(found[key], part, tolerance, f"{path}/{key}")
    else:
        assert found == pytest.approx(expected, abs=tolerance), path


@pytest.mark.parametrize(
    "name",
    [
        "goyal2022-cnn",
        "goyal2022-bbc",
        "summeval-experts",
        "summeval-crowd",
        "llmfao",
        "reprohum",
        "summeval-metrics",
    ],
)
def test_a_published_study_is_reproduced(panelist, shared_data, name):
    case = json.loads((shared_data / "expected.json").read_text())[name]
    arguments = [shared_data / a if a.endswith(".csv") else a for a in case["arguments"]]
    document = json.loads(panelist("analyze", *arguments, "--json"))
    assert_holds(document, case["results"], case["tolerance"])


def test_imported_news_judgments_prefer_gpt3_and_export_to_the_same_results(
    panelist, shared_data, tmp_path
):
    panelist("import", "cnn", shared_data / "goyal2022/cnn_judgments.csv")
    panelist("import", "cnn", shared_data / "goyal2022/cnn_outputs.csv")
    document = json.loads(panelist("results", "cnn", "--json"))
    gpt3 = document["questions"]["overall"]["systems"]["gpt3"]
    assert gpt3["majority_best"]["value"] == pytest.approx(0.58)

    (tmp_path / "export.csv").write_text(panelist("export", "cnn"), encoding="utf-8")
    assert json.loads(panelist("analyze", "export.csv", "--json")) == document


def test_analyze_prints_a_table_and_writes_a_report_with_no_data_folder(panelist, tmp_path):
    (tmp_path / "votes.csv").write_text(VOTES)
    printed = panelist("analyze", "votes.csv", "--html", "report.html")
    assert any({"new", "75.0%", "30", "10"} <= set(line.split()) for line in printed.splitlines())
    assert "75" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert {path.name for path in tmp_path.iterdir()} == {"votes.csv", "report.html"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["--column", "item"], "item=prompt"), (["--html", "votes.csv"], "would replace")],
)
def test_a_bad_option_is_refused(panelist, tmp_path, options, cause):
    (tmp_path / "votes.csv").write_text(VOTES)
    assert cause in panelist("analyze", "votes.csv", *options, refused=True)


def test_a_data_frame_gives_the_results_of_its_file(tmp_path):
    pandas = pytest.importorskip("pandas")
    path = tmp_path / "ratings.csv"
    path.write_text("doc,rater,model,rating\n1,7,x,4\n1,,y,2\n2,7,x,\n2,8,y,1\n3,8,x,5\n")
    options = {"columns": {"item": "doc"}, "scale": (1, 5)}
    document = annotation.analyze(path, **options)
    assert document["questions"]["overall"]["systems"]["x"]["mean"]["value"] == 4.5
    assert annotation.analyze(pandas.read_csv(path, index_col="doc"), **options) == document


def test_several_files_are_imported_and_their_archive_restores(panelist, tmp_path):
    (tmp_path / "one.csv").write_text(VOTES)
    (tmp_path / "two.csv").write_text(VOTES.replace(",p", ",q"))
    panelist("import", "votes", "one.csv", "two.csv")
    panelist("export", "votes", "--format", "archive", "--output", "votes.zip")
    assert panelist("restore", "votes.zip", "--name", "copy") == "copy\n"
    lines = panelist("export", "copy", "--pseudonyms").splitlines()
    assert len(lines) == 81
    assert lines[0].startswith("item,")
    assert lines[1].startswith("0,annotator-")


TEXTS = "item,source,reference,new,old\n" + "".join(
    f"{n},Source {n},the cat sat down,the cat sat,dog\n" for n in range(40)
)


def test_scores_go_from_outputs_to_results_and_through_a_study_unchanged(panelist, tmp_path):
    (tmp_path / "votes.csv").write_text(VOTES)
    (tmp_path / "texts.csv").write_text(TEXTS)
    scores = panelist("score", "texts.csv", "--metric", "rouge1", "--metric", "bleu")
    (tmp_path / "scores.csv").write_text(scores)
    assert not (tmp_path / "panelist-data").exists()
    printed = panelist("analyze", "votes.csv", "--scores", "scores.csv", "--html", "report.html")
    assert any(line.split()[:2] == ["rouge1", "75.0%"] for line in printed.splitlines())

    panelist("import", "pets", "votes.csv", "texts.csv", "scores.csv")
    exported = panelist("export", "pets", "--format", "scores")
    assert sorted(exported.splitlines()) == sorted(scores.splitlines())


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        (["--metric", "rouge1"], "Add a `reference` column"),
        (["--metric", "length", "--metric", "length:unit=characters"], ":label="),
        (["--metric", "quality-estimator"], "--judgments FILE"),
    ],
)
def test_score_says_what_is_missing(panelist, tmp_path, options, advice):
    (tmp_path / "texts.csv").write_text("item,source,new,old\n1,Hello,a,b\n")
    assert advice in panelist("score", "texts.csv", *options, refused=True)


def test_another_package_adds_a_metric(panelist, tmp_path):
    # `python -m` looks for packages in the working folder too.
    (tmp_path / "texts.csv").write_text(TEXTS)
    (tmp_path / "letters.py").write_text(
        "from annotation.metrics import Metric, Score\n"
        "class Letters(Metric):\n"
        "    summary = 'Counts a letter.'\n"
        "    letter: str = 'e'\n"
        "    def describe(self):\n"
        "        return self.model_dump()\n"
        "    def score(self, items, context):\n"
        "        return [Score(i.id, s, t.count(self.letter))\n"
        "                for i in items for s, t in i.outputs.items()]\n"
    )
    (package := tmp_path / "letters-1.0.dist-info").mkdir()
    (package / "METADATA").write_text("Metadata-Version: 2.1\nName: letters\nVersion: 1.0\n")
    (package / "entry_points.txt").write_text("[panelist.metrics]\nletters = letters:Letters\n")
    printed = panelist("score", "texts.csv", "--metric", "letters:letter=t")
    found = {(r["system"], r["score"], r["settings"]) for r in csv.DictReader(printed.splitlines())}
    assert found == {("new", "3", '{"letter": "t"}'), ("old", "0", '{"letter": "t"}')}


def test_stemmed_rouge1_ranks_summeval_systems_as_rouge_score_does(panelist, shared_data, tmp_path):
    metrics = ["--metric=rouge1:stem=true:tokenizer=ascii", "--metric=rouge1:stem=true:label=whole"]
    scores = panelist("score", shared_data / "summeval/outputs.jsonl", *metrics).splitlines()
    f1 = [line for line in scores if "_recall," not in line and "_precision," not in line]
    (tmp_path / "scores.csv").write_text("\n".join(f1))
    header, *rows = (shared_data / "summeval/expert_judgments.csv").read_text().splitlines()
    relevance = [row for row in rows if ",relevance," in row]
    (tmp_path / "ratings.csv").write_text("\n".join([header, *relevance]))
    document = annotation.analyze(tmp_path / "ratings.csv", scores=tmp_path / "scores.csv")
    found = document["questions"]["relevance"]["metrics"]
    kendalls = {name: each["system_level"]["kendall"]["value"] for name, each in found.items()}
    # Keeping two accented names whole swaps two systems that are all but tied.
    assert kendalls == pytest.approx({"rouge1": 0.4833, "whole": 0.4667}, abs=1e-4)
