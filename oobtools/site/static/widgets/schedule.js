// Which family of questions comes next.
"use strict";

oob.schedule = (() => {
  const GAP = 2; // answers between a miss and its return, so that the solution is no longer in sight
  // Steps of the golden ratio cover a line evenly, so even a short run keeps close to the shares.
  const STRIDE = (Math.sqrt(5) - 1) / 2;

  // A random order in which heavier items tend to come first.
  function shuffled(items, weight = () => 1) {
    return items
      .map((item) => [Math.random() ** (1 / weight(item)), item])
      .sort((a, b) => b[0] - a[0])
      .map(([, item]) => item);
  }

  // The families whose last answer was wrong, the oldest miss first.
  function missed(families) {
    const latest = oob.progress.latest();
    return families
      .filter(({ name }) => latest.get(name)?.right === false)
      .sort((a, b) => latest.get(b.name).since - latest.get(a.name).since);
  }

  // Untried families first. After those, the longer one has waited, the likelier it is. Most of the exam is
  // about ideas, so those families count for more.
  function byNeed(families) {
    const latest = oob.progress.latest();
    const untried = families.filter(({ name }) => !latest.has(name));
    const tried = families.filter(({ name }) => latest.has(name));
    const weight = ({ conceptual }) => (conceptual ? 2 : 1);
    const waited = (family) => weight(family) * latest.get(family.name).since ** 2;
    return [...shuffled(untried, weight), ...shuffled(tried, waited)];
  }

  // Each topic's weight, in the syllabus or in out-of-bag error alone.
  function shares(kind) {
    const { outcomes, outOfBag } = oob.bank.index;
    if (kind === "oob") return Object.fromEntries(outOfBag.map((topic) => [topic, 1]));
    return Object.assign({}, ...outcomes.map((outcome) => outcome.shares));
  }

  // The topic at `place`, from 0 to 1, along a line on which each has the length of its share.
  // A topic that is beyond the exam has no share, and is given the average of the others'.
  function topicAt(place, families, weights) {
    const known = Object.values(weights);
    const average = Math.round(oob.sum(known) / known.length) || 1;
    const topics = [...new Set(families.map(({ topic }) => topic))];
    const line = topics.flatMap((topic) => Array(weights[topic] ?? average).fill(topic));
    return line[Math.floor(place * line.length)];
  }

  // The turn after `last`, or null if there is nothing to ask. The topic is chosen before the family, so that its
  // number of families doesn't matter. A miss returns at most every other question, and takes no topic's turn.
  function next(families, weights, last) {
    if (!families.length) return null;
    const { place = Math.random() } = last;
    const notLast = (some) => (some.length > 1 ? some.filter(({ name }) => name !== last.name) : some);
    const latest = oob.progress.latest();
    const misses = missed(families);
    const open = families.filter((family) => !misses.includes(family));
    const due = !last.returned && misses.find(({ name }) => name !== last.name && latest.get(name).since >= GAP);
    if (due || !open.length) return { name: (due || notLast(misses)[0]).name, returned: true, place };
    const topic = topicAt(place, open, weights);
    const [{ name }] = byNeed(notLast(open.filter((family) => family.topic === topic)));
    return { name, returned: false, place: (place + STRIDE) % 1 };
  }

  // The first `count` of `families`, going round again if there are too few.
  const take = (families, count) => Array.from({ length: count }, (_, k) => families[k % families.length]);

  return { shuffled, missed, byNeed, shares, topicAt, next, take };
})();
