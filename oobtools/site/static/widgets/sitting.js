// The mock that the reader is sitting, or last sat. It is stored with its questions and its deadline, so a reload
// or a rebuilt site changes neither. Every page that shows progress loads this, so any of them can end it on time.
"use strict";

oob.sitting = (() => {
  const store = new oob.Store("mock", 1, ({ started, deadline, finished, current, items }) => {
    const sound = [started, deadline, finished ?? 0, current].every(Number.isSafeInteger) &&
      Array.isArray(items) && current in items && items.every(oob.progress.isAttempt);
    if (!sound) throw new oob.Unreadable();
    return { started, deadline, finished, current, items };
  });

  // Answers are dated from the end of the sitting, so two tabs that time out together record them once.
  function finish() {
    const sitting = store.read();
    if (!sitting || sitting.finished) return;
    const finished = Math.min(Date.now(), sitting.deadline);
    const attempts = sitting.items.map((item, k) => ({ ...item, at: finished + k }));
    oob.progress.record(attempts.filter(({ choice }) => choice !== null));
    store.fault ??= oob.progress.store.fault; // a mock is stored as finished only if its answers were stored
    store.update(() => ({ ...sitting, finished }));
  }

  function finishIfLate() {
    if (store.value && !store.value.finished && Date.now() >= store.value.deadline) finish();
  }

  store.watch(finishIfLate);
  setInterval(finishIfLate, 500);
  return { store, finish, finishIfLate };
})();
