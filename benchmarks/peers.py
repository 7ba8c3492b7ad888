"""Panelist against Label Studio, in turn, on one PostgreSQL with durable commits. Linux only.

python -m benchmarks.peers --label-studio VENV
"""

import argparse
import contextlib
import csv
import io
import os
import random
import re
import statistics
import string
import subprocess
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import psycopg2

from benchmarks.peers_products import LabelStudio, Panelist
from tests.support.stores import choose_postgres_url, run_postgres, run_redis

ROWS = ["first-page", "answers", "import", "export", "memory"]
_WARM_UP_SECONDS = 3
_PROGRAMS = re.compile("gunicorn|celery|postgres|redis")


def main():
    options = read_options()
    with contextlib.ExitStack() as stack:
        work = (options.work or Path(stack.enter_context(tempfile.TemporaryDirectory()))).resolve()
        cluster = choose_postgres_url()
        stack.enter_context(run_postgres(cluster, durable=True))
        redis = stack.enter_context(run_redis(["redis-server"]))
        products = [Panelist(work / "panelist", create_database(cluster, "panelist"), redis)]
        if venv := options.label_studio:
            database = create_database(cluster, "label_studio")
            products.append(LabelStudio(work / "label-studio", database, venv.absolute()))
        compare("first-page", [[prepare_database(product, options) for product in products]])
        if not (rows := [row for row in options.rows if row != "first-page"]):
            return
        for product in products:
            stack.enter_context(product.serve(options.threads))
        items = make_items(options.tasks)
        for row in rows:
            if row == "memory":
                measure_memory(products[0], items)
            else:
                turn = partial(_MEASURES[row], items=items, options=options)
                compare(row, [list(map(turn, products)) for _ in range(options.rounds)])


def read_options():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--label-studio", type=Path, metavar="VENV", help="without it, only Panelist is measured")
    add("--rows", nargs="+", choices=ROWS, default=ROWS)
    add("--rounds", type=int, default=5, help="turns at answers, import and export")
    add(
        "--work", type=Path, help="keep logs here, and Label Studio's migrated tables for next time"
    )
    add("--tasks", type=int, default=10_000)
    add("--annotators", type=int, default=16)
    add("--threads", type=int, default=4, help="in each of the two gunicorn workers")
    add("--seconds", type=float, default=20, help="how long the annotators work")
    return parser.parse_args()


def make_items(count):
    """About 1.2 KB each: a prompt of 33 random words and two outputs of 83."""
    draw = random.Random(0)
    words = ["".join(draw.choices(string.ascii_lowercase, k=3 + n % 5)) for n in range(5000)]
    sizes = {"prompt": 33, "a": 83, "b": 83}
    return [
        {name: " ".join(draw.choices(words, k=size)) for name, size in sizes.items()}
        for _ in range(count)
    ]


def prepare_database(product, options):
    """Time the product's own start command, unless an earlier run's tables will do."""
    dump, timed = product.folder / "migrated.sql", "first-page" in options.rows
    if dump.exists() and not timed:
        subprocess.run(
            ["psql", "-q1f", dump, product.database_url], check=True, capture_output=True
        )
        return None
    watch = Stopwatch()
    with product.start_afresh():
        seconds = watch.report(product, "first page") if timed else None
    if options.work and isinstance(product, LabelStudio):
        subprocess.run(["pg_dump", "-f", dump, product.database_url], check=True)
    return seconds


def measure_import(product, items, options):
    for _ in range(4):
        product.import_tasks(items[:5])
    settle(product)
    watch = Stopwatch()
    product.import_tasks(items)
    return watch.report(product, f"import of {len(items):,} tasks")


def measure_export(product, items, options):
    small, study = product.import_judged(items[:5]), product.import_judged(items)
    settle(product)
    for _ in range(4):
        product.export(small)
    watch = Stopwatch()
    file = product.export(study)
    seconds = watch.report(product, f"export of {len(items):,} judgments, {len(file):,} bytes")
    rows = list(csv.DictReader(io.StringIO(file.decode())))
    if len(rows) != len(items) or not any(items[0]["a"] in row.values() for row in rows):
        raise RuntimeError(f"{product.name}'s export lacks judgments or their texts.")
    return seconds


