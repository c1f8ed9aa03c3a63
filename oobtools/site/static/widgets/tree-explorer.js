// The tree explorer: place splits on a scatterplot, see the tree and its regions, and prune.
"use strict";

oob.widget("tree-explorer", (parts) => {
  const { el, fill, splitting, treeDrawing: drawing } = oob;
  const { leaves, rss } = splitting;
  const MOST_LEAVES = 10; // as many as can be read on a phone
  // The slider's usual steps for alpha. They are close together among the small prices, where most links break.
  const PRICES = [0, 1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50, 75, 100, 150, 200, 300, 400, 500, 750, 1000];
  let history; // the tree after each change, so that any can be undone
  let steps, prices; // the pruning sequence of the latest tree, and the slider's steps for it
  // The chosen leaf and cut are kept as a point and a number, so they outlast pruning and a change of predictor.
  let place, wantedCut;

  const grown = () => history.at(-1);
  const alpha = () => prices[parts.alpha.value];
  const kept = () => splitting.subtreeAt(steps, alpha()); // the tree on show, from which the next split grows
  const feature = () => Number(parts.feature.value);
  const isFull = (tree) => leaves(tree).length >= MOST_LEAVES;
  const say = (message) => fill(parts.message, message);
  const FULL = `The explorer stops at ${MOST_LEAVES} leaves. Prune the tree, or undo a split.`;

  function start(size) {
    [history, place, wantedCut] = [[splitting.leaf(splitting.sample(parts.pattern.value))], [1, 1], 2.5];
    while (history.length < size) history.push(splitting.replace(grown(), splitting.bestSplit(grown())));
    fill(parts.cases, grown().cases.map(({ x, y }) => el("tr", {}, [...x, y].map((value) => el("td", {}, value)))));
    changed("");
  }

  // A new tree has a new pruning sequence, so the price goes back to 0.
  function changed(message) {
    steps = splitting.sequence(grown());
    prices = splitting.pricesFor(steps, PRICES);
    Object.assign(parts.alpha, { max: prices.length - 1, value: 0 });
    parts.undo.setAttribute("aria-disabled", history.length === 1);
    show(message);
  }

  function show(message) {
    const tree = kept();
    drawing.map(parts.map, grown(), tree);
    drawing.tree(parts.tree, grown(), tree);
    fill(parts.leaf, leaves(tree).map((node) => el("option", {}, drawing.letter(tree, node))));
    parts.alpha.setAttribute("aria-valuetext", alpha());
    fill(parts.alphaShown, alpha());
    const [size, fit] = [leaves(tree).length, rss(tree).toFixed(1)];
    fill(parts.cost, `${size} ${size === 1 ? "leaf" : "leaves"}. Cost: `,
      el("b", {}, `${fit} + ${alpha()} × ${size} = ${Number((Number(fit) + alpha() * size).toFixed(6))}`));
    fill(parts.sequence, steps.map((step) => {
      const error = splitting.testError(step.tree, parts.pattern.value);
      return el("tr", { "aria-current": step.tree === tree && "true" },
        el("th", { scope: "row" }, leaves(step.tree).length),
        [step.from.toFixed(2), rss(step.tree).toFixed(1), error.toFixed(1)].map((value) => el("td", {}, value)));
    }));
    say(message);
    propose();
  }

  // Fit the cut's slider to the chosen leaf, and say what its split would do.
  function propose() {
    const node = splitting.leafAt(kept(), place);
    parts.leaf.selectedIndex = leaves(kept()).indexOf(node);
    // The slider stops halfway between whole numbers, where no case lies. A leaf's edge may be a whole number.
    const [low, high] = node.box[feature()];
    const min = Math.floor(low + 0.5) + 0.5;
    const max = Math.max(min, Math.ceil(high - 0.5) - 0.5);
    const cut = Math.max(min, Math.min(max, wantedCut));
    Object.assign(parts.cut, { min, max, value: cut });
    fill(parts.cutShown, cut);
    const made = splitting.split(node, feature(), cut);
    drawing.proposal(parts.map, !isFull(kept()) && cut < high && { ...node, feature: feature(), cut });
    fill(parts.preview, made
      ? `Splitting ${parts.leaf.value} at ${drawing.condition(made)} would lower the RSS by ${(node.rss - rss(made)).toFixed(1)}.`
      : "That cut would leave one side with no cases.");
    return made;
  }

  function grow(made) {
    const tree = kept();
    if (isFull(tree)) return say(FULL);
    if (!made) return say("No split was made: each side needs a case.");
    history.push(splitting.replace(tree, made));
    const fall = (made.rss - rss(made)).toFixed(1);
    changed(`Split ${drawing.letter(tree, made)} at ${drawing.condition(made)}. The RSS fell by ${fall}.`);
  }

  function growFully() {
    let tree = kept();
    if (isFull(tree)) return say(FULL);
    while (!isFull(tree)) tree = splitting.replace(tree, splitting.bestSplit(tree));
    history.push(tree);
    changed(`Grew the tree to ${MOST_LEAVES} leaves, by the best split each time.`);
  }

  function undo() {
    if (leaves(kept()).length < leaves(grown()).length) return changed("Undid the pruning.");
    if (history.length === 1) return;
    history.pop();
    changed("Undid the last change.");
  }

  parts.map.onclick = (event) => {
    const pointed = drawing.pointed(parts.map, event);
    if (!pointed) return;
    [place, wantedCut] = [pointed, Math.floor(pointed[feature()]) + 0.5];
    grow(propose());
  };
  parts.leaf.onchange = () => {
    place = leaves(kept())[parts.leaf.selectedIndex].cases[0].x;
    propose();
  };
  parts.cut.oninput = () => {
    wantedCut = Number(parts.cut.value);
    propose();
  };
  parts.feature.onchange = propose;
  parts.split.onclick = () => grow(propose());
  parts.best.onclick = () => grow(splitting.bestSplit(kept()));
  parts.full.onclick = growFully;
  parts.undo.onclick = undo;
  parts.clear.onclick = parts.pattern.onchange = () => start(1);
  parts.alpha.oninput = () => show("");
  start(3);
});
