// The dialog in which a question's rubric is made and edited.

import { fromTemplate, get, known, points, put, signed } from "./api.js";
import { flush } from "./saving.js";

const dialog = document.getElementById("rubric");
const [form, list, start, refusal] = ["form", "ol", "select", ".refusal"].map((it) => dialog.querySelector(it));

let isEdited = () => false;

/** Open the dialog, with a new item ready to type. `onSaved` is called once the gradebook has the changes. */
export function editRubric(key, onSaved) {
  let seen = known.rubrics.get(key);
  let mayUnmark = 0;
  fill(seen);
  const untouched = JSON.stringify(typedRubric());
  isEdited = () => dialog.open && JSON.stringify(typedRubric()) !== untouched;
  addRow().querySelector(".points").autofocus = true;
  refusal.textContent = "";
  dialog.showModal();
  get("question", { key }).then(({ uses }) => showUses(uses), () => {});

  // Until a new rubric's start is chosen, it follows the points: deductions come off full marks.
  let isStartChosen = seen.items.length > 0;
  form.oninput = ({ target }) => {
    isStartChosen ||= target === start;
    if (!isStartChosen) start.value = onlyDeducts(typedRubric()) ? "full" : "zero";
  };

  form.onsubmit = async (event) => {
    event.preventDefault();
    const mine = typedRubric();
    if (mine.start === "zero" && onlyDeducts(mine)) {
      refusal.textContent = "Not saved. Deductions from zero can only give 0. Add an item with points, or start from full marks, which also changes the marks already given.";
      return;
    }
    try {
      await flush();
      const { rubric, wouldUnmark } = await put("rubric", { key, rubric: mine, seen, mayUnmark });
      if (wouldUnmark) {
        mayUnmark = wouldUnmark;
        const answers = wouldUnmark === 1 ? "1 answer" : `${wouldUnmark} answers`;
        refusal.textContent = `Not saved yet. This leaves ${answers} with no item, and so unmarked. To go ahead, save again.`;
        return;
      }
      known.rubrics.set(key, rubric);
      known.numbers.delete(key);
      dialog.close();
      onSaved();
    } catch (problem) {
      refusal.textContent = `Not saved. ${problem.message}`;
      if (problem.status !== 409) return;
      const { rubric: theirs, uses } = await get("question", { key });
      fill(merged(seen, theirs, mine));
      showUses(uses);
      seen = theirs;
      const lines = theirs.items.map((item) => `${signed(item.points)} ${item.comment}`);
      refusal.append([" It now has:", ...lines, "Your changes are added to it above. Check them, and save again."].join("\n"));
    }
  };
}

function onlyDeducts({ items }) {
  const worths = items.map((item) => Number(item.points.replace("−", "-").replace(",", ".")));
  return worths.some((it) => it < 0) && !worths.some((it) => it > 0);
}

function fill(rubric) {
  list.replaceChildren();
  rubric.items.forEach(addRow);
  start.value = rubric.start;
}

function addRow(item = { id: crypto.randomUUID(), points: "", comment: "" }) {
  const row = list.appendChild(fromTemplate("item"));
  row.dataset.id = item.id;
  row.querySelector(".points").value = typeof item.points === "number" ? points(item.points) : item.points;
  row.querySelector("input.words").value = item.comment;
  const remove = () => { row.remove(); document.getElementById("add-item").focus(); };
  Object.assign(row.querySelector("button"), { textContent: "Remove", onclick: remove });
  return row;
}

function showUses(uses) {
  for (const row of list.children) {
    const count = uses[row.dataset.id];
    if (count) row.querySelector("button").textContent = `Remove from ${count}`;
  }
}

function typedRubric() {
  const items = [...list.children].map((row) => ({
    id: row.dataset.id,
    points: row.querySelector(".points").value.trim(),
    comment: row.querySelector("input.words").value.trim(),
  }));
  return { start: start.value, items: items.filter((item) => item.points || item.comment) };
}

/** Their rubric, with the changes that I made to the one that we both started from. */
function merged(before, theirs, mine) {
  const find = (rubric, { id }) => rubric.items.find((item) => item.id === id);
  const myEdits = (item) => {
    const old = find(before, item);
    const isMine = ([field, value]) => !old || (field === "points" ? points(old.points) : old[field]) !== value;
    return Object.fromEntries(Object.entries(item).filter(isMine));
  };
  const withMine = (item) => ({ ...item, ...(find(mine, item) && myEdits(find(mine, item))) });
  const onlyMine = mine.items.filter((item) => !find(theirs, item) && Object.keys(myEdits(item)).length);
  const kept = theirs.items.filter((item) => find(mine, item) || !find(before, item));
  return {
    start: mine.start === before.start ? theirs.start : mine.start,
    items: [...kept.map(withMine), ...onlyMine],
  };
}

document.getElementById("add-item").onclick = () => addRow().querySelector(".points").focus();
document.getElementById("close-rubric").onclick = leave;
// A browser lets a page refuse only the first Escape, so the key is taken before it becomes a request to close.
dialog.addEventListener("keydown", (event) => event.key === "Escape" && leave(event));
dialog.oncancel = leave;

function leave(event) {
  event.preventDefault();
  if (!isEdited() || confirm("Discard your changes to the rubric?")) dialog.close();
}

addEventListener("beforeunload", (event) => {
  if (isEdited()) event.preventDefault();
});
