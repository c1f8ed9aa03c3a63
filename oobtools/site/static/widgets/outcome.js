// On the exam map: the reader's progress on one outcome, and the way to its practice.
"use strict";

oob.widget("outcome", (parts, root) => {
  const { fill, count, bank, progress } = oob;
  const { name, title, shares } = bank.index.outcomes.find((outcome) => outcome.name === root.dataset.outcome);
  const families = bank.index.families.filter(({ topic, beyond }) => topic in shares && !beyond);
  if (!families.length) return fill(root, oob.el("p", { class: "oob-note" }, "This course has no questions on it."));

  const size = oob.sum(families.map((family) => family.size));
  const attributes = { class: "oob-button", "aria-label": `Practise: ${title}` };
  fill(parts.practise, bank.drillLink({ outcome: name }, "Practise", attributes));
  progress.store.watch(() => {
    const { total, latest } = oob.tally(families);
    fill(parts.latest, latest);
    fill(parts.total, `${count(size, "question")}, ${total} answered`);
  });
  if (root === document.querySelector(".oob-outcome")) progress.store.warnIn(parts.notice);
});
