// The marking page: which view is open, the header that says what is left and what is saved, and the keys.

import { get, known, make, put } from "./api.js";
import { discard, events, idOf, restore, unsaved } from "./saving.js";
import { ClassView, QuestionView, ReviewsView, SubmissionView } from "./views.js";

const byId = (id) => document.getElementById(id);
const [reviews, submissions, wholeClass] = [new ReviewsView(), new SubmissionView(), new ClassView()];
let questions = [];
let view = wholeClass;

const leftIn = (it) => it.students.filter((student) => it.isLeft(student));
const tabs = () => [...questions, reviews];

async function loadClass() {
  const { questions: asked, students } = await get("overview");
  const earlier = known.students;
  known.students = new Map(students.map((it) => [it.id, Object.assign(earlier.get(it.id) ?? {}, it)]));
  questions = asked.map((it) => Object.assign(questions.find(({ key }) => key === it.key) ?? new QuestionView(it), it));
}

/** Run something that asks the server. If it fails, the header says why. */
async function attempt(action) {
  const asking = view;
  try {
    await action();
  } catch (problem) {
    asking.problem = problem.message;
  }
  update();
}

function go(to, student = leftIn(to)[0] ?? to.students[0] ?? null) {
  document.activeElement.blur(); // which sends a mark that was being typed
  const isNew = to !== view || !to.isOpen;
  view.isOpen = false;
  view = Object.assign(to, { isOpen: true, student, onChange: update, onRubricSaved: refresh });
  history.replaceState(null, "", `#${to.path}/${student?.handle ?? ""}`);
  for (const pane of byId("columns").children) pane.hidden = !to.panes.includes(pane.id);
  byId("place").focus();
  if (student) attempt(() => to.show(student));
  else to.clear();
  if (isNew) attempt(() => to.open?.());
  update();
}

/** Catch up with other markers and with `grade`. */
function refresh() {
  const { student } = view;
  return attempt(async () => {
    if (student) await lookAgain();
    await loadClass();
  });
}

async function lookAgain() {
  const [shown, { student }] = [view, view];
  await shown.fetch(student);
  if (!shown.isAt(student)) return;
  shown.problem = "";
  shown.draw?.(student);
}

function followAddress() {
  const address = location.hash.slice(1);
  const to = [...tabs(), submissions, wholeClass].find((it) => address.startsWith(`${it.path}/`));
  const student = to?.students.find((it) => address.endsWith(`/${it.handle}`));
  go(to ?? tabs().find((it) => leftIn(it).length) ?? wholeClass, student);
}

function step(by) {
  const student = view.students[view.students.indexOf(view.student) + by];
  if (student) go(view, student);
}

/** The next student with something left to do here, or else the first in another tab. */
function nextToDo() {
  const { students } = view;
  const at = students.indexOf(view.student);
  const student = [...students.slice(at + 1), ...students.slice(0, Math.max(at, 0))].find((it) => view.isLeft(it));
  const elsewhere = tabs().find((it) => it !== view && leftIn(it).length);
  if (student) go(view, student);
  else if (elsewhere) go(elsewhere);
}

/** Replace an element's children only if they would look different, so that focus and announcements are kept. */
function redraw(element, children) {
  if (make("div", {}, ...children).innerHTML !== element.innerHTML) element.replaceChildren(...children);
}

function update() {
  view.update();
  byId("place").textContent = view.heading;
  byId("steps").hidden = !view.student;
  byId("naming").hidden = !(view instanceof QuestionView);
  showDoubt();
  byId("previous").disabled = view.student === view.students[0];
  byId("next").disabled = view.student === view.students.at(-1);
  byId("next-left").disabled = !tabs().some((it) => leftIn(it).some((one) => it !== view || one !== view.student));
  redraw(document.querySelector("nav"), [...tabs(), wholeClass].map(tab));
  const stuck = [...unsaved.values()].filter((it) => it.problem);
  const isWaiting = stuck.length || [...unsaved.values()].some((it) => it.isHeld);
  const count = `${unsaved.size} ${unsaved.size === 1 ? "change" : "changes"} not saved`;
  redraw(byId("saved"), [isWaiting ? count : unsaved.size ? "Saving…" : "All changes saved"]);
  byId("saved").className = unsaved.size ? "unsaved" : "";
  const messages = [view.problem, known.warning].filter((it) => it && !stuck.some(({ problem }) => problem.message === it));
  redraw(byId("problems"), [...messages.map((it) => make("p", {}, it)), ...stuckLinks(stuck)]);
}

