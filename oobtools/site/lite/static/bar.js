// What the page says above the notebook, and asks in its dialogs.

const SAVED = { saving: "Saving…", saved: "Saved in this browser", failed: "Not saved", overtaken: "Not saved" };
const DANGERS = {
  failed: "This browser isn't saving your work: its storage is full or blocked. Choose Download before you leave.",
  overtaken:
    "This browser holds another version of your work, perhaps from another tab, so this one isn't being saved. " +
    "Choose Download to keep this one. Then reload the page to see the other.",
};

export const byId = (name) => document.getElementById(`oob-${name}`);

export function say(text, warning = false) {
  byId("status").textContent = text;
  byId("status").classList.toggle("oob-warning", warning);
}

/** A failure has a line of its own, which no other news replaces. A dialog would take the keys from the cell. */
export function showSaved(state) {
  byId("saved").textContent = SAVED[state];
  const danger = DANGERS[state] ?? "";
  if (byId("danger").textContent !== danger) byId("danger").textContent = danger; // A screen reader says it once.
}

/** Resolves to the value of the button that closed the dialog. */
export function ask(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue)));
}
