import { buildFields } from "./questions/registry.js";
import { buildTask } from "./task.js";

const nameField = (field) => field.path.join(":");

function lookUp(answers, path) {
  return path.reduce(
    (value, key) => (value && Object.hasOwn(value, key) ? value[key] : undefined),
    answers,
  );
}

/** One task's fields: their values, and which of them the next digit answers. */
export class TaskForm {
  #fields;
  #current;
  #isLocked = false;

  /** `changes` is an earlier result of `readChanges()`, to restore. */
  constructor(task, changes, onChange) {
    this.task = task;
    const fields = task.questions.flatMap((question) => buildFields(question, task.outputs));
    this.element = buildTask(task, fields);
    // Digits and Tab both follow the order on the page, not the order in the study file.
    this.#fields = fields.sort((a, b) =>
      a.element.compareDocumentPosition(b.element) & Node.DOCUMENT_POSITION_FOLLOWING ? -1 : 1,
    );
    const restored = new Map(changes);
    for (const field of this.#fields) {
      field.write(restored.get(nameField(field)) ?? this.#readStored(field));
      this.#refresh(field);
      field.element.addEventListener("focusin", () => this.#highlight(field));
      for (const kind of ["click", "beforeinput", "pointerdown"]) {
        field.element.addEventListener(kind, (event) => this.#isLocked && event.preventDefault());
      }
      field.element.addEventListener("finish", () => this.#moveOn());
      field.element.addEventListener("input", () => {
        this.#highlight(field);
        this.#refresh(field);
        onChange();
      });
    }
  }

  /** Focus the first open question, leaving the page at the top for reading. */
  focus() {
    this.#moveTo(this.#listOpen()[0] ?? this.#fields[0], { scroll: false });
  }

  /** While an answer is on its way, what is on screen must stay what was sent. */
  lock(isLocked) {
    this.#isLocked = isLocked;
    this.element.classList.toggle("locked", isLocked);
  }

  press(key) {
    const outcome = !this.#isLocked && this.#current.press(key);
    if (outcome === true) this.#moveOn();
    return Boolean(outcome);
  }

  #moveOn() {
    const later = this.#fields.slice(this.#fields.indexOf(this.#current) + 1);
    const open = this.#listOpen();
    const next = this.task.answered
      ? later[0]
      : (later.find((field) => open.includes(field)) ?? open[0]);
    this.#moveTo(next ?? this.#current, { scroll: true });
  }

  /** Mark the open questions, go to the first, and return how many there are. */
  flagOpen() {
    const open = this.#listOpen();
    for (const field of open) {
      field.element.setAttribute("aria-invalid", "true");
      field.annotate("Needs an answer");
    }
    if (open.length > 0) this.#moveTo(open[0], { scroll: true });
    return open.length;
  }

  readAnswers() {
    const answers = Object.create(null);
    for (const field of this.#fields) {
      const [question, output] = field.path;
      answers[question] = output ? { ...answers[question], [output]: field.read() } : field.read();
    }
    return answers;
  }

  /** List [name, value] for each field that differs from what the server holds. */
  readChanges() {
    return this.#fields
      .filter((field) => this.#isChanged(field))
      .map((field) => [nameField(field), field.read()]);
  }

  #readStored(field) {
    return lookUp(this.task.answers, field.path);
  }

  #isChanged(field) {
    return JSON.stringify(field.read()) !== JSON.stringify(this.#readStored(field));
  }

  #listOpen() {
    return this.#fields.filter((field) => !field.isOptional && field.read() === undefined);
  }

  #refresh(field) {
    const isCarriedOver =
      !this.task.answered && field.read() !== undefined && !this.#isChanged(field);
    field.annotate(isCarriedOver ? "Your earlier rating" : "");
    field.element.removeAttribute("aria-invalid");
  }

  #highlight(field) {
    this.#current?.element.classList.remove("current");
    field.element.classList.add("current");
    this.#current = field;
  }

  #moveTo(field, { scroll }) {
    this.#highlight(field);
    // The group takes the focus, not a radio button, so arrows and Space scroll rather than answer.
    field.element.focus({ preventScroll: true });
    if (scroll) field.element.scrollIntoView({ block: "nearest" });
  }
}
