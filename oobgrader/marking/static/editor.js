// The box in which one mark is given: rubric items, a typed mark, a comment, and whether they are saved.

import { fromTemplate, known, make, points, signed } from "./api.js";
import { change, choiceOf, discard, insist, saved, unsaved } from "./saving.js";

const TYPING_MS = 500;

export class Editor {
  /** `legend` is text or an element. `hasKeys` says that the number keys tick this editor's items. */
  constructor(id, legend, hasKeys) {
    Object.assign(this, { id, hasKeys, element: fromTemplate("editor") });
    this.typed = this.part(".typed");
    this.comment = this.part("textarea");
    this.part("legend").append(legend);
    this.typed.oninput = () => change(id, { typed: this.typed.value }, Infinity);
    this.typed.onblur = () => unsaved.get(id)?.isHeld && change(id, {});
    this.comment.oninput = () => change(id, { comment: this.comment.value }, TYPING_MS);
    this.part(".confirm").onclick = () => change(id, {});
    this.part(".mine").onclick = () => insist(id);
    this.part(".discard").onclick = () => discard(id);
    this.update();
  }

  part(selector) {
    return this.element.querySelector(selector);
  }

  get items() {
    return known.rubrics.get(saved.get(this.id).key)?.items ?? [];
  }

  /** An item keeps its number while the page is open, whatever other markers add or remove. */
  get numbered() {
    const { key } = saved.get(this.id);
    const ids = [...new Set([...(known.numbers.get(key) ?? []), ...this.items.map((item) => item.id)])];
    known.numbers.set(key, ids);
    return ids;
  }

  toggleNumber(index) {
    this.toggle(this.numbered[index]);
  }

  toggle(item) {
    const { items } = choiceOf(this.id);
    if (this.items.some(({ id }) => id === item)) change(this.id, { items: items.includes(item) ? items.filter((it) => it !== item) : [...items, item] });
  }

  update() {
    const mark = saved.get(this.id);
    const pending = unsaved.get(this.id);
    const choice = choiceOf(this.id);
    this.showItems(choice);
    if (this.typed.value !== choice.typed) this.typed.value = choice.typed;
    if (this.comment.value.trim() !== choice.comment.trim()) this.comment.value = choice.comment;
    this.part(".prompt").textContent = mark.automatic === null ? "Type a mark" : "Change it to";
    this.part(".score").textContent = describeScore(mark, choice);
    this.part(".outdated").hidden = !mark.is_outdated || Boolean(pending?.problem);
    const hasEntry = choice.typed || choice.comment || choice.items.length;
    const state = pending ? (pending.problem || pending.isHeld ? "Not saved" : "Saving…") : hasEntry ? "Saved" : "";
    Object.assign(this.part(".state"), { textContent: state, className: `state ${pending ? "unsaved" : ""}` });
    this.typed.ariaInvalid = pending?.problem?.status === 400;
    this.showTrouble(mark, pending?.problem);
  }

  showItems(choice) {
    const list = this.part(".items");
    const drawn = JSON.stringify([this.items, this.numbered]);
    if (drawn !== this.drawn) list.replaceChildren(...this.items.map((item) => this.row(item, this.numbered.indexOf(item.id))));
    this.drawn = drawn;
    list.querySelectorAll("input").forEach((box, index) => { box.checked = choice.items.includes(this.items[index].id); });
  }

  row(item, index) {
    const box = make("input", { type: "checkbox", onchange: () => this.toggle(item.id) });
    const key = this.hasKeys && index < 10 ? make("kbd", {}, String((index + 1) % 10)) : make("span");
    const worth = make("b", {}, signed(item.points));
    return make("li", {}, make("label", {}, box, key, worth, make("span", {}, item.comment)));
  }

  showTrouble(mark, problem) {
    this.part(".trouble").hidden = !problem;
    if (!problem) return;
    const isClash = problem.status === 409;
    const ticked = this.items.filter((item) => mark.choice.items.includes(item.id)).map((item) => item.comment);
    const theirs = [`The gradebook has: ${describeScore(mark, mark.choice)}`, ...ticked, mark.choice.comment];
    this.part(".trouble p").textContent = [problem.message, ...(isClash ? theirs : [])].join("\n").trim();
    this.part(".mine").hidden = !isClash;
    this.part(".discard").textContent = isClash ? "Keep the gradebook's" : "Discard my change";
  }
}

function describeScore(mark, choice) {
  if (mark.score === null) return `unmarked, out of ${points(mark.out_of)}`;
  const notes = [
    mark.automatic !== null && mark.automatic !== mark.score && `in place of the grader's ${points(mark.automatic)}`,
    mark.extra_credit && `with ${points(mark.extra_credit)} of extra credit`,
    choice.typed && choice.items.length && "as typed, whatever is ticked",
  ];
  return [`${points(mark.score)} / ${points(mark.out_of)}`, ...notes.filter(Boolean)].join(", ");
}
