let banked = 0;
let runningSince = null;

function bank() {
  const now = performance.now();
  if (runningSince !== null) banked += (now - runningSince) / 1000;
  runningSince = document.hidden ? null : now;
}

document.addEventListener("visibilitychange", bank);

/** Count on from `seconds`, only while the tab is visible. */
export function restartStopwatch(seconds) {
  bank();
  banked = seconds;
}

export function readStopwatch() {
  bank();
  return Math.round(banked * 10) / 10;
}
