"""The Human Evaluation Datasheet and the ACL checklist, filled in as far as a study can."""

from collections.abc import Iterator

from annotation import __version__
from annotation.analysis import methods_crowd as crowd
from annotation.analysis.markdown import UNKNOWN, escape, write_table
from annotation.analysis.methods_facts import (
    StudyFacts,
    describe_answers,
    list_analysed,
    state_agreement,
    state_people,
)
from annotation.formats.design import ADAPTIVE

_KINDS = {
    "pairwise": ("relative", "direct comparison of two outputs", "win_rate"),
    "likert": ("absolute", "direct rating of each output", "mean"),
    "best_worst": ("relative", "best-worst scaling", "score"),
}


def fill_datasheet(facts: StudyFacts) -> Iterator[str]:
    yield "## Human Evaluation Datasheet"
    yield "The entries follow the five parts of HEDS 3.0, but not its numbering of questions."
    yield "### 1. Paper and resources"
    yield write_table(dict.fromkeys(["Paper", "Resources", "Contact"]))
    yield "### 2. Systems"
    yield write_table(
        {"Systems": ", ".join(map(escape, facts.outputs))}
        | dict.fromkeys(["Input and output types", "Task", "Languages"])
    )
    yield "### 3. Outputs, evaluators and design"
    here = facts.tasks > 0
    held = "; ".join(f"{escape(name)}: {count:,}" for name, count in facts.outputs.items())
    named, said = len(facts.results["annotators"]), state_people(facts)
    yield write_table(
        {
            "Outputs per system in the study": held if any(facts.outputs.values()) else None,
            "How the items were sampled": None,
            "Statistical power": None,
            "Number of evaluators": f"{named:,}" if named else None,
            "Kind of evaluators": None,
            "Recruitment": said["Recruitment"],
            "Training": said["Training"],
            "Characteristics": said["Background"],
            "Preregistration": None,
            "Collection method": f"Panelist {__version__}, in a web browser" if here else None,
            "Quality assurance": f"See Exclusions. Checks: {said['Checks'] or UNKNOWN}",
            "Interface": "One item on a screen, with unnamed outputs" if here else None,
            "Freedom of timing": "Evaluators could stop and return" if here else None,
            "Questions and feedback from evaluators": None,
            "Conditions of work": None,
        }
    )
    yield from _fill_criteria(facts)
    yield "### 5. Ethics"
    topics = ["Ethics approval", "Personal data", "Special-category data", "Impact assessment"]
    yield write_table(dict.fromkeys(topics))


def _fill_criteria(facts: StudyFacts) -> Iterator[str]:
    yield "### 4. Quality criteria"
    asked = {q.id: q for q in facts.definition.questions if facts.tasks}
    analysed = dict(list_analysed(facts))
    kinds = {key: q.kind for key, q in asked.items()} | {k: r["kind"] for k, r in analysed.items()}
    for key, kind in kinds.items():
        if kind not in _KINDS:
            continue
        question, found = asked.get(key), analysed.get(key)
        mode, elicitation, figure = _KINDS[kind]
        systems = list(found["systems"].values()) if found else []
        if facts.results["design"]["kind"] in ADAPTIVE and kind == "pairwise":
            figure = "strength"
        method = systems[0][figure]["method"] if systems else ""
        yield f"#### {escape(key)}"
        yield write_table(
            {
                "Definition": None,
                "Type of quality, aspect and frame of reference": None,
                "Objective or subjective; intrinsic or extrinsic": None,
                "Absolute or relative": mode,
                "Exact question": escape(question.text) if question else None,
                "Scale and values": describe_answers(question) if question else None,
                "Elicitation": elicitation,
                "Aggregation and intervals": escape(method),
                "Scope of the intervals": escape(found["scope"]) if found else None,
                "Outcome": escape(found["verdict"]["text"]) if found else None,
                "Inter-annotator agreement": state_agreement(found) if found else None,
                "Intra-annotator agreement": crowd.state_consistency(facts.people),
            }
        )


def fill_checklist(facts: StudyFacts) -> Iterator[str]:
    yield "## ACL Responsible NLP checklist, section D"
    quoted = f"The instructions are quoted below. Notices of risk: {UNKNOWN}"
    said = state_people(facts)
    terms = f"{said['Recruitment'] or UNKNOWN} {said['Pay']} Adequacy: {UNKNOWN}"
    yield write_table(
        {
            "D1. Instructions and notices of risk": facts.definition.instructions and quoted,
            "D2. Recruitment, pay and its adequacy": terms if said["Pay"] else None,
            "D3. Consent": said["Consent"],
            "D4. Ethics approval or exemption": None,
            "D5. Demographics and geography": said["Background"],
        }
    )
