// Save after every change, and say so at once when that fails.
import { showSaved } from "./bar.js";
import { writingIn } from "./release.js";
import { read, replace } from "./storage.js";
import { pause } from "./waiting.js";

const PATIENCE = 5000; // Storage can hang, as well as refuse.
const BETWEEN_LOOKS = 2000; // A page is not told when its storage is cleared.

/** What is stored, or undefined. If it is there but couldn't be read, no save will overwrite it. */
export function savedWork(path) {
  return Promise.race([read(path).catch(() => undefined), pause(2 * PATIENCE)]);
}

export class Saver {
  #state = "saving";
  #changed = false;
  #writing = null;
  #stopped = false;

  /** `stored` is the saved work that the notebook was opened with, if there was any. */
  constructor(model, path, stored, release) {
    Object.assign(this, { model, path, stored, release });
    model.contentChanged.connect(() => this.save());
    addEventListener("focus", () => this.save()); // Meanwhile the storage may have been freed, or cleared.
    addEventListener("beforeunload", (event) => this.atRisk && event.preventDefault());
    this.save();
    this.#saveAgainIfCleared();
  }

  /** Whether something that the student wrote may exist only in this tab. */
  get atRisk() {
    const safe = this.#failing ? this.release : (this.stored ?? this.release);
    return !this.#stopped && writingIn(this.model.toJSON()) !== writingIn(safe);
  }

  /** Resolves when the notebook is stored, or that has failed or taken too long. */
  async save() {
    if (this.#stopped) return;
    this.#changed = true;
    this.#writing ??= this.#writeUntilCurrent();
    await Promise.race([this.#writing, pause(PATIENCE)]);
  }

  stop() {
    this.#stopped = true;
  }

  async #saveAgainIfCleared() {
    while (!this.#stopped) {
      await pause(BETWEEN_LOOKS);
      if (this.#state === "saved" && !(await savedWork(this.path))) await this.save();
    }
  }

  get #failing() {
    return !["saving", "saved"].includes(this.#state);
  }

  #show(state) {
    this.#state = state;
    showSaved(state);
  }

  async #writeUntilCurrent() {
    if (!this.#failing) this.#show("saving");
    while (this.#changed) {
      this.#changed = false;
      const timer = setTimeout(() => this.#show("failed"), PATIENCE);
      const state = await this.#write().catch(() => "failed");
      clearTimeout(timer);
      this.#show(state === "saved" && this.#changed ? "saving" : state);
    }
    this.#writing = null;
  }

  async #write() {
    const content = this.model.toJSON();
    if (!(await replace(this.path, this.stored, content))) return "overtaken";
    this.stored = content;
    return "saved";
  }
}
