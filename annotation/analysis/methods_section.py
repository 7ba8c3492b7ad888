"""A draft of a paper's methods section, in Markdown, from what a study knows of itself."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from annotation import __version__
from annotation.analysis import methods_crowd as crowd
from annotation.analysis.wording import count_noun
from annotation.formats.definition import Definition
from annotation.formats.design import ADAPTIVE
from annotation.questions import BestWorstQuestion, LikertQuestion, PairwiseQuestion, Question

UNKNOWN = "**[To be completed by the author]**"

_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$#]")
_KINDS = {
    "pairwise": ("relative", "direct comparison of two outputs", "win_rate"),
    "likert": ("absolute", "direct rating of each output", "mean"),
    "best_worst": ("relative", "best-worst scaling", "score"),
}


@dataclass(frozen=True)
class StudyFacts:
    definition: Definition
    results: Mapping[str, Any]  # The results document.
    state: str
    items: int
    outputs: Mapping[str, int]  # For each system.
    tasks: int
    filled: int
    imported: int  # Judgments that were collected elsewhere.
    median_seconds: float | None  # For one task.
    dates: tuple[str, str] | None  # Of the first and the last judgment.
    exclusions: Mapping[str, int]  # Judgments, for each reason.
    excluded_annotators: int
    people: crowd.CrowdFacts
    wordings: Sequence[tuple[str, int, str]]  # Kind, version and text.


def write_methods(facts: StudyFacts) -> str:
    return "\n\n".join(block for section in _SECTIONS for block in section(facts)) + "\n"


def _introduce(facts: StudyFacts) -> Iterator[str]:
    yield f"# Human evaluation: {_escape(facts.definition.title)}"
    yield f"Drafted by Panelist {__version__}. What it cannot know is marked {UNKNOWN}."
    if facts.state != "closed":
        yield f"The study is not closed (its state is {facts.state}), so the figures may change."


def _describe_design(facts: StudyFacts) -> Iterator[str]:
    yield "## What was asked"
    yield (
        f"The study covered {count_noun(len(facts.outputs), 'system')} "
        f"({', '.join(map(_escape, facts.outputs))}) and {count_noun(facts.items, 'item')}."
    )
    if facts.tasks:
        yield (
            f"{_describe_plan(facts.definition)} Annotators did not see the systems' names. Items "
            "were shuffled, and where a task showed several outputs, their order was randomised "
            "and balanced across its annotators."
        )
        questions = facts.definition.questions
        yield _list(f"“{_escape(q.text)}” {_describe_answers(q)}" for q in questions)
    if facts.imported:
        yield (
            f"We imported {count_noun(facts.imported, 'judgment')} collected elsewhere. "
            f"Their wording, blinding and order: {UNKNOWN}"
        )


def _describe_spending(facts: StudyFacts) -> Iterator[str]:
    design = facts.results["design"]
    if design["kind"] != "fixed":
        yield f"Design, chosen before the first judgment: {design['name'].lower()}."
    elif facts.tasks:
        yield "The design was of fixed size."
    for key, found in facts.results["questions"].items():
        if text := found.get("design", {}).get("text"):
            yield f"{_escape(key)}: {_escape(text)}"
    if design["provisional"]:
        yield "The design has not run to its end, so the results are provisional."


def _describe_annotators(facts: StudyFacts) -> Iterator[str]:
    yield "## Of whom, and how often"
    counts = [person["judgments"] for person in facts.results["annotators"].values()]
    total = facts.results["judgments"]
    text = f"The analysis counts {count_noun(total, 'judgment')}"
    if counts:
        low, high = min(counts), max(counts)
        spread = f"{low:,}" if low == high else f"{low:,} to {high:,}"
        text += f" from {count_noun(len(counts), 'annotator')} ({spread} each)"
    if nameless := total - sum(counts):
        text += f", of which {nameless:,} have no known annotator"
    sentences = [f"{text}."]
    if facts.tasks:
        each = count_noun(facts.definition.annotators_per_task, "annotator")
        sentences.append(
            f"Each task was to be answered by {each}; this was reached for {facts.filled:,} of "
            f"{count_noun(facts.tasks, 'task')}."
        )
    if facts.median_seconds is not None:
        sentences.append(f"The median time for a task was {facts.median_seconds:.1f} seconds.")
    if facts.dates:
        first, last = facts.dates
        when = f"on {first}" if first == last else f"from {first} to {last}"
        sentences.append(f"Judgments were given {when} (UTC).")
    yield " ".join(sentences)
    for topic, sentence in _state_people(facts).items():
        if sentence or topic in ("Recruitment", "Pay", "Background"):
            yield f"{topic}: {sentence or UNKNOWN}"


def _state_people(facts: StudyFacts) -> dict[str, str]:
    definition, people = facts.definition, facts.people
    sentences = {
        "Recruitment": crowd.state_recruitment(definition, people),
        "Pay": crowd.state_pay(definition, people),
        "Consent": crowd.state_consent(people),
        "Background": crowd.state_background(definition, people),
        "Training": crowd.state_training(definition),
        "Checks": crowd.state_checks(definition, people),
        "Repeats": crowd.state_consistency(people),
    }
    return {topic: _escape(sentence) for topic, sentence in sentences.items()}


def _describe_agreement(facts: StudyFacts) -> Iterator[str]:
    yield "## Agreement"
    lines = [f"{_escape(key)}: {_state_agreement(found)}" for key, found in _list_analysed(facts)]
    yield _list(lines) or "There are no judgments to measure agreement on."


def _describe_exclusions(facts: StudyFacts) -> Iterator[str]:
    yield "## Exclusions"
    if not facts.exclusions:
        yield "No judgments were excluded."
        return
    people = count_noun(facts.excluded_annotators, "annotator")
    yield (
        f"We excluded {count_noun(sum(facts.exclusions.values()), 'judgment')}"
        f"{f', including all those of {people}' if facts.excluded_annotators else ''}:"
    )
    meanings = {"surplus": "surplus (given after the task had all its answers)"}
    yield _list(
        f"{count_noun(count, 'judgment')}: {meanings.get(reason) or _escape(reason)}"
        for reason, count in facts.exclusions.items()
    )


def _fill_datasheet(facts: StudyFacts) -> Iterator[str]:
    yield "## Human Evaluation Datasheet"
    yield "The entries follow the five parts of HEDS 3.0, but not its numbering of questions."
    yield "### 1. Paper and resources"
    yield _tabulate(dict.fromkeys(["Paper", "Resources", "Contact"]))
    yield "### 2. Systems"
    yield _tabulate(
        {"Systems": ", ".join(map(_escape, facts.outputs))}
        | dict.fromkeys(["Input and output types", "Task", "Languages"])
    )
    yield "### 3. Outputs, evaluators and design"
    here = facts.tasks > 0
    held = "; ".join(f"{_escape(name)}: {count:,}" for name, count in facts.outputs.items())
    named, said = len(facts.results["annotators"]), _state_people(facts)
    yield _tabulate(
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


def _fill_criteria(facts: StudyFacts) -> Iterator[str]:
    yield "### 4. Quality criteria"
    asked = {q.id: q for q in facts.definition.questions if facts.tasks}
    analysed = dict(_list_analysed(facts))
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
        yield f"#### {_escape(key)}"
        yield _tabulate(
            {
                "Definition": None,
                "Type of quality, aspect and frame of reference": None,
                "Objective or subjective; intrinsic or extrinsic": None,
                "Absolute or relative": mode,
                "Exact question": _escape(question.text) if question else None,
                "Scale and values": _describe_answers(question) if question else None,
                "Elicitation": elicitation,
                "Aggregation and intervals": _escape(method),
                "Scope of the intervals": _escape(found["scope"]) if found else None,
                "Outcome": _escape(found["verdict"]["text"]) if found else None,
                "Inter-annotator agreement": _state_agreement(found) if found else None,
                "Intra-annotator agreement": crowd.state_consistency(facts.people),
            }
        )


def _fill_ethics(facts: StudyFacts) -> Iterator[str]:
    yield "### 5. Ethics"
    topics = ["Ethics approval", "Personal data", "Special-category data", "Impact assessment"]
    yield _tabulate(dict.fromkeys(topics))


def _fill_checklist(facts: StudyFacts) -> Iterator[str]:
    yield "## ACL Responsible NLP checklist, section D"
    quoted = f"The instructions are quoted below. Notices of risk: {UNKNOWN}"
    said = _state_people(facts)
    terms = f"{said['Recruitment'] or UNKNOWN} {said['Pay']} Adequacy: {UNKNOWN}"
    yield _tabulate(
        {
            "D1. Instructions and notices of risk": facts.definition.instructions and quoted,
            "D2. Recruitment, pay and its adequacy": terms if said["Pay"] else None,
            "D3. Consent": said["Consent"],
            "D4. Ethics approval or exemption": None,
            "D5. Demographics and geography": said["Background"],
        }
    )


def _quote_wordings(facts: StudyFacts) -> Iterator[str]:
    for kind, title in [("instructions", "Instructions to annotators"), ("consent", "Consent")]:
        versions = [(n, text) for found, n, text in facts.wordings if found == kind and text]
        if not versions and (present := getattr(facts.definition, kind)):
            versions = [(1, present)]
        if versions:
            yield f"## {title}"
        for version, text in versions:
            fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 3)
            yield f"Version {version}:"
            yield f"{fence}text\n{text}\n{fence}"


_SECTIONS: Sequence[Callable[[StudyFacts], Iterator[str]]] = [
    _introduce,
    _describe_design,
    _describe_spending,
    _describe_annotators,
    _describe_agreement,
    _describe_exclusions,
    _fill_datasheet,
    _fill_criteria,
    _fill_ethics,
    _fill_checklist,
    _quote_wordings,
]


def _describe_plan(definition: Definition) -> str:
    plan, need = definition.plan, definition.outputs_needed
    if plan.baseline:
        return f"Each system was paired with the baseline, {_escape(plan.baseline)}."
    if plan.per_item:
        return f"For each item, up to {count_noun(plan.per_item, 'task')} were sampled, in balance."
    if need is None:
        together = plan.show not in (None, 1)
        return f"An item's outputs were shown {'side by side' if together else 'one at a time'}."
    if len(need) == 1:
        return "Every pair of an item's outputs made one task."
    return "Each task showed a group of an item's outputs."


def _describe_answers(question: Question) -> str:
    if isinstance(question, PairwiseQuestion):
        others = ["a tie"] * question.ties + ["“both are bad”"] * question.both_bad
        graded = ", as slightly or much better" if question.graded else ""
        rest = f", or {' or '.join(others)}" if others else ", with no ties"
        return f"A choice of one of two outputs{graded}{rest}."
    if isinstance(question, LikertQuestion):
        labels = "; ".join(f"{n} = {_escape(t)}" for n, t in sorted(question.labels.items()))
        return (
            f"A rating of each output from {question.scale[0]} to {question.scale[1]}, where "
            f"{question.better} is better{f' ({labels})' if labels else ''}."
        )
    if isinstance(question, BestWorstQuestion):
        return f"A choice of the best and the worst, with {'' if question.ties else 'no '}ties."
    return "Free text."


def _list_analysed(facts: StudyFacts) -> list[tuple[str, Any]]:
    return [
        (k, found) for k, found in facts.results["questions"].items() if found["kind"] in _KINDS
    ]


def _state_agreement(found: Mapping[str, Any]) -> str:
    figures = []
    for key, alpha in found["agreement"].items():
        if key.startswith("alpha") and alpha["value"] is not None:
            bounds = alpha["low"] is not None and alpha["high"] is not None
            interval = f"95% interval {alpha['low']:.2f} to {alpha['high']:.2f}; " if bounds else ""
            end = f" for the {key[6:]} output" if key in ("alpha_best", "alpha_worst") else ""
            figures.append(f"α = {alpha['value']:.2f}{end} ({interval}{_escape(alpha['method'])}).")
    return " ".join(figures) or _escape(found["agreement"]["text"])


def _tabulate(entries: Mapping[str, str | None]) -> str:
    rows = (f"| {topic} | {answer or UNKNOWN} |" for topic, answer in entries.items())
    return "\n".join(["| Topic | Answer |", "|---|---|", *rows])


def _list(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def _escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
