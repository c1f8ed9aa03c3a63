// The three things that the page can show: one answer to a question, one submission, and the class.
// The server escapes students' text in the HTML that it sends, and the page's policy runs no script from it.

import { get, known, make, points, put } from "./api.js";
import { Editor } from "./editor.js";
import { editRubric } from "./rubric.js";
import { flush, idOf, learn, unsaved } from "./saving.js";

const AHEAD = 3; // answers fetched before they are wanted
const byId = (id) => document.getElementById(id);
const fullName = (student) => [student.id, student.name].filter(Boolean).join(" · ");
const everyone = () => [...known.students.values()];
const inOrderOfId = (students) => students.sort((one, other) => one.id.localeCompare(other.id, "en", { numeric: true }));

/** Put the server's HTML in a pane. The same HTML is left alone, with its scroll position. */
function display(id, html) {
  const pane = byId(id);
  if (pane.shown === html) return;
  pane.innerHTML = pane.shown = html;
  pane.scrollTop = 0;
}

class View {
  editors = [];
  student = null;
  problem = "";
  panes = ["work", "marks"];

  /** Whether the page still shows this view of this student, after a wait. */
  isAt(student) {
    return this.isOpen && this.student === student;
  }

  clear() {
    document.activeElement.closest("#marks") && byId("place").focus();
    this.editors = [];
    this.problem = "";
    byId("marks").replaceChildren();
    display("work", "");
  }

  update() {
    for (const editor of this.editors) editor.update();
  }
}

export class QuestionView extends View {
  panes = ["question", "work", "marks"];
  answers = new Map();

  constructor(question) {
    super();
    Object.assign(this, question, { path: `question/${encodeURIComponent(question.key)}` });
  }

  get students() {
    return everyone().filter((student) => student.score !== null);
  }

  isLeft(student) {
    return student.left.includes(this.key);
  }

  get heading() {
    if (!this.student) return "Nobody has an answer to mark.";
    const at = this.students.indexOf(this.student);
    const place = at < 0 ? "An answer that has changed" : `Answer ${at + 1} of ${this.students.length}`;
    return byId("names").checked ? `${place}: ${fullName(this.student)}` : place;
  }

  async open() {
    this.answers.clear();
    display("question", "");
    const { html } = await get("question", { key: this.key });
    if (this.isOpen) display("question", html);
  }

  /** An answer that was fetched ahead shows at once, and is then checked against the gradebook. */
  async show(student) {
    this.clear();
    if (this.answers.has(student.id)) this.draw(student);
    await this.fetch(student);
    if (!this.isAt(student)) return;
    this.draw(student);
    const at = this.students.indexOf(student);
    const later = this.students.slice(at + 1);
    const likely = new Set([...later.slice(0, AHEAD), ...later.filter((it) => this.isLeft(it)).slice(0, AHEAD)]);
    for (const id of this.answers.keys()) if (this.answers.size > 50) this.answers.delete(id);
    for (const next of likely) {
      if (this.isAt(student) && !this.answers.has(next.id)) await this.fetch(next).catch(() => {});
    }
  }

  async fetch(student) {
    const askedAt = performance.now();
    const { html, marks, rubric } = await get("answer", { student: student.id, key: this.key });
    learn(marks, askedAt);
    known.rubrics.set(this.key, rubric);
    this.answers.set(student.id, html);
    const isLeft = marks[0].score === null || marks[0].is_outdated;
    if (!isLeft) student.left = student.left.filter((key) => key !== this.key); // a second marker has done it
  }

  draw(student) {
    display("work", this.answers.get(student.id));
    if (!this.editors.length) {
      this.editors = [new Editor(idOf({ student: student.id, key: this.key }), this.title, true)];
      const button = make("button", { onclick: () => this.editRubric() }, "Add or edit rubric items");
      byId("marks").replaceChildren(this.editors[0].element, button);
    }
    this.onChange();
  }

  editRubric() {
    if (this.editors.length) editRubric(this.key, () => { this.answers.clear(); this.onRubricSaved(); });
  }
}

export class SubmissionView extends View {
  path = "student";

  get students() {
    return inOrderOfId(everyone());
  }

  isLeft(student) {
    return student.status === "review" || student.left.length > 0;
  }

  get heading() {
    return fullName(this.student);
  }

  async show(student) {
    this.clear();
    await this.fetch(student);
  }

  async fetch(student) {
    await this.load(student, () => get("submission", { student: student.id }));
  }

  async load(student, request) {
    const askedAt = performance.now();
    const reply = await request();
    if (!this.isAt(student)) return;
    learn(reply.marks, askedAt);
    for (const [key, rubric] of Object.entries(reply.rubrics)) known.rubrics.set(key, rubric);
    this.seen = { student: student.id, work: reply.work, reasons: reply.standing.reasons };
    display("work", reply.html);
    if (!this.editors.length) this.drawMarks(reply);
    this.onChange();
  }

