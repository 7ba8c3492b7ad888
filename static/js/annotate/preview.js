/** Stand in for the API in a researcher's preview, keeping answers in memory only. */
export function connectPreview(tasks) {
  const answers = [];

  function describe(index) {
    const place = {
      progress: { done: answers.length, total: tasks.length },
      previous: index > 0 ? String(index - 1) : null,
    };
    if (index >= tasks.length) return { ...place, state: "done" };
    return {
      ...tasks[index],
      ...place,
      state: "task",
      assignment: String(index),
      answered: index < answers.length,
      following: index + 1 < answers.length ? String(index + 1) : null,
      answers: answers[index] ?? {},
    };
  }

  return {
    fetchNext: async () => describe(answers.length),
    fetchAssignment: async (id) => describe(Number(id)),
    async sendAnswer(answer) {
      answers[Number(answer.assignment)] = answer.answers;
      return describe(answers.length);
    },
    async sendSkip({ assignment }) {
      answers[Number(assignment)] = {};
      return describe(answers.length);
    },
    retryNow() {},
  };
}
