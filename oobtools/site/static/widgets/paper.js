// Which families a mock asks.
"use strict";

oob.paper = (() => {
  const { shuffled, shares, topicAt } = oob.schedule;
  const TRIES = 20;

  // `conceptual` is the share aimed at, and `pictures` is the least share.
  const BLUEPRINTS = { oob: { conceptual: 1 / 3, pictures: 0 }, syllabus: { conceptual: 2 / 3, pictures: 1 / 3 } };

  const families = (kind) => oob.bank.index.families.filter(({ topic, beyond }) => !beyond && shares(kind)[topic]);

  // Evenly spaced points along the topics' shares, so that each gets its share to within one question.
  function topicsFor(kind, length) {
    const [start, pool] = [Math.random(), families(kind)];
    return Array.from({ length }, (_, k) => topicAt((start + k) / length, pool, shares(kind)));
  }

  function draw(kind, length) {
    const { conceptual, pictures } = BLUEPRINTS[kind];
    const pool = families(kind);

    function faults(paper) {
      const count = (trait) => paper.filter((family) => family[trait]).length;
      const repeats = oob.sum(paper.map((family) => paper.filter((other) => other === family).length - 1));
      return Math.abs(count("conceptual") - Math.round(conceptual * length)) +
        Math.max(0, Math.ceil(pictures * length) - count("pictures")) + repeats / 10;
    }

    // Start from any family of each topic, and change one wherever that brings the paper nearer to the blueprint.
    function attempt() {
      const options = shuffled(topicsFor(kind, length))
        .map((topic) => shuffled(pool.filter((family) => family.topic === topic)));
      let paper = options.map(([first]) => first);
      for (const [k, others] of [...options.entries(), ...options.entries()]) {
        for (const family of others) {
          const changed = paper.map((each, place) => (place === k ? family : each));
          if (faults(changed) < faults(paper)) paper = changed;
        }
      }
      return paper;
    }

    let best = attempt();
    for (let tried = 1; tried < TRIES && faults(best) >= 1; tried++) {
      const paper = attempt();
      if (faults(paper) < faults(best)) best = paper;
    }
    return shuffled(best);
  }

  return { families, draw };
})();
