"""Time and memory of a large ranking, beside arena-rank, and of α on a 0-100 scale. Linux only."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from benchmarks.simulation import CHOICE_ITEM_SD, CHOICE_TASTE_SD, TIE_BAND
from benchmarks.workloads import Columns

_SYSTEMS = 100
_ANNOTATORS = 10_000
_PER_ITEM = 3
_OFFLINE = {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "DO_NOT_TRACK": "1"}


def simulate_votes(rng: Generator, votes: int) -> Columns:
    """Give each item one random pair and three votes, from a crowd that works unevenly."""
    item = rng.permutation(votes) // _PER_ITEM
    system = rng.integers(_SYSTEMS, size=votes)[item]
    rival = (system + rng.integers(1, _SYSTEMS, size=votes)[item]) % _SYSTEMS
    work = 1 / np.arange(1, _ANNOTATORS + 1)
    annotator = rng.choice(_ANNOTATORS, votes, p=work / work.sum())
    views = rng.normal(np.linspace(1.5, -1.5, _SYSTEMS), CHOICE_TASTE_SD, (_ANNOTATORS, _SYSTEMS))
    gap = views[annotator, system] - views[annotator, rival] + rng.logistic(size=votes)
    gap += rng.normal(0, np.sqrt(2) * CHOICE_ITEM_SD, votes)[item]
    score = np.where(np.abs(gap) < TIE_BAND, 0.5, gap > 0)
    return {"item": item, "annotator": annotator, "system": system, "rival": rival, "score": score}


def simulate_ratings(rng: Generator, ratings: int) -> Columns:
    item = rng.permutation(ratings) // _PER_ITEM
    quality = rng.normal(55, 18, ratings)[item]
    return {"item": item, "rating": rng.normal(quality, 15).round().clip(0, 100)}


def run_workload(python: str, workload: str, data: Columns, repeats: int) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.npz")
        np.savez(path, **data)
        output = subprocess.check_output(
            [python, "-m", "benchmarks.workloads", workload, path, str(repeats)],
            cwd=Path(__file__).parents[1],
            env=os.environ | _OFFLINE,
        )
    found: dict[str, Any] = json.loads(output)
    print(
        f"{workload:<15}{found['cpu']:7.2f} s CPU{found['wall']:7.2f} s wall"
        f"{found['megabytes']:7.0f} MB",
        flush=True,
    )
    return found


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--arena-python", type=Path, help="an interpreter that has arena-rank")
    parser.add_argument("--votes", type=int, default=1_000_000)
    parser.add_argument("--ratings", type=int, default=300_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args(arguments)
    if min(options.votes, options.ratings) < 3_000 or options.repeats < 1:
        parser.error("--votes and --ratings must be at least 3000, and --repeats at least 1")
    if options.arena_python and not options.arena_python.is_file():
        parser.error(f"--arena-python: {options.arena_python} is not a file")
    rng = np.random.default_rng(1)

    print(f"{options.votes:,} votes among {_SYSTEMS} systems")
    votes = simulate_votes(rng, options.votes)
    ours = {
        name: run_workload(sys.executable, name, votes, options.repeats)
        for name in ("panelist", "panelist-names")
    }
    if options.arena_python:
        python = str(options.arena_python.absolute())
        peer = run_workload(python, "arena-rank", votes, options.repeats)
        for name, found in ours.items():
            gap = np.abs(np.subtract(found["result"], peer["result"])).max()
            print(
                f"arena-rank ÷ {name}: {peer['cpu'] / found['cpu']:.1f} in CPU time, "
                f"{peer['wall'] / found['wall']:.1f} in wall time; strengths within {gap:.1e}"
            )

    print(f"\n{options.ratings:,} ratings from 0 to 100: nominal, ordinal and interval α")
    run_workload(sys.executable, "alpha", simulate_ratings(rng, options.ratings), options.repeats)


if __name__ == "__main__":
    main()
