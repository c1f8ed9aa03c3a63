// The page of one assignment: JupyterLite's notebook, under a bar that runs, stops, downloads and starts afresh.
import { ask, byId, say } from "./bar.js";
import { RELEASED, asGraded, carryOver, forHandingIn, isCopyOf, sameTexts, textsOf } from "./release.js";
import { Python, RUN_AGAIN } from "./running.js";
import { Saver, savedWork } from "./saving.js";
import { linkSections } from "./sections.js";
import { displaced } from "./tabs.js";
import { Total, codeIn, hasTotal } from "./total.js";
import { until } from "./waiting.js";

const assignment = JSON.parse(byId("assignment").textContent);
const asked = new URLSearchParams(location.search).get("notebook");
const fileName = assignment.notebooks.includes(asked) ? asked : assignment.notebooks[0];
const path = `${assignment.name}/${fileName}`;
const address = new URL(`../files/${assignment.name}/${encodeURIComponent(fileName)}`, import.meta.url);

const HOW_TO_RUN = "To run a cell, select it and press Shift+Enter or ▶.";
const HIDDEN_TESTS = "When your work is marked, it may face hidden tests too.";
const PUT_BACK = "The assignment's own cells were first put back as they came, with your answers in them, as a grader does.";
const RUN_ALL = "notebook:run-all-cells";
// Jupyter's own files are only in memory. These would close the notebook, put an old copy in its place, or make a file
// that is never saved.
const FILE_COMMANDS = /^docmanager:(reload|restore|delete|new)|^application:close$|:close-and-|:create-new|:open-url/;

async function startJupyter() {
  await import("../config-utils.js");
  await until(() => window.jupyterapp);
  await window.jupyterapp.started;
  new ResizeObserver(() => dispatchEvent(new Event("resize"))).observe(byId("bar"));
  return window.jupyterapp;
}

/** Saved work as it should be in this release, and what to tell the student. */
function resume(stored, release) {
  const now = textsOf(release);
  if (!stored) return [carryOver({ cells: [] }, now, release), HOW_TO_RUN];
  const before = stored.metadata[RELEASED] ?? textsOf(stored);
  if (!sameTexts(before, now)) {
    const news = `The assignment has been updated, and your answers have been kept. ${RUN_AGAIN}`;
    return [carryOver(stored, before, release), news];
  }
  const news = sameTexts(textsOf(stored), now) ? HOW_TO_RUN : `Your work is as you left it. ${RUN_AGAIN}`;
  return [{ ...stored, metadata: { ...stored.metadata, [RELEASED]: now } }, news];
}

async function openNotebook() {
  const [app, release] = await Promise.all([
    startJupyter(),
    fetch(address, { cache: "no-cache" }).then((response) => response.json()),
  ]);
  const stored = await savedWork(path);
  const [notebook, news] = resume(stored, release);
  await app.serviceManager.contents.save(path, { type: "notebook", format: "json", content: structuredClone(notebook) });
  const panel = await app.commands.execute("docmanager:open", {
    path,
    factory: "Notebook",
    kernel: { name: "python" },
    options: { ref: "_noref" }, // in this tab
  });
  await panel.context.ready;
  return { app, panel, release, stored, news };
}

class Notebook {
  constructor({ app, panel, release, stored, news }) {
    this.model = panel.context.model;
    this.release = release;
    this.saver = new Saver(this.model, path, stored, release);
    this.total = new Total(panel);
    this.python = new Python(panel, this.total, app.commands.execute.bind(app.commands, RUN_ALL));
    this.python.start(news);
    // Jupyter's copy is only in memory, so its own warning about unsaved changes would mean nothing.
    this.model.stateChanged.connect(() => queueMicrotask(() => (this.model.dirty = false)));
    this.model.dirty = false;
    // Jupyter opens the editor of a written answer without the keys, which would then act as its shortcuts.
    panel.content.node.addEventListener("dblclick", () => {
      const cell = panel.content.activeCell;
      if (cell?.model.type === "markdown" && !cell.rendered) requestAnimationFrame(() => cell.editor?.focus());
    });
  }

