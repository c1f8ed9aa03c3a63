// Start, stop and run Python, and say what it is doing.
import { byId, say } from "./bar.js";
import { codeIn, ranInOrder, repeatsCheck } from "./total.js";
import { until } from "./waiting.js";

export const RUN_AGAIN = "Choose Run all, so that Python knows your answers again.";
const SLOW_START = 90_000;
const LONG_CELL = 8000;
const NOT_STARTED = "Python has not started yet. If your connection is working, download your work and reload the page.";
const RUNNING = "Running every cell, from the top…";
const STILL_RUNNING =
  "The first cell marked [*] is still running. If it, or a function that it calls, has a loop that never ends, " +
  "choose Stop. Your work is kept.";

export class Python {
  #turn = 0; // Each start, stop or Run all ends the one before it.
  #used = false;
  #runningAll = null;
  #longCell;

  /** `runCells` is Jupyter's own Run All, which keeps the variables and files of earlier runs. */
  constructor(panel, total, runCells) {
    Object.assign(this, { model: panel.context.model, session: panel.sessionContext, total, runCells });
    this.session.iopubMessage.connect((_, { header }) => header.msg_type === "execute_input" && this.#cellBegan());
    this.session.statusChanged.connect((_, status) => status === "busy" || this.#cellEnded());
  }

  async start(next) {
    if (await this.#ready(this.#newTurn(), this.session.ready)) say(`Python is ready. ${next}`);
  }

  /** Interrupting Python needs headers that static hosts can't send. Ending its worker needs none. */
  async restart(next) {
    if (await this.#ready(this.#newTurn(), this.#replaceKernel())) say(`Python is ready. ${next}`);
  }

  stop() {
    if (this.#isIdle() && !this.#runningAll) return say("No cell is running.");
    return this.restart(`It was stopped, and your work is kept. Mend any loop that never ends. ${RUN_AGAIN}`);
  }

  /** `news` is said when the run has finished. */
  async runAll(news) {
    if (this.#runningAll === this.#code()) return; // a second click
    const turn = this.#newTurn();
    this.#runningAll = this.#code();
    this.total.forget();
    const isFresh = !this.#used && !this.#codeCells().some((cell) => cell.executionState === "running");
    await this.session.ready;
    const starting = isFresh && this.session.session?.kernel ? null : this.#replaceKernel();
    if (!(await this.#ready(turn, starting))) return;

    say(RUNNING);
    for (const cell of this.#codeCells()) cell.clearExecution();
    this.#runningAll = this.#code();
    await this.runCells().catch(() => {}); // A restart cancels the cells that are waiting.
    if (turn === this.#turn) this.#finishRun(news);
  }

  shutDown() {
    this.#newTurn();
    this.session.shutdown();
  }

  #finishRun(news) {
    const ran = this.#runningAll;
    this.#runningAll = null;
    if (this.#code() !== ran) return say("The code changed while it ran. Choose Run all again.");
    if (!ranInOrder(this.model.toJSON())) {
      return say("The cells didn't all run once, in order. Mend any error that stopped them, and choose Run all.", true);
    }
    if (repeatsCheck(this.model.toJSON())) {
      return say("One of your cells has a copy of a check, which earns no marks. Delete the copy, and choose Run all.", true);
    }
    this.total.record();
    say(`Every cell has run, in a new Python. ${news}`);
  }

  #newTurn() {
    this.#runningAll = null;
    this.#cellEnded();
    return ++this.#turn;
  }

  #replaceKernel() {
    this.#used = false;
    return this.session.session?.kernel ? this.session.restartKernel() : this.session.changeKernel({ name: "python" });
  }

  /** Resolves when Python has started, to whether this turn is still the current one. */
  async #ready(turn, starting) {
    const overtaken = () => turn !== this.#turn;
    say(`Python is starting${this.#runningAll ? ", to run every cell" : ""}. You can read and type meanwhile.`);
    const timer = setTimeout(() => overtaken() || say(NOT_STARTED, true), SLOW_START);
    await starting;
    await until(() => overtaken() || this.#isIdle());
    clearTimeout(timer);
    return !overtaken();
  }

  #cellBegan() {
    this.#used = true;
    this.#cellEnded();
    this.#longCell = setTimeout(() => say(STILL_RUNNING, true), LONG_CELL);
  }

  #cellEnded() {
    clearTimeout(this.#longCell);
    if (byId("status").textContent === STILL_RUNNING) say(this.#runningAll ? RUNNING : "The cell has finished.");
  }

  #isIdle() {
    return this.session.session?.kernel?.status === "idle";
  }

  #code() {
    return codeIn(this.model.toJSON());
  }

  #codeCells() {
    return [...this.model.cells].filter((cell) => cell.type === "code");
  }
}
