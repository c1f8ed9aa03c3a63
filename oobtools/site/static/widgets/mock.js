// The timed mock: setting one up, and sitting it.
"use strict";

oob.widget("mock", (parts) => {
  const { el, fill, button, figure, count, bank, question } = oob;
  const { store, finish, finishIfLate } = oob.sitting;
  const PACE = 6 * 60_000; // the exam allows 3.5 hours for 35 questions
  const WARNING = 5 * 60_000;
  let sitting, shown;
  let settingUp = false; // the last review stays, under the form, until a new mock begins

  function clock(milliseconds) {
    const time = new Date(Math.ceil(Math.max(0, milliseconds) / 1000) * 1000).toISOString().slice(11, 19);
    return time.replace(/^00:0?|^0/, "");
  }

  async function start(kind, length) {
    parts.start.disabled = true;
    const questions = await bank.questions(oob.paper.draw(kind, length)).finally(() => (parts.start.disabled = false));
    const items = questions.map((each) => ({ question: each, choice: null, flagged: false }));
    const started = Date.now();
    const fresh = { started, deadline: started + PACE * items.length, finished: null, current: 0, items };
    store.update((stored) => (stored && !stored.finished ? stored : fresh)); // another tab may have started one
    fill(parts.loading);
    question.focus(parts.question);
  }

  // Change the sitting, unless its time is up or another tab has ended it.
  function edit(change) {
    finishIfLate();
    if (!store.read() || store.read().finished) return;
    store.update((stored) => {
      change(stored, stored.items[stored.current]);
      return stored;
    });
  }

  function go(index) {
    edit((stored) => (stored.current = index));
    if (sitting && !sitting.finished) question.focus(parts.question);
  }

  function askToFinish() {
    const blank = sitting.items.filter(({ choice }) => choice === null).length;
    const flagged = sitting.items.filter((item) => item.flagged).length;
    const left = [blank && count(blank, "unanswered question"), flagged && count(flagged, "flagged question")];
    const note = blank || flagged ? `You have ${left.filter(Boolean).join(" and ")}. ` : "";
    if (confirm(`${note}Finish the mock and see the answers?`)) finish();
  }

  function tick() {
    if (!sitting || sitting.finished) return;
    const left = sitting.deadline - Date.now();
    fill(parts.clock, clock(left));
    parts.clock.classList.toggle("oob-wrong", left <= WARNING);
    if (left <= WARNING && !parts.warning.textContent) fill(parts.warning, "Five minutes or less remain.");
  }

  function showQuestion({ started, current, items }) {
    if (shown !== `${started} ${current}`) {
      const last = current + 1 === items.length;
      const node = question.form(items[current].question, `Question ${current + 1} of ${items.length}`, []);
      node.onchange = () => edit((_, item) => (item.choice = question.chosen(node)));
      node.onsubmit = () => (last ? askToFinish() : go(current + 1));
      node.append(el("div", { class: "oob-actions" },
        current > 0 && button("Back", () => go(current - 1)),
        el("button", { class: "oob-button oob-primary" }, last ? "Finish" : "Next"),
        button("Flag", () => edit((_, item) => (item.flagged = !item.flagged)), "oob-flag")));
      question.show(parts.question, node);
      shown = `${started} ${current}`;
    }
    const { choice, flagged } = items[current];
    for (const [k, input] of parts.question.querySelectorAll("input").entries()) input.checked = k === choice;
    parts.question.querySelector(".oob-flag").setAttribute("aria-pressed", flagged);
    fill(parts.steps, items.map((item, k) => {
      const states = [item.choice !== null && "answered", item.flagged && "flagged"].filter(Boolean);
      return button(k + 1, () => go(k), states.map((state) => `oob-${state}`).join(" "), {
        "aria-label": [`Question ${k + 1}`, ...states].join(", "),
        "aria-current": k === current && "step",
      });
    }));
  }

  function showReview({ started, deadline, finished, items }) {
    if (shown === `${started} review`) return;
    const justEnded = shown?.startsWith(`${started} `);
    shown = `${started} review`;
    const right = items.filter((item) => item.choice === item.question.answer);
    fill(parts.score,
      figure(`${right.length} of ${items.length}`, "right"),
      figure(items.filter(({ choice }) => choice === null).length, "unanswered"),
      figure(clock(finished - started), finished === deadline ? "time ran out" : `of ${clock(deadline - started)}`));
    oob.review(parts, items);
    fill(parts.question);
    fill(parts.warning);
    if (justEnded) oob.focus(parts.score, "center");
  }

  function showParts() {
    parts.setup.hidden = Boolean(sitting) && !settingUp;
    parts.again.hidden = settingUp;
    parts.replaces.hidden = !settingUp;
    parts.sitting.hidden = !sitting || Boolean(sitting.finished);
    parts.review.hidden = !sitting?.finished;
  }

  parts.setup.onsubmit = (event) => {
    event.preventDefault();
    const { kind, questions } = parts.setup.elements;
    bank.orRetry(parts.loading, () => start(kind.value, Number(questions.value)));
  };
  parts.finish.onclick = askToFinish;
  parts.again.onclick = () => {
    settingUp = true;
    showParts();
    oob.focus(parts.setup.querySelector('[name="questions"]:checked'), "center");
  };
  parts.kinds.hidden = !oob.paper.families("oob").length;
  if (!oob.paper.families("syllabus").length) fill(parts.setup, "These chapters have no questions within the exam.");

  store.warnIn(parts.notice, oob.progress.store);
  store.watch((stored) => {
    sitting = stored;
    settingUp &&= Boolean(sitting?.finished);
    showParts();
    if (sitting) (sitting.finished ? showReview : showQuestion)(sitting);
    tick();
  });
  setInterval(tick, 500);
});
