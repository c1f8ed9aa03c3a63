// The ideas of the statements that the reader was last shown, so that the next question can keep clear of them.
"use strict";

oob.ideas = (() => {
  const REMEMBERED = 400;
  const store = new oob.Store("ideas", 1, ({ recent }) => {
    if (!Array.isArray(recent)) throw new oob.Unreadable();
    return { recent };
  });
  const recent = () => store.read()?.recent ?? []; // the latest first

  // A function that is 0 for a question whose ideas are all new, and greater the more lately they were shown.
  function staleness() {
    const shown = recent();
    return ({ ideas = [] }) => oob.sum(ideas.map((idea) => shown.includes(idea) && 1 / (1 + shown.indexOf(idea))));
  }

  function note({ ideas = [] }) {
    if (ideas.length) store.update(() => ({ recent: [...new Set([...ideas, ...recent()])].slice(0, REMEMBERED) }));
  }

  return { store, staleness, note };
})();
