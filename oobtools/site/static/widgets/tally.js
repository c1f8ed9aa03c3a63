// How the reader has done lately on some families of questions.
"use strict";

oob.tally = (families) => {
  const { el } = oob;
  const RECENT = 10; // only the latest answers are shown, so that a poor start can be lived down
  const names = families.map(({ name }) => name);
  const answers = oob.progress.answers().filter(({ family }) => names.includes(family));
  const recent = answers.slice(-RECENT);
  const right = recent.filter((answer) => answer.right).length;
  const dots = Array.from({ length: RECENT }, (_, k) =>
    el("span", { class: k < recent.length && (recent[k].right ? "oob-right" : "oob-wrong") }));
  return {
    total: answers.length,
    latest: [
      el("span", { class: "oob-dots", "aria-hidden": "true" }, dots),
      el("span", { class: "oob-note" }, recent.length ? `${right} of ${recent.length} right` : "Not tried"),
    ],
  };
};
