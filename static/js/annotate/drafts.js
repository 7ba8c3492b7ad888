const MOST_DRAFTS = 20;

/** Keep, per assignment, the choices and time that the server has not yet confirmed. */
export function openDrafts(storage) {
  const readAll = () => storage.read("drafts") ?? [];
  const readOthers = (assignment) => readAll().filter((draft) => draft.assignment !== assignment);

  return {
    find: (assignment) => readAll().find((draft) => draft.assignment === assignment),
    /** Find a draft that was submitted or skipped, but whose confirmation never came. */
    findUnconfirmed: () => readAll().find((draft) => draft.submitted ?? draft.skipped),
    save(draft) {
      storage.write("drafts", [draft, ...readOthers(draft.assignment)].slice(0, MOST_DRAFTS));
    },
    discard: (assignment) => storage.write("drafts", readOthers(assignment)),
  };
}
