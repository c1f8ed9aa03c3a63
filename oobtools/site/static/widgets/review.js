// A finished mock: the result by outcome, and each question marked and explained.
"use strict";

oob.review = (parts, items) => {
  const { el, fill, button, bank, question } = oob;
  const isRight = (item) => item.choice === item.question.answer;
  // Since the mock was stored, a family may have moved to another of the exam's topics, or out of them.
  function topicOf({ question: { family, topic } }) {
    return bank.index.families.find(({ name, beyond }) => name === family && !beyond)?.topic ?? topic;
  }

  function outcomeRow({ name, title, shares }) {
    const asked = items.filter((item) => topicOf(item) in shares);
    const url = bank.index.mapUrl && `${bank.index.mapUrl}#outcome-${name}`;
    return asked.length > 0 && el("tr", {},
      el("th", { scope: "row" }, bank.link(url, title) ?? title),
      el("td", {}, `${asked.filter(isRight).length} of ${asked.length}`));
  }

  const cards = items.map((item, k) => {
    const tags = [question.tag(topicOf(item)), item.flagged && question.tag("Flagged", "oob-again")];
    const card = question.reviewed(item.question, `Question ${k + 1}`, tags, item.choice);
    card.append(el("div", { class: "oob-actions" }, button("Back to your result", () => oob.focus(parts.score, "center"))));
    return card;
  });
  const missed = [...new Set(items.filter((item) => !isRight(item)).map((item) => item.question.family))];
  fill(parts.missed, missed.length > 0 && bank.drillLink({ missed }, "Practise what you missed", { class: "oob-button" }));
  fill(parts.outcomes, bank.index.outcomes.map(outcomeRow));
  fill(parts.marks, items.map((item, k) =>
    button(`${k + 1} ${isRight(item) ? "✓" : "✗"}`, () => question.focus(cards[k]),
      isRight(item) ? "oob-right" : "oob-wrong",
      { "aria-label": `Question ${k + 1}, ${isRight(item) ? "right" : "missed"}` })));
  question.show(parts.answers, cards);
};
