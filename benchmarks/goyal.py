"""Whether reference-free metrics agree with the people in Goyal, Li and Durrett's CNN study."""

import argparse
import random
import sys
from pathlib import Path

from annotation.analysis import build_results
from annotation.formats.judgments import read_judgments
from annotation.formats.outputs import read_outputs
from annotation.formats.scores import read_scores, write_scores_csv
from annotation.formats.source import SourceFile
from annotation.metrics import Context, choose_metric
from annotation.records import ItemRecord, JudgmentRow, ScoreRow

_METRICS = (
    "length",
    "supert:model=sentence-transformers/all-MiniLM-L6-v2",
    "perplexity:model=distilbert/distilgpt2",
)
_BLANC = "blanc:model=distilbert-base-uncased"


def score_items(specification: str, items: list[ItemRecord], file: Path | None) -> list[ScoreRow]:
    """Score the items, reusing and adding to the file's scores that have the same settings."""
    choice = choose_metric(specification)
    settings = choice.describe()
    saved = read_scores(SourceFile.open(file)).rows if file and file.exists() else []
    saved = [row for row in saved if row.metric != choice.label or row.settings == settings]
    done = {row.item for row in saved if row.metric == choice.label}
    for share, rows in choice.score_batches([i for i in items if i.id not in done], Context()):
        saved += rows
        if file:
            file.write_text("".join(write_scores_csv(saved)), encoding="utf-8", newline="")
        print(f"{choice.label}: {share:.0%}", file=sys.stderr)
    wanted = {item.id for item in items}
    return [row for row in saved if row.metric == choice.label and row.item in wanted]


def print_trial(title: str, judgments: list[JudgmentRow], scores: list[ScoreRow]) -> None:
    """Compare the scores with the judgments of the same articles."""
    scored = {row.item for row in scores}
    results = build_results([row for row in judgments if row.item in scored], scores=scores)
    question = results["questions"]["overall"]
    summary = question["metrics_summary"]
    print(f"\n## {title}: {len(scored)} articles\n")
    print("| Measure | Systems, best first | Picks the preferred | Item-level Kendall | Cut |")
    print("|---|---|---|---|---|")
    people = summary["human"] | {"systems": summary["human_systems"], "truncated": ""}
    for name, entry in ({"people": people} | question["metrics"]).items():
        ranked = sorted(entry["systems"].items(), key=lambda pair: pair[1]["rank"])
        systems = ", ".join(f"{system} {each['score']:.3f}" for system, each in ranked)
        accuracy, kendall = _show(entry["accuracy"]), _show(entry["item_level"]["kendall"])
        print(f"| {name} | {systems} | {accuracy} | {kendall} | {entry['truncated']} |")
    comparisons = [comparison["text"] for comparison in summary["comparisons"]]
    print("", summary["text"], *summary["warnings"], *comparisons, sep="\n")


def _show(estimate: dict[str, float | None]) -> str:
    value, low, high = (estimate.get(key) for key in ("value", "low", "high"))
    if value is None:
        return "undefined"
    return f"{value:.2f}" + ("" if low is None else f" ({low:.2f} to {high:.2f})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds cnn_outputs.csv and cnn_judgments.csv")
    parser.add_argument("--scores", type=Path, help="a CSV file to save to and resume from")
    parser.add_argument("--blanc-articles", type=int, default=6, help="size of BLANC's sample")
    parser.add_argument("--blanc", default=_BLANC, help="BLANC with its options")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.blanc_articles < 1:
        parser.error("--blanc-articles must be at least 1")

    items = read_outputs([SourceFile.open(options.folder / "cnn_outputs.csv")]).items
    judgments = read_judgments(SourceFile.open(options.folder / "cnn_judgments.csv")).rows
    # A larger sample contains every smaller one, so saved scores stay of use.
    sample = random.Random(options.seed).sample(items, len(items))[: options.blanc_articles]
    scores = [row for metric in _METRICS for row in score_items(metric, items, options.scores)]
    blanc = score_items(options.blanc, sample, options.scores)
    print(*_METRICS, options.blanc, sep="\n")
    print_trial("The whole study", judgments, scores)
    print_trial(f"Sample ({', '.join(item.id for item in sample)})", judgments, blanc)


if __name__ == "__main__":
    main()
