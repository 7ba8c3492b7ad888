"""Many simulated annotators on one study, served by two web processes and two Celery workers."""

import random
import re
import statistics
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException

from benchmarks.scale_rig import (
    QUESTION,
    STUDY,
    VOTES,
    describe_load,
    list_web_processes,
    query,
    read_cpu_seconds,
    serve_web,
    start_worker,
)
from tests.support.annotator import Annotator
from tests.support.sites import Site

_PAUSE = 10

_TASKS = f"""
    SELECT count(*) FILTER (WHERE votes = {VOTES}), count(*) FILTER (WHERE votes > {VOTES}),
        count(*) FILTER (WHERE votes + needed <> {VOTES})
    FROM annotation_task LEFT JOIN (
        SELECT position, count(*) AS found FROM annotation_judgment GROUP BY 1
    ) judged USING (position), coalesce(found, 0) votes
"""


def run_crowd(site: Site, *, people: int, seconds: int) -> None:
    """Print what the annotators saw, then check the study and stop if anything is amiss."""
    site.environment["GUNICORN_CMD_ARGS"] += (
        " --access-logfile - --access-logformat 'served %(U)s by %(p)s'"
    )
    annotators = list(site.invite_annotators(STUDY, people).values())
    [(seeded,)] = query(site, "SELECT count(*) FROM annotation_judgment")
    [(filled_before, _, _)] = query(site, _TASKS)
    with serve_web(site):
        workers = [start_worker(site, name) for name in ("first", "second")]
        for worker in workers:
            worker.wait_until(lambda worker=worker: " ready." in worker.output)
        cpu = read_cpu_seconds(list_web_processes(site))
        waits, acknowledged, errors = _answer_on_schedule(annotators, seconds // _PAUSE)
        cpu, load = read_cpu_seconds(list_web_processes(site)) - cpu, describe_load()
        caught_up = _wait_for_results(site)
        served = Counter(re.findall(r"answer/ by <(\d+)>", site.processes["web"].output))
        jobs = [worker.output.count(" succeeded in ") for worker in workers]

    stored = query(site, f"SELECT assignment_id::text FROM annotation_judgment WHERE id > {seeded}")
    exact = sorted(key for (key,) in stored) == sorted(acknowledged)
    [(filled, overfilled, miscounted)] = query(site, _TASKS)
    cuts = statistics.quantiles(waits, n=100, method="inclusive")
    for name, value in {
        "Answers acknowledged": f"{len(acknowledged):,}",
        "Errors": f"{len(errors)} {' '.join(errors[:3])}",
        "Median, 95th and 99th percentile, ms": ", ".join(
            f"{cuts[n - 1] * 1000:,.0f}" for n in (50, 95, 99)
        ),
        "CPU seconds of the web processes": f"{cpu:.1f}",
        "Answers by web process": " and ".join(f"{n:,}" for n in served.values()),
        "Jobs by worker": " and ".join(map(str, jobs)),
        "Each acknowledged answer stored once": exact,
        "Tasks filled, overfilled, miscounted": f"{filled - filled_before}, {overfilled}, "
        f"{miscounted}",
        "Results caught up": caught_up,
    }.items():
        print(f"| {name} | {value} |")
    print(load, flush=True)
    if errors or overfilled or miscounted or not (exact and caught_up):
        raise SystemExit("The crowd run failed.")


def _answer_on_schedule(
    annotators: list[Annotator], answers: int
) -> tuple[list[float], list[str], list[str]]:
    """A wait runs from when the answer was due, so a slow server cannot ease its own load."""
    waits, acknowledged, errors = [], [], []
    start = time.monotonic() + 1

    def work(number: int) -> None:
        chance, annotator = random.Random(number), annotators[number]
        due = start + chance.uniform(0, _PAUSE)
        time.sleep(max(0, due - time.monotonic()))
        try:
            task = annotator.next()
            for _ in range(answers):
                due += _PAUSE
                time.sleep(max(0, due - time.monotonic()))
                following = annotator.answer(task, {QUESTION["id"]: chance.choice("AB")})
                waits.append(time.monotonic() - due)
                acknowledged.append(task["assignment"])
                task = following
        # A refusal is an AssertionError, and a screen with no task a KeyError.
        except (OSError, HTTPException, AssertionError, KeyError) as error:
            errors.append(repr(error)[:200])

    with ThreadPoolExecutor(len(annotators)) as pool:
        list(pool.map(work, range(len(annotators))))
    return waits, acknowledged, errors


def _wait_for_results(site: Site) -> bool:
    sql = "SELECT last_judgment = (SELECT max(id) FROM annotation_judgment) FROM annotation_results"
    deadline = time.monotonic() + 90
    while not (caught_up := query(site, sql)[0][0]) and time.monotonic() < deadline:
        time.sleep(0.5)
    return caught_up
