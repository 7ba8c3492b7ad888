/** Open this browser's store for one link. In a preview, or if storage is blocked, use memory. */
export function openStorage({ token, preview }) {
  const memory = new Map();
  // The end of a token tells links apart without leaving a usable one on a shared computer.
  const prefix = preview ? null : `panelist:${token.slice(-8)}:`;

  function tryLocalStorage(action) {
    try {
      return prefix ? action(localStorage) : null;
    } catch {
      return null;
    }
  }

  return {
    read(name) {
      if (memory.has(name)) return memory.get(name);
      return tryLocalStorage((store) => JSON.parse(store.getItem(prefix + name)));
    },
    write(name, value) {
      memory.set(name, value);
      tryLocalStorage((store) => store.setItem(prefix + name, JSON.stringify(value)));
    },
  };
}
