import { build, buildButton, buildHint, buildProse } from "./dom.js";

const MESSAGES = {
  wait: [
    "Nothing to judge just now",
    "Other people are working on the remaining tasks. If one comes free, it will appear here by itself.",
  ],
  paused: [
    "This study is paused",
    "The answers you submitted are saved. Leave this page open and it will carry on when the study does, or return later by the same link.",
  ],
  closed: ["This study has closed", "It takes no more answers. Thank you for your time."],
  revoked: [
    "This link does not work",
    "It may have been withdrawn, or copied with a part missing. Ask the person who invited you for a new one.",
  ],
  error: [
    "This page could not be loaded",
    "Reload it to try again. The answers you submitted are saved.",
  ],
};
const ENDINGS = {
  finished: [
    "All done. Thank you!",
    "There are no more tasks for you, and every answer you submitted is saved.",
  ],
  no_work: [
    "There are no tasks left for you",
    "Other people took the last ones. It is nothing that you did, and we are sorry for your trouble.",
  ],
  declined: [
    "Thank you for considering it",
    "You chose not to take part, and that is quite all right. Nothing more will be asked of you.",
  ],
  failed: [
    "Thank you for trying",
    "This study needs a particular fit, and your answers did not match it this time. We are grateful for the time you gave.",
  ],
  stopped: [
    "Your part ends here",
    "This study has no further tasks for you. The answers you submitted are saved. Thank you for your time.",
  ],
};
const END_OF_PREVIEW = ["That is the end of the preview", "Nothing that you chose was saved."];
const STAGES = {
  practice: ["Practice", "This one does not count. You will see how you did."],
  qualification: ["Qualification", "A short test before the study. Each answer is final."],
};

function buildCompletion({ code, url }) {
  const shown = build("code", { id: "completion-code", translate: "no" }, code);
  const result = build("p", { class: "muted small", "aria-live": "polite" });
  async function copy() {
    try {
      await navigator.clipboard.writeText(code);
      result.textContent = "Copied.";
    } catch {
      // A page served without HTTPS has no clipboard.
      getSelection().selectAllChildren(shown);
      result.textContent = "The code is selected, ready for you to copy.";
    }
  }
  return build(
    "div",
    { class: "completion card" },
    build("h3", {}, "Your completion code"),
    build("div", { class: "row" }, shown, buildButton("", copy, "Copy code")),
    result,
    url
      ? build("a", { class: "button primary", href: url }, "Return to Prolific with this code")
      : build("p", { class: "muted" }, "Enter it on the site that sent you here."),
  );
}

function buildExit(onLeave) {
  return [
    build("p", { class: "muted" }, "You do not have to wait. Leaving ends your part in the study."),
    buildButton("", onLeave, "Finish and leave"),
  ];
}

/** Build the screen for a state in which there is no task. */
export function buildMessage({ state, outcome, completion, can_leave }, { isPreview, onLeave }) {
  const kind = state === "done" ? (outcome ?? "finished") : state;
  const [title, text] =
    isPreview && state === "done"
      ? END_OF_PREVIEW
      : (ENDINGS[kind] ?? MESSAGES[kind] ?? MESSAGES.error);
  return build(
    "section",
    { class: "message", "data-outcome": outcome },
    build("div", { class: `emblem ${kind}`, "aria-hidden": "true" }),
    build("h2", { tabindex: -1 }, title),
    build("p", { class: "muted" }, text),
    completion?.code
      ? buildCompletion(completion)
      : state === "done" && !isPreview && build("p", { class: "muted" }, "You can close this tab."),
    can_leave && buildExit(onLeave),
  );
}

/** Build the screen around the instructions, for a first visit or after they have changed. */
export function buildWelcome(guide, { isRevised, onStart }) {
  return build(
    "section",
    { class: "welcome card" },
    build("h2", { tabindex: -1 }, isRevised ? "The instructions have changed" : "Before you start"),
    guide,
    buildButton("primary", onStart, isRevised ? "Continue" : "Start", buildHint("Enter")),
  );
}

/** Build what stands above a task: its stage, unless that is the main one, and any notice. */
export function buildBanners({ stage, notice }) {
  const [name, purpose] = STAGES[stage] ?? [];
  return [
    name && build("p", { class: "stage" }, build("strong", {}, name), " ", purpose),
    notice && build("p", { class: "notice" }, notice),
  ].filter(Boolean);
}

export function buildFeedback({ correct, html }) {
  const verdict = correct ? "That is right" : "Not quite";
  return build(
    "section",
    { class: `notice ${correct ? "success" : "warning"}`, tabindex: 0, "aria-label": "Feedback" },
    build("h2", {}, verdict),
    buildProse(html ?? ""),
  );
}