  /** The marks that the reasons for review bear on come first. */
  drawMarks({ marks, titles, concerned }) {
    this.total = make("p", { className: "total" });
    this.settle = make("button", { id: "settle", onclick: () => (this.student.reasons.length ? this.accept() : this.reopen()) });
    const jump = (key) => make("button", { className: "link", onclick: () => scrollToCell(key) }, titles[key]);
    const isConcerned = (mark) => concerned.includes(mark.key);
    this.editors = marks.toSorted((one, other) => isConcerned(other) - isConcerned(one)).map((mark, at) => {
      const editor = new Editor(idOf(mark), jump(mark.key), at === 0 && isConcerned(mark));
      editor.element.classList.toggle("concerned", isConcerned(mark));
      return editor;
    });
    byId("marks").replaceChildren(this.total, this.settle, ...this.editors.map((editor) => editor.element));
  }

  update() {
    super.update();
    if (!this.total?.isConnected) return;
    const { score, outOf, penalty, left, reasons, accepted, needsGrading } = this.student;
    const notes = [penalty && `after a late penalty of ${points(penalty)}`, left.length && "with marks still to give"];
    const total = score === null ? "No mark" : `Total ${points(score)} / ${points(outOf)}`;
    this.shownScore = score;
    this.total.textContent = [total, ...notes.filter(Boolean)].join(", ");
    this.settle.hidden = needsGrading || !(reasons.length || accepted.length);
    this.settle.textContent = reasons.length ? "Accept this mark" : "Accepted and saved. Reopen the review";
    this.settle.className = reasons.length ? "main" : "";
  }

  async accept() {
    if (!this.editors.length || !this.student.reasons.length) return;
    const seen = { ...this.seen, score: this.shownScore };
    await this.settleWith(() => {
      const isUnsaved = [...unsaved.values()].some((it) => it.student === seen.student);
      if (isUnsaved) throw new Error("A change to this student's marks is not saved yet.");
      return put("accept", seen);
    });
  }

  reopen() {
    return this.settleWith(() => put("reopen", { student: this.seen.student }));
  }

  async settleWith(request) {
    const student = this.student;
    this.problem = "";
    await flush();
    try {
      await this.load(student, request);
    } catch (problem) {
      if (problem.status === 409 && this.isAt(student)) await this.fetch(student).catch(() => {});
      this.problem = `${student.id}'s review was not saved. ${problem.message}`;
    }
    this.onChange();
  }
}

export class ReviewsView extends SubmissionView {
  path = "reviews";
  title = "Reviews";
  listed = new Set();

  /** A review stays in the list once it has been there, so that settling one doesn't lose the marker's place. */
  get students() {
    const isListed = (it) => (it.reasons.length && !it.awaitsOnlyDecisions) || it.accepted.length || it.status === "error";
    for (const student of everyone().filter(isListed)) this.listed.add(student.id);
    return inOrderOfId(everyone().filter((student) => this.listed.has(student.id)));
  }

  isLeft(student) {
    return student.status === "review" && !student.awaitsOnlyDecisions;
  }

  get heading() {
    if (!this.student) return "Nothing is up for review.";
    return `Review ${this.students.indexOf(this.student) + 1} of ${this.students.length}: ${fullName(this.student)}`;
  }
}

export class ClassView extends View {
  path = "class";
  title = "Class";
  heading = "The class";
  panes = ["class"];
  students = [];

  open() {
    byId("find").oninput = () => this.update();
    byId("find").onkeydown = ({ key }) => {
      if (key === "Enter") byId("class").querySelector("tbody a")?.click();
    };
    byId("find").select();
    byId("find").focus();
  }

  update() {
    const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
    const words = plain(byId("find").value).split(/[\s,]+/);
    const found = inOrderOfId(everyone()).filter((it) => words.every((word) => plain(fullName(it)).includes(word)));
    const drawn = JSON.stringify(found);
    if (drawn !== this.drawn) byId("class").querySelector("tbody").replaceChildren(...found.map(classRow));
    this.drawn = drawn;
  }
}

function classRow(student) {
  const link = make("a", { href: `#student/${student.handle}` }, fullName(student));
  const mark = student.score === null ? "–" : `${points(student.score)} / ${points(student.outOf)}`;
  const toDo = [student.left.length && `${student.left.length} to mark`, ...student.reasons].filter(Boolean).join("; ");
  return make("tr", {}, make("th", { scope: "row" }, link), ...[mark, student.status, toDo].map((it) => make("td", {}, it)));
}

function scrollToCell(key) {
  const whole = byId("work").querySelector(".whole");
  whole.open = true;
  [...whole.querySelectorAll(".cell")].find((cell) => cell.dataset.key === key)?.scrollIntoView({ block: "center" });
}

byId("work").addEventListener("toggle", async ({ target }) => {
  const student = target.dataset.notebook;
  if (!student || !target.open) return;
  const pane = target.lastElementChild;
  await get("notebook", { student }).then(({ html }) => { pane.innerHTML = html; }, (it) => { pane.textContent = it.message; });
}, true);

// A link in a student's text mustn't take the marker away from the page.
byId("columns").addEventListener("click", ({ target }) => {
  const link = target.closest("#work a:not([download]), #question a");
  if (link) Object.assign(link, { target: "_blank", rel: "noreferrer" });
});
