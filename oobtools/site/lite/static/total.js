// A grader runs the code from the top, in a new Python. So a total is shown only if it came from such a run of the code
// that is here now. Any other may rest on a variable or a file that the download won't have.
import { byId } from "./bar.js";
import { textOf } from "./release.js";

const ADDS_UP = /^[\w.]*marks_so_far\(/m;
const CHECKS = /^[^#\n]*\.mark\(\s*lambda\b/m;
const TOTAL = /^Marks so far: \S+ of [\d.]*\d/m;

const runnable = (notebook) => notebook.cells.filter((cell) => cell.cell_type === "code" && textOf(cell).trim());
const addsUp = (cell) => cell.cell_type === "code" && ADDS_UP.test(textOf(cell));
const printedBy = (cell) => cell.outputs.flatMap((output) => output.text ?? []).join("");

/** The code, and the labels that a grader goes by. A cell that is copied or split gives its label to each piece. */
export function codeIn(notebook) {
  return JSON.stringify(runnable(notebook).map((cell) => [cell.metadata.nbgrader?.grade_id, textOf(cell)]));
}

/** Whether each cell has run once, in order, and nothing ran before the first. */
export const ranInOrder = (notebook) => runnable(notebook).every((cell, place) => cell.execution_count === place + 1);

export const hasTotal = (notebook) => notebook.cells.some(addsUp);

/** The total counts the last run of each check. A grader counts only the assignment's own, which can't be edited. */
export function repeatsCheck(notebook) {
  const editable = runnable(notebook).filter((cell) => cell.metadata.editable !== false);
  return hasTotal(notebook) && editable.some((cell) => CHECKS.test(textOf(cell)));
}

export class Total {
  #run = null;

  constructor(panel) {
    this.view = panel.content;
    this.model = panel.context.model;
    this.model.contentChanged.connect(() => this.#show());
    this.#show();
  }

  /** The notebook has just run from the top, in a new Python. */
  record() {
    const notebook = this.model.toJSON();
    const last = notebook.cells.findLast(addsUp);
    this.#run = { code: codeIn(notebook), printed: last ? printedBy(last) : "" };
    this.#show();
  }

  forget() {
    this.#run = null;
    this.#show();
  }

  /** The notebook, less any total that doesn't describe it. */
  withoutOutdated(notebook) {
    const cells = notebook.cells.map((cell) => (this.#isOutdated(cell, notebook) ? { ...cell, outputs: [] } : cell));
    return { ...notebook, cells };
  }

  #printed(notebook) {
    return this.#run?.code === codeIn(notebook) ? this.#run.printed : "";
  }

  #isOutdated(cell, notebook) {
    return addsUp(cell) && printedBy(cell) !== this.#printed(notebook);
  }

  #show() {
    const notebook = this.model.toJSON();
    const absent = hasTotal(notebook) ? "Run all for your marks" : "";
    byId("total").textContent = this.#printed(notebook).match(TOTAL)?.[0] ?? absent;
    const outdated = notebook.cells.filter((cell) => this.#isOutdated(cell, notebook)).map((cell) => cell.id);
    for (const widget of this.view.widgets) widget.toggleClass("oob-outdated", outdated.includes(widget.model?.id));
  }
}
