// What the practice page's address asks it to drill, in place of the reader's own topics.
"use strict";

// Returns {families, shares, what}, or null if the address asks for nothing that this book has.
// `ofTopic` gives the families of a topic that the reader is willing to be asked.
oob.request = (query, ofTopic) => {
  const { count, bank, schedule } = oob;
  const { families: all, outcomes } = bank.index;
  const named = (key) => [...new Set(query.get(key).split(","))].flatMap((name) => all.filter((each) => each.name === name));
  const inWords = ({ name }) => name.replaceAll("-", " ").replace(/\b(oob|r?mse|rss|knn|cv|glm)\b/g, (it) => it.toUpperCase());
  const onExam = (shares, what) => ({ families: all.filter(({ topic, beyond }) => topic in shares && !beyond), shares, what });

  function read() {
    const outcome = outcomes.find(({ name }) => name === query.get("outcome"));
    if (outcome) return onExam(outcome.shares, `one outcome: ${outcome.title}`);
    if (query.has("oob")) return onExam(schedule.shares("oob"), "out-of-bag error alone");
    if (query.has("topic")) return { families: ofTopic(query.get("topic")), shares: {}, what: `one topic: ${query.get("topic")}` };
    if (query.has("missed")) return { families: named("missed"), missed: true };
    if (!query.has("families")) return null;
    const families = named("families");
    const shares = {};
    for (const { topic } of families) shares[topic] = (shares[topic] ?? 0) + 1;
    return { families, shares, what: `${count(families.length, "kind")} of question: ${families.map(inWords).join("; ")}` };
  }

  const request = read();
  return request?.families.length ? request : null;
};
