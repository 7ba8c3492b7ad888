import json

from tests.support.studies import OVERALL, judge_honestly
from tests.support.waiting import poll


def test_a_study_stops_itself_on_postgresql_and_celery(production):
    outputs = {"good": "quality 5", "poor": "quality 1"}
    items = [{"item": str(n), "source": f"source {n}", "outputs": outputs} for n in range(60)]
    definition = {"questions": [OVERALL], "annotators_per_task": 1}
    study = production.create_study(definition | {"design": {"kind": "sequential"}}, items)
    [annotator] = production.invite_annotators(study, 1).values()

    assert annotator.work(judge_honestly, limit=20) == 20
    screen = poll(annotator.next, until=lambda s: s["state"] == "closed", timeout=90, every=0.2)
    assert screen["state"] == "closed", "the study did not close"

    export = production.folder / f"{study}.csv"
    export.write_text(production.run("export", study))
    results = json.loads(production.run("analyze", export, "--json"))["questions"]["overall"]
    assert results["verdict"]["winner"] == "good"
    assert (results["design"]["outcome"], results["design"]["items"]) == ("early", 20)
