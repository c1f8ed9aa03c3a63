// The dialog in which a question's rubric is made and edited.

import { fromTemplate, get, known, points, put, signed } from "./api.js";
import { flush } from "./saving.js";

const dialog = document.getElementById("rubric");
const [form, list, start, refusal] = ["form", "ol", "select", ".refusal"].map((it) => dialog.querySelector(it));

/** Open the dialog, with a new item ready to type. `onSaved` is called once the gradebook has the changes. */
export function editRubric(key, onSaved) {
  let seen = known.rubrics.get(key);
  fill(seen);
  addRow().querySelector(".points").autofocus = true;
  refusal.textContent = "";
  dialog.showModal();
  get("question", { key }).then(({ uses }) => showUses(uses), () => {});

  form.onsubmit = async (event) => {
    event.preventDefault();
    const mine = typedRubric();
    const isDeduction = (item) => /^\s*[-−]/.test(item.points);
    if (!seen.items.length && mine.items.length && mine.items.every(isDeduction)) mine.start = "full";
    try {
      await flush();
      known.rubrics.set(key, (await put("rubric", { key, rubric: mine, seen })).rubric);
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
  const isMine = (item) => {
    const old = find(before, item);
    return !old || points(old.points) !== item.points || old.comment !== item.comment;
  };
  const changed = { items: mine.items.filter(isMine) };
  const kept = theirs.items.filter((item) => find(mine, item) || !find(before, item));
  return {
    start: mine.start === before.start ? theirs.start : mine.start,
    items: [...kept.map((item) => find(changed, item) ?? item), ...changed.items.filter((item) => !find(theirs, item))],
  };
}

document.getElementById("add-item").onclick = () => addRow().querySelector(".points").focus();
document.getElementById("close-rubric").onclick = () => dialog.close();
