// The question bank: an index, and a few small scripts for each family, loaded when a question of it is wanted.
"use strict";

oob.bank = (() => {
  const SLOW = 150; // milliseconds, after which a wait is worth a word
  const siteRoot = new URL("../../", document.currentScript.src);
  const loaded = new Map();

  // The items for which `cost` is least.
  function least(items, cost) {
    const costs = items.map(cost);
    const lowest = Math.min(...costs);
    return items.filter((_, k) => costs[k] === lowest);
  }

  async function load({ name, version }, part) {
    const key = `${name}-${part}`;
    if (!loaded.has(key)) {
      const src = new URL(`_static/bank/${key}.js?v=${version}`, siteRoot);
      await new Promise((load, error) => document.head.append(oob.el("script", { src, load, error })));
    }
    return loaded.get(key);
  }

  // One of the family that the reader hasn't answered, with the freshest ideas, or else the one answered longest ago.
  // If they last made a named mistake here, one that offers the same trap breaks a tie. `without` holds ids to pass over.
  async function question(family, without = []) {
    const answered = new Map(oob.progress.answers().map(({ question, at }) => [question, at]));
    const mistake = oob.progress.latest().get(family.name)?.mistake;
    const [first, questions] = [oob.below(family.parts), []];
    const unanswered = () => questions.filter(({ id }) => !answered.has(id));
    const hasWhollyNew = () => unanswered().map(oob.ideas.staleness()).includes(0);
    for (let k = 0; k < family.parts && !hasWhollyNew(); k++) {
      questions.push(...(await load(family, (first + k) % family.parts)).filter(({ id }) => !without.includes(id)));
    }
    const lacksTrap = ({ mistakes }) => (mistake && mistakes.includes(mistake) ? 0 : 1);
    const best = unanswered().length
      ? least(least(unanswered(), oob.ideas.staleness()), lacksTrap)
      : least(questions, ({ id }) => answered.get(id));
    const chosen = best[oob.below(best.length)];
    if (chosen) oob.ideas.note(chosen);
    return chosen;
  }

  // A different question for each of `families`, which may repeat. The families load side by side.
  async function questions(families, without = []) {
    const set = [];
    await Promise.all([...new Set(families)].map(async (family) => {
      for (const [k, other] of families.entries()) {
        if (other === family) set[k] = await question(family, [...without, ...set.map((each) => each?.id)]);
      }
    }));
    return set.filter(Boolean);
  }

  // No link is made to a page that the book doesn't have.
  function link(url, text, attributes = {}) {
    return url ? oob.el("a", { href: new URL(url, siteRoot), ...attributes }, text) : null;
  }

  function sectionLink(label) {
    const { url, title } = oob.bank.index.sections[label] ?? {};
    return link(url, title);
  }

  // What to practise travels in the address, since some browsers share no storage between pages.
  function drillLink(request, text, attributes) {
    const { drillUrl } = oob.bank.index;
    return link(drillUrl && `${drillUrl}?${new URLSearchParams(request)}`, text, attributes);
  }

  // Run `load`, and say in `node` if it is slow. If a script doesn't arrive, say so, and offer to try again.
  async function orRetry(node, load) {
    const waiting = oob.el("p", { class: "oob-notice oob-waiting", role: "status" }, "Loading questions…");
    const timer = setTimeout(() => oob.fill(node, waiting), SLOW);
    try {
      await load();
    } catch (error) {
      if (!(error instanceof Event)) throw error;
      oob.fill(node,
        oob.el("p", { class: "oob-notice", role: "alert" }, "The questions didn’t load. Check your connection, or reload the page."),
        oob.button("Try again", () => orRetry(node, load)));
    } finally {
      clearTimeout(timer);
      waiting.remove();
    }
  }

  const add = (key, records) => loaded.set(key, records);
  return { index: null, add, question, questions, link, sectionLink, drillLink, orRetry };
})();
