// The mock that the reader is sitting, or last sat. It is stored with its questions and its deadline, so a reload
// or a rebuilt site changes neither. Every page that shows progress loads this, so any of them can end it on time.
"use strict";

oob.sitting = (() => {
  const store = new oob.Store("mock", 1, ({ started, deadline, finished, current, items, unrecorded }) => {
    const sound = [started, deadline, finished ?? 0, current].every(Number.isSafeInteger) &&
      Array.isArray(items) && current in items && items.every(oob.progress.isAttempt);
    if (!sound) throw new oob.Unreadable();
    return { started, deadline, finished, current, items, unrecorded: Boolean(unrecorded) };
  });

  // Answers are dated from the end of the sitting, so two tabs that time out together record them once.
  function record(sitting) {
    const attempts = sitting.items.map((item, k) => ({ ...item, at: sitting.finished + k }));
    oob.progress.record(attempts.filter(({ choice }) => choice !== null));
    store.update(() => ({ ...sitting, unrecorded: oob.progress.store.unsaved }));
  }

  function finish() {
    const sitting = store.read();
    if (sitting && !sitting.finished) record({ ...sitting, finished: Math.min(Date.now(), sitting.deadline) });
  }

  function finishIfLate() {
    if (store.value && !store.value.finished && Date.now() >= store.value.deadline) finish();
  }

  if (store.read()?.unrecorded) record(store.value);
  store.watch(finishIfLate);
  setInterval(finishIfLate, 500);
  return { store, finish, finishIfLate };
})();
