"""CPU time of BERTScore beside the `bert-score` package, with the same model, layer and texts."""

import argparse
import random
import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any

from annotation.errors import PanelistError
from annotation.metrics import Context, choose_metric
from annotation.metrics.neural import load_model
from annotation.records import ItemRecord

_SUBJECTS = ("The council", "A local firm", "The harbour board", "Her sister", "The new minister")
_VERBS = ("approved", "quietly dropped", "asked for", "voted against", "will pay for")
_OBJECTS = ("a bridge", "twelve electric buses", "the flood defences", "a review of school meals")
_TIMES = ("on Tuesday", "after a long debate", "last spring", "despite protests from residents")


def simulate_items(items: int, systems: int) -> list[ItemRecord]:
    """Give each item one reference, and every text two to five sentences, as in news summaries."""
    rng = random.Random(1)

    def write() -> str:
        return " ".join(
            " ".join(map(rng.choice, (_SUBJECTS, _VERBS, _OBJECTS, _TIMES))) + "."
            for _ in range(rng.randint(2, 5))
        )

    return [
        ItemRecord(str(item), "", {str(system): write() for system in range(systems)}, [write()])
        for item in range(items)
    ]


def count_encoded(model: Any, run: Callable[[], object]) -> tuple[int, int]:
    """Return how many texts and how many positions, padding included, pass through the model."""
    shapes = []
    hook = model.get_input_embeddings().register_forward_pre_hook(
        lambda _, given: shapes.append(given[0].shape)
    )
    run()
    hook.remove()
    return sum(rows for rows, _ in shapes), sum(rows * width for rows, width in shapes)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="distilbert-base-uncased")
    parser.add_argument("--items", type=int, default=16)
    parser.add_argument("--systems", type=int, default=4)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args(arguments)
    if min(options.items, options.systems, options.repeats) < 1:
        parser.error("--items, --systems and --repeats must be at least 1")
    try:
        from bert_score import BERTScorer

        choice = choose_metric(f"bertscore:model={options.model}")
        layer = choice.metric.describe()["layer"]
    except ImportError as error:
        parser.error(f"{error}: pip install bert-score==0.3.13")
    except PanelistError as error:
        parser.error(str(error))
    peer = BERTScorer(model_type=options.model, num_layers=layer)
    items = simulate_items(options.items, options.systems)
    outputs = [text for item in items for text in item.outputs.values()]
    references = [item.references[0] for item in items for _ in item.outputs]
    values: dict[str, list[Any]] = {}

    def run_ours() -> None:
        rows = (row for _, batch in choice.score_batches(items, Context()) for row in batch)
        values["ours"] = [row.score for row in rows if row.metric == choice.label]

    def run_peer() -> None:
        values["peer"] = peer.score(outputs, references)[2].tolist()

    runs = {"Panelist": run_ours, "bert-score": run_peer}
    models = (load_model("AutoModel", options.model, layer).model, peer._model)
    # Counting also warms both up.
    counts = [count_encoded(*pair) for pair in zip(models, runs.values(), strict=True)]
    seconds: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(options.repeats):
        for name, run in runs.items():
            start = time.process_time()
            run()
            seconds[name].append(time.process_time() - start)

    print(f"{options.model}, layer {layer}: {len(outputs)} outputs, {len(items)} references")
    for (name, times), (texts, positions) in zip(seconds.items(), counts, strict=True):
        cpu = statistics.median(times)
        print(f"{name:<12}{cpu:6.2f} s CPU{texts:6,} texts encoded{positions:8,} positions")
    ratios = [theirs / ours for ours, theirs in zip(*seconds.values(), strict=True)]
    gap = max(abs(ours - theirs) for ours, theirs in zip(*values.values(), strict=True))
    print(
        f"bert-score ÷ Panelist: {statistics.median(ratios):.2f} in CPU time "
        f"({min(ratios):.2f} to {max(ratios):.2f}); F1 within {gap:.1e}"
    )


if __name__ == "__main__":
    main()
