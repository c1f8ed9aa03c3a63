// A student's saved notebook would hide a later release of the assignment. So it records, under RELEASED, the text that
// each cell was released with. That tells the student's changes from the instructor's.
export const RELEASED = "oobtools_released";

const keyOf = (cell) => cell.metadata.nbgrader?.grade_id ?? cell.id;
export const textOf = (cell) => [cell.source].flat().join("");

/** All that is written in a notebook, without its outputs, as one string to compare. */
export const writingIn = (notebook) => JSON.stringify(notebook.cells.map(textOf));

/** Each cell's text, by its key. */
export function textsOf(notebook) {
  return Object.fromEntries(notebook.cells.map((cell) => [keyOf(cell), textOf(cell)]));
}

export function sameTexts(one, other) {
  const listed = (texts) => JSON.stringify(Object.entries(texts).sort());
  return listed(one) === listed(other);
}

/** Whether `notebook` is some student's copy of `release`, and not of another assignment. */
export function isCopyOf(notebook, release) {
  const released = textsOf(release);
  const shared = notebook.cells.filter((cell) => released[keyOf(cell)] === textOf(cell));
  return shared.length >= release.cells.length / 4;
}

/** The release, holding all that the student wrote in `work`. `before` has the texts that the student started from. */
export function carryOver(work, before, release) {
  const cells = structuredClone(release.cells);
  const unmatched = new Map(cells.map((cell) => [keyOf(cell), cell]));
  let position = 0;
  for (const own of work.cells) {
    const released = unmatched.get(keyOf(own));
    unmatched.delete(keyOf(own));
    const edited = textOf(own) !== before[keyOf(own)] && own.metadata.editable !== false;
    if (released) {
      position = cells.indexOf(released) + 1;
      const unchanged = textOf(own) === textOf(released);
      const fits = own.cell_type === released.cell_type && released.metadata.editable !== false;
      if (fits && (edited || unchanged)) {
        cells[position - 1] = { ...own, id: released.id, metadata: released.metadata };
        continue;
      }
      if (unchanged) continue;
    }
    // The student's own cell, or an answer to a question that has gone. Either stays, as an ordinary cell.
    const id = cells.some((cell) => cell.id === own.id) ? undefined : own.id;
    if (edited) cells.splice(position++, 0, { ...own, id, metadata: {} });
  }
  return { ...release, cells, metadata: { ...release.metadata, [RELEASED]: textsOf(release) } };
}

/** `work` as a grader rebuilds it: each cell of the release is there once, in its place, and of its own type. */
export function asGraded(work, release) {
  const graded = new Map(release.cells.filter((cell) => cell.metadata.nbgrader).map((cell) => [keyOf(cell), cell]));
  const retyped = work.cells.map((own) => {
    const released = graded.get(keyOf(own));
    return released && released.cell_type !== own.cell_type ? { ...released, source: own.source } : own;
  });
  return carryOver({ cells: retyped }, textsOf(release), release);
}

/** The notebook as it would be had it been worked on the student's own computer. */
export function forHandingIn(work, release, python) {
  const { [RELEASED]: _, ...metadata } = work.metadata;
  // The kernel says 3.8, whatever it is. With the truth, a grader can explain a check that passes only here.
  const language = { name: "python", ...metadata.language_info, version: python, platform: "emscripten" };
  return { ...work, metadata: { ...metadata, kernelspec: release.metadata.kernelspec, language_info: language } };
}
