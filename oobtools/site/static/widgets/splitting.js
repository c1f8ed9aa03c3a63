// The tree explorer's arithmetic. A case is {x: [x1, x2], y}, and both predictors run from 1 to SIDE.
// A node is {cases, box, mean, rss}. One that is split also has {feature, cut, left, right}.
"use strict";

oob.splitting = (() => {
  const { sum } = oob;
  const SIDE = 10;
  const CELLS = Array.from({ length: SIDE * SIDE }, (_, k) => [1 + (k % SIDE), 1 + Math.floor(k / SIDE)]);
  const NOISE = [-3, -2, -1, 0, 1, 2, 3]; // equally likely
  const TINY = 1e-9; // below this, two prices or two sums of squares are equal

  // The true mean response.
  const PATTERNS = {
    steps: ([x1, x2]) => (x1 < 4.5 ? 4 : x2 < 6.5 ? 9 : 16),
    slope: ([x1, x2]) => 1 + x1 + x2,
    chessboard: ([x1, x2]) => (x1 < 5.5 === x2 < 5.5 ? 5 : 14),
  };

  // Three cases in each column. The generator is fixed, so that every reader sees the same ones.
  function sample(pattern) {
    let state = 1;
    const below = (n) => {
      state = (state * 48271) % 2147483647;
      return state % n;
    };
    return CELLS.slice(0, SIDE).flatMap(([x1]) => {
      const rows = Array.from({ length: SIDE }, (_, k) => k + 1);
      return [0, 1, 2].map(() => {
        const x = [x1, ...rows.splice(below(rows.length), 1)];
        return { x, y: PATTERNS[pattern](x) + NOISE[below(NOISE.length)] };
      });
    });
  }

  function leaf(cases, box = [[0.5, SIDE + 0.5], [0.5, SIDE + 0.5]]) {
    const mean = sum(cases.map(({ y }) => y)) / cases.length;
    return { cases, box, mean, rss: sum(cases.map(({ y }) => (y - mean) ** 2)) };
  }

  // The node with this split made, or null if one side would have no case.
  function split(node, feature, cut) {
    const [low, high] = node.box[feature];
    const side = (from, to) => leaf(
      node.cases.filter(({ x }) => from < x[feature] && x[feature] < to),
      node.box.map((range, k) => (k === feature ? [from, to] : range)));
    const [left, right] = [side(low, cut), side(cut, high)];
    return left.cases.length && right.cases.length ? { ...node, feature, cut, left, right } : null;
  }

  const leaves = (node) => (node.left ? [...leaves(node.left), ...leaves(node.right)] : [node]);
  const internal = (node) => (node.left ? [node, ...internal(node.left), ...internal(node.right)] : []);
  const rss = (tree) => sum(leaves(tree).map((each) => each.rss));
  const leafAt = (node, x) => (node.left ? leafAt(x[node.feature] < node.cut ? node.left : node.right, x) : node);

  // A node is known by its box, which every version of it shares.
  function replace(tree, node) {
    if (tree.box === node.box) return node;
    return tree.left ? { ...tree, left: replace(tree.left, node), right: replace(tree.right, node) } : tree;
  }

  // The cuts worth trying: halfway between neighbouring values among the node's own cases.
  function midpoints({ cases }, feature) {
    const values = [...new Set(cases.map(({ x }) => x[feature]))].sort((a, b) => a - b);
    return values.slice(1).map((value, k) => (values[k] + value) / 2);
  }

  // The split of any leaf that lowers the RSS most, or null if no leaf can be split.
  function bestSplit(tree) {
    const tried = leaves(tree).flatMap((node) => [0, 1].flatMap((k) => midpoints(node, k).map((cut) => split(node, k, cut))));
    const fall = (node) => node.rss - rss(node);
    return tried.reduce((best, node) => (!best || fall(node) > fall(best) + TINY ? node : best), null);
  }

  // Weakest-link pruning: each subtree, from the largest, with the price from which it is the best.
  function sequence(tree) {
    const breakEven = (node) => (node.rss - rss(node)) / (leaves(node).length - 1);
    const found = [{ tree, from: 0 }];
    while (tree.left) {
      const weakest = internal(tree).reduce((best, node) => (breakEven(node) < breakEven(best) ? node : best));
      const from = Math.max(0, breakEven(weakest));
      tree = replace(tree, leaf(weakest.cases, weakest.box));
      // Links that tie go together. The whole tree stays listed, as the choice when leaves are free.
      if (found.length > 1 && from - found.at(-1).from < TINY) found.at(-1).tree = tree;
      else found.push({ tree, from });
    }
    return found;
  }

  const subtreeAt = (steps, alpha) => (alpha ? steps.findLast(({ from }) => from <= alpha + TINY) : steps[0]).tree;

  // The `usual` prices, and a round one for each subtree that none of them would choose.
  function pricesFor(steps, usual) {
    const chooses = (tree) => (alpha) => subtreeAt(steps, alpha) === tree;
    const justAbove = (from) => [1, 10, 100, 1e3, 1e4, 1e6].map((scale) => (Math.floor(from * scale) + 1) / scale);
    const skipped = steps.filter(({ tree }) => !usual.some(chooses(tree)));
    const added = skipped.map(({ tree, from }) => justAbove(from).find(chooses(tree)) ?? from);
    return [...usual, ...added].sort((a, b) => a - b);
  }

  // The expected squared error on a new case, which is equally likely to be in any cell.
  function testError(tree, pattern) {
    const misses = CELLS.map((x) => (PATTERNS[pattern](x) - leafAt(tree, x).mean) ** 2);
    return sum(misses) / CELLS.length + sum(NOISE.map((noise) => noise ** 2)) / NOISE.length;
  }

  return {
    SIDE, sample, leaf, split, leaves, internal, rss, leafAt, replace, bestSplit, sequence, subtreeAt, pricesFor, testError,
  };
})();
