// Marks on their way to the gradebook. A change is kept in the browser's storage until the server has it.

import { desk, get, known, put } from "./api.js";

const PREFIX = `oobtools-marking ${desk} `;
const VISIT = ` ${crypto.randomUUID()}`; // two tabs may each have a change to one mark
const RETRY_MS = 2000;

/** Marks as the server last gave them, and changes that it doesn't have yet, both by `idOf`. */
export const saved = new Map();
export const unsaved = new Map();

/** Fires "change" whenever either does, and "clash" when a change would have overwritten something unseen. */
export const events = new EventTarget();

export const idOf = ({ student, key }) => JSON.stringify([student, key]);
export const choiceOf = (id) => (unsaved.get(id) ?? saved.get(id)).choice;

const announce = (kind = "change") => events.dispatchEvent(new Event(kind));
const savedAt = new Map();
const storedAs = new Map(); // the name in storage of each change that was taken up from an earlier visit
const waiting = new Map(); // the changes of earlier visits, for each mark, until their turn
let sending = null;
let timer;

/** Take in marks that were asked for at `askedAt`, unless a save has overtaken the reply. */
export function learn(marks, askedAt) {
  for (const mark of marks) {
    if (!(savedAt.get(idOf(mark)) >= askedAt)) saved.set(idOf(mark), mark);
  }
}

/** Change a mark. With `wait` at Infinity, it isn't sent until it is changed again: a number may be half typed. */
export function change(id, fields, wait = 0) {
  const { student, key, choice, work } = saved.get(id);
  const earlier = unsaved.get(id) ?? { student, key, choice, seen: choice, work };
  const problem = earlier.problem?.status === 409 ? earlier.problem : null;
  keep(id, { ...earlier, choice: { ...earlier.choice, ...fields }, problem, isHeld: wait === Infinity });
  sendIn(wait === Infinity ? RETRY_MS : wait);
}

/** After a clash, the marker wants their own change all the same. What they didn't touch stays as it now is. */
export function insist(id) {
  const { key, choice, work } = saved.get(id);
  const mine = unsaved.get(id);
  const touched = (...fields) => fields.some((it) => String(mine.choice[it]) !== String(mine.seen[it]));
  const { typed, items } = touched("typed", "items") ? mine.choice : choice;
  const { comment } = touched("comment") ? mine.choice : choice;
  const remaining = items.filter((item) => known.rubrics.get(key).items.some((it) => it.id === item));
  keep(id, { ...mine, choice: { items: remaining, typed, comment }, seen: choice, work, problem: null });
  sendIn(0);
}

/** If it was only the typed mark that the server refused, the rest of the change stands. */
export function discard(id) {
  const { choice, seen, problem } = unsaved.get(id);
  if (problem?.status === 400 && choice.typed !== seen.typed && saved.has(id)) change(id, { typed: seen.typed });
  else keep(id, null);
}

function keep(id, pending) {
  if (pending) unsaved.set(id, pending);
  else unsaved.delete(id);
  try {
    if (pending) localStorage.setItem(PREFIX + id + VISIT, JSON.stringify({ ...pending, problem: null, isHeld: false }));
    else localStorage.removeItem(PREFIX + id + VISIT);
    if (storedAs.has(id)) localStorage.removeItem(storedAs.get(id));
  } catch {
    // Without storage, the warning on leaving the page is the only guard.
  }
  storedAs.delete(id);
  if (!pending) takeUpNext(id);
  announce();
}

function takeUpNext(id) {
  const [name, pending] = waiting.get(id)?.shift() ?? [];
  if (!pending) return;
  storedAs.set(id, name);
  unsaved.set(id, pending);
  sendIn(0);
}

/** Take up the changes that an earlier visit could not save. */
export function restore() {
  try {
    for (const [name, text] of Object.entries(localStorage)) {
      const pending = name.startsWith(PREFIX) && JSON.parse(text);
      if (pending) waiting.set(idOf(pending), [...(waiting.get(idOf(pending)) ?? []), [name, pending]]);
    }
  } catch {
    // There is no storage to restore from.
  }
  for (const id of waiting.keys()) takeUpNext(id);
}

function sendIn(wait) {
  clearTimeout(timer);
  timer = setTimeout(flush, wait);
}

/** Send all that can be sent, one change at a time. */
export function flush() {
  sending ??= sendAll().finally(() => { sending = null; });
  return sending;
}

async function sendAll() {
  const tried = new Set();
  const isReady = ([, it]) => !tried.has(it) && !it.isHeld && it.problem?.status !== 409;
  const nextReady = () => [...unsaved].find(isReady);
  for (let next = nextReady(); next; next = nextReady()) {
    tried.add(next[1]);
    await send(...next);
  }
  if ([...unsaved.values()].some((it) => it.problem && it.problem.status !== 409)) sendIn(RETRY_MS);
}

async function send(id, pending) {
  const { student, key, choice, seen, work } = pending;
  try {
    const reply = await put("mark", { student, key, choice, seen, work });
    saved.set(id, reply.mark);
    savedAt.set(id, performance.now());
    known.rubrics.set(key, reply.rubric);
    const newer = unsaved.get(id);
    keep(id, newer && newer.choice !== choice ? { ...newer, seen: reply.mark.choice, problem: null } : null);
  } catch (refusal) {
    const problem = refusal.status === 409 ? await lookAgain(pending, refusal) : refusal;
    const now = unsaved.get(id);
    if (now && (now === pending || problem.status === 409)) now.problem = problem;
    announce(problem.status === 409 ? "clash" : "change");
  }
}

/** A clash is shown only with the other side's mark in hand. */
async function lookAgain({ student, key }, clash) {
  try {
    const reply = await get("answer", { student, key });
    learn(reply.marks, performance.now());
    known.rubrics.set(key, reply.rubric);
    return clash;
  } catch (problem) {
    return problem;
  }
}

addEventListener("beforeunload", (event) => {
  if (unsaved.size) event.preventDefault();
});