  /** Stop saving and running, unless that would lose work. Resolves to whether it did. */
  async letGo() {
    await this.saver.save();
    if (this.saver.atRisk) return false;
    this.saver.stop();
    this.python.shutDown();
    return true;
  }

  runAll() {
    const work = this.model.toJSON();
    const graded = asGraded(work, this.release);
    const rearranged = hasTotal(this.release) && codeIn(graded) !== codeIn(work);
    if (rearranged) this.#load(graded);
    return this.python.runAll(rearranged ? PUT_BACK : HIDDEN_TESTS);
  }

  download() {
    const notebook = forHandingIn(this.total.withoutOutdated(this.model.toJSON()), this.release, assignment.python);
    const href = URL.createObjectURL(new Blob([JSON.stringify(notebook, null, 1)], { type: "application/x-ipynb+json" }));
    Object.assign(document.createElement("a"), { href, download: fileName }).click();
    say(`Look for ${fileName} in your downloads, and hand that file in.`);
  }

  async replace(work, warning, next) {
    byId("replacement").textContent = warning;
    if ((await ask(byId("replace"))) !== "erase") return;
    this.#load(asGraded(work, this.release));
    this.total.forget();
    await this.python.restart(next);
  }

  startAfresh() {
    return this.replace({ cells: [] }, "Starting afresh gives you a blank copy of this notebook.", HOW_TO_RUN);
  }

  async openCopy(file) {
    let work;
    try {
      work = JSON.parse(await file.text());
      if (!isCopyOf(work, this.release)) throw new Error("another assignment");
    } catch {
      return say(`${file.name} is not a copy of ${fileName}, so nothing was changed.`, true);
    }
    await this.replace(work, `The answers in ${file.name} will take the place of those here.`, RUN_AGAIN);
  }

  #load({ cells, metadata }) {
    const current = this.model.toJSON();
    this.model.fromJSON({ ...current, cells, metadata: { ...metadata, kernelspec: current.metadata.kernelspec } });
    this.model.sharedModel.clearUndoHistory();
  }
}

function connectBar(notebook) {
  byId("run").onclick = () => notebook.runAll();
  byId("stop").onclick = () => notebook.python.stop();
  byId("download").onclick = byId("download-first").onclick = () => notebook.download();
  byId("about").onclick = () => ask(byId("work"));
  byId("address").textContent = new URL("../..", import.meta.url).href;
  // Safari opens a file picker only from the click itself.
  byId("work").querySelector("[value=open]").onclick = () => byId("file").click();
  byId("work").querySelector("[value=afresh]").onclick = () => notebook.startAfresh();
  byId("file").onchange = async ({ target }) => {
    if (target.files.length) await notebook.openCopy(target.files[0]);
    target.value = "";
  };
  for (const button of byId("bar").querySelectorAll("button")) button.disabled = false;
}

/** Jupyter's menus, toolbar and keys do what the bar does. */
function connectCommands(commands, notebook) {
  const execute = commands.execute.bind(commands);
  commands.execute = async (id, options) => {
    if ([RUN_ALL, "notebook:restart-run-all", "runmenu:restart-and-run-all"].includes(id)) return notebook.runAll();
    if (["notebook:interrupt-kernel", "kernelmenu:interrupt"].includes(id)) return notebook.python.stop();
    if (id === "docmanager:save") return notebook.saver.save();
    // Jupyter would export its own file, which is the notebook as it was when the page opened.
    if (["docmanager:save-as", "notebook:export-to-format"].includes(id)) return notebook.download();
    if (FILE_COMMANDS.test(id)) return say("This page keeps one notebook. To start afresh or open a copy, choose Your work.");
    return execute(id, options);
  };
}

async function main() {
  say("Opening the notebook…");
  let notebook = null;
  const leaving = displaced(address.pathname, async () => !notebook || notebook.letGo());
  const opened = await Promise.race([openNotebook(), leaving.then(() => null)]);
  if (opened) {
    notebook = new Notebook(opened);
    linkSections(opened.panel.node, assignment.sections);
    connectCommands(opened.app.commands, notebook);
    connectBar(notebook);
  }
  await ask(byId(await leaving));
  location.reload();
}

main().catch((error) => say(`The notebook couldn't be opened (${error.message}). Reload the page to try again.`, true));
