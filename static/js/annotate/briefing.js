/** Track which version of the instructions this person has read. The page holds `version`. */
export function openBriefing(storage, version) {
  const hasStarted = () => Boolean(storage.read("started"));
  const isRevised = () => hasStarted() && (storage.read("instructions") ?? version) !== version;

  return {
    hasStarted,
    isRevised,
    isDue: () => !hasStarted() || isRevised(),
    isOutdatedBy: (task) => task.instructions_version > version,
    markRead() {
      storage.write("started", true);
      storage.write("instructions", version);
    },
  };
}
