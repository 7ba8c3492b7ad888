"""Ways to put a few texts to a metric, and the cases that have reference values."""

import json

from annotation.metrics import Context, choose_metric
from annotation.records import ItemRecord

FOX = "the fox jumped over the lazy dog"
HAPPY_FOX = "the brown fox jumped over the happy dog"


def score_texts(specification, outputs, references=(FOX,), part=""):
    """Return one part's scores for outputs that share their references."""
    item = ItemRecord("1", "", dict(zip("abcdefgh", outputs, strict=False)), list(references))
    scores = choose_metric(specification).metric.score([item], Context())
    return [score for score in scores if score.part == part]


def score_oracle_cases(shared_data, specification, key):
    """Return the values by case and part, and the reference implementation's record."""
    oracles = json.loads((shared_data / "metric_oracles.json").read_text(encoding="utf-8"))
    items = [
        ItemRecord(case["id"], case["source"], {"a": case["candidate"]}, [case["reference"]])
        for case in oracles["cases"]
    ]
    scores = choose_metric(specification).metric.score(items, Context())
    return {(s.item, s.part): s.value for s in scores}, oracles["metrics"][key], items