const ABOUT_DOUBT = {
  null: "The model answer fails this test. Decide once for the whole class:",
  trust: "This test's own marks count for the whole class, though the model answer fails it.",
  "by-hand": "You are marking this test by hand, because the model answer fails it.",
};

function showDoubt() {
  byId("doubt").hidden = !view.inDoubt;
  byId("doubt").firstElementChild.textContent = ABOUT_DOUBT[view.decision] ?? "";
  for (const button of byId("doubt").querySelectorAll("button")) button.ariaPressed = button.value === view.decision;
}

function decide({ target }) {
  if (!target.value) return;
  const question = view;
  attempt(async () => {
    await put("decide", { key: question.key, decision: target.value });
    question.answers.clear();
    await refresh();
  });
}

function tab(it) {
  const left = it === wholeClass ? null : leftIn(it).length;
  const link = make("a", { href: `#${it.path}/` }, it.title);
  const standing = it.inDoubt && !it.decision && left ? "to decide" : left ? `${left} left` : "done";
  if (left !== null) link.append(" ", make("b", { className: left ? "left" : "done" }, standing));
  if (it === view) link.setAttribute("aria-current", "page");
  return link;
}

/** For each reason that changes are not saved, a link to the first of them. */
function stuckLinks(stuck) {
  const first = new Map(stuck.toReversed().map((it) => [it.problem.message, it]));
  return [...first].map(([message, { student, key, problem }]) => {
    const { path } = questions.find((it) => it.key === key) ?? submissions;
    const link = make("a", { href: `#${path}/${known.students.get(student)?.handle}` }, "Go to the change");
    const drop = make("button", { value: idOf({ student, key }), onclick: () => discard(drop.value) }, "Discard it");
    const isHopeless = problem.status === 400 && !view.editors.some(({ id }) => id === drop.value);
    return make("p", {}, `Not saved. ${message} `, link, " ", isHopeless ? drop : "");
  });
}

const KEYS = {
  arrowright: () => step(1),
  j: () => step(1),
  arrowleft: () => step(-1),
  k: () => step(-1),
  n: nextToDo,
  m: () => { view.editors[0]?.typed.focus(); view.editors[0]?.typed.select(); },
  c: () => view.editors[0]?.comment.focus(),
  r: () => view.editRubric?.(),
  a: () => view.accept?.(),
  i: () => byId("names").click(),
  "/": () => go(wholeClass),
  "?": () => byId("keys").showModal(),
};

addEventListener("keydown", (event) => {
  const { key, code, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  if (target.matches("textarea, input:not([type=checkbox])")) {
    if (key === "Escape" || (key === "Enter" && target.matches(".typed"))) byId("place").focus();
    return;
  }
  if (key.startsWith("Arrow") && target.matches("pre, .wide, span.math")) return; // these scroll sideways
  const action = KEYS[key.toLowerCase()];
  // By its place on the keyboard too, since a French one needs Shift for digits.
  const digit = /^\d$/.test(key) ? key : /^Digit(\d)$/.exec(code)?.[1];
  if (action) action();
  else if (digit && view.editors[0]?.hasKeys && !event.repeat) view.editors[0].toggleNumber((Number(digit) + 9) % 10);
  else return;
  event.preventDefault();
});

byId("previous").onclick = () => step(-1);
byId("next").onclick = () => step(1);
byId("next-left").onclick = nextToDo;
byId("doubt").onclick = decide;
byId("names").onchange = update;
byId("help").onclick = KEYS["?"];
events.addEventListener("change", update);
events.addEventListener("clash", () => attempt(async () => view.student && lookAgain()));
// Work that could not be shown, because it was being graded or the server had stopped, is asked for again.
setInterval(() => view.student && view.problem && !view.editors.length && attempt(lookAgain), 2000);
addEventListener("hashchange", followAddress);

try {
  await loadClass();
  restore();
  followAddress();
  addEventListener("focus", refresh);
} catch (problem) {
  byId("place").textContent = problem.message;
}
