import { build, buildHint } from "./dom.js";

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
  done: [
    "All done. Thank you!",
    "There are no more tasks for you, and every answer you submitted is saved. You can close this tab.",
  ],
  revoked: [
    "This link does not work",
    "It may have been withdrawn, or copied with a part missing. Ask the person who invited you for a new one.",
  ],
  error: [
    "This page could not be loaded",
    "Reload it to try again. The answers you submitted are saved.",
  ],
};
const END_OF_PREVIEW = ["That is the end of the preview", "Nothing that you chose was saved."];

/** Build the screen for a state in which there is no task. */
export function buildMessage(state, isPreview) {
  const [title, text] =
    isPreview && state === "done" ? END_OF_PREVIEW : (MESSAGES[state] ?? MESSAGES.error);
  return build(
    "section",
    { class: "message" },
    build("div", { class: `emblem ${state}`, "aria-hidden": "true" }),
    build("h2", { tabindex: -1 }, title),
    build("p", { class: "muted" }, text),
  );
}

/** Build the first visit's screen around the instructions. */
export function buildWelcome(guide, onStart) {
  const start = build(
    "button",
    { class: "button primary", type: "button" },
    "Start",
    buildHint("Enter"),
  );
  start.addEventListener("click", onStart);
  return build(
    "section",
    { class: "welcome card" },
    build("h2", { tabindex: -1 }, "Before you start"),
    guide,
    start,
  );
}
