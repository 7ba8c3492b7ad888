import { Refusal } from "./api.js";
import { TaskForm } from "./form.js";
import { showBusy, showNavigation, showProgress, showScreen, showStatus } from "./frame.js";
import { buildMessage } from "./screens.js";
import { readStopwatch, restartStopwatch } from "./stopwatch.js";

const POLL_MS = 4000;
const POLLED_STATES = new Set(["wait", "paused"]);
const FINAL_STATES = { 401: "revoked", 409: "closed" };
// A second Enter or click this soon after a new task appears was meant for the one before.
const ECHO_MS = 500;

/** An annotator's way through a study: what is on screen, and what happens next. */
export class Session {
  #server;
  #drafts;
  #isPreview;
  #reply = null;
  #form = null;
  #unconfirmed = null;
  #isBusy = false;
  #deafUntil = 0;
  #pollTimer;
  #turn = 0;

  constructor({ server, drafts, isPreview }) {
    this.#server = server;
    this.#drafts = drafts;
    this.#isPreview = isPreview;
  }

  /** Show the first task, once the instructions have been read. */
  start() {
    return this.#advance(() => this.#server.fetchNext());
  }

  /** Pick up where an earlier visit left off. */
  restore() {
    return this.#load(async () => {
      const reply = await this.#server.fetchNext();
      const draft = this.#drafts.findUnconfirmed();
      if (!draft || draft.assignment === reply.assignment) return reply;
      // The tab closed on an answer whose task is not coming back. Sending it twice is harmless.
      const later = await this.#server.sendAnswer(draft.submitted).catch((error) => {
        if (!(error instanceof Refusal)) throw error;
        return reply;
      });
      this.#drafts.discard(draft.assignment);
      return later;
    });
  }

  async submit() {
    if (this.#isBusy) return this.#server.retryNow();
    if (!this.#form || performance.now() < this.#deafUntil) return;
    const open = this.#form.flagOpen();
    if (open > 0) {
      return showStatus(
        open === 1 ? "One question needs an answer." : `${open} questions need an answer.`,
        "error",
      );
    }
    const { answered, following } = this.#reply;
    await this.#advance(async () => {
      const isUnchanged = answered && this.#form.readChanges().length === 0;
      const reply = isUnchanged ? null : await this.#send();
      if (following) return this.#server.fetchAssignment(following);
      return reply ?? this.#server.fetchNext();
    });
  }

  goBack() {
    const previous = this.#findPrevious();
    if (previous) this.#load(() => this.#server.fetchAssignment(previous));
  }

  resume() {
    this.#load(() => this.#server.fetchNext());
  }

  answer(key) {
    return this.#form?.press(key) ?? false;
  }

  saveDraft() {
    if (!this.#form) return;
    const { assignment, answered } = this.#reply;
    const changes = this.#form.readChanges();
    if (answered && changes.length === 0) return this.#drafts.discard(assignment);
    this.#drafts.save({
      assignment,
      changes,
      seconds: readStopwatch(),
      submitted: this.#unconfirmed,
    });
  }

  reportTrouble() {
    const text = this.#unconfirmed
      ? "Not saved yet: the server cannot be reached. Your answer is kept here and will be sent again."
      : "The server cannot be reached. Trying again…";
    showStatus(text, "warning");
  }

  async #send() {
    const { assignment, answered } = this.#reply;
    const answer = { assignment, answers: this.#form.readAnswers(), seconds: readStopwatch() };
    if (answered) answer.revision = true;
    this.#unconfirmed = answer;
    this.saveDraft();
    try {
      const reply = await this.#server.sendAnswer(answer);
      this.#form = null;
      this.#drafts.discard(assignment);
      return reply;
    } finally {
      this.#unconfirmed = null;
      this.saveDraft();
    }
  }

  async #advance(fetchReply) {
    if (await this.#load(fetchReply)) this.#deafUntil = performance.now() + ECHO_MS;
  }

  /** Hold the screen until `fetchReply` settles, then show the outcome. Returns whether it worked. */
  async #load(fetchReply) {
    if (this.#isBusy) return false;
    this.#stopPolling();
    this.saveDraft();
    this.#setBusy(true);
    try {
      this.#show(await fetchReply());
      return true;
    } catch (error) {
      this.#showFailure(error);
      return false;
    } finally {
      this.#setBusy(false);
    }
  }

  #setBusy(isBusy) {
    this.#isBusy = isBusy;
    this.#form?.lock(isBusy);
    showBusy(isBusy);
  }

  #findPrevious() {
    return this.#reply?.state === "closed" ? null : this.#reply?.previous;
  }

  #show(reply) {
    const isSameMessage = reply.state !== "task" && reply.state === this.#reply?.state;
    this.#reply = reply;
    this.#form = null;
    this.#deafUntil = 0;
    showStatus("");
    showProgress(reply.progress);
    showNavigation({ back: this.#findPrevious(), resume: reply.answered });
    if (reply.state === "task") this.#showTask(reply);
    else if (!isSameMessage) showScreen(buildMessage(reply.state, this.#isPreview), reply);
    if (POLLED_STATES.has(reply.state)) this.#pollTimer = setTimeout(() => this.#poll(), POLL_MS);
  }

  #showTask(task) {
    const draft = this.#drafts.find(task.assignment);
    this.#form = new TaskForm(task, draft?.changes, () => {
      this.#deafUntil = 0;
      this.saveDraft();
      this.#describeRevision();
    });
    restartStopwatch(draft?.seconds ?? 0);
    showScreen(this.#form.element, task);
    this.#form.focus();
    this.#describeRevision();
    if (draft?.submitted) showStatus("This answer is not saved yet. Submit it again.", "warning");
  }

  #describeRevision() {
    if (!this.#reply.answered) showStatus("");
    else if (this.#form.readChanges().length > 0)
      showStatus("Submit to save your change.", "warning");
    else showStatus("You answered this task earlier. You can change your answer.");
  }

  #showFailure(error) {
    const isRefusal = error instanceof Refusal;
    if (!isRefusal) reportError(error);
    const finalState = FINAL_STATES[error.status];
    if (isRefusal && !finalState && this.#form) {
      showNavigation({ back: this.#findPrevious(), resume: true });
      return showStatus(error.message, "error");
    }
    const hadChanges = this.#form?.readChanges().length > 0;
    this.#show({ state: finalState ?? "error" });
    if (hadChanges) showStatus("Your answer to the last task was not saved.", "warning");
    else if (isRefusal && !finalState) showStatus(error.message, "error");
  }

  #stopPolling() {
    clearTimeout(this.#pollTimer);
    this.#turn += 1;
  }

  async #poll() {
    // A poll leaves the buttons live, so its reply is dropped if the annotator has moved since.
    const turn = this.#turn;
    try {
      const reply = await this.#server.fetchNext();
      if (turn === this.#turn) this.#show(reply);
    } catch (error) {
      if (turn === this.#turn) this.#showFailure(error);
    }
  }
}