def measure_answers(product, items, options):
    """Count judgments in the database, so that an answer to a check costs time and earns none."""
    annotators = product.hire(product.import_tasks(items), options.annotators)
    settle(product)
    stop = threading.Event()

    def work(annotator):
        while not stop.is_set():
            next(annotator)

    with ThreadPoolExecutor(len(annotators)) as pool:
        list(pool.map(next, annotators))
        working = [pool.submit(work, annotator) for annotator in annotators]
        try:
            time.sleep(_WARM_UP_SECONDS)
            before, watch = query(product.database_url, product.count_judgments), Stopwatch()
            time.sleep(options.seconds)
            judgments = query(product.database_url, product.count_judgments) - before
            seconds = watch.report(product, f"{judgments:,} judgments")
        finally:
            stop.set()
    for future in working:
        future.result()
    print(f"{product.name}: {judgments / seconds:.1f} judgments a second", flush=True)
    if isinstance(product, Panelist):
        await_idle(product)
        print(f"Panelist: {product.count_jobs_run()} jobs run by Celery so far", flush=True)
    return seconds / judgments


def measure_memory(panelist, items):
    """Export with texts, then again once SQL has made a hundred copies of each judgment."""
    study = panelist.import_judged(items)
    for copies in [0, 99]:
        query(panelist.database_url, panelist.copy_judgments.format(copies=copies))
        watch = Stopwatch()
        rows, peak = panelist.measure_export(study)
        watch.report(panelist, f"export of {rows:,} judgments, at a peak of {peak:.0f} MB,")


def settle(product):
    """Finish what the set-up left in the background, so that it does not fall into the timing."""
    if isinstance(product, Panelist):
        await_idle(product)
    query(product.database_url, "VACUUM ANALYZE")


def await_idle(panelist):
    while query(panelist.database_url, panelist.count_pending_jobs):
        time.sleep(0.2)


_MEASURES = {"answers": measure_answers, "import": measure_import, "export": measure_export}


def compare(row, rounds):
    """Each round holds the seconds that each product took."""
    if not all(len(seconds) == 2 and all(seconds) for seconds in rounds):
        return
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    ratios = sorted(seconds[1] / seconds[0] for seconds in rounds)
    print(
        f"== {row}: medians of {ours:.4g} s and {theirs:.4g} s. Panelist is {theirs / ours:.1f} "
        f"times as fast ({ratios[0]:.1f} to {ratios[-1]:.1f} in single rounds)",
        flush=True,
    )


class Stopwatch:
    """Wall time, and the CPU time of all that this benchmark started: servers and database."""

    def __init__(self):
        self._cpu, self._started = sum_cpu(), time.perf_counter()

    def report(self, product, what):
        seconds = time.perf_counter() - self._started
        spent = sum_cpu() - self._cpu
        parts = ", ".join(f"{program} {cpu:.2f}" for program, cpu in spent.most_common())
        cost = f"{spent.total():.2f} s of CPU: {parts}; load {os.getloadavg()[0]:.1f}"
        print(f"{product.name}: {what} in {seconds:.2f} s ({cost})", flush=True)
        return seconds


def sum_cpu():
    """Return the CPU seconds of this process's descendants, by program."""
    parents, ticks, programs = {}, {}, {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            fields, pid = path.read_text().rpartition(")")[2].split(), int(path.parent.name)
            named = _PROGRAMS.search(path.with_name("cmdline").read_text())
            programs[pid] = named[0] if named else "other"
            parents[pid], ticks[pid] = int(fields[1]), sum(map(int, fields[11:15]))

    def is_ours(pid):
        return pid in parents and (parents[pid] == os.getpid() or is_ours(parents[pid]))

    seconds = Counter()
    for pid in filter(is_ours, ticks):
        seconds[programs[pid]] += ticks[pid] / os.sysconf("SC_CLK_TCK")
    return seconds


def create_database(cluster, name):
    query(cluster, f"CREATE DATABASE {name}")
    return f"{cluster.rpartition('/')[0]}/{name}"


def query(url, sql):
    with contextlib.closing(psycopg2.connect(url)) as connection:
        connection.autocommit = True
        cursor = connection.cursor()
        cursor.execute(sql)
        return cursor.fetchone()[0] if cursor.description else None


if __name__ == "__main__":
    main()
