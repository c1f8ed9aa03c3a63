// A versioned record in the browser's storage. It is read afresh for every change, so tabs don't undo each other.
"use strict";

oob.Unreadable = class extends Error {};

oob.Store = class {
  static NOTICES = {
    unavailable: "This browser isn’t saving your work, so it will last only while this page is open.",
    unreadable: "What is saved in this browser can’t be read by this version of the site. It has been left as " +
      "it is, and new work will last only while this page is open.",
    apart: "This browser keeps a separate record for each page that is opened from a folder. Answers that you give " +
      "on this page won’t show on the others. To keep one record, use the published site, or Chrome or Edge.",
  };

  // Whether each page has storage of its own, as in Firefox for pages opened from a folder. The only way to know
  // is to leave a mark, and ask another page whether it can see it.
  static pagesApart = new Promise((resolve) => {
    if (location.protocol !== "file:") return resolve(false);
    const mark = `oobtools-probe-${oob.below(1e9)}`;
    const frame = oob.el("iframe", { src: new URL(`probe.html#${mark}`, document.currentScript.src), hidden: true });
    localStorage.setItem(mark, "");
    const tidy = () => localStorage.removeItem(mark);
    addEventListener("pagehide", tidy);
    addEventListener("message", ({ data }) => {
      if (data?.mark !== mark) return;
      tidy();
      frame.remove();
      resolve(!data.seen);
    });
    document.body.append(frame);
  }).catch(() => false); // storage that can't be written has its own notice

  // Drop the questions, and their marks, that this tab keeps for each page.
  static forgetPages() {
    try {
      for (const key of Object.keys(sessionStorage)) if (key.startsWith("oobtools-page-")) sessionStorage.removeItem(key);
    } catch {
      // Storage that can't be reached holds none.
    }
  }

  // `check` takes untrusted data of this version, and returns a clean copy or throws Unreadable.
  constructor(name, version, check, area = "localStorage") {
    Object.assign(this, { format: `oobtools-${name}`, version, check, area, value: null, fault: null, unsaved: false, listeners: [] });
    addEventListener("storage", ({ key }) => (key === this.format || key === null) && this.changed());
    addEventListener("pageshow", ({ persisted }) => persisted && this.changed());
  }

  parse(text) {
    let data;
    try {
      data = JSON.parse(text);
    } catch {
      throw new oob.Unreadable("it isn’t a complete JSON file");
    }
    if (data?.format !== this.format) throw new oob.Unreadable("it wasn’t exported from this book");
    if (data.version > this.version) throw new oob.Unreadable("it comes from a newer version of this site");
    if (data.version !== this.version) throw new oob.Unreadable("its format has no known version");
    return this.check(data);
  }

  stringify(value) {
    return JSON.stringify({ format: this.format, version: this.version, ...value });
  }

  // After a fault the record lives in memory, and what is stored is left alone.
  read() {
    if (this.fault) return this.value;
    try {
      const text = window[this.area].getItem(this.format);
      this.value = text === null ? null : this.parse(text);
    } catch (error) {
      this.fault = error instanceof oob.Unreadable ? "unreadable" : "unavailable";
    }
    return this.value;
  }

  update(change) {
    this.value = change(this.read());
    try {
      if (!this.fault) window[this.area].setItem(this.format, this.stringify(this.value));
    } catch {
      this.fault = "unavailable";
    }
    this.unsaved = Boolean(this.fault);
    this.changed();
  }

  clear() {
    [this.value, this.fault, this.unsaved] = [null, null, false];
    try {
      window[this.area].removeItem(this.format);
    } catch {
      this.fault = "unavailable";
    }
    this.changed();
  }

  // Call `listener` with the record now, and after each change in any tab.
  watch(listener) {
    this.listeners.push(listener);
    listener(this.read());
  }

  // Once work has gone unsaved, the notice stays on the screen until the reader has seen it.
  warnIn(node, ...others) {
    const stores = [this, ...others];
    let [apart, seen] = [false, false];
    const dismiss = oob.button("OK", () => {
      seen = true;
      warn();
    });
    const warn = () => {
      const pinned = node.classList.toggle("oob-pinned", stores.some((store) => store.unsaved) && !seen);
      const fault = stores.find((store) => store.fault)?.fault;
      oob.fill(node, oob.Store.NOTICES[fault ?? (apart && "apart")], pinned && dismiss);
    };
    for (const store of stores) store.watch(warn);
    oob.Store.pagesApart.then((found) => {
      apart = found;
      warn();
    });
  }

  changed() {
    this.read();
    for (const listener of this.listeners) listener(this.value); // an earlier listener may have changed it
  }
};
