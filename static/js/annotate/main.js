import { connect } from "./api.js";
import { openDrafts } from "./drafts.js";
import { lendGuide, setUpFrame, showScreen, toggleInstructions } from "./frame.js";
import { listenForKeys } from "./keyboard.js";
import { connectPreview } from "./preview.js";
import { buildWelcome } from "./screens.js";
import { Session } from "./session.js";
import { openStorage } from "./storage.js";

const config = JSON.parse(document.getElementById("config").textContent);
const storage = openStorage(config);
const server = config.preview
  ? connectPreview(config.preview.tasks)
  : connect(config, () => session.reportTrouble());
const session = new Session({
  server,
  drafts: openDrafts(storage),
  isPreview: Boolean(config.preview),
});
const areShortcutsOn = () => storage.read("shortcuts") ?? true;

function start() {
  storage.write("started", true);
  session.start();
}

const actions = {
  proceed: () => (storage.read("started") ? session.submit() : start()),
  goBack: () => session.goBack(),
  resume: () => session.resume(),
  answer: (key) => session.answer(key),
  setShortcuts: (areOn) => storage.write("shortcuts", areOn),
  toggleInstructions,
};

setUpFrame({ instructions: config.instructions_html, shortcuts: areShortcutsOn() }, actions);
listenForKeys(actions, areShortcutsOn);
document.addEventListener("visibilitychange", () => document.hidden && session.saveDraft());

// No task is leased until the instructions have been read.
if (storage.read("started")) session.restore();
else showScreen(buildWelcome(lendGuide(), start), { state: "instructions" });
